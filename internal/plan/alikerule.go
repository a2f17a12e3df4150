package plan

import (
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// unequal returns the sides of a condition that a variable differs from another, or from an IRI. Otherwise it is nil.
func unequal(e sparql.Expr) []sparql.Expr {
	c, _ := e.(*sparql.Call)
	if c != nil && c.Op == sparql.OpNot {
		if c, _ = c.Args[0].(*sparql.Call); c == nil || c.Op != sparql.OpSameTerm {
			return nil
		}
	} else if c == nil || c.Op != sparql.OpNotEqual {
		return nil
	}
	_, isVar := c.Args[0].(variable)
	_, alsoVar := c.Args[1].(variable)
	if value, ok := c.Args[1].(sparql.Const); isVar && (alsoVar || ok && value.Term.Kind() == rdf.KindIRI) {
		return c.Args
	}
	return nil
}

// Alike returns variables of a rule's body for which it matters only whether a term is in a group, and not which
// other members that has.
func Alike(body *sparql.Query, anyMember exec.Vars) exec.Vars {
	leading, _ := new(uses).leading(body, &Rule{AnyMember: anyMember})
	return leading
}

// leading returns the variables of a rule that make the same statements if they hold only leaders, and the
// inequalities among those. Members can be chosen to satisfy any that form no cycle, since a group has two.
func (u *uses) leading(body *sparql.Query, rule *Rule) (leading variables, satisfiable []sparql.Expr) {
	u.visit(body.Where, true)
	leading = u.matched.Minus(u.distinguished).Minus(exec.VarsOf(body.Columns...).Minus(rule.AnyMember))
	for _, linked := range connected(u.inequalities, func(e sparql.Expr) []variable { return exec.VarsIn(e).List() }) {
		vars := exec.VarsIn(call(sparql.OpAnd, linked...))
		edges, nodes := len(linked), len(vars.List())
		if slices.ContainsFunc(linked, func(e sparql.Expr) bool { _, isVar := unequal(e)[1].(variable); return !isVar }) {
			nodes++
		}
		if edges < nodes && !rule.Proves && leading.Covers(vars) && !vars.Meets(u.predicates) {
			satisfiable = append(satisfiable, linked...)
		} else {
			leading = leading.Minus(vars)
		}
	}
	return leading, satisfiable
}

// ruleGraph returns the default graph for the body of a rule.
func (p *planner) ruleGraph() graph {
	in := p.dataset.defaultGraph
	if in.equal == nil {
		return in
	}
	leading, satisfiable := (&uses{planner: p, in: in}).leading(&p.query, p.rule)
	standIns := map[variable]variable{}
	for _, v := range leading.List() {
		standIns[v] = v
	}
	in = in.withStandIns(standIns)
	in.equal.inequalities = satisfiable
	return in
}

// someMembersDiffer returns the clauses for one of a graph's inequalities, and nil for another condition.
func (p *planner) someMembersDiffer(cond sparql.Expr, in graph) []*clause {
	if in.equal == nil || !slices.Contains(in.equal.inequalities, cond) {
		return nil
	}
	sides := unequal(cond)
	leads := p.newExists(groupOf(p.links(in.equal.Groups, p.fresh(), sides[0].(variable))), exec.Mark)
	return []*clause{leads, newFilter(call(sparql.OpOr, cond, call(sparql.OpAnd, leads.target, call(sparql.OpSameTerm, sides...))))}
}
