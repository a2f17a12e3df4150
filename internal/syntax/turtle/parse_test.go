package turtle

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

var discard = termkey.QuadFunc(func(_, _, _, _ []byte) error { return nil })

// shorten keeps the expected statements in the tables short.
var shorten = strings.NewReplacer("http://e/", "", termkey.XSD, "xsd:", termkey.RDF, "rdf:", " .\n", "")

// transcript parses a document with one sink and returns its statements and errors, a line each.
func transcript(t *testing.T, in io.Reader, dialect Dialect, opts text.Options, skip bool) string {
	t.Helper()
	var lines []string
	if skip {
		opts.Skip = func(err *text.Error) { lines = append(lines, "skip "+err.Error()) }
	}
	err := Parse(t.Context(), in, dialect, opts, termkey.QuadFunc(func(s, p, o, g []byte) error {
		lines = append(lines, shorten.Replace(string(appendLine(nil, s, p, o, g))))
		return nil
	}))
	if err != nil {
		lines = append(lines, err.Error())
	}
	return strings.Join(lines, "\n")
}

func utf16LE(s string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

var transcripts = []struct {
	name      string
	dialect   Dialect
	skip      bool
	doc, want string
}{
	{"empty", Turtle, false, "", ""},
	{"only a byte order mark", NTriples, false, "\uFEFF", ""},
	{"byte order mark", Turtle, false, "\uFEFF<s> <p> ?", `1:9: expected an object, found "?"`},
	{"UTF-16LE", Turtle, false, utf16LE("\uFEFF<s> <p> 'é𝄞' ."), `<s> <p> "é𝄞"`},
	{"U+FFFD in UTF-16", Turtle, false, utf16LE("\uFEFF<s> <p> '\uFFFD\uFFFD' ."), "<s> <p> \"\uFFFD\uFFFD\""},
	{"half a pair in UTF-16", Turtle, false, utf16LE("\uFEFF\n<s> <p> '\uFFFD") + "\x00\xD8" + utf16LE("' ."),
		"2:11: these bytes are no character in the text's encoding"},
	{"UTF-16BE", Turtle, false, "\xFE\xFF\x00[\x00a\x00(\x00)\x00]\x00.", "_:g_0 <rdf:type> <rdf:nil>"},
	{"columns count code points", Turtle, false, "<s> <p> 'é𝄞' ?", "<s> <p> \"é𝄞\"\n" + `1:14: expected ".", ";" or ",", found "?"`},
	{"all line ends", Turtle, false, "#a\r#b\r\n#c\n\n\r ?", `6:2: expected a subject, found "?"`},
	{"invalid UTF-8 in a string", NTriples, false, "_:s <a:p> \"é\xE9\" .", "1:13: invalid UTF-8: byte 0xE9"},
	{"invalid UTF-8 in an IRI", Turtle, false, "<s\xFF> <p> 1 .", "1:3: invalid UTF-8: byte 0xFF"},
	{"invalid UTF-8 in a name", Turtle, false, "_:s\xC3 <p> 1 .", "1:4: invalid UTF-8: byte 0xC3"},
	{"invalid UTF-8 in a comment", Turtle, true, "# \xE9\n<s> <p> <o> .", "skip 1:3: invalid UTF-8: byte 0xE9\n<s> <p> <o>"},
	{"controls are quoted", Turtle, false, "\x1b[2J", `1:1: expected a subject, found "\x1b[2J"`},
	{"bad escape", Turtle, false, "<s> <p> '''a\n\\q''' .", "2:1: unknown escape: a backslash before 'q'"},
	{"space in an IRI", NTriples, false, "<a:b c> <a:p> <a:o> .", "1:5: an IRI may not contain ' '"},
	{"relative IRI in N-Triples", NTriples, false, "<s> <a:p> <a:o> .", `1:1: relative IRI "s": N-Triples has only absolute ones`},
	{"graph in N-Triples", NTriples, false, "<a:s> <a:p> <a:o> <a:g> .", `1:19: expected ".", found "<a:g>"`},
	{"two on a line", NQuads, false, "_:s <a:p> _:o . _:s", `1:17: expected the end of the line, found "_:s"`},
	{"version in N-Quads", NQuads, false, "VERSION \"1.2\"\n_:s <a:p> _:o _:g.#", "_:s <a:p> _:o _:g"},
	{"long subtag", Turtle, false, "<s> <p> 'a'@zh-Classical .", `<s> <p> "a"@zh-classical`},
	{"labels do not collide", Turtle, false, "[] <p> _:g_0, _:g__0 .", "_:g_0 <p> _:g__0\n_:g_0 <p> _:g___0"},
	{"N-Triples keeps its labels", NTriples, false, "_:g_0 <a:p> _:o .", "_:g_0 <a:p> _:o"},
	{"dots", Turtle, false, `PREFIX : <> :a.b :c 1.:d :e 1.e2.:f :g 'h'@en.:i :j :k\..`,
		"<a.b> <c> \"1\"^^<xsd:integer>\n<d> <e> \"1.e2\"^^<xsd:double>\n<f> <g> \"h\"@en\n<i> <j> <k.>"},
	{"redefinitions", Turtle, false, "PREFIX a: <x/> a:s a:p <o> . BASE <y/> PREFIX a: <z/> a:s a:p <o> .",
		"<x/s> <x/p> <o>\n<y/z/s> <y/z/p> <y/o>"},
	{"open block", TriG, false, "<g> { <s> <p> <o> .\n", "<s> <p> <o> <g>\n" + `2:1: expected "}", found the end of the input`},
	{"skip a line", NTriples, true, "_:a <a:p> \"x .\r_:b <a:p> _:o .", "skip 1:11: string has no closing quote\n_:b <a:p> _:o"},
	{"skip all of a statement", Turtle, true, "<a> <p> 1, [ <p> 2 ] ;\n <p> ?, 'x. y' .\n<b> <p> <o> .",
		"skip 2:6: expected an object, found \"?,\"\n<b> <p> <o>"},
	{"skip an open IRI", Turtle, true, "<a> <p> <o .\n<b> <p> <o> .", "skip 1:11: an IRI may not contain ' '\n<b> <p> <o>"},
	{"skip a string over two lines", Turtle, true, "<a> <p> \"x\ny\" .\n<b> <p> <o> .", "skip 1:9: string has no closing quote\n<b> <p> <o>"},
	{"skip up to the brace", TriG, true, "<g> { <a> ? } <b> <p> <o> .", "skip 1:11: expected a predicate, found \"?\"\n<b> <p> <o>"},
	{"skip a graph with a bad name", TriG, true, "x:g { <a> <p> <o> . } <b> <p> <o> .",
		"skip 1:1: prefix \"x:\" is not declared\nskip 1:7: statement is in a graph whose opening is malformed\n<b> <p> <o>"},
}

func TestTranscripts(t *testing.T) {
	for _, c := range transcripts {
		for _, in := range []io.Reader{strings.NewReader(c.doc), iotest.OneByteReader(strings.NewReader(c.doc))} {
			if got := transcript(t, in, c.dialect, text.Options{Base: "http://e/"}, c.skip); got != c.want {
				t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
			}
		}
	}
}

func TestOptions(t *testing.T) {
	opts := text.Options{Name: "f.trig", BlankPrefix: "d1_", Graph: termkey.Append(nil, termkey.IRI, "a:d")}
	const doc = "_:g { [] <a:p> <<( _:s <a:p> 1 )>> } { _:s <a:p> _:o } _:o <a:p> _:s . <s>"
	const want = `_:d1_g_c <a:p> <<( _:d1_s <a:p> "1"^^<xsd:integer> )>> _:d1_g
_:d1_s <a:p> _:d1_o <a:d>
_:d1_o <a:p> _:d1_s <a:d>
f.trig:1:72: relative IRI "s" needs a base IRI`
	if got := transcript(t, strings.NewReader(doc), TriG, opts, false); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestNestingLimits(t *testing.T) {
	for _, c := range []struct {
		open, close string
		limit       int
	}{
		{"[ a ", " ]", MaxDepth}, {"( ", " )", MaxDepth}, {"<< [] a ", " >>", MaxDepth},
		{"1 {| a ", " |}", MaxDepth}, {"<<( [] a ", " )>>", text.MaxTripleDepth},
	} {
		nested := func(depth int) error {
			doc := "[] a " + strings.Repeat(c.open, depth) + "1" + strings.Repeat(c.close, depth) + " ."
			return Parse(t.Context(), strings.NewReader(doc), Turtle, text.Options{}, discard)
		}
		if err := nested(c.limit - 1); err != nil {
			t.Errorf("%q below the limit: %v", c.open, err)
		}
		for _, depth := range []int{c.limit + 1, 100_000} {
			if err, ok := errors.AsType[*text.Error](nested(depth)); !ok || !strings.Contains(err.Message, "more than") {
				t.Errorf("%q %d deep: %v", c.open, depth, err)
			}
		}
	}
}

// endless reads as one byte repeated for ever.
type endless byte

func (c endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(c)
	}
	return len(p), nil
}

func TestSizeLimits(t *testing.T) {
	small := sizes{first: 16, chunk: 64, statement: 1000}
	for _, dialect := range []Dialect{NTriples, Turtle} {
		start := strings.Repeat("# comments do not add up to a statement\n", 100) + `<a:s> <a:p> "`
		in := io.MultiReader(strings.NewReader(start), endless('x'))
		err := parse(t.Context(), in, dialect, text.Options{}, small, []termkey.QuadSink{discard, discard})
		if want := "101:1: statement does not end within 1000 bytes"; err == nil || err.Error() != want {
			t.Errorf("%v: got %v, want %s", dialect, err, want)
		}
	}
	doc := "BASE <a:/>" + strings.Repeat("BASE <x/>", MaxNamespaceSize)
	if got := transcript(t, strings.NewReader(doc), Turtle, text.Options{}, false); !strings.Contains(got, "longer than") {
		t.Errorf("an ever longer base gave %q", got)
	}
}

func TestFailuresEndTheParse(t *testing.T) {
	failure := errors.New("failure")
	doc := strings.Repeat("<a:s> <a:p> <a:o> .\n", 1000)
	small := sizes{first: 64, chunk: 64, statement: MaxStatementSize}
	for _, sinks := range []int{1, 4} {
		run := func(ctx context.Context, in io.Reader, sink termkey.QuadFunc) error {
			opts := text.Options{Skip: func(err *text.Error) { t.Errorf("skipped %v", err) }}
			return parse(ctx, in, Turtle, opts, small, slices.Repeat([]termkey.QuadSink{sink}, sinks))
		}
		truncated := io.MultiReader(strings.NewReader(doc+"<a:s> <a"), iotest.ErrReader(failure))
		if err := run(t.Context(), truncated, discard); !errors.Is(err, failure) {
			t.Errorf("a failing reader gave %v", err)
		}
		if err := run(t.Context(), strings.NewReader(doc), func(_, _, _, _ []byte) error { return failure }); !errors.Is(err, failure) {
			t.Errorf("a failing sink gave %v", err)
		}
		ctx, cancel := context.WithCancelCause(t.Context())
		unending := io.MultiReader(strings.NewReader(doc), endless('\n'))
		if err := run(ctx, unending, func(_, _, _, _ []byte) error { cancel(failure); return nil }); !errors.Is(err, failure) {
			t.Errorf("cancelling gave %v", err)
		}
	}
}

func TestPanicBesideOtherSinksIsAnError(t *testing.T) {
	doc := strings.Repeat("<a:s> <a:p> <a:o> . ?.\n", 1000) + "<a:s> <a:p> 1 .\n" + strings.Repeat("?.\n", 1000)
	sink := termkey.QuadFunc(func(_, _, o, _ []byte) error {
		if termkey.TagOf(o) == termkey.Integer {
			panic("from the sink")
		}
		return nil
	})
	opts, small := text.Options{Skip: func(*text.Error) {}}, sizes{first: 64, chunk: 64, statement: MaxStatementSize}
	err := parse(t.Context(), strings.NewReader(doc), Turtle, opts, small, []termkey.QuadSink{sink, sink, sink})
	if err == nil || !strings.Contains(err.Error(), "from the sink") {
		t.Errorf("got %v", err)
	}
}

func TestStatementsArePassedOnAsTheyArrive(t *testing.T) {
	for _, dialect := range []Dialect{NTriples, TriG} {
		stalled := io.MultiReader(strings.NewReader("<a:s> <a:p> <a:o> .\n"), readerFunc(func([]byte) (int, error) {
			t.Errorf("%v: waited for more input", dialect)
			return 0, io.EOF
		}))
		arrived := errors.New("arrived")
		sink := termkey.QuadFunc(func(_, _, _, _ []byte) error { return arrived })
		if err := Parse(t.Context(), stalled, dialect, text.Options{}, sink); !errors.Is(err, arrived) {
			t.Errorf("%v: got %v", dialect, err)
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestNoAllocationPerStatement(t *testing.T) {
	for dialect, statement := range map[Dialect]string{
		NQuads: "_:s <a:p> <<( <a:\\u00E9> <a:p> \"a\\n\"@en-GB )>> <a:g> .\n_:s <a:p> \"1\"^^<" + termkey.XSD + "long> .\n",
		TriG:   "<../s> a :C ; :p\\- [ :q ( 1.5 true '''x\\t'''^^:t ) ] {| :by << :a :b :c >> |} . :b :p 1 .\n",
	} {
		allocations := func(statements int) float64 {
			doc := strings.Repeat(statement, statements)
			if dialect == TriG {
				doc = "PREFIX : <http://e/>\n" + doc
			}
			return testing.AllocsPerRun(3, func() {
				if err := Parse(t.Context(), strings.NewReader(doc), dialect, text.Options{Base: "http://e/a/b"}, discard); err != nil {
					t.Fatal(err)
				}
			})
		}
		if few, many := allocations(1), allocations(2000); few > 40 || many > 100 {
			t.Errorf("%v: %v allocations for one statement and %v for 2000", dialect, few, many)
		}
	}
}
