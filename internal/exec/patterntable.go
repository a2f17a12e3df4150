package exec

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// A pattern's rows come in the order of its key, and an exact view knows the place of each. So for the table of
// an index join, workers put the values straight where they belong, and dense keys straight into their rankMap.

// footprint is the rows of a pattern that a node's table has.
type footprint struct {
	// Each stretch starts at a rank in the view, and at a place in the table.
	ranks, places   []int
	rows            int
	lowest, highest batch.ID // of the key
}

// footprint returns that of a scan of an exact view.
func (s *Scan) footprint(p *party) (f footprint) {
	all := s.Extents(nil)
	if len(all) == 0 {
		return f
	}
	stretches := []stretch{{firstRank: all[0].First, rows: all[0].Rows}}
	if s.Share.Cut != uncut {
		stretches, _ = s.share(p, all, all, nil) // Only a function could fail.
	}
	for _, st := range stretches {
		f.ranks, f.places, f.rows = append(f.ranks, st.firstRank), append(f.places, f.rows), f.rows+st.rows
	}
	if last := len(stretches) - 1; last >= 0 {
		f.lowest, f.highest = s.FirstValueAt(f.ranks[0]), s.FirstValueAt(f.ranks[last]+stretches[last].rows-1)
	}
	return f
}

func (f *footprint) placeOf(rank int) int {
	after, _ := slices.BinarySearch(f.ranks, rank+1)
	return f.places[after-1] + rank - f.ranks[after-1]
}

func (f *footprint) isDense() bool { return isDense(f.lowest, f.highest, f.rows) }

// fillsInPlace reports whether a build is such a table, and fits in memory.
func (b *build) fillsInPlace(r *run) bool {
	if !b.optional {
		return false
	}
	scan, f := b.pipeline.Source.(*Scan), &b.footprint
	if !scan.View.Exact() || scan.collapses() {
		return false
	}
	if b.surveyed.Do(func() { *f = scan.footprint(r.party) }); f.rows == 0 {
		return false
	}
	const indexBytes, startBytes = 32, 4
	bytes := f.rows * (indexBytes + 8*len(b.vars))
	if f.isDense() {
		bytes = f.rows*(startBytes+8*(len(b.vars)-1)) + int(f.highest-f.lowest)/4
	}
	return !r.outgrows(f.rows, bytes)
}

// placedBatch is where a batch of a pattern lies, and how many runs of equal keys it has.
type placedBatch struct {
	place, runs int
	first, last batch.ID
}

func (b *build) fillInPlace(to *flow) (*joinTable, error) {
	r, scan, f := to.run, b.pipeline.Source.(*Scan), &b.footprint
	dense := f.isDense()
	values := newTable(r, b.vars[simd.One(dense):])
	values.setRows(f.rows + 1)
	values.setRows(f.rows)
	var keys rankMap
	var ends []int32
	if dense {
		keys, ends = emptyRankMap(r, f.lowest, f.highest), alloc[int32](r, f.rows+2)
	}
	placed := make([][]placedBatch, r.threads)
	err := b.pipeline.run(to.child().into(func(w *worker) sink {
		return func(rows *batch.Batch) error {
			first := scan.key()
			for i, v := range scan.Vars {
				first[len(scan.Prefix)+i] = rows.Cols[v][0]
			}
			place, ids := f.placeOf(scan.View.Rank(first)), column(rows, b.vars[0])
			if values.put(place, rows); dense {
				keys.addSorted(ids)
				runs := simd.RunEnds(ends[1+place:], ids)
				placed[w.id] = append(placed[w.id], placedBatch{place, len(runs), ids[0], ids[rows.N-1]})
			}
			return nil
		}
	}))
	switch {
	case err != nil:
		return nil, err
	case !dense:
		return newJoinTable(values, 1), nil
	}
	jt := &joinTable{runs: runs{rows: values, groups: int32(keys.rank())}, dense: keys}
	if int(jt.groups) == values.rows {
		free(r, ends)
	} else {
		jt.starts = joinRuns(r, ends, slices.Concat(placed...))
	}
	values.addUnboundRow()
	return jt, nil
}

// joinRuns turns the ends of each batch's runs, which lie after its place, into the starts of all runs.
func joinRuns(r *run, ends []int32, batches []placedBatch) (starts []int32) {
	slices.SortFunc(batches, func(a, b placedBatch) int { return a.place - b.place })
	ends[0] = 0
	groups := 0
	for i, b := range batches {
		// A run may go on from the batch before.
		if r.pause(); i > 0 && batches[i-1].last == b.first {
			groups--
		}
		for _, end := range ends[1+b.place:][:b.runs] {
			groups++
			ends[groups] = int32(b.place) + end + 1
		}
	}
	return append(ends[:groups+1], ends[groups])
}

// searchLists narrows the matches of a pattern's first key to those that have its further keys too. Those are the
// first columns of the matches, in which each row's are sorted.
func (m *matches) searchLists(keys [][]batch.ID) {
	for _, ids := range keys {
		if _, longest := simd.Bounds(m.count); longest > 1 {
			m.searchFor(ids)
		} else if longest == 1 {
			m.compareWith(ids)
		}
		m.cols = m.cols[1:]
	}
}

func (m *matches) searchFor(ids []batch.ID) {
	values, start, count := m.cols[0], m.start[:len(ids)], m.count[:len(ids)]
	var buffer [256]int32
	for from := 0; from < len(ids); from += len(buffer) {
		places := buffer[:copy(buffer[:], start[from:])]
		simd.LowerBounds(values, places, count[from:], ids[from:][:len(places)])
		for i, place := range places {
			row := from + i
			rest, id, equal := values[place:start[row]+int32(count[row])], ids[row], 0
			if len(rest) > 0 && rest[0] == id {
				if equal = 1; len(rest) > 1 && rest[1] == id {
					equal = simd.LowerBound(rest, id+1)
				}
			}
			start[row], count[row] = place, uint64(equal)
		}
	}
}

// compareWith is searchFor where no list has several values. An empty one starts at a row of the table too.
func (m *matches) compareWith(ids []batch.ID) {
	values, start, count := m.cols[0], m.start[:len(ids)], m.count[:len(ids)]
	for row, id := range ids {
		count[row] &= uint64(simd.One(values[start[row]] == id))
	}
}
