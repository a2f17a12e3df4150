package replica

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/store"
)

// TestFailedFetchesAreNeverSwallowed fails each fetch of some work in turn. SPARQL forgives many errors, and this is
// not one of them.
func TestFailedFetchesAreNeverSwallowed(t *testing.T) {
	slow(t)
	ctx, c := t.Context(), manual(t)
	c.config.CacheMemory = 1
	n := c.add()
	must(t, os.RemoveAll(filepath.Join(n.config.CacheDir, "weft-extents"))) // Nearly every read is then a fetch.
	memory, err := weft.OpenMemory(&weft.Options{Blazegraph: true})
	must(t, err)
	defer memory.Close()
	local := &node{t: t, db: memory}

	// untilDone makes the first fetch fail, then the second, and so on ever more sparsely, until none does.
	untilDone := func(name string, work func(*node) (any, error)) {
		t.Helper()
		want, err := work(local)
		must(t, err)
		for failing := int64(1); ; failing += 1 + failing/4 {
			var fetches atomic.Int64
			n.bucket.set(func(op, _ string) error {
				if op == "read" && fetches.Add(1) == failing {
					return errInjected
				}
				return nil
			})
			got, err := work(n)
			if err == nil && fmt.Sprint(got) == fmt.Sprint(want) && failing > 1 {
				return
			} else if !errors.Is(err, store.ErrUnavailable) || fetches.Load() < failing {
				t.Fatalf("%s, with fetch %d failing\n got %v, %v\nwant %v", name, failing, got, err, want)
			}
		}
	}
	data := randomData(rand.New(rand.NewPCG(1, 0)), 40) + ":s1 :label 'one'@en, 'uno two', 1.5e0 ; <http://www.w3.org/2002/07/owl#sameAs> :s2 . :p0 <http://www.w3.org/2000/01/rdf-schema#subPropertyOf> :p1 ."
	untilDone("load", func(n *node) (any, error) { return nil, n.load(data) })
	untilDone("rules", func(n *node) (any, error) {
		_, err := n.db.SetRules(ctx, nil, weft.RuleFile{Name: "r.rq", Text: "CONSTRUCT { ?o <x:back> ?s } WHERE { ?s <x:p0> ?o FILTER (STRLEN(STR(?s)) > 4) }"})
		return nil, err
	})
	for _, update := range []string{
		"INSERT { ?s :p0 :new } WHERE { ?s :p1 ?o FILTER (CONTAINS(STR(?o), '1')) }",
		"COPY SILENT :g0 TO :copy; DROP SILENT GRAPH :g1; CREATE SILENT GRAPH :g2; DELETE WHERE { ?s :p0 :s1 }",
	} {
		untilDone(update, func(n *node) (any, error) { return nil, n.update(update) })
	}
	for _, query := range []string{
		"SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }",
		"SELECT ?s (COALESCE(UCASE(?o), STR(?o + 1), 'none') AS ?v) { ?s :label ?o FILTER (LANG(?o) = 'en' || ?o > 1 || REGEX(?o, 'two')) }",
		"SELECT ?o (MAX(STR(?s)) AS ?m) { ?s :p0/:back* ?o OPTIONAL { ?o :p1 ?x } FILTER NOT EXISTS { ?s :p2 ?o } } GROUP BY ?o ORDER BY ?o LIMIT 5",
		"SELECT ?s { ?t bds:search 'two' . ?s :label ?t }",
	} {
		untilDone(query, func(n *node) (any, error) { return answer(ctx, n.db, query) })
	}
	untilDone("merge", func(n *node) (any, error) { return nil, n.db.Compact(ctx) })
	untilDone("check", func(n *node) (any, error) { return nil, n.db.Check(ctx) })
	untilDone("dump", func(n *node) (any, error) {
		var out strings.Builder
		err := n.db.Dump(ctx, &out, nil)
		return slices.Sorted(strings.Lines(out.String())), err
	})
}
