// Package call is one HTTP request with its reply, as every protocol of the server sees it: bounded reading
// of parameters and bodies, content negotiation, rights, the job, and the status of each failure.
//
// A reply is held back until it outgrows a buffer. Up to then it can still become an error with a proper
// status, and if it ends there it goes out whole with its length. After that it streams, and a failure
// breaks the connection so that no client takes a part for the whole.
package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server/access"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/syntax/text"
)

// Handler answers a call. It writes the body of a success to the call, and returns a failure.
type Handler func(*Call) error

// Site is what the calls to one server share.
type Site struct {
	Limits
	Policy access.Policy
	Jobs   *jobs.List
	Log    *slog.Logger
	// PublicURL, if set, is the server's address as its clients know it, without a final slash.
	PublicURL string
	// TempDir takes the uploads that are too large for memory. The default is the system's.
	TempDir string
	// Writers, in a cluster, says where writes go.
	Writers Writers
	// Observe is told of each call that has ended.
	Observe func(Outcome)

	buffered atomic.Int64 // the bytes of large bodies in memory
}

// Limits bound a call.
type Limits struct {
	// Timeout, unless 0, bounds each query and update. A request can ask for less but not for more.
	Timeout time.Duration
	// StallTimeout is how long a client may take to send or to accept one piece of a body.
	StallTimeout time.Duration
	// MaxUpdateBytes bounds a form, query or update from a client that may write.
	MaxUpdateBytes int64
	// MaxUploadBytes bounds a body of RDF.
	MaxUploadBytes int64
}

// Outcome is how a call ended.
type Outcome struct {
	Request *http.Request
	Job     *jobs.Job // nil if it started none
	Status  int       // for a reply that was cut off, the one that its failure has
	CutOff  bool
	Err     error
}

// Call is a request and its reply. It is valid until its handler returns.
type Call struct {
	*http.Request
	// Params are those of the URL and, after ReadText, of the body.
	Params url.Values

	reply
	site     *Site
	job      *jobs.Job
	bodyText string // what ReadText has taken from the body
	cleanup  []func()
}

// Serve returns the HTTP handler that makes calls to h.
func (s *Site) Serve(h Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &Call{Request: r, site: s, reply: reply{w: w, ctx: r.Context(), stall: s.StallTimeout}}
		defer c.release()
		err := c.answer(h)
		outcome := Outcome{Request: r, Job: c.job, Status: cmp.Or(c.status, http.StatusOK), CutOff: err != nil && c.begun, Err: err}
		if err != nil {
			var message string
			if outcome.Status, message = Describe(err); !c.begun {
				c.fail(err, outcome.Status, message)
			}
		}
		if s.Observe(outcome); outcome.CutOff {
			c.abort()
		}
	}
}

func (c *Call) answer(h Handler) (err error) {
	if c.Params, err = parseForm(c.URL.RawQuery); err != nil {
		return err
	}
	if err := h(c); err != nil && !errors.Is(err, errAnswered) {
		return c.Cause(err)
	}
	return c.Cause(c.finish())
}

// Cause replaces a failure that only follows from the end of the job with the reason for that end. A commit that
// was not confirmed stays in doubt, whatever has happened to its job since.
func (c *Call) Cause(err error) error {
	if _, settled := errors.AsType[*Refusal](err); err == nil || settled || c.ctx.Err() == nil || errors.Is(err, store.ErrOutcomeUnknown) {
		return err
	}
	return context.Cause(c.ctx)
}

func (c *Call) fail(err error, status int, message string) {
	header := c.w.Header()
	delete(header, "Content-Disposition")
	delete(header, "Location")
	switch status {
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	case http.StatusUnauthorized:
		// A browser answers a Basic challenge to a script with a dialog of its own.
		if mode := c.Header.Get("Sec-Fetch-Mode"); mode == "" || mode == "navigate" {
			header.Add("WWW-Authenticate", `Basic realm="weft", charset="UTF-8"`)
		}
		header.Add("WWW-Authenticate", `Bearer realm="weft"`)
	}
	if fault, ok := errors.AsType[*weft.SyntaxError](err); ok && fault.Line > 0 && status == http.StatusBadRequest {
		header.Set("Weft-Error-Position", fmt.Sprintf("%d:%d", fault.Line, fault.Column))
	}
	c.stopWatching()
	c.resetOnClose(false)
	c.allowStall()
	http.Error(c.w, message, status)
}

func (c *Call) release() {
	c.reply.release()
	for _, undo := range slices.Backward(c.cleanup) {
		undo()
	}
}

// Require returns an error unless the request has a right.
func (c *Call) Require(right access.Right) error { return c.site.Policy.Check(c.Request, right) }

// Log returns the server's log.
func (c *Call) Log() *slog.Logger { return c.site.Log }

// Begin starts the call's job, under the ID in the parameter queryId if there is one, and the shortest of
// the timeouts that are not 0. The job ends with the call.
func (c *Call) Begin(kind jobs.Kind, namespace, description string, timeouts ...time.Duration) (context.Context, error) {
	job := &jobs.Job{Kind: kind, Namespace: namespace, Text: description, Client: c.client()}
	if id := c.Params.Get("queryId"); id != "" {
		var err error
		if job.ID, err = ParseID(id); err != nil {
			return nil, err
		}
	}
	var timeout time.Duration
	if kind == jobs.Query || kind == jobs.Update {
		timeout = c.site.Timeout
	}
	for _, t := range timeouts {
		if t > 0 && (timeout == 0 || t < timeout) {
			timeout = t
		}
	}
	ctx, err := c.site.Jobs.Start(c.ctx, job, timeout)
	if err != nil {
		return nil, err
	}
	c.job, c.ctx, c.sent = job, ctx, &job.Sent
	c.cleanup = append(c.cleanup, func() { c.site.Jobs.End(job) })
	return ctx, nil
}

// Detach starts a job that outlasts the call. Its failure goes to the log.
func (c *Call) Detach(kind jobs.Kind, description string, work func(context.Context) error) error {
	site, job := c.site, &jobs.Job{Kind: kind, Text: description, Client: c.client()}
	ctx, err := site.Jobs.Start(context.Background(), job, 0)
	if err != nil {
		return err
	}
	go func() {
		defer site.Jobs.End(job)
		if err := work(ctx); err != nil {
			site.Log.Error("job failed", "kind", string(kind), "text", description, "error", err)
		}
	}()
	return nil
}

// Report shows how far the call's job has come.
func (c *Call) Report(progress weft.Progress) { c.job.Progress.Store(&progress) }

// ParseID reads the ID of a job.
func ParseID(id string) (uuid.UUID, error) {
	parsed, err := uuid.Parse(id)
	if err != nil {
		return parsed, Refuse(http.StatusBadRequest, "the ID %s is not a UUID", text.Quote(id))
	}
	return parsed, nil
}

// Root returns the server's URL as the client knows it, without a final slash.
func (c *Call) Root() string {
	switch host := cmp.Or(c.Host, "localhost"); {
	case access.IsForwarded(c.Request):
		return c.Header.Get(rootHeader)
	case c.site.PublicURL != "":
		return c.site.PublicURL
	case c.TLS != nil:
		return "https://" + host
	default:
		return "http://" + host
	}
}

// WrongMethod refuses the request's method.
func (c *Call) WrongMethod(advice string, allowed ...string) error {
	c.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return Refuse(http.StatusMethodNotAllowed, "%s", advice)
}

// Reads reports whether the method is GET or HEAD.
func (c *Call) Reads() bool { return c.Method == http.MethodGet || c.Method == http.MethodHead }

// Requiring returns a handler that refuses requests without a right.
func Requiring(right access.Right, h Handler) Handler {
	return func(c *Call) error {
		if err := c.Require(right); err != nil {
			return err
		}
		return h(c)
	}
}
