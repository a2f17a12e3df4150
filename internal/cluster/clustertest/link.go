//go:build unix

package clustertest

import (
	"context"
	"net"
	"sync"

	"github.com/weft/weft/internal/testkit"
)

// Link is a stretch of network that connections cross. Its zero value is whole.
type Link struct {
	mu       sync.Mutex
	healed   chan struct{} // nil unless it is cut
	crossing map[*context.CancelFunc]bool
}

// Cut makes the link silent. What is sent meanwhile arrives late, when it is healed, even if its sender has gone.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.healed == nil {
		l.healed = make(chan struct{})
	}
}

// Heal undoes Cut.
func (l *Link) Heal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.healed != nil {
		close(l.healed)
		l.healed = nil
	}
}

// Reset closes the connections that cross the link, and drops what they hold.
func (l *Link) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for end := range l.crossing {
		(*end)()
	}
}

func (l *Link) enter(end *context.CancelFunc) (leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.crossing == nil {
		l.crossing = make(map[*context.CancelFunc]bool)
	}
	l.crossing[end] = true
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.crossing, end)
	}
}

// passable waits until no link is cut, and reports whether the connection still stands.
func passable(ctx context.Context, links []*Link) bool {
	for _, l := range links {
		l.mu.Lock()
		healed := l.healed
		l.mu.Unlock()
		if healed != nil {
			select {
			case <-healed:
			case <-ctx.Done():
			}
		}
	}
	return ctx.Err() == nil
}

func only(l *Link) func(string) []*Link { return func(string) []*Link { return []*Link{l} } }

// proxy returns an address whose connections go to a target, across the links that the caller's host decides.
func (c *Cluster) proxy(target string, linksFrom func(host string) []*Link) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(c, err)
	c.Cleanup(func() { listener.Close() })
	ctx := c.Context()
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(ctx, caller, target, linksFrom(caller.RemoteAddr().(*net.TCPAddr).IP.String()))
		}
	}()
	return listener.Addr().String()
}

func relay(ctx context.Context, caller net.Conn, target string, links []*Link) {
	defer caller.Close()
	ctx, end := context.WithCancel(ctx)
	defer end()
	for _, l := range links {
		defer l.enter(&end)()
	}
	if !passable(ctx, links) {
		return
	}
	callee, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer callee.Close()
	pump := func(to, from net.Conn) {
		defer end()
		buffer := make([]byte, 32<<10)
		for {
			n, err := from.Read(buffer)
			if !passable(ctx, links) || err != nil { // A cut also holds back the news of a close.
				return
			}
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
	}
	go pump(callee, caller)
	go pump(caller, callee)
	<-ctx.Done()
}
