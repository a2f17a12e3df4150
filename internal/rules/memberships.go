package rules

import (
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
)

// memberships remembers, for the commonest pairs of a predicate and an object, the subjects that have been
// derived. A hierarchy derives each membership of a class many times, and a bit test is far cheaper than sorting
// the repeats. It is safe for concurrent use.
type memberships struct {
	terms int // in the dictionary
	pairs sync.Map
	bytes atomic.Int64 // that are left
}

type members struct {
	derived atomic.Int64
	bits    atomic.Pointer[[]atomic.Uint64]
}

// filter returns statements without some of those that it has seen. It may use spare.
func (m *memberships) filter(rows index.Rows, spare *[]batch.ID) index.Rows {
	if m == nil || rows.Cols[subject] == nil || rows.Cols[predicate] != nil || rows.Cols[object] != nil || rows.Cols[graph] != nil {
		return rows
	}
	found, ok := m.pairs.Load(rows.Fixed)
	if !ok {
		found, _ = m.pairs.LoadOrStore(rows.Fixed, new(members))
	}
	pair, words := found.(*members), m.terms/64+1
	if pair.bits.Load() == nil {
		// The bits must take less memory than the statements have.
		if pair.derived.Add(int64(rows.N)) < int64(words) || m.bytes.Add(-8*int64(words)) < 0 {
			return rows
		}
		pair.bits.CompareAndSwap(nil, new(make([]atomic.Uint64, words)))
	}
	bits, unseen := *pair.bits.Load(), (*spare)[:0]
	for _, id := range rows.Cols[subject] {
		if word := uint64(id / 64); word < uint64(len(bits)) {
			old := bits[word].Load()
			if old>>(id%64)&1 != 0 {
				continue
			}
			bits[word].Or(1 << (id % 64))
		}
		unseen = append(unseen, id)
	}
	*spare, rows.Cols[subject], rows.N = unseen, unseen, len(unseen)
	return rows
}
