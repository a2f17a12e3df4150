package traffic

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/weft/weft/bench/answer"
	"github.com/weft/weft/bench/measure"
	"github.com/weft/weft/internal/results"
)

// Lookups are small queries, each with other constants, and the size of each answer.
type Lookups struct {
	queries []string
	values  []int
}

// lookupTemplates are the lookups of the university workload. They take a university, a department and a number.
var lookupTemplates = []struct {
	text    string
	numbers int // that every department has
}{
	{"SELECT ?property ?object { <http://www.Department%[2]d.University%[1]d.example/FullProfessor%[3]d> ?property ?object }", 7},
	{"SELECT ?student { ?student a ub:GraduateStudent ; ub:takesCourse <http://www.Department%[2]d.University%[1]d.example/GraduateCourse%[3]d> }", 30},
	{`SELECT ?person ?name { ?person ub:emailAddress "GraduateStudent%[3]d@Department%[2]d.University%[1]d.example" ; ub:name ?name }`, 90},
}

const (
	lookupPrologue = "PREFIX ub: <http://example.org/bench/university#>\n"
	// departments is how many every university has, but the last.
	departments = 15
)

// NewLookups draws queries about the first universities, and learns their answers from an endpoint.
func NewLookups(ctx context.Context, from measure.Endpoint, count, universities int) (*Lookups, error) {
	queries, random := make([]string, count), rand.New(rand.NewPCG(1, 1))
	for i := range queries {
		template := lookupTemplates[i%len(lookupTemplates)]
		queries[i] = lookupPrologue + fmt.Sprintf(template.text, random.IntN(universities), random.IntN(departments), random.IntN(template.numbers))
	}
	return learn(ctx, from, queries, count/10, fmt.Sprint(universities, " universities"))
}

// learn takes the size of each answer from an endpoint. With too many empty ones, it does not hold the data.
func learn(ctx context.Context, from measure.Endpoint, queries []string, mostEmpty int, data string) (*Lookups, error) {
	l, c := &Lookups{queries, make([]int, len(queries))}, newConn(ctx, from)
	defer c.close()
	empty := 0
	for i, query := range queries {
		body, err := c.exchange(queryRequest(from, query, results.JSON.MediaType()))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", from.Name, err)
		}
		if l.values[i] = countValues(body); l.values[i] == 0 {
			empty++
		}
	}
	if empty > mostEmpty {
		return nil, fmt.Errorf("%s has no answer to %d of %d lookups: it does not hold %s", from.Name, empty, len(queries), data)
	}
	return l, nil
}

// countValues counts the bound cells of a result in JSON, however it is laid out.
func countValues(body []byte) int { return bytes.Count(body, []byte(`"value"`)) }

// Compare checks that two endpoints give the same rows for the first so many lookups.
func (l *Lookups) Compare(ctx context.Context, a, b measure.Endpoint, count int) error {
	endpoints, conns := [2]measure.Endpoint{a, b}, [2]*conn{newConn(ctx, a), newConn(ctx, b)}
	defer conns[0].close()
	defer conns[1].close()
	for _, query := range l.queries[:min(count, len(l.queries))] {
		var answers [2]*answer.Answer
		for i, e := range endpoints {
			body, err := conns[i].exchange(queryRequest(e, query, results.JSON.MediaType()))
			if err == nil {
				answers[i], err = answer.Read(ctx, body, results.JSON, "")
			}
			if err != nil {
				return fmt.Errorf("%s: %w", e.Name, err)
			}
		}
		if err := answer.Compare(answers[0], answers[1]); err != nil {
			return fmt.Errorf("%s and %s differ on %q: %w", a.Name, b.Name, query, err)
		}
	}
	return nil
}

// asker returns a function that sends a lookup, by a number of any size, and checks the size of its answer.
func (l *Lookups) asker(e measure.Endpoint) func(c *conn, n int) error {
	requests := make([]request, len(l.queries))
	for i, query := range l.queries {
		requests[i] = queryRequest(e, query, results.JSON.MediaType())
	}
	return func(c *conn, n int) error {
		n %= len(requests)
		body, err := c.exchange(requests[n])
		if got := countValues(body); err == nil && got != l.values[n] {
			err = fmt.Errorf("%d values, not %d, for %q", got, l.values[n], l.queries[n])
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.Name, err)
		}
		return nil
	}
}

// Saturate sends the lookups from several clients, each of which waits for one reply before its next request.
func (l *Lookups) Saturate(ctx context.Context, e measure.Endpoint, clients int, duration time.Duration) (measure.Throughput, error) {
	ask := l.asker(e)
	t, err := measure.Concurrently(ctx, clients, func(ctx context.Context, i int, start time.Time) (latencies []time.Duration, _ error) {
		c := newConn(ctx, e)
		defer c.close()
		for n, sent := i*len(l.queries)/clients, time.Now(); sent.Sub(start) < duration; n++ {
			if err := ask(c, n); err != nil {
				return nil, err
			}
			now := time.Now()
			latencies, sent = append(latencies, now.Sub(sent)), now
		}
		return latencies, nil
	})
	return t, errors.Join(err, ctx.Err())
}
