package exec

import (
	"errors"
	"math"

	"github.com/weft/weft/internal/batch"
)

// ErrTooManyRows says that one operator would have to hold more rows than it can number.
var ErrTooManyRows = errors.New("a join, grouping or sort would hold 2^31 or more rows")

// table is rows that an operator keeps, by column.
type table struct {
	*run
	vars []Var        // NoVar for a column that is not to be passed on
	cols [][]batch.ID // one for each of vars
	mult []uint64     // nil while every row occurs once
	rows int
}

func newTable(r *run, vars []Var) *table {
	return &table{run: r, vars: vars, cols: make([][]batch.ID, len(vars))}
}

// setRows grows or shrinks the table. New rows hold garbage.
func (t *table) setRows(rows int) {
	if rows >= math.MaxInt32 {
		batch.Abort(ErrTooManyRows)
	}
	t.rows = rows
	for i := range t.cols {
		resize(t.run, &t.cols[i], rows)
	}
	if t.mult != nil {
		resize(t.run, &t.mult, rows)
	}
}

// reserve makes room for the rows that are expected, which saves copying them as the table grows. It takes
// only a small share of the free memory, since the estimate may be far too high.
func (t *table) reserve(expected float64) {
	const mostRows, share = 1 << 22, 64
	t.setRows(min(int(min(expected, mostRows)), t.memory.Free()/share/8/max(len(t.cols), 1)) + 1)
	t.setRows(0)
}

func (t *table) keepMultiplicities() {
	if t.mult == nil {
		t.mult = alloc[uint64](t.run, t.rows)
		for from, to := range batch.Stretches(t.rows, t.pause) {
			fill(t.mult[from:to], 1)
		}
	}
}

// extend adds n rows that hold garbage, and returns the first. Unless weighted, each occurs once.
func (t *table) extend(n int, weighted bool) (at int) {
	if at = t.rows; weighted {
		t.keepMultiplicities()
	}
	if t.setRows(at + n); t.mult != nil && !weighted {
		fill(t.mult[at:], 1)
	}
	return at
}

func (t *table) add(b *batch.Batch) { t.put(t.extend(b.N, b.Mult != nil), b) }

// append adds some rows of a table with the same columns.
func (t *table) append(other *table, from, to int) {
	at := t.extend(to-from, other.mult != nil)
	for i, col := range other.cols {
		copy(t.cols[i][at:], col[from:to])
	}
	if other.mult != nil {
		copy(t.mult[at:], other.mult[from:to])
	}
}

func (t *table) dropFirst(n int) {
	if n == 0 {
		return
	}
	for _, col := range t.cols {
		copy(col, col[n:])
	}
	if t.mult != nil {
		copy(t.mult, t.mult[n:])
	}
	t.setRows(t.rows - n)
}

// addUnboundRow adds a row that binds nothing, and returns its number.
func (t *table) addUnboundRow() int32 {
	last := t.extend(1, false)
	for _, col := range t.cols {
		col[last] = batch.Unbound
	}
	return int32(last)
}

// put fills in rows that have been added, from a position on.
func (t *table) put(at int, b *batch.Batch) {
	for i, v := range t.vars {
		if b.Cols[v] == nil {
			clear(t.cols[i][at : at+b.N])
		} else {
			copy(t.cols[i][at:], b.Cols[v][:b.N])
		}
	}
	if b.Mult != nil {
		copy(t.mult[at:], b.Mult[:b.N])
	}
}

// view points b at some of the table's rows, and returns it.
func (t *table) view(b *batch.Batch, from, to int) *batch.Batch {
	b.N, b.Mult = to-from, nil
	for i, v := range t.vars {
		if v != NoVar {
			b.Cols[v] = t.cols[i][from:to]
		}
	}
	if t.mult != nil {
		b.Mult = t.mult[from:to]
	}
	return b
}

// permute replaces the table's rows by the listed ones.
func (t *table) permute(rows []int32) {
	if isIdentity(rows) {
		t.setRows(len(rows))
		return
	}
	for i := range t.cols {
		replaceByGather(t.run, &t.cols[i], rows)
	}
	if t.mult != nil {
		replaceByGather(t.run, &t.mult, rows)
	}
	t.rows = len(rows)
}

func isIdentity(rows []int32) bool {
	for i, row := range rows {
		if row != int32(i) {
			return false
		}
	}
	return true
}

func replaceByGather[T word](r *run, col *[]T, rows []int32) {
	old := *col
	*col = alloc[T](r, len(rows))
	gatherAll(r, *col, old, rows)
	free(r, old)
}

func (t *table) free() {
	for i, col := range t.cols {
		free(t.run, col)
		t.cols[i] = nil
	}
	free(t.run, t.mult)
	t.mult, t.rows = nil, 0
}

// eachBatch passes some of the table's rows to a sink, through b.
func (t *table) eachBatch(b *batch.Batch, from, to int, next sink) error {
	for ; from < to; from += t.batchSize {
		if err := next(t.view(b, from, min(from+t.batchSize, to))); err != nil {
			return err
		}
	}
	return nil
}

// push is eachBatch for a worker's pipeline.
func (t *table) push(w *worker, b *batch.Batch, from, to int, next sink) error {
	return t.eachBatch(b, from, to, func(b *batch.Batch) error { return w.emit(b, next) })
}

// feed makes the table the source of a pipeline.
func (t *table) feed(to *flow, rowCost float64) error {
	return t.feedFirst(to, t.rows, t.morselRows(t.rows, rowCost), rowCost)
}

// feedFirst feeds so many of the table's rows, in morsels of a size.
func (t *table) feedFirst(to *flow, rows, size int, rowCost float64) error {
	return to.each((rows+size-1)/size, float64(rows)*rowCost, func(w *worker, morsel int) error {
		return t.push(w, t.newBatch(), morsel*size, min((morsel+1)*size, rows), to.sink(w))
	})
}
