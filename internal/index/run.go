package index

import (
	"sort"
	"sync"

	"github.com/weft/weft/internal/batch"
)

// Rows is some rows in memory, by column. A nil column has its value in Fixed in every row.
type Rows struct {
	Cols  [QuadWidth][]batch.ID
	Fixed Key
	N     int
}

// At returns a row.
func (r *Rows) At(row int) Key {
	k := r.Fixed
	for i := range r.Cols {
		if col := r.Cols[i]; col != nil {
			k[i] = col[row]
		}
	}
	return k
}

// Slice returns rows [from, to), without copying them.
func (r Rows) Slice(from, to int) Rows {
	for i, col := range r.Cols {
		if col != nil {
			r.Cols[i] = col[from:to]
		}
	}
	r.N = to - from
	return r
}

// Pick returns the rows with these of their columns, without copying them.
func (r *Rows) Pick(columns []int) Rows {
	picked := Rows{N: r.N}
	for i, column := range columns {
		picked.Cols[i], picked.Fixed[i] = r.Cols[column], r.Fixed[column]
	}
	return picked
}

// Place undoes Pick: it puts each column in its position.
func (r *Rows) Place(positions []int) Rows {
	placed := Rows{N: r.N}
	for i, position := range positions {
		placed.Cols[position], placed.Fixed[position] = r.Cols[i], r.Fixed[i]
	}
	return placed
}

// Bytes returns the memory that the columns take.
func (r *Rows) Bytes() (bytes int) {
	for _, col := range r.Cols {
		bytes += idSize * cap(col)
	}
	return bytes
}

// RowsOf returns keys of some width by column.
func RowsOf(keys []Key, width int) Rows {
	r := Rows{N: len(keys)}
	for i := range width {
		r.Cols[i] = make([]batch.ID, len(keys))
		for row := range keys {
			r.Cols[i][row] = keys[row][i]
		}
	}
	return r
}

// Run is the [View] of rows in memory that are sorted and distinct.
type Run struct{ Rows }

// Len implements [View].
func (r *Run) Len() int { return r.N }

// Exact implements [View]. It is true.
func (r *Run) Exact() bool { return true }

// KeyAt implements [View].
func (r *Run) KeyAt(rank int) Key { return r.At(rank) }

// Rank implements [View].
func (r *Run) Rank(k Key) int { return r.search(0, r.N, &k) }

// search returns the first row in [lo, hi) that is not before k, or hi.
func (r *Rows) search(lo, hi int, k *Key) int {
	return lo + sort.Search(hi-lo, func(i int) bool { return !r.before(lo+i, k) })
}

func (r *Rows) before(row int, k *Key) bool {
	for i := range r.Cols {
		id := r.Fixed[i]
		if col := r.Cols[i]; col != nil {
			id = col[row]
		}
		if id != k[i] {
			return id < k[i]
		}
	}
	return false
}

// gallop is search from a row to the end, for an answer that is likely to be near.
func (r *Rows) gallop(from, step int, k *Key) int {
	for ; from+step < r.N && r.before(from+step, k); step *= 2 {
		from += step
	}
	return r.search(from, min(from+step, r.N), k)
}

// runCursor is the [Cursor] of a [Run]. Its blocks are pieces of the run's own columns.
type runCursor struct {
	run      *Run
	from, to int
	fixed    [QuadWidth]column
}

var runCursors = sync.Pool{New: func() any { return new(runCursor) }}

// Cursor implements [View].
func (r *Run) Cursor() Cursor {
	c := runCursors.Get().(*runCursor)
	c.run, c.from, c.to = r, 0, 0
	return c
}

func (c *runCursor) Close() {
	if c.run != nil {
		c.run = nil
		runCursors.Put(c)
	}
}

func (c *runCursor) moveTo(row int) bool {
	if row >= c.run.N {
		c.from, c.to = c.run.N, c.run.N
		return false
	}
	c.from = row - row%BlockRows
	c.to = min(c.from+BlockRows, c.run.N)
	return true
}

func (c *runCursor) Seek(k Key) bool {
	switch r := c.run; {
	case c.from > 0 && !r.before(c.from-1, &k):
		return c.moveTo(r.search(0, c.from, &k))
	case c.from < c.to && !r.before(c.to-1, &k):
		return true
	default:
		return c.moveTo(r.gallop(c.to, BlockRows, &k))
	}
}

func (c *runCursor) Next() bool { return c.moveTo(c.to) }
func (c *runCursor) Len() int   { return c.to - c.from }
func (c *runCursor) First() Key { return c.run.At(c.from) }
func (c *runCursor) Last() Key  { return c.run.At(c.to - 1) }

func (c *runCursor) Col(i int) []batch.ID {
	if col := c.run.Cols[i]; col != nil {
		return col[c.from:c.to]
	}
	col := &c.fixed[i]
	if id := c.run.Fixed[i]; col[0] != id {
		for row := range col {
			col[row] = id
		}
	}
	return col[:c.Len()]
}

func (c *runCursor) Decode(i, from, to int, dst []batch.ID) { copy(dst[:to-from], c.Col(i)[from:to]) }
