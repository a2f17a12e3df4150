package expr

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// parse reads an expression in which ?a, ?b and ?c are the variables 0, 1 and 2.
func parse(text string) sparql.Expr {
	prefixes := map[string]string{"xsd": rdf.NamespaceXSD, "rdf": rdf.NamespaceRDF}
	q := must(sparql.Parse("ASK { ?a ?b ?c FILTER("+text+") }", sparql.Options{Prefixes: prefixes}))
	p := q.Where
	for {
		if filter, ok := p.(*sparql.Filter); ok {
			return filter.Cond
		}
		p = sparql.Children(p)[0]
	}
}

func parseTerm(text string) rdf.Term {
	if text == "error" {
		return rdf.Term{}
	}
	return parse(text).(sparql.Const).Term
}

// world is a query's environment over a dictionary of some terms.
type world struct {
	*Env
	reader *dict.Reader
}

func newWorld(t testing.TB, stored []rdf.Term) *world {
	var keys []string
	for _, term := range stored {
		if _, inline := batch.Inline([]byte(termkey.Of(term))); !inline && !term.IsZero() {
			keys = append(keys, termkey.Of(term))
		}
	}
	slices.Sort(keys)
	fs := blob.Memory()
	out := must(fs.Create("dict"))
	w := dict.NewWriter(out, true)
	for _, key := range slices.Compact(keys) {
		must(0, w.Append([]byte(key)))
	}
	must(0, w.Close())
	file := must(fs.Open("dict"))
	t.Cleanup(func() { file.Close() })
	env := &Env{
		Terms: dict.NewTerms(must(dict.Open(file)), dict.Added{}, nil),
		Base:  "http://example.org/a/b",
		Now:   time.Date(2020, 2, 29, 12, 0, 0, 25e7, time.UTC),
	}
	return &world{env, env.Terms.NewReader()}
}

// withAdded returns a world in which commits have added the kinds of terms that the dictionary lacks, and some more.
func (w *world) withAdded(more int) *world {
	var adder dict.Adder
	for _, term := range slices.Backward(slices.Concat(kinds...)) {
		key := []byte(termkey.Of(term))
		_, known := w.reader.Find(key)
		if _, added := adder.Lookup(key); !known && !added && !term.IsZero() {
			adder.Add(key)
		}
	}
	for i := range more {
		adder.Add(termkey.Append(nil, termkey.IRI, "added:"+strings.Repeat("x", i)))
	}
	env := &Env{Terms: dict.NewTerms(w.Terms.Dict(), adder.Added, nil), Base: w.Base, Now: w.Now}
	return &world{env, env.Terms.NewReader()}
}

func (w *world) id(t rdf.Term) batch.ID { return w.reader.Intern([]byte(termkey.Of(t))) }

func (w *world) term(id batch.ID) rdf.Term { return termkey.To[rdf.Term](string(w.reader.Key(id))) }

func (w *world) evaluator(text string) *Evaluator {
	return must(Compile(parse(text), w.Env)).NewEvaluator()
}

// obvious evaluates an expression on terms, with none of the evaluator's methods.
func (w *world) obvious(e sparql.Expr, row []rdf.Term) rdf.Term {
	switch e := e.(type) {
	case sparql.Var:
		return row[e]
	case sparql.Const:
		return e.Term
	}
	c := e.(*sparql.Call)
	args := make([]rdf.Term, len(c.Args))
	for i, arg := range c.Args {
		args[i] = w.obvious(arg, row)
	}
	switch c.Op {
	case sparql.OpBound:
		return boolean(!args[0].IsZero()).term()
	case sparql.OpCoalesce:
		return append(slices.DeleteFunc(args, rdf.Term.IsZero), rdf.Term{})[0]
	case sparql.OpIf:
		if value, ok := Truth(args[0]); ok {
			return args[2-bit(value)]
		}
		return rdf.Term{}
	case sparql.OpIn:
		for i, member := range args[1:] {
			args[1+i] = w.apply(sparql.OpEqual, args[0], member)
		}
		return obviousConnective(args[1:], true)
	case sparql.OpAnd, sparql.OpOr:
		return obviousConnective(args, c.Op == sparql.OpOr)
	}
	return Apply(w.Env, c, args)
}

func (w *world) apply(op sparql.Op, args ...rdf.Term) rdf.Term {
	return Apply(w.Env, &sparql.Call{Op: op}, args)
}

func obviousConnective(args []rdf.Term, decisive bool) rdf.Term {
	result := boolean(!decisive)
	for _, arg := range args {
		if value, ok := Truth(arg); !ok {
			result = nil
		} else if value == decisive {
			return boolean(decisive).term()
		}
	}
	return result.term()
}

func typed(datatype, texts string) (terms []rdf.Term) {
	for text := range strings.FieldsSeq(texts) {
		terms = append(terms, rdf.Literal(text, rdf.NamespaceXSD+datatype))
	}
	return terms
}

func each(texts string, f func(string) rdf.Term) (terms []rdf.Term) {
	for text := range strings.SplitSeq(texts, ",") {
		terms = append(terms, f(text))
	}
	return terms
}

const words = ",a,ab,abc,abd,b,B,en,é,12,-1,1.5,true,2020-01-01,http://e/a,a long text with many words,a long text again"

// kinds holds terms at the edges of every representation, in lists that a column could be made of.
var kinds = [][]rdf.Term{
	typed("integer", "0 1 2 3 -1 -2 7 10 100 2020 1999"),
	typed("integer", "0 5 16777217 3037000500 9007199254740993 36028797018963967 -36028797018963968"),
	slices.Concat(typed("integer", "01 +2 x 36028797018963968 9223372036854775807 -9223372036854775808 100000000000000000000"),
		typed("int", "1 -7 9999999999"), typed("unsignedByte", "2 255")),
	typed("decimal", "0.0 0.1 0.5 1.0 1.5 2.5 -2.5 -0.1 9.9"),
	typed("decimal", "1 1.50 0.25 -0.125 2020.5 100.00"),
	typed("decimal", "0.000000000000000001 0.0000000000000000001 3602879701896396.7 .5 -0.0 1.2.3 0.30000000000000004"),
	typed("decimal", "+1 +1.50 +0.25 +2020 01.5 +0.000000000000000001 +3602879701896396.7 2.5"),
	typed("double", "0e0 1e0 1.0 0.1 2.5e0 -2.5 1e2 0.5 2020"),
	typed("double", "-0 NaN INF -INF 1e308 5e-324 9007199254740992 x"),
	typed("float", "0 0.1 1 1.5 -2.5 16777216 NaN 3e38 y"),
	typed("boolean", "true false"),
	typed("boolean", "true 0 1 maybe"),
	typed("dateTime", "2020-01-01T00:00:00Z 2019-12-31T23:59:59Z 2020-01-01T14:00:00Z 2020-01-01T14:00:01Z 1969-12-31T23:59:59Z -0044-03-15T12:30:00Z"),
	typed("dateTime", "2020-01-01T00:00:00 2020-01-01T00:00:00.000Z 2020-01-01T05:45:00+05:45 2019-12-31T10:00:00-14:00 2020-01-01T00:00:00.5+14:00 1969-12-31T23:59:59.99"),
	typed("dateTime", "2020-01-01T00:00:00.000001Z 2020-01-01T00:00:00.000002+00:00 2020-01-01T00:00:00.000000Z 2019-12-31T23:59:59.9999999Z "+
		"2020-01-01T05:45:00.0011+05:45 1969-12-31T23:59:59.9995Z 2020-01-01T00:00:00.000001 2020-01-01T00:00:00.001Z"),
	slices.Concat(typed("dateTime", "2019-12-31T24:00:00Z 2020-01-01T00:00:00+00:00 2020-01-01T00:00:00-00:00 2020-01-01T00:00:00.0001Z 99999999999-01-01T00:00:00Z soon"),
		typed("dateTimeStamp", "2020-01-01T00:00:00Z")),
	typed("date", "2020-01-01 2019-12-31 2020-02-29 1999-06-15 -0001-12-31 700000000000-01-01"),
	typed("date", "2020-01-01Z 2020-01-01+14:00 2019-12-31-10:00 2020-01-02+10:00 2020-01-01+00:00 2020-01-01-00:00 2021-02-29"),
	typed("gYear", "2020 2019 2021 1999 -0044 12345"),
	slices.Concat(typed("gYear", "2020Z 2020+14:00 2021-14:00 2020-00:00 20"), typed("gYearMonth", "2020-01 2019-12 2020-02Z 2020-13")),
	typed("duration", "P1M P30D P31D P1Y P12M PT1S -PT1S"),
	slices.Concat(typed("gMonth", "--01 --12Z"), typed("time", "12:00:00 13:00:00+01:00"),
		typed("duration", "P1M P30D"), typed("dayTimeDuration", "PT720H -PT1S")),
	each(words, rdf.String),
	each(words, func(s string) rdf.Term { return rdf.LangString(s, "en") }),
	each("en-gb,fr,en--ltr,eng", func(s string) rdf.Term { return rdf.LangString("ab", s) }),
	append(each("a,ab,12", func(s string) rdf.Term { return rdf.Literal(s, "http://e/t") }), rdf.Literal("a", "http://e/u")),
	append(each("http://e/a,http://e/ab,http://e/t,a:b", rdf.IRI), each("xsd:integer,xsd:string,rdf:langString", parseTerm)...),
	append(each("b1,b2", rdf.Blank), each(`<<(<a:s> <a:p> 1)>>,<<(<a:s> <a:p> 1.0)>>,<<(<a:s> <a:q> "x"^^<a:t>)>>`, parseTerm)...),
	{{}},
}

const numericKinds = 10 // they come first

// generator makes random columns and expressions over a world that stores most of kinds.
type generator struct {
	*rand.Rand
	*world
	// theme is the kinds that most terms come from, so that operands meet and kernels run.
	theme [][]rdf.Term
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

// forSeeds runs a property with many generators.
func forSeeds(t *testing.T, seeds int, property func(g *generator) error) {
	var worlds []*world
	for omit := range 4 {
		stored := slices.Concat(kinds...)
		random := rand.New(rand.NewPCG(uint64(omit), 0))
		worlds = append(worlds, newWorld(t, slices.DeleteFunc(stored, func(rdf.Term) bool { return random.IntN(8) < omit*omit })))
	}
	worlds = append(worlds, worlds[1].withAdded(0), worlds[2].withAdded(0), worlds[2].withAdded(maxTestedTerms))
	for seed := range seeds {
		g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), world: worlds[[...]int{0, 0, 0, 1, 1, 2, 3, 4, 5, 6}[seed%10]]}
		around := pick(g, g.IntN(numericKinds), g.IntN(len(kinds)))
		for range 1 + g.IntN(4) {
			g.theme = append(g.theme, kinds[pick(g, around, (around+g.IntN(4))%len(kinds), g.IntN(len(kinds)))])
		}
		if err := batch.Guard(func() error { return property(g) }); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func (g *generator) column(n int) (ids []batch.ID) {
	from, held := pick(g, g.theme[:1], g.theme[len(g.theme)-1:], g.theme, g.theme, kinds), g.IntN(6) == 0
	for range n {
		term := pick(g, pick(g, from...)...)
		if v := termValue(term); held && v != nil && v.typed && v.Tag == termkey.Double && g.IntN(2) == 0 {
			ids = append(ids, g.reader.HoldDouble(v.Float))
		} else if held && g.IntN(2) == 0 {
			ids = append(ids, g.reader.Hold([]byte(termkey.Of(term))))
		} else {
			ids = append(ids, g.id(term))
		}
	}
	return ids
}

func (g *generator) batch() *batch.Batch {
	b := &batch.Batch{N: pick(g, 0, 1, 7, 40, 40, partitionAfter+3)}
	b.Cols = [][]batch.ID{g.column(b.N), g.column(b.N), nil}
	return b
}

func (g *generator) row(b *batch.Batch, i int) []rdf.Term {
	return []rdf.Term{g.term(b.Cols[0][i]), g.term(b.Cols[1][i]), {}}
}

// grammar gives the forms of conditions (C), numbers (N), strings (S) and anything (X). V is a variable,
// K a constant, W a plain string, and O a comparison.
var grammar = map[byte][]string{
	'C': {
		"V O K", "V O K", "K O V", "V O V", "N O N", "N O K", "X O X", "S O S", "V", "(C) && (C)", "(C) || (C)",
		"(C) && (C) && (C)", "!(C)", "V in (K, K, K)", "X not in (K, X)", "sameterm(V, K)", "sameterm(V, V)", "bound(V)",
		"isiri(V)", "isliteral(V)", "isblank(V)", "isnumeric(V)", "istriple(V)", "haslangdir(V)", "lang(V) O W",
		"langmatches(lang(V), W)", "datatype(V) = xsd:integer", "datatype(V) != rdf:langString", "str(V) O W",
		"str(V) O str(V)", "sameterm(str(V), str(V))", "sameterm(str(V), W)", "str(V) in (W, W)", "strstarts(V, K)", "strstarts(V, W)",
		"strstarts(str(V), W)", "strstarts(str(V), K)", "contains(S, S)", "contains(lcase(S), K)", "contains(lcase(V), W)", "contains(V, W) || strends(V, K)", "regex(S, W)", `regex(V, "^ab")`, `regex(str(V), "^a.")`,
		`regex(str(V), "^1|b")`, `regex(V, "^b", "i")`, "strstarts(lcase(V), K)", "lcase(str(V)) O W",
		`regex(str(V), "^(")`, "year(V) O 2020", "year(V) O K", "2019.5 O year(V)",
	},
	'N': {
		"V", "V", "V", "K", "(N + N)", "(N - N)", "(N * N)", "(N / N)", "(N / 4)", "(V * K)", "(V + V)", "-(N)", "+(N)",
		"abs(N)", "round(N)", "ceil(N)", "floor(N)", "year(V)", "month(V)", "day(V)", "hours(V)", "minutes(V)",
		"seconds(V)", "strlen(S)", "if(C, N, N)", "coalesce(N, N)", "coalesce(V, 0)", "xsd:double(X)", "xsd:decimal(V)",
		"xsd:double(N)", "xsd:float(N)", "xsd:decimal(N)", "xsd:integer(N)", "xsd:integer(V)", "xsd:int(V)",
	},
	'S': {"V", "W", "str(X)", "lcase(S)", "concat(S, S)", "substr(S, 2)", "strafter(S, W)", "lang(V)", `replace(S, "a(.)", "$1")`},
	'X': {"V", "K", "N", "N", "S", "(C)", "if(C, X, X)", "coalesce(X, X, X)", "datatype(V)", "triple(V, <a:p>, X)", "object(V)", "xsd:date(V)"},
	'O': {"=", "!=", "<", "<=", ">", ">="},
}

func (g *generator) expression(symbol byte, depth int, vars ...string) string {
	switch {
	case symbol == 'V' || depth < 0 && symbol != 'O' && grammar[symbol] != nil:
		return pick(g, vars...)
	case symbol == 'W':
		return rdf.String(pick(g, strings.Split(words, ",")...)).String()
	case symbol == 'K':
		if term := pick(g, pick(g, pick(g, g.theme, g.theme, kinds)...)...); term.Kind() > rdf.KindBlank {
			return term.String()
		}
		return "(1/0)"
	}
	var text strings.Builder
	form := pick(g, grammar[symbol]...)
	for i, c := range []byte(form) {
		if strings.IndexByte("CNSXVKWO", c) >= 0 && (i == 0 || form[i-1] < 'a') {
			text.WriteString(g.expression(c, depth-1, vars...))
		} else {
			text.WriteByte(c)
		}
	}
	return text.String()
}

func (g *generator) anyExpression(symbols ...byte) string {
	vars := pick(g, []string{"?a"}, []string{"?a", "?b"}, []string{"?a", "?a", "?b", "?b", "?c"})
	return g.expression(pick(g, symbols...), g.IntN(4), vars...)
}

func mismatch(what string, input any, got, want any) error {
	return fmt.Errorf("%s\n  on %v\n got %v\nwant %v", what, input, got, want)
}
