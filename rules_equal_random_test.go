package weft

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	equalSeeds = flag.Int("equal-seeds", 2, "how many random databases with equal terms to compare")
	equalTerms = flag.Int("equal-terms", 300, "how many terms each has")
)

func sortedLines(t *testing.T, db *DB, query string) []string {
	t.Helper()
	var out strings.Builder
	if err := mustQuery(t.Context(), t, db, rulePrefixes+query).Write(&out, TSV); err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(strings.Lines(out.String()))
}

// The reference is too slow for data of many blocks. Here the other side has rules that do the same as those of
// equality, and are not known for them, so it stores every statement.
func TestEqualTermsAgainstAllStatements(t *testing.T) {
	skipIfShort(t)
	const schema = `:key a owl:InverseFunctionalProperty . :one a owl:FunctionalProperty . :in a owl:TransitiveProperty . :K owl:hasKey (:k1 :k2) .
		:p rdfs:domain :A ; rdfs:range :B ; owl:inverseOf :q . :A rdfs:subClassOf :C . :B owl:disjointWith :D . :r owl:sameAs :p .`
	own := ownRules(`CONSTRUCT { ?x :peer ?y } { ?x :p ?z . ?y :p ?z FILTER(?x != ?y) } ; CONSTRUCT { GRAPH :g { ?x :seen ?y } } { ?x :one ?y } ;
		CONSTRUCT { ?x :key ?k } { GRAPH :h { ?x :key ?k } } ; CONSTRUCT { ?x :name ?s } { ?x a :D BIND(STRLEN(STR(?x)) AS ?s) }`)
	// The other side cannot stratify these, and answers their bodies as queries.
	bodies := map[string]string{
		"?x :degree ?y": "SELECT ?x (COUNT(*) AS ?y) { ?x :p ?z } GROUP BY ?x", "?x :top ?y": "?x :in ?y FILTER NOT EXISTS { ?y :in ?z }",
	}
	disguised := OWLRL()
	disguised.Text = strings.Replace(disguised.Text, "WHERE { ?x owl:sameAs ?y } ;", "WHERE { ?x owl:sameAs ?y FILTER(true) } ;", 1)
	for seed := range *equalSeeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r, n := rand.New(rand.NewPCG(uint64(seed), 0)), *equalTerms
			statement := func() string {
				a, b := r.IntN(n), r.IntN(n)
				forms := []string{
					":n%d :p :n%d", ":n%d :r :n%d", ":n%d :q :n%d", ":n%d :value %d", ":n%d a :D ; :value %d", ":n%d owl:sameAs :n%d", ":n%d :one :n%d",
					":n%d :key %d", "GRAPH :h { :n%d :key %d }", ":m%d :in :n%d", fmt.Sprintf(":n%%d a :K ; :k1 %d ; :k2 %%d", a%2), ":n%d :in :top%d",
				}
				return fmt.Sprintf(forms[r.IntN(len(forms))], a, b)
			}
			var statements []string
			for range 2 * n {
				statements = append(statements, statement())
			}
			data := rulePrefixes + schema + strings.ReplaceAll(strings.Join(statements, " .\n")+" .", "} .", "}")
			files, queries := []RuleFile{own, OWLRL()}, map[string]string{}
			for head, body := range bodies {
				if seed%2 == 1 {
					files, queries["SELECT ?x ?y {"+head+"}"] = append(files, ownRules("CONSTRUCT {"+head+"} {"+body+"}")), "SELECT ?x ?y {"+body+"}"
				}
			}
			for _, query := range []string{
				"SELECT * { { ?s ?p ?o FILTER(?p NOT IN (:degree, :top)) } UNION { GRAPH ?g { ?s ?p ?o } } }",
				"SELECT ?x (COUNT(*) AS ?n) { ?x :p/:q ?y . ?y a :A } GROUP BY ?x", "SELECT * { ?x :key ?k . ?x (:one|:in)* ?y }",
				"SELECT * { ?x :one ?y OPTIONAL { ?y :value ?v FILTER(?v > 9) } MINUS { ?x a :B } }",
				"SELECT DISTINCT ?v { ?x :value ?v ; :peer ?y } ORDER BY ?v LIMIT 20", "SELECT * { ?x :one ?a . ?y :key ?k FILTER(?x = ?y) }",
			} {
				queries[query] = query
			}
			db, all := openDir(t, t.TempDir(), &Options{Memory: []int64{0, 0, 16 << 20}[seed%3]}), openMemory(t, nil, data)
			mustLoad(t, db, data)
			if got, want := setRules(t, db, files...), setRules(t, all, own, disguised); seed%2 == 0 && got.Inferred != want.Inferred {
				t.Errorf("%d statements were inferred, want %d", got.Inferred, want.Inferred)
			}
			if stored(t, db) >= stored(t, all) {
				t.Fatal("the two store the same")
			}
			for step := range 5 {
				for query, same := range queries {
					if got, want := sortedLines(t, db, query), sortedLines(t, all, same); !slices.Equal(got, want) {
						t.Fatalf("step %d: %s has %d rows, want %d", step, query, len(got), len(want))
					}
				}
				var gone, come []string
				for range 1 + r.IntN(n/20) {
					at := r.IntN(len(statements))
					gone, statements[at] = append(gone, statements[at]), statement()
					come = append(come, statements[at])
				}
				for _, db := range []*DB{db, all} {
					change(t, db, "DELETE DATA { "+strings.Join(gone, " . ")+" } ; INSERT DATA { "+strings.Join(come, " . ")+" }")
				}
				if step == 2 {
					if err := db.Compact(t.Context()); err != nil {
						t.Fatal(err)
					}
				}
			}
			if err := db.Check(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
}
