// Package servertest starts a real server on loopback for a test, and talks to it.
package servertest

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/rdf"
)

// Config is what to start.
type Config struct {
	server.Options
	// Data is TriG for the default namespace, in which ":" is <x:>.
	Data string
	// Exposed makes the server believe that it listens on all addresses.
	Exposed bool
	// TLS is how the client checks the certificate.
	TLS *tls.Config
}

// Server is a running server. It stops when the test ends.
type Server struct {
	testing.TB
	DB      *weft.DB
	Address string
	URL     string
	Client  *http.Client
	// Shutdown is the signal to stop. Stop also waits, and closes the database.
	Shutdown, Stop func()

	log lockedBuffer
}

type exposed struct{ net.Listener }

func (exposed) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero, Port: 9999} }

// Start starts a server: in memory, unless the options have a folder.
func Start(t testing.TB, c Config) *Server {
	t.Helper()
	s := &Server{TB: t, Client: &http.Client{Transport: &http.Transport{TLSClientConfig: c.TLS, ForceAttemptHTTP2: true}}}
	var err error
	if c.Dir == "" {
		s.DB, err = weft.OpenMemory(&c.Database)
	} else {
		s.DB, err = weft.Open(c.Dir, &c.Database)
	}
	s.Check(err)
	if c.Data != "" {
		_, err = s.DB.Load(t.Context(), nil, weft.Reader(strings.NewReader("PREFIX : <x:> "+c.Data), weft.TriG))
		s.Check(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Check(err)
	if s.Address, s.URL = listener.Addr().String(), "http://"+listener.Addr().String(); c.Certificate != nil {
		s.URL = "https://" + s.Address
	}
	if c.Exposed {
		listener = exposed{listener}
	}
	ctx, shutdown := context.WithCancel(context.WithoutCancel(t.Context()))
	ready, done := make(chan struct{}), make(chan error, 1)
	c.Log, c.Ready = slog.New(slog.NewJSONHandler(&s.log, nil)), func() { close(ready) }
	go func() { done <- server.Serve(ctx, listener, s.DB, c.Options) }()
	select {
	case <-ready:
	case err := <-done:
		t.Fatal(err)
	}
	s.Shutdown, s.Stop = shutdown, sync.OnceFunc(func() {
		s.Client.CloseIdleConnections()
		shutdown()
		if err := <-done; err != nil {
			t.Error(err)
		}
		s.DB.Close()
	})
	t.Cleanup(s.Stop)
	return s
}

// Check ends the test if there is an error.
func (s *Server) Check(err error) {
	s.Helper()
	testkit.Must(s, err)
}

// Reply is a response that has been read whole.
type Reply struct {
	*http.Response
	Text string

	t    testing.TB
	sent string
}

// Open makes a request and leaves its body to the caller. Its headers are names and values in turn.
func (s *Server) Open(method, target, body string, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(s.Context(), method, s.URL+target, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Add(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	return s.Client.Do(request)
}

// Send is Open that reads the body. If that fails, so does the test, and the status is 0.
func (s *Server) Send(method, target, body string, headers ...string) Reply {
	s.Helper()
	r := Reply{Response: &http.Response{}, t: s.TB, sent: fmt.Sprintf("%s %.200s %.200q %q", method, target, body, headers)}
	response, err := s.Open(method, target, body, headers...)
	if err == nil {
		defer response.Body.Close()
		var text []byte
		if text, err = io.ReadAll(response.Body); err == nil {
			r.Response, r.Text = response, string(text)
		}
	}
	if err != nil {
		s.Errorf("%s: %v", r.sent, err)
	}
	return r
}

// Get sends a GET.
func (s *Server) Get(target string, headers ...string) Reply {
	s.Helper()
	return s.Send(http.MethodGet, target, "", headers...)
}

// Post sends a POST with a type.
func (s *Server) Post(target, contentType, body string, headers ...string) Reply {
	s.Helper()
	return s.Send(http.MethodPost, target, body, append(headers, "Content-Type", contentType)...)
}

// Later sends a GET from another goroutine.
func (s *Server) Later(target string, headers ...string) <-chan Reply {
	reply := make(chan Reply, 1)
	go func() { reply <- s.Get(target, headers...) }()
	return reply
}

// Want fails the test unless the reply has a status, and its body some pieces of text.
func (r Reply) Want(status int, pieces ...string) Reply {
	r.t.Helper()
	if r.StatusCode != status || slices.ContainsFunc(pieces, func(piece string) bool { return !strings.Contains(r.Text, piece) }) {
		r.t.Errorf("%s\ngot %d %.2000q\nwant %d %q", r.sent, r.StatusCode, r.Text, status, pieces)
	}
	return r
}

// WantLines fails the test unless the status is 200 and the body is these lines, in any order.
func (r Reply) WantLines(lines ...string) {
	r.t.Helper()
	got := strings.FieldsFunc(r.Text, func(r rune) bool { return r == '\r' || r == '\n' })
	if slices.Sort(got); r.StatusCode != http.StatusOK || !slices.Equal(got, slices.Sorted(slices.Values(lines))) {
		r.t.Errorf("%s\ngot %d %q\nwant %q", r.sent, r.StatusCode, got, lines)
	}
}

// WantHeader fails the test unless a header starts with a value. An empty value means that it is absent.
func (r Reply) WantHeader(name, value string) Reply {
	r.t.Helper()
	if got := r.Header.Get(name); !strings.HasPrefix(got, value) || value == "" && got != "" {
		r.t.Errorf("%s\ngot %s: %s, want %q", r.sent, name, got, value)
	}
	return r
}

// Dial writes to a new connection, and leaves the reading to the test.
func (s *Server) Dial(request string) net.Conn {
	s.Helper()
	conn, err := net.Dial("tcp", s.Address)
	s.Check(err)
	s.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, request)
	s.Check(err)
	return conn
}

// Query returns the parameter for a query in which ":" is <x:>.
func Query(query string) string { return "query=" + url.QueryEscape("PREFIX : <x:> "+query) }

// Numbers is data for the queries below: :s0 :n 0 and so on.
func Numbers(count int) string {
	var data strings.Builder
	for i := range count {
		fmt.Fprintf(&data, ":s%d :n %d . ", i, i)
	}
	return data.String()
}

// Gzipped wraps a text in gzip's format, and leaves it as large as it was.
func Gzipped(text string) string {
	var packed strings.Builder
	w, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	_, _ = io.WriteString(w, text)
	w.Close()
	return packed.String()
}

// Queries that never end on some thousands of Numbers: with much output, and with none.
const (
	Endless = "SELECT * { ?a :n ?b . ?c :n ?d . ?e :n ?f }"
	Silent  = "ASK { ?a :n ?b . ?c :n ?d . ?e :n ?f FILTER(?b + ?d + ?f + RAND() < 0) }"
)

// Define registers :seen, a function that calls f and is true.
func (s *Server) Define(f func()) {
	s.Check(s.DB.RegisterFunction("x:seen", func([]rdf.Term) (rdf.Term, error) {
		f()
		return weft.TermOf(true)
	}))
}

// AwaitJobs returns once so many jobs are running. If that never happens, the test times out.
func (s *Server) AwaitJobs(count int) {
	for want := fmt.Sprintf(`"running-query-count">%d<`, count); !strings.Contains(s.Get("/bigdata/status").Text, want) && !s.Failed(); {
		time.Sleep(time.Millisecond)
	}
}

// Logged returns the log so far, as lines of JSON.
func (s *Server) Logged() string {
	s.log.Lock()
	defer s.log.Unlock()
	return s.log.text.String()
}

type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}
