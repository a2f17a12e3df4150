package store

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/internal/vfs/faulty"
)

var historyCount = flag.Uint64("histories", 30, "how many random histories to run")

// history does random things to a store and to a model.
type history struct {
	*rand.Rand
	t      *testing.T
	disk   *faulty.FS // nil for a store in memory
	limits limits
	store  *Store
	model  model
	seen   []quad
	pinned []pinned
}

type pinned struct {
	*Snapshot
	want model
}

func TestRandomHistories(t *testing.T) {
	for seed := range testkit.Shortened(*historyCount) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := &history{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, limits: manual, model: newModel()}
			h.limits.minTransaction, h.limits.maxTransaction = []int64{40, 1000}[seed/2%2], 1000
			if seed%2 == 0 { // Merges then run at any time.
				h.limits.minMerge, h.limits.minReplay, h.limits.quiet = 40, 20, time.Microsecond
			}
			if seed%5 == 0 {
				h.store = OpenMemory()
				h.store.limits = h.limits
			} else {
				h.disk = faulty.New()
				h.store = openOn(t, h.disk, h.limits)
			}
			steps := []func(){h.transact, h.transact, h.transact, h.transact, h.transact, h.load, h.compact, h.reopen, h.backUp}
			for range 30 {
				steps[h.IntN(len(steps))]()
				if expect(t, h.store, h.model); h.IntN(6) == 0 {
					h.pinned = append(h.pinned, pinned{snapshotOf(t, h.store), h.model})
				}
			}
			h.end()
		})
	}
}

func (h *history) size() int { return []int{1, 1, 5, 30, 300}[h.IntN(5)] }

func (h *history) transact() {
	tx, err := h.store.Begin(h.t.Context())
	must(h.t, err)
	defer tx.Rollback()
	next, all := h.model.clone(), randomWrites(h.Rand, &h.seen, h.size())
	var want Changes
	for _, w := range all {
		must(h.t, w.to(tx))
		changes := next.apply(w)
		want = Changes{want.Inserted + changes.Inserted, want.Deleted + changes.Deleted}
		if h.IntN(3*len(all)) == 0 {
			snap, err := tx.Snapshot()
			must(h.t, err)
			h.pinned = append(h.pinned, pinned{snap, next.clone()})
		}
	}
	if h.IntN(5) > 0 {
		if got, err := tx.Commit(); err != nil || got != want {
			h.t.Fatalf("Commit gave %+v, %v, want %+v", got, err, want)
		}
		h.model = next
	}
}

func (h *history) load() {
	quads := shape{200, 4, 3, true}.quads(h.Rand, h.size())
	h.model, h.seen = h.model.clone(), append(h.seen, quads...)
	want := LoadStats{int64(len(quads)), h.model.apply(writes(opInsert, quads)...).Inserted}
	if got, err := h.store.Load(h.t.Context(), LoadOptions{Threads: 1 + h.IntN(3)}, feed(quads)); err != nil || got != want {
		h.t.Fatalf("Load gave %+v, %v, want %+v", got, err, want)
	}
}

// compact also checks that the dictionary is left with just the terms in use.
func (h *history) compact() {
	must(h.t, h.store.Compact(h.t.Context()))
	terms := make(map[string]bool)
	for graph := range h.model.graphs {
		terms[graph] = true
	}
	for q := range h.model.quads {
		for _, term := range q[:3] {
			if _, inline := batch.Inline([]byte(term)); !inline {
				terms[term] = true
			}
		}
	}
	snap := snapshotOf(h.t, h.store)
	defer snap.Close()
	if info := snap.Info(); info.Pending != 0 || info.Terms != int64(len(terms)) {
		h.t.Fatalf("after Compact, %d changes are pending and there are %d terms, want %d", info.Pending, info.Terms, len(terms))
	}
}

func (h *history) reopen() {
	if h.disk == nil {
		return
	}
	reader, err := openForReading(newFolder(h.disk, testDir))
	must(h.t, err)
	h.pinned = append(h.pinned, pinned{snapshotOf(h.t, reader), h.model})
	must(h.t, reader.Close())
	if h.IntN(2) == 0 {
		h.disk = h.disk.Crash(h.Rand, h.Float64())
	}
	must(h.t, h.store.Close())
	h.store = openOn(h.t, h.disk, h.limits)
}

func (h *history) backUp() {
	disk := faulty.New()
	must(h.t, h.store.backUp(h.t.Context(), newFolder(disk, testDir)))
	expect(h.t, openOn(h.t, disk.Crash(h.Rand, 0), manual), h.model)
}

// end checks the pinned snapshots, and then that no file is left over.
func (h *history) end() {
	must(h.t, h.store.Check(h.t.Context()))
	for _, snap := range h.pinned {
		if got, err := modelOf(snap.Snapshot); err != nil || !got.equal(snap.want) {
			h.t.Fatalf("a pinned snapshot holds %v, want %v: %v", got, snap.want, err)
		}
		snap.Close()
	}
	if must(h.t, h.store.Close()); h.disk != nil {
		got, _ := h.disk.List(testDir)
		if want := append(slices.Sorted(h.store.manifest.allFiles), manifestName); !slices.Equal(got, want) {
			h.t.Errorf("the folder holds %v, want %v", got, want)
		}
	}
}
