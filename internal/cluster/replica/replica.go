// Package replica is a process's share of a cluster's database: a [store.Store] whose files and log are objects, and
// whose commits become visible through the catalog.
//
// Every replica follows the log. One at a time is the writer, and it also collects the objects that nothing needs.
package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft/internal/cluster/cache"
	"github.com/weft/weft/internal/cluster/catalog"
	"github.com/weft/weft/internal/cluster/objects"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/vfs"
)

// Limits of the cache.
const (
	DefaultCacheSize = 10 << 30
	MinCacheSize     = 1 << 20
)

// Config describes a replica. The sizes and times have defaults.
type Config struct {
	// Etcd comes from [catalog.Connect], and stays the caller's to close.
	Etcd    *clientv3.Client
	Objects objects.Bucket

	// CacheDir holds the cache and temporary files. One process at a time may use it.
	CacheDir string
	// CacheSize bounds the cache on disk, and CacheMemory the part of it that is in memory as well. That is by default
	// an eighth of the machine's.
	CacheSize, CacheMemory int64

	// Address is what others know the replica by while it is the writer. Without one it does not stand for that.
	Address string
	// Seize makes the replica the writer at once, in the place of any node, until it is closed.
	Seize  bool
	Logger *slog.Logger

	// Lease is how long a process that has fallen silent stays the writer, and how long a call waits for etcd.
	Lease time.Duration
	// Grace is how long a generation is kept after its last pin, which may have gone with a lease.
	Grace time.Duration
	// MergeAfter is the least pause in the writes after which a small backlog is merged. It is longer than on one
	// machine, since a merge empties every node's cache.
	MergeAfter time.Duration
}

func (c Config) withDefaults() (Config, error) {
	c.CacheSize, c.Logger = cmp.Or(c.CacheSize, DefaultCacheSize), cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	c.Lease, c.Grace, c.MergeAfter = cmp.Or(c.Lease, 5*time.Second), cmp.Or(c.Grace, time.Minute), cmp.Or(c.MergeAfter, 30*time.Second)
	switch {
	case c.CacheDir == "":
		return c, errors.New("the cache needs a folder")
	case c.CacheSize < MinCacheSize:
		return c, errors.New("the cache needs at least 1MiB")
	case c.CacheMemory == 0:
		available, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
		if err != nil {
			return c, fmt.Errorf("cannot tell how much memory there is: %w", err)
		}
		c.CacheMemory = int64(available / 8)
	}
	c.CacheMemory = min(c.CacheMemory, c.CacheSize)
	return c, nil
}

// Replica is safe for concurrent use.
type Replica struct {
	config  Config
	catalog *catalog.Catalog
	cache   *cache.Cache
	store   *store.Store
	names   names
	scratch string
	unlock  func() error

	open    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	closed  sync.Once
	wake    chan struct{} // has a token if the writer's place needs a look

	mu        sync.Mutex
	head      catalog.Generation // the latest that was read
	candidate bool
	writer    string        // another's address, if it is known
	term      *term         // this process's latest, until it is closed
	changed   chan struct{} // closed when the writer or the term changes
}

// Open joins the database of a catalog, and creates it if there is none. If nobody is the writer, a replica that has an
// address is on return.
func Open(ctx context.Context, config Config) (_ *Replica, err error) {
	if config, err = config.withDefaults(); err != nil {
		return nil, err
	}
	r := &Replica{config: config, candidate: config.Address != "" && !config.Seize, wake: make(chan struct{}, 1), changed: make(chan struct{})}
	r.open, r.stop = context.WithCancel(context.Background())
	r.catalog = catalog.Open(config.Etcd, config.Lease)
	defer func() {
		if err != nil {
			_ = r.Close()
		}
	}()
	if err := r.openCache(); err != nil {
		return nil, fmt.Errorf("the cache at %s: %w", config.CacheDir, err)
	}
	if r.names, err = findDatabase(ctx, r.catalog, config.Objects); err != nil {
		return nil, err
	}
	r.store, err = store.OpenShared(ctx, shared{r}, store.SharedOptions{
		Scratch: r.scratch, Linger: min(config.Grace, 5*time.Second), MergeAfter: config.MergeAfter,
		OnMergeError: func(err error) { config.Logger.Error("a merge failed, and will be tried again", "error", err) },
	})
	if err != nil {
		return nil, err
	}
	if config.Seize {
		err = r.seize(ctx)
	} else {
		err = r.govern(ctx)
	}
	if err != nil {
		return nil, err
	}
	head, writer := r.catalog.Changes()
	r.running.Go(func() { r.repeat("cannot follow the log", head, nil, r.follow) })
	r.running.Go(func() { r.repeat("cannot tell who writes, or take that over", writer, r.wake, r.govern) })
	return r, nil
}

func (r *Replica) openCache() (err error) {
	dir := r.config.CacheDir
	extents := filepath.Join(dir, "weft-extents")
	r.scratch = filepath.Join(dir, "weft-scratch")
	if err := os.MkdirAll(extents, 0o777); err != nil {
		return err
	}
	if r.unlock, err = (vfs.OS{}).TryLock(filepath.Join(dir, "weft-cache.lock")); r.unlock == nil {
		return cmp.Or(err, errors.New("another process is using it"))
	}
	if err := errors.Join(os.RemoveAll(r.scratch), os.Mkdir(r.scratch, 0o700)); err != nil {
		return err
	}
	r.cache, err = cache.Open(r.config.Objects, extents, r.config.CacheSize, r.config.CacheMemory)
	return err
}

// pollTime is how often the catalog is read when no change is heard of.
const pollTime = time.Second

// repeat does some work at each hint and every so often, and logs the first of a run of failures.
func (r *Replica) repeat(failure string, hint, otherHint <-chan struct{}, work func(context.Context) error) {
	for failing := false; ; {
		select {
		case <-hint:
		case <-otherHint:
		case <-time.After(pollTime):
		case <-r.open.Done():
			return
		}
		err := work(r.open)
		if err != nil && !failing && r.open.Err() == nil && !errors.Is(err, store.ErrClosed) {
			r.config.Logger.Warn(failure, "error", err)
		}
		failing = err != nil
	}
}

// follow keeps up with the log, so that a read seldom has to, and lets go of replaced generations.
func (r *Replica) follow(ctx context.Context) error {
	if r.Status().IsWriter {
		return nil
	}
	snap, err := r.store.SnapshotContext(ctx)
	if err == nil {
		snap.Close()
	}
	return err
}

// Store returns the database.
func (r *Replica) Store() *store.Store { return r.store }

// Status describes a replica.
type Status struct {
	Version  store.Version // that it has reached
	IsWriter bool
	Cache    cache.Stats
}

// Status asks nobody.
func (r *Replica) Status() Status {
	_, self, _ := r.currentWriter()
	return Status{r.store.Latest(), self, r.cache.Stats()}
}

// Close closes the store, waits for an open transaction to end, and gives up the writer's place and the pins.
func (r *Replica) Close() (err error) {
	r.closed.Do(func() {
		if r.stop(); r.cache != nil {
			r.cache.Close()
		}
		if r.store != nil {
			err = r.store.Close()
		}
		r.running.Wait()
		if r.catalog.Close(); r.unlock != nil {
			err = errors.Join(err, r.unlock())
		}
	})
	return err
}

// Publish copies a database folder into a cluster, whose nodes may be running. They take no writes meanwhile. Unless
// replace is set, a cluster that is not empty gives an error that wraps [fs.ErrExist].
func Publish(ctx context.Context, config Config, dir string, replace bool) error {
	source, err := store.Open(dir, store.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer source.Close()
	config.Address, config.Seize = "", false
	r, err := Open(ctx, config)
	if err != nil {
		return err
	}
	defer r.Close()
	if !replace { // A first look leaves the writer alone.
		snap, err := r.store.SnapshotContext(ctx)
		if err != nil {
			return err
		}
		defer snap.Close()
		if err := snap.CheckEmpty(); err != nil {
			return err
		}
	}
	if err := r.seize(ctx); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, r.stop)()
	return r.store.Adopt(ctx, source, replace)
}
