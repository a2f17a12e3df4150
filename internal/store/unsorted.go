package store

import (
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/bulk"
)

// Rules nearly always bring a few terms of their own, and sorting those into the dictionary would renumber every
// table. So a generation may have some added terms from the start, which only its entailed tables use, until the
// next merge. Their file has the key of each, by serial, after its length as a uvarint.
const (
	unsortedPart           = "unsorted"
	unsortedKind blob.Kind = "unsorted"
	mostUnsorted           = 4096
)

// copyOld copies the old generation's files, but for the entailed tables.
func (r *rewrite) copyOld() (err error) {
	parts := []string{bulk.DictPart, catalogPart}
	for order := range OrderCount {
		parts = append(parts, order.part())
	}
	r.copies, err = r.from.base.copyParts(r.ctx, parts, r.output, r.Prefix)
	return err
}

func (r *rewrite) writeUnsorted(result *bulk.Result) error {
	if len(result.Added) == 0 {
		return nil
	}
	name := bulk.FileName(r.Prefix, unsortedPart, 0)
	result.Files[unsortedPart] = []string{name}
	var data []byte
	for _, key := range result.Added {
		data = appendField(data, key)
	}
	return writeFile(r.output, name, unsortedKind, data)
}

func (g *generation) readUnsorted() error {
	for _, file := range g.files[unsortedPart] {
		if err := file.CheckKind(unsortedKind); err != nil {
			return err
		}
		for data := file.Bytes(0, file.Len()); len(data) > 0; {
			var key []byte
			if key, data = cutKey(data); key == nil {
				return file.Corrupt(file.Len()-int64(len(data)), "a term is malformed")
			}
			g.adder.Add(key)
			g.unsorted++
		}
	}
	return nil
}
