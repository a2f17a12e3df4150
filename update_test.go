package weft

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/update"
	"github.com/weft/weft/rdf"
)

func mustUpdate(t testing.TB, db *DB, request string, opts ...QueryOption) Changes {
	t.Helper()
	changes, err := db.Update(t.Context(), "PREFIX : <x:> "+request, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return changes
}

// contents lists the statements, whatever the default graph is, and then the named graphs. It leaves out
// the punctuation of IRIs.
func contents(t testing.TB, db *DB) string {
	t.Helper()
	var dump strings.Builder
	if err := db.Dump(t.Context(), &dump, nil); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSuffix(dump.String(), " .\n"), " .\n")
	slices.Sort(lines)
	all := strings.Join(lines, ", ")
	for row, err := range mustQuery(t.Context(), t, db, "SELECT ?g { GRAPH ?g {} } ORDER BY ?g").All() {
		if err != nil {
			t.Fatal(err)
		}
		all += " +" + row[0].String()
	}
	return strings.TrimSpace(regexp.MustCompile(`<x:([^>]*)>`).ReplaceAllString(all, "$1"))
}

func TestUpdate(t *testing.T) {
	const data, unchanged = ":a :p :b . :g { :c :p :d }", "a p b, c p d g +g"
	for _, c := range []struct {
		name, request, want string
		union               bool
		opts                []QueryOption
		err                 error
	}{
		{name: "empty request", want: unchanged},
		{name: "deletions first", request: "DELETE { ?s :p ?o . ?o :p ?s } INSERT { ?s :p ?o } WHERE { VALUES (?s ?o) { (:a :b) (:b :a) } }", want: "a p b, b p a, c p d g +g"},
		{name: "later sees earlier", request: "INSERT DATA { :b :p :e } ; DELETE WHERE { :a :p ?o . ?o :p :e }", want: "c p d g +g"},
		{name: "does not see itself", request: "INSERT { ?o :p :e } WHERE { ?s :p ?o }", want: "a p b, b p e, c p d g +g"},
		{name: "atomic", request: "CLEAR ALL ; CREATE GRAPH :h ; DROP GRAPH :missing", want: unchanged, err: ErrNoGraph},
		{name: "create twice", request: "CREATE GRAPH :h ; CREATE GRAPH :h", want: unchanged, err: ErrGraphExists},
		{name: "empty graphs", request: "CREATE GRAPH :h ; CLEAR GRAPH :g ; COPY :h TO :i ; MOVE :i TO :j", want: "a p b +g +h +j"},
		{name: "missing source", request: "COPY :missing TO :g", want: unchanged, err: ErrNoGraph},
		{name: "missing source, silently", request: "MOVE SILENT :missing TO :g ; LOAD SILENT <x:nothing> INTO GRAPH :h", want: unchanged},
		{name: "illegal triples", want: "a p b, a q b, c p d g +g", request: `INSERT { ?s :q ?o . ?text :q ?o . ?s ?text ?o . ?s :q ?unbound .
			?s :q <<( ?text :q ?o )>> . ?s :q <<( ?s :q <<( ?s :q ?unbound )>> )>> . GRAPH ?text { ?s :q ?o } GRAPH ?unbound { ?s :q ?o } }
			WHERE { ?s :p ?o BIND("text" AS ?text) }`},
		{name: "triple term", request: "DELETE { ?s :p ?o } INSERT { ?s :q <<( ?s :p ?o )>> } WHERE { ?s :p ?o }", want: "a q <<( a p b )>>, c p d g +g"},
		{name: "WITH keeps the named graphs", request: "WITH :h INSERT { ?s :q ?o } WHERE { GRAPH :g { ?s :p ?o } FILTER NOT EXISTS { :a :p :b } }", want: "a p b, c p d g, c q d h +g +h"},
		{name: "USING beats WITH", request: "WITH :h INSERT { ?s :q ?o } USING :g WHERE { ?s :p ?o }", want: "a p b, c p d g, c q d h +g +h"},
		{name: "dataset", request: "INSERT { ?s :q ?o } WHERE { ?s :p ?o }", opts: []QueryOption{Dataset([]rdf.Term{rdf.IRI("x:g")}, nil)}, want: "a p b, c p d g, c q d +g"},
		{name: "two datasets", request: "CLEAR ALL ; WITH :g DELETE { ?s ?p ?o } WHERE { ?s ?p ?o }", opts: []QueryOption{Dataset(nil, nil)}, want: unchanged, err: update.ErrTwoDatasets},
		{name: "parameters", request: "INSERT { ?s :q ?text } WHERE {} ; DELETE { ?s :p ?o } INSERT { ?o :q ?text } WHERE { ?s :p ?o }",
			opts: []QueryOption{Bind("s", rdf.IRI("x:a")), Bind("text", "} ; DROP ALL")}, want: `a q "} ; DROP ALL", b q "} ; DROP ALL", c p d g +g`},

		{name: "union: WHERE reads all, and writes go where they say", union: true, request: "DELETE { ?s :p ?o } INSERT { ?s :q ?o } WHERE { ?s :p ?o }", want: "a q b, c p d g, c q d +g"},
		{name: "union: WITH reads one graph", union: true, request: "WITH :g INSERT { ?s :q ?o } WHERE { ?s :p ?o }", want: "a p b, c p d g, c q d g +g"},
		{name: "union: DEFAULT is the unnamed graph", union: true, request: "COPY DEFAULT TO :h ; CLEAR DEFAULT", want: "a p b h, c p d g +g +h"},
	} {
		t.Run(c.name, func(t *testing.T) {
			db := openMemory(t, nil, data)
			if err := db.SetUnionDefaultGraph(c.union); err != nil {
				t.Fatal(err)
			}
			_, err := db.Update(t.Context(), "PREFIX : <x:> "+c.request, c.opts...)
			if got := contents(t, db); got != c.want || !errors.Is(err, c.err) {
				t.Errorf("got %s, %v\nwant %s, %v", got, err, c.want, c.err)
			}
			if used := db.budget.Used(); used != 0 {
				t.Errorf("%d bytes were not given back", used)
			}
		})
	}
}

func TestUpdateRefusals(t *testing.T) {
	db := openMemory(t, nil, "")
	_, err := db.Update(t.Context(), "INSERT { ?s <x:p> 1 } WHERE {}", Bind("t", 1))
	wantError(t, err, "bind ?t: the update has no such variable")
	_, err = db.Update(t.Context(), "INSERT DATA { <x:s> <x:p> 1 } ;\nINSERT DATA { ?s <x:p> 1 }")
	wantError(t, err, "2:15: variables are not allowed")
	_, err = db.Update(t.Context(), "INSERT { ?s ?p ?o } WHERE { SERVICE <http://127.0.0.1:1/> { ?s ?p ?o } }")
	if !errors.Is(err, ErrServiceNotAllowed) || contents(t, db) != "" {
		t.Errorf("got %v, and %s", err, contents(t, db))
	}
}

// Each round adds 2 + 1 + 2 + 2 blank nodes, of which none may be one that an earlier round made.
func TestBlankNodesAreFresh(t *testing.T) {
	dir := t.TempDir()
	for round := 1; round <= 3; round++ {
		db := openDir(t, dir, nil)
		mustUpdate(t, db, `INSERT { _:b :p ?n ; :same ?n } WHERE { VALUES ?n { 1 1 } } ; INSERT DATA { _:b :p 1 ; :same 1 } ;
			INSERT { ?b :p ?n . ?c :same ?n } WHERE { VALUES ?n { 1 2 } BIND(BNODE("b") AS ?b) BIND(BNODE("b") AS ?c) }`)
		mustLoad(t, db, "_:b :p 1 ; :same 1 . [] :p 1 ; :same 1 .")
		mustUpdate(t, db, "INSERT { ?b :seen true } WHERE { ?b :p [] }")
		wantRows(t, db, "SELECT (STR(COUNT(*)) AS ?all) { ?b :p ?n ; :same ?n ; :seen true }", fmt.Sprintf(`["%d"]`, 7*round))
		db.Close()
	}
}

// The insertions outgrow the memory in which they wait for the deletions.
func TestLargeUpdate(t *testing.T) {
	const n = 10_000
	db := openMemory(t, nil, numbered(n))
	changes := mustUpdate(t, db, "DELETE { ?s :p ?o } INSERT { ?s :q ?long } WHERE { ?s :p ?o BIND(CONCAT(?o, ?padding) AS ?long) }",
		Bind("padding", strings.Repeat(".", 1000)))
	if changes != (Changes{Inserted: n, Deleted: n}) {
		t.Errorf("got %+v", changes)
	}
	wantRows(t, db, `SELECT (STR(COUNT(*)) AS ?n) { ?s ?p ?o FILTER(STRSTARTS(?o, CONCAT("text ", SUBSTR(STR(?s), 4), "."))) }`, `["10000"]`)
}

func BenchmarkSmallUpdate(b *testing.B) {
	db := openMemory(b, nil, numbered(1000))
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		mustUpdate(b, db, fmt.Sprintf("INSERT DATA { :new%d :p 1 }", i))
	}
}

// Endpoints hold terms that no parser takes. Stored, one would keep the database's dump from being loaded.
func TestMalformedTermsFromAServiceAreNotStored(t *testing.T) {
	const iri = `{"type": "uri", "value": "x:a"}`
	for _, term := range []string{
		`{"type": "uri", "value": "x:a b"}`,
		`{"type": "uri", "value": "relative"}`,
		`{"type": "literal", "value": "a", "datatype": "relative"}`,
		`{"type": "triple", "value": {"subject": {"type": "literal", "value": "a"}, "predicate": ` + iri + `, "object": ` + iri + `}}`,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", JSON.MediaType())
			fmt.Fprintf(w, `{"head": {"vars": ["o"]}, "results": {"bindings": [{"o": %s}, {"o": %s}]}}`, iri, term)
		}))
		defer server.Close()
		db := openMemory(t, &Options{AllowServices: []string{server.URL}}, "")
		where := "WHERE { { SELECT ?o { SERVICE <" + server.URL + "> { ?s ?p ?o } } }"
		for _, request := range []string{"", "DELETE { <x:s> <x:q> ?o } "} {
			_, err := db.Update(t.Context(), request+"INSERT { <x:s> <x:p> ?o } "+where+" }")
			if got := contents(t, db); !errors.Is(err, update.ErrMalformedTerm) || got != "" {
				t.Errorf("%s: got %v, and stored %q", term, err, got)
			}
		}
		if changes := mustUpdate(t, db, "INSERT { :s :p ?o } "+where+" FILTER(STR(?o) = 'x:a') }"); changes.Inserted != 1 {
			t.Errorf("%s: got %+v when it is filtered out", term, changes)
		}
	}
}
