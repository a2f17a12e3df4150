package server_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"go.uber.org/goleak"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/servertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	numbers = 5000
	lookup  = "SELECT ?o { <x:a> <x:p> ?o }"
	mark    = "INSERT { <x:mark> <x:is> ?o } WHERE { <x:a> <x:p> ?o }"
)

var data = `:a :p "default" . :g1 { :a :p "one" } :g2 { :a :p "two" } :bell :q "\u0007" . ` + servertest.Numbers(numbers)

func start(t testing.TB, opts server.Options) *servertest.Server {
	return servertest.Start(t, servertest.Config{Options: opts, Data: data})
}

func get(query string) string { return "/sparql?" + servertest.Query(query) }

func TestQueries(t *testing.T) {
	s := start(t, server.Options{AllowHosts: []string{"data.example"}, Prefixes: map[string]string{"site": "x:"}})
	posts := func(contentType string) []string { return []string{"Content-Type", contentType} }
	for _, c := range []struct {
		method, target, body string
		headers              []string
		status               int
		want                 string
	}{
		{"GET", get(lookup), "", nil, 200, `"value":"default"`},
		{"GET", "/namespace/kb" + get(lookup), "", nil, 200, `"value":"default"`},
		{"GET", get("ASK { site:a ?p ?o }"), "", nil, 200, "true"},
		{"POST", "/sparql", "query=" + url.QueryEscape(lookup), posts(call.FormType), 200, `"default"`},
		{"POST", "/sparql?default-graph-uri=x:g1", lookup, posts(call.QueryType + "; charset=UTF-8"), 200, `"one"`},
		{"POST", "/sparql", "query=ASK{?s ?p ?o;?q ?r}", posts(call.FormType), 200, `"boolean":true`},
		{"POST", "/sparql", "query=SELECT('%E9' AS ?e){}", posts(call.FormType + "; charset=ISO-8859-1"), 200, "é"},
		{"POST", "/sparql", lookup + strings.Repeat(" ", 3<<20), posts(call.QueryType), 200, "default"},
		{"GET", get(lookup) + "&default-graph-uri=&format=&timeout=", "", nil, 200, `"default"`},
		{"GET", get("SELECT ?o FROM :g1 { :a :p ?o }") + "&default-graph-uri=x:g2&format=tsv", "", nil, 200, "?o\n\"two\"\n"},
		{"GET", get("SELECT ?g { GRAPH ?g {} }") + "&named-graph-uri=x:g2&format=csv", "", nil, 200, "g\r\nx:g2\r\n"},
		{"GET", get("SELECT (<http://a.example/b/../c> AS ?x) {}"), "", nil, 200, "b/../c"},
		{"GET", get("SELECT (<here> AS ?x) {}"), "", nil, 200, s.URL + "/here"},
		{"GET", get("CONSTRUCT WHERE { :a :p ?o }"), "", nil, 200, `<x:a> <x:p> "default" .`},
		{"GET", get("CONSTRUCT WHERE { :a :p ?o }") + "&format=json", "", nil, 200, `"subject":{"type":"uri","value":"x:a"}`},
		{"GET", get("CONSTRUCT WHERE { :b :p ?o }") + "&format=xml", "", nil, 200, "<rdf:RDF"},
		{"GET", get("CONSTRUCT WHERE { :a :p ?o }") + "&format=n3", "", []string{"Accept", "text/n3"}, 200, `:a :p "default"`},
		{"GET", get("CONSTRUCT WHERE { :b :p ?o }"), "", nil, 200, ""},
		{"GET", get(lookup), "", []string{"Host", "DATA.example:443"}, 200, "default"},
		{"POST", "/api/namespaces/kb/analyze", lookup, posts(call.QueryType), 200, `{"rows":1,"planningNanos":`},

		{"POST", "/api/namespaces/kb/analyze", mark, posts(call.UpdateType), 400, "only a query"},
		{"GET", get("SELECT <script>"), "", nil, 400, "1:22:"},
		{"POST", "/sparql", "", posts(call.FormType), 400, "found 0"},
		{"POST", get(lookup), lookup, posts(call.QueryType), 400, "found 2"},
		{"POST", "/sparql", "query=%zz", posts(call.FormType), 400, "malformed"},
		{"GET", get(lookup) + "&named-graph-uri=g", "", nil, 400, "named-graph-uri"},
		{"GET", get(lookup) + "&format=pdf", "", nil, 400, "unknown format"},
		{"GET", get(lookup) + "&timeout=soon", "", nil, 400, "timeout"},
		{"GET", get(lookup) + "&queryId=7", "", nil, 400, "UUID"},
		{"GET", get(lookup), "", []string{"Host", "localhost.example"}, 403, "--allow-host"},
		{"GET", get("ASK { SERVICE <" + s.URL + "/sparql> { ?s ?p ?o } }"), "", nil, 403, "allowlist"},
		{"GET", "/nothing", "", nil, 404, "not found"},
		{"GET", "/namespace/none" + get(lookup), "", nil, 404, "no such namespace"},
		{"PUT", get(lookup), "", nil, 405, "GET or POST"},
		{"GET", get(lookup), "", []string{"Accept", "text/turtle"}, 406, "text/csv"},
		{"GET", get(lookup) + "&format=ttl", "", nil, 406, "format=json"},
		{"GET", get("SELECT * { :bell :q ?o }") + "&format=xml", "", nil, 406, "U+0007"},
		{"POST", "/sparql", lookup, nil, 415, call.QueryType},
		{"POST", "/sparql", lookup, posts(call.QueryType + "; charset=utf-16"), 415, "UTF-8"},
		{"GET", get("ASK { SERVICE ?unbound {} }"), "", nil, 422, "SERVICE needs an IRI"},
		{"GET", get(`ASK { :a :p ?o FILTER REGEX(?o, "a{2000}") }`), "", nil, 422, "over the limit"},
		{"GET", get("SELECT (COUNT(*) AS ?n) { ?a :n [] . ?b :n [] . ?c :n [] . ?d :n [] . ?e :n [] . ?f :n [] }"), "", nil, 422, "2^64"},
		{"GET", get(servertest.Silent) + "&timeout=0.02", "", nil, 503, "out of time"},
	} {
		r := s.Send(c.method, c.target, c.body, c.headers...).Want(c.status, c.want).WantHeader("X-Content-Type-Options", "nosniff")
		if r.ContentLength != int64(len(r.Text)) {
			t.Errorf("%s: the length is %d", c.target, r.ContentLength)
		}
		if c.status != 200 {
			r.WantHeader("Content-Type", "text/plain")
		}
	}
	s.Get(get("SELECT\n  <script>")).WantHeader("Weft-Error-Position", "2:3")
	s.Send("HEAD", get(servertest.Endless), "").Want(200).WantHeader("Weft-Query-Form", "select")
}

// takeMark returns what the update called mark has inserted, and deletes it.
func takeMark(s *servertest.Server) string {
	text := s.Get(get("SELECT ?o { :mark :is ?o }") + "&format=csv").Text
	_, err := s.DB.Update(s.Context(), "DELETE WHERE { <x:mark> ?p ?o }")
	s.Check(err)
	return strings.TrimSpace(strings.TrimPrefix(text, "o"))
}

func TestUpdates(t *testing.T) {
	s, form := start(t, server.Options{}), "update="+url.QueryEscape(mark)
	for _, c := range []struct {
		method, parameters, contentType, body string
		status                                int
		want                                  string // the mark, or else part of the refusal
	}{
		{"POST", "", call.FormType, form, 204, "default"},
		{"POST", "", call.UpdateType + "; charset=utf-8", mark, 204, "default"},
		{"POST", "?using-graph-uri=x:g1", call.UpdateType, mark, 204, "one"},
		{"POST", "", call.FormType, "using-named-graph-uri=x:g2&update=INSERT{<x:mark> <x:is> ?g}WHERE{GRAPH ?g{}}", 204, "x:g2"},

		{"GET", "?" + form, "", "", 405, "POST"},
		{"POST", "?" + form, call.QueryType, lookup, 400, "found 2"},
		{"POST", "", call.QueryType, mark, 400, "1:1:"},
		{"POST", "?using-graph-uri=x:g1", call.UpdateType, "WITH <x:g2> " + mark, 400, "USING or WITH"},
		{"POST", "", call.UpdateType, mark + ";\nDROP", 400, "2:5:"},
		{"POST", "", call.UpdateType, mark + "; DROP GRAPH <x:none>", 409, "<x:none>: there is no such graph"},
		{"POST", "", call.UpdateType, mark + "; LOAD <" + s.URL + "/a.ttl>", 403, "allowlist"},
		{"POST", "?timeout=20ms", call.UpdateType, mark + "; PREFIX : <x:> INSERT {} WHERE " + strings.TrimPrefix(servertest.Silent, "ASK"), 503, "out of time"},
	} {
		r, want := s.Send(c.method, "/sparql"+c.parameters, c.body, "Content-Type", c.contentType), ""
		if c.status == 204 {
			r.Want(204).WantHeader("Weft-Inserted", "1").WantHeader("Weft-Deleted", "0")
			want = c.want
		} else {
			r.Want(c.status, c.want)
		}
		if got := takeMark(s); got != want {
			t.Errorf("%s: the mark is %q", c.body, got)
		}
	}
}

func TestFailuresKeepTheServersSecrets(t *testing.T) {
	for _, err := range []error{&weft.CorruptError{}, &fs.PathError{Op: "write", Path: "/secret", Err: io.ErrShortWrite}, batch.Guard(func() error { panic("a bug") })} {
		if status, message := call.Describe(err); status != 500 || message == err.Error() || strings.Contains(message, ".go") {
			t.Errorf("got %d, %s", status, message)
		}
	}
}

func TestNegotiation(t *testing.T) {
	const ask, construct, json, xml = "ASK {}", "CONSTRUCT WHERE {}", "application/sparql-results+json", "application/sparql-results+xml"
	s := start(t, server.Options{})
	for _, c := range []struct{ query, accept, want string }{
		{lookup, "", json},
		{ask, xml, xml},
		{lookup, "Text/CSV; charset=utf-8", "text/csv"},
		{lookup, "text/csv;q=0.5, text/tab-separated-values;q=0.8", "text/tab"},
		{lookup, "text/csv, text/tab-separated-values", "text/csv"},
		{lookup, "*/*, text/csv", "text/csv"},
		{lookup, "text/*, text/tab-separated-values;q=0", "text/csv"},
		{lookup, "application/json, text/plain, */*", "application/json"},
		{lookup, "text/html, image/gif, *; q=.2, */*; q=.2", json},
		{lookup, "text/html,application/xml;q=0.9,*/*;q=0.8", "application/xml"},
		{construct, "*/*", "application/n-triples"},
		{construct, json + ", text/turtle;q=0.9", "text/turtle"},
		{construct, json, json},
	} {
		s.Get(get(c.query), "Accept", c.accept).Want(200).WantHeader("Content-Type", c.want)
	}
	s.Get(get(lookup), "Accept", "text/csv;q=0, image/*").Want(406)
}

func TestCompression(t *testing.T) {
	s, target := start(t, server.Options{}), get("SELECT * { ?s :n ?n } ORDER BY ?n")
	plain := s.Get(target, "Accept-Encoding", "identity").WantHeader("Content-Encoding", "")
	if rows := strings.Count(plain.Text, `{"s":`); rows != numbers || plain.ContentLength >= 0 {
		t.Errorf("a large reply has %d rows and the length %d", rows, plain.ContentLength)
	}
	unzstd, err := zstd.NewReader(strings.NewReader(s.Get(target, "Accept-Encoding", "zstd").WantHeader("Content-Encoding", "zstd").Text))
	s.Check(err)
	defer unzstd.Close()
	gunzip, err := gzip.NewReader(strings.NewReader(s.Get(target, "Accept-Encoding", "gzip").WantHeader("Content-Encoding", "gzip").Text))
	s.Check(err)
	for _, decoder := range []io.Reader{unzstd, gunzip} {
		if text, err := io.ReadAll(decoder); err != nil || string(text) != plain.Text {
			t.Errorf("%T gave %d bytes, %v", decoder, len(text), err)
		}
	}
	small := s.Get(get(lookup), "Accept-Encoding", "gzip").WantHeader("Content-Encoding", "")
	if vary := strings.Join(small.Header["Vary"], ", "); vary != "Accept, Accept-Encoding" {
		t.Errorf("Vary is %q", vary)
	}
}

// TestRepliesAroundTheBuffersSizes sends them on one connection, where a byte that is held back or doubled would show.
func TestRepliesAroundTheBuffersSizes(t *testing.T) {
	s := servertest.Start(t, servertest.Config{})
	for _, around := range []int{4 << 10, 8 << 10, 64 << 10} {
		for size := around - 300; size < around+20; size += 7 {
			text := strings.Repeat("0123456789", size/10+1)[:size]
			s.Post("/sparql?format=csv", call.QueryType, "SELECT ('"+text+"' AS ?x) {}", "Accept-Encoding", "identity").WantLines("x", text)
		}
	}
}

func TestDownloadsStayText(t *testing.T) {
	s := start(t, server.Options{})
	target := get(`SELECT ?v { VALUES ?v { "=1+1" "+a" "-2" -2 "@x"@en " =1" "\t=1" "a;=1" "a=1" "=1"^^<http://www.w3.org/2001/XMLSchema#integer> "é,\"" } }`)
	s.Get(target+"&format=csv").Want(200, "v\r\n=1+1\r\n+a\r\n-2\r\n-2\r\n").WantHeader("Content-Disposition", "")
	want := []string{"\uFEFFv", "'=1+1", "'+a", "'-2", "-2", "'@x", " '=1", "\t'=1", "a;'=1", "a=1", "'=1", `é,"`}
	for format, comma := range map[string]rune{"csv": ',', "tsv": '\t'} {
		r := s.Get(target+"&format="+format+"&download=a%22%0D%0Ab").WantHeader("Content-Disposition", "attachment; filename*=utf-8''a%22%0D%0Ab")
		sheet := csv.NewReader(strings.NewReader(r.Text))
		sheet.Comma = comma
		if rows, err := sheet.ReadAll(); err != nil || !slices.Equal(slices.Concat(rows...), want) {
			t.Errorf("%s: got %q, %v", format, rows, err)
		}
	}
	s.Get(get(`CONSTRUCT { :a :p "=1" } {}`)+"&format=csv&download").Want(200, "x:a,x:p,'=1").WantHeader("Content-Disposition", "attachment; filename=results.csv")
}

// BenchmarkSmallQuery measures the fixed cost of a query, with a client that costs almost nothing.
func BenchmarkSmallQuery(b *testing.B) {
	request, reply := rawGet(get(lookup), "HTTP/1.1"), make([]byte, 4096)
	conn := start(b, server.Options{}).Dial(request)
	b.ReportAllocs()
	for b.Loop() {
		if n, err := conn.Read(reply); err != nil || !bytes.HasSuffix(reply[:n], []byte("]}}\n")) {
			b.Fatalf("one read gave %q, %v", reply[:n], err)
		}
		if _, err := io.WriteString(conn, request); err != nil {
			b.Fatal(err)
		}
	}
}
