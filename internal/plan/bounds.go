package plan

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
)

// takeBounds removes the filters that order v and a variable of s, where the data shows that comparing their IDs
// comes to the same, and returns them as bounds on v.
func (sc *schedule) takeBounds(s *stream, o *ordering, v variable) (bounds []exec.Bound) {
	for _, c := range slices.Clone(sc.upcoming()) {
		if bound, ok := o.boundOf(s, c, v); ok && !bound.Others {
			bounds = append(bounds, bound)
			sc.drop(c)
		}
	}
	return bounds
}

// lowerCounted joins an atom that is a list of one variable, if nothing uses that but one comparison with another, so
// that the pairs which pass need only be counted. It reports whether it did.
func (sc *schedule) lowerCounted(s *stream, o *ordering, step *partial) bool {
	a, isAtom := o.parts[step.part].relation.(*atom)
	if !isAtom || !step.pushed || s.ordered || a.slots[graphName].v != noVar || len(a.binds.Minus(s.always).List()) != 1 {
		return false
	}
	v := a.binds.Minus(s.always).List()[0]
	at := slices.IndexFunc(sc.upcoming(), func(c *clause) bool { return c.mentions.Has(v) })
	w, keyWidth := a.list(v, s.sortedBy)
	if at < 0 || w == nil || s.binds.Has(v) || step.rows < 2*step.previous.rows && sc.method == exec.AutoJoin {
		return false
	}
	rest := *sc
	rest.relations, rest.clauses = slices.DeleteFunc(slices.Clone(sc.relations), func(r relation) bool { return r == a }), slices.Delete(slices.Clone(sc.clauses), at, at+1)
	if rest.wanted().vars.Has(v) && sc.method == exec.AutoJoin {
		return false
	}
	bound, ok := o.boundOf(s, sc.clauses[at], v)
	if !ok {
		return false
	}
	sc.relations, sc.clauses = rest.relations, rest.clauses
	list, cost, check := a.indexJoin(sc.planner, s, w, keyWidth, sc.goal)
	s.add(&exec.Intersect{Var: v, Lists: []*exec.IndexJoin{list}, Bounds: []exec.Bound{bound}}, cost/max(s.rows, 1)+furtherKeyCost, s.rows, sc.goal)
	check(s)
	return true
}

// boundOf returns a clause as a bound on v, if it is one.
func (o *ordering) boundOf(s *stream, c *clause, v variable) (bound exec.Bound, ok bool) {
	op := opOf(c.expr)
	if c.kind != filterClause || op < sparql.OpNotEqual || op > sparql.OpGreaterOrEqual {
		return bound, false
	}
	whole := &schedule{planner: o.planner}
	for _, pt := range o.parts {
		whole.relations = append(whole.relations, pt.relation)
	}
	args := c.expr.(*sparql.Call).Args
	left, leftText := compared(args[0])
	by, asText := compared(args[1])
	above := op >= sparql.OpGreater
	if by == v {
		left, by, above = by, left, !above
	}
	switch {
	case left != v || !s.always.Has(by) || asText != leftText:
		return bound, false
	case op == sparql.OpNotEqual:
		return exec.Bound{By: by, Others: true}, !asText && (whole.isNode(v) || whole.isNode(by) || whole.orderedAsIDs(v, by, false))
	}
	return exec.Bound{By: by, Above: above, OrEqual: op == sparql.OpLessOrEqual || op == sparql.OpGreaterOrEqual}, whole.orderedAsIDs(v, by, asText)
}

// orderedAsIDs reports whether "<" orders the values of two variables, or their texts, as their IDs are.
func (sc *schedule) orderedAsIDs(x, y variable, asText bool) bool {
	d := sc.env.Terms.Dict()
	if asText {
		return sc.bothWithin(x, y, d.TagRange(termkey.IRI))
	}
	stretch, shared := sc.sharedStretch(x, y)
	return shared && (stretch.Lo.IsInline() || stretch == d.TagRange(termkey.String))
}

// sharedStretch returns the IDs of one sort, in the order of their values and none equal, that hold all the values
// of two variables.
func (sc *schedule) sharedStretch(x, y variable) (stretch batch.Range, ok bool) {
	ok = sc.someScan(x, func(w *way) bool {
		access := w.access()
		sample := sampleValues(&access, nil, 1)
		if len(sample) == 0 {
			return false
		}
		var ordered bool
		stretch, ordered = expr.NewOrder(sc.env).Stretch(sample[0])
		return ordered && sc.bothWithin(x, y, stretch)
	})
	return stretch, ok
}

func (sc *schedule) bothWithin(x, y variable, ids batch.Range) bool {
	return sc.isWithin(x, []batch.Range{ids}) && sc.isWithin(y, []batch.Range{ids})
}
