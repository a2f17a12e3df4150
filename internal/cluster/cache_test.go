//go:build unix

package cluster_test

import (
	"flag"
	"io/fs"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/cluster/clustertest"
)

const defaultPopulation = 50_000

var population = flag.Int("people", defaultPopulation, "the size of the database that is larger than the caches")

func TestDatabaseLargerThanTheCaches(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("loading it is not short")
	}
	dir, questions := database(t, people(*population), "", append(queries, "SELECT ?s ?p ?o { ?s ?p ?o }", "SELECT ?o (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?o")...)
	db, err := weft.Open(dir, &weft.Options{ReadOnly: true})
	must(t, err)
	defer db.Close()
	info, err := db.Info()
	must(t, err)
	limit := info.Bytes / 3
	c := clustertest.Start(t, clustertest.Config{Nodes: 4, DB: dir, S3: true, Flags: []string{"--cache-size", strconv.FormatInt(limit, 10)}})
	for i, n := range c.Nodes { // At the usual size, each question goes to one node.
		for j, q := range questions {
			if *population > defaultPopulation || j%len(c.Nodes) == i {
				must(t, q.ask(t.Context(), t, n))
			}
		}
	}
	for _, n := range c.Nodes {
		var onDisk int64
		must(t, filepath.WalkDir(n.CacheDir(), func(_ string, entry fs.DirEntry, _ error) error {
			if file, err := entry.Info(); err == nil && !entry.IsDir() {
				onDisk += file.Size()
			}
			return nil
		}))
		fetched, evicted := n.Metric("weft_cache_fetched_bytes_total"), n.Metric("weft_cache_evictions_total")
		t.Logf("%s: of %d triples in %d bytes, it may keep %d and has %d; it fetched %.0f and evicted %.0f extents", n.Name, info.Triples, info.Bytes, limit, onDisk, fetched, evicted)
		const lockFile = 4 << 10
		if onDisk > limit+lockFile || !(evicted > 0) {
			t.Errorf("%s has %d bytes in a cache of %d, after %v evictions", n.Name, onDisk, limit, evicted)
		}
	}
}
