package termkey

import (
	"fmt"
	"unicode/utf8"
)

// Escapes says what a syntax writes in place of single bytes.
type Escapes struct {
	needed      [256]uint8
	replacement [256]string
	// byLowHalf has, for a byte's low four bits, a bit for each value of its high four with which it is needed. It
	// has no room for bytes beyond ASCII, and serves only if none of those is.
	byLowHalf [16]uint8
	onlyASCII bool
}

// NewEscapes tabulates a function that returns each byte's replacement, or "" to keep the byte.
func NewEscapes(replace func(c byte) string) *Escapes {
	e := &Escapes{onlyASCII: true}
	for c := range 256 {
		if e.replacement[c] = replace(byte(c)); e.replacement[c] != "" {
			e.needed[c], e.onlyASCII = 1, e.onlyASCII && c < utf8.RuneSelf
			e.byLowHalf[c%16] |= 1 << (c / 16)
		}
	}
	return e
}

// Index returns the position of the first byte that has a replacement, or len(text).
func (e *Escapes) Index(text []byte) int {
	if hasVectors && len(text) >= 16 && e.onlyASCII {
		return indexByHalves(text, &e.byLowHalf)
	}
	return e.indexPortable(text)
}

func (e *Escapes) indexPortable(text []byte) int {
	i, n := 0, &e.needed
	for ; i+8 <= len(text); i += 8 {
		t := text[i : i+8 : i+8]
		if n[t[0]]|n[t[1]]|n[t[2]]|n[t[3]]|n[t[4]]|n[t[5]]|n[t[6]]|n[t[7]] != 0 {
			break
		}
	}
	for i < len(text) && n[text[i]] == 0 {
		i++
	}
	return i
}

// Append appends text with its replacements made.
func (e *Escapes) Append(dst, text []byte) []byte {
	for {
		i := e.Index(text)
		dst = append(dst, text[:i]...)
		if i == len(text) {
			return dst
		}
		dst = append(dst, e.replacement[text[i]]...)
		text = text[i+1:]
	}
}

// UnicodeEscape returns the \u form of an ASCII character, which Turtle and JSON share.
func UnicodeEscape(c byte) string { return fmt.Sprintf(`\u%04X`, c) }
