package conformance

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/rdf"
)

var (
	firstSeed   = flag.Uint64("seed", 1, "the first seed of the random tests")
	queryCount  = flag.Int("queries", 0, "how many random queries each test compares, if not its default")
	maxFailures = flag.Int("failures", 3, "how many failures end a random test")
)

// The tests make much garbage and keep little, so by default the collector would run hundreds of times a second.
func init() { debug.SetGCPercent(800) }

const (
	// queriesPerSeed is how many queries run on one set of data.
	queriesPerSeed = 50
	// maxSteps keeps the reference evaluator to a few milliseconds a query.
	maxSteps = 200_000
	// maxConstructed bounds the graphs to compare, since matching blank nodes that are all alike takes
	// quadratic time and memory.
	maxConstructed = 300
)

// opponent is a system whose answers to random queries are compared with the reference's.
type opponent struct {
	// canonical limits the data and the queries to canonical literals.
	canonical bool
	// load returns the way to put queries to some data, and to let go of it.
	load func(db *reference.Database) (judge judge, release func())
	// prepare adjusts a database before either side sees it.
	prepare func(db *reference.Database, seed uint64)
}

// judge runs a query and says what is wrong with the result, if anything. It reports false if it could
// not compare the result with the reference's answer.
type judge func(source string, q *sparql.Query, want reference.Answer) (fault string, compared bool)

// compare runs random queries until it has compared enough of them. It reports each failure shrunk.
func (o opponent) compare(t *testing.T, enough int) {
	var generated, compared, answered, failures int
	for seed := *firstSeed; compared < enough && failures < *maxFailures; seed++ {
		g := reference.NewGenerator(seed, o.canonical)
		db := reference.Database{Quads: g.Data(), MaxSteps: maxSteps}
		o.prepare(&db, seed)
		judge, release := o.load(&db)
		for i := 0; i < queriesPerSeed && compared < enough && failures < *maxFailures; i++ {
			source := g.Query()
			outcome := try(t, judge, &db, source)
			generated++
			if outcome.fault != "" {
				failures++
				release()
				o.report(t, fmt.Sprintf("-seed %d, query %d", seed, i), db, source, outcome)
				judge, release = o.load(&db)
			}
			if outcome.compared {
				compared++
				answered += min(1, outcome.rows)
			}
		}
		release()
	}
	t.Logf("compared %d of %d queries; %d have rows", compared, generated, answered)
	if failures == 0 && answered*2 < compared && !testing.Short() { // A short run is too small a sample.
		t.Error("most queries have no rows, so the comparison says little")
	}
}

type outcome struct {
	fault    string
	compared bool
	rows     int
}

func try(t *testing.T, judge judge, db *reference.Database, source string) (o outcome) {
	q, err := sparql.Parse(source, sparql.Options{})
	if err != nil {
		t.Fatalf("%v in\n%s", err, source)
	}
	if want, err := db.Query(q); err == nil && (q.Form != sparql.Construct || len(want.Rows) <= maxConstructed) {
		o.fault, o.compared = judge(source, q, want)
		o.rows = len(want.Rows)
	}
	return o
}

// report shrinks a case that fails and prints it. If shrinking ends the test, it prints the case as it was.
func (o opponent) report(t *testing.T, name string, db reference.Database, source string, failure outcome) {
	quads := db.Quads
	defer func() {
		t.Errorf("%s, union default graph %t\n%s%s\n%s", name, db.UnionDefaultGraph, nquads(quads), source, failure.fault)
	}()
	judge, release := o.load(&db)
	quads, source = reference.Shrink(db.Quads, source, func(quads []rdf.Quad, source string) bool {
		if !slices.Equal(quads, db.Quads) {
			release()
			db.Quads = quads
			judge, release = o.load(&db)
		}
		outcome := try(t, judge, &db, source)
		if outcome.fault != "" {
			failure = outcome
		}
		return outcome.fault != ""
	})
	release()
}

func nquads(quads []rdf.Quad) string {
	var out strings.Builder
	for _, q := range quads {
		fmt.Fprintln(&out, q)
	}
	return out.String()
}

func mismatch(got, want rows) string { return fmt.Sprintf("got %s\nwant %s", show(got), show(want)) }

var skipIfShort = testkit.SkipIfShort
