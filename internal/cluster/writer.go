package cluster

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/weft/weft/internal/cluster/tunnel"
	"github.com/weft/weft/internal/cluster/wait"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/store"
)

const (
	// takeoverLeases is how many times the lease a write waits for a writer: one for the old writer's lease to run
	// out, and one for the next to catch up.
	takeoverLeases = 2
	writerPause    = 20 * time.Millisecond
)

// Writer implements [call.Writers]. Trying again is safe here, since the request has not been sent.
func (n *Node) Writer(ctx context.Context) (conn io.ReadWriter, done func(), err error) {
	patience, cancel := context.WithTimeout(ctx, takeoverLeases*n.config.Lease)
	defer cancel()
	for {
		var name string
		var self bool
		if name, self, err = n.replica.Writer(patience); err == nil && self {
			done, err = n.admitWrite()
		} else if err == nil {
			conn, err = n.dial(ctx, patience, name)
		}
		if err == nil {
			return conn, done, nil
		}
		if !wait.For(patience, writerPause) {
			n.config.Log.Debug("found no writer", "error", err)
			return nil, nil, call.ErrNoWriter
		}
	}
}

// dial returns a connection that lasts as long as ctx, if a node takes it before patience ends.
func (n *Node) dial(ctx, patience context.Context, name string) (io.ReadWriter, error) {
	to, err := n.peers.Conn(name)
	if err != nil {
		return nil, err
	}
	ctx, hangUp := context.WithCancel(ctx)
	keep := context.AfterFunc(patience, hangUp)
	conn, err := tunnel.Dial(ctx, to)
	if inTime := keep(); err != nil || !inTime {
		hangUp()
		return nil, fmt.Errorf("%s does not take the write: %w", name, cmp.Or(err, patience.Err()))
	}
	return conn, nil
}

// Forwarded yields the connections on which other nodes pass writes to this one.
func (n *Node) Forwarded() net.Listener { return n.forwarded }

func (n *Node) admitWrite() (done func(), err error) {
	if !n.replica.Status().IsWriter {
		return nil, store.ErrNotWriter
	}
	if !n.writes.enter() {
		return nil, errDraining
	}
	return n.writes.inside.Done, nil
}

// gate counts the work that is going on, until it is closed to more.
type gate struct {
	mu     sync.Mutex
	closed bool
	inside sync.WaitGroup
}

func (g *gate) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.inside.Add(1)
	}
	return !g.closed
}

// close returns a channel that closes when all have left.
func (g *gate) close() <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	empty := make(chan struct{})
	go func() {
		g.inside.Wait()
		close(empty)
	}()
	return empty
}
