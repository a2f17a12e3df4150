package rdfxml

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/weft/weft/internal/syntax/syntaxtest"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

func parse(t testing.TB, r io.Reader, opts text.Options) (lines []string, err error) {
	err = Parse(t.Context(), r, opts, syntaxtest.Collect(t, &lines))
	return lines, err
}

const (
	rootTag = `<rdf:RDF xmlns:rdf="` + rdfNS + `" xmlns:e="http://e/" xml:base="http://e/">`
	nodeTag = `<rdf:Description rdf:about="s">`
	endTags = `</rdf:Description></rdf:RDF>`
)

// about returns a document whose second line has properties of <s>.
func about(properties string) string { return rootTag + nodeTag + "\n" + properties + endTags }

func doctype(subset string) string { return "<!DOCTYPE rdf:RDF [" + subset + "]>" }

var goodDocuments = []struct {
	name, document string
	want           []string
}{
	{"nested entities",
		doctype(`<!ENTITY b '&a;b'> <!-- it's > here --> <!ENTITY a "http://e/"><!ENTITY a "late"><!ENTITY m "N &amp; B">`) +
			about(`<x:p xmlns:x="&b;/" rdf:datatype="&b;">&m; &#169;</x:p>`),
		[]string{`<s> <b/p> "N & B ©"^^<b>`}},
	{"entity with markup", doctype(`<!ENTITY p "<e:p e:q='&v;'/>"><!ENTITY v "it's">`) + about(`&p;`),
		[]string{`<s> <p> _:g_1`, `_:g_1 <q> "it's"`}},
	{"twice-escaped entity", doctype(`<!ENTITY l "&#38;#60;">`) + about(`<e:p>&l;</e:p>`), []string{`<s> <p> "<"`}},
	{"parameter entity", doctype(`<!ENTITY % d "<!ENTITY v 'x'>">%d;<!ELEMENT a ANY>`) + about(`<e:p>&v;</e:p>`),
		[]string{`<s> <p> "x"`}},
	{"unused external declarations",
		`<!DOCTYPE a SYSTEM "a[.dtd" [<!ENTITY x SYSTEM "x"><!ENTITY % y SYSTEM "y">%y;]>` + about(`<e:p/>`),
		[]string{`<s> <p> ""`}},
	{"no references in comments and CDATA", about(`<e:p>a<!-- &x; " -->b<![CDATA[&x;<']]><?pi &x;?>c</e:p>`),
		[]string{`<s> <p> "ab&x;<'c"`}},
	{"white space", about("<e:p e:q='a\r\n\tb&#10;'/><e:p> a\r\nb\rc&#13; </e:p>"),
		[]string{`<s> <p> _:g_1`, `_:g_1 <q> "a  b\n"`, `<s> <p> " a\nb\nc\r "`}},
	{"white space beside a resource", about("<e:p rdf:resource='é'>\n</e:p>"), []string{`<s> <p> <é>`}},
	{"empty typed literal", about(`<e:p xml:lang="en" rdf:datatype="t"/>`), []string{`<s> <p> ""^^<t>`}},
	{"labels", about(`<e:p rdf:nodeID="g_1"/><e:p rdf:nodeID="a."/><e:p rdf:parseType="Resource"/>`),
		[]string{`<s> <p> _:g__1`, `<s> <p> _:0a._`, `<s> <p> _:g_1`}},
	{"XML literal",
		about(`<e:p rdf:parseType="Literal" xmlns="u:d"><a z='"' e:b="1" xml:lang="en"><e:c/><b xmlns=""/></a><!--c--><?p  d?>&gt;<e:c/></e:p>`),
		[]string{`<s> <p> "<a xmlns=\"u:d\" xmlns:e=\"http://e/\" z=\"&quot;\" e:b=\"1\" xml:lang=\"en\">` +
			`<e:c></e:c><b xmlns=\"\"></b></a><!--c--><?p d?>&gt;<e:c xmlns:e=\"http://e/\"></e:c>"^^<rdf:XMLLiteral>`}},
	{"collections", about(`<e:p rdf:parseType="Collection"/><rdf:li rdf:parseType="Collection"><e:T rdf:about="a"/></rdf:li>`),
		[]string{`<s> <p> <rdf:nil>`, `<a> <rdf:type> <T>`, `<s> <rdf:_1> _:g_1`, `_:g_1 <rdf:first> <a>`, `_:g_1 <rdf:rest> <rdf:nil>`}},
	{"RDF 1.2",
		about(`<e:p rdf:version="1.2" rdf:parseType="Triple" rdf:annotation="r" xmlns:i="` + itsNS + `" i:dir="rtl">` +
			`<rdf:Description rdf:about="a" xml:lang="AR" e:q="x"/></e:p>`),
		[]string{`<s> <p> <<( <a> <q> "x"@ar--rtl )>>`, `<r> <rdf:reifies> <<( <s> <p> <<( <a> <q> "x"@ar--rtl )>> )>>`}},
}

func TestParse(t *testing.T) {
	for _, c := range goodDocuments {
		got, err := parse(t, iotest.OneByteReader(strings.NewReader(c.document)), text.Options{})
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q, %v\nwant %q", c.name, got, err, c.want)
		}
	}
}

func TestEncodings(t *testing.T) {
	for _, c := range []struct {
		label, value string
		encoding     encoding.Encoding
	}{
		{"UTF-8", "é\uFEFF", unicode.UTF8BOM},
		{"ISO-8859-1", "é", unicode.UTF8BOM}, // the mark wins
		{"ISO-8859-1", "é", charmap.ISO8859_1},
		{"windows-1251", "ж", charmap.Windows1251},
		{"Shift_JIS", "表", japanese.ShiftJIS},
		{"UTF-16", "😀", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		{"UTF-16", "😀", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
		{"GB18030", "\uFFFD", simplifiedchinese.GB18030},
		{"UTF-16LE", "😀", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
		{"UTF-16BE", "😀", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
		{"utf-16", "é", unicode.UTF8}, // recoded by a tool that left the declaration
	} {
		document, err := c.encoding.NewEncoder().String(
			`<?xml version="1.0" encoding = '` + c.label + `'?>` + about("<e:p>"+c.value+"</e:p>"))
		if err != nil {
			t.Fatal(err)
		}
		got, err := parse(t, strings.NewReader(document), text.Options{})
		if want := []string{`<s> <p> "` + c.value + `"`}; err != nil || !slices.Equal(got, want) {
			t.Errorf("%s in %v: got %q, %v", c.label, c.encoding, got, err)
		}
	}
}

var badDocuments = []struct{ document, want string }{
	{"", `1:1: the document has no root element`},
	{"\n  @prefix", `2:3: expected an element, found text "@prefix"`},
	{`<?xml version="1.0" encoding="klingon"?><a/>`, `1:1: unknown encoding "klingon"`},
	{`<?xml version="1.0" encoding="Shift_JIS"?>` + "\n<!--\x95\x5C\x81 -->", `2:6: these bytes are no character`},
	{"<\x00a\x00\x00\xDC", `1:3: these bytes are no character`},
	{`<html/>`, `1:1: element "html" has no namespace`},
	{rootTag + "\r\n", `2:1: the document ends inside element "rdf:RDF"`},
	{about("") + "\n<a/>", `3:1: the document has a second root element`},
	{about(`<e:p>éé</e:q>`), `2:8: element "e:p" is closed by "e:q"`},
	{about(` <x:p/>`), `2:2: prefix "x" is not declared`},
	{about(`<e:p a=b/>`), `2:8: malformed XML: unquoted`},
	{about("<e:p>\xE9</e:p>"), `2:7: malformed XML: invalid UTF-8`},
	{about(`<e:p e:a="1" e:a="2"/>`), `2:1: attribute "e:a" is given twice`},
	{about(`<e:p>a & b</e:p>`), `2:10: "&" starts no reference`},
	{about(`<e:p>&#xD800;</e:p>`), `2:14: "&#xD800;" is not a character`},
	{about(`<e:p>&nbsp;</e:p>`), `2:12: entity "nbsp" is not declared`},
	{doctype(`<!ENTITY x SYSTEM "x.txt">`) + about(`<e:p>&x;</e:p>`), `2:9: entity "x" is external`},
	{doctype(`<!ENTITY a "&b;"><!ENTITY b "&a;">`) + about(`<e:p>&a;</e:p>`), `2:9: entity "a" refers to itself`},
	{doctype(`<!ENTITY % a "&#37;a;">%a;`) + about(""), `1:1: entity "a" refers to itself`},
	{doctype(`<!ATTLIST e:p e:q CDATA "v">`) + about(""), `1:1: default attribute values`},
	{about(`<e:p rdf:resource="a b"/>`), `2:1: IRI "http://e/a b" may not contain ' '`},
	{about(`<e:p xml:lang="en_US">x</e:p>`), `2:1: malformed language tag "en_US"`},
	{about(`<e:p rdf:resource="a" rdf:nodeID="b"/>`), `2:1: rdf:nodeID and rdf:resource exclude each other`},
	{about(`<e:p rdf:resource="a">x</e:p>`), `2:1: rdf:resource is not allowed on a property whose value is a literal`},
	{about(`<e:p>x<e:b/></e:p>`), `2:1: a property with both text and elements`},
	{about(`<e:p><e:A/><e:B/></e:p>`), `2:12: a property element may hold only one node element`},
	{about(`<e:p rdf:ID="a"/><e:p rdf:ID="a"/>`), `2:18: rdf:ID "a" is used twice`},
	{about(`<e:p rdf:version="1.2" rdf:parseType="Triple"/>`), `2:1: rdf:parseType="Triple" must hold exactly one`},
}

func TestErrors(t *testing.T) {
	for _, c := range badDocuments {
		_, err := parse(t, strings.NewReader(c.document), text.Options{Name: "f.rdf"})
		if fault, ok := errors.AsType[*text.Error](err); !ok || !strings.HasPrefix(fault.Error(), "f.rdf:"+c.want) {
			t.Errorf("%s\n got %v\nwant %s", c.document, err, c.want)
		}
	}
}

func TestOptions(t *testing.T) {
	var told []string
	got, err := parse(t, strings.NewReader(about("<e:p xml:lang='?'>a</e:p>\n<e:p><rdf:li><e:q/></rdf:li></e:p>\n<e:p rdf:nodeID='b'/>")),
		text.Options{
			Graph:       termkey.Append(nil, termkey.IRI, "http://e/g"),
			BlankPrefix: "d_",
			Skip:        func(e *text.Error) { told = append(told, fmt.Sprint(e.Line, ":", e.Column)) },
			Prefix:      func(name, _ string) { told = append(told, name) },
		})
	if err != nil || !slices.Equal(got, []string{`<s> <p> _:d_b <g>`}) || !slices.Equal(told, []string{"rdf", "e", "2:1", "3:6"}) {
		t.Errorf("got %q, %v, and was told %q", got, err, told)
	}
}

func TestFailuresPassThrough(t *testing.T) {
	failure := errors.New("failure")
	opts := text.Options{Skip: func(e *text.Error) { t.Errorf("skipped %v", e) }}
	document := about("<e:p>" + strings.Repeat("é", declarationSize) + "</e:p>")
	cut := io.MultiReader(strings.NewReader(document[:strings.LastIndex(document, "é")+1]), iotest.ErrReader(failure))
	if _, err := parse(t, cut, opts); !errors.Is(err, failure) {
		t.Errorf("failed read: %v", err)
	}
	failing := termkey.QuadFunc(func(_, _, _, _ []byte) error { return failure })
	if err := Parse(t.Context(), strings.NewReader(document), opts, failing); !errors.Is(err, failure) {
		t.Errorf("failed sink: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Parse(ctx, strings.NewReader(document), opts, failing); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

// tower declares entities l0 to l12, each of which refers ten times to the one before.
func tower(kind, reference, bottom string) string {
	subset := fmt.Sprintf(`<!ENTITY %s l0 "%s">`, kind, bottom)
	for i := range 12 {
		subset += fmt.Sprintf(`<!ENTITY %s l%d "%s">`, kind, i+1, strings.Repeat(fmt.Sprintf("%sl%d;", reference, i), 10))
	}
	return subset
}

func TestLimits(t *testing.T) {
	const bomb = "entity expansion exceeds"
	large, many := doctype(`<!ENTITY a "`+strings.Repeat("x", 100_000)+`">`), strings.Repeat("&a;", 100_000)
	for name, c := range map[string]struct{ document, want string }{
		"exponential":        {doctype(tower("", "&", "lol")) + about("<e:p>&l12;</e:p>"), bomb},
		"of nothing":         {doctype(tower("", "&", "")) + about("<e:p>&l12;</e:p>"), bomb},
		"of parameters":      {doctype(tower("%", "&#37;", "")+"%l12;") + about(""), bomb},
		"in one text":        {large + about("<e:p>"+many+"</e:p>"), bomb},
		"small, in one text": {doctype(`<!ENTITY a "`+strings.Repeat("x", 45)+`">`) + about("<e:p>"+many+"</e:p>"), bomb},
		"in an attribute":    {large + about(`<e:p e:q="`+many+`"/>`), bomb},
		"in many texts":      {large + about(strings.Repeat("<e:p>&a;</e:p>", 100_000)), bomb},
		"depth":              {about(strings.Repeat("<e:p><e:T>", 100_000)), "elements nest more than"},
		"triple terms":       {about(strings.Repeat(`<e:p rdf:version="1.2" rdf:parseType="Triple">`+nodeTag, 200)), "triple terms nest"},
		"attributes":         {about("<e:p" + strings.Repeat(` e:a=""`, 100_000) + "/>"), "attributes"},
		"namespace":          {about(`<p xmlns="u:` + strings.Repeat("x", MaxInheritedSize) + `"/>`), "namespace is longer"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := Parse(t.Context(), strings.NewReader(c.document), text.Options{}, termkey.QuadFunc(func(_, _, _, _ []byte) error { return nil }))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), c.want) || allocated > 64<<20 {
			t.Errorf("%s: %v, after allocating %d bytes", name, err, allocated)
		}
	}
}

func TestTokenSize(t *testing.T) {
	s := newSource(t.Context(), strings.NewReader("abc"))
	s.size = MaxTokenSize - 2
	if read, err := io.ReadAll(s); string(read) != "ab" || !errors.Is(err, errTooLong) {
		t.Errorf("read %q, %v", read, err)
	}
}

func TestSteadyExpansionIsNoBomb(t *testing.T) {
	const size = 1000
	count := MaxExpansionBurst/size + 100
	document := doctype(`<!ENTITY a "`+strings.Repeat("x", size)+`">`) + about(strings.Repeat("<e:licence>&a;</e:licence>", count))
	if got, err := parse(t, strings.NewReader(document), text.Options{}); err != nil || len(got) != count {
		t.Errorf("%d of %d statements: %v", len(got), count, err)
	}
}

func FuzzParse(f *testing.F) {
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
		if _, err := parse(t, strings.NewReader(document), opts); err != nil {
			syntaxtest.RequirePosition(t, err)
		}
	})
}
