package weft

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
)

func TestReopen(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "db")
	if _, err := Open(dir, &Options{ReadOnly: true}); err == nil {
		t.Fatal("opened a database that does not exist")
	}
	db := openDir(t, dir, nil)
	mustLoad(t, db, `:a :p :b . :g { :a :p :b, :c }`)
	wantRows(t, db, `SELECT ?o { :a :p ?o }`, "[<x:b>]")
	if err := errors.Join(db.SetUnionDefaultGraph(true), db.Close()); err != nil {
		t.Fatal(err)
	}

	db = openDir(t, dir, &Options{ReadOnly: true})
	wantRows(t, db, `SELECT ?o { :a :p ?o }`, "[<x:b>] [<x:c>]")
	if info, err := db.Info(); err != nil || info.Triples != 1 || info.Quads != 2 || info.Graphs != 1 || !info.UnionDefaultGraph || info.Bytes == 0 {
		t.Errorf("got %+v, %v", info, err)
	}
	_, err := db.Load(t.Context(), nil, Reader(strings.NewReader(""), Turtle))
	wantError(t, err, "read-only")
}

func TestSnapshotIgnoresLaterLoads(t *testing.T) {
	db := openDir(t, t.TempDir(), nil)
	mustLoad(t, db, `:a :p :b .`)
	snapshot, err := db.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Close()
	mustLoad(t, db, `:a :p :c .`)
	wantRows(t, snapshot, `SELECT ?o { :a :p ?o }`, "[<x:b>]")
	wantRows(t, db, `SELECT ?o { :a :p ?o }`, "[<x:b>] [<x:c>]")
}

func TestRowsOutliveTheirDatabase(t *testing.T) {
	const n = 20_000
	db := openDir(t, t.TempDir(), nil)
	mustLoad(t, db, numbered(n))
	snapshot, _ := db.Snapshot()
	started := mustQuery(t.Context(), t, snapshot, `SELECT ?o { ?s :p ?o }`)
	waiting := mustQuery(t.Context(), t, db, `SELECT ?o { ?s :p ?o }`)
	var first string
	if !started.Next() || started.Scan(&first) != nil {
		t.Fatal("no first row")
	}
	if err := errors.Join(snapshot.Close(), snapshot.Close(), db.Close(), db.Close()); err != nil {
		t.Fatal(err)
	}
	for rows, want := range map[*Rows]int{started: n - 1, waiting: n} {
		got := 0
		for rows.Next() {
			got++
		}
		if got != want || rows.Err() != nil {
			t.Errorf("got %d rows and %v, want %d", got, rows.Err(), want)
		}
	}
	if !strings.HasPrefix(first, "text ") {
		t.Errorf("the first value became %q", first)
	}

	_, queryErr := db.Query(t.Context(), "ASK {}")
	_, snapshotErr := snapshot.Query(t.Context(), "ASK {}")
	_, loadErr := db.Load(t.Context(), nil)
	for i, err := range []error{queryErr, snapshotErr, loadErr, db.Dump(t.Context(), io.Discard, nil), db.SetUnionDefaultGraph(true)} {
		if !errors.Is(err, ErrClosed) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, opts := range map[string]*Options{
		"negative":     {Threads: -1},
		"read-only":    {ReadOnly: true},
		"http or http": {AllowServices: []string{"example.org"}},
	} {
		_, err := OpenMemory(opts)
		wantError(t, err, want)
	}
}
