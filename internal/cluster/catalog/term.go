package catalog

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft/internal/store"
)

// Term is this process's time as the writer. One goroutine at a time publishes through it, and none after a failure.
type Term struct {
	// ID has the count of the terms in its upper half. The rest is a random number below 2^31, so that names differ
	// even if etcd has been set back.
	ID uint64
	// Revision is that of the [Holder] during the term.
	Revision int64

	catalog      *Catalog
	lease        lease
	head         Generation
	headRevision int64
}

// Ordinal returns the count of the term that has an ID, or that a serial number is of.
func Ordinal(id uint64) uint64 { return id >> 32 }

// Owns reports whether a holder is this process.
func (c *Catalog) Owns(h Holder) bool { return h.Process == c.process }

// Campaign takes the writer's place from a holder, or nobody, and so fences every term before. It returns nil if the
// place has changed hands since. The place may be this process's even then, or after an error.
func (c *Catalog) Campaign(ctx context.Context, from Holder, address string, seize bool) (*Term, error) {
	t := &Term{catalog: c}
	response, err := c.runLeased(ctx, func(l lease) txn {
		t.lease = l
		return txn{when: []clientv3.Cmp{unchanged(writerKey, from.Revision), exists(headKey)}, then: []clientv3.Op{
			put(writerKey, Holder{Address: address, Process: c.process, Seized: seize}, clientv3.WithLease(l.id)), put(termKey, nil),
			clientv3.OpGet(termKey), clientv3.OpGet(headKey),
		}}
	})
	if err != nil || !response.Succeeded {
		return nil, err
	}
	count, head := found(response, 2)[0], found(response, 3)
	t.ID, t.Revision, t.headRevision = uint64(count.Version)<<32|rand.Uint64N(1<<31), count.ModRevision, head[0].ModRevision
	return t, decode(head, &t.head)
}

// Vacate frees the writer's place, if it is still that of a holder's revision.
func (c *Catalog) Vacate(ctx context.Context, revision int64) error {
	_, err := c.run(ctx, txn{when: []clientv3.Cmp{unchanged(writerKey, revision)}, then: []clientv3.Op{clientv3.OpDelete(writerKey)}})
	return err
}

// Context ends when the term's lease may have run out.
func (t *Term) Context() context.Context { return t.lease.alive }

// Head returns the last version that was published before or in the term.
func (t *Term) Head() store.Version { return t.head.Version() }

// Append publishes the next commit. It fails with [store.ErrNotWriter] if it did not, and otherwise with
// [store.ErrOutcomeUnknown].
func (t *Term) Append() error {
	next := t.head
	if next.Commit++; next.TermOf(next.Commit) != t.ID {
		next.Runs = append(slices.Clone(next.Runs), Run{next.Commit, t.ID})
	}
	return t.publish(next)
}

// Replace publishes and pins the next generation. It fails as Append does.
func (t *Term) Replace() (unpin func(), err error) {
	next := Generation{Number: t.head.Number + 1, Runs: []Run{{0, t.ID}}}
	key, unpin := t.catalog.newPin(next.Number)
	err = t.publish(next, put(generationKey(t.head.Number), t.head), put(generationKey(next.Number), next), put(key, nil, clientv3.WithLease(t.lease.id)))
	if err != nil {
		unpin()
		return nil, err
	}
	return unpin, nil
}

// publish swaps the head. The request is repeated until it is answered. If it is refused, no earlier copy can succeed
// any more, and the catalog tells whether one has.
func (t *Term) publish(next Generation, besides ...clientv3.Op) error {
	swap := txn{
		when: []clientv3.Cmp{unchanged(writerKey, t.Revision), unchanged(headKey, t.headRevision)},
		then: append(besides, put(headKey, next)), otherwise: getGeneration(next.Number),
	}
	var response *clientv3.TxnResponse
	sent := 0
	err := retry(context.Background(), t.catalog.patience, func(ctx context.Context) (err error) {
		sent++
		response, err = swap.send(ctx, t.catalog.client)
		return err
	})
	if err != nil {
		return fmt.Errorf("%w: %s", store.ErrOutcomeUnknown, strings.TrimPrefix(err.Error(), store.ErrUnavailable.Error()+": "))
	}
	if response.Succeeded {
		t.head, t.headRevision = next, response.Header.Revision
		return nil
	}
	var head Generation
	g, err := readGeneration(response, next.Number)
	switch {
	case err == nil && g.TermOf(next.Commit) == t.ID:
		t.head, t.headRevision = next, found(response, 0)[0].ModRevision
		return nil
	case err == nil, sent == 1, errors.Is(err, store.ErrVersionGone) && decode(found(response, 0), &head) == nil && head.Number < next.Number:
		return store.ErrNotWriter
	}
	return fmt.Errorf("%w: its generation has been replaced and collected", store.ErrOutcomeUnknown)
}
