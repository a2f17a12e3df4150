package exec

import (
	"sync"
	"time"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/termkey"
)

// Output receives a plan's rows as bytes.
type Output interface {
	// NewEncoder is called for each worker. Encoders run in parallel.
	NewEncoder() Encoder
	// Write is called on the goroutine that called Run, in result order. It may block. The chunk is
	// reused afterwards.
	Write(chunk []byte) error
}

// Copier is an Output that wants keys and not an encoding of them. Wherever it can, a plan calls Copy in place of an
// encoder, and what that returns in place of Write.
type Copier interface {
	Output
	// Copy is called by the workers in parallel. The columns are reused afterwards.
	Copy(cols []termkey.Column, rows int) (bytes int, write func() error)
}

// Encoder appends one or more rows to dst.
type Encoder = func(dst []byte, cols []termkey.Column, rows int) []byte

const (
	// stalledAfter is how long a reader may take over a chunk before its query's place goes to another.
	stalledAfter = 200 * time.Millisecond
	// A chunk has as many rows as are likely to make chunkBytes, going by the one before. A whole batch of long
	// literals could take gigabytes.
	chunkBytes     = 1 << 20
	firstChunkRows = 256
)

var (
	chunkPool   = sync.Pool{New: func() any { return new([]byte) }}
	columnsPool = sync.Pool{New: func() any { return new([]termkey.Column) }}
)

// openOutput returns the sink at the end of a plan, where IDs at last become text.
func openOutput(w *worker, vars []Var, out Output) sink {
	e := &emitter{worker: w, vars: vars, out: out, encode: out.NewEncoder(), terms: w.plan.Env.Terms.NewReader(), rows: firstChunkRows}
	combined := combine(w, vars, e.push)
	if own := w.flush; w.id == 0 {
		// The helpers' rows would otherwise wait for the end of a long morsel that has none of its own.
		w.flush = func() error {
			if err := own(); err != nil {
				return err
			}
			return w.crew.deliverReady()
		}
	}
	return repeatRows(w, vars, combined)
}

// emitter is one worker's part of the output.
type emitter struct {
	*worker
	vars   []Var
	out    Output
	encode Encoder
	terms  *dict.Reader
	rows   int // of the next chunk
}

func (e *emitter) push(b *batch.Batch) error {
	for from := 0; from < b.N; {
		to := min(from+e.rows, b.N)
		bytes, write := e.text(b, from, to)
		e.rows, from = max(min((to-from)*chunkBytes/(bytes+1), batch.Size), 1), to
		if err := e.deliver(bytes, write); err != nil {
			return err
		}
	}
	return nil
}

func (e *emitter) text(b *batch.Batch, from, to int) (bytes int, write func() error) {
	cols := columnsPool.Get().(*[]termkey.Column)
	defer columnsPool.Put(cols)
	*cols = append((*cols)[:cap(*cols)], make([]termkey.Column, max(0, len(e.vars)-cap(*cols)))...)
	for i, v := range e.vars {
		e.terms.Fetch(column(b, v)[from:to], &(*cols)[i])
	}
	if copier, ok := e.out.(Copier); ok {
		return copier.Copy((*cols)[:len(e.vars)], to-from)
	}
	chunk := chunkPool.Get().(*[]byte)
	*chunk = e.encode((*chunk)[:0], (*cols)[:len(e.vars)], to-from)
	return len(*chunk), func() error {
		defer chunkPool.Put(chunk)
		return e.out.Write(*chunk)
	}
}

func (e *emitter) deliver(bytes int, write func() error) error {
	writeIdly := func() (err error) {
		// A helper may get a place while the reader is stalled.
		if e.budget.HasPlace() || e.helped.Load() {
			defer time.AfterFunc(stalledAfter, e.budget.Leave).Stop()
		}
		e.crew.strand.idle(func() { err = write() })
		return err
	}
	if next, err := e.isNext(); err != nil {
		return err
	} else if next {
		return writeIdly()
	}
	return e.post(delivery{writeIdly, bytes})
}
