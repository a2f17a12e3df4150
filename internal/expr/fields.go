package expr

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

const minutesPerDay = 24 * 60

// daysBefore puts every inline date after the origin, which lets divisions be unsigned.
const daysBefore = 2 * batch.TickLimit

// loadField reads a field, from the year to the minute, of inline dates and times.
func (v *vector) loadField(env *Env, ids []batch.ID, field xsd.Field) *vector {
	const yearBits = 40
	out := v.reset(env, termkey.Decimal, len(ids), 0).ints[:len(ids)]
	minutes := batch.View[uint64](out)
	v.loadMinutes(minutes, inlineTwins(env, &v.twins, ids), field)
	switch field {
	case xsd.Hour:
		for i, n := range minutes {
			minutes[i] = uint64(uint32(n%minutesPerDay) / 60)
		}
	case xsd.Minute:
		for i, n := range minutes {
			minutes[i] = n % 60
		}
	default:
		which := bit(field == xsd.Month) + 2*bit(field == xsd.Day)
		// Values often come in order, and then share their day with the one before.
		var midnight uint64
		var result int64
		for i, n := range minutes {
			if n-midnight >= minutesPerDay {
				days := n / minutesPerDay
				year, month, day := xsd.CivilDate(int64(days) - daysBefore)
				midnight, result = days*minutesPerDay, [4]int64{year, int64(month), int64(day)}[which&3]
			}
			out[i] = result
		}
	}
	v.bits = yearBits
	return v
}

// castToDates sets out to the dates of some IDs, and reports whether they all are dateTimes with inline twins, as they must be.
func (v *vector) castToDates(env *Env, ids, out []batch.ID) bool {
	ids = inlineTwins(env, &v.twins, ids)
	if lo, hi := simd.Bounds(ids); !lo.Class().IsDateTime() || !hi.Class().IsDateTime() {
		return false
	}
	minutes := batch.View[uint64](v.reset(env, termkey.Decimal, len(ids), 0).ints[:len(ids)])
	v.loadMinutes(minutes, ids, xsd.Minute)
	for i, id := range ids {
		zone, _ := id.Temporal()
		if zone == batch.PlusZero {
			zone = batch.UTC
		}
		out[i] = batch.Temporal(batch.Date, zone, int64(minutes[i]/minutesPerDay)-daysBefore)
	}
	return true
}

// loadMinutes sets the minutes that each ID's own clock has counted since daysBefore 1970, for those that have a field.
func (v *vector) loadMinutes(minutes []uint64, ids []batch.ID, field xsd.Field) {
	const origin = daysBefore * minutesPerDay
	minutes = minutes[:len(ids)]
	lo, hi := simd.Bounds(ids)
	if zone, _ := lo.Temporal(); lo.Class() == batch.DateTime && zoneRange(batch.DateTime, zone, 0, batch.TickLimit).Hi > hi {
		// Whole seconds in one zone, counted from a whole minute before them all.
		const back = batch.TickLimit/60 + 1
		zero, first := batch.Temporal(batch.DateTime, zone, 0)-60*back, uint64(origin-back+int64(zone.Minutes()))
		for i, id := range ids {
			minutes[i] = first + uint64(id-zero)/60
		}
		return
	}
	var days [classCount]bool
	for class := batch.Date; class.CountsDays(); class++ {
		days[class] = field.In(class.DayTag())
	}
	for i, id := range ids {
		var n int64
		switch zone, ticks := id.Temporal(); {
		case id.Class().IsDateTime():
			millis := ticks * xsd.Pow10[batch.DateTime+batch.MaxFraction-id.Class()]
			n = xsd.FloorDiv(millis, 60_000) + int64(zone.Minutes())
		case days[id.Class()%classCount]:
			n = ticks * minutesPerDay
		default:
			v.exclude(i, id)
		}
		minutes[i] = uint64(origin + n)
	}
}
