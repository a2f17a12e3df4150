package conformance

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/zeebo/xxh3"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/cluster/embedded"
	"github.com/weft/weft/internal/cluster/exchange/exchangetest"
	"github.com/weft/weft/internal/cluster/objects"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/testkit"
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
	}).compare(t, cmp.Or(*queryCount, testkit.Shortened(400)))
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
	}).compare(t, cmp.Or(*queryCount, testkit.Shortened(150)))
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

// TestRulesOnThreeNodes takes random rule programs through their histories on a cluster's writer.
func TestRulesOnThreeNodes(t *testing.T) {
	etcd := must(embedded.Start(t.TempDir(), embedded.Options{NoSync: true}))(t)
	t.Cleanup(etcd.Close)
	services, traffic := cluster.Services{Etcd: etcd.URL(), Store: objects.FolderURL(t.TempDir())}, prometheus.NewRegistry()
	var nodes []*cluster.Node
	for _, name := range []string{"a", "b", "c"} {
		n := must(cluster.Start(t.Context(), cluster.Config{
			Name: name, Services: services, CacheDir: t.TempDir(), Peer: "127.0.0.1:0", Lease: time.Minute, Log: slog.New(slog.DiscardHandler),
			Settings: map[string]string{"partition": "1", "few": "1", "queue": "1"},
		}))(t)
		t.Cleanup(func() { testkit.Must(t, n.Close()) })
		nodes = append(nodes, n)
	}
	traffic.MustRegister(nodes[0]) // The first is the writer.
	metric := func(name string) float64 {
		for _, family := range must(traffic.Gather())(t) {
			if m := family.Metric[0]; family.GetName() == name {
				return m.GetCounter().GetValue() + m.GetGauge().GetValue()
			}
		}
		return math.NaN()
	}
	for metric("weft_cluster_usable_members") < 3 {
		time.Sleep(time.Millisecond)
	}

	db := nodes[0].DB()
	must(db.Update(t.Context(), rulePrologue+"INSERT { ?x :p ?y . ?y :q :d } WHERE { VALUES (?x ?y) { (:a :b) (:c :e) (:f :g) (:h :i) (:j :k) (:l :m) (:n :o) (:s :t) } }"))(t)
	before := metric("weft_cluster_queries_total")
	stats := must(db.SetRules(t.Context(), nil, weft.RuleFile{Text: rulePrologue + "CONSTRUCT { ?x :r ?z } WHERE { ?x :p ?y . ?y :q ?z }"}))(t)
	if shared := metric("weft_cluster_queries_total") - before; stats.Inferred != 8 || shared == 0 {
		t.Errorf("%d statements were inferred, by %v runs on several nodes", stats.Inferred, shared)
	}
	runRuleHistories(t, db, *programCount/12, randomProgram)
	runRuleHistories(t, db, *programCount/24, randomEqualities)
	if restarts := metric("weft_cluster_restarts_total"); restarts != 0 {
		t.Errorf("%v runs lost a node", restarts)
	}
}
