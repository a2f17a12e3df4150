package exec

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/simd"
)

// sortOrder is the [rowOrder] of a [Sort].
type sortOrder struct {
	op     *Sort
	values *expr.Order
}

func (s *Sort) newOrder(r *run) *sortOrder { return &sortOrder{op: s, values: expr.NewOrder(r.env())} }

// sort drops the rows past Limit.
func (o *sortOrder) sort(t *table) {
	levels := len(o.op.Keys) + len(t.cols)*simd.One(o.op.Total)
	if levels == 0 || t.rows < 2 {
		t.setRows(int(min(uint64(t.rows), max(o.op.Limit, 1))))
		return
	}
	ranks := make([][]uint64, levels)
	rank := func(level int) []uint64 {
		if ranks[level] == nil {
			ranks[level] = o.rank(t, level)
		}
		return ranks[level]
	}
	first := packLevels(t.run, ranks, rank)
	rows, scratch := alloc[int32](t.run, t.rows), sorter{run: t.run}
	t.inStretches(t.rows, 1, func(from, to int) { countFrom(rows[from:to], from) })
	sortRowsBy(&scratch, rows, levels-first, func(level int) []uint64 { return rank(first + level) })
	scratch.free()
	for _, rank := range ranks {
		free(t.run, rank)
	}
	t.permute(rows[:min(uint64(len(rows)), max(o.op.Limit, 1))])
	free(t.run, rows)
}

// packLevels folds the first level's ranks into the next's for as long as they are sure to leave many ties,
// and both fit in a word. It returns the level that has them all.
func packLevels(r *run, ranks [][]uint64, rank func(level int) []uint64) (level int) {
	for ; level+1 < len(ranks); level++ {
		high := rank(level)
		lowestHigh, highestHigh := bounds(r, high)
		if highestHigh-lowestHigh > 4*uint64(len(high)) {
			break
		}
		low := rank(level + 1)
		lowest, highest := bounds(r, low)
		width := bits.Len64(highest - lowest)
		if bits.Len64(highestHigh-lowestHigh)+width > 64 {
			break
		}
		r.inStretches(len(low), 1, func(from, to int) {
			for i := from; i < to; i++ {
				low[i] = (high[i]-lowestHigh)<<width | (low[i] - lowest)
			}
		})
		free(r, high)
		ranks[level] = nil
	}
	return level
}

// rank returns numbers in the order of a key or, after the last key, of a column.
func (o *sortOrder) rank(t *table, level int) []uint64 {
	ranks := alloc[uint64](t.run, t.rows)
	if keys := o.op.Keys; level < len(keys) {
		o.rankValues(t, keys[level], ranks)
	} else {
		o.rankTerms(t.run, t.cols[level-len(keys)], ranks)
	}
	return ranks
}

func (o *sortOrder) compare(a *table, i int, b *table, j int) int {
	for _, key := range o.op.Keys {
		c := slices.Index(a.vars, key.Var)
		if sign := o.values.CompareValues(a.cols[c][i], b.cols[c][j]); sign != 0 {
			return sign * (1 - 2*simd.One(key.Descending))
		}
	}
	for c := 0; o.op.Total && c < len(a.cols); c++ {
		if sign := o.compareTerms(a.cols[c][i], b.cols[c][j]); sign != 0 {
			return sign
		}
	}
	return 0
}

func (o *sortOrder) rankValues(t *table, key SortKey, ranks []uint64) {
	scratch := sorter{run: t.run}
	defer scratch.free()
	o.values.Keys(t.cols[slices.Index(t.vars, key.Var)], ranks, func(rows []int32, keys []uint64) { sortRows(&scratch, rows, [][]uint64{keys}) })
	if !key.Descending {
		return
	}
	for from, to := range batch.Stretches(len(ranks), t.pause) {
		for i := from; i < to; i++ {
			ranks[i] = ^ranks[i]
		}
	}
}

// compareTerms orders terms in some way that is the same in every run: by ID, except for local terms, whose
// IDs depend on timing and which therefore go by their keys, after all others.
func (o *sortOrder) compareTerms(a, b batch.ID) int {
	if !a.IsLocal() || !b.IsLocal() {
		return cmp.Or(simd.One(a.IsLocal())-simd.One(b.IsLocal()), cmp.Compare(a, b))
	}
	return o.values.CompareKeys(a, b)
}

// rankTerms gives ranks that agree with compareTerms.
func (o *sortOrder) rankTerms(r *run, ids []batch.ID, ranks []uint64) {
	var local []int32
	defer func() { free(r, local) }()
	for from, to := range batch.Stretches(len(ids), r.pause) {
		for row := from; row < to; row++ {
			if ranks[row] = uint64(ids[row]); ids[row].IsLocal() {
				last := len(local)
				resize(r, &local, last+1)[last] = int32(row)
			}
		}
	}
	compared := 0
	compare := func(a, b int32) int {
		if compared++; compared%pauseRows == 0 {
			r.pause()
		}
		return o.compareTerms(ids[a], ids[b])
	}
	slices.SortFunc(local, compare)
	rank := uint64(1) << 63
	for i, row := range local {
		if i > 0 && compare(local[i-1], row) != 0 {
			rank++
		}
		ranks[row] = rank
	}
}
