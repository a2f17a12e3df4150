package replica

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/cluster/objects"
	"github.com/weft/weft/internal/cluster/objects/s3test"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/testkit"
)

func TestOpenRefusesAnotherStore(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	a := c.add()
	must(t, a.insert("s"))
	open := func(change func(*Config)) error {
		config := c.newConfig()
		change(&config)
		r, err := Open(t.Context(), config)
		if err == nil {
			must(t, r.Close())
		}
		return err
	}
	other, err := objects.Open(objects.FolderURL(t.TempDir()))
	must(t, err)
	testkit.WantError(t, open(func(config *Config) { config.Objects = other }), "the cluster's store is "+c.bucket.URL())
	testkit.WantError(t, open(func(config *Config) { config.Objects = unshared{other, c.bucket.URL()} }), "as this machine sees it, is not the cluster's store")
	testkit.WantError(t, open(func(config *Config) { config.Etcd = c.connect("/other") }), "holds a database that this etcd and key prefix do not know")
	testkit.WantError(t, open(func(config *Config) { config.CacheDir = a.config.CacheDir }), "another process is using it")
	must(t, open(func(config *Config) { config.Etcd, config.Objects = c.connect("/other"), other }))

	_, err = c.connect("").Put(t.Context(), "database", `{"format": 99}`)
	must(t, err)
	wantIs(t, open(func(*Config) {}), blob.ErrVersion)
}

// unshared is a folder that has the same path as another machine's.
type unshared struct {
	objects.Bucket
	url string
}

func (u unshared) URL() string { return u.url }

func TestNodesStartTogether(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	replicas := make([]*Replica, 4)
	var starting sync.WaitGroup
	for i := range replicas {
		config := c.newConfig()
		config.Address = fmt.Sprint(i)
		starting.Go(func() {
			var err error
			if replicas[i], err = Open(t.Context(), config); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	writers := map[string]bool{}
	for _, r := range replicas {
		if r != nil {
			defer r.Close()
			address, _, err := r.Writer(t.Context())
			must(t, err)
			writers[address] = true
		}
	}
	if markers := c.objects(""); len(markers) != 1 || len(writers) != 1 {
		t.Errorf("there are the objects %v and the writers %v", markers, writers)
	}
}

func TestPublishAndBackUp(t *testing.T) {
	t.Parallel()
	for _, pending := range []bool{false, true} {
		t.Run(fmt.Sprint("pending ", pending), func(t *testing.T) {
			t.Parallel()
			c, ctx, dir := newCluster(t), t.Context(), t.TempDir()
			db, err := weft.Open(dir, nil)
			must(t, err)
			defer db.Close()
			source := &node{t: t, db: db}
			must(t, source.load("GRAPH :g { [] :q :o }"))
			must(t, db.SetUnionDefaultGraph(true))
			_, err = db.SetRules(ctx, nil, weft.RuleFile{Name: "r.rq", Text: "CONSTRUCT { ?s <x:p> ?o } WHERE { ?s <x:q> ?o }"})
			if must(t, err); pending {
				must(t, source.update("CREATE GRAPH :empty"))
			}

			a, b := c.add(), c.add()
			must(t, Publish(ctx, c.newConfig(), dir, false))
			wantSubjects(t, b.db, 1)
			eventually(t, func() error { return c.writer().update("INSERT DATA { [] :q :o }") })
			wantSubjects(t, a.db, 2)

			backup := filepath.Join(t.TempDir(), "backup")
			must(t, c.add().db.Backup(ctx, backup))
			restored, err := weft.Open(backup, nil)
			must(t, err)
			defer restored.Close()
			must(t, (&node{t: t, db: restored}).update("INSERT DATA { [] :q :o }"))
			must(t, errors.Join(restored.Compact(ctx), restored.Check(ctx)))
			wantSubjects(t, restored, 3)

			wantIs(t, Publish(ctx, c.newConfig(), dir, false), fs.ErrExist)
			must(t, Publish(ctx, c.newConfig(), dir, true))
			wantSubjects(t, b.db, 1)
		})
	}
}

func TestOneProcessSeizesAtATime(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	a := c.add()
	c.config.Seize = true
	loader := c.add()
	_, err := Open(t.Context(), c.newConfig())
	wantIs(t, err, store.ErrLocked)
	wantIs(t, a.insert("fenced"), store.ErrNotWriter)
	must(t, loader.insert("loaded"))
	loader.close()
	must(t, c.writer(a).insert("then"))
	wantRows(t, a.db, subjects, "[<x:loaded>] [<x:then>]")
}

// texts returns statements whose literals do not compress.
func texts(n int) string {
	var b strings.Builder
	for i := range uint64(n) {
		fmt.Fprintf(&b, ":s%d :text 'word%d ", i, i)
		for word := range uint64(12) {
			fmt.Fprintf(&b, "%x", xxh3.HashStringSeed("", 16*i+word))
		}
		b.WriteString("' .\n")
	}
	return b.String()
}

func TestDatabaseLargerThanTheCache(t *testing.T) {
	slow(t)
	c := newCluster(t)
	c.config.CacheSize = MinCacheSize
	a := c.add()
	must(t, a.load(texts(30_000)))
	must(t, a.update("INSERT DATA { :added :text 'word7' }"))
	info, err := a.db.Info()
	if must(t, err); info.Bytes < 3*MinCacheSize {
		t.Fatalf("the database has only %d bytes", info.Bytes)
	}
	b := c.add()
	wantRows(t, b.db, "SELECT ?s { ?s :text ?t FILTER (CONTAINS(?t, 'word29999 ') || CONTAINS(?t, 'word0 ')) }", "[<x:s0>] [<x:s29999>]")
	wantRows(t, b.db, "SELECT ?s { ?t bds:search 'word7' . ?s :text ?t }", "[<x:added>] [<x:s7>]")
	var used int64
	must(t, filepath.WalkDir(b.config.CacheDir, func(_ string, entry fs.DirEntry, err error) error {
		if info, statErr := entry.Info(); statErr == nil && !entry.IsDir() {
			used += info.Size()
		}
		return err
	}))
	if stats := b.Status().Cache; used > MinCacheSize || stats.Evictions == 0 {
		t.Errorf("the cache has %d bytes, and %+v", used, stats)
	}

	// What failed to be fetched once is not remembered.
	fresh := c.add()
	fresh.bucket.set(func(string, string) error { return errInjected })
	const languages = "SELECT ?s { ?s :text ?t FILTER (LANG(?t) = 'en' || CONTAINS(?t, 'word5 ')) }"
	_, err = answer(t.Context(), fresh.db, languages)
	wantIs(t, err, store.ErrUnavailable)
	fresh.bucket.set(nil)
	wantRows(t, fresh.db, languages, "[<x:s5>]")
}

func (c *cluster) damage(containing string) {
	name := c.objects(containing)[0]
	content, err := c.bucket.Get(c.t.Context(), name)
	must(c.t, err)
	content[len(content)-2]++
	must(c.t, c.bucket.Put(c.t.Context(), name, bytes.NewReader(content), int64(len(content))))
}

func TestDamagedEntry(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	must(t, c.add().insert("s"))
	c.damage("-log-")
	_, err := Open(t.Context(), c.newConfig())
	testkit.WantError(t, err, "commit 0.1 is damaged")
}

func TestJoiningALongLog(t *testing.T) {
	slow(t)
	c := newCluster(t)
	c.config.MergeAfter = time.Hour
	a := c.add()
	const commits = bundleEntries + 3
	for i := range commits {
		must(t, a.insert(fmt.Sprint("s", i)))
	}
	c.waitFor("-bundle-", 1)
	must(t, a.currentTerm().sweep())
	join := func() (entriesFetched int64) {
		var count atomic.Int64
		bucket := &faultyBucket{Bucket: c.bucket}
		bucket.set(func(_, name string) error { count.Add(int64(strings.Count(name, "-log-"))); return nil })
		c.bucket = bucket
		wantSubjects(t, c.add().db, commits)
		return count.Load()
	}
	if fetched := join(); fetched != commits-bundleEntries {
		t.Errorf("%d entries were fetched one by one", fetched)
	}
	c.damage("-bundle-")
	if fetched := join(); fetched != commits {
		t.Errorf("without a sound bundle, %d entries were fetched", fetched)
	}
}

func FuzzSplitBundle(f *testing.F) {
	f.Add([]byte("\x18weft ent\x01\x00\x00\x00\x00\x00\x00\x00\xc2\x94\xd3\x38\x05\x80\x06\x2d\xff"))
	f.Fuzz(func(t *testing.T, rest []byte) {
		if joined := bytes.Join(splitBundle(slices.Concat(bundleHeading, rest)), nil); len(joined) > len(rest) {
			t.Errorf("%d bytes gave %d", len(rest), len(joined))
		}
	})
}

func TestOnS3(t *testing.T) {
	server := s3test.Start(t)
	server.Setenv(t, server.Addr)
	c := newCluster(t)
	var err error
	c.bucket, err = objects.Open("s3://" + server.Bucket + "/some/prefix")
	must(t, err)
	a, b := c.add(), c.add()
	must(t, a.load(texts(5000)))
	must(t, a.insert("a"))
	wantRows(t, b.db, subjects, "[<x:a>]")
	a.close()
	must(t, c.writer(b).insert("b"))
	must(t, b.db.Compact(t.Context()))
	c.waitFor("-manifest-", 1)
	fresh := c.add()
	must(t, fresh.db.Check(t.Context()))
	wantRows(t, fresh.db, subjects, "[<x:a>] [<x:b>]")
}
