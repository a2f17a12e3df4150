package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	os.Setenv("GORACE", "atexit_sleep_ms=0") // or under -race each weft that the tests start sleeps a second
	testscript.Main(m, map[string]func(){"weft": main})
}

var examples, _ = filepath.Abs("../../examples")

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"gzip": gzipFile},
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			return nil
		},
	})
}

// gzipFile writes a compressed copy of a file, with ".gz" after its name.
func gzipFile(ts *testscript.TestScript, _ bool, args []string) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err := io.WriteString(zip, ts.ReadFile(args[0]))
	ts.Check(errors.Join(err, zip.Close(), os.WriteFile(ts.MkAbs(args[0]+".gz"), packed.Bytes(), 0o600)))
}

// process is a running weft whose output the test reads as it comes.
type process struct {
	*exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr io.ReadCloser
}

func startWeft(t *testing.T, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(t.Context(), "weft", args...)}
	p.stdin, _ = p.StdinPipe()
	p.stdout, _ = p.StdoutPipe()
	p.stderr, _ = p.StderrPipe()
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

func firstLine(t *testing.T, r io.Reader) string {
	line, err := bufio.NewReader(r).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(line)
}

func (p *process) interrupt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt to one process")
	}
	if err := p.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
}

// finish returns what is left on standard error, and the exit code.
func (p *process) finish() (string, int) {
	go func() { _, _ = io.Copy(io.Discard, p.stdout) }()
	rest, _ := io.ReadAll(p.stderr)
	_ = p.Wait()
	return string(rest), p.ProcessState.ExitCode()
}

var endlessQuery = []string{"query", "--data", examples, "SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?n ?o }"}

func TestClosedPipeIsQuiet(t *testing.T) {
	p := startWeft(t, endlessQuery...)
	firstLine(t, p.stdout)
	p.stdout.Close()
	if stderr, _ := p.finish(); stderr != "" {
		t.Errorf("got %q", stderr)
	}
}

func TestInterruptQuery(t *testing.T) {
	p := startWeft(t, endlessQuery...)
	firstLine(t, p.stdout)
	p.interrupt(t)
	if stderr, code := p.finish(); stderr != "weft: interrupted\n" || code != exitInterrupted {
		t.Errorf("got %d, %q", code, stderr)
	}
}

func TestInterruptLoadThatWaitsForInput(t *testing.T) {
	dir := t.TempDir()
	p := startWeft(t, "load", "--db", dir, "--format", "nt", "-")
	// More than a pipe holds, so that the write ends only once the load is reading.
	if _, err := io.WriteString(p.stdin, strings.Repeat("<x:a> <x:p> <x:b> .\n", 50_000)); err != nil {
		t.Fatal(err)
	}
	p.interrupt(t)
	if stderr, code := p.finish(); stderr != "weft: interrupted\n" || code != exitInterrupted {
		t.Errorf("got %d, %q", code, stderr)
	}
	if out, err := exec.CommandContext(t.Context(), "weft", "dump", "--db", dir).CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("the database has %q, %v", out, err)
	}
}

func TestContextOverHTTP(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		_, _ = io.WriteString(w, `{"@context": {"name": "x:name"}}`)
	}))
	defer server.Close()
	parse := func(allow string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "weft", "parse", "--allow-contexts="+allow, "--format", "jsonld", "-")
		cmd.Stdin = strings.NewReader(`{"@context": "` + server.URL + `", "@id": "x:a", "name": "A"}`)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := parse("false"); err == nil || calls.Load() != 0 {
		t.Errorf("got %q after %d calls", out, calls.Load())
	}
	if out, err := parse("true"); err != nil || out != "stdin: 1 statement\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestServeAndService(t *testing.T) {
	server := startWeft(t, "serve", "--listen", "127.0.0.1:0", "--data", examples)
	endpoint := strings.TrimPrefix(firstLine(t, server.stderr), "Listening on ")
	query := "PREFIX : <http://example.org/space/> SELECT ?r { ?m :orbits :Neptune SERVICE <" + endpoint + "> { ?m :radiusKm ?r } }"
	if out, err := exec.CommandContext(t.Context(), "weft", "query", "--data", examples, query).CombinedOutput(); err != nil || string(out) != "?r\n1353\n" {
		t.Errorf("got %q, %v", out, err)
	}
	server.interrupt(t)
	if stderr, code := server.finish(); stderr != "" || code != 0 {
		t.Errorf("got %d, %q", code, stderr)
	}
}

func TestBesideAServer(t *testing.T) {
	dir, backup := filepath.Join(t.TempDir(), "db"), filepath.Join(t.TempDir(), "backup")
	expect := func(succeeds bool, want string, args ...string) {
		t.Helper()
		if out, err := exec.CommandContext(t.Context(), "weft", args...).CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(out), want) {
			t.Errorf("%v: got %q, %v", args, out, err)
		}
	}
	serve := func(wantStatus int, flags ...string) *process {
		server := startWeft(t, append([]string{"serve", "--listen", "127.0.0.1:0", "--db", dir}, flags...)...)
		endpoint := strings.TrimPrefix(firstLine(t, server.stderr), "Listening on ")
		response, err := http.Post(endpoint, "application/sparql-update", strings.NewReader("INSERT DATA { <x:a> <x:p> <x:b> }"))
		if err != nil || response.Body.Close() != nil || response.StatusCode != wantStatus {
			t.Fatalf("got %v, %v", response, err)
		}
		return server
	}
	writer := serve(http.StatusNoContent)
	reader := serve(http.StatusForbidden, "--read-only")
	holder := "process " + strconv.Itoa(writer.Process.Pid)
	expect(false, holder, "update", "--db", dir, "CLEAR ALL")
	expect(false, holder, "compact", "--db", dir)
	expect(true, "no damage", "check", "--db", dir)
	expect(true, "Backed up", "backup", "--db", dir, backup)
	expect(true, "<x:a> <x:p> <x:b> .", "dump", "--db", backup)
	for _, server := range []*process{writer, reader} {
		_ = server.Process.Kill()
		server.finish()
	}
	expect(true, "deleted 1", "update", "--db", dir, "CLEAR ALL")
}
