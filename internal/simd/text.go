package simd

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// Text is read eight bytes at a time. Multiplying by eachByte puts a value in every byte of a word.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// CaseBit is the bit in which the two cases of an ASCII letter differ.
const CaseBit = 0x20

// Contains is bytes.Contains. That stops at each occurrence of the first byte, which in text is every few
// letters, while the wide form tests the first and the last byte of 32 or 64 places at once.
func Contains(text, part []byte) bool { return contains(text, part) }

// Characters returns the number of characters in valid UTF-8.
// It may read past the text, within its capacity.
func Characters(text []byte) int {
	const short = 32
	if len(text) > short || cap(text) < short {
		return characters(text)
	}
	// No branch here depends on the length.
	words, kept := (*[short]byte)(text[:short]), (*[short]byte)(leadingHighBits[short-len(text):])
	var continuations uint64
	for at := 0; at < short; at += 8 {
		word := binary.LittleEndian.Uint64(words[at:])
		continuations += word &^ (word << 1) & binary.LittleEndian.Uint64(kept[at:]) >> 7
	}
	return len(text) - int(continuations*eachByte>>56)
}

var leadingHighBits = append(bytes.Repeat([]byte{0x80}, 32), make([]byte, 32)...)

func charactersPortable(text []byte) int {
	n := len(text)
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		n -= bits.OnesCount64(word &^ (word << 1) & highBits)
	}
	for _, c := range text {
		n -= One(!utf8.RuneStart(c))
	}
	return n
}

// ContainsFolded is Contains for the text with [CaseBit] set in each byte, as it is in those of the part.
func ContainsFolded(text, part []byte) bool { return containsFolded(text, part) }

func containsFoldedPortable(text, part []byte) bool {
	for ; len(text) >= len(part); text = text[1:] {
		n := 0
		for n < len(part) && text[n]|CaseBit == part[n] {
			n++
		}
		if n == len(part) {
			return true
		}
	}
	return false
}

// FlipCase copies text to dst, with the 26 letters from first, which is 'a' or 'A', in their other case. It
// reports whether the text is all ASCII.
func FlipCase(dst, text []byte, first byte) (ascii bool) {
	return flipCase(dst[:len(text)], text, first)
}

func flipCasePortable(dst, text []byte, first byte) bool {
	const letters = 26
	// Adding these to a byte below 0x80 sets its high bit if it is at least first, or beyond the last letter.
	fromFirst, pastLast := uint64(0x80-first)*eachByte, uint64(0x80-first-letters)*eachByte
	var all uint64
	for ; len(text) >= 8; dst, text = dst[8:], text[8:] {
		word := binary.LittleEndian.Uint64(text)
		low := word &^ highBits
		flipped := (low + fromFirst) &^ (low + pastLast) &^ word & highBits
		binary.LittleEndian.PutUint64(dst, word^flipped>>2)
		all |= word
	}
	for i, c := range text {
		dst[i], all = c^CaseBit*byte(One(c-first < letters)), all|uint64(c)
	}
	return all&highBits == 0
}
