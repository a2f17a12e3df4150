package server

import (
	"context"
	"net"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weft/weft/internal/server/call"
)

// Node is what a server needs of the cluster that its database is in.
type Node interface {
	call.Writers
	prometheus.Collector
	// Forwarded yields the connections on which other nodes pass writes on. Whatever arrives there may write.
	Forwarded() net.Listener
	// Ready returns why the node should be sent no requests now, or nil.
	Ready(ctx context.Context) error
	// Overview describes the cluster, as a value for JSON.
	Overview(ctx context.Context) (any, error)
	// Drain lets the node's writes finish, and has other nodes take over its work.
	Drain(ctx context.Context)
}

func alive(c *call.Call) error { return c.Reply("text/plain; charset=utf-8", "ok\n") }

func (s *server) ready(c *call.Call) error {
	if s.Node != nil {
		if err := s.Node.Ready(c.Context()); err != nil {
			return call.Refuse(http.StatusServiceUnavailable, "%v", err)
		}
	}
	return alive(c)
}

func (s *server) describeCluster(c *call.Call) error {
	if s.Node == nil {
		return call.Refuse(http.StatusNotFound, "this server is not a node of a cluster")
	}
	overview, err := s.Node.Overview(c.Context())
	if err != nil {
		return err
	}
	return c.ReplyJSON(overview)
}
