package plan

import (
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

var trueConstant = sparql.Const{Term: rdf.Literal("true", termkey.Boolean.Datatype())}

func newFilter(cond sparql.Expr) *clause {
	return &clause{kind: filterClause, expr: cond, mentions: exec.VarsIn(cond), volatile: expr.Volatile(cond)}
}

// newBind returns the clause that binds a variable or, in a row that already has it, must agree with it.
func newBind(target variable, e sparql.Expr) *clause {
	return &clause{
		kind: bindClause, expr: e, target: target,
		mentions: exec.VarsIn(e).With(target), binds: exec.VarsOf(target), volatile: expr.Volatile(e),
	}
}

// newTotalBind is newBind for an expression that cannot fail.
func newTotalBind(target variable, e sparql.Expr) *clause {
	c := newBind(target, e)
	c.total = true
	return c
}

func withBody(kind clauseKind, body *group) *clause {
	return &clause{kind: kind, body: body, mentions: body.mentions, volatile: body.volatile}
}

// bind applies BIND to a group.
func (p *planner) bind(g *group, target variable, e sparql.Expr, in graph) {
	var marks []*clause
	e = p.resolve(e, in, &marks)
	g.apply(marks...)
	sparql.WalkExpr(e, func(e sparql.Expr) bool {
		// The same string gives the same blank node in all the expressions that extend one solution.
		if labelled, ok := e.(*sparql.Call); ok && labelled.Op == sparql.OpBNode && len(labelled.Args) == 1 {
			if g.solution == nil {
				v := p.fresh()
				g.apply(newTotalBind(v, call(sparql.OpBNode))).solution = v
			}
			labelled.Args = append(labelled.Args, g.solution)
		}
		return true
	})
	c := newBind(target, e)
	if v, ok := c.expr.(variable); ok {
		c.total = g.always.Has(v)
	}
	g.apply(c)
}

// variableFor returns a variable that has an expression's value in a group.
func (p *planner) variableFor(g *group, e sparql.Expr, in graph) variable {
	if v, ok := e.(variable); ok && p.bindings[v].IsZero() {
		return v
	}
	v := p.fresh()
	p.bind(g, v, e, in)
	return v
}

// filters returns the clauses for a FILTER: one for each conjunct, so that each can run as early as it may.
func (p *planner) filters(cond sparql.Expr, in graph) (clauses []*clause) {
	if clauses = p.someMembersDiffer(cond, in); clauses != nil {
		return clauses
	}
	if exists, ok := cond.(*sparql.Exists); ok {
		return []*clause{p.exists(exists, exec.Semi, in)}
	}
	if c, ok := cond.(*sparql.Call); ok && c.Op == sparql.OpAnd {
		for _, conjunct := range c.Args {
			clauses = append(clauses, p.filters(conjunct, in)...)
		}
		return clauses
	} else if ok && c.Op == sparql.OpNot {
		if exists, ok := c.Args[0].(*sparql.Exists); ok {
			return []*clause{p.exists(exists, exec.Anti, in)}
		}
	}
	filter := newFilter(p.resolve(cond, in, &clauses))
	return append(clauses, filter)
}

func (p *planner) exists(e *sparql.Exists, kind exec.JoinKind, in graph) *clause {
	return p.newExists(p.translate(withoutModifiers(e.Pattern), in), kind)
}

// newExists returns the clause that makes a semi, anti or mark join with a group.
func (p *planner) newExists(body *group, kind exec.JoinKind) *clause {
	c := withBody(existsClause, body)
	if c.join = kind; kind == exec.Mark {
		c.target, c.total = p.fresh(), true
		c.mentions, c.binds = c.mentions.With(c.target), exec.VarsOf(c.target)
	}
	return c
}

// withoutModifiers drops the modifiers that cannot decide whether a pattern has a solution, so that the
// outer row's values reach into the subquery that had them.
func withoutModifiers(pattern sparql.Pattern) sparql.Pattern {
	switch t := pattern.(type) {
	case *sparql.Slice:
		if t.Offset > 0 || t.Limit == 0 {
			return pattern
		}
	case *sparql.Distinct, *sparql.OrderBy, *sparql.Project:
	default:
		return pattern
	}
	return withoutModifiers(sparql.Children(pattern)[0])
}

// resolve returns an expression with values in place of parameters, and in place of each EXISTS a
// variable, whose clause it adds to marks.
func (p *planner) resolve(e sparql.Expr, in graph, marks *[]*clause) sparql.Expr {
	switch t := e.(type) {
	case variable:
		t, _ = in.standIn(t)
		return p.nodeExpr(sparql.Node{Var: t})
	case *sparql.Exists:
		mark := p.exists(t, exec.Mark, in)
		*marks = append(*marks, mark)
		return mark.target
	case *sparql.Call:
		resolved := mapArgs(t, func(arg sparql.Expr) sparql.Expr { return p.resolve(arg, in, marks) })
		if t.Op == sparql.OpBound && exec.VarsIn(resolved).IsEmpty() {
			return trueConstant
		}
		return resolved
	}
	return e
}

// lowerClause appends a clause to a stream.
func (p *planner) lowerClause(s *stream, c *clause, g goal) {
	switch c.kind {
	case filterClause:
		p.filter(s, c.expr, c.selectivity(), g)
	case bindClause:
		p.lowerBind(s, c, g)
	case optionalClause:
		p.apply(s, c.join, noVar, c.volatile, g, func(inner *stream) { p.joinGroup(inner, c.body, c.conditions, g.inner()) })
	case existsClause:
		p.apply(s, c.join, c.target, c.volatile, g, func(inner *stream) {
			inner.given = inner.binds
			p.joinGroup(inner, c.body, nil, goal{vars: c.body.binds.Intersect(s.binds), stable: g.stable})
		})
	case minusClause:
		p.apply(s, exec.Anti, noVar, c.volatile, g, func(inner *stream) { p.lowerMinus(inner, c, g.stable) })
	}
}

func (p *planner) filter(s *stream, cond sparql.Expr, selectivity float64, g goal) {
	p.addBand(s, cond)
	s.add(&exec.Filter{Cond: p.compile(cond)}, exprCost(cond, s.sortedBy), s.rows*selectivity, g)
}

// valueCounts has about how many different values some functions give.
var valueCounts = map[sparql.Op]float64{
	sparql.OpYear: 100, sparql.OpMonth: 12, sparql.OpDay: 31, sparql.OpHours: 24, sparql.OpMinutes: 60,
	sparql.OpLang: 100, sparql.OpDatatype: 10, sparql.OpBound: 2, sparql.OpStrLen: 1000,
}

func (p *planner) lowerBind(s *stream, c *clause, g goal) {
	if p.lowerChoice(s, c, g) {
		return
	}
	target, taken := c.target, s.binds.Has(c.target)
	if taken {
		target = p.fresh()
	}
	if v, ok := c.expr.(variable); ok {
		s.alias(target, v)
	} else {
		s.add(&exec.Extend{Var: target, Expr: p.compile(c.expr)}, 2*exprCost(c.expr, s.sortedBy), s.rows, g)
		s.bind(exec.VarsOf(target), nil)
		if count, few := valueCounts[opOf(c.expr)]; few {
			s.distinct[target] = count
		}
	}
	if c.total {
		s.always = s.always.With(target)
	}
	if taken {
		s.unify(c.target, target)
	}
}

// lowerMinus leaves in s the rows that MINUS removes.
func (p *planner) lowerMinus(s *stream, c *clause, stable bool) {
	body, g := c.body, goal{vars: c.body.binds.Intersect(s.binds), stable: stable}
	var onLeft, onBoth []sparql.Expr
	for _, v := range c.overlap.List() {
		onLeft = append(onLeft, call(sparql.OpBound, v))
	}
	if len(onLeft) > 0 {
		p.filter(s, call(sparql.OpOr, onLeft...), 1, g)
	}
	if body.always.Covers(c.overlap) {
		p.joinGroup(s, body, nil, g)
		return
	}
	// The join merges the two sides, so each keeps a copy of its own values.
	body = body.clone()
	for _, v := range c.overlap.List() {
		left, right := p.fresh(), p.fresh()
		s.alias(left, v)
		body.apply(newBind(right, v))
		onBoth = append(onBoth, call(sparql.OpAnd, call(sparql.OpBound, left), call(sparql.OpBound, right)))
	}
	p.joinGroup(s, body, []*clause{newFilter(call(sparql.OpOr, onBoth...))}, g)
}

// joining is a step whose kind of join can be set.
type joining interface {
	exec.Step
	Shape() *exec.Joining
}

// rememberWorth is the cost of a row's EXISTS from which it pays to look for an earlier row that had the same.
const rememberWorth = 100

// apply joins each row of s with what lower makes of it, which is volatile if it may differ for equal rows.
func (p *planner) apply(s *stream, kind exec.JoinKind, mark variable, volatile bool, g goal, lower func(inner *stream)) {
	inner := s.branch()
	lower(inner)
	rows := s.rows
	switch kind {
	case exec.Left:
		rows = max(rows, inner.rows)
	case exec.Semi:
		rows = min(rows, inner.rows)
	case exec.Anti:
		rows = max(rows-inner.rows, rows*unknownSelectivity)
	}

	// A variable that some rows have and the others get from the pattern comes back under another name.
	var binds, loose []exec.Binding
	if kind == exec.Left {
		for _, v := range inner.joined.Intersect(inner.binds).Minus(s.always).List() {
			if s.binds.Has(v) {
				loose = append(loose, exec.Binding{From: v, To: p.fresh()})
			} else {
				binds = append(binds, exec.Binding{From: v, To: v})
			}
		}
	}
	var step joining
	if len(inner.steps) == 1 && len(loose) == 0 {
		step, _ = inner.steps[0].(joining)
	}
	if step == nil || step.Shape().Kind != exec.Inner {
		if kind == exec.Left {
			step = &exec.Apply{Steps: inner.steps, Row: p.fresh(), Joining: exec.Joining{Binds: append(binds, loose...)}}
		} else {
			worthwhile := inner.cost > rememberWorth*s.rows && s.rows > 1 || p.method == exec.ForceTable
			step = &exec.Exists{Steps: inner.steps, Row: p.fresh(), Remembers: worthwhile && !volatile}
		}
		inner.cost += applyCost * (s.rows + inner.rows)
	}
	step.Shape().Kind, step.Shape().Marks = kind, mark
	s.add(step, inner.cost/max(s.rows, 1), rows, g)

	switch kind {
	case exec.Mark:
		s.bind(exec.VarsOf(mark), exec.VarsOf(mark))
	case exec.Left:
		s.shuffled = s.shuffled || inner.shuffled
		for _, b := range binds {
			s.bind(exec.VarsOf(b.To), nil)
			s.distinct[b.To] = inner.distinctOf(b.To)
		}
		for _, b := range loose {
			s.unify(b.From, b.To).Agreed = true
		}
	}
}
