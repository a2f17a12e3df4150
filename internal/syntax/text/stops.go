package text

import (
	"encoding/binary"
	"math/bits"
)

// Long tokens are scanned eight bytes at a time. Adding 0x80-n to a seven-bit byte sets its high bit
// when it is at least n, and never carries into the next byte.
const (
	eachByte = 0x0101010101010101
	lowBits  = 0x7F * eachByte
	highBits = 0x80 * eachByte
)

// IRIStop returns the position of the first byte from i on that an IRI cannot hold as it is, or len(buf).
func IRIStop(buf []byte, i int) int {
	for i+8 <= len(buf) {
		word := binary.LittleEndian.Uint64(buf[i : i+8])
		low := word & lowBits
		fine := (low+5*eachByte)&lowBits + (0x80-5-'#')*eachByte  // from # to z
		fine &= ((low | 0x62*eachByte) ^ 0x7E*eachByte) + lowBits // but not < > \ ^
		fine &= (low ^ '`'*eachByte) + lowBits
		suspect := ^(fine | word) & highBits
		if suspect == 0 {
			i += 8
			continue
		}
		i += bits.TrailingZeros64(suspect) / 8
		if buf[i] == '>' || !IsIRIChar(rune(buf[i])) {
			return i
		}
		i++
	}
	for i < len(buf) && IsIRIChar(rune(buf[i])) {
		i++
	}
	return i
}

// StringStop returns the position of the first quote, backslash or byte up to CR from i on, or len(buf).
func StringStop(buf []byte, i int, quote byte) int {
	quotes := uint64(quote) * eachByte
	for ; i+8 <= len(buf); i += 8 {
		word := binary.LittleEndian.Uint64(buf[i : i+8])
		low := word & lowBits
		fine := (low + (0x7F-'\r')*eachByte) & ((low ^ quotes) + lowBits) & ((low ^ '\\'*eachByte) + lowBits)
		if stop := ^(fine | word) & highBits; stop != 0 {
			return i + bits.TrailingZeros64(stop)/8
		}
	}
	for i < len(buf) && buf[i] > '\r' && buf[i] != quote && buf[i] != '\\' {
		i++
	}
	return i
}
