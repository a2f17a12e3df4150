package blob

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
)

// Source is the bytes of a file that is not mapped, perhaps by way of a cache.
type Source interface {
	// ReadAt fills p.
	ReadAt(p []byte, off int64) error
	// Forget has a range read from its origin the next time.
	Forget(off, n int64)
}

// paged reads a file a chunk at a time, into pages on the heap. A page never changes, and evicting it only drops
// a pointer, so the slices that readers hold stay valid with no count of references.
type paged struct {
	source Source
	pool   *Pool
	slots  []slot                   // by chunk, and one for the end
	sums   []atomic.Pointer[[]byte] // in runs of sumsPerRun
}

type slot struct {
	page atomic.Pointer[[chunkSize]byte]
	// seam has the bytes on both sides of the page's end, so that most reads across it copy nothing.
	seam atomic.Pointer[[2 * seamReach]byte]
	used atomic.Bool
}

const (
	seamReach  = 4 << 10
	sumsPerRun = 512
)

// Open returns a file of some size that is read from a source on demand, into the pool's memory. If the source
// fails, [File.Bytes] aborts with its error.
func (p *Pool) Open(name string, size int64, source Source) (*File, error) {
	f := &File{name: name, size: size}
	footer := make([]byte, min(size, footerSize))
	err := recheck(
		func() error { return source.ReadAt(footer, size-int64(len(footer))) },
		func() error { return f.readFooter(footer) },
		func() { source.Forget(size-int64(len(footer)), footerSize) })
	if err != nil {
		return nil, err
	}
	chunks := chunkCount(f.length)
	pages := &paged{source, p, make([]slot, chunks+1), make([]atomic.Pointer[[]byte], chunks/sumsPerRun+1)}
	f.paged, f.release = pages, pages.release
	return f, nil
}

// recheck reads and checks something. It tries twice, since the damage may be only in a cache.
func recheck(read, check func() error, forget func()) (err error) {
	for range 2 {
		if err := read(); err != nil {
			return err
		}
		if err = check(); err == nil {
			return nil
		}
		forget()
	}
	return err
}

func (p *paged) release() error {
	for i := range p.slots {
		p.slots[i].evict()
	}
	return nil
}

func (s *slot) touch() {
	if !s.used.Load() { // A store would take the cache line from the other cores.
		s.used.Store(true)
	}
}

func (s *slot) evict() {
	if s.page.Load() != nil {
		s.page.Store(nil)
		s.seam.Store(nil)
		s.used.Store(false)
	}
}

// pagedBytes is [File.Bytes] where the range and its padding are not within one page that is in memory.
func (f *File) pagedBytes(off, n int64) []byte {
	chunk, at := off>>chunkShift, off&(chunkSize-1)
	const seamStart = chunkSize - seamReach
	switch end := at + n + Padding; {
	case n > 0 && end <= chunkSize:
		return f.page(chunk)[at : at+n : end]
	case at >= seamStart && end <= chunkSize+seamReach:
		s := &f.paged.slots[chunk]
		seam := s.seam.Load()
		if s.touch(); seam == nil {
			seam = new([2 * seamReach]byte)
			f.gather(seam[:], chunk<<chunkShift+seamStart)
			s.seam.Store(seam)
		}
		return seam[at-seamStart : at-seamStart+n : end-seamStart]
	}
	joined := make([]byte, n, n+Padding)
	f.gather(joined, off)
	return joined
}

// gather copies content to dst, until either ends.
func (f *File) gather(dst []byte, off int64) {
	for len(dst) > 0 && off < f.length {
		n := copy(dst, f.page(off >> chunkShift)[off&(chunkSize-1):])
		dst, off = dst[n:], off+int64(n)
	}
}

func (f *File) page(chunk int64) *[chunkSize]byte {
	s := &f.paged.slots[chunk]
	if page := s.page.Load(); page != nil {
		return page
	}
	page := new([chunkSize]byte)
	batch.Must(f.readChunk(chunk, page))
	if s.page.CompareAndSwap(nil, page) {
		f.paged.pool.admit(s)
	}
	return page
}

// readChunk reads a chunk from the source, and checks it.
func (f *File) readChunk(chunk int64, page *[chunkSize]byte) error {
	p, start := f.paged, chunk<<chunkShift
	content, run := page[:min(chunkSize, f.length-start)], &p.sums[chunk/sumsPerRun]
	sumsAt := f.length + chunk/sumsPerRun*sumsPerRun*sumSize
	sums := run.Load()
	read := func() error {
		if sums == nil {
			fresh := make([]byte, min(sumsPerRun*sumSize, f.size-footerSize-sumsAt))
			if err := p.source.ReadAt(fresh, sumsAt); err != nil {
				return err
			}
			sums = &fresh
			run.Store(sums)
		}
		return p.source.ReadAt(content, start)
	}
	check := func() error {
		return f.checkChunk(chunk, content, binary.LittleEndian.Uint64((*sums)[chunk%sumsPerRun*sumSize:]))
	}
	return recheck(read, check, func() {
		p.source.Forget(start, int64(len(content)))
		p.source.Forget(sumsAt, int64(len(*sums)))
		sums = nil
		run.Store(nil)
	})
}

// verifyPaged checks the file at its origin.
func (f *File) verifyPaged() error {
	p, page := f.paged, new([chunkSize]byte)
	p.source.Forget(0, f.size)
	for i := range p.sums {
		p.sums[i].Store(nil)
	}
	for chunk := range chunkCount(f.length) {
		if err := f.readChunk(chunk, page); err != nil {
			return err
		}
	}
	return nil
}
