package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/testkit"
)

// heap is a shared database in memory, and each of its terms.
type heap struct {
	blob.FS
	mu        sync.Mutex
	head      Version
	terms     uint64
	manifests map[uint64][]byte
	entries   map[Version][]byte
	pins      int
}

func (h *heap) Head(context.Context) (Version, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.head, nil
}

func (h *heap) Pin(_ context.Context, generation uint64) ([]byte, func(), error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pins++
	return h.manifests[generation], func() { h.mu.Lock(); h.pins--; h.mu.Unlock() }, nil
}

func (h *heap) Entries(_ context.Context, from uint64, to Version) (entries [][]byte, _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for ; from <= to.Commit; from++ {
		entries = append(entries, h.entries[Version{to.Generation, from}])
	}
	return entries, nil
}

func (h *heap) Start() (Version, uint64) { h.terms++; return h.head, h.terms << 32 }
func (h *heap) Remove(string) error      { return nil }

func (h *heap) Append(v Version, entry []byte) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.head, h.entries[v] = v, entry
	return nil
}

func (h *heap) Replace(v Version, manifest, entry []byte) (func(), error) {
	h.mu.Lock()
	h.manifests[v.Generation] = manifest
	h.mu.Unlock()
	_, unpin, _ := h.Pin(context.Background(), v.Generation)
	return unpin, h.Append(v, entry)
}

func sameSnapshots(a, b *Snapshot) error {
	return batch.Guard(func() error {
		same := a.added.Len() == b.added.Len() && slices.Equal(a.Graphs(), b.Graphs())
		for order := range tableCount {
			width := len(order.Columns())
			same = same && slices.Equal(rowsOf(a.tables[order].View(), width), rowsOf(b.tables[order].View(), width))
		}
		if !same {
			return fmt.Errorf("the snapshots of %v differ", a.published.Load().version)
		}
		return nil
	})
}

// TestSharedHistories has transactions that take the bulk path, and merges that race with commits.
func TestSharedHistories(t *testing.T) {
	for seed := range testkit.Shortened(*historyCount / 5) {
		shared := &heap{FS: blob.Memory(), manifests: map[uint64][]byte{}, entries: map[Version][]byte{}}
		var nodes [2]*Store
		for i := range nodes {
			var err error
			nodes[i], err = OpenShared(t.Context(), shared, SharedOptions{Scratch: t.TempDir(), Linger: time.Millisecond})
			must(t, err)
			nodes[i].limits = limits{minMerge: 40, maxMerge: 1000, minTransaction: 40, maxTransaction: 40, minReplay: 1 << 40, quiet: time.Microsecond}
		}
		h := &history{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, model: newModel()}
		var published []*Snapshot
		for range 4 {
			h.store = nodes[h.IntN(2)]
			leadership, err := h.store.Lead(t.Context(), shared)
			must(t, err)
			for range 6 {
				[]func(){h.transact, h.transact, h.transact, h.transact, h.load}[h.IntN(5)]()
				expect(t, nodes[h.IntN(2)], h.model)
				published = append(published, snapshotOf(t, h.store))
			}
			leadership.Close()
		}
		for _, snap := range published {
			v, _ := snap.Version()
			for _, node := range nodes {
				same, err := node.At(t.Context(), v)
				must(t, err)
				must(t, sameSnapshots(snap, same))
				same.Close()
			}
			snap.Close()
		}
		for _, snap := range h.pinned {
			snap.Close()
		}
		for _, node := range nodes {
			must(t, node.Close())
		}
		if shared.mu.Lock(); shared.pins != 0 {
			t.Errorf("seed %d left %d pins", seed, shared.pins)
		}
		shared.mu.Unlock()
	}
}

func FuzzEntry(f *testing.F) {
	first := numbered(1)
	insert := record{opInsert, [4][]byte{[]byte(first[0]), []byte(first[1]), []byte(first[2])}}
	f.Add((&entry{terms: insert.fields[:2], records: insert.appendTo(nil)}).encode()[entryHeading:])
	f.Fuzz(func(t *testing.T, body []byte) {
		data := append((&entry{}).encode()[:entryHeading], body...)
		binary.LittleEndian.PutUint64(data[16:], xxh3.Hash(body))
		base, err := openGeneration(blob.Memory(), nil)
		must(t, err)
		defer base.release()
		e, err := decodeEntry(Version{}, data)
		if empty := newState(base); err == nil {
			_, err = e.applyTo(&empty)
		}
		if _, damaged := errors.AsType[*blob.CorruptError](err); err != nil && !damaged {
			t.Fatal(err)
		}
	})
}
