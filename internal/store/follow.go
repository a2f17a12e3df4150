package store

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/singleflight"
)

// follower keeps the current snapshot of a shared database up with its log. A node that writes has a further
// store for the length of its term, whose commits come here without being read back.
type follower struct {
	store   *Store
	files   sharedFiles
	recent  *recentSnapshots
	flights singleflight.Group

	turn chan struct{} // holds a token while the current snapshot is moved on, and guards the field below
	// ownsTerms says that nothing else adds terms to the current snapshot's generation, and none were added since.
	ownsTerms bool

	mu     sync.Mutex
	wanted Version // the latest that a reader has heard of
	writer *Store  // that of the latest term, which may have ended
}

func (f *follower) reached() (Version, bool) {
	if current := f.store.current.Load(); current != nil {
		return current.Version()
	}
	return Version{}, false
}

// refresh returns once the current snapshot has every commit that was acknowledged before the call.
func (f *follower) refresh(ctx context.Context) (err error) {
	for range 3 { // The head may be replaced and collected before it is pinned.
		if err := context.Cause(f.store.open); err != nil {
			return err
		}
		var head Version
		if head, err = f.files.Head(ctx); err == nil {
			err = f.reach(ctx, head)
		}
		if !errors.Is(err, ErrVersionGone) {
			break
		}
	}
	return err
}

// reach returns once the current snapshot is not before a published version.
func (f *follower) reach(ctx context.Context, v Version) error {
	for {
		if reached, ok := f.reached(); ok && !reached.Before(v) {
			return nil
		}
		f.mu.Lock()
		if f.wanted.Before(v) {
			f.wanted = v
		}
		f.mu.Unlock()
		if err := f.share(ctx, "", f.advance); err != nil {
			return err
		}
	}
}

// share does some work once for all who ask meanwhile. It goes on if ctx ends, or readers that are all less patient
// than it takes would never see it done.
func (f *follower) share(ctx context.Context, name string, work func() error) error {
	select {
	case result := <-f.flights.DoChan(name, func() (any, error) { return nil, work() }):
		if result.Err != nil && f.store.open.Err() != nil {
			return ErrClosed
		}
		return result.Err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// advance replays the log up to the version that is wanted.
func (f *follower) advance() error {
	if err := f.store.acquire(f.store.open, f.turn); err != nil {
		return err
	}
	defer func() { <-f.turn }()
	f.mu.Lock()
	wanted, writer := f.wanted, f.writer
	f.mu.Unlock()
	if reached, ok := f.reached(); ok && !reached.Before(wanted) {
		return nil
	}
	if writer != nil { // Another has committed.
		writer.stop(ErrNotWriter)
	}
	err := f.replay(f.store.current.Load(), f.ownsTerms, wanted, f.install)
	f.ownsTerms = err == nil
	return err
}

// install makes a published snapshot current. The caller has the turn.
func (f *follower) install(snap *Snapshot) {
	s := f.store
	s.documents.Store(max(s.documents.Load(), snap.published.Load().documents))
	s.serial.Store(max(s.serial.Load(), snap.base.serial))
	f.recent.add(snap)
	snap.Retain()
	if previous := s.current.Swap(snap); previous != nil {
		previous.Close()
	}
}

// replay calls visit with each snapshot up to a version, from an earlier one if that is of the same generation.
func (f *follower) replay(from *Snapshot, ownsTerms bool, to Version, visit func(*Snapshot)) error {
	var s state
	var next uint64
	if from != nil && from.published.Load().version.Generation == to.Generation {
		if s, next = from.state, from.published.Load().version.Commit+1; !ownsTerms {
			s = s.fork()
		}
		s.base.refs.Add(1)
	} else {
		base, err := f.openGeneration(to.Generation)
		if err != nil {
			return err
		}
		if s = newState(base); to.Generation == 0 { // Its first commit is the empty database.
			empty := newSnapshot(&s, false)
			empty.published.Store(&publication{})
			visit(empty)
			empty.Close()
			next = 1
		}
	}
	defer s.base.release()
	for next <= to.Commit {
		entries, err := f.files.Entries(f.store.open, next, Version{to.Generation, min(to.Commit, (next+EntriesAtOnce-1)/EntriesAtOnce*EntriesAtOnce)})
		if err != nil {
			return err
		}
		for _, data := range entries {
			e, err := decodeEntry(Version{to.Generation, next}, data)
			if err != nil {
				return err
			}
			snap, err := e.applyTo(&s)
			if err != nil {
				return err
			}
			visit(snap)
			s, next = snap.state, next+1
			snap.Close()
		}
	}
	return nil
}

func (f *follower) openGeneration(number uint64) (*generation, error) {
	text, unpin, err := f.files.Pin(f.store.open, number)
	if err != nil {
		return nil, err
	}
	var m manifest
	var base *generation
	if number > 0 {
		m, err = decodeManifest(fmt.Sprint("the manifest of generation ", number), text)
	}
	if err == nil {
		base, err = openGeneration(f.files, m.Files)
	}
	if err != nil {
		unpin()
		return nil, err
	}
	base.rules, base.serial, base.unpin = m.Rules, m.Generation, unpin
	return base, nil
}

// at is [Store.At].
func (f *follower) at(ctx context.Context, v Version) (*Snapshot, error) {
	if reached, _ := f.reached(); reached.Before(v) {
		if err := f.refresh(ctx); err != nil {
			return nil, err
		}
		if reached, _ := f.reached(); reached.Before(v) {
			return nil, fmt.Errorf("%w: there has been no commit %v", ErrVersionGone, v)
		}
	}
	for {
		if snap := f.recent.get(v); snap != nil {
			return snap, nil
		}
		if err := f.share(ctx, v.String(), func() error { return f.rebuild(v) }); err != nil {
			return nil, err
		}
	}
}

// rebuild puts an earlier version among the recent ones.
func (f *follower) rebuild(v Version) error {
	if err := context.Cause(f.store.open); err != nil {
		return err
	}
	from := f.recent.nearest(v)
	if from != nil {
		defer from.Close()
	}
	return f.replay(from, false, v, func(snap *Snapshot) {
		if snap.published.Load().version == v {
			f.recent.add(snap)
		}
	})
}

// close follows the end of the store's context. It keeps the turn.
func (f *follower) close() {
	f.turn <- struct{}{}
	if current := f.store.current.Swap(nil); current != nil {
		current.Close()
	}
	f.recent.close()
}
