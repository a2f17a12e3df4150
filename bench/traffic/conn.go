// Package traffic puts concurrent load on a SPARQL endpoint: small queries as fast as they are answered,
// lookups beside heavy and stalled requests, and a long mix that checks every answer.
package traffic

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/weft/weft/bench/measure"
)

// patience bounds one exchange, so that a server that hangs fails the run.
const patience = 2 * time.Minute

// request is an HTTP request as it goes on the wire.
type request []byte

func newRequest(e measure.Endpoint, method, path string, parameters url.Values, header, body string) request {
	target := *e.URL
	if path != "" {
		target = *e.URL.ResolveReference(&url.URL{Path: path})
	}
	for name, values := range target.Query() {
		parameters[name] = values
	}
	target.RawQuery = parameters.Encode()
	if e.Reconnects() {
		header += "Connection: close\r\n"
	}
	if method != http.MethodGet {
		header += fmt.Sprintf("Content-Length: %d\r\n", len(body))
	}
	return fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: %s\r\n%s\r\n%s", method, target.RequestURI(), target.Host, header, body)
}

func queryRequest(e measure.Endpoint, query, accept string) request {
	return newRequest(e, http.MethodGet, "", url.Values{"query": {query}}, "Accept: "+accept+"\r\n", "")
}

// conn is one client. It shares the cores with the server, so it writes prepared bytes and starts no goroutine:
// net/http's client would cost as much as the queries that it times.
type conn struct {
	ctx     context.Context
	address string
	once    bool     // a socket takes one request
	socket  net.Conn // nil until it is needed
	in      *bufio.Reader
	body    bytes.Buffer
	release func() bool
}

func newConn(ctx context.Context, e measure.Endpoint) *conn {
	return &conn{ctx: ctx, address: e.URL.Host, once: e.Reconnects()}
}

func (c *conn) close() {
	if c.socket != nil {
		c.release()
		c.socket.Close()
		c.socket = nil
	}
}

func (c *conn) send(r request) error {
	if c.socket == nil {
		socket, err := new(net.Dialer).DialContext(c.ctx, "tcp", c.address)
		if err != nil {
			return err
		}
		c.socket, c.in, c.release = socket, bufio.NewReaderSize(socket, 32<<10), context.AfterFunc(c.ctx, func() { socket.Close() })
	}
	if err := c.socket.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	_, err := c.socket.Write(r)
	return err
}

// start sends a request, and returns the body of a reply that is a success.
func (c *conn) start(r request) (*http.Response, error) {
	if err := c.send(r); err != nil {
		return nil, err
	}
	return c.readHead()
}

func (c *conn) readHead() (*http.Response, error) {
	response, err := http.ReadResponse(c.in, nil)
	if err == nil && response.StatusCode/100 != 2 {
		message, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		err = fmt.Errorf("status %d: %q", response.StatusCode, message)
	}
	return response, err
}

// exchange returns the body of the reply, which is valid until the next call.
func (c *conn) exchange(r request) ([]byte, error) {
	if err := c.send(r); err != nil {
		return nil, err
	}
	if c.once {
		defer c.close()
	}
	if body, ok := c.takeWhole(); ok {
		return body, nil
	}
	response, err := c.readHead()
	if err == nil {
		c.body.Reset()
		_, err = c.body.ReadFrom(response.Body)
	}
	if err != nil || response.Close {
		c.close()
	}
	return c.body.Bytes(), err
}

// takeWhole returns the body of a plain success that has come in one piece, without parsing its other headers.
func (c *conn) takeWhole() (body []byte, ok bool) {
	_, _ = c.in.Peek(1) // The next read meets any failure again.
	reply, _ := c.in.Peek(c.in.Buffered())
	head, body, _ := bytes.Cut(reply, []byte("\r\n\r\n"))
	_, length, _ := bytes.Cut(head, []byte("\r\nContent-Length: "))
	length, _, _ = bytes.Cut(length, []byte("\r"))
	if !bytes.HasPrefix(head, []byte("HTTP/1.1 200")) || bytes.Contains(head, []byte("close")) || len(body) == 0 || string(length) != strconv.Itoa(len(body)) {
		return nil, false
	}
	_, _ = c.in.Discard(len(reply))
	return body, true
}

// unlessOver drops the error of a client whose run has ended, since that closed its connection.
func unlessOver(ctx context.Context, err error) error {
	if deadline, _ := ctx.Deadline(); ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) && !time.Now().Before(deadline) {
		return nil
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
