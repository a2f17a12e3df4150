package turtle

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

func rewrite(t *testing.T, doc []byte, from, to Dialect, prefixes map[string]string) []byte {
	t.Helper()
	var out bytes.Buffer
	w := NewWriter(&out, to, prefixes)
	if err := errors.Join(Parse(t.Context(), bytes.NewReader(doc), from, text.Options{Base: "http://e/"}, w), w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestWriterLayout(t *testing.T) {
	const doc = `@prefix : <http://e/> .
@prefix go: <http://e/GO_> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .

:s a go:1 ,
        :GO_-1 ,
        :GP ,
        : ;
    :long <http://e/a/b> ,
        <http://e/a.> ,
        <a:b> ;
    :bare +01 ,
        .5 ,
        1.E2 ,
        true ;
    :quoted "1"^^xsd:decimal ,
        "1."^^xsd:integer ,
        "1"^^xsd:boolean ,
        ""^^xsd:integer ,
        "1"^^xsd:int ,
        "a\n\"b\""^^:t .

:g {
    _:b :p <<( :s a "x"@en--ltr )>> ;
        :q "y" .

    :s :p :o .
}

_:g {
    :s :p :o .
}

:s :p :o .
`
	prefixes := map[string]string{"": "http://e/", "go": "http://e/GO_", "xsd": termkey.XSD}
	if got := rewrite(t, []byte(doc), TriG, TriG, prefixes); string(got) != doc {
		t.Errorf("got\n%s", got)
	}
}

func TestWriterRoundTrip(t *testing.T) {
	prefixes := map[string]string{"": "a:", "same": "a:", "e": "http://e/", "x": "http://e/x/#", "true": "a:a", "a": "b:"}
	for seed := range uint64(200) {
		// Reading escapes the labels that look made up, so they are renamed first.
		lines := rewrite(t, generate(rand.New(rand.NewPCG(seed, 3)), TriG), TriG, NQuads, nil)
		lines = bytes.ReplaceAll(lines, []byte("_:g_"), []byte("_:n"))
		pretty := rewrite(t, lines, NQuads, TriG, prefixes)
		if back := rewrite(t, pretty, TriG, NQuads, nil); !bytes.Equal(back, lines) {
			t.Fatalf("seed %d: wrote\n%s\nfor\n%s", seed, pretty, lines)
		}
	}
}

func TestWriterBoundsItsStatements(t *testing.T) {
	lines := []byte(strings.Repeat("<a:s> <a:p> <a:o> .\n", groupSize/2))
	statements := bytes.Split(rewrite(t, lines, NTriples, Turtle, nil), []byte(" .\n"))
	if longest := len(slices.MaxFunc(statements, func(a, b []byte) int { return len(a) - len(b) })); longest > 2*groupSize {
		t.Errorf("a statement has %d bytes", longest)
	}
}

func TestWriterErrors(t *testing.T) {
	for want, prefixes := range map[string]map[string]string{
		`malformed prefix "a:"`:                     {"a:": "a:"},
		`prefix "a": IRI "a:>" may not contain '>'`: {"a": "a:>"},
	} {
		var out bytes.Buffer
		if err := NewWriter(&out, Turtle, prefixes).Close(); err == nil || err.Error() != want || out.Len() > 0 {
			t.Errorf("got %v and %q, want %s", err, &out, want)
		}
	}
	r, broken := io.Pipe()
	r.Close()
	w := NewWriter(broken, NTriples, nil)
	if err := errors.Join(w.Quad(rdfNil, rdfNil, rdfNil, nil), w.Close()); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failed write gave %v", err)
	}
}
