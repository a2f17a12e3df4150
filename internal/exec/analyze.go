package exec

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
)

// actuals is what the operators of a plan did. Nothing is counted or timed unless it is being analyzed.
type actuals struct {
	mu sync.Mutex
	of map[*Estimate]*actual
	// nodes is set at the end of a run across several.
	nodes []NodeWork
}

func newActuals() *actuals { return &actuals{of: make(map[*Estimate]*actual)} }

func (as *actuals) account(op *Estimate) *actual {
	as.mu.Lock()
	defer as.mu.Unlock()
	if as.of[op] == nil {
		as.of[op] = new(actual)
	}
	return as.of[op]
}

// held returns the sum of an account's peaks of memory, and all that it has spilled.
func (as *actuals) held(a *actual) (memory, spilled int64) {
	as.mu.Lock()
	defer as.mu.Unlock()
	memory, spilled = a.remoteMemory.Load(), a.remoteSpilled.Load()
	for _, b := range a.budgets {
		memory, spilled = memory+int64(b.Peak()), spilled+b.Spilled()
	}
	return memory, spilled
}

// actual is one operator's account. Its methods do nothing on nil.
type actual struct {
	rows, nanos, collapsed, filtered, sent atomic.Int64
	remoteMemory, remoteSpilled            atomic.Int64
	budgets                                []*batch.Budget // guarded by actuals.mu
}

func (a *actual) addCollapsed(paths int) {
	if a != nil {
		a.collapsed.Add(int64(paths))
	}
}

func (a *actual) addFiltered(rows int) {
	if a != nil {
		a.filtered.Add(int64(rows))
	}
}

// of returns the scope in which an operator works. It lasts as long as r.
func (r *run) of(op *Estimate) *run {
	if r.actuals == nil {
		return r
	}
	return r.part().account(r.actuals.account(op))
}

// account puts the scope's memory, files and work on an account.
func (r *run) account(a *actual) *run {
	if r.actual = a; a != nil {
		r.actuals.mu.Lock()
		defer r.actuals.mu.Unlock()
		a.budgets = append(a.budgets, r.memory)
	}
	return r
}

// strand is a goroutine, whose time goes to one account after another.
type strand struct {
	account *actual
	since   time.Duration
}

// charge sends the time from now on to an account, and returns the one that had it.
func (s *strand) charge(a *actual) *actual {
	previous := s.account
	if previous == a {
		return a
	}
	now := clock()
	if previous != nil {
		previous.nanos.Add(int64(now - s.since))
	}
	s.account, s.since = a, now
	return previous
}

// idle gives up the core, and stops the clock, while the goroutine waits.
func (s *strand) idle(wait func()) {
	defer s.charge(s.charge(nil))
	cores.idle(wait)
}

// timed charges the time in a sink to the worker's scope.
func (w *worker) timed(s sink) sink {
	if w.actual == nil {
		return s
	}
	return func(b *batch.Batch) error {
		defer w.strand.charge(w.strand.charge(w.actual))
		return s(b)
	}
}

// counted counts the rows that go to a sink as the output of the worker's scope.
func (w *worker) counted(s sink) sink {
	if w.actual == nil {
		return s
	}
	return func(b *batch.Batch) error {
		w.actual.rows.Add(int64(b.N))
		return s(b)
	}
}

// Analysis is what a run did.
type Analysis struct {
	Tree  Tree
	Rows  int64
	Took  time.Duration
	Nodes []NodeWork
}

// Analyze runs the plan, reads the terms of its rows and drops them. If the run fails, the analysis is of the part
// that this node has done. If it is started again without a lost node, the figures are those of the last run, and the time is that of all.
func (p *Plan) Analyze(ctx context.Context) (last Analysis, err error) {
	began := clock()
	err = p.restarting(ctx, func(p *Plan, _ error) (repeatable bool, err error) {
		actuals, out := newActuals(), new(rowCounter)
		err = p.execute(ctx, out, actuals)
		took := clock() - began
		actuals.account(&p.output).rows.Store(out.rows.Load())
		last = Analysis{p.tree(actuals), out.rows.Load(), took, actuals.nodes}
		return true, err
	})
	return last, err
}

type rowCounter struct{ rows atomic.Int64 }

func (c *rowCounter) NewEncoder() Encoder {
	return func(dst []byte, _ []termkey.Column, rows int) []byte {
		c.rows.Add(int64(rows))
		return dst
	}
}

func (*rowCounter) Write([]byte) error { return nil }
