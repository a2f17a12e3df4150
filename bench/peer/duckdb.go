package peer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/bench/measure"
	"github.com/weft/weft/internal/termkey"
)

// DuckDB is DuckDB's command line with tables of integers in memory, behind an endpoint that answers a
// query by running its twin in SQL. The time that it reports is that of DuckDB's own timer, which has whole
// milliseconds, for putting the answer in a table: no text is made and nothing is sent while it runs.
type DuckDB struct {
	Config
	Program string
	Threads int
	// Memory, in bytes, limits its memory, and its temporary files too.
	Memory int64
	// Twins has SQL by the text of a query. ${IRI} in it stands for that term's number.
	Twins map[string]string
}

// Serve implements Peer.
func (d DuckDB) Serve(ctx context.Context, ready func(url string)) error {
	terms, err := readTerms(d.Dir)
	if err != nil {
		return err
	}
	s, err := d.start(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	tables, _ := filepath.Glob(filepath.Join(d.Dir, "*.csv")) // the pattern is well formed
	for _, file := range tables {
		name := strings.TrimSuffix(filepath.Base(file), ".csv")
		if _, _, err := s.execute(ctx, fmt.Sprintf(
			`CREATE TABLE "%s" AS FROM read_csv('%[1]s.csv', header = false, columns = {s: INTEGER, o: INTEGER}) ORDER BY s, o`, name)); err != nil {
			return err
		}
	}
	return d.serve(ctx, &twinEndpoint{DuckDB: d, shell: s, terms: terms}, ready)
}

// shell is a running command line, which takes one statement at a time.
type shell struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner
}

func (d DuckDB) start(ctx context.Context) (*shell, error) {
	// Only an interactive shell outlives the interrupt that ends a query.
	s := &shell{cmd: exec.Command(d.Program, "-no-init", "-csv", "-batch", "-interactive")}
	s.cmd.Dir = d.Dir
	input, inputErr := s.cmd.StdinPipe()
	output, outputErr := s.cmd.StdoutPipe()
	s.cmd.Stderr = s.cmd.Stdout
	if err := errors.Join(inputErr, outputErr, s.cmd.Start()); err != nil {
		return nil, err
	}
	s.input, s.output = input, bufio.NewScanner(output)
	if _, _, err := s.execute(ctx, fmt.Sprintf(".bail off\n.pager off\n.highlight off\n.timer on\n"+
		"SET threads = %d; SET memory_limit = '%d bytes'; SET max_temp_directory_size = '%[2]d bytes';"+
		"SET temp_directory = 'temp'; SET enable_progress_bar = false", d.Threads, d.Memory)); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *shell) close() {
	s.input.Close()
	_ = s.cmd.Wait() // its status is that of the last statement
}

// execute returns the lines that a statement prints, and the time that it took.
func (s *shell) execute(ctx context.Context, sql string) (lines []string, elapsed time.Duration, err error) {
	const timer, end = "Run Time (s): real ", "end of statement"
	defer context.AfterFunc(ctx, func() { _ = s.cmd.Process.Signal(os.Interrupt) })()
	if _, err := fmt.Fprintf(s.input, "%s;\n.print %s\n", sql, end); err != nil {
		return nil, 0, err
	}
	for s.output.Scan() {
		line := s.output.Text()
		if _, times, found := strings.Cut(line, timer); found {
			seconds, _, _ := strings.Cut(times, " ")
			elapsed, _ = time.ParseDuration(seconds + "s")
		} else if strings.HasSuffix(line, end) {
			return lines, elapsed, errors.Join(err, ctx.Err())
		} else if lines = append(lines, line); strings.Contains(line, " Error: ") {
			err = errors.New(line)
		}
	}
	return nil, 0, fmt.Errorf("duckdb ended: %s", strings.Join(lines, "\n"))
}

// twinEndpoint answers the queries that have twins.
type twinEndpoint struct {
	DuckDB
	terms numberedTerms
	mu    sync.Mutex
	shell *shell
}

func (e *twinEndpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	twin, ok := e.Twins[r.FormValue("query")]
	if !ok {
		http.Error(w, "the query has no twin in SQL", http.StatusNotImplemented)
		return
	}
	lines, elapsed, err := e.run(r.Context(), os.Expand(twin, func(iri string) string {
		return strconv.Itoa(e.terms.number(string(termkey.Append(nil, termkey.IRI, iri))))
	}))
	if err == nil {
		// What the timer rounds to nothing is taken to be in the middle of the times that it might be.
		w.Header().Set(measure.OwnTimeHeader, max(elapsed, time.Millisecond/4).String())
		err = e.terms.write(w, r.Header.Get("Accept"), lines)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func (e *twinEndpoint) run(ctx context.Context, sql string) (lines []string, elapsed time.Duration, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	if _, elapsed, err = e.shell.execute(ctx, "CREATE OR REPLACE TEMP TABLE answer AS "+sql); err == nil {
		lines, _, err = e.shell.execute(ctx, "FROM answer")
	}
	return lines, elapsed, err
}
