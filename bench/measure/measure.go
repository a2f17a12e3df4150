// Package measure times queries on SPARQL endpoints, one request at a time. The first response to a query
// warms the endpoint up and is the one that is checked. The next ones are timed, and nothing is parsed
// while the clock runs.
package measure

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/bench/answer"
	"github.com/weft/weft/bench/workload"
	"github.com/weft/weft/internal/results"
)

// Options bound the work on one query at one endpoint.
type Options struct {
	Repetitions int            // timed runs, at most
	Budget      time.Duration  // no timed run but the first starts after this much time
	Long        time.Duration  // if set, a first run that takes longer is the only one, and counts
	Timeout     time.Duration  // of one request
	Rest        time.Duration  // after a request that ran out of time, for the endpoint to stop
	Format      results.Format // for the queries that name none
	Buffer      uint           // MiB made ready for responses, so that a first run does not pay for the client's memory
}

// Result is one query on every endpoint.
type Result struct {
	Workload string    `json:"workload"`
	Query    string    `json:"query"`
	Family   string    `json:"family"`
	Text     string    `json:"text"`
	Outcomes []Outcome `json:"outcomes"`
}

// Outcome is one query on one endpoint.
type Outcome struct {
	Endpoint string          `json:"endpoint"`
	Rows     int             `json:"rows"`
	Bytes    int             `json:"bytes"`
	WarmUp   time.Duration   `json:"warm_up_ns"`
	Times    []time.Duration `json:"times_ns"`
	// Failure says why there is no usable time.
	Failure string `json:"failure,omitempty"`
	// Exceeded is the time limit, if that was the failure.
	Exceeded time.Duration `json:"exceeded_ns,omitempty"`
	// Difference says how the answer differs from that of the first endpoint that gave one.
	Difference string `json:"difference,omitempty"`
}

// Median returns the median of the times, of which there must be some.
func (o Outcome) Median() time.Duration {
	sorted := slices.Sorted(slices.Values(o.Times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Runner measures queries on a list of endpoints.
type Runner struct {
	endpoints []Endpoint
	opts      Options
	client    *client
}

// NewRunner returns a Runner, which the caller closes.
func NewRunner(endpoints []Endpoint, opts Options) *Runner {
	r := &Runner{endpoints, opts, newClient(opts.Timeout)}
	r.client.body = *bytes.NewBuffer(bytes.Repeat([]byte{' '}, int(opts.Buffer)<<20))
	return r
}

// Close drops the connections.
func (r *Runner) Close() { r.client.transport.CloseIdleConnections() }

// Run measures a query on each endpoint in turn, and compares their answers.
func (r *Runner) Run(ctx context.Context, q workload.Query) []Outcome {
	outcomes, answers := make([]Outcome, len(r.endpoints)), make([]*answer.Answer, len(r.endpoints))
	for i, e := range r.endpoints {
		outcomes[i], answers[i] = r.runOn(ctx, e, q)
	}
	judge(outcomes, answers)
	return outcomes
}

// runOn returns no answer with a failure.
func (r *Runner) runOn(ctx context.Context, e Endpoint, q workload.Query) (Outcome, *answer.Answer) {
	q.Format = cmp.Or(q.Format, r.opts.Format)
	o := Outcome{Endpoint: e.Name}
	got, err := r.measure(ctx, e, q, &o)
	if err != nil {
		if o.Failure, o.Times = err.Error(), nil; errors.Is(err, errTimeout) && o.WarmUp == 0 {
			o.Exceeded = r.opts.Timeout
			time.Sleep(r.opts.Rest)
		}
	}
	return o, got
}

// judge holds each answer to the first.
func judge(outcomes []Outcome, answers []*answer.Answer) {
	first := slices.IndexFunc(answers, func(a *answer.Answer) bool { return a != nil })
	for i, got := range answers {
		if outcomes[i].Difference = ""; got == nil || i == first {
			continue
		}
		if err := answer.Compare(answers[first], got); err != nil {
			outcomes[i].Difference = fmt.Sprintf("%v from %s", err, outcomes[first].Endpoint)
		}
	}
}

func (r *Runner) measure(ctx context.Context, e Endpoint, q workload.Query, o *Outcome) (*answer.Answer, error) {
	body, elapsed, err := r.client.fetch(ctx, e, q.Text, q.Format)
	if err != nil {
		return nil, err
	}
	first, err := read(ctx, q, body)
	if err != nil {
		return nil, err
	}
	o.Rows, o.Bytes, o.WarmUp = first.Rows(), len(body), elapsed
	if r.opts.Long > 0 && elapsed > r.opts.Long {
		o.Times = []time.Duration{elapsed}
		return first, nil
	}
	for start := time.Now(); ; {
		if body, elapsed, err = r.client.fetch(ctx, e, q.Text, q.Format); err != nil {
			return nil, err
		}
		o.Times = append(o.Times, elapsed)
		// The same rows in another order have the same size, so only another size needs a look.
		if len(body) != o.Bytes {
			if err := confirm(ctx, q, body, first); err != nil {
				return nil, fmt.Errorf("the answer changed between runs: %w", err)
			}
		}
		if len(o.Times) >= r.opts.Repetitions || time.Since(start) >= r.opts.Budget {
			return first, nil
		}
	}
}

func confirm(ctx context.Context, q workload.Query, body []byte, first *answer.Answer) error {
	again, err := read(ctx, q, body)
	if err != nil {
		return err
	}
	return answer.Compare(first, again)
}

func read(ctx context.Context, q workload.Query, body []byte) (*answer.Answer, error) {
	defer runtime.GC() // now, and not on a core that the next timed run needs
	separator := ""
	if strings.Contains(q.Text, "GROUP_CONCAT") {
		separator = workload.Separator
	}
	return answer.Read(ctx, body, q.Format, separator)
}
