package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/vfs"
	"github.com/weft/weft/internal/wal"
)

// The names in a database folder, besides those of data files. Nothing with another name is ever written or removed.
const (
	manifestName = "weft.manifest"
	draftName    = "weft.manifest.new"
	lockName     = "weft.lock"
	holderName   = "weft.holder" // apart from the lock, since Windows lets nobody read a locked file
)

var dataFileName = regexp.MustCompile(`^weft-\d+-[a-z]+-\d+$`)

// dataFilePrefix starts the names of the files that have a serial number.
func dataFilePrefix(serial uint64) string { return fmt.Sprintf("weft-%06d-", serial) }

// folder is the medium of a database on disk.
type folder struct {
	blob.FS
	disk vfs.FS
	dir  string

	mu     sync.Mutex
	unlock func() error // nil unless this process is the writer
}

func newFolder(disk vfs.FS, dir string) *folder {
	return &folder{FS: blob.Dir(disk, dir), disk: disk, dir: dir}
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

// readManifest fails with an error that wraps ErrNoDatabase if there is none.
func (f *folder) readManifest() (manifest, error) {
	text, err := f.disk.ReadFile(f.path(manifestName))
	if err == nil {
		return decodeManifest(f.path(manifestName), text)
	}
	switch isDir, statErr := f.disk.IsDir(f.dir); {
	case errors.Is(statErr, fs.ErrNotExist):
		err = fmt.Errorf("%w at %s: %w", ErrNoDatabase, f.dir, fs.ErrNotExist)
	case statErr == nil && !isDir:
		err = fmt.Errorf("%w at %s: it is a file, and a database is a folder", ErrNoDatabase, f.dir)
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("%w at %s: the folder has no %s", ErrNoDatabase, f.dir, manifestName)
	}
	return manifest{}, err
}

// prepare makes sure that the folder exists, and holds either a database or nothing that a new one would be
// mixed up with. Hidden files, what a file system puts in its root, and a server's other databases are let be.
func (f *folder) prepare() error {
	if err := f.disk.MkdirAll(f.dir); err != nil {
		return fmt.Errorf("cannot create a database at %s: %w", f.dir, err)
	}
	names, err := f.disk.List(f.dir)
	if err != nil || slices.Contains(names, manifestName) {
		return err
	}
	for _, name := range names {
		if name[0] != '.' && !slices.Contains([]string{draftName, lockName, holderName, "lost+found", "namespaces"}, name) {
			return fmt.Errorf("%w at %s, and a new one needs an empty folder: it holds %q", ErrNoDatabase, f.dir, name)
		}
	}
	_ = f.disk.SyncDir(filepath.Dir(f.dir)) // The parent need not be readable.
	return nil
}

// acquire makes this process the one writer.
func (f *folder) acquire() (err error) {
	if f.unlock, err = f.disk.TryLock(f.path(lockName)); err != nil {
		return fmt.Errorf("cannot lock %s: %w", f.dir, err)
	}
	if f.unlock == nil {
		holder, _ := f.disk.ReadFile(f.path(holderName))
		if line := strings.TrimSpace(string(holder)); line != "" {
			return fmt.Errorf("%s: %w: %q", f.dir, ErrLocked, line)
		}
		return fmt.Errorf("%s: %w", f.dir, ErrLocked)
	}
	// The note is a courtesy. A full disk must not keep the database from being opened and cleaned up.
	if note, err := f.replace(holderName); err == nil {
		host, _ := os.Hostname()
		program, _ := os.Executable()
		_, _ = fmt.Fprintf(note, "%s, process %d on %s\n", filepath.Base(program), os.Getpid(), host)
		_ = note.Close()
	}
	return nil
}

// replace creates a file in the place of any that has its name.
func (f *folder) replace(name string) (vfs.File, error) {
	_ = f.Remove(name)
	return f.disk.Create(f.path(name))
}

func (f *folder) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	unlock := f.unlock
	if f.unlock = nil; unlock == nil {
		return nil
	}
	_ = f.FS.Remove(holderName)
	return unlock()
}

// Remove refuses once the folder is closed. A snapshot can outlive that, and its names may by then be another
// writer's.
func (f *folder) Remove(name string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unlock == nil {
		return ErrClosed
	}
	return f.FS.Remove(name)
}

// removeLeftovers removes what a crashed writer left: the draft, and data files that the manifest does not
// list. It returns the highest serial number among those that it could not remove.
func (f *folder) removeLeftovers(m *manifest) (stuck uint64) {
	_ = f.Remove(draftName)
	live := append(slices.Collect(m.allFiles), textFileName(m.Files))
	names, _ := f.disk.List(f.dir)
	for _, name := range names {
		if dataFileName.MatchString(name) && !slices.Contains(live, name) && f.Remove(name) != nil {
			var serial uint64
			_, _ = fmt.Sscanf(name, "weft-%d-", &serial)
			stuck = max(stuck, serial)
		}
	}
	return stuck
}

func (f *folder) scratch() blob.FS { return blob.Scratch(f.disk, f.dir) }

func (f *folder) createLog(name string) (commitLog, error) {
	log, err := wal.Create(f.disk, f.path(name))
	if err != nil {
		return nil, err
	}
	return fileLog{log}, nil
}

type fileLog struct{ *wal.Writer }

func (l fileLog) Append(records []byte, _ *Snapshot) error { return l.Writer.Append(records) }

func (f *folder) textFolder() *folder { return f }

func (f *folder) publish(m *manifest, _ *Snapshot) error {
	draft, err := f.replace(draftName)
	if err != nil {
		return err
	}
	_, err = draft.Write(m.encode())
	// The names of the data files must be durable before a manifest that lists them can be.
	if err = errors.Join(err, draft.Sync(), draft.Close(), f.disk.SyncDir(f.dir)); err == nil {
		err = f.disk.Rename(f.path(draftName), f.path(manifestName))
	}
	if err != nil {
		_ = f.Remove(draftName)
		return err
	}
	return f.disk.SyncDir(f.dir)
}
