//go:build unix

package clustertest

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// client uses each connection once, so that a node's restart fails no request that is sent after it.
var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true}}

// StatusError is a reply that is no success.
type StatusError struct {
	Status int
	Header http.Header
	Text   string
}

func (e *StatusError) Error() string { return fmt.Sprintf("status %d: %s", e.Status, e.Text) }

// Open sends a request, whose headers are names and values in turn, and leaves the body of a success to the caller.
func (n *Node) Open(ctx context.Context, method, target string, body io.Reader, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, n.URL+target, body)
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Add(pair[0], pair[1])
	}
	response, err := client.Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return nil, &StatusError{response.StatusCode, response.Header, strings.TrimSpace(string(text))}
}

// Send is Open that reads the reply.
func (n *Node) Send(ctx context.Context, method, target, body string, headers ...string) (string, http.Header, error) {
	response, err := n.Open(ctx, method, target, strings.NewReader(body), headers...)
	if err != nil {
		return "", nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), response.Header, err
}

// OpenQuery starts a SELECT query, whose reply [ReadRows] reads.
func (n *Node) OpenQuery(ctx context.Context, query string) (io.ReadCloser, error) {
	response, err := n.Open(ctx, http.MethodPost, "/sparql?format=tsv", strings.NewReader(query), "Content-Type", "application/sparql-query")
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// ReadRows returns the lines of TSV after its heading, and closes it.
func ReadRows(from io.ReadCloser) ([]string, error) {
	defer from.Close()
	text, err := io.ReadAll(from)
	if err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")[1:], nil
}

// Query returns the rows of a SELECT query, as lines of TSV.
func (n *Node) Query(ctx context.Context, query string) ([]string, error) {
	reply, err := n.OpenQuery(ctx, query)
	if err != nil {
		return nil, err
	}
	return ReadRows(reply)
}

// Change runs an update, and returns how many statements it inserted.
func (n *Node) Change(ctx context.Context, update string) (inserted int, err error) {
	_, header, err := n.Send(ctx, http.MethodPost, "/sparql", update, "Content-Type", "application/sparql-update")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(header.Get("Weft-Inserted"))
}

// Update runs an update.
func (n *Node) Update(ctx context.Context, update string) error {
	_, err := n.Change(ctx, update)
	return err
}

// Metric returns the sum of a metric over its labels, or NaN if the node gives none.
func (n *Node) Metric(name string) float64 {
	text, _, _ := n.Send(n.cluster.Context(), http.MethodGet, "/metrics", "")
	sum, found := 0.0, false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			sum, found = sum+value, true
		}
	}
	if !found {
		return math.NaN()
	}
	return sum
}

// AwaitMetric returns once a metric has a value.
func (n *Node) AwaitMetric(name string, want float64) {
	n.cluster.Helper()
	n.cluster.Await(func() error {
		if got := n.Metric(name); got != want {
			return fmt.Errorf("%s has %s %v, not %v", n.Name, name, got, want)
		}
		return nil
	})
}
