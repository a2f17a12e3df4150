package weft

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/rdf"
)

const rulePrefixes = `PREFIX : <x:> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> `

func ownRules(text string) RuleFile { return RuleFile{Name: "own", Text: rulePrefixes + text} }

func setRules(t *testing.T, db *DB, files ...RuleFile) RuleStats {
	t.Helper()
	stats, err := db.SetRules(t.Context(), nil, files...)
	if err != nil {
		t.Fatal(err)
	}
	return stats
}

func change(t *testing.T, db *DB, request string) {
	t.Helper()
	if _, err := db.Update(t.Context(), rulePrefixes+request); err != nil {
		t.Fatal(err)
	}
}

func wantCount(t *testing.T, db querier, pattern string, want int) {
	t.Helper()
	wantRows(t, db, rulePrefixes+"SELECT (STR(COUNT(*)) AS ?n) { "+pattern+" }", fmt.Sprintf(`["%d"]`, want))
}

// repeated fills in a form for each number below n, which is # there, and + is the next.
func repeated(n int, form string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "+", fmt.Sprint(i+1)).Replace(form) + "\n")
	}
	return b.String()
}

func TestInferredStatementsStayApart(t *testing.T) {
	dir, backup := t.TempDir(), t.TempDir()
	db := openDir(t, dir, nil)
	setRules(t, db, ownRules("CONSTRUCT { ?y :child ?x } WHERE { ?x :parent ?y }"))
	mustLoad(t, db, ":a :parent :b .")
	change(t, db, "INSERT DATA { :c :parent :b } ; INSERT { ?x a :Child } WHERE { :b :child ?x } ; COPY DEFAULT TO :copy ; DELETE DATA { :b :child :a }")
	if err := errors.Join(db.Backup(t.Context(), backup), db.Close()); err != nil {
		t.Fatal(err)
	}
	for _, db := range []*DB{openDir(t, dir, nil), openDir(t, backup, nil)} {
		wantRows(t, db, "SELECT ?x { :b :child ?x . ?x a :Child }", "[<x:a>] [<x:c>]")
		wantRows(t, db, "SELECT ?x { :b :child ?x }", "", NoInferred())
		wantCount(t, db, "GRAPH :copy { ?s ?p ?o }", 4)
		for inferred, lines := range map[bool]int{false: 8, true: 10} {
			var out strings.Builder
			if err := db.Dump(t.Context(), &out, &DumpOptions{Inferred: inferred}); err != nil || strings.Count(out.String(), "\n") != lines {
				t.Errorf("a dump with Inferred %v: %v\n%s", inferred, err, &out)
			}
		}
		if info, _ := db.Info(); info.Triples != 4 || info.Inferred != 2 {
			t.Errorf("got %+v", info)
		}
		change(t, db, "DELETE DATA { :a :parent :b }")
		wantRows(t, db, "SELECT ?x { :b :child ?x }", "[<x:c>]")
		if err := errors.Join(db.Check(t.Context()), db.ClearRules(t.Context()), db.Check(t.Context())); err != nil {
			t.Error(err)
		}
		wantRows(t, db, "SELECT ?x { :b :child ?x }", "")
	}
}

func TestComputedTerms(t *testing.T) {
	db := openMemory(t, nil, `:a :name "b", "a", "c"@en ; :age 1, 01 . :b :age 1 .`)
	setRules(t, db, ownRules(`CONSTRUCT { ?x :record [ :years ?n ] } WHERE { ?x :age ?n } ;
		CONSTRUCT { ?x :names ?all ; :some ?one } { SELECT ?x (GROUP_CONCAT(?n; SEPARATOR="|") AS ?all) (SAMPLE(STR(?n)) AS ?one) { ?x :name ?n } GROUP BY ?x }`))
	wantCount(t, db, "SELECT DISTINCT ?r { ?x :record ?r . ?r :years ?n FILTER isBlank(?r) }", 3)
	change(t, db, `DELETE DATA { :a :age 1 ; :name "a" } ; INSERT DATA { :a :name "ab" }`)
	wantCount(t, db, "?r :years ?n", 2)
	wantRows(t, db, "SELECT ?all ?one { :a :names ?all ; :some ?one }", `["ab|b|c" "ab"]`)

	// So many are sorted into the dictionary at once.
	mustLoad(t, db, repeated(5000, ":s# :age # ."))
	change(t, db, "DELETE DATA { :s7 :age 7 }")
	wantCount(t, db, "?x :record/:years ?n", 5001)
}

func TestSchemaThatBreaksTheStrata(t *testing.T) {
	db := openMemory(t, nil, rulePrefixes+":a a :Person . :b a :Person, :Mother . :Mother rdfs:subClassOf :Parent .")
	setRules(t, db, OWLRL(), RDFS(), ownRules("\n# childless\nCONSTRUCT { ?x a :Childless } WHERE { ?x a :Person FILTER NOT EXISTS { ?x a :Parent } }"))
	for _, schema := range []string{":Childless rdfs:subClassOf :Mother", ":Childless owl:sameAs :Parent"} {
		_, err := db.Update(t.Context(), rulePrefixes+"INSERT DATA { "+schema+" }")
		if refusal, ok := errors.AsType[*RuleError](err); !ok || !strings.Contains(refusal.Error(), "childless (own:4)") {
			t.Errorf("%s gave %v", schema, err)
		}
		wantRows(t, db, "SELECT ?x { ?x a :Childless }", "[<x:a>]")
	}
	change(t, db, "INSERT DATA { :a owl:sameAs :b }")
	wantRows(t, db, "SELECT ?x { ?x a :Childless }", "")
}

func TestClosureBeyondMemory(t *testing.T) {
	const n = 700
	dir := t.TempDir()
	db := openDir(t, dir, &Options{Memory: 4 << 20})
	mustLoad(t, db, repeated(n, ":n# :next :n+ . :m# :in :all ."))
	spilled := false
	_, err := db.SetRules(t.Context(), &RuleOptions{Progress: func(p Progress) {
		files, _ := filepath.Glob(filepath.Join(dir, "*scratch*"))
		spilled = spilled || p.Phase == PhaseInferring && len(files) > 0
	}}, ownRules(`CONSTRUCT { ?x :before ?y } { ?x :next ?y } ; CONSTRUCT { ?x :before ?z } { ?x :next ?y . ?y :before ?z } ;
		CONSTRUCT { GRAPH :g { ?x :peer ?y } } { ?x :in ?a . ?y :in ?a } ;
		CONSTRUCT { ?y :after ?n } { SELECT ?y (COUNT(*) AS ?n) { ?x :before ?y } GROUP BY ?y } ;
		CONSTRUCT { ?x :seen ?y } { :n0 :before ?z . ?x :before ?z . ?z :next ?y } ;
		CONSTRUCT { ?x a :Peer } { GRAPH :g { ?x :peer :m7 } }`))
	if err = errors.Join(err, db.Check(t.Context())); err != nil || !spilled {
		t.Fatalf("spilled: %v, error: %v", spilled, err)
	}
	wantCount(t, db, "?x :before ?y", n*(n+1)/2)
	wantCount(t, db, "?x :seen ?y", n*(n-1)/2)
	wantCount(t, db, "GRAPH :g { ?x :peer ?y } ?x a :Peer", n*n)
	wantCount(t, db, `?y :after ?n FILTER(STR(?y) = CONCAT("x:n", STR(?n)))`, n)
	if files, _ := filepath.Glob(filepath.Join(dir, "*scratch*")); len(files) > 0 || db.budget.Used() != 0 {
		t.Errorf("%v and %d bytes are left", files, db.budget.Used())
	}
}

func derivations(stats RuleStats) (total int64) {
	for _, rule := range stats.Rules {
		total += rule.Derivations
	}
	return total
}

// Joins would take about n times as many derivations as these closures have statements.
func TestWorkFollowsTheResult(t *testing.T) {
	const n = 300
	for _, c := range []struct {
		data, pattern string
		want          int
	}{
		{":p a owl:TransitiveProperty ." + repeated(n, ":n# :p :n+ ."), "?x :p ?y", n * (n + 1) / 2},
		{":p a owl:TransitiveProperty . :n300 :p :n0 ." + repeated(n, ":n# :p :n+ ."), "?x :p ?y", (n + 1) * (n + 1)},
		{repeated(n, ":a# owl:sameAs :a+ ; :p :b# ; a :A . :b# owl:sameAs :b+ .") + ":p rdfs:range :B .", "?x :p ?y ; a :A . ?y a :B", (n + 1) * (n + 1)},
		{":key a owl:InverseFunctionalProperty . :a0 :key 1 . :b0 :key 1 ." + repeated(n, ":a# owl:sameAs :a+ . :b# owl:sameAs :b+ ."), "?x owl:sameAs ?y", 4 * (n + 1) * (n + 1)},
		{":key a owl:InverseFunctionalProperty ." + repeated(n, ":a# :key 1 ; :p # ."), "?x :p ?y", n * n},
	} {
		db := openMemory(t, nil, rulePrefixes+c.data)
		stats := setRules(t, db, OWLRL())
		if wantCount(t, db, c.pattern, c.want); derivations(stats) > 12*stats.Inferred {
			t.Errorf("%s: %d derivations for %d statements", c.pattern, derivations(stats), stats.Inferred)
		}
	}
}

// Running the rule again for all groups would be more than a commit may change, and so make a new generation.
func TestAggregatesFollowTheirGroups(t *testing.T) {
	db := openMemory(t, nil, repeated(10_000, ":t# :teaches :c# . :s# :takes :c# .")+rulePrefixes+":takes rdfs:domain :A . :A rdfs:subClassOf :B . :B rdfs:subClassOf :C .")
	setRules(t, db, RDFS(), ownRules("CONSTRUCT { ?t :load ?n } { SELECT ?t (COUNT(*) AS ?n) { ?t :teaches ?c . ?s :takes ?c } GROUP BY ?t }"))
	change(t, db, "DELETE DATA { :s1 :takes :c1 } ; INSERT DATA { :t2 :teaches :new . :s1 :takes :new }")
	wantRows(t, db, "SELECT ?t (STR(?n) AS ?load) { VALUES ?t { :t0 :t1 :t2 } ?t :load ?n }", `[<x:t0> "1"] [<x:t2> "2"]`)
	if info, _ := db.Info(); info.Pending == 0 {
		t.Error("the closure was derived from scratch")
	}
}

func TestDeletingFromCycles(t *testing.T) {
	for _, rules := range []string{"?x :r ?y . ?y :p ?z", "?x :p ?y . ?y :r ?z", "?x :r ?y . ?y :r ?z"} {
		db := openMemory(t, nil, repeated(99, ":n# :p :n+ . :n+ :p :n# ."))
		setRules(t, db, ownRules("CONSTRUCT { ?x :r ?y } { ?x :p ?y } ; CONSTRUCT { ?x :r ?z } { "+rules+" }"))
		change(t, db, "INSERT DATA { :n99 :p :n0 }")
		change(t, db, "DELETE DATA { :n50 :p :n49 }")
		wantCount(t, db, "?x :r ?y", 100*100)
		change(t, db, "DELETE DATA { :n99 :p :n0 }")
		wantCount(t, db, "?x :r ?y", 3*50*50)
	}
}

// A rule with too many instances runs as it was written.
func TestLargeSchema(t *testing.T) {
	db := openMemory(t, nil, rulePrefixes+repeated(1100, ":p# rdfs:domain :C# ; rdfs:subPropertyOf :q . :C# rdfs:subClassOf :Top . :s# :p# :o ."))
	setRules(t, db, RDFS())
	wantCount(t, db, "?x a :Top ; :q :o", 1100)
	change(t, db, "DELETE DATA { :p1 rdfs:domain :C1 . :s2 :p2 :o } ; INSERT DATA { :new :p9 :o . :Top rdfs:subClassOf :Higher }")
	wantCount(t, db, "?x a :Higher ; :q :o", 1099)
}

func TestLongLists(t *testing.T) {
	data := func(n int) string {
		return rulePrefixes + ":All owl:intersectionOf (" + repeated(n, ":C#") + ") ." + repeated(n, ":a a :C# .") + repeated(n-1, ":b a :C# .")
	}
	db := openMemory(t, nil, data(40)+":Loop owl:intersectionOf :l . :l rdf:first :C0 ; rdf:rest :l .")
	setRules(t, db, OWLRL())
	wantRows(t, db, "SELECT ?x { ?x a :All }", "[<x:a>]")
	_, err := openMemory(t, nil, data(257)).SetRules(t.Context(), nil, OWLRL())
	wantError(t, err, "more than 256 members: cls-int1")
}

func TestInconsistencies(t *testing.T) {
	for rule, data := range map[string]string{
		"eq-diff1":      ":a owl:sameAs :b ; owl:differentFrom :b",
		"eq-diff2":      "[] a owl:AllDifferent ; owl:members (:a :c :b) . :a owl:sameAs :b",
		"prp-irp":       ":p a owl:IrreflexiveProperty . :a :p :a",
		"prp-asyp":      ":p a owl:AsymmetricProperty . :a :p :b . :b :p :a",
		"prp-pdw":       ":p owl:propertyDisjointWith :q . :a :p :b ; :q :b",
		"prp-adp":       "[] a owl:AllDisjointProperties ; owl:members (:p :r :q) . :a :p :b ; :q :b",
		"prp-npa":       "[] owl:sourceIndividual :a ; owl:assertionProperty :p ; owl:targetValue 1 . :a :p 1",
		"cls-nothing2":  ":A rdfs:subClassOf owl:Nothing . :a a :A",
		"cls-com":       ":A owl:complementOf :B . :a a :A, :B",
		"cls-maxc1":     `:A owl:maxCardinality "0"^^xsd:nonNegativeInteger ; owl:onProperty :p . :a a :A ; :p :b`,
		"cls-maxqc1":    ":A owl:maxQualifiedCardinality 0 ; owl:onProperty :p ; owl:onClass :B . :a a :A ; :p :b . :b a :B",
		"cax-dw":        ":A owl:disjointWith :B . :a a :A, :B",
		"cax-adc":       "[] a owl:AllDisjointClasses ; owl:members (:A :C :B) . :a a :A, :B",
		"dt-diff":       ":p a owl:FunctionalProperty . :a :p 1, 2",
		"dt-not-number": `:p rdfs:range xsd:integer . :a :p "one"`,
		"dt-not-string": ":p rdfs:range xsd:string . :a :p 1",
	} {
		db := openMemory(t, nil, rulePrefixes+data+" .")
		setRules(t, db, OWLRL())
		proofs, err := db.Inconsistencies(t.Context(), 1)
		if err != nil || len(proofs) != 1 || !strings.Contains(proofs[0].String(), "[by "+rule+"]") || len(proofs[0].Premises) == 0 {
			t.Errorf("%s: %v, %v", rule, proofs, err)
		}
		// Without the statements about :a, the data is consistent.
		change(t, db, "DELETE WHERE { :a ?p ?o }")
		if proofs, err := db.Inconsistencies(t.Context(), 1); err != nil || len(proofs) > 0 {
			t.Errorf("%s, after the repair: %v, %v", rule, proofs, err)
		}
	}
}

func TestWhyOfALongChain(t *testing.T) {
	skipIfShort(t)
	const n = 500
	for _, body := range []string{"?x :r ?y . ?y :p ?z", "?x :r ?y . ?y :r ?z", "?x :p+ ?z"} {
		db := openMemory(t, nil, repeated(n, ":n# :p :n+ ."))
		setRules(t, db, ownRules("CONSTRUCT { ?x :r ?y } { ?x :p ?y } ; CONSTRUCT { ?x :r ?z } { "+body+" }"))
		goal := rdf.Quad{S: rdf.IRI("x:n0"), P: rdf.IRI("x:r"), O: rdf.IRI(fmt.Sprint("x:n", n))}
		if proof, err := db.Why(t.Context(), goal); err != nil || strings.Count(proof.String(), "[asserted]") != n {
			t.Errorf("%s: %v", body, err)
		}
		goal.S, goal.O = goal.O, goal.S
		if _, err := db.Why(t.Context(), goal); !errors.Is(err, ErrNoStatement) {
			t.Errorf("%v gave %v", goal, err)
		}
	}
}

func TestCancelledRulesChangeNothing(t *testing.T) {
	for _, phase := range []string{PhaseInferring, "writing indexes"} {
		dir := t.TempDir()
		db := openDir(t, dir, nil)
		mustLoad(t, db, numbered(100))
		before, _ := os.ReadDir(dir)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := db.SetRules(ctx, &RuleOptions{Progress: func(p Progress) {
			if p.Phase == phase {
				cancel()
			}
		}}, RDFS())
		cancel()
		after, _ := os.ReadDir(dir)
		if rules, _ := db.Rules(); !errors.Is(err, context.Canceled) || len(rules) > 0 || len(after) != len(before) {
			t.Errorf("%s: %v, %d rule files, and the files %v", phase, err, len(rules), after)
		}
	}
}

// The rule for subclasses has too many instances to be run as those, and two of them come after a negation.
func TestNegationOverManyClasses(t *testing.T) {
	db := openMemory(t, nil, rulePrefixes+":Plain rdfs:subClassOf :Dull . :Dull rdfs:subClassOf :Grey . :x7 a :Odd ."+repeated(1500, ":C# rdfs:subClassOf :Top . :x# a :C# ."))
	stats := setRules(t, db, OWLRL(), ownRules(`CONSTRUCT { ?x a :Plain } { ?x a :Top FILTER NOT EXISTS { ?x a :Odd } } ;
		CONSTRUCT { ?x a :Bright } { ?x a :Top FILTER NOT EXISTS { ?x a :Grey } }`))
	wantRows(t, db, "SELECT ?x { ?x a :Bright }", "[<x:x7>]")
	change(t, db, "DELETE DATA { :x7 a :Odd } ; INSERT DATA { :y a :C9, :Odd . :C3 rdfs:subClassOf :Odd }")
	wantRows(t, db, "SELECT ?x { ?x a :Bright } ORDER BY ?x", "[<x:x3>] [<x:y>]")
	if info, _ := db.Info(); info.Pending == 0 || info.Inferred != stats.Inferred+3 {
		t.Errorf("%d changes are pending, and %d statements are inferred after %d", info.Pending, info.Inferred, stats.Inferred)
	}
	_, err := db.Update(t.Context(), rulePrefixes+"INSERT DATA { :Grey rdfs:subClassOf :C5 . :C5 rdfs:subClassOf :Odd }")
	wantError(t, err, "cannot be stratified")
}
