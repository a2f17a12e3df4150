package measure

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/internal/results"
)

// Send posts updates from several clients, each of which has its own connection and waits for one reply
// before it takes the next update. It stops at the first failure.
func Send(ctx context.Context, e Endpoint, clients int, updates iter.Seq[string]) (Throughput, error) {
	next, stop := iter.Pull(updates)
	defer stop()
	var taking sync.Mutex
	take := func() (string, bool) {
		taking.Lock()
		defer taking.Unlock()
		return next()
	}
	return Concurrently(ctx, clients, func(ctx context.Context, _ int, _ time.Time) (latencies []time.Duration, _ error) {
		c := newClient(0)
		defer c.transport.CloseIdleConnections()
		for update, ok := take(); ok; update, ok = take() {
			latency, err := c.post(ctx, e, update)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.Name, err)
			}
			latencies = append(latencies, latency)
		}
		return latencies, nil
	})
}

func (c *client) post(ctx context.Context, e Endpoint, update string) (time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL.String(), strings.NewReader(update))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/sparql-update")
	request.Close = e.Reconnects()
	return c.exchange(request)
}

// Commits inserts new triples, one to a request, for some time. Then it makes sure that all are there. They
// stay, in a graph of their own.
func Commits(ctx context.Context, e Endpoint, clients int, duration time.Duration) (Throughput, error) {
	graph := fmt.Sprintf("urn:bench:commits:%016x", rand.Uint64())
	t, err := Send(ctx, e, clients, func(yield func(string) bool) {
		for n, end := 0, time.Now().Add(duration); time.Now().Before(end); n++ {
			if !yield(fmt.Sprintf(`INSERT DATA { GRAPH <%[1]s> { <%[1]s:%[2]d> <urn:bench:label> "commit %[2]d of %[1]s" } }`, graph, n)) {
				return
			}
		}
	})
	if err != nil {
		return t, err
	}
	found, err := countTriples(ctx, e, graph)
	if err == nil && found != strconv.Itoa(len(t.Latencies)) {
		err = fmt.Errorf("%s acknowledged %d triples and has %s", e.Name, len(t.Latencies), found)
	}
	return t, err
}

func countTriples(ctx context.Context, e Endpoint, graph string) (string, error) {
	c := newClient(time.Minute)
	defer c.transport.CloseIdleConnections()
	body, _, err := c.fetch(ctx, e, "SELECT (COUNT(*) AS ?n) FROM <"+graph+"> { ?s ?p ?o }", results.CSV)
	_, count, _ := strings.Cut(string(body), "\n")
	return strings.Trim(count, "\"\r\n"), err
}
