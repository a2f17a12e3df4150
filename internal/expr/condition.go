package expr

import (
	"cmp"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

const (
	// partitionAfter is the number of rows that cost about as much as making a partition.
	partitionAfter = 256
	// vectorPasses bounds how often the rows that did not fit a vector are loaded into another.
	vectorPasses = 3
)

var undecidedMarks = ^setOf(isFalse, isTrue, isError)

// test sets out to the effective boolean value in each row of a frame.
func (s *site) test(f frame, out []truth) {
	if s.isConstant() {
		fill(out, s.constant.truth())
		return
	}
	w := s.workspace()
	if w.seen += f.n; f.n < minKernelRows {
		s.testRows(f, out)
		return
	}
	w.open.reset(f)
	if s.partition != nil && w.seen >= partitionAfter && !s.startsWithStoredValue(f) && s.try(out, s.testByPartition) {
		return
	}
	last := s.testRows
	switch {
	case s.op == sparql.OpOr && s.slot >= 0 && all(s.args, (*node).searchesText): // so that each text is read once
	case s.op == sparql.OpAnd || s.op == sparql.OpOr:
		last = s.testConnective
	case s.op == sparql.OpNot:
		last = s.testNot
	case s.op == sparql.OpSameTerm || isComparison(s.op):
		if s.comparesIDs(w.open.frame) && s.try(out, s.testByID) || s.vectorized && s.tryVectors(out) ||
			s.comparesProducts() && s.try(out, s.testRoughly) {
			return
		}
	}
	within(s.env, &w.open, out, &w.truths, last)
}

func isSearch(op sparql.Op) bool {
	return op == sparql.OpContains || op == sparql.OpRegex || op == sparql.OpStrEnds
}

func (n *node) searchesText() bool { return n.partition == nil && isSearch(n.op) }

// try runs a method on the open rows, and reports whether none is left. The method reports whether it is
// sure that it decided them all.
func (s *site) try(out []truth, method func(frame, []truth) bool) (done bool) {
	w := s.work
	results := within(s.env, &w.open, out, &w.truths, func(f frame, out []truth) { done = method(f, out) })
	if !done {
		narrow(s.env, &w.open, results, undecidedMarks)
	}
	return done || w.open.n == 0
}

func (s *site) tryVectors(out []truth) (done bool) {
	for pass, before := 0, 0; !done && s.work.open.again(pass, &before); pass++ {
		done = s.try(out, s.testByVectors)
	}
	return done
}

// again reports whether another pass of a vector kernel is worth making: whether enough rows are left,
// and fewer than before the last pass.
func (s *subset) again(pass int, before *int) bool {
	progress := s.n != *before
	*before = s.n
	return progress && s.n >= minKernelRows && pass < vectorPasses
}

func (s *site) testRows(f frame, out []truth) {
	eachRow(s, f, out, &s.work.truthMemo, (*value).truth)
}

// startsWithStoredValue guesses whether a comparison's column is of stored numbers or dateTimes, whose IDs decide little.
func (s *site) startsWithStoredValue(f frame) bool {
	return s.vectorized && s.env.Terms.Dict().Valued().Contains(s.e.variables[s.slot].column[f.row(0)])
}

func (s *site) testByPartition(f frame, out []truth) bool {
	return s.partition().classify(s.column(s.slot, f), out)
}

func (s *site) testNot(f frame, out []truth) {
	s.kids[0].test(f, out)
	for i, t := range out {
		out[i] = t.not()
	}
}

// testConnective gives each argument only the rows that the earlier ones did not settle.
func (s *site) testConnective(f frame, out []truth) {
	c, w := connectiveOf(s.op), s.work
	s.kids[0].test(f, out)
	w.branch.reset(f)
	latest := out
	for i := 1; i < len(s.kids); i++ {
		if narrow(s.env, &w.branch, latest, ^setOf(c.settles)); w.branch.n == 0 {
			return
		}
		latest = resize(s.env, &w.argTruths, w.branch.n)
		s.kids[i].test(w.branch.frame, latest)
		for j, t := range latest {
			place := w.branch.places.row(j)
			out[place] = c.combine(out[place], t)
		}
	}
}

// comparesIDs reports whether the operands are ?a and ?b, or STR(?a) and STR(?b), and their first row
// suggests that IDs will decide.
func (s *site) comparesIDs(f frame) bool {
	a, strA := s.args[0].textOf()
	b, strB := s.args[1].textOf()
	if a == nil || b == nil || strA != strB {
		return false
	}
	first := s.e.variables[a.slot].column[f.row(0)]
	return s.op == sparql.OpSameTerm && !strA || first.Class() == batch.Boolean && !strA || !first.IsInline() && !s.env.Terms.Dict().Valued().Contains(first)
}

func (s *site) testByID(f frame, out []truth) bool {
	a, b := s.kids[0].column(s.args[0].slot, f), s.kids[1].column(s.args[1].slot, f)
	_, viaStr := s.args[0].textOf()
	v := &comparisons[sparql.OpEqual]
	if s.op != sparql.OpSameTerm {
		v = &comparisons[s.op]
	}
	// Terms in unique equal only themselves, and those in ordered compare among themselves as their IDs do.
	var unique, ordered batch.Range
	switch d := s.env.Terms.Dict(); {
	case viaStr:
	case s.op == sparql.OpSameTerm:
		unique = batch.Range{Lo: 1, Hi: batch.MaxID}
	default:
		unique = batch.Range{Lo: d.TagRange(termkey.Blank).Lo, Hi: d.TagRange(termkey.IRI).Hi}
	}
	if allIn(unique, a) && allIn(unique, b) && s.op != sparql.OpSameTerm {
		outcomes := [2]truth{v[xsd.Same], v[xsd.Different]}
		b, out = b[:len(a)], out[:len(a)]
		for i, x := range a {
			out[i] = outcomes[bit(x != b[i])&1]
		}
		return true
	}
	if first := a[0]; first != batch.Unbound && first.Class() == batch.Stored {
		section := s.e.sections.of(s.env, first)
		if section.Tag == termkey.String || section.Tag == termkey.Lang || viaStr && section.Tag == termkey.IRI {
			ordered = section.Range
		}
	} else if !viaStr {
		ordered = batch.Range{Lo: batch.False, Hi: batch.True + 1}
	}
	var seen truth
	for i, x := range a {
		switch y := b[i]; {
		case ordered.Contains(x) && ordered.Contains(y):
			out[i] = v.of(xsd.Relation(bit(x >= y) + bit(x > y)))
		case x == batch.Unbound || y == batch.Unbound:
			out[i] = isError
		case (unique.Contains(x) || unique.Contains(y)) && x.Class() != batch.Held && y.Class() != batch.Held:
			out[i] = v.of(xsd.Same + xsd.Relation(bit(x != y)))
		default:
			out[i], seen = undecided, undecided
		}
	}
	return seen == 0
}

func (s *site) testByVectors(f frame, out []truth) bool {
	a, b := s.loadOperands(f)
	v := &comparisons[s.op]
	switch {
	case !unify(s.env, a, b):
		a.openAll()
	case xsd.IsFloating(a.tag):
		relateAll(a.floats, b.floats, v, out)
	default:
		relateAll(a.ints, b.ints, v, out)
		a.openUnsureTies(b)
	}
	if a.mergeFlags(b); a.some&(open|failed) == 0 {
		return true
	}
	for i, flags := range a.flags {
		out[i] = [4]truth{out[i], undecided, isError, isError}[flags/open&3]
	}
	return a.some&open == 0
}

// openUnsureTies opens the rows of two vectors of times that may differ in less than they hold.
func (v *vector) openUnsureTies(other *vector) {
	if !v.isTemporal() || (v.some|other.some)&fractional == 0 {
		return
	}
	for i, at := range v.ints {
		if at == other.ints[i] {
			v.flag(i, open)
		}
	}
}

func relateAll[T cmp.Ordered](a, b []T, v *verdicts, out []truth) {
	// Indexed by whether a <= b and whether a >= b. Neither holds for NaN.
	table := [4]truth{v[xsd.Unordered], v[xsd.Less], v[xsd.Greater], v[xsd.Equal]}
	b, out = b[:len(a)], out[:len(a)]
	for i, x := range a {
		out[i] = table[(bit(x <= b[i])+2*bit(x >= b[i]))&3]
	}
}
