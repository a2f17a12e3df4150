package batch

import (
	"strconv"

	"github.com/weft/weft/internal/xsd"
)

const (
	secondsPerDay  = xsd.SecondsPerDay
	maxYearDigits  = 12 // a longer year has more days than TickLimit
	maxZoneMinutes = xsd.MaxZone
)

// omitted is the end of a date that a class does not spell.
var omitted = [...]string{GYear: "-01-01", GYearMonth: "-01"}

func inlineDate(class Class, text []byte) (ID, bool) {
	days, rest, ok := parseDate(class, text)
	zone, zoneOK := parseZone(rest)
	if !ok || !zoneOK || days < -TickLimit || days >= TickLimit {
		return Unbound, false
	}
	return Temporal(class, zone, days), true
}

func inlineDateTime(text []byte) (ID, bool) {
	days, rest, ok := parseDate(Date, text)
	if !ok || max(days, -days) > TickLimit/secondsPerDay+2 {
		return Unbound, false
	}
	hour, minute, second := field(rest, 0, 'T'), field(rest, 3, ':'), field(rest, 6, ':')
	if hour > 23 || minute > 59 || second > 59 {
		return Unbound, false
	}
	rest = rest[len("T00:00:00"):]
	fraction, digits := int64(0), 0
	if len(rest) > 0 && rest[0] == '.' {
		if fraction, digits = scanDigits(0, rest[1:]); digits == 0 || digits > MaxFraction {
			return Unbound, false
		}
		rest = rest[1+digits:]
	}
	zone, ok := parseZone(rest)
	seconds := days*secondsPerDay + int64(hour*3600+(minute-zone.Minutes())*60+second)
	ticks := seconds*xsd.Pow10[digits] + fraction
	if !ok || ticks < -TickLimit || ticks >= TickLimit {
		return Unbound, false
	}
	return Temporal(DateTime+Class(digits), zone, ticks), true
}

// parseDate reads the date that text starts with, as days from 1970-01-01. As in XSD 1.1, the calendar is
// Gregorian throughout and has a year 0.
func parseDate(class Class, text []byte) (days int64, rest []byte, ok bool) {
	negative := text[0] == '-'
	if negative {
		text = text[1:]
	}
	year, digits := scanDigits(0, text)
	if digits < 4 || digits > maxYearDigits || digits > 4 && text[0] == '0' || negative && year == 0 {
		return 0, nil, false
	}
	if negative {
		year = -year
	}
	month, day := 1, 1
	if class != GYear {
		month = field(text, digits, '-')
	}
	if class == Date {
		day = field(text, digits+3, '-')
	}
	if month < 1 || month > 12 || day < 1 || day > 31 {
		return 0, nil, false
	}
	days = xsd.CivilDays(year, month, day)
	return days, text[digits+len("-01-01")-len(omitted[class]):], day <= 28 || days < xsd.CivilDays(year, month+1, 1)
}

func parseZone(text []byte) (Zone, bool) {
	switch {
	case len(text) == 0:
		return NoZone, true
	case string(text) == "Z":
		return UTC, true
	case string(text) == "+00:00":
		return PlusZero, true
	case len(text) != len("+00:00") || text[0] != '+' && text[0] != '-':
		return NoZone, false
	}
	hours, minutes := field(text, 0, text[0]), field(text, 3, ':')
	offset := hours*60 + minutes
	if minutes > 59 || offset == 0 || offset > maxZoneMinutes || offset%15 != 0 {
		return NoZone, false
	}
	if text[0] == '-' {
		return UTC - Zone(offset/15), true
	}
	return UTC + Zone(offset/15), true
}

// field reads a separator and two digits at text[at:]. It returns 100, which no field allows, if they are
// not there.
func field(text []byte, at int, separator byte) int {
	if at+3 > len(text) || text[at] != separator || text[at+1]-'0' > 9 || text[at+2]-'0' > 9 {
		return 100
	}
	return int(text[at+1]-'0')*10 + int(text[at+2]-'0')
}

func appendField(dst []byte, separator byte, n int) []byte {
	return append(dst, separator, '0'+byte(n/10), '0'+byte(n%10))
}

func appendDate(dst []byte, days int64) []byte {
	year, month, day := xsd.CivilDate(days)
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	if year < 1000 {
		dst = append(dst, '0')
	}
	dst = append(strconv.AppendInt(dst, year/100, 10), '0'+byte(year/10%10), '0'+byte(year%10))
	return appendField(appendField(dst, '-', month), '-', day)
}

func appendDateTime(dst []byte, zone Zone, ticks int64, digits int) []byte {
	seconds, fraction := floorDivide(ticks, xsd.Pow10[digits])
	days, seconds := floorDivide(seconds+int64(zone.Minutes())*60, secondsPerDay)
	dst = appendField(appendDate(dst, days), 'T', int(seconds/3600))
	dst = appendField(appendField(dst, ':', int(seconds/60%60)), ':', int(seconds%60))
	return appendZone(appendFraction(dst, fraction, digits), zone)
}

func appendZone(dst []byte, zone Zone) []byte {
	sign, minutes := byte('+'), zone.Minutes()
	switch {
	case zone == NoZone:
		return dst
	case zone == UTC:
		return append(dst, 'Z')
	case zone < UTC:
		sign, minutes = '-', -minutes
	}
	return appendField(appendField(dst, sign, minutes/60), ':', minutes%60)
}

// floorDivide divides by a positive number, and leaves a remainder that is never negative.
func floorDivide(a, b int64) (quotient, remainder int64) {
	quotient = xsd.FloorDiv(a, b)
	return quotient, a - quotient*b
}
