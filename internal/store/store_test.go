package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/internal/vfs/faulty"
)

func someQuads(seed uint64) []quad {
	return shape{50, 5, 2, true}.quads(rand.New(rand.NewPCG(seed, 0)), 200)
}

var must = testkit.Must

var skipIfShort = testkit.SkipIfShort

func openFolder(t testing.TB, dir string, opts Options) *Store {
	t.Helper()
	s, err := Open(dir, opts)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// contentsOf returns all that is under dir by relative path, but for the lock, which Windows may not read.
func contentsOf(t *testing.T, dir string) map[string]string {
	t.Helper()
	contents := make(map[string]string)
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && !entry.IsDir() && path != lockName {
			data, err = os.ReadFile(filepath.Join(dir, path))
		}
		contents[path] = string(data)
		return err
	}))
	return contents
}

func writeFiles(t *testing.T, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o666))
	}
}

func TestReopen(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "db")
	var prefixes []string
	var all []quad
	for seed := range uint64(3) {
		s := openFolder(t, dir, Options{Create: seed == 0})
		_, err := s.Load(t.Context(), LoadOptions{}, func(in *Input) error {
			prefixes = append(prefixes, in.BlankPrefix(), in.BlankPrefix())
			return feed(someQuads(seed))(in)
		})
		must(t, err)
		all = append(all, someQuads(seed)...)
		if seed == 1 {
			must(t, s.SetUnionDefaultGraph(true))
		}
		must(t, s.Close())

		snap := snapshotOf(t, openFolder(t, dir, Options{ReadOnly: true}))
		checkSnapshot(t, snap, setOf(all))
		if snap.UnionDefaultGraph() != (seed >= 1) {
			t.Errorf("after load %d, the union setting is %v", seed, snap.UnionDefaultGraph())
		}
		snap.Close()
	}
	if want := []string{"b1_", "b2_", "b3_", "b4_", "b5_", "b6_"}; !slices.Equal(prefixes, want) {
		t.Errorf("the prefixes are %v", prefixes)
	}
}

func TestOpenRefusesWhatIsNoDatabase(t *testing.T) {
	root := t.TempDir()
	writeFiles(t, root, "file", "photos/cat.jpg", "orphans/weft-000001-dict-0")
	must(t, os.Mkdir(filepath.Join(root, "empty"), 0o777))
	before := contentsOf(t, root)
	for _, c := range []struct {
		path string
		opts Options
		want string
	}{
		{"missing", Options{}, "does not exist"},
		{"missing", Options{ReadOnly: true, Create: true}, "does not exist"},
		{"empty", Options{}, "has no weft.manifest"},
		{"file", Options{ReadOnly: true}, "it is a file"},
		{"file", Options{Create: true}, "cannot create a database"},
		{"photos", Options{ReadOnly: true}, "has no weft.manifest"},
		{"photos", Options{Create: true}, `it holds "cat.jpg"`},
		{"orphans", Options{Create: true}, "needs an empty folder"},
	} {
		if _, err := Open(filepath.Join(root, c.path), c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %+v: got %v, want %q", c.path, c.opts, err, c.want)
		}
	}
	if !maps.Equal(contentsOf(t, root), before) {
		t.Error("a refused open changed something")
	}
}

func TestOpenReportsDamage(t *testing.T) {
	const table = "weft-000001-spo-0"
	replace := func(old, with string) func([]byte) []byte {
		return func(text []byte) []byte { return bytes.Replace(text, []byte(old), []byte(with), 1) }
	}
	for _, c := range []struct {
		file   string
		damage func([]byte) []byte
		want   string
	}{
		{manifestName, replace("format 1", "format 99"), "unsupported format version 99"},
		{manifestName, replace("false", "true"), "checksum does not match"},
		{manifestName, func([]byte) []byte { return nil }, "does not start as a manifest"},
		{manifestName, func([]byte) []byte { return (&manifest{Files: map[string][]string{"dict": {"../x"}}}).encode() }, "not the name"},
		{table, func(data []byte) []byte { return data[:len(data)/2] }, table + " is damaged"},
	} {
		dir := t.TempDir()
		s := openFolder(t, dir, Options{Create: true})
		mustLoad(t, s, someQuads(1))
		must(t, s.Close())
		must(t, os.WriteFile(filepath.Join(dir, c.file), c.damage([]byte(contentsOf(t, dir)[c.file])), 0o666))
		before := contentsOf(t, dir)
		for _, opts := range []Options{{ReadOnly: true}, {Create: true}} {
			if _, err := Open(dir, opts); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		}
		if !maps.Equal(contentsOf(t, dir), before) {
			t.Errorf("%s: the damaged database was changed", c.want)
		}
	}
}

func TestOneWriter(t *testing.T) {
	dir := t.TempDir()
	writer := openFolder(t, dir, Options{Create: true})
	if _, err := Open(dir, Options{}); !errors.Is(err, ErrLocked) || !strings.Contains(err.Error(), fmt.Sprint("process ", os.Getpid())) {
		t.Errorf("a second writer got %v", err)
	}
	reader := openFolder(t, dir, Options{ReadOnly: true})
	if _, err := reader.Load(t.Context(), LoadOptions{}, feed(nil)); !errors.Is(err, ErrReadOnly) {
		t.Errorf("a reader's load gave %v", err)
	}
	must(t, writer.Close())
	openFolder(t, dir, Options{})
}

func TestWriterRemovesOnlyItsLeftovers(t *testing.T) {
	dir := t.TempDir()
	s := openFolder(t, dir, Options{Create: true})
	mustLoad(t, s, someQuads(1))
	must(t, s.Close())
	writeFiles(t, dir, "notes.txt", "weft-000002-dict-0.bak", "weft.scratch/mine")
	want := contentsOf(t, dir)
	writeFiles(t, dir, draftName, "weft-000002-dict-0", "weft-000002-gspo-11", "weft-000002-scratch-7")

	crashed := contentsOf(t, dir)
	openFolder(t, dir, Options{ReadOnly: true})
	if !maps.Equal(contentsOf(t, dir), crashed) {
		t.Error("a reader changed the folder")
	}
	must(t, openFolder(t, dir, Options{}).Close())
	if got := contentsOf(t, dir); !maps.Equal(got, want) {
		t.Errorf("the folder holds %v", slices.Sorted(maps.Keys(got)))
	}
}

func TestSnapshotPinsItsGeneration(t *testing.T) {
	dir := t.TempDir()
	s := openFolder(t, dir, Options{Create: true})
	mustLoad(t, s, someQuads(1))
	first := snapshotOf(t, s)
	first.Retain()
	must(t, s.SetUnionDefaultGraph(true))
	mustLoad(t, s, someQuads(2))
	for range 2 {
		checkSnapshot(t, first, setOf(someQuads(1)))
		if _, ok := contentsOf(t, dir)["weft-000001-dict-0"]; !ok || first.UnionDefaultGraph() {
			t.Fatal("the snapshot did not keep its state")
		}
		first.Close()
	}
	for name := range contentsOf(t, dir) {
		if strings.HasPrefix(name, dataFilePrefix(1)) {
			t.Errorf("%s outlived its last snapshot", name)
		}
	}
}

func TestSnapshotOfAClosedStoreRemovesNothing(t *testing.T) {
	disk := faulty.New()
	s := openOn(t, disk, manual)
	tx, err := s.Begin(t.Context())
	must(t, err)
	for _, w := range inserts(0, 40) {
		must(t, w.to(tx))
	}
	private, err := tx.Snapshot()
	tx.Rollback()
	must(t, errors.Join(err, s.Close()))
	if _, err := s.Snapshot(); !errors.Is(err, ErrClosed) {
		t.Errorf("a closed store's snapshot gave %v", err)
	}

	next := openOn(t, disk, manual)
	mustLoad(t, next, someQuads(1)) // under the same names
	private.Close()
	must(t, next.Check(t.Context()))
}

func TestReadersDuringLoads(t *testing.T) {
	const loads, perLoad = 15, 10
	dir := t.TempDir()
	s := openFolder(t, dir, Options{Create: true})
	look := func(s *Store) error {
		snap, err := s.Snapshot()
		if err != nil {
			return err
		}
		defer snap.Close()
		if n := snap.View(OPS).Len(); n%perLoad != 0 || n > 0 && snap.View(OPS).KeyAt(n - 1)[0].Number() != int64(n-1) {
			return fmt.Errorf("saw part of a load: %d triples", n)
		}
		return nil
	}
	var done atomic.Bool
	var readers sync.WaitGroup
	readers.Go(func() {
		for !done.Load() {
			other, err := Open(dir, Options{ReadOnly: true})
			if err == nil {
				err = errors.Join(look(other), other.Close(), look(s))
			}
			if err != nil {
				t.Error(err)
				return
			}
		}
	})
	defer readers.Wait()
	defer done.Store(true)
	for load := range loads {
		var quads []quad
		for i := range perLoad {
			quads = append(quads, quad{key(termkey.IRI, "s"), key(termkey.IRI, "p"), key(termkey.Integer, "%d", load*perLoad+i)})
		}
		mustLoad(t, s, quads)
	}
}

func TestCloseStopsALoad(t *testing.T) {
	s := OpenMemory()
	var closer sync.WaitGroup
	defer closer.Wait()
	_, err := s.Load(t.Context(), LoadOptions{}, func(in *Input) (err error) {
		closer.Go(func() { _ = s.Close() })
		for err == nil {
			err = feed(someQuads(1))(in)
		}
		return err
	})
	if !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}
