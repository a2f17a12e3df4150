package weft

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// Form is the kind of a query.
type Form uint8

// The query forms.
const (
	Select    = Form(sparql.Select)
	Ask       = Form(sparql.Ask)
	Construct = Form(sparql.Construct)
	Describe  = Form(sparql.Describe)
)

var (
	shapes = [...]results.Shape{Select: results.Solutions, Ask: results.Boolean, Construct: results.Triples, Describe: results.Triples}

	errRowsUsed = errors.New("the rows have been read or closed already")
)

// Formats returns the formats that [Rows.Write] takes for the form.
func (f Form) Formats() []Format { return slices.Clone(shapes[f].Formats()) }

// Rows is the result of a query, to be read once: with Next and Scan, by ranging over All or Triples, with
// Bool, or with Write. Each of those closes the rows when it comes to their end; otherwise call Close.
//
// CONSTRUCT and DESCRIBE have a row for each triple. ASK has no columns, and one row if its answer is true.
//
// Rows are not safe for concurrent use. To stop a query from another goroutine, cancel its context.
type Rows struct {
	ctx  context.Context
	form Form
	head results.Head

	pending *execution // until the query starts
	running *puller    // from then until the rows are closed
	block   *block     // has the current row, if there is one
	row     int
	err     error
}

func newRows(ctx context.Context, query *sparql.Query, e *execution) *Rows {
	r := &Rows{ctx: ctx, form: Form(query.Form), pending: e}
	r.head = results.Head{Shape: shapes[r.form], Prefixes: query.Prefixes}
	if r.head.Shape == results.Triples {
		r.head.Vars = []string{"subject", "predicate", "object"}
		return r
	}
	r.head.Vars = make([]string, len(query.Columns))
	for i, v := range query.Columns {
		r.head.Vars[i] = query.Vars[v]
	}
	return r
}

// Form returns the kind of the query.
func (r *Rows) Form() Form { return r.form }

// Columns returns the names of a SELECT's variables, without "?". For CONSTRUCT and DESCRIBE they are
// "subject", "predicate" and "object".
func (r *Rows) Columns() []string { return slices.Clone(r.head.Vars) }

// Next moves to the next row. When it returns false, Err says whether the result is whole.
func (r *Rows) Next() bool {
	for r.row++; r.block == nil || r.row >= r.block.rows; r.row = 0 {
		if !r.nextBlock() {
			return false
		}
	}
	return true
}

func (r *Rows) nextBlock() (ok bool) {
	if r.pending != nil {
		r.running, r.pending = pull(r.ctx, r.pending, len(r.head.Vars)), nil
	}
	if r.running == nil {
		return false
	}
	if r.block != nil {
		r.block.free()
	}
	if r.block, ok = r.running.next(); !ok {
		r.err = r.running.err
		r.Close()
	}
	return ok
}

// Err returns the error that ended the rows early, if any. Close does not count as one.
func (r *Rows) Err() error { return r.err }

// Close stops the query and releases what it holds. It may be called more than once, and returns nil.
func (r *Rows) Close() error {
	if r.pending != nil {
		r.pending.release()
	}
	if r.running != nil {
		r.running.stop()
	}
	r.pending, r.running, r.block = nil, nil, nil
	return nil
}

// All ranges over the rows that are left, and closes them when the loop ends. A row has a term for each
// column, zero where unbound. The slice is reused; the terms may be kept. An error comes last, with no row.
// [Rows.Scan] works on the current row inside the loop.
func (r *Rows) All() iter.Seq2[[]rdf.Term, error] {
	return func(yield func([]rdf.Term, error) bool) {
		defer r.Close()
		row := make([]rdf.Term, len(r.head.Vars))
		for r.Next() {
			for c := range row {
				row[c] = termkey.To[rdf.Term](r.block.key(r.row, c))
			}
			if !yield(row, nil) {
				return
			}
		}
		if r.err != nil {
			yield(nil, r.err)
		}
	}
}

// Triples is [Rows.All] for a CONSTRUCT or a DESCRIBE.
func (r *Rows) Triples() iter.Seq2[rdf.Triple, error] {
	return func(yield func(rdf.Triple, error) bool) {
		if r.head.Shape != results.Triples {
			r.Close()
			yield(rdf.Triple{}, errors.New("only CONSTRUCT and DESCRIBE give triples"))
			return
		}
		for row, err := range r.All() {
			if err != nil {
				yield(rdf.Triple{}, err)
			} else if !yield(rdf.Triple{S: row[0], P: row[1], O: row[2]}, nil) {
				return
			}
		}
	}
}

// Bool runs an ASK and returns its answer.
func (r *Rows) Bool() (answer bool, err error) {
	if r.form != Ask {
		r.Close()
		return false, errors.New("only ASK gives a boolean")
	}
	err = r.runInto(blockOutput{deliver: func(b *block) error {
		answer = answer || b.rows > 0
		return nil
	}})
	return answer && err == nil, err
}

// Write runs the query and writes its whole result in one of the [Form.Formats]. The engine's workers
// encode the rows, so this is the fast way to export. If it fails, w may have part of the result.
func (r *Rows) Write(w io.Writer, format Format) error {
	out, err := results.NewWriter(w, format, r.head)
	if err != nil {
		r.Close()
		return err
	}
	if err := r.runInto(out); err != nil {
		return err
	}
	return out.Close()
}

// runInto runs the query from the caller's goroutine, in place of reading rows.
func (r *Rows) runInto(out exec.Output) error {
	e := r.pending
	if e == nil {
		r.Close()
		return errRowsUsed
	}
	r.pending = nil
	r.err = e.run(r.ctx, out)
	return r.err
}
