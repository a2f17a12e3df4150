package expr

import (
	"math"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/internal/sparql"
)

// Aggregator computes a set function for many groups, on one goroutine. Its results depend neither on the
// order of Add and Merge nor on the numbers of local IDs, except that GROUP_CONCAT keeps the order of
// arrival, and floating sums whose terms cancel beyond twice a double's precision may differ.
//
// An unbound value makes SUM, AVG and GROUP_CONCAT an error. It sorts lowest, so it is also the
// result of MIN, while MAX and SAMPLE pass over it.
type Aggregator interface {
	// Add puts each value in its group, mult times. There are count groups so far. Nil groups means that all
	// are in group 0, and nil mult once each.
	Add(groups []int32, count int, values []batch.ID, mult []uint64)
	// Merge adds group i of another aggregator of the same function to group into[i].
	Merge(other Aggregator, into []int32, count int)
	// Finish sets out[:count] to the results, as [Evaluator.Eval] would. Groups never seen are empty.
	Finish(count int, out []batch.ID, asKey bool)
	// Reset forgets all groups and keeps the memory.
	Reset()
}

// NewAggregator returns an aggregator for any set function but COUNT.
func NewAggregator(op sparql.AggregateOp, separator string, env *Env) Aggregator {
	w := writer{reader: env.Terms.NewReader()}
	switch op {
	case sparql.Sum, sparql.Avg:
		return &summer{env: env, writer: w, average: op == sparql.Avg}
	case sparql.Min:
		return &extreme{choice: choice{env: env, writer: w}, order: NewOrder(env), sign: -1}
	case sparql.Max:
		return &extreme{choice: choice{env: env, writer: w}, order: NewOrder(env), sign: 1}
	case sparql.Sample:
		return &sampler{choice{env: env, writer: w}, NewOrder(env)}
	}
	return &concatenator{env: env, writer: w, separator: separator}
}

// Accumulate adds the value in each row to an aggregator, with the batch's multiplicities. SUM and AVG
// take numbers as they are computed, with no ID in between.
func (e *Evaluator) Accumulate(b *batch.Batch, into Aggregator, groups []int32, count int) {
	if sum, ok := into.(*summer); ok {
		sum.accumulate(e, b, groups, count)
		return
	}
	ids := resize(e.env, &e.ids, b.N)
	e.Eval(b, ids, false)
	into.Add(groups, count, ids, b.Mult)
}

// extend makes a per-group slice at least n long, with a value in the new entries. T has no pointers.
func extend[T any](env *Env, state *[]T, n int, initial T) []T {
	if old := len(*state); n > old {
		fill(grow(env, state, n)[old:], initial)
	}
	return *state
}

func groupOf(groups []int32, row int) int32 {
	if groups == nil {
		return 0
	}
	return groups[row]
}

func timesOf(mult []uint64, row int) uint64 {
	if mult == nil {
		return 1
	}
	return mult[row]
}

// choice is the state of the set functions that pick one of their inputs.
type choice struct {
	env    *Env
	writer writer
	best   []batch.ID
}

const nothingYet = batch.MaxID

func (c *choice) Finish(count int, out []batch.ID, asKey bool) {
	best := extend(c.env, &c.best, count, nothingYet)
	for group := range c.env.each(count) {
		id := best[group]
		if id == nothingYet {
			id = batch.Unbound
		}
		out[group] = c.writer.pass(id, asKey)
	}
}

func (c *choice) Reset() { c.best = c.best[:0] }

// mergeInto adds the chosen values to another aggregator, a run of groups that have one at a time.
func (c *choice) mergeInto(a Aggregator, into []int32, count int) {
	best := c.best[:min(len(c.best), len(into))]
	for start := 0; start < len(best); {
		end := start
		for end < len(best) && end-start < batch.Size && best[end] != nothingYet {
			end++
		}
		a.Add(into[start:end], count, best[start:end], nil)
		if start = max(end, start+1); start%(16*batch.Size) == 0 {
			c.env.pause()
		}
	}
}

// sampler is SAMPLE. It picks the least ID that is not local, or else the least key.
type sampler struct {
	choice
	order *Order
}

func (s *sampler) Add(groups []int32, count int, values []batch.ID, _ []uint64) {
	best := extend(s.env, &s.best, count, nothingYet)
	for i, id := range values {
		switch old := &best[groupOf(groups, i)]; {
		case id == batch.Unbound:
		case !id.IsLocal() && !old.IsLocal():
			*old = min(*old, id)
		case !id.IsLocal() || *old == nothingYet || old.IsLocal() && s.order.CompareKeys(id, *old) < 0:
			*old = id
		}
	}
}

func (s *sampler) Merge(other Aggregator, into []int32, count int) {
	other.(*sampler).mergeInto(s, into, count)
}

// extreme is MIN and MAX, by the total order.
type extreme struct {
	choice
	order *Order
	sign  int // of the comparison of a better value with a worse
	// roughs approximates best, NaN where that is not known. It is kept once numbers have come in a batch
	// that is not in ID order.
	roughs []float64
}

func (x *extreme) Add(groups []int32, count int, values []batch.ID, _ []uint64) {
	if extend(x.env, &x.best, count, nothingYet); len(values) == 0 {
		return
	}
	lo, hi := simd.Bounds(values)
	run := x.order.run(lo)
	ordered := run.Contains(hi)
	if ordered && groups == nil {
		values = []batch.ID{[2]batch.ID{lo, hi}[bit(x.sign > 0)]}
	}
	if ordered && x.roughs == nil {
		x.addOrdered(groups, values, run)
	} else {
		x.addRoughly(groups, values)
	}
}

func (x *extreme) Reset() { x.best, x.roughs = x.best[:0], x.roughs[:0] }

// addOrdered takes values that all lie in one run.
func (x *extreme) addOrdered(groups []int32, values []batch.ID, run batch.Range) {
	best, flip := x.best, -batch.ID(bit(x.sign > 0))
	for i, id := range values {
		if old := &best[groupOf(groups, i)]; run.Contains(*old) {
			*old = min(*old^flip, id^flip) ^ flip
		} else if x.isBetter(id, *old) {
			*old = id
		}
	}
}

func (x *extreme) addRoughly(groups []int32, values []batch.ID) {
	best, roughs, sign := x.best, extend(x.env, &x.roughs, len(x.best), math.NaN()), float64(x.sign)
	for i, rough := range x.order.approximate(values, resize(x.env, &x.order.roughs, len(values))) {
		group := groupOf(groups, i)
		gain := (rough - roughs[group]) * sign
		if gain < 0 {
			continue
		}
		if gain > 0 || x.isBetter(values[i], best[group]) {
			best[group], roughs[group] = values[i], rough
		}
	}
}

// isBetter is also true of the same ID, so that its approximation gets known.
func (x *extreme) isBetter(id, old batch.ID) bool {
	return old == nothingYet || id == old || x.sign*x.order.Compare(id, old) > 0
}

func (x *extreme) Merge(other Aggregator, into []int32, count int) {
	other.(*extreme).mergeInto(x, into, count)
}
