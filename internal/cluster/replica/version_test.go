package replica

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/store"
)

var seeds = flag.Uint64("seeds", 2, "how many seeds each random test runs")

// slow marks a test that takes the race detector too long.
func slow(t *testing.T) {
	if t.Parallel(); testing.Short() {
		t.Skip("it is slow")
	}
}

// describe lists all that two nodes must agree on: the IDs of the terms, and the rows of each block.
func describe(t testing.TB, snap *store.Snapshot) string {
	var b strings.Builder
	must(t, batch.Guard(func() error {
		terms := snap.Terms(nil)
		reader := terms.NewReader()
		for id := terms.Added().Lo; id < terms.Added().Hi; id++ {
			fmt.Fprintf(&b, "%q ", reader.Key(id))
		}
		for _, s := range []*store.Snapshot{snap, snap.Asserted()} {
			fmt.Fprintln(&b, s.Graphs(), s.UnionDefaultGraph(), len(s.Rules()), terms.Dict().Len())
			for order := range store.OrderCount {
				cursor := s.View(order).Cursor()
				for cursor.Next() {
					fmt.Fprint(&b, order, s.View(order).Rank(cursor.First()))
					for i := range order.Columns() {
						fmt.Fprintln(&b, cursor.Col(i))
					}
				}
				cursor.Close()
			}
		}
		return nil
	}))
	return b.String()
}

func (n *node) snapshot() *store.Snapshot {
	n.t.Helper()
	snap, err := n.Store().SnapshotContext(n.t.Context())
	must(n.t, err)
	return snap
}

func randomData(r *rand.Rand, n int) string {
	var b strings.Builder
	for range n {
		triple := fmt.Sprintf(":s%d :p%d :s%d .", r.IntN(300), r.IntN(3), r.IntN(10))
		if r.IntN(4) == 0 {
			triple = fmt.Sprintf("GRAPH :g%d { %s }", r.IntN(3), triple)
		}
		b.WriteString(triple + " ")
	}
	return b.String()
}

func TestEveryNodeHasTheSameVersions(t *testing.T) {
	slow(t)
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, c, ctx := rand.New(rand.NewPCG(seed, 0)), newCluster(t), t.Context()
			writer, other := c.add(), c.add()
			local, err := weft.OpenMemory(nil)
			must(t, err)
			defer local.Close()
			both := func(change func(*node) error) {
				t.Helper()
				must(t, change(writer))
				must(t, change(&node{t: t, db: local}))
			}
			update := func(request string) { both(func(n *node) error { return n.update(request) }) }
			steps := []func(){
				func() { update("INSERT DATA {" + randomData(r, 1+r.IntN(30)) + "}") },
				func() { update("INSERT DATA {" + randomData(r, 1) + "}; DELETE DATA {" + randomData(r, 100) + "}") },
				func() { update(fmt.Sprintf("DELETE WHERE { ?s :p%d :s%d }", r.IntN(3), r.IntN(10))) },
				func() {
					update([]string{"DROP SILENT GRAPH :g0", "CREATE SILENT GRAPH :g0", "CLEAR DEFAULT"}[r.IntN(3)])
				},
				func() { // The rolled-back terms keep their IDs on the writer.
					wantIs(t, writer.update(fmt.Sprintf("INSERT DATA { :gone%d :p 'gone' }; DROP GRAPH :none", r.Int())), weft.ErrNoGraph)
				},
				func() { data := randomData(r, 700); both(func(n *node) error { return n.load(data) }) },
				func() { must(t, writer.db.Compact(ctx)) },
				func() { on := r.IntN(2) == 0; both(func(n *node) error { return n.db.SetUnionDefaultGraph(on) }) },
				func() {
					rules := weft.RuleFile{Name: "r.rq", Text: fmt.Sprintf("CONSTRUCT { ?o <x:new%d> ?s } WHERE { ?s <x:p0> ?o }", r.IntN(3))}
					both(func(n *node) error { _, err := n.db.SetRules(ctx, nil, rules); return err })
				},
				func() {
					writer.SetCandidate(false)
					writer, other = c.writer(other), writer
					other.SetCandidate(true)
				},
			}
			held := map[*store.Snapshot]string{}
			for range 40 {
				steps[r.IntN([]int{5, len(steps)}[r.IntN(2)])]()
				const all = "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"
				want, err := answer(ctx, local, all)
				must(t, err)
				wantRows(t, other.db, all, strings.Join(want, " "))
				snap := writer.snapshot()
				defer snap.Close()
				held[snap] = describe(t, snap)
			}
			for _, n := range []*node{other, writer, c.add()} {
				for snap, want := range held {
					v, published := snap.Version()
					same, err := n.Store().At(ctx, v)
					must(t, err)
					if got := describe(t, same); !published || got != want {
						t.Fatalf("%s differs at version %v", n.config.Address, v)
					}
					same.Close()
				}
				must(t, n.db.Check(ctx))
			}
			_, err = other.Store().At(ctx, store.Version{Generation: 1000})
			wantIs(t, err, store.ErrVersionGone)
		})
	}
}

func TestVersionsOfATransaction(t *testing.T) {
	t.Parallel()
	n := newCluster(t).add()
	must(t, n.insert("a"))
	wantIs(t, n.update("INSERT DATA { :gone :p :o }; DROP GRAPH :none"), weft.ErrNoGraph)
	committed := n.snapshot()
	defer committed.Close()
	want, _ := committed.Version()

	tx, err := n.Store().Begin(t.Context())
	must(t, err)
	defer tx.Rollback()
	before, err := tx.Snapshot()
	must(t, err)
	defer before.Close()
	if v, ok := before.Version(); !ok || v != want || describe(t, before) != describe(t, committed) {
		t.Errorf("without changes the version is %v, %v, want %v", v, ok, want)
	}
	term := committed.Terms(nil).NewReader().Key(committed.Terms(nil).Added().Lo)
	must(t, tx.Insert(term, term, term, nil))
	after, err := tx.Snapshot()
	must(t, err)
	defer after.Close()
	if v, ok := after.Version(); ok {
		t.Errorf("uncommitted changes have the version %v", v)
	}
	if v, _ := after.Origin().Version(); v != want || after.Unchanged(store.SPO) || !after.Unchanged(store.GSPO) {
		t.Errorf("the origin is %v, want %v, with only the default graph changed", v, want)
	}
}
