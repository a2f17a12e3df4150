package exec

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/termkey"
)

// scripted is a step that a test writes.
type scripted struct {
	Estimate
	push func(w *worker, b *batch.Batch, next sink) error
}

func (s *scripted) narrow(n need) need              { return n.reading(VarsOf(0)) }
func (s *scripted) describe(*explainer) description { return description{name: "scripted"} }

func (s *scripted) open(w *worker, next sink) sink {
	return func(b *batch.Batch) error { return s.push(w, b, next) }
}

// counting returns a pipeline of the first n integers, as variable 0. Each is a morsel.
func counting(n int, steps ...Step) *Pipeline {
	ids := make([]batch.ID, n)
	for i := range ids {
		ids[i] = batch.Number(batch.Integer, int64(i))
	}
	return &Pipeline{Source: &Values{Vars: []Var{0}, Cols: [][]batch.ID{ids}, Count: n}, Steps: steps}
}

// chunkSizes is an output that reports how many rows each chunk has.
type chunkSizes func(rows int) error

func (chunkSizes) NewEncoder() Encoder {
	return func(dst []byte, _ []termkey.Column, rows int) []byte { return append(dst, make([]byte, rows)...) }
}

func (c chunkSizes) Write(chunk []byte) error { return c(len(chunk)) }

func planOf(t *testing.T, root *Pipeline, threads int) *Plan {
	s := store.OpenMemory()
	defer s.Close()
	snapshot, err := s.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(snapshot.Close)
	p := &Plan{
		Root: root, Columns: []Var{0}, Query: &sparql.Query{Vars: []string{"x", "y"}}, Env: &expr.Env{Terms: snapshot.Terms(nil)},
		Threads: threads, Tuning: Tuning{MorselRows: 1},
	}
	p.Narrow(nil)
	return p
}

// sizes runs a plan and returns the rows of each of its chunks.
func sizes(t *testing.T, p *Plan) (sizes []int) {
	t.Helper()
	if err := p.Run(t.Context(), chunkSizes(func(rows int) error {
		sizes = append(sizes, rows)
		return nil
	})); err != nil {
		t.Fatal(err)
	}
	return sizes
}

// spin works until the worker is stopped, or done is true.
func spin(w *worker, done func() bool) (err error) {
	for err == nil && !done() {
		err = w.proceed()
		runtime.Gosched()
	}
	return err
}

type limitedStep struct {
	*scripted
	most int
}

func (s limitedStep) maxParallel() int { return s.most }

func TestMaxParallel(t *testing.T) {
	for _, most := range []int{1, 3} {
		var seen sync.Map
		var workers atomic.Int32
		step := limitedStep{most: most, scripted: &scripted{push: func(w *worker, b *batch.Batch, next sink) error {
			if _, known := seen.LoadOrStore(w.id, true); !known {
				workers.Add(1)
			}
			return errors.Join(spin(w, func() bool { return int(workers.Load()) >= most }), next(b))
		}}}
		if rows := len(sizes(t, planOf(t, counting(500, step), 8))); rows != 500 || int(workers.Load()) != most {
			t.Errorf("%d workers made %d rows, want %d and 500", workers.Load(), rows, most)
		}
		if _, ok := seen.Load(0); !ok && most == 1 {
			t.Error("the one worker was not the caller")
		}
	}
}

func TestSlowReaderHoldsTheWorkersUp(t *testing.T) {
	const threads, rows = 4, 5000
	var made atomic.Int32
	p := planOf(t, counting(rows, &scripted{push: func(_ *worker, b *batch.Batch, next sink) error {
		made.Add(1)
		return next(b)
	}}), threads)
	synctest.Test(t, func(t *testing.T) {
		read := 0
		err := p.Run(t.Context(), chunkSizes(func(int) error {
			if read++; read == 1 {
				synctest.Wait()
				if most := (deliveriesEach + 2) * threads; int(made.Load()) > most || cores.busy.Load() != 0 {
					t.Errorf("%d rows were made, want at most %d; %d cores are held", made.Load(), most, cores.busy.Load())
				}
			}
			return nil
		}))
		if err != nil || read != rows {
			t.Errorf("got %d rows and %v", read, err)
		}
	})
}

func TestSmallBatchesAreCombined(t *testing.T) {
	p := planOf(t, counting(1, &scripted{push: func(_ *worker, b *batch.Batch, next sink) (err error) {
		for range 3000 {
			err = errors.Join(err, next(b))
		}
		return err
	}}), 1)
	if got := sizes(t, p); !slices.Equal(got, []int{1, batch.Size, 2999 - batch.Size}) {
		t.Errorf("got chunks of %v rows", got)
	}
}

func TestPartialBatchIsFlushedInTime(t *testing.T) {
	read := 0
	// The morsel does not end until its rows have been read.
	p := planOf(t, counting(1, &scripted{push: func(w *worker, b *batch.Batch, next sink) error {
		return errors.Join(next(b), next(b), next(b), spin(w, func() bool { return read == 3 }))
	}}), 1)
	err := p.Run(t.Context(), chunkSizes(func(rows int) error {
		read += rows
		return nil
	}))
	if err != nil || read != 3 {
		t.Errorf("got %d rows and %v", read, err)
	}
}

func TestLastPassComesWithoutInput(t *testing.T) {
	for _, always := range []bool{true, false} {
		group := &Group{In: counting(0), Grouping: Grouping{Always: always, Aggregates: []Aggregate{{Op: sparql.Count, Total: true}}}}
		if got := sizes(t, planOf(t, &Pipeline{Source: group}, 2)); len(got) == 1 != always {
			t.Errorf("a group that is always there (%v) gave %v", always, got)
		}
	}
}

func TestAlternateSinkTakesUnmatchedRows(t *testing.T) {
	var took [2]atomic.Int32
	split := &Split{Var: 1}
	for i := range took {
		split.Branches = append(split.Branches, []Step{&scripted{push: func(_ *worker, b *batch.Batch, next sink) error {
			took[i].Add(int32(b.N))
			return next(b)
		}}})
	}
	optional := &HashJoin{Joining: Joining{Kind: Left, Binds: []Binding{{1, 1}}}, Keys: []Var{0}, Build: counting(3, &Alias{Var: 1, Of: 0})}
	if got := sizes(t, planOf(t, counting(10, optional, split), 2)); len(got) != 10 || took[0].Load() != 3 || took[1].Load() != 7 {
		t.Errorf("the sinks took %d and %d of %d rows, want 3 and 7", took[0].Load(), took[1].Load(), len(got))
	}
}

// The first row fills the limit, but only once a helper has begun an endless build for another.
func TestUnclaimedBuildIsCancelled(t *testing.T) {
	var building atomic.Bool
	endless := &scripted{push: func(w *worker, _ *batch.Batch, _ sink) error {
		building.Store(true)
		return spin(w, func() bool { return false })
	}}
	only := func(helper bool) Step {
		return &scripted{push: func(w *worker, b *batch.Batch, next sink) error {
			// Only the oldest morsel's rows reach the limit, so the caller stands in for whoever has that.
			if !helper && w.morsel == 0 {
				return errors.Join(spin(w, func() bool { return building.Load() }), next(b))
			} else if helper && w.morsel > 0 && w.id != 0 {
				return next(b)
			}
			return nil
		}}
	}
	fork := &Fork{Branches: [][]Step{{only(false)}, {only(true), &HashJoin{Keys: []Var{0}, Build: counting(1, endless)}}}}
	callerWaits := &scripted{push: func(w *worker, b *batch.Batch, next sink) error {
		return errors.Join(spin(w, func() bool { return w.id != 0 || building.Load() }), next(b))
	}}
	p := planOf(t, &Pipeline{Source: &Slice{In: counting(3, callerWaits, fork), Limit: 1, Vars: VarsOf(0)}}, 3)
	if got := sizes(t, p); !slices.Equal(got, []int{1}) {
		t.Errorf("got %v", got)
	}
}

func TestCancelReachesABuild(t *testing.T) {
	cause := errors.New("the cause")
	ctx, cancel := context.WithCancelCause(t.Context())
	endless := &scripted{push: func(w *worker, _ *batch.Batch, _ sink) error {
		cancel(cause)
		return spin(w, func() bool { return false })
	}}
	p := planOf(t, counting(100, &HashJoin{Keys: []Var{0}, Build: counting(5, endless)}), 3)
	if err := p.Run(ctx, chunkSizes(nil)); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func TestFailedBuildIsTheCauseForEveryProber(t *testing.T) {
	cause := errors.New("the cause")
	var builds atomic.Int32
	failing := &scripted{push: func(*worker, *batch.Batch, sink) error {
		builds.Add(1)
		return cause
	}}
	p := planOf(t, counting(100, &HashJoin{Keys: []Var{0}, Build: counting(1, failing)}), 8)
	if err := p.Run(t.Context(), chunkSizes(func(int) error { return nil })); !errors.Is(err, cause) || builds.Load() != 1 {
		t.Errorf("got %v after %d builds", err, builds.Load())
	}
}

func TestEndlessQueriesTakeTurns(t *testing.T) {
	queries := 2*runtime.GOMAXPROCS(0) + 1
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var running sync.WaitGroup
	var served atomic.Int32
	for range queries {
		// A query has had its share once it has run, with others in the queue, in ten different turns.
		turns, last := 0, int64(0)
		p := planOf(t, counting(1, &scripted{push: func(w *worker, _ *batch.Batch, _ sink) error {
			return spin(w, func() bool {
				if ends := w.turnEnds.Load(); ends != last && cores.queued.Load() > 0 {
					if turns, last = turns+1, ends; turns == 10 && int(served.Add(1)) == queries {
						cancel()
					}
				}
				return false
			})
		}}), 1)
		running.Go(func() {
			if err := p.Run(ctx, chunkSizes(nil)); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		})
	}
	if running.Wait(); cores.busy.Load() != 0 || cores.queued.Load() != 0 {
		t.Errorf("%d cores are held, and %d goroutines queued", cores.busy.Load(), cores.queued.Load())
	}
}
