// Package store keeps a database, in a folder or in memory, and hands out snapshots of it.
//
// The data is a generation and the changes that are pending on it. A generation is a dictionary and a table for
// each [Order], in immutable files. A [Tx] adds to the changes, which are kept in memory and made durable in a
// log. Merging rewrites both as the next generation, in the background, and so do large transactions and loads.
// A manifest lists the files and the log, and replacing it switches to the next of both in one step.
//
// A [Snapshot] is immutable. It pins its generation, whose files are removed when it has been replaced and its
// last snapshot is closed.
//
// One process at a time may write, and one transaction at a time in it. Readers take no lock and never wait.
//
// A cluster shares one database ([OpenShared]). Each of its nodes replays the log, and one at a time writes to it.
package store

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// Errors to test for with [errors.Is].
var (
	// ErrNoDatabase means that a path is missing, or is something other than a database.
	ErrNoDatabase = errors.New("no weft database")
	// ErrLocked means that the database is open for writing elsewhere.
	ErrLocked = errors.New("the database is open for writing in another process")
	// ErrReadOnly is what changing a database that was opened read-only gives.
	ErrReadOnly = errors.New("the database is open read-only")
	// ErrClosed is what using a closed store gives.
	ErrClosed = errors.New("the database is closed")
)

// Options say how to open a database.
type Options struct {
	// ReadOnly takes no lock and writes nothing. The store keeps showing the data that it opened.
	ReadOnly bool
	// Create makes an empty database if the folder is missing or empty. ReadOnly overrides it.
	Create bool
	// OnMergeError, if set, is called on another goroutine each time that a merge fails in the background.
	OnMergeError func(error)
}

// Store is an open database. It is safe for concurrent use, and changes take turns.
//
// Its locks are taken in the order merging, turn, mu.
type Store struct {
	medium   medium
	limits   limits
	readOnly bool
	follower *follower // of a shared database, which has no medium and hands its changes to a term's store

	onMergeError func(error) // may be nil
	reasoner     Reasoner    // needed to change a database that has rules

	current   atomic.Pointer[Snapshot] // the latest that is durable; nil once closed
	serial    atomic.Uint64            // the highest that files may exist for
	documents atomic.Uint64            // how many blank node prefixes were given out

	merging chan struct{} // holds a token during a merge

	turn      chan struct{} // holds a token during a change, and guards the fields below
	head      *Snapshot     // the latest, durable or not
	lastGroup *group
	manifest  manifest
	inDoubt   bool // the durable manifest may be another

	// These belong to the leader of a group, or with no commit under way to whoever has the turn.
	log              commitLog // nil until the generation needs one
	durableDocuments uint64

	mu      sync.Mutex // guards the fields below
	filling *group
	failure error   // of a group that the head builds on
	tail    *[]byte // during a merge, the durable records that it has not seen
	timer   *time.Timer
	retryAt time.Time

	open      context.Context // ends when Close is called or a term ends, with the error that says so
	stop      context.CancelCauseFunc
	closeOnce sync.Once
}

// Snapshot returns the current state, which the caller closes.
func (s *Store) Snapshot() (*Snapshot, error) { return s.SnapshotContext(context.Background()) }

// SnapshotContext is Snapshot for a caller who may not want to wait for a cluster.
func (s *Store) SnapshotContext(ctx context.Context) (*Snapshot, error) {
	if s.follower != nil {
		if err := s.follower.refresh(ctx); err != nil {
			return nil, err
		}
	}
	for {
		current := s.current.Load()
		if current == nil {
			return nil, ErrClosed
		}
		if current.refs.tryRetain() {
			return current, nil
		}
	}
}

// SetUnionDefaultGraph records whether a query's default graph is the union of all graphs.
func (s *Store) SetUnionDefaultGraph(on bool) error {
	tx, err := s.begin(context.Background())
	if err != nil {
		return err
	}
	defer tx.Rollback()
	s = tx.store
	m := s.manifest
	if m.UnionDefaultGraph == on {
		return nil
	}
	if len(tx.rules) > 0 { // They read the default graph.
		tx.union, tx.stale = on, true
		_, err := tx.Commit()
		return err
	}
	m.UnionDefaultGraph = on
	if err := s.drain(); err != nil {
		return err
	}
	snap := newSnapshot(&s.head.state, on)
	defer snap.Close()
	if err := s.publish(m, snap); err != nil {
		return err
	}
	s.install(snap)
	return nil
}

// Close stops merging and fails a transaction that is open. It waits for that to end, and for the commits under
// way, and lets another process write. Snapshots stay readable. A second call does nothing.
func (s *Store) Close() (err error) {
	s.closeOnce.Do(func() {
		s.stop(ErrClosed)
		if s.follower != nil {
			s.follower.close()
			return
		}
		s.merging <- struct{}{}
		s.turn <- struct{}{}
		_ = s.drain() // The commits that fail are told so.
		s.mu.Lock()
		if s.timer != nil {
			s.timer.Stop()
		}
		s.mu.Unlock()
		if s.log != nil {
			err = s.log.Close()
		}
		s.head.Close()
		s.current.Swap(nil).Close()
		err = errors.Join(err, s.medium.close())
	})
	return err
}

// whileOpen returns a context that also ends when the store is closed.
func (s *Store) whileOpen(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.open, cancel)
	return ctx, func() { stop(); cancel() }
}

// explain turns the cancellation that Close causes into ErrClosed, and likewise for the end of a term.
func (s *Store) explain(err error) error {
	if errors.Is(err, context.Canceled) && s.open.Err() != nil {
		return context.Cause(s.open)
	}
	return err
}
