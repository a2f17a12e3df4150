package expr

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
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
	slices.SortFunc(terms, compareTerms)
	terms = slices.Compact(terms)
	for i, a := range terms {
		for j, b := range terms {
			less, _ := Truth(w.apply(sparql.OpLess, a, b))
			if compareTerms(a, b) != cmp.Compare(i, j) || less && CompareTermValues(a, b) >= 0 {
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
		o.Keys(ids, keys, sortRows)
		for j, b := range ids {
			ascending, descending := o.NotAfter(ids, b, false, nil), o.NotAfter(ids, b, true, nil)
			for i, a := range ids {
				x, y := g.term(a), g.term(b)
				order := CompareTermValues(x, y)
				got := [...]any{
					o.Compare(a, b), o.CompareValues(a, b), cmp.Compare(keys[i], keys[j]),
					slices.Contains(ascending, int32(i)), slices.Contains(descending, int32(i)),
				}
				if want := [...]any{compareTerms(x, y), order, order, order <= 0, order >= 0}; got != want {
					return mismatch("Compare, CompareValues, Keys, NotAfter up and down", []rdf.Term{x, y}, got, want)
				}
			}
		}
		return nil
	})
}

// compareTerms is a total order that agrees with ORDER BY. Terms of equal value go by their keys.
func compareTerms(a, b rdf.Term) int {
	return cmp.Or(CompareTermValues(a, b), strings.Compare(termkey.Of(a), termkey.Of(b)))
}

func sortRows(rows []int32, keys []uint64) {
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) })
}

func TestTextsThatBeginAlikeAreRanked(t *testing.T) {
	var terms []rdf.Term
	for _, start := range []string{"", "a", "abcdefg", "abcdefg\x00", strings.Repeat("é", 9), strings.Repeat("x", 2*deepestByte)} {
		for _, end := range []string{"", "\x00", "a", "b", "bcdefgh", "bcdefgi", "z"} {
			terms = append(terms, rdf.String(start+end), rdf.LangString(start+end, "en"), rdf.LangString(start+end, "fr"), rdf.IRI("a:"+start+end))
		}
	}
	w := newWorld(t, terms[:len(terms)/2])
	terms = slices.Concat(terms, terms, slices.Concat(kinds...))
	ids, keys := make([]batch.ID, len(terms)), make([]uint64, len(terms))
	for i, term := range terms {
		ids[i] = w.id(term)
	}
	NewOrder(w.Env).Keys(ids, keys, sortRows)
	for i, a := range terms {
		for j, b := range terms {
			if got, want := cmp.Compare(keys[i], keys[j]), CompareTermValues(a, b); got != want {
				t.Fatalf("%.40q and %.40q compare as %d, want %d", a, b, got, want)
			}
		}
	}
}

func TestFencesAgreeWithTerms(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, count := range []int{0, 3, 17, 3000} {
		terms := slices.Concat(kinds...)
		for range count {
			text := strings.Repeat("x", r.IntN(2)*digitBytes) + strconv.Itoa(r.IntN(2000))
			terms = append(terms, []rdf.Term{rdf.String(text), rdf.LangString(text, "en"), rdf.LangString(text, "fr"), rdf.Literal(text, "a:t")}[r.IntN(4)])
		}
		w := newWorld(t, terms[len(terms)-count:])
		o, told := NewOrder(w.Env), 0
		for range 10 * fenceAfter {
			a, b := terms[r.IntN(len(terms))], terms[r.IntN(len(terms))]
			if got, want := o.CompareValues(w.id(a), w.id(b)), CompareTermValues(a, b); got != want {
				t.Fatalf("%v and %v compare as %d, want %d", a, b, got, want)
			}
			told += int(bit(w.Terms.Dict().Fences().Compare(w.id(a), w.id(b)) != 0))
		}
		if count == 3000 && told < fenceAfter {
			t.Errorf("fences told only %d comparisons", told)
		}
	}
}
