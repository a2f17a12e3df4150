package store

import (
	"context"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/text"
)

// TextIndexes returns the indexes of the snapshot's literals, which it builds if need be.
func (s *Snapshot) TextIndexes(ctx context.Context) ([]*text.Index, error) {
	stored, err := s.base.storedText(ctx)
	if err != nil {
		return nil, err
	}
	recent, err := s.base.recentText.Indexes(ctx, s.Terms(nil))
	return slices.Concat([]*text.Index{stored}, recent), err
}

// SearchText returns the literals that match a query, that some statement has as its object, and that keep,
// unless it is nil, accepts.
func (s *Snapshot) SearchText(ctx context.Context, q text.Query, budget *batch.Budget, keep func(batch.ID) bool) (hits []text.Hit, err error) {
	search := func() (err error) {
		hits, err = s.searchText(ctx, q, budget, keep)
		return err
	}
	if err = batch.Guard(search); s.base.distrustText(err) {
		err = batch.Guard(search)
	}
	return hits, err
}

func (s *Snapshot) searchText(ctx context.Context, q text.Query, budget *batch.Budget, keep func(batch.ID) bool) ([]text.Hit, error) {
	indexes, err := s.TextIndexes(ctx)
	if err != nil {
		return nil, err
	}
	triples, quads := objects{cursor: s.View(OPS).Cursor()}, objects{cursor: s.View(OPSG).Cursor()}
	defer triples.cursor.Close()
	defer quads.cursor.Close()
	return text.Search(ctx, indexes, q, budget, func(id batch.ID) bool {
		return (triples.has(id) || quads.has(id)) && (keep == nil || keep(id))
	})
}

// objects answers whether a table's first column has an ID, fastest if the IDs come in order.
type objects struct {
	cursor index.Cursor
	// The column's IDs from asked on, up to the last of block, are all in block. If it is empty there are none.
	block []batch.ID
	asked batch.ID
}

func (o *objects) has(id batch.ID) bool {
	if o.asked == batch.Unbound || id < o.asked || len(o.block) > 0 && id > o.block[len(o.block)-1] {
		if o.asked, o.block = id, nil; o.cursor.Seek(index.Key{id}) {
			o.block = o.cursor.Col(0)
		}
	}
	_, found := slices.BinarySearch(o.block, id)
	return found
}
