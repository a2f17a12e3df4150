package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/testkit"
)

// TestDistinctKeysAreCountedByTheIndex holds each count to the same query with a BIND in the way, which has to scan.
func TestDistinctKeysAreCountedByTheIndex(t *testing.T) {
	snapshot, all := testNetwork().snapshot, withClusters(t)
	for _, test := range []struct{ query, counted string }{
		{`SELECT (COUNT(DISTINCT ?x) AS ?n) { ?%s ?p ?o %s }`, "?x of {?x ?p ?o} in SPO"},
		{`SELECT (COUNT(DISTINCT ?x) AS ?n) { ?s ?p ?%s %s }`, "?x of {?s ?p ?x} in OPS"},
		{`SELECT (COUNT(DISTINCT ?x) AS ?n) { ?%s :link ?o %s }`, "?x of {?x :link ?o} in PSO"},
		{`SELECT (COUNT(DISTINCT ?x) AS ?n) { ?s :link ?%s %s }`, "?x of {?s :link ?x} in POS"},
		{`SELECT (COUNT(DISTINCT ?x) AS ?n) { ?s :score ?%s %s FILTER(?x > 9) }`, "in POS for"},
		{`SELECT (COUNT(*) AS ?n) { SELECT DISTINCT ?x { ?s :parent ?%s %s } }`, "?x of {?s :parent ?x}"},
		{`SELECT ?p (COUNT(DISTINCT ?x) AS ?n) { ?s ?p ?%s %s } GROUP BY ?p`, "in POS by ?p"},
		{`SELECT ?p (COUNT(DISTINCT ?x) AS ?n) { ?%s ?p ?o %s } GROUP BY ?p`, "in PSO by ?p"},
		{`SELECT ?a ?n { ?a :score 7 { SELECT (COUNT(DISTINCT ?x) AS ?n) { ?%s :link ?o %s } } }`, "?x of {?x :link ?o}"},
	} {
		query := fmt.Sprintf(test.query, "x", "")
		if got := build(t, snapshot, query, plan.Options{}).Explain(); !strings.Contains(got, "distinct count") || !strings.Contains(got, test.counted) {
			t.Errorf("%s: want a distinct count with %q in\n%s", query, test.counted, got)
		}
		want := answer(t, snapshot, fmt.Sprintf(test.query, "y", "BIND(COALESCE(?y, 0) AS ?x)"), plan.Options{})
		for _, opts := range all {
			got := answer(t, snapshot, query, opts)
			if slices.Sort(got); len(got) == 0 || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Errorf("%s, %+v: got %.5q, want %.5q", query, opts.Tuning, got, want)
			}
		}
	}
}

// TestDistinctKeysWithPendingChanges moves subjects to new names, in the default graph and in two named ones.
func TestDistinctKeysWithPendingChanges(t *testing.T) {
	const subjects = 3000
	s := store.OpenMemory()
	defer s.Close()
	iri := func(name string, n int) []byte {
		return termkey.Append(nil, termkey.IRI, fmt.Sprint(namespace, name, n))
	}
	statements := func(write func(s, p, o, g []byte) error, name string, from, to int) {
		for n := from; n < to; n++ {
			for _, graph := range [][]byte{nil, iri("g", 0), iri("g", 1)} {
				testkit.Must(t, write(iri(name, n), iri("p", 0), iri("o", n%7), graph))
				testkit.Must(t, write(iri(name, n), iri("p", 1), iri("o", n), graph))
			}
		}
	}
	_, err := s.Load(t.Context(), store.LoadOptions{Threads: 1}, func(in *store.Input) error {
		statements(in.Sinks()[0].Quad, "old", 0, subjects)
		return nil
	})
	testkit.Must(t, err)
	for _, test := range []struct {
		deleted, inserted int
		counted           bool
	}{{20, 7, true}, {900, 500, false}} {
		tx, err := s.Begin(t.Context())
		testkit.Must(t, err)
		statements(tx.Delete, "old", 0, test.deleted)
		statements(tx.Insert, "new", 0, test.inserted)
		snapshot, err := tx.Snapshot()
		testkit.Must(t, err)
		tx.Rollback()
		for body, counted := range map[string]bool{
			`{ ?x ?p ?o }`: test.counted, `{ ?x :p1 ?o }`: test.counted,
			`{ GRAPH ?g { ?x ?p ?o } }`: test.counted, `{ GRAPH :g1 { ?x ?p ?o } }`: test.counted,
			`FROM :g0 FROM :g1 { ?x ?p ?o }`: false,
		} {
			query := `SELECT (COUNT(DISTINCT ?x) AS ?n) ` + body
			got, explained := answer(t, snapshot, query, plan.Options{}), build(t, snapshot, query, plan.Options{}).Explain()
			if want := row(subjects - test.deleted + test.inserted); got[0] != want || strings.Contains(explained, "distinct count") != counted {
				t.Errorf("%+v, %s: got %v, want %s\n%s", test, body, got, want, explained)
			}
		}
		snapshot.Close()
	}
}
