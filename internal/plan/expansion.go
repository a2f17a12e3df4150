package plan

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/equal"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// expansion is the solutions of a body that binds stand-ins, each for every choice of members for their variables.
type expansion struct {
	scope
	groups   *equal.Groups
	standIns map[variable]variable
	body     *group
	// conditions are filters on the members.
	conditions []*clause
}

// newExpansion gives stand-ins to those of some variables that have none. The result has no body yet.
func (p *planner) newExpansion(in graph, vars variables) *expansion {
	e := &expansion{groups: in.equal.Groups, standIns: map[variable]variable{}}
	for _, v := range vars.List() {
		if _, has := in.standIn(v); !has {
			e.standIns[v] = p.fresh()
		}
	}
	return e
}

func (e *expansion) around(body *group) *expansion {
	outside := func(vars variables) variables {
		for v, leader := range e.standIns {
			if vars.Has(leader) {
				vars = vars.Without(leader).With(v)
			}
		}
		return vars
	}
	e.body, e.volatile, e.sliced = body, body.volatile, body.sliced
	e.binds, e.always, e.mentions, e.peeks = outside(body.binds), outside(body.always), outside(body.mentions), outside(body.peeks)
	return e
}

func (e *expansion) variables() []variable { return slices.Sorted(maps.Keys(e.standIns)) }

func (e *expansion) measure(p *planner) size {
	sz := p.sizeOf(e.body)
	sz.distinct, sz.cost = slices.Clone(sz.distinct), sz.cost+sz.rows*probeCost*float64(len(e.standIns))
	for _, v := range e.variables() {
		sz.distinct = append(sz.distinct, distinctCount{v, sz.distinctOf(e.standIns[v])})
	}
	return sz
}

func (e *expansion) start(p *planner, filters []*clause, g goal) *stream {
	before, after := e.partition(p, filters)
	s := e.body.start(p, before, e.goalOfBody(g, after))
	e.finish(p, s, after, g)
	return s
}

func (e *expansion) push(p *planner, s *stream, filters []*clause, g goal) {
	for _, v := range e.variables() {
		if !s.binds.Has(v) {
			continue
		}
		if p.lowerLeader(s, e.groups, v, e.standIns[v], g); s.given.Has(v) {
			s.given = s.given.With(e.standIns[v])
		}
	}
	before, after := e.partition(p, filters)
	e.body.push(p, s, before, e.goalOfBody(g, after))
	e.finish(p, s, after, g)
}

// partition returns the filters that can run on the stand-ins, and those that need members.
func (e *expansion) partition(p *planner, filters []*clause) (before, after []*clause) {
	own := exec.VarsOf(e.variables()...)
	for _, c := range filters {
		switch {
		case !c.mentions.Meets(own):
			before = append(before, c)
		case c.kind == filterClause && !distinguishedBy(c.expr).Meets(own):
			before = append(before, newFilter(renamed(c.expr, e.standIns)))
		default:
			if after = append(after, c); c.kind == filterClause {
				before = append(before, e.narrowing(p, c.expr)...)
			}
		}
	}
	return before, append(after, e.conditions...)
}

// narrowing returns, for a filter that holds a variable to some IRIs or other variables, the same for their leaders.
func (e *expansion) narrowing(p *planner, test sparql.Expr) []*clause {
	c, ok := test.(*sparql.Call)
	if !ok || c.Op != sparql.OpEqual && c.Op != sparql.OpSameTerm && c.Op != sparql.OpIn {
		return nil
	}
	v, isVar := c.Args[0].(variable)
	leader, own := e.standIns[v]
	if !isVar || !own {
		return nil
	}
	args := []sparql.Expr{leader}
	for _, arg := range c.Args[1:] {
		if other, ok := arg.(variable); ok && renamed(other, e.standIns) != arg {
			args = append(args, e.standIns[other])
			continue
		}
		value, ok := arg.(sparql.Const)
		if !ok || value.Term.Kind() != rdf.KindIRI {
			return nil
		}
		args = append(args, p.constant(e.groups.Leader(p.intern(value.Term))))
	}
	return []*clause{newFilter(call(c.Op, args...))}
}

func (e *expansion) goalOfBody(g goal, after []*clause) goal {
	for _, c := range after {
		g = g.reading(c.mentions)
	}
	for v, leader := range e.standIns {
		if g.vars.Has(v) {
			g.vars = g.vars.With(leader)
		}
	}
	return g
}

// finish binds the variables and applies some filters, each as soon as it has its own.
func (e *expansion) finish(p *planner, s *stream, filters []*clause, g goal) {
	rest := exec.VarsOf(e.variables()...).Intersect(e.binds).Minus(s.always)
	expand := func(vars variables) {
		for _, v := range vars.Intersect(rest).List() {
			e.expand(p, s, v, g)
		}
		rest = rest.Minus(vars)
	}
	for _, c := range filters {
		expand(c.mentions)
		p.lowerClause(s, c, g)
	}
	expand(rest)
}

func (e *expansion) expand(p *planner, s *stream, v variable, g goal) {
	leader, member := e.standIns[v], p.fresh()
	key, choices := leader, []sparql.Expr{member, leader}
	if s.binds.Has(v) { // The rows that have it keep it.
		key, choices = p.fresh(), append([]sparql.Expr{v}, choices...)
		p.lowerBind(s, newBind(key, call(sparql.OpIf, call(sparql.OpBound, v), p.fresh(), leader)), g)
	}
	p.lookUp(s, p.links(e.groups, member, key), key, member, g)
	p.lowerFirstBound(s, v, s.always.Has(leader), g, choices...)
	s.distinct[v] = s.distinctOf(leader)
}

// lowerLeader binds a variable to the leader of another's value.
func (p *planner) lowerLeader(s *stream, groups *equal.Groups, v, leader variable, g goal) {
	found := p.fresh()
	p.lookUp(s, p.links(groups, v, found), v, found, g)
	p.lowerFirstBound(s, leader, s.always.Has(v), g, found, v)
	s.distinct[leader] = s.distinctOf(v)
}

// lookUp repeats each row for every value that a pattern has for a key, and keeps the rows that it has none for.
func (p *planner) lookUp(s *stream, a *atom, key, value variable, g goal) {
	w, keyWidth := a.lookup(exec.VarsOf(key).Has, s.sortedBy)
	step, cost, _ := a.indexJoin(p, s, w, keyWidth, g)
	step.Kind, step.Binds = exec.Left, []exec.Binding{{From: value, To: value}}
	s.add(step, cost/max(s.rows, 1), s.rows, g)
	s.bind(exec.VarsOf(value), nil)
}

func (p *planner) lowerFirstBound(s *stream, target variable, total bool, g goal, choices ...sparql.Expr) {
	c := newBind(target, call(sparql.OpCoalesce, choices...))
	c.total = total
	p.lowerBind(s, c, g)
}
