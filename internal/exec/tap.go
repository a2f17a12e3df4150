package exec

import (
	"context"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
)

// Tap ends a pipeline by handing its rows over as IDs, in no order. How often a row comes means nothing, and
// a term has one ID in all of them.
type Tap struct {
	Estimate
	Vars []Var
	// NewSink is called for each worker. The sinks run in parallel, and their batches have a column, which is
	// valid during the call, for each of Vars.
	NewSink func(terms *dict.Terms) func(cols [][]batch.ID, rows int) error
}

func (t *Tap) narrow(need) need { return need{}.comparing(t.Vars...) }

func (t *Tap) open(w *worker, _ sink) sink {
	take := t.NewSink(w.plan.Env.Terms)
	var cols [][]batch.ID
	return func(b *batch.Batch) error { return take(columns(&cols, b, t.Vars), b.N) }
}

func (t *Tap) describe(e *explainer) description {
	return description{name: "tap", detail: e.vars(t.Vars)}
}

// Drain runs a plan whose rows all go to a [Tap]. If it loses a node of a cluster, rows may go there again.
func (p *Plan) Drain(ctx context.Context) error { return p.Run(ctx, noOutput{}) }

type noOutput struct{}

func (noOutput) NewEncoder() Encoder { return nil }
func (noOutput) Write([]byte) error  { return nil }
