package simd

import "bytes"

const (
	// longestPart is the most bytes that are compared at each place that starts and ends as they do.
	longestPart   = 64
	registerBytes = 32
)

// inRegisters returns how many of n bytes an AVX2 kernel takes. The portable form does the rest.
func inRegisters(n int) int { return n &^ (registerBytes - 1) * One(hasAVX2) }

// searchStart looks for a part at as many of the first places as it can, and returns the text that is left. It
// may read past the text, within its capacity.
func searchStart(text, part []byte, ignored byte) (found bool, rest []byte) {
	places := min(len(text)-len(part)+1, inRegisters(cap(text)-len(part)+1))
	if places <= 0 || len(part) == 0 || len(part) > longestPart {
		return false, text
	}
	return containsAVX2(text, part, places, ignored), text[places:]
}

func contains(text, part []byte) bool {
	if hasAVX512 && len(part) > 0 && len(part) <= longestPart {
		return containsAVX512(text, part)
	}
	found, rest := searchStart(text, part, 0)
	return found || len(rest) >= len(part) && bytes.Contains(rest, part)
}

func containsFolded(text, part []byte) bool {
	found, rest := searchStart(text, part, CaseBit)
	return found || containsFoldedPortable(rest, part)
}

func characters(text []byte) int {
	if hasAVX512 {
		return charactersAVX512(text)
	}
	if n := inRegisters(len(text)); n > 0 {
		return charactersAVX2(text[:n]) + charactersPortable(text[n:])
	}
	return charactersPortable(text)
}

func flipCase(dst, text []byte, first byte) bool {
	n := inRegisters(len(text))
	ascii := flipCasePortable(dst[n:], text[n:], first)
	return (n == 0 || flipCaseAVX2(dst, text[:n], first)) && ascii
}

// containsAVX2 looks at so many places, with the ignored bits set in each byte of the text.
//
//go:noescape
func containsAVX2(text, part []byte, places int, ignored byte) bool

//go:noescape
func charactersAVX2(text []byte) int

//go:noescape
func flipCaseAVX2(dst, text []byte, first byte) (ascii bool)

//go:noescape
func containsAVX512(text, part []byte) bool

//go:noescape
func charactersAVX512(text []byte) int
