// Package catalog keeps, in etcd, the little that the nodes of a cluster must agree on: which commit is the
// latest, who may write the next, and which generations are still being read.
//
// Every call returns in bounded time. A failure wraps [store.ErrUnavailable] unless it says otherwise.
package catalog

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/cluster/wait"
	"github.com/weft/weft/internal/store"
)

// The keys, below the client's prefix.
const (
	databaseKey      = "database"
	headKey          = "head"
	writerKey        = "writer"
	termKey          = "term" // how often it was put counts the terms
	generationPrefix = "generations/"
	pinPrefix        = "pins/"
)

func generationKey(number uint64) string { return fmt.Sprint(generationPrefix, number) }
func pinsOf(number uint64) string        { return fmt.Sprint(pinPrefix, number, "/") }

// Catalog is one process's use of the catalog, under a lease of its own. It is safe for concurrent use.
type Catalog struct {
	client   *clientv3.Client
	process  string // tells this process's keys from others'
	patience time.Duration

	open    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	reads   chan chan<- viewResult
	tidy    chan struct{} // has a token if the pins need a look

	mu       sync.Mutex
	lease    lease
	pins     map[string]uint64 // keys to generations
	pinCount int
}

// Open starts to keep a lease that lasts for ttl, rounded up to seconds. A call is tried for as long as that.
func Open(client *clientv3.Client, ttl time.Duration) *Catalog {
	c := &Catalog{
		client: client, process: rand.Text(), patience: ttl,
		reads: make(chan chan<- viewResult), tidy: make(chan struct{}, 1), pins: make(map[string]uint64),
	}
	c.open, c.stop = context.WithCancel(context.Background())
	c.running.Go(c.serveReads)
	c.running.Go(func() { c.keepLease(int64((ttl + time.Second - 1) / time.Second)) })
	c.running.Go(c.keepPins)
	return c
}

// Close gives up the lease, and with it the pins and the writer's place.
func (c *Catalog) Close() {
	c.stop()
	c.running.Wait()
	if l, err := c.currentLease(); err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), attemptTime)
		defer cancel()
		_, _ = c.client.Revoke(ctx, l.id) // Otherwise it runs out.
	}
}

// A request has attemptTime, and is then made again, which may reach another member of etcd.
const (
	attemptTime = 2 * time.Second
	retryPause  = 50 * time.Millisecond
)

// retry makes a request, which must do no harm if it arrives twice or late, until it is answered.
func retry(ctx context.Context, patience time.Duration, request func(context.Context) error) error {
	var reason error
	for deadline := time.Now().Add(patience); ; {
		attempt, cancel := context.WithTimeout(ctx, min(attemptTime, time.Until(deadline)))
		err := request(attempt)
		if cancel(); err == nil {
			return nil
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			reason = err
		}
		if !wait.For(ctx, retryPause) {
			return fmt.Errorf("%w: %w", store.ErrUnavailable, context.Cause(ctx))
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w: etcd: %s", store.ErrUnavailable, cmp.Or(reason, fmt.Errorf("no answer for %v", patience)).Error())
		}
	}
}

// txn is a transaction of etcd.
type txn struct {
	when            []clientv3.Cmp
	then, otherwise []clientv3.Op
}

func (t txn) send(ctx context.Context, kv clientv3.KV) (*clientv3.TxnResponse, error) {
	return kv.Txn(ctx).If(t.when...).Then(t.then...).Else(t.otherwise...).Commit()
}

func (c *Catalog) run(ctx context.Context, t txn) (response *clientv3.TxnResponse, err error) {
	err = retry(ctx, c.patience, func(ctx context.Context) (err error) {
		response, err = t.send(ctx, c.client)
		return err
	})
	return response, err
}

// found returns the keys that a transaction's ith operation got.
func found(response *clientv3.TxnResponse, i int) []*mvccpb.KeyValue {
	return response.Responses[i].GetResponseRange().Kvs
}

func exists(key string) clientv3.Cmp { return clientv3.Compare(clientv3.CreateRevision(key), ">", 0) }
func absent(key string) clientv3.Cmp { return clientv3.Compare(clientv3.CreateRevision(key), "=", 0) }

func unchanged(key string, revision int64) clientv3.Cmp {
	return clientv3.Compare(clientv3.ModRevision(key), "=", revision)
}

// envelope is how every value is stored.
type envelope struct {
	Format int             `json:"format"`
	Value  json.RawMessage `json:"value,omitempty"`
}

// Encode returns a value, or nil for none, as JSON with the format's version.
func Encode(value any) string {
	e := envelope{Format: blob.Version}
	if value != nil {
		e.Value, _ = json.Marshal(value) // No field of ours can fail.
	}
	text, _ := json.Marshal(e)
	return string(text)
}

func put(key string, value any, opts ...clientv3.OpOption) clientv3.Op {
	return clientv3.OpPut(key, Encode(value), opts...)
}

// decode reads the first of some keys, if there is one. Its failures are lasting.
func decode(kvs []*mvccpb.KeyValue, value any) error {
	if len(kvs) == 0 {
		return nil
	}
	var e envelope
	err := json.Unmarshal(kvs[0].Value, &e)
	if err == nil {
		err = blob.CheckVersion("its value", uint64(e.Format))
	}
	if err == nil {
		err = json.Unmarshal(e.Value, value)
	}
	if err != nil {
		return fmt.Errorf("the key %q in etcd: %w", kvs[0].Key, err)
	}
	return nil
}
