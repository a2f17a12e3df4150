package expr

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"github.com/weft/weft/internal/simd"
)

// letterCase is UCASE or LCASE.
type letterCase struct {
	first    byte // of the ASCII letters that change
	newCaser func(language.Tag, ...cases.Option) cases.Caser
	// pages remember what the caser, which is slow, makes of each character.
	pages *casePages
}

const pageRunes = 256

type casePages [(unicode.MaxRune + 1) / pageRunes]atomic.Pointer[casePage]

// casePage has the character that each one becomes, or 0 if that takes other bytes or depends on its neighbours.
type casePage [pageRunes]rune

var (
	upperCase = &letterCase{'a', cases.Upper, new(casePages)}
	lowerCase = &letterCase{'A', cases.Lower, new(casePages)}
)

func (l *letterCase) apply(c *call, args []*value) *value {
	if !args[0].isString() {
		return nil
	}
	text := args[0].text
	mapped, ascii := l.flipASCII(c, text)
	if ascii || l.mapInPlace(mapped) {
		return c.like(args[0], mapped)
	}
	if c.state == nil {
		c.state = l.newCaser(language.Und)
	}
	mapped, _, _ = transform.Append(c.state.(transform.Transformer), c.buffer[:0], text) // it fails only for want of room
	return c.like(args[0], c.keep(mapped))
}

// containsInLowerCase returns CONTAINS(LCASE(x), y) as a function of x and y, for a y with some text. It changes the case of
// only those texts that have a piece of that in either.
func containsInLowerCase(part []byte) function {
	var piece []byte
	// Two characters outside ASCII have a lower case with i or k in it.
	for each := range bytes.FieldsFuncSeq(part, func(r rune) bool { return r >= utf8.RuneSelf || r == 'i' || r == 'k' }) {
		if len(each) > len(piece) {
			piece = each
		}
	}
	piece = bytes.Map(func(r rune) rune { return r | simd.CaseBit }, piece)
	return func(c *call, args []*value) *value {
		if !compatible(args[0], args[1]) {
			return nil
		}
		return boolean(simd.ContainsFolded(args[0].text, piece) && simd.Contains(lowerCase.apply(c, args).text, args[1].text))
	}
}

// flipASCII returns, in the call's buffer, text with the case of its ASCII letters changed, and whether it is all ASCII.
func (l *letterCase) flipASCII(c *call, text []byte) (flipped []byte, ascii bool) {
	const slack = 32 // lets a search take the end a register at a time
	flipped = c.keep(slices.Grow(c.buffer[:0], len(text)+slack)[:len(text)])
	return flipped, simd.FlipCase(flipped, text, l.first)
}

// mapInPlace changes the case of the characters outside ASCII, and reports whether it could.
func (l *letterCase) mapInPlace(text []byte) bool {
	for at := asciiPrefix(text); at < len(text); at += asciiPrefix(text[at:]) {
		r, size := utf8.DecodeRune(text[at:])
		page := l.pages[r/pageRunes].Load()
		if page == nil {
			page = l.learn(r / pageRunes)
		}
		switch mapped := page[r%pageRunes]; mapped {
		case 0:
			return false
		case r:
		default:
			utf8.EncodeRune(text[at:], mapped)
		}
		at += size
	}
	return true
}

// asciiPrefix returns how many ASCII characters text starts with.
func asciiPrefix(text []byte) (n int) {
	for ; n+8 <= len(text); n += 8 {
		if high := binary.LittleEndian.Uint64(text[n:]) & highBits; high != 0 {
			return n + bits.TrailingZeros64(high)/8
		}
	}
	for n < len(text) && text[n] < utf8.RuneSelf {
		n++
	}
	return n
}

func (l *letterCase) learn(number rune) *casePage {
	const sigma = 'Σ' // It has another lower case at the end of a word.
	page, caser := new(casePage), l.newCaser(language.Und)
	for i := range page {
		r := number*pageRunes + rune(i)
		if mapped := []rune(caser.String(string(r))); len(mapped) == 1 && utf8.RuneLen(mapped[0]) == utf8.RuneLen(r) && r != sigma {
			page[i] = mapped[0]
		}
	}
	l.pages[number].Store(page)
	return page
}
