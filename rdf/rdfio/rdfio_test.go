package rdfio_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/w3c"
	"github.com/weft/weft/rdf"
	"github.com/weft/weft/rdf/rdfio"
)

var (
	formats = []rdfio.Format{rdfio.NTriples, rdfio.NQuads, rdfio.Turtle, rdfio.TriG, rdfio.RDFXML, rdfio.JSONLD}
	node    = rdf.IRI("http://example.org/node")
	sample  = []rdf.Quad{
		{S: node, P: node, O: rdf.Blank("b")},
		{S: rdf.Blank("b"), P: node, O: rdf.LangString("\"سلام\" .\n<a> </b>", "ar--rtl")},
		{S: node, P: node, O: rdf.Literal("01", rdf.NamespaceXSD+"integer")},
	}
)

func collect(quads iter.Seq2[rdf.Quad, error]) (all []rdf.Quad, err error) {
	for quad, err := range quads {
		if err != nil {
			return all, err
		}
		all = append(all, quad)
	}
	return all, nil
}

func document(t *testing.T, format rdfio.Format, quads []rdf.Quad) *bytes.Buffer {
	t.Helper()
	out := new(bytes.Buffer)
	w := rdfio.NewWriter(out, format, nil)
	for _, quad := range quads {
		if err := w.Write(quad); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out
}

func TestFormatsAreKnownByTheirLabels(t *testing.T) {
	for _, format := range formats {
		byName, _ := rdfio.FormatByName(string(format))
		byType, _ := rdfio.FormatByMediaType(format.MediaType())
		byFile, _ := rdfio.FormatByFileName("a." + string(format))
		if byName != format || byType != format || byFile != format {
			t.Errorf("%s is found as %q, %q and %q", format, byName, byType, byFile)
		}
	}
}

func TestOptionsApplyToEveryFormat(t *testing.T) {
	for _, format := range formats {
		got, err := collect(rdfio.Read(document(t, format, sample), format, &rdfio.Options{Graph: node, BlankPrefix: "doc1_"}))
		want := slices.Clone(sample)
		for i := range want {
			want[i].G = node
		}
		if err != nil || !w3c.Isomorphic(got, want) {
			t.Errorf("%s: got %v, %v", format, got, err)
		}
		for _, quad := range got {
			if quad.S.Kind() == rdf.KindBlank && !strings.HasPrefix(quad.S.Value(), "doc1_") {
				t.Errorf("%s: %v lacks the prefix", format, quad.S)
			}
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, opts := range map[string]rdfio.Options{
		`base IRI "data/" is not absolute`:              {Base: "data/"},
		`"a b" cannot start a blank node label`:         {BlankPrefix: "a b"},
		"the graph name must be an IRI or a blank node": {Graph: rdf.String("g")},
	} {
		if _, err := collect(rdfio.Read(strings.NewReader(""), rdfio.Turtle, &opts)); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestUnknownFormat(t *testing.T) {
	_, readErr := collect(rdfio.Read(strings.NewReader(""), "n3", nil))
	w := rdfio.NewWriter(new(bytes.Buffer), "n3", nil)
	for _, err := range []error{readErr, w.Write(sample[0]), w.Close()} {
		if err == nil || !strings.Contains(err.Error(), `unknown RDF format "n3"`) {
			t.Errorf("got %v", err)
		}
	}
}

func TestLeavingTheLoop(t *testing.T) {
	for _, format := range formats {
		skip := func(err *rdfio.SyntaxError) { t.Errorf("%s: skipped %v", format, err) }
		for _, err := range rdfio.Read(document(t, format, sample), format, &rdfio.Options{Skip: skip}) {
			if err != nil {
				t.Errorf("%s: %v", format, err)
			}
			break
		}
		func() {
			defer func() {
				if cause := recover(); cause != "from the loop" {
					t.Errorf("%s: recovered %v", format, cause)
				}
			}()
			for _, err := range rdfio.Read(document(t, format, sample), format, nil) {
				if err != nil {
					t.Error(err)
				}
				panic("from the loop")
			}
		}()
	}
}

func TestReadFile(t *testing.T) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	if _, err := zip.Write([]byte("\uFEFF<#a> <#b> <#c> .\r\n<#a> oops")); err != nil || zip.Close() != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "my #1.TTL.GZ")
	if err := os.WriteFile(path, packed.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := collect(rdfio.ReadFile(path, nil))
	if len(got) != 1 || !strings.HasPrefix(got[0].S.Value(), "file:///") || !strings.HasSuffix(got[0].S.Value(), "/my%20%231.TTL.GZ#a") {
		t.Errorf("got %v", got)
	}
	if want := path + `:2:6: expected a predicate, found "oops"`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	if _, err := collect(rdfio.ReadFile(filepath.Join(dir, "none.nt"), nil)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	if _, err := collect(rdfio.ReadFile("notes.txt", nil)); err == nil || !strings.Contains(err.Error(), "extension") {
		t.Errorf("an unknown extension gave %v", err)
	}
}

func TestWriterRefusesMalformedStatements(t *testing.T) {
	object := func(o rdf.Term) rdf.Quad { return rdf.Quad{S: node, P: node, O: o} }
	deep := node
	for range 1000 {
		deep = rdf.TripleTerm(node, node, deep)
	}
	cases := []struct {
		quad rdf.Quad
		want string
	}{
		{rdf.Quad{}, "the subject must be"},
		{rdf.Quad{S: rdf.String("s"), P: node, O: node}, "the subject must be"},
		{rdf.Quad{S: rdf.TripleTerm(node, node, node), P: node, O: node}, "the subject must be"},
		{rdf.Quad{S: node, P: rdf.Blank("p"), O: node}, "the predicate must be"},
		{rdf.Quad{S: node, P: node, O: node, G: rdf.String("g")}, "the graph name must be"},
		{object(rdf.Term{}), "a term is missing"},
		{object(rdf.Blank("")), "malformed blank node label"},
		{object(rdf.Blank("a .\n_:b")), "malformed blank node label"},
		{object(rdf.Blank("a.")), "malformed blank node label"},
		{object(rdf.IRI("relative")), "is not absolute"},
		{object(rdf.IRI("http://a> <http://b")), "may not contain '>'"},
		{object(rdf.IRI("http://a/\xC3")), "not valid UTF-8"},
		{object(rdf.String("\xFF")), "not valid UTF-8"},
		{object(rdf.LangString("a", "")), "malformed language tag"},
		{object(rdf.LangString("a", "en . ")), "malformed language tag"},
		{object(rdf.LangString("a", "en\xFF")), "not valid UTF-8"},
		{object(rdf.LangString("a", "en--up")), "base direction"},
		{object(rdf.Literal("a", "")), "datatype IRI"},
		{object(rdf.Literal("a", rdf.NamespaceRDF+"langString")), "needs a language tag"},
		{object(rdf.TripleTerm(node, node, rdf.Blank("a b"))), "malformed blank node label"},
		{object(rdf.TripleTerm(rdf.Term{}, node, node)), "the subject must be"},
		{object(deep), "nest more than"},
	}
	for _, format := range formats {
		var out bytes.Buffer
		w := rdfio.NewWriter(&out, format, nil)
		for _, c := range cases {
			if err := w.Write(c.quad); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %.80q gave %v, want %q", format, c.quad, err, c.want)
			}
		}
		if !format.HasGraphs() {
			if err := w.Write(rdf.Quad{S: node, P: node, O: node, G: node}); err == nil || !strings.Contains(err.Error(), "named graph") {
				t.Errorf("%s: a named graph gave %v", format, err)
			}
		}
		if err := errors.Join(w.Write(sample[0]), w.Close()); err != nil {
			t.Fatalf("%s: %v", format, err)
		}
		if w.Close() != nil || w.Write(sample[0]) == nil || w.Close() != nil {
			t.Errorf("%s: closing again failed, or a closed writer took a statement", format)
		}
		if want := document(t, format, sample[:1]); out.String() != want.String() {
			t.Errorf("%s: refused statements or closing again left traces:\n%s", format, &out)
		}
	}
}
