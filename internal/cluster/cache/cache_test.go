package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/cluster/objects"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/internal/vfs"
)

var must = testkit.Must

// stored is a bucket with one file, and a folder for a cache of it.
type stored struct {
	bucket        objects.Bucket
	origin, cache string
	content       []byte
}

const name = "file"

func newStored(t testing.TB, size int) *stored {
	s := &stored{origin: t.TempDir(), cache: t.TempDir(), content: make([]byte, size)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(s.content)
	w, err := blob.Scratch(vfs.OS{}, s.origin).Create(name)
	must(t, err)
	_, _ = w.Write(s.content)
	must(t, w.Close())
	s.bucket, err = objects.Open(objects.FolderURL(s.origin))
	must(t, err)
	return s
}

func (s *stored) open(t testing.TB, disk, memory int64) (*Cache, *blob.File) {
	c, err := Open(s.bucket, s.cache, disk, memory)
	must(t, err)
	t.Cleanup(c.Close)
	file, err := c.File(name)
	must(t, err)
	return c, file
}

func (s *stored) read(file *blob.File, off, n int64) error {
	return batch.Guard(func() error {
		if got := file.Bytes(off, n); !bytes.Equal(got, s.content[off:][:n]) || cap(got) < len(got)+blob.Padding {
			return fmt.Errorf("%d bytes at %d are wrong, or lack their padding", n, off)
		}
		return nil
	})
}

func (s *stored) diskBytes(t testing.TB) (total int64) {
	files, err := os.ReadDir(s.cache)
	must(t, err)
	for _, file := range files {
		info, err := file.Info()
		must(t, err)
		total += info.Size()
	}
	return total
}

func TestRangesAtEveryEdge(t *testing.T) {
	if testing.Short() {
		t.Skip("it has one reader, and is slow")
	}
	const chunk = 64 << 10
	for _, size := range []int64{0, 1, chunk - 30, chunk, chunk + 1, extentSize - 40, extentSize + chunk} {
		s := newStored(t, int(size))
		_, file := s.open(t, 1<<20, 1<<20)
		var edges []int64
		for _, edge := range []int64{0, chunk - 4096, chunk, chunk + 4096, extentSize, size} {
			for _, by := range []int64{-65, -64, -63, -1, 0, 1} {
				edges = append(edges, min(max(edge+by, 0), size))
			}
		}
		for _, from := range edges {
			for _, to := range edges {
				if from <= to {
					must(t, s.read(file, from, to-from))
				}
			}
		}
		must(t, errors.Join(file.Verify(), file.Close()))
	}
}

func TestEvictionUnderReaders(t *testing.T) {
	const limit = 1 << 20
	s := newStored(t, 4*limit)
	c, file := s.open(t, limit, limit/4)
	var readers errgroup.Group
	for seed := range uint64(4) {
		readers.Go(func() error {
			return batch.Guard(func() error {
				r, held := rand.New(rand.NewPCG(seed, 0)), map[int64][]byte{}
				for range 60 {
					off := r.Int64N(file.Len() - 20_000)
					held[off] = file.Bytes(off, r.Int64N(20_000))
				}
				runtime.GC()
				for off, got := range held {
					if !bytes.Equal(got, s.content[off:][:len(got)]) {
						return fmt.Errorf("the bytes at %d changed while they were held", off)
					}
				}
				return nil
			})
		})
	}
	must(t, readers.Wait())
	if stats, used := c.Stats(), s.diskBytes(t); used > limit || used > stats.Used || stats.Evictions == 0 || stats.Hits == 0 {
		t.Errorf("the folder has %d bytes, and %+v", used, stats)
	}
}

func TestOnlyWhatIsTouchedIsFetched(t *testing.T) {
	s := newStored(t, 64*extentSize)
	c, file := s.open(t, 1<<30, 1<<30)
	if stats := c.Stats(); stats.FetchedBytes > extentSize {
		t.Errorf("opening took %+v", stats)
	}
	for off := int64(8 * extentSize); off < 40*extentSize; off += 4096 {
		must(t, s.read(file, off, 1000))
	}
	if stats := c.Stats(); stats.Misses > 16 || stats.FetchedBytes > 49*extentSize {
		t.Errorf("a scan of 32 extents took %+v", stats)
	}

	c.Close()
	restarted, file := s.open(t, 1<<30, 1<<30)
	if must(t, s.read(file, 8*extentSize, 32*extentSize)); restarted.Stats().Misses > 0 {
		t.Errorf("after a restart it took %+v", restarted.Stats())
	}
	restarted.Close()
	if s.open(t, 1<<20, 1<<20); s.diskBytes(t) > 1<<20 {
		t.Errorf("a smaller cache kept %d bytes", s.diskBytes(t))
	}
}

func TestDamage(t *testing.T) {
	s := newStored(t, 3*extentSize+100)
	flip := func(path string, at func(size int) int) {
		data, err := os.ReadFile(path)
		must(t, err)
		data[at(len(data))]++
		must(t, os.WriteFile(path, data, 0o600))
	}
	for _, damage := range []func(path string){
		func(path string) { flip(path, func(int) int { return 0 }) },
		func(path string) { flip(path, func(size int) int { return size - 1 }) },
		func(path string) { flip(path, func(size int) int { return size - 70 }) },
		func(path string) { must(t, os.Truncate(path, 10)) },
		func(string) {},
	} {
		c, file := s.open(t, 1<<30, 1<<30)
		must(t, s.read(file, 0, file.Len()))
		c.Close()
		paths, _ := filepath.Glob(filepath.Join(s.cache, "*"))
		for _, path := range paths {
			damage(path)
		}
	}

	_, file := s.open(t, 1<<30, 1<<30)
	must(t, s.read(file, 0, file.Len()))
	flip(filepath.Join(s.origin, name), func(int) int { return extentSize + 5 })
	if damage, ok := errors.AsType[*blob.CorruptError](file.Verify()); !ok || damage.Offset != extentSize {
		t.Errorf("damage to the object gave %v", damage)
	}
}

// stalling is a bucket whose reads wait to be told how they end.
type stalling struct {
	objects.Bucket
	outcomes chan error
}

func (b stalling) ReadAt(ctx context.Context, name string, p []byte, offset int64) error {
	return errors.Join(<-b.outcomes, b.Bucket.ReadAt(ctx, name, p, offset))
}

func TestFailedFetches(t *testing.T) {
	s := newStored(t, 3*extentSize)
	outcomes := make(chan error, 1)
	s.bucket = stalling{s.bucket, outcomes}
	outcomes <- nil
	c, file := s.open(t, 1<<30, 1<<30)
	outcomes <- errors.New("refused")
	refused := s.read(file, 0, 10)
	c.patience = time.Millisecond
	for _, err := range []error{refused, s.read(file, 0, 10)} {
		if !errors.Is(err, store.ErrUnavailable) {
			t.Errorf("got the error %v", err)
		}
	}
	c.patience = patience
	must(t, os.RemoveAll(s.cache)) // Reads do not need the disk.
	close(outcomes)
	must(t, s.read(file, 0, file.Len()))
}

func BenchmarkBytes(b *testing.B) {
	s := newStored(b, 64<<20)
	mapped, err := blob.Dir(vfs.OS{}, s.origin).Open(name)
	must(b, err)
	defer mapped.Close()
	_, inMemory := s.open(b, 1<<30, 1<<30)
	_, onDisk := s.open(b, 1<<30, 1<<20)
	for name, file := range map[string]*blob.File{"mapped": mapped, "memory": inMemory, "disk": onDisk} {
		b.Run(name, func(b *testing.B) {
			must(b, s.read(file, 0, file.Len()))
			var sum byte
			for off := int64(0); b.Loop(); off = (off + 7_000_003) % (63 << 20) {
				sum += file.Bytes(off, 512)[0]
			}
		})
	}
}
