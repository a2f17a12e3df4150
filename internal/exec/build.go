package exec

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
)

// notIndexed is the key width of a build that is only read from start to end.
const notIndexed = -1

var errUnclaimed = fmt.Errorf("%w of a build", errEnough)

// build is a pipeline's rows, kept for any number of workers and operators to read without a lock.
//
// The first worker that needs it runs the pipeline, with the cores that the others give up as they wait; if
// none does, it is never built. Each pipeline that may read it holds a claim. When all claims have been
// abandoned the building is cancelled, and when all have been released the memory and files go back.
type build struct {
	pipeline *Pipeline
	// vars are the columns, of which the first keyWidth are the key.
	vars     []Var
	keyWidth int
	// optional builds only stand in for an index.
	optional bool
	// spent is the nanoseconds that such a build would have saved so far.
	spent atomic.Int64
	// footprint is that of such a build, once it has been surveyed.
	footprint footprint
	surveyed  sync.Once
	// collective builds are made by all nodes together, so each makes it whether or not a row of its own needs it.
	collective bool

	claims       int32
	gone, closed atomic.Int32 // claims that are abandoned, and released
	halt         halt

	mu    sync.Mutex
	done  atomic.Bool
	err   error
	scope *run
	table *joinTable
	rows  spool
}

// await returns when the build is ready.
func (b *build) await(w *worker) error {
	if b.done.Load() {
		return nil
	}
	w.strand.idle(b.mu.Lock)
	defer b.mu.Unlock()
	if b.scope == nil {
		b.scope = w.scope(&b.halt).account(w.actual)
		// The worker's own crew may stop while others still want the build, so that is not the parent.
		c := newCrew(b.scope, &b.halt, w.strand)
		if b.err = batch.Guard(func() error { return b.make(c.into(nil)) }); b.err != nil {
			c.fail(b.err)
		}
		b.done.Store(b.err == nil)
	}
	if b.err != nil {
		return cmp.Or(w.crew.stopped(), b.err)
	}
	return nil
}

func (b *build) make(to *flow) (err error) {
	switch {
	case b.keyWidth == notIndexed:
		b.rows, err = newSpool(to, b.pipeline, b.vars)
	case b.fillsInPlace(to.run):
		b.table, err = b.fillInPlace(to)
	default:
		b.table, err = collectJoinTable(to, b.pipeline, b.vars, b.keyWidth)
	}
	return err
}

// abandon tells the builds under the pipeline that none of their rows is wanted. Workers may still be running.
func (p *Pipeline) abandon() {
	if p.abandoned.Swap(true) {
		return
	}
	for _, input := range p.inputs {
		input.abandon()
	}
	for _, b := range p.builds {
		if b.gone.Add(1) == b.claims {
			b.halt.stop(errUnclaimed)
			b.pipeline.abandon()
		}
	}
}

// release gives up the claims of a pipeline that has ended, or will never start.
func (p *Pipeline) release() {
	if p.released.Swap(true) {
		return
	}
	p.abandon()
	for _, input := range p.inputs {
		input.release()
	}
	for _, b := range p.builds {
		if b.closed.Add(1) == b.claims {
			if b.pipeline.release(); b.scope != nil {
				b.scope.close()
			}
		}
	}
}

// sameAs reports whether two builds would hold the same table, whatever they call its columns.
func (b *build) sameAs(other *build) bool {
	// A [Replay] finds its columns by name, so it can read no build but its own.
	if b.keyWidth == notIndexed || b.keyWidth != other.keyWidth || len(b.pipeline.Steps)+len(other.pipeline.Steps) > 0 {
		return false
	}
	samePlaces := func(own, theirs []Var) bool {
		return slices.EqualFunc(b.vars, other.vars, func(v, w Var) bool { return slices.Index(own, v) == slices.Index(theirs, w) })
	}
	switch own := b.pipeline.Source.(type) {
	case *Scan:
		theirs, ok := other.pipeline.Source.(*Scan)
		return ok && own.sameRows(theirs) && samePlaces(own.Vars, theirs.Vars)
	case *Replay:
		theirs, ok := other.pipeline.Source.(*Replay)
		return ok && own.Of == theirs.Of && samePlaces(own.names(), theirs.names())
	}
	return false
}
