package exec

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// bounds is simd.Bounds for any number of values, but none.
func bounds[T ~uint64](r *run, values []T) (lowest, highest T) {
	lowest = values[0]
	for from, to := range batch.Stretches(len(values), r.pause) {
		lo, hi := simd.Bounds(values[from:to])
		lowest, highest = min(lowest, lo), max(highest, hi)
	}
	return lowest, highest
}

// runs is rows grouped by a number: those of group g are from starts[g] up to starts[g+1]. One more group
// than there are is empty, and one more row binds nothing.
type runs struct {
	rows   *table
	groups int32
	starts []int32 // nil if each group has exactly the row of its own number
	// totals has each group's count of solutions, if the rows have multiplicities and no columns.
	totals []uint64
}

// groupRows takes over a table, and puts its rows in the order of their groups, and otherwise as they were.
func groupRows(t *table, groupOf []int32, groups int) runs {
	r, result := t.run, runs{rows: t, groups: int32(groups)}
	if len(t.cols) == 0 && t.mult != nil {
		result.totals = zeros[uint64](r, groups+1)
		for from, to := range batch.Stretches(len(groupOf), r.pause) {
			tally(result.totals, groupOf[from:to], t.mult[from:to])
		}
		return result
	}
	if groups != len(groupOf) || !isIdentity(groupOf) {
		result.starts = zeros[int32](r, groups+3)
		countGroups(r, result.starts, groupOf)
		placeByGroup(t, result.starts, groupOf)
	}
	t.addUnboundRow()
	return result
}

// countGroups takes zeros, and sets starts[g+1] to where group g will start.
func countGroups(r *run, starts, groupOf []int32) {
	for from, to := range batch.Stretches(len(groupOf), r.pause) {
		for _, group := range groupOf[from:to] {
			starts[group+2]++
		}
	}
	for g := 1; g < len(starts); g++ {
		starts[g] += starts[g-1]
	}
}

// placeByGroup moves rows to the places that countGroups gave, and leaves starts[g] where group g starts.
func placeByGroup(t *table, starts, groupOf []int32) {
	if len(t.cols) == 0 && t.mult == nil || slices.IsSorted(groupOf) {
		copy(starts, starts[1:])
		return
	}
	order := alloc[int32](t.run, len(groupOf))
	defer free(t.run, order)
	for from, to := range batch.Stretches(len(groupOf), t.pause) {
		for row := from; row < to; row++ {
			next := &starts[groupOf[row]+1]
			order[*next] = int32(row)
			*next++
		}
	}
	t.permute(order)
}

// resolve turns the group numbers in m.start into matches.
func (rs *runs) resolve(m *matches) {
	m.cols, m.mult, m.none = rs.rows.cols, rs.rows.mult, int32(rs.rows.rows-1)
	count := m.count[:len(m.start)]
	switch {
	case rs.totals != nil:
		gather(count, rs.totals, m.start)
	case rs.starts == nil:
		for i, group := range m.start {
			count[i] = uint64(simd.One(group != rs.groups))
		}
	default:
		starts := rs.starts
		for i, group := range m.start {
			m.start[i], count[i] = starts[group], uint64(starts[group+1]-starts[group])
		}
	}
}

// free gives back all but the rows.
func (rs *runs) free() {
	free(rs.rows.run, rs.starts)
	free(rs.rows.run, rs.totals)
}

// joinTable finds the rows that have a key. Once built it is only read, by any number of workers.
type joinTable struct {
	runs
	dense  rankMap
	hashed *keyTable
	// disk, unless nil, stands in for all the rest.
	disk *diskTable
}

// newJoinTable takes over a table whose first columns are the key.
func newJoinTable(t *table, keyWidth int) *joinTable {
	r, jt := t.run, new(joinTable)
	keys := &table{run: r, vars: t.vars[:keyWidth], cols: t.cols[:keyWidth], rows: t.rows}
	t.vars, t.cols = t.vars[keyWidth:], t.cols[keyWidth:]
	defer keys.free()
	if keyWidth == 1 && t.rows > 0 && (len(t.cols) > 0 || t.mult == nil) {
		if sorted, _ := simd.Order(keys.cols[0]); sorted {
			jt.indexSorted(keys, t)
			return jt
		}
	}
	groupOf := alloc[int32](r, t.rows)
	defer free(r, groupOf)
	jt.runs = groupRows(t, groupOf, jt.number(keys, groupOf))
	return jt
}

// indexSorted builds the table of rows that are already in key order, as those of a scan are.
func (jt *joinTable) indexSorted(keys, t *table) {
	starts := alloc[int32](t.run, t.rows+2)
	ends := simd.RunEnds(starts[1:], keys.cols[0])
	jt.runs = runs{rows: t, groups: int32(len(ends))}
	if len(ends) == t.rows {
		free(t.run, starts)
	} else {
		gather(keys.cols[0], keys.cols[0], ends)
		keys.setRows(len(ends))
		for i := range ends {
			ends[i]++
		}
		jt.starts = starts[:len(ends)+2]
		jt.starts[0], jt.starts[len(ends)+1] = 0, int32(t.rows)
	}
	jt.number(keys, nil)
	t.addUnboundRow()
}

// number indexes the keys, sets each row's number unless numbers is nil, and returns how many numbers
// there are. Keys in ascending order are numbered in that order if numbers is nil. It may take the columns over.
func (jt *joinTable) number(keys *table, numbers []int32) (distinct int) {
	r := keys.run
	if keys.rows == 0 {
		return 0
	}
	if len(keys.cols) == 1 {
		ids := keys.cols[0]
		if lowest, highest := bounds(r, ids); isDense(lowest, highest, len(ids)) {
			jt.dense, distinct = newRankMap(r, ids, lowest, highest)
			r.inStretches(len(numbers), 2, func(from, to int) { jt.dense.find(ids[from:to], numbers[from:to], 0) })
			return distinct
		}
	}
	if numbers != nil && isVaried(keys, numbers) {
		jt.hashed = indexInParallel(keys, numbers)
		return keys.rows
	}
	if numbers == nil {
		numbers = alloc[int32](r, keys.rows)
		defer free(r, numbers)
	}
	jt.hashed = newKeyTable(r, keys.vars)
	jt.hashed.insertAll(keys, numbers)
	jt.hashed.seal()
	return jt.hashed.len()
}

// match looks up the rows of a batch, whose keys are given by column, and which m has been fitted to.
func (jt *joinTable) match(keys [][]batch.ID, m *matches) {
	switch {
	case jt.disk != nil:
		jt.disk.match(keys, m)
		return
	case len(keys) == 0 || jt.groups == 0:
		clear(m.start)
	case jt.hashed != nil:
		jt.hashed.find(keys, m.start, jt.groups)
	default:
		jt.dense.find(keys[0], m.start, jt.groups)
	}
	jt.resolve(m)
}

func (jt *joinTable) freeAll() {
	jt.free()
	free(jt.rows.run, jt.dense.entries)
	if jt.hashed != nil {
		jt.hashed.free()
	}
	jt.rows.free()
}
