package peer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/termkey"
)

// serve is the endpoint of a peer that has none of its own.
func (c Config) serve(ctx context.Context, handler http.Handler, ready func(url string)) error {
	listener, err := net.Listen("tcp", c.Listen.String())
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: c.Timeout}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	ready(fmt.Sprintf("http://%s/sparql", c.Listen))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// write turns a header and rows of numbers into a result.
func (t numberedTerms) write(w io.Writer, mediaType string, lines []string) error {
	head := results.Head{Shape: results.Solutions, Vars: strings.Split(lines[0], ",")}
	cols := make([]termkey.Column, len(head.Vars))
	for _, line := range lines[1:] {
		for c, cell := range strings.Split(line, ",") {
			cols[c].Add(t.key(cell))
		}
	}
	for _, format := range head.Shape.Formats() {
		if format.MediaType() == mediaType {
			out, err := results.NewWriter(w, format, head)
			if err != nil {
				return err
			}
			return errors.Join(out.Write(out.NewEncoder()(nil, cols, len(lines)-1)), out.Close())
		}
	}
	return fmt.Errorf("no format of results is %q", mediaType)
}
