package exec

import (
	"math/bits"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// runHeadsPerRow is how many chains a [pairRuns] has for each row of a batch.
const runHeadsPerRow = 8

// pairRuns numbers pairs of which one column comes in ascending order, as it does after a scan. Only the pairs of the
// last run can come again, so only those are chained, by the hash of their other ID, in a table that stays in cache.
//
// The table is never cleared. A number from an earlier run ends a chain, and any other stale one leads into
// another chain of this run, where nothing matches.
type pairRuns struct {
	lead        int
	start       int // the run's first key
	heads, next []int32
	// ascends says that there is one run, whose other IDs have come in order too and so have not been chained.
	ascends bool
}

func (p *pairRuns) free(r *run) {
	free(r, p.heads)
	free(r, p.next)
}

// continues reports whether a batch goes on in the order of the keys so far.
func (p *pairRuns) continues(keys *table, cols [][]batch.ID) bool {
	sorted, _ := simd.Order(cols[p.lead])
	if keys.rows > 0 {
		return sorted && keys.cols[p.lead][keys.rows-1] <= cols[p.lead][0]
	}
	if p.start, p.ascends = 0, false; !sorted || isConstant(cols[1-p.lead]) {
		p.lead = 1 - p.lead
		sorted, _ = simd.Order(cols[p.lead])
	}
	return sorted
}

func isConstant(ids []batch.ID) bool {
	sorted, _ := simd.Order(ids)
	return sorted && ids[0] == ids[len(ids)-1]
}

// insertAscending takes a large batch that is all of one run and in order, and reports whether this is one.
func (p *pairRuns) insertAscending(keys *table, xs, ys []batch.ID, numbers []int32) bool {
	known := keys.rows
	if sorted, _ := simd.Order(ys); !sorted || xs[0] != xs[len(xs)-1] {
		return false
	}
	if known == 0 && len(xs) < keys.batchSize/2 || known > 0 && (!p.ascends || keys.cols[p.lead][0] != xs[0] || keys.cols[1-p.lead][known-1] > ys[0]) {
		return false
	}
	keys.setRows(known + len(numbers) + 1)
	keys.setRows(numberAscending(keys.cols[1-p.lead], known, ys, numbers))
	fill(keys.cols[p.lead][known:], xs[0])
	p.ascends = true
	return true
}

// insert is [keyTable.insert], and reports whether it could.
func (p *pairRuns) insert(keys *table, cols [][]batch.ID, numbers []int32) bool {
	if !p.continues(keys, cols) {
		return false
	}
	if p.insertAscending(keys, cols[p.lead], cols[1-p.lead], numbers) {
		return true
	}
	if p.ascends || keys.rows-p.start > len(p.heads)/2 {
		return false
	}
	known, start, current := keys.rows, p.start, batch.MaxID
	if known > 0 {
		current = keys.cols[p.lead][known-1]
	} else if p.heads == nil {
		p.heads = alloc[int32](keys.run, 1<<bits.Len(uint(runHeadsPerRow*keys.batchSize-1)))
	}
	keys.setRows(known + len(numbers))
	leads, others, next := keys.cols[p.lead], keys.cols[1-p.lead], resize(keys.run, &p.next, keys.rows)
	heads, shift := p.heads, (64-bits.Len(uint(len(p.heads)-1)))&63
	ys := cols[1-p.lead][:len(numbers)]
	for i, x := range cols[p.lead][:len(numbers)] {
		start += (known - start) & -simd.One(x != current)
		current = x
		y := ys[i]
		head := &heads[uint64(y)*0x9E3779B97F4A7C15>>shift]
		first := int(*head)
		first |= -simd.One(first >= known)
		number := first
		for number >= start && others[number] != y {
			number = int(next[number])
		}
		if number < start {
			leads[known], others[known], next[known], *head, number = x, y, int32(first), int32(known), known
			known++
		}
		numbers[i] = int32(number)
	}
	p.start = start
	keys.setRows(known)
	return true
}
