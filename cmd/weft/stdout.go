package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/weft/weft/internal/results"
)

// flushDelay is the longest that output waits in the buffer, so that a slow query's first rows are seen.
const flushDelay = 50 * time.Millisecond

// errClosedOutput means that whoever read standard output, such as head, has had enough.
var errClosedOutput = errors.New("standard output is closed")

// toStdout buffers what write produces.
func toStdout(write func(io.Writer) error) error {
	out := &promptWriter{buffer: bufio.NewWriterSize(os.Stdout, 64<<10)}
	err := write(out)
	// A bufio.Writer remembers its first error, so this also tells whose fault err is.
	flushErr := out.flush()
	const windowsNoData = syscall.Errno(232)
	if errors.Is(flushErr, syscall.EPIPE) || runtime.GOOS == "windows" && errors.Is(flushErr, windowsNoData) {
		return errClosedOutput
	}
	return cmp.Or(err, flushErr)
}

// promptWriter is a buffer that flushes itself after flushDelay.
type promptWriter struct {
	mu     sync.Mutex
	buffer *bufio.Writer
	timed  bool
}

func (w *promptWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.timed {
		w.timed = true
		time.AfterFunc(flushDelay, func() { _ = w.flush() })
	}
	return w.buffer.Write(data)
}

func (w *promptWriter) flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timed = false
	return w.buffer.Flush()
}

// printLines prints a text that quotes data, which must not steer the terminal.
func printLines(out io.Writer, text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(out, results.Visible(strings.TrimSuffix(line, "\n")))
	}
}
