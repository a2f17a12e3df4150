package exec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// Operators travel as their exported fields, from which narrowing makes the rest again. Package gob would lose which
// pointers are equal, and takes longer to describe these types than a small query takes to run.

// travellers are the types that an interface may hold. An operator of any other stays on the coordinator.
var travellers = []reflect.Type{
	reflect.TypeFor[*Scan](), reflect.TypeFor[*Values](), reflect.TypeFor[*Transfer](), reflect.TypeFor[*Union](),
	reflect.TypeFor[*Spread](), reflect.TypeFor[*Group](), reflect.TypeFor[*Sort](), reflect.TypeFor[*DistinctCount](),
	reflect.TypeFor[*IndexJoin](), reflect.TypeFor[*HashJoin](), reflect.TypeFor[*Intersect](), reflect.TypeFor[*Meet](),
	reflect.TypeFor[*Apply](), reflect.TypeFor[*Exists](), reflect.TypeFor[*Closure](), reflect.TypeFor[*Fork](),
	reflect.TypeFor[*Split](), reflect.TypeFor[*Filter](), reflect.TypeFor[*Within](), reflect.TypeFor[*Unify](),
	reflect.TypeFor[*Extend](), reflect.TypeFor[*Alias](), reflect.TypeFor[*Cutoff](), reflect.TypeFor[*GroupEachMorsel](),
	reflect.TypeFor[*Link](),
	reflect.TypeFor[sparql.Var](), reflect.TypeFor[sparql.Const](), reflect.TypeFor[*sparql.Call](),
}

var errStays = errors.New("it cannot leave this node")

// ViewName tells another node how to make a view of the same snapshot. Package plan gives it its meaning.
type ViewName struct {
	Table, Kind uint8
	Asserted    bool
	Graphs      []batch.ID
}

var travellingFields sync.Map // type to []int

func fieldsOf(t reflect.Type) []int {
	if known, ok := travellingFields.Load(t); ok {
		return known.([]int)
	}
	var fields []int
	for i := range t.NumField() {
		if f := t.Field(i); f.IsExported() && f.Type != reflect.TypeFor[*expr.Program]() || f.Anonymous && f.Type.Kind() == reflect.Struct {
			fields = append(fields, i)
		}
	}
	travellingFields.Store(t, fields)
	return fields
}

// dialect is a hash of the shapes of all that travels. Nodes whose dialects differ do not work together.
var dialect = sync.OnceValue(func() uint64 {
	const messagesVersion = 1
	shapes, seen := fmt.Append(nil, messagesVersion, sparql.OpCount), map[reflect.Type]bool{}
	var describe func(t reflect.Type)
	describe = func(t reflect.Type) {
		switch shapes = fmt.Append(shapes, t, ";"); {
		case seen[t]:
		case t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice:
			describe(t.Elem())
		case t.Kind() == reflect.Struct:
			seen[t] = true
			for _, i := range fieldsOf(t) {
				shapes = append(shapes, t.Field(i).Name...)
				describe(t.Field(i).Type)
			}
		}
	}
	for _, t := range append(slices.Clip(travellers), reflect.TypeFor[shipment](), reflect.TypeFor[ViewName]()) {
		describe(t)
	}
	return xxh3.Hash(shapes)
})

// encoder writes operators. It fails through batch.Abort.
type encoder struct {
	out   []byte
	names map[index.View]ViewName
	// seen numbers the pointers and the views, from 1.
	seen map[any]int
	// trial, unless nil, is asked about each struct in place of following pipelines.
	trial func(value any) bool
}

func (e *encoder) uvarint(n uint64) { e.out = binary.AppendUvarint(e.out, n) }

// refer writes a reference, and reports whether it is the first, which the thing itself must follow.
func (e *encoder) refer(to any) bool {
	number, known := e.seen[to]
	if !known {
		number = len(e.seen) + 1
		e.seen[to] = number
	}
	e.uvarint(uint64(number))
	return !known
}

func (e *encoder) value(v reflect.Value) {
	switch {
	case v.CanUint():
		e.uvarint(v.Uint())
	case v.CanInt():
		e.uvarint(uint64(v.Int()))
	case v.CanFloat():
		e.uvarint(math.Float64bits(v.Float()))
	case v.Kind() == reflect.Bool:
		e.uvarint(uint64(simd.One(v.Bool())))
	case v.Kind() == reflect.String:
		e.out = appendCounted(e.out, v.String())
	case v.Type() == reflect.TypeFor[rdf.Term]():
		e.out = appendCounted(e.out, termkey.Of(v.Interface().(rdf.Term)))
	case v.Kind() == reflect.Struct:
		e.fields(v)
	case v.IsZero():
		e.uvarint(0)
	case v.Kind() == reflect.Slice:
		e.uvarint(uint64(v.Len() + 1))
		for i := range v.Len() {
			e.value(v.Index(i))
		}
	case v.Kind() == reflect.Pointer:
		if _, isPipeline := v.Interface().(*Pipeline); (e.trial == nil || !isPipeline) && e.refer(v.Interface()) {
			e.value(v.Elem())
		}
	case v.Type() == reflect.TypeFor[index.View]():
		name, named := e.names[v.Interface().(index.View)]
		if !named {
			batch.Abort(errStays)
		} else if e.refer(v.Interface()) {
			e.value(reflect.ValueOf(name))
		}
	case v.Kind() == reflect.Interface && slices.Contains(travellers, v.Elem().Type()):
		e.uvarint(uint64(slices.Index(travellers, v.Elem().Type()) + 1))
		e.value(v.Elem())
	default:
		batch.Abort(errStays)
	}
}

func (e *encoder) fields(v reflect.Value) {
	if e.trial != nil && v.CanAddr() && v.CanInterface() && !e.trial(v.Addr().Interface()) {
		batch.Abort(errStays)
	}
	for _, i := range fieldsOf(v.Type()) {
		field := v.Field(i)
		// A cutoff comes after its sort, unless that stays on the coordinator.
		if field.Type() == reflect.TypeFor[*Sort]() && e.seen[field.Interface()] == 0 {
			field = reflect.Zero(field.Type())
		}
		e.value(field)
	}
}

// decoder reads what an encoder wrote. It fails through batch.Abort.
type decoder struct {
	in   reader
	env  *expr.Env
	open func(ViewName) index.View
	seen []reflect.Value
}

func (d *decoder) value(v reflect.Value) {
	switch {
	case v.CanUint():
		v.SetUint(d.in.uvarint())
	case v.CanInt():
		v.SetInt(int64(d.in.uvarint()))
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(d.in.uvarint()))
	case v.Kind() == reflect.Bool:
		v.SetBool(d.in.uvarint() != 0)
	case v.Kind() == reflect.String:
		v.SetString(string(d.in.counted()))
	case v.Type() == reflect.TypeFor[rdf.Term]():
		v.Set(reflect.ValueOf(termkey.To[rdf.Term](string(d.in.counted()))))
	case v.Kind() == reflect.Struct:
		d.fields(v)
	default:
		if n := d.in.uvarint(); n > 0 {
			d.reference(v, n-1)
		}
	}
}

// reference reads what may be nil and is not. N is its length, its number or that of its type.
func (d *decoder) reference(v reflect.Value, n uint64) {
	switch isView := v.Type() == reflect.TypeFor[index.View](); {
	case v.Kind() == reflect.Slice && n <= uint64(len(d.in)):
		v.Set(reflect.MakeSlice(v.Type(), int(n), int(n)))
		for i := range v.Len() {
			d.value(v.Index(i))
		}
	case v.Kind() == reflect.Interface && !isView:
		held := reflect.New(travellers[n]).Elem()
		d.value(held)
		v.Set(held)
	case n < uint64(len(d.seen)):
		v.Set(d.seen[n])
	case isView:
		var name ViewName
		d.value(reflect.ValueOf(&name).Elem())
		v.Set(reflect.ValueOf(d.open(name)))
		d.seen = append(d.seen, v.Elem())
	case v.Kind() == reflect.Pointer:
		pointer := reflect.New(v.Type().Elem())
		d.seen = append(d.seen, pointer)
		v.Set(pointer)
		d.value(pointer.Elem())
	default:
		batch.Abort(errMalformed)
	}
}

func (d *decoder) fields(v reflect.Value) {
	for _, i := range fieldsOf(v.Type()) {
		d.value(v.Field(i))
	}
	if v.Type() == reflect.TypeFor[Expr]() {
		x := v.Addr().Interface().(*Expr)
		var err error
		x.Program, err = expr.Compile(x.Source, d.env)
		batch.Must(err)
	}
}
