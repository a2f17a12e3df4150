// Package update runs SPARQL Update requests in a transaction of the store.
//
// Each operation reads a snapshot of the transaction and writes to the transaction, so it sees what earlier
// operations wrote and never what it writes itself. A WHERE clause is planned and run like any SELECT, and
// its solutions stream through the templates. Nothing here commits or undoes: after an error the caller
// rolls the transaction back, which makes a request atomic.
package update

import (
	"context"
	"errors"
	"slices"

	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/termkey"
)

// ErrTwoDatasets refuses a dataset from outside for a request that names its own, as section 2.2.3 of the
// SPARQL Protocol does.
var ErrTwoDatasets = errors.New("a dataset cannot be given for an update that has USING or WITH")

// Request is an update with all that it needs to run.
type Request struct {
	*sparql.Update
	// Plan is for every WHERE clause. What one takes from the budget is given back when it ends.
	Plan   plan.Options
	Loader *Loader
	Model  Model
	// OnOperation, if set, is called after each operation.
	OnOperation func()
}

// Check reports what is wrong with a request, whatever the data.
func (r *Request) Check() error {
	if r.Plan.Dataset != nil && r.anyModify(func(m *sparql.Modify) bool { return m.Query.Dataset != nil || !m.With.IsZero() }) {
		return ErrTwoDatasets
	}
	return nil
}

// HasVariable reports whether any operation has a variable of that name.
func (r *Request) HasVariable(name string) bool {
	return r.anyModify(func(m *sparql.Modify) bool { return slices.Contains(m.Query.Vars, name) })
}

func (r *Request) anyModify(test func(*sparql.Modify) bool) bool {
	return slices.ContainsFunc(r.Operations, func(op sparql.Operation) bool {
		m, ok := op.(*sparql.Modify)
		return ok && test(m)
	})
}

// Run applies the operations in order, and stops at the first that fails. It runs under batch.Guard.
func (r *Request) Run(ctx context.Context, tx *store.Tx) error {
	e := &execution{Request: r, ctx: ctx, tx: tx}
	for _, term := range r.Plan.Bindings {
		tx.ReserveBlanks(appendKey(nil, term))
	}
	for _, op := range r.Operations {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for _, step := range r.Model.steps(op) {
			if err := e.apply(step); err != nil {
				return err
			}
		}
		if r.OnOperation != nil {
			r.OnOperation()
		}
	}
	return nil
}

// execution is the state of one run of a request.
type execution struct {
	*Request
	ctx context.Context
	tx  *store.Tx
}

func (e *execution) apply(operation sparql.Operation) error {
	switch op := operation.(type) {
	case *sparql.Modify:
		if len(op.Delete) == 0 {
			return e.modify(op, nil)
		}
		return e.Model.withRemover(e.tx, func(remove termkey.QuadFunc) error { return e.modify(op, remove) })
	case *sparql.Load:
		return e.load(op)
	case *sparql.Clear:
		return e.clear(op)
	case *sparql.Create:
		return e.create(op)
	default:
		return e.transfer(op.(*sparql.Transfer))
	}
}
