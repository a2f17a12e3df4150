// Package cache reads a cluster's files by byte range, and keeps a bounded part of them on the local disk and a
// smaller part in memory.
//
// The disk holds extents of the objects as they are, a file for each. Nothing there is synced or trusted: what is
// read is checked against the object's own checksums, and fetched again if it does not match. An object's name
// never stands for two contents, so the extents stay good over a restart.
package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/cluster/objects"
	"github.com/weft/weft/internal/store"
)

const (
	extentSize = 256 << 10
	// maxRun is the most extents that one request fetches.
	maxRun = 16
	// patience is how long a reader waits for a fetch, which may go on without it.
	patience = 10 * time.Second
)

// Cache is safe for concurrent use.
type Cache struct {
	bucket   objects.Bucket
	memory   *blob.Pool
	disk     *disk
	patience time.Duration

	open context.Context
	stop context.CancelFunc

	mu      sync.Mutex
	fetches map[extent]*fetch

	hits, misses, fetched atomic.Int64
}

// Stats describes a cache. Reads of what is in memory are not counted, as that would slow them.
type Stats struct {
	Size, Used   int64 // bytes on disk
	Hits         int64 // reads from the disk
	Misses       int64 // requests to the object store
	FetchedBytes int64
	Evictions    int64 // extents dropped from the disk
}

// Open returns a cache in a folder, which must exist and be this process's alone. It takes up what is there.
func Open(bucket objects.Bucket, dir string, diskBytes, memoryBytes int64) (*Cache, error) {
	disk, err := openDisk(dir, diskBytes)
	if err != nil {
		return nil, err
	}
	c := &Cache{bucket: bucket, memory: blob.NewPool(memoryBytes), disk: disk, patience: patience, fetches: make(map[extent]*fetch)}
	c.open, c.stop = context.WithCancel(context.Background())
	return c, nil
}

// Close ends the fetches under way, and the writing to the folder.
func (c *Cache) Close() {
	c.stop()
	c.disk.close()
}

// Stats returns the counts so far.
func (c *Cache) Stats() Stats {
	used, evictions := c.disk.usage()
	return Stats{c.disk.limit, used, c.hits.Load(), c.misses.Load(), c.fetched.Load(), evictions}
}

// File opens an object, of which it fetches only the end. A failed fetch wraps [store.ErrUnavailable].
func (c *Cache) File(name string) (*blob.File, error) {
	size, err := c.bucket.Size(c.open, name)
	if err != nil {
		return nil, Unavailable(err)
	}
	return c.memory.Open(c.bucket.URL()+"/"+name, size, source{c, name, size})
}

// Unavailable gives a failure to read an object its type.
func Unavailable(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %s", store.ErrVersionGone, err.Error())
	}
	return fmt.Errorf("%w: %s", store.ErrUnavailable, err.Error())
}

// source is the [blob.Source] of an object.
type source struct {
	*Cache
	name string
	size int64
}

func (s source) Forget(off, n int64) {
	for number := off / extentSize; number*extentSize < off+n; number++ {
		s.disk.remove(extent{s.name, number})
	}
}

func (s source) ReadAt(p []byte, off int64) error {
	for len(p) > 0 {
		e, at := extent{s.name, off / extentSize}, off%extentSize
		n := min(int64(len(p)), extentSize-at)
		if s.disk.read(e, p[:n], at) {
			s.hits.Add(1)
		} else if err := s.await(e, p[:n], at); err != nil {
			return err
		}
		p, off = p[n:], off+n
	}
	return nil
}

// fetch is a request for consecutive extents. Those who wait for it read its buffer, so they get on even if the
// disk is full, or has evicted the extents already.
type fetch struct {
	first int64
	data  []byte
	err   error
	done  chan struct{}
}

func (s source) await(e extent, p []byte, at int64) error {
	f := s.join(e)
	select {
	case <-f.done:
	case <-time.After(s.patience):
		return Unavailable(fmt.Errorf("%s/%s: no answer for %v", s.bucket.URL(), s.name, s.patience))
	}
	if f.err == nil {
		copy(p, f.data[(e.number-f.first)*extentSize+at:])
	}
	return f.err
}

// join returns the fetch that brings an extent, which it starts if need be.
func (s source) join(e extent) *fetch {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.fetches[e]; f != nil {
		return f
	}
	count := s.runFrom(e)
	f := &fetch{first: e.number, done: make(chan struct{})}
	for i := range count {
		s.fetches[e.plus(i)] = f
	}
	go func() {
		defer close(f.done)
		f.data = make([]byte, min(count*extentSize, s.size-e.number*extentSize))
		s.misses.Add(1)
		if err := s.bucket.ReadAt(s.open, s.name, f.data, e.number*extentSize); err != nil {
			f.err = Unavailable(err)
		} else {
			s.fetched.Add(int64(len(f.data)))
			for i := range count {
				s.disk.write(e.plus(i), f.data[i*extentSize:min((i+1)*extentSize, int64(len(f.data)))])
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		for i := range count {
			delete(s.fetches, e.plus(i))
		}
	}()
	return f
}

// runFrom returns how many extents to fetch at once. A scan, which has left those before in the cache, reads
// ahead by half as many, so it fetches little beyond the end of its partition.
func (s source) runFrom(e extent) int64 {
	behind := int64(0)
	for behind < 2*maxRun && s.disk.has(e.plus(-1-behind)) {
		behind++
	}
	count, most := int64(1), min(behind/2, s.disk.limit/(16*extentSize))
	for next := e.plus(1); count < most && next.number*extentSize < s.size && s.fetches[next] == nil && !s.disk.has(next); next = next.plus(1) {
		count++
	}
	return count
}
