package peer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/weft/weft/bench/measure"
)

// errUnknownQuery comes from a peer that answers only the queries that were written out for it.
var errUnknownQuery = errors.New("the peer has no program for this query")

// answerer returns the answer to a query, as a header and rows of numbers, and the time that counts for it.
type answerer func(ctx context.Context, query string) (lines []string, elapsed time.Duration, err error)

// serve is the endpoint of a peer that has none of its own.
func (c Config) serve(ctx context.Context, terms numberedTerms, answer answerer, ready func(url string)) error {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lines, elapsed, err := answer(r.Context(), r.FormValue("query"))
		if err == nil {
			w.Header().Set(measure.OwnTimeHeader, elapsed.String())
			err = terms.write(w, r.Header.Get("Accept"), lines)
		}
		if errors.Is(err, errUnknownQuery) {
			http.Error(w, err.Error(), http.StatusNotImplemented)
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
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
