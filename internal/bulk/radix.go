package bulk

import (
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/parallel"
)

const (
	maxDigitBits  = 11
	insertionRows = 24
	cachedRows    = 1 << 17 // about as many as stay in cache from one pass to the next
)

// digit is some bits of a field, counted from the least value among the rows being sorted.
type digit struct {
	field
	least uint64
	low   uint
	bits  int
}

// sorter is a stable radix sort. It splits on the highest digit that the values at hand differ in, so a wide
// field costs no more than the spread of its values, and finishes what fits in cache from the lowest digit.
type sorter[R packed] struct {
	threads int
	stack   []int // bucket bounds of the calls in progress
}

// sort orders rows by some fields, with the help of a spare slice of the same length. The result is in spare
// if toSpare is set, and else in rows.
func (s *sorter[R]) sort(rows, spare []R, by []field, toSpare bool) {
	if len(rows) <= insertionRows || len(by) == 0 {
		insertionSort(move(rows, spare, toSpare), by)
		return
	}
	threads := threadsFor(len(rows), s.threads)
	least, greatest, ascending := survey(rows, by[0], threads)
	varying := bits.Len64(greatest - least)
	width := min(bits.Len(uint(len(rows))), maxDigitBits)
	switch {
	case varying == 0:
		s.sort(rows, spare, by[1:], toSpare)
	case ascending && (threads == 1 || len(by) == 1):
		s.finish(rows, spare, by, toSpare)
	case threads == 1 && len(rows) <= cachedRows && width < varying && varying <= 2*width:
		s.pop(s.distribute(rows, spare, digit{by[0], least, 0, varying / 2}, 1))
		s.pop(s.distribute(spare, rows, digit{by[0], least, uint(varying / 2), varying - varying/2}, 1))
		s.finish(rows, spare, by, toSpare)
	default:
		top := digit{by[0], least, uint(max(varying-width, 0)), min(varying, width)}
		if top.low == 0 {
			by = by[1:]
		}
		ends := s.distribute(rows, spare, top, threads)
		s.sortBuckets(spare, rows, ends, by, !toSpare, threads)
		s.pop(ends)
	}
}

// move returns the slice where a result belongs, with rows in it.
func move[R packed](rows, spare []R, toSpare bool) []R {
	if !toSpare {
		return rows
	}
	copy(spare, rows)
	return spare
}

// finish is sort for rows that are already in order by the first field.
func (s *sorter[R]) finish(rows, spare []R, by []field, toSpare bool) {
	for from, to := 0, 0; len(by) > 1 && from < len(rows); from = to {
		if to = endOfTie(rows, from, by[0]); to-from > 1 {
			s.sort(rows[from:to], spare[from:to], by[1:], false)
		}
	}
	move(rows, spare, toSpare)
}

// endOfTie returns the first row after from that differs from it in a field.
func endOfTie[R packed](rows []R, from int, f field) int {
	value, to := get(&rows[from], f), from+1
	for to < len(rows) && get(&rows[to], f) == value {
		to++
	}
	return to
}

// sortBuckets sorts the buckets that end at ends. A bucket too large to be one thread's share gets them all.
func (s *sorter[R]) sortBuckets(rows, spare []R, ends []int, by []field, toSpare bool, threads int) {
	large := len(rows)
	if threads > 1 {
		large = max(len(rows)/(4*threads), 2*parallelRows)
	}
	var small [][2]int
	from := 0
	for _, to := range ends {
		switch {
		case to == from:
		case threads == 1 || to-from > large:
			s.sort(rows[from:to], spare[from:to], by, toSpare)
		default:
			small = append(small, [2]int{from, to})
		}
		from = to
	}
	if len(small) > 0 {
		sortSideBySide(rows, spare, small, by, toSpare, threads)
	}
}

func sortSideBySide[R packed](rows, spare []R, buckets [][2]int, by []field, toSpare bool, threads int) {
	sorters := make([]*sorter[R], threads)
	parallel.Spread(threads, len(buckets), func(worker, i int) {
		if sorters[worker] == nil {
			sorters[worker] = &sorter[R]{threads: 1}
		}
		from, to := buckets[i][0], buckets[i][1]
		sorters[worker].sort(rows[from:to], spare[from:to], by, toSpare)
	})
}

// distribute copies rows to dst in the order of a digit. It pushes and returns the end of each bucket.
func (s *sorter[R]) distribute(rows, dst []R, d digit, threads int) []int {
	ends := s.push(1 << d.bits)
	if threads == 1 {
		count(rows, d, ends)
		startsOfBuckets([][]int{ends})
		scatter(rows, dst, d, ends)
		return ends
	}
	counts := make([][]int, threads)
	parallel.Spread(threads, threads, func(_, i int) {
		from, to := share(len(rows), i, threads)
		counts[i] = make([]int, len(ends))
		count(rows[from:to], d, counts[i])
	})
	startsOfBuckets(counts)
	parallel.Spread(threads, threads, func(_, i int) {
		from, to := share(len(rows), i, threads)
		scatter(rows[from:to], dst, d, counts[i])
	})
	copy(ends, counts[threads-1])
	return ends
}

// push returns n zeros that last until they are popped. Growing the stack leaves earlier slices where they were.
func (s *sorter[R]) push(n int) []int {
	top := len(s.stack)
	s.stack = slices.Grow(s.stack, n)[:top+n]
	clear(s.stack[top:])
	return s.stack[top:]
}

func (s *sorter[R]) pop(top []int) { s.stack = s.stack[:len(s.stack)-len(top)] }

func count[R packed](rows []R, d digit, counts []int) {
	f, least, low, mask := d.field, d.least, d.low&63, uint64(len(counts)-1)
	for i := range rows {
		counts[(get(&rows[i], f)-least)>>low&mask]++
	}
}

// startsOfBuckets turns each thread's counts into the place where it starts to fill each bucket.
func startsOfBuckets(counts [][]int) {
	start := 0
	for bucket := range counts[0] {
		for _, own := range counts {
			own[bucket], start = start, start+own[bucket]
		}
	}
}

func scatter[R packed](rows, dst []R, d digit, next []int) {
	f, least, low, mask := d.field, d.least, d.low&63, uint64(len(next)-1)
	for i := range rows {
		at := &next[(get(&rows[i], f)-least)>>low&mask]
		dst[*at] = rows[i]
		*at++
	}
}

// survey returns the extremes of a field, and whether the rows are in order by it.
func survey[R packed](rows []R, f field, threads int) (least, greatest uint64, ascending bool) {
	if threads > 1 {
		return surveyInParallel(rows, f, threads)
	}
	least, greatest = f.mask, 0
	var descents uint64
	for i := range rows {
		value := get(&rows[i], f)
		least, greatest = min(least, value), max(greatest, value)
		descents |= greatest ^ value
	}
	return least, greatest, descents == 0
}

func surveyInParallel[R packed](rows []R, f field, threads int) (least, greatest uint64, ascending bool) {
	lows, highs, ordered := make([]uint64, threads), make([]uint64, threads), make([]bool, threads)
	parallel.Spread(threads, threads, func(_, i int) {
		from, to := share(len(rows), i, threads)
		lows[i], highs[i], ordered[i] = survey(rows[max(from-1, 0):to], f, 1)
	})
	return slices.Min(lows), slices.Max(highs), !slices.Contains(ordered, false)
}

func insertionSort[R packed](rows []R, by []field) {
	if len(by) == 0 {
		return
	}
	first := by[0]
	for i := 1; i < len(rows); i++ {
		row, at := rows[i], i
		for value := get(&row, first); at > 0; at-- {
			if before := get(&rows[at-1], first); before < value || before == value && !less(&row, &rows[at-1], by[1:]) {
				break
			}
			rows[at] = rows[at-1]
		}
		rows[at] = row
	}
}
