package exchange_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/cluster/exchange/exchangetest"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/testkit"
)

func TestAnalysisOutlastsLostNodes(t *testing.T) {
	const links = 500
	db, err := weft.OpenMemory(nil)
	testkit.Must(t, err)
	t.Cleanup(func() { db.Close() })
	var ring strings.Builder
	for i := range links {
		fmt.Fprintf(&ring, "<x:%d> <x:next> <x:%d> .\n", i, (i+1)%links)
	}
	_, err = db.Load(t.Context(), nil, weft.Reader(strings.NewReader(ring.String()), weft.NTriples))
	testkit.Must(t, err)
	testkit.Must(t, db.Compact(t.Context()))
	c := exchangetest.Start(t, 3)
	c.Nodes[0].Tuning.Nodes = exec.NodeTuning{PartitionTerms: 16, FewRows: 8}
	c.Nodes[0].Attach(db)

	// A coordinator that is left alone lists no nodes.
	for _, step := range []struct{ killed, listed int }{{2, 2}, {1, 0}} {
		c.Kill(step.killed)
		a, err := db.Analyze(t.Context(), "SELECT * { ?a <x:next> ?b . ?b <x:next> ?c }")
		if err != nil || a.Rows != links || a.Plan[len(a.Plan)-1].Rows != links || len(a.Nodes) != step.listed || c.Lost() == nil {
			t.Fatalf("without node %d: %v\n%s", step.killed, err, a)
		}
	}
}
