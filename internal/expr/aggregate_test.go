package expr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/xsd"
	"github.com/weft/weft/rdf"
)

// obviousAggregate is any set function but SAMPLE.
func (w *world) obviousAggregate(op sparql.AggregateOp, values []rdf.Term) rdf.Term {
	switch {
	case op == sparql.GroupConcat:
		var texts []string
		for _, v := range values {
			if v = w.apply(sparql.OpStr, v); v.IsZero() {
				return v
			}
			texts = append(texts, v.Value())
		}
		return rdf.String(strings.Join(texts, ", "))
	case op == sparql.Min && len(values) > 0:
		return slices.MinFunc(values, compareTerms)
	case op == sparql.Min || op == sparql.Max:
		return slices.MaxFunc(append(values, rdf.Term{}), compareTerms)
	}
	sum := parseTerm("0")
	for _, v := range values {
		sum = w.apply(sparql.OpAdd, sum, v)
	}
	if op == sparql.Avg && len(values) > 0 {
		return w.apply(sparql.OpDivide, sum, parseTerm(strconv.Itoa(len(values))))
	}
	return sum
}

// withinRounding reports whether two floating sums differ by no more than their orders of addition explain.
func withinRounding(got, want rdf.Term, values []rdf.Term) bool {
	a, b := termValue(got), termValue(want)
	if a == nil || b == nil || a.Tag != b.Tag || !xsd.IsFloating(a.Tag) {
		return false
	}
	var size float64
	for _, v := range values {
		if f := math.Abs(termValue(v).Rough()); f <= math.MaxFloat64 {
			size += f
		}
	}
	return size > math.MaxFloat32 || math.Abs(a.Float-b.Float) <= size*1e-4
}

// feed adds random batches, and appends their values to those of their groups.
func (g *generator) feed(a Aggregator, text string, values [][]rdf.Term) {
	tree, e := parse(text), g.evaluator(text)
	for range g.IntN(3) {
		b := g.batch()
		var groups []int32
		for i, grouped, repeated := 0, g.IntN(3) > 0, g.IntN(3) == 0; i < b.N; i++ {
			if grouped {
				groups = append(groups, g.Int32N(int32(len(values))))
			}
			if repeated {
				b.Mult = append(b.Mult, 1+g.Uint64N(3))
			}
			v, group := g.obvious(tree, g.row(b, i)), groupOf(groups, i)
			values[group] = append(values[group], slices.Repeat([]rdf.Term{v}, int(timesOf(b.Mult, i)))...)
		}
		if text == "?a" {
			a.Add(groups, len(values), b.Cols[0], b.Mult)
		} else {
			e.Accumulate(b, a, groups, len(values))
		}
	}
}

func TestAggregatorsAgreeWithTerms(t *testing.T) {
	forSeeds(t, 3000, func(g *generator) error {
		op := pick(g, sparql.Sum, sparql.Sum, sparql.Avg, sparql.Min, sparql.Max, sparql.GroupConcat)
		text, count := pick(g, "?a", g.anyExpression('N')), pick(g, 1, 5, 60)
		a, other := NewAggregator(op, ", ", g.Env), NewAggregator(op, ", ", g.Env)
		values, otherValues := make([][]rdf.Term, count+1), make([][]rdf.Term, count)
		g.feed(a, text, values[:count])
		g.feed(other, text, otherValues)
		var into []int32
		for i, group := range g.Perm(count + 1)[:count] {
			into, values[group] = append(into, int32(group)), append(values[group], otherValues[i]...)
		}
		a.Merge(other, into, len(values))
		out := make([]batch.ID, len(values))
		a.Finish(len(out), out, true)
		for group, id := range out {
			got, want := g.term(id), g.obviousAggregate(op, values[group])
			if id != g.id(want) && (op > sparql.Avg || !withinRounding(got, want, values[group])) {
				return mismatch(fmt.Sprint("set function ", op, " of ", text), values[group], got, want)
			}
		}
		return nil
	})
}

func (w *world) aggregate(op sparql.AggregateOp, ids []batch.ID, mult []uint64) rdf.Term {
	var out [1]batch.ID
	a := NewAggregator(op, " ", w.Env)
	a.Add(nil, 1, ids, mult)
	a.Finish(1, out[:], false)
	return w.term(out[0])
}

func TestSampleIgnoresOrder(t *testing.T) {
	forSeeds(t, 300, func(g *generator) error {
		ids := g.column(6)
		first := g.aggregate(sparql.Sample, ids, nil)
		g.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
		member := slices.ContainsFunc(ids, func(id batch.ID) bool { return g.term(id) == first })
		if again := g.aggregate(sparql.Sample, ids, nil); again != first || !member || first.IsZero() && slices.Max(ids) != batch.Unbound {
			return mismatch("SAMPLE", ids, again, first)
		}
		return nil
	})
}

func TestSumsLoseNothing(t *testing.T) {
	for _, c := range []struct {
		terms string
		times uint64
		want  string
	}{
		{"1e16,1e0,-1e16", 1, "8.0E0"},
		{"0.1e0", 10, "8.0E0"},
		{"36028797018963967,0.5", 1 << 20, `"302231454903657289482240"^^xsd:decimal`},
		{"1", 1 << 63, "73786976294838206464"},
	} {
		terms := slices.Repeat(each(c.terms, parseTerm), 8)
		w := newWorld(t, terms)
		var ids []batch.ID
		for _, term := range terms {
			ids = append(ids, w.id(term))
		}
		if got := w.aggregate(sparql.Sum, ids, slices.Repeat([]uint64{c.times}, len(ids))); got != parseTerm(c.want) {
			t.Errorf("8 times %d times %s = %v, want %s", c.times, c.terms, got, c.want)
		}
	}
}

func TestATimeInOneGroupLeavesAnotherItsInteger(t *testing.T) {
	terms := append(each(`"2020-01-01T00:00:00.000001Z"^^xsd:dateTime`, parseTerm), slices.Repeat(each("1", parseTerm), 20)...)
	w := newWorld(t, terms)
	ids, groups := make([]batch.ID, len(terms)), make([]int32, len(terms))
	for i, term := range terms {
		ids[i], groups[i] = w.id(term), int32(min(i, 1))
	}
	a, out := NewAggregator(sparql.Sum, "", w.Env), make([]batch.ID, 2)
	w.evaluator("1 + ?a").Accumulate(&batch.Batch{N: len(ids), Cols: [][]batch.ID{ids}}, a, groups, len(out))
	if a.Finish(len(out), out, false); out[0] != batch.Unbound || w.term(out[1]) != parseTerm("40") {
		t.Errorf("the sums are %v and %v", w.term(out[0]), w.term(out[1]))
	}
}

func TestSumsOfMoreGroupsThanTheCacheHolds(t *testing.T) {
	const count = 2 * cachedGroups
	w := newWorld(t, nil)
	a, out := NewAggregator(sparql.Sum, "", w.Env), make([]batch.ID, count)
	ids, groups := make([]batch.ID, batch.Size), make([]int32, batch.Size)
	for from := 0; from < 3*count; from += batch.Size {
		for i := range ids {
			groups[i] = int32((from + i) * 997 % count)
			ids[i] = batch.Number(batch.Integer, int64(groups[i]))
		}
		a.Add(groups, count, ids, nil)
	}
	a.Finish(count, out, false)
	for group, id := range out {
		if id != batch.Number(batch.Integer, 3*int64(group)) {
			t.Fatalf("group %d has %v", group, w.term(id))
		}
	}
}

func TestGroupConcatHasALimit(t *testing.T) {
	err := batch.Guard(func() error {
		newWorld(t, nil).aggregate(sparql.GroupConcat, []batch.ID{batch.True}, []uint64{1 << 62})
		return nil
	})
	if !errors.Is(err, ErrStringTooLong) {
		t.Errorf("ended with %v", err)
	}
}
