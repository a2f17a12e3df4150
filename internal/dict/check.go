package dict

import (
	"bytes"
	"context"
	"math"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
)

// Check decodes every key, and returns an error that names the file of the first that is out of order, belongs
// in an ID, or disagrees with what is recorded about it. It runs under [batch.Guard].
func (d *Dict) Check(ctx context.Context) error {
	keys := d.Cursor()
	var previous []byte
	var spread Spread // the latest
	for id := batch.ID(1); id < d.end(); id++ {
		key := keys.Key(id)
		if reason := d.fault(id, key, previous, &spread); reason != "" {
			f := keys.file
			return f.data.Corrupt(f.directory+int64(f.blockOf(id))*f.offsetWidth, "the block listed here has a key "+reason)
		}
		if previous = append(previous[:0], key...); id%batch.Size == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

func (d *Dict) fault(id batch.ID, key, previous []byte, spread *Spread) string {
	tag := termkey.TagOf(key)
	if bytes.Compare(previous, key) >= 0 {
		return "that is out of order"
	}
	if tag == termkey.None || tag >= termkey.TagCount || !d.TagRange(tag).Contains(id) {
		return "that is not counted with its tag"
	}
	if _, inline := batch.Inline(key); inline {
		return "that belongs in an ID"
	}
	if !hasValueWord(tag) {
		return ""
	}
	if !spread.Contains(id) {
		for *spread = range d.Spreads(tag) {
			if spread.Contains(id) {
				break
			}
		}
	}
	var stored [1]uint64
	d.readValues(d.Valued(), []batch.ID{id}, stored[:])
	if word, rough := valueWord(key); stored[0] != word || !math.IsNaN(spread.Least) && !(spread.Least <= rough && rough <= spread.Greatest) {
		return "whose value is not the one kept beside it"
	}
	return ""
}
