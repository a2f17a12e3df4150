package call

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
)

type connKey struct{}

// WithConn is the [http.Server.ConnContext] that lets a call reach its connection.
func WithConn(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	return context.WithValue(ctx, connKey{}, conn)
}

// resetOnClose chooses how the connection ends, even if the process is killed. A plain close would do to show that
// a chunked reply is cut off, but to an HTTP/1.0 client, as many reverse proxies are, it marks the end of a whole body.
func (c *Call) resetOnClose(reset bool) {
	if tcp, ok := c.ctx.Value(connKey{}).(interface{ SetLinger(int) error }); ok && c.ProtoMajor == 1 {
		seconds := -1
		if reset {
			seconds = 0
		}
		_ = tcp.SetLinger(seconds) // fails only if the connection is gone already
	}
}

// abort ends the handler and resets the connection.
func (c *Call) abort() {
	c.stopWatching()
	// This keeps a compressor from ending its data. In HTTP/2 it also resets the one stream.
	_ = http.NewResponseController(c.w).SetWriteDeadline(longAgo)
	// Closing it here keeps TLS from announcing an orderly end.
	if conn, ok := c.ctx.Value(connKey{}).(net.Conn); ok && c.ProtoMajor == 1 {
		conn.Close()
	}
	panic(http.ErrAbortHandler)
}
