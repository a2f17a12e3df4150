package store

import (
	"context"
	"fmt"
)

// A commit has two steps. With the turn, it becomes the head and joins the group that is filling. Without it,
// it waits for that group's frame to be synced. The first commit of a group leads it: once the group before is
// done, it closes the group, writes it, and makes its last state current. So there is one write and one sync in
// flight, and all who commit meanwhile share the next.
//
// A state builds on the one before it. So when a group fails, those behind it fail too, and the next writer
// starts again from the current state.
type group struct {
	records []byte
	last    *Snapshot
	done    chan struct{}
	err     error
}

// ticket is a commit's place in a group. The zero ticket has nothing to wait for.
type ticket struct {
	group    *group
	leads    bool
	previous *group // of a leader
}

// takeTurn waits until the caller is the one writer, and recovers from the failures of earlier ones.
func (s *Store) takeTurn(ctx context.Context) error {
	if s.readOnly {
		return ErrReadOnly
	}
	if err := s.acquire(ctx, s.turn); err != nil {
		return err
	}
	if err := s.recover(); err != nil {
		<-s.turn
		return err
	}
	return nil
}

func (s *Store) endTurn() {
	s.scheduleMerge()
	<-s.turn
}

// acquire puts a token in a channel that has room for one.
func (s *Store) acquire(ctx context.Context, lock chan struct{}) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case lock <- struct{}{}:
		return nil
	case <-s.open.Done():
		return context.Cause(s.open)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Store) recover() error {
	s.mu.Lock()
	failed := s.failure != nil
	s.mu.Unlock()
	if failed {
		_ = s.drain()
		s.setHead(s.current.Load())
		s.mu.Lock()
		s.failure, s.lastGroup = nil, nil
		s.mu.Unlock()
	}
	if s.inDoubt { // Nothing may go into a log that the durable manifest might not list.
		if err := s.medium.publish(&s.manifest, s.head); err != nil {
			return err
		}
		s.inDoubt = false
	}
	return nil
}

// drain waits for the commits that are not yet durable. If they all become so, the head is current.
// The caller has the turn.
func (s *Store) drain() error { return s.await(ticket{group: s.lastGroup}) }

func (s *Store) setHead(snap *Snapshot) {
	snap.Retain()
	s.head.Close()
	s.head = snap
}

// enqueue makes a snapshot the head, given the records that lead to it. The caller has the turn, and must await
// the ticket.
func (s *Store) enqueue(snap *Snapshot, records []byte) (ticket, error) {
	if len(records) == 0 {
		return ticket{group: s.lastGroup}, nil
	}
	if s.log == nil {
		if err := s.startLog(); err != nil {
			return ticket{}, err
		}
	}
	s.setHead(snap)
	snap.Retain()

	s.mu.Lock()
	defer s.mu.Unlock()
	t := ticket{group: s.filling}
	if t.group == nil {
		t = ticket{&group{records: records, done: make(chan struct{})}, true, s.lastGroup}
		s.filling, s.lastGroup = t.group, t.group
	} else {
		t.group.last.Close()
		t.group.records = append(t.group.records, records...)
	}
	t.group.last = snap
	return t, nil
}

// startLog gives the generation a log. One that is never changed needs none.
func (s *Store) startLog() error {
	next := successor{store: s}
	defer next.discard()
	if err := next.createLog(); err != nil {
		return err
	}
	return next.publish(s.head)
}

func (s *Store) await(t ticket) error {
	if t.group == nil {
		return nil
	}
	if t.leads {
		if t.previous != nil {
			<-t.previous.done
		}
		s.lead(t.group)
	}
	<-t.group.done
	return t.group.err
}

func (s *Store) lead(g *group) {
	defer close(g.done)
	s.mu.Lock()
	s.filling, g.err = nil, s.failure
	s.mu.Unlock()
	if g.err == nil {
		g.err = s.appendToLog(g.records, g.last)
	}

	s.mu.Lock()
	unused := g.last
	if s.failure = g.err; g.err == nil {
		unused = s.current.Swap(g.last)
		if s.tail != nil {
			*s.tail = append(*s.tail, g.records...)
		}
	}
	s.mu.Unlock()
	g.records, g.last = nil, nil
	unused.Close()
	s.scheduleMerge()
}

func (s *Store) appendToLog(records []byte, last *Snapshot) error {
	documents := s.documents.Load()
	if documents > s.durableDocuments {
		records = documentsRecord(documents).appendTo(records)
	}
	if err := s.log.Append(records, last); err != nil {
		return fmt.Errorf("cannot commit: %w", err)
	}
	s.durableDocuments = documents
	return nil
}
