package exec

import (
	"math/bits"
	"strconv"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
)

// accumulator is one aggregate's state for every group. Count is always the number of groups so far.
type accumulator interface {
	// add takes each row into its group. Nil numbers put all rows in group 0.
	add(b *batch.Batch, numbers []int32, count int)
	// merge takes the other's group i into group into[i].
	merge(other accumulator, into []int32, count int)
	finish(out []batch.ID)
	reset()
}

func newAccumulator(r *run, a *Aggregate, keyed bool) accumulator {
	var inner accumulator
	if a.Op == sparql.Count {
		inner = &counter{run: r, spec: a}
	} else {
		inner = newValueAccumulator(r, a)
	}
	if !a.Distinct {
		return inner
	}
	vars := a.Args
	if keyed {
		vars = append([]Var{a.Var}, vars...) // the result's column is free to hold the group's number
	}
	return &distinctAccumulator{run: r, spec: a, keyed: keyed, inner: inner, seen: newRowSet(r, vars, r.storedTerms())}
}

type counter struct {
	*run
	spec    *Aggregate
	totals  []uint64
	weights []uint64
}

func (c *counter) grow(count int) {
	had := len(c.totals)
	wipe(c.run, resize(c.run, &c.totals, count)[had:])
}

func (c *counter) add(b *batch.Batch, numbers []int32, count int) {
	c.grow(count)
	counted := batch.Batch{N: b.N, Mult: b.Mult}
	if !c.spec.Total {
		counted.Mult = fit(c.run, &c.weights, b.N)
		for i, id := range column(b, c.spec.Args[0]) {
			c.weights[i] = uint64(simd.One(id != batch.Unbound))
		}
		if b.Mult != nil {
			multiply(c.weights, b.Mult)
		}
	}
	if numbers != nil {
		tally(c.totals, numbers, counted.Mult)
		return
	}
	total, carry := bits.Add64(c.totals[0], solutions(&counted), 0)
	refuseOverflow(carry)
	c.totals[0] = total
}

func (c *counter) merge(other accumulator, into []int32, count int) {
	c.grow(count)
	totals := other.(*counter).totals
	for from, to := range batch.Stretches(len(totals), c.pause) {
		tally(c.totals, into[from:to], totals[from:to])
	}
}

func (c *counter) finish(out []batch.ID) {
	c.grow(len(out))
	for i, total := range c.totals {
		if total < batch.NumberLimit {
			out[i] = batch.Number(batch.Integer, int64(total))
		} else {
			out[i] = c.plan.Env.Terms.NewReader().Intern(termkey.Append(nil, termkey.Integer, strconv.FormatUint(total, 10)))
		}
	}
}

func (c *counter) reset() { c.totals = c.totals[:0] }

// valueAccumulator runs the aggregates that look at values, which package expr has.
type valueAccumulator struct {
	*run
	spec      *Aggregate
	state     expr.Aggregator
	evaluator *expr.Evaluator
}

func newValueAccumulator(r *run, a *Aggregate) *valueAccumulator {
	env := r.env()
	v := &valueAccumulator{run: r, spec: a, state: expr.InStage(expr.NewAggregator(a.Op, a.Separator, env), a.Stage)}
	if a.Expr != nil {
		v.evaluator = a.Expr.Program.NewEvaluatorIn(env)
	}
	return v
}

func (v *valueAccumulator) add(b *batch.Batch, numbers []int32, count int) {
	if v.evaluator != nil {
		v.evaluator.Accumulate(b, v.state, numbers, count)
	} else {
		v.state.Add(numbers, count, column(b, v.spec.Args[0]), b.Mult)
	}
}

func (v *valueAccumulator) merge(other accumulator, into []int32, count int) {
	v.state.Merge(other.(*valueAccumulator).state, into, count)
}

func (v *valueAccumulator) finish(out []batch.ID) { v.state.Finish(len(out), out, v.spec.asKey) }

func (v *valueAccumulator) reset() { v.state.Reset() }
