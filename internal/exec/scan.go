package exec

import (
	"slices"
	"sort"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/simd"
)

// Access is the rows of a permutation that start with some constants.
type Access struct {
	View index.View
	// Order names the permutation.
	Order  string
	Prefix []batch.ID
	// Vars has a different variable for each column after the prefix.
	Vars []Var
}

// span is the keys from lo up to, and not including, hi.
type span struct{ lo, hi index.Key }

// spanOf returns the span of the keys that start with the first columns of key.
func spanOf(key index.Key, columns int) span {
	clear(key[columns:])
	s := span{key, key}
	if columns == 0 {
		s.hi[0] = batch.MaxID
	} else {
		s.hi[columns-1]++
	}
	return s
}

func (a *Access) key() (key index.Key) {
	copy(key[:], a.Prefix)
	return key
}

// FirstValueAt returns the value of the first variable in the row of a rank.
func (a *Access) FirstValueAt(rank int) batch.ID { return a.View.KeyAt(rank)[len(a.Prefix)] }

// Extent is the rows of an access whose first variable is in a range.
type Extent struct {
	batch.Range
	// First is the rank of the first row.
	First, Rows int
}

// RowsOf returns the rows of all the extents.
func RowsOf(extents []Extent) (rows int) {
	for _, e := range extents {
		rows += e.Rows
	}
	return rows
}

func (a *Access) span(r batch.Range) span {
	if len(a.Prefix) == len(index.Key{}) || r == everything {
		return spanOf(a.key(), len(a.Prefix))
	}
	s := span{a.key(), a.key()}
	s.lo[len(a.Prefix)], s.hi[len(a.Prefix)] = r.Lo, r.Hi
	return s
}

var everything = batch.Range{Hi: batch.MaxID}

// Extents returns those of some sorted ranges that have rows. Nil ranges are no restriction.
func (a *Access) Extents(ranges []batch.Range) (extents []Extent) {
	if ranges == nil {
		ranges = []batch.Range{everything}
	}
	for len(ranges) > 0 {
		s := a.span(ranges[0])
		first, end := a.View.Rank(s.lo), a.View.Rank(s.hi)
		if first < end {
			extents = append(extents, Extent{ranges[0], first, end - first})
		}
		if ranges = ranges[1:]; len(ranges) < 2 || !a.View.Exact() {
			continue
		}
		// A comparison gives a range for every type and time zone, and data has few of them.
		if end == a.View.Len() {
			break
		}
		next := a.View.KeyAt(end)
		if sharedColumns(&next, &s.lo) < len(a.Prefix) {
			break
		}
		ranges = ranges[sort.Search(len(ranges), func(i int) bool { return ranges[i].Hi > next[len(a.Prefix)] }):]
	}
	return extents
}

// sharedColumns returns the number of leading columns in which two keys agree.
func sharedColumns(a, b *index.Key) int {
	for i := range a {
		if a[i] != b[i] {
			return i
		}
	}
	return len(a)
}

// rowsBefore returns how many rows of the cursor's block are less than key.
func rowsBefore(c index.Cursor, key *index.Key) int {
	last := c.Last()
	if last.Less(*key) {
		return c.Len()
	}
	first := c.First()
	if !first.Less(*key) {
		return 0
	}
	end := len(key)
	for key[end-1] == 0 {
		end--
	}
	from, to := 0, c.Len()
	for i := sharedColumns(&first, &last); i < end && from < to; i++ {
		col := c.Col(i)[from:to]
		if i+1 < end {
			to = from + simd.LowerBound(col, key[i]+1)
		}
		from += simd.LowerBound(col, key[i])
	}
	return from
}

// walk calls visit for each block's rows within a span, with the cursor on that block.
func walk(c index.Cursor, s *span, visit func(from, to int) error) error {
	if !c.Seek(s.lo) {
		return nil
	}
	for from := rowsBefore(c, &s.lo); ; from = 0 {
		to := rowsBefore(c, &s.hi)
		if from < to {
			if err := visit(from, to); err != nil {
				return err
			}
		}
		if to < c.Len() || !c.Next() {
			return nil
		}
	}
}

// countRows returns the number of rows in a span. It may move the cursor.
func countRows(view index.View, c index.Cursor, s *span) (rows int) {
	if view.Exact() {
		return view.Rank(s.hi) - view.Rank(s.lo)
	}
	_ = walk(c, s, func(from, to int) error {
		rows += to - from
		return nil
	})
	return rows
}

// Scan reads a pattern's rows in index order. It decodes only the columns that are needed. Where the last
// columns are not, rows that then look alike become one row with a multiplicity, so that it also serves as
// the range count and the distinct-key scan.
type Scan struct {
	Estimate
	Access
	// Ranges, unless nil, are the values that the first variable may have.
	Ranges []batch.Range
	// Whole, unless 0, keeps all the rows that agree on so many of the first variables in one morsel.
	Whole int
	Share Share

	needed []int // positions in Vars
	counts bool
	// sieve, unless nil, has the values of the first variable that are of any use.
	sieve *sieve
	// afterPiece, unless nil, is called when the rows of each piece of its share have been dealt with.
	afterPiece func() error
}

func (s *Scan) narrow(n need) need {
	s.counts = n.counts
	for i, v := range s.Vars {
		if n.vars.Has(v) {
			s.needed = append(s.needed, i)
		}
	}
	return need{}
}

// collapses reports whether the needed columns are the first ones, and not all.
func (s *Scan) collapses() bool {
	n := len(s.needed)
	return n < len(s.Vars) && (n == 0 || s.needed[n-1] == n-1)
}

// sameRows reports whether two scans give the same rows, whatever they call the columns.
func (s *Scan) sameRows(other *Scan) bool {
	return s.Order == other.Order && slices.Equal(s.Prefix, other.Prefix) && s.View == other.View && s.Share == other.Share &&
		(s.Ranges == nil) == (other.Ranges == nil) && slices.Equal(s.Ranges, other.Ranges) &&
		slices.Equal(s.needed, other.needed) && (s.counts == other.counts || !s.collapses())
}

// stretch is a span of a scan, and its share of the morsels.
type stretch struct {
	span
	firstRank, rows, firstMorsel, morsels int
}

// scanning is the state of a running [Scan].
type scanning struct {
	*Scan
	scanners []*scanner // by worker
	useful   skipper
}

func (s *Scan) feed(to *flow) error {
	all := s.Extents(s.Ranges)
	if len(s.needed) == 0 {
		return s.feedCount(to, all)
	}
	state, extents := &scanning{Scan: s, scanners: make([]*scanner, to.run.threads)}, all
	useful := &state.useful
	if s.sieve != nil && len(extents) > 0 {
		var err error
		if useful.set, err = s.sieve.filter.keys(to.caller()); err != nil {
			return err
		}
	}
	if useful.set != nil {
		extents, useful.actual = s.Extents(useful.set.clip(s.Ranges)), to.run.of(&s.sieve.Estimate).actual
	}
	if s.Share.Cut != uncut {
		return state.feedShare(to, all, extents)
	}
	useful.actual.addFiltered(RowsOf(all) - RowsOf(extents))
	stretches := make([]stretch, len(extents))
	for i, e := range extents {
		stretches[i] = stretch{span: s.span(e.Range), firstRank: e.First, rows: e.Rows}
	}
	return state.feedStretches(to, stretches)
}

func (s *scanning) feedStretches(to *flow, stretches []stretch) error {
	total, scanners := 0, s.scanners
	for i := range stretches {
		total += stretches[i].rows
	}
	size, morsels := to.run.morselRows(total, s.RowCost), 0
	for i := range stretches {
		st := &stretches[i]
		st.firstMorsel, st.morsels = morsels, (st.rows+size-1)/size
		morsels += st.morsels
	}
	return to.each(morsels, float64(total)*s.RowCost, func(w *worker, morsel int) error {
		st := &stretches[sort.Search(len(stretches), func(i int) bool {
			return stretches[i].firstMorsel+stretches[i].morsels > morsel
		})]
		part := span{s.boundary(st, morsel-st.firstMorsel, size), s.boundary(st, morsel-st.firstMorsel+1, size)}
		if !part.lo.Less(part.hi) {
			return nil
		}
		if scanners[w.id] == nil {
			scanners[w.id] = newScanner(s.Scan, w, to.sink(w))
			scanners[w.id].useful = s.useful
		}
		return scanners[w.id].read(part, min(total, w.batchSize))
	})
}

// boundary returns the key at which a stretch's nth morsel starts.
func (s *Scan) boundary(st *stretch, n, size int) index.Key {
	if n == 0 {
		return st.lo
	}
	if n == st.morsels {
		return st.hi
	}
	key := s.cutAt(st.firstRank + n*size)
	if key.Less(st.lo) {
		return st.lo
	}
	if st.hi.Less(key) {
		return st.hi
	}
	return key
}

// cutAt returns the last key, up to the row of a rank, at which the scan may be cut.
func (s *Scan) cutAt(rank int) index.Key {
	key := s.View.KeyAt(rank)
	if s.Whole > 0 {
		clear(key[len(s.Prefix)+s.Whole:])
	}
	return key
}

func (s *Scan) feedCount(to *flow, extents []Extent) error {
	return to.each(1, 0, func(w *worker, _ int) error {
		c, rows := s.View.Cursor(), 0
		defer c.Close()
		for _, e := range extents {
			if whole := s.span(e.Range); !s.View.Exact() {
				e.Rows = countRows(s.View, c, &whole)
			}
			rows += e.Rows
		}
		if rows == 0 {
			return nil
		}
		b := w.newBatch()
		if b.N = 1; s.counts && rows > 1 {
			b.Mult = []uint64{uint64(rows)}
		}
		return to.sink(w)(b)
	})
}

func (s *Scan) describe(e *explainer) description {
	d := description{name: "scan", detail: e.access(&s.Access) + e.ranges(s.Ranges)}
	switch {
	case len(s.needed) == 0:
		d.name, d.serial = "range count", true
	case s.collapses():
		d.name = "distinct-key scan"
	}
	if len(s.needed) > 0 {
		d.order = "by " + e.vars(s.Vars[:1])
	}
	return d
}
