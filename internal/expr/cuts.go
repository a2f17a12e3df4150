package expr

import (
	"bytes"
	"math"
	"strings"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/expr/xregexp"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

// segment is a section of the dictionary or an inline class: terms of one kind, datatype and language.
type segment struct {
	batch.Range
	// sample has that in common with them, and nothing else.
	sample value
}

func (s *segment) isInline() bool { return s.Lo.IsInline() }

// keyOf returns the key that a stored segment would have for a text.
func (s *segment) keyOf(text []byte) []byte {
	v := s.sample
	return v.setText(v.Tag, v.qualifier, text).appendKey(nil)
}

// cutter makes the partition of one condition that is not a connective.
type cutter struct {
	partition
	dict  *dict.Dict
	probe *Evaluator
}

// cut adds the pieces of one segment.
type cut func(c *cutter, s *segment)

// hasPartition reports whether a call on one variable has a partition that is worth making.
func (n *node) hasPartition() bool {
	switch n.op {
	case sparql.OpAnd, sparql.OpOr, sparql.OpNot:
		return all(n.args, func(arg *node) bool { return arg.partition != nil || arg.isConstant() })
	case sparql.OpIn:
		return n.shallow || len(n.args) > 1 && all(n.args[1:], func(member *node) bool {
			return cutOf(equality(n.args[0], member)) != nil
		})
	}
	return cutOf(n) != nil
}

func equality(a, b *node) *node {
	return &node{op: sparql.OpEqual, function: builtins[sparql.OpEqual], args: []*node{a, b}, slot: a.slot}
}

// partitionOf returns the partition of a condition on at most one variable.
func (p *Program) partitionOf(n *node) *partition {
	switch {
	case n.isConstant():
		return &partition{starts: []batch.ID{batch.Unbound}, outcomes: []truth{n.constant.truth()}}
	case n.shallow:
	case n.op == sparql.OpAnd || n.op == sparql.OpOr:
		return combineAll(connectiveOf(n.op), n.args, p.partitionOf)
	case n.op == sparql.OpNot:
		return p.partitionOf(n.args[0]).not()
	case n.op == sparql.OpIn && n.hasPartition():
		return combineAll(disjunction, n.args[1:], func(member *node) *partition {
			return p.partitionOf(equality(n.args[0], member))
		})
	}
	cut := cutOf(n)
	if cut == nil {
		return &partition{starts: []batch.ID{batch.Unbound}, outcomes: []truth{undecided}}
	}
	c := &cutter{dict: p.env.Terms.Dict(), probe: (&Program{env: p.env, root: n, vars: p.vars[:n.slot+1]}).NewEvaluator()}
	c.probe.variables[n.slot].column = []batch.ID{batch.Unbound}
	c.cutAll(cut)
	return &c.partition
}

func (c *cutter) cutAll(cut cut) {
	c.add(batch.Unbound, batch.Unbound+1, c.outcomeFor(nil))
	var s segment
	for _, section := range c.dict.Sections() {
		s.Range = section.Range
		s.sample.setText(section.Tag, []byte(section.Qualifier), nil)
		cut(c, &s)
	}
	c.add(batch.Make(batch.Added, 0), batch.False, undecided)
	c.add(batch.False, batch.True, c.outcomeFor(boolean(false)))
	c.add(batch.True, batch.True+1, c.outcomeFor(boolean(true)))
	for class := batch.Date; class < classCount; class++ {
		if inlineTag(class) != termkey.None {
			s = segment{Range: batch.Range{Lo: batch.Make(class, 0), Hi: batch.Make(class+1, 0)}}
			s.sample.setInline(s.Lo)
			cut(c, &s)
		}
	}
}

// outcomeFor evaluates the condition with a value in place of its variable.
func (c *cutter) outcomeFor(v *value) truth {
	variable := &c.probe.variables[c.probe.root.slot]
	variable.current = v
	return c.probe.root.eval().truth()
}

func (c *cutter) whole(s *segment, outcome truth) { c.add(s.Lo, s.Hi, outcome) }

// cutOf returns how to cut the segments for a condition, or nil if they tell nothing.
func cutOf(n *node) cut {
	if anyCase := anyCaseCut(n); anyCase != nil {
		return anyCase
	}
	switch {
	case n.shallow:
		return func(c *cutter, s *segment) { c.whole(s, c.outcomeFor(&s.sample)) }
	case n.op == opVariable:
		return cutUnless(func(s *segment) bool {
			return s.sample.Tag == termkey.String || s.sample.Tag == termkey.Boolean || s.sample.Tag.IsNumeric()
		})
	case n.op == sparql.OpIsNumeric && n.args[0].op == opVariable:
		return cutUnless(func(s *segment) bool { return !s.isInline() && s.sample.Tag.IsNumeric() })
	case n.op == sparql.OpStrStarts || n.op == sparql.OpRegex:
		return prefixCut(n)
	case n.op != sparql.OpSameTerm && !isComparison(n.op):
		return nil
	}
	v := &comparisons[sparql.OpEqual]
	if n.op != sparql.OpSameTerm {
		v = &comparisons[n.op]
	}
	operand, constant := n.args[0], n.args[1].constant
	if constant == nil {
		operand, constant, v = n.args[1], n.args[0].constant, v.mirrored()
	}
	if constant == nil {
		return nil
	}
	return comparisonCut(operand, v, constant, n.op == sparql.OpSameTerm)
}

// cutUnless takes each segment to be like its sample, except those whose terms may differ.
func cutUnless(varies func(*segment) bool) cut {
	return func(c *cutter, s *segment) {
		if varies(s) {
			c.whole(s, undecided)
		} else {
			c.whole(s, c.outcomeFor(&s.sample))
		}
	}
}

func comparisonCut(operand *node, v *verdicts, constant *value, byIdentity bool) cut {
	switch variable, viaStr := operand.textOf(); {
	case viaStr && constant.Tag == termkey.String:
		return func(c *cutter, s *segment) { c.cutByStr(s, v, constant.text) }
	case variable != nil && !viaStr && byIdentity:
		return func(c *cutter, s *segment) { c.cutAtTerm(s, constant, isFalse, isTrue, isFalse) }
	case variable != nil && !viaStr:
		return func(c *cutter, s *segment) { c.cutByValue(s, v, constant) }
	case operand.op == sparql.OpYear && operand.args[0].op == opVariable && !byIdentity &&
		constant.typed && constant.Tag.IsNumeric() && !xsd.IsFloating(constant.Tag):
		return func(c *cutter, s *segment) { c.cutByYear(s, v, constant.Exact) }
	}
	return nil
}

// cutAtTerm cuts a segment at the place that a term has, or would have, among its IDs.
func (c *cutter) cutAtTerm(s *segment, term *value, before, at, after truth) {
	place := batch.Range{Lo: s.Lo, Hi: s.Lo}
	if term.Tag == s.sample.Tag && (term.typed || bytes.Equal(term.qualifier, s.sample.qualifier)) {
		key := term.appendKey(nil)
		if !s.isInline() {
			_, found := c.dict.Lookup(key)
			place.Lo = c.dict.LowerBound(key)
			place.Hi = place.Lo + batch.ID(bit(found))
		} else if id, ok := batch.Inline(key); ok && s.Contains(id) {
			place = batch.Range{Lo: id, Hi: id + 1}
		}
	}
	c.addAround(s.Range, place, before, at, after)
}

func (c *cutter) cutByValue(s *segment, v *verdicts, constant *value) {
	sample := s.sample
	sameFamily := xsd.Family(sample.Tag) == xsd.Family(constant.Tag)
	switch alike := sameFamily && bytes.Equal(sample.qualifier, constant.qualifier); {
	case s.isInline() && sameFamily && constant.typed:
		c.cutInline(s, v, &constant.Value)
	case s.isInline():
		c.whole(s, v.of(relate(&sample, constant)))
	case sameFamily && constant.typed && c.dict.Valued().Contains(s.Lo):
		c.cutBySpreads(s, v, &constant.Value)
	case sameFamily && (sample.Tag > termkey.String || sample.Tag == termkey.Triple):
		c.whole(s, undecided)
	case alike && sample.isString():
		c.cutAtTerm(s, constant, v[xsd.Less], v[xsd.Equal], v[xsd.Greater])
	case alike:
		others := v.of(relateUnlike(&sample, constant))
		c.cutAtTerm(s, constant, others, v[xsd.Same], others)
	default:
		illTyped := v.of(relateUnlike(&sample, constant))
		sample.typed = sample.Tag > termkey.String
		c.whole(s, illTyped|v.of(relateUnlike(&sample, constant)))
	}
}

// cutBySpreads decides the stretches of stored numbers or dateTimes that lie well to one side of a constant.
func (c *cutter) cutBySpreads(s *segment, v *verdicts, constant *xsd.Value) {
	at, apart := constant.Rough(), surelyLess
	if !constant.Tag.IsNumeric() {
		// A missing zone may be any, and the seconds of a far year are rounded.
		apart = func(low, high float64) bool { return high-low > (xsd.MaxZone+1)*60+math.Abs(at)/(1<<50) }
	}
	for spread := range c.dict.Spreads(s.sample.Tag) {
		switch {
		case apart(spread.Greatest, at):
			c.add(spread.Lo, spread.Hi, v[xsd.Less])
		case apart(at, spread.Least):
			c.add(spread.Lo, spread.Hi, v[xsd.Greater])
		default:
			c.add(spread.Lo, spread.Hi, undecided)
		}
	}
}

func (s *segment) hasStr() bool {
	return s.sample.Tag != termkey.Blank && s.sample.Tag != termkey.Triple
}

// mayStartInline reports whether an inline number, date or time can start with a text.
func mayStartInline(text []byte) bool {
	return len(text) == 0 || strings.IndexByte("-0123456789", text[0]) >= 0
}

func (c *cutter) cutByStr(s *segment, v *verdicts, text []byte) {
	switch {
	case !s.hasStr():
		c.whole(s, isError)
	case !s.isInline():
		term := s.sample
		c.cutAtTerm(s, term.setText(term.Tag, term.qualifier, text), v[xsd.Less], v[xsd.Equal], v[xsd.Greater])
	case mayStartInline(text):
		c.whole(s, isTrue|isFalse)
	default:
		c.whole(s, v[xsd.Less]|v[xsd.Greater])
	}
}

// prefixCut is for STRSTARTS, and for REGEX with a pattern that is anchored at the start.
func prefixCut(n *node) cut {
	variable, viaStr := n.args[0].textOf()
	if variable == nil || !all(n.args[1:], func(arg *node) bool { return arg.constant != nil && arg.constant.isString() }) {
		return nil
	}
	argument := n.args[1].constant
	if n.op == sparql.OpRegex && !bytes.HasPrefix(argument.text, []byte("^")) {
		return nil
	}
	var prefix []byte
	var inside truth
	return func(c *cutter, s *segment) {
		if inside == 0 {
			prefix, inside = prefixOf(n)
		}
		switch {
		case viaStr && s.isInline() && c.outcomeFor(&value{Value: xsd.Value{Tag: termkey.String}, spelled: true}) != isError:
			c.whole(s, isFalse|isTrue*truth(bit(mayStartInline(prefix))))
		case s.isInline() || c.outcomeFor(&s.sample) == isError:
			c.whole(s, isError)
		default:
			c.addAround(s.Range, c.dict.PrefixRange(s.keyOf(prefix)), isFalse, inside, isFalse)
		}
	}
}

// prefixOf returns what a text must start with to pass, and the outcomes for those that do.
func prefixOf(n *node) ([]byte, truth) {
	if n.op == sparql.OpStrStarts {
		return n.args[1].constant.text, isTrue
	}
	var flags []byte
	if len(n.args) > 2 {
		flags = n.args[2].constant.text
	}
	re, err := xregexp.Compile(string(n.args[1].constant.text), string(flags))
	if err != nil {
		return nil, isError
	}
	prefix, sufficient := re.Prefix()
	return prefix, isTrue | isFalse*truth(bit(!sufficient))
}
