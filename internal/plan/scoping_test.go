package plan_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

func iri(local string) rdf.Term { return rdf.IRI(namespace + local) }

var family = []rdf.Triple{
	{S: iri("a"), P: iri("child"), O: iri("b")},
	{S: iri("a"), P: iri("child"), O: rdf.Blank("unknown")},
	{S: iri("b"), P: iri("child"), O: iri("c")},
	{S: iri("b"), P: iri("age"), O: rdf.String("old")},
}

// TestSubstitution covers what the reference evaluator's random queries leave out: bound parameters,
// EXISTS around a subquery's modifiers, and bindings that a rewrite must keep apart.
func TestSubstitution(t *testing.T) {
	snapshot := load(family)
	defer snapshot.Close()
	for _, test := range []struct {
		query, x string
		want     []string
	}{
		{`SELECT DISTINCT ?x { ?x :child [] FILTER EXISTS { SELECT DISTINCT ?x { ?x :child ?y } ORDER BY ?x LIMIT 1 } }`, "", []string{"a", "b"}},
		{`SELECT ?x { ?x :child [] FILTER EXISTS { SELECT * { ?x :child ?y } LIMIT 0 } }`, "", nil},
		{`SELECT ?x ?y { ?x :child ?y FILTER(BOUND(?x)) }`, "b", []string{"b,c"}},
		{`SELECT ?y { ?x :child ?y MINUS { ?x :age [] } }`, "b", nil},
		{`SELECT (COUNT(*) AS ?n) { ?x :child ?y MINUS { ?x :age [] } }`, "a", []string{"2"}},
		{`SELECT ?x ?n { { SELECT ?x (COUNT(*) AS ?n) { ?x :child [] } GROUP BY ?x } }`, "a", []string{"a,2"}},
		{`SELECT ?y { VALUES (?x ?y) { (:a 1) (:b 2) (UNDEF 3) } }`, "b", []string{"2", "3"}},
		{`SELECT ?y { ?y :child ?z BIND(?z AS ?x) }`, "c", []string{"b"}},
		{`SELECT ?p (COUNT(?y) AS ?n) { ?p :child [] } GROUP BY ?p VALUES (?p ?y) { (:a 1) (:b 2) }`, "", []string{"a,0", "b,0"}},
		{`SELECT ?a ?b { ?a :age ?s . ?b :child ?t FILTER(CONCAT("urn:x:c", SUBSTR(?s, 9)) = STR(?t)) }`, "", []string{"b,b"}},
		{`SELECT ?s { ?a :child ?s . ?b :child ?t FILTER(STR(?s) = STR(?t)) }`, "", []string{"b", "c"}},
		{`SELECT ?y { ?x :child* ?y }`, "absent", []string{"absent"}},
	} {
		for _, opts := range settings {
			if test.x != "" {
				opts.Bindings = map[string]rdf.Term{"x": iri(test.x)}
			}
			if got := slices.Sorted(slices.Values(answer(t, snapshot, test.query, opts))); !slices.Equal(got, test.want) {
				t.Errorf("%s with ?x = %q: got %v, want %v", test.query, test.x, got, test.want)
			}
		}
	}
}

// TestSliceIsCutOnce has LIMIT cut through a tie. Either row is right, but all its users must get the same.
func TestSliceIsCutOnce(t *testing.T) {
	var triples []rdf.Triple
	for _, text := range []string{"s1 k one", "s1 v a", "s1 w z", "s2 k one", "s2 v b", "s2 w y", "a in s1", "z in s1", "b in s2", "y in s2"} {
		names := strings.Fields(text)
		triples = append(triples, rdf.Triple{S: iri(names[0]), P: iri(names[1]), O: iri(names[2])})
	}
	snapshot := load(triples)
	defer snapshot.Close()
	const one = `{ ?s :k ?k ; :v ?v ; :w ?w } ORDER BY ?k LIMIT 1`
	for query, right := range map[string][]string{
		`SELECT ?i ?w { VALUES (?i ?v) { (1 :a) (2 :b) (3 UNDEF) } OPTIONAL { SELECT ?v ?w ` + one + ` } }`: {"1,z 2, 3,z", "1, 2,y 3,y"},
		`DESCRIBE ?v ?w ` + one: {"a,in,s1 z,in,s1", "b,in,s2 y,in,s2"},
	} {
		for _, opts := range settings {
			if got := strings.Join(slices.Sorted(slices.Values(answer(t, snapshot, query, opts))), " "); !slices.Contains(right, got) {
				t.Errorf("%s: got %s, want one of %q", query, got, right)
			}
		}
	}
}

// endpoint notes the queries that it is sent, and answers each with ?y = :b and nothing else bound.
type endpoint struct{ queries []string }

func (e *endpoint) Select(_ context.Context, _, query string, vars []string, row func(keys [][]byte) error) error {
	e.queries = append(e.queries, strings.Join(strings.Fields(query), " "))
	keys := make([][]byte, len(vars))
	keys[slices.Index(vars, "y")] = []byte(termkey.Of(iri("b")))
	return row(keys)
}

func TestServiceIsSentOnlyWhatCanMatch(t *testing.T) {
	snapshot := load(family)
	defer snapshot.Close()
	for pattern, wantValues := range map[string]bool{
		`{ ?y :p ?z }`: true,
		`{ { ?y :p ?z } UNION { ?z :q ?y } BIND(1 AS ?w) }`: true,
		`{ SELECT ?y { ?y :p ?z } GROUP BY ?y }`:            true,
		`{ ?z :p ?w OPTIONAL { ?y :q ?z } }`:                false,
		`{ { ?y :p ?z } UNION { ?z :q ?w } }`:               false,
	} {
		remote := new(endpoint)
		got := answer(t, snapshot, `SELECT ?y { :a :child ?y SERVICE :remote `+pattern+` }`, plan.Options{Service: remote})
		if !slices.Equal(got, []string{"b"}) || len(remote.queries) != 1 {
			t.Fatalf("%s: got %v from %d requests", pattern, got, len(remote.queries))
		}
		// The blank child is never sent.
		if sent := strings.Contains(remote.queries[0], "VALUES ( ?y ) { ( <urn:x:b> ) }"); sent != wantValues {
			t.Errorf("%s: sent %s", pattern, remote.queries[0])
		}
	}
}

func TestExplainNamesEveryOperator(t *testing.T) {
	snapshot := load(family)
	defer snapshot.Close()
	got := build(t, snapshot, `SELECT * {
		{ SELECT ?x { { VALUES ?x { :a :b } } UNION { ?x :age ?x } } LIMIT 9 }
		?x :child+ ?y
		OPTIONAL { { ?y :age ?z } UNION { ?y :child ?z } }
		BIND(STR(?z) AS ?text) FILTER(?text != STR(?x))
		FILTER EXISTS { SERVICE :remote { ?y :p [] } }
	} ORDER BY ?text OFFSET 1`, plan.Options{}).Explain()
	for _, operator := range []string{"values", "union", "unify", "path +", "apply left", "fork", "bind", "filter", "service", "sort", "slice offset 1"} {
		if !strings.Contains(got, operator) {
			t.Errorf("no %q in\n%s", operator, got)
		}
	}
}
