//go:build unix

package conformance

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/weft/weft/internal/cluster/clustertest"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/internal/w3c"
	"github.com/weft/weft/rdf"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

// TestThreeNodes runs the W3C suites and the random comparison on three processes, whose partitions are single terms
// and whose queues hold one message. Each request goes to the next node.
func TestThreeNodes(t *testing.T) {
	w3c.Dir(t)
	web, serve := startLoopbackWeb(t)
	c := &rota{Cluster: clustertest.Start(t, clustertest.Config{Nodes: 3, Flags: []string{
		"--set", "partition=1", "--set", "few=1", "--set", "queue=1", "--set", "batch=3", "--allow-service", web.url,
	}})}
	t.Run("queries", func(t *testing.T) {
		runQuerySuites(t, func(t *testing.T, q question) rows {
			web := web
			if serve(t, q); !strings.Contains(q.query, "SERVICE") {
				web = loopbackWeb{}
			}
			c.load(t, web, q.documents)
			got := must(c.ask(t, withBase(q.base, web.localize(q.query)), q.parse(t), q.format))(t)
			return mapTerms(got, web.restore)
		})
	})
	t.Run("updates", func(t *testing.T) {
		runUpdateSuites(t, func(t *testing.T, before []document, request, base string) []rdf.Quad {
			c.load(t, loopbackWeb{}, before)
			testkit.Must(t, c.next().Update(t.Context(), withBase(base, request)))
			text, _, err := c.next().Send(t.Context(), http.MethodGet, "/store", "")
			return parseQuads(t, must(text, err)(t))
		})
	})
	t.Run("reference", func(t *testing.T) {
		opponent{
			prepare: func(*reference.Database, uint64) {},
			load: func(db *reference.Database) (judge, func()) {
				c.replace(t, db.Quads)
				return func(source string, q *sparql.Query, want reference.Answer) (string, bool) {
					if want.Choices != 0 { // Loading gives blank nodes other labels, and so another order.
						return "", false
					}
					got, err := c.ask(t, source, q, "")
					if err != nil || !sameRows(got, want.Rows, want.Ranks) {
						return fmt.Sprint(err, mismatch(got, want.Rows)), true
					}
					return "", true
				}, func() {}
			},
		}.compare(t, cmp.Or(*queryCount, 100))
	})
	for _, n := range c.Nodes {
		shared, restarts := n.Metric("weft_cluster_queries_total"), n.Metric("weft_cluster_restarts_total")
		if t.Logf("%s shared %v queries", n.Name, shared); shared == 0 || restarts != 0 {
			t.Errorf("%s shared %v queries with the others, and restarted %v", n.Name, shared, restarts)
		}
	}
	c.AwaitMetric("weft_cluster_tasks", 0)
}

// rota is a cluster whose nodes take requests in turn.
type rota struct {
	*clustertest.Cluster
	turn int
}

func (c *rota) next() *clustertest.Node {
	c.turn++
	return c.Nodes[(c.turn+c.turn/7)%len(c.Nodes)]
}

func withBase(base, text string) string {
	if base == "" {
		return text
	}
	return "BASE <" + base + ">\n" + text
}

func (c *rota) load(t *testing.T, web loopbackWeb, documents []document) {
	db := web.open(t, documents)
	c.replace(t, dumpQuads(t, db))
	for _, d := range documents {
		if !d.graph.IsZero() && len(referenceDatabase(t, []document{d}).Quads) == 0 {
			testkit.Must(t, c.next().Update(t.Context(), "CREATE SILENT GRAPH "+d.graph.String()))
		}
	}
}

func (c *rota) replace(t *testing.T, quads []rdf.Quad) {
	_, _, err := c.next().Send(t.Context(), http.MethodPut, "/store", nquads(quads), "Content-Type", "application/n-quads")
	testkit.Must(t, err)
}

func (c *rota) ask(t *testing.T, text string, q *sparql.Query, format results.Format) (rows, error) {
	if format = cmp.Or(format, results.JSON); q.Form == sparql.Construct || q.Form == sparql.Describe {
		format = results.NTriples
	}
	reply, _, err := c.next().Send(t.Context(), http.MethodPost, "/sparql?format="+string(format), text, "Content-Type", "application/sparql-query")
	if err != nil {
		return nil, err
	} else if format == results.NTriples {
		return tripleRows(parseQuads(t, reply)), nil
	}
	return readRows(strings.NewReader(reply), format, columnNames(q))
}
