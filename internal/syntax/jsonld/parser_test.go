package jsonld

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/syntax/syntaxtest"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

func parse(t testing.TB, document string, opts text.Options) (lines []string, err error) {
	err = Parse(t.Context(), strings.NewReader(document), opts, syntaxtest.Collect(t, &lines))
	return lines, err
}

const vocabulary = `"@context": {"@vocab": "http://e/", "@base": "http://e/"}`

// about returns a document that gives <s> a value for <p>.
func about(value string) string { return `{` + vocabulary + `, "@id": "s", "p": ` + value + `}` }

var values = []struct{ value, want string }{
	{`"100% a//b\u0000 \ud83d\ude00 \\ud800 %FF/ #"`, `"100% a//b\u0000 😀 \\ud800 %FF/ #"`},
	{`true`, `"true"^^<xsd:boolean>`},
	{`9007199254740993`, `"9007199254740993"^^<xsd:integer>`},
	{`-123456789012345678901234567890`, `"-123456789012345678901234567890"^^<xsd:integer>`},
	{`-0`, `"0"^^<xsd:integer>`},
	{`5.0`, `"5"^^<xsd:integer>`},
	{`1e20`, `"100000000000000000000"^^<xsd:integer>`},
	{`1e21`, `"1.0E21"^^<xsd:double>`},
	{`0.30000000000000004`, `"3.0000000000000004E-1"^^<xsd:double>`},
	{`{"@value": 5, "@type": "` + termkey.XSD + `double"}`, `"5.0E0"^^<xsd:double>`},
	{`{"@value": "007", "@type": "` + termkey.XSD + `integer"}`, `"007"^^<xsd:integer>`},
	{`{"@value": "x", "@language": "en-GB"}`, `"x"@en-gb`},
	{`{"@value": "x", "@language": "ar", "@direction": "rtl"}`, `"x"@ar--rtl`},
	{`{"@value": "x", "@direction": "rtl"}`, `"x"`},
	{`{"@value": {"b%": [1.50, 1e30, null], "a": {"@set": "\u001F"}}, "@type": "@json"}`,
		`"{\"a\":{\"@set\":\"\\u001f\"},\"b%\":[1.5,1e+30,null]}"^^<rdf:JSON>`},
	{`{"@id": "café"}`, `<café>`},
	{`{"@id": "a/../caf%C3%A9%2f%"}`, `<caf%C3%A9%2f%>`},
	{`{"@id": "a///b#"}`, `<a///b#>`},
	{`{"@id": "web/http://x/"}`, `<web/http://x/>`},
	{`{"@id": "HTTP://x/a/../%zz"}`, `<HTTP://x/a/../%zz>`},
	{`{"@id": "_:a b"}`, `_:g_1`},
	{`{"@id": "_:g_1"}`, `_:g__1`},
	{`{"@set": [{"@list": []}]}`, `<rdf:nil>`},
}

func TestValues(t *testing.T) {
	for _, c := range values {
		got, err := parse(t, about(c.value), text.Options{})
		if err != nil || !slices.Equal(got, []string{"<s> <p> " + c.want}) {
			t.Errorf("%s: got %q, %v, want %s", c.value, got, err, c.want)
		}
	}
}

var goodDocuments = []struct {
	document string
	want     []string
}{
	{"\uFEFF {}", nil},
	{about(`{"@list": ["a", ["b"]]}`), []string{`<s> <p> _:g_1`, `_:g_1 <rdf:first> "a"`, `_:g_1 <rdf:rest> _:g_2`,
		`_:g_2 <rdf:first> "b"`, `_:g_2 <rdf:rest> <rdf:nil>`}},
	{`{"@graph": [{"@id": "s", "@type": "T"}, {"@id": "g", "@graph": [{"@id": "s", "p": "x"}]}], ` + vocabulary + `}`,
		[]string{`<s> <rdf:type> <T>`, `<s> <p> "x" <g>`}},
	{`{` + vocabulary + `, "@id": "g", "p": "x", "@graph": {"@id": "s", "p": "y"}}`, []string{`<s> <p> "y" <g>`, `<g> <p> "x"`}},
	{`[{` + vocabulary + `, "@graph": [{"@id": "s", "p": "x"}]}]`, []string{`<s> <p> "x" _:g_1`}},
	{`{"@context": {"all": "@graph", "p": "http://e/p"}, "all": [{"p": "x", "unmapped": 1}]}`, []string{`_:g_1 <p> "x"`}},
	{`{` + vocabulary + `, "@id": "s", "@reverse": {"p": {"@id": "a"}}, "@included": [{"@id": "b", "p": "x"}]}`,
		[]string{`<b> <p> "x"`, `<a> <p> <s>`}},
	{`{"@context": {"@version": 1.1, "@base": "http://e/d", "@vocab": "#",
		"p": {"@container": "@language", "@direction": "rtl"}}, "@id": "", "p": {"ar": "x"}}`, []string{`<d> <d#p> "x"@ar--rtl`}},
	{`{"@context": {"@base": "urn:a:b", "@vocab": "#"}, "@id": "c", "p": {"@id": "?q"}}`, []string{`<urn:c> <urn:a:b#p> <urn:a:b?q>`}},
	{`{"@context": [{"@base": "tag:e,2000:a/b"}, {"@base": "c/"}], "@id": "d", "u:p": {"@id": "../f"}}`,
		[]string{`<tag:e,2000:a/c/d> <u:p> <tag:e,2000:a/f>`}},
	{`{"@context": {"p": "u:outer", "n": {"@id": "@nest", "@context": {"p": "u:inner"}}}, "@id": "u:s", "n": {"p": "x"}, "p": "y"}`,
		[]string{`<u:s> <u:inner> "x"`, `<u:s> <u:outer> "y"`}},
	{`{"@context": {"g": {"@id": "u:g", "@container": "@graph"}}, "@id": "u:s", "g": {"@graph": {"@id": "u:a", "u:p": "x"}}}`,
		[]string{`<u:s> <u:g> _:g_1`, `<u:a> <u:p> "x" _:g_2`}},
	{`{"@context": {"type": "@type"}, "@id": "u:s", "@type": "u:A", "type": ["u:B"]}`,
		[]string{`<u:s> <rdf:type> <u:A>`, `<u:s> <rdf:type> <u:B>`}},
	{`{"@context": {"@vocab": "http://e/", "p": {"@context": {"@vocab": "in/"}}}, "@id": "u:s", "p": {"@id": "u:o", "q": "x"}}`,
		[]string{`<u:s> <p> <u:o>`, `<u:o> <in/q> "x"`}},
	{`{"@context": {"@vocab": "http://e/", "T": {"@context": {"p": "u:p"}}}, "@id": "u:s", "@type": "T", "p": {"@id": "u:o", "p": "x"}}`,
		[]string{`<u:s> <rdf:type> <T>`, `<u:s> <u:p> <u:o>`, `<u:o> <p> "x"`}},
	{`{"@context": {"@protected": true, "q": "u:q", "p": {"@id": "u:p", "@context": {"q": "u:r"}}}, "@id": "u:s", "p": {"@id": "u:o", "q": "x"}}`,
		[]string{`<u:s> <u:p> <u:o>`, `<u:o> <u:r> "x"`}},
	{`{"@context": {"@vocab": "http://e/", "t": {"@container": "@type"}, "i": {"@container": ["@graph", "@id"]},
		"k": {"@container": "@index", "@index": "name"}, "l": {"@container": "@list"}},
		"@id": "u:s", "i": {"u:g": {"@id": "u:a", "p": "x"}}, "k": {"x": {"@id": "u:b"}}, "l": [[]], "t": {"T": "u:c"}}`,
		[]string{`<u:s> <i> <u:g>`, `<u:a> <p> "x" <u:g>`, `<u:s> <k> <u:b>`, `<u:b> <name> "x"`, `<u:s> <l> _:g_1`,
			`_:g_1 <rdf:first> <rdf:nil>`, `_:g_1 <rdf:rest> <rdf:nil>`, `<u:s> <t> <u:c>`, `<u:c> <rdf:type> <T>`}},
	{`{"@context": {"b": "_:b"}, "@id": "b:1", "u:p": "x"}`, []string{`_:b1 <u:p> "x"`}},
	{`[[[[[[` + about(`"x"`) + `]]]]]]`, []string{`<s> <p> "x"`}},
}

func TestParse(t *testing.T) {
	for _, c := range goodDocuments {
		if got, err := parse(t, c.document, text.Options{}); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s\n got %q, %v\nwant %q", c.document, got, err, c.want)
		}
	}
}

var badDocuments = []struct{ document, want string }{
	{"", `1:1: malformed JSON: unexpected end`},
	{"{\r\n\"é\": 1,}", `2:8: malformed JSON: invalid character '}'`},
	{"{}\n{}", `2:1: malformed JSON: invalid character '{'`},
	{"[\"é\xE9\"]", `1:4: the text is not valid UTF-8`},
	{`"http://e/document"`, `1:1: a JSON-LD document is an object or an array`},
	{`{"u:p": 1, "u:p": 2}`, `1:12: key "u:p" is given twice`},
	{`{"u:p": "a\ud83d"}`, `1:11: \ud83d is half of a surrogate pair`},
	{`{"name": "x"}`, `1:1: the document makes no statement`},
	{`[{"u:p": 1},` + "\n" + ` {"@id": "a", "u:p": 1}]`, `2:2: IRI "a" is not absolute`},
	{about(`{"@id": "a b"}`), `1:1: IRI "http://e/a b" may not contain ' '`},
	{`{"_:p": 1}`, `1:1: blank node "_:p" cannot be a predicate`},
	{about(`{"@value": "x", "@language": "en_US"}`), `1:1: malformed language tag "en_us"`},
	{about(`{"@value": "x", "@language": "en", "@direction": "up"}`), `1:1: base direction "up"`},
	{about(`1e999`), `1:1: number "1e999" is too large`},
	{about(`{"@id": 1}`), `1:1: invalid JSON-LD: invalid @id value`},
	{about(`{"@list": [1, {"@id": 1}]}`), `1:1: invalid JSON-LD: invalid @id value`},
	{about(`{"@set": [1, {"@id": 1}]}`), `1:1: invalid JSON-LD: invalid @id value`},
	{`{"@context": {"all": "@set"}, "u:p": {"all": [1, {"@id": 1}]}}`, `1:1: invalid JSON-LD: invalid @id value`},
	{`{"@context": {"@vocab": "#"}, "u:p": 1, "q": 2}`, `1:1: invalid JSON-LD: invalid vocab mapping`},
	{`{"@context": [{"@protected": true, "p": "u:p"}, {"p": null}]}`, `1:1: invalid JSON-LD: protected term redefinition`},
	{`{"@context": {"@protected": 1}}`, `1:1: invalid JSON-LD: a keyword or term has a value of the wrong kind`},
	{`{"@context": "file:///context.jsonld"}`, `1:1: loading context "file:///context.jsonld" is not allowed`},
	{`{"@context": {"@import": "http://e/c"}}`, `1:1: loading context "http://e/c" is not allowed`},
	{about(`{"@list": [{"@context": "http://e/c"}]}`), `1:1: loading context "http://e/c" is not allowed`},
	{strings.Repeat("[", 2*MaxDepth), `1:1001: arrays and objects nest more than 1000 deep`},
}

func TestErrors(t *testing.T) {
	for _, c := range badDocuments {
		_, err := parse(t, c.document, text.Options{Name: "f.jsonld"})
		if fault, ok := errors.AsType[*text.Error](err); !ok || !strings.HasPrefix(fault.Error(), "f.jsonld:"+c.want) {
			t.Errorf("%.100s\n got %v\nwant %s", c.document, err, c.want)
		}
	}
}

func TestSizeLimits(t *testing.T) {
	if _, err := readDocument(strings.NewReader(strings.Repeat(" ", 2<<20)), "", 1<<20); !strings.Contains(fmt.Sprint(err), "more than 1 MiB") {
		t.Errorf("document: %v", err)
	}
	var terms strings.Builder
	for i := range MaxTerms {
		fmt.Fprintf(&terms, `"t%d": "t%d", `, i, i+1)
	}
	if _, err := parse(t, `{"@context": {`+terms.String()+`"a": null}}`, text.Options{}); !strings.Contains(fmt.Sprint(err), "terms") {
		t.Errorf("context: %v", err)
	}
}

func TestLoadContext(t *testing.T) {
	contexts := map[string]string{
		"http://e/c/outer": `["inner", {"q": "http://e/q"}]`,
		"http://e/c/inner": `{"p": "http://e/p"}`,
		"http://e/c/scope": `{"s": {"@id": "u:s", "@context": "inner"}}`,
		"http://e/loop":    `["loop"]`,
	}
	for i := range 40 {
		contexts[fmt.Sprint("http://e/double", i)] = fmt.Sprintf(`["double%d", "double%[1]d"]`, i+1)
	}
	contexts["http://e/double40"] = `{}`
	for document, want := range map[string]string{
		`[{"@context": "c/outer", "p": 1}, {"@context": ["c/outer"], "q": 2}]`:                     `[_:g_1 <p> "1"^^<xsd:integer> _:g_2 <q> "2"^^<xsd:integer>]`,
		`[{"@context": {"@import": "c/inner", "p": "u:p"}}, {"@context": "c/inner", "p": "kept"}]`: `[_:g_1 <p> "kept"]`,
		`{"@context": "c/scope", "s": {"p": "x"}}`:                                                 `_:g_2 <p> "x"]`,
		`{"@context": "loop"}`:    `context "http://e/loop" includes itself`,
		`{"@context": "double0"}`: `includes more than 100 others`,
		`{"@context": "missing"}`: `context "http://e/missing" could not be loaded: file does not exist`,
	} {
		opened := map[string]bool{}
		got, err := parse(t, document, text.Options{Base: "http://e/", LoadContext: func(iri string) (io.ReadCloser, error) {
			if opened[iri] {
				t.Errorf("%s was opened twice", iri)
			}
			if opened[iri] = true; contexts[iri] == "" {
				return nil, fs.ErrNotExist
			}
			return io.NopCloser(strings.NewReader(`{"@context": ` + contexts[iri] + `}`)), nil
		}})
		if outcome := fmt.Sprint(got, err); !strings.Contains(outcome, want) {
			t.Errorf("%s\n got %s\nwant %s", document, outcome, want)
		}
	}
}

func TestOptions(t *testing.T) {
	var told []string
	got, err := parse(t, `{"@context": {"e": "http://e/", "name": "e:name"}, "@graph": [
{"@id": 1},
{"@id": "_:b", "e:p": [{"@id": "a b"}, {"@id": "c"}]}]}`, text.Options{
		Base:        "http://e/#top",
		Graph:       termkey.Append(nil, termkey.IRI, "http://e/g"),
		BlankPrefix: "d_",
		Skip:        func(e *text.Error) { told = append(told, fmt.Sprint(e.Line, ":", e.Column)) },
		Prefix:      func(name, _ string) { told = append(told, name) },
	})
	if err != nil || !slices.Equal(got, []string{`_:d_b <p> <c> <g>`}) || !slices.Equal(told, []string{"e", "2:1", "3:1"}) {
		t.Errorf("got %q, %v, and was told %q", got, err, told)
	}
}

func TestFailuresPassThrough(t *testing.T) {
	failure := errors.New("failure")
	failing := termkey.QuadFunc(func(_, _, _, _ []byte) error { return failure })
	opts := text.Options{Skip: func(e *text.Error) { t.Errorf("skipped %v", e) }}
	const document = `{"@graph": [{"u:p": 1}]}`
	if err := Parse(t.Context(), strings.NewReader(document), opts, failing); !errors.Is(err, failure) {
		t.Errorf("failed sink: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Parse(ctx, strings.NewReader(document), opts, failing); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range values {
		f.Add(about(c.value), false)
	}
	for _, c := range goodDocuments {
		f.Add(c.document, false)
	}
	for _, c := range badDocuments {
		f.Add(c.document, true)
	}
	f.Fuzz(func(t *testing.T, document string, skip bool) {
		var opts text.Options
		if skip {
			opts.Skip = func(e *text.Error) { syntaxtest.RequirePosition(t, e) }
		}
		if _, err := parse(t, document, opts); err != nil {
			syntaxtest.RequirePosition(t, err)
		}
	})
}
