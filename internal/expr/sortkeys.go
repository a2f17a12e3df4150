package expr

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

const signBit = 1 << 63

// Keys sets out[i] to a number for ids[i], such that the numbers compare as [Order.CompareValues] compares
// the IDs. Only the numbers of one call compare. It sorts only if no formula fits all the IDs.
func (o *Order) Keys(ids []batch.ID, out []uint64, sort RowSorter) {
	out = out[:len(ids)]
	first := slices.IndexFunc(ids, func(id batch.ID) bool { return id != batch.Unbound })
	if first < 0 {
		clear(out)
		return
	}
	// Each formula gives Unbound the key 0, and stops at the first ID that it has no key for.
	fits := func(formula func(ids []batch.ID, out []uint64) bool) bool {
		for from, to := range batch.Stretches(len(ids), o.env.pause) {
			if !formula(ids[from:to], out[from:to]) {
				return false
			}
		}
		return true
	}
	run := o.run(ids[first])
	if fits(func(ids []batch.ID, out []uint64) bool { return runKeys(run, ids, out) }) ||
		fits(func(some []batch.ID, out []uint64) bool { return instantKeys(ids[first], some, out) }) {
		return
	}
	scale := 0
	for from, to := range batch.Stretches(len(ids), o.env.pause) {
		scale = max(scale, greatestScale(classesOf(o.inlineTwins(ids[from:to]))))
	}
	if !fits(func(ids []batch.ID, out []uint64) bool { return exactKeys(scale, o.inlineTwins(ids), out) }) && !o.floatKeys(ids, out) {
		o.rankKeys(ids, out, sort)
	}
}

func runKeys(run batch.Range, ids []batch.ID, out []uint64) bool {
	for i, id := range ids {
		if !run.Contains(id) && id != batch.Unbound {
			return false
		}
		out[i] = uint64(id)
	}
	return true
}

func instantKeys(model batch.ID, ids []batch.ID, out []uint64) bool {
	wanted, _, _ := instant(model)
	for i, id := range ids {
		switch tag, _, at := instant(id); {
		case id == batch.Unbound:
			out[i] = 0
		case tag != wanted || tag == termkey.None:
			return false
		default:
			out[i] = uint64(at) ^ signBit
		}
	}
	return true
}

func exactKeys(scale int, ids []batch.ID, out []uint64) bool {
	table := &conversions[scale]
	for i, id := range ids {
		switch c, n := &table[id.Class()%classCount], id.Number(); {
		case id == batch.Unbound:
			out[i] = 0
		case spread(n) >= c.limit:
			return false
		default:
			out[i] = uint64(n*c.factor) ^ signBit
		}
	}
	return true
}

// floatKeys takes the numbers that a float64 tells apart: doubles, floats and small integers, or else
// integers and decimals of few digits.
func (o *Order) floatKeys(ids []batch.ID, out []uint64) bool {
	const distinctDigits = 15
	var decimals, others bool
	for start := 0; start < len(ids); start += batch.Size {
		if start > 0 && start%(16*batch.Size) == 0 {
			o.env.pause()
		}
		chunk := o.inlineTwins(ids[start:min(start+batch.Size, len(ids))])
		for i, f := range o.approximateNumbers(chunk, resize(o.env, &o.roughs, len(chunk))) {
			id := chunk[i]
			if out[start+i] = floatKey(f); id == batch.Unbound {
				out[start+i] = 0
				continue
			}
			if math.IsNaN(f) || id.IsUnordered() && !xsd.IsFloating(o.a.read(o.left, id).Tag) {
				return false
			}
			decimals = decimals || id.Class() > batch.Decimal
			others = others || !id.IsInline() || spread(id.Number()) >= uint64(xsd.Pow10[distinctDigits])
		}
	}
	return !decimals || !others
}

// floatKey orders as cmp.Compare does: NaN first, and the two zeros alike. It is never 0.
func floatKey(f float64) uint64 {
	if math.IsNaN(f) {
		return 1
	}
	word := math.Float64bits(math.Abs(f))
	if f < 0 {
		word = -word
	}
	return word ^ signBit
}
