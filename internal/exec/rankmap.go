package exec

import (
	"math/bits"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// A rankMap is used while it has at most rankMapSparsity bits for each row, or is small anyway.
const (
	rankMapSparsity = 256
	smallRankMap    = 1 << 18
)

// rankMap numbers a set of IDs in ascending order. An entry has a bit for each of 32 IDs and, above them,
// the number of members before those, so a lookup is one load and no branch, in 2 bits for each ID of
// the span. A last, empty entry takes all the IDs outside it.
type rankMap struct {
	base, highest batch.ID
	entries       []uint64
}

// isDense reports whether so many IDs within some bounds are best kept in a rankMap.
func isDense(lowest, highest batch.ID, ids int) bool {
	return uint64(highest-lowest) < uint64(rankMapSparsity*ids+smallRankMap)
}

func emptyRankMap(r *run, lowest, highest batch.ID) rankMap {
	return rankMap{lowest, highest, zeros[uint64](r, int((highest-lowest)/32)+2)}
}

func newRankMap(r *run, ids []batch.ID, lowest, highest batch.ID) (m rankMap, members int) {
	m = emptyRankMap(r, lowest, highest)
	sorted, _ := simd.Order(ids)
	for from, to := range batch.Stretches(len(ids), r.pause) {
		if sorted {
			m.addSorted(ids[from:to])
			continue
		}
		for _, id := range ids[from:to] {
			m.entries[(id-lowest)/32] |= 1 << ((id - lowest) % 32)
		}
	}
	return m, m.rank()
}

// addSorted adds a stretch of a sorted column. Workers may add different stretches at once, since those share
// only their first and last entries.
func (m *rankMap) addSorted(ids []batch.ID) {
	entries, base := m.entries, m.base
	addAtomically := func(some []batch.ID) {
		var entry uint64
		for _, id := range some {
			entry |= 1 << ((id - base) % 32)
		}
		atomic.OrUint64(&entries[(some[0]-base)/32], entry)
	}
	last := simd.LowerBound(ids, base+(ids[len(ids)-1]-base)&^31)
	if addAtomically(ids[last:]); last == 0 {
		return
	}
	second := simd.LowerBound(ids, base+(ids[0]-base)&^31+32)
	addAtomically(ids[:second])
	var entry, previous uint64
	for _, id := range ids[second:last] {
		offset := uint64(id - base)
		entry = entry&-uint64(simd.One(offset/32 == previous)) | 1<<(offset%32)
		entries[offset/32], previous = entry, offset/32
	}
}

// rank readies the map for lookups, and returns the number of members.
func (m *rankMap) rank() (members int) {
	for i, entry := range m.entries {
		m.entries[i] |= uint64(members) << 32
		members += bits.OnesCount64(entry)
	}
	return members
}

// bit returns 1 for a member, and otherwise 0.
func (m *rankMap) bit(id batch.ID) int {
	offset := uint64(id - m.base)
	return int(m.entries[min(offset/32, uint64(len(m.entries)-1))] >> (offset % 32) & 1)
}

// before returns how many members are less than an ID from base up to one past the highest.
func (m *rankMap) before(id batch.ID) int {
	entry := m.entries[(id-m.base)/32]
	return int(entry>>32) + bits.OnesCount32(uint32(entry)&(1<<((id-m.base)%32)-1))
}

func (m *rankMap) find(ids []batch.ID, numbers []int32, absent int32) {
	entries, base, outside := m.entries, m.base, uint64(len(m.entries)-1)
	numbers = numbers[:len(ids)]
	for i, id := range ids {
		offset := uint64(id - base)
		entry := entries[min(offset/32, outside)]
		upTo := uint32(entry) << (31 - offset%32)
		number := int32(entry>>32) + int32(bits.OnesCount32(upTo)) - 1
		numbers[i] = absent + (number-absent)&(int32(upTo)>>31)
	}
}
