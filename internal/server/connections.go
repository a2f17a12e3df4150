package server

import (
	"container/list"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// connections bounds the open connections. One too many takes the place of the one that has waited longest for a
// request, so clients that connect and say nothing cannot keep others out.
type connections struct {
	limit int

	mu      sync.Mutex
	open    map[net.Conn]*list.Element // its place in waiting, or nil during a request
	waiting list.List
}

func newConnections(limit int) *connections {
	return &connections{limit: limit, open: make(map[net.Conn]*list.Element)}
}

// track is an [http.Server.ConnState].
func (c *connections) track(conn net.Conn, state http.ConnState) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn() // whose Close does not wait to say goodbye
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.open[conn]; !known && state != http.StateNew {
		return
	}
	c.forget(conn)
	switch state {
	case http.StateActive:
		c.open[conn] = nil
	case http.StateNew, http.StateIdle:
		c.open[conn] = c.waiting.PushBack(conn)
	}
	if len(c.open) > c.limit {
		oldest := c.waiting.Front().Value.(net.Conn)
		c.forget(oldest)
		oldest.Close()
	}
}

func (c *connections) forget(conn net.Conn) {
	if place := c.open[conn]; place != nil {
		c.waiting.Remove(place)
	}
	delete(c.open, conn)
}
