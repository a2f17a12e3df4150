package exec

import (
	"errors"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/simd"
)

// scanner is one worker's part of a [Scan].
type scanner struct {
	*worker
	scan   *Scan
	next   sink
	cursor index.Cursor
	// pending has room for a block more than a batch, so that a block is always decoded in one piece.
	pending *table
	filled  int
	out     *batch.Batch
	ends    []int32
	// weighed says that some pending row stands for several. Until then their multiplicities are not written.
	weighed bool
	useful  skipper
}

// skipper tells which blocks a runtime filter would drop every row of. The zero value skips none.
type skipper struct {
	set    *keySet
	actual *actual
}

// skips reports whether a whole block is of no use, by the values of one of its columns, which is sorted.
func (s *skipper) skips(c index.Cursor, column, rows int) bool {
	if s.set == nil || rows < c.Len() || s.set.meets(c.First()[column], c.Last()[column]) {
		return false
	}
	s.actual.addFiltered(rows)
	return true
}

func newScanner(s *Scan, w *worker, next sink) *scanner {
	vars := make([]Var, len(s.needed))
	for i, position := range s.needed {
		vars[i] = s.Vars[position]
	}
	sc := &scanner{worker: w, scan: s, next: next, pending: newTable(w.run, vars), out: w.newBatch()}
	if s.collapses() && s.counts {
		sc.pending.keepMultiplicities()
	}
	return sc
}

func (sc *scanner) read(part span, expected int) error {
	sc.cursor = sc.scan.View.Cursor()
	defer sc.cursor.Close()
	sc.pending.setRows(max(sc.pending.rows, expected))
	var err error
	if sc.scan.collapses() {
		err = sc.readRuns(part)
	} else {
		err = walk(sc.cursor, &part, sc.readRows)
	}
	if err != nil {
		return err
	}
	return sc.flush()
}

func (sc *scanner) flush() error {
	filled := sc.filled
	rows := *sc.pending
	if !sc.weighed {
		rows.mult = nil
	}
	sc.filled, sc.weighed = 0, false
	return rows.push(sc.worker, sc.out, 0, filled, sc.next)
}

// multiplicities returns those of the pending rows, and room for more.
func (sc *scanner) multiplicities() []uint64 {
	if !sc.weighed {
		fill(sc.pending.mult[:sc.filled], 1)
		sc.weighed = true
	}
	return sc.pending.mult
}

// makeRoom flushes the pending rows if n more would not fit in their batch.
func (sc *scanner) makeRoom(n int) error {
	if sc.filled+n > sc.batchSize {
		if err := sc.flush(); err != nil {
			return err
		}
	}
	if sc.filled+n > sc.pending.rows {
		sc.pending.setRows(sc.filled + n)
	}
	return nil
}

func (sc *scanner) readRows(from, to int) error {
	if sc.useful.skips(sc.cursor, len(sc.scan.Prefix), to-from) {
		return nil
	}
	if err := sc.makeRoom(to - from); err != nil {
		return err
	}
	for i, position := range sc.scan.needed {
		sc.cursor.Decode(len(sc.scan.Prefix)+position, from, to, sc.pending.cols[i][sc.filled:])
	}
	sc.filled += to - from
	return nil
}

// errLongRun ends a walk at a run that is better counted than read.
var errLongRun = errors.New("long run")

// readRuns reads one row for each run of rows that agree on the needed columns.
func (sc *scanner) readRuns(part span) error {
	c, width := sc.cursor, len(sc.scan.Prefix)+len(sc.scan.needed)
	for part.lo.Less(part.hi) {
		var previous index.Key // the last row read, or none
		err := walk(c, &part, func(from, to int) error {
			last := c.Last()
			if to == c.Len() && sharedColumns(&previous, &last) >= width {
				return errLongRun
			}
			previous = last
			return sc.addRuns(from, to)
		})
		if !errors.Is(err, errLongRun) {
			return err
		}
		rest := span{c.First(), spanOf(previous, width).hi}
		if part.hi.Less(rest.hi) {
			rest.hi = part.hi
		}
		if sc.scan.counts {
			sc.multiplicities()[sc.filled-1] += uint64(countRows(sc.scan.View, c, &rest))
		}
		part.lo = rest.hi
	}
	return nil
}

func (sc *scanner) addRuns(from, to int) error {
	if err := sc.makeRoom(to - from); err != nil {
		return err
	}
	var buffer [len(index.Key{})][]batch.ID
	cols, continues := buffer[:len(sc.pending.cols)], sc.filled > 0
	for i := range cols {
		cols[i] = sc.cursor.Col(len(sc.scan.Prefix) + i)[from:to]
		continues = continues && cols[i][0] == sc.pending.cols[i][sc.filled-1]
	}
	ends := runEnds(fit(sc.run, &sc.ends, to-from), cols)
	repeats := continues || len(ends) < to-from
	// A run that goes on from the block before stays one row, which keeps the keys of a batch distinct.
	at := sc.filled - simd.One(continues)
	for i, col := range cols {
		if repeats {
			gather(sc.pending.cols[i][at:], col, ends)
		} else {
			copy(sc.pending.cols[i][at:], col)
		}
	}
	if sc.scan.counts && (repeats || sc.weighed) {
		mult := sc.multiplicities()[at:][:len(ends)]
		previous := -1 - int(mult[0])*simd.One(continues)
		for i, end := range ends {
			mult[i], previous = uint64(int(end)-previous), int(end)
		}
	}
	sc.filled = at + len(ends)
	return nil
}

// runEnds returns, in dst, the last row of each run of equal rows. There are len(dst) rows.
func runEnds(dst []int32, cols [][]batch.ID) []int32 {
	if len(cols) == 1 {
		return simd.RunEnds(dst, cols[0])
	}
	runs, last := 0, len(dst)-1
	for i := range last {
		var differ batch.ID
		for _, col := range cols {
			differ |= col[i] ^ col[i+1]
		}
		dst[runs] = int32(i)
		runs += simd.One(differ != 0)
	}
	dst[runs] = int32(last)
	return dst[:runs+1]
}
