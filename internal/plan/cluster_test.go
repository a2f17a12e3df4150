package plan_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/cluster/exchange/exchangetest"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/testkit"
)

var smallPartitions = exec.NodeTuning{PartitionTerms: 64, FewRows: 100}

// withClusters returns the settings, and two more that use three nodes.
func withClusters(t *testing.T) []plan.Options {
	c := exchangetest.Start(t, 3)
	t.Cleanup(func() {
		if err := c.Lost(); err != nil {
			t.Error(err)
		}
	})
	narrow := exec.NodeTuning{PartitionTerms: 16, FewRows: 2500, QueueBytes: 1}
	return append(slices.Clip(settings),
		plan.Options{Cluster: c.Nodes[0], Tuning: exec.Tuning{Nodes: smallPartitions}},
		plan.Options{Cluster: c.Nodes[1], Threads: 2, Tuning: exec.Tuning{Join: exec.ForceHash, BatchSize: 200, SpillRows: 3000, Nodes: narrow}},
	)
}

// TestWhatTravels checks that each way of distributing a plan is taken where it should be, and gives the same rows.
func TestWhatTravels(t *testing.T) {
	c := exchangetest.Start(t, 3)
	const byHash, byIndex = exec.ForceHash, exec.ForceIndex
	for _, test := range []struct {
		name, query string
		join        exec.JoinMethod
		// shows and lacks are in the analysis or not, and most bounds the rows that the coordinator gathers.
		shows, lacks string
		most         int64
	}{
		{"star", `SELECT (SUM(?s) AS ?n) { ?a :score ?s ; :parent ?b FILTER(?b != ?a) }`, byIndex, "by partition", "route", 3},
		{"chain", `SELECT (SUM(?s) AS ?n) { ?a :link ?b . ?b :link ?c . ?c :score ?s FILTER(?a != ?c) }`, byIndex, "route by", "", 3},
		{"optional", `SELECT (COUNT(?c) AS ?n) { ?a :score ?s OPTIONAL { ?a :link ?b . ?b :parent ?c FILTER(?s > 5) } }`, byIndex, "keys sent", "", 3},
		{"path", `SELECT * { ?a :parent+ :n1 }`, byIndex, "keys sent", "gather", 0},
		{"broadcast", `SELECT (COUNT(*) AS ?n) { ?a :link ?b ; :parent ?c . VALUES (?b ?d) { (:n1 1) (:n2 2) (:n2 3) } FILTER(?d < 3 || ?a != ?c) }`, byHash, "broadcast", "", 3},
		{"no unbound row", `SELECT (SUM(?s) AS ?n) { ?a :link ?b OPTIONAL { ?a :link ?c FILTER(?c = ?b) } ?c :score ?s }`, byIndex, "nested-loop join", "broadcast", 3},
		{"join of groups", `SELECT (COUNT(*) AS ?m) { { SELECT ?n (MAX(?b) AS ?x) { SELECT ?b (COUNT(*) AS ?n) { ?a :link ?b } GROUP BY ?b } GROUP BY ?n } { SELECT ?d (COUNT(*) AS ?n) { ?c :parent ?d } GROUP BY ?d } }`, byHash, "route by ?n", "", 3},
		{"computed keys", `SELECT ?k ?s (COUNT(*) AS ?n) { ?a :link ?b ; :score ?s } GROUP BY (STR(?b) AS ?k) ?s ORDER BY DESC(?n) ?k ?s LIMIT 4`, byIndex, "repartition by", "", 12},
		{"averages", `SELECT ?k (AVG(?s / 7e0) AS ?n) (AVG(?s) AS ?m) { ?a :score ?s ; :link ?b } GROUP BY (?s > 50 AS ?k)`, byIndex, "", "", 6},
		{"distinct count", `SELECT (COUNT(DISTINCT ?k) AS ?n) (COUNT(*) AS ?m) { ?a :link ?b BIND(CONCAT(STR(?b), "x") AS ?k) }`, byIndex, "", "", 3},
		{"a computed key is a constant", `SELECT (COUNT(*) AS ?n) { SELECT DISTINCT ?a ?k { { ?a :link ?b BIND("new" AS ?k) } UNION { ?a :score ?s BIND(CONCAT("ne", SUBSTR("w", 1, ?s + 1)) AS ?k) } } }`, byHash, "", "", 6},
		{"a computed key joins a constant", `SELECT (COUNT(*) AS ?n) { ?a :link ?b ; :score ?s BIND(CONCAT("ne", SUBSTR("w", 1, ?s + 1)) AS ?k) VALUES ?k { "new" } }`, byIndex, "", "", 6},
		{"top", `SELECT * { ?a :score ?s ; :link ?b } ORDER BY DESC(?s) ?a ?b LIMIT 5`, byIndex, "top cutoff", "", 15},
	} {
		t.Run(test.name, func(t *testing.T) {
			opts := plan.Options{Cluster: c.Nodes[0], Tuning: exec.Tuning{Join: test.join, Nodes: smallPartitions}}
			got, want := answer(t, testNetwork().snapshot, test.query, opts), answer(t, testNetwork().snapshot, test.query, plan.Options{})
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) || len(want) == 0 {
				t.Errorf("got %.5q, want %.5q", got, want)
			}
			ran, err := build(t, testNetwork().snapshot, test.query, opts).Analyze(t.Context())
			if text := ran.Tree.Text(true); err != nil || len(ran.Nodes) != 3 || !strings.Contains(text, test.shows) || test.lacks != "" && strings.Contains(text, test.lacks) {
				t.Errorf("%v on %d nodes:\n%s", err, len(ran.Nodes), text)
			}
			for _, gather := range analyze(t, test.query, opts)["gather"] {
				if gather.Rows > test.most {
					t.Errorf("%d rows were gathered, want at most %d", gather.Rows, test.most)
				}
			}
		})
	}
	if err := c.Lost(); err != nil {
		t.Error(err)
	}
}

func TestPointLookupTouchesOneNode(t *testing.T) {
	c := exchangetest.Start(t, 4)
	remote := 0
	for node := 100; node < nodes; node += 100 {
		opts := plan.Options{Cluster: c.Nodes[0], Tuning: exec.Tuning{Nodes: smallPartitions}}
		ran, err := build(t, testNetwork().snapshot, `SELECT * { :`+name(node)+` :parent ?p OPTIONAL { :`+name(node)+` :score ?s } }`, opts).Analyze(t.Context())
		if err != nil || ran.Rows != 1 || len(ran.Nodes) > 2 {
			t.Fatalf("%v; %d rows from %v", err, ran.Rows, ran.Nodes)
		}
		remote += len(ran.Nodes) - 1
	}
	if remote == 0 {
		t.Error("no lookup left the coordinator")
	}
}

// TestLosingANode kills a node after some chunks of the result have been taken.
func TestLosingANode(t *testing.T) {
	// The result is three times what is held back.
	pairs := `SELECT * { ?a :link ?b . ?b :parent ?c BIND("` + strings.Repeat("x", 300) + `" AS ?text) `
	for _, test := range []struct {
		name, query string
		chunks      int
		fails       bool
	}{
		{"before a short result", `SELECT * { ?a :link ?b . ?b :parent ?c }`, 0, false},
		{"in a page", pairs + `} LIMIT 100000`, 3, false},
		{"in no order", pairs + `}`, 3, true},
		{"in a page of random values", pairs + `BIND(RAND() AS ?r) } LIMIT 100000`, 3, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := exchangetest.Start(t, 3)
			opts := plan.Options{Cluster: c.Nodes[0], Tuning: exec.Tuning{BatchSize: 32, Nodes: exec.NodeTuning{PartitionTerms: 64, FewRows: 100, QueueBytes: 1}}}
			collect := func(killAfter int) (string, error) {
				var all strings.Builder
				p := build(t, testNetwork().snapshot, test.query, opts)
				count := func() {
					if killAfter--; killAfter == -1 {
						c.Kill(2)
					}
				}
				count()
				err := p.Run(t.Context(), output(func(chunk []byte) error {
					all.Write(chunk)
					count()
					return nil
				}))
				return all.String(), err
			}
			want, _ := collect(-1)
			got, err := collect(test.chunks)
			switch {
			case c.Lost() == nil:
				t.Error("the node was not missed")
			case test.fails != errors.Is(err, exec.ErrNodeLost), !test.fails && err != nil:
				t.Errorf("got the error %v", err)
			case !test.fails && (len(got) != len(want) || test.chunks > 0 && got != want):
				t.Errorf("got %d bytes of rows, and not the same %d", len(got), len(want))
			}
		})
	}
}

// overdue is a context whose deadline has passed, and whose timer has yet to fire.
type overdue struct{ context.Context }

func (overdue) Deadline() (time.Time, bool) { return time.Now().Add(-time.Second), true }

func TestDeadlineIsNoLossOfANode(t *testing.T) {
	c := exchangetest.Start(t, 2)
	opts := plan.Options{Cluster: c.Nodes[0], Tuning: exec.Tuning{Nodes: smallPartitions}}
	_, err := run(overdue{t.Context()}, build(t, testNetwork().snapshot, `SELECT * { ?a :link ?b }`, opts))
	testkit.Must(t, errors.Join(err, c.Lost()))
	c.CheckUsed()
}

func TestAnotherNodeRunsOutOfMemory(t *testing.T) {
	c := exchangetest.Start(t, 2)
	c.Nodes[1].Budget = batch.NewBudget(100)
	opts := plan.Options{Cluster: c.Nodes[0], Tuning: exec.Tuning{Nodes: smallPartitions}}
	_, err := run(t.Context(), build(t, testNetwork().snapshot, `SELECT * { ?a :link ?b . ?b :link ?c FILTER(STR(?a) < STR(?c)) }`, opts))
	if !errors.Is(err, batch.ErrMemory) || !strings.Contains(err.Error(), "node1") {
		t.Errorf("got %v, and the log has %v", err, c.Lost())
	}
}

// TestLongTermsTravel has rows whose terms take several messages, each of several frames.
func TestLongTermsTravel(t *testing.T) {
	c := exchangetest.Start(t, 2)
	query := `SELECT ?a ?text { ?a :score ?s ; :parent ?b FILTER(?s + 1 < 9 && ?s + 1 > 6) BIND(CONCAT(STR(?b), "` + strings.Repeat("x", 700_000) + `") AS ?text) }`
	got := answer(t, testNetwork().snapshot, query, plan.Options{Cluster: c.Nodes[0], Tuning: exec.Tuning{Nodes: smallPartitions}})
	want := answer(t, testNetwork().snapshot, query, plan.Options{})
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) || c.Nodes[0].Stats().ReceivedBytes < 2<<20 || c.Lost() != nil {
		t.Errorf("got %d rows, want %d, in %d bytes", len(got), len(want), c.Nodes[0].Stats().ReceivedBytes)
	}
}
