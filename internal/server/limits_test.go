package server_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/servertest"
)

func rawGet(target, protocol string) string {
	return "GET " + target + " " + protocol + "\r\nHost: localhost\r\n\r\n"
}

func rawPost(target, contentType string, length int) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n", target, contentType, length)
}

func statusOf(t *testing.T, conn io.Reader) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode
}

// failsLate has the character that RDF/XML cannot carry in its second branch, long after the reply has begun.
var failsLate = "/sparql?format=rdfxml&" + servertest.Query("CONSTRUCT { ?s <x:/p> ?o } { { ?s :n ?o } UNION { :bell :q ?o BIND(:z AS ?s) } }")

func TestCutOffReplyIsNeverWhole(t *testing.T) {
	s := start(t, server.Options{})
	for _, root := range []string{"", "/bigdata"} {
		for _, protocol := range []string{"HTTP/1.1", "HTTP/1.0", "HTTP/1.1\r\nAccept-Encoding: gzip", "HTTP/1.0\r\nAccept-Encoding: gzip"} {
			response, err := http.ReadResponse(bufio.NewReader(s.Dial(rawGet(root+failsLate, protocol))), nil)
			if err == nil {
				_, err = io.Copy(io.Discard, response.Body)
			}
			if err == nil {
				t.Errorf("%s %q: the reply looked whole, with status %d", root, protocol, response.StatusCode)
			}
		}
	}
	if log := s.Logged(); strings.Count(log, `"msg":"reply cut off"`) != 8 || strings.Count(log, "\n") != 8 || !strings.Contains(log, "U+0007") {
		t.Errorf("the log is %s", log)
	}
}

func TestLongReplyEndsInAPlainClose(t *testing.T) {
	whole, err := io.ReadAll(start(t, server.Options{}).Dial(rawGet(get("SELECT * { ?s :n ?n }"), "HTTP/1.0")))
	if rows := strings.Count(string(whole), `{"s":`); err != nil || rows != numbers {
		t.Errorf("got %d rows, %v", rows, err)
	}
}

func TestTLS(t *testing.T) {
	issuer := httptest.NewUnstartedServer(nil)
	issuer.StartTLS()
	issuer.Close()
	s := servertest.Start(t, servertest.Config{
		Options: server.Options{Certificate: &issuer.TLS.Certificates[0]}, Data: data,
		TLS: &tls.Config{RootCAs: issuer.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs},
	})
	if r := s.Get("/sparql").Want(200, "<"+s.URL+"/sparql>"); r.ProtoMajor != 2 {
		t.Errorf("the protocol is %s", r.Proto)
	}
	s.Send("PUT", "/store?graph=x:big", "PREFIX : <x:> "+servertest.Numbers(numbers), "Content-Type", "text/turtle").Want(201)
	for _, encoding := range []string{"identity", "gzip"} {
		response, err := s.Open("GET", failsLate, "", "Accept-Encoding", encoding)
		if err == nil {
			_, err = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
		if err == nil {
			t.Errorf("%s: a reply that was cut off looked whole", encoding)
		}
	}
}

func TestDroppedClientCancels(t *testing.T) {
	s := start(t, server.Options{})
	long := servertest.Silent + strings.Repeat(" ", 2<<20)
	for _, request := range []string{
		rawGet(get(servertest.Silent), "HTTP/1.1"),
		rawGet("/bigdata"+get(servertest.Silent), "HTTP/1.1"),
		rawPost("/sparql", call.QueryType, len(long)+14) + "PREFIX : <x:> " + long,
		rawPost("/store?default", "text/turtle", 100) + "<x:mark> <x:is> 1 .",
	} {
		conn := s.Dial(request)
		s.AwaitJobs(1)
		conn.Close()
		s.AwaitJobs(0)
	}
	if got := takeMark(s); got != "" {
		t.Errorf("half an upload inserted %s", got)
	}
}

func TestStalledClientIsDropped(t *testing.T) {
	for _, limits := range []call.Limits{{StallTimeout: time.Second}, {Timeout: 300 * time.Millisecond}} {
		s := start(t, server.Options{Limits: limits})
		if _, err := s.Dial(rawGet(get(servertest.Endless)+"&timeout=1h", "HTTP/1.1")).Read(make([]byte, 1)); err != nil {
			t.Log(err) // on a slow machine the timeout comes first
		}
		s.AwaitJobs(0)
	}
}

func TestSlowUploadHoldsNoWriter(t *testing.T) {
	s := start(t, server.Options{})
	s.Dial(rawPost("/store?default", "text/turtle", 100) + "<x:a> <x:p> 1 .")
	s.AwaitJobs(1)
	s.Post("/sparql", call.UpdateType, mark).Want(204)

	s = start(t, server.Options{Limits: call.Limits{StallTimeout: time.Second}})
	if status := statusOf(t, s.Dial(rawPost("/store?default", "text/turtle", 100))); status != 408 {
		t.Errorf("an upload that stalls got %d", status)
	}
}

func TestSizesAreRefusedBeforeTheBody(t *testing.T) {
	s := start(t, server.Options{Limits: call.Limits{MaxUploadBytes: 2 << 20}})
	public := strings.Replace(rawPost("/sparql", call.FormType, call.MaxQueryBytes+1), "\r\n", "\r\nX-Forwarded-For: 192.0.2.1\r\n", 1)
	for _, request := range []string{
		public,
		rawPost("/sparql", call.UpdateType, server.DefaultMaxUpdateBytes+1),
		rawPost("/bigdata/sparql", call.FormType, server.DefaultMaxUpdateBytes+1),
		rawPost("/bigdata/sparql", "text/turtle", 2<<20+1),
		rawPost("/store?default", "text/turtle", 2<<20+1),
		"POST /store?default HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/turtle\r\nTransfer-Encoding: chunked\r\n\r\n200001\r\n" + strings.Repeat(" ", 2<<20+1) + "\r\n0\r\n\r\n",
	} {
		conn := s.Dial(request)
		if status := statusOf(t, conn); status != 413 {
			t.Errorf("%.60q got %d", request, status)
		}
		conn.Close()
	}
	s.Post("/store?default", "text/turtle", strings.Repeat(" ", 2<<20)).Want(204)

	conn := startWithToken(t).Dial(rawPost("/sparql", call.UpdateType, call.MaxQueryBytes+1))
	if status := statusOf(t, conn); status != 401 {
		t.Errorf("a large update without the token got %d", status)
	}
}

func TestTooManyRequests(t *testing.T) {
	s := start(t, server.Options{MaxRequests: 1})
	running := s.Later(get(servertest.Silent) + "&queryId=" + someID)
	s.AwaitJobs(1)
	for _, root := range []string{"", "/bigdata"} {
		s.Get(root+get(lookup)).Want(503, "as many requests").WantHeader("Retry-After", "1")
	}
	// An operator can still look and cancel.
	s.Get("/health").Want(200, "ok")
	s.Get("/metrics").Want(200, `weft_running_requests{kind="query"} 1`)
	s.Get("/api/queries").Want(200, `"id":"`+someID, `"kind":"query"`, `"namespace":"kb"`, "RAND()")
	s.Send("DELETE", "/api/queries/"+someID, "").Want(204)
	(<-running).Want(503, "cancelled")
	s.AwaitJobs(0)
	s.Send("DELETE", "/api/queries/"+someID, "").Want(404)
	s.Get(get(lookup) + "&queryId=" + someID).Want(200)
}

func TestCancelReachesAClientThatDoesNotRead(t *testing.T) {
	s := start(t, server.Options{Limits: call.Limits{StallTimeout: time.Hour}})
	for _, request := range []string{rawGet(get(servertest.Endless)+"&queryId="+someID, "HTTP/1.1"), rawPost("/store?default&queryId="+someID, "text/turtle", 100)} {
		s.Dial(request)
		s.AwaitJobs(1)
		time.Sleep(50 * time.Millisecond) // for the socket's buffers to fill
		s.Send("DELETE", "/api/queries/"+someID, "").Want(204)
		s.AwaitJobs(0)
	}
}

func TestShutdown(t *testing.T) {
	s := start(t, server.Options{})
	s.Define(func() {
		s.Shutdown()
		time.Sleep(20 * time.Millisecond)
	})
	s.Get(get("ASK { FILTER(:seen()) }")).Want(200, "true")

	s = start(t, server.Options{ShutdownGrace: time.Millisecond})
	s.Dial(rawGet(get(servertest.Silent), "HTTP/1.1"))
	streaming := bufio.NewReader(s.Dial(rawGet(get(servertest.Endless), "HTTP/1.0")))
	_, err := streaming.Peek(1)
	s.Check(err)
	s.AwaitJobs(2)
	if s.Stop(); !strings.Contains(s.Logged(), "still running") {
		t.Errorf("the log is %s", s.Logged())
	}
	if _, err := io.Copy(io.Discard, streaming); err == nil {
		t.Error("a reply that the shutdown cut off looked whole")
	}
}

func TestMetricsAndSlowLog(t *testing.T) {
	s := start(t, server.Options{SlowQuery: time.Millisecond})
	s.Define(func() { time.Sleep(2 * time.Millisecond) })
	s.Get(get("ASK { FILTER(:seen()) } # \n\"quoted\"")).Want(400)
	s.Get(get("ASK { FILTER(:seen()) } # \"quoted\"\n")).Want(200)
	s.Post("/sparql", call.UpdateType, mark).Want(204)
	s.Get("/metrics").Want(200, `weft_requests_total{kind="query",status="200"} 1`, `weft_requests_total{kind="query",status="400"} 1`,
		`weft_request_duration_seconds_count{kind="update"} 1`, fmt.Sprintf(`weft_statements{namespace="kb",origin="asserted"} %d`, numbers+5), "go_goroutines")
	if want := `"text":"PREFIX : <x:> ASK { FILTER(:seen()) } # \"quoted\"\n"`; !strings.Contains(s.Logged(), want) || !strings.Contains(s.Logged(), `"msg":"slow request"`) {
		t.Errorf("the log is %s", s.Logged())
	}
}
