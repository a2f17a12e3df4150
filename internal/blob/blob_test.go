package blob

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/internal/vfs"
)

var check = testkit.Must

func noise(n int) []byte {
	content := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content
}

func write(t testing.TB, files FS, name string, content []byte) {
	t.Helper()
	w, err := files.Create(name)
	check(t, err)
	defer w.Discard()
	w.SetKind("test")
	for piece := range slices.Chunk(content, 100_003) {
		_, err := w.Write(piece)
		check(t, err)
	}
	if w.Offset() != int64(len(content)) {
		t.Fatalf("Offset = %d after %d bytes", w.Offset(), len(content))
	}
	check(t, w.Close())
}

// image returns all the bytes of a file with that content.
func image(t testing.TB, content []byte) []byte {
	t.Helper()
	files := Memory()
	write(t, files, "f", content)
	f, err := files.Open("f")
	check(t, err)
	return f.data
}

func read(f *File, off, n int64) (b []byte, err error) {
	err = batch.Guard(func() error {
		b = bytes.Clone(f.Bytes(off, n))
		return nil
	})
	return b, err
}

func isCorrupt(err error) bool {
	_, ok := errors.AsType[*CorruptError](err)
	return ok
}

func forEachFS(t *testing.T, test func(t *testing.T, files FS)) {
	t.Run("dir", func(t *testing.T) { test(t, Dir(vfs.OS{}, t.TempDir())) })
	t.Run("memory", func(t *testing.T) { test(t, Memory()) })
}

func TestRoundTrip(t *testing.T) {
	forEachFS(t, func(t *testing.T, files FS) {
		for _, size := range []int{0, 1, chunkSize - 1, chunkSize, chunkSize + 1, bufferSize, 2*bufferSize + 77} {
			content := noise(size)
			write(t, files, "f", content)
			f, err := files.Open("f")
			check(t, err)
			check(t, f.CheckKind("test"))
			if f.Len() != int64(size) || !isCorrupt(f.CheckKind("other")) {
				t.Fatalf("%d bytes: Len = %d, kind %q", size, f.Len(), f.kind)
			}
			var readers sync.WaitGroup
			for _, off := range []int{0, size / 3, size} {
				readers.Go(func() {
					if got := f.Bytes(int64(off), int64(size-off)); !bytes.Equal(got, content[off:]) || cap(got) < len(got)+Padding {
						t.Errorf("%d bytes: wrong content or padding from %d on", size, off)
					}
				})
			}
			readers.Wait()
			check(t, errors.Join(f.Verify(), f.Close(), f.Close(), files.Remove("f")))
		}
	})
}

func TestNames(t *testing.T) {
	forEachFS(t, func(t *testing.T, files FS) {
		w, err := files.Create("f")
		check(t, err)
		if _, err := files.Create("f"); !errors.Is(err, fs.ErrExist) {
			t.Errorf("Create of a taken name: %v", err)
		}
		if _, err := files.Open("f"); !isCorrupt(err) {
			t.Errorf("Open of an unfinished file: %v", err)
		}
		w.Discard()
		if _, err := w.Write([]byte("x")); !errors.Is(err, fs.ErrClosed) || !errors.Is(w.Close(), fs.ErrClosed) {
			t.Errorf("Write after Discard: %v", err)
		}
		if _, err := files.Open("f"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Open of a discarded file: %v", err)
		}
		if err := files.Remove("f"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Remove of a discarded file: %v", err)
		}
	})
}

// failingSink fails its writes or its commit.
type failingSink struct {
	writeErr, commitErr error
	discards            int
}

func (s *failingSink) Write(p []byte) (int, error) { return len(p), s.writeErr }
func (s *failingSink) commit() error               { return s.commitErr }
func (s *failingSink) discard()                    { s.discards++ }

func TestFailedWriteLeavesNoFile(t *testing.T) {
	full := errors.New("disk full")
	for _, size := range []int{1, 2 * bufferSize} {
		for _, sink := range []*failingSink{{writeErr: full}, {commitErr: full}} {
			w := &Writer{sink: sink}
			_, _ = w.Write(make([]byte, size))
			err := w.Close()
			if w.Discard(); !errors.Is(err, full) || sink.discards != 1 {
				t.Errorf("%d bytes to %+v: %v", size, sink, err)
			}
		}
	}
}

func TestDamageIsFoundByChunk(t *testing.T) {
	const size = 3 * chunkSize
	for _, at := range []int{chunkSize, 2*chunkSize - 1, size + sumSize} { // the last is the chunk's checksum
		data := image(t, noise(size))
		data[at] ^= 1
		f, err := newFile("f", data, releaseNothing)
		check(t, err)
		for _, off := range []int64{0, 2 * chunkSize} {
			_, err := read(f, off, chunkSize)
			check(t, err)
		}
		_, err = read(f, chunkSize-1, 2)
		for _, err := range []error{err, f.Verify()} {
			if damage, ok := errors.AsType[*CorruptError](err); !ok || damage.Name != "f" || damage.Offset != chunkSize {
				t.Errorf("damage at %d: %v", at, err)
			}
		}
	}
}

func TestReadOutsideContent(t *testing.T) {
	f, err := newFile("f", image(t, noise(100)), releaseNothing)
	check(t, err)
	for _, r := range [][2]int64{{-1, 1}, {0, -1}, {0, 101}, {100, 1}, {101, 0}, {1<<63 - 1, 1<<63 - 1}} {
		if _, err := read(f, r[0], r[1]); !isCorrupt(err) {
			t.Errorf("Bytes(%d, %d): %v", r[0], r[1], err)
		}
	}
	check(t, f.Close())
	if _, err := read(f, 0, 1); err == nil {
		t.Error("a closed file was read")
	}
}

func TestOpenChecksFooterAndLength(t *testing.T) {
	data := image(t, noise(100))
	for n := 1; n <= len(data); n++ {
		for _, cut := range [][]byte{data[n:], data[:len(data)-n]} {
			if _, err := newFile("f", cut, releaseNothing); !isCorrupt(err) {
				t.Fatalf("%d bytes cut off: %v", n, err)
			}
		}
	}
	for at := len(data) - footerSize; at < len(data); at++ {
		damaged := bytes.Clone(data)
		damaged[at] ^= 4
		if _, err := newFile("f", damaged, releaseNothing); !isCorrupt(err) && !errors.Is(err, ErrVersion) {
			t.Errorf("damage at %d: %v", at, err)
		}
	}
}

func TestNewerVersionIsRefused(t *testing.T) {
	data := image(t, nil)
	binary.LittleEndian.PutUint32(data[versionAt:], Version+1)
	_, err := newFile("f", data, releaseNothing)
	if !errors.Is(err, ErrVersion) || !strings.Contains(err.Error(), "version 2") {
		t.Error(err)
	}
}

func TestTruncationWhileMapped(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("Windows does not truncate a mapped file, and macOS may keep its pages")
	}
	folder := t.TempDir()
	write(t, Dir(vfs.OS{}, folder), "f", noise(4*chunkSize))
	f, err := Dir(vfs.OS{}, folder).Open("f")
	check(t, err)
	defer f.Close()
	check(t, os.Truncate(filepath.Join(folder, "f"), 0))
	if _, err := read(f, chunkSize, 1); err == nil || !strings.Contains(err.Error(), "truncated") {
		t.Error(err)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(image(f, nil))
	f.Add(image(f, noise(100)))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := newFile("f", data, releaseNothing)
		if err == nil {
			_, err = read(file, 0, file.Len())
		}
		if err != nil && !isCorrupt(err) && !errors.Is(err, ErrVersion) {
			t.Fatal(err)
		}
	})
}

func BenchmarkBytes(b *testing.B) {
	f, err := newFile("f", image(b, noise(chunkSize)), releaseNothing)
	check(b, err)
	for b.Loop() {
		f.Bytes(1000, 500)
	}
}
