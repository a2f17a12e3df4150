package batch

import (
	"math"
	"strconv"

	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

// Inline returns the ID of a key if that ID alone gives the key back. Only well-typed literals are inline,
// and only in one spelling: no plus sign, no leading zero, no negative zero.
func Inline(key []byte) (ID, bool) {
	if len(key) < 2 || termkey.Tag(key[0]) < termkey.Boolean {
		return Unbound, false
	}
	return inlineLiteral(termkey.Tag(key[0]), key[1:])
}

func inlineLiteral(tag termkey.Tag, text []byte) (ID, bool) {
	switch {
	case tag.IsInteger():
		n, scale, ok := parseNumber(text)
		if bounds := integerBounds[tag]; ok && scale == 0 && bounds.min <= n && n <= bounds.max {
			return Number(Integer+Class(tag-termkey.Integer), n), true
		}
	case tag == termkey.Decimal:
		if n, scale, ok := parseNumber(text); ok {
			return Number(Decimal+Class(scale), n), true
		}
	case tag == termkey.DateTime:
		return inlineDateTime(text)
	case tag == termkey.Date:
		return inlineDate(Date, text)
	case tag == termkey.GYear:
		return inlineDate(GYear, text)
	case tag == termkey.GYearMonth:
		return inlineDate(GYearMonth, text)
	case tag == termkey.Boolean && string(text) == "true":
		return True, true
	case tag == termkey.Boolean && string(text) == "false":
		return False, true
	}
	return Unbound, false
}

// Twin returns the inline ID that has a value however that was spelled, or Unbound if there is none. Any integer's is an
// xsd:integer. That of a dateTime leaves out what is less than a millisecond.
func Twin(v xsd.Value) ID {
	if v.Tag.IsInteger() {
		v.Tag = termkey.Integer
	} else if xsd.Family(v.Tag) == termkey.DateTime {
		millis := v.Exact.Mul(xsd.Int(xsd.Pow10[MaxFraction])).Floor()
		v.Tag, v.Exact = termkey.DateTime, millis.Mul(xsd.NewDecimal(1, MaxFraction))
	}
	var key [48]byte
	id, _ := Inline(v.Append(append(key[:0], byte(v.Tag))))
	return id
}

// AppendKey appends the key of an inline ID.
func (id ID) AppendKey(dst []byte) []byte {
	switch class := id.Class(); {
	case class.IsInteger():
		return strconv.AppendInt(append(dst, byte(termkey.Integer)+byte(class-Integer)), id.Number(), 10)
	case class.IsDecimal():
		return appendDecimal(append(dst, byte(termkey.Decimal)), id.Number(), int(class-Decimal))
	case class.IsDateTime():
		zone, ticks := id.Temporal()
		return appendDateTime(append(dst, byte(termkey.DateTime)), zone, ticks, int(class-DateTime))
	case class.CountsDays():
		zone, days := id.Temporal()
		dst = appendDate(append(dst, byte(class.DayTag())), days)
		return appendZone(dst[:len(dst)-len(omitted[class])], zone)
	default:
		return strconv.AppendBool(append(dst, byte(termkey.Boolean)), id == True)
	}
}

var integerBounds = [termkey.TagCount]struct{ min, max int64 }{
	termkey.Integer:            {math.MinInt64, math.MaxInt64},
	termkey.Long:               {math.MinInt64, math.MaxInt64},
	termkey.Int:                {math.MinInt32, math.MaxInt32},
	termkey.Short:              {math.MinInt16, math.MaxInt16},
	termkey.Byte:               {math.MinInt8, math.MaxInt8},
	termkey.NonNegativeInteger: {0, math.MaxInt64},
	termkey.PositiveInteger:    {1, math.MaxInt64},
	termkey.NonPositiveInteger: {math.MinInt64, 0},
	termkey.NegativeInteger:    {math.MinInt64, -1},
	termkey.UnsignedLong:       {0, math.MaxInt64},
	termkey.UnsignedInt:        {0, math.MaxUint32},
	termkey.UnsignedShort:      {0, math.MaxUint16},
	termkey.UnsignedByte:       {0, math.MaxUint8},
}

// parseNumber reads -?(0|[1-9][0-9]*)(\.[0-9]+)? as its digits and how many of them follow the point.
func parseNumber(text []byte) (n int64, scale int, ok bool) {
	negative := text[0] == '-'
	if negative {
		text = text[1:]
	}
	n, whole := scanDigits(0, text)
	if whole == 0 || whole > 1 && text[0] == '0' {
		return 0, 0, false
	}
	if rest := text[whole:]; len(rest) > 0 {
		n, scale = scanDigits(n, rest[1:])
		if rest[0] != '.' || scale == 0 || scale != len(rest)-1 || scale > MaxScale {
			return 0, 0, false
		}
	}
	if negative {
		return -n, scale, 0 < n && n <= NumberLimit
	}
	return n, scale, n < NumberLimit
}

// scanDigits extends n by the digits that text starts with, and counts them. It stops once n is too large
// to be inline, so n never overflows.
func scanDigits(n int64, text []byte) (value int64, count int) {
	for ; count < len(text) && text[count]-'0' <= 9 && n <= NumberLimit; count++ {
		n = n*10 + int64(text[count]-'0')
	}
	return n, count
}

func appendDecimal(dst []byte, n int64, scale int) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	unit := xsd.Pow10[scale]
	return appendFraction(strconv.AppendInt(dst, n/unit, 10), n%unit, scale)
}

// appendFraction appends a point and n in so many digits, or nothing if that is none.
func appendFraction(dst []byte, n int64, digits int) []byte {
	if digits == 0 {
		return dst
	}
	point := len(dst)
	dst = strconv.AppendInt(dst, xsd.Pow10[digits]+n, 10) // the leading 1 keeps the zeros
	dst[point] = '.'
	return dst
}
