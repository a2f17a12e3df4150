// Package exchangetest runs the exchanges of several nodes in one process, over gRPC on loopback. The nodes read the
// coordinator's own snapshot, so a test needs no shared storage.
package exchangetest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/cluster/exchange"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/testkit"
)

// Cluster is some nodes. It stops with its test, which fails if a task or some memory is left behind.
type Cluster struct {
	Nodes []*exchange.Service

	t       testing.TB
	names   []string
	conns   []*grpc.ClientConn
	servers []*grpc.Server

	mu        sync.Mutex
	snapshots []*store.Snapshot // the last few, which it holds open
	versions  map[*store.Snapshot]uint64
	issued    uint64
	log       strings.Builder
	draining  []string
}

const heldSnapshots = 8

// Start starts so many nodes.
func Start(t testing.TB, nodes int) *Cluster {
	c := &Cluster{t: t, versions: map[*store.Snapshot]uint64{}}
	t.Cleanup(c.stop)
	for i := range nodes {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testkit.Must(t, err)
		conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
		testkit.Must(t, err)
		name, server := fmt.Sprint("node", i), grpc.NewServer()
		s := exchange.New(exchange.Options{Peers: peers{c, name}, At: c.at, Origin: c.origin, Log: slog.New(slog.NewTextHandler(c, nil))})
		s.Budget, s.Threads = batch.NewBudget(1<<30), 2
		s.Register(server)
		go func() { _ = server.Serve(listener) }()
		c.Nodes, c.names, c.conns, c.servers = append(c.Nodes, s), append(c.names, name), append(c.conns, conn), append(c.servers, server)
	}
	return c
}

// Kill breaks the streams that others have opened to a node, and refuses new ones.
func (c *Cluster) Kill(node int) { c.servers[node].Stop() }

// Drain has the others place no more work on a node.
func (c *Cluster) Drain(node int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draining = append(c.draining, c.names[node])
}

// Write takes the nodes' log.
func (c *Cluster) Write(line []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.Write(line)
}

// Lost returns an error if a run has lost a node since the last call. Its restart would hide the cause.
func (c *Cluster) Lost() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.log.Reset()
	if c.log.Len() == 0 {
		return nil
	}
	return errors.New(c.log.String())
}

// CheckUsed fails the test unless every node has sent and received something.
func (c *Cluster) CheckUsed() {
	for i, s := range c.Nodes {
		stats := s.Stats()
		if c.t.Logf("%s: %+v", c.names[i], stats); stats.SentBytes == 0 || stats.ReceivedBytes == 0 {
			c.t.Errorf("%s took no part", c.names[i])
		}
	}
}

func (c *Cluster) stop() {
	deadline := time.Now().Add(time.Minute)
	for i, s := range c.Nodes {
		for s.Stats().Tasks > 0 && time.Now().Before(deadline) {
			time.Sleep(time.Millisecond)
		}
		if tasks, bytes := s.Stats().Tasks, s.Budget.Used(); tasks > 0 || bytes > 0 {
			c.t.Errorf("%s is left with %d tasks and %d bytes", c.names[i], tasks, bytes)
		}
	}
	for i, s := range c.Nodes {
		s.Close()
		c.servers[i].Stop()
		_ = c.conns[i].Close()
	}
	for _, s := range c.snapshots {
		s.Close()
	}
}

func (c *Cluster) origin(s *store.Snapshot) (store.Version, *plan.Nodes) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.versions[s] == 0 {
		s.Retain()
		c.issued++
		if c.versions[s], c.snapshots = c.issued, append(c.snapshots, s); len(c.snapshots) > heldSnapshots {
			delete(c.versions, c.snapshots[0])
			c.snapshots[0].Close()
			c.snapshots = c.snapshots[1:]
		}
	}
	return store.Version{Commit: c.versions[s]}, &plan.Nodes{Added: s.Terms(nil).Added(), Has: func(store.Order) bool { return true }}
}

func (c *Cluster) at(_ context.Context, v store.Version) (*store.Snapshot, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for s, version := range c.versions {
		if version == v.Commit {
			s.Retain()
			return s, nil
		}
	}
	return nil, store.ErrVersionGone
}

type peers struct {
	*Cluster
	self string
}

func (p peers) Self() string { return p.self }

func (p peers) Usable() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.names), func(name string) bool { return name != p.self && slices.Contains(p.draining, name) })
}

func (peers) Newest() int64 { return 0 }

func (peers) CatchUp(context.Context, int64) error { return nil }

func (p peers) Conn(name string) (grpc.ClientConnInterface, context.Context, error) {
	return p.conns[slices.Index(p.names, name)], context.Background(), nil
}
