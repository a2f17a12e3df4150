package plan

import (
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
)

// A join has no key if what links its sides differs from one alternative to another. These rewrites take the
// alternatives one at a time, so that each has its own.

// mostAlternatives bounds the copies that are made of one group.
const mostAlternatives = 16

// maySplit reports whether a group may be planned so many times, and accounts for it.
func (p *planner) maySplit(gr *group, times int) bool {
	if gr.volatile || gr.sliced || times > mostAlternatives || p.splits+times > maxSplits {
		return false
	}
	p.splits += times
	return true
}

// splitUnion returns a copy of a group for each part of a union in it that binds some of the variables, or nil.
func (p *planner) splitUnion(gr *group, vars variables) (copies []*group) {
	for i, r := range gr.relations {
		u, ok := r.(*union)
		if !ok || !u.binds.Meets(vars) || !p.maySplit(gr, len(u.parts)) {
			continue
		}
		for _, part := range u.parts {
			relations := slices.Clone(gr.relations)
			if relations[i] = part; len(part.clauses) == 0 {
				relations = slices.Replace(relations, i, i+1, part.relations...)
			}
			copies = append(copies, groupOf(relations...).apply(gr.clauses...))
		}
		return copies
	}
	return nil
}

// split returns groups whose solutions, joined with s, add up to those of a group with further clauses, if
// taking them one at a time is the better way. Otherwise it returns nil.
func (p *planner) split(s *stream, gr *group, after []*clause) []*group {
	if slices.ContainsFunc(after, func(c *clause) bool { return c.volatile || c.hasSlice() }) {
		return nil
	}
	whole := func() *group { return gr.clone().apply(after...) }
	for at, c := range slices.Concat(gr.clauses, after) {
		tests := disjuncts(c.expr)
		if c.kind != filterClause || at >= lookAhead || len(tests) < 2 || len(c.mentions.List()) < 2 {
			continue
		}
		links := !slices.ContainsFunc(tests, func(e sparql.Expr) bool { return !p.linksParts(s, gr, e) })
		narrows := s.isUnit() && !slices.ContainsFunc(tests, func(e sparql.Expr) bool {
			r := p.restrictionOf(newFilter(e))
			return r == nil || r.ranges == nil
		})
		if (links || narrows) && p.maySplit(gr, len(tests)) {
			if parts := splitDisjunction(whole(), at, tests); links || p.cheaperApart(whole(), parts) {
				return parts
			}
		}
	}
	// The lists of a multiway join are single patterns, so a union in a cycle stands in its way.
	if s.isUnit() && len(gr.relations) > 2 && len(gr.relations) <= manyParts && slices.ContainsFunc(gr.relations, isUnion) &&
		p.newSchedule(s, gr, nil, goal{}).newOrdering(s).cyclic {
		if parts := p.splitUnions(whole()); len(parts) > 1 && p.cheaperApart(whole(), parts) {
			return parts
		}
	}
	return nil
}

func isUnion(r relation) bool {
	_, ok := r.(*union)
	return ok
}

// splitUnions is splitUnion for all the unions of a group.
func (p *planner) splitUnions(gr *group) (copies []*group) {
	for _, part := range p.splitUnion(gr, gr.binds) {
		copies = append(copies, p.splitUnions(part)...)
	}
	if copies == nil {
		return []*group{gr}
	}
	return copies
}

// splitDisjunction returns a copy of a group for each alternative of one of its filters, with the rows that pass
// it and fail those before.
func splitDisjunction(gr *group, at int, tests []sparql.Expr) (copies []*group) {
	var failed []*clause
	for _, test := range tests {
		clauses := slices.Concat(gr.clauses[:at], []*clause{newFilter(test)}, failed, gr.clauses[at+1:])
		copies = append(copies, groupOf(gr.relations...).apply(clauses...))
		failed = append(failed, newFilter(call(sparql.OpCoalesce, call(sparql.OpNot, test), trueConstant)))
	}
	return copies
}

// cheaperApart reports whether some groups together cost clearly less than the one that they stand for.
func (p *planner) cheaperApart(whole *group, parts []*group) bool {
	const worth = 200_000
	saved := p.roughCost(whole, whole.binds, 0) * 0.7
	if saved < worth {
		return p.method == exec.ForceIndex
	}
	for _, part := range parts {
		saved -= p.roughCost(part, whole.binds, 0)
	}
	return saved > 0
}

// roughCost returns a quick estimate of what it costs to join a group's relations for some of their variables,
// and then to do some work on each row.
func (p *planner) roughCost(gr *group, wanted variables, rowCost float64) float64 {
	if len(gr.relations) == 0 {
		return 0
	}
	best := p.roughPlan(gr, wanted)
	return best.cost + best.rows*rowCost
}

func (p *planner) roughPlan(gr *group, wanted variables) *partial {
	defer func(hasty bool) { p.hasty = hasty }(p.hasty)
	p.hasty = true
	return p.newSchedule(unit(), gr, nil, goal{vars: wanted}).newOrdering(unit()).best()
}

// lowerAlternatives joins s with each of some groups, whose exposed variables s may show them.
func (p *planner) lowerAlternatives(s *stream, parts []*group, g goal) {
	if s.isUnit() {
		*s = *(&union{parts: parts}).start(p, nil, g)
		return
	}
	p.forkEach(s, parts, g, func(branch *stream, part *group) { p.lowerGroup(branch, part, nil, g) })
}

// disjuncts returns the tests of which a condition wants one to be true.
func disjuncts(e sparql.Expr) (all []sparql.Expr) {
	or, ok := e.(*sparql.Call)
	if ok && or.Op == sparql.OpIn && len(or.Args) <= mostAlternatives {
		for _, arg := range or.Args[1:] {
			all = append(all, call(sparql.OpEqual, or.Args[0], arg))
		}
		return all
	}
	if !ok || or.Op != sparql.OpOr {
		return []sparql.Expr{e}
	}
	for _, arg := range or.Args {
		all = append(all, disjuncts(arg)...)
	}
	return all
}

// linksParts reports whether a test, as a filter, would become the key of a join that otherwise has none.
func (p *planner) linksParts(s *stream, gr *group, test sparql.Expr) bool {
	sc := &schedule{planner: p, relations: slices.Clone(gr.relations), clauses: []*clause{newFilter(test)}}
	vars := sc.clauses[0].mentions
	if len(vars.List()) != 2 {
		return false
	}
	reach := exec.VarsOf(vars.List()[0])
	if reach = reach.Union(sc.linked(reach).mentions); reach.Meets(s.binds) {
		reach = reach.Union(s.binds).Union(sc.linked(s.binds).mentions)
	}
	if reach.Covers(vars) {
		return false
	}
	sc.joinEquals(s)
	return sc.clauses[0].kind == bindClause
}
