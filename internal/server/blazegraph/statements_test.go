package blazegraph_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/servertest"
	"github.com/weft/weft/internal/syntax"
)

// wantData checks the one element that the statement API answers with.
func wantData(t *testing.T, r servertest.Reply, attribute, value string) {
	t.Helper()
	r.Want(200).WantHeader("Content-Type", "application/xml")
	if !regexp.MustCompile(`^<\?xml version="1.0"\?><data ` + attribute + `="` + value + `" milliseconds="\d+"/>$`).MatchString(r.Text) {
		t.Errorf("got %s, want %s=%s", r.Text, attribute, value)
	}
}

// quads spells out statements that are written like "apbg": a letter for each IRI.
func quads(short string) (lines []string) {
	for statement := range strings.FieldsSeq(short) {
		var line string
		for _, letter := range statement {
			line += "<x:" + string(letter) + "> "
		}
		lines = append(lines, line+".")
	}
	return lines
}

func writeFile(t *testing.T, path, content string) string {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWrites(t *testing.T) {
	const (
		before  = "apb apbg apcg apch cqah"
		form    = call.MultipartType + "; boundary=b"
		aboutA  = "CONSTRUCT WHERE { <x:a> <x:p> ?o }"
		removal = "--b\r\nContent-Disposition: form-data; name=remove\r\nContent-Type: text/turtle\r\n\r\n<x:a> <x:p> <x:c> .\r\n"
		adding  = "--b\r\nContent-Disposition: form-data; name=add\r\nContent-Type: text/turtle\r\n\r\n<x:a> <x:p> <x:d> .\r\n--b--"
	)
	for _, c := range []struct {
		method, target, contentType, body string
		modified                          int // or else a status
		after                             string
	}{
		{"POST", "", turtle, "<x:a> <x:p> <x:b>, <x:d>, <x:d> .", 3, before + " apd"},
		{"POST", "?context-uri=x:i&context-uri=x:j", nquads, "<x:a> <x:p> <x:d> .\n<x:a> <x:p> <x:e> <x:k> .", 2, before + " apdi apdj apek"},
		{"POST", "?delete", turtle, "<x:a> <x:p> <x:b>, <x:z> .", 2, "apcg apch cqah"},
		{"POST", "?delete&context-uri=x:g", turtle, "<x:a> <x:p> <x:c> .", 1, "apb apbg apch cqah"},
		{"POST", "?delete", nquads, "<x:a> <x:p> <x:c> <x:h> .", 1, "apb apbg apcg cqah"},
		{"DELETE", with("", "query", aboutA), "", "", 4, "cqah"},
		{"DELETE", with("", "query", "DESCRIBE <x:c>"), "", "", 3, "apb apbg"},
		{"DELETE", with("", "o", "<x:b>"), "", "", 2, "apcg apch cqah"},
		{"DELETE", with("", "s", "<x:a>", "p", "<x:p>", "o", "<x:c>", "c", "<x:g>", "c", "<x:i>"), "", "", 1, "apb apbg apch cqah"},
		{"DELETE", with("", "c", "<x:h>"), "", "", 2, "apb apbg apcg"},
		{"DELETE", with("", "c", "<http://www.bigdata.com/rdf#nullGraph>"), "", "", 1, "apbg apcg apch cqah"},
		{"DELETE", with("", "s", `"a"`), "", "", 0, before},
		{"DELETE", "", "", "", 5, ""},
		{"POST", "?updatePost&context-uri-delete=x:g&context-uri-insert=x:i", form, removal + adding, 2, "apb apbg apch cqah apdi"},
		{"POST", "?update", form, removal + adding, 3, "apb apbg cqah apd"},
		{"PUT", with("", "query", aboutA), turtle, "<x:a> <x:p> <x:d> .", 5, "cqah apd"},

		{"POST", "", "image/png", "<x:a> <x:p> <x:d> .", 400, before},
		{"POST", "", turtle, "<x:a> <x:p> <x:d> . <x:a>", 400, before},
		{"POST", "?delete", turtle, "<x:a> <x:p> <x:b> . <x:a>", 400, before},
		{"PUT", with("", "query", aboutA), turtle, "<x:a>", 400, before},
		{"PUT", "", turtle, "", 400, before},
		{"DELETE", with("", "query", lookup), "", "", 400, before},
		{"DELETE", with("", "subject", "<x:a>"), "", "", 400, before},
		{"DELETE", "?s=", "", "", 400, before},
		{"DELETE", "", call.FormType, "s=<x:a>", 400, before},
	} {
		s := start(t, data)
		if r := s.Send(c.method, endpoint+c.target, c.body, "Content-Type", c.contentType); c.modified == 400 {
			r.Want(400)
		} else {
			wantData(t, r, "modified", strconv.Itoa(c.modified))
		}
		if s.Get("/store").WantLines(quads(c.after)...); t.Failed() {
			t.Fatalf("after %s %s", c.method, c.target)
		}
		s.Stop()
	}
}

func TestOldMediaTypesAndUTF8(t *testing.T) {
	s := start(t, "")
	for _, contentType := range []string{"text/x-nquads", "text/plain", "application/x-turtle", "application/x-trig", "text/rdf+n3"} {
		wantData(t, s.Post(endpoint, contentType, `<x:a> <x:p> "é\uD83D\uDE00" .`), "modified", "1")
	}
	ask(s, endpoint, lookup).WantLines("o", "é😀")
}

func TestDeleteByQueryReachesBlankNodes(t *testing.T) {
	s := start(t, ":g { [] :p :b }")
	wantData(t, s.Send("DELETE", with(endpoint, "query", "CONSTRUCT WHERE { ?s ?p ?o }"), ""), "modified", "1")
}

func TestMatches(t *testing.T) {
	s := start(t, data)
	for parameters, want := range map[string]string{
		"":                          "apb apbg apcg apch cqah",
		with("?", "o", "<x:c>")[1:]: "apcg apch",
		with("?", "s", "<x:a>", "c", "<x:h>")[1:]:                               "apch",
		with("?", "c", "<x:g>", "c", "<x:h>", "c", "<x:h>")[1:] + "&exact=true": "apbg apcg apch cqah",
		with("?", "c", "<http://www.bigdata.com/rdf#nullGraph>")[1:]:            "apb",
		with("?", "p", "<x:none>")[1:]:                                          "",
	} {
		matches := quads(want)
		for _, send := range []func(operation string) servertest.Reply{
			func(operation string) servertest.Reply { return s.Get(endpoint + "?" + operation + parameters) },
			func(operation string) servertest.Reply { return s.Post(endpoint, call.FormType, operation+parameters) },
		} {
			send("GETSTMTS").WantHeader("Content-Type", nquads).WantLines(matches...)
			wantData(t, send("HASSTMT"), "result", strconv.FormatBool(len(matches) > 0))
			wantData(t, send("ESTCARD"), "rangeCount", strconv.Itoa(len(matches)))
		}
	}
	s.Get(with(endpoint+"?GETSTMTS", "p", "<x:q>"), "Accept", turtle).Want(200, "<x:c> <x:q> <x:a>")
	s.Get(with(endpoint+"?ESTCARD", "c", `"g"`)).Want(400)

	update(s, endpoint, "CLEAR GRAPH :g; MOVE :h TO <x:a&b'>").Want(200)
	s.Post(endpoint+"?CONTEXTS", "", "").Want(200, `<contexts><context uri="x:a&amp;b&#39;"/></contexts>`)
}

func TestLoadingNeedsTheAllowlist(t *testing.T) {
	var strayed bool
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		strayed = strayed || !strings.HasPrefix(r.URL.Path, "/open/")
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = io.WriteString(w, servertest.Gzipped("<x:a> <x:p> <x:w>, <x:w> ."))
	}))
	defer web.Close()
	allowed, other := t.TempDir(), t.TempDir()
	dump, _ := syntax.FileIRI(writeFile(t, filepath.Join(allowed, "dump.trig.gz"), servertest.Gzipped("<x:g> { <x:a> <x:p> <x:f> }")))
	secret, _ := syntax.FileIRI(writeFile(t, filepath.Join(other, "secret.ttl"), "<x:a> <x:p> <x:s> ."))
	s := servertest.Start(t, servertest.Config{Options: server.Options{Database: weft.Options{AllowLoads: []string{allowed, web.URL + "/open"}}}})
	page := web.URL + "/open/a.ttl.gz"

	for _, uri := range []string{secret, web.URL + "/closed/a.ttl"} {
		s.Post(with(endpoint, "uri", page, "uri", uri), "", "").Want(403, "allowlist")
		update(s, endpoint, "LOAD <"+uri+">").Want(403, "allowlist")
	}
	if s.Get("/store").WantLines(); strayed {
		t.Error("a URL off the allowlist was fetched")
	}
	wantData(t, s.Post(endpoint, call.FormType, with("?", "uri", page, "uri", dump)[2:]), "modified", "3")
	wantData(t, s.Post(with(endpoint, "uri", page, "context-uri", "x:i"), "", ""), "modified", "2")
	s.Get("/store").WantLines(append(quads("apfg apwi"), "<x:a> <x:p> <x:w> <"+page+"> .")...)

	update(s, create(s, "wdq", noAxioms), "LOAD <"+dump+">").Want(200, "mutationCount=1<")
	s.Get("/namespace/wdq/store").WantLines(quads("apf")...)
}
