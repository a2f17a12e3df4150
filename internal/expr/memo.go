package expr

import (
	"math/bits"
	"unsafe"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

const (
	// A memo starts after memoAfter rows, and grows fourfold at a time between these sizes.
	memoAfter      = 32
	minMemoEntries = 1 << 8
	maxMemoEntries = 1 << 16
	// A memo that cannot grow and hits less than once in minHitRatio rows rests for memoRest times its size.
	minHitRatio = 16
	memoRest    = 64
)

// memo remembers a subexpression's results by the ID of its one variable. It is direct-mapped by the ID's
// low bits, so neighbours in the dictionary are neighbours here and never evict each other.
type memo[T any] struct {
	entries []memoEntry[T]
	// lookups and misses are counted since the last review, and resting is the rows yet to go without.
	lookups, misses, resting int
	highest                  batch.ID // of the sorted batches so far
}

type memoEntry[T any] struct {
	notID  batch.ID // inverted, so that the zero entry matches no ID
	result T
}

func (m *memo[T]) entry(id batch.ID) *memoEntry[T] {
	mask := uint64(len(m.entries) - 1)
	high := uint64(id) >> (bits.Len64(mask) & 63) * 0x9E3779B97F4A7C15 >> 40
	return &m.entries[(uint64(id)+high)&mask]
}

// isPast reports whether some IDs ascend from beyond those so far, as a scan's do, which leaves nothing to remember.
func (m *memo[T]) isPast(ids []batch.ID) bool {
	if len(ids) < memoAfter || ids[0] < m.highest {
		return false
	}
	sorted, _ := simd.Order(ids)
	if sorted {
		m.highest = ids[len(ids)-1]
	}
	return sorted
}

// admits reports whether the next n rows should go through the memo, and adapts it to the last ones.
func (m *memo[T]) admits(env *Env, n int) bool {
	size := len(m.entries)
	switch {
	case m.resting > 0:
		m.resting -= n
		return false
	case size == 0 && m.lookups+n < memoAfter:
		m.lookups += n
		return false
	case (size == 0 || size < maxMemoEntries && m.misses > size/2) && m.grow(env):
	case size == 0:
		return false
	case m.lookups > 2*maxMemoEntries:
		if m.lookups-m.misses < m.lookups/minHitRatio {
			m.resting = memoRest * size
		}
		m.lookups, m.misses = 0, 0
	}
	m.lookups += n
	return true
}

// recall sets out to the results that the memo has for some IDs, and marks with 1 those that it lacks. It
// reports whether there are any.
func (m *memo[T]) recall(ids []batch.ID, out []T, lacking []uint8) bool {
	var some uint8
	out, lacking = out[:len(ids)], lacking[:len(ids)]
	for i, id := range ids {
		e := m.entry(id)
		out[i], lacking[i] = e.result, bit(e.notID != ^id)
		some |= lacking[i]
	}
	return some != 0
}

// grow reports whether the budget could spare the room.
func (m *memo[T]) grow(env *Env) bool {
	old, size := m.entries, max(minMemoEntries, 4*len(m.entries))
	if !env.Budget.ChargeSpare((size - len(old)) * int(unsafe.Sizeof(old[0]))) {
		return false
	}
	*m = memo[T]{entries: make([]memoEntry[T], size), highest: m.highest}
	for _, e := range old {
		if e.notID != 0 {
			*m.entry(^e.notID) = e
		}
	}
	return true
}
