package plan

import (
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// keyEqualities gives a key to patterns that only a filter like LCASE(?x) = ?y links, and which would otherwise
// meet in every combination. Equal values have the same key, and the filter stays to see to the rest.
func (sc *schedule) keyEqualities(input *stream) {
	for _, c := range slices.Clone(sc.upcoming()) {
		test, ok := c.expr.(*sparql.Call)
		if !ok || c.kind != filterClause || c.volatile || test.Op != sparql.OpEqual && test.Op != sparql.OpSameTerm {
			continue
		}
		sides := [2]*group{sc.sideOf(input, c, exec.VarsIn(test.Args[0])), sc.sideOf(input, c, exec.VarsIn(test.Args[1]))}
		if sides[0] == nil || sides[1] == nil || sides[0].mentions.Meets(sides[1].mentions) {
			continue
		}
		exact := test.Op == sparql.OpSameTerm || slices.ContainsFunc(test.Args, isText) || isInteger(test.Args[0]) && isInteger(test.Args[1])
		// Against a few rows, comparing costs less than working keys out.
		if !exact && sc.method == exec.AutoJoin && slices.ContainsFunc(sides[:], func(side *group) bool {
			return side.isUnit() && input.rows < fewRows || !side.isUnit() && sc.roughPlan(side, side.binds).rows < fewRows
		}) {
			continue
		}
		key := sc.fresh()
		for i, side := range sides {
			// An error leaves the key unbound, which is then a key like any other.
			bind := newTotalBind(key, test.Args[i])
			if !exact {
				bind.expr = equalityKey(bind.expr)
			}
			if side.isUnit() {
				sc.lowerBind(input, bind, sc.goal)
				continue
			}
			sc.relations = slices.DeleteFunc(sc.relations, func(r relation) bool { return slices.Contains(side.relations, r) })
			sc.clauses = slices.DeleteFunc(sc.clauses, func(c *clause) bool { return slices.Contains(side.clauses, c) })
			sc.relations = append(sc.relations, side.apply(bind))
		}
	}
}

// sideOf returns the part of the group that some variables of a filter come from, or nil if that cannot be
// evaluated apart. If they come from the input, it is a unit that mentions the input's variables.
func (sc *schedule) sideOf(input *stream, filter *clause, vars variables) *group {
	if vars.IsEmpty() || len(sc.relations) > maxParts {
		return nil
	}
	before := sc.clauses[:slices.Index(sc.clauses, filter)]
	if input.binds.Covers(vars) && !slices.ContainsFunc(sc.relations, func(r relation) bool { return r.facts().binds.Meets(vars.Minus(input.always)) }) &&
		!slices.ContainsFunc(before, func(c *clause) bool { return c.binds.Meets(vars.Minus(input.always)) }) {
		return &group{scope: scope{mentions: input.binds}}
	}
	var side *group
	for reach := variables(nil); !reach.Covers(vars); vars = vars.Union(side.mentions) {
		reach, side = vars, sc.linked(vars)
		for _, c := range before {
			if !c.binds.IsEmpty() && c.mentions.Meets(vars) {
				side.apply(c)
			}
		}
	}
	// The side's clauses go before all others, which must not have come first so as to miss what they bind.
	var passed variables
	always := sc.linked(vars).always
	for _, c := range before {
		if !slices.Contains(side.clauses, c) {
			passed = passed.Union(c.mentions)
		} else if c.volatile || c.binds.Minus(always).Meets(passed) {
			return nil
		}
	}
	if len(side.relations) == 0 || vars.Meets(input.binds) {
		return nil
	}
	side.mentions = vars
	return side
}

// linked returns the group of the relations that are linked to some variables.
func (sc *schedule) linked(vars variables) *group {
	g := new(group)
	for grew := len(sc.relations) <= maxParts; grew; {
		grew = false
		for _, r := range sc.relations {
			if r.facts().mentions.Meets(g.mentions.Union(vars)) && !slices.Contains(g.relations, r) {
				g.add(r)
				grew = true
			}
		}
	}
	return g
}

// equalityKey returns an expression that gives the same term for all the values of another that are equal.
func equalityKey(e sparql.Expr) sparql.Expr {
	cast := func(to termkey.Tag, e sparql.Expr) sparql.Expr {
		return &sparql.Call{Op: sparql.OpFunction, IRI: to.Datatype(), Args: []sparql.Expr{e}}
	}
	onlyItself := call(sparql.OpOr, call(sparql.OpIsIRI, e), call(sparql.OpIsBlank, e),
		call(sparql.OpNotEqual, call(sparql.OpLang, e), sparql.Const{Term: rdf.Literal("", termkey.String.Datatype())}),
		call(sparql.OpSameTerm, call(sparql.OpDatatype, e), sparql.Const{Term: rdf.IRI(termkey.String.Datatype())}))
	// Numbers are compared as floats at the coarsest, which they get to by way of doubles. Adding zero unsigns a zero.
	number := call(sparql.OpAdd, cast(termkey.Float, cast(termkey.Double, e)), sparql.Const{Term: rdf.Literal("0", termkey.Integer.Datatype())})
	// Dates, triple terms and the like are all left without a key, and so meet each other.
	return call(sparql.OpIf, onlyItself, e, call(sparql.OpIf, call(sparql.OpIsNumeric, e), number, call(sparql.OpCoalesce)))
}

// textOps give strings or IRIs, which equal only themselves.
var textOps = []sparql.Op{
	sparql.OpStr, sparql.OpLang, sparql.OpIRI, sparql.OpSubstr, sparql.OpUCase, sparql.OpLCase, sparql.OpStrBefore,
	sparql.OpStrAfter, sparql.OpEncodeForURI, sparql.OpConcat, sparql.OpReplace,
}

func isText(e sparql.Expr) bool { return slices.Contains(textOps, opOf(e)) }

// isInteger reports whether an expression gives an xsd:integer that it has computed, which has one spelling.
func isInteger(e sparql.Expr) bool {
	c, ok := e.(*sparql.Call)
	if ok && slices.Contains([]sparql.Op{sparql.OpAdd, sparql.OpSubtract, sparql.OpMultiply}, c.Op) {
		return !slices.ContainsFunc(c.Args, func(arg sparql.Expr) bool {
			constant, _ := arg.(sparql.Const)
			return !isInteger(arg) && termkey.TagOf(termkey.Of(constant.Term)) != termkey.Integer
		})
	}
	return ok && slices.Contains([]sparql.Op{sparql.OpYear, sparql.OpMonth, sparql.OpDay, sparql.OpHours, sparql.OpMinutes, sparql.OpStrLen}, c.Op)
}
