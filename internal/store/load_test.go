package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
)

// quad is the keys of a subject, a predicate, an object and a graph.
type quad [4]string

func key(tag termkey.Tag, format string, args ...any) string {
	return string(termkey.Append(nil, tag, fmt.Sprintf(format, args...)))
}

// shape says how varied random statements are.
type shape struct {
	resources, predicates, graphs int
	wide                          bool // inline values from the ends of their classes, so that rows need several words
}

func (s shape) resource(r *rand.Rand) string {
	n := r.IntN(s.resources)
	switch n % 8 {
	case 0:
		return key(termkey.Blank, "b%d", n)
	case 1:
		return key(termkey.IRI, "http://example.org/%s%d", strings.Repeat("long/", 70), n)
	}
	return key(termkey.IRI, "http://example.org/%d", n)
}

func (s shape) object(r *rand.Rand) string {
	n := r.IntN(s.resources)
	switch r.IntN(12) {
	case 0:
		return key(termkey.Integer, "%d", n-5)
	case 1:
		return key(termkey.Decimal, "%d.%d", n%7, n%100)
	case 2:
		return key(termkey.String, "%s", strings.Repeat("\x00", n%20))
	case 3:
		return string(termkey.AppendLang(nil, fmt.Sprint("text ", n), fmt.Sprint("x-", n%9)))
	case 4:
		return key(termkey.Double, "%de0", n)
	case 5:
		return string(termkey.AppendTriple(nil, s.resource(r), key(termkey.IRI, "p"), key(termkey.Integer, "%d", n%3)))
	case 6:
		if s.wide {
			return key(termkey.Long, "%d", r.Int64N(2*batch.NumberLimit)-batch.NumberLimit)
		}
	case 7:
		if s.wide {
			return key(termkey.DateTime, "2%03d-01-01T00:00:00%s", n%1000, []string{"", "Z", "-05:00"}[n%3])
		}
	}
	return s.resource(r)
}

func (s shape) quads(r *rand.Rand, n int) []quad {
	quads := make([]quad, n)
	for i := range quads {
		q := quad{s.resource(r), key(termkey.IRI, "http://example.org/%d", r.IntN(s.predicates)), s.object(r)}
		if i > 0 && r.IntN(2) == 0 { // as in real files, a statement often starts as the one before
			copy(q[:1+r.IntN(3)], quads[i-1][:])
		}
		if g := r.IntN(s.graphs + 1); g > 0 && r.IntN(3) > 0 {
			q[3] = key(termkey.IRI, "http://example.org/%d", 3*g)
		}
		quads[i] = q
	}
	return quads
}

// feed returns a read function that shares quads among the sinks.
func feed(quads []quad) func(*Input) error {
	return func(in *Input) error {
		sinks := in.Sinks()
		errs := make([]error, len(sinks))
		var wg sync.WaitGroup
		for i, sink := range sinks {
			wg.Go(func() {
				var keys [4][]byte
				for _, q := range quads[len(quads)*i/len(sinks) : len(quads)*(i+1)/len(sinks)] {
					for position := range keys {
						keys[position] = append(keys[position][:0], q[position]...)
					}
					if errs[i] = sink.Quad(keys[0], keys[1], keys[2], keys[3]); errs[i] != nil {
						return
					}
				}
			})
		}
		wg.Wait()
		return errors.Join(errs...)
	}
}

func setOf(quads ...[]quad) map[quad]bool {
	set := make(map[quad]bool)
	for _, q := range slices.Concat(quads...) {
		set[q] = true
	}
	return set
}

func mustLoad(t testing.TB, s *Store, quads []quad) {
	t.Helper()
	if _, err := s.Load(t.Context(), LoadOptions{}, feed(quads)); err != nil {
		t.Fatal(err)
	}
}

func snapshotOf(t testing.TB, s *Store) *Snapshot {
	t.Helper()
	snap, err := s.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	return snap
}

func checkStore(t *testing.T, s *Store, want map[quad]bool) {
	t.Helper()
	snap := snapshotOf(t, s)
	defer snap.Close()
	checkSnapshot(t, snap, want)
}

// checkSnapshot checks that every table holds exactly its part of want, in order, and that the dictionary
// and the catalog hold what that needs and no more.
func checkSnapshot(t *testing.T, snap *Snapshot, want map[quad]bool) {
	t.Helper()
	reader := snap.Terms(nil).NewReader()
	ids, graphs := map[string]batch.ID{"": batch.Unbound}, make(map[batch.ID]bool)
	var rows [2][][4]batch.ID // of the default graph, and of the others
	stored := 0
	for q := range want {
		var row [4]batch.ID
		for position, term := range q {
			if _, known := ids[term]; !known {
				id, found := reader.Find([]byte(term))
				if !found || string(reader.Key(id)) != term {
					t.Fatalf("%q has ID %x, found: %v", term, id, found)
				}
				if ids[term] = id; !id.IsInline() {
					stored++
				}
			}
			row[position] = ids[term]
		}
		if row[3] == batch.Unbound {
			rows[0] = append(rows[0], row)
		} else {
			rows[1], graphs[row[3]] = append(rows[1], row), true
		}
	}
	for order := range OrderCount {
		checkTable(t, snap, order, rows[len(order.Columns())-3])
	}
	if got, want := snap.Graphs(), slices.Sorted(maps.Keys(graphs)); !slices.Equal(got, want) {
		t.Fatalf("the graphs are %v, want %v", got, want)
	}
	info := snap.Info()
	got := [...]int64{info.Triples, info.Quads, info.Graphs, info.Terms}
	if want := [...]int64{int64(len(rows[0])), int64(len(rows[1])), int64(len(graphs)), int64(stored)}; got != want {
		t.Fatalf("triples, quads, graphs and terms are %v, want %v", got, want)
	}
}

func checkTable(t *testing.T, snap *Snapshot, order Order, rows [][4]batch.ID) {
	t.Helper()
	want := make([][4]batch.ID, len(rows))
	for i, row := range rows {
		for column, position := range order.Columns() {
			want[i][column] = row[position]
		}
	}
	slices.SortFunc(want, func(a, b [4]batch.ID) int { return slices.Compare(a[:], b[:]) })
	got := make([][4]batch.ID, 0, len(want))
	cursor := snap.View(order).Cursor()
	defer cursor.Close()
	for cursor.Next() {
		block := make([][4]batch.ID, cursor.Len())
		for column := range order.Columns() {
			for i, id := range cursor.Col(column) {
				block[i][column] = id
			}
		}
		got = append(got, block...)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%v has %d rows that are not the %d put in", order, len(got), len(want))
	}
}

func TestLoadsGiveTheStatementsPutIn(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			pick := func(from ...int) int { return from[r.IntN(len(from))] }
			s := OpenMemory()
			if seed%10 == 0 {
				s = openFolder(t, t.TempDir(), Options{Create: true})
			}
			var all []quad
			for range pick(1, 2, 4) {
				quads := shape{pick(1, 20, 3000), pick(1, 5, 500), pick(0, 0, 2, 300), r.IntN(2) == 0}.quads(r, pick(0, 1, 10, 300, 2000))
				opts := LoadOptions{Memory: int64(pick(1, 40<<10, 200<<10, 1<<30)), Threads: pick(1, 2, 5)}
				before := len(setOf(all))
				all = append(all, quads...)
				stats, err := s.load(t.Context(), opts, feed(quads))
				if want := (LoadStats{int64(len(quads)), int64(len(setOf(all)) - before)}); err != nil || stats != want {
					t.Fatalf("%+v: got %+v, %v, want %+v", opts, stats, err, want)
				}
				checkStore(t, s, setOf(all))
			}
		})
	}
}

// Only large loads sort in parallel and write a table as several files.
func TestLargeLoad(t *testing.T) {
	skipIfShort(t)
	r := rand.New(rand.NewPCG(1, 0))
	first, second := shape{60_000, 4, 0, false}.quads(r, 90_000), shape{2000, 3, 40, true}.quads(r, 130_000)
	s := OpenMemory()
	type total struct{ done, total int64 }
	for i, quads := range [][]quad{first, second} {
		phases := make(map[string]total)
		opts := LoadOptions{Memory: []int64{1 << 30, 2 << 20}[i], Threads: 3}
		opts.Progress = func(phase string, done, all int64) { phases[phase] = total{done, all} }
		if _, err := s.load(t.Context(), opts, feed(quads)); err != nil {
			t.Fatal(err)
		}
		for _, phase := range []string{"sorting terms", "writing indexes"} {
			if last := phases[phase]; last.done == 0 || last.done != last.total {
				t.Errorf("load %d: %s ended at %d of %d", i, phase, last.done, last.total)
			}
		}
	}
	snap := snapshotOf(t, s)
	defer snap.Close()
	if files := snap.base.names; len(files["pso"]) < 2 || len(files["psog"]) < 2 || len(files["dict"]) < 2 {
		t.Errorf("the load is too small for this test: %v", files)
	}
	checkSnapshot(t, snap, setOf(first, second))
}

func TestLongTerms(t *testing.T) {
	p := key(termkey.IRI, "p")
	var quads []quad
	for i, size := range []int{255, 256, 65535, 65536, 1 << 20, 3 << 20, 3 << 20, 17 << 20} {
		quads = append(quads, quad{p, p, key(termkey.String, "%s%d", bytes.Repeat([]byte("ab"), size/2), i)})
	}
	s := OpenMemory()
	mustLoad(t, s, quads)
	checkStore(t, s, setOf(quads))
}

func TestBadStatementsAreRefused(t *testing.T) {
	iri, literal := key(termkey.IRI, "a"), key(termkey.Integer, "1")
	for _, bad := range []quad{
		{"", iri, iri}, {iri, "", iri}, {iri, iri, ""}, {iri, iri, "\xf0"},
		{literal, iri, iri}, {iri, literal, iri}, {iri, iri, iri, literal},
	} {
		s := OpenMemory()
		_, err := s.Load(t.Context(), LoadOptions{Threads: 1}, func(in *Input) error {
			_ = feed([]quad{{iri, iri, iri}, bad})(in) // The load fails even if its reader overlooks the error.
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), "cannot store a statement") {
			t.Errorf("%q: got %v", bad, err)
		}
		checkStore(t, s, nil)
	}
}

func TestFailedLoadChangesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	old, added := shape{100, 5, 2, true}.quads(r, 500), shape{3000, 5, 2, true}.quads(r, 3000)
	dir := t.TempDir()
	s := openFolder(t, dir, Options{Create: true})
	mustLoad(t, s, old)
	before := contentsOf(t, dir)
	opts := LoadOptions{Memory: 100 << 10, Threads: 2}
	check := func(err, want error) {
		t.Helper()
		if !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
		if !maps.Equal(contentsOf(t, dir), before) {
			t.Fatalf("the folder changed: it holds %v", slices.Sorted(maps.Keys(contentsOf(t, dir))))
		}
		checkStore(t, s, setOf(old))
	}

	errSyntax := errors.New("syntax error")
	_, err := s.load(t.Context(), opts, func(in *Input) error { return errors.Join(feed(added)(in), errSyntax) })
	check(err, errSyntax)

	for step := 1; ; step += 1 + step/2 {
		ctx, cancel := context.WithCancel(t.Context())
		calls := 0
		opts.Progress = func(string, int64, int64) {
			if calls++; calls == step {
				cancel()
			}
		}
		_, err := s.load(ctx, opts, feed(added))
		if cancel(); calls < step {
			break
		}
		check(err, context.Canceled)
	}
	checkStore(t, s, setOf(old, added))
}

func BenchmarkTinyLoad(b *testing.B) {
	quads := shape{10, 3, 0, false}.quads(rand.New(rand.NewPCG(1, 0)), 10)
	b.ReportAllocs()
	for b.Loop() {
		mustLoad(b, OpenMemory(), quads)
	}
}
