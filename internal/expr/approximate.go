package expr

import (
	"math"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

// approximate gives each ID a float64, such that two that differ are in the order of their terms. It is NaN for all
// but values of the family of the first term that it ever saw, and for those that are not cheap to read.
func (o *Order) approximate(ids []batch.ID, out []float64) []float64 {
	for i := 0; o.family == termkey.None && i < len(ids); i++ {
		o.family = o.a.read(o.left, ids[i]).rank()
	}
	switch out = out[:len(ids)]; {
	case o.family <= termkey.Decimal || o.family >= rankOpaque:
		o.approximateNumbers(o.inlineTwins(ids), out)
	case hasVector(o.family):
		for i, id := range o.inlineTwins(ids) {
			tag, _, at := instant(id)
			if out[i] = float64(at); tag != o.family {
				out[i] = math.NaN()
			}
		}
	default:
		o.approximateByReading(ids, out)
	}
	return out
}

// approximateByReading is for times of day, durations and the like, of which there are seldom many different ones.
func (o *Order) approximateByReading(ids []batch.ID, out []float64) {
	if !o.roughMemo.admits(o.env, len(ids)) {
		for i, id := range ids {
			out[i] = o.readRough(id)
		}
		return
	}
	for i, id := range ids {
		e := o.roughMemo.entry(id)
		if e.notID != ^id {
			e.result, e.notID = o.readRough(id), ^id
			o.roughMemo.misses++
		}
		out[i] = e.result
	}
}

func (o *Order) readRough(id batch.ID) float64 {
	if v := o.a.read(o.left, id); v.rank() == o.family {
		return v.Rough()
	}
	return math.NaN()
}

func (o *Order) inlineTwins(ids []batch.ID) []batch.ID { return inlineTwins(o.env, &o.twins, ids) }

func (o *Order) approximateNumbers(ids []batch.ID, out []float64) []float64 {
	stored := false
	for i, id := range ids {
		switch class, n := id.Class(), id.Number(); {
		case class >= batch.Integer && spread(n) < 1<<mantissaBits:
			out[i] = float64(n) / units[class%classCount]
		case id.IsUnordered() && o.a.read(o.left, id).typed && o.a.Tag.IsNumeric():
			out[i] = o.a.Rough()
		default:
			out[i], stored = math.NaN(), true
		}
	}
	if stored {
		o.env.Terms.Dict().ReadFloats(ids, out[:len(ids)])
	}
	return out[:len(ids)]
}

// units holds 10^scale for each class.
var units = func() (units [classCount]float64) {
	for class := range units {
		units[class] = float64(xsd.Pow10[inlineScale(batch.Class(class))])
	}
	return units
}()
