package expr

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
	"github.com/weft/weft/rdf"
)

// value is a term during evaluation. A nil *value is an error or an unbound variable. A value borrows its
// bytes, and only the step that made it writes to it.
type value struct {
	// Value's tag is always set, and the rest of it if typed.
	xsd.Value
	// typed marks a well-typed boolean, number, date, time or duration.
	typed bool
	// spelled says that text is set. Otherwise the spelling is that of id if set, else canonical.
	spelled bool
	id      batch.ID

	qualifier []byte // a language with its direction, or the datatype of termkey.Typed
	text      []byte // for a triple term, its whole key
}

var booleans = [2]value{
	{Value: xsd.Bool(false), typed: true, id: batch.False},
	{Value: xsd.Bool(true), typed: true, id: batch.True},
}

func boolean(b bool) *value { return &booleans[bit(b)] }

func termValue(t rdf.Term) *value { return new(value).setKey([]byte(termkey.Of(t))) }

func (v *value) term() rdf.Term { return termkey.To[rdf.Term](string(v.appendKey(nil))) }

// setText makes v a term that has no typed value.
func (v *value) setText(tag termkey.Tag, qualifier, text []byte) *value {
	v.Tag, v.typed, v.spelled, v.qualifier, v.text = tag, false, true, qualifier, text
	return v
}

func (v *value) setString(text []byte) *value { return v.setText(termkey.String, nil, text) }

// setLiteral makes v a literal of a datatype that has a tag, and finds its value if it has one.
func (v *value) setLiteral(tag termkey.Tag, text []byte) *value {
	if v.setText(tag, nil, text); tag > termkey.String {
		v.Value, v.typed = xsd.Parse(tag, text)
		v.Tag = tag
	}
	return v
}

func (v *value) setKey(key []byte) *value {
	switch tag := termkey.TagOf(key); tag {
	case termkey.None:
		return nil
	case termkey.Triple:
		return v.setText(tag, nil, key)
	case termkey.Lang, termkey.Typed:
		return v.setText(termkey.Split(key))
	case termkey.Blank, termkey.IRI, termkey.String:
		return v.setText(tag, nil, key[1:])
	default:
		return v.setLiteral(tag, key[1:])
	}
}

// setTyped makes v the result of a computation, if that succeeded.
func (v *value) setTyped(x xsd.Value, ok bool) *value {
	if !ok {
		return nil
	}
	v.Value, v.typed, v.spelled, v.id = x, true, false, batch.Unbound
	return v
}

func (v *value) setExact(tag termkey.Tag, d xsd.Decimal) *value {
	v.Value = xsd.Value{}
	v.Tag, v.Exact, v.typed, v.spelled, v.id = tag, d, true, false, batch.Unbound
	return v
}

// read makes v the term of an ID, until the reader's next call.
func (v *value) read(r *dict.Reader, id batch.ID) *value {
	if x, ok := r.HeldDouble(id); ok {
		return v.setTyped(xsd.Value{Tag: termkey.Double, Float: x}, true)
	} else if !id.IsInline() {
		return v.setKey(r.Key(id))
	}
	return v.setInline(id)
}

func (v *value) setInline(id batch.ID) *value {
	class := id.Class()
	v.Value = xsd.Value{}
	v.Tag, v.typed, v.spelled, v.id = inlineTag(class), true, false, id
	switch {
	case class >= batch.Integer:
		v.Exact = xsd.NewDecimal(id.Number(), inlineScale(class))
	case class == batch.Boolean:
		v.Exact = xsd.Uint(id.Payload())
	default:
		zone, ticks := id.Temporal()
		v.Zoned, v.Zone = zone != batch.NoZone, int16(zone.Minutes())
		if scale := inlineScale(class); class.CountsDays() {
			v.Exact = xsd.Int(ticks).Mul(xsd.Int(xsd.SecondsPerDay))
		} else {
			v.Exact = xsd.NewDecimal(ticks+int64(v.Zone)*60*xsd.Pow10[scale], scale)
		}
	}
	return v
}

// inlineTag returns the datatype of a class, or None if the class is not inline.
func inlineTag(class batch.Class) termkey.Tag {
	switch {
	case class.IsInteger():
		return termkey.Integer + termkey.Tag(class-batch.Integer)
	case class.IsDecimal():
		return termkey.Decimal
	case class.IsDateTime():
		return termkey.DateTime
	case class == batch.Boolean:
		return termkey.Boolean
	}
	return class.DayTag()
}

// inlineScale returns the number of digits after the point in a class.
func inlineScale(class batch.Class) int {
	switch {
	case class.IsDecimal():
		return int(class - batch.Decimal)
	case class.IsDateTime():
		return int(class - batch.DateTime)
	}
	return 0
}

// inlineNumber returns the ID of a computed integer or decimal, if its canonical form is inline.
func inlineNumber(tag termkey.Tag, n int64, scale int) (batch.ID, bool) {
	if scale > 0 { // one trailing zero is too common to predict, so it goes without a branch
		tenth := n / 10
		zero := int64(bit(tenth*10 == n))
		n, scale = n+zero*(tenth-n), scale-int(zero)
	}
	for scale > 0 && n%10 == 0 {
		n, scale = n/10, scale-1
	}
	class := batch.Integer
	if tag == termkey.Decimal {
		class = batch.Decimal + batch.Class(scale)
	}
	return batch.Number(class, n), scale <= batch.MaxScale && spread(n) < batch.NumberLimit
}

// appendKey appends the term's key, which is empty for nil.
func (v *value) appendKey(dst []byte) []byte {
	switch {
	case v == nil:
		return dst
	case !v.spelled && v.id != batch.Unbound:
		return v.id.AppendKey(dst)
	case !v.spelled:
		return v.Append(append(dst, byte(v.Tag)))
	case v.Tag == termkey.Triple:
		return append(dst, v.text...)
	case v.Tag == termkey.Lang || v.Tag == termkey.Typed:
		return append(append(termkey.Append(dst, v.Tag, v.qualifier), termkey.Separator), v.text...)
	}
	return termkey.Append(dst, v.Tag, v.text)
}

// lexical returns what STR gives, which only IRIs and literals have. It may use buffer.
func (v *value) lexical(buffer *[]byte) ([]byte, bool) {
	if v == nil || v.Tag == termkey.Blank || v.Tag == termkey.Triple {
		return nil, false
	}
	if v.spelled {
		return v.text, true
	}
	*buffer = v.appendKey((*buffer)[:0])
	return (*buffer)[1:], true
}

// isString reports whether v is a string, with or without a language.
func (v *value) isString() bool { return v.Tag == termkey.String || v.Tag == termkey.Lang }
