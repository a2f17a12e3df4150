package dict

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/internal/termkey"
)

// mostFences keeps a dictionary's fences within half a MiB.
const mostFences = 1 << 15

// Fences cut the stored strings into equal stretches, and have the first 8 bytes of text at both ends of each. That mostly tells how
// two strings of different languages compare, without reading either. They are read when first needed, and are safe for concurrent use.
type Fences struct {
	dict      *Dict
	strings   batch.Range
	shift     int
	stretches []fenced
}

// fenced is a stretch. Greatest is 0 until it has been read.
type fenced struct{ least, greatest atomic.Uint64 }

// Fences returns the dictionary's fences.
func (d *Dict) Fences() *Fences { return d.fences() }

func (d *Dict) newFences() *Fences {
	f := &Fences{dict: d, strings: batch.Range{Lo: d.TagRange(termkey.Lang).Lo, Hi: d.TagRange(termkey.String).Hi}}
	n := uint64(f.strings.Hi - f.strings.Lo)
	f.shift = bits.Len64(max(n/mostFences, blockKeys-1))
	f.stretches = make([]fenced, n>>f.shift+1)
	return f
}

// Compare orders two IDs by their texts, or returns 0 if the fences do not tell.
func (f *Fences) Compare(a, b batch.ID) int {
	if !f.strings.Contains(a) || !f.strings.Contains(b) {
		return 0
	}
	leastA, greatestA := f.around(a)
	leastB, greatestB := f.around(b)
	return simd.One(greatestB < leastA) - simd.One(greatestA < leastB)
}

func (f *Fences) around(id batch.ID) (least, greatest uint64) {
	n := (id - f.strings.Lo) >> (f.shift & 63)
	s := &f.stretches[n]
	if greatest = s.greatest.Load(); greatest == 0 {
		greatest = f.read(s, f.strings.Lo+n<<f.shift)
	}
	return s.least.Load(), greatest
}

func (f *Fences) read(s *fenced, first batch.ID) (greatest uint64) {
	keys := f.dict.Cursor()
	section, least := textStart(keys.Key(first))
	section = bytes.Clone(section)
	lastSection, greatest := textStart(keys.Key(min(first+1<<f.shift, f.strings.Hi) - 1))
	if !bytes.Equal(section, lastSection) || termkey.TagOf(section) == termkey.Typed { // Other datatypes lie between the two sorts of strings.
		least, greatest = 0, math.MaxUint64
	}
	s.least.Store(least)
	s.greatest.Store(greatest | 1)
	return greatest | 1
}

// textStart returns what a key has before its text, and the first bytes of that as a number.
func textStart(key []byte) (section []byte, start uint64) {
	var head [8]byte
	_, _, text := termkey.Split(key)
	copy(head[:], text)
	return key[:len(key)-len(text)], binary.BigEndian.Uint64(head[:])
}
