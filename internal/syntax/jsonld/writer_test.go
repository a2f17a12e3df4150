package jsonld

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/syntax/syntaxtest"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

func iri(s string) []byte { return termkey.Append(nil, termkey.IRI, s) }

func write(t *testing.T, prefixes map[string]string, quads [][4][]byte) string {
	var out strings.Builder
	w := NewWriter(&out, prefixes)
	for _, q := range quads {
		if err := w.Quad(q[0], q[1], q[2], q[3]); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestWriterLayout(t *testing.T) {
	s, p := iri("http://e/s"), iri("http://e/p")
	got := write(t, map[string]string{"e": "http://e/", "geo": "http://geo/", "": "http://d/", "part": "http://e/p"}, [][4][]byte{
		{s, p, termkey.Append(nil, termkey.Integer, "7")},
		{s, rdfType, iri("http://e/T")},
		{s, p, termkey.AppendLang(nil, "x", "ar--rtl")},
		{s, p, iri("geo:1,2"), iri("http://e/g")},
	})
	const want = `{
  "@context": {
    "e": "http://e/",
    "geo": "http://geo/"
  },
  "@graph": [
    {
      "@id": "e:s",
      "e:p": [
        7,
        {"@value": "x", "@language": "ar", "@direction": "rtl"}
      ],
      "@type": "e:T"
    },
    {
      "@id": "e:g",
      "@graph": [
        {
          "@context": null,
          "@id": "http://e/s",
          "http://e/p": {"@id": "geo:1,2"}
        }
      ]
    }
  ]
}
`
	if got != want {
		t.Error(got)
	}
}

func TestWriterRefusesTripleTerms(t *testing.T) {
	s := iri("u:s")
	err := NewWriter(new(strings.Builder), nil).Quad(s, s, termkey.AppendTriple(nil, s, s, s), nil)
	if !strings.Contains(fmt.Sprint(err), "cannot hold triple terms, such as <<( <u:s> <u:s> <u:s> )>>") {
		t.Error(err)
	}
}

// generator makes terms out of what is awkward in JSON-LD.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) iri() string {
	return g.pick("http://e/", "http://e/a/../", "urn:x:", "geo:", "e:", termkey.RDF) +
		g.pick("a", "type", "//a", "é", "%zz", "%C3%A9", "a:b", "@id", "#", fmt.Sprint(g.IntN(1000)))
}

func (g generator) resource() []byte {
	if g.IntN(3) == 0 {
		return termkey.Append(nil, termkey.Blank, g.pick("a", "1.c", "é"))
	}
	return iri(g.iri())
}

func (g generator) object() []byte {
	value := g.pick("", "\x00\n\"\\", "%", "😀", "0", "-0", "-7", "07", "+7", "9007199254740993", "1.0", "true", "@id", "{ }")
	switch g.IntN(4) {
	case 0:
		return termkey.AppendLang(nil, value, g.pick("en", "de-ch", "ar--rtl"))
	case 1:
		return termkey.AppendLiteral(nil, value, g.pick(g.iri(), termkey.RDF+"JSON"))
	case 2:
		return termkey.AppendLiteral(nil, value, termkey.XSD+g.pick("string", "integer", "boolean", "double"))
	}
	return g.resource()
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(30) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		prefixes := map[string]string{}
		for range g.IntN(5) {
			prefixes[g.pick("e", "geo", "urn", "http", "_", "")] = g.pick("http://e/", "urn:x:", "geo:", "http:", termkey.XSD, g.iri())
		}
		var (
			quads [][4][]byte
			want  []string
			graph []byte
		)
		for range g.IntN(30) {
			s := g.resource()
			if g.IntN(3) == 0 {
				graph = [][]byte{nil, g.resource()}[g.IntN(2)]
			}
			for range 1 << g.IntN(9) {
				q := [4][]byte{s, iri(g.iri()), g.object(), graph}
				quads, want = append(quads, q), append(want, syntaxtest.Line(q[:]...))
			}
		}
		got, err := parse(t, write(t, prefixes, quads), text.Options{})
		slices.Sort(got)
		if slices.Sort(want); err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d, prefixes %v: %v; %d statements for %d", seed, prefixes, err, len(got), len(want))
		}
	}
}
