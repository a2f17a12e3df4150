package expr

import (
	"math"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

// eachVector loads the rows of a frame into vectors of numbers for as long as that pays. During a visit
// the workspace's open subset is the vector's rows, and afterwards it is the rows that no vector held.
func (s *site) eachVector(f frame, visit func(v *vector)) {
	w := s.workspace()
	w.open.reset(f)
	for pass, before := 0, 0; s.numeric && s.vectorized && w.open.again(pass, &before); pass++ {
		v := s.load(w.open.frame)
		if v.isTemporal() {
			return
		}
		if visit(v); v.some&open == 0 {
			w.open.reset(frame{})
			return
		}
		narrow(s.env, &w.open, v.flags, openMarks)
	}
}

// load returns the values of a numeric site. The caller may overwrite the vector.
func (s *site) load(f frame) *vector {
	w := s.workspace()
	switch {
	case !s.vectorized:
		return s.loadRows(f)
	case s.op == opConstant:
		return w.vector.loadConstant(s.env, numberOf(s.constant), f.n)
	case s.op == opVariable:
		return w.vector.loadIDs(s.env, s.column(s.slot, f))
	case s.op == sparql.OpIf || s.op == sparql.OpCoalesce:
		return s.loadChoice(f)
	case fields[s.op] != 0:
		return w.vector.loadField(s.env, s.column(s.slot, f), fields[s.op])
	case s.op == sparql.OpFunction:
		return s.loadCast(f)
	case len(s.kids) == 1:
		return s.kids[0].load(f).apply(s.op)
	}
	a, b := s.loadOperands(f)
	op := s.op
	if divisor := s.args[1]; op == sparql.OpDivide && a.tag == termkey.Decimal && divisor.isConstant() {
		if factor, ok := reciprocal(divisor.constant); ok {
			op, b = sparql.OpMultiply, b.loadConstant(s.env, factor, f.n)
		}
	}
	return a.combine(s.env, op, b)
}

func (s *site) loadRows(f frame) *vector {
	numbers := resize(s.env, &s.work.numbers, f.n)
	eachRow(s, f, numbers, &s.work.numberMemo, numberOf)
	return s.work.vector.loadNumbers(s.env, numbers)
}

func hasCastKernel(to termkey.Tag) bool {
	return xsd.IsFloating(to) || to == termkey.Decimal || to == termkey.Integer
}

// loadCast leaves all but casts of numbers to single rows. The first row tells which it has.
func (s *site) loadCast(f frame) *vector {
	operand := &s.kids[0]
	if operand.op == opVariable {
		id := s.e.variables[operand.slot].column[f.row(0)]
		if id != batch.Unbound && id.Class() == batch.Stored && !s.env.Terms.Dict().Valued().Contains(id) {
			return s.loadRows(f)
		}
	}
	v := operand.load(f)
	switch {
	case v.isTemporal() || v.flags[0]&(open|failed) == open, xsd.IsFloating(v.tag) && !xsd.IsFloating(s.castTo):
		return s.loadRows(f)
	case xsd.IsFloating(s.castTo):
		v.promote(s.env, s.castTo)
		v.narrow()
	case s.castTo == termkey.Decimal:
		mapAll(v.flags, func(flags uint8) uint8 { return flags | fractional })
		v.some |= fractional
	default:
		if unit := xsd.Pow10[v.scale]; unit > 1 {
			mapAll(v.ints, func(n int64) int64 { return n / unit })
		}
		mapAll(v.flags, func(flags uint8) uint8 { return flags &^ fractional })
		v.scale, v.some = 0, v.some&^fractional
	}
	return v
}

// loadOperands loads both arguments. A constant after doubles is promoted once, not in every row.
func (s *site) loadOperands(f frame) (a, b *vector) {
	a = s.kids[0].load(f)
	if c := s.args[1].constant; c != nil && c.Tag.IsNumeric() && xsd.IsFloating(a.tag) {
		tag := xsd.Promote(a.tag, c.Tag)
		return a, s.kids[1].workspace().vector.loadConstant(s.env, floatNumber(tag, c.FloatAs(tag)), f.n)
	}
	return a, s.kids[1].load(f)
}

// reciprocal returns 1/v if that is an exact decimal.
func reciprocal(v *value) (number, bool) {
	one := xsd.Int(1)
	inverse, ok := one.Quo(v.Exact)
	return numberOf(new(value).setExact(termkey.Decimal, inverse)), ok && v.Tag.IsNumeric() && inverse.Mul(v.Exact).Cmp(one) == 0
}

// loadChoice is IF and COALESCE. The result takes its type from the first argument that has rows.
func (s *site) loadChoice(f frame) *vector {
	w := s.work
	result, started := w.vector.loadConstant(s.env, number{flags: failed}, f.n), false
	take := func(kid *site) *vector {
		part := kid.load(w.branch.frame)
		if !started {
			started = true
			result.loadConstant(s.env, number{vectorType: part.vectorType, flags: failed}, f.n)
		}
		result.place(s.env, part, w.branch.places)
		return part
	}
	if s.op == sparql.OpIf {
		s.eachBranch(f, func(kid *site) { take(kid) })
	} else {
		w.branch.reset(f)
		for i := 0; i < len(s.kids) && w.branch.n > 0; i++ {
			narrow(s.env, &w.branch, take(&s.kids[i]).flags, ^(setOf[uint8](failed) - 1))
		}
	}
	result.some = 0
	for _, flags := range result.flags {
		result.some |= flags
	}
	return result
}

// place copies the rows of another vector to some of v's.
func (v *vector) place(env *Env, part *vector, places frame) {
	switch {
	case part.tag != v.tag || !unify(env, v, part):
		part.openAll()
	case xsd.IsFloating(v.tag):
		scatter(v.floats, part.floats, places)
	default:
		scatter(v.ints, part.ints, places)
		v.bits = max(v.bits, part.bits)
	}
	scatter(v.flags, part.flags, places)
}

// combine is + - * and /.
func (v *vector) combine(env *Env, op sparql.Op, other *vector) *vector {
	exact := v.tag == termkey.Decimal && other.tag == termkey.Decimal
	switch {
	case v.isTemporal() || other.isTemporal(), exact && op == sparql.OpDivide,
		exact && op == sparql.OpMultiply && v.scale+other.scale > batch.MaxScale:
		v.openAll()
	case exact && op == sparql.OpMultiply:
		v.multiply(other)
	case exact:
		unify(env, v, other)
		operate(op, v.ints, other.ints)
		v.bits = max(v.bits, other.bits) + 1
		v.limit(maxBits)
	default:
		unify(env, v, other)
		operate(op, v.floats, other.floats)
		v.narrow()
	}
	v.mergeFlags(other)
	return v
}

func operate[T int64 | float64](op sparql.Op, a, b []T) {
	b = b[:len(a)]
	switch op {
	case sparql.OpAdd:
		for i := range a {
			a[i] += b[i]
		}
	case sparql.OpSubtract:
		for i := range a {
			a[i] -= b[i]
		}
	case sparql.OpMultiply:
		for i := range a {
			a[i] *= b[i]
		}
	default:
		for i := range a {
			a[i] /= b[i]
		}
	}
}

func mapAll[T any](values []T, f func(T) T) {
	for i, x := range values {
		values[i] = f(x)
	}
}

func (v *vector) multiply(other *vector) {
	if v.scale, v.bits = v.scale+other.scale, v.bits+other.bits; v.bits <= maxBits {
		operate(sparql.OpMultiply, v.ints, other.ints)
		return
	}
	for i, n := range other.ints {
		v.multiplyRow(i, n)
	}
	v.limit(maxBits)
}

func (v *vector) multiplyRow(i int, factor int64) {
	product, ok := xsd.MulInt64(v.ints[i], factor)
	if v.ints[i] = product; !ok {
		v.flag(i, open)
	}
}

// apply is the arithmetic on one operand.
func (v *vector) apply(op sparql.Op) *vector {
	switch {
	case v.isTemporal():
		v.openAll()
	case op == sparql.OpPlus:
	case xsd.IsFloating(v.tag):
		mapAll(v.floats, floatFunctions[op])
	case op == sparql.OpNegate:
		mapAll(v.ints, func(n int64) int64 { return -n })
	case op == sparql.OpAbs:
		mapAll(v.ints, func(n int64) int64 { return max(n, -n) })
	case v.scale > 0:
		unit := xsd.Pow10[v.scale]
		lift := int64(bit(op == sparql.OpCeil))*(unit-1) + int64(bit(op == sparql.OpRound))*(unit/2)
		mapAll(v.ints, func(n int64) int64 { return xsd.FloorDiv(n+lift, unit) })
		v.scale = 0
	}
	return v
}

var floatFunctions = [...]func(float64) float64{
	sparql.OpNegate: func(f float64) float64 { return -f },
	sparql.OpAbs:    math.Abs,
	sparql.OpRound:  xsd.RoundFloat,
	sparql.OpCeil:   math.Ceil,
	sparql.OpFloor:  math.Floor,
}
