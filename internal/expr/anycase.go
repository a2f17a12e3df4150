package expr

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/expr/xregexp"
	"github.com/weft/weft/internal/sparql"
)

// anyCaseRunes is how much of a beginning is looked up in each of its spellings.
const anyCaseRunes = 6

// anyCaseCut is for a condition that has one outcome for all texts but those that begin with something in some case:
// a REGEX with the flag i that is anchored at the start, and STRSTARTS, = or != of an LCASE. It is nil for any other.
func anyCaseCut(n *node) cut {
	if len(n.args) < 2 || !all(n.args[1:], func(arg *node) bool { return arg.constant != nil && arg.constant.isString() }) {
		return nil
	}
	operand, beginning := n.args[0], []rune(nil)
	switch text := n.args[1].constant.text; {
	case n.op == sparql.OpRegex && len(n.args) == 3 && bytes.HasPrefix(text, []byte("^")):
		if re, err := xregexp.Compile(string(text), string(n.args[2].constant.text)); err == nil {
			beginning = re.PrefixInAnyCase()
		}
	case operand.op == sparql.OpLCase && (n.op == sparql.OpStrStarts || n.op == sparql.OpEqual || n.op == sparql.OpNotEqual):
		operand, beginning = operand.args[0], bytes.Runes(text[:offsetOf(text, anyCaseRunes)])
	}
	variable, viaStr := operand.textOf()
	if variable == nil || len(beginning) == 0 {
		return nil
	}
	return func(c *cutter, s *segment) {
		others := c.outcomeFor(&s.sample)
		if s.isInline() && viaStr {
			others = undecided
		}
		from := s.Lo
		if !s.isInline() && others != isError {
			c.eachSpelling(s.keyOf(nil), beginning[:min(len(beginning), anyCaseRunes)], func(ids batch.Range) {
				c.addAround(batch.Range{Lo: from, Hi: ids.Hi}, ids, others, undecided, others)
				from = ids.Hi
			})
		}
		c.add(from, s.Hi, others)
	}
}

// eachSpelling visits, in order, the stored keys that go on from a prefix with some characters in any case.
func (c *cutter) eachSpelling(prefix []byte, rest []rune, visit func(batch.Range)) {
	const dottedI = 'İ' // Its lower case is an i and a dot.
	ids := c.dict.PrefixRange(prefix)
	if ids.Lo == ids.Hi {
		return
	}
	if last, _ := utf8.DecodeLastRune(prefix); len(rest) == 0 || last == dottedI {
		visit(ids)
		return
	}
	cases := []rune{rest[0]}
	for r := unicode.SimpleFold(rest[0]); r != rest[0]; r = unicode.SimpleFold(r) {
		cases = append(cases, r)
	}
	if slices.Contains(cases, 'i') {
		cases = append(cases, dottedI)
	}
	slices.Sort(cases)
	for _, r := range cases {
		c.eachSpelling(utf8.AppendRune(prefix, r), rest[1:], visit)
	}
}
