package exec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
)

// topRows is the largest Limit for which a [Sort] keeps only the best rows as it goes.
const topRows = 1 << 20

// SortKey is one condition of a [Sort].
type SortKey struct {
	Var        Var
	Descending bool
}

// Sort orders its input.
type Sort struct {
	Estimate
	In   *Pipeline
	Keys []SortKey
	// Vars are all that the input may bind, and include the keys.
	Vars Vars
	// Limit is how many solutions are read at most, or sparql.NoLimit.
	Limit uint64
	// Total breaks ties by the other columns, so that the order is the same however the rows came.
	Total bool

	kept []Var
	// bound, unless nil, is a first key that Limit rows are known not to sort after.
	bound atomic.Pointer[batch.ID]
}

func (s *Sort) narrow(n need) need {
	for _, key := range s.Keys {
		n = n.reading(VarsOf(key.Var))
	}
	s.kept = n.vars.Intersect(s.Vars).List()
	n.keeps = anyOrder
	s.In.narrow(n)
	return need{}
}

func (s *Sort) nested() nest { return nest{inputs: []*Pipeline{s.In}} }

func (s *Sort) feed(to *flow) error {
	r, rowBytes := to.run, sortBytes(len(s.kept))
	if best := 2 * int(min(s.Limit, topRows)); s.Limit <= topRows && !r.outgrows(best, best*rowBytes*r.threads) {
		rows, err := s.collectBest(to)
		if err != nil {
			return err
		}
		s.newOrder(r).sort(rows)
		return rows.feed(to, s.RowCost)
	}

	var runs []sortedRun
	var writers []blockWriter
	overflow := func(t *table) {
		for len(writers) < r.threads {
			writers = append(writers, blockWriter{run: r})
		}
		first := len(runs)
		runs = append(runs, make([]sortedRun, min(r.threads, t.rows))...)
		t.inSlices(func(slice, from, end int) {
			own := newTable(r.part(), s.kept)
			defer own.close()
			own.append(t, from, end)
			s.newOrder(own.run).sort(own)
			runs[first+slice] = sortedRun{writers[slice].writeRows(own)}
		})
	}
	rows, err := collect(to, s.In, s.kept, rowBytes, overflow)
	if err != nil {
		return err
	} else if runs == nil {
		s.newOrder(r).sort(rows)
		return rows.feed(to, s.RowCost)
	}
	overflow(rows)
	rows.free()
	return s.feedMerged(to, runs)
}

func (s *Sort) feedMerged(to *flow, runs []sortedRun) error {
	out := newRelay(to, s.kept, int(min(uint64(rowsIn(slices.Concat(runs...))), max(s.Limit, 1))), s.RowCost)
	err := mergeRuns(to.run, s.kept, runs, s.newOrder(to.run), func(t *table) error {
		out.append(t, 0, t.rows)
		if err := out.pass(); err != nil || out.left > 0 {
			return err
		}
		return errEnough
	})
	if out.left == 0 && to.stopped() == nil {
		return nil
	}
	return cmp.Or(to.stopped(), err)
}

// collectBest returns some rows of the input, among which are the first Limit.
func (s *Sort) collectBest(to *flow) (*table, error) {
	parts := make([]*table, to.run.threads)
	err := s.In.run(to.child().into(func(w *worker) sink {
		parts[w.id] = newTable(w.run, s.kept)
		return s.keepBest(parts[w.id])
	}))
	all := newTable(to.run, s.kept)
	for _, part := range parts {
		if part != nil {
			all.append(part, 0, part.rows)
			part.free()
		}
	}
	return all, err
}

// fullAt returns at how many rows a worker's best are cut back.
func (s *Sort) fullAt(r *run) int { return 2*max(int(s.Limit), 1) + r.batchSize/16 }

// keepBest returns a sink that adds rows to best, and cuts that back whenever it has doubled. The last row
// that made the cut then lets the [Cutoff] turn most others away.
func (s *Sort) keepBest(best *table) sink {
	order, limit := s.newOrder(best.run), max(int(s.Limit), 1)
	return func(b *batch.Batch) error {
		if best.add(b); best.rows < s.fullAt(best.run) {
			return nil
		}
		if order.sort(best); len(s.Keys) > 0 {
			s.tighten(best.cols[slices.Index(s.kept, s.Keys[0].Var)][limit-1], order.values)
		}
		return nil
	}
}

func (s *Sort) tighten(bound batch.ID, order *expr.Order) {
	if old := s.bound.Load(); old == nil || order.CompareValues(bound, *old) < 0 != s.Keys[0].Descending {
		s.bound.Store(&bound)
	}
}

// Cutoff drops the rows that can no longer be among the first of a [Sort]. It stands as early in the
// sort's input as the first key is known, so the joins after it see few rows.
type Cutoff struct {
	selection
	// Sort is nil on a node that does not run it.
	Sort *Sort
}

func (c *Cutoff) narrow(n need) need {
	c.carry = n.vars.List()
	return n
}

func (c *Cutoff) idle() bool { return c.Sort != nil && c.Sort.Limit > topRows }

func (c *Cutoff) open(w *worker, next sink) sink {
	if c.Sort == nil {
		return next
	}
	order, key := expr.NewOrder(w.env()), c.Sort.Keys[0]
	p, lead, led := newPicker(w.run, c.carry), c.Sort.fullAt(w.run), false
	var buffer []int32
	return func(b *batch.Batch) error {
		rows, from := fit(w.run, &buffer, b.N), 0
		// A few rows go ahead to set a bound, which then spares the joins most of the others.
		if !led && c.Sort.bound.Load() == nil && b.N > 4*lead {
			if err := p.forward(b, identity(rows[:lead]), next); err != nil {
				return err
			}
			from, led = lead, true
		}
		if bound := c.Sort.bound.Load(); bound != nil {
			rows = order.NotAfter(column(b, key.Var), *bound, key.Descending, rows)
		} else {
			rows = identity(rows)
		}
		ahead, _ := slices.BinarySearch(rows, int32(from))
		return p.forward(b, rows[ahead:], next)
	}
}

func (c *Cutoff) describe(e *explainer) description {
	return description{name: "top cutoff", detail: e.vars([]Var{c.Sort.Keys[0].Var}), shared: true}
}

func (s *Sort) describe(e *explainer) description {
	keys := make([]string, len(s.Keys))
	for i, key := range s.Keys {
		if keys[i] = e.vars([]Var{key.Var}); key.Descending {
			keys[i] = "desc(" + keys[i] + ")"
		}
	}
	d := description{name: "sort", detail: strings.Join(keys, " "), mode: atOnce, order: "sorted"}
	if s.Limit != sparql.NoLimit {
		d.name = fmt.Sprint("top ", s.Limit)
	}
	return d
}
