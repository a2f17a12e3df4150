package conformance

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/rdf"
)

// askEngine answers a question through the public API.
func askEngine(t *testing.T, q question) rows {
	web := newLoopbackWeb(t, q)
	var opts []weft.QueryOption
	if q.base != "" {
		opts = append(opts, weft.Base(q.base))
	}
	db := web.open(t, q.documents)
	if q.update != "" {
		must(db.Update(t.Context(), q.update, opts...))(t)
	}
	result := must(db.Query(t.Context(), web.localize(q.query), opts...))(t)
	defer result.Close()
	return mapTerms(collect(t, result, q.format), web.restore)
}

func collect(t *testing.T, result *weft.Rows, format weft.Format) (all rows) {
	if format != "" {
		var encoded bytes.Buffer
		if err := result.Write(&encoded, format); err != nil {
			t.Fatal(err)
		}
		return must(readRows(&encoded, format, result.Columns()))(t)
	}
	for row, err := range result.All() {
		all = append(all, must(slices.Clone(row), err)(t))
	}
	return all
}

// loopbackWeb stands in for the hosts that the SERVICE tests name. Their endpoints become paths on one
// local server, which is all that a database may call. The zero value, for other tests, changes nothing.
type loopbackWeb struct{ url string }

func newLoopbackWeb(t *testing.T, q question) loopbackWeb {
	if !strings.Contains(q.query, "SERVICE") {
		return loopbackWeb{}
	}
	web, serve := startLoopbackWeb(t)
	serve(t, q)
	return web
}

// startLoopbackWeb also returns the function that makes it serve a question's endpoints.
func startLoopbackWeb(t *testing.T) (web loopbackWeb, serve func(*testing.T, question)) {
	var mux atomic.Pointer[http.ServeMux]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { mux.Load().ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	web.url = server.URL + "/"
	return web, func(t *testing.T, q question) { mux.Store(web.endpoints(t, q)) }
}

func (w loopbackWeb) endpoints(t *testing.T, q question) *http.ServeMux {
	mux := http.NewServeMux()
	for iri, documents := range q.services {
		mux.Handle("/"+strings.TrimPrefix(iri, "http://"), endpoint(t, w.open(t, documents)))
	}
	return mux
}

func endpoint(t *testing.T, db *weft.DB) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", weft.JSON.MediaType())
		result, err := db.Query(r.Context(), r.FormValue("query"))
		if err == nil {
			err = result.Write(w, weft.JSON)
		}
		if err != nil {
			t.Errorf("%s: %v", r.URL.Path, err)
		}
	}
}

var endpointIRI = regexp.MustCompile(`<http://([^/>]+/sparql)>`)

func (w loopbackWeb) localize(text string) string {
	if w.url == "" {
		return text
	}
	return endpointIRI.ReplaceAllString(text, "<"+w.url+"$1>")
}

func (w loopbackWeb) restore(_ int, t rdf.Term) rdf.Term {
	if rest, ok := strings.CutPrefix(t.Value(), w.url); ok && w.url != "" {
		return rdf.IRI("http://" + rest)
	}
	return t
}

func (w loopbackWeb) open(t *testing.T, documents []document) *weft.DB {
	db := must(weft.OpenMemory(&weft.Options{AllowServices: strings.Fields(w.url)}))(t)
	t.Cleanup(func() { db.Close() })
	for _, d := range documents {
		source := weft.Source{Name: d.name, Reader: strings.NewReader(w.localize(d.text))}
		must(db.Load(t.Context(), &weft.LoadOptions{Base: d.base, Graph: d.graph}, source))(t)
	}
	return db
}
