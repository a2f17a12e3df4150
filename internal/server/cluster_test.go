package server_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/internal/server/servertest"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/testkit"
)

// pair starts a writer and a server that passes it its writes. Each has a database of its own, which shows who wrote.
func pair(t *testing.T, front servertest.Config) (writer, follower *servertest.Server) {
	node := servertest.NewNode()
	front.Node, front.Data = node.Follower(), `:a :p "default" .`
	options := server.Options{Node: node, Token: "the-writer-has-another"}
	return servertest.Start(t, servertest.Config{Options: options, Data: front.Data}), servertest.Start(t, front)
}

func TestEveryChangeGoesToTheWriter(t *testing.T) {
	for _, r := range writes {
		if strings.HasSuffix(r.target, "/backup") || strings.HasSuffix(r.target, "/textIndex") {
			continue
		}
		writer, follower := pair(t, servertest.Config{})
		alone := servertest.Start(t, servertest.Config{Options: server.Options{Node: servertest.NewNode()}, Data: `:a :p "default" .`})
		want := alone.Send(r.method, r.target, r.body, "Content-Type", r.contentType)
		follower.Send(r.method, r.target, r.body, "Content-Type", r.contentType).Want(want.StatusCode).
			WantHeader("Weft-Inserted", want.Header.Get("Weft-Inserted")).WantHeader("Content-Type", want.Header.Get("Content-Type"))
		follower.Get("/store").WantLines(`<x:a> <x:p> "default" .`)
		all := get("SELECT ?s ?p ?o { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } } ORDER BY ?s")
		if got, want := writer.Get(all).Text, alone.Get(all).Text; got != want {
			t.Errorf("%v: the writer has %s, want %s", r, got, want)
		}
	}
}

func TestRightsAreDecidedOnTheFirstNode(t *testing.T) {
	writer, exposed := pair(t, servertest.Config{Exposed: true})
	exposed.Post("/sparql", call.UpdateType, mark, "Weft-Forwarded-Client", "127.0.0.1:1").Want(403, "--token")
	writer.Post("/sparql", call.UpdateType, mark, "Weft-Forwarded-Client", "127.0.0.1:1", "Weft-Forwarded-Root", writer.URL).Want(401)
	writer.Get("/store").WantLines(`<x:a> <x:p> "default" .`)

	_, guarded := pair(t, servertest.Config{Options: server.Options{Token: token}, Exposed: true})
	guarded.Post("/sparql", call.UpdateType, mark).Want(401)
	guarded.Post("/sparql", call.UpdateType, mark, "Authorization", "Bearer "+token, "X-Bigdata-Read-Only", "").Want(403)
	guarded.Post("/sparql", call.UpdateType, mark, "Authorization", "Bearer "+token).Want(204)
}

func TestForwardedWritesKeepTheirContext(t *testing.T) {
	writer, follower := pair(t, servertest.Config{Options: server.Options{Limits: call.Limits{MaxUploadBytes: 4 << 20}}})
	follower.Post("/sparql", call.UpdateType, "INSERT DATA { <b> <x:p> 1 }", "Weft-Forwarded-Root", "http://other.example").Want(204)
	writer.Get("/store").Want(200, "<"+follower.URL+"/b>")
	follower.Post("/store", turtle, oneFact).Want(201).WantHeader("Location", follower.URL+"/store/")
	follower.Post("/sparql", call.UpdateType, "INSERT DATA {\n oops").Want(400).WantHeader("Weft-Error-Position", "2:")

	large := strings.Repeat(oneFact+"\n", 100_000)
	follower.Post("/api/namespaces/kb/upload", turtle, large).Want(200, `"read":100000`)
	follower.Post("/api/namespaces/kb/upload", "text/nonsense", large[:200_000]).Want(415)
	reply, _ := bufio.NewReader(follower.Dial("PUT /store?default HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/turtle\r\nContent-Length: 5000000\r\n\r\n")).ReadString('\n')
	if !strings.Contains(reply, "413") {
		t.Errorf("got %q", reply)
	}

	follower.Post("/api/namespaces", "application/json", `{"name":"new"}`).Want(409, "a cluster holds one database")
	follower.Send("DELETE", "/bigdata/namespace/kb", "").Want(409, "a cluster holds one database")
}

func TestAnUploadThatIsCutShortIsNotForwardedAsWhole(t *testing.T) {
	writer, follower := pair(t, servertest.Config{})
	conn := follower.Dial("PUT /store?default HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/turtle\r\nTransfer-Encoding: chunked\r\n\r\n13\r\n" + oneFact + "\r\n")
	writer.AwaitJobs(1)
	conn.Close()
	writer.AwaitJobs(0)
	follower.AwaitJobs(0)
	writer.Get("/store").WantLines(`<x:a> <x:p> "default" .`)
}

func TestLosingTheWriter(t *testing.T) {
	writer, follower := pair(t, servertest.Config{})
	writer.Stop()
	follower.Post("/sparql", call.UpdateType, mark).Want(503, "nothing was written").WantHeader("Retry-After", "1")
	follower.Post("/bigdata/sparql", call.UpdateType, mark).Want(503).WantHeader("Retry-After", "1")

	var dials atomic.Int32
	node := servertest.NewNode()
	node.Dial = func() (net.Conn, error) {
		dials.Add(1)
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			if request, err := http.ReadRequest(bufio.NewReader(far)); err == nil {
				_, _ = io.Copy(io.Discard, request.Body)
			}
		}()
		return near, nil
	}
	start(t, server.Options{Node: node}).Post("/sparql", call.UpdateType, mark).Want(504, "may or may not").WantHeader("Retry-After", "")
	if dials.Load() != 1 {
		t.Errorf("the write was sent %d times", dials.Load())
	}
}

func TestACommitInDoubtOutlastsTheTimeout(t *testing.T) {
	site := &call.Site{Jobs: jobs.NewList(1), Observe: func(call.Outcome) {}}
	reply := httptest.NewRecorder()
	site.Serve(func(c *call.Call) error {
		ctx, err := c.Begin(jobs.Update, "", "", time.Nanosecond)
		testkit.Must(t, err)
		<-ctx.Done()
		return store.ErrOutcomeUnknown
	})(reply, httptest.NewRequest(http.MethodPost, "/", nil))
	if reply.Code != call.StatusInDoubt {
		t.Errorf("got %d %s", reply.Code, reply.Body)
	}
}
