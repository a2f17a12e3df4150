package weft

import (
	"context"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/store"
)

// Snapshot is a database as it was at one moment, for queries that must agree with each other. It is safe
// for concurrent use. It keeps the files of that moment on disk until it is closed.
type Snapshot struct {
	db *DB

	mu     sync.Mutex
	pinned *store.Snapshot // nil once closed
}

// Snapshot returns the database as it is now.
func (db *DB) Snapshot() (*Snapshot, error) { return db.under(context.Background()).Snapshot() }

// caller takes snapshots under a context, since in a cluster that waits for the network.
type caller struct {
	db  *DB
	ctx context.Context
}

func (db *DB) under(ctx context.Context) caller { return caller{db, ctx} }

func (c caller) Snapshot() (*Snapshot, error) {
	pinned, err := c.db.store.SnapshotContext(c.ctx)
	if err != nil {
		return nil, err
	}
	return &Snapshot{db: c.db, pinned: pinned}, nil
}

// retain returns a reference of the caller's own, which outlasts a concurrent Close.
func (s *Snapshot) retain() (*store.Snapshot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pinned == nil {
		return nil, ErrClosed
	}
	s.pinned.Retain()
	return s.pinned, nil
}

// Close releases the snapshot. Its open Rows stay usable. It may be called more than once, and returns nil.
func (s *Snapshot) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pinned != nil {
		s.pinned.Close()
		s.pinned = nil
	}
	return nil
}

// Info describes a database.
type Info struct {
	Triples           int64 // asserted statements in the default graph
	Quads             int64 // asserted statements in the named graphs
	Inferred          int64 // further statements that rules infer
	Graphs            int64 // named graphs
	Terms             int64 // in the dictionary, which most numbers and dates stay out of
	Pending           int64 // about how many changes wait to be merged into the parts
	UnionDefaultGraph bool
	Bytes             int64  // of all the parts, without the commit log
	Parts             []Part // the dictionary and the indexes
	FormatVersion     int
}

// Part is the size of one part of a database.
type Part struct {
	Name  string
	Bytes int64
}

// Info returns counts and sizes. It reads no statements but, once for a snapshot, those about equal terms.
func (s *Snapshot) Info() (Info, error) {
	pinned, err := s.retain()
	if err != nil {
		return Info{}, err
	}
	defer pinned.Close()
	var stored store.Info
	if err := batch.Guard(func() error { stored = pinned.Info(); return nil }); err != nil {
		return Info{}, err
	}
	info := Info{
		Triples: stored.Triples, Quads: stored.Quads, Inferred: stored.Inferred, Graphs: stored.Graphs, Terms: stored.Terms, Pending: stored.Pending,
		UnionDefaultGraph: pinned.UnionDefaultGraph(), FormatVersion: stored.FormatVersion,
	}
	for _, part := range stored.Parts {
		info.Parts = append(info.Parts, Part(part))
		info.Bytes += part.Bytes
	}
	return info, nil
}
