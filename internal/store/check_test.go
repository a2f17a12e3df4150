package store

import (
	"errors"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/vfs"
)

var writeFixture = flag.Bool("write-fixture", false, "write the database in testdata anew")

const fixtureDir = "testdata/version1"

// fixtureHistory is a load, and commits that use each kind of record.
func fixtureHistory() (loaded []quad, commits [][]write) {
	iri := func(name string) string { return key(termkey.IRI, "http://example.org/%s", name) }
	a, b, p := iri("a"), iri("b"), iri("p")
	loaded = []quad{
		{a, p, b}, {a, p, key(termkey.Integer, "1")}, {a, p, key(termkey.Double, "1e0")}, {b, p, key(termkey.String, "text")},
		{a, p, b, iri("kept")}, {b, p, a, iri("cleared")}, {b, p, b, iri("dropped")},
		{b, p, key(termkey.Decimal, "+1.5")}, {b, p, key(termkey.GYear, "2020")}, {b, p, key(termkey.DateTime, "2020-01-01T00:00:00.000001Z")},
	}
	return loaded, [][]write{
		{{opInsert, quad{key(termkey.Blank, "b1_x"), p, string(termkey.AppendLang(nil, "chat", "fr"))}}, {opDelete, loaded[0]}},
		{{opInsert, quad{a, p, string(termkey.AppendTriple(nil, a, p, b)), iri("new")}}},
		{{opCreate, quad{3: iri("empty")}}, {opClear, loaded[5]}, {opDrop, loaded[6]}},
	}
}

func fixtureModel() model {
	m := newModel()
	loaded, commits := fixtureHistory()
	m.apply(slices.Concat(writes(opInsert, loaded), slices.Concat(commits...))...)
	return m
}

// makeFixture ends the log as a crash would, amid a further commit.
func makeFixture(t *testing.T) {
	must(t, os.RemoveAll(fixtureDir))
	s := openFolder(t, fixtureDir, Options{Create: true})
	loaded, commits := fixtureHistory()
	mustLoad(t, s, loaded)
	for _, all := range append(commits, inserts(0, 3)) {
		must(t, commit(t.Context(), s, all...))
		s.documents.Store(1)
	}
	must(t, s.Close())
	log := contentsOf(t, fixtureDir)[s.manifest.Log]
	must(t, os.Truncate(filepath.Join(fixtureDir, s.manifest.Log), int64(len(log)-40)))
	must(t, os.Remove(filepath.Join(fixtureDir, lockName)))
}

func copyFixture(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(fixtureDir)))
	return dir
}

func TestFixture(t *testing.T) {
	if *writeFixture {
		makeFixture(t)
	}
	dir, want := copyFixture(t), fixtureModel()
	s := openFolder(t, dir, Options{})
	must(t, s.Check(t.Context()))
	if expect(t, s, want); s.documents.Load() != 1 || infoOf(t, s).Pending == 0 {
		t.Errorf("%d prefixes were given out, and %d changes are pending", s.documents.Load(), infoOf(t, s).Pending)
	}
	must(t, commit(t.Context(), s, inserts(5, 6)...))
	want.apply(inserts(5, 6)...)
	expect(t, openFolder(t, dir, Options{ReadOnly: true}), want)
}

func openAndCheck(t *testing.T, dir string) error {
	s, err := Open(dir, Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Check(t.Context())
}

func TestDamageToAnyFileIsNamed(t *testing.T) {
	for name, content := range contentsOf(t, fixtureDir) {
		if name == "." {
			continue
		}
		damaged := []byte(content)
		damaged[len(damaged)/8] ^= 1
		for _, damage := range []func(path string) error{os.Remove, func(path string) error { return os.WriteFile(path, damaged, 0o666) }} {
			dir, restored := copyFixture(t), filepath.Join(t.TempDir(), "restored")
			must(t, damage(filepath.Join(dir, name)))
			for _, err := range []error{openAndCheck(t, dir), Restore(t.Context(), dir, restored)} {
				if err == nil || !strings.Contains(err.Error(), name) {
					t.Errorf("damage to %s gave %v", name, err)
				}
			}
			if _, err := os.Stat(restored); err == nil {
				t.Errorf("with damage to %s, something was restored", name)
			}
		}
	}
}

func TestNewerLogIsRefused(t *testing.T) {
	const name = "weft-000002-log-0"
	dir := copyFixture(t)
	log := []byte(contentsOf(t, dir)[name])
	log[8] = 2
	must(t, os.WriteFile(filepath.Join(dir, name), log, 0o666))
	if _, err := Open(dir, Options{}); !errors.Is(err, blob.ErrVersion) || !strings.Contains(err.Error(), name) {
		t.Errorf("got %v", err)
	}
}

func TestCheckFindsFilesThatDisagree(t *testing.T) {
	rows := func(rows ...index.Key) func(blob.FS, string) error {
		return func(files blob.FS, name string) error {
			out, err := files.Create(name)
			must(t, err)
			w := index.NewWriter(out, 3)
			for _, row := range rows {
				must(t, w.Append([][]batch.ID{row[0:1], row[1:2], row[2:3]}))
			}
			return w.Close()
		}
	}
	keys := func(keys ...string) func(blob.FS, string) error {
		return func(files blob.FS, name string) error {
			out, err := files.Create(name)
			must(t, err)
			w := dict.NewWriter(out, false)
			for _, key := range keys {
				must(t, w.Append([]byte(key)))
			}
			return w.Close()
		}
	}
	a, b, text := key(termkey.IRI, "a"), key(termkey.IRI, "b"), key(termkey.String, "text") // IDs 1, 2 and 3
	for _, c := range []struct {
		part  string
		write func(files blob.FS, name string) error
		want  string
	}{
		{"pos", rows(index.Key{2, 3, 2}), "not those of spo"},
		{"ops", rows(), "not those of spo"},
		{"pso", rows(index.Key{2, 1, 4}), "no term"},
		{"spo", rows(index.Key{3, 2, 3}), "literal out of place"},
		{"dict", keys(b, a, text), "out of order"},
		{"dict", keys(a, b, key(termkey.Integer, "1")), "belongs in an ID"},
		{"graphs", func(files blob.FS, name string) error { return writeCatalog(files, name, []batch.ID{1}) }, "lacks the graph"},
	} {
		dir, name := t.TempDir(), dataFilePrefix(1)+c.part+"-0"
		s := openFolder(t, dir, Options{Create: true})
		mustLoad(t, s, []quad{{a, b, text}, {a, b, a, b}})
		files := blob.Scratch(vfs.OS{}, dir)
		must(t, errors.Join(s.Close(), files.Remove(name), c.write(files, name)))
		if err := openAndCheck(t, dir); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v, want %q", c.part, err, c.want)
		}
	}
}

func TestBackupAndRestoreOverwriteNothing(t *testing.T) {
	root := t.TempDir()
	backup, restored := filepath.Join(root, "backup"), filepath.Join(root, "new", "db")
	s := openFolder(t, copyFixture(t), Options{})
	must(t, s.SetUnionDefaultGraph(true))
	must(t, s.Backup(t.Context(), backup))
	must(t, Restore(t.Context(), backup, restored))
	copied := openFolder(t, restored, Options{ReadOnly: true})
	if expect(t, copied, fixtureModel()); !copied.head.union {
		t.Error("the union setting was lost")
	}

	writeFiles(t, root, "photos/cat.jpg")
	before := contentsOf(t, root)
	for _, err := range []error{s.Backup(t.Context(), restored), Restore(t.Context(), backup, restored), Restore(t.Context(), backup, backup)} {
		if !errors.Is(err, fs.ErrExist) {
			t.Errorf("writing over a database gave %v", err)
		}
	}
	if err := s.Backup(t.Context(), filepath.Join(root, "photos")); err == nil || !strings.Contains(err.Error(), "needs an empty folder") {
		t.Errorf("a backup among other files gave %v", err)
	}
	if !maps.Equal(contentsOf(t, root), before) {
		t.Error("a refusal changed something")
	}
}

// FuzzReplay checks that any payload is either refused or gives a sound database.
func FuzzReplay(f *testing.F) {
	loaded, commits := fixtureHistory()
	for _, all := range commits {
		records := documentsRecord(7).appendTo(nil)
		for _, w := range all {
			r := record{w.op, [4][]byte{[]byte(w.quad[3])}}
			if w.op <= opDelete {
				r.fields = [4][]byte{[]byte(w.quad[0]), []byte(w.quad[1]), []byte(w.quad[2]), []byte(w.quad[3])}
			}
			records = r.appendTo(records)
		}
		f.Add(records)
	}
	f.Fuzz(func(t *testing.T, records []byte) {
		s := OpenMemory()
		defer s.Close()
		mustLoad(t, s, loaded)
		e := replayer{editor: editor{state: s.head.state}}
		if err := e.replay(records); errors.Is(err, errRecord) {
			return
		} else if err = errors.Join(err, e.complete()); err != nil {
			t.Fatal(err)
		}
		snap := newSnapshot(&e.state, false)
		defer snap.Close()
		_, err := modelOf(snap)
		must(t, err)
	})
}
