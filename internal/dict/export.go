package dict

import (
	"encoding/binary"
	"errors"

	"github.com/weft/weft/internal/batch"
)

// Export returns the query's own terms so far, which nobody may be adding to: the number of pages, each after its
// length, and then the place of each Computed term.
func (t *Terms) Export() (data []byte) {
	pages := t.pages.Load()
	if pages == nil {
		return nil
	}
	data = binary.AppendUvarint(data, uint64(len(*pages)))
	for _, page := range *pages {
		data = append(binary.AppendUvarint(data, uint64(len(page))), page...)
	}
	for i := range t.shards {
		if s := t.shards[i].Load(); s != nil {
			for _, slot := range s.slots {
				if slot.id.Class() == batch.Computed {
					data = binary.AppendUvarint(data, slot.place)
				}
			}
		}
	}
	return data
}

// Import gives what Export returned the same IDs in terms of the same snapshot, which have none of their own yet. It
// keeps data. It runs under [batch.Guard], which also catches data that is malformed.
func (t *Terms) Import(data []byte) {
	if len(data) == 0 {
		return
	}
	t.budget.MustCharge(len(data))
	next := func() uint64 {
		value, n := binary.Uvarint(data)
		if n <= 0 {
			batch.Abort(errors.New("the terms of a query are malformed"))
		}
		data = data[n:]
		return value
	}
	var pages [][]byte
	for range next() {
		length := next()
		pages, data = append(pages, data[:length]), data[length:]
	}
	for t.pages.Store(&pages); len(data) > 0; {
		t.adopt(next())
	}
}

// adopt interns the Computed term at a place.
func (t *Terms) adopt(place uint64) {
	key := t.keyAt(place)
	hash := hashOf(key, batch.Computed)
	s := t.lockShard(hash)
	defer s.mu.Unlock()
	s.reserve(t, 1)
	*s.slotOf(t, hash, key) = interned{hash, place, batch.Make(batch.Computed, place)}
	s.count++
}
