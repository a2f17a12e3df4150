package traffic

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/bench/dataset"
	"github.com/weft/weft/bench/measure"
	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/server/servertest"
	"github.com/weft/weft/internal/syntax"
)

func serve(t *testing.T, opts server.Options) (*servertest.Server, measure.Endpoint) {
	s := servertest.Start(t, servertest.Config{Options: opts})
	e, err := measure.ParseEndpoint("weft=" + s.URL + server.Path)
	s.Check(err)
	return s, e
}

func fill(t *testing.T, s *servertest.Server, name string, triples int64) {
	source, err := dataset.ByName(name)
	s.Check(err)
	var data bytes.Buffer
	w := syntax.NewWriter(&data, syntax.NTriples, nil)
	_, err = source.Generate(w, dataset.Options{Triples: triples})
	s.Check(errors.Join(err, w.Close()))
	_, err = s.DB.Load(t.Context(), nil, weft.Reader(&data, weft.NTriples))
	s.Check(err)
}

func TestExplore(t *testing.T) {
	s, e := serve(t, server.Options{})
	fill(t, s, "shop", 40_000)
	lookups, err := NewExplore(t.Context(), e, 2, 100)
	s.Check(err)
	if n := len(slices.Compact(slices.Sorted(slices.Values(lookups.queries)))); len(lookups.queries) != 50 || n < 45 {
		t.Errorf("%d queries, of which %d differ", len(lookups.queries), n)
	}
	if _, err := NewExplore(t.Context(), e, 2, 1_000_000); err == nil {
		t.Error("drew products that the data lacks")
	}
}

func TestLookups(t *testing.T) {
	s, e := serve(t, server.Options{})
	_, other := serve(t, server.Options{})
	fill(t, s, "university", 120_000)

	if _, err := NewLookups(t.Context(), other, 30, 1); err == nil {
		t.Error("an empty database had the answers")
	}
	lookups, err := NewLookups(t.Context(), e, 60, 1)
	s.Check(err)
	s.Check(lookups.Compare(t.Context(), e, e, 9))
	if lookups.Compare(t.Context(), e, other, 9) == nil {
		t.Error("different answers were taken for the same")
	}
	if _, err := lookups.Saturate(t.Context(), other, 2, time.Minute); err == nil || !strings.Contains(err.Error(), "0 values") {
		t.Errorf("wrong answers gave %v", err)
	}
	pressure := Pressure{Heavy: 2, Stalled: 2, Rate: 200, Duration: 100 * time.Millisecond}
	if timed, _, err := lookups.Under(t.Context(), e, pressure); err != nil || len(timed.Latencies) != 20 {
		t.Errorf("got %v, %v", timed, err)
	}
}

func TestSoak(t *testing.T) {
	s, e := serve(t, server.Options{Dir: t.TempDir()})
	acts, err := Soak{Endpoint: e, Duration: 2 * time.Second, Pace: 1}.Run(t.Context(), func(Memory) {})
	if err != nil || acts["transfers"] == 0 || acts["dropped connections"] == 0 {
		t.Errorf("got %v, %v", acts, err)
	}
	s.AwaitJobs(0)

	_, err = s.DB.Update(t.Context(), soakPrologue+"INSERT DATA { GRAPH :bank { :forged :balance 1 } }")
	s.Check(err)
	auditor := &soakClient{conn: newConn(t.Context(), e), Endpoint: e}
	defer auditor.close()
	if auditor.audit() == nil {
		t.Error("the audit missed a forged account")
	}
}

func TestCheckFlat(t *testing.T) {
	samples := slices.Repeat([]Memory{{Resident: 100, Heap: 100, Goroutines: 10, Files: 10}}, periods)
	if err := CheckFlat(samples); err != nil {
		t.Error(err)
	}
	if samples[periods-1].Heap = 130; CheckFlat(samples) == nil {
		t.Error("growth went unnoticed")
	}
}
