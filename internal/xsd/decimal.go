package xsd

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// MaxDigits bounds the digits of an integer, a decimal, a year or a count of seconds, so that no single
// operation takes long. A longer literal has no value, and a longer result is an error.
const MaxDigits = 10_000

// Decimal is an exact number, coefficient / 10^scale. The zero Decimal is 0. Operations never change
// their operands, and allocate only when a coefficient leaves the range of an int64.
type Decimal struct {
	small int64    // the coefficient unless large is set; never math.MinInt64
	large *big.Int // nil whenever small can hold it
	scale int      // never negative
}

// Pow10 holds the powers of ten that an int64 can.
var Pow10 = [...]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// NewDecimal returns coefficient / 10^scale, for a scale that is not negative.
func NewDecimal(coefficient int64, scale int) Decimal {
	if coefficient == math.MinInt64 {
		return Decimal{large: big.NewInt(coefficient), scale: scale}
	}
	return Decimal{small: coefficient, scale: scale}
}

// Int returns an integer as a Decimal.
func Int(n int64) Decimal { return NewDecimal(n, 0) }

// Uint returns an unsigned integer as a Decimal.
func Uint(n uint64) Decimal {
	if n > math.MaxInt64 {
		return Decimal{large: new(big.Int).SetUint64(n)}
	}
	return Decimal{small: int64(n)}
}

func fromBig(coefficient *big.Int, scale int) Decimal {
	if coefficient.IsInt64() {
		return NewDecimal(coefficient.Int64(), scale)
	}
	return Decimal{large: coefficient, scale: scale}
}

// parseUnsigned reads digits with at most one point among them, and at least one digit.
func parseUnsigned(text []byte) (Decimal, bool) {
	whole, fraction, _ := bytes.Cut(text, []byte{'.'})
	if len(whole)+len(fraction) == 0 || countDigits(whole) < len(whole) || countDigits(fraction) < len(fraction) {
		return Decimal{}, false
	}
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	switch n := len(whole) + len(fraction); {
	case n < len(Pow10):
		return Decimal{small: atoi(whole)*Pow10[len(fraction)] + atoi(fraction), scale: len(fraction)}, true
	case n > MaxDigits:
		return Decimal{}, false
	}
	coefficient, _ := new(big.Int).SetString(string(whole)+string(fraction), 10)
	return fromBig(coefficient, len(fraction)), true
}

func parseDecimal(text []byte) (Decimal, bool) {
	text, negative := cutSign(text)
	d, ok := parseUnsigned(text)
	if negative {
		d = d.Neg()
	}
	return d, ok
}

// ParseExact reads what [Decimal.Append] has written, however many digits that is.
func ParseExact(text []byte) Decimal {
	if d, ok := parseDecimal(text); ok {
		return d
	}
	whole, fraction, _ := bytes.Cut(text, []byte{'.'})
	coefficient, _ := new(big.Int).SetString(string(whole)+string(fraction), 10)
	return fromBig(coefficient, len(fraction))
}

func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '+' || text[0] == '-') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

// countDigits returns the number of digits that text starts with.
func countDigits(text []byte) int {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

func atoi(digits []byte) (n int64) {
	for _, c := range digits {
		n = n*10 + int64(c-'0')
	}
	return n
}

// Small returns the coefficient and the scale, if the coefficient fits.
func (d Decimal) Small() (coefficient int64, scale int, ok bool) {
	return d.small, d.scale, d.large == nil
}

// Clamp returns the integer from -limit to limit that is nearest to the floor of d.
func (d Decimal) Clamp(limit int64) int64 {
	if d = d.Floor(); d.large != nil {
		return int64(d.large.Sign()) * limit
	}
	return max(-limit, min(d.small, limit))
}

// bigAt returns the coefficient at a scale no less than d's. The caller must not change it.
func (d Decimal) bigAt(scale int) *big.Int {
	n := d.large
	if n == nil {
		n = big.NewInt(d.small)
	}
	if scale == d.scale {
		return n
	}
	power := bigPow10(scale - d.scale)
	return power.Mul(power, n)
}

func bigPow10(n int) *big.Int {
	if n < len(Pow10) {
		return big.NewInt(Pow10[n])
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

func (d Decimal) smallAt(scale int) (int64, bool) {
	if scale == d.scale {
		return d.small, d.large == nil
	}
	if d.large != nil || scale-d.scale >= len(Pow10) {
		return 0, false
	}
	return MulInt64(d.small, Pow10[scale-d.scale])
}

// align returns the coefficients of two numbers at one scale, if both fit.
func align(d, e Decimal) (a, b int64, scale int, ok bool) {
	scale = max(d.scale, e.scale)
	a, okA := d.smallAt(scale)
	b, okB := e.smallAt(scale)
	return a, b, scale, okA && okB
}

// AddInt64 returns a + b and whether it fits.
func AddInt64(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum^a)&(sum^b) >= 0
}

// MulInt64 returns a * b and whether its magnitude fits.
func MulInt64(a, b int64) (int64, bool) {
	hi, lo := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, hi|lo>>63 == 0
}

func magnitude(n int64) uint64 { return uint64((n ^ n>>63) - n>>63) }

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int {
	if d.large != nil {
		return d.large.Sign()
	}
	return cmp.Compare(d.small, 0)
}

// Cmp returns the sign of d - e.
func (d Decimal) Cmp(e Decimal) int {
	if d.scale == e.scale && d.large == nil && e.large == nil {
		return cmp.Compare(d.small, e.small)
	}
	a, b, scale, ok := align(d, e)
	switch {
	case ok:
		return cmp.Compare(a, b)
	case d.Sign() != e.Sign() || d.Sign() == 0:
		return cmp.Compare(d.Sign(), e.Sign())
	case d.large == nil && e.large == nil: // the one of lesser scale overflowed, so it is farther from zero
		return d.Sign() * cmp.Compare(e.scale, d.scale)
	}
	return d.bigAt(scale).Cmp(e.bigAt(scale))
}

// Neg returns -d.
func (d Decimal) Neg() Decimal {
	if d.large != nil {
		return Decimal{large: new(big.Int).Neg(d.large), scale: d.scale}
	}
	return Decimal{small: -d.small, scale: d.scale}
}

// Abs returns the magnitude of d.
func (d Decimal) Abs() Decimal {
	if d.Sign() < 0 {
		return d.Neg()
	}
	return d
}

// Add returns d + e.
func (d Decimal) Add(e Decimal) Decimal {
	a, b, scale, ok := align(d, e)
	if sum, fits := AddInt64(a, b); ok && fits {
		return NewDecimal(sum, scale)
	}
	return fromBig(new(big.Int).Add(d.bigAt(scale), e.bigAt(scale)), scale)
}

// Sub returns d - e.
func (d Decimal) Sub(e Decimal) Decimal { return d.Add(e.Neg()) }

// Mul returns d * e.
func (d Decimal) Mul(e Decimal) Decimal {
	if product, ok := MulInt64(d.small, e.small); ok && d.large == nil && e.large == nil {
		return Decimal{small: product, scale: d.scale + e.scale}
	}
	return fromBig(new(big.Int).Mul(d.bigAt(d.scale), e.bigAt(e.scale)), d.scale+e.scale)
}

// DivMod returns the floor of d / n and what remains, for a positive n.
func (d Decimal) DivMod(n int64) (quotient, remainder Decimal) {
	a, b, scale, ok := align(d, Decimal{small: n})
	if !ok {
		q, r := new(big.Int).DivMod(d.bigAt(scale), Int(n).bigAt(scale), new(big.Int))
		return fromBig(q, 0), fromBig(r, scale)
	}
	q, r := a/b, a%b
	if r < 0 {
		q, r = q-1, r+b
	}
	return Decimal{small: q}, Decimal{small: r, scale: scale}
}

// Floor returns the greatest integer that is not above d.
func (d Decimal) Floor() Decimal {
	if d.scale > 0 {
		d, _ = d.DivMod(1)
	}
	return d
}

// Ceil returns the least integer that is not below d.
func (d Decimal) Ceil() Decimal { return d.Neg().Floor().Neg() }

// Round returns the nearest integer, and the greater of two.
func (d Decimal) Round() Decimal { return d.Add(NewDecimal(5, 1)).Floor() }

func (d Decimal) truncate() Decimal {
	if d.Sign() < 0 {
		return d.Ceil()
	}
	return d.Floor()
}

// Trim returns the same number at its least scale.
func (d Decimal) Trim() Decimal {
	if d.large == nil {
		for d.scale > 0 && d.small%10 == 0 {
			d.small /= 10
			d.scale--
		}
		return d
	}
	if d.scale == 0 || d.large.Bit(0) == 1 {
		return d
	}
	digits := d.large.Append(nil, 10)
	zeros := min(d.scale, len(digits)-len(bytes.TrimRight(digits, "0")))
	return fromBig(new(big.Int).Quo(d.large, bigPow10(zeros)), d.scale-zeros)
}

// digits returns the length of the coefficient.
func (d Decimal) digits() int {
	if d.large != nil {
		return len(new(big.Int).Abs(d.large).Text(10))
	}
	n := magnitude(d.small)
	length := bits.Len64(n) * 1233 >> 12 // log10(2) is just over 1233/4096
	if n >= uint64(Pow10[length]) {
		length++
	}
	return length
}

// withinLimit reports whether d has at most MaxDigits digits.
func (d Decimal) withinLimit() bool {
	if d.scale <= MaxDigits && (d.large == nil || d.large.BitLen() <= 3*MaxDigits) {
		return true
	}
	d = d.Trim()
	return max(d.scale, d.digits()) <= MaxDigits
}

// Float64 returns the nearest float64.
func (d Decimal) Float64() float64 {
	if d.large == nil && d.scale < len(Pow10) && magnitude(d.small) <= 1<<53 {
		return float64(d.small) / float64(Pow10[d.scale]) // both are exact, so this rounds once
	}
	var buf [48]byte
	f, _ := strconv.ParseFloat(string(d.Append(buf[:0])), 64) // out of range gives an infinity
	return f
}

// Append appends the canonical form: no leading or trailing zeros, and no point in an integer.
func (d Decimal) Append(dst []byte) []byte {
	d = d.Trim()
	if d.Sign() < 0 {
		dst, d = append(dst, '-'), d.Neg()
	}
	var buf [20]byte
	digits := strconv.AppendInt(buf[:0], d.small, 10)
	if d.large != nil {
		digits = d.large.Append(nil, 10)
	}
	whole := len(digits) - d.scale
	switch {
	case d.scale == 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}
