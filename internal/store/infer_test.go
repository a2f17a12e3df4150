package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/termkey"
)

// NewReasoner returns the real one.
var NewReasoner func() Reasoner

var testRules = []RuleFile{{Name: "test", Text: `
	CONSTRUCT { ?s <x:uses> ?p } WHERE { ?s ?p ?o } ;
	CONSTRUCT { GRAPH <x:inferred> { ?p <x:in> ?name } } WHERE { GRAPH ?g { ?s ?p ?o } FILTER(?g != <x:inferred> && isIRI(?g)) BIND(STR(?g) AS ?name) }`}}

// equalityRules are testRules, and those that make terms stand in for each other.
var equalityRules = append(slices.Clip(testRules), RuleFile{Name: "equality", Text: `
	CONSTRUCT { ?y <x:same> ?x } WHERE { ?x <x:same> ?y } ;
	CONSTRUCT { ?x <x:same> ?z } WHERE { ?x <x:same> ?y . ?y <x:same> ?z } ;
	CONSTRUCT { ?y ?p ?o } WHERE { ?x <x:same> ?y . ?x ?p ?o } ;
	CONSTRUCT { ?s ?y ?o } WHERE { ?x <x:same> ?y . ?s ?x ?o } ;
	CONSTRUCT { ?s ?p ?y } WHERE { ?x <x:same> ?y . ?s ?p ?x }`})

// same says that the subjects of two numbered statements are equal.
func same(i, j int) quad { return quad{numbered(i)[0], key(termkey.IRI, "x:same"), numbered(j)[0]} }

// withEqualTerms returns the statements with those that follow from equal terms, none of which may be a predicate.
func withEqualTerms(quads map[quad]bool) map[quad]bool {
	all, link := maps.Clone(quads), same(0, 0)[1]
	for before := 0; len(all) > before; {
		before = len(all)
		for equality := range all {
			if equality[1] != link {
				continue
			}
			all[quad{equality[2], link, equality[0]}] = true
			for q := range all {
				if q[3] == "" && q[0] == equality[0] {
					all[quad{equality[2], q[1], q[2]}] = true
				}
				if q[3] == "" && q[2] == equality[0] {
					all[quad{q[0], q[1], equality[2]}] = true
				}
			}
		}
	}
	return all
}

// closure returns the statements with those that testRules or equalityRules infer.
func (m model) closure(rules []RuleFile) map[quad]bool {
	given := m.quads
	if slices.Equal(rules, equalityRules) {
		given = withEqualTerms(given)
	}
	all, uses := maps.Clone(given), key(termkey.IRI, "x:uses")
	for q := range given {
		if q[3] == "" && termkey.TagOf(q[0]) != termkey.Triple {
			all[quad{q[0], uses, q[1]}], all[quad{q[0], uses, uses}] = true, true
		} else if termkey.TagOf(q[3]) == termkey.IRI {
			all[quad{q[1], key(termkey.IRI, "x:in"), key(termkey.String, "%s", q[3][1:]), key(termkey.IRI, "x:inferred")}] = true
		}
	}
	return all
}

// modelWithRules is modelOf for a snapshot that must also hold just what its rules infer.
func modelWithRules(snap *Snapshot) (model, error) {
	m, err := modelOf(snap.Asserted())
	m.ruled = true
	return m, errors.Join(err, snap.checkGroups(context.Background()), batch.Guard(func() error {
		reader, found := snap.Terms(nil).NewReader(), map[quad]bool{}
		for _, order := range []Order{SPO, SPOG} {
			for _, row := range rowsOf(snap.View(order), len(order.Columns())) {
				statements := []index.Key{row}
				if order == SPO {
					statements = slices.Collect(snap.Groups().Expand(row, index.Key{}))
				}
				for _, statement := range statements {
					var q quad
					for i, id := range statement {
						q[i] = string(reader.Key(id))
					}
					found[q] = true
				}
			}
		}
		if linked := m.quads[same(101, 102)] || m.quads[same(1, 102)]; linked && slices.Equal(snap.Rules(), equalityRules) && snap.Groups() == nil {
			return errors.New("equal terms are not kept as groups")
		}
		if want := m.closure(snap.Rules()); !maps.Equal(found, want) || snap.Info().Inferred != int64(len(want)-len(m.quads)) {
			return fmt.Errorf("the closure has %d statements, want %d", len(found), len(want))
		}
		return nil
	}))
}

// With small limits, transactions take the bulk path, maintenance gives up, and merges run meanwhile.
func TestRulesThroughMergesAndLargeTransactions(t *testing.T) {
	r, s, want := rand.New(rand.NewPCG(1, 0)), OpenMemory(), newModel()
	defer s.Close()
	s.limits = manual
	s.limits.minMerge, s.limits.maxMerge, s.limits.quiet = 20, 20, 1
	s.SetReasoner(NewReasoner())
	must(t, s.SetRules(t.Context(), testRules, LoadOptions{}, NewReasoner()))
	want.ruled = true
	var seen []quad
	for range 120 {
		all := randomWrites(r, &seen, 1+r.IntN(1+r.IntN(50)))
		must(t, commit(t.Context(), s, all...))
		want.apply(all...)
		expect(t, s, want)
	}
}

func TestRulesNeedAReasoner(t *testing.T) {
	s := OpenMemory()
	defer s.Close()
	must(t, s.SetRules(t.Context(), testRules, LoadOptions{}, NewReasoner()))
	if err := commit(t.Context(), s, write{opInsert, numbered(1)}); !errors.Is(err, errNoReasoner) {
		t.Errorf("a commit without one gave %v", err)
	}
}
