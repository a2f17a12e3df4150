package store

import (
	"bytes"
	"context"
	"errors"
	"io/fs"

	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/vfs"
	"github.com/weft/weft/internal/wal"
)

// Open opens the database in a folder.
func Open(dir string, opts Options) (*Store, error) {
	return open(newFolder(vfs.OS{}, dir), opts, defaultLimits)
}

func open(f *folder, opts Options, limits limits) (*Store, error) {
	if opts.ReadOnly {
		return openForReading(f)
	}
	s, err := openForWriting(f, opts.Create)
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	s.limits, s.onMergeError = limits, opts.OnMergeError
	s.scheduleMerge()
	return s, nil
}

// OpenMemory returns an empty database that lives on the heap.
func OpenMemory() *Store {
	memory := inMemory{blob.Memory()}
	base, _ := openGeneration(memory, nil) // With no files, nothing can fail.
	defer base.release()
	empty := newState(base)
	return newStore(context.Background(), memory, manifest{}, newSnapshot(&empty, false))
}

// newStore returns a store that takes over a reference to its first snapshot, and refuses changes once ctx ends.
func newStore(ctx context.Context, medium medium, m manifest, head *Snapshot) *Store {
	s := &Store{
		medium: medium, limits: defaultLimits, manifest: m, head: head,
		durableDocuments: m.Documents, turn: make(chan struct{}, 1), merging: make(chan struct{}, 1),
	}
	s.open, s.stop = context.WithCancelCause(ctx)
	s.serial.Store(m.Generation)
	s.documents.Store(s.durableDocuments)
	s.head.Retain()
	s.current.Store(s.head)
	return s
}

// openForReading starts again if a writer replaces the generation, and removes its files, midway.
func openForReading(f *folder) (*Store, error) {
	m, err := f.readManifest()
	if err != nil {
		return nil, err
	}
	for {
		s, _, err := f.recover(m)
		if err == nil {
			s.readOnly = true
			return s, nil
		}
		latest, readErr := f.readManifest()
		if !errors.Is(err, fs.ErrNotExist) || readErr != nil || bytes.Equal(latest.encode(), m.encode()) {
			return nil, err
		}
		m = latest
	}
}

func openForWriting(f *folder, create bool) (*Store, error) {
	// A first look, without the lock, keeps the lock file out of folders that are not ours.
	_, err := f.readManifest()
	if create && errors.Is(err, ErrNoDatabase) {
		err = f.prepare()
	}
	if err != nil {
		return nil, err
	}
	if err := f.acquire(); err != nil {
		return nil, err
	}
	m, err := f.readManifest()
	if create && errors.Is(err, ErrNoDatabase) {
		err = f.publish(&m, nil)
	} else if err == nil {
		err = f.disk.SyncDir(f.dir) // A writer may have been killed between renaming the manifest and syncing that.
	}
	if err != nil {
		return nil, err
	}
	s, logged, err := f.recover(m)
	if err != nil {
		return nil, err
	}
	s.serial.Store(max(m.Generation, f.removeLeftovers(&m)))
	if m.Log != "" {
		log, err := wal.Resume(f.disk, f.path(m.Log), logged)
		if err != nil {
			s.head.Close()
			s.current.Load().Close()
			return nil, err
		}
		s.log = fileLog{log}
	}
	return s, nil
}

// recover opens the files of a manifest, and replays its log. It writes nothing.
func (f *folder) recover(m manifest) (s *Store, logged wal.Contents, err error) {
	base, err := openGeneration(f, m.Files)
	if err != nil {
		return nil, logged, err
	}
	defer base.release()
	if base.rules = m.Rules; m.Log != "" {
		if logged, err = wal.Read(f.disk, f.path(m.Log)); err != nil {
			return nil, logged, err
		}
	}
	e := &replayer{editor: editor{state: newState(base)}}
	for _, frame := range logged.Frames {
		if err = e.replay(frame.Payload); errors.Is(err, errRecord) {
			err = &blob.CorruptError{Name: f.path(m.Log), Offset: frame.Offset, Reason: err.Error()}
		}
		if err != nil {
			return nil, logged, err
		}
	}
	if err := e.complete(); err != nil {
		return nil, logged, err
	}
	base.inherited, m.Documents = e.work, max(m.Documents, e.documents)
	return newStore(context.Background(), f, m, newSnapshot(&e.state, m.UnionDefaultGraph)), logged, nil
}
