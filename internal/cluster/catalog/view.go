package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft/internal/cluster/wait"
	"github.com/weft/weft/internal/store"
)

// Database says which objects are a cluster's.
type Database struct {
	ID    string `json:"id"`
	Store string `json:"store"`
}

// Generation says how far a generation's log goes, and who wrote which part of it.
type Generation struct {
	Number uint64 `json:"number"`
	Commit uint64 `json:"commit"`
	Runs   []Run  `json:"runs"`
}

// Run is the commits of one term, from the first up to the next run.
type Run struct {
	First uint64 `json:"first"`
	Term  uint64 `json:"term"`
}

// Version returns that of the generation's last commit.
func (g Generation) Version() store.Version {
	return store.Version{Generation: g.Number, Commit: g.Commit}
}

// TermOf returns the term that published a commit, or 0.
func (g Generation) TermOf(commit uint64) uint64 {
	for _, run := range slices.Backward(g.Runs) {
		if run.First <= commit && commit <= g.Commit {
			return run.Term
		}
	}
	return 0
}

// Holder is the process that may write.
type Holder struct {
	Address string `json:"address"`
	Process string `json:"process"`
	// Seized says that it is no node, and will give up the place when it is done.
	Seized bool `json:"seized,omitempty"`
	// Revision is when it took the place, or 0 if that is vacant.
	Revision int64 `json:"-"`
}

// View is the catalog at one moment.
type View struct {
	Head   Generation
	Writer Holder
}

var errNoHead = errors.New("etcd no longer has the database's catalog")

// Database returns the catalog's database. If there is none it creates the proposed one, unless that is nil, and
// then the ID is empty.
func (c *Catalog) Database(ctx context.Context, proposed *Database) (db Database, err error) {
	t := txn{when: []clientv3.Cmp{exists(databaseKey)}, then: []clientv3.Op{clientv3.OpGet(databaseKey)}}
	if proposed != nil {
		db = *proposed
		t.otherwise = []clientv3.Op{put(databaseKey, db), put(headKey, Generation{}), put(generationKey(0), Generation{})}
	}
	response, err := c.run(ctx, t)
	if err == nil && response.Succeeded {
		err = decode(found(response, 0), &db)
	}
	return db, err
}

type viewResult struct {
	View
	err error
}

// View returns the catalog as it was at some moment during the call. Those who call while a read is under way, which
// may miss a commit that they know of, share the next.
func (c *Catalog) View(ctx context.Context) (View, error) {
	result := make(chan viewResult, 1)
	for reads := c.reads; ; reads = nil {
		select {
		case reads <- result:
		case r := <-result:
			return r.View, r.err
		case <-ctx.Done():
			return View{}, context.Cause(ctx)
		case <-c.open.Done():
			return View{}, store.ErrClosed
		}
	}
}

func (c *Catalog) serveReads() {
	for {
		var waiting []chan<- viewResult
		select {
		case first := <-c.reads:
			waiting = append(waiting, first)
		case <-c.open.Done():
			return
		}
		for more := true; more; {
			select {
			case another := <-c.reads:
				waiting = append(waiting, another)
			default:
				more = false
			}
		}
		view, err := readView(c.open, c.client, c.patience)
		for _, result := range waiting {
			result <- viewResult{view, err}
		}
	}
}

func readView(ctx context.Context, kv clientv3.KV, patience time.Duration) (view View, err error) {
	var response *clientv3.TxnResponse
	err = retry(ctx, patience, func(ctx context.Context) (err error) {
		response, err = txn{then: []clientv3.Op{clientv3.OpGet(headKey), clientv3.OpGet(writerKey)}}.send(ctx, kv)
		return err
	})
	if err != nil {
		return view, err
	}
	head, writer := found(response, 0), found(response, 1)
	if len(head) == 0 {
		return view, errNoHead
	}
	if len(writer) > 0 {
		view.Writer.Revision = writer[0].ModRevision
	}
	return view, errors.Join(decode(head, &view.Head), decode(writer, &view.Writer))
}

// Writer returns the address of the node that writes, if there is one, for a process that has no [Catalog].
func Writer(ctx context.Context, client *clientv3.Client) (string, error) {
	view, err := readView(ctx, client, 2*attemptTime)
	if errors.Is(err, errNoHead) {
		return "", nil
	}
	return view.Writer.Address, err
}

// Changes returns channels that get a token soon after the head or the writer has changed. They are only hints, and
// miss what happens while etcd is away.
func (c *Catalog) Changes() (head, writer <-chan struct{}) {
	return c.watch(headKey), c.watch(writerKey)
}

func (c *Catalog) watch(key string) <-chan struct{} {
	changed := make(chan struct{}, 1)
	c.running.Go(func() {
		for ok := true; ok; ok = wait.For(c.open, time.Second) {
			ctx, cancel := context.WithCancel(clientv3.WithRequireLeader(c.open))
			for range c.client.Watch(ctx, key, clientv3.WithCreatedNotify()) {
				wait.Signal(changed)
			}
			cancel()
		}
	})
	return changed
}
