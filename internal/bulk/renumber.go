package bulk

import (
	"encoding/binary"
	"slices"

	"github.com/weft/weft/internal/batch"
)

// renumbering gives the new ID of each old stored ID, from 0: 8 bytes each. It keeps their order.
type renumbering []byte

func (l *Loader) renumberOld() error {
	if l.OldDict.Len() == 0 {
		return nil
	}
	f, err := l.scratch.create("")
	if err != nil {
		return err
	}
	ids := make([]byte, 8)
	for i := range l.merged {
		r := &l.merged[i]
		for ranks := range slices.Chunk(r.ranksOf(len(l.chunks)), 4*batch.Size) {
			for at := 0; at < len(ranks); at += 4 {
				ids = binary.LittleEndian.AppendUint64(ids, uint64(r.first)+uint64(binary.LittleEndian.Uint32(ranks[at:])))
			}
			_, _ = f.writer.Write(ids) // The blob keeps its error for Close.
			ids = ids[:0]
		}
	}
	if err := f.open(f.writer.Close); err != nil {
		return err
	}
	l.renumber = f.Bytes(0, f.Len())
	return nil
}

// apply renumbers ids in place. A nil renumbering changes nothing.
func (r renumbering) apply(ids []batch.ID) {
	if r == nil {
		return
	}
	for i, id := range ids {
		if !id.IsInline() {
			ids[i] = batch.ID(binary.LittleEndian.Uint64(r[8*id:]))
		}
	}
}

// of returns the new ID of a stored term.
func (r renumbering) of(id batch.ID) batch.ID {
	if r == nil {
		return id
	}
	return batch.ID(binary.LittleEndian.Uint64(r[8*id:]))
}

// union returns the sorted set of some old IDs and some new ones.
func (r renumbering) union(old, added []batch.ID) []batch.ID {
	all := slices.Concat(old, added)
	r.apply(all[:len(old)])
	return sortedSet(all)
}

func sortedSet(ids []batch.ID) []batch.ID {
	slices.Sort(ids)
	return slices.Compact(ids)
}

// distinctLabels gives the chunks' labels their new IDs, and returns the sorted sets of those.
func (l *Loader) distinctLabels() (predicates, graphs []batch.ID) {
	for i, c := range l.chunks {
		for _, ids := range [][]batch.ID{c.predicates, c.graphs, c.added} {
			for label, id := range ids {
				ids[label] = l.newID(i, id)
			}
		}
		predicates, graphs = append(predicates, c.predicates...), append(graphs, c.graphs...)
	}
	return sortedSet(predicates), sortedSet(graphs)
}
