package blob

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/batch"
)

// File is an open file. It is safe for concurrent use, but for Close.
type File struct {
	name     string
	data     []byte // the whole file, unless it is paged
	paged    *paged
	size     int64
	length   int64 // of the content
	kind     [8]byte
	verified []atomic.Bool // by chunk
	release  func() error
}

// newFile reads a file from data. It calls release when it is closed, or if it fails.
func newFile(name string, data []byte, release func() error) (*File, error) {
	f := &File{name: name, data: data, size: int64(len(data)), release: release}
	if err := batch.Guard(func() error { return f.readFooter(data[max(len(data)-footerSize, 0):]) }); err != nil {
		return nil, errors.Join(err, release())
	}
	f.verified = make([]atomic.Bool, chunkCount(f.length))
	return f, nil
}

// Name returns the name by which errors know the file: its path, if it has one.
func (f *File) Name() string { return f.name }

// Len returns the length of the content.
func (f *File) Len() int64 { return f.length }

// Size returns the length of the content, the checksums and the footer.
func (f *File) Size() int64 { return f.size }

// CheckKind returns an error unless the file was written with that kind.
func (f *File) CheckKind(kind Kind) error {
	if f.kind != kind.padded() {
		return f.Corrupt(f.Size()-footerSize+kindAt, fmt.Sprintf("it is not a file of kind %q", kind))
	}
	return nil
}

// Corrupt returns the error for damage at an offset of this file.
func (f *File) Corrupt(offset int64, reason string) error {
	return &CorruptError{Name: f.name, Offset: offset, Reason: reason}
}

// Bytes returns n bytes of the content, which are read-only and valid until Close. The slice's capacity
// has [Padding] more bytes, of any value, so that decoders may load whole vectors. If the range is damaged or
// lies outside the content, Bytes calls [batch.Abort] with a [*CorruptError].
func (f *File) Bytes(off, n int64) []byte {
	if off|n < 0 || n > f.length-off {
		f.abortRange(off, n)
	}
	if f.paged != nil {
		s, at := &f.paged.slots[off>>chunkShift], off&(chunkSize-1)
		if page := s.page.Load(); page != nil && at+n <= chunkSize-Padding {
			s.touch()
			return page[at : at+n : at+n+Padding]
		}
		return f.pagedBytes(off, n)
	}
	end := off + n
	for chunk := off >> chunkShift; chunk <= (end-1)>>chunkShift; chunk++ {
		if !f.verified[chunk].Load() {
			f.verify(chunk)
		}
	}
	return f.data[off : end : end+Padding]
}

// IsMapped reports whether [File.Bytes] never copies, however many bytes it is asked for.
func (f *File) IsMapped() bool { return f.paged == nil }

func (f *File) abortRange(off, n int64) {
	batch.Abort(f.Corrupt(off, fmt.Sprintf("a read of %d bytes lies outside its %d", n, f.length)))
}

func (f *File) verify(chunk int64) {
	start := chunk << chunkShift
	want := binary.LittleEndian.Uint64(f.data[f.length+chunk*sumSize:])
	batch.Must(f.checkChunk(chunk, f.data[start:min(start+chunkSize, f.length)], want))
	f.verified[chunk].Store(true)
}

func (f *File) checkChunk(chunk int64, content []byte, want uint64) error {
	if xxh3.Hash(content) != want {
		return f.Corrupt(chunk<<chunkShift, "the checksum does not match")
	}
	return nil
}

// Verify checks every chunk, also those that were checked before.
func (f *File) Verify() error {
	if f.paged != nil {
		return f.verifyPaged()
	}
	return batch.Guard(func() error {
		for chunk := range f.verified {
			f.verify(int64(chunk))
		}
		return nil
	})
}

// CopyTo writes the file's content to an empty blob, checking it on the way, and closes that.
func (f *File) CopyTo(w *Writer) error {
	defer w.Discard()
	w.SetKind(Kind(f.kind[:]))
	return batch.Guard(func() error {
		for at := int64(0); at < f.length; at += bufferSize {
			if _, err := w.Write(f.Bytes(at, min(bufferSize, f.length-at))); err != nil {
				return err
			}
		}
		return w.Close()
	})
}

// Close releases the file's memory. Nothing may be reading it. A second call does nothing.
func (f *File) Close() error {
	release := f.release
	if release == nil {
		return nil
	}
	*f = File{name: f.name}
	return release()
}
