package expr

import (
	"cmp"
	"slices"
	"testing"

	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

func TestOrderOfKinds(t *testing.T) {
	ascending := append([]rdf.Term{{}, rdf.Blank("b")}, each(
		`<a:b>,"a","a"@en,"b",false,"NaN"^^xsd:double,"-INF"^^xsd:float,0.1,0.1e0,2,10,"2020-01-01"^^xsd:date,`+
			`"x"^^<a:t>,"x"^^xsd:integer,<<(<a:s> <a:p> 9)>>,<<(<a:s> <a:p> 10)>>`, parseTerm)...)
	for i, term := range ascending[1:] {
		if CompareTermValues(ascending[i], term) >= 0 {
			t.Errorf("%v does not sort before %v", ascending[i], term)
		}
	}
}

func TestOrderIsTotalAndAgreesWithLessThan(t *testing.T) {
	w, terms := newWorld(t, nil), slices.Concat(kinds...)
	slices.SortFunc(terms, CompareTerms)
	terms = slices.Compact(terms)
	for i, a := range terms {
		for j, b := range terms {
			less, _ := Truth(w.apply(sparql.OpLess, a, b))
			if CompareTerms(a, b) != cmp.Compare(i, j) || less && CompareTermValues(a, b) >= 0 {
				t.Fatalf("%v and %v are out of order", a, b)
			}
		}
	}
}

func TestSurelyBeforeRulesOutComparisons(t *testing.T) {
	forSeeds(t, 1500, func(g *generator) error {
		ids, o := g.column(pick(g, 1, 3, 16)), NewOrder(g.Env)
		slices.SortFunc(ids, o.Compare)
		for i := 1; i < len(ids); i++ {
			if !o.SurelyBefore(ids[i-1], ids[i]) {
				continue
			}
			for _, a := range ids[:i] {
				for _, b := range ids[i:] {
					if holds, _ := Truth(g.apply(sparql.OpGreaterOrEqual, g.term(a), g.term(b))); holds {
						return mismatch(">=", []rdf.Term{g.term(a), g.term(b)}, holds, false)
					}
				}
			}
		}
		return nil
	})
}

func TestOrderAgreesWithTerms(t *testing.T) {
	forSeeds(t, 1500, func(g *generator) error {
		ids, o := g.column(pick(g, 1, 3, 16)), NewOrder(g.Env)
		keys := make([]uint64, len(ids))
		o.Keys(ids, keys)
		for j, b := range ids {
			ascending, descending := o.NotAfter(ids, b, false, nil), o.NotAfter(ids, b, true, nil)
			for i, a := range ids {
				x, y := g.term(a), g.term(b)
				order := CompareTermValues(x, y)
				got := [...]any{
					o.Compare(a, b), o.CompareValues(a, b), cmp.Compare(keys[i], keys[j]),
					slices.Contains(ascending, int32(i)), slices.Contains(descending, int32(i)),
				}
				if want := [...]any{CompareTerms(x, y), order, order, order <= 0, order >= 0}; got != want {
					return mismatch("Compare, CompareValues, Keys, NotAfter up and down", []rdf.Term{x, y}, got, want)
				}
			}
		}
		return nil
	})
}
