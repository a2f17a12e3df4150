package catalog

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft/internal/cluster/wait"
	"github.com/weft/weft/internal/store"
)

// A generation lives for as long as its key does. A pin is put only if that key exists, and the key is deleted only
// if there is no pin, each in one transaction. No key of a pin is used twice, so a late request harms nothing.

// newPin returns a key for a pin, which keepPins holds in place until unpin is called.
func (c *Catalog) newPin(number uint64) (key string, unpin func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pinCount++
	key = fmt.Sprint(pinsOf(number), c.process, "-", c.pinCount)
	c.pins[key] = number
	return key, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.pins, key)
		wait.Signal(c.tidy)
	}
}

func pinning(key string, number uint64, l lease) txn {
	return txn{when: []clientv3.Cmp{exists(generationKey(number))}, then: append(getGeneration(number), put(key, nil, clientv3.WithLease(l.id)))}
}

// Pin keeps a generation from being collected until unpin is called, and returns it.
func (c *Catalog) Pin(ctx context.Context, number uint64) (g Generation, unpin func(), err error) {
	key, unpin := c.newPin(number)
	response, err := c.runLeased(ctx, func(l lease) txn { return pinning(key, number, l) })
	if err == nil {
		g, err = readGeneration(response, number)
	}
	if err != nil {
		unpin()
		return g, nil, err
	}
	return g, unpin, nil
}

// Generation returns a generation that has not been collected.
func (c *Catalog) Generation(ctx context.Context, number uint64) (Generation, error) {
	response, err := c.run(ctx, txn{then: getGeneration(number)})
	if err != nil {
		return Generation{}, err
	}
	return readGeneration(response, number)
}

// getGeneration also gets the head, since a generation's own key is brought up to date only when it is replaced.
func getGeneration(number uint64) []clientv3.Op {
	return []clientv3.Op{clientv3.OpGet(headKey), clientv3.OpGet(generationKey(number))}
}

func readGeneration(response *clientv3.TxnResponse, number uint64) (Generation, error) {
	for i := range min(len(response.Responses), 2) {
		var g Generation
		if err := decode(found(response, i), &g); err != nil || len(found(response, i)) > 0 && g.Number == number {
			return g, err
		}
	}
	return Generation{}, fmt.Errorf("%w: generation %d has been collected", store.ErrVersionGone, number)
}

// keepPins removes the pins that were let go, and puts back those that went with a lease.
func (c *Catalog) keepPins() {
	for {
		select {
		case <-c.tidy:
		case <-time.After(c.patience):
		case <-c.open.Done():
			return
		}
		_ = retry(c.open, c.patience, c.mendPins) // The next round tries again.
	}
}

func (c *Catalog) mendPins(ctx context.Context) error {
	l, err := c.currentLease()
	if err != nil {
		return err
	}
	stored, err := c.client.Get(ctx, pinPrefix, clientv3.WithPrefix())
	if err != nil {
		return err
	}
	c.mu.Lock()
	missing := maps.Clone(c.pins)
	c.mu.Unlock()
	for _, kv := range stored.Kvs {
		key := string(kv.Key)
		if _, wanted := missing[key]; wanted && kv.Lease == int64(l.id) {
			delete(missing, key)
		} else if !wanted && strings.Contains(key, c.process) {
			if _, err := c.client.Delete(ctx, key); err != nil {
				return err
			}
		}
	}
	for key, number := range missing {
		if _, err := pinning(key, number, l).send(ctx, c.client); err != nil {
			return err
		}
	}
	return nil
}

// Live is a generation that has not been collected.
type Live struct {
	Generation
	// InUse says that it is the head, or is pinned.
	InUse bool
}

// Survey returns all the live generations at one moment.
func (c *Catalog) Survey(ctx context.Context) (all []Live, err error) {
	response, err := c.run(ctx, txn{then: []clientv3.Op{
		clientv3.OpGet(headKey), clientv3.OpGet(generationPrefix, clientv3.WithPrefix()), clientv3.OpGet(pinPrefix, clientv3.WithPrefix()),
	}})
	if err != nil {
		return nil, err
	}
	head := Live{InUse: true}
	if len(found(response, 0)) == 0 {
		return nil, errNoHead
	}
	if err := decode(found(response, 0), &head.Generation); err != nil {
		return nil, err
	}
	for kvs := found(response, 1); len(kvs) > 0; kvs = kvs[1:] {
		var g Live
		if err := decode(kvs, &g.Generation); err != nil {
			return nil, err
		}
		for _, pin := range found(response, 2) {
			g.InUse = g.InUse || strings.HasPrefix(string(pin.Key), pinsOf(g.Number))
		}
		if g.Number != head.Number {
			all = append(all, g)
		}
	}
	return append(all, head), nil
}

// Drop ends the life of a generation that has been replaced, unless it is pinned.
func (c *Catalog) Drop(ctx context.Context, number uint64) error {
	_, err := c.run(ctx, txn{when: []clientv3.Cmp{absent(pinsOf(number)).WithPrefix()}, then: []clientv3.Op{clientv3.OpDelete(generationKey(number))}})
	return err
}
