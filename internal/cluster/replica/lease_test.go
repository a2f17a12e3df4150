package replica

import (
	"context"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// steadyLeases last until a test ends them, however the machine stalls, and their holder then knows at once. Of
// [Config.Lease] that leaves how long a call waits, and how often the writer looks at the store.
type steadyLeases struct {
	clientv3.Lease
	renewals *sync.Map // from a lease's ID to the function that stops them
}

func (l steadyLeases) Grant(ctx context.Context, _ int64) (*clientv3.LeaseGrantResponse, error) {
	return l.Lease.Grant(ctx, int64(time.Hour/time.Second))
}

func (l steadyLeases) KeepAlive(ctx context.Context, id clientv3.LeaseID) (<-chan *clientv3.LeaseKeepAliveResponse, error) {
	ctx, stop := context.WithCancel(ctx)
	l.renewals.Store(id, stop)
	return l.Lease.KeepAlive(ctx, id)
}

// expireWriter ends the writer's lease, as etcd does when a process has been paused or cut off.
func (c *cluster) expireWriter() { c.expire("writer") }

func (c *cluster) expire(prefix string) {
	client := c.connect("")
	held, err := client.Get(c.t.Context(), prefix, clientv3.WithPrefix())
	must(c.t, err)
	for _, kv := range held.Kvs {
		id := clientv3.LeaseID(kv.Lease)
		_, _ = client.Revoke(c.t.Context(), id) // Several keys may have one lease.
		if stop, steady := c.renewals.Load(id); steady {
			stop.(context.CancelFunc)()
		}
	}
}

// addImpatient adds a node that soon gives a call up, for a test that waits for that.
func (c *cluster) addImpatient() *node {
	defer func(usual time.Duration) { c.config.Lease = usual }(c.config.Lease)
	c.config.Lease = 2 * time.Second
	return c.add()
}
