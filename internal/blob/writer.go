package blob

import (
	"encoding/binary"
	"io"
	"io/fs"
	"slices"

	"github.com/zeebo/xxh3"
)

// bufferSize is a whole number of chunks, so that no checksum spans two flushes.
const bufferSize = 8 * chunkSize

// A sink is where a file's bytes go. Either commit succeeds or discard is called, once.
type sink interface {
	io.Writer
	commit() error
	discard()
}

// Writer writes a new file. It buffers, and after an error every later call returns that error.
type Writer struct {
	sink   sink // nil once closed or discarded
	kind   Kind
	buf    []byte
	sums   []byte
	offset int64
	err    error
}

// Then has a function called once the file is finished, whose failure is that of Close.
func (w *Writer) Then(finish func() error) { w.sink = thenSink{w.sink, finish} }

type thenSink struct {
	sink
	finish func() error
}

func (s thenSink) commit() error {
	if err := s.sink.commit(); err != nil {
		return err
	}
	return s.finish()
}

// SetKind records what the file holds, for [File.CheckKind]. Call it at any time before Close.
func (w *Writer) SetKind(kind Kind) { w.kind = kind }

// Offset returns how many bytes of content were written.
func (w *Writer) Offset() int64 { return w.offset }

// Write appends p to the content.
func (w *Writer) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) && w.err == nil {
		n := min(len(p)-written, bufferSize-len(w.buf))
		w.buf = append(w.buf, p[written:written+n]...)
		written += n
		if len(w.buf) == bufferSize {
			w.sumBuffer()
			w.flush()
		}
	}
	w.offset += int64(written)
	return written, w.err
}

func (w *Writer) sumBuffer() {
	for chunk := range slices.Chunk(w.buf, chunkSize) {
		w.sums = binary.LittleEndian.AppendUint64(w.sums, xxh3.Hash(chunk))
	}
}

func (w *Writer) flush() {
	_, w.err = w.sink.Write(w.buf)
	w.buf = w.buf[:0]
}

// Close ends the file and syncs it, though not its folder. If it fails, the file is removed.
func (w *Writer) Close() error {
	if w.err == nil {
		w.sumBuffer()
		w.buf = appendFooter(append(w.buf, w.sums...), w.offset, w.kind)
		w.flush()
	}
	if w.err == nil {
		w.err = w.sink.commit()
	}
	if w.err != nil {
		w.Discard()
		return w.err
	}
	w.end()
	return nil
}

// Discard removes an unfinished file. After Close it does nothing, so it can be deferred.
func (w *Writer) Discard() {
	if w.sink != nil {
		w.sink.discard()
		w.end()
	}
}

func (w *Writer) end() {
	w.sink, w.buf, w.sums = nil, nil, nil
	if w.err == nil {
		w.err = fs.ErrClosed
	}
}
