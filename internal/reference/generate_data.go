package reference

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// Prologue starts every generated query.
const Prologue = "PREFIX : <" + namespace + "> PREFIX rdf: <" + rdf.NamespaceRDF + "> PREFIX xsd: <" + rdf.NamespaceXSD + ">\n"

const namespace = "http://example.org/"

// Generator makes random data, and queries that are likely to match it. The same seed gives the same
// sequence.
type Generator struct {
	rand  *rand.Rand
	terms map[sort][]string
	// serial numbers the blank node labels and variables that a query must not repeat.
	serial int
}

// NewGenerator returns a generator. If canonical is set, it uses only literals that a store which keeps
// values, and not their spelling, gives back unchanged.
func NewGenerator(seed uint64, canonical bool) *Generator {
	g := &Generator{rand: rand.New(rand.NewPCG(seed, 0)), terms: map[sort][]string{}}
	for s, terms := range canonicalTerms {
		g.terms[s] = slices.Clone(terms)
		if !canonical {
			g.terms[s] = append(g.terms[s], oddTerms[s]...)
		}
	}
	return g
}

// sort is a kind of term. It is the first letter of the variables that usually hold one, which is how the
// generator makes joins that hit and expressions that have a value.
type sort byte

const (
	resource  sort = 'r'
	number    sort = 'n'
	text      sort = 's'
	date      sort = 'd'
	truth     sort = 'b'
	predicate sort = 'p'
	graphName sort = 'g'
	statement sort = 't'
	anything  sort = 'x'
)

// The constants of each sort, the most used first.
var (
	canonicalTerms = map[sort][]string{
		resource:  {":a", ":b", ":c", ":d", ":e", ":f", ":g1"},
		number:    {"1", "2", "0", "3", "-1", "10", "1.5", "-0.25", `"2"^^xsd:double`, `"0.5"^^xsd:float`, `"-2.5"^^xsd:double`},
		text:      {`"a"`, `"ab"`, `"b"`, `""`, `"a"@en`, `"Abc"`, `"ab"@fr`, `"b"@en-gb`, `"10"`, `"é𝄞b"`, `"ab"@en--rtl`},
		date:      {`"2020-01-02T03:04:05Z"^^xsd:dateTime`, `"2021-12-31T23:00:00-02:00"^^xsd:dateTime`, `"1999-06-15T12:30:00.5Z"^^xsd:dateTime`, `"2010-02-28T00:00:00"^^xsd:dateTime`},
		truth:     {"true", "false"},
		predicate: {":p", ":q", ":r", ":num", ":str", ":any", ":date", "rdf:type"},
		graphName: {":g1", ":g2", ":g3"},
		statement: {"<<( :a :p :b )>>", "<<( :a :num 1 )>>", "<<( :b :q <<( :a :p :b )>> )>>"},
		anything:  {`"a"^^:unknown`, `"b"^^:unknown`},
	}
	oddTerms = map[sort][]string{
		number: {"01", "+2", "1.0", "1.50", "1e0", "0.1", `"1"^^xsd:int`, `"3"^^xsd:unsignedByte`, `"2"^^xsd:decimal`, "-0.0e0",
			"123456789012345678901234567890", `"NaN"^^xsd:double`, `"INF"^^xsd:float`, `"one"^^xsd:integer`, `"300"^^xsd:byte`},
		date: {`"2020-01-02T04:04:05+01:00"^^xsd:dateTime`, `"2020-01-02T03:04:05"^^xsd:dateTime`, `"2020-01-02"^^xsd:date`,
			`"2020-01-02T03:04:05.000Z"^^xsd:dateTime`, `"12020-01-01T00:00:00Z"^^xsd:dateTime`, `"2020-13-01T00:00:00Z"^^xsd:dateTime`,
			`"2020-01-02T03:04:05.000001Z"^^xsd:dateTime`, `"2020-01-02T03:04:05.000002Z"^^xsd:dateTime`, `"2020"^^xsd:gYear`, `"2021"^^xsd:gYear`},
		truth:    {`"1"^^xsd:boolean`, `"maybe"^^xsd:boolean`},
		anything: {`"P1D"^^xsd:dayTimeDuration`, `"2020"^^xsd:gYear`, `"12:00:00"^^xsd:time`},
	}
)

// objectSorts says what the objects of each predicate are.
var objectSorts = map[string]sort{
	":p": resource, ":q": resource, ":r": resource, "rdf:type": resource,
	":num": number, ":str": text, ":date": date, ":any": anything,
}

func (g *Generator) chance(percent int) bool { return g.rand.IntN(100) < percent }

func oneOf[T any](g *Generator, items ...T) T { return items[g.rand.IntN(len(items))] }

// skewed picks from items, the first more often than the last.
func skewed[T any](g *Generator, items ...T) T {
	return items[g.rand.IntN(1+max(g.rand.IntN(len(items)), g.rand.IntN(len(items)), g.rand.IntN(len(items))))]
}

// sometimes returns s with the given chance, and otherwise "".
func (g *Generator) sometimes(percent int, s string) string {
	if g.chance(percent) {
		return s
	}
	return ""
}

// several joins between least and most results of part.
func (g *Generator) several(least, most int, separator string, part func() string) string {
	parts := make([]string, least+g.rand.IntN(most-least+1))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

func (g *Generator) constant(s sort) string {
	if s == anything {
		s = oneOf(g, resource, resource, number, number, text, date, truth, statement, anything)
	}
	return skewed(g, g.terms[s]...)
}

// Data returns a set of quads: usually about a hundred, and now and then enough to fill several blocks of
// an index. Graphs share many of their triples.
func (g *Generator) Data() []rdf.Quad {
	size, resources := 60+g.rand.IntN(60), append(slices.Clone(g.terms[resource]), "_:x", "_:y")
	if g.chance(10) {
		size *= 5
		for i := range 60 {
			resources = append(resources, fmt.Sprint(":r", i))
		}
	}
	var quads []rdf.Quad
	for range size {
		t := g.dataTriple(resources)
		if g.chance(8) && len(quads) > 0 {
			q := oneOf(g, quads...)
			t.P, t.O = termOf("rdf:reifies"), rdf.TripleTerm(q.S, q.P, q.O)
		}
		if g.chance(85) {
			quads = append(quads, rdf.Quad{S: t.S, P: t.P, O: t.O})
		}
		for g.chance(50) {
			quads = append(quads, rdf.Quad{S: t.S, P: t.P, O: t.O, G: termOf(g.constant(graphName))})
		}
	}
	return distinct(quads)
}

func (g *Generator) dataTriple(resources []string) rdf.Triple {
	verb := oneOf(g, g.constant(predicate), oneOf(g, g.terms[predicate]...))
	object := skewed(g, resources...)
	if s := objectSorts[verb]; s != resource || g.chance(4) {
		object = g.constant(skewed(g, s, s, s, anything))
	}
	return rdf.Triple{S: termOf(skewed(g, resources...)), P: termOf(verb), O: termOf(object)}
}

// termOf reads a constant as a query would.
func termOf(constant string) rdf.Term {
	if label, ok := strings.CutPrefix(constant, "_:"); ok {
		return rdf.Blank(label)
	}
	q, err := sparql.Parse(Prologue+"ASK { FILTER("+constant+") }", sparql.Options{})
	if err != nil {
		panic(err)
	}
	return q.Where.(*sparql.Filter).Cond.(sparql.Const).Term
}
