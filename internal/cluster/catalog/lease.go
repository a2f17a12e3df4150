package catalog

import (
	"context"
	"errors"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft/internal/cluster/wait"
)

// lease is what the process's keys last for.
type lease struct {
	id    clientv3.LeaseID
	alive context.Context // ends when the lease may have run out
}

var errNoLease = errors.New("it has not granted a lease")

func (c *Catalog) currentLease() (lease, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lease.id == clientv3.NoLease {
		return lease{}, errNoLease
	}
	return c.lease, nil
}

func (c *Catalog) setLease(l lease) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lease = l
}

// keepLease renews a lease, and takes another when it is lost.
func (c *Catalog) keepLease(seconds int64) {
	for ok := true; ok; ok = wait.For(c.open, retryPause) {
		ctx, cancel := context.WithTimeout(c.open, attemptTime)
		granted, err := c.client.Grant(ctx, seconds)
		if cancel(); err != nil {
			continue
		}
		alive, lost := context.WithCancel(c.open)
		if renewals, err := c.client.KeepAlive(alive, granted.ID); err == nil {
			c.setLease(lease{granted.ID, alive})
			wait.Signal(c.tidy)
			for open := true; open; {
				_, open = <-renewals
			}
		}
		if lost(); c.open.Err() == nil {
			c.setLease(lease{})
		}
	}
}

// runLeased runs a transaction that needs the lease, waiting for that if need be.
func (c *Catalog) runLeased(ctx context.Context, build func(lease) txn) (response *clientv3.TxnResponse, err error) {
	err = retry(ctx, c.patience, func(ctx context.Context) error {
		l, err := c.currentLease()
		if err == nil {
			response, err = build(l).send(ctx, c.client)
		}
		return err
	})
	return response, err
}
