package call

import (
	"io"
	"net"
)

// httpBufferBytes is the size of net/http's buffer. It sends a long piece of a reply in two system calls, first
// that buffer with the header or the chunk's length and then the rest, and each wakes the client.
const httpBufferBytes = 4 << 10

// Gathering returns a listener on whose connections a call makes those one. It is for HTTP without TLS.
func Gathering(listener net.Listener) net.Listener { return gatheringListener{listener} }

type gatheringListener struct{ net.Listener }

func (l gatheringListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		conn = &gatheringConn{TCPConn: tcp}
	}
	return conn, err
}

// gatheringConn is written to by one goroutine at a time, as in HTTP/1 all connections are.
type gatheringConn struct {
	*net.TCPConn
	gathering bool
	held      []byte
}

// gather writes to a writer that ends in the connection. Nothing is held when it returns.
func (c *gatheringConn) gather(w io.Writer, p []byte) error {
	c.gathering = true
	_, err := w.Write(p)
	if c.gathering = false; err == nil && len(c.held) > 0 {
		_, err = c.Write(nil)
	}
	return err
}

func (c *gatheringConn) Write(p []byte) (int, error) {
	switch {
	case len(c.held) > 0:
		both := net.Buffers{c.held, p}
		c.held = c.held[:0]
		if _, err := both.WriteTo(c.TCPConn); err != nil {
			return 0, err
		}
	case c.gathering && len(p) <= httpBufferBytes:
		c.held = append(c.held, p...)
	default:
		return c.TCPConn.Write(p)
	}
	return len(p), nil
}

func (r *reply) write(p []byte) error {
	if len(p) > httpBufferBytes {
		if conn, ok := r.ctx.Value(connKey{}).(*gatheringConn); ok {
			return conn.gather(r.w, p)
		}
	}
	_, err := r.w.Write(p)
	return err
}
