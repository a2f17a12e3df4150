package dataset

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/termkey"
)

var generated = []string{"university", "shop", "social"}

// lines collects statements in N-Quads, without the dot.
type lines []string

func (l *lines) Quad(s, p, o, g []byte) error {
	var line []byte
	for _, key := range [][]byte{s, p, o, g} {
		line = append(termkey.AppendNTriples(line, key), ' ')
	}
	*l = append(*l, strings.TrimSpace(string(line)))
	return nil
}

func generate(t *testing.T, name string, opts Options, sink termkey.QuadSink) int64 {
	t.Helper()
	count, err := datasets[name].Generate(sink, opts)
	if err != nil {
		t.Fatal(err)
	}
	return count
}

func collect(t *testing.T, name string, opts Options) (all lines) {
	t.Helper()
	generate(t, name, opts, &all)
	return all
}

func checkDistinct(t *testing.T, all lines) {
	t.Helper()
	if n := len(slices.Compact(slices.Sorted(slices.Values(all)))); n != len(all) {
		t.Errorf("%d of %d statements are repeats", len(all)-n, len(all))
	}
}

func TestSeedDecides(t *testing.T) {
	for _, name := range generated {
		t.Run(name, func(t *testing.T) {
			first := collect(t, name, Options{Triples: 20_000, Seed: 1})
			if !slices.Equal(first, collect(t, name, Options{Triples: 20_000, Seed: 1})) {
				t.Error("one seed gave two data sets")
			}
			if slices.Equal(first, collect(t, name, Options{Triples: 20_000, Seed: 2})) {
				t.Error("two seeds gave one data set")
			}
			checkDistinct(t, first)
		})
	}
}

func TestSizeIsNearTheAim(t *testing.T) {
	const aim = 500_000
	for _, name := range generated {
		count := generate(t, name, Options{Triples: aim, Seed: 1}, termkey.QuadFunc(func(_, _, _, _ []byte) error { return nil }))
		if math.Abs(float64(count)/aim-1) > 0.1 {
			t.Errorf("%s has %d triples, aiming for %d", name, count, aim)
		}
	}
}

func TestOutputParses(t *testing.T) {
	for _, name := range generated {
		for _, format := range []syntax.Format{"nt", "nq", "ttl", "trig"} {
			t.Run(name+"."+string(format), func(t *testing.T) {
				opts := Options{Triples: 5000, Graphs: format.HasGraphs()}
				var file bytes.Buffer
				w := syntax.NewWriter(&file, format, datasets[name].Prefixes())
				generate(t, name, opts, w)
				var parsed lines
				if err := errors.Join(w.Close(), syntax.Parse(t.Context(), &file, format, syntax.Options{}, &parsed)); err != nil {
					t.Fatal(err)
				}
				if !slices.Equal(parsed, collect(t, name, opts)) {
					t.Error("the file does not hold what was generated")
				}
			})
		}
	}
}

func TestShopGraphsHoldTheSameTriples(t *testing.T) {
	var triples lines
	graphs := map[string]bool{}
	generate(t, "shop", Options{Triples: 30_000, Graphs: true}, termkey.QuadFunc(func(s, p, o, g []byte) error {
		graphs[string(g)] = true
		return triples.Quad(s, p, o, nil)
	}))
	if graphs[""] || len(graphs) < 5 {
		t.Errorf("%d graphs, default graph used: %v", len(graphs), graphs[""])
	}
	if !slices.Equal(triples, collect(t, "shop", Options{Triples: 30_000})) {
		t.Error("the triples depend on the format")
	}
}

func TestFailingSinkStopsTheGenerator(t *testing.T) {
	full := errors.New("disk full")
	for _, name := range generated {
		_, err := datasets[name].Generate(termkey.QuadFunc(func(_, _, _, _ []byte) error { return full }), Options{Triples: 1e10})
		if !errors.Is(err, full) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestUnihan(t *testing.T) {
	if _, err := os.Stat(filepath.Join(DebianShareDir, "unicode", "Unihan_Readings.txt.bz2")); err != nil || testing.Short() {
		t.Skip("needs Debian's unicode-data, and some seconds")
	}
	const person = "\x02http://example.org/bench/ucd/char/U4EBA"
	var all lines
	generate(t, "unihan", Options{Triples: 1_000_000, ShareDir: DebianShareDir}, termkey.QuadFunc(func(s, p, o, g []byte) error {
		if !bytes.HasPrefix(s, []byte(person)) {
			return nil
		}
		return all.Quad(s, p, o, g)
	}))
	checkDistinct(t, all)
	for _, want := range []string{
		`#glyph> "人"`, `#kMandarin> "rén"@zh-latn`, `#kDefinition> "people"@en`,
		`#kTotalStrokes> "2"^^<` + termkey.XSD + `integer>`, `#page> "91"^^<` + termkey.XSD + `integer>`,
		`#radical> <http://example.org/bench/ucd/radical/9>`, `#script> <http://example.org/bench/ucd/script/Han>`,
	} {
		if !slices.ContainsFunc(all, func(line string) bool { return strings.HasSuffix(line, want) }) {
			t.Errorf("no statement ends in %s", want)
		}
	}
}

func TestUnihanNamesABadLine(t *testing.T) {
	dir := share(t, map[string]string{"unicode/UnicodeData.txt": "# comment\nXYZ;;;;;;;;;;;;;;\n"})
	_, err := datasets["unihan"].Generate(new(lines), Options{Triples: 1, ShareDir: dir})
	if err == nil || !strings.Contains(err.Error(), `UnicodeData.txt:2: "XYZ" is not a code point`) {
		t.Errorf("got %v", err)
	}
}
