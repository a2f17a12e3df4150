package expr

import (
	"math/bits"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
)

const (
	// fenceAfter is how many comparisons must have read their terms before fences are set up.
	fenceAfter = 2048
	mostFences = 1 << 15
	fenceBytes = 16
)

// fences are the beginnings of evenly spaced stored strings, each read when it is first needed. A string lies between
// the two around it, which mostly tells how it compares with one of another language, without reading either.
type fences struct {
	strings batch.Range
	shift   int
	posts   []fence
	reads   int
}

type fence struct {
	digit uint64
	// sectionEnd is Unbound until the fence has been read.
	sectionEnd batch.ID
}

// noteRead counts a comparison that had to read its terms.
func (o *Order) noteRead() {
	f := &o.fences
	if f.reads++; f.reads != fenceAfter {
		return
	}
	d := o.env.Terms.Dict()
	strings := batch.Range{Lo: d.TagRange(termkey.Lang).Lo, Hi: d.TagRange(termkey.String).Hi}
	f.shift = max(bits.Len64(uint64(strings.Hi-strings.Lo)/mostFences), 4)
	if n := int(strings.Hi-strings.Lo)>>f.shift + 1; o.env.Budget.ChargeSpare(n * fenceBytes) {
		f.posts = make([]fence, n)
		f.strings = batch.Range{Lo: strings.Lo, Hi: strings.Lo + (max(strings.Hi-strings.Lo, 1)-1)>>f.shift<<f.shift}
	}
}

// compareByFences orders two IDs, or returns 0 if their fences do not tell.
func (o *Order) compareByFences(a, b batch.ID) int {
	if !o.fences.strings.Contains(a) || !o.fences.strings.Contains(b) {
		return 0
	}
	leastA, mostA := o.digitsAround(a)
	leastB, mostB := o.digitsAround(b)
	return int(bit(mostB < leastA)) - int(bit(mostA < leastB))
}

func (o *Order) digitsAround(id batch.ID) (least, most uint64) {
	at := int(id-o.fences.strings.Lo) >> o.fences.shift
	before, after := o.fence(at), o.fence(at+1)
	if before.sectionEnd != after.sectionEnd {
		return 0, ^uint64(0)
	}
	return before.digit, after.digit
}

func (o *Order) fence(at int) *fence {
	f := &o.fences.posts[at]
	if f.sectionEnd == batch.Unbound {
		o.readFence(f, o.fences.strings.Lo+batch.ID(at)<<o.fences.shift)
	}
	return f
}

func (o *Order) readFence(f *fence, id batch.ID) {
	f.digit, _ = digitOf(o.a.read(o.left, id), 0)
	f.sectionEnd = o.sections.of(o.env, id).Hi
}
