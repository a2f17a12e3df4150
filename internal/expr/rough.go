package expr

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/xsd"
)

// Exact quotients, and products of long decimals, have no kernels. But a comparison of them is nearly always
// decided by doubles, since multiplying and dividing keep an error small against the result.
const (
	// roughError is more than that of roughDepth levels of operations in single precision, the coarsest.
	roughError, roughDepth = 1e-5, 4
	// Beyond these magnitudes a product of floats may overflow or vanish.
	leastRough, greatestRough = 1e-6, 1e15
)

func (n *node) isProduct() bool { return n.op == sparql.OpMultiply || n.op == sparql.OpDivide }

func (n *node) comparesProducts() bool {
	return isComparison(n.op) && !n.volatile && slices.ContainsFunc(n.args, (*node).isProduct)
}

func (s *site) testRoughly(f frame, out []truth) bool {
	a, b, v := s.kids[0].rough(f, roughDepth), s.kids[1].rough(f, roughDepth), &comparisons[s.op]
	outcomes := [4]truth{undecided, v[xsd.Less], v[xsd.Greater], undecided}
	for i, x := range a {
		gap, margin := x-b[i], roughError*(math.Abs(x)+math.Abs(b[i]))
		out[i] = outcomes[(bit(gap < -margin)+2*bit(gap > margin))&3]
	}
	return false
}

// rough returns about the value in each row, or NaN. The caller may overwrite that.
func (s *site) rough(f frame, depth int) []float64 {
	w := s.workspace()
	if s.isProduct() && depth > 0 {
		a, b := s.kids[0].rough(f, depth-1), s.kids[1].rough(f, depth-1)
		operate(s.op, moderate(a), moderate(b))
		return moderate(a)
	}
	out := resize(s.env, &w.roughs, f.n)
	var ids []batch.ID
	if s.op == opVariable {
		ids = inlineTwins(s.env, &w.ids, s.column(s.slot, f))
	}
	switch {
	case s.isConstant():
		fill(out, roughOf(s.constant))
	case s.op == opVariable && allIn(batch.Range{Lo: batch.Make(batch.Integer, 0), Hi: batch.MaxID}, ids):
		for i, id := range ids {
			out[i] = float64(id.Number()) / units[id.Class()%classCount]
		}
	default:
		eachRow(s, f, out, &w.roughMemo, roughOf)
	}
	return out
}

func roughOf(v *value) float64 {
	if v == nil || !v.typed || !v.Tag.IsNumeric() {
		return math.NaN()
	}
	return v.Rough()
}

// moderate replaces the values that are very large or very small by NaN.
func moderate(values []float64) []float64 {
	for i, x := range values {
		if x = math.Abs(x); x < leastRough || x > greatestRough {
			values[i] = math.NaN()
		}
	}
	return values
}
