package index

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/bitpack/unsafecast"

	"github.com/weft/weft/internal/batch"
)

// Packed values follow one another from the lowest bit of the first byte. A width is 0 to maxShiftedWidth,
// or 64, so that one 8-byte load holds any value.
const maxShiftedWidth = 56

// packable rounds a number of bits up to a width.
func packable(width int) int {
	if width > maxShiftedWidth {
		return 64
	}
	return width
}

// widthOf returns the least width that holds v.
func widthOf(v batch.ID) int { return packable(bits.Len64(uint64(v))) }

func packedSize(n, width int) int { return (n*width + 7) >> 3 }

func lowBits(width int) batch.ID { return 1<<uint(width) - 1 }

// appendPacked appends values that fit a width.
func appendPacked(dst []byte, values []batch.ID, width int) []byte {
	start, size := len(dst), packedSize(len(values), width)
	if size == 0 {
		return dst
	}
	dst = slices.Grow(dst, size)[:start+size]
	bitpack.Pack(dst[start:], unsafecast.Slice[int64](values), uint(width))
	return dst
}

// packedAt returns one packed value. The capacity of src must reach 8 bytes past it.
func packedAt(src []byte, i, width int) batch.ID {
	bit := i * width
	return batch.ID(binary.LittleEndian.Uint64(src[bit>>3:bit>>3+8])>>(bit&7)) & lowBits(width)
}

// unpackPortable fills dst with base plus each packed value, from the one numbered from. The capacity of src
// must reach blob.Padding bytes past those values.
func unpackPortable(dst []batch.ID, src []byte, from, width int, base batch.ID) {
	// Every eighth value starts on a byte, as the library needs.
	for ; from%8 != 0 && len(dst) > 0; from, dst = from+1, dst[1:] {
		dst[0] = base + packedAt(src, from, width)
	}
	if width == 0 || len(dst) == 0 {
		clear(dst)
	} else {
		bitpack.Unpack(unsafecast.Slice[int64](dst), src[from/8*width:cap(src)], uint(width))
	}
	if base == 0 {
		return
	}
	for ; len(dst) >= 4; dst = dst[4:] {
		dst[0], dst[1], dst[2], dst[3] = dst[0]+base, dst[1]+base, dst[2]+base, dst[3]+base
	}
	for i := range dst {
		dst[i] += base
	}
}

// prefixSumPortable replaces each value with the sum of it and those before it.
func prefixSumPortable(values []batch.ID) {
	var sum batch.ID
	for i, v := range values {
		sum += v
		values[i] = sum
	}
}

// addEntriesPortable adds to each value the entry that its code names. It reports whether every code is below count.
func addEntriesPortable(values []batch.ID, codes, entries *column, count int) bool {
	var highest batch.ID
	for i, code := range codes[:len(values)] {
		values[i] += entries[uint8(code)]
		highest = max(highest, code)
	}
	return highest < batch.ID(count)
}

// differencesPortable fills dst with how much each value after the first exceeds the one before, less step.
func differencesPortable(dst, values []batch.ID, step batch.ID) {
	previous := values[0]
	for i, v := range values[1:][:len(dst)] {
		dst[i], previous = v-previous-step, v
	}
}

// negative marks the length of a number that is below zero.
const negative = 1 << 7

// signedLengthsPortable fills dst with the bits that each value less base needs besides its sign. It returns the
// OR of those bits.
func signedLengthsPortable(dst []uint8, values []batch.ID, base batch.ID) (all batch.ID) {
	for i, v := range values[:len(dst)] {
		n := int64(v - base)
		magnitude := n ^ n>>63
		// The instruction for a length is slow on AMD's processors, so it is a float's exponent, kept from rounding up.
		dst[i] = uint8(math.Float64bits(float64(magnitude&^(magnitude>>1))+0.5)>>52-1022) | uint8(n>>63)&negative
		all |= batch.ID(magnitude)
	}
	return all
}
