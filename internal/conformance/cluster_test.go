package conformance

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/cluster/exchange/exchangetest"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/sparql"
)

// TestClusterAgainstReference is TestEngineAgainstReference on three nodes, with tiny partitions and queues of one message.
func TestClusterAgainstReference(t *testing.T) {
	nodes := exchangetest.Start(t, 3)
	engineOpponent(t, func(e engine, source string, q *sparql.Query, want reference.Answer) (string, bool) {
		definite := want.Choices&^engineChoices == 0
		for _, opts := range clusterSettingsFor(source, nodes)[:3] {
			got, err := e.run(q, opts)
			if err == nil && definite && !sameRows(got, want.Rows, want.Ranks) {
				err = fmt.Errorf("%s", mismatch(got, want.Rows))
			}
			if err = cmp.Or(nodes.Lost(), err); err != nil {
				return fmt.Sprintf("%s: %v\n%s", describe(opts), err, e.explain(q, opts)), true
			}
		}
		return "", definite
	}).compare(t, cmp.Or(*queryCount, shortened(400)))
	nodes.CheckUsed()
}

// TestClusterStablePages takes each page from another coordinator, and from another number of nodes.
func TestClusterStablePages(t *testing.T) {
	three, two := exchangetest.Start(t, 3), exchangetest.Start(t, 2)
	engineOpponent(t, func(e engine, source string, q *sparql.Query, _ reference.Answer) (string, bool) {
		if q.Form != sparql.Select {
			return "", false
		}
		opts := clusterSettingsFor(source, three)[0]
		fault := e.checkPages(q, opts, three.Nodes[0], three.Nodes[1], two.Nodes[0], three.Nodes[2])
		if err := cmp.Or(three.Lost(), two.Lost()); fault != "" || err != nil {
			return fmt.Sprintf("%s: %s %v\n%s", describe(opts), fault, err, e.explain(q, opts)), true
		}
		return "", true
	}).compare(t, cmp.Or(*queryCount, shortened(150)))
	three.CheckUsed()
}

func clusterSettingsFor(source string, nodes *exchangetest.Cluster) []plan.Options {
	r := rand.New(rand.NewPCG(xxh3.HashString(source), 1))
	pick := func(choices ...int) int { return choices[r.IntN(len(choices))] }
	settings := settingsFor(source)
	r.Shuffle(len(settings), func(i, j int) { settings[i], settings[j] = settings[j], settings[i] })
	for i := range settings {
		settings[i].Cluster = nodes.Nodes[r.IntN(len(nodes.Nodes))]
		settings[i].Tuning.Nodes = exec.NodeTuning{PartitionTerms: pick(1, 1, 2, 4), FewRows: pick(1, 1, 3, 10), QueueBytes: 1}
	}
	return settings
}
