package replica

import (
	"context"
	"flag"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/cluster/embedded"
	"github.com/weft/weft/internal/cluster/objects"
	"github.com/weft/weft/internal/cluster/objects/s3test"
)

var (
	benchDB    = flag.String("db", "", "a database folder for BenchmarkReads")
	benchQuery = flag.String("query", "SELECT (SUM(STRLEN(STR(?o))) AS ?length) (COUNT(*) AS ?n) (COUNT(DISTINCT ?s) AS ?subjects) { ?s ?p ?o }", "its query, which has one row")
	benchS3    = flag.Bool("s3", false, "run the benchmarks on SeaweedFS, not on a folder")
)

// durableCluster has the default times, and an etcd that waits for its disk.
func durableCluster(b *testing.B) *cluster {
	c := newCluster(b)
	c.config = Config{MergeAfter: time.Hour}
	c.etcd.Close()
	var err error
	c.etcd, err = embedded.Start(c.etcdDir, embedded.Options{})
	if must(b, err); *benchS3 {
		server := s3test.Start(b)
		server.Setenv(b, server.Addr)
		c.bucket, err = objects.Open("s3://" + server.Bucket)
		must(b, err)
	}
	return c
}

func BenchmarkCommits(b *testing.B) {
	c := durableCluster(b)
	writer, reader := c.add(), c.add()
	var count atomic.Int64
	commit := func() {
		if err := writer.insert(fmt.Sprint("s", count.Add(1))); err != nil {
			b.Error(err)
		}
	}
	for name, step := range map[string]func(){
		"commit":                   commit,
		"commit, read on another":  func() { commit(); reader.snapshot().Close() },
		"snapshot with no changes": func() { reader.snapshot().Close() },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				step()
			}
		})
		b.Run(name+" by 32 clients a core", func(b *testing.B) {
			b.SetParallelism(32)
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					step()
				}
			})
		})
	}
}

func BenchmarkReads(b *testing.B) {
	if *benchDB == "" {
		b.Skip("give a database with -db")
	}
	local, err := weft.Open(*benchDB, &weft.Options{ReadOnly: true, Threads: 2})
	must(b, err)
	defer local.Close()
	c := durableCluster(b)
	start := time.Now()
	must(b, Publish(b.Context(), c.newConfig(), *benchDB, false))
	info, err := local.Info()
	must(b, err)
	b.Logf("published %d bytes in %v", info.Bytes, time.Since(start))

	query := *benchQuery
	want, err := answer(b.Context(), local, query)
	must(b, err)
	run := func(name string, db querier, prepare func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if prepare != nil {
					b.StopTimer()
					prepare()
					b.StartTimer()
				}
				wantRows(b, db, query, want[0])
			}
		})
	}
	var n *node
	latest := queryFunc(func(ctx context.Context, text string, _ ...weft.QueryOption) (*weft.Rows, error) {
		return n.db.Query(ctx, text)
	})
	run("local", local, nil)
	run("cold", latest, func() {
		if n != nil {
			n.close()
		}
		start = time.Now()
		n = c.add()
		b.Logf("joined in %v with %+v", time.Since(start), n.Status().Cache)
	})
	b.Logf("the query left %+v", n.Status().Cache)
	run("warm", latest, nil)
	touched := n.Status().Cache.Used
	for name, config := range map[string]Config{"on disk": {CacheMemory: touched / 3}, "a third fits": {CacheSize: max(touched/3, MinCacheSize)}} {
		c.config = config
		n = c.add()
		wantRows(b, latest, query, want[0])
		run(name, latest, nil)
		b.Logf("%s: %+v", name, n.Status().Cache)
	}
}

type queryFunc func(context.Context, string, ...weft.QueryOption) (*weft.Rows, error)

func (f queryFunc) Query(ctx context.Context, query string, opts ...weft.QueryOption) (*weft.Rows, error) {
	return f(ctx, query, opts...)
}
