package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/rules"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/rdf"
)

// engineChoices are the freedoms in which the engine and the reference agree, because both order terms
// by package expr.
const engineChoices = reference.TermOrder

// TestEngineAgainstReference runs each random query as the planner likes, and then with each join method
// forced, under random batch sizes, morsel sizes and thread counts, with and without spilling and runtime filters.
func TestEngineAgainstReference(t *testing.T) {
	engineOpponent(t, func(e engine, source string, q *sparql.Query, want reference.Answer) (string, bool) {
		return e.checkAnswer(q, want, settingsFor(source))
	}).compare(t, cmp.Or(*queryCount, testkit.Shortened(1000)))
}

func (e engine) checkAnswer(q *sparql.Query, want reference.Answer, settings []plan.Options) (fault string, compared bool) {
	definite := want.Choices&^engineChoices == 0
	for _, opts := range settings {
		opts.Union = e.union
		got, err := e.run(q, opts)
		if err != nil {
			return fmt.Sprintf("%s: %v", describe(opts), err), definite
		}
		if definite && !sameRows(got, want.Rows, want.Ranks) {
			return fmt.Sprintf("%s: %s\n%s", describe(opts), mismatch(got, want.Rows), e.explain(q, opts)), true
		}
	}
	return "", definite
}

// TestStablePages checks that the pages of a query, each with its own thread count and spilling, add up to the same rows
// in the same order as one big page. That must hold even where the specification allows other answers.
func TestStablePages(t *testing.T) {
	engineOpponent(t, func(e engine, source string, q *sparql.Query, _ reference.Answer) (string, bool) {
		if q.Form != sparql.Select {
			return "", false
		}
		for _, opts := range settingsFor(source)[:2] {
			if fault := e.checkPages(q, opts); fault != "" {
				return describe(opts) + ": " + fault, true
			}
		}
		return "", true
	}).compare(t, cmp.Or(*queryCount, testkit.Shortened(300)))
}

// checkPages takes a cluster, if any, for each of the four pages.
func (e engine) checkPages(q *sparql.Query, opts plan.Options, clusters ...plan.Cluster) (fault string) {
	whole := q.Where
	if slice, ok := whole.(*sparql.Slice); ok {
		whole = slice.In
	}
	page := func(offset, limit, threads int) (rows, error) {
		paged := *q
		paged.Where, opts.Threads = &sparql.Slice{In: whole, Offset: uint64(offset), Limit: uint64(limit)}, threads
		opts.Tuning.SpillRows = []int{0, 5, 1, 0}[threads-1]
		if clusters != nil {
			opts.Cluster = clusters[threads-1]
		}
		return e.run(&paged, opts)
	}
	const mostRows, pages = 1000, 4
	want, err := page(0, mostRows, 1)
	var got rows
	for i, size := 0, len(want)/pages+1; i < pages && err == nil; i++ {
		var part rows
		part, err = page(i*size, min(size, mostRows-i*size), 1+i)
		got = append(got, part...)
	}
	if err != nil {
		return err.Error()
	}
	if !slices.EqualFunc(got, want, slices.Equal) {
		return "the pages differ from the whole: " + mismatch(got, want)
	}
	return ""
}

// settingsFor draws the settings to run a query under. They depend only on its text, so a failure repeats.
// The first are the defaults.
func settingsFor(source string) []plan.Options {
	r := rand.New(rand.NewPCG(xxh3.HashString(source), 0))
	pick := func(choices ...int) int { return choices[r.IntN(len(choices))] }
	methods := []exec.JoinMethod{exec.AutoJoin, exec.ForceIndex, exec.ForceTable, exec.ForceHash}
	settings := []plan.Options{{}}
	for _, i := range r.Perm(len(methods)) {
		tuning := exec.Tuning{Join: methods[i], BatchSize: pick(1, 2, 3, 7, 64, 0), MorselRows: pick(1, 2, 5, 40, 0)}
		tuning.SpillRows, tuning.Filters = pick(1, 2, 7, 30, 0, 0), exec.FilterUse(pick(int(exec.NoFilters), int(exec.AllFilters)))
		settings = append(settings, plan.Options{Threads: pick(1, 2, 3, 8), Tuning: tuning})
	}
	return settings
}

func describe(opts plan.Options) string {
	return fmt.Sprintf("threads %d, %+v", opts.Threads, opts.Tuning)
}

// engine is the planner and the executor on one snapshot.
type engine struct {
	ctx      context.Context
	snapshot *store.Snapshot
	// union makes each query ask for the union of all graphs.
	union bool
}

func engineOpponent(t *testing.T, check func(engine, string, *sparql.Query, reference.Answer) (string, bool)) opponent {
	var pendingShare float64
	return opponent{
		prepare: func(db *reference.Database, seed uint64) {
			db.UnionDefaultGraph, pendingShare = seed%4 == 0, []float64{0, 0.1, 0, 0.5, 1}[seed%5]
		},
		load: func(db *reference.Database) (judge, func()) {
			e := loadEngine(t, db, pendingShare)
			return func(source string, q *sparql.Query, want reference.Answer) (string, bool) {
				return check(e, source, q, want)
			}, func() { e.snapshot.Close() }
		},
	}
}

// loadEngine passes the quads as keys, so that blank nodes keep their labels and with them their order. It leaves
// changes pending: a share of the quads is inserted after the load, and about as many decoys are deleted.
func loadEngine(t *testing.T, db *reference.Database, pendingShare float64, files ...store.RuleFile) engine {
	s := store.OpenMemory()
	defer s.Close()
	r := rand.New(rand.NewPCG(uint64(len(db.Quads)), 0))
	var loaded, inserted, decoys []rdf.Quad
	for _, q := range db.Quads {
		if r.Float64() >= pendingShare {
			loaded = append(loaded, q)
			continue
		}
		inserted = append(inserted, q)
		other := db.Quads[r.IntN(len(db.Quads))]
		if other.S = db.Quads[r.IntN(len(db.Quads))].S; pendingShare < 1 && !slices.Contains(db.Quads, other) {
			decoys = append(decoys, other)
		}
	}
	put := func(quads []rdf.Quad, into func(s, p, o, g []byte) error) (err error) {
		key := func(t rdf.Term) []byte { return []byte(termkey.Of(t)) }
		for _, q := range quads {
			err = errors.Join(err, into(key(q.S), key(q.P), key(q.O), key(q.G)))
		}
		return err
	}
	must(s.Load(t.Context(), store.LoadOptions{Threads: 1}, func(in *store.Input) error {
		return put(append(loaded, decoys...), in.Sinks()[0].Quad)
	}))(t)
	s.SetReasoner(new(rules.Reasoner))
	testkit.Must(t, s.SetRules(t.Context(), files, store.LoadOptions{Threads: 1}, new(rules.Reasoner)))
	tx := must(s.Begin(t.Context()))(t)
	defer tx.Rollback()
	if err := errors.Join(put(inserted, tx.Insert), put(decoys, tx.Delete)); err != nil {
		t.Fatal(err)
	}
	must(tx.Commit())(t)
	if err := s.SetUnionDefaultGraph(db.UnionDefaultGraph); err != nil {
		t.Fatal(err)
	}
	return engine{ctx: t.Context(), snapshot: must(s.Snapshot())(t)}
}

// run turns a panic, a hang or a runaway result into an error, so that the case can be shrunk.
func (e engine) run(q *sparql.Query, opts plan.Options) (_ rows, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	ctx, cancel := context.WithTimeout(e.ctx, time.Minute)
	defer cancel()
	opts.Budget = batch.NewBudget(1 << 30).Child()
	defer opts.Budget.Close()
	p, err := plan.Build(e.ctx, q, e.snapshot, opts)
	if err != nil {
		return nil, err
	}
	out := &collector{keys: make([]string, len(q.Columns))}
	if q.Form == sparql.Construct || q.Form == sparql.Describe {
		out.keys = make([]string, 3)
	}
	err = p.Run(ctx, out)
	return out.rows, err
}

func (e engine) explain(q *sparql.Query, opts plan.Options) string {
	p, err := plan.Build(e.ctx, q, e.snapshot, opts)
	if err != nil {
		return err.Error()
	}
	return p.Explain()
}

// collector is the output that keeps all rows.
type collector struct {
	keys []string
	rows rows
}

func (c *collector) NewEncoder() exec.Encoder { return results.Pack }

func (c *collector) Write(chunk []byte) error {
	for rest := string(chunk); rest != ""; {
		rest = results.Unpack(rest, c.keys)
		c.rows = append(c.rows, termsOf(c.keys))
	}
	if len(c.rows) > 4*maxSteps {
		return errors.New("far more rows than the reference could have made")
	}
	return nil
}
