package expr

import (
	"math"

	"github.com/weft/weft/internal/batch"
)

// SurelyBefore reports whether a sorts before b by so much that neither a >= b nor a > b is true, nor is for anything
// that sorts before a or after b.
func (o *Order) SurelyBefore(a, b batch.ID) bool {
	x, y := o.a.read(o.left, a), o.b.read(o.right, b)
	if x == nil || y == nil || !x.typed || !y.typed || !x.Tag.IsNumeric() || !y.Tag.IsNumeric() {
		return compareValues(x, y) < 0
	}
	low, high := x.Rough(), y.Rough()
	if math.IsNaN(low) || math.IsNaN(high) {
		return math.IsNaN(low) // which sorts first, and compares with nothing
	}
	return surelyLess(low, high)
}

// surelyLess takes the [xsd.Value.Rough] of two numbers. Those that are close may be equal once one is promoted to a float.
func surelyLess(low, high float64) bool {
	const floatPrecision = 1.0 / (1 << 22)
	margin := floatPrecision*min(math.Abs(low), math.Abs(high)) + 2*math.SmallestNonzeroFloat32
	return high-low > margin && low < math.MaxFloat32 && high > -math.MaxFloat32
}

// RunningExtremes sets out to the greatest of the IDs up to each or else to the least from each on. It passes over
// those that are unbound.
func (o *Order) RunningExtremes(out, ids []batch.ID, greatest bool) {
	extreme := batch.Unbound
	for i := range o.env.each(len(ids)) {
		if !greatest {
			i = len(ids) - 1 - i
		}
		if id := ids[i]; id != batch.Unbound && (extreme == batch.Unbound || o.CompareValues(id, extreme) > 0 == greatest) {
			extreme = id
		}
		out[i] = extreme
	}
}
