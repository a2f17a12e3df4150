package server

import (
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/weft/weft/internal/server/call"
)

// observe counts a call that has ended, and logs it at the level that its outcome deserves.
func (s *server) observe(o call.Outcome) {
	s.metrics.count(o)
	cause, status := o.Err, o.Status
	if refusal, ok := errors.AsType[*call.Refusal](cause); ok && refusal.Cause != nil {
		// Blazegraph's API gives 500 for much that is no fault of the server.
		if cause = refusal.Cause; status == http.StatusInternalServerError {
			status, _ = call.Describe(cause)
		}
	}
	level, message := slog.LevelDebug, "request"
	switch {
	case status == http.StatusInternalServerError:
		level, message = slog.LevelError, "request failed"
	case status == call.StatusInDoubt:
		level, message = slog.LevelWarn, "write in doubt"
	case o.CutOff && status != call.StatusClientLeft:
		level, message = slog.LevelWarn, "reply cut off"
	case o.Job != nil && s.SlowQuery > 0 && time.Since(o.Job.Started) >= s.SlowQuery:
		level, message = slog.LevelWarn, "slow request"
	}
	r := o.Request
	if !s.Log.Enabled(r.Context(), level) {
		return
	}
	fields := []any{"method", r.Method, "path", r.URL.Path, "client", r.RemoteAddr, "status", o.Status}
	if job := o.Job; job != nil {
		fields = append(fields, "id", job.ID.String(), "kind", string(job.Kind), "namespace", job.Namespace,
			"seconds", time.Since(job.Started).Seconds(), "bytes", job.Sent.Load(), "text", job.Excerpt())
	}
	if cause != nil {
		fields = append(fields, "error", cause.Error())
	}
	s.Log.Log(r.Context(), level, message, fields...)
}
