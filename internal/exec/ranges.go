package exec

import "github.com/weft/weft/internal/batch"

// IntersectRanges returns the IDs in both lists of sorted ranges. If the first is nil, it is every ID.
func IntersectRanges(a, b []batch.Range) []batch.Range {
	if a == nil {
		return b
	}
	both := []batch.Range{}
	for len(a) > 0 && len(b) > 0 {
		if r := (batch.Range{Lo: max(a[0].Lo, b[0].Lo), Hi: min(a[0].Hi, b[0].Hi)}); r.Lo < r.Hi {
			both = append(both, r)
		}
		if a[0].Hi < b[0].Hi {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}
