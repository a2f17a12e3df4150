// Package jobs keeps the list of the queries, updates, loads and backups that are running. It bounds their
// number and their time, and cancels them by ID.
package jobs

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/weft/weft"
)

// Kind is what a job does.
type Kind string

// The kinds.
const (
	Query  Kind = "query"
	Update Kind = "update"
	Load   Kind = "load"
	Backup Kind = "backup"
	// Forward is a write that this node of a cluster has passed to the writer.
	Forward Kind = "forward"
)

var (
	// ErrBusy refuses a job that would be one too many.
	ErrBusy = errors.New("the server is running as many requests as it may")
	// ErrCancelled is the cause of a job that was cancelled by its ID.
	ErrCancelled = errors.New("the request was cancelled")
)

// earlyCancels is how many IDs are remembered that were cancelled before their jobs arrived.
const earlyCancels = 1024

// Job is one piece of running work. Its plain fields do not change once it has started.
type Job struct {
	ID        uuid.UUID
	Kind      Kind
	Namespace string
	Text      string
	Client    string
	Started   time.Time

	Sent     atomic.Int64 // bytes of the reply, before compression
	Progress atomic.Pointer[weft.Progress]

	cancel context.CancelCauseFunc
	timer  *time.Timer
}

// excerptBytes is the most of a job's text that lists and logs show.
const excerptBytes = 16 << 10

// Excerpt returns the start of the job's text.
func (j *Job) Excerpt() string {
	if len(j.Text) <= excerptBytes {
		return j.Text
	}
	return strings.ToValidUTF8(j.Text[:excerptBytes], "") + "…"
}

// List is the running jobs. It is safe for concurrent use.
type List struct {
	limit int
	ended sync.WaitGroup

	mu        sync.Mutex
	running   map[*Job]struct{}
	cancelled []uuid.UUID
}

// NewList returns a list that takes so many jobs at once.
func NewList(limit int) *List { return &List{limit: limit, running: make(map[*Job]struct{})} }

// Start adds a job, and gives it an ID if it has none. Unless it fails, End must follow. The cause of the
// context is [ErrCancelled] or, after a timeout that is not 0, [context.DeadlineExceeded].
func (l *List) Start(ctx context.Context, job *Job, timeout time.Duration) (context.Context, error) {
	chosen := job.ID != uuid.Nil
	if !chosen {
		job.ID = uuid.New()
	}
	job.Started = time.Now()
	ctx, job.cancel = context.WithCancelCause(ctx)
	if err := l.admit(job, chosen); err != nil {
		job.cancel(err)
		return nil, err
	}
	if timeout > 0 {
		job.timer = time.AfterFunc(timeout, func() { job.cancel(context.DeadlineExceeded) })
	}
	return ctx, nil
}

func (l *List) admit(job *Job, chosenID bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if chosenID {
		if i := slices.Index(l.cancelled, job.ID); i >= 0 {
			l.cancelled = slices.Delete(l.cancelled, i, i+1)
			return ErrCancelled
		}
	}
	if len(l.running) >= l.limit {
		return ErrBusy
	}
	l.running[job] = struct{}{}
	l.ended.Add(1)
	return nil
}

// End removes a job.
func (l *List) End(job *Job) {
	if job.timer != nil {
		job.timer.Stop()
	}
	job.cancel(nil)
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.running, job)
	l.ended.Done()
}

// Running returns the jobs, oldest first.
func (l *List) Running() []*Job {
	l.mu.Lock()
	running := slices.Collect(maps.Keys(l.running))
	l.mu.Unlock()
	slices.SortFunc(running, func(a, b *Job) int { return a.Started.Compare(b.Started) })
	return running
}

// Cancel stops the jobs that have an ID, and reports whether there were any.
func (l *List) Cancel(id uuid.UUID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cancel(id)
}

// CancelOrAwait is Cancel, but for an ID that is not running it refuses the job when that arrives.
func (l *List) CancelOrAwait(id uuid.UUID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.cancel(id) && !slices.Contains(l.cancelled, id) {
		l.cancelled = append(l.cancelled[max(0, len(l.cancelled)+1-earlyCancels):], id)
	}
}

func (l *List) cancel(id uuid.UUID) (found bool) {
	for job := range l.running {
		if job.ID == id {
			job.cancel(ErrCancelled)
			found = true
		}
	}
	return found
}

// Close refuses new jobs, cancels the running ones, and waits until they have ended.
func (l *List) Close() {
	l.mu.Lock()
	l.limit = 0
	for job := range l.running {
		job.cancel(weft.ErrClosed)
	}
	l.mu.Unlock()
	l.ended.Wait()
}
