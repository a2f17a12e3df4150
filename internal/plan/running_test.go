package plan_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sparql"
)

// endless has about 10^16 solutions.
const endless = `?a :link ?b . ?c :link ?d . ?e :link ?f . ?g :link ?h`

func TestPagesAddUpAtAnyThreadCount(t *testing.T) {
	n := testNetwork()
	for _, query := range []string{
		`SELECT ?a ?c { ?a :link ?b . { ?b :link ?c } UNION { ?b :parent ?c } }`,
		`SELECT DISTINCT ?b ?s { ?a :link ?b ; :score ?s }`,
		`SELECT ?k (COUNT(*) AS ?n) { ?a :link ?b BIND(CONCAT(STR(?b), "!") AS ?k) } GROUP BY ?k`,
		`SELECT ?a ?b { ?a :link ?b ; :score ?s } ORDER BY ?s`,
		`SELECT ?a ?b { ?a :parent+ ?b }`,
	} {
		const pages, size = 5, 400
		want := answer(t, n.snapshot, fmt.Sprint(query, " LIMIT ", pages*size), plan.Options{Threads: 1, Tuning: exec.Tuning{MorselRows: 50}})
		var got []string
		for page := range pages {
			opts := plan.Options{Threads: 1 + page, Tuning: exec.Tuning{MorselRows: 50}}
			got = append(got, answer(t, n.snapshot, fmt.Sprint(query, " OFFSET ", page*size, " LIMIT ", size), opts)...)
		}
		if len(want) != pages*size || !slices.Equal(got, want) {
			t.Errorf("%s: the pages have %d rows, and differ from the %d of one page", query, len(got), len(want))
		}
	}
}

// Only a computed value tells these rows apart, and its ID depends on timing.
func TestTiesAreBrokenByComputedValues(t *testing.T) {
	for _, value := range []string{`?n * 1e0`, `STR(?n)`} {
		rows := func(numbers string) []string {
			return answer(t, testNetwork().snapshot, `SELECT ?v { VALUES (?k ?n) { `+numbers+` } BIND(`+value+` AS ?v) } ORDER BY ?k LIMIT 2`, plan.Options{})
		}
		if forwards, backwards := rows(`(0 1) (0 2) (0 3)`), rows(`(0 3) (0 2) (0 1)`); len(forwards) != 2 || !slices.Equal(forwards, backwards) {
			t.Errorf("%s: the page is %v or %v, as the rows come", value, forwards, backwards)
		}
	}
}

func TestLimitStopsItsInput(t *testing.T) {
	for _, opts := range withClusters(t) {
		for _, query := range []string{
			`SELECT * { ` + endless + ` } LIMIT 3`,
			`SELECT DISTINCT * { ` + endless + ` } OFFSET 10000 LIMIT 3`,
			`SELECT * { { SELECT * { ` + endless + ` } LIMIT 18446744073709551614 } } LIMIT 3`,
		} {
			if rows := answer(t, testNetwork().snapshot, query, opts); len(rows) != 3 {
				t.Errorf("%s: got %d rows, want 3", query, len(rows))
			}
		}
	}
}

func TestCountingDoesNotEnumerate(t *testing.T) {
	n, links := testNetwork(), 0
	n.eachLink(func(int, int) { links++ })
	got := answer(t, n.snapshot, `SELECT (COUNT(*) AS ?n) { `+endless+` }`, plan.Options{})
	if want := row(links * links * links * links); got[0] != want {
		t.Errorf("got %s, want %s", got[0], want)
	}
	_, err := run(t.Context(), build(t, n.snapshot, `SELECT (COUNT(*) AS ?n) { `+endless+` . ?i :link ?j }`, plan.Options{}))
	if !errors.Is(err, exec.ErrTooManySolutions) {
		t.Errorf("got %v, want the count to be refused", err)
	}
}

// TestFirstCauseIsReported fails queries from inside, at each kind of operator. TestMain checks for leaks.
func TestFirstCauseIsReported(t *testing.T) {
	cause, all := errors.New("the cause"), withClusters(t)
	for _, query := range []string{
		`SELECT * { ` + endless + ` FILTER(:tick(?a, ?h)) }`,
		`SELECT * { ` + endless + ` FILTER(:tick(?a, ?h)) } OFFSET 1`,
		`SELECT ?a (COUNT(*) AS ?n) { ` + endless + ` FILTER(:tick(?a, ?h)) } GROUP BY ?a`,
		`SELECT * { ` + endless + ` FILTER(:tick(?a, ?h)) } ORDER BY ?b LIMIT 5`,
		`SELECT * { ?x :score ?s { SELECT DISTINCT ?x { ` + endless + ` FILTER(:tick(?a, ?h)) BIND(?a AS ?x) } } }`,
	} {
		for _, opts := range all {
			ctx, cancel := context.WithCancelCause(t.Context())
			var calls atomic.Int32
			opts = calling(opts, func() {
				if calls.Add(1) == 5000 {
					cancel(cause)
				}
			})
			if _, err := run(ctx, build(t, testNetwork().snapshot, query, opts)); !errors.Is(err, cause) {
				t.Errorf("%s: got %v, want the cause", query, err)
			}
			cancel(nil)
		}
	}
}

func TestOutputErrorStopsTheQuery(t *testing.T) {
	gone := errors.New("the reader has gone")
	for _, opts := range withClusters(t) {
		chunks := 0
		err := build(t, testNetwork().snapshot, `SELECT * { `+endless+` }`, opts).Run(t.Context(), output(func([]byte) error {
			if chunks++; chunks == 20 {
				return gone
			}
			return nil
		}))
		if !errors.Is(err, gone) || chunks != 20 {
			t.Errorf("got %v after %d chunks, want the reader's error after 20", err, chunks)
		}
	}
}

func TestPlanningEndsWithItsContext(t *testing.T) {
	q, err := sparql.Parse(`ASK { ?s ?p ?o }`, sparql.Options{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := plan.Build(ctx, q, testNetwork().snapshot, plan.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestPlans(t *testing.T) {
	for _, test := range []struct{ query, want string }{
		{`SELECT (COUNT(*) AS ?n) { ?a :link ?b }`, "range count {?a :link ?b}"},
		{`SELECT DISTINCT ?b { ?a :link ?b }`, "distinct-key scan {?a :link ?b} in POS"},
		{`SELECT * { ?a :link ?b ; :parent ?c }`, "merge join inner on ?a"},
		{`SELECT * { ?a :link ?b . ?b :link ?c . :n7 :parent ?a }`, "scan {:n7 :parent ?a}"},
		{`SELECT * { ?a :score ?s FILTER(?s > 90) }`, "scan {?a :score ?s} in POS for"},
		{`SELECT * { ?a :link ?b . ?b :link ?c . ?c :link ?a }`, "multiway join"},
		{`SELECT (COUNT(*) AS ?n) { ?a :link ?b . ?b :link ?c . ?c :link ?d . ?d :link ?e . ?e :link ?f }`, "collapse"},
		{`SELECT ?a (COUNT(*) AS ?n) { ?a :link ?b } GROUP BY ?a`, "streaming aggregate"},
		{`SELECT ?b (COUNT(DISTINCT ?a) AS ?n) { ?a :link ?b } GROUP BY ?b`, "streaming aggregate"},
		{`SELECT (COUNT(DISTINCT ?a) AS ?m) (COUNT(DISTINCT ?b) AS ?n) { ?a :link ?b }`, "?b of {?a :link ?b} in POS"},
		{`SELECT * { ?a :score ?s ; :link ?b } ORDER BY ?s LIMIT 3`, "top cutoff ?s"},
		{`SELECT * { ?a :parent ?b OPTIONAL { ?a :score ?s } }`, "join left on ?a"},
		{`SELECT * { ?a :score 5 OPTIONAL { ?a :link ?b } ?a :parent :n1 }`, "scan {?a :parent :n1}"},
		{`SELECT * { ?a :score ?s . ?b :score ?t FILTER(?s = ?t) }`, "join inner on ?s"},
		{`SELECT * { ?a :parent ?b OPTIONAL { ?c :link ?d FILTER(?c = ?b) } }`, "join inner on ?b"},
		{`SELECT * { :n7 :link ?a { SELECT ?a (COUNT(*) AS ?n) { ?a :link/:link ?b } GROUP BY ?a } }`, "apply inner, aggregate"},
		{`SELECT (MIN(?s) AS ?min) (MAX(?s) AS ?max) { ?a :score ?s }`, "in POS for (1, 100)"},
		{`SELECT * { ?a :score ?s OPTIONAL { ?a :link ?b } } ORDER BY DESC(?s) LIMIT 3`, "in POS for (100)"},
		{`SELECT * { ?a :score ?s . ?b :parent ?c FILTER(LCASE(STR(?a)) = LCASE(STR(?c))) }`, "hash join inner on ?#"},
		{`SELECT * { ?k :score ?s { SELECT ?k ?a { ?a :link ?b BIND(IRI(STR(?b)) AS ?k) } } }`, "hash join inner on ?k"},
		{`SELECT * { { ?a :parent ?p OPTIONAL { ?a :score ?s } } { ?b :link ?c OPTIONAL { ?b :score ?s } } }`, "split by whether ?s is bound"},
		{`SELECT * { ?a :parent ?b MINUS { ?a :score ?s } }`, "join anti on ?a"},
		{`SELECT * { ?a :parent ?b OPTIONAL { ?a :score ?s } FILTER(!BOUND(?s)) }`, "join anti on ?a"},
		{`SELECT * { ?a :score ?s BIND(?s * 2 AS ?x) ?b :parent ?c OPTIONAL { ?c :score ?y } FILTER(?x = ?y) }`, "hash join inner on ?#"},
		{`SELECT * { { SELECT ?a (COUNT(*) AS ?n) { ?a :link ?b } GROUP BY ?a } { SELECT DISTINCT ?c { ?d :parent ?c } } FILTER(?a = ?c) }`, "hash join inner on ?#"},
		{`SELECT * { ?a :parent ?b MINUS { { ?a :score 1 } UNION { ?b :link ?c } } }`, "join anti on ?b"},
		{`SELECT * { ?a :score 5 OPTIONAL { ?b :link ?c FILTER(?b = ?a || ?c = ?a) } }`, "on ?a with {?b :link ?a}"},
		{`SELECT * { ?a :score 5 . ?b :link ?c FILTER(?a IN (?b, ?c)) }`, "on ?a with {?b :link ?a}"},
		{`SELECT * { ?a :link ?b . ?b :link ?c . ?c :link ?d FILTER(?a = :n9 || ?d = :n2999) }`, "in POS for (:n2999)"},
		{`SELECT * { ?a :score ?s OPTIONAL { ?b :parent ?c FILTER(STR(?a) = STR(?c)) } }`, "hash join inner on ?#"},
		{`SELECT * { ?a :score ?s . ?b :parent ?c FILTER(STRLEN(STR(?a)) + 1 = STRLEN(STR(?c))) }`, "hash join inner on ?#"},
		{`SELECT * { ?a :link ?b FILTER EXISTS { ?b :parent* :n2 } }`, "hash join semi on ?b"},
		{`SELECT * { ?a :link ?b FILTER EXISTS { ?b :parent* ?a } }`, "exists semi, remembering"},
		{`SELECT (COUNT(*) AS ?n) { ?a :link ?b . ?c :link ?b, ?d . ?a :link ?d }`, "meet join"},
		{`SELECT * { ?a :link ?b, ?c . ?b :link ?c FILTER(STR(?a) < STR(?b) && STR(?b) < STR(?c)) }`, "?b with {"},
		{`SELECT ?a (SUM(?s) AS ?n) { ?a :link/^:link/:link/:score ?s } GROUP BY ?a`, "  - aggregate sum("},
	} {
		if got := build(t, testNetwork().snapshot, "PREFIX : <"+namespace+"> "+test.query, plan.Options{}).Explain(); !strings.Contains(got, test.want) {
			t.Errorf("%s: want %q in\n%s", test.query, test.want, got)
		}
	}
}

func TestEveryOneOfManyFiltersApplies(t *testing.T) {
	const where = `SELECT (COUNT(*) AS ?n) { ?a :link ?b . ?b :link ?c . ?m :parent ?c . ?m :score ?s `
	var filters strings.Builder
	for i := range 270 {
		fmt.Fprintf(&filters, "FILTER(?s * 3 != %d || !isIRI(?m)) ", i)
	}
	want := answer(t, testNetwork().snapshot, where+"FILTER(?s >= 90) }", plan.Options{})
	for _, opts := range withClusters(t) {
		if got := answer(t, testNetwork().snapshot, where+filters.String()+"}", opts); got[0] != want[0] {
			t.Errorf("%+v: got %v, want %v", opts.Tuning, got, want)
		}
	}
}

// TestLargeQueries plans and runs shapes whose plans could grow faster than the query.
func TestLargeQueries(t *testing.T) {
	if testing.Short() {
		t.Skip("it is about the size of plans")
	}
	n := testNetwork()
	repeat := func(count int, part func(i int) string) string {
		var text strings.Builder
		for i := range count {
			text.WriteString(part(i))
		}
		return text.String()
	}
	for name, where := range map[string]string{
		"star":      repeat(500, func(i int) string { return fmt.Sprintf("?a :parent ?p%d . ", i) }),
		"chain":     "?a :parent ?p0 . " + repeat(300, func(i int) string { return fmt.Sprintf("?p%d :parent? ?p%d . FILTER(?p%[1]d = ?p%[2]d) ", i, i+1) }),
		"optionals": "?a :parent ?p . " + repeat(1000, func(i int) string { return fmt.Sprintf("OPTIONAL { ?a :score ?s%d } ", i) }),
		"nested":    "?a :parent ?p . " + repeat(200, func(i int) string { return fmt.Sprintf("OPTIONAL { ?a :score ?s%d ", i) }) + strings.Repeat("}", 200),
		"loose": "?a :parent ?p . " + repeat(100, func(i int) string {
			return fmt.Sprintf("OPTIONAL { ?a :score ?s%d } OPTIONAL { ?x%[1]d :none ?s%[1]d ", i)
		}) + strings.Repeat("}", 100),
		"unions":  "{ ?a :parent ?p } " + repeat(2000, func(i int) string { return fmt.Sprintf("UNION { ?a :none%d ?p } ", i) }),
		"exists":  "?a :parent ?p . " + strings.Repeat("FILTER EXISTS { ?a :parent ?p ", 200) + strings.Repeat("}", 200),
		"selects": strings.Repeat("{ SELECT DISTINCT ?a { ?a :parent ?p ", 200) + strings.Repeat("} }", 200),
	} {
		t.Run(name, func(t *testing.T) {
			if got := answer(t, n.snapshot, "SELECT (COUNT(*) AS ?n) { "+where+" }", plan.Options{}); got[0] != row(nodes-1) {
				t.Errorf("got %v, want %d", got, nodes-1)
			}
		})
	}
}

func TestComputedKeysAreStoredTermsToLaterJoins(t *testing.T) {
	const groups = `{ SELECT ?k (COUNT(DISTINCT STR(?a)) AS ?n) { ?a :link ?b } GROUP BY (IRI(STR(?b)) AS ?k) }`
	for query, plain := range map[string]string{
		groups:                               `{ SELECT ?k (COUNT(*) AS ?n) { ?a :link ?k } GROUP BY ?k }`,
		groups + ` ?k :score 7`:              `{ SELECT ?k (COUNT(*) AS ?n) { ?a :link ?k } GROUP BY ?k } ?k :score 7`,
		groups + ` FILTER(?k IN (:n1, :n2))`: `{ SELECT ?k (COUNT(*) AS ?n) { ?a :link ?k } GROUP BY ?k } FILTER(?k IN (:n1, :n2))`,
	} {
		want := answer(t, testNetwork().snapshot, "SELECT ?k ?n { "+plain+" }", plan.Options{})
		slices.Sort(want)
		for _, opts := range settings {
			got := answer(t, testNetwork().snapshot, "SELECT ?k ?n { "+query+" }", opts)
			if slices.Sort(got); len(got) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s, %+v: got %d rows, want %d", query, opts.Tuning, len(got), len(want))
			}
		}
	}
}
