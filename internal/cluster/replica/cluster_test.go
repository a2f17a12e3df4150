package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/goleak"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/attach"
	"github.com/weft/weft/internal/cluster/catalog"
	"github.com/weft/weft/internal/cluster/embedded"
	"github.com/weft/weft/internal/cluster/objects"
	"github.com/weft/weft/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var must = testkit.Must

func wantIs(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

// eventually waits for a check to pass. Its limit only ends a test that has failed.
func eventually(t testing.TB, check func() error) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Since(start) > time.Minute {
			t.Fatal(err)
		}
	}
}

// cluster is replicas in one process, on a real etcd.
type cluster struct {
	t       testing.TB
	etcdDir string
	etcd    *embedded.Server
	bucket  objects.Bucket
	config  Config // the sizes and times of the next nodes
	nodes   []*node
	// realLeases gives the next nodes leases that run out, in place of [steadyLeases].
	realLeases bool
	renewals   sync.Map
}

func newCluster(t testing.TB) *cluster {
	c := &cluster{t: t, etcdDir: t.TempDir(), config: Config{Lease: time.Minute, Grace: 100 * time.Millisecond}}
	var err error
	c.etcd, err = embedded.Start(c.etcdDir, embedded.Options{Port: testkit.FreeAddress(t).Port, NoSync: true})
	must(t, err)
	t.Cleanup(func() { c.etcd.Close() })
	c.bucket, err = objects.Open(objects.FolderURL(t.TempDir()))
	must(t, err)
	return c
}

func (c *cluster) connect(prefix string) *clientv3.Client {
	client, err := catalog.Connect(c.etcd.URL()+prefix, catalog.ConnectOptions{})
	must(c.t, err)
	c.t.Cleanup(func() { _ = client.Close() })
	return client
}

func (c *cluster) newConfig() Config {
	config := c.config
	config.Etcd, config.Objects, config.CacheDir = c.connect(""), c.bucket, c.t.TempDir()
	if !c.realLeases {
		config.Etcd.Lease = steadyLeases{config.Etcd.Lease, &c.renewals}
	}
	return config
}

type node struct {
	*Replica
	t      testing.TB
	db     *weft.DB
	etcd   *faultyKV
	bucket *faultyBucket
}

func (c *cluster) add() *node {
	c.t.Helper()
	config := c.newConfig()
	n := &node{t: c.t, etcd: &faultyKV{KV: config.Etcd.KV}, bucket: &faultyBucket{Bucket: c.bucket}}
	config.Etcd.KV, config.Objects, config.Address = n.etcd, n.bucket, fmt.Sprint("node", len(c.nodes))
	var err error
	n.Replica, err = Open(c.t.Context(), config)
	must(c.t, err)
	n.db, err = attach.Open[*weft.DB](n.Store(), &weft.Options{Threads: 2, Blazegraph: true})
	must(c.t, err)
	c.t.Cleanup(n.close)
	c.nodes = append(c.nodes, n)
	return n
}

func (n *node) close() { must(n.t, errors.Join(n.db.Close(), n.Close())) }

// writer waits for a node to take itself for the writer.
func (c *cluster) writer(among ...*node) (writer *node) {
	c.t.Helper()
	if among == nil {
		among = c.nodes
	}
	eventually(c.t, func() error {
		if i := slices.IndexFunc(among, func(n *node) bool { return n.Status().IsWriter }); i >= 0 {
			writer = among[i]
			return nil
		}
		return errors.New("no node is the writer")
	})
	return writer
}

func (c *cluster) objects(containing string) (names []string) {
	all, err := c.bucket.List(c.t.Context(), "")
	must(c.t, err)
	for _, o := range all {
		if strings.Contains(o.Name, containing) {
			names = append(names, o.Name)
		}
	}
	return names
}

func (n *node) update(request string) error {
	_, err := n.db.Update(n.t.Context(), "PREFIX : <x:> "+request)
	return err
}

func (n *node) insert(subject string) error {
	return n.update("INSERT DATA { :" + subject + " :p :o }")
}

func (n *node) load(turtle string) error {
	_, err := n.db.Load(n.t.Context(), nil, weft.Reader(strings.NewReader("PREFIX : <x:> "+turtle), weft.TriG))
	return err
}

type querier interface {
	Query(context.Context, string, ...weft.QueryOption) (*weft.Rows, error)
}

// answer returns a query's rows in sorted order, like "[<x:a> <x:b>]".
func answer(ctx context.Context, db querier, query string) (all []string, err error) {
	rows, err := db.Query(ctx, "PREFIX : <x:> "+query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for row, err := range rows.All() {
		if err != nil {
			return nil, err
		}
		all = append(all, fmt.Sprint(row))
	}
	slices.Sort(all)
	return all, nil
}

func wantRows(t testing.TB, db querier, query, want string) {
	t.Helper()
	rows, err := answer(t.Context(), db, query)
	if got := strings.Join(rows, " "); err != nil || got != want {
		t.Fatalf("%s\n got %s, %v\nwant %s", query, got, err, want)
	}
}

// awaitRows is wantRows for a node that may fail for a while. Its first answer must be right.
func (n *node) awaitRows(query, want string) {
	n.t.Helper()
	eventually(n.t, func() error {
		rows, err := answer(n.t.Context(), n.db, query)
		if got := strings.Join(rows, " "); err == nil && got != want {
			n.t.Fatalf("%s\n got %s\nwant %s", query, got, want)
		}
		return err
	})
}

const subjects = "SELECT ?s { ?s :p :o }"

// wantSubjects counts them, which shows whether blank nodes were told apart.
func wantSubjects(t testing.TB, db querier, want int) {
	t.Helper()
	if rows, err := answer(t.Context(), db, subjects); err != nil || len(rows) != want {
		t.Fatalf("got the subjects %v, %v, want %d", rows, err, want)
	}
}

// faultyKV lets a test decide the fate of each transaction.
type faultyKV struct {
	clientv3.KV
	fate atomic.Pointer[fate]
}

type fate func(ctx context.Context, request *heldTxn) (*clientv3.TxnResponse, error)

func (kv *faultyKV) set(f fate) {
	if f == nil {
		kv.fate.Store(nil)
	} else {
		kv.fate.Store(&f)
	}
}

func (kv *faultyKV) Txn(ctx context.Context) clientv3.Txn { return &heldTxn{kv: kv, ctx: ctx} }

type heldTxn struct {
	kv              *faultyKV
	ctx             context.Context
	when            []clientv3.Cmp
	then, otherwise []clientv3.Op
}

func (t *heldTxn) If(when ...clientv3.Cmp) clientv3.Txn { t.when = when; return t }
func (t *heldTxn) Then(ops ...clientv3.Op) clientv3.Txn { t.then = ops; return t }
func (t *heldTxn) Else(ops ...clientv3.Op) clientv3.Txn { t.otherwise = ops; return t }

func (t *heldTxn) Commit() (*clientv3.TxnResponse, error) {
	if f := t.kv.fate.Load(); f != nil {
		return (*f)(t.ctx, t)
	}
	return t.send(t.ctx)
}

func (t *heldTxn) send(ctx context.Context) (*clientv3.TxnResponse, error) {
	return t.kv.KV.Txn(ctx).If(t.when...).Then(t.then...).Else(t.otherwise...).Commit()
}

func (t *heldTxn) commits() bool {
	return slices.ContainsFunc(t.then, func(op clientv3.Op) bool { return op.IsPut() && string(op.KeyBytes()) == "head" })
}

var errInjected = errors.New("injected fault")

// faultyBucket asks a test before each request, and again after an upload.
type faultyBucket struct {
	objects.Bucket
	fault atomic.Pointer[func(op, name string) error]
}

func (b *faultyBucket) set(f func(op, name string) error) { b.fault.Store(&f) }

func (b *faultyBucket) ask(op, name string) error {
	if f := b.fault.Load(); f != nil && *f != nil {
		return (*f)(op, name)
	}
	return nil
}

func (b *faultyBucket) Put(ctx context.Context, name string, content io.ReaderAt, size int64) error {
	if err := b.ask("put", name); err != nil {
		return err
	}
	return errors.Join(b.Bucket.Put(ctx, name, content, size), b.ask("stored", name))
}

func (b *faultyBucket) Get(ctx context.Context, name string) ([]byte, error) {
	if err := b.ask("get", name); err != nil {
		return nil, err
	}
	return b.Bucket.Get(ctx, name)
}

func (b *faultyBucket) Size(ctx context.Context, name string) (int64, error) {
	if err := b.ask("size", name); err != nil {
		return 0, err
	}
	return b.Bucket.Size(ctx, name)
}

func (b *faultyBucket) ReadAt(ctx context.Context, name string, p []byte, offset int64) error {
	if err := b.ask("read", name); err != nil {
		return err
	}
	return b.Bucket.ReadAt(ctx, name, p, offset)
}

func (b *faultyBucket) List(ctx context.Context, prefix string) ([]objects.Object, error) {
	if err := b.ask("list", prefix); err != nil {
		return nil, err
	}
	return b.Bucket.List(ctx, prefix)
}
