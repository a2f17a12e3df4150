package measure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/weft/weft/internal/results"
)

// OwnTimeHeader has a duration that counts in place of the request's, from a peer that times itself.
const OwnTimeHeader = "Bench-Time"

var errTimeout = errors.New("no answer")

// client keeps connections open, asks for no compression, uses no proxy, and reads into one buffer, so that
// a time is the server's and not its own.
type client struct {
	transport *http.Transport
	timeout   time.Duration
	body      bytes.Buffer
}

func newClient(timeout time.Duration) *client {
	return &client{transport: &http.Transport{DisableCompression: true}, timeout: timeout}
}

// fetch times a query from before its request to the last byte of its response. The body is valid until the
// next call.
func (c *client) fetch(ctx context.Context, e Endpoint, query string, format results.Format) ([]byte, time.Duration, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("%w within %v", errTimeout, c.timeout))
	defer cancel()
	target, parameters := *e.URL, e.URL.Query()
	parameters.Set("query", query)
	target.RawQuery = parameters.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Accept", format.MediaType())
	request.Close = e.Reconnects()
	elapsed, err := c.exchange(request)
	return c.body.Bytes(), elapsed, err
}

func (c *client) exchange(request *http.Request) (time.Duration, error) {
	c.body.Reset()
	start := time.Now()
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if _, err := c.body.ReadFrom(response.Body); err != nil {
		return 0, err
	}
	elapsed := time.Since(start)
	if own, err := time.ParseDuration(response.Header.Get(OwnTimeHeader)); err == nil {
		elapsed = own
	}
	return elapsed, checkResponse(response, c.body.Bytes())
}

// checkResponse also catches the two ways in which Virtuoso sends part of a result with status 200.
func checkResponse(response *http.Response, body []byte) error {
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNoContent {
		message := bytes.Join(bytes.Fields(body), []byte(" "))
		return fmt.Errorf("status %d: %.200q", response.StatusCode, message)
	}
	if limit := response.Header.Get("X-SPARQL-MaxRows"); limit != "" {
		return fmt.Errorf("truncated at %s rows", limit)
	}
	if response.Header.Get("X-SQL-State") != "" {
		return errors.New("incomplete: " + response.Header.Get("X-SQL-Message"))
	}
	return nil
}
