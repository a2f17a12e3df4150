package exec

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// A pattern's rows come in the order of its key, and an exact view knows the place of each. So for the table of
// an index join on one key, workers put the values straight where they belong, and keep each key only once.

// fillsInPlace reports whether a build is such a table, and fits in memory.
func (b *build) fillsInPlace(r *run) bool {
	if !b.optional || b.keyWidth != 1 || len(b.vars) == 1 {
		return false
	}
	const indexBytes = 32
	scan := b.pipeline.Source.(*Scan)
	return scan.View.Exact() && scan.Share.Cut == uncut && scan.Rows > 0 && !r.outgrows(int(scan.Rows), int(scan.Rows)*(indexBytes+8*len(b.vars)))
}

// keyRuns is the runs of equal keys in one batch: their keys and first rows, in part of a worker's table.
type keyRuns struct {
	*table
	from, to int
}

func (b *build) fillInPlace(to *flow) (*joinTable, error) {
	r, scan := to.run, b.pipeline.Source.(*Scan)
	whole, values := scan.Extents(nil)[0], newTable(r, b.vars[1:])
	values.setRows(whole.Rows + 1)
	values.setRows(whole.Rows)
	found := make([][]keyRuns, r.threads)
	err := b.pipeline.run(to.child().into(func(w *worker) sink {
		own := newTable(r, []Var{b.vars[0], NoVar})
		var buffer []int32
		return func(rows *batch.Batch) error {
			first := scan.key()
			for i, v := range scan.Vars {
				first[len(scan.Prefix)+i] = rows.Cols[v][0]
			}
			place, keys := scan.View.Rank(first)-whole.First, column(rows, b.vars[0])
			values.put(place, rows)
			ends, at, start := simd.RunEnds(fit(w.run, &buffer, rows.N), keys), own.rows, place
			own.setRows(at + len(ends))
			gather(own.cols[0][at:], keys, ends)
			for i, end := range ends {
				own.cols[1][at+i], start = batch.ID(start), place+int(end)+1
			}
			found[w.id] = append(found[w.id], keyRuns{own, at, own.rows})
			return nil
		}
	}))
	if err != nil {
		return nil, err
	}
	return indexRuns(values, slices.Concat(found...)), nil
}

// indexRuns takes over the values of a pattern and the runs of its keys, in any order.
func indexRuns(values *table, all []keyRuns) *joinTable {
	slices.SortFunc(all, func(a, b keyRuns) int { return cmp.Compare(a.cols[1][a.from], b.cols[1][b.from]) })
	r, most := values.run, 0
	for _, runs := range all {
		most += runs.to - runs.from
	}
	keys, starts, groups := newTable(r, all[0].vars[:1]), alloc[int32](r, most+2), 0
	keys.setRows(most)
	defer keys.free()
	for _, runs := range all {
		// A run may go on from the batch before.
		if r.pause(); groups > 0 && keys.cols[0][groups-1] == runs.cols[0][runs.from] {
			runs.from++
		}
		for i, start := range runs.cols[1][runs.from:runs.to] {
			starts[groups+i] = int32(start)
		}
		groups += copy(keys.cols[0][groups:], runs.cols[0][runs.from:runs.to])
	}
	for _, runs := range all {
		runs.free()
	}
	keys.setRows(groups)
	jt := &joinTable{runs: runs{rows: values, groups: int32(groups)}}
	if groups == values.rows {
		free(r, starts)
	} else {
		jt.starts = append(starts[:groups], int32(values.rows), int32(values.rows))
	}
	jt.number(keys, nil)
	values.addUnboundRow()
	return jt
}
