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

// successor prepares the log that goes with a generation, and puts both in the place of the current ones.
type successor struct {
	store   *Store
	logName string
	writer  commitLog // nil while there is no log
}

func (n *successor) createLog() (err error) {
	n.logName = dataFilePrefix(n.store.serial.Add(1)) + "log-0"
	n.writer, err = n.store.medium.createLog(n.logName)
	return err
}

// log adds records that the generation lacks.
func (n *successor) log(records []byte) error {
	if len(records) == 0 {
		return nil
	}
	if n.writer == nil {
		if err := n.createLog(); err != nil {
			return err
		}
	}
	return n.writer.Append(records, nil)
}

// publish makes a snapshot current, which is its generation and what was logged. The caller has the turn, and
// has drained the commits.
func (n *successor) publish(snap *Snapshot) error {
	s := n.store
	m := s.manifest
	oldLog := m.Log
	m.Files, m.Log, m.Rules, m.UnionDefaultGraph = snap.base.names, n.logName, snap.base.rules, snap.union
	if err := s.publish(m, snap); err != nil {
		if s.inDoubt { // The files may yet be needed. The next writer to open the database will know.
			snap.base.obsolete.Store(false)
			n.logName = ""
		}
		return err
	}
	s.head.base.obsolete.Store(true)
	snap.base.obsolete.Store(false)
	s.install(snap)
	s.log, n.writer, n.logName = n.writer, s.log, oldLog
	return nil
}

// discard removes whichever log is not in use: the new one, or after publish the old.
func (n *successor) discard() {
	if n.writer != nil {
		_ = n.writer.Close()
	}
	if n.logName != "" {
		_ = n.store.medium.Remove(n.logName)
	}
}

// publish makes m the durable manifest. If that fails it puts the old one back, or else notes that either may
// be found later. The caller has the turn, and has drained the commits.
func (s *Store) publish(m manifest, snap *Snapshot) error {
	m.Generation, m.Documents = s.serial.Load(), s.documents.Load()
	if err := s.medium.publish(&m, snap); err != nil {
		s.inDoubt = s.medium.publish(&s.manifest, s.head) != nil
		return err
	}
	s.manifest, s.durableDocuments = m, m.Documents
	return nil
}

// install makes a snapshot both current and the head.
func (s *Store) install(snap *Snapshot) {
	s.setHead(snap)
	snap.Retain()
	s.current.Swap(snap).Close()
}
