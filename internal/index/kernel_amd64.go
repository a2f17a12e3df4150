package index

import (
	"golang.org/x/sys/cpu"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
)

var hasAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512CD && cpu.X86.HasAVX512VBMI

// registerEntries is the largest table that fits two vector registers.
const registerEntries = 16

func unpack(dst []batch.ID, src []byte, from, width int, base batch.ID) {
	if !hasAVX512 {
		unpackNarrow(dst, src, from, width, base)
		return
	}
	bit := from * width
	unpackAVX512(dst, src[bit>>3:packedSize(from+len(dst), width)+blob.Padding], bit&7, width, base)
}

func prefixSum(values []batch.ID) {
	if !hasAVX512 {
		prefixSumNarrow(values)
		return
	}
	prefixSumAVX512(values)
}

func addEntries(values []batch.ID, codes, entries *column, count int) bool {
	if !hasAVX512 || count > registerEntries {
		return addEntriesPortable(values, codes, entries, count)
	}
	return addEntriesAVX512(values, codes[:len(values)], entries) < batch.ID(count)
}

func differences(dst, values []batch.ID, step batch.ID) {
	if !hasAVX512 {
		differencesPortable(dst, values, step)
		return
	}
	differencesAVX512(dst, values[:len(dst)+1], step)
}

func signedLengths(dst []uint8, values []batch.ID, base batch.ID) batch.ID {
	if !hasAVX512 {
		return signedLengthsPortable(dst, values, base)
	}
	return signedLengthsAVX512(dst, values[:len(dst)], base)
}

// unpackAVX512 is unpackPortable for values that begin at a bit of the first byte.
//
//go:noescape
func unpackAVX512(dst []batch.ID, src []byte, bit, width int, base batch.ID)

//go:noescape
func prefixSumAVX512(values []batch.ID)

// addEntriesAVX512 uses the low four bits of each code, and returns the highest code.
//
//go:noescape
func addEntriesAVX512(values, codes []batch.ID, entries *column) batch.ID

//go:noescape
func differencesAVX512(dst, values []batch.ID, step batch.ID)

//go:noescape
func signedLengthsAVX512(dst []uint8, values []batch.ID, base batch.ID) batch.ID
