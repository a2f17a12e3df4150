//go:build unix

package cluster_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/cluster/clustertest"
)

var (
	rounds = flag.Int("rounds", 0, "run so many rounds of failures, with the default lease, and hold them to the time for recovery")
	first  = flag.Int("first", 0, "the number of the first round, which decides what each does")
)

// recoveryLimit is how soon service must be back, under the default lease.
const recoveryLimit = 15 * time.Second

// longResult has more rows than the buffers between a node and its client hold.
const longResult = "SELECT ?a ?b ?c ?d ?name ?other { ?a :knows ?b . ?b :knows ?c . ?c :knows ?d . ?a :name ?name . ?d :name ?other }"

// TestFailures strikes a cluster that is under load, round after round.
func TestFailures(t *testing.T) {
	t.Parallel()
	all, lease := scenarios(), cluster.DefaultLease
	var plan []scenario
	if *rounds == 0 {
		lease = cluster.MinLease
		plan = []scenario{{faults[0], worker, paging}, {faults[1], writer, committing}, {faults[2], writer, inferring}}
	}
	shuffled := rand.New(rand.NewPCG(1, 1)).Perm(len(all))
	for i := range *rounds {
		plan = append(plan, all[shuffled[(*first+i)%len(all)]])
	}
	dir, questions := database(t, people(1500)+emptyLedger, rulesOf(0), append([]string{longResult, longResult + " LIMIT 1000000"}, queries...)...)
	b := &battery{t: t, lease: lease, long: map[activity]question{streaming: questions[0], paging: questions[1]}, questions: questions[2:], ledger: ledger{t: t}}
	b.Cluster = clustertest.Start(t, clustertest.Config{Nodes: 3, DB: dir, S3: *rounds > 0, Links: true, Flags: append([]string{
		"--lease", lease.String(), "--set", "merge-after=500ms", "--set", "collect-grace=1s", "--slow-query", "0",
	}, spread...)})
	for i, s := range plan {
		if b.round(*first+i, s); t.Failed() {
			t.Fatalf("round %d failed: %s, %s, %s", *first+i, s.name, s.role, s.activity)
		}
	}
	if !slices.ContainsFunc(b.Nodes, func(n *node) bool { return n.Metric("weft_cluster_sent_bytes_total") > 0 }) {
		t.Error("no query ran on several nodes")
	}
	b.MustRun("check")
	for _, n := range b.Nodes {
		count := func(message string) int { return strings.Count(n.Log(), message) }
		t.Logf("%s: %d runs lost a node, %d replies were cut off, %d writes were in doubt", n.Name, count("a query lost a node"), count("reply cut off"), count("write in doubt"))
		if count("level=ERROR") > count("a merge failed, and will be tried again\" error=\"the database is unavailable") {
			t.Errorf("%s has logged an error", n.Name)
		}
	}
}

// battery is a cluster and what its clients know.
type battery struct {
	*clustertest.Cluster
	t         *testing.T
	lease     time.Duration
	long      map[activity]question
	questions []question
	ledger    ledger
	changes   atomic.Int64
}

func (b *battery) round(number int, s scenario) {
	random := rand.New(rand.NewPCG(uint64(number), 0))
	victim, caller := b.cast(s.role, random)
	called, spared := b.Nodes, b.Others(victim)
	if s.role == worker {
		called = spared
	}
	value := &register{t: b.t, subject: ":register" + strconv.Itoa(number)}
	stopClients := b.startClients(called, value, random)
	defer stopClients()

	finish := b.startActivity(s.activity, caller, random)
	struck := time.Now()
	s.strike(b.Cluster, victim)
	inFlight := finish.began()
	var outage time.Duration
	switch {
	case s.role == everyone:
		time.Sleep(between(random, b.lease/4, 2*b.lease))
	case *rounds > 0 && random.IntN(4) == 0: // It is back before anyone has given up on it.
		time.Sleep(between(random, 0, b.lease))
	default:
		b.awaitService(spared)
		if outage = time.Since(struck); s.name == cutFromS3 {
			b.Await(func() error { return avoided(victim, spared) })
		}
	}
	if s.mend(b.Cluster, victim); victim != nil && random.IntN(4) == 0 {
		victim.Reset()
	}
	mended := time.Now()
	b.awaitService(b.Nodes)
	comeback := time.Since(mended)

	ended := outcomeOf(b.t, caller, finish.wait())
	stopClients()
	b.verify(value)
	b.t.Logf("round %d | %s | %s | %s | in flight %t | %s | service after %.1f s | all nodes %.1f s after mending | %d register steps",
		number, s.name, s.role, s.activity, inFlight, ended, outage.Seconds(), comeback.Seconds(), len(value.history))
	if *rounds > 0 && max(outage, comeback) > recoveryLimit {
		b.t.Errorf("service took more than %v to come back", recoveryLimit)
	}
}

// avoided complains of a node that still gives work to the victim.
func avoided(victim *node, by []*node) error {
	for _, n := range by {
		if n.Metric("weft_cluster_usable_members") != float64(len(by)) {
			return fmt.Errorf("%s does not avoid %s", n.Name, victim.Name)
		}
	}
	return nil
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)+1))
}

// cast picks the victim, and the node that the round's activity goes to.
func (b *battery) cast(r role, random *rand.Rand) (victim, caller *node) {
	leader := b.Writer()
	followers := b.Others(leader)
	switch follower := followers[random.IntN(len(followers))]; r {
	case coordinator:
		return follower, follower
	case worker:
		return follower, b.Others(follower)[random.IntN(len(followers))]
	case writer:
		victim = leader
	}
	return victim, b.Nodes[random.IntN(len(b.Nodes))]
}

// startClients has two clients on each node, which wait for every reply however long it takes.
func (b *battery) startClients(nodes []*node, value *register, seeds *rand.Rand) (stop func()) {
	ctx, stopped := b.Context(), make(chan struct{})
	var clients sync.WaitGroup
	for _, n := range slices.Concat(nodes, nodes) {
		random := rand.New(rand.NewPCG(seeds.Uint64(), 0))
		clients.Go(func() {
			for {
				switch pick := random.IntN(20); {
				case pick < 8:
					value.read(ctx, n)
				case pick < 14:
					value.write(ctx, n, pick%2 == 0)
				case pick < 18:
					_ = b.ledger.add(ctx, n, "")
				case pick < 19:
					outcomeOf(b.t, n, checkClosure(ctx, b.t, n))
				default:
					outcomeOf(b.t, n, b.questions[random.IntN(len(b.questions))].ask(ctx, b.t, n))
				}
				select {
				case <-time.After(between(random, 0, 400*time.Millisecond)):
				case <-stopped:
					return
				}
			}
		})
	}
	return sync.OnceFunc(func() {
		close(stopped)
		if b.t.Failed() { // A paused node may never answer.
			for _, n := range b.Running() {
				n.Resume()
			}
		}
		clients.Wait()
	})
}

// underWay is an activity that has been started.
type underWay struct {
	goOn  chan struct{} // holds back the reading of a long result
	ended chan error
}

// began lets the activity go on, and reports whether it was still running.
func (u underWay) began() bool {
	defer close(u.goOn)
	return len(u.ended) == 0
}

func (u underWay) wait() error { return <-u.ended }

// startActivity returns at a random moment of the time that the activity takes.
func (b *battery) startActivity(a activity, n *node, random *rand.Rand) underWay {
	ctx, u := b.Context(), underWay{make(chan struct{}), make(chan error, 1)}
	if long, ok := b.long[a]; ok {
		var reply io.ReadCloser
		b.Await(func() (err error) {
			reply, err = n.OpenQuery(ctx, long.text)
			return err
		})
		go func() {
			<-u.goOn
			rows, err := clustertest.ReadRows(reply)
			if err == nil {
				long.check(b.t, n, rows)
			}
			u.ended <- err
		}()
		return u
	}
	q, links := b.questions[random.IntN(len(b.questions))], 20+random.IntN(40)
	act := map[activity]func() error{
		querying:   func() error { return q.ask(ctx, b.t, n) },
		committing: func() error { return b.ledger.add(ctx, n, "") },
		inferring:  func() error { return setRules(ctx, n, int(b.changes.Add(1)%20)) },
		closing:    func() error { return b.ledger.add(ctx, n, newChain(fmt.Sprint("c", b.changes.Add(1)), links)) },
	}[a]
	takes := time.Hour
	for range 2 {
		start := time.Now()
		outcomeOf(b.t, n, act())
		takes = min(takes, time.Since(start))
	}
	go func() { u.ended <- act() }()
	time.Sleep(between(random, takes/8, takes*3/4))
	return u
}

// awaitService returns when each of some nodes has taken a write and answered a query that spans the cluster.
func (b *battery) awaitService(nodes []*node) {
	ctx, cancel := context.WithTimeout(b.Context(), 2*time.Minute)
	defer cancel()
	var probes sync.WaitGroup
	for _, n := range nodes {
		for _, probe := range []func() error{
			func() error { return b.ledger.add(ctx, n, "") },
			func() error { return b.questions[0].ask(ctx, b.t, n) },
		} {
			probes.Go(func() {
				for err := probe(); outcomeOf(b.t, n, err) != done; err = probe() {
					if time.Sleep(100 * time.Millisecond); ctx.Err() != nil {
						b.t.Errorf("%s does not recover: %v", n.Name, err)
						return
					}
				}
			})
		}
	}
	probes.Wait()
}

// verify checks the cluster at rest.
func (b *battery) verify(value *register) {
	ctx := b.Context()
	b.AwaitUsable(len(b.Nodes))
	b.AwaitMetric("weft_running_requests", 0)
	for _, n := range b.Nodes {
		value.read(ctx, n)
		b.Await(func() error { return b.ledger.check(ctx, n) })
		b.Await(func() error { return checkClosure(ctx, b.t, n) })
	}
	value.check()
	b.AwaitMetric("weft_cluster_tasks", 0)
	b.AwaitMetric("weft_query_memory_bytes", 0)
}
