package turtle

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

// outcome is everything that a parse tells its caller.
type outcome struct {
	quads, calls []string
	err          string
}

func observe(t *testing.T, in io.Reader, dialect Dialect, skip bool, sizes sizes, sinkCount int) (o outcome) {
	opts := text.Options{Base: "http://e/", Prefix: func(name, iri string) { o.calls = append(o.calls, name+" "+iri) }}
	if skip {
		opts.Skip = func(err *text.Error) { o.calls = append(o.calls, err.Error()) }
	}
	quads := make([][]string, sinkCount)
	var sinks []termkey.QuadSink
	for i := range quads {
		sinks = append(sinks, termkey.QuadFunc(func(s, p, o, g []byte) error {
			line := string(appendLine(nil, s, p, o, g))
			if err := text.CheckQuad(s, p, o, g); err != nil {
				t.Errorf("emitted %q: %v", line, err)
			}
			quads[i] = append(quads[i], line)
			return nil
		}))
	}
	if err := parse(t.Context(), in, dialect, opts, sizes, sinks); err != nil {
		o.err = err.Error()
	}
	o.quads = slices.Concat(quads...)
	return o
}

// sequential parses a document as one chunk, which is never skimmed.
func sequential(t *testing.T, doc []byte, dialect Dialect, skip bool) outcome {
	atOnce := readerFunc(func(p []byte) (int, error) { return copy(p, doc), io.EOF })
	return observe(t, atOnce, dialect, skip, sizes{len(doc) + 4, 4*len(doc) + 4, MaxStatementSize}, 1)
}

// checkCuts compares a parse in chunks with the sequential one.
func checkCuts(t *testing.T, doc []byte, dialect Dialect, skip bool, chunk, sinks int, want outcome) {
	t.Helper()
	got := observe(t, bytes.NewReader(doc), dialect, skip, sizes{chunk, chunk, MaxStatementSize}, sinks)
	if sinks > 1 {
		want.quads = slices.Sorted(slices.Values(want.quads))
		slices.Sort(got.quads)
		if want.err != "" { // chunks after the error may have been parsed too
			got.quads = slices.DeleteFunc(slices.Compact(got.quads), func(quad string) bool {
				_, found := slices.BinarySearch(want.quads, quad)
				return !found
			})
			want.quads = slices.Compact(want.quads)
		}
	}
	if got.err != want.err || !slices.Equal(got.calls, want.calls) || !slices.Equal(got.quads, want.quads) {
		t.Fatalf("%v, skip %v, chunks of %d, %d sinks: %q\ngot  %q\nwant %q", dialect, skip, chunk, sinks, doc, got, want)
	}
}

func TestAnyCutGivesTheSequentialParse(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		dialect := []Dialect{NQuads, Turtle, TriG}[seed%3]
		doc := generate(random, dialect)
		for damage := range 3 {
			skip := damage == 1 || random.IntN(2) == 0
			want := sequential(t, doc, dialect, skip && damage > 0)
			if damage == 0 && want.err != "" {
				t.Fatalf("seed %d: %s in %q", seed, want.err, doc)
			}
			checkCuts(t, doc, dialect, skip, 1+random.IntN(8), 1, want)
			checkCuts(t, doc, dialect, skip, 1+random.IntN(200), 2+random.IntN(4), want)
			for range 4 {
				const harmful = ".\"'<>#\\{}|@: \r\n\xFF5"
				doc[random.IntN(len(doc))] = harmful[random.IntN(len(harmful))]
			}
		}
	}
}

// The equivalence would also hold if nothing were ever cut.
func TestLongDocumentsAreCutSmall(t *testing.T) {
	for name, c := range map[string]struct {
		dialect               Dialect
		start, repeated, stop string
	}{
		"CR-only lines":   {NTriples, "", "<a:s> <a:p> <a:o> .\r", ""},
		"one line":        {Turtle, "", "<a:s> <a:p> 1.", ""},
		"one graph":       {TriG, "<a:g> {", "<a:s> <a:p> '''.\n}''' .\n", "}"},
		"graphs, no dots": {TriG, "", "<a:g> { <a:s> <a:p> <a:o> }", ""},
		"directives":      {Turtle, "", "PREFIX a: <a:>\n", ""},
		"comments":        {Turtle, "", "# it's \"\r", ""},
	} {
		doc := c.start + strings.Repeat(c.repeated, 500) + c.stop
		s := newSplitter(strings.NewReader(doc), c.dialect, new(text.Options), sizes{100, 100, MaxStatementSize})
		for last := false; !last; {
			chunk, err := s.next(nil)
			if last = chunk.last; err != nil || len(chunk.data) > 200 {
				t.Fatalf("%s: a chunk of %d bytes, %v", name, len(chunk.data), err)
			}
		}
	}
}

func TestManySkipsKeepTheirOrder(t *testing.T) {
	doc := []byte(strings.Repeat("?\r\n", 8*maxReports))
	want := sequential(t, doc, NTriples, true)
	if last := fmt.Sprintf("%d:1: ", 8*maxReports); !strings.HasPrefix(want.calls[len(want.calls)-1], last) {
		t.Fatalf("the last error is %s", want.calls[len(want.calls)-1])
	}
	checkCuts(t, doc, NTriples, true, 5*maxReports, 4, want)
}

// FuzzParse checks that no input panics or emits a malformed term, and that cutting changes nothing.
func FuzzParse(f *testing.F) {
	for _, c := range transcripts {
		f.Add([]byte(c.doc), uint8(c.dialect), uint8(3), uint8(0), c.skip)
	}
	for seed := range uint8(12) {
		doc := generate(rand.New(rand.NewPCG(uint64(seed), 2)), Dialect(1+seed%3))
		f.Add(doc[:min(len(doc), 400)], 1+seed%3, 5*seed, seed, true)
	}
	f.Fuzz(func(t *testing.T, doc []byte, dialect, chunk, sinks uint8, skip bool) {
		d := Dialect(dialect % 4)
		checkCuts(t, doc, d, skip, 1+int(chunk), 1+int(sinks%3), sequential(t, doc, d, skip))
	})
}

// generator writes valid documents that are full of text that looks like the end of a statement.
type generator struct {
	*rand.Rand
	bytes.Buffer
}

func generate(random *rand.Rand, dialect Dialect) []byte {
	g := &generator{Rand: random}
	if dialect != NQuads {
		g.WriteString("@prefix : <a:> . PREFIX p.q: <b:> prefix graph: <c:>")
	}
	for range 1 + g.IntN(12) {
		switch {
		case dialect == NQuads:
			g.pick("<a:s.>", "_:s.t ")
			g.pick("<a:p#>", "\t<a:\\u00E9>")
			g.pick(`"a. \"#"`, `"é"@en--rtl`, "_:o ", `<<( _:s <a:p> "1"^^<a:t> )>>`)
			g.pick(".", " <a:g> .", " _:g. # \"")
			g.pick("\n", "\r", "\r\n", "\n\n#.\r")
		case g.IntN(4) == 0:
			g.token("@prefix : <x/#> .", "@base <../y.z/>.", "BASE <w/>", "PREFIX p.q: # .\n<v#>", "VERSION '1.2' ", `@version "".`)
		case dialect == TriG && g.IntN(2) == 0:
			g.graph()
		default:
			g.triples()
		}
	}
	return g.Bytes()
}

func (g *generator) pick(choices ...string) { g.WriteString(choices[g.IntN(len(choices))]) }

func (g *generator) token(choices ...string) {
	g.pick(choices...)
	g.pick(" ", " ", " ", "\n", "\r", "\r\n\t", "# it's. \"{ <\n", " #.\r")
}

func (g *generator) graph() {
	g.token("{", "<g.>{", "GRAPH :g {", "graph:g #}\n{", "[ ] {", "graph _:g {")
	for range g.IntN(4) {
		g.triples()
	}
	g.pick("}", "} ", ":s :p :o}", "[:p 1]}\n")
}

func (g *generator) triples() {
	g.token("<s.>", ":s.t", "_:b.1", "[]", "( 1 )", "<< :a :b '.' >>", "p.q:", "graph:s", "[ a :C ]")
	g.predicates(2)
	g.pick(". ", ".\n", ".\r", " .", ";.", ".#\n")
}

func (g *generator) predicates(depth int) {
	g.token("a", ":p", "<#p'>", `:p\#`)
	g.object(depth)
	for g.IntN(3) == 0 {
		g.pick(", ", " ;\n:q ", " ~ ,", " {| :by 1 |}, ", "~:r{|a'}'|};a ")
		g.object(depth)
	}
}

func (g *generator) object(depth int) {
	switch choice := g.IntN(8); {
	case choice == 0 && depth > 0:
		g.token("[")
		g.predicates(depth - 1)
		g.pick("]")
	case choice == 1 && depth > 0:
		g.token("(")
		g.object(depth - 1)
		g.pick(" .5)", " ())")
	default:
		g.pick("1", "-1.5", ".5", "1.e2", "true", ":a.b", `:a\.`, `:a\'..é`, ":a%2E", "_:a.b", "<a.b#c>", `""`, `"a. \" #"@en`,
			`'\\'^^:t`, "\"\"\"a .\n\"\" \\\"\"\" .\r<b> \"\"\"", "'''\n@prefix : <no> .\n}'''", "<<( :a a 1 )>>")
	}
}
