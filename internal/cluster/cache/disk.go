package cache

import (
	"container/list"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// extent is extentSize bytes of an object, or fewer at its end.
type extent struct {
	object string
	number int64
}

func (e extent) plus(n int64) extent { return extent{e.object, e.number + n} }

// extentSuffix ends the name of an extent's file, and has the version of the cache's format.
const extentSuffix = ".extent1"

// disk keeps extents in a folder, and drops those that were read longest ago.
type disk struct {
	dir   string
	limit int64

	changing sync.Mutex // held while files are written or removed, and guards closed
	closed   bool

	mu        sync.Mutex
	index     map[extent]*list.Element
	order     list.List // of entries, the latest first
	used      int64
	evictions int64
}

type entry struct {
	extent
	size int64
}

// onDisk returns the space that a file takes, in whole blocks.
func onDisk(size int64) int64 { return (size + 4095) &^ 4095 }

func openDisk(dir string, limit int64) (*disk, error) {
	d := &disk{dir: dir, limit: limit, index: make(map[extent]*list.Element)}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		object, rest, _ := strings.Cut(file.Name(), ".")
		digits, ours := strings.CutSuffix(rest, extentSuffix)
		number, err := strconv.ParseInt(digits, 10, 64)
		if !ours || err != nil {
			continue
		}
		if info, err := file.Info(); err == nil {
			d.makeRoom(onDisk(info.Size()))
			d.add(extent{object, number}, onDisk(info.Size()))
		}
	}
	return d, nil
}

func (d *disk) path(e extent) string {
	return filepath.Join(d.dir, fmt.Sprintf("%s.%d%s", e.object, e.number, extentSuffix))
}

func (d *disk) close() {
	d.changing.Lock()
	defer d.changing.Unlock()
	d.closed = true
}

func (d *disk) usage() (used, evictions int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.used, d.evictions
}

func (d *disk) has(e extent) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.index[e] != nil
}

// read fills p from an extent, and reports whether it could.
func (d *disk) read(e extent, p []byte, at int64) bool {
	d.mu.Lock()
	place := d.index[e]
	if place != nil {
		d.order.MoveToFront(place)
	}
	d.mu.Unlock()
	if place == nil {
		return false
	}
	file, err := os.Open(d.path(e))
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = file.ReadAt(p, at)
	return err == nil
}

// write does its best: without the disk, reads are slower and no less right.
func (d *disk) write(e extent, data []byte) {
	d.changing.Lock()
	defer d.changing.Unlock()
	if d.closed {
		return
	}
	size := onDisk(int64(len(data)))
	d.drop(e)
	d.makeRoom(size)
	if err := os.WriteFile(d.path(e), data, 0o600); err != nil {
		_ = os.Remove(d.path(e))
		return
	}
	d.add(e, size)
}

func (d *disk) remove(e extent) {
	d.changing.Lock()
	defer d.changing.Unlock()
	if !d.closed {
		d.drop(e)
	}
}

func (d *disk) add(e extent, size int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.index[e] = d.order.PushFront(entry{e, size})
	d.used += size
}

func (d *disk) drop(e extent) {
	d.mu.Lock()
	place := d.index[e]
	if place != nil {
		d.used -= d.order.Remove(place).(entry).size
		delete(d.index, e)
	}
	d.mu.Unlock()
	if place != nil {
		_ = os.Remove(d.path(e))
	}
}

func (d *disk) makeRoom(size int64) {
	for {
		d.mu.Lock()
		oldest := d.order.Back()
		if oldest == nil || d.used+size <= d.limit {
			d.mu.Unlock()
			return
		}
		d.evictions++
		d.mu.Unlock()
		d.drop(oldest.Value.(entry).extent)
	}
}
