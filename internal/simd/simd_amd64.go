package simd

import (
	"golang.org/x/sys/cpu"

	"github.com/weft/weft/internal/batch"
)

var hasAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

// inLanes returns how many of n values an AVX2 kernel takes, eight at a time. The portable form does the rest.
func inLanes(n int) int { return n &^ 7 * One(hasAVX2) }

func bounds(values []uint64) (lowest, highest uint64) {
	if hasAVX512 {
		return boundsAVX512(values)
	}
	n := inLanes(len(values))
	if lowest, highest = boundsPortable(values[n:]); n > 0 {
		var lanes [8]uint64
		boundsAVX2(values[:n], &lanes)
		lo, hi := boundsPortable(lanes[:])
		lowest, highest = min(lowest, lo), max(highest, hi)
	}
	return lowest, highest
}

func order(earlier, later []batch.ID) (sorted, repeats bool) {
	if hasAVX512 {
		return orderAVX512(earlier, later)
	}
	n := inLanes(len(earlier))
	if sorted, repeats = orderPortable(earlier[n:], later[n:]); sorted && n > 0 {
		var ties bool
		sorted, ties = orderAVX2(earlier[:n], later)
		repeats = sorted && (repeats || ties)
	}
	return sorted, repeats
}

func differing(dst []int32, a, b []batch.ID) int {
	if hasAVX512 {
		return differingAVX512(dst, a, b)
	}
	n, kept := inLanes(len(a)), 0
	if n > 0 {
		kept = differingAVX2(dst, a[:n], b, &setBits)
	}
	return kept + differingPortable(dst[kept:], a, b, n)
}

func between(dst []int32, values []uint64, lo, width uint64) int {
	if hasAVX512 {
		return betweenAVX512(dst, values, lo, width)
	}
	n, kept := inLanes(len(values)), 0
	if n > 0 {
		kept = betweenAVX2(dst, values[:n], lo, width, &setBits)
	}
	return kept + betweenPortable(dst[kept:], values, lo, width, n)
}

// setBits has, for each byte, the numbers of its set bits, a byte each.
var setBits = func() (table [256]uint64) {
	for mask := range table {
		for bit := 7; bit >= 0; bit-- {
			if mask>>bit&1 != 0 {
				table[mask] = table[mask]<<8 | uint64(bit)
			}
		}
	}
	return table
}()

// Eight registers hold registerRows IDs as 16-bit distances from the first. The greatest distance stands
// for no row, and the one before for a key outside the column.
const (
	registerRows = 256
	registerSpan = 1<<16 - 2
)

// findInRegisters is FindRuns for a dense column, which it searches for 32 keys at a time. It reports
// whether it could.
func findInRegisters(keys, col []batch.ID, start []int32, count []uint64) bool {
	const fewestKeys = 4
	if !hasAVX512 || len(keys) < fewestKeys || len(col) > registerRows || col[len(col)-1]-col[0] >= registerSpan {
		return false
	}
	findAVX512(keys, col, start, count)
	return true
}

//go:noescape
func prefetch(col []batch.ID, starts []int32)

//go:noescape
func prefetchBytes(data []byte)

// boundsAVX2 leaves the least and the greatest value somewhere among the lanes.
//
//go:noescape
func boundsAVX2(values []uint64, lanes *[8]uint64)

//go:noescape
func orderAVX2(earlier, later []batch.ID) (sorted, repeats bool)

//go:noescape
func differingAVX2(dst []int32, a, b []batch.ID, setBits *[256]uint64) int

//go:noescape
func betweenAVX2(dst []int32, values []uint64, lo, width uint64, setBits *[256]uint64) int

//go:noescape
func boundsAVX512(values []uint64) (lowest, highest uint64)

//go:noescape
func orderAVX512(earlier, later []batch.ID) (sorted, repeats bool)

//go:noescape
func differingAVX512(dst []int32, a, b []batch.ID) int

//go:noescape
func betweenAVX512(dst []int32, values []uint64, lo, width uint64) int

//go:noescape
func findAVX512(keys, col []batch.ID, start []int32, count []uint64)
