package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/weft/weft/internal/vfs"
)

// Backup writes the current state to a folder that is missing or empty, while commits go on. The backup is a
// database with nothing pending. Its manifest comes last, so one that was cut short cannot be opened.
func (s *Store) Backup(ctx context.Context, dest string) error {
	return s.backUp(ctx, newFolder(vfs.OS{}, dest))
}

// Restore checks a backup and copies it to a folder that is missing or empty.
func Restore(ctx context.Context, backup, dir string) error {
	dest := newFolder(vfs.OS{}, dir)
	if err := dest.checkVacant(); err != nil {
		return err
	}
	s, err := Open(backup, Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.Check(ctx); err != nil {
		return err
	}
	return s.backUp(ctx, dest)
}

// checkVacant returns an error that wraps [fs.ErrExist] if the folder has a database, even a damaged one.
func (f *folder) checkVacant() error {
	if _, err := f.disk.IsDir(f.path(manifestName)); err == nil {
		return fmt.Errorf("%s holds a database, which will not be overwritten: %w", f.dir, fs.ErrExist)
	}
	return nil
}

func (s *Store) backUp(ctx context.Context, dest *folder) (err error) {
	snap, err := s.SnapshotContext(ctx)
	if err != nil {
		return err
	}
	defer snap.Close()
	if err := errors.Join(dest.checkVacant(), dest.prepare()); err != nil {
		return err
	}
	if err := dest.acquire(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dest.close()) }()
	if err := dest.checkVacant(); err != nil { // Another process may have been quicker.
		return err
	}
	m := manifest{Generation: s.serial.Load() + 1, Documents: s.documents.Load(), UnionDefaultGraph: snap.union, Rules: snap.base.rules}
	if m.Files, err = snap.copyTo(ctx, dest, m.Generation); err == nil {
		err = dest.publish(&m, nil)
	}
	if err != nil {
		// The files may go only once it is certain that no manifest lists them.
		removed := dest.Remove(manifestName)
		if (removed == nil || errors.Is(removed, fs.ErrNotExist)) && dest.disk.SyncDir(dest.dir) == nil {
			dest.removeLeftovers(&manifest{})
		}
	}
	return err
}

// copyTo writes the files of a generation that holds the state, and returns their names, also after a failure.
func (s *state) copyTo(ctx context.Context, dest medium, serial uint64) (map[string][]string, error) {
	if s.work > 0 {
		merged, err := s.merged(ctx, dest, serial, LoadOptions{Memory: rewriteMemory})
		if err != nil {
			return nil, err
		}
		defer merged.release()
		merged.obsolete.Store(false)
		return merged.names, nil
	}
	return s.base.copyParts(ctx, slices.Sorted(maps.Keys(s.base.files)), dest, dataFilePrefix(serial))
}
