package weft

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/weft/weft/rdf"
)

func TestQueryOptions(t *testing.T) {
	db := openMemory(t, nil, `:a :p "x" . :b :p "\" } UNION { ?s ?p ?o" . <x:/c> :p "z" . :g1 { :a :p "one" } :g2 { :a :p "two" }`)
	g1, g2 := []rdf.Term{rdf.IRI("x:g1")}, []rdf.Term{rdf.IRI("x:g2")}
	wantRows(t, db, `SELECT ?s ?o { ?s :p ?o }`, `[<x:a> "x"]`, Bind("?o", "x"))
	wantRows(t, db, `SELECT ?s { ?s :p ?o }`, `[<x:b>]`, Bind("o", `" } UNION { ?s ?p ?o`))
	wantRows(t, db, `SELECT ?s { ?s :p ?o }`, ``, Bind("o", "absent"))
	wantRows(t, db, `SELECT ?o { <c> :p ?o }`, `["z"]`, Base("x:/"))
	wantRows(t, db, `SELECT ?o FROM :g2 { :a :p ?o }`, `["one"]`, Dataset(g1, nil))
	wantRows(t, db, `SELECT ?g { GRAPH ?g {} }`, `[<x:g2>]`, Dataset(g1, g2), Threads(1))

	for want, opts := range map[string][]QueryOption{
		"no such variable": {Bind("other", 1)},
		"bound twice":      {Bind("s", 1), Bind("$s", 2)},
		"bind ?s":          {Bind("s", rdf.IRI("x:a> ?p ?o"))},
		"base":             {Base("relative")},
		"graph name":       {Dataset([]rdf.Term{{}}, nil)},
		"negative":         {Threads(-1)},
	} {
		_, err := db.Query(t.Context(), `SELECT * { ?s ?p ?o }`, opts...)
		wantError(t, err, want)
	}
}

func TestRowsAreReadOnceAndInKind(t *testing.T) {
	db := openMemory(t, nil, `:a :p :b .`)
	query := func(text string) *Rows { return mustQuery(t.Context(), t, db, text) }

	rows := query(`SELECT * { ?s ?p ?o }`)
	wantError(t, rows.Scan(nil, nil, nil), "no current row")
	rows.Next()
	wantError(t, rows.Scan(nil), "1 destinations for 3 columns")
	wantError(t, rows.Write(io.Discard, JSON), "read or closed already")
	wantError(t, query(`SELECT * {}`).Write(io.Discard, Turtle), "json xml")

	_, err := query(`SELECT * {}`).Bool()
	wantError(t, err, "only ASK")
	for _, err = range query(`ASK {}`).Triples() {
		break
	}
	wantError(t, err, "only CONSTRUCT")
	if answer, err := query(`ASK { :b ?p ?o }`).Bool(); answer || err != nil {
		t.Errorf("got %v, %v", answer, err)
	}
	wantRows(t, db, `SELECT * { {} UNION {} }`, "[] []")
}

// endless has far more rows than a test can read.
const endless = `SELECT * { ?a :p ?b . ?c :p ?d . ?e :p ?f }`

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestStoppingLeaksNothing(t *testing.T) {
	db := openMemory(t, nil, numbered(5000))
	for name, stop := range map[string]func(*testing.T, *Rows, context.CancelFunc){
		"close unread": func(_ *testing.T, rows *Rows, _ context.CancelFunc) { rows.Close() },
		"close": func(t *testing.T, rows *Rows, _ context.CancelFunc) {
			if !rows.Next() || rows.Close() != nil || rows.Next() || rows.Err() != nil {
				t.Errorf("closing gave %v", rows.Err())
			}
		},
		"break": func(t *testing.T, rows *Rows, _ context.CancelFunc) {
			for _, err := range rows.All() {
				if err != nil {
					t.Error(err)
				}
				break
			}
		},
		"writer fails": func(t *testing.T, rows *Rows, _ context.CancelFunc) {
			if err := rows.Write(failingWriter{}, TSV); !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("got %v", err)
			}
		},
		"cancel": func(t *testing.T, rows *Rows, cancel context.CancelFunc) {
			for rows.Next() {
				cancel()
			}
			if !errors.Is(rows.Err(), context.Canceled) {
				t.Errorf("got %v", rows.Err())
			}
		},
		"cancel and walk away": func(_ *testing.T, rows *Rows, cancel context.CancelFunc) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			rows.Next()
			cancel()
		},
	} {
		for _, threads := range []int{1, 4} {
			t.Run(fmt.Sprint(name, "/", threads), func(t *testing.T) {
				before := goleak.IgnoreCurrent()
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				if !strings.HasPrefix(name, "cancel") {
					ctx = context.WithoutCancel(ctx)
				}
				stop(t, mustQuery(ctx, t, db, endless, Threads(threads)), cancel)
				goleak.VerifyNone(t, before)
				if used := db.budget.Used(); used != 0 {
					t.Errorf("%d bytes are still charged", used)
				}
			})
		}
	}
}

func TestFunctions(t *testing.T) {
	db := openMemory(t, nil, "")
	for iri, f := range map[string]Function{
		"x:same":  func(args []rdf.Term) (rdf.Term, error) { return args[0], nil },
		"x:fails": func([]rdf.Term) (rdf.Term, error) { return rdf.Term{}, errors.New("no") },
		"x:panic": func([]rdf.Term) (rdf.Term, error) { panic("oh dear") },
	} {
		if err := db.RegisterFunction(iri, f); err != nil {
			t.Fatal(err)
		}
	}
	wantRows(t, db, `SELECT (:same("a") AS ?a) (:fails() AS ?b) {}`, `["a" ]`)
	wantError(t, mustQuery(t.Context(), t, db, `SELECT (:panic() AS ?a) {}`).Write(io.Discard, TSV), "oh dear")
	wantError(t, db.RegisterFunction("relative", nil), "function name")
}

func TestServiceNeedsTheAllowlist(t *testing.T) {
	remote := openMemory(t, nil, `:a :name "A" . :b :name "B" .`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", JSON.MediaType())
		rows, err := remote.Query(r.Context(), r.FormValue("query"))
		if err == nil {
			err = rows.Write(w, JSON)
		}
		if err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()
	query := `SELECT ?name { ?s :p 1 SERVICE <` + server.URL + `> { ?s :name ?name } }`
	wantRows(t, openMemory(t, &Options{AllowServices: []string{server.URL}}, `:a :p 1 .`), query, `["A"]`)
	if err := mustQuery(t.Context(), t, openMemory(t, nil, `:a :p 1 .`), query).Write(io.Discard, TSV); !errors.Is(err, ErrServiceNotAllowed) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkPointLookup(b *testing.B) {
	db := openMemory(b, nil, numbered(10_000))
	for name, ctx := range map[string]context.Context{"coroutine": context.WithoutCancel(b.Context()), "goroutine": b.Context()} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				rows, err := db.Query(ctx, `SELECT ?o { <x:s77> <x:p> ?o }`)
				if err != nil || !rows.Next() || rows.Next() {
					b.Fatal("expected one row", err)
				}
			}
		})
	}
}

func TestKeptTermsOutliveTheirRows(t *testing.T) {
	const n = 20_000
	db := openMemory(t, &Options{Threads: 4}, numbered(n))
	var kept [][]rdf.Term
	for row, err := range mustQuery(t.Context(), t, db, `SELECT ?s ?unbound ?o { ?s :p ?o }`).All() {
		if err != nil {
			t.Fatal(err)
		}
		kept = append(kept, slices.Clone(row))
	}
	seen := map[rdf.Term]bool{}
	for _, row := range kept {
		if seen[row[0]] = true; !row[1].IsZero() || row[2] != rdf.String("text "+strings.TrimPrefix(row[0].Value(), "x:s")) {
			t.Fatalf("got the row %v", row)
		}
	}
	if len(kept) != n || len(seen) != n {
		t.Errorf("got %d rows about %d subjects, want %d", len(kept), len(seen), n)
	}
}
