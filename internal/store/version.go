package store

import (
	"context"
	"errors"
	"fmt"
)

// Errors of a database that a cluster shares, to test for with [errors.Is].
var (
	// ErrUnavailable means that the cluster's catalog or its object store did not answer. Nothing was changed,
	// and the call may work later.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrNotWriter is the [ErrUnavailable] of a change on a node that is not, or is no longer, the writer.
	ErrNotWriter = fmt.Errorf("%w: this node is not the writer", ErrUnavailable)
	// ErrVersionGone is the [ErrUnavailable] of a version whose files were let go.
	ErrVersionGone = fmt.Errorf("%w: the snapshot is no longer kept", ErrUnavailable)
	// ErrOutcomeUnknown means that a commit was sent and no answer came. It happened wholly or not at all.
	ErrOutcomeUnknown = errors.New("it is not known whether the commit succeeded")
)

// Version names a committed state of a database that a cluster shares. The zero value is the empty database.
type Version struct{ Generation, Commit uint64 }

// Before reports whether v was committed before w.
func (v Version) Before(w Version) bool {
	return v.Generation < w.Generation || v.Generation == w.Generation && v.Commit < w.Commit
}

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Generation, v.Commit) }

// publication is what a cluster knows a snapshot by.
type publication struct {
	version   Version
	documents uint64
}

// Version returns what [Store.At] takes to give the same snapshot on another node. There is none outside a
// cluster, or for changes that have not been published.
func (s *Snapshot) Version() (Version, bool) {
	if p := s.published.Load(); p != nil {
		return p.version, true
	}
	return Version{}, false
}

// Origin returns the published snapshot that s is or that its transaction began on, or nil. It has the same
// generation, and s may have further added terms. The two share their references.
func (s *Snapshot) Origin() *Snapshot {
	if s.published.Load() != nil {
		return s
	}
	if s.origin == nil || s.origin.published.Load() == nil {
		return nil
	}
	origin := *s.origin
	if origin.refs = s.refs; s.layer == 0 {
		return origin.Asserted()
	}
	return &origin
}

// Unchanged reports whether a table has just the rows that it has in the snapshot's Origin.
func (s *Snapshot) Unchanged(o Order) bool {
	if s.origin == nil {
		return s.published.Load() != nil
	}
	return s.tables[s.layer+o] == s.origin.tables[s.layer+o]
}

// At returns the snapshot of a version, which the caller closes. It has the same IDs, ranks and blocks on every
// node. It can be had for as long as any node has a snapshot of its generation open.
func (s *Store) At(ctx context.Context, v Version) (*Snapshot, error) {
	if s.follower == nil {
		return nil, ErrVersionGone
	}
	return s.follower.at(ctx, v)
}
