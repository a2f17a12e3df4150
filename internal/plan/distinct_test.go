package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/plan"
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
