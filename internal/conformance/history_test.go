package conformance

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/internal/w3c"
	"github.com/weft/weft/rdf"
)

var historyCount = flag.Uint64("histories", 4, "how many random histories of updates, serial and concurrent, to run")

const (
	stepsPerHistory = 60
	// maxGrowth bounds the statements that one update adds, whose blank nodes may all be alike.
	maxGrowth = 100
	maxPinned = 4
)

// TestHistories takes a database and the reference through the same random updates, transactions and loads.
// In between, the database is compacted, reopened and restored from backups. After each step the two must
// hold the same statements and graphs and answer a random query alike, and so must the pinned snapshots.
func TestHistories(t *testing.T) {
	var updates, effective int
	for seed := *firstSeed; seed < *firstSeed+testkit.Shortened(*historyCount); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			h := newHistory(t, seed)
			for range stepsPerHistory {
				h.step()
			}
			testkit.Must(t, h.db.Check(t.Context()))
			updates, effective = updates+h.updates, effective+h.effective
		})
	}
	if t.Logf("%d updates, of which %d changed statements", updates, effective); effective < updates/4 {
		t.Error("too few updates have an effect")
	}
}

type history struct {
	t         *testing.T
	rand      *rand.Rand
	generator *reference.Generator
	dir       string
	db        *weft.DB
	model     reference.Store
	pinned    []moment

	updates, effective int
}

// moment is a snapshot and what it must hold.
type moment struct {
	snapshot *weft.Snapshot
	model    reference.Store
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{t: t, rand: rand.New(rand.NewPCG(seed, 1)), generator: reference.NewGenerator(seed, false), dir: t.TempDir()}
	h.db = must(weft.Open(h.dir, nil))(t)
	t.Cleanup(func() {
		h.db.Close()
		for _, m := range h.pinned {
			m.snapshot.Close()
		}
	})
	h.model.MaxSteps, h.model.UnionDefaultGraph = maxSteps, seed%4 == 0
	testkit.Must(t, h.db.SetUnionDefaultGraph(h.model.UnionDefaultGraph))
	return h
}

func (h *history) step() {
	switch n := h.rand.IntN(100); {
	case n < 3 || len(h.model.Quads) < 20 && n < 50:
		h.load()
	case n < 65:
		h.update()
	case n < 80:
		h.transaction()
	case n < 87:
		h.t.Log("compact")
		testkit.Must(h.t, h.db.Compact(h.t.Context()))
	case n < 97:
		h.reopen(h.dir)
	default:
		h.restore()
	}
	now := h.verify(must(h.db.Snapshot())(h.t), h.model)
	h.model = now.model
	h.pinned = append(h.pinned, now)
	if len(h.pinned) > maxPinned {
		i := h.rand.IntN(len(h.pinned))
		h.verify(h.pinned[i].snapshot, h.pinned[i].model).snapshot.Close()
		h.pinned = slices.Delete(h.pinned, i, i+1)
	}
}

func (h *history) load() {
	h.t.Log("load")
	quads := h.generator.Data()
	must(h.db.Load(h.t.Context(), nil, weft.Reader(strings.NewReader(nquads(quads)), weft.NQuads)))(h.t)
	h.model = h.model.Insert(quads)
}

// nextUpdate returns a request that has one outcome, with the model after it and whether it fails.
func (h *history) nextUpdate(before reference.Store) (request string, after reference.Store, fails bool) {
	for {
		request = h.generator.Update()
		parsed, err := sparql.ParseUpdate(request, sparql.Options{})
		if err != nil {
			h.t.Fatalf("%v\n%s", err, request)
		}
		after, choices, err := before.Update(parsed)
		if choices == 0 && !errors.Is(err, reference.ErrTooSlow) && len(after.Quads) <= len(before.Quads)+maxGrowth {
			h.t.Log(request)
			if h.updates++; !slices.Equal(before.Quads, after.Quads) {
				h.effective++
			}
			return request, after, err != nil
		}
	}
}

func (h *history) update() {
	request, after, fails := h.nextUpdate(h.model)
	changes, err := h.db.Update(h.t.Context(), request)
	if growth := len(after.Quads) - len(h.model.Quads); (err != nil) != fails || changes.Inserted-changes.Deleted != int64(growth) {
		h.t.Fatalf("got %+v, %v; want a growth of %d, and failure: %t", changes, err, growth, fails)
	}
	h.model = after
}

// transaction checks that its writes are visible inside it at once, and outside only if it commits.
func (h *history) transaction() {
	h.t.Log("begin")
	tx, model := must(h.db.Begin(h.t.Context()))(h.t), h.model
	defer tx.Rollback()
	for range 1 + h.rand.IntN(3) {
		request, after, fails := h.nextUpdate(model)
		if err := tx.Update(h.t.Context(), request); (err != nil) != fails {
			h.t.Fatalf("got %v, want failure: %t", err, fails)
		} else if fails {
			return
		}
		inside := h.verify(must(tx.Snapshot())(h.t), after)
		inside.snapshot.Close()
		model = inside.model
	}
	h.verify(must(h.db.Snapshot())(h.t), h.model).snapshot.Close()
	if h.rand.IntN(3) > 0 {
		h.t.Log("commit")
		must(tx.Commit())(h.t)
		h.model = model
	}
}

func (h *history) reopen(dir string) {
	h.t.Log("reopen")
	testkit.Must(h.t, h.db.Close())
	h.dir, h.db = dir, must(weft.Open(dir, &weft.Options{MustExist: true}))(h.t)
}

func (h *history) restore() {
	h.t.Log("back up and restore")
	backup, restored := filepath.Join(h.dir+"-copies", "backup"), filepath.Join(h.dir+"-copies", "restored")
	testkit.Must(h.t, h.db.Backup(h.t.Context(), backup))
	testkit.Must(h.t, weft.Restore(h.t.Context(), backup, restored))
	h.reopen(restored)
}

// verify compares a snapshot with a model. The model that it returns has the snapshot's labels for blank
// nodes, so that both order them alike.
func (h *history) verify(s *weft.Snapshot, model reference.Store) moment {
	h.t.Helper()
	quads := snapshotQuads(h.t, s)
	var graphs []rdf.Term
	for _, row := range collect(h.t, must(s.Query(h.t.Context(), "SELECT ?g { GRAPH ?g {} }"))(h.t), "") {
		graphs = append(graphs, row[0])
	}
	got, want := storeRows(quads, graphs), storeRows(model.Quads, model.Graphs)
	if !w3c.SameRows(got, want) {
		h.t.Fatal(mismatch(got, want))
	}
	model.Quads, model.Graphs = quads, graphs
	h.compareQuery(s, model)
	return moment{s, model}
}

func storeRows(quads []rdf.Quad, graphs []rdf.Term) (all rows) {
	for _, q := range quads {
		all = append(all, []rdf.Term{q.S, q.P, q.O, q.G})
	}
	for _, g := range graphs {
		all = append(all, []rdf.Term{{}, {}, {}, g})
	}
	return all
}

func (h *history) compareQuery(s *weft.Snapshot, model reference.Store) {
	h.t.Helper()
	query := h.generator.Query()
	want, err := model.Query(must(sparql.Parse(query, sparql.Options{}))(h.t))
	if err != nil || want.Choices&^engineChoices != 0 || len(want.Rows) > maxConstructed {
		return
	}
	if got := collect(h.t, must(s.Query(h.t.Context(), query))(h.t), ""); !sameRows(got, want.Rows, want.Ranks) {
		h.t.Fatalf("%s\n%s", query, mismatch(got, want.Rows))
	}
}
