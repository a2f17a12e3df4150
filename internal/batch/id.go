package batch

import "github.com/weft/weft/internal/termkey"

// ID stands for a term: a [Class] in the top byte and a 56-bit payload. Two IDs are equal exactly when
// their terms are the same (but see Held). ID order is join order; it is value order only inside one
// class (for dates and times, one class and zone) or one section of the dictionary.
type ID uint64

// Unbound is the ID of no term.
const Unbound ID = 0

// MaxID is greater than the ID of any term.
const MaxID = ^ID(0)

// Class says how to read an ID's payload. Classes are stored on disk.
type Class uint8

// The classes. From Boolean on they are inline: the ID alone gives back the exact lexical form.
const (
	Stored   Class = 0 // payload: the term's rank in the sorted dictionary, from 1
	Added    Class = 1 // payload: a serial among the terms that were committed since the dictionary was sorted
	Computed Class = 2 // payload: a place among the terms that one query brought or made
	Held     Class = 3 // as Computed, but one term may have many such IDs, so they are never keys
	Boolean  Class = 4 // payload: 0 for "false", 1 for "true"

	// Date's payload is a zone code (see [Temporal]) and days from 1970-01-01, on the date's own calendar.
	// GYear and GYearMonth have the same, for their first day.
	Date       Class = 5
	GYear      Class = 6
	GYearMonth Class = 7
	// DateTime+d has d fraction digits, up to MaxFraction. Its payload is a zone code and ticks of
	// 10^-d seconds from 1970-01-01T00:00:00, in UTC if there is a zone.
	DateTime Class = 8
	// Integer+k has the datatype termkey.Integer+k. Its payload is the value.
	Integer Class = 16
	// Decimal+s has s digits after the point, up to MaxScale, and no point if s is 0. Its payload is
	// the value times 10^s.
	Decimal Class = 32
)

// Limits of inline values. A number n is inline if -NumberLimit <= n < NumberLimit, and likewise ticks.
const (
	MaxFraction = 3
	MaxScale    = 18
	NumberLimit = 1 << (payloadBits - 1)
	TickLimit   = 1 << (tickBits - 1)
)

const (
	payloadBits = 56
	tickBits    = 49
)

// The two booleans.
const (
	False = ID(Boolean) << payloadBits
	True  = False + 1
)

// Zone is the time zone of an inline date or time: NoZone, PlusZero, or UTC plus so many quarter hours.
type Zone uint8

// Zone codes.
const (
	NoZone   Zone = 0
	UTC      Zone = 64                          // written "Z"
	PlusZero Zone = UTC + maxZoneMinutes/15 + 1 // UTC written "+00:00", as many libraries do
)

// Minutes returns the offset from UTC, and 0 for NoZone.
func (z Zone) Minutes() int {
	if z == NoZone || z == PlusZero {
		return 0
	}
	return (int(z) - int(UTC)) * 15
}

// Make returns the ID with a class and a payload.
func Make(class Class, payload uint64) ID { return ID(class)<<payloadBits | ID(payload) }

// Number returns the ID of an integer or of a decimal's digits, which must be within NumberLimit.
func Number(class Class, n int64) ID { return Make(class, uint64(n+NumberLimit)) }

// Temporal returns the ID of a date or time, whose ticks must be within TickLimit. The zone lies above
// the ticks, so that the values of one zone are in order and close together.
func Temporal(class Class, zone Zone, ticks int64) ID {
	return Make(class, uint64(zone)<<tickBits|uint64(ticks+TickLimit))
}

// Class returns the ID's class.
func (id ID) Class() Class { return Class(id >> payloadBits) }

// Payload returns the ID without its class.
func (id ID) Payload() uint64 { return uint64(id) & (1<<payloadBits - 1) }

// IsInline reports whether the ID gives its term without a dictionary.
func (id ID) IsInline() bool { return id >= False }

// IsLocal reports whether the ID means something only to the query that made it. Which number such a
// term gets depends on timing.
func (id ID) IsLocal() bool { return id.Class() == Computed || id.Class() == Held }

// IsUnordered reports whether the ID says nothing about its term: it is neither inline nor a rank in the
// dictionary, so the key must be read.
func (id ID) IsUnordered() bool { return id.Class() != Stored && !id.IsInline() }

// Number returns an inline integer, or the digits of an inline decimal.
func (id ID) Number() int64 { return int64(id.Payload()) - NumberLimit }

// Temporal returns the zone and ticks of an inline date or time.
func (id ID) Temporal() (zone Zone, ticks int64) {
	return Zone(id.Payload() >> tickBits), int64(id&(1<<tickBits-1)) - TickLimit
}

// IsInteger reports whether the class is xsd:integer or a type derived from it.
func (c Class) IsInteger() bool {
	return Integer <= c && c <= Integer+Class(termkey.UnsignedByte-termkey.Integer)
}

// IsDecimal reports whether the class is xsd:decimal, of any scale.
func (c Class) IsDecimal() bool { return Decimal <= c && c <= Decimal+MaxScale }

// DayTag returns the datatype of a class that counts days, and None for any other.
func (c Class) DayTag() termkey.Tag { return dayTags[c] }

var dayTags = [256]termkey.Tag{Date: termkey.Date, GYear: termkey.GYear, GYearMonth: termkey.GYearMonth}

// CountsDays reports whether the class is xsd:date, xsd:gYear or xsd:gYearMonth.
func (c Class) CountsDays() bool { return Date <= c && c <= GYearMonth }

// IsDateTime reports whether the class is xsd:dateTime, with any number of fraction digits.
func (c Class) IsDateTime() bool { return DateTime <= c && c <= DateTime+MaxFraction }

// Range is the IDs from Lo up to, and not including, Hi.
type Range struct{ Lo, Hi ID }

// Contains reports whether id is in the range.
func (r Range) Contains(id ID) bool { return id-r.Lo < r.Hi-r.Lo }
