package plan_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/rdf"
)

func TestMain(m *testing.M) {
	// The race detector runs with -short, and is ten times as slow. It needs only the settings with many threads.
	if flag.Parse(); testing.Short() {
		settings = []plan.Options{settings[2], settings[len(settings)-1]}
	}
	goleak.VerifyTestMain(m)
}

const (
	nodes     = 3000
	namespace = "urn:x:"
)

// network is a skewed graph, large enough for runs that span blocks and for many morsels, which the random
// comparison with the reference evaluator never has. Tests work their answers out from its slices.
type network struct {
	out, in  [nodes][]int // :link
	parent   [nodes]int   // :parent, of every node but the first
	score    [nodes]int   // :score, or 0 for none
	snapshot *store.Snapshot
}

func (n *network) links(from, to int) bool { return slices.Contains(n.out[from], to) }

func (n *network) eachLink(visit func(from, to int)) {
	for from, targets := range n.out {
		for _, to := range targets {
			visit(from, to)
		}
	}
}

func name(node int) string { return "n" + strconv.Itoa(node) }

var testNetwork = sync.OnceValue(func() *network {
	n, r := new(network), rand.New(rand.NewPCG(1, 2))
	popular := rand.NewZipf(r, 1.3, 2, nodes-1)
	var triples []rdf.Triple
	add := func(s int, p string, o rdf.Term) {
		triples = append(triples, rdf.Triple{S: rdf.IRI(namespace + name(s)), P: rdf.IRI(namespace + p), O: o})
	}
	for from := range nodes {
		degree := r.IntN(7)
		if from%1000 == 500 {
			degree = 700
		}
		for range degree {
			to := int(popular.Uint64())
			if r.IntN(2) == 0 {
				to = r.IntN(nodes)
			}
			if !n.links(from, to) {
				n.out[from], n.in[to] = append(n.out[from], to), append(n.in[to], from)
				add(from, "link", rdf.IRI(namespace+name(to)))
			}
		}
		if from > 0 {
			n.parent[from] = r.IntN(from)
			add(from, "parent", rdf.IRI(namespace+name(n.parent[from])))
		}
		if r.IntN(3) > 0 {
			n.score[from] = 1 + r.IntN(100)
			add(from, "score", rdf.Literal(strconv.Itoa(n.score[from]), termkey.Integer.Datatype()))
		}
	}
	n.snapshot = load(triples)
	return n
})

func load(triples []rdf.Triple) *store.Snapshot {
	s := store.OpenMemory()
	defer s.Close()
	_, err := s.Load(context.Background(), store.LoadOptions{Threads: 1}, func(in *store.Input) error {
		for _, t := range triples {
			if err := in.Sinks()[0].Quad([]byte(termkey.Of(t.S)), []byte(termkey.Of(t.P)), []byte(termkey.Of(t.O)), nil); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		panic(err)
	}
	snapshot, err := s.Snapshot()
	if err != nil {
		panic(err)
	}
	return snapshot
}

func build(t *testing.T, snapshot *store.Snapshot, query string, opts plan.Options) *exec.Plan {
	t.Helper()
	p, err := plan.Build(t.Context(), parse(t, query), snapshot, opts)
	testkit.Must(t, err)
	return p
}

// output calls itself with each chunk of packed rows.
type output func(chunk []byte) error

func (output) NewEncoder() exec.Encoder { return results.Pack }

func (o output) Write(chunk []byte) error { return o(chunk) }

// run returns a plan's rows in the form that row gives.
func run(ctx context.Context, p *exec.Plan) (rows []string, err error) {
	keys := make([]string, len(p.Columns))
	err = p.Run(ctx, output(func(chunk []byte) error {
		for rest := string(chunk); rest != ""; {
			rest = results.Unpack(rest, keys)
			for i, key := range keys {
				keys[i] = strings.TrimPrefix(termkey.To[rdf.Term](key).Value(), namespace)
			}
			rows = append(rows, strings.Join(keys, ","))
		}
		return nil
	}))
	return rows, err
}

func answer(t *testing.T, snapshot *store.Snapshot, query string, opts plan.Options) []string {
	t.Helper()
	rows, err := run(t.Context(), build(t, snapshot, query, opts))
	testkit.Must(t, err)
	return rows
}

// answerAndPlan is answer with the plan's text.
func answerAndPlan(t *testing.T, snapshot *store.Snapshot, query string, opts plan.Options) (rows []string, explained string) {
	t.Helper()
	p := build(t, snapshot, query, opts)
	explained = p.Explain()
	rows, err := run(t.Context(), p)
	testkit.Must(t, err)
	return rows, explained
}

func row(values ...any) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return strings.Join(texts, ",")
}

// settings are the ways in which each query is run.
var settings = []plan.Options{
	{},
	{Threads: 1, Tuning: exec.Tuning{Join: exec.ForceIndex}},
	{Threads: 4, Tuning: exec.Tuning{Join: exec.ForceIndex, BatchSize: 100, MorselRows: 300}},
	{Threads: 3, Tuning: exec.Tuning{Join: exec.ForceTable, MorselRows: 700}},
	{Threads: 2, Tuning: exec.Tuning{Join: exec.ForceHash, BatchSize: 17, MorselRows: 1000, Filters: exec.AllFilters}},
	{Threads: 3, Tuning: exec.Tuning{Join: exec.ForceHash, MorselRows: 500, SpillRows: 3000, Filters: exec.NoFilters}},
}
