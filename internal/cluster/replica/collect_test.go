package replica

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft/internal/store"
)

// manual keeps the collector from running by itself.
func manual(t testing.TB) *cluster {
	c := newCluster(t)
	c.config.Grace = time.Hour
	return c
}

func (n *node) currentTerm() *term {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.term
}

func (c *cluster) waitFor(containing string, count int) {
	c.t.Helper()
	eventually(c.t, func() error {
		if names := c.objects(containing); len(names) != count {
			return fmt.Errorf("there are the objects %v, want %d", names, count)
		}
		return nil
	})
}

func TestPinsKeepAGeneration(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	a, b := c.add(), c.add()
	must(t, a.load(":first :p :o ."))
	must(t, a.insert("logged"))
	first := c.objects("")
	held := b.snapshot()
	v, _ := held.Version()
	for _, subject := range []string{"second", "third"} {
		must(t, a.load(":"+subject+" :p :o ."))
	}
	c.waitFor("-manifest-2", 0)

	joined := c.add()
	same, err := joined.Store().At(t.Context(), v)
	must(t, err)
	if describe(t, same) != describe(t, held) {
		t.Error("the pinned version has changed")
	}
	same.Close()
	held.Close()
	eventually(t, func() error {
		if left := slices.DeleteFunc(c.objects(""), func(name string) bool { return !slices.Contains(first, name) }); len(left) != 1 {
			return fmt.Errorf("more than the marker is left of %v", left)
		}
		return nil
	})
	_, err = c.add().Store().At(t.Context(), v)
	wantIs(t, err, store.ErrVersionGone)
	must(t, c.add().db.Check(t.Context()))
}

func TestPinsComeBackAfterALease(t *testing.T) {
	t.Parallel()
	c := manual(t)
	a := c.add()
	must(t, a.load(":first :p :o ."))
	held := a.snapshot()
	defer held.Close()
	must(t, a.load(":second :p :o ."))
	c.expire("pins/")
	eventually(t, func() error {
		live, err := a.catalog.Survey(t.Context())
		if err == nil && !live[1].InUse {
			err = fmt.Errorf("generation 1 is not pinned: %+v", live)
		}
		return err
	})
}

func TestANewPinStopsTheCollector(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	a, b := c.add(), c.add()
	pinned := make(chan *store.Snapshot, 1)
	a.etcd.set(func(ctx context.Context, request *heldTxn) (*clientv3.TxnResponse, error) {
		if len(request.then) == 1 && request.then[0].IsDelete() && string(request.then[0].KeyBytes()) == "generations/1" {
			snap, err := b.Store().At(t.Context(), store.Version{Generation: 1})
			if err != nil {
				t.Error(err)
			}
			defer func() { pinned <- snap }()
		}
		return request.send(ctx)
	})
	must(t, a.load(":first :p :o ."))
	first := c.objects("")
	must(t, a.load(":second :p :o ."))
	held := <-pinned
	a.etcd.set(nil)
	defer held.Close()
	must(t, a.currentTerm().sweep())
	for _, name := range first {
		if len(c.objects(name)) == 0 {
			t.Errorf("%s was removed", name)
		}
	}
}

func TestSweepingSparesUploads(t *testing.T) {
	t.Parallel()
	c := manual(t)
	a, b := c.add(), c.add()
	stale := a.currentTerm()
	for _, n := range []*node{a, b} {
		c.writer(n)
		own := n.currentTerm()
		n.bucket.set(func(op, _ string) error {
			if op != "stored" {
				return nil
			}
			if own == stale {
				return own.sweep()
			}
			paused := &term{Term: stale.Term, replica: a.Replica, ctx: t.Context(), held: map[string]bool{}} // It does not know that its term is over.
			return errors.Join(own.sweep(), paused.sweep())
		})
		must(t, n.load(":"+n.config.Address+" :p :o ."))
		must(t, n.insert("logged"+n.config.Address))
		n.SetCandidate(false)
	}
	fresh := c.add()
	must(t, fresh.db.Check(t.Context()))
	wantRows(t, fresh.db, subjects, "[<x:loggednode0>] [<x:loggednode1>] [<x:node0>] [<x:node1>]")
}

func TestOrphansAreCollected(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	a, b := c.add(), c.add()
	foreign := strings.NewReader("not ours")
	for _, name := range []string{"notes.txt", "weft-0123456789abcdef-1-pso-0"} {
		must(t, c.bucket.Put(t.Context(), name, foreign, foreign.Size()))
	}
	want := c.objects("")
	a.onFirstCommit(func(ctx context.Context, request *heldTxn) (*clientv3.TxnResponse, error) {
		c.expireWriter()
		return request.send(ctx)
	})
	wantIs(t, a.load(":orphan :p :o ."), store.ErrNotWriter)
	a.close()
	c.writer(b)
	c.waitFor("", len(want))
	if got := c.objects(""); !slices.Equal(got, want) {
		t.Errorf("there are the objects %v, want %v", got, want)
	}
}
