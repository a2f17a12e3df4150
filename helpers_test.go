package weft

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/weft/weft/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func openMemory(t testing.TB, opts *Options, trig string) *DB {
	t.Helper()
	db, err := OpenMemory(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	mustLoad(t, db, trig)
	return db
}

func openDir(t testing.TB, dir string, opts *Options) *DB {
	t.Helper()
	db, err := Open(dir, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func mustLoad(t testing.TB, db *DB, trig string) {
	t.Helper()
	if _, err := db.Load(t.Context(), nil, Reader(strings.NewReader("PREFIX : <x:> "+trig), TriG)); err != nil {
		t.Fatal(err)
	}
}

// numbered returns n statements, each with its own subject and text.
func numbered(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, ":s%d :p \"text %d\" .\n", i, i)
	}
	return b.String()
}

type querier interface {
	Query(context.Context, string, ...QueryOption) (*Rows, error)
}

func mustQuery(ctx context.Context, t testing.TB, db querier, query string, opts ...QueryOption) *Rows {
	t.Helper()
	rows, err := db.Query(ctx, "PREFIX : <x:> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> "+query, opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { rows.Close() })
	return rows
}

// wantRows compares a result with rows like "[<x:a> <x:b>]", in any order.
func wantRows(t testing.TB, db querier, query, want string, opts ...QueryOption) {
	t.Helper()
	var got []string
	for row, err := range mustQuery(t.Context(), t, db, query, opts...).All() {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprint(row))
	}
	if slices.Sort(got); strings.Join(got, " ") != want {
		t.Errorf("%s\n got %s\nwant %s", query, strings.Join(got, " "), want)
	}
}

var (
	wantError   = testkit.WantError
	skipIfShort = testkit.SkipIfShort
)
