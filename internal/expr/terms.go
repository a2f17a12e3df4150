package expr

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
	"github.com/weft/weft/rdf"
)

// Apply returns the result of a strict operator or function: any but &&, ||, IN, BOUND, IF and COALESCE.
// The zero Term is an error or an unbound variable.
func Apply(env *Env, c *sparql.Call, args []rdf.Term) rdf.Term {
	values := make([]*value, len(args))
	for i, arg := range args {
		values[i] = termValue(arg)
	}
	if slices.Contains(values, nil) {
		return rdf.Term{}
	}
	return functionOf(env, c)(&call{env: env, solution: new(solution)}, values).term()
}

// Truth returns the effective boolean value of a term, if it has one.
func Truth(t rdf.Term) (value, ok bool) {
	outcome := termValue(t).truth()
	return outcome == isTrue, outcome != isError
}

// CompareTermValues is the order of ORDER BY, in which 1 and 1.0 tie: unbound, blank nodes, IRIs, literals,
// triple terms. Among literals, strings come first, by text and then language; then booleans, numbers,
// each kind of date and time, and durations; then those that have no known value, by datatype and text.
func CompareTermValues(a, b rdf.Term) int { return compareValues(termValue(a), termValue(b)) }

// Ranks in the order of ORDER BY that are not the tag of a family.
const (
	rankOpaque = termkey.TagCount + iota
	rankTriple
)

// rank returns the first thing that ORDER BY compares.
func (v *value) rank() termkey.Tag {
	switch {
	case v == nil:
		return termkey.None
	case v.typed:
		return xsd.Family(v.Tag)
	case v.isString():
		return termkey.String
	case v.Tag == termkey.Triple:
		return rankTriple
	case v.Tag.IsLiteral():
		return rankOpaque
	}
	return v.Tag
}

func compareValues(a, b *value) int {
	switch rank := a.rank(); {
	case rank != b.rank() || a == nil:
		return cmp.Compare(rank, b.rank())
	case a.typed:
		return xsd.Compare(&a.Value, &b.Value)
	case rank == rankTriple:
		return compareTriples(a.text, b.text)
	case rank == rankOpaque:
		return cmp.Or(cmp.Compare(a.Tag, b.Tag), bytes.Compare(a.qualifier, b.qualifier), bytes.Compare(a.text, b.text))
	}
	return cmp.Or(bytes.Compare(a.text, b.text), bytes.Compare(a.qualifier, b.qualifier))
}

func compareTriples(a, b []byte) int {
	subjectA, predicateA, objectA := termkey.SplitTriple(a)
	subjectB, predicateB, objectB := termkey.SplitTriple(b)
	if order := cmp.Or(bytes.Compare(subjectA, subjectB), bytes.Compare(predicateA, predicateB)); order != 0 {
		return order
	}
	var x, y value
	return compareValues(x.setKey(objectA), y.setKey(objectB))
}
