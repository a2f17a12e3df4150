package plan

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/store"
)

// Samples are taken at fixed places, so that a snapshot always gives the same figures.
const (
	sampledBlocks = 24
	sampledValues = 128
)

type distinctKey struct {
	order  store.Order
	prefix batch.ID
}

// distinctAfter estimates the different values of a permutation's first column or, given a value for that,
// of its second.
func (p *planner) distinctAfter(perm *permutation, prefix batch.ID) float64 {
	key := distinctKey{perm.statistics, prefix}
	if known, ok := p.snapshot.Memo().Load(key); ok {
		return known.(float64) + perm.unstored
	}
	access := exec.Access{View: p.snapshot.View(perm.statistics)}
	if prefix != batch.Unbound {
		access.Prefix = []batch.ID{prefix}
	}
	var count float64
	for _, e := range access.Extents(nil) {
		count = sampleDistinct(&access, e.First, e.Rows)
	}
	known, _ := p.snapshot.Memo().LoadOrStore(key, count)
	return known.(float64) + perm.unstored
}

// sampleDistinct counts how often the column after the prefix changes in some blocks, and scales that up.
func sampleDistinct(access *exec.Access, first, rows int) float64 {
	c, column := access.View.Cursor(), len(access.Prefix)
	defer c.Close()
	var seen, inside, between int
	var block index.Key
	previous := batch.Unbound
	for i := range min(sampledBlocks, rows) {
		if !c.Seek(access.View.KeyAt(first+(2*i+1)*rows/(2*sampledBlocks))) || c.First() == block {
			continue
		}
		block = c.First()
		var leading []batch.ID
		if column > 0 {
			leading = c.Col(0)
		}
		started := false
		for row, id := range c.Col(column) {
			if column > 0 && leading[row] != access.Prefix[0] {
				continue
			}
			if seen++; id != previous && started {
				inside++
			} else if id != previous {
				between++
			}
			previous, started = id, true
		}
	}
	return max(float64(inside+between), float64(inside)*float64(rows)/float64(max(seen, 1)), 1)
}

// sampleValues returns the first variable's value in up to n rows of an access, within some ranges.
func sampleValues(access *exec.Access, ranges []batch.Range, n int) []batch.ID {
	sample := make([]batch.ID, 0, n)
	sampleRanks([][]exec.Extent{access.Extents(ranges)}, n, func(_, rank int) {
		sample = append(sample, access.FirstValueAt(rank))
	})
	return sample
}

// sampleRanks visits up to n of the rows in some lists of extents, each with the number of its list. It returns how
// many rows there are.
func sampleRanks(lists [][]exec.Extent, n int, visit func(list, rank int)) (total int) {
	for _, extents := range lists {
		total += exec.RowsOf(extents)
	}
	n, drawn, before := min(n, total), 0, 0
	for list, extents := range lists {
		for _, e := range extents {
			for ; drawn < n && samplePlace(drawn, n, total) < before+e.Rows; drawn++ {
				visit(list, e.First+samplePlace(drawn, n, total)-before)
			}
			before += e.Rows
		}
	}
	return total
}

// samplePlace returns the ith of n rows to sample: one from each nth of the total, at a place that no period
// in the data can keep hitting.
func samplePlace(i, n, total int) int {
	from, to := i*total/n, (i+1)*total/n
	return from + int(uint32(i+1)*0x9E3779B1>>8)%(to-from)
}

// sampleSelectivity tries a filter on values of the first variable of an access, within its ranges.
func (p *planner) sampleSelectivity(c *clause, access exec.Access, ranges []batch.Range) float64 {
	sample := sampleValues(&access, ranges, sampledValues)
	if len(sample) == 0 {
		return 1
	}
	// A sample in which nothing passes says that few rows do, not that none does.
	return max(float64(len(p.passing(c, sample))), 0.3) / float64(len(sample))
}

// passing returns the positions of the values that pass a filter on one variable.
func (p *planner) passing(c *clause, values []batch.ID) []int32 {
	b := &batch.Batch{N: len(values), Cols: make([][]batch.ID, len(p.query.Vars))}
	b.Cols[c.restriction.v] = values
	return p.compile(c.expr).Program.NewEvaluator().Select(b, make([]int32, b.N))
}
