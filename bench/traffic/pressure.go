package traffic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/bench/measure"
	"github.com/weft/weft/internal/results"
)

// Pressure is what runs beside the lookups.
type Pressure struct {
	// Heavy clients each send the heavyQueries in turn, without a pause.
	Heavy int
	// Stalled clients each ask for the whole database, and stop reading.
	Stalled int
	// Rate is the lookups in a second.
	Rate     int
	Duration time.Duration
}

// heavyQueries each work through millions of rows of the university data, with other operators, and return few.
var heavyQueries = []string{
	"SELECT ?s (COUNT(DISTINCT ?o) AS ?n) { ?s ?p ?o } GROUP BY ?s ORDER BY DESC(?n) ?s LIMIT 10",
	"SELECT (COUNT(*) AS ?n) { SELECT DISTINCT ?a ?b { ?a ub:takesCourse ?course . ?b ub:takesCourse ?course } }",
	"SELECT ?s ?o { ?s ?p ?o } ORDER BY STR(?o) ?s OFFSET 100000 LIMIT 10",
	`SELECT (COUNT(*) AS ?n) { ?s ub:name ?name ; ub:takesCourse ?course FILTER REGEX(CONCAT(?name, STR(?course)), "7.*7.*7") }`,
}

// lookupClients share the paced lookups, so that one slow reply seldom holds up the next request.
const lookupClients = 8

// Under times lookups that are sent at a fixed rate. A time counts from when the request was due, so a server
// that holds up its clients cannot hide that. It also returns how many heavy queries finished.
func (l *Lookups) Under(ctx context.Context, e measure.Endpoint, p Pressure) (t measure.Throughput, finished int64, err error) {
	for range p.Stalled {
		c := newConn(ctx, e)
		defer c.close()
		if _, err := c.start(queryRequest(e, "SELECT * { ?s ?p ?o }", results.JSON.MediaType())); err != nil {
			return t, 0, fmt.Errorf("a stalled client: %w", err)
		}
	}
	busy, stop := context.WithCancel(ctx)
	defer stop()
	heavy, busy := errgroup.WithContext(busy)
	var count atomic.Int64
	for i := range p.Heavy {
		heavy.Go(func() error {
			c := newConn(busy, e)
			defer c.close()
			for n := i; ; n++ {
				response, err := c.start(queryRequest(e, lookupPrologue+heavyQueries[n%len(heavyQueries)], results.JSON.MediaType()))
				if err == nil {
					_, err = io.Copy(io.Discard, response.Body)
				}
				if err != nil {
					return unlessOver(busy, fmt.Errorf("a heavy query: %w", err))
				}
				count.Add(1)
			}
		})
	}
	t, err = l.pace(ctx, e, p.Rate, p.Duration)
	stop()
	return t, count.Load(), errors.Join(err, heavy.Wait())
}

func (l *Lookups) pace(ctx context.Context, e measure.Endpoint, rate int, duration time.Duration) (measure.Throughput, error) {
	ask, interval := l.asker(e), time.Second/time.Duration(rate)
	return measure.Concurrently(ctx, lookupClients, func(ctx context.Context, i int, start time.Time) (latencies []time.Duration, _ error) {
		c := newConn(ctx, e)
		defer c.close()
		for n := i; time.Duration(n)*interval < duration; n += lookupClients {
			due := start.Add(time.Duration(n) * interval)
			sleep(ctx, time.Until(due))
			if err := ask(c, n); err != nil {
				return nil, err
			}
			latencies = append(latencies, time.Since(due))
		}
		return latencies, nil
	})
}
