package rules

import (
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sparql"
)

// A rule that makes all terms equal that share a key has a solution for each pair of them. Making each equal to
// one of them gives the same group.

// star returns the variant that does so, or nil unless the node infers that two variables are equal, and says the
// same of both.
func (e *engine) star(n *node) *variant {
	if len(n.heads) != 1 || n.heads[0].named() || n.makes[0].ids[predicate] != e.equality() || e.program.equality.IsZero() {
		return nil
	}
	x, y := n.heads[0].atom[subject], n.heads[0].atom[object]
	conditions, ok := n.conditionsOnPair(x, y)
	if !ok {
		return nil
	}
	b := builder{n.query.Vars}
	other, sides, keys := b.fresh(), [2]*sparql.BGP{{}, {}}, exec.Vars(nil)
	for _, own := range n.reads {
		a, mirrored := own.atom, own.replacing(map[sparql.Node]sparql.Node{x: y, y: x})
		hasX, hasY := a.variables().Has(x.Var), a.variables().Has(y.Var)
		switch {
		case a.named(), hasX && hasY, a[predicate] == x, a[subject].Triple != nil, a[object].Triple != nil,
			!slices.ContainsFunc(n.reads, func(r read) bool { return r.atom == mirrored }):
			return nil
		case !hasX && !a.ground():
			sides[0].Triples = append(sides[0].Triples, a.triple())
			sides[1].Triples = append(sides[1].Triples, a.replacing(map[sparql.Node]sparql.Node{y: other}).triple())
			keys = keys.Union(a.variables())
		}
	}
	one := &sparql.Group{
		In:   &sparql.Filter{In: sides[1], Cond: call(sparql.OpOr, call(sparql.OpIsIRI, other.Var), call(sparql.OpIsBlank, other.Var))},
		Keys: keys.Without(y.Var).List(), Aggregates: []sparql.Aggregate{{Var: x.Var, Op: sparql.Sample, Arg: other.Var}},
	}
	query := *n.query
	query.Where, query.Vars, query.Columns = join(sides[0], one), b.vars, n.headVariables().List()
	for _, cond := range conditions {
		query.Where = &sparql.Filter{In: query.Where, Cond: cond}
	}
	return &variant{query: &query, onlyStored: true}
}

// conditionsOnPair returns the filters of a body that has only triples besides, if they ask no more than that two
// variables differ and are no literals.
func (r *rule) conditionsOnPair(x, y sparql.Node) (conditions []sparql.Expr, ok bool) {
	ok = distinctVariables(x, y)
	pair := exec.VarsOf(x.Var, y.Var)
	sparql.WalkPattern(r.query.Where, func(p sparql.Pattern) {
		switch t := p.(type) {
		case *sparql.BGP, *sparql.Join:
		case *sparql.Filter:
			conditions = append(conditions, conjuncts(t.Cond)...)
			ok = ok && plan.AlwaysBound(t.In).Covers(pair)
		default:
			ok = false
		}
	})
	return conditions, ok && !slices.ContainsFunc(conditions, func(cond sparql.Expr) bool {
		test, _ := cond.(*sparql.Call)
		wanted := []sparql.Op{sparql.OpNotEqual}
		if test != nil && test.Op == sparql.OpNot {
			test, _ = test.Args[0].(*sparql.Call)
			wanted = []sparql.Op{sparql.OpSameTerm, sparql.OpIsLiteral}
		}
		return test == nil || !slices.Contains(wanted, test.Op) || len(exec.VarsIn(test).Intersect(pair).List()) != len(test.Args) ||
			slices.ContainsFunc(test.Args, func(arg sparql.Expr) bool { _, isVar := arg.(sparql.Var); return !isVar })
	})
}
