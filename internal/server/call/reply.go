package call

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// heldBytes is the most of a reply that waits to be sent.
	heldBytes = 64 << 10
	// pieceBytes is the most that a client must send or accept within one stall timeout.
	pieceBytes = 1 << 20
)

// longAgo is a deadline that ends a blocked read or write at once.
var longAgo = time.Unix(1, 0)

// reply is the response to a call.
type reply struct {
	w      http.ResponseWriter
	ctx    context.Context // the job's, once there is one
	stall  time.Duration
	status int
	sent   *atomic.Int64 // nil without a job

	buffer *[heldBytes]byte // nil until the first write
	held   int
	begun  bool   // the status has gone out
	detach func() // stops watching ctx; nil unless the reply streams
}

var buffers = sync.Pool{New: func() any { return new([heldBytes]byte) }}

func (r *reply) release() {
	r.stopWatching()
	if r.buffer != nil {
		buffers.Put(r.buffer)
	}
}

// ReplyHeader returns the header of the reply.
func (c *Call) ReplyHeader() http.Header { return c.w.Header() }

// SetStatus replaces 200 as the status of a success.
func (c *Call) SetStatus(status int) { c.status = status }

// Reply sets the type of the reply and writes its body.
func (c *Call) Reply(contentType, body string) error {
	c.w.Header().Set("Content-Type", contentType)
	_, err := io.WriteString(c, body)
	return err
}

// ReplyJSON writes a value as the reply.
func (c *Call) ReplyJSON(value any) error {
	c.w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(c).Encode(value)
}

// Write adds to the body of the reply.
func (c *Call) Write(p []byte) (int, error) {
	if c.held+len(p) > heldBytes {
		if c.detach == nil {
			c.resetOnClose(true)
			c.detach = onEnd(c.ctx, func() { _ = http.NewResponseController(c.w).SetWriteDeadline(longAgo) })
		}
		if err := c.flush(); err != nil {
			return 0, err
		}
	}
	if len(p) > heldBytes {
		return len(p), c.send(p)
	}
	if c.buffer == nil {
		c.buffer = buffers.Get().(*[heldBytes]byte)
	}
	c.held += copy(c.buffer[c.held:], p)
	return len(p), nil
}

// onEnd calls f when a context ends. Once stop has returned, f is not running and never will.
func onEnd(ctx context.Context, f func()) (stop func()) {
	done := make(chan struct{})
	prevent := context.AfterFunc(ctx, func() {
		defer close(done)
		f()
	})
	return func() {
		if !prevent() {
			<-done
		}
	}
}

func (r *reply) stopWatching() {
	if r.detach != nil {
		r.detach()
		r.detach = nil
	}
}

// finish sends the rest. The work is done, so a timeout or a cancellation no longer counts.
func (c *Call) finish() error {
	streamed := c.detach != nil
	c.stopWatching()
	if !c.begun && c.status != http.StatusNoContent && c.Method != http.MethodHead {
		c.w.Header()["Content-Length"] = []string{strconv.Itoa(c.held)}
	}
	if c.held == 0 {
		c.allowStall()
		c.begin()
	}
	err := c.flush()
	if streamed && err == nil {
		c.resetOnClose(false)
	}
	return err
}

func (r *reply) begin() {
	if !r.begun && r.status != 0 {
		r.w.WriteHeader(r.status)
	}
	r.begun = true
}

func (r *reply) flush() error {
	held := r.held
	if r.held = 0; held == 0 {
		return nil
	}
	return r.send(r.buffer[:held])
}

func (r *reply) send(p []byte) error {
	for piece := range slices.Chunk(p, pieceBytes) {
		// In this order, an end of the job either is seen here or cuts the deadline short.
		if r.allowStall(); r.detach != nil && r.ctx.Err() != nil {
			return context.Cause(r.ctx)
		}
		r.begin()
		if err := r.write(piece); err != nil {
			return &clientError{err}
		}
		if r.sent != nil {
			r.sent.Add(int64(len(piece)))
		}
	}
	return nil
}

func (r *reply) allowStall() {
	// This fails only if the connection is gone, and then so does the write.
	_ = http.NewResponseController(r.w).SetWriteDeadline(time.Now().Add(r.stall))
}
