package conformance

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/rdf"
)

var programCount = flag.Uint64("programs", 100, "how many random rule programs to take through a history of updates, a quarter as many with equal terms, and a sixteenth as many ontologies")

func TestRandomRulePrograms(t *testing.T) { runRuleHistories(t, nil, *programCount, randomProgram) }

func TestRandomEqualities(t *testing.T) {
	skipIfShort(t)
	runRuleHistories(t, nil, *programCount/4, randomEqualities)
}

func TestRandomOntologies(t *testing.T) {
	skipIfShort(t)
	runRuleHistories(t, nil, *programCount/16, randomOntology)
}

// runRuleHistories takes a database with rules through random changes. After each, it must hold what the reference
// infers from scratch, and have a proof for it. Unless nil, shared is the database for all, in turn.
func runRuleHistories(t *testing.T, shared *weft.DB, count uint64, generate func(dice) program) {
	var steps, gains, losses int
	for seed := *firstSeed; seed < *firstSeed+testkit.Shortened(count); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			d := dice{rand.New(rand.NewPCG(seed, 2))}
			h := newRuleHistory(t, shared, d, generate(d))
			for range 16 {
				before := h.inferred
				h.step()
				steps, gains, losses = steps+1, gains+min(len(missing(h.inferred, before)), 1), losses+min(len(missing(before, h.inferred)), 1)
			}
			testkit.Must(t, h.db.Check(t.Context()))
		})
	}
	if t.Logf("of %d steps, %d added inferred statements and %d removed some", steps, gains, losses); steps > 100 && min(gains, losses) < steps/10 {
		t.Error("too few steps have an effect")
	}
}

type ruleHistory struct {
	t *testing.T
	dice
	program
	rules [][]*sparql.Rule
	dir   string // empty in memory
	db    *weft.DB

	model    reference.Store
	inferred []rdf.Quad
	log      string
}

func newRuleHistory(t *testing.T, shared *weft.DB, d dice, p program) *ruleHistory {
	h := &ruleHistory{t: t, dice: d, program: p, db: must(weft.OpenMemory(nil))(t)}
	if onDisk := d.IntN(8) == 0; shared != nil {
		testkit.Must(t, errors.Join(h.db.Close(), shared.ClearRules(t.Context()), shared.SetUnionDefaultGraph(false)))
		h.db = shared
		h.update("DROP ALL")
	} else if onDisk {
		h.dir = t.TempDir()
		h.reopen()
	}
	t.Cleanup(func() {
		if shared == nil {
			h.db.Close()
		}
		if t.Failed() {
			t.Log(h.log)
		}
	})
	for _, rules := range p.strata {
		h.rules = append(h.rules, must(sparql.ParseRules(rulePrologue+rules, sparql.Options{}))(t))
	}
	for _, file := range p.files {
		if h.log += file.Name + "\n"; strings.HasPrefix(file.Text, rulePrologue) {
			h.log += file.Text[len(rulePrologue):] + "\n"
		}
	}
	h.update("INSERT DATA { " + h.some(d.IntN(20)) + " }")
	must(h.db.SetRules(t.Context(), nil, p.files...))(t)
	h.verify()
	return h
}

func (h *ruleHistory) reopen() {
	testkit.Must(h.t, h.db.Close())
	h.db = must(weft.Open(h.dir, nil))(h.t)
}

func (h *ruleHistory) some(n int) (text string) {
	for range n {
		text += h.statements() + " .\n"
	}
	return text
}

// someKnown returns statements that are asserted or, now and then, inferred.
func (h *ruleHistory) someKnown() (text string) {
	for range 1 + h.IntN(3) {
		known := h.model.Quads
		if h.IntN(5) == 0 {
			known = h.inferred
		}
		if len(known) > 0 {
			if q := known[h.IntN(len(known))]; q.O.Kind() != rdf.KindTriple {
				text += statementText(q) + "\n"
			}
		}
	}
	return text
}

func (h *ruleHistory) pretend(request string) {
	h.log += request + "\n"
	var err error
	h.model, _, err = h.model.Update(must(sparql.ParseUpdate(rulePrologue+request, sparql.Options{}))(h.t))
	testkit.Must(h.t, err)
}

func (h *ruleHistory) update(request string) {
	h.pretend(request)
	must(h.db.Update(h.t.Context(), rulePrologue+request, weft.NoInferred()))(h.t)
}

func (h *ruleHistory) step() {
	ctx := h.t.Context()
	insert, remove := "INSERT DATA { "+h.some(1+h.IntN(2))+" }", "DELETE DATA { "+h.someKnown()+" }"
	switch roll := h.IntN(40); {
	case roll < 12:
		h.update(insert)
	case roll < 24:
		h.update(remove)
	case roll < 28:
		h.update(remove + " ; " + insert + " ; INSERT DATA { " + h.someKnown() + " }")
	case roll < 30:
		h.update(h.pick("DELETE WHERE { :n0 ?p ?o }", "DELETE WHERE { ?s :p0 ?o }", "DROP SILENT GRAPH :g0", "CLEAR DEFAULT", "COPY DEFAULT TO :g1", "MOVE SILENT :g1 TO :g0"))
	case roll < 32:
		text := h.some(4)
		h.pretend("INSERT DATA { " + text + " }")
		must(h.db.Load(ctx, nil, weft.Reader(strings.NewReader(rulePrologue+strings.ReplaceAll(text, "} .", "}")), weft.TriG)))(h.t)
	case roll < 35: // A transaction sees what follows from its writes, and one that is rolled back leaves no trace.
		tx, before := must(h.db.Begin(ctx))(h.t), h.model
		defer tx.Rollback()
		for _, request := range []string{insert, remove} {
			h.pretend(request)
			testkit.Must(h.t, tx.Update(ctx, rulePrologue+request))
			h.verifyIn(must(tx.Snapshot())(h.t))
		}
		if roll == 32 {
			tx.Rollback()
			h.model, h.log = before, h.log+"roll the last two back\n"
		} else {
			must(tx.Commit())(h.t)
		}
	case roll < 36:
		h.model.UnionDefaultGraph, h.log = !h.model.UnionDefaultGraph, h.log+"switch the union\n"
		testkit.Must(h.t, h.db.SetUnionDefaultGraph(h.model.UnionDefaultGraph))
	case roll < 38 && h.dir != "":
		h.log += "reopen\n"
		h.reopen()
	default:
		h.log += "compact\n"
		testkit.Must(h.t, h.db.Compact(ctx))
	}
	h.verify()
}

func (h *ruleHistory) verify() { h.verifyIn(must(h.db.Snapshot())(h.t)) }

const allStatements = "SELECT ?s ?p ?o ?g { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"

func quadsOf(all rows) (quads []rdf.Quad) {
	for _, row := range all {
		quads = append(quads, rdf.Quad{S: row[0], P: row[1], O: row[2], G: row[3]})
	}
	return quads
}

// missing returns the statements of one list that the other lacks.
func missing(of, in []rdf.Quad) []rdf.Quad {
	known := map[rdf.Quad]bool{}
	for _, q := range in {
		known[q] = true
	}
	return slices.DeleteFunc(slices.Clone(of), func(q rdf.Quad) bool { return known[q] })
}

func (h *ruleHistory) verifyIn(snapshot *weft.Snapshot) {
	defer snapshot.Close()
	t, query := h.t, must(sparql.Parse(allStatements, sparql.Options{}))(h.t)
	compare := func(model reference.Store, opts ...weft.QueryOption) []rdf.Quad {
		want, got := quadsOf(must(model.Query(query))(t).Rows), quadsOf(collect(t, must(snapshot.Query(t.Context(), allStatements, opts...))(t), ""))
		if lost, extra := missing(want, got), missing(got, want); len(lost)+len(extra) > 0 || len(got) != len(want) {
			t.Fatalf("%d statements, want %d\nmissing:\n%sextra:\n%s", len(got), len(want), shorten.Replace(nquads(lost)), shorten.Replace(nquads(extra)))
		}
		return got
	}
	asserted, all := compare(h.model, weft.NoInferred()), compare(must(h.model.Closure(h.rules))(t))
	if info := must(snapshot.Info())(t); !h.model.UnionDefaultGraph && info.Inferred != int64(len(all)-len(asserted)) {
		t.Fatalf("%d statements count as inferred, want %d", info.Inferred, len(all)-len(asserted))
	}
	if h.inferred = missing(all, asserted); len(h.inferred) > 0 {
		statement := h.inferred[h.IntN(len(h.inferred))]
		proof, err := snapshot.Why(t.Context(), statement)
		if err != nil || proof.Statement != statement {
			t.Fatalf("why %v: %v, %v", statement, proof, err)
		}
		h.verifyProof(proof, all, map[rdf.Quad]bool{})
	}
}

// verifyProof checks that all statements of a proof hold, and that it has no circle.
func (h *ruleHistory) verifyProof(p *weft.Proof, all []rdf.Quad, proved map[rdf.Quad]bool) {
	if !slices.Contains(all, p.Statement) || p.Asserted != slices.Contains(h.model.Quads, p.Statement) || p.Repeated && !proved[p.Statement] {
		h.t.Fatalf("a wrong proof:\n%v", p)
	}
	for _, premise := range p.Premises {
		h.verifyProof(premise, all, proved)
	}
	proved[p.Statement] = true
}
