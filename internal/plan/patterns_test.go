package plan_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

var patternSeeds = flag.Int("patterns", 15, "how many graphs TestGraphPatterns tries")

// randomGraph links a few nodes by :p and :q, and gives them numbers by :v and :w. Other IRIs spread the nodes'
// IDs out, further than the tables of small batches reach.
func randomGraph(r *rand.Rand) (triples []rdf.Triple) {
	const size = 12
	node := func() rdf.Term { return rdf.IRI(namespace + name(r.IntN(1+r.IntN(size)))) }
	add := func(s rdf.Term, p string, o rdf.Term) {
		if t := (rdf.Triple{S: s, P: rdf.IRI(namespace + p), O: o}); !slices.Contains(triples, t) {
			triples = append(triples, t)
		}
	}
	for range 25 {
		add(node(), "p", node())
		add(node(), "q", node())
		add(node(), []string{"v", "w"}[r.IntN(2)], rdf.Literal(strconv.Itoa(r.IntN(6)-2), termkey.Integer.Datatype()))
	}
	if r.IntN(3) == 0 {
		add(node(), []string{"p", "v"}[r.IntN(2)], rdf.Literal("stray", termkey.String.Datatype()))
	}
	for i := range size * 127 * r.IntN(2) {
		triples = append(triples, rdf.Triple{S: rdf.IRI(fmt.Sprintf("%s%s-%d", namespace, name(i%size), i)), P: rdf.IRI(namespace + "pad"), O: node()})
	}
	return triples
}

// randomPattern returns a query of a cycle or a chain, with chords, numbers, comparisons and aggregates.
func randomPattern(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	nodes := []string{"?a", "?b", "?c", "?d", "?e"}[:3+r.IntN(3)]
	link := func(x, y string) string {
		path := pick(":p", ":q", "^:p", "^:q", ":p", ":q", "^:p", "^:q", pick(":p|^:q", ":p|^:q", ":p+", "(:p/^:q)*"))
		return x + " " + path + " " + y + " . "
	}
	var body string
	for i := range len(nodes) - r.IntN(4)/3 {
		body += link(nodes[i], nodes[(i+1)%len(nodes)])
	}
	for range r.IntN(5) / 2 {
		body += link(pick(nodes...), pick(nodes...))
	}
	body += pick("", "", "?a :v ?x . ", "?a :v ?x . ?b :w ?x . ", "?c :v ?x . ?b :w ?y . ", "?a :v ?x, ?y . ?c :w ?x, ?y . FILTER(?x "+pick("<", ">=")+" ?y) ")
	for range r.IntN(3) {
		x, y, op := pick(nodes...), pick(nodes...), pick("<", "<=", ">", ">=", "!=")
		body += "FILTER(" + pick("STR("+x+") "+op+" STR("+y+")", "STR("+x+") "+op+" STR("+y+")", x+op+y, "?x > 0", x+" = :n0 || "+y+" = :n1") + ") "
	}
	body += pick("", "", "", "", "MINUS { { ?a :v 1 } UNION { ?b :w ?u FILTER(?u < 1) } UNION { ?u :p :n3 } } ",
		pick("", "OPTIONAL ", "FILTER EXISTS ")+"{ ?s :q ?o "+pick("} ", "")+"FILTER("+
			pick("?s = ?a || ?o = ?b", "?a IN (?s, ?o)", "COALESCE(?o) = ?x", "IF(?s = ?o, 1.0, ?s) = COALESCE(?x, ?a)", "STR(?s) = STR(?a)", "STRLEN(STR(?o)) + 1 = STRLEN(STR(?b))")+") ")
	body += strings.Repeat("} ", strings.Count(body, "{")-strings.Count(body, "}"))
	body = pick(body, body, body+"OPTIONAL { ?b :w ?z } "+pick("", "FILTER(!BOUND(?z))", "?t :v ?k FILTER(?k = ?z)"), "?a :w ?z OPTIONAL { "+body+"}", "?b :w ?z FILTER "+pick("", "NOT ")+"EXISTS { "+body+"}")
	totals := pick("(COUNT(*) AS ?n)", "(SUM(?x) AS ?n)", "(SUM(?x * 2) AS ?n) (COUNT(*) AS ?m)", "(MIN(?x) AS ?n) (MAX(?x) AS ?m)", "(AVG(?x) AS ?n)",
		"(SUM(?x) AS ?n) (AVG(?y) AS ?m) (MAX(?y) AS ?k)", "(SUM(?x) AS ?n) (COUNT(?z) AS ?m)", "(SUM(?x + ?y) AS ?n)",
		"(COUNT(DISTINCT ?a) AS ?n) (COUNT(DISTINCT ?c) AS ?m) (COUNT(?b) AS ?k)")
	key := pick(append(nodes, "?z")...)
	return pick(
		"SELECT "+pick("", "DISTINCT ")+pick("*", key, "?a ?c")+" { "+body+"}",
		"SELECT "+totals+" { "+body+"}",
		"SELECT "+key+" "+totals+" { "+body+"} GROUP BY "+key,
	)
}

// TestGraphPatterns compares cycles and sums over joins, which the general generator seldom makes, with the
// reference evaluator.
func TestGraphPatterns(t *testing.T) {
	if testing.Short() {
		t.Skip("most of its time is the planner's")
	}
	seen := map[string]int{"meet join": 0, "multiway join": 0, " < ?": 0, " >= ?": 0, "      - aggregate": 0, "remembering": 0, "path between": 0}
	for seed := range uint64(*patternSeeds) {
		r := rand.New(rand.NewPCG(seed, 7))
		triples := randomGraph(r)
		snapshot, db := load(triples), reference.Database{MaxSteps: 1_000_000}
		for _, triple := range triples[:min(len(triples), 80)] {
			db.Quads = append(db.Quads, rdf.Quad{S: triple.S, P: triple.P, O: triple.O})
		}
		for range 20 {
			query := randomPattern(r)
			want, definite := referenceRows(t, &db, query)
			for _, method := range []exec.JoinMethod{exec.AutoJoin, exec.ForceIndex, exec.ForceTable} {
				opts := plan.Options{Threads: 1 + r.IntN(3), Tuning: exec.Tuning{Join: method, BatchSize: 1 << r.IntN(4), MorselRows: r.IntN(9)}}
				got, explained := answerAndPlan(t, snapshot, query, opts)
				if slices.Sort(got); definite && !slices.Equal(got, want) {
					t.Fatalf("seed %d, %+v: %s\ngot %.300s\nwant %.300s\n%s", seed, opts.Tuning, query, fmt.Sprint(got), fmt.Sprint(want), explained)
				}
				for line := range strings.Lines(explained) {
					for text := range seen {
						if definite && strings.Contains(line, text) && !strings.Contains(line, "filter") {
							seen[text]++
						}
					}
				}
			}
		}
		snapshot.Close()
	}
	for text, count := range seen {
		if count == 0 {
			t.Errorf("no plan had %q", text)
		}
	}
	t.Log(seen)
}

// referenceRows returns a query's rows, sorted, in the form that row gives, and whether no others would do.
func referenceRows(t *testing.T, db *reference.Database, query string) (rows []string, definite bool) {
	t.Helper()
	want, err := db.Query(parse(t, query))
	for _, terms := range want.Rows {
		values := make([]any, len(terms))
		for i, term := range terms {
			values[i] = strings.TrimPrefix(term.Value(), namespace)
		}
		rows = append(rows, row(values...))
	}
	slices.Sort(rows)
	return rows, err == nil && want.Choices&^reference.TermOrder == 0
}

func parse(t testing.TB, query string) *sparql.Query {
	t.Helper()
	q, err := sparql.Parse(query, sparql.Options{Prefixes: map[string]string{"": namespace}})
	if err != nil {
		t.Fatalf("%v in %s", err, query)
	}
	return q
}

const valuesOfAllSorts = `{ 0 -0.0e0 "-0"^^xsd:float 1 01 1.0 1e0 "1"^^xsd:byte 0.1 0.1e0 "0.1"^^xsd:float 16777217 16777216 "16777216"^^xsd:float
	"INF"^^xsd:float "INF"^^xsd:double 1e300 1000000000000000000000000000000000000000000 "NaN"^^xsd:double "x"^^xsd:integer 1e-60
	true "1"^^xsd:boolean "2020-01-01T01:00:00+01:00"^^xsd:dateTime "2020-01-01T00:00:00Z"^^xsd:dateTime "PT60M"^^xsd:duration "PT1H"^^xsd:duration
	"2020-01-01T05:00:00"^^xsd:dateTime "2020-01-03T00:00:00.5"^^xsd:dateTime "2020-01-02"^^xsd:date "2020"^^xsd:gYear "2021"^^xsd:gYear "2020-01-01T00:00:00.000001Z"^^xsd:dateTime "P1M"^^xsd:duration "P30D"^^xsd:duration false "2"@en
	"1" "1"@en "1"@en--ltr "1"^^xsd:token "1"^^:other :a <<( :a :b 1 )>> <<( :a :b 1.0 )>> UNDEF }`

// TestValuesMeet joins values of all sorts with themselves: on "=" through a key, and on inequalities through bands.
func TestValuesMeet(t *testing.T) {
	for condition, join := range map[string]string{
		"?x = ?y": "hash join", "?x < ?y": "band join", "?x <= ?y": "band join", "?x > ?y": "band join", "?x >= ?y": "band join",
		"?x <= ?y && ?y * 1e0 <= ?x + 1": "band join",
	} {
		query := `PREFIX xsd: <` + rdf.NamespaceXSD + `> SELECT * { VALUES ?x ` + valuesOfAllSorts + ` VALUES ?y ` + valuesOfAllSorts + ` FILTER(` + condition + `) }`
		want, _ := referenceRows(t, new(reference.Database), query)
		got, explained := answerAndPlan(t, testNetwork().snapshot, query, plan.Options{Tuning: exec.Tuning{Join: exec.ForceHash}})
		if slices.Sort(got); len(want) == 0 || !slices.Equal(got, want) || !strings.Contains(explained, join) {
			t.Errorf("%s: got %v\nwant %v\n%s", condition, got, want, explained)
		}
	}
}
