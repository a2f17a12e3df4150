package exec

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/expr"
)

// bytesPerThread is the least memory that is worth another worker, each of which has its own buffers.
const bytesPerThread = 4 << 20

// execution is the state of one run of a plan.
type execution struct {
	ctx       context.Context
	plan      *Plan
	threads   int
	batchSize int
	// budget is the parent of every scope's.
	budget   *batch.Budget
	turnEnds atomic.Int64
	// helped says that some helper has been started.
	helped atomic.Bool
	// actuals is nil unless the plan is being analyzed.
	actuals *actuals
	// party is nil unless other nodes take part.
	party *party
}

// run is an execution as one part of it sees it: a scope, whose memory and files go back when it is closed.
// Every pipeline that is running has one, and so has every build.
type run struct {
	*execution
	memory *batch.Budget
	halt   *halt
	// actual, unless nil, is the account of the operator that the scope's work is for.
	actual *actual
}

// Workers returns the most that a pipeline uses.
func (p *Plan) Workers() int {
	threads := cmp.Or(p.Threads, runtime.GOMAXPROCS(0))
	if p.Env.Budget == nil || p.Tuning.MorselRows > 0 {
		return threads
	}
	return max(min(threads, p.Env.Budget.Limit()/bytesPerThread), 1)
}

// Run sends the plan's rows to out, and returns when all its workers have stopped.
func (p *Plan) Run(ctx context.Context, out Output) error {
	if p.shipment != nil {
		return p.runAcross(ctx, out)
	}
	return p.execute(ctx, out, nil)
}

// newExecution returns an execution whose budget the caller closes.
func (p *Plan) newExecution(ctx context.Context, actuals *actuals) *execution {
	e := &execution{ctx: ctx, plan: p, threads: p.Workers(), batchSize: min(cmp.Or(p.Tuning.BatchSize, batch.Size), batch.Size), actuals: actuals}
	if e.budget = p.Env.Budget.Child(); e.budget == nil {
		e.budget = batch.NewBudget(math.MaxInt64).Child()
	}
	p.Env.Context = ctx
	e.turnEnds.Store(int64(clock() + quantum))
	return e
}

func (p *Plan) execute(ctx context.Context, out Output, actuals *actuals) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	e := p.newExecution(ctx, actuals)
	defer e.budget.Close()
	defer context.AfterFunc(ctx, func() { p.outcome.stop(context.Cause(ctx)) })()
	cores.take()
	defer cores.give()
	if p.shipment != nil {
		defer e.connect()()
	}

	c := newCrew(e.scope(&p.outcome).of(&p.output), &p.outcome, new(strand))
	c.ordered = p.Ordered
	if err := batch.Guard(func() error {
		to := c.into(func(w *worker) sink { return openOutput(w, p.Columns, out) })
		if err := p.Root.run(to); err != nil || e.party == nil || actuals == nil {
			return err
		}
		return e.party.collectFigures(to.caller())
	}); err != nil {
		c.fail(err)
		return p.outcome.stopped()
	}
	return nil
}

// scope returns a new scope, whose work ends with h.
func (e *execution) scope(h *halt) *run { return &run{execution: e, memory: e.budget.Child(), halt: h} }

// part returns a scope that is closed with r, if not before.
func (r *run) part() *run {
	part := *r
	part.memory = r.memory.Child()
	return &part
}

func (r *run) close() { r.memory.Close() }

// env returns the environment for state that package expr keeps in the scope.
func (r *run) env() *expr.Env {
	env := *r.plan.Env
	env.Budget, env.Pause = r.memory, r.pause
	return &env
}

// newBatch returns a batch with no columns.
func (r *run) newBatch() *batch.Batch {
	return &batch.Batch{Cols: make([][]batch.ID, len(r.plan.Query.Vars))}
}

// pause is where a long loop that pushes no batches is cancelled, through batch.Abort, or waits its turn.
func (r *run) pause() {
	r.takeTurns(clock())
	batch.Must(r.halt.stopped())
}

// takeTurns does nothing until the query has used up its quantum.
func (e *execution) takeTurns(now time.Duration) {
	ends := e.turnEnds.Load()
	if int64(now) < ends || !e.turnEnds.CompareAndSwap(ends, int64(now+quantum)) {
		return
	}
	// Two queries that each waited for a place on the other's coordinator would both be stuck.
	if e.budget.NeedsAdmission() && (e.party == nil || e.party.coordinates()) {
		cores.idle(func() { e.budget.Admit(e.ctx) })
	} else {
		cores.yield(e.ctx.Done())
	}
	e.turnEnds.Store(int64(clock() + quantum))
}

// halt is why some work should stop, if it should. It stops with its parent too.
type halt struct {
	parent *halt
	cause  atomic.Pointer[error]
}

// stop records a cause, unless there is one, and reports whether it did.
func (h *halt) stop(cause error) bool {
	return h.stopped() == nil && h.cause.CompareAndSwap(nil, &cause)
}

func (h *halt) stopped() error {
	for ; h != nil; h = h.parent {
		if cause := h.cause.Load(); cause != nil {
			return *cause
		}
	}
	return nil
}
