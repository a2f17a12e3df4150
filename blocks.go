package weft

import (
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/termkey"
)

// block is some rows of a result. Their terms are parts of one string for each column, so that reading a row neither
// allocates nor copies.
type block struct {
	rows  int
	texts []string       // by column
	spans []termkey.Span // column after column
}

var blockPool = sync.Pool{New: func() any { return new(block) }}

func (b *block) key(row, column int) string {
	span := b.spans[column*b.rows+row]
	return b.texts[column][span.Start:span.End]
}

// free leaves the texts to whoever has kept a term.
func (b *block) free() {
	clear(b.texts)
	b.texts, b.spans = b.texts[:0], b.spans[:0]
	blockPool.Put(b)
}

// blockOutput is the engine's output for rows that are read as terms.
type blockOutput struct {
	columns int
	deliver func(*block) error
}

// Copy implements [exec.Copier].
func (o blockOutput) Copy(cols []termkey.Column, rows int) (bytes int, write func() error) {
	b := blockPool.Get().(*block)
	b.rows = rows
	for _, col := range cols {
		b.texts, b.spans = append(b.texts, string(col.Data)), append(b.spans, col.Spans...)
		bytes += len(col.Data)
	}
	const spanBytes = 16
	return bytes + spanBytes*len(b.spans), func() error { return o.deliver(b) }
}

func (blockOutput) NewEncoder() exec.Encoder { return results.Pack }

// Write is for a run on a cluster, which needs bytes to tell where to resume.
func (o blockOutput) Write(chunk []byte) error {
	cols, keys, rows := make([]termkey.Column, o.columns), make([][]byte, o.columns), 0
	for ; len(chunk) > 0; rows++ {
		chunk = results.Unpack(chunk, keys)
		for c, key := range keys {
			cols[c].Add(key)
		}
	}
	_, write := o.Copy(cols, rows)
	return write()
}

// puller turns the engine's pushing of blocks into pulling.
type puller struct {
	next func() (*block, bool)
	stop func() // ends the query, and waits until it has
	err  error  // the outcome, once next has returned false
}

var errRowsClosed = errors.New("the rows were closed")

// pull runs the plan as a coroutine of the caller, so that a small query wakes no other thread. That
// needs a context that cannot end: a suspended coroutine does not see the end, and another goroutine that
// resumed it to clean up would crash the runtime if the caller is locked to its thread.
func pull(ctx context.Context, e *execution, columns int) *puller {
	if ctx.Done() != nil {
		return pullFromGoroutine(ctx, e, columns)
	}
	p := new(puller)
	p.next, p.stop = iter.Pull(func(yield func(*block) bool) {
		p.err = e.run(ctx, blockOutput{columns, func(b *block) error {
			if !yield(b) {
				return errRowsClosed
			}
			return nil
		}})
	})
	return p
}

func pullFromGoroutine(ctx context.Context, e *execution, columns int) *puller {
	ctx, cancel := context.WithCancelCause(ctx)
	queue := make(chan *block, 1)
	p := &puller{
		next: func() (*block, bool) {
			b, ok := <-queue
			return b, ok
		},
		stop: func() {
			cancel(errRowsClosed)
			for open := true; open; {
				_, open = <-queue
			}
		},
	}
	go func() {
		defer close(queue)
		p.err = e.run(ctx, blockOutput{columns, func(b *block) error {
			select {
			case queue <- b:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}})
	}()
	return p
}
