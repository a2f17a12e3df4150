package exec

import (
	"math/bits"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// bloomBits is the least bits of a Bloom filter for each key, at which about 1 in 50 others passes.
const bloomBits = 12

// keySet holds the values that a build has for one key, and perhaps a few more. It is exact if they are
// dense, and otherwise a Bloom filter that keeps each value's bits in one word.
type keySet struct {
	lowest, highest batch.ID
	exact           rankMap
	bloom           []uint64
}

func newKeySet(r *run, ids []batch.ID) *keySet {
	s := new(keySet)
	if s.lowest, s.highest = bounds(r, ids); isDense(s.lowest, s.highest, len(ids)) {
		s.exact, _ = newRankMap(r, ids, s.lowest, s.highest)
		return s
	}
	s.bloom = zeros[uint64](r, bloomWords(len(ids)))
	for from, to := range batch.Stretches(len(ids), r.pause) {
		for _, id := range ids[from:to] {
			word, mask := s.bitsOf(id)
			s.bloom[word] |= mask
		}
	}
	return s
}

func bloomWords(keys int) int { return 1 << bits.Len(uint(keys*bloomBits/64)) }

func (s *keySet) bitsOf(id batch.ID) (word int, mask uint64) {
	hash := mix(0, id)
	return int(hash >> 32 * uint64(len(s.bloom)) >> 32), 1<<(hash>>8&63) | 1<<(hash>>14&63) | 1<<(hash>>20&63) | 1<<(hash>>26&63)
}

// keep returns, in rows, the positions of the IDs that may be in the set.
func (s *keySet) keep(ids []batch.ID, rows []int32) []int32 {
	kept := 0
	if s.bloom == nil {
		for row, id := range ids {
			rows[kept] = int32(row)
			kept += s.exact.bit(id)
		}
		return rows[:kept]
	}
	for row, id := range ids {
		word, mask := s.bitsOf(id)
		rows[kept] = int32(row)
		kept += simd.One(s.bloom[word]&mask == mask)
	}
	return rows[:kept]
}

// meets reports whether the set may have an ID from lo to hi, both included.
func (s *keySet) meets(lo, hi batch.ID) bool {
	lo, hi = max(lo, s.lowest), min(hi, s.highest)
	return lo <= hi && (s.bloom != nil || s.exact.before(hi+1) > s.exact.before(lo))
}

// clip returns the parts of some ranges, of which nil is everything, that lie within the set's bounds.
func (s *keySet) clip(ranges []batch.Range) []batch.Range {
	return IntersectRanges(ranges, []batch.Range{{Lo: s.lowest, Hi: s.highest + 1}})
}
