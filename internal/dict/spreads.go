package dict

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
)

// Numbers and dateTimes are sorted as text, which mostly leaves neighbours close in value. So a file cuts its keys of each
// of those tags into stretches, and keeps the least and the greatest value of each.
const (
	mostSpreads     = 128
	leastSpreadKeys = 256
	spreadBytes     = 16
)

// Spread is some IDs, and the bounds of their [xsd.Value.Rough]. Both are NaN if one is NaN or ill-typed.
type Spread struct {
	batch.Range
	Least, Greatest float64
}

// spreadsOf returns how many stretches some keys make, and the keys in each but the last.
func spreadsOf(keys int) (count, size int) {
	size = max(leastSpreadKeys, (keys+mostSpreads-1)/mostSpreads)
	return (keys + size - 1) / size, size
}

// appendSpreads appends those of one tag's values.
func appendSpreads(dst []byte, roughs []float64) []byte {
	_, size := spreadsOf(len(roughs))
	for stretch := range slices.Chunk(roughs, size) {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(slices.Min(stretch)))
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(slices.Max(stretch)))
	}
	return dst
}

// Spreads yields, in order, the stretches of the keys with a tag. There are none unless those are [Dict.Valued].
func (d *Dict) Spreads(tag termkey.Tag) iter.Seq[Spread] {
	return func(yield func(Spread) bool) {
		for ids := d.TagRange(tag); hasValueWord(tag) && ids.Lo < ids.Hi; {
			f := d.fileOf(ids.Lo)
			end := min(ids.Hi, f.Hi)
			count, size := spreadsOf(int(end - ids.Lo))
			for bounds := range slices.Chunk(f.data.Bytes(f.spreads[tag], int64(count*spreadBytes)), spreadBytes) {
				s := Spread{Range: batch.Range{Lo: ids.Lo, Hi: min(ids.Lo+batch.ID(size), end)}}
				s.Least, s.Greatest = math.Float64frombits(binary.LittleEndian.Uint64(bounds)), math.Float64frombits(binary.LittleEndian.Uint64(bounds[8:]))
				if ids.Lo = s.Hi; !yield(s) {
					return
				}
			}
		}
	}
}
