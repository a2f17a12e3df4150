package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/servertest"
)

func TestGraphStore(t *testing.T) {
	const nquads, a, b = "application/n-quads", "<x:a> <x:p> <x:b> .", "<x:a> <x:p> <x:c> <x:g> ."
	s := servertest.Start(t, servertest.Config{Data: ":a :p :b . :g { :a :p :c }"})
	s.Check(s.DB.SetUnionDefaultGraph(true))
	s.Get("/store").WantLines(a, b)
	s.Get("/store?default", "Accept", "application/n-triples").WantLines(a)
	s.Get("/store", "Accept", turtle).Want(406, nquads)

	// What fails changes nothing.
	put := func(target, contentType, body string) servertest.Reply {
		return s.Send("PUT", target, body, "Content-Type", contentType)
	}
	put("/store?graph=x:g", turtle, "<x:a> <x:p> 1 .\n<x:a> <x:p> .").Want(400, "body:2:13:").WantHeader("Weft-Error-Position", "2:13")
	put("/store?graph=x:g", nquads, "<x:a> <x:p> <x:d> <x:other> .").Want(400, "<x:other>")
	put("/store?graph=x:g", turtle, servertest.Gzipped(a)[:20]).Want(400)
	put("/store?graph=x:g", "image/png", a).Want(415)
	put("/store?graph=x:g", "", "").Want(415)
	put("/store?graph=x:g", call.MultipartType+"; boundary=b", "--b\r\nContent-Type: text/turtle\r\n\r\n"+a).Want(400, "malformed form")
	put("/store?graph=x:g", "application/ld+json", `{"@context": "`+s.URL+`/context", "@id": "x:a"}`).Want(400, "context")
	s.Post("/store", turtle, "<x:a>").Want(400).WantHeader("Location", "")
	put("/store", turtle, a).Want(400, "name the graph")
	for _, parameters := range []string{"", "?graph=", "?graph=relative", "?graph=x:g&default", "?graph=x:g&graph=x:h", "?graph=x:g>%3BDROP+ALL"} {
		s.Send("DELETE", "/store"+parameters, "").Want(400)
	}
	s.Send("PATCH", "/store?default", "").Want(405).WantHeader("Allow", "GET")
	s.Get("/store").WantLines(a, b)

	put("/store?graph=x:empty", turtle, "").Want(201)
	s.Get("/store?graph=x:empty").Want(200)
	put("/store?graph=http://g.example/", turtle+"; charset=ISO-8859-1", "<a> <x:p> '\xE9' .").Want(201)
	s.Get("/store?graph=http://g.example/&format=nt").WantLines(`<http://g.example/a> <x:p> "é" .`)
	s.Send("PUT", "/store", servertest.Gzipped("\uFEFF"+b+"\r\n"), "Content-Type", nquads, "Content-Encoding", "gzip").Want(204)
	s.Post("/store", nquads, a).Want(204).WantHeader("Weft-Inserted", "1")
	s.Get("/store").WantLines(a, b)

	// Each document has its own blank nodes.
	for range 2 {
		s.Post("/store?graph=x:blanks", turtle, "_:x <x:p> 1, 2 .")
	}
	s.Get(get("SELECT (COUNT(DISTINCT ?s) AS ?n) { GRAPH :blanks { ?s ?p ?o } }")+"&format=csv").WantLines("n", "2")
}

func TestUpload(t *testing.T) {
	const count = 80_000 // enough for the bulk loader and a temporary file
	s := servertest.Start(t, servertest.Config{})
	large := servertest.Gzipped("PREFIX : <x:> " + servertest.Numbers(count))
	const upload = "/api/namespaces/kb/upload"
	s.Post(upload+"?name=a.TTL.gz", call.FormType, large[:len(large)-4]).Want(400, "a.TTL.gz")
	s.Post(upload+"?name=a.bin", call.FormType, large).Want(415)
	s.Get("/store").WantLines()
	s.Post(upload+"?name=a.TTL.gz&graph=x:g", call.FormType, large).Want(200, fmt.Sprintf(`{"added":%d,"read":%[1]d}`, count))
	s.Post(upload+"?format=trig", "", "<x:g> { <x:s0> <x:n> 0, 1 }").Want(200, `{"added":1,"read":2}`)
	if got := strings.Count(s.Get("/store?graph=x:g&format=nt").Text, "\n"); got != count+1 {
		t.Errorf("the graph has %d triples", got)
	}
}
