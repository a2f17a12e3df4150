package measure

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/internal/results"
)

// Throughput is how an endpoint took a series of updates.
type Throughput struct {
	Elapsed time.Duration
	// Latencies has the time of each request, in ascending order.
	Latencies []time.Duration
}

func (t Throughput) String() string {
	n := len(t.Latencies)
	if n == 0 {
		return "no requests"
	}
	latency := func(i int) time.Duration { return t.Latencies[i].Round(time.Microsecond) }
	return fmt.Sprintf("%d requests in %.1f s, %.0f a second; median %v, 99th percentile %v, longest %v",
		n, t.Elapsed.Seconds(), float64(n)/t.Elapsed.Seconds(), latency(n/2), latency(n*99/100), latency(n-1))
}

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
	latencies, start := make([][]time.Duration, clients), time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for i := range clients {
		group.Go(func() error {
			c := newClient(0)
			defer c.transport.CloseIdleConnections()
			for update, ok := take(); ok; update, ok = take() {
				latency, err := c.post(ctx, e, update)
				if err != nil {
					return fmt.Errorf("%s: %w", e.Name, err)
				}
				latencies[i] = append(latencies[i], latency)
			}
			return nil
		})
	}
	err := group.Wait()
	t := Throughput{time.Since(start), slices.Concat(latencies...)}
	slices.Sort(t.Latencies)
	return t, err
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
