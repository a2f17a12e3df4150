package expr

import (
	"math"
	"sort"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

// cutInline cuts a class at the values that equal a constant of its family.
func (c *cutter) cutInline(s *segment, v *verdicts, constant *xsd.Value) {
	class := s.Lo.Class()
	if class < batch.Integer {
		c.cutByInstant(s, v, constant)
		return
	}
	var from, to int64
	switch {
	case !xsd.IsFloating(constant.Tag):
		from, to = stepsAround(constant.Exact, constant.Exact, inlineScale(class), 1, batch.NumberLimit)
	case math.IsNaN(constant.Float):
		c.whole(s, v[xsd.Unordered])
		return
	default:
		from, to = firstPromoted(class, constant, xsd.Equal), firstPromoted(class, constant, xsd.Greater)
	}
	zero := batch.Number(class, 0)
	c.addAround(s.Range, batch.Range{Lo: zero + batch.ID(from), Hi: zero + batch.ID(to)}, v[xsd.Less], v[xsd.Equal], v[xsd.Greater])
}

// stepsAround counts in steps of unit / 10^scale. It returns the first step that is not below lo and the
// first that is above hi, both kept within ±limit.
func stepsAround(lo, hi xsd.Decimal, scale int, unit, limit int64) (from, to int64) {
	factor := xsd.Int(xsd.Pow10[scale])
	below, _ := lo.Neg().Mul(factor).DivMod(unit)
	above, _ := hi.Mul(factor).DivMod(unit)
	return -below.Clamp(limit), above.Add(xsd.Int(1)).Clamp(limit)
}

// firstPromoted returns the least coefficient in a class that, promoted to the constant's type, has at
// least a given relation to it. Promotion rounds, so many may equal the constant.
func firstPromoted(class batch.Class, constant *xsd.Value, least xsd.Relation) int64 {
	scale := inlineScale(class)
	return int64(sort.Search(2*batch.NumberLimit, func(i int) bool {
		promoted := xsd.Narrow(constant.Tag, xsd.NewDecimal(int64(i)-batch.NumberLimit, scale).Float64())
		return xsd.RelateFloats(promoted, constant.Float) >= least
	})) - batch.NumberLimit
}

// eachZone visits the zones of a date or time class in the order of their IDs.
func eachZone(visit func(zone batch.Zone)) {
	visit(batch.NoZone)
	for zone := batch.UTC - xsd.MaxZone/15; zone <= batch.PlusZero; zone++ {
		visit(zone)
	}
}

// zoneRange returns the IDs of a class and zone from one tick to another.
func zoneRange(class batch.Class, zone batch.Zone, from, to int64) batch.Range {
	zero := batch.Temporal(class, zone, 0)
	return batch.Range{Lo: zero + batch.ID(from), Hi: zero + batch.ID(to)}
}

// ticksAround is stepsAround for seconds as a class counts them.
func ticksAround(class batch.Class, lo, hi xsd.Decimal) (from, to int64) {
	if class.CountsDays() {
		return stepsAround(lo, hi, 0, xsd.SecondsPerDay, batch.TickLimit)
	}
	return stepsAround(lo, hi, inlineScale(class), 1, batch.TickLimit)
}

func (c *cutter) cutZone(class batch.Class, zone batch.Zone, from, to int64, v *verdicts, between xsd.Relation) {
	whole := zoneRange(class, zone, -batch.TickLimit, batch.TickLimit)
	c.addAround(whole, zoneRange(class, zone, from, to), v[xsd.Less], v[between], v[xsd.Greater])
}

func zoneSeconds(zone batch.Zone) xsd.Decimal { return xsd.Int(int64(zone.Minutes()) * 60) }

func (c *cutter) cutByInstant(s *segment, v *verdicts, constant *xsd.Value) {
	class := s.Lo.Class()
	var from, to int64
	eachZone(func(zone batch.Zone) {
		margin, between := xsd.Int(0), xsd.Equal
		if constant.Zoned != (zone != batch.NoZone) {
			margin, between = xsd.Int(xsd.MaxZone*60), xsd.Unknown
		}
		// A date counts days on its own clock. A dateTime counts in UTC, so one cut serves all its zones.
		if class.CountsDays() || zone <= batch.UTC-xsd.MaxZone/15 {
			at := constant.Instant()
			if class.CountsDays() {
				at = at.Add(zoneSeconds(zone))
			}
			from, to = ticksAround(class, at.Sub(margin), at.Add(margin))
		}
		c.cutZone(class, zone, from, to, v, between)
	})
}

// cutByYear is for a comparison of YEAR with an integer or a decimal.
func (c *cutter) cutByYear(s *segment, v *verdicts, year xsd.Decimal) {
	const yearLimit = 1e12 // beyond any inline date
	if !xsd.Year.In(s.sample.Tag) {
		c.whole(s, isError)
		return
	}
	if !s.isInline() {
		c.whole(s, undecided)
		return
	}
	class := s.Lo.Class()
	firstTick := func(year int64, zone batch.Zone) int64 {
		at := xsd.Int(xsd.CivilDays(year, 1, 1)).Mul(xsd.Int(xsd.SecondsPerDay))
		if s.sample.Tag == termkey.DateTime {
			at = at.Sub(zoneSeconds(zone))
		}
		tick, _ := ticksAround(class, at, at)
		return tick
	}
	from, to := stepsAround(year, year, 0, 1, yearLimit)
	eachZone(func(zone batch.Zone) {
		c.cutZone(class, zone, firstTick(from, zone), firstTick(to, zone), v, xsd.Equal)
	})
}
