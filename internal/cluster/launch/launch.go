// Package launch runs nodes as child processes, for a trial and for tests. They end with their parent, however
// that ends.
package launch

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// Node is a running weft node.
type Node struct {
	Process *os.Process
	// URL is the root of its HTTP interface.
	URL string

	stdin io.Closer
	ended chan struct{}
	err   error
}

// Start runs "weft node" with some flags, and returns once it answers requests. Its log goes to a writer.
func Start(ctx context.Context, program string, env []string, log io.Writer, flags ...string) (*Node, error) {
	cmd := exec.Command(program, append([]string{"node", "--supervised", "--log-format", "text"}, flags...)...)
	cmd.Env = env
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	n, listening := &Node{Process: cmd.Process, stdin: stdin, ended: make(chan struct{})}, make(chan string, 1)
	go func() {
		defer close(n.ended)
		copyLog(log, stderr, listening)
		n.err = cmd.Wait()
	}()
	select {
	case n.URL = <-listening:
		return n, nil
	case <-n.ended:
		return nil, fmt.Errorf("the node ended: %w", n.err)
	case <-ctx.Done():
		n.Stop()
		return nil, context.Cause(ctx)
	}
}

// copyLog copies all lines but the one that announces the endpoint.
func copyLog(to io.Writer, from io.Reader, listening chan<- string) {
	lines := bufio.NewReader(from)
	for {
		line, err := lines.ReadString('\n')
		if endpoint, found := strings.CutPrefix(line, "Listening on "); found {
			listening <- strings.TrimSuffix(strings.TrimSpace(endpoint), "/sparql")
		} else {
			_, _ = io.WriteString(to, line)
		}
		if err != nil {
			return
		}
	}
}

// Wait returns when the process has ended, with an error unless its exit code was 0.
func (n *Node) Wait() error {
	<-n.ended
	return n.err
}

// Stop has the node drain as on SIGTERM, and waits for its end.
func (n *Node) Stop() {
	n.stdin.Close()
	<-n.ended
}
