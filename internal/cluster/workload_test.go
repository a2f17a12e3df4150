//go:build unix

package cluster_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/cluster/clustertest"
	"github.com/weft/weft/internal/testkit"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

const prefix = "PREFIX : <x:> "

// spread makes even a small query run on all nodes.
var spread = []string{"--set", "partition=16", "--set", "few=8", "--threads", "2"}

// people returns a graph in which each of so many has a name, a town and four acquaintances.
func people(count int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, ":p%d :name 'person %x' ; :town :t%d ; :age %d .\n", i, random.Uint64(), random.IntN(20), random.IntN(90))
		for range 4 {
			fmt.Fprintf(&text, ":p%d :knows :p%d .\n", i, random.IntN(count))
		}
	}
	return prefix + text.String()
}

// question is a query on people, with what one machine answers.
type question struct {
	text string
	rows []string
}

var queries = []string{
	"SELECT ?a ?c { ?a :knows ?b . ?b :knows ?c . ?a :town ?t . ?c :town ?t }",
	"SELECT ?t (COUNT(*) AS ?n) (SUM(?age) AS ?sum) { ?a :town ?t ; :knows ?b . ?b :age ?age } GROUP BY ?t",
	"SELECT ?name ?b { ?a :knows ?b ; :name ?name . ?b :age ?age FILTER(?age < 30) } ORDER BY ?name ?b LIMIT 100",
	"SELECT ?a ?b { ?a :town :t1 OPTIONAL { ?a :knows ?b . ?b :town :t2 } FILTER NOT EXISTS { ?c :knows ?a ; :town :t3 } }",
	"SELECT (COUNT(*) AS ?n) { :p1 :knows+ ?b . ?b :town :t4 }",
}

// database loads Turtle into a new folder. It returns that, and the answers to some queries.
func database(t *testing.T, turtle, rules string, queries ...string) (dir string, questions []question) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "db")
	db, err := weft.Open(dir, nil)
	must(t, err)
	defer db.Close()
	_, err = db.Load(t.Context(), nil, weft.Reader(strings.NewReader(turtle), weft.Turtle))
	if must(t, err); rules != "" {
		_, err = db.SetRules(t.Context(), nil, weft.RuleFile{Name: "rules", Text: prefix + rules})
		must(t, err)
	}
	for _, query := range queries {
		q := question{text: prefix + query}
		rows, err := db.Query(t.Context(), q.text)
		must(t, err)
		var tsv bytes.Buffer
		must(t, rows.Write(&tsv, weft.TSV))
		if q.rows, _ = clustertest.ReadRows(io.NopCloser(&tsv)); len(q.rows) == 0 {
			t.Fatalf("%s has no rows", query)
		}
		questions = append(questions, question{q.text, q.normal(q.rows)})
	}
	return dir, questions
}

func (q question) normal(rows []string) []string {
	if !strings.Contains(q.text, "ORDER BY") {
		slices.Sort(rows)
	}
	return rows
}

// check fails the test unless the rows are the answer.
func (q question) check(t testing.TB, n *clustertest.Node, rows []string) {
	t.Helper()
	if !slices.Equal(q.normal(rows), q.rows) {
		t.Errorf("%s gave %d rows that are not the %d of one machine, for %s", n.Name, len(rows), len(q.rows), q.text)
	}
}

// ask returns the failure of the query, or checks its answer.
func (q question) ask(ctx context.Context, t testing.TB, n *clustertest.Node) error {
	t.Helper()
	rows, err := n.Query(ctx, q.text)
	if err == nil {
		q.check(t, n, rows)
	}
	return err
}

var must = testkit.Must
