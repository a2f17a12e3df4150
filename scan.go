package weft

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"time"

	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
	"github.com/weft/weft/rdf"
)

// Scan copies the current row into dest, which has a pointer for each column, or nil to skip one.
//
//	*rdf.Term                 any term; the zero Term if unbound
//	*string, *[]byte          an IRI, a blank node's label or a literal's text
//	*bool                     xsd:boolean
//	*int, *uint8, ...         an integer, or a decimal with no fraction, that fits
//	*big.Int                  the same, of any size
//	*big.Rat                  an integer or a decimal, exactly
//	*float64, *float32        any number, rounded
//	*time.Time                xsd:dateTime or xsd:date, to the nanosecond; in UTC if it has no zone
//	*time.Duration            a duration without years or months, to the nanosecond
//	encoding.TextUnmarshaler  what it makes of the text
//	**T                       as *T, but nil if unbound
//
// Types defined on the basic ones work like them. Anything else is an error, as is an unbound value
// except where the table says.
//
// Terms and strings share their memory with neighbouring rows. To keep a few from a large result without
// keeping those, copy them with [rdf.Term.Clone] or [strings.Clone].
func (r *Rows) Scan(dest ...any) error {
	if r.block == nil {
		return errors.New("scan: there is no current row")
	}
	if len(dest) != len(r.head.Vars) {
		return fmt.Errorf("scan: %d destinations for %d columns", len(dest), len(r.head.Vars))
	}
	for c := range dest {
		key := r.block.key(r.row, c)
		if err := scan(key, dest[c]); err != nil {
			value := "it is unbound"
			if key != "" {
				value = fmt.Sprintf("%.200s", termkey.To[rdf.Term](key))
			}
			return fmt.Errorf("scan ?%s into %T: %s: %w", r.head.Vars[c], dest[c], value, err)
		}
	}
	return nil
}

var (
	errUnbound  = errors.New("use a pointer to a pointer, or an rdf.Term")
	errMismatch = errors.New("wrong kind of value")
	errIllTyped = errors.New("the text is not valid for its datatype")
	errRange    = errors.New("out of range")
)

func scan(key string, dest any) error {
	if dest == nil {
		return nil
	}
	pointer := reflect.ValueOf(dest)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return errors.New("the destination is not a pointer to something")
	}
	if term, ok := dest.(*rdf.Term); ok {
		*term = termkey.To[rdf.Term](key)
		return nil
	}
	target := pointer.Elem()
	switch {
	case target.Kind() == reflect.Pointer:
		return scanOptional(key, target)
	case key == "":
		return errUnbound
	case termkey.TagOf(key) == termkey.Triple:
		return errMismatch
	}
	tag, _, text := termkey.Split(key)
	switch dest := dest.(type) {
	case *[]byte:
		*dest = []byte(text)
		return nil
	case *big.Int:
		return scanBigInt(tag, text, dest)
	case *big.Rat:
		return scanRat(tag, text, dest)
	case *time.Time:
		return scanTime(tag, text, dest)
	case *time.Duration:
		return scanDuration(tag, text, dest)
	case encoding.TextUnmarshaler:
		return dest.UnmarshalText([]byte(text))
	default:
		return scanBasic(tag, text, target)
	}
}

func scanOptional(key string, target reflect.Value) error {
	if key == "" {
		target.SetZero()
		return nil
	}
	fresh := reflect.New(target.Type().Elem())
	if err := scan(key, fresh.Interface()); err != nil {
		return err
	}
	target.Set(fresh)
	return nil
}

func scanBasic(tag termkey.Tag, text string, target reflect.Value) error {
	switch {
	case target.Kind() == reflect.String:
		target.SetString(text)
		return nil
	case target.Kind() == reflect.Bool:
		v, err := valueOf(tag, text, tag == termkey.Boolean)
		if err == nil {
			target.SetBool(v.Exact.Sign() != 0)
		}
		return err
	case target.CanInt() || target.CanUint():
		return scanInteger(tag, text, target)
	case target.CanFloat():
		return scanFloat(tag, text, target)
	default:
		return errors.New("the destination's type is not supported")
	}
}

// valueOf parses a literal if its datatype suits the destination.
func valueOf(tag termkey.Tag, text string, suits bool) (xsd.Value, error) {
	if !suits {
		return xsd.Value{}, errMismatch
	}
	v, ok := xsd.Parse(tag, []byte(text))
	if !ok {
		return v, errIllTyped
	}
	return v, nil
}

func isExact(tag termkey.Tag) bool { return tag == termkey.Decimal || tag.IsInteger() }

func integerOf(tag termkey.Tag, text string) (xsd.Decimal, error) {
	v, err := valueOf(tag, text, isExact(tag))
	if err == nil && tag == termkey.Decimal && v.Exact.Floor().Cmp(v.Exact) != 0 {
		err = errors.New("not a whole number")
	}
	return v.Exact.Trim(), err
}

func scanInteger(tag termkey.Tag, text string, target reflect.Value) error {
	d, err := integerOf(tag, text)
	if err != nil {
		return err
	}
	if n, _, small := d.Small(); small && target.CanInt() && !target.OverflowInt(n) {
		target.SetInt(n)
		return nil
	}
	switch n := ratOf(d).Num(); {
	case target.CanInt() && n.IsInt64() && !target.OverflowInt(n.Int64()):
		target.SetInt(n.Int64())
	case target.CanUint() && n.IsUint64() && !target.OverflowUint(n.Uint64()):
		target.SetUint(n.Uint64())
	default:
		return errRange
	}
	return nil
}

func scanFloat(tag termkey.Tag, text string, target reflect.Value) error {
	v, err := valueOf(tag, text, tag.IsNumeric())
	if err != nil {
		return err
	}
	f := v.FloatAs(termkey.Double)
	if target.OverflowFloat(f) || isExact(tag) && math.IsInf(f, 0) {
		return errRange
	}
	target.SetFloat(f)
	return nil
}

func ratOf(d xsd.Decimal) *big.Rat {
	if n, scale, small := d.Small(); small && scale == 0 {
		return new(big.Rat).SetInt64(n)
	}
	r, _ := new(big.Rat).SetString(string(d.Append(nil))) // a canonical decimal always parses
	return r
}

func scanBigInt(tag termkey.Tag, text string, dest *big.Int) error {
	d, err := integerOf(tag, text)
	if err == nil {
		dest.Set(ratOf(d).Num())
	}
	return err
}

func scanRat(tag termkey.Tag, text string, dest *big.Rat) error {
	v, err := valueOf(tag, text, isExact(tag))
	if err == nil {
		dest.Set(ratOf(v.Exact))
	}
	return err
}

var nanosPerSecond = xsd.Int(int64(time.Second))

func scanTime(tag termkey.Tag, text string, dest *time.Time) error {
	v, err := valueOf(tag, text, tag == termkey.DateTime || tag == termkey.DateTimeStamp || tag == termkey.Date)
	if err != nil {
		return err
	}
	const limit = 1 << 62 // seconds, with room for package time's own epoch
	instant := v.Instant()
	seconds := instant.Clamp(limit)
	if seconds == limit || seconds == -limit {
		return errRange
	}
	zone := time.UTC
	if v.Zone != 0 {
		zone = time.FixedZone("", int(v.Zone)*60)
	}
	*dest = time.Unix(seconds, instant.Sub(instant.Floor()).Mul(nanosPerSecond).Clamp(limit)).In(zone)
	return nil
}

func scanDuration(tag termkey.Tag, text string, dest *time.Duration) error {
	v, err := valueOf(tag, text, xsd.Family(tag) == xsd.Family(termkey.Duration))
	if err != nil {
		return err
	}
	if v.Months != 0 {
		return errors.New("years and months have no fixed length")
	}
	nanos := ratOf(v.Exact.Mul(nanosPerSecond))
	whole := new(big.Int).Quo(nanos.Num(), nanos.Denom())
	if !whole.IsInt64() {
		return errRange
	}
	*dest = time.Duration(whole.Int64())
	return nil
}
