package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/expr/xregexp"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/server/access"
	"github.com/weft/weft/internal/server/ingest"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/internal/server/namespace"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/update"
)

// StatusClientLeft is the status that logs and metrics give a request whose client went away or stalled.
const StatusClientLeft = 499

// StatusInDoubt is the status of a write that may or may not have been made. 503 would invite sending it again.
const StatusInDoubt = http.StatusGatewayTimeout

// Refusal is a failure with its status and its message.
type Refusal struct {
	Status  int
	Message string
	Cause   error // may be nil
}

func (r *Refusal) Error() string { return r.Message }

func (r *Refusal) Unwrap() error { return r.Cause }

// Refuse returns a [Refusal].
func Refuse(status int, format string, args ...any) error {
	return &Refusal{Status: status, Message: fmt.Sprintf(format, args...)}
}

// clientError is the failure to send a reply.
type clientError struct{ error }

// failures gives the status for each kind of error. The first row that matches counts, since the failure of
// a SERVICE or a LOAD may wrap one of the later kinds.
var failures = []struct {
	matches func(error) bool
	status  int
	message string // in place of the error's own
}{
	{as[*clientError], StatusClientLeft, ""},
	// The messages of these name the cluster's servers.
	{is(store.ErrOutcomeUnknown), StatusInDoubt, "the commit was not confirmed: the write may or may not have been made"},
	{is(store.ErrNotWriter), http.StatusServiceUnavailable, "another node has become the writer, and nothing was written"},
	{is(store.ErrUnavailable), http.StatusServiceUnavailable, "etcd or the object store does not answer, and nothing was changed"},
	{is(exec.ErrNodeLost), http.StatusServiceUnavailable, "the query lost a node of the cluster"},
	{is(access.ErrToken), http.StatusUnauthorized, ""},
	{is(access.ErrReadOnly, access.ErrRemote, access.ErrCrossSite), http.StatusForbidden, ""},
	{is(weft.ErrServiceNotAllowed, weft.ErrLoadNotAllowed, weft.ErrReadOnly), http.StatusForbidden, ""},
	{is(namespace.ErrNotFound, weft.ErrNoStatement), http.StatusNotFound, ""},
	{is(namespace.ErrExists, namespace.ErrTooMany, namespace.ErrFixed), http.StatusConflict, ""},
	{is(namespace.ErrName), http.StatusBadRequest, ""},
	{as[*weft.ServiceError], http.StatusBadGateway, ""},
	{is(update.ErrMalformedTerm), http.StatusBadGateway, ""},
	{as[*weft.LoadError], http.StatusBadGateway, ""},
	{as[*weft.SyntaxError], http.StatusBadRequest, ""},
	{as[*weft.RuleError], http.StatusBadRequest, ""},
	{as[*ingest.DocumentError], http.StatusBadRequest, ""},
	{is(update.ErrTwoDatasets), http.StatusBadRequest, ""},
	{as[*results.TermError], http.StatusNotAcceptable, ""},
	{is(weft.ErrNoGraph, weft.ErrGraphExists), http.StatusConflict, ""},
	{is(exec.ErrTooManySolutions, exec.ErrTooManyRows, plan.ErrTooManyPatterns, exec.ErrNoEndpoint, expr.ErrStringTooLong, xregexp.ErrLimit), http.StatusUnprocessableEntity, ""},
	{is(weft.ErrMemoryLimit, weft.ErrTempLimit, jobs.ErrBusy, jobs.ErrCancelled, ErrNoWriter), http.StatusServiceUnavailable, ""},
	{is(context.DeadlineExceeded), http.StatusServiceUnavailable, "the request ran out of time"},
	{is(weft.ErrClosed), http.StatusServiceUnavailable, "the request was stopped"},
	{is(context.Canceled), StatusClientLeft, "the client has left"},
	// The messages of these name the server's files.
	{as[*weft.CorruptError], http.StatusInternalServerError, "the database is damaged: the server's log says where"},
	{as[*fs.PathError], http.StatusInternalServerError, fileFailure},
	{as[*os.LinkError], http.StatusInternalServerError, fileFailure},
}

const fileFailure = "a file could not be read or written: the server's log says why"

func is(targets ...error) func(error) bool {
	return func(err error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
}

func as[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// Describe returns the status and the message for a failure.
func Describe(err error) (int, string) {
	if refused, ok := errors.AsType[*Refusal](err); ok {
		return refused.Status, refused.Message
	}
	for _, f := range failures {
		if f.matches(err) {
			return f.status, cmp.Or(f.message, err.Error())
		}
	}
	message, _, _ := strings.Cut(err.Error(), "\n") // without a bug's stack
	return http.StatusInternalServerError, message
}
