package peer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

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
