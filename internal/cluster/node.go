package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/attach"
	"github.com/weft/weft/internal/cluster/exchange"
	"github.com/weft/weft/internal/cluster/member"
	"github.com/weft/weft/internal/cluster/peer"
	"github.com/weft/weft/internal/cluster/replica"
	"github.com/weft/weft/internal/cluster/tunnel"
	"github.com/weft/weft/internal/cluster/wait"
)

// Node is this process's part in a cluster. It is safe for concurrent use.
type Node struct {
	config    Config
	etcd      *clientv3.Client
	replica   *replica.Replica
	registry  *member.Registry
	peers     *peer.Pool
	exchange  *exchange.Service
	db        *weft.DB
	forwarded *tunnel.Listener
	writes    gate
	drainBy   time.Time // when the time for finishing ends, once Drain has been called
	announced bool      // the drain is in etcd

	role     sync.Mutex // held to change whether the node stands for writer
	retired  bool       // it never will again
	shutdown []func() error
}

// Start joins a cluster, and creates its database if there is none.
func Start(ctx context.Context, config Config) (*Node, error) {
	config.Lease, config.Log = cmp.Or(config.Lease, DefaultLease), cmp.Or(config.Log, slog.Default())
	if err := config.check(); err != nil {
		return nil, err
	}
	n := &Node{config: config, retired: config.Database.ReadOnly}
	if err := n.start(ctx); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func (n *Node) start(ctx context.Context) error {
	settings, err := parseSettings(n.config.Settings)
	if err != nil {
		return err
	}
	transport, err := n.config.transport()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", n.config.Peer)
	if err != nil {
		return err
	}
	n.onClose(func() { listener.Close() })
	if ip := listener.Addr().(*net.TCPAddr).IP; !ip.IsUnspecified() {
		transport.From = ip
	}
	self := n.config.member(listener.Addr())
	if err := n.openDatabase(ctx, self.Name, settings); err != nil {
		return err
	}

	// Others may call from here on. They wait in the listener's queue until the server runs.
	n.registry, err = member.Join(ctx, n.etcd, self, member.Options{Lease: n.config.Lease, Log: n.config.Log})
	if err != nil {
		return fmt.Errorf("joining the cluster: %w", err)
	}
	server := transport.NewServer(self.Instance)
	n.onClose(server.Stop)
	n.onClose(func() { _ = n.registry.Leave(context.WithoutCancel(ctx)) }) // Otherwise its lease runs out.
	if n.peers, err = peer.NewPool(n.registry, transport, withHost(listener.Addr(), "localhost"), n.config.Log); err != nil {
		return err
	}
	n.onClose(n.peers.Close)
	n.shareQueries(server.Server, settings)
	n.forwarded = tunnel.Listen(server.Server, n.admitWrite)
	go func() { _ = server.Serve(listener) }() // It ends with Stop.
	n.peers.AwaitFirstHeartbeats()

	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var chores sync.WaitGroup
	n.report(ctx)
	chores.Go(func() { n.keepReporting(ctx) })
	chores.Go(func() { n.watchStore(ctx, server) })
	n.onClose(func() {
		stop()
		chores.Wait()
	})
	return nil
}

func (n *Node) openDatabase(ctx context.Context, name string, s settings) error {
	config, err := n.config.connect(ctx)
	if err != nil {
		return err
	}
	n.etcd = config.Etcd
	n.onClose(func() { n.etcd.Close() })
	config.CacheDir, config.CacheSize, config.CacheMemory = n.config.CacheDir, n.config.CacheSize, s.cacheMemory
	config.Logger, config.Lease, config.Grace, config.MergeAfter = n.config.Log, n.config.Lease, s.collectGrace, s.mergeAfter
	if !n.retired {
		config.Address = name
	}
	if n.replica, err = replica.Open(ctx, config); err != nil {
		return err
	}
	n.shutdown = append(n.shutdown, n.replica.Close)
	if n.db, err = attach.Open[*weft.DB](n.replica.Store(), &n.config.Database); err != nil {
		return err
	}
	n.shutdown = append(n.shutdown, n.db.Close)
	return nil
}

// rest waits for the next turn of a chore, and reports whether there is one.
func (n *Node) rest(ctx context.Context) bool { return wait.For(ctx, n.config.Lease/2) }

func (n *Node) onClose(undo func()) {
	n.shutdown = append(n.shutdown, func() error {
		undo()
		return nil
	})
}

// DB returns the database, which the node closes. Only the writer's can be changed.
func (n *Node) DB() *weft.DB { return n.db }

var errDraining = errors.New("this node is stopping")

// Ready returns why the node should be sent no requests now, or nil.
func (n *Node) Ready(ctx context.Context) error {
	if n.registry.Self().Draining {
		return errDraining
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	snapshot, err := n.replica.Store().SnapshotContext(ctx)
	if err != nil {
		return errors.New("this node cannot learn the latest commit")
	}
	snapshot.Close()
	return nil
}

// Drain has the others place no more work here, lets the writes that are running finish, and hands the writer's
// role on. The node goes on answering, and passes further writes to the next writer.
func (n *Node) Drain(ctx context.Context) {
	n.drainBy, _ = ctx.Deadline()
	err := n.registry.Drain(ctx)
	if n.announced = err == nil; err != nil {
		n.config.Log.Warn("cannot tell the others that this node is stopping", "error", err)
	}
	select {
	case <-n.writes.close():
	case <-ctx.Done():
	}
	n.role.Lock()
	defer n.role.Unlock()
	n.retired = true
	n.replica.SetCandidate(false)
}

// Close leaves the cluster. After Drain, it first waits for the queries that others have placed on it, up to that one's deadline.
func (n *Node) Close() (err error) {
	if !n.drainBy.IsZero() {
		n.awaitRuns()
	}
	for _, undo := range slices.Backward(n.shutdown) {
		err = errors.Join(err, undo())
	}
	n.shutdown = nil
	return err
}
