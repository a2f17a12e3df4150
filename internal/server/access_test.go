package server_test

import (
	"encoding/base64"
	"io"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/servertest"
)

const (
	token   = "sixteen-letters-or-more"
	page    = "https://page.example"
	someID  = "0f8fad5b-d9cb-469f-a165-70867728950e"
	turtle  = "text/turtle"
	oneFact = "<x:mark> <x:is> 1 ."
)

type guarded struct{ method, target, contentType, body string }

// writes has every way to change something, and administration every way to see or stop others' requests.
var (
	everything = url.QueryEscape("CONSTRUCT WHERE { ?s ?p ?o }")
	writes     = []guarded{
		{"POST", "/sparql", call.UpdateType, mark},
		{"POST", "/namespace/kb/sparql", call.FormType, "update=DROP+ALL"},
		{"PUT", "/store?default", turtle, oneFact},
		{"POST", "/store", turtle, oneFact},
		{"DELETE", "/store?default", "", ""},
		{"POST", "/api/namespaces", "application/json", `{"name":"new"}`},
		{"DELETE", "/api/namespaces/kb", "", ""},
		{"POST", "/api/namespaces/kb/upload", turtle, oneFact},
		{"PUT", "/api/namespaces/kb/rules", "", "CONSTRUCT { ?s <x:q> ?o } WHERE { ?s <x:p> ?o }"},
		{"DELETE", "/api/namespaces/kb/rules", "", ""},
		{"POST", "/bigdata/sparql", call.UpdateType, mark},
		{"POST", "/bigdata/namespace/kb", call.FormType, "update=DROP+ALL&explain"},
		{"POST", "/bigdata/sparql", "text/plain", oneFact},
		{"POST", "/bigdata/sparql?delete", turtle, `<x:a> <x:p> "default" .`},
		{"POST", "/bigdata/sparql?updatePost", call.MultipartType + "; boundary=b", "--b--"},
		{"POST", "/bigdata/sparql", call.FormType, "uri=file:///none.ttl"},
		{"PUT", "/bigdata/sparql?query=" + everything, turtle, oneFact},
		{"DELETE", "/bigdata/sparql?query=" + everything, "", ""},
		{"DELETE", "/bigdata/sparql", "", ""},
		{"POST", "/bigdata/namespace", "text/plain", "com.bigdata.rdf.sail.namespace=new"},
		{"DELETE", "/bigdata/namespace/kb", "", ""},
		{"POST", "/bigdata/namespace/kb/textIndex", "", ""},
		{"POST", "/bigdata/dataloader", "text/plain", "fileOrDirs=a\npropertyFile=b"},
		{"GET", "/bigdata/backup", "", ""},
	}
	administration = []guarded{
		{"GET", "/metrics", "", ""},
		{"GET", "/api/queries", "", ""},
		{"GET", "/api/cluster", "", ""},
		{"DELETE", "/api/queries/" + someID, "", ""},
		{"GET", "/bigdata/status?showQueries", "", ""},
		{"GET", "/bigdata/status?format=json", "", ""},
		{"POST", "/bigdata/status?cancelQuery&queryId=" + someID, "", ""},
		{"POST", "/bigdata/sparql?cancelQuery&queryId=" + someID, "", ""},
	}
)

func TestEveryWriteIsGuarded(t *testing.T) {
	for name, c := range map[string]struct {
		servertest.Config
		headers        []string
		status, legacy int // the second below /bigdata
		want           string
	}{
		"read-only":        {servertest.Config{Options: server.Options{ReadOnly: true, Token: token}}, []string{"Authorization", "Bearer " + token}, 403, 405, ""},
		"read-only header": {servertest.Config{}, []string{"X-BIGDATA-READ-ONLY", "false"}, 403, 405, ""},
		"empty header":     {servertest.Config{Options: server.Options{Token: token}}, []string{"X-BIGDATA-READ-ONLY", "", "Authorization", "Bearer " + token}, 403, 405, ""},
		"exposed":          {servertest.Config{Exposed: true}, nil, 403, 405, "--token"},
		"forwarded":        {servertest.Config{}, []string{"X-Forwarded-For", "127.0.0.1"}, 403, 405, "--token"},
		"proxied page":     {servertest.Config{}, []string{"Sec-Fetch-Site", "same-origin", "Referer", page + "/db/"}, 403, 405, "--token"},
		"public name":      {servertest.Config{Options: server.Options{PublicURL: "https://data.example/db"}}, []string{"Host", "data.example"}, 403, 405, "--token"},
		"silent proxy":     {servertest.Config{Options: server.Options{PublicURL: "https://data.example/db"}}, nil, 403, 405, "--token"},
		"no token":         {servertest.Config{Options: server.Options{Token: token}}, nil, 401, 401, "token"},
		"wrong token":      {servertest.Config{Options: server.Options{Token: token}, Exposed: true}, []string{"Authorization", "Bearer " + token[1:]}, 401, 401, "token"},
		"other site":       {servertest.Config{}, []string{"Sec-Fetch-Site", "cross-site"}, 403, 403, "another origin"},
		"other port":       {servertest.Config{}, []string{"Sec-Fetch-Site", "same-site"}, 403, 403, "another origin"},
		"may only read":    {servertest.Config{Options: server.Options{AllowOrigins: []string{"*"}}}, []string{"Origin", page}, 403, 403, "another origin"},
	} {
		t.Run(name, func(t *testing.T) {
			c.Data, c.AllowBackup = `:a :p "default" .`, t.TempDir()
			s, refused := servertest.Start(t, c.Config), writes
			if c.ReadOnly {
				s.Get("/api/queries", c.headers...).Want(200)
			} else {
				refused = append(refused[:len(refused):len(refused)], administration...)
			}
			for _, r := range refused {
				status := c.status
				if strings.HasPrefix(r.target, "/bigdata") {
					status = c.legacy
				}
				s.Send(r.method, r.target, r.body, append(c.headers, "Content-Type", r.contentType)...).Want(status, c.want)
			}
			s.Get("/store", c.headers...).WantLines(`<x:a> <x:p> "default" .`)
			s.Post("/sparql", call.QueryType, lookup, c.headers...).Want(200, "default")
			s.Get("/namespace/new/sparql").Want(404)
			if made, _ := os.ReadDir(c.AllowBackup); len(made) > 0 {
				t.Error("a backup was made")
			}
		})
	}
}

func TestHTTP10IsTakenForAProxy(t *testing.T) {
	s := start(t, server.Options{})
	reply, err := io.ReadAll(s.Dial("DELETE /store?default HTTP/1.0\r\nHost: " + s.Address + "\r\n\r\n"))
	if err != nil || !strings.HasPrefix(string(reply), "HTTP/1.0 403") {
		t.Errorf("got %q, %v", reply, err)
	}
}

func TestToken(t *testing.T) {
	s := servertest.Start(t, servertest.Config{Options: server.Options{Token: token}, Exposed: true, Data: data})
	for _, credentials := range []string{"Bearer " + token, "bearer " + token, "Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+token))} {
		s.Post("/sparql", call.UpdateType, mark, "Authorization", credentials, "Host", "data.example").Want(204)
		s.Get("/api/server", "Authorization", credentials).Want(200, `"write":"yes"`, `"admin":"yes"`)
	}
	s.Get("/api/server").Want(200, `"write":"token"`, `"admin":"token"`)
	s.Post("/sparql", call.UpdateType, mark).Want(401).WantHeader("WWW-Authenticate", "Basic")
	s.Post("/sparql", call.UpdateType, mark, "Sec-Fetch-Mode", "cors").Want(401).WantHeader("WWW-Authenticate", "Bearer")
	if err := (&server.Options{Token: "short"}).Check(); err == nil {
		t.Error("a short token was taken")
	}
}

func TestHostsAndOrigins(t *testing.T) {
	const header = "Access-Control-Allow-Origin"
	closed, open := start(t, server.Options{}), start(t, server.Options{AllowOrigins: []string{page}, PublicURL: "https://data.example/db/"})
	closed.Get(get(lookup), "Origin", page).WantHeader(header, "")
	open.Get(get(lookup), "Origin", page).WantHeader(header, page)
	open.Send("OPTIONS", "/bigdata/sparql", "", "Origin", page).Want(204).WantHeader(header, page)
	open.Get(get(lookup), "Origin", "https://else.example").WantHeader(header, "")
	open.Get("/sparql", "Host", "data.example").Want(200, "<https://data.example/db/sparql>")
	closed.Post("/sparql", call.UpdateType, mark, "Origin", closed.URL, "Sec-Fetch-Site", "same-origin").Want(204)
	for _, target := range []string{"/", "/health", "/store", "/api/server", "/bigdata/status"} {
		closed.Get(target).Want(200)
		closed.Get(target, "Host", "page.example", "Sec-Fetch-Site", "same-origin").Want(403, "--allow-host")
	}
}

func TestServiceLendsNoRights(t *testing.T) {
	backups := t.TempDir()
	inner := servertest.Start(t, servertest.Config{Options: server.Options{AllowBackup: backups}})
	public := servertest.Start(t, servertest.Config{Options: server.Options{Database: weft.Options{AllowServices: []string{inner.URL}}}, Exposed: true})
	public.Get(get("ASK { SERVICE <"+inner.URL+"/sparql> {} }")).Want(200, "true")
	public.Get(get("ASK { SERVICE <"+inner.URL+"/bigdata/backup> {} }")).Want(502, "405")
	if made, _ := os.ReadDir(backups); len(made) > 0 {
		t.Error("a query made a backup")
	}
}
