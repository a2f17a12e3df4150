package exec

import "github.com/weft/weft/internal/batch"

// collect runs a pipeline for the source that feeds to, and returns its rows in morsel order. RowBytes is
// the further memory that each will take. Whenever that is too much, overflow takes the rows so far.
func collect(to *flow, p *Pipeline, vars []Var, rowBytes int, overflow func(*table)) (*table, error) {
	t := newTable(to.run, vars)
	t.reserve(p.Rows())
	return t, p.run(to.child().inOrder(vars, func(b *batch.Batch) error {
		if t.add(b); t.outgrows(t.rows, t.rows*rowBytes) {
			overflow(t)
			t.setRows(0)
		}
		return nil
	}))
}

// spool is a pipeline's rows, in order: all in memory, or else all on disk.
type spool struct {
	rows   *table
	blocks []block
}

func newSpool(to *flow, p *Pipeline, vars []Var) (s spool, err error) {
	writer := blockWriter{run: to.run}
	overflow := func(t *table) { s.blocks = append(s.blocks, writer.writeRows(t)) }
	if s.rows, err = collect(to, p, vars, 16*len(vars), overflow); err != nil || s.blocks == nil {
		return s, err
	}
	if s.rows.rows > 0 {
		overflow(s.rows)
	}
	s.rows.free()
	return s, nil
}

// feed makes the spool the source of a pipeline, with its columns as the given variables. Several may read
// it at once.
func (s *spool) feed(to *flow, vars []Var, rowCost float64) error {
	if s.blocks == nil {
		return (&table{run: to.run, vars: vars, cols: s.rows.cols, mult: s.rows.mult, rows: s.rows.rows}).feed(to, rowCost)
	}
	out := newRelay(to, vars, rowsIn(s.blocks), rowCost)
	var buffer []byte
	for reader := (blockReader{blocks: s.blocks}); reader.more(); {
		reader.read(out.table, &buffer)
		if err := out.pass(); err != nil {
			return err
		}
	}
	return nil
}

// relay feeds rows that come from disk a few at a time. It makes the same morsels as one table of them
// would, so that spilling never changes the order of a page.
type relay struct {
	*table
	to         *flow
	size, left int
	rowCost    float64
}

func newRelay(to *flow, vars []Var, rows int, rowCost float64) *relay {
	return &relay{newTable(to.run, vars), to, to.run.morselRows(rows, rowCost), rows, rowCost}
}

// pass feeds the whole morsels among the rows that have been added, once those are enough for all workers.
func (r *relay) pass() error {
	n := min(r.rows, r.left)
	if n < r.left {
		if n -= n % r.size; n < max(r.size*r.threads, 2*chunkBatches*r.batchSize) {
			return nil
		}
	}
	r.left -= n
	defer r.dropFirst(n)
	return r.feedFirst(r.to, n, r.size, r.rowCost)
}

// Spread gathers its input and deals it out again. It makes work for every core where a few source
// rows fan out into many.
type Spread struct {
	Estimate
	In   *Pipeline
	Vars Vars
}

func (s *Spread) narrow(n need) need {
	s.Vars = s.Vars.Intersect(n.vars)
	s.In.narrow(n.gathered())
	return need{}
}

func (s *Spread) nested() nest { return nest{inputs: []*Pipeline{s.In}} }

func (s *Spread) feed(to *flow) error {
	vars := s.Vars.List()
	rows, err := newSpool(to, s.In, vars)
	if err != nil {
		return err
	}
	return rows.feed(to, vars, s.RowCost)
}

func (s *Spread) describe(*explainer) description { return description{name: "spread", mode: atOnce} }
