package server_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/servertest"
	"github.com/weft/weft/internal/testkit"
)

func TestMistakenWritesChangeNothing(t *testing.T) {
	const nQuads, quad = "application/n-quads", "<x:a> <x:b> <x:c> ."
	s := servertest.Start(t, servertest.Config{Data: ":a :p :kept ."})
	s.Post("/api/namespaces", "application/json", `{"name":"books"}`).Want(201)
	for _, r := range []guarded{
		{"PUT", "/store?graph-uri=x:g", nQuads, quad},
		{"PUT", "/store/", nQuads, quad},
		{"PUT", "/store?default&namespace=books", nQuads, quad},
		{"POST", "/sparql", call.FormType, "update=DROP+ALL&namespace=books"},
		{"POST", "/bigdata/sparql?format=ttl", call.FormType, quad}, // It was read as parameters, so success would be a lie.
	} {
		s.Send(r.method, r.target, r.body, "Content-Type", r.contentType).Want(400)
	}
	s.Get("/store").WantLines("<x:a> <x:p> <x:kept> .")
	s.Post("/bigdata/sparql?format=json", nQuads, quad).Want(200, `modified="1"`)
}

func TestAnEndlessDocumentRunsOutOfTime(t *testing.T) {
	testkit.SkipIfShort(t)
	packer, err := zstd.NewWriter(nil)
	testkit.Must(t, err)
	// Ten gigabytes of comments, in a body so small that it is sent before the reply comes.
	frame := packer.EncodeAll(bytes.Repeat([]byte("#\n"), 1<<21), nil)
	s, body := servertest.Start(t, servertest.Config{}), strings.Repeat(string(frame), 2500)
	s.Send("PUT", "/store?default&timeout=1s", body, "Content-Type", turtle).Want(503, "out of time")
}

func TestACommaStartsNoFormulaInTSV(t *testing.T) {
	s := servertest.Start(t, servertest.Config{})
	s.Get(get(`SELECT ("a,=1" AS ?x) {}`)+"&download&format=tsv").Want(200, "a,'=1")
}
