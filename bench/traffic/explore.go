package traffic

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/weft/weft/bench/measure"
	"github.com/weft/weft/bench/workload"
	"github.com/weft/weft/internal/results"
)

// exploreSource has a shopper's queries, after the explore use case of the Berlin SPARQL Benchmark (Bizer and
// Schultz, 2009). Its DESCRIBE and CONSTRUCT are SELECTs here, and products are ordered by number or IRI, not by
// label, so that peers which collate differently give the same answers.
//
//go:embed explore.rq
var exploreSource []byte

const exploreMix = `search details details exclude details details either details details similar overview overview similar overview overview
	reviews reviewer reviewer reviews reviewer reviewer offers offers offer order`

// NewExplore draws mixes of queries on the shop data, each query about one of the first products, and learns
// their answers from an endpoint.
func NewExplore(ctx context.Context, from measure.Endpoint, mixes, products int) (*Lookups, error) {
	templates := map[string]string{}
	for _, q := range workload.Parse(exploreSource) {
		templates[q.Name] = q.Text
	}
	random, c := rand.New(rand.NewPCG(1, 1)), newConn(ctx, from)
	defer c.close()
	var queries []string
	for name := range strings.FieldsSeq(strings.Repeat(exploreMix+" ", mixes)) {
		constants := map[string]string{"product": fmt.Sprint("http://example.org/bench/shop/Product", random.IntN(products))}
		fill := func(name string) string {
			return os.Expand(templates[name], func(constant string) string { return "<" + constants[constant] + ">" })
		}
		body, err := c.exchange(queryRequest(from, fill("constants"), results.CSV.MediaType()))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", from.Name, err)
		}
		rows, err := csv.NewReader(bytes.NewReader(body)).ReadAll()
		if err != nil || len(rows) != 2 {
			return nil, errors.Join(fmt.Errorf("%s gave no constants for %s", from.Name, constants["product"]), err)
		}
		for i, constant := range rows[0] {
			constants[constant] = rows[1][i]
		}
		queries = append(queries, fill(name))
	}
	return learn(ctx, from, queries, len(queries)/4, fmt.Sprint(products, " products"))
}
