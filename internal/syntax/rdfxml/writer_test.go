package rdfxml

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/syntax/syntaxtest"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

func iri(s string) []byte { return termkey.Append(nil, termkey.IRI, s) }
func str(s string) []byte { return termkey.Append(nil, termkey.String, s) }

func TestWriterLayout(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out, map[string]string{"e": "http://e/", "": "http://d/", "xmlx": "http://x/", "rdf": "http://r/"})
	s, p := iri("http://e/s?a&b"), iri("http://e/p")
	for _, q := range [][3][]byte{
		{s, p, termkey.AppendLang(nil, "<a>", "en")},
		{s, iri("http://d/1q"), termkey.Append(nil, termkey.Blank, "_1")},
		{termkey.Append(nil, termkey.Blank, "1"), p, termkey.AppendTriple(nil, p, p, str("x"))},
	} {
		if err := w.Quad(q[0], q[1], q[2], nil); err != nil {
			t.Fatal(err)
		}
	}
	const want = `<?xml version="1.0" encoding="UTF-8"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns:e="http://e/">
  <rdf:Description rdf:about="http://e/s?a&amp;b">
    <e:p xml:lang="en">&lt;a&gt;</e:p>
    <q xmlns="http://d/1" rdf:nodeID="__1"/>
  </rdf:Description>
  <rdf:Description rdf:nodeID="_1">
    <e:p rdf:version="1.2" rdf:parseType="Triple">
      <rdf:Description rdf:about="http://e/p">
        <e:p>x</e:p>
      </rdf:Description>
    </e:p>
  </rdf:Description>
</rdf:RDF>
`
	if err := w.Close(); err != nil || out.String() != want {
		t.Errorf("%v\n%s", err, out.String())
	}
}

func TestWriterRefuses(t *testing.T) {
	s := iri("http://e/s")
	for _, c := range []struct {
		p, o, g []byte
		want    string
	}{
		{s, s, s, "cannot hold named graphs, such as <http://e/s>"},
		{iri("http://e/123"), s, nil, "predicate <http://e/123>: it does not end in an XML name"},
		{s, termkey.AppendTriple(nil, s, iri("http://e/"), s), nil, "does not end in an XML name"},
		{iri(rdfNS + "li"), s, nil, "belongs to the syntax"},
		{iri(xmlnsNS + "a"), s, nil, "XML reserves its namespace"},
		{s, str("a\x00"), nil, "U+0000"},
		{s, iri("http://e/\uFFFF"), nil, "U+FFFF"},
	} {
		var out bytes.Buffer
		w := NewWriter(&out, nil)
		if err := w.Quad(s, c.p, c.o, c.g); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		if got, err := parse(t, &out, text.Options{}); err != nil || len(got) > 0 {
			t.Errorf("%s: left %q, %v", c.want, got, err)
		}
	}
}

// generator makes terms out of what is awkward in XML.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) iri() string {
	return g.pick("http://e/", "http://e/a/../", "urn:x:", "http://e/?a&b='", rdfNS, itsNS+"#") +
		g.pick("a", "type", "_1", "1a.", "é", "ሀa", "😀b", "%20c", "xmlns", "dir")
}

func (g generator) resource() []byte {
	if g.IntN(3) == 0 {
		return termkey.Append(nil, termkey.Blank, g.pick("a", "b.c", "é"))
	}
	return iri(g.iri())
}

func (g generator) object() []byte {
	var value string
	for range g.IntN(4) {
		value += g.pick(" ", "\t", "\r", "\n", "<b>", "&amp;", "]]>", `"`, "'", "\u0085", "\uFFFD", "😀", "01")
	}
	switch g.IntN(5) {
	case 0:
		return termkey.AppendLang(nil, value, g.pick("en", "de-ch", "ar--rtl"))
	case 1:
		return termkey.AppendLiteral(nil, value, g.pick(g.iri(), termkey.XSD+"integer", rdfNS+"XMLLiteral"))
	case 2:
		return termkey.AppendTriple(nil, g.resource(), iri(g.iri()), g.object())
	case 3:
		return str(value)
	}
	return g.resource()
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(20) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		var out bytes.Buffer
		w := NewWriter(&out, map[string]string{g.pick("e", "its", "rdf", "ሀ"): "http://e/", "x": g.pick("urn:x:", rdfNS)})
		var want []string
		for range g.IntN(300) {
			s := g.resource()
			for range g.IntN(4) {
				p, o := iri(g.iri()), g.object()
				if err := w.Quad(s, p, o, nil); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				want = append(want, syntaxtest.Line(s, p, o))
			}
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		if got, err := parse(t, &out, text.Options{}); err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: %v\n got %q\nwant %q", seed, err, got, want)
		}
	}
}
