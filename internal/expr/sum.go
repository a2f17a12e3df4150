package expr

import (
	"math"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

// summer is SUM and AVG. A group's integers and decimals are added exactly, and apart from its doubles and
// floats, so that the order of the rows does not matter.
type summer struct {
	env     *Env
	writer  writer
	average bool
	stage   Stage

	totals []total
	warmed int64 // only written, so that the loads of warm are kept
	spills []xsd.Decimal
	floats []compensated // from the first double or float on
	counts []uint64      // for AVG

	column *Evaluator // of variable 0, for Add
	groups []int32
	mult   []uint64
}

// total is the exact part of a group's sum: n / 10^scale, plus what has spilled out of n.
type total struct {
	n     int64
	spill int32 // one more than an index into spills, or 0
	scale uint8
	flags uint8 // a vector's fractional and failed, and those below
}

const (
	hasFloat = failed << (1 + iota)
	hasDouble
)

func floatingFlag(tag termkey.Tag) uint8 { return hasFloat << bit(tag == termkey.Double) }

// compensated is a floating sum with the rounding errors that it has made.
type compensated struct{ sum, lost float64 }

func (c compensated) plus(x float64) compensated {
	sum := c.sum + x
	taken := sum - c.sum
	return compensated{sum, c.lost + ((c.sum - (sum - taken)) + (x - taken))}
}

func (c compensated) plusTimes(x float64, times uint64) compensated {
	product := float64(x * float64(times)) // the conversion forbids fusing this with the addition
	c = c.plus(product)
	c.lost += math.FMA(x, float64(times), -product)
	return c
}

func (c compensated) value() float64 {
	if math.IsInf(c.sum, 0) {
		return c.sum
	}
	return c.sum + c.lost
}

func (s *summer) grow(count int) {
	extend(s.env, &s.totals, count, total{})
	if s.average {
		extend(s.env, &s.counts, count, 0)
	}
}

func (s *summer) Reset() {
	s.totals, s.spills, s.floats, s.counts = s.totals[:0], s.spills[:0], s.floats[:0], s.counts[:0]
}

func (s *summer) floatSums() []compensated {
	return extend(s.env, &s.floats, len(s.totals), compensated{})
}

func (s *summer) Add(groups []int32, count int, values []batch.ID, mult []uint64) {
	if s.stage == OfParts && slices.ContainsFunc(values, batch.ID.IsLocal) {
		s.addParts(groups, count, values)
	} else {
		s.addTerms(groups, count, values, mult)
	}
}

func (s *summer) addTerms(groups []int32, count int, values []batch.ID, mult []uint64) {
	if s.column == nil {
		c := compiler{Program: &Program{env: s.env}}
		c.root = c.compileVariable(0)
		s.column = c.NewEvaluator()
	}
	s.accumulate(s.column, &batch.Batch{N: len(values), Cols: [][]batch.ID{values}, Mult: mult}, groups, count)
}

func (s *summer) accumulate(e *Evaluator, b *batch.Batch, groups []int32, count int) {
	if s.grow(count); b.N == 0 {
		return
	}
	if s.warm(groups); s.average {
		s.count(b, groups)
	}
	rest := &e.root.workspace().open
	addVector := func(v *vector) {
		s.addVector(v, gather(s.env, &s.groups, groups, rest.frame), gather(s.env, &s.mult, b.Mult, rest.frame))
	}
	e.root.eachVector(e.start(b), addVector)
	if rest.n >= minKernelRows && !e.root.vectorized && e.root.slot >= 0 && !e.root.volatile {
		if v := e.root.load(rest.frame); !v.isTemporal() { // for the sake of its memo
			addVector(v)
			narrow(s.env, rest, v.flags, openMarks)
		}
	}
	for i := range rest.n {
		row := rest.row(i)
		s.addValue(groupOf(groups, row), e.root.evalAt(row), timesOf(b.Mult, row))
	}
}

// cachedGroups is about how many totals the processor's cache holds.
const cachedGroups = 1 << 16

// warm loads the groups' totals. These loads wait for no branch, so their cache misses overlap.
func (s *summer) warm(groups []int32) {
	if totals := s.totals; len(totals) > cachedGroups {
		for _, group := range groups {
			s.warmed = totals[group].n
		}
	}
}

func (s *summer) count(b *batch.Batch, groups []int32) {
	if groups == nil && b.Mult == nil {
		s.counts[0] += uint64(b.N)
		return
	}
	for row := range b.N {
		s.counts[groupOf(groups, row)] += timesOf(b.Mult, row)
	}
}

func (s *summer) addValue(group int32, v *value, times uint64) {
	switch t := &s.totals[group]; {
	case v == nil || !v.typed || !v.Tag.IsNumeric():
		t.flags |= failed
	case xsd.IsFloating(v.Tag):
		s.addFloat(group, v.Tag, v.Float, times)
	default:
		t.flags |= bit(v.Tag == termkey.Decimal) * fractional
		s.addExact(t, v.Exact.Mul(xsd.Uint(times)))
	}
}

func (s *summer) addFloat(group int32, tag termkey.Tag, x float64, times uint64) {
	s.totals[group].flags |= floatingFlag(tag)
	if s.env.ExactSums {
		s.addUnrounded(group, x, times)
	} else {
		sums := s.floatSums()
		sums[group] = sums[group].plusTimes(x, times)
	}
}

func isFinite(x float64) bool { return x-x == 0 }

// addUnrounded adds to the floating sum if its two parts can hold all of the result, and otherwise to the exact one.
func (s *summer) addUnrounded(group int32, x float64, times uint64) {
	c := &s.floatSums()[group]
	high := compensated{sum: c.sum}.plus(x)
	switch low := (compensated{sum: c.lost}).plus(high.lost); {
	case low.lost == 0 && times == 1:
		*c = compensated{high.sum, low.sum}
	case isFinite(x) && isFinite(c.sum):
		s.addExact(&s.totals[group], xsd.Exactly(x).Mul(xsd.Uint(times)))
	default:
		c.sum += x
	}
}

func (s *summer) addExact(t *total, d xsd.Decimal) {
	sum := xsd.NewDecimal(t.n, int(t.scale)).Add(d)
	if n, scale, ok := sum.Small(); ok && scale <= math.MaxUint8 {
		t.n, t.scale = n, uint8(scale)
		return
	}
	if t.spill == 0 {
		const typicalBytes = 64 // of a big.Int
		s.env.Budget.MustCharge(typicalBytes)
		t.spill = int32(len(resize(s.env, &s.spills, len(s.spills)+1)))
		s.spills[t.spill-1] = xsd.Decimal{}
	}
	s.spills[t.spill-1], t.n, t.scale = s.spills[t.spill-1].Add(sum), 0, 0
}

func (s *summer) exactSum(t total) xsd.Decimal {
	if t.spill == 0 {
		return xsd.NewDecimal(t.n, int(t.scale))
	}
	return xsd.NewDecimal(t.n, int(t.scale)).Add(s.spills[t.spill-1])
}

// addVector adds the rows that are not open, and may open more.
func (s *summer) addVector(v *vector, groups []int32, mult []uint64) {
	if xsd.IsFloating(v.tag) {
		s.addFloats(v, groups, mult)
		return
	}
	if mult != nil {
		v.weigh(mult)
	}
	if groups == nil && v.some&open == 0 && v.bits+bits.Len(uint(len(v.ints))) < 63 {
		var sum int64
		for _, n := range v.ints {
			sum += n
		}
		s.totals[0].flags |= v.some
		s.addExact(&s.totals[0], xsd.NewDecimal(sum, v.scale))
		return
	}
	totals, flags, scale := s.totals, v.flags[:len(v.ints)], uint8(v.scale)
	for i, n := range v.ints {
		t := &totals[groupOf(groups, i)]
		if flags[i]&open != 0 { // Its type is not known yet.
			t.flags |= flags[i] & failed
			continue
		}
		t.flags |= flags[i]
		if sum, ok := xsd.AddInt64(t.n, n); ok && (t.scale == scale || t.n == 0) {
			t.n, t.scale = sum, scale
		} else {
			s.addExact(t, xsd.NewDecimal(n, v.scale))
		}
	}
}

// weigh multiplies exact numbers by their rows' multiplicities, and opens the rows that would overflow.
func (v *vector) weigh(mult []uint64) {
	_, most := simd.Bounds(mult)
	if v.bits += bits.Len64(most); v.bits < 63 {
		for i, times := range mult[:len(v.ints)] {
			v.ints[i] *= int64(times)
		}
		return
	}
	for i, times := range mult {
		if v.multiplyRow(i, int64(times)); times > math.MaxInt64 {
			v.flag(i, open)
		}
	}
}

func (s *summer) addFloats(v *vector, groups []int32, mult []uint64) {
	sums, kind := s.floatSums(), floatingFlag(v.tag)
	if groups == nil && !s.env.ExactSums && v.some&(open|failed) == 0 {
		sum := sums[0]
		for i, x := range v.floats {
			if times := timesOf(mult, i); times == 1 {
				sum = sum.plus(x)
			} else {
				sum = sum.plusTimes(x, times)
			}
		}
		sums[0] = sum
		s.totals[0].flags |= kind
		return
	}
	for i, x := range v.floats {
		group := groupOf(groups, i)
		if flags := v.flags[i]; flags&(open|failed) != 0 {
			s.totals[group].flags |= flags & failed
			continue
		}
		if s.totals[group].flags |= kind; timesOf(mult, i) == 1 && !s.env.ExactSums {
			sums[group] = sums[group].plus(x)
		} else {
			s.addFloat(group, v.tag, x, timesOf(mult, i))
		}
	}
}

func (s *summer) Merge(other Aggregator, into []int32, count int) {
	from := other.(*summer)
	s.grow(count)
	for i := range s.env.each(min(len(from.totals), len(into))) {
		t, group := from.totals[i], into[i]
		s.totals[group].flags |= t.flags
		s.addExact(&s.totals[group], from.exactSum(t))
		if t.flags >= hasFloat && s.env.ExactSums {
			s.addUnrounded(group, from.floats[i].sum, 1)
			s.addUnrounded(group, from.floats[i].lost, 1)
		} else if t.flags >= hasFloat {
			sum := &s.floatSums()[group]
			*sum = sum.plus(from.floats[i].sum)
			sum.lost += from.floats[i].lost
		}
		if s.average {
			s.counts[group] += from.counts[i]
		}
	}
}

func (s *summer) Finish(count int, out []batch.ID, asKey bool) {
	s.grow(count)
	var result value
	for group := range s.env.each(count) {
		// Most sums are small and exact, and need not be made values.
		if t := &s.totals[group]; !s.average && t.flags&^fractional == 0 && t.spill == 0 {
			if id, ok := inlineNumber(exactTag(t.flags), t.n, int(t.scale)); ok {
				out[group] = id
				continue
			}
		}
		if s.stage == Part {
			if out[group] = s.part(group); out[group] != batch.Unbound {
				continue
			}
		}
		out[group] = s.writer.id(result.setTyped(s.result(group)), asKey)
	}
}

func (s *summer) result(group int) (xsd.Value, bool) {
	t := s.totals[group]
	sum := xsd.Value{Tag: exactTag(t.flags), Exact: s.exactSum(t)}
	if t.flags >= hasFloat {
		tag, floats := termkey.Float, s.floats[group]
		if t.flags&hasDouble != 0 {
			tag = termkey.Double
		}
		if s.env.ExactSums && sum.Exact.Sign() != 0 && isFinite(floats.sum) {
			sum.Exact, floats = sum.Exact.Add(xsd.Exactly(floats.sum)).Add(xsd.Exactly(floats.lost)), compensated{}
		}
		floats = floats.plus(sum.Exact.Float64())
		sum = xsd.Value{Tag: tag, Float: xsd.Narrow(tag, floats.value())}
	}
	if t.flags&failed != 0 || !s.average || s.counts[group] == 0 {
		return sum, t.flags&failed == 0
	}
	return xsd.Divide(&sum, &xsd.Value{Tag: termkey.Integer, Exact: xsd.Uint(s.counts[group])})
}
