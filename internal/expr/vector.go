package expr

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

// vector holds a value of one type for each row of a frame. Rows of any other type, and those that would
// overflow, are flagged as open and left to a later method. Kernels work in place on their first operand.
type vector struct {
	vectorType

	// ints has coefficients at one scale, or instants. No coefficient is beyond ±2^bits.
	ints        []int64
	scale, bits int
	floats      []float64

	flags []uint8
	some  uint8 // includes the flags of every row

	twins []batch.ID // scratch
}

type vectorType struct {
	// tag is Decimal for integers and decimals, else Double, Float or that of inline dates or times.
	tag   termkey.Tag
	zoned bool // of dates and times
}

// A row's flags. An operation on two rows has the flags of both.
const (
	fractional = 1 << iota // an xsd:decimal, not an xsd:integer; a dateTime that may be up to a millisecond later
	open                   // its value is not in the vector
	failed                 // an error, even if also open
)

var openMarks = setOf[uint8](open, open|fractional)

const (
	// maxBits leaves room for one addition.
	maxBits      = 61
	inlineBits   = 55
	mantissaBits = 53
)

func exactTag(flags uint8) termkey.Tag { return termkey.Integer - termkey.Tag(flags&fractional) }

func hasVector(tag termkey.Tag) bool {
	return tag.IsNumeric() || tag == termkey.DateTime || tag == termkey.Date || tag == termkey.GYear || tag == termkey.GYearMonth
}

func (v *vector) isTemporal() bool { return xsd.IsTemporal(v.tag) }

// reset makes v a vector of n rows that all have the same flags, and any values.
func (v *vector) reset(env *Env, tag termkey.Tag, n int, flags uint8) *vector {
	v.tag, v.zoned, v.scale, v.bits, v.some = tag, false, 0, 0, flags
	if xsd.IsFloating(tag) {
		resize(env, &v.floats, n)
	} else {
		resize(env, &v.ints, n)
	}
	fill(resize(env, &v.flags, n), flags)
	return v
}

func (v *vector) flag(i int, flags uint8) {
	v.flags[i] |= flags
	v.some |= flags
}

// exclude flags a row whose ID does not belong in the vector.
func (v *vector) exclude(i int, id batch.ID) { v.flag(i, open<<bit(id == batch.Unbound)) }

func (v *vector) openAll() {
	for i := range v.flags {
		v.flags[i] |= open
	}
	v.some |= open
}

func (v *vector) mergeFlags(other *vector) {
	if other.some == 0 {
		return
	}
	v.some |= other.some
	to, from := v.flags, other.flags
	for ; len(to) >= 8 && len(from) >= 8; to, from = to[8:], from[8:] {
		binary.LittleEndian.PutUint64(to, binary.LittleEndian.Uint64(to)|binary.LittleEndian.Uint64(from))
	}
	for i := range to {
		to[i] |= from[i]
	}
}

// spread has the highest bit of n's magnitude, or one less for a negative power of two.
func spread(n int64) uint64 { return uint64(n ^ n>>63) }

// limit opens the rows that are beyond ±2^most.
func (v *vector) limit(most int) {
	if v.bits <= most {
		return
	}
	var all uint64
	for i, n := range v.ints {
		if spread(n)>>(most&63) != 0 {
			v.ints[i], n = 0, 0
			v.flag(i, open)
		}
		all |= spread(n)
	}
	v.bits = bits.Len64(all)
}

// rescale raises the scale.
func (v *vector) rescale(scale int) {
	if scale == v.scale {
		return
	}
	factor := xsd.Pow10[scale-v.scale]
	growth := bits.Len64(uint64(factor))
	v.limit(maxBits - growth)
	for i := range v.ints {
		v.ints[i] *= factor
	}
	v.scale, v.bits = scale, v.bits+growth
}

// promote converts numbers to a floating type that is no narrower than theirs.
func (v *vector) promote(env *Env, tag termkey.Tag) {
	if v.tag == termkey.Decimal {
		v.limit(mantissaBits)
		floats, unit := resize(env, &v.floats, len(v.ints)), float64(xsd.Pow10[v.scale])
		for i, n := range v.ints {
			floats[i] = float64(n) / unit
		}
		v.tag = tag
		v.narrow()
	}
	v.tag = tag
}

// narrow rounds the values of a vector of floats to single precision.
func (v *vector) narrow() {
	if v.tag == termkey.Float {
		mapAll(v.floats, func(f float64) float64 { return xsd.Narrow(termkey.Float, f) })
	}
}

// unify brings two vectors to one type and scale, if they have one.
func unify(env *Env, a, b *vector) bool {
	switch tag := xsd.Promote(a.tag, b.tag); {
	case a.isTemporal() || b.isTemporal():
		return a.vectorType == b.vectorType
	case xsd.IsFloating(tag):
		a.promote(env, tag)
		b.promote(env, tag)
	default:
		a.rescale(max(a.scale, b.scale))
		b.rescale(a.scale)
	}
	return true
}

// inlineTwins is for a use of some IDs that cares only for their values.
func inlineTwins(env *Env, buffer *[]batch.ID, ids []batch.ID) []batch.ID {
	return env.Terms.Dict().InlineTwins(ids, func(n int) []batch.ID { return resize(env, buffer, n) })
}

// loadIDs fills v with the type of the first ID that has a vector.
func (v *vector) loadIDs(env *Env, ids []batch.ID) *vector {
	d := env.Terms.Dict()
	doubles := d.Floats()
	given := ids
	ids = inlineTwins(env, &v.twins, ids)
	for _, id := range ids {
		switch class := id.Class(); {
		case class >= batch.Integer:
			return v.loadExact(env, ids, class)
		case class >= batch.Date:
			return v.loadInstants(env, ids, id, bit(&ids[0] != &given[0])*fractional)
		case doubles.Contains(id) && d.TagRange(termkey.Double).Contains(id):
			return v.loadFloats(env, ids, termkey.Double)
		case doubles.Contains(id):
			return v.loadFloats(env, ids, termkey.Float)
		}
		if _, held := env.Terms.HeldDouble(id); held {
			return v.loadFloats(env, ids, termkey.Double)
		}
	}
	return v.loadMixed(env, ids)
}

// loadExact bets that all the IDs have one class. An ID of another shows as a number that is too large.
func (v *vector) loadExact(env *Env, ids []batch.ID, class batch.Class) *vector {
	v.reset(env, termkey.Decimal, len(ids), bit(class.IsDecimal())*fractional)
	zero, ints := batch.Number(class, 0), v.ints[:len(ids)]
	var all uint64
	for i, id := range ids {
		ints[i] = int64(id - zero)
		all |= spread(int64(id - zero))
	}
	if v.scale, v.bits = inlineScale(class), bits.Len64(all); v.bits > inlineBits {
		return v.loadMixed(env, ids)
	}
	return v
}

const classCount = 64

// conversion says how to bring the IDs of one class to a vector's scale.
type conversion struct {
	factor int64
	limit  uint64 // the numbers that spread less than this have room
	flags  uint8
}

// conversions holds, for each scale, the conversion of each class. Only numbers have a limit above zero.
var conversions = func() (tables [batch.MaxScale + 1][classCount]conversion) {
	for scale := range tables {
		for class := batch.Integer; class <= batch.Decimal+batch.Class(scale); class++ {
			factor := xsd.Pow10[scale-inlineScale(class)]
			tables[scale][class] = conversion{factor, 1 << maxBits / uint64(factor), bit(class.IsDecimal()) * fractional}
		}
	}
	return tables
}()

// classesOf returns a set with a bit for each class among the IDs.
func classesOf(ids []batch.ID) (classes uint64) {
	for _, id := range ids {
		classes |= 1 << (id.Class() % classCount)
	}
	return classes
}

// greatestScale returns the greatest scale of the decimals in a set of classes.
func greatestScale(classes uint64) int { return max(0, bits.Len64(classes>>batch.Decimal)-1) }

func (v *vector) loadMixed(env *Env, ids []batch.ID) *vector {
	classes := classesOf(ids)
	v.reset(env, termkey.Decimal, len(ids), bit(classes>>batch.Decimal != 0)*fractional)
	v.scale = greatestScale(classes)
	table, ints, flags := &conversions[v.scale], v.ints[:len(ids)], v.flags[:len(ids)]
	var all uint64
	for i, id := range ids {
		c, n := &table[id.Class()%classCount], id.Number()
		if flags[i] = c.flags; spread(n) >= c.limit {
			n = 0
			v.exclude(i, id)
		}
		n *= c.factor
		ints[i] = n
		all |= spread(n)
	}
	v.bits = bits.Len64(all)
	return v
}

func (v *vector) loadFloats(env *Env, ids []batch.ID, tag termkey.Tag) *vector {
	d := env.Terms.Dict()
	section, floats := d.TagRange(tag), v.reset(env, tag, len(ids), 0).floats[:len(ids)]
	d.ReadFloats(ids, floats)
	for i, id := range ids {
		if section.Contains(id) && !math.IsNaN(floats[i]) { // only its key tells NaN from an ill-typed literal
			continue
		}
		var held bool
		if floats[i], held = env.Terms.HeldDouble(id); !held || tag != termkey.Double {
			v.exclude(i, id)
		}
	}
	return v
}

// instant places an inline date, month or year, in minutes, or dateTime, in milliseconds, on the time line. Its tag is
// None for any other ID.
func instant(id batch.ID) (tag termkey.Tag, zoned bool, at int64) {
	zone, ticks := id.Temporal()
	if digits := id.Class() - batch.DateTime; digits <= batch.MaxFraction {
		return termkey.DateTime, zone != batch.NoZone, ticks * xsd.Pow10[batch.MaxFraction-digits]
	}
	return id.Class().DayTag(), zone != batch.NoZone, ticks*24*60 - int64(zone.Minutes())
}

func (v *vector) loadInstants(env *Env, ids []batch.ID, model batch.ID, flags uint8) *vector {
	tag, zoned, _ := instant(model)
	v.reset(env, tag, len(ids), flags).zoned = zoned
	for i, id := range ids {
		rowTag, rowZoned, at := instant(id)
		if v.ints[i] = at; rowTag != tag || rowZoned != zoned {
			v.exclude(i, id)
		}
	}
	return v
}

// number is one row of a vector, in a form that a memo can hold. With a fifth field the compiler would not keep it in registers.
type number struct {
	vectorType   // Its tag is None unless the row has a value.
	flags, scale uint8
	word         int64 // a coefficient, an instant, or the bits of a float64
}

func floatNumber(tag termkey.Tag, f float64) number {
	return number{vectorType: vectorType{tag: tag}, word: int64(math.Float64bits(f))}
}

func numberOf(v *value) number {
	switch {
	case v == nil:
		return number{flags: failed}
	case !v.typed:
	case xsd.IsFloating(v.Tag):
		return floatNumber(v.Tag, v.Float)
	case v.Tag.IsNumeric():
		if n, scale, ok := v.Exact.Small(); ok && scale <= batch.MaxScale {
			return number{vectorType{tag: termkey.Decimal}, bit(v.Tag == termkey.Decimal) * fractional, uint8(scale), n}
		}
	case hasVector(v.Tag):
		if id := batch.Twin(v.Value); id != batch.Unbound {
			tag, zoned, at := instant(id)
			_, scale, _ := v.Exact.Small()
			return number{vectorType: vectorType{tag, zoned}, flags: bit(scale > batch.MaxFraction) * fractional, word: at}
		}
	}
	return number{flags: open}
}

// loadConstant fills v with n copies of a number.
func (v *vector) loadConstant(env *Env, x number, n int) *vector {
	if x.tag == termkey.None {
		x.tag = termkey.Decimal
	}
	if v.reset(env, x.tag, n, x.flags); xsd.IsFloating(x.tag) {
		fill(v.floats, math.Float64frombits(uint64(x.word)))
		return v
	}
	fill(v.ints, x.word)
	v.zoned, v.scale, v.bits = x.zoned, int(x.scale), bits.Len64(spread(x.word))
	v.limit(maxBits)
	return v
}

// loadAlike is loadNumbers for integers or decimals that all have the type and scale of a model, and reports whether they do.
func (v *vector) loadAlike(numbers []number, model number) bool {
	ints, flags := v.ints[:len(numbers)], v.flags[:len(numbers)]
	var all uint64
	var some uint8
	for i, x := range numbers {
		if x.tag != model.tag || x.scale != model.scale {
			return false
		}
		ints[i], flags[i], all, some = x.word, x.flags, all|spread(x.word), some|x.flags
	}
	v.some, v.bits = some, bits.Len64(all)
	v.limit(maxBits)
	return true
}

// loadNumbers fills v with the type of the first row that has a value.
func (v *vector) loadNumbers(env *Env, numbers []number) *vector {
	var model number
	for _, x := range numbers {
		if model.tag == termkey.None {
			model.vectorType = x.vectorType
		}
		model.scale = max(model.scale, x.scale)
	}
	if v.loadConstant(env, model, len(numbers)); v.tag == termkey.Decimal && v.loadAlike(numbers, model) {
		return v
	}
	for i, x := range numbers {
		fits := x.vectorType == v.vectorType
		switch {
		case !fits:
		case xsd.IsFloating(v.tag):
			v.floats[i] = math.Float64frombits(uint64(x.word))
		case v.isTemporal():
			v.ints[i] = x.word
		default:
			v.ints[i], fits = xsd.MulInt64(x.word, xsd.Pow10[model.scale-x.scale])
		}
		v.flag(i, x.flags|bit(!fits)*open)
	}
	if v.tag == termkey.Decimal {
		v.bits = 64
		v.limit(maxBits)
	}
	return v
}
