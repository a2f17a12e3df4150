package update

import (
	"context"
	"errors"
	"fmt"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
)

// LoadError is the failure of LOAD to fetch or to parse a document.
type LoadError struct {
	Source string
	Err    error
}

func (e *LoadError) Error() string { return fmt.Sprintf("LOAD <%s>: %v", e.Source, e.Err) }

func (e *LoadError) Unwrap() error { return e.Err }

func (e *execution) load(op *sparql.Load) error {
	// A failure that SILENT ignores must leave nothing behind, so then the statements wait for the end.
	waiting := spool{budget: e.Plan.Budget.Child()}
	defer waiting.budget.Close()
	to := e.tx.Insert
	if op.Silent {
		to = waiting.add
	}
	err := e.read(op, to)
	if _, inDocument := errors.AsType[*LoadError](err); inDocument && op.Silent {
		return nil
	}
	if err == nil {
		err = e.ensure(op.Into)
	}
	if err != nil {
		return err
	}
	return waiting.replay(e.ctx, e.tx.Insert)
}

// read parses the document of a LOAD. An error from the sink or the context comes back as it is, and any
// other as a [LoadError].
func (e *execution) read(op *sparql.Load, to termkey.QuadFunc) error {
	var sinkErr error
	opts := source.Options{Graph: appendKey(nil, op.Into), BlankPrefix: e.tx.BlankPrefix}
	err := e.Loader.Read(e.ctx, op.Source.Value(), opts, func(s, p, o, g []byte) error {
		if e.Model.DropNames {
			g = opts.Graph
		}
		sinkErr = to(s, p, o, g)
		return sinkErr
	})
	switch {
	case err == nil || sinkErr != nil:
		return sinkErr
	case e.ctx.Err() != nil:
		return context.Cause(e.ctx)
	default:
		return &LoadError{op.Source.Value(), err}
	}
}
