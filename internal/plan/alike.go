package plan

import (
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// uses is what a pattern does with the variables that may hold equal terms.
type uses struct {
	*planner // nil if there is no data to look at
	in       graph
	// matched variables may get a leader from a triple or a path. Distinguished ones are used somewhere in a way that
	// may tell the members of a group apart, so the others have the same solutions for each member.
	matched, distinguished variables
	volatile               bool

	// In the parts of a rule that all its solutions match, it is enough that some member does. These two are found
	// there, and are not among the distinguished.
	predicates   variables
	inequalities []sparql.Expr
}

// withLeaders translates a pattern with stand-ins for further variables, or returns nil if none can have one.
func (p *planner) withLeaders(pattern sparql.Pattern, in graph) *group {
	if in.equal == nil || in.equal.besides != nil {
		return nil
	}
	switch t := pattern.(type) {
	case *sparql.BGP:
		// Apart, they can get a key from a filter that links them.
		if parts := connectedParts(t); len(parts) > 1 {
			return p.translate(&sparql.Join{Parts: parts}, in)
		}
	case *sparql.Join, *sparql.Union, *sparql.LeftJoin, *sparql.Minus, *sparql.Filter, *sparql.Extend:
	default:
		return nil
	}
	u := &uses{planner: p, in: in}
	if u.visit(pattern, false); u.volatile { // Each choice of members is a solution of its own.
		return nil
	}
	e := p.newExpansion(in, u.matched.Minus(u.distinguished))
	if len(e.standIns) == 0 {
		return nil
	}
	if t, ok := pattern.(*sparql.Join); ok && len(connected(t.Parts, sparql.InScope)) > 1 {
		g := new(group)
		for _, parts := range connected(t.Parts, sparql.InScope) {
			g = join(g, p.translate(&sparql.Join{Parts: parts}, in))
		}
		return g
	}
	return groupOf(e.around(p.translate(pattern, in.withStandIns(e.standIns))))
}

func connectedParts(bgp *sparql.BGP) (parts []sparql.Pattern) {
	for _, triples := range connected(bgp.Triples, func(t sparql.Triple) (vars []variable) {
		t.WalkVars(func(v variable) { vars = append(vars, v) })
		return vars
	}) {
		parts = append(parts, &sparql.BGP{Triples: triples})
	}
	return parts
}

// connected divides some things into those that variables link.
func connected[T any](things []T, varsOf func(T) []variable) (sets [][]T) {
	var shared []variables
	for _, thing := range things {
		set, vars := []T{thing}, exec.VarsOf(varsOf(thing)...)
		for i := len(sets) - 1; i >= 0; i-- {
			if shared[i].Meets(vars) {
				set, vars = append(sets[i], set...), vars.Union(shared[i])
				sets, shared = slices.Delete(sets, i, i+1), slices.Delete(shared, i, i+1)
			}
		}
		sets, shared = append(sets, set), append(shared, vars)
	}
	return sets
}

// visit takes in a pattern. It is certain if it is part of a rule, and each solution of that matches it.
func (u *uses) visit(pattern sparql.Pattern, certain bool) {
	distinguish := func(v variable) { u.distinguished = u.distinguished.With(v) }
	switch t := pattern.(type) {
	case *sparql.BGP:
		if u.planner != nil && u.rule != nil && u.rule.OwnChanges && t == u.rule.Delta {
			sparql.WalkVars(t, distinguish)
		}
		for _, triple := range t.Triples {
			u.match(triple.S, triple.P, triple.O)
			if v := triple.P.Var; triple.P.IsVar() && certain {
				u.predicates = u.predicates.With(v)
			} else if triple.P.IsVar() { // A blank node is no predicate.
				distinguish(v)
			}
		}
		return
	case *sparql.PathPattern:
		if u.planner == nil || t.S.Triple != nil || t.O.Triple != nil || tellsApart(t.Path) && !u.staysAlike(u.in, u.slot(t.S), t.Path, u.slot(t.O)) {
			sparql.WalkVars(t, distinguish)
		} else if u.meetsLeaders(u.in, t.Path) {
			u.matched = u.matched.With(u.slot(t.S).v, u.slot(t.O).v)
		}
		return
	case *sparql.Extend:
		distinguish(t.Var)
	case *sparql.Join, *sparql.Union, *sparql.LeftJoin, *sparql.Minus, *sparql.Filter, *sparql.Project:
	default:
		sparql.WalkVars(t, distinguish)
		u.distinguished = u.distinguished.With(sparql.InScope(t)...)
		sparql.WalkPattern(t, func(inner sparql.Pattern) {
			u.volatile = u.volatile || slices.ContainsFunc(sparql.Exprs(inner), expr.Volatile)
		})
		return
	}
	_, isFilter := pattern.(*sparql.Filter)
	for _, e := range sparql.Exprs(pattern) {
		u.read(e, certain && isFilter)
	}
	for i, child := range sparql.Children(pattern) {
		switch pattern.(type) {
		case *sparql.LeftJoin, *sparql.Minus:
			u.visit(child, certain && i == 0)
		default:
			u.visit(child, certain)
		}
	}
}

func (u *uses) match(nodes ...sparql.Node) {
	var slots [3]slot
	for position, n := range nodes {
		switch slots[position] = varSlot(noVar); {
		case n.Triple != nil:
			n.WalkVars(func(v variable) { u.distinguished = u.distinguished.With(v) })
		case u.planner != nil:
			slots[position] = u.slot(n)
		case n.IsVar():
			u.matched = u.matched.With(n.Var)
		}
	}
	if slices.ContainsFunc(slots[:], func(s slot) bool { _, has := u.in.standIn(s.v); return s.v != noVar && !has }) {
		u.matched = u.matched.Union(u.mayHoldLeaders(u.in, slots))
	}
}

func (u *uses) read(e sparql.Expr, certain bool) {
	if c, ok := e.(*sparql.Call); ok && certain && c.Op == sparql.OpAnd {
		for _, conjunct := range c.Args {
			u.read(conjunct, true)
		}
		return
	}
	if certain && unequal(e) != nil {
		u.inequalities = append(u.inequalities, e)
		return
	}
	u.distinguished, u.volatile = u.distinguished.Union(distinguishedBy(e)), u.volatile || expr.Volatile(e)
	for _, inner := range existsIn(e) {
		u.visit(inner, false)
	}
}

// distinguishedBy returns the variables for which an expression may give one IRI or blank node another value than
// the next. It does not look under EXISTS.
func distinguishedBy(e sparql.Expr) (vars variables) {
	if v, ok := e.(variable); ok {
		return exec.VarsOf(v)
	}
	c, ok := e.(*sparql.Call)
	if !ok {
		return nil
	}
	alike := slices.Contains(literalOps, c.Op)
	switch c.Op {
	case sparql.OpEqual, sparql.OpNotEqual, sparql.OpSameTerm:
		alike = slices.ContainsFunc(c.Args, isLiteral)
	case sparql.OpIn:
		alike = !slices.ContainsFunc(c.Args[1:], func(arg sparql.Expr) bool { return !isLiteral(arg) })
	}
	for _, arg := range c.Args {
		if _, isVar := arg.(variable); !isVar || !alike {
			vars = vars.Union(distinguishedBy(arg))
		}
	}
	return vars
}

func isLiteral(e sparql.Expr) bool {
	c, ok := e.(sparql.Const)
	return ok && c.Term.Kind() == rdf.KindLiteral
}

// literalOps have one value, or an error, for all IRIs and blank nodes.
var literalOps = []sparql.Op{
	sparql.OpOr, sparql.OpAnd, sparql.OpNot, sparql.OpLess, sparql.OpGreater, sparql.OpAdd, sparql.OpSubtract, sparql.OpMultiply,
	sparql.OpDivide, sparql.OpPlus, sparql.OpNegate, sparql.OpBound, sparql.OpIsLiteral, sparql.OpIsNumeric, sparql.OpIsTriple,
	sparql.OpLessOrEqual, sparql.OpGreaterOrEqual, sparql.OpLang, sparql.OpDatatype, sparql.OpStrLen, sparql.OpSubstr, sparql.OpUCase,
	sparql.OpLCase, sparql.OpStrStarts, sparql.OpStrEnds, sparql.OpContains, sparql.OpConcat, sparql.OpRegex, sparql.OpReplace,
	sparql.OpAbs, sparql.OpRound, sparql.OpCeil, sparql.OpFloor, sparql.OpYear, sparql.OpMonth, sparql.OpDay,
}
