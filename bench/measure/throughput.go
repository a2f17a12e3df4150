package measure

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// Throughput is how an endpoint took a series of requests.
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

// Client sends requests one after another, and returns the time of each.
type Client func(ctx context.Context, number int, start time.Time) ([]time.Duration, error)

// Concurrently runs so many clients, from a common start, until all have returned. The first failure ends their context.
func Concurrently(ctx context.Context, clients int, run Client) (Throughput, error) {
	latencies, start := make([][]time.Duration, clients), time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for i := range clients {
		group.Go(func() (err error) {
			latencies[i], err = run(ctx, i, start)
			return err
		})
	}
	err := group.Wait()
	t := Throughput{time.Since(start), slices.Concat(latencies...)}
	slices.Sort(t.Latencies)
	return t, err
}
