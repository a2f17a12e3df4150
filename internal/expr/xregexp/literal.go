package xregexp

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/weft/weft/internal/simd"
)

func (re *Regexp) findLiteral(tree *syntax.Regexp) {
	parts := []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	atStart := len(parts) > 1 && parts[0].Op == syntax.OpBeginText
	if atStart {
		parts = parts[1:]
	}
	atEnd := len(parts) > 1 && parts[len(parts)-1].Op == syntax.OpEndText
	if atEnd {
		parts = parts[:len(parts)-1]
	}
	switch first := literalOf(parts[0]); {
	case first != nil && len(parts) == 1:
		re.literal, re.atStart, re.atEnd, re.plain = first, atStart, atEnd, true
	case first != nil && atStart:
		re.literal, re.atStart = first, true
	case atStart:
		re.literal, re.anyCaseStart = longestRequired(tree, literalOf), startInAnyCase(parts)
	default:
		re.literal, re.folded = longestRequired(tree, literalOf), longestRequired(tree, foldedOf)
	}
}

// startInAnyCase returns the first characters of a sequence, for as long as only their case is open.
func startInAnyCase(parts []*syntax.Regexp) (start []rune) {
	for _, part := range parts {
		switch {
		case part.Op == syntax.OpLiteral:
			start = append(start, part.Rune...)
		case part.Op == syntax.OpCharClass && len(part.Rune) > 0 && areCasesOfOne(part.Rune):
			start = append(start, part.Rune[0])
		default:
			return start
		}
	}
	return start
}

// areCasesOfOne reports whether some ranges, each a pair of bounds, hold all the cases of one character and no other.
func areCasesOfOne(ranges []rune) bool {
	var cases []rune
	for _, s := range (span{ranges[0], ranges[0]}).withCaseVariants().normal() {
		cases = append(cases, s.lo, s.hi)
	}
	return slices.Equal(ranges, cases)
}

func literalOf(tree *syntax.Regexp) []byte {
	if tree.Op != syntax.OpLiteral || tree.Flags&syntax.FoldCase != 0 {
		return nil
	}
	var text []byte
	for _, r := range tree.Rune {
		if !utf8.ValidRune(r) { // a surrogate, which no text holds
			return nil
		}
		text = utf8.AppendRune(text, r)
	}
	return text
}

// foldedOf returns the longest piece of a literal in any case that [simd.ContainsFolded] is sure to find.
func foldedOf(tree *syntax.Regexp) (longest []byte) {
	if tree.Op != syntax.OpLiteral || tree.Flags&syntax.FoldCase == 0 {
		return nil
	}
	var piece []byte
	for _, r := range tree.Rune {
		// K and S have a third case each, outside ASCII.
		if r |= simd.CaseBit; r >= utf8.RuneSelf || r == 'k' || r == 's' {
			piece = nil
		} else if piece = append(piece, byte(r)); len(piece) > len(longest) {
			longest = piece
		}
	}
	return longest
}

func longestRequired(tree *syntax.Regexp, textOf func(*syntax.Regexp) []byte) []byte {
	longest := textOf(tree)
	if tree.Op == syntax.OpConcat || tree.Op == syntax.OpCapture || tree.Op == syntax.OpPlus ||
		tree.Op == syntax.OpRepeat && tree.Min > 0 {
		for _, sub := range tree.Sub {
			if text := longestRequired(sub, textOf); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

// Prefix returns what every matching text starts with, or nil, and whether every such text matches.
func (re *Regexp) Prefix() (prefix []byte, sufficient bool) {
	if !re.atStart || re.lineStarts {
		return nil, false
	}
	return re.literal, re.plain && !re.atEnd && !re.approximate
}

// PrefixInAnyCase returns what every matching text starts with in some case, where [Regexp.Prefix] has nothing, or nil.
func (re *Regexp) PrefixInAnyCase() []rune {
	if re.lineStarts {
		return nil
	}
	return re.anyCaseStart
}

func (re *Regexp) holdsLiteral(text []byte) bool {
	switch {
	case re.atStart && re.atEnd:
		return bytes.Equal(text, re.literal)
	case re.atStart:
		return bytes.HasPrefix(text, re.literal)
	case re.atEnd:
		return bytes.HasSuffix(text, re.literal)
	}
	return simd.Contains(text, re.literal) && (re.folded == nil || simd.ContainsFolded(text, re.folded))
}
