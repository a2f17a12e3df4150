package store

import (
	"context"
	"sync"

	"github.com/weft/weft/internal/blob"
)

// Leadership is the time in which a shared database can be changed through this node.
type Leadership struct{ writer *Store }

// Lead catches up with the start of a term, and lets the store be changed. The leadership before must be closed.
func (s *Store) Lead(ctx context.Context, term Term) (*Leadership, error) {
	f := s.follower
	start, serial := term.Start()
	if err := f.reach(ctx, start); err != nil {
		return nil, err
	}
	if err := s.acquire(ctx, f.turn); err != nil {
		return nil, err
	}
	defer func() { <-f.turn }()
	current := s.current.Load()
	published := current.published.Load()
	if published.version != start {
		return nil, ErrNotWriter
	}
	own := current.fork()
	head := newSnapshot(&own, current.union)
	head.published.Store(published)
	f.install(head)
	f.ownsTerms = false

	m := &termMedium{sharedFiles: f.files, follower: f, term: term, logs: make(map[string]*termLog)}
	m.writer = newStore(s.open, m, manifest{Generation: serial, Documents: published.documents, UnionDefaultGraph: head.union}, head)
	m.writer.limits, m.writer.onMergeError = s.limits, s.onMergeError
	f.mu.Lock()
	f.writer = m.writer
	f.mu.Unlock()
	m.writer.scheduleMerge()
	return &Leadership{m.writer}, nil
}

// Ended is closed when changes are no longer possible.
func (l *Leadership) Ended() <-chan struct{} { return l.writer.open.Done() }

// End fails the changes that are under way, but for a commit that is being published.
func (l *Leadership) End() { l.writer.stop(ErrNotWriter) }

// Close ends the leadership, and waits for an open transaction to end.
func (l *Leadership) Close() {
	l.End()
	_ = l.writer.Close() // It has no file to close.
}

// writable returns the store that takes changes. For a shared database that is the term's, once it is known to have
// every acknowledged commit: a transaction that changes nothing is not fenced, and must not read a stale state.
func (s *Store) writable(ctx context.Context) (*Store, error) {
	f := s.follower
	if f == nil {
		return s, nil
	}
	f.mu.Lock()
	writer := f.writer
	f.mu.Unlock()
	if writer == nil {
		return nil, ErrNotWriter
	}
	if err := context.Cause(writer.open); err != nil {
		return nil, err
	}
	if err := f.refresh(ctx); err != nil {
		return nil, err
	}
	return writer, context.Cause(writer.open)
}

// termMedium is the medium of a term's store.
type termMedium struct {
	sharedFiles
	follower *follower
	term     Term
	writer   *Store

	mu   sync.Mutex
	logs map[string]*termLog
}

// termLog holds the records that a new generation lacks until that is published, and then passes on each group.
type termLog struct {
	medium *termMedium
	name   string
	held   []byte
}

func (m *termMedium) Create(name string) (*blob.Writer, error) { return m.term.Create(name) }
func (m *termMedium) Remove(name string) error                 { return m.term.Remove(name) }
func (m *termMedium) scratch() blob.FS                         { return m.local.scratch() }
func (m *termMedium) close() error                             { return nil }

func (m *termMedium) createLog(name string) (commitLog, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.logs[name] = &termLog{medium: m, name: name}
	return m.logs[name], nil
}

func (l *termLog) Append(records []byte, last *Snapshot) error {
	if last == nil {
		l.held = append(l.held, records...)
		return nil
	}
	return l.medium.commit(nil, last, records)
}

func (l *termLog) Close() error {
	l.medium.mu.Lock()
	defer l.medium.mu.Unlock()
	delete(l.medium.logs, l.name)
	return nil
}

func (m *termMedium) publish(listing *manifest, snap *Snapshot) error {
	var records []byte
	m.mu.Lock()
	if log := m.logs[listing.Log]; log != nil {
		records, log.held = log.held, nil
	}
	m.mu.Unlock()
	return m.commit(listing, snap, records)
}

// commit publishes a snapshot and makes it the follower's. It has the follower's turn meanwhile, so a reader who hears
// of the commit first waits for it here. The manifest is needed if the generation is new.
func (m *termMedium) commit(listing *manifest, snap *Snapshot, records []byte) error {
	f, w := m.follower, m.writer
	if err := w.acquire(context.Background(), f.turn); err != nil {
		return err
	}
	defer func() { <-f.turn }()
	if err := context.Cause(w.open); err != nil {
		return err
	}
	current := f.store.current.Load()
	if snap == current {
		return nil
	}
	v, known := current.published.Load().version, current.added.Len()
	replaces := snap.base != current.base
	if v.Commit++; replaces {
		v, known = Version{Generation: v.Generation + 1}, snap.base.unsorted
	}
	e := newEntry(v, snap, known, records)
	e.documents = w.documents.Load()
	var err error
	if replaces {
		files := manifest{Generation: listing.Generation, Files: listing.Files, Rules: listing.Rules}
		snap.base.serial = files.Generation
		snap.base.unpin, err = m.term.Replace(v, files.encode(), e.encode())
	} else {
		err = m.term.Append(v, e.encode())
	}
	if err != nil {
		w.stop(ErrNotWriter)
		return err
	}
	snap.published.Store(&publication{v, e.documents})
	f.install(snap)
	return nil
}
