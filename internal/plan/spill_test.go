package plan_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/spill"
	"github.com/weft/weft/rdf"
)

// pairs has 200,000 solutions, all different. The slice keeps the planner from counting them in any other way.
const pairs = `{ SELECT * { ?a :link ?b . ?c :parent ?d } LIMIT 200000 }`

// analyze runs a query and returns its operators, with those that they draw on, by name.
func analyze(t *testing.T, query string, opts plan.Options) map[string][]exec.Node {
	t.Helper()
	ran, err := build(t, testNetwork().snapshot, query, opts).Analyze(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Log("\n" + ran.Tree.Text(true))
	nodes := make(map[string][]exec.Node)
	var add func(tree exec.Tree)
	add = func(tree exec.Tree) {
		for _, n := range tree {
			nodes[n.Name] = append(nodes[n.Name], n)
			for _, inner := range slices.Concat(n.Inputs, n.Branches) {
				add(inner)
			}
		}
	}
	add(ran.Tree)
	return nodes
}

// TestSmallBudgetGivesTheSameAnswers has real budgets, where the random comparison forces spilling by rows.
func TestSmallBudgetGivesTheSameAnswers(t *testing.T) {
	const sums = `SELECT (COUNT(*) AS ?rows) (SUM(?n) AS ?sum) (MIN(?c) AS ?min) `
	for name, query := range map[string]string{
		"sort":           `SELECT * { ` + pairs + ` } ORDER BY DESC(?d) ?b OFFSET 150000`,
		"sort by text":   `SELECT ?a ?c { ` + pairs + ` } ORDER BY (CONCAT(STR(?c), STR(?b), STR(?a))) OFFSET 199000`,
		"distinct":       sums + `{ SELECT DISTINCT * { ` + pairs + ` } }`,
		"ordered repeat": `SELECT DISTINCT * { ` + pairs + ` } OFFSET 199000`,
		"group":          sums + `{ SELECT ?a ?c (COUNT(*) AS ?n) { ` + pairs + ` } GROUP BY ?a ?b ?c }`,
		"group by text":  sums + `{ SELECT ?c (COUNT(*) AS ?n) { ` + pairs + ` } GROUP BY (CONCAT(STR(?a), STR(?b), STR(?c)) AS ?k) ?c }`,
		"one large group": `SELECT (COUNT(DISTINCT *) AS ?n) (COUNT(DISTINCT ?c) AS ?m) (STRLEN(GROUP_CONCAT(?c)) AS ?length) { ` +
			pairs + ` }`,
		"join":          sums + `{ ` + pairs + ` OPTIONAL { SELECT ?a ?c (STRLEN(STR(?b)) AS ?n) { ` + pairs + ` } LIMIT 150000 } }`,
		"one large key": sums + `{ VALUES ?k { 1 2 } OPTIONAL { SELECT (1 AS ?k) ?c (STRLEN(STR(?b)) * STRLEN(STR(?a)) AS ?n) { ` + pairs + ` } LIMIT 199999 } }`,
		"page of join":  `SELECT * { ?a :score ?s OPTIONAL { ` + pairs + ` } } OFFSET 100000 LIMIT 1000`,
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && strings.Contains(name, "text") {
				t.Skip("slow")
			}
			want := answer(t, testNetwork().snapshot, query, plan.Options{})
			disk := &spill.Space{Dir: t.TempDir()}
			budget := batch.NewBudgetWithDisk(8<<20, disk).Child()
			if got := answer(t, testNetwork().snapshot, query, plan.Options{Budget: budget}); !slices.Equal(got, want) || len(want) == 0 {
				t.Errorf("got %d rows from %.1q, want %d from %.1q", len(got), got[:min(len(got), 1)], len(want), want[:min(len(want), 1)])
			}
			if budget.Spilled() == 0 {
				t.Error("nothing spilled")
			}
			budget.Close()
			if bytes, files := disk.Used(); bytes != 0 || files != 0 || budget.Free() != budget.Limit() {
				t.Errorf("%d bytes in %d files and %d of memory are left", bytes, files, budget.Limit()-budget.Free())
			}
		})
	}
}

func TestTemporaryFilesHaveACap(t *testing.T) {
	for _, query := range []string{
		`SELECT * { ` + endless + ` } ORDER BY ?h`,
		`SELECT (COUNT(DISTINCT *) AS ?n) { ` + endless + ` }`,
		`SELECT DISTINCT * { ` + endless + ` } OFFSET 100000000`,
	} {
		budget := batch.NewBudgetWithDisk(16<<20, &spill.Space{Dir: t.TempDir(), Limit: 4 << 20}).Child()
		_, err := run(t.Context(), build(t, testNetwork().snapshot, query, plan.Options{Budget: budget}))
		if budget.Close(); !errors.Is(err, spill.ErrLimit) {
			t.Errorf("%s: got %v, want the limit", query, err)
		}
	}
}

func TestPathPagesToDisk(t *testing.T) {
	const size = 150_000
	tree := make([]rdf.Triple, size)
	for i := range tree {
		tree[i] = rdf.Triple{S: rdf.IRI(namespace + name(i+1)), P: rdf.IRI(namespace + "parent"), O: rdf.IRI(namespace + name(i/4))}
	}
	snapshot, budget := load(tree), batch.NewBudget(6<<20).Child()
	defer snapshot.Close()
	defer budget.Close()
	got := answer(t, snapshot, `SELECT (COUNT(?a) AS ?n) (MAX(?a) AS ?last) { ?a :parent+ :n0 }`, plan.Options{Budget: budget})
	if want := row(size, name(99_999)); got[0] != want || budget.Spilled() == 0 {
		t.Errorf("got %v with %d bytes spilled, want %s", got, budget.Spilled(), want)
	}
}

// The first starts reach nothing, so the search takes very many of the later ones at once.
func TestPathGivesUpASearchFromTooManyStarts(t *testing.T) {
	n, starts, want := testNetwork(), strings.Repeat("0 ", 273), 0
	for start := range 800 {
		starts += ":" + name(start) + " "
		var seen [nodes]bool
		for queue := slices.Clone(n.out[start]); len(queue) > 0; queue = queue[1:] {
			if node := queue[0]; !seen[node] {
				seen[node], queue = true, append(queue, n.out[node]...)
				want++
			}
		}
	}
	budget := batch.NewBudget(1 << 30).Child()
	defer budget.Close()
	got := answer(t, n.snapshot, `SELECT (COUNT(*) AS ?n) { VALUES ?a { `+starts+`} ?a :link+ ?b }`, plan.Options{Budget: budget})
	if got[0] != row(want) || budget.Peak() > 64<<20 {
		t.Errorf("got %v in %d MiB, want %d", got, budget.Peak()>>20, want)
	}
}

func TestSpilledJoinFinishesInItsLastPass(t *testing.T) {
	const join = `?a :link ?b OPTIONAL { SELECT * { ?b :parent ?c } LIMIT 5000 }`
	opts := plan.Options{Tuning: exec.Tuning{SpillRows: 1000}}
	for query, want := range map[string]bool{`SELECT * { ` + join + ` }`: true, `SELECT * { ` + join + ` } LIMIT 100000`: false} {
		n := analyze(t, query, opts)["hash join"][0]
		if slices.Contains(n.Properties, "last pass") != want || n.SpilledBytes == 0 || n.Rows < 10_000 {
			t.Errorf("%s: got %+v", query, n)
		}
	}
}

func TestLongLiteralsComeInSmallChunks(t *testing.T) {
	const length = 20_000
	query := `SELECT ?text { ?a :parent ?b BIND("` + strings.Repeat("x", length) + `" AS ?text) }`
	total, large := 0, 0
	err := build(t, testNetwork().snapshot, query, plan.Options{Threads: 1}).Run(t.Context(), output(func(chunk []byte) error {
		if total += len(chunk); len(chunk) > 2<<20 {
			large++
		}
		return nil
	}))
	if err != nil || total < (nodes-1)*length || large > 1 {
		t.Errorf("got %d bytes, with %d large chunks, and %v", total, large, err)
	}
}
