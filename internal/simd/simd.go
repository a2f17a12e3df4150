// Package simd has the loops over columns and text that queries spend their time in. Each has a portable
// form, which defines it, and on amd64 forms for AVX-512 or AVX2 that are tested against that.
package simd

import (
	"unsafe"

	"github.com/weft/weft/internal/batch"
)

func words[T ~uint64](values []T) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}

// One is 1 for true. The compiler makes it a flag read, which lets a loop select without branching.
func One(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Bounds returns the least and the greatest value: of none, the greatest possible and 0.
func Bounds[T ~uint64](values []T) (lowest, highest T) {
	lo, hi := bounds(words(values))
	return T(lo), T(hi)
}

func boundsPortable(values []uint64) (lowest, highest uint64) {
	lowest = ^uint64(0)
	for _, value := range values {
		lowest, highest = min(lowest, value), max(highest, value)
	}
	return lowest, highest
}

// Order reports whether no ID is less than the one before and, if so, whether some equals it.
func Order(ids []batch.ID) (sorted, repeats bool) {
	if len(ids) < 2 {
		return true, false
	}
	return order(ids[:len(ids)-1], ids[1:])
}

func orderPortable(earlier, later []batch.ID) (sorted, repeats bool) {
	ties := 0
	for i, id := range later[:len(earlier)] {
		if id < earlier[i] {
			return false, false
		}
		ties |= One(id == earlier[i])
	}
	return true, ties != 0
}

// RunEnds returns, in dst, the last position of each run of equal IDs. There is at least one ID.
func RunEnds(dst []int32, ids []batch.ID) []int32 {
	last := len(ids) - 1
	n := differing(dst[:last], ids[:last], ids[1:])
	dst[n] = int32(last)
	return dst[:n+1]
}

func differingPortable(dst []int32, a, b []batch.ID, from int) (n int) {
	for i := from; i < len(a); i++ {
		dst[n] = int32(i)
		n += One(a[i] != b[i])
	}
	return n
}

// Between returns, in dst, the positions of the values from lo to hi, both included.
func Between[T ~uint64](dst []int32, values []T, lo, hi T) []int32 {
	return dst[:between(dst[:len(values)], words(values), uint64(lo), uint64(hi-lo))]
}

func betweenPortable(dst []int32, values []uint64, lo, width uint64, from int) (n int) {
	for i, value := range values[from:] {
		dst[n] = int32(from + i)
		n += One(value-lo <= width)
	}
	return n
}

// Prefetch asks the processor for the first values of a column from each of some places. It reads nothing, so
// the places may be anything.
func Prefetch(col []batch.ID, starts []int32) { prefetch(col, starts) }

// ListsAhead is how many rows' lists are asked of memory at a time.
const ListsAhead = 8

// PrefetchListsAfter asks for the lists of the next stretch of rows after a row's, so that their cache misses overlap.
func PrefetchListsAfter(col []batch.ID, starts []int32, row int) {
	Prefetch(col, starts[min(row+ListsAhead, len(starts)):min(row+2*ListsAhead, len(starts))])
}

// PrefetchBytes asks the processor for some bytes, without waiting for them.
func PrefetchBytes(data []byte) { prefetchBytes(data) }

// LowerBound returns the number of sorted IDs that are less than id.
func LowerBound(sorted []batch.ID, id batch.ID) int {
	if len(sorted) == 0 {
		return 0
	}
	base := 0
	for n := len(sorted); n > 1; {
		half := n / 2
		base += half & -One(sorted[base+half-1] < id)
		n -= half
	}
	return base + One(sorted[base] < id)
}

// LowerBounds finds each ID in its own sorted stretch of a column, and sets its place to that of the first value that
// is not less. The searches of long stretches go in step, so that their cache misses overlap. Short ones are quicker alone.
func LowerBounds(col []batch.ID, places []int32, lengths []uint64, ids []batch.ID) {
	const inStep, short = 32, 128
	var long [inStep]search
	n := 0
	for i, id := range ids {
		if i%ListsAhead == 0 {
			PrefetchListsAfter(col, places[:len(ids)], i)
		}
		if lengths[i] <= short {
			places[i] += int32(LowerBound(col[places[i]:][:lengths[i]], id))
			continue
		}
		long[n] = search{id, int32(i), places[i], int32(lengths[i])}
		if n++; n == inStep {
			searchInStep(col, places, long[:])
			n = 0
		}
	}
	searchInStep(col, places, long[:n])
}

// search is a row's binary search for an ID, which has some values left to look at from a place.
type search struct {
	id               batch.ID
	row, place, left int32
}

func searchInStep(col []batch.ID, places []int32, searches []search) {
	longest := int32(0)
	for _, s := range searches {
		longest = max(longest, s.left)
	}
	for ; longest > 1; longest -= longest / 2 {
		for i := range searches {
			s := &searches[i]
			half := s.left >> 1
			s.place += half & -int32(One(col[s.place+half] < s.id))
			s.left -= half
		}
	}
	for _, s := range searches {
		places[s.row] = s.place + int32(One(col[s.place] < s.id))
	}
}
