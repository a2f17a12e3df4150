package plan

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
)

// MaxPatterns is the most triple patterns, subqueries and the like that one group may join.
const MaxPatterns = 10_000

// ErrTooManyPatterns refuses a group of more than [MaxPatterns].
var ErrTooManyPatterns = fmt.Errorf("a group joins more than %d patterns", MaxPatterns)

// lookAhead is how many of the remaining clauses are considered for running early.
const lookAhead = 64

// schedule is what remains to be lowered of a group.
type schedule struct {
	*planner
	goal      goal
	relations []relation
	clauses   []*clause
	// mentions stands in for the variables of the remaining parts while there are very many.
	mentions variables
}

// lowerGroup joins s with a group whose exposed variables s may show it, and applies further clauses.
func (p *planner) lowerGroup(s *stream, gr *group, after []*clause, g goal) {
	if parts := p.split(s, gr, after); parts != nil {
		p.lowerAlternatives(s, parts, g)
		return
	}
	sc := p.newSchedule(s, gr, after, g)
	// A lone subquery or union leaves nothing to choose, and measuring it would plan it twice.
	if len(sc.relations) == 1 && s.isUnit() {
		if _, isAtom := sc.relations[0].(*atom); !isAtom {
			sc.lowerRelation(s, sc.relations[0], new(partial))
		}
	}
	for len(sc.relations) > 0 {
		o := sc.newOrdering(s)
		best := o.best()
		if p.steer != nil {
			best = p.steer(o, best)
		}
		sc.lowerOrder(s, o, best)
	}
	sc.lowerRest(s)
}

// lowerRest lowers the clauses that are left once all the relations are joined.
func (sc *schedule) lowerRest(s *stream) {
	for len(sc.clauses) > 0 {
		if !sc.lowerFilters(s, nil) {
			sc.lower(s, sc.clauses[0])
		}
	}
}

func (p *planner) lowerClauses(s *stream, clauses []*clause, g goal) {
	for _, c := range clauses {
		p.lowerClause(s, c, g)
	}
}

func (p *planner) newSchedule(input *stream, gr *group, after []*clause, g goal) *schedule {
	sc := &schedule{planner: p, goal: g, relations: slices.Clone(gr.relations), clauses: slices.Concat(gr.clauses, after)}
	if len(sc.relations) > MaxPatterns {
		batch.Abort(ErrTooManyPatterns)
	}
	sc.mentions = gr.mentions
	for _, c := range after {
		sc.mentions = sc.mentions.Union(c.mentions)
	}
	sc.substituteConstants()
	sc.joinEquals(input)
	sc.keyEqualities(input)
	sc.negateOptionals()
	return sc
}

// wanted returns the goal with the variables that the remaining parts of the group use.
func (sc *schedule) wanted() goal {
	g := sc.goal
	if len(sc.relations)+len(sc.clauses) > 2*maxParts {
		return g.reading(sc.mentions)
	}
	for _, r := range sc.relations {
		g = g.reading(r.facts().mentions)
	}
	for _, c := range sc.clauses {
		g = g.reading(c.mentions)
	}
	return g
}

func (sc *schedule) lower(s *stream, c *clause) {
	sc.spend()
	sc.drop(c)
	g := sc.goal
	if c.body != nil {
		g = sc.wanted()
	}
	sc.lowerClause(s, c, g)
}

func (sc *schedule) drop(c *clause) {
	at := slices.Index(sc.clauses, c)
	// It is near the front, so that is the side to move.
	copy(sc.clauses[1:], sc.clauses[:at])
	sc.clauses = sc.clauses[1:]
}

func (sc *schedule) upcoming() []*clause { return sc.clauses[:min(len(sc.clauses), lookAhead)] }

// drops reports whether a clause can only remove rows.
func (c *clause) drops() bool { return c.binds.IsEmpty() && c.kind != optionalClause }

// lowerFilters lowers the clauses that only remove rows and that can run now, cheapest first, with the
// bindings that they need. It leaves those that postpone, unless nil, wants left, and reports whether it
// lowered any.
func (sc *schedule) lowerFilters(s *stream, postpone func(rowCost, selectivity float64) bool) (lowered bool) {
	clauses := sc.upcoming()
	if !slices.ContainsFunc(clauses, (*clause).drops) {
		return false
	}
	var unsettled variables
	for _, r := range sc.relations {
		unsettled = unsettled.Union(r.facts().binds)
	}
	// blocked are the variables of the clauses so far that cannot run yet; a later clause that binds one
	// has to wait for them.
	var blocked variables
	var binders, ready []*clause
	for i, c := range clauses {
		free := !c.mentions.Minus(s.always).Meets(unsettled) && !c.binds.Meets(blocked) && (!c.volatile || i == 0 && len(sc.relations) == 0)
		switch {
		case free && c.drops():
			ready = append(ready, c)
		case free && c.kind != optionalClause:
			binders = append(binders, c)
		default:
			unsettled = unsettled.Union(c.binds)
		}
		blocked = blocked.Union(c.mentions.Minus(s.always))
	}

	slices.SortStableFunc(ready, func(a, b *clause) int { return int(sc.clauseCost(s, a) - sc.clauseCost(s, b)) })
	for _, c := range ready {
		if postpone != nil && postpone(sc.clauseCost(s, c), c.selectivity()) {
			continue
		}
		sc.lowerNeeded(s, c, binders)
		lowered = true
	}
	return lowered
}

// lowerNeeded lowers a clause after those of the binders, all still to come, that it depends on.
func (sc *schedule) lowerNeeded(s *stream, c *clause, binders []*clause) {
	needed, mentions := []*clause{c}, c.mentions
	for _, earlier := range slices.Backward(sc.clauses[:slices.Index(sc.clauses, c)]) {
		if earlier.binds.Meets(mentions) && slices.Contains(binders, earlier) {
			needed, mentions = append(needed, earlier), mentions.Union(earlier.mentions)
		}
	}
	for _, c := range slices.Backward(needed) {
		sc.lower(s, c)
	}
}

func (sc *schedule) clauseCost(s *stream, c *clause) float64 {
	if c.body != nil {
		return exec.SeekCost / 2 * max(sc.sizeOf(c.body).lookups, 1)
	}
	return exprCost(c.expr, s.sortedBy)
}

// takeFilters removes and returns the filters that a relation can apply for itself.
func (sc *schedule) takeFilters(r relation) (taken []*clause) {
	sc.clauses = slices.DeleteFunc(sc.clauses, func(c *clause) bool {
		own := c.kind == filterClause && !c.volatile && !c.mentions.IsEmpty() && r.facts().always.Covers(c.mentions)
		if own {
			taken = append(taken, c)
		}
		return own
	})
	return taken
}

// rangesOf returns the ranges that the filters keep a variable in, or nil.
func (sc *schedule) rangesOf(v variable) (ranges []batch.Range) {
	for _, c := range sc.upcoming() {
		if r := sc.restrictionOf(c); r != nil && r.v == v && r.ranges != nil {
			ranges = exec.IntersectRanges(ranges, r.ranges)
		}
	}
	return ranges
}

// lowerOrder lowers the joins that lead to a partial plan.
func (sc *schedule) lowerOrder(s *stream, o *ordering, last *partial) {
	var steps []*partial
	for at := last; at.set != 0; at = at.previous {
		steps = append(steps, at)
	}
	slices.Reverse(steps)
	for i, step := range steps {
		if !s.isUnit() {
			sc.lowerFilters(s, func(rowCost, selectivity float64) bool {
				return paysToWait(steps[i].previous, steps[i:], rowCost, selectivity)
			})
		}
		if i > 0 {
			s.rows = step.previous.rows
		}
		sc.lowerCollapse(s, step.previous)
		switch {
		case step.build != nil:
			sc.hashJoin(s, sc.lowerBuild(s, o, step.build), sc.goal)
		case step.detour != nil:
			sc.lowerMeet(s, o, step)
		case step.lists != 0:
			sc.lowerMultiway(s, o, step)
		case sc.lowerCounted(s, o, step):
		default:
			sc.lowerRelation(s, o.parts[step.part].relation, step)
		}
		if len(s.steps) > 0 {
			exec.EstimateOf(s.steps[len(s.steps)-1]).Rows = step.rows
		}
	}
	if len(steps) > 1 {
		sc.lowerFilters(s, nil)
		s.rows = last.rows
	}
}

// paysToWait reports whether a filter that could run at one point is cheaper after some of the later joins.
func paysToWait(now *partial, later []*partial, rowCost, selectivity float64) bool {
	// The estimates assume that the filter has run, so without it the joins cost so much more.
	return slices.ContainsFunc(later, func(then *partial) bool {
		return rowCost*(now.rows-then.rows) > 2*(then.cost-now.cost)*(1-selectivity)
	})
}

// lowerBuild lowers some of the group's relations by themselves, with the filters that read only them.
func (sc *schedule) lowerBuild(probe *stream, o *ordering, last *partial) *stream {
	side, inner := new(group), &schedule{planner: sc.planner}
	for i, part := range o.parts {
		if last.set&(1<<i) != 0 {
			side.add(part.relation)
			sc.take(part.relation)
		}
	}
	inner.relations, inner.clauses, inner.mentions = side.relations, sc.takeFilters(side), side.mentions
	inner.goal = sc.wanted().inner().reading(probe.binds)
	s := unit()
	inner.lowerOrder(s, o, last)
	inner.lowerRest(s)
	inner.lowerCollapse(s, last)
	return s
}

// lowerCollapse groups the rows of a partial plan that has been lowered, if it collapses.
func (sc *schedule) lowerCollapse(s *stream, done *partial) {
	if done.collapses && !s.ordered {
		sc.group(s, exec.Grouping{Keys: s.binds.List(), Weighs: true}, false, sc.wanted())
	}
}

func (sc *schedule) take(r relation) {
	sc.spend()
	at := slices.Index(sc.relations, r)
	sc.relations = slices.Delete(sc.relations, at, at+1)
}

func (sc *schedule) lowerRelation(s *stream, r relation, step *partial) {
	sc.take(r)
	a, isAtom := r.(*atom)
	switch {
	case step.scan != nil:
		v := a.leading(step.scan)
		*s = *a.scan(sc.planner, step.scan, sc.rangesOf(v))
		for _, c := range slices.Clone(sc.upcoming()) {
			if r := c.restriction; r != nil && r.v == v && r.exact {
				sc.drop(c)
			}
		}
	case isAtom && step.pushed:
		a.push(sc.planner, s, nil, sc.wanted())
	case step.pushed:
		filters := sc.takeFilters(r)
		r.(pushable).push(sc.planner, s, filters, sc.wanted())
	case s.isUnit():
		filters := sc.takeFilters(r)
		*s = *r.start(sc.planner, filters, sc.wanted())
	default:
		filters := sc.takeFilters(r)
		sc.joinIndependent(s, r, filters, sc.wanted())
	}
}

func (gr *group) measure(p *planner) size {
	input := unit()
	sc := p.newSchedule(input, gr, nil, goal{vars: gr.binds})
	sz := size{rows: 1}
	if len(sc.relations) > 0 {
		o := sc.newOrdering(input)
		best := o.best()
		sz.rows, sz.cost = best.rows, best.cost
		for i, v := range o.vars {
			sz.distinct = append(sz.distinct, distinctCount{v.variable, max(min(best.distinct[i], best.rows), 1)})
		}
	}
	for _, r := range gr.relations {
		part := p.sizeOf(r)
		sz.lookups, sz.patternRows = sz.lookups+part.lookups, sz.patternRows+part.patternRows
	}
	for _, c := range gr.clauses {
		if sz.cost += sz.rows * probeCost; c.restriction == nil && slices.Contains(sc.clauses, c) {
			sz.rows *= c.selectivity()
		}
	}
	return sz
}
