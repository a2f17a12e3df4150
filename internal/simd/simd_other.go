//go:build !amd64

package simd

import (
	"bytes"
	"runtime"

	"github.com/weft/weft/internal/batch"
)

func bounds(values []uint64) (lowest, highest uint64) { return boundsPortable(values) }

func order(earlier, later []batch.ID) (sorted, repeats bool) { return orderPortable(earlier, later) }

func differing(dst []int32, a, b []batch.ID) int { return differingPortable(dst, a, b, 0) }

func between(dst []int32, values []uint64, lo, width uint64) int {
	return betweenPortable(dst, values, lo, width, 0)
}

func prefetch([]batch.ID, []int32) {}

// Nothing depends on these loads, so the processor goes on past them.
func prefetchBytes(data []byte) {
	const lineBytes = 64
	var sum byte
	for at := 0; at < len(data); at += lineBytes {
		sum += data[at]
	}
	runtime.KeepAlive(sum)
}

func findInRegisters(_, _ []batch.ID, _ []int32, _ []uint64) bool { return false }

func contains(text, part []byte) bool { return bytes.Contains(text, part) }

func characters(text []byte) int { return charactersPortable(text) }

func containsFolded(text, part []byte) bool { return containsFoldedPortable(text, part) }

func flipCase(dst, text []byte, first byte) bool { return flipCasePortable(dst, text, first) }
