package peer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"time"
)

// stopGrace is how long a server has to close its files before it is killed.
const stopGrace = 30 * time.Second

// server is a child process that runs until it is stopped.
type server struct {
	interrupt context.CancelFunc
	ended     chan struct{}
	err       error // set before ended is closed; nil if the server was told to stop
}

// startServer runs a program in a folder and waits until it prints the announcement.
func startServer(ctx context.Context, dir, announcement, program string, args ...string) (*server, error) {
	ctx, interrupt := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = dir, stopGrace
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	output, writer := io.Pipe()
	cmd.Stdout, cmd.Stderr = writer, writer

	s := &server{interrupt: interrupt, ended: make(chan struct{})}
	go func() {
		if err := cmd.Run(); ctx.Err() == nil {
			s.err = errors.Join(fmt.Errorf("%s ended", program), err)
		}
		writer.Close()
		close(s.ended)
	}()

	said, announced := readUntil(output, announcement)
	go io.Copy(io.Discard, output) //nolint:errcheck // only keeps the server from blocking
	if !announced {
		return nil, fmt.Errorf("%w\n%s", errors.Join(ctx.Err(), s.stop()), said)
	}
	return s, nil
}

// Start runs a command until it prints a line with a URL, as servers do once they are ready.
func Start(ctx context.Context, command []string) (stop func() error, err error) {
	s, err := startServer(ctx, "", "http://", command[0], command[1:]...)
	if err != nil {
		return nil, err
	}
	return s.stop, nil
}

func readUntil(r io.Reader, mark string) (before string, found bool) {
	var said strings.Builder
	for lines := bufio.NewScanner(r); lines.Scan(); {
		if strings.Contains(lines.Text(), mark) {
			return said.String(), true
		}
		fmt.Fprintln(&said, lines.Text())
	}
	return said.String(), false
}

// accepting waits until a server that announces itself early takes connections.
func (s *server) accepting(address netip.AddrPort) error {
	for {
		connection, err := net.Dial("tcp", address.String())
		if err == nil {
			return connection.Close()
		}
		select {
		case <-s.ended:
			return err
		case <-time.After(time.Millisecond):
		}
	}
}

// wait returns when the context has stopped the server, or with an error if it ended on its own.
func (s *server) wait() error {
	<-s.ended
	return s.err
}

func (s *server) stop() error {
	s.interrupt()
	return s.wait()
}
