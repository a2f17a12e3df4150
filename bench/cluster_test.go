//go:build linux

package main

import (
	"flag"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/bench/answer"
	"github.com/weft/weft/bench/workload"
	"github.com/weft/weft/internal/cluster/clustertest"
	"github.com/weft/weft/internal/results"
)

var (
	clusterDB       = flag.String("cluster-db", "", "the database that TestClusterScaling publishes")
	clusterWorkload = flag.String("cluster-workload", "social-joins", `its workload, or "savings"`)
	clusterQueries  = flag.String("cluster-queries", "", "the names of the queries to run, with commas; by default all")
	clusterSetups   = flag.String("cluster-setups", "1,2,4", "numbers of nodes, with commas, each with any hidden settings, as in 4:filters=0")
)

// savings has a query of the social data whose keys repeat, and one whose join drops most rows.
var savings = []workload.Query{
	{Name: "repeated-keys", Text: socialPrefix + `SELECT ?message (COUNT(DISTINCT ?tag) AS ?n) {
		?message :likedBy ?fan ; :creator ?author . ?author :interest ?tag FILTER(?fan != ?author)
	} GROUP BY ?message ORDER BY DESC(?n) ?message LIMIT 10`},
	{Name: "selective-join", Text: socialPrefix + `SELECT (COUNT(*) AS ?n) {
		{ SELECT ?a (COUNT(*) AS ?x) { ?a :follows ?b } GROUP BY ?a HAVING (COUNT(*) > 200) }
		{ SELECT ?a (MAX(?length) AS ?y) { ?message :creator ?a ; :length ?length ; :likedBy ?fan } GROUP BY ?a }
	}`},
}

func TestMain(m *testing.M) { clustertest.Main(m) }

// scaled is what a query took on one setup: its median time, and the mean CPU time of each node and bytes between them.
type scaled struct {
	took time.Duration
	cpu  []time.Duration
	sent float64
}

func (s scaled) totalCPU() (total time.Duration) {
	for _, cpu := range s.cpu {
		total += cpu
	}
	return total
}

// TestClusterScaling times a workload on clusters of one-core nodes, and holds each answer to the first cluster's.
func TestClusterScaling(t *testing.T) {
	if *clusterDB == "" {
		t.Skip("give -cluster-db a database")
	}
	queries, err := workload.ByName(*clusterWorkload)
	if *clusterWorkload == "savings" {
		queries, err = savings, nil
	}
	if err == nil {
		queries, err = workload.Filter(queries, nil, strings.FieldsFunc(*clusterQueries, func(r rune) bool { return r == ',' }))
	}
	if err != nil {
		t.Fatal(err)
	}
	answers, first := make([]*answer.Answer, len(queries)), make([]scaled, len(queries))
	for i, setup := range strings.Split(*clusterSetups, ",") {
		t.Run(setup, func(t *testing.T) {
			c := startPinned(t, setup)
			fmt.Printf("\n%-28s %9s %8s %9s %8s %8s %9s\n", setup+" nodes", "ms", "speed", "CPU ms", "of first", "busiest", "KiB sent")
			var speed, cpu float64
			for q, query := range queries {
				s := timeOnCluster(t, c, query, &answers[q])
				if i == 0 {
					first[q] = s
				}
				ownSpeed, ownCPU := first[q].took.Seconds()/s.took.Seconds(), s.totalCPU().Seconds()/first[q].totalCPU().Seconds()
				speed, cpu = speed+math.Log(ownSpeed), cpu+math.Log(ownCPU)
				fmt.Printf("%-28s %9.1f %7.2fx %9.1f %7.2fx %7.0f%% %9.0f\n", query.Name, s.took.Seconds()*1e3, ownSpeed,
					s.totalCPU().Seconds()*1e3, ownCPU, 100*slices.Max(s.cpu).Seconds()/s.totalCPU().Seconds(), s.sent/1024)
			}
			fmt.Printf("%-28s %17.2fx %17.2fx\n", "geometric mean", math.Exp(speed/float64(len(queries))), math.Exp(cpu/float64(len(queries))))
		})
	}
}

// startPinned starts nodes that each keep to one core, and take the cores in turn.
func startPinned(t *testing.T, setup string) *clustertest.Cluster {
	parts := strings.Split(setup, ":")
	nodes, err := strconv.Atoi(parts[0])
	var allowed unix.CPUSet
	if err == nil {
		err = unix.SchedGetaffinity(0, &allowed)
	}
	if err != nil {
		t.Fatal(err)
	}
	config := clustertest.Config{Nodes: nodes, DB: *clusterDB, Env: []string{"GOMAXPROCS=1"}, Flags: []string{"--memory", "2GiB"}}
	for _, setting := range parts[1:] {
		config.Flags = append(config.Flags, "--set", setting)
	}
	c := clustertest.Start(t, config)
	for i, n := range c.Nodes {
		var core unix.CPUSet
		core.Set(i % allowed.Count())
		for _, thread := range threadsOf(n) {
			id, _ := strconv.Atoi(filepath.Base(thread))
			if err := unix.SchedSetaffinity(id, &core); err != nil {
				t.Fatal(err)
			}
		}
	}
	return c
}

func threadsOf(n *clustertest.Node) []string {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", n.Pid())) // The pattern is sound.
	return threads
}

func cpuTime(t *testing.T, n *clustertest.Node) (total time.Duration) {
	for _, thread := range threadsOf(n) {
		var own time.Duration
		text, err := os.ReadFile(filepath.Join(thread, "schedstat"))
		if err == nil {
			_, err = fmt.Sscan(string(text), &own)
		}
		if err != nil {
			t.Fatal(err)
		}
		total += own
	}
	return total
}

func timeOnCluster(t *testing.T, c *clustertest.Cluster, query workload.Query, want **answer.Answer) (s scaled) {
	const leastRuns, mostRuns, enough = 3, 15, 300 * time.Millisecond
	ask := func() string {
		reply, _, err := c.Nodes[0].Send(t.Context(), http.MethodPost, "/sparql?format=tsv", query.Text, "Content-Type", "application/sparql-query")
		if err != nil {
			t.Fatal(query.Name, err)
		}
		return reply
	}
	got, err := answer.Read(t.Context(), []byte(ask()), results.TSV, "") // which also warms the caches
	if *want == nil {
		*want = got
	} else if err == nil {
		err = answer.Compare(*want, got)
	}
	if err != nil {
		t.Error(query.Name, err)
	}
	sent := func() (bytes float64) {
		for _, n := range c.Nodes {
			bytes += n.Metric("weft_cluster_sent_bytes_total")
		}
		return bytes
	}
	s.sent = -sent()
	for _, n := range c.Nodes {
		s.cpu = append(s.cpu, -cpuTime(t, n))
	}
	var times []time.Duration
	for began := time.Now(); len(times) < leastRuns || len(times) < mostRuns && time.Since(began) < enough; {
		start := time.Now()
		ask()
		times = append(times, time.Since(start))
	}
	for i, n := range c.Nodes {
		s.cpu[i] = (s.cpu[i] + cpuTime(t, n)) / time.Duration(len(times))
	}
	slices.Sort(times)
	s.took, s.sent = times[len(times)/2], (s.sent+sent())/float64(len(times))
	return s
}
