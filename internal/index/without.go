package index

import "github.com/weft/weft/internal/batch"

// IDSet is a set of IDs that is quickest for those of a dictionary. The zero value is empty.
type IDSet struct {
	stored []uint64
	others map[batch.ID]bool
}

// Add puts an ID in the set.
func (s *IDSet) Add(id batch.ID) {
	if id.Class() != batch.Stored {
		if s.others == nil {
			s.others = map[batch.ID]bool{}
		}
		s.others[id] = true
		return
	}
	if missing := int(id/64) + 1 - len(s.stored); missing > 0 {
		s.stored = append(s.stored, make([]uint64, missing)...)
	}
	s.stored[id/64] |= 1 << (id % 64)
}

// Has reports whether an ID is in the set.
func (s *IDSet) Has(id batch.ID) bool {
	if word := uint64(id / 64); word < uint64(len(s.stored)) {
		return s.stored[word]>>(id%64)&1 != 0
	}
	return s.others != nil && id.Class() == batch.Added && s.others[id]
}

// Meets reports whether a triple has an ID of the set.
func (s *IDSet) Meets(triple Key) bool {
	return s.Has(triple[0]) || s.Has(triple[1]) || s.Has(triple[2])
}

// Without returns the triples of a view that have none of some IDs. It is not exact.
func Without(triples View, ids *IDSet) View { return &without{triples, ids} }

type without struct {
	View
	ids *IDSet
}

func (w *without) Exact() bool { return false }

func (w *without) Cursor() Cursor {
	c := &withoutCursor{all: w.View.Cursor(), ids: w.ids}
	c.start(c, TripleWidth)
	return c
}

type withoutCursor struct {
	derivedCursor
	all Cursor
	ids *IDSet
}

func (c *withoutCursor) Close() { c.all.Close() }

func (c *withoutCursor) produceFrom(k Key) bool {
	return c.all.Seek(k) && (c.sift() && !c.last.Less(k) || c.produceNext())
}

func (c *withoutCursor) produceNext() bool {
	for c.all.Next() {
		if c.sift() {
			return true
		}
	}
	return false
}

// sift makes a block of the rows that stay, and reports whether there are any.
func (c *withoutCursor) sift() bool {
	xs, ys, zs, kept := c.all.Col(0), c.all.Col(1), c.all.Col(2), 0
	for row, x := range xs {
		if y, z := ys[row], zs[row]; !c.ids.Has(x) && !c.ids.Has(y) && !c.ids.Has(z) {
			c.cols[0][kept], c.cols[1][kept], c.cols[2][kept] = x, y, z
			kept++
		}
	}
	if kept > 0 {
		c.own(kept)
	}
	return kept > 0
}
