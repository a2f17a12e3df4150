package store

import (
	"context"
	"time"

	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/vfs"
)

// Shared is where a cluster keeps a database. Each generation there is a manifest, its files, and a log of
// numbered entries. Its methods return in bounded time, and their failures wrap [ErrUnavailable].
type Shared interface {
	// Head returns the latest version, as of some moment during the call.
	Head(ctx context.Context) (Version, error)
	// Pin keeps a generation until unpin is called, and returns its manifest. Generation 0 has none.
	Pin(ctx context.Context, generation uint64) (manifest []byte, unpin func(), err error)
	// Entries returns the entries of a generation from a commit up to a version.
	Entries(ctx context.Context, from uint64, to Version) ([][]byte, error)
	Open(name string) (*blob.File, error)
}

// EntriesAtOnce divides the log for [Shared.Entries]: no call asks for entries beyond the next multiple of it.
const EntriesAtOnce = 256

// Term is one node's time as the writer. It ends with the first failure to publish, which wraps [ErrUnavailable]
// if nothing was published, and otherwise [ErrOutcomeUnknown].
type Term interface {
	// Start returns the version that the term follows, and a serial number above which the next 2^31 are its own.
	Start() (Version, uint64)
	// Create starts a file, which is kept until it is published or removed.
	Create(name string) (*blob.Writer, error)
	// Remove lets go of a file, unless it was published.
	Remove(name string) error
	// Append publishes the next commit.
	Append(v Version, entry []byte) error
	// Replace publishes and pins the next generation, with its first commit.
	Replace(v Version, manifest, entry []byte) (unpin func(), err error)
}

// SharedOptions say how to open a shared database.
type SharedOptions struct {
	// Scratch is a folder for temporary files that is this process's alone.
	Scratch string
	// Linger is how long a snapshot that is not in use is kept for [Store.At].
	Linger time.Duration
	// MergeAfter is the least pause in the writes after which a small backlog is merged.
	MergeAfter   time.Duration
	OnMergeError func(error)
}

// OpenShared opens a database that a cluster shares. Its snapshots have every commit that any node has
// acknowledged. It can be changed only during a term; see [Store.Lead].
func OpenShared(ctx context.Context, shared Shared, opts SharedOptions) (*Store, error) {
	s := &Store{limits: defaultLimits, onMergeError: opts.OnMergeError}
	s.limits.quiet = opts.MergeAfter
	s.open, s.stop = context.WithCancelCause(context.Background())
	s.follower = &follower{
		store: s, files: sharedFiles{shared, newFolder(vfs.OS{}, opts.Scratch)}, turn: make(chan struct{}, 1),
		recent: newRecentSnapshots(s.open, opts.Linger),
	}
	if err := s.follower.refresh(ctx); err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// Latest returns the version that this node has reached, without asking whether there is a later one.
func (s *Store) Latest() Version {
	v, _ := s.follower.reached()
	return v
}

// ListedFiles returns the names of the files that a manifest lists, given its own name for errors.
func ListedFiles(name string, text []byte) (names []string, err error) {
	m, err := decodeManifest(name, text)
	for name := range m.allFiles {
		names = append(names, name)
	}
	return names, err
}

// sharedFiles are those of a shared database, as a node that does not write sees them.
type sharedFiles struct {
	Shared
	local *folder
}

func (sharedFiles) Create(string) (*blob.Writer, error) { return nil, ErrNotWriter }
func (sharedFiles) Remove(string) error                 { return nil }
func (f sharedFiles) textFolder() *folder               { return f.local }
