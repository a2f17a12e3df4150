package expr

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"math/rand/v2"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
	"github.com/weft/weft/rdf"
)

// function is the meaning of a strict operator: one that is an error if any argument is. No argument is
// nil. The result is nil for an error, and may borrow from the arguments and from c.
type function func(c *call, args []*value) *value

// call is the working memory of one use of a function.
type call struct {
	env      *Env
	solution *solution
	result   value
	buffer   []byte
	charged  int
	// fixed says that all arguments but the first are constants.
	fixed bool
	// state is what the function keeps between rows, such as compiled patterns.
	state any
}

// stateOf returns the call's state, which starts as a zero T.
func stateOf[T any](c *call) *T {
	if c.state == nil {
		c.state = new(T)
	}
	return c.state.(*T)
}

// keep takes back the call's buffer, extended by a result.
func (c *call) keep(buffer []byte) []byte {
	checkLength(len(buffer))
	if cap(buffer) > c.charged {
		c.env.Budget.MustCharge(cap(buffer) - c.charged)
		c.charged = cap(buffer)
	}
	c.buffer = buffer
	return buffer
}

func checkLength(n int) {
	if n > MaxStringBytes {
		batch.Abort(ErrStringTooLong)
	}
}

var builtins = [sparql.OpCount]function{
	sparql.OpNot:            func(_ *call, args []*value) *value { return args[0].truth().not().value() },
	sparql.OpEqual:          comparison(sparql.OpEqual),
	sparql.OpNotEqual:       comparison(sparql.OpNotEqual),
	sparql.OpLess:           comparison(sparql.OpLess),
	sparql.OpLessOrEqual:    comparison(sparql.OpLessOrEqual),
	sparql.OpGreater:        comparison(sparql.OpGreater),
	sparql.OpGreaterOrEqual: comparison(sparql.OpGreaterOrEqual),
	sparql.OpAdd:            dyadic(xsd.Add),
	sparql.OpSubtract:       dyadic(xsd.Subtract),
	sparql.OpMultiply:       dyadic(xsd.Multiply),
	sparql.OpDivide:         dyadic(xsd.Divide),
	sparql.OpPlus:           monadic(xsd.Plus),
	sparql.OpNegate:         monadic(xsd.Negate),

	sparql.OpSameTerm:   sameTerm,
	sparql.OpIsIRI:      hasTag(termkey.IRI),
	sparql.OpIsBlank:    hasTag(termkey.Blank),
	sparql.OpIsTriple:   hasTag(termkey.Triple),
	sparql.OpHasLang:    hasTag(termkey.Lang),
	sparql.OpIsLiteral:  predicate(func(v *value) bool { return v.Tag.IsLiteral() }),
	sparql.OpIsNumeric:  predicate(func(v *value) bool { return v.typed && v.Tag.IsNumeric() }),
	sparql.OpHasLangDir: predicate(hasDirection),
	sparql.OpStr:        str,
	sparql.OpLang:       lang,
	sparql.OpLangDir:    langDir,
	sparql.OpDatatype:   datatype,
	sparql.OpIRI:        iri,
	sparql.OpBNode:      blankNode,
	sparql.OpStrDT:      strDT,
	sparql.OpStrLang:    strLang,
	sparql.OpStrLangDir: strLang,
	sparql.OpUUID:       uuid(termkey.IRI, "urn:uuid:"),
	sparql.OpStrUUID:    uuid(termkey.String, ""),
	sparql.OpTriple:     triple,
	sparql.OpSubject:    tripleTermPart(0),
	sparql.OpPredicate:  tripleTermPart(1),
	sparql.OpObject:     tripleTermPart(2),

	sparql.OpStrLen:       strLen,
	sparql.OpSubstr:       substr,
	sparql.OpUCase:        upperCase.apply,
	sparql.OpLCase:        lowerCase.apply,
	sparql.OpStrStarts:    search(bytes.HasPrefix),
	sparql.OpStrEnds:      search(bytes.HasSuffix),
	sparql.OpContains:     search(simd.Contains),
	sparql.OpStrBefore:    strBefore,
	sparql.OpStrAfter:     strAfter,
	sparql.OpEncodeForURI: encodeForURI,
	sparql.OpConcat:       concat,
	sparql.OpLangMatches:  langMatches,
	sparql.OpRegex:        regex,
	sparql.OpReplace:      replace,
	sparql.OpMD5:          digest(md5.New),
	sparql.OpSHA1:         digest(sha1.New),
	sparql.OpSHA256:       digest(sha256.New),
	sparql.OpSHA384:       digest(sha512.New384),
	sparql.OpSHA512:       digest(sha512.New),

	sparql.OpAbs:      monadic(xsd.Abs),
	sparql.OpRound:    monadic(xsd.Round),
	sparql.OpCeil:     monadic(xsd.Ceil),
	sparql.OpFloor:    monadic(xsd.Floor),
	sparql.OpRand:     random,
	sparql.OpNow:      now,
	sparql.OpYear:     field(sparql.OpYear),
	sparql.OpMonth:    field(sparql.OpMonth),
	sparql.OpDay:      field(sparql.OpDay),
	sparql.OpHours:    field(sparql.OpHours),
	sparql.OpMinutes:  field(sparql.OpMinutes),
	sparql.OpSeconds:  field(sparql.OpSeconds),
	sparql.OpTimezone: monadic(timezone),
	sparql.OpTZ:       tz,
}

// functionOf returns nil for the operators that are not strict.
func functionOf(env *Env, c *sparql.Call) function {
	switch impl := c.Impl.(type) {
	case Extension:
		return impl.function()
	case InDays:
		return dyadic(subtractInDays)
	}
	if c.Op != sparql.OpFunction {
		return builtins[c.Op]
	}
	if tag := termkey.DatatypeTag(c.IRI); tag != termkey.Typed {
		return cast(tag)
	}
	return userFunction(env.Functions[c.IRI])
}

func comparison(op sparql.Op) function {
	return func(_ *call, args []*value) *value { return comparisons[op].of(relate(args[0], args[1])).value() }
}

func monadic(f func(a *xsd.Value) (xsd.Value, bool)) function {
	return func(c *call, args []*value) *value {
		if !args[0].typed {
			return nil
		}
		return c.result.setTyped(f(&args[0].Value))
	}
}

func dyadic(f func(a, b *xsd.Value) (xsd.Value, bool)) function {
	return func(c *call, args []*value) *value {
		if !args[0].typed || !args[1].typed {
			return nil
		}
		return c.result.setTyped(f(&args[0].Value, &args[1].Value))
	}
}

func cast(to termkey.Tag) function {
	return func(c *call, args []*value) *value {
		if len(args) != 1 {
			return nil
		}
		switch from := args[0]; {
		case to == termkey.String && from.typed:
			return c.result.setString(c.keep(from.AppendString(c.buffer[:0])))
		case to == termkey.String:
			return str(c, args)
		case from.typed:
			return c.result.setTyped(xsd.Cast(&from.Value, to))
		case from.Tag == termkey.String:
			return c.result.setTyped(xsd.CastString(from.text, to))
		}
		return nil
	}
}

// userFunction wraps f. Calling a function that nobody registered is an error like any other.
func userFunction(f Function) function {
	return func(c *call, args []*value) *value {
		if f == nil {
			return nil
		}
		c.env.stopIfCancelled()
		terms := make([]rdf.Term, len(args))
		for i, arg := range args {
			terms[i] = arg.term()
		}
		result, err := f(terms)
		if err != nil || result.IsZero() || text.CheckTerm(termkey.Of(result)) != nil {
			return nil
		}
		return c.result.setKey(c.keep(append(c.buffer[:0], termkey.Of(result)...)))
	}
}

func random(c *call, _ []*value) *value {
	return c.result.setTyped(xsd.Value{Tag: termkey.Double, Float: rand.Float64()}, true)
}

func now(c *call, _ []*value) *value {
	seconds := xsd.Int(c.env.Now.Unix()).Add(xsd.NewDecimal(int64(c.env.Now.Nanosecond()/1e6), 3))
	return c.result.setTyped(xsd.Value{Tag: termkey.DateTime, Zoned: true, Exact: seconds}, true)
}

// fields says what the functions from YEAR to SECONDS read.
var fields = [sparql.OpCount]xsd.Field{
	sparql.OpYear: xsd.Year, sparql.OpMonth: xsd.Month, sparql.OpDay: xsd.Day,
	sparql.OpHours: xsd.Hour, sparql.OpMinutes: xsd.Minute, sparql.OpSeconds: xsd.Second,
}

func field(op sparql.Op) function {
	tag := termkey.Integer
	if op == sparql.OpSeconds {
		tag = termkey.Decimal
	}
	return monadic(func(v *xsd.Value) (xsd.Value, bool) {
		civil := v.Civil()
		return xsd.Value{Tag: tag, Exact: civil.Get(fields[op])}, fields[op].In(v.Tag)
	})
}

func timezone(v *xsd.Value) (xsd.Value, bool) {
	return xsd.Value{Tag: termkey.DayTimeDuration, Exact: xsd.Int(int64(v.Zone) * 60)}, v.Zoned
}

func tz(c *call, args []*value) *value {
	if !args[0].typed || !xsd.IsTemporal(args[0].Tag) {
		return nil
	}
	return c.result.setString(c.keep(args[0].AppendZone(c.buffer[:0])))
}
