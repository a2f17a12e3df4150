package call

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/weft/weft/internal/server/access"
	"github.com/weft/weft/internal/server/jobs"
)

// Writers finds the node of a cluster that writes.
type Writers interface {
	// Writer waits a bounded time for there to be one. If that is another node, it returns a connection to its
	// server, which ends with ctx. If it is this one, it returns none, and done must follow the write.
	Writer(ctx context.Context) (conn io.ReadWriter, done func(), err error)
}

// ErrNoWriter is what [Writers] gives when it has waited in vain.
var ErrNoWriter = errors.New("the cluster has no writer that this node can reach, and nothing was written")

// errAnswered ends a handler whose request the writer has answered. As a Refusal it passes through any other.
var errAnswered error = &Refusal{Message: "the writer has answered"}

// What the node that a client called tells the writer. They count only on a connection from another node.
const (
	rootHeader   = "Weft-Forwarded-Root"
	clientHeader = "Weft-Forwarded-Client"
)

// unforwarded are the headers that concern one connection, and those that have done their work on the first node.
var unforwarded = []string{
	"Connection", "Keep-Alive", "Te", "Trailer", "Upgrade", "Expect", "Accept-Encoding",
	"Authorization", "Proxy-Authorization", "Cookie", "Origin",
}

// Change returns nil if the request may change a database, and is to do so here. Otherwise the handler must return
// the error, which in a cluster may mean that the writer has answered in its place.
func (c *Call) Change() error {
	if err := c.Require(access.Write); err != nil || c.site.Writers == nil || access.IsForwarded(c.Request) {
		return err
	}
	ctx, cancel := context.WithCancel(c.ctx)
	c.cleanup = append(c.cleanup, cancel)
	conn, done, err := c.site.Writers.Writer(ctx)
	if err != nil {
		return err
	}
	if conn == nil {
		c.cleanup = append(c.cleanup, done)
		return nil
	}
	if _, err := c.Begin(jobs.Forward, c.PathValue("namespace"), c.Method+" "+c.URL.Path); err != nil {
		return err
	}
	defer context.AfterFunc(c.ctx, cancel)()
	return c.forward(conn, cancel)
}

// Changing returns a handler that runs where [Call.Change] says.
func Changing(h Handler) Handler {
	return func(c *Call) error {
		if err := c.Change(); err != nil {
			return err
		}
		return h(c)
	}
}

// forward sends the request once, while its body arrives, and makes the writer's reply the call's.
func (c *Call) forward(conn io.ReadWriter, hangUp func()) error {
	body, feed := io.Pipe()
	request := c.forwardedRequest(body)
	var (
		running  sync.WaitGroup
		response *http.Response
		text     []byte
		lost     error
	)
	running.Go(func() { _ = request.Write(conn) }) // The reply, or its absence, tells how that went.
	running.Go(func() {
		defer hangUp()
		defer body.Close() // A refusal may come before the end of the body.
		if response, lost = http.ReadResponse(bufio.NewReader(conn), request); lost == nil {
			text, lost = io.ReadAll(response.Body)
		}
	})
	var failure error
	if request.Body == body {
		if failure = c.copyBody(feed, c.site.MaxUploadBytes); errors.Is(failure, io.ErrClosedPipe) {
			failure = nil
		} else if feed.CloseWithError(failure); failure != nil {
			hangUp()
		}
	}
	running.Wait()
	if _, refused := errors.AsType[*Refusal](failure); refused {
		return failure
	}
	if lost != nil {
		return &Refusal{Status: StatusInDoubt, Message: "the writer did not answer: the write may or may not have been made", Cause: lost}
	}
	for name, values := range response.Header {
		if name != "Content-Length" && name != "Vary" {
			c.ReplyHeader()[name] = values
		}
	}
	c.SetStatus(response.StatusCode)
	if _, err := c.Write(text); err != nil {
		return err
	}
	return errAnswered
}

func (c *Call) forwardedRequest(body io.ReadCloser) *http.Request {
	request := &http.Request{Method: c.Method, URL: c.URL, Host: "writer", Header: c.Header.Clone(), Close: true}
	for _, name := range unforwarded {
		delete(request.Header, name)
	}
	request.Header.Set(rootHeader, c.Root())
	request.Header.Set(clientHeader, c.RemoteAddr)
	switch {
	case c.bodyText != "":
		request.Body, request.ContentLength = io.NopCloser(strings.NewReader(c.bodyText)), int64(len(c.bodyText))
	case c.ContentLength != 0:
		request.Body, request.ContentLength = body, c.ContentLength
	}
	return request
}

// client returns the address of the request's sender.
func (c *Call) client() string {
	if access.IsForwarded(c.Request) {
		return c.Header.Get(clientHeader)
	}
	return c.RemoteAddr
}
