package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"
)

const (
	// A merge replays the commits made meanwhile in rounds, without the turn, until little enough is left.
	maxRounds      = 8
	lastRoundBytes = 16 << 10
	// retryDelay is how long background merging rests after a failure, such as a full disk.
	retryDelay = 10 * time.Second
)

// errOvertaken means that a transaction published a generation of its own during a merge.
var errOvertaken = errors.New("the merge was overtaken")

// Compact merges what is pending into a new generation, which frees the space of deleted statements and of
// terms that none has. Commits go on meanwhile.
func (s *Store) Compact(ctx context.Context) error { return s.merge(ctx, hasBacklog) }

// Settle is Compact if the log is long enough to slow down opening. A process calls it when it has finished
// writing and is about to end.
func (s *Store) Settle(ctx context.Context) error { return s.merge(ctx, s.limits.slowToOpen) }

// catchUp waits until merging is no longer behind. The merge goes on if ctx ends, or writers that are all less
// patient than it takes would never see one finish.
func (s *Store) catchUp(ctx context.Context) error {
	result := make(chan error, 1)
	go func() { result <- s.merge(s.open, s.limits.behind) }()
	select {
	case err := <-result:
		return s.explain(err)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// scheduleMerge sets the time of the next background merge, which each write puts off until the backlog is large.
func (s *Store) scheduleMerge() {
	s.mu.Lock()
	defer s.mu.Unlock()
	latest := s.current.Load()
	// A merge under way calls this when it ends, and Close keeps the token.
	if len(s.merging) > 0 || s.limits.quiet == 0 || !hasBacklog(&latest.state) {
		return
	}
	if delay := max(s.limits.delay(&latest.state), time.Until(s.retryAt)); s.timer == nil {
		s.timer = time.AfterFunc(delay, s.mergeInBackground)
	} else {
		s.timer.Reset(delay)
	}
}

// mergeInBackground leaves half of the threads to queries.
func (s *Store) mergeInBackground() {
	select {
	case s.merging <- struct{}{}:
		err := s.mergeOnce(s.open, hasBacklog, max(runtime.GOMAXPROCS(0)/2, 1))
		if s.endMerge(err); failed(err) && s.open.Err() == nil && s.onMergeError != nil {
			s.onMergeError(err)
		}
	default:
	}
}

// merge waits for any other merge, and then runs one if it is needed.
func (s *Store) merge(ctx context.Context, needed func(*state) bool) error {
	s, err := s.writable(ctx)
	if err != nil {
		return err
	}
	if s.readOnly {
		return ErrReadOnly
	}
	if err := s.acquire(ctx, s.merging); err != nil {
		return err
	}
	ctx, cancel := s.whileOpen(ctx)
	defer cancel()
	err = errOvertaken
	for errors.Is(err, errOvertaken) {
		err = s.mergeOnce(ctx, needed, runtime.GOMAXPROCS(0))
	}
	if s.endMerge(err); err != nil {
		return fmt.Errorf("cannot merge the pending changes: %w", s.explain(err))
	}
	return nil
}

func failed(merge error) bool { return merge != nil && !errors.Is(merge, errOvertaken) }

func (s *Store) endMerge(err error) {
	s.mu.Lock()
	if s.tail = nil; failed(err) {
		s.retryAt = time.Now().Add(retryDelay)
	}
	<-s.merging
	s.mu.Unlock()
	s.scheduleMerge()
}

func (s *Store) mergeOnce(ctx context.Context, needed func(*state) bool, threads int) error {
	s.mu.Lock()
	from, err := s.Snapshot()
	s.tail = new([]byte)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	defer from.Close()
	if !needed(&from.state) {
		return nil
	}
	base, err := from.merged(ctx, s.medium, s.serial.Add(1), LoadOptions{Memory: rewriteMemory, Threads: threads})
	if err != nil {
		return err
	}
	defer base.release()
	m := merger{successor{store: s}, replayer{editor: editor{state: newState(base)}}}
	defer m.discard()
	for range maxRounds {
		replayed, err := m.replayTail()
		if err != nil {
			return err
		}
		if replayed < lastRoundBytes {
			break
		}
	}
	return m.finish(ctx, from.base)
}

// merger brings a merged generation up to date.
type merger struct {
	successor
	replayer
}

// replayTail replays and logs the commits that have become durable since the last call, and returns their size.
func (m *merger) replayTail() (int, error) {
	m.store.mu.Lock()
	records := *m.store.tail
	*m.store.tail = nil
	m.store.mu.Unlock()
	if err := m.replay(records); err != nil {
		return 0, err
	}
	if err := m.complete(); err != nil {
		return 0, err
	}
	return len(records), m.log(records)
}

// finish takes the turn, and puts the merged generation in the place of the old one.
func (m *merger) finish(ctx context.Context, old *generation) error {
	s := m.store
	if err := s.takeTurn(ctx); err != nil {
		return err
	}
	defer s.endTurn()
	if s.drain() != nil { // Commits that failed are in neither log.
		if err := s.recover(); err != nil {
			return err
		}
	}
	if s.head.base != old {
		return errOvertaken
	}
	if _, err := m.replayTail(); err != nil {
		return err
	}
	snap := newSnapshot(&m.state, s.head.union)
	defer snap.Close()
	return m.publish(snap)
}
