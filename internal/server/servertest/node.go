package servertest

import (
	"context"
	"io"
	"net"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weft/weft/internal/server/call"
)

// Node stands in for a cluster, to test what a server does in one. It is a [server.Node].
type Node struct {
	// Dial, unless the node is the writer, connects to that.
	Dial func() (net.Conn, error)
	// Described is the cluster's overview.
	Described any
	arrivals
}

// NewNode returns a node that is the writer.
func NewNode() *Node { return &Node{arrivals: arrivals{make(chan net.Conn), make(chan struct{})}} }

// Follower returns a node that passes its writes to this one.
func (n *Node) Follower() *Node {
	follower := NewNode()
	follower.Dial = func() (net.Conn, error) {
		near, far := net.Pipe()
		select {
		case n.conns <- far:
			return near, nil
		case <-n.closed:
			return nil, call.ErrNoWriter
		}
	}
	return follower
}

// Writer calls Dial.
func (n *Node) Writer(ctx context.Context) (io.ReadWriter, func(), error) {
	if n.Dial == nil {
		return nil, func() {}, nil
	}
	conn, err := n.Dial()
	if err == nil {
		context.AfterFunc(ctx, func() { conn.Close() })
	}
	return conn, nil, err
}

// Forwarded yields the connections of followers.
func (n *Node) Forwarded() net.Listener { return n.arrivals }

// Overview returns Described.
func (n *Node) Overview(context.Context) (any, error) { return n.Described, nil }

// Ready has no complaint.
func (*Node) Ready(context.Context) error { return nil }

// Drain has nothing to hand over.
func (*Node) Drain(context.Context) {}

// Describe has no metrics.
func (*Node) Describe(chan<- *prometheus.Desc) {}

// Collect has none either.
func (*Node) Collect(chan<- prometheus.Metric) {}

type arrivals struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (a arrivals) Accept() (net.Conn, error) {
	select {
	case conn := <-a.conns:
		return conn, nil
	case <-a.closed:
		return nil, http.ErrServerClosed
	}
}

func (a arrivals) Close() error {
	close(a.closed)
	return nil
}

func (arrivals) Addr() net.Addr { return &net.UnixAddr{} }
