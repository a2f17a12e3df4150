package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/bench/measure"
	"github.com/weft/weft/bench/peer"
	"github.com/weft/weft/bench/workload"
	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/server/servertest"
	"github.com/weft/weft/internal/testkit"
)

// TestTwinsAgree holds the queries that have twins in SQL to DuckDB's answers, after one that has to be interrupted.
func TestTwinsAgree(t *testing.T) {
	program, err := exec.LookPath("duckdb")
	testkit.Need(t, err, "put duckdb on the PATH: conda-forge has it as duckdb-cli")
	file, own := socialEndpoint(t)
	duck := peer.DuckDB{Config: onLoopback(t), Program: program, Threads: 2, Memory: 1 << 30, Twins: workload.Twins()}
	duck.Twins["endless"] = "SELECT count(*) FROM range(1000000000000) WHERE range % 7 = 1"
	_, err = duck.Load(t.Context(), file)
	check(t, err)
	endpoints := beside(t, own, duck)

	hasty := measure.NewRunner(endpoints[1:], measure.Options{Timeout: 200 * time.Millisecond, Format: results.TSV})
	defer hasty.Close()
	if o := hasty.Run(t.Context(), workload.Query{Text: "endless"})[0]; o.Exceeded == 0 {
		t.Errorf("an endless query gave %+v", o)
	}
	agree(t, endpoints, selection{}, "social-joins")
}

func TestLoopsAgree(t *testing.T) {
	file, own := socialEndpoint(t)
	agree(t, beside(t, own, peer.Loops{Config: onLoopback(t), File: file}), selection{names: peer.LoopNames()}, "social-wide")
}

// socialEndpoint returns a file of the social data, and the URL at which weft has it.
func socialEndpoint(t *testing.T) (string, string) {
	file := filepath.Join(t.TempDir(), "social.nt")
	check(t, os.WriteFile(file, []byte(run(t, "generate social --triples 20000")), 0o666))
	s := servertest.Start(t, servertest.Config{})
	_, err := s.DB.Load(t.Context(), nil, weft.File(file))
	check(t, err)
	return file, s.URL + server.Path
}

func onLoopback(t *testing.T) peer.Config {
	listen, err := peer.Loopback("127.0.0.1:0")
	check(t, err)
	return peer.Config{Dir: t.TempDir(), Listen: listen, Timeout: time.Minute}
}

// beside serves a peer until the test ends.
func beside(t *testing.T, own string, p peer.Peer) (endpoints []measure.Endpoint) {
	ready, served := make(chan string), make(chan error)
	go func() { served <- p.Serve(t.Context(), func(url string) { ready <- url }) }()
	var err error
	select {
	case url := <-ready:
		endpoints, err = measure.ParseEndpoints([]string{"weft=" + own, "peer=" + url})
		t.Cleanup(func() { check(t, <-served) })
	case err = <-served:
	}
	check(t, err)
	return endpoints
}

func agree(t *testing.T, endpoints []measure.Endpoint, selected selection, name string) {
	runner := measure.NewRunner(endpoints, measure.Options{Long: 1, Timeout: time.Minute, Format: results.TSV})
	defer runner.Close()
	queries, err := selected.queries(name)
	check(t, err)
	for _, q := range queries {
		for _, o := range runner.Run(t.Context(), q) {
			if o.Failure != "" || o.Difference != "" {
				t.Errorf("%s: %+v", q.Name, o)
			}
		}
	}
}
