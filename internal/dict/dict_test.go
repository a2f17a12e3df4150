package dict

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/testkit"
)

func key(tag termkey.Tag, text string) string { return string(termkey.Append(nil, tag, text)) }

var must = testkit.Must

// writeFile returns a file that write has filled and closed.
func writeFile(t testing.TB, write func(*blob.Writer) error) *blob.File {
	t.Helper()
	fs := blob.Memory()
	w, err := fs.Create("dict")
	must(t, err)
	must(t, write(w))
	f, err := fs.Open("dict")
	must(t, err)
	return f
}

func fileOfKeys(t testing.TB, keys []string) *blob.File {
	return writeFile(t, func(out *blob.Writer) error {
		w := NewWriter(out, true)
		for _, key := range keys {
			must(t, w.Append([]byte(key)))
		}
		return w.Close()
	})
}

// build returns the dictionary of sorted keys, with a new file at each cut.
func build(t testing.TB, keys []string, cuts ...int) *Dict {
	t.Helper()
	var files []*blob.File
	from := 0
	for _, to := range append(cuts, len(keys)) {
		files, from = append(files, fileOfKeys(t, keys[from:to])), to
	}
	d, err := Open(files...)
	must(t, err)
	return d
}

func prose(r *rand.Rand, language, words int) string {
	vocabulary := strings.Fields([]string{"the quick brown fox jumps over a lazy dog", "съешь же ещё этих мягких булок"}[language])
	var text strings.Builder
	for range words {
		text.WriteString(vocabulary[r.IntN(len(vocabulary))] + " ")
		if r.IntN(50) == 0 {
			text.WriteRune(r.Int32N(0x800))
		}
	}
	return text.String()
}

// randomKeys returns up to n sorted keys that make blocks of each kind: narrow, wide and coded.
func randomKeys(r *rand.Rand, n int) []string {
	keys := make([]string, n)
	for i := range keys {
		switch language := r.IntN(2); r.IntN(8) {
		case 0:
			keys[i] = key(termkey.Blank, strings.Repeat("\x00", r.IntN(300)))
		case 1:
			keys[i] = key(termkey.String, prose(r, 0, r.IntN(12)))
		case 2, 3:
			keys[i] = string(termkey.AppendLang(nil, prose(r, language, r.IntN(150)), []string{"en", "ru"}[language]))
		case 4:
			keys[i] = string(termkey.AppendLiteral(nil, fmt.Sprint(r.IntN(9)), fmt.Sprint("urn:type", r.IntN(40))))
		case 5:
			keys[i] = key(termkey.Double+termkey.Tag(language), fmt.Sprint(r.IntN(n), "e0"))
		default:
			keys[i] = key(termkey.IRI, fmt.Sprint("http://example.org/", r.IntN(n)))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func forRandomDicts(t *testing.T, check func(t *testing.T, r *rand.Rand, d *Dict, keys []string)) {
	for seed, n := range []int{0, 1, 16, 17, 40, 500, 3000} {
		t.Run(fmt.Sprint(n, " keys"), func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			keys := randomKeys(r, n)
			cuts := []int{0, r.IntN(len(keys) + 1), r.IntN(len(keys) + 1)}
			slices.Sort(cuts)
			check(t, r, build(t, keys, cuts...), keys)
		})
	}
}

func TestKeys(t *testing.T) {
	forRandomDicts(t, func(t *testing.T, r *rand.Rand, d *Dict, keys []string) {
		if d.Len() != len(keys) {
			t.Fatalf("Len is %d, want %d", d.Len(), len(keys))
		}
		c, at := d.Cursor(), 0
		for step := range 3 * len(keys) {
			if at = (at + len(keys)*blockKeys + r.IntN(20) - 8) % len(keys); step < len(keys) {
				at = step
			}
			if got := c.Key(batch.ID(at + 1)); string(got) != keys[at] {
				t.Fatalf("key %d is %q, want %q", at+1, got, keys[at])
			}
		}
	})
}

func TestSearches(t *testing.T) {
	forRandomDicts(t, func(t *testing.T, r *rand.Rand, d *Dict, keys []string) {
		probes := []string{"", "\x00", "\x03", "\x04en\xff", "\xff", "\xff\xff"}
		for _, k := range keys {
			cut := k[:r.IntN(len(k))]
			probes = append(probes, k, k+"\x00", cut, cut+string([]byte{byte(r.IntN(256))}))
		}
		for _, probe := range probes {
			lo, found := slices.BinarySearch(keys, probe)
			hi, _ := slices.BinarySearch(keys, probe+"\xff\xff")
			if id, ok := d.Lookup([]byte(probe)); ok != found || found && id != batch.ID(lo+1) {
				t.Fatalf("Lookup(%q) = %d, %v, want %d, %v", probe, id, ok, lo+1, found)
			}
			if got, want := d.PrefixRange([]byte(probe)), (batch.Range{Lo: batch.ID(lo + 1), Hi: batch.ID(hi + 1)}); got != want {
				t.Fatalf("PrefixRange(%q) = %v, want %v", probe, got, want)
			}
		}
	})
}

func TestSections(t *testing.T) {
	forRandomDicts(t, func(t *testing.T, _ *rand.Rand, d *Dict, keys []string) {
		var want []Section
		for i, k := range keys {
			tag, qualifier, _ := termkey.Split(k)
			if last := len(want) - 1; last < 0 || want[last].Tag != tag || want[last].Qualifier != qualifier {
				want = append(want, Section{tag, qualifier, batch.Range{Lo: batch.ID(i + 1)}})
			}
			want[len(want)-1].Hi = batch.ID(i + 2)
		}
		if got := d.Sections(); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		for tag := range termkey.TagCount {
			if got, want := d.TagRange(tag), d.PrefixRange([]byte{byte(tag)}); got != want {
				t.Errorf("tag %d has %v, want %v", tag, got, want)
			}
		}
	})
}

func TestFloats(t *testing.T) {
	const untouched = 42
	nan := math.NaN()
	values := []struct {
		key  string
		want float64
	}{
		{key(termkey.String, "1"), untouched},
		{key(termkey.Double, "-INF"), math.Inf(-1)},
		{key(termkey.Double, "0.1"), 0.1},
		{key(termkey.Double, "0x10"), nan},
		{key(termkey.Double, "NaN"), nan},
		{key(termkey.Float, "0.1"), float64(float32(0.1))},
		{key(termkey.Decimal, "01"), untouched},
	}
	var keys []string
	var ids []batch.ID
	for i, v := range values {
		keys, ids = append(keys, v.key), append(ids, batch.ID(i+1))
	}
	d := build(t, keys, 3)
	floats, got := d.Floats(), slices.Repeat([]float64{untouched}, len(ids))
	d.ReadFloats(ids, got)
	for i, v := range values {
		if fmt.Sprint(got[i]) != fmt.Sprint(v.want) || floats.Contains(ids[i]) == (v.want == untouched) {
			t.Errorf("%q has the value %v, want %v; the range is %v", v.key, got[i], v.want, floats)
		}
	}
}

func TestInlineTwins(t *testing.T) {
	twins := [][2]string{
		{key(termkey.String, "+1"), ""},
		{key(termkey.Double, "+1"), ""},
		{key(termkey.Decimal, "+1"), key(termkey.Decimal, "1")},
		{key(termkey.Decimal, "+1.50"), key(termkey.Decimal, "1.5")},
		{key(termkey.Decimal, "x"), ""},
		{key(termkey.Integer, "-007"), key(termkey.Integer, "-7")},
		{key(termkey.Integer, "100000000000000000000"), ""},
		{key(termkey.Byte, "+1"), key(termkey.Integer, "1")},
		{key(termkey.Byte, "+300"), ""},
		{key(termkey.Time, "01:00:00"), ""},
	}
	var keys []string
	ids, want := []batch.ID{batch.Unbound, batch.True}, []batch.ID{batch.Unbound, batch.True}
	for i, pair := range twins {
		twin, _ := batch.Inline([]byte(pair[1]))
		keys, ids, want = append(keys, pair[0]), append(ids, batch.ID(i+1)), append(want, cmp.Or(twin, batch.ID(i+1)))
	}
	for _, d := range []*Dict{build(t, keys), build(t, keys, 3, 6)} {
		if got := d.InlineTwins(ids, func(n int) []batch.ID { return slices.Repeat([]batch.ID{batch.MaxID}, n) }); !slices.Equal(got, want) {
			t.Errorf("in %d files the twins are %x, want %x", len(d.files), got, want)
		}
	}
}

func TestProseIsCompressed(t *testing.T) {
	keys := randomKeys(rand.New(rand.NewPCG(1, 0)), 8000)
	if size, text := fileOfKeys(t, keys).Len(), len(strings.Join(keys, "")); size > int64(text/3) {
		t.Errorf("%d bytes of keys take %d", text, size)
	}
}

// FuzzFile feeds the decoders files whose checksums hold. They may give any keys, or report damage.
func FuzzFile(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 0))
	var coded []string
	for i := range 40 {
		coded = append(coded, key(termkey.String, fmt.Sprint(10+i, prose(r, 0, 120))))
	}
	for _, keys := range [][]string{nil, randomKeys(r, 5), randomKeys(r, 40), coded} {
		file := fileOfKeys(f, keys)
		f.Add(file.Bytes(0, file.Len()), []byte("\x02http://example.org/1"))
	}
	f.Fuzz(func(t *testing.T, content, probe []byte) {
		d, err := Open(writeFile(t, func(w *blob.Writer) error {
			w.SetKind(fileKind)
			_, _ = w.Write(content)
			return w.Close()
		}))
		if err == nil {
			err = batch.Guard(func() error { return exercise(d, probe) })
		}
		if corrupt := new(blob.CorruptError); err != nil && !errors.As(err, &corrupt) {
			t.Fatal(err)
		}
	})
}

func exercise(d *Dict, probe []byte) error {
	if id := d.LowerBound(probe); id < 1 || id > d.end() {
		return fmt.Errorf("LowerBound is %d of %d", id, d.Len())
	}
	reader := NewTerms(d, Added{}, nil).NewReader()
	ids := []batch.ID{batch.True}
	for id := batch.ID(1); id < d.end(); id++ {
		d.Lookup(reader.Key(id))
		reader.Key(d.end() - id)
		ids = append(ids, id)
	}
	reader.Fetch(ids, new(termkey.Column))
	d.ReadFloats(ids, make([]float64, len(ids)))
	d.Sections()
	return nil
}

func BenchmarkReader(b *testing.B) {
	keys := make([]string, 1<<20)
	for i := range keys {
		keys[i] = key(termkey.IRI, fmt.Sprint("http://example.org/resource/", i*7))
	}
	slices.Sort(keys)
	reader := NewTerms(build(b, keys), Added{}, nil).NewReader()
	scatter := func(i int) int { return i * 611953 % len(keys) }
	var key []byte
	for name, step := range map[string]func(i int){
		"ascending": func(i int) { reader.Key(batch.ID(i%len(keys) + 1)) },
		"random":    func(i int) { reader.Key(batch.ID(scatter(i) + 1)) },
		"lookup":    func(i int) { key = append(key[:0], keys[scatter(i)]...); reader.Find(key) },
	} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				step(i)
			}
		})
	}
}
