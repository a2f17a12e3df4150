package weft

import (
	"bytes"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/rdf"
)

var groupSize = flag.Int("group", 5000, "how many terms a large group of equal terms has")

// stored returns how many statements the entailed tables have, with the rows of the groups.
func stored(t *testing.T, db *DB) (rows int) {
	t.Helper()
	snapshot, err := db.store.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Close()
	if groups := snapshot.Groups(); groups != nil {
		rows = groups.ByMember.Len()
	}
	return rows + snapshot.View(store.SPO).Len()
}

// With a statement for each pair, none of these would end.
func TestLargeGroupsOfEqualTerms(t *testing.T) {
	skipIfShort(t)
	n := *groupSize
	for name, equalities := range map[string]string{
		"asserted":           repeated(n-1, ":a# owl:sameAs :a+ . :b# owl:sameAs :b0 .") + fmt.Sprintf(":b%d owl:sameAs :b0 .", n-1),
		"inverse functional": ":key a owl:InverseFunctionalProperty ." + repeated(n, ":a# :key 1 . :b# :key 2 ."),
		"functional":         ":one a owl:FunctionalProperty ." + repeated(n, ":x :one :a# . :y :one :b# ."),
		"keys":               ":K owl:hasKey (:key) ." + repeated(n, ":a# a :K ; :key 1 . :b# a :K ; :key 2 ."),
	} {
		t.Run(name, func(t *testing.T) {
			db := openMemory(t, nil, rulePrefixes+equalities+":p rdfs:range :B . :f a owl:FunctionalProperty . :b1 :q :end ."+
				repeated(n, ":a# :p :b# ; :value # . :s# :f :a# ."))
			stats := setRules(t, db, OWLRL(), ownRules("CONSTRUCT { ?x :last ?y } { ?x :p ?y FILTER NOT EXISTS { ?y :p ?z } }"))
			if rows := stored(t, db); rows > 8*n || derivations(stats) > int64(16*n) || stats.Inferred < int64(5*n*n) {
				t.Errorf("%d rows and %d derivations for %d statements", rows, derivations(stats), stats.Inferred)
			}
			if info, _ := db.Info(); info.Inferred != stats.Inferred {
				t.Errorf("%d statements count as inferred, and %d were", info.Inferred, stats.Inferred)
			}
			for pattern, want := range map[string]int{
				":a7 owl:sameAs ?x": n, ":a7 :p ?o": n, ":a7 :last :b9": 1, ":a7 owl:sameAs :b7": 0, ":a7 owl:sameAs* ?x": n, "?x a :B": n,
				"?x owl:sameAs ?y": 2 * n * n, "?x :p ?y . ?y :q :end": n * n, ":s3 :f/:p/:q ?z": n * n, "?x :value 3 ; :value 4": n,
				"SELECT DISTINCT ?z { ?x :p ?y . ?y :q ?z }": 1, "?x :p ?y FILTER NOT EXISTS { ?y a :B }": 0, ":s3 (:f|:p|:q)+ ?z": 2*n + 1,
				`?x :p :b3 FILTER(STR(?x) = "x:a5")`: 1, "?x :p ?y FILTER(?x = :a3)": n, "VALUES ?x { :a3 } ?x :p ?y OPTIONAL { ?y :q ?z }": n,
				"?x :value ?v FILTER(?v < 2)": 2 * n, "SELECT ?x { ?x :p ?y } GROUP BY ?x": n, "SELECT * { ?x :p ?y } LIMIT 3": 3,
				"?x :p ?y FILTER(?x = ?y)": 0, "SELECT DISTINCT ?v { :a7 (owl:sameAs|^owl:sameAs)* ?x . ?x :value ?v }": n,
			} {
				t.Run(pattern, func(t *testing.T) { wantCount(t, db, pattern, want) })
			}
			proof, err := db.Why(t.Context(), rdf.Quad{S: rdf.IRI("x:a7"), P: rdf.IRI("x:last"), O: rdf.IRI("x:b9")})
			if err != nil || strings.Count(proof.String(), "[asserted]") > 100 {
				t.Errorf("got %v, %v", proof, err)
			}
			if err := db.Check(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestCommitsAboutGroups(t *testing.T) {
	const n = 300
	dir := t.TempDir()
	db := openDir(t, dir, nil)
	mustLoad(t, db, rulePrefixes+":p rdfs:range :B ."+repeated(n-1, ":a# owl:sameAs :a+ ; :p :b# . :b# owl:sameAs :b+ ."))
	setRules(t, db, OWLRL())
	for _, c := range []struct {
		request, pattern string
		want             int
	}{
		{"INSERT DATA { :a5 :p :c }", "?x :p :c . :c a :B", n},
		{"INSERT DATA { :new owl:sameAs :a9 }", ":new :p ?y", n + 1},
		{"DELETE DATA { :a5 :p :b5 }", ":a5 :p ?y", n + 1},
		{"DELETE DATA { :a99 owl:sameAs :a100 }", "?x :p :c", 101},
		{"INSERT { ?x a :A } WHERE { :a200 owl:sameAs ?x }", "?x a :A", n - 100},
		{"INSERT DATA { :a0 owl:sameAs :b0 }", "?x a :B", n + 102},
	} {
		before, _ := db.Info()
		change(t, db, c.request)
		if after, _ := db.Info(); after.Pending <= before.Pending || after.Pending > before.Pending+4*n {
			t.Errorf("%s made %d pending changes of %d", c.request, after.Pending, before.Pending)
		}
		if err := db.Close(); err != nil {
			t.Fatal(err)
		}
		db = openDir(t, dir, nil) // The log is replayed.
		wantCount(t, db, c.pattern, c.want)
	}
	if err := db.Check(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestOtherReadersSeeEqualTerms(t *testing.T) {
	site := &Options{Wikibase: "http://example.org"}
	db := openMemory(t, site, rulePrefixes+`:a owl:sameAs :b . :b :p :c ; rdfs:label "bee"@en . :c owl:sameAs :d . :p owl:sameAs :q, _:blank .`)
	setRules(t, db, OWLRL())
	var dump bytes.Buffer
	if err := db.Dump(t.Context(), &dump, &DumpOptions{Inferred: true}); err != nil {
		t.Fatal(err)
	}
	info, _ := db.Info()
	copied := openMemory(t, site, dump.String())
	wantCount(t, copied, "?s ?p ?o", int(info.Triples+info.Inferred))
	for _, db := range []*DB{copied, db} {
		wantCount(t, db, "?s ?p :d FILTER(?p != owl:sameAs)", 4)
		for query, want := range map[string]string{
			`SELECT (STR(?xLabel) AS ?l) { ?x owl:sameAs ?x FILTER(isIRI(?x)) SERVICE wikibase:label { bd:serviceParam wikibase:language "en" . ?x rdfs:label ?xLabel } } ORDER BY ?x`: `["bee"] ["bee"] ["x:c"] ["x:d"] ["x:p"] ["x:q"]`,
			`SELECT ?v { SERVICE gas:service { gas:program gas:gasClass "BFS" ; gas:in :b ; gas:linkType :q ; gas:out ?v } } ORDER BY ?v`:                                              "[<x:b>] [<x:c>] [<x:d>]",
			`SELECT ?s { SERVICE bd:sample { ?s :q :d . bd:serviceParam bd:sample.limit 10 } } ORDER BY ?s`:                                                                            "[<x:a>] [<x:b>]",
		} {
			wantRows(t, db, rulePrefixes+query, want)
		}
	}
}

// The group is a row of smaller ones, each with a key of its own, and a search through all their pairs would take minutes.
func TestWhyOfAGroupWithSeveralKeys(t *testing.T) {
	skipIfShort(t)
	data := rulePrefixes + ":key a owl:InverseFunctionalProperty . :a1 owl:sameAs :b1 . :b2 owl:sameAs :c2 . :a9 owl:differentFrom :c9 ."
	db := openMemory(t, nil, data+repeated(*groupSize, ":a# :key 1 . :b# :key 2 . :c# :key 3 ."))
	setRules(t, db, OWLRL())
	change(t, db, "INSERT DATA { :code rdfs:subPropertyOf :key . :d :code 1 }")
	if proof, err := db.Why(t.Context(), rdf.Quad{S: rdf.IRI("x:d"), P: rdf.IRI("http://www.w3.org/2002/07/owl#sameAs"), O: rdf.IRI("x:a7")}); err != nil {
		t.Errorf("got %v, %v", proof, err)
	}
	proofs, err := db.Inconsistencies(t.Context(), 10)
	if err != nil || len(proofs) != 1 || strings.Count(proofs[0].String(), "[asserted]") > 50 {
		t.Errorf("got %v, %v", proofs, err)
	}
}

func TestLabelsOfEqualTermsInAUnionOfGraphs(t *testing.T) {
	db := openMemory(t, &Options{Wikibase: "http://site.example"}, rulePrefixes+`:a owl:sameAs :b . :b rdfs:label "beide"@de .`)
	change(t, db, `INSERT DATA { GRAPH :g { :a rdfs:label "a"@fr . :b rdfs:label "b"@en } }`)
	setRules(t, db, OWLRL())
	query := `SELECT (CONCAT(STR(?x), " ", STR(?xLabel)) AS ?l) { VALUES ?x { :a :b } SERVICE wikibase:label { bd:serviceParam wikibase:language "%s" . ?x rdfs:label ?xLabel } } ORDER BY ?x`
	for languages, want := range map[string]string{"en,de": `["x:a beide"] ["x:b b"]`, "fr,de": `["x:a a"] ["x:b beide"]`} {
		wantRows(t, db, rulePrefixes+fmt.Sprintf(query, languages), want, UnionModel(rdf.Term{}))
	}
}
