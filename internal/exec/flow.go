package exec

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/batch"
)

// flow is the rest of a pipeline, as the operators before it see it.
type flow struct {
	*crew
	// run is the scope of the operator that feeds the flow.
	run   *run
	open  func(w *worker) sink
	sinks []sink
	// most is the most workers that it takes.
	most int
}

// into returns the flow that ends in the sinks that open makes, one for each worker that takes part.
func (c *crew) into(open func(w *worker) sink) *flow {
	f := &flow{crew: c, run: c.run, open: open, sinks: make([]sink, c.run.threads), most: c.run.threads}
	if c.run.actual != nil {
		f.open = func(w *worker) sink { return w.timed(open(w)) }
	}
	return f
}

// in returns the same flow, to be fed from another scope.
func (f *flow) in(r *run) *flow {
	if r == f.run {
		return f
	}
	other := *f
	other.run = r
	return &other
}

// behind returns the flow that passes through steps and then into f.
func (f *flow) behind(steps []Step) *flow {
	if len(steps) == 0 {
		return f
	}
	return f.through(func(w *worker, next sink) sink { return openSteps(steps, w, next) })
}

func (f *flow) through(open func(w *worker, next sink) sink) *flow {
	before := *f
	before.open = func(w *worker) sink { return open(w.in(f.run), f.sink(w)) }
	before.sinks = make([]sink, len(f.sinks))
	return &before
}

func (f *flow) sink(w *worker) sink {
	if f.sinks[w.id] == nil {
		f.sinks[w.id] = f.open(w.in(f.crew.run))
	}
	return f.sinks[w.id]
}

// child returns a crew for a pipeline whose rows the flow's source takes.
func (f *flow) child() *crew { return newCrew(f.run, &f.halt, f.strand) }

// caller returns the worker on whose goroutine the flow's source runs.
func (f *flow) caller() *worker { return &worker{f.run, f.seats[0]} }

// each calls do for every morsel, in parallel when that pays. Cost is the nanoseconds expected in all.
func (f *flow) each(morsels int, cost float64, do func(w *worker, morsel int) error) error {
	return f.work(&job{run: f.run, end: morsels, most: f.most, do: do}, cost)
}

func openSteps(steps []Step, w *worker, next sink) sink {
	for _, step := range slices.Backward(steps) {
		own := w.in(w.of(step.estimate()))
		next = own.timed(step.open(own, own.counted(next)))
	}
	return next
}

// run sends the pipeline's rows to a flow. Then, however it has ended, it gives back all that it held.
func (p *Pipeline) run(to *flow) error {
	defer p.release()
	scope := to.run.scope(&to.halt)
	defer scope.close()
	to = to.in(scope)
	to.most = min(to.most, cmp.Or(p.maxParallel, to.most))
	for _, b := range p.builds {
		if b.collective {
			if err := b.await(to.caller()); err != nil {
				return err
			}
		}
	}
	if err := to.behind(p.Steps).from(p.Source, p.Source.feed); err != nil {
		return err
	}
	return lastPasses(p.Steps, to)
}

// from calls feed with the flow, on the account of the operator whose rows it takes.
func (f *flow) from(op Operator, feed func(to *flow) error) error {
	if f.run.actuals == nil {
		return feed(f)
	}
	f = f.in(f.run.of(op.estimate())).through((*worker).counted)
	defer f.strand.charge(f.strand.charge(f.run.actual))
	return feed(f)
}

// finisher is a step that may set rows aside, to pass them on when all its input has come.
type finisher interface {
	// holdsRows reports whether it has any. If so, lastPass is called once.
	holdsRows() bool
	lastPass(to *flow) error
}

func holdsRows(step Step) bool {
	f, ok := step.(finisher)
	return ok && f.holdsRows()
}

// lastPasses finishes steps from the first to the last, since each may send more rows to those after it.
func lastPasses(steps []Step, to *flow) error {
	for i, step := range steps {
		if holdsRows(step) {
			if err := to.behind(steps[i+1:]).from(step, step.(finisher).lastPass); err != nil {
				return err
			}
		}
	}
	return nil
}

// morselRows returns how many of a source's rows make a morsel. It must not depend on the thread count.
func (r *run) morselRows(rows int, rowCost float64) int {
	if forced := r.plan.Tuning.MorselRows; forced > 0 {
		return forced
	}
	// The cost is a guess, so a source of some size is always cut up; and a very costly one is not cut
	// into crumbs, because small batches waste the index lookups that follow.
	size := min(int(morselCost/max(rowCost, 1)), max(rows/8, batch.Size/4))
	return max(size, min(rows/64, batch.Size), 1)
}
