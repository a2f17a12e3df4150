package conformance

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/cluster/exchange/exchangetest"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/rdf"
)

// TestQueriesOnEqualTerms puts random queries to a database that stores one statement for all that differ only in
// equal terms, and to the reference, which has them all.
func TestQueriesOnEqualTerms(t *testing.T) {
	skipIfShort(t)
	text, sameAs := rulePrologue+equalityRules, rdf.IRI("http://www.w3.org/2002/07/owl#sameAs")
	strata := [][]*sparql.Rule{must(sparql.ParseRules(text, sparql.Options{}))(t)}
	nodes, seed := exchangetest.Start(t, 2), uint64(0)
	opponent{
		prepare: func(db *reference.Database, next uint64) {
			seed, db.UnionDefaultGraph, db.Quads = next, next%4 == 0, db.Quads[:min(len(db.Quads), 120)]
			r := rand.New(rand.NewPCG(seed, 3))
			for range 1 + r.IntN(3) {
				a, b := db.Quads[r.IntN(len(db.Quads))], db.Quads[r.IntN(len(db.Quads))]
				pair := [][2]rdf.Term{{a.S, b.S}, {a.S, b.S}, {a.S, b.S}, {a.S, b.O}, {a.P, b.P}, {a.P, b.S}, {a.S, rdf.Blank("z")}}[r.IntN(7)]
				if q := (rdf.Quad{S: pair[0], P: sameAs, O: pair[1]}); !slices.Contains(db.Quads, q) {
					db.Quads = append(db.Quads, q)
				}
			}
		},
		load: func(db *reference.Database) (judge, func()) {
			e := loadEngine(t, db, []float64{0, 0.3, 1}[seed%3], store.RuleFile{Name: "equality", Text: text})
			all := reference.Store{Database: reference.Database{UnionDefaultGraph: db.UnionDefaultGraph}}.Insert(db.Quads)
			all = must(all.Closure(strata))(t)
			e.union = seed%4 == 1
			all.UnionDefaultGraph, all.MaxSteps = all.UnionDefaultGraph || e.union, db.MaxSteps
			return func(source string, q *sparql.Query, _ reference.Answer) (string, bool) {
				want, err := all.Query(q)
				if err != nil || q.Form == sparql.Construct && len(want.Rows) > maxConstructed {
					return "", false
				}
				fault, compared := e.checkAnswer(q, want, append(settingsFor(source)[:4], clusterSettingsFor(source, nodes)[0]))
				if err := nodes.Lost(); err != nil {
					return err.Error(), true
				}
				return fault, compared
			}, func() { e.snapshot.Close() }
		},
	}.compare(t, cmp.Or(*queryCount, testkit.Shortened(300)))
	nodes.CheckUsed()
}
