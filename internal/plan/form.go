package plan

import (
	"slices"
	"strconv"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// form lowers the whole query, and returns the columns of its result.
func (p *planner) form() (*stream, []variable) {
	if p.rule != nil {
		return p.ruleForm()
	}
	where := p.translate(p.query.Where, p.dataset.defaultGraph)
	switch p.query.Form {
	case sparql.Ask:
		s := where.start(p, nil, goal{hurried: true})
		s.binds = nil
		s.slice(0, 1, true)
		return s, nil
	case sparql.Construct:
		return p.construct(where)
	case sparql.Describe:
		return p.describe(where)
	}
	s := where.start(p, nil, goal{vars: exec.VarsOf(p.query.Columns...), texts: exec.VarsOf(p.query.Columns...)})
	for _, v := range p.query.Columns {
		if term, ok := p.bindings[v]; ok {
			s.set(v, p.intern(term))
		}
	}
	return s, p.query.Columns
}

func (p *planner) construct(where *group) (*stream, []variable) {
	var used variables
	for _, t := range p.query.Template {
		t.WalkVars(func(v variable) { used = used.With(v) })
	}
	s := where.start(p, nil, goal{vars: used, groupedBy: p.commonSubject()})

	blanks := make(map[rdf.Term]variable)
	parts := make([][3]sparql.Expr, len(p.query.Template))
	for i, t := range p.query.Template {
		parts[i] = [3]sparql.Expr{p.templateExpr(s, t.S, blanks), p.templateExpr(s, t.P, blanks), p.templateExpr(s, t.O, blanks)}
	}
	columns := []variable{p.fresh(), p.fresh(), p.fresh()}
	branches := make([]*stream, max(len(parts), 1))
	for i := range branches {
		if branches[i] = s.branch(); len(parts) == 0 {
			branches[i].within(columns[0], []batch.Range{})
		} else {
			p.instantiate(branches[i], parts[i], columns)
		}
	}
	clustered := s.clustersWithin(p.commonSubject())
	s.fork(branches, goal{})
	if s.clusteredBy = nil; clustered {
		s.clusteredBy = columns[:1]
	}
	for _, v := range columns {
		s.distinct[v] = s.rows
	}
	if s.keepOnly(exec.VarsOf(columns...)); mayRepeat(p.query.Template) {
		p.group(s, exec.Grouping{Keys: columns}, false, goal{})
	}
	p.tidy(s)
	return s, columns
}

// mayRepeat reports whether a template may make a triple twice. It cannot if each of its triples has a blank node,
// which tells the solutions apart, and no two have the same predicate and the same blank nodes in the same places.
func mayRepeat(template []sparql.Triple) bool {
	seen := make(map[[3]rdf.Term]bool)
	for _, t := range template {
		shape := [3]rdf.Term{blankOf(t.S), t.P.Term, blankOf(t.O)}
		if t.P.IsVar() || shape[0].IsZero() && shape[2].IsZero() || seen[shape] {
			return true
		}
		seen[shape] = true
	}
	return false
}

func blankOf(n sparql.Node) rdf.Term {
	if n.Term.Kind() == rdf.KindBlank {
		return n.Term
	}
	return rdf.Term{}
}

// tidy sorts triples, if they are few, so that each subject's are written together.
func (p *planner) tidy(s *stream) {
	const tidyRows = 10_000
	if s.rows <= tidyRows {
		p.sort(s, nil, sparql.NoLimit, true)
	}
}

// commonSubject returns the variable that is the subject of the whole template, if there is one.
func (p *planner) commonSubject() variables {
	template := p.query.Template
	if len(template) == 0 || !template[0].S.IsVar() || slices.ContainsFunc(template, func(t sparql.Triple) bool { return t.S != template[0].S }) {
		return nil
	}
	return exec.VarsOf(template[0].S.Var)
}

// templateExpr returns the expression for a node of a template. It binds, in s, a variable for each blank
// node that it meets for the first time.
func (p *planner) templateExpr(s *stream, n sparql.Node, blanks map[rdf.Term]variable) sparql.Expr {
	if t := n.Triple; t != nil {
		return call(sparql.OpTriple, p.templateExpr(s, t.S, blanks), p.templateExpr(s, t.P, blanks), p.templateExpr(s, t.O, blanks))
	}
	if blankOf(n).IsZero() {
		return p.nodeExpr(n)
	}
	if _, ok := blanks[n.Term]; !ok {
		blanks[n.Term] = p.fresh()
		p.lowerBind(s, newTotalBind(blanks[n.Term], call(sparql.OpBNode)), goal{})
	}
	return blanks[n.Term]
}

// instantiate binds the columns to one triple of a template, and drops the rows in which it is not RDF.
func (p *planner) instantiate(s *stream, parts [3]sparql.Expr, columns []variable) {
	var valid []sparql.Expr
	for position, e := range parts {
		v := columns[position]
		c, isConstant := e.(sparql.Const)
		if isConstant {
			s.set(v, p.intern(c.Term))
		} else {
			p.lowerBind(s, newBind(v, e), goal{})
		}
		switch {
		case isConstant && c.Term.Kind() == rdf.KindIRI:
		case position == subject:
			valid = append(valid, call(sparql.OpOr, call(sparql.OpIsIRI, v), call(sparql.OpIsBlank, v)))
		case position == predicate:
			valid = append(valid, call(sparql.OpIsIRI, v))
		case !s.always.Has(v):
			valid = append(valid, call(sparql.OpBound, v))
		}
	}
	if len(valid) > 0 {
		p.filter(s, call(sparql.OpAnd, valid...), 1, goal{})
	}
}

// describe lowers DESCRIBE: the triples of each resource, and of the blank nodes that those lead to.
func (p *planner) describe(where *group) (*stream, []variable) {
	in, resource := p.dataset.defaultGraph, p.fresh()
	var sources []*group
	var vars []variable
	for _, n := range p.query.Described {
		if node := p.slot(n); node.isConstant() {
			sources = append(sources, groupOf(oneValue(resource, node.id)))
		} else {
			vars = append(vars, node.v)
		}
	}
	if len(vars) > 0 {
		sources = append(sources, p.eachValue(where, vars, resource))
	}
	columns := []variable{p.fresh(), p.fresh(), p.fresh()}
	if p.query.Description != sparql.Bounded {
		return p.describeOneStep(distinctOver(newUnion(sources), resource), resource, columns), columns
	}
	s := distinctOver(newUnion(sources), resource).start(p, nil, goal{vars: exec.VarsOf(resource)})
	s.always, s.given = s.always.With(resource), exec.VarsOf(resource)
	p.newClosure(in, varSlot(resource), varSlot(columns[subject]), true, true, func(from, to slot) *group {
		return groupOf(p.triple(in, from, varSlot(p.fresh()), to)).apply(newFilter(call(sparql.OpIsBlank, to.v)))
	}).push(p, s, nil, goal{})
	s.rows = min(s.rows, 2*s.distinctOf(resource))
	p.group(s, exec.Grouping{Keys: columns[:1]}, false, goal{})
	p.triple(in, varSlot(columns[subject]), varSlot(columns[predicate]), varSlot(columns[object])).push(p, s, nil, goal{})
	s.ordered = true
	return s, columns
}

// eachValue returns the group that binds v to each value that a solution of where has for one of vars.
func (p *planner) eachValue(where *group, vars []variable, v variable) *group {
	which, unbound := p.fresh(), p.fresh()
	numbers, choices := make([]batch.ID, len(vars)), make([]sparql.Expr, len(vars))
	for i := range vars {
		number := rdf.Literal(strconv.Itoa(i), termkey.Integer.Datatype())
		numbers[i] = p.intern(number)
		choices[i] = call(sparql.OpIf, call(sparql.OpEqual, which, sparql.Const{Term: number}), vars[i], unbound)
	}
	g := join(where, groupOf(newValues([]variable{which}, [][]batch.ID{numbers}, len(vars))))
	return g.apply(newBind(v, call(sparql.OpCoalesce, choices...)), newFilter(call(sparql.OpBound, v)))
}
