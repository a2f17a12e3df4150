//go:build unix

package cluster_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/cluster/clustertest"
)

func wantRows(t *testing.T, c *clustertest.Cluster, query string, want ...string) {
	t.Helper()
	for _, n := range c.Running() {
		if rows, err := n.Query(t.Context(), prefix+query); err != nil || !slices.Equal(rows, want) {
			t.Errorf("%s: %s gave %q, %v", n.Name, query, rows, err)
		}
	}
}

// awaitReady waits, since a node gives itself only a second to learn the latest commit.
func awaitReady(c *clustertest.Cluster, n *node) {
	c.Helper()
	c.Await(func() error {
		_, _, err := n.Send(c.Context(), "GET", "/ready", "")
		return err
	})
}

func wantText(t *testing.T, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Errorf("%q is not in:\n%s", piece, text)
		}
	}
}

func file(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestEveryNodeServesEverything(t *testing.T) {
	dir, questions := database(t, people(300), "", queries...)
	c := clustertest.Start(t, clustertest.Config{Nodes: 3, DB: dir, Flags: spread})
	ctx, leader := t.Context(), c.Writer()
	for i, n := range c.Nodes {
		for _, q := range questions {
			must(t, q.ask(ctx, t, n))
		}
		for _, r := range []struct{ method, target, contentType, body string }{
			{"POST", "/sparql", "application/sparql-update", "INSERT DATA { [] <x:mark> 1 }"},
			{"POST", "/bigdata/namespace/kb/sparql", "application/x-www-form-urlencoded", "update=INSERT+DATA+{[]<x:mark>1}"},
			{"POST", "/store?default", "text/turtle", "[] <x:mark> 1 ."},
			{"POST", "/api/namespaces/kb/upload", "text/turtle", strings.Repeat("# so large that it is loaded in bulk\n", 40_000) + "[] <x:mark> 1 ."},
			{"GET", "/", "", ""}, {"GET", "/api/namespaces", "", ""}, {"GET", "/bigdata/sparql?ESTCARD", "", ""},
		} {
			if _, _, err := n.Send(ctx, r.method, r.target, r.body, "Content-Type", r.contentType); err != nil {
				t.Errorf("%s: %s: %v", n.Name, r.target, err)
			}
		}
		wantRows(t, c, "SELECT (COUNT(*) AS ?n) { ?s :mark 1 }", fmt.Sprint(4*(i+1)))
		awaitReady(c, n)
	}

	follower := c.Others(leader)[0]
	_, _, err := follower.Send(ctx, "POST", "/sparql", "DROP ALL", "Content-Type", "application/sparql-update", "X-Forwarded-For", "192.0.2.1")
	if refusal, _ := errors.AsType[*clustertest.StatusError](err); refusal == nil || refusal.Status != http.StatusForbidden {
		t.Errorf("a write through a proxy gave %v", err)
	}

	var overview cluster.Overview
	getJSON(t, follower, "/api/cluster", &overview)
	if overview.Self != follower.Name || overview.Writer != leader.Name || len(overview.Members) != 3 || overview.Members[0].URL != c.Nodes[0].URL {
		t.Errorf("the overview is %+v", overview)
	}
	var analysis weft.Analysis
	getJSON(t, follower, "/api/namespaces/kb/analyze?query="+url.QueryEscape(questions[0].text), &analysis)
	if len(analysis.Nodes) != 3 {
		t.Errorf("the analysis has the nodes %+v", analysis.Nodes)
	}
	wantRows(t, c, "SELECT (COUNT(*) AS ?n) { ?name <http://www.bigdata.com/rdf/search#search> 'person' . ?a :name ?name }", "300")
	wantText(t, c.MustRun("info"), "triples", "Writer: "+leader.Name, "Partitions", c.Nodes[2].URL)
}

func getJSON(t *testing.T, n *node, target string, value any) {
	t.Helper()
	text, _, err := n.Send(t.Context(), "GET", target, "")
	must(t, err)
	must(t, json.Unmarshal([]byte(text), value))
}

func TestCommandsOnARunningCluster(t *testing.T) {
	c := clustertest.Start(t, clustertest.Config{Nodes: 2})
	const reached = "SELECT (COUNT(*) AS ?n) { ?a :reaches ?b }"
	wantText(t, c.MustRun("load", file(t, "a.ttl", prefix+":a :next :b ."), file(t, "b.ttl", prefix+":b :next :c .")), "added 2")
	c.MustRun("rules", "set", file(t, "chain.rules", prefix+chainRules))
	wantRows(t, c, reached, "3")
	must(t, c.Nodes[1].Update(t.Context(), prefix+"INSERT DATA { :c :next :d }"))
	if out, err := c.Command(t.Context(), "load", file(t, "good.ttl", prefix+":d :next :e ."), file(t, "bad.ttl", "oops")).CombinedOutput(); err == nil {
		t.Errorf("a bad file was loaded: %s", out)
	}
	c.MustRun("compact")
	wantRows(t, c, reached, "6")

	backup := filepath.Join(t.TempDir(), "backup")
	c.MustRun("backup", backup)
	must(t, c.Nodes[0].Update(t.Context(), prefix+"DELETE DATA { :b :next :c }"))
	out, _ := c.Command(t.Context(), "publish", "--db", backup).CombinedOutput()
	wantText(t, string(out), "--replace")
	wantRows(t, c, reached, "2")
	c.MustRun("publish", "--db", backup, "--replace")
	wantRows(t, c, reached, "6")
	wantText(t, c.MustRun("dump"), "<x:b> <x:next> <x:c> .")
	wantText(t, c.MustRun("check"), "no damage")

	// A node that only reads never takes the writer's place.
	reader := c.Add("--read-only")
	c.Nodes[0].Stop()
	c.Nodes[1].Stop()
	if wantRows(t, c, reached, "6"); reader.Metric("weft_cluster_writer") != 0 {
		t.Error("the reader is the writer")
	}
}

// TestReplacingEveryNodeFailsNoRequest adds a node and stops the writer, again and again, under load.
func TestReplacingEveryNodeFailsNoRequest(t *testing.T) {
	dir, questions := database(t, people(300)+emptyLedger, "", queries...)
	c := clustertest.Start(t, clustertest.Config{Nodes: 2, DB: dir, Flags: spread})
	entries := &ledger{t: t}
	for range 3 {
		leaving, stopped := c.Writer(), make(chan struct{})
		staying := c.Others(leaving)[0]
		var clients sync.WaitGroup
		for _, request := range []func(i int) error{
			func(int) error { return entries.add(t.Context(), staying, "") },
			func(i int) error { return questions[i%len(questions)].ask(t.Context(), t, staying) },
		} {
			clients.Go(func() {
				for i := 0; ; i++ {
					if err := request(i); err != nil {
						t.Error(err)
					}
					select {
					case <-stopped:
						return
					case <-time.After(5 * time.Millisecond):
					}
				}
			})
		}
		c.Add()
		c.AwaitUsable(3)
		leaving.Stop()
		c.AwaitUsable(2)
		close(stopped)
		clients.Wait()
	}
	must(t, entries.check(t.Context(), c.Writer()))
}

// TestJoiningRestartsNoQuery has a worker hear of a new node only after it has been given a run with that node.
func TestJoiningRestartsNoQuery(t *testing.T) {
	t.Parallel()
	dir, questions := database(t, people(300), "", queries[0])
	c := clustertest.Start(t, clustertest.Config{Nodes: 2, DB: dir, Links: true, Flags: spread})
	asked, behind := c.Nodes[0], c.Nodes[1]
	must(t, questions[0].ask(t.Context(), t, behind)) // It has the commit from here on.
	behind.Etcd.Cut()
	c.Add()
	asked.AwaitMetric("weft_cluster_usable_members", 3)
	answered := make(chan error, 1)
	go func() { answered <- questions[0].ask(t.Context(), t, asked) }()
	for asked.Metric("weft_cluster_queries_total") == 0 && len(answered) == 0 {
		time.Sleep(5 * time.Millisecond)
	}
	time.Sleep(300 * time.Millisecond) // A worker that did not wait would have failed the run by then.
	behind.Etcd.Heal()
	if must(t, <-answered); asked.Metric("weft_cluster_queries_total") != 1 {
		t.Error("the query was not shared in just one run")
	}
}

// TestStoppingWaitsForAQueryThatIsYetToCall stops a node while a result in no order streams from the coordinator alone.
func TestStoppingWaitsForAQueryThatIsYetToCall(t *testing.T) {
	// The first branch has more than the buffers between a node and its client hold.
	values := strings.Repeat("'"+strings.Repeat("x", 200)+"' ", 250)
	dir, questions := database(t, people(300), "",
		"SELECT * { { VALUES ?x { "+values+"} VALUES ?y { "+values+"} } UNION { ?a :knows ?b . ?b :knows ?c } }")
	c := clustertest.Start(t, clustertest.Config{Nodes: 2, DB: dir, Flags: append([]string{"--shutdown-grace", "2m"}, spread...)})
	staying, leaving := c.Nodes[0], c.Nodes[1]
	reply, err := staying.OpenQuery(t.Context(), questions[0].text)
	must(t, err)
	var reading sync.WaitGroup
	defer reading.Wait()
	reading.Go(func() {
		time.Sleep(500 * time.Millisecond) // A node that did not wait would be gone by then.
		rows, err := clustertest.ReadRows(reply)
		if err != nil || staying.Metric("weft_cluster_queries_total") != 1 {
			t.Errorf("the query failed, or did not use the node: %v", err)
		}
		questions[0].check(t, staying, rows)
	})
	leaving.Stop()
}

func TestNodesWithoutEtcdSaySo(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, clustertest.Config{Nodes: 2, Flags: []string{"--lease", "2s"}})
	c.StopEtcd()
	var requests sync.WaitGroup
	for _, n := range c.Nodes {
		for target, body := range map[string]string{"/sparql": "query=ASK{}", "/bigdata/sparql": "update=INSERT+DATA{<x:a><x:p>1}", "/ready": "", "/api/cluster": ""} {
			requests.Go(func() {
				method := map[bool]string{true: "GET", false: "POST"}[body == ""]
				_, _, err := n.Send(t.Context(), method, target, body, "Content-Type", "application/x-www-form-urlencoded")
				if outcomeOf(t, n, err) != refused {
					t.Errorf("%s: %s gave %v", n.Name, target, err)
				}
			})
		}
	}
	requests.Wait()
	for _, n := range c.Nodes {
		if _, _, err := n.Send(t.Context(), "GET", "/health", ""); err != nil || !(n.Metric("weft_cache_limit_bytes") > 0) {
			t.Errorf("%s has no health or metrics: %v", n.Name, err)
		}
	}
	c.StartEtcd()
	c.Await(func() error { return c.Nodes[0].Update(t.Context(), "INSERT DATA { <x:a> <x:p> 2 }") })
	awaitReady(c, c.Nodes[1])
	written := question{prefix + "SELECT ?o { :a :p ?o }", []string{"2"}}
	for _, n := range c.Nodes { // Each finds etcd again in its own time.
		c.Await(func() error { return written.ask(t.Context(), t, n) })
	}
}
