package plan

import (
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/store"
)

// Counts of distinct values cannot tell whether two patterns have the same values: whether the things with
// an advisor are those of some type, or the followed are those who post most. A join cut off after a few
// rows of each pattern can.
const (
	pairSampleRows = 48
	// pairSampleCost is how many nanoseconds of the best plan so far justify sampling one more pair.
	pairSampleCost  = 30_000
	mostPairSamples = 96
	// mostRememberedPairs bounds the samples that a generation keeps.
	mostRememberedPairs = 1 << 16
)

// pair is two parts of an ordering, and the variable on which they join.
type pair struct{ first, second, variable int }

// theInput stands among the parts of a pair for the rows that they are joined with.
const theInput = -1

// addKey adds a variable to the estimate of a join of a plan with other parts, in which it has so many values.
func (o *ordering) addKey(estimate *joinRows, index int, from *partial, others uint64, distinct float64) {
	if domain := o.sampledDomain(index, from.set, others); domain > 0 {
		estimate.onDomain(domain)
	} else {
		estimate.on(from.distinct[index], distinct)
	}
}

// narrowest returns the part of a set that leaves a variable the fewest values, or -1.
func (o *ordering) narrowest(index int, set uint64) (part int, own partVar) {
	part = -1
	for rest := o.vars[index].users & set; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest)
		for _, pv := range o.parts[i].vars {
			if pv.index == index && (part < 0 || pv.distinct < own.distinct) {
				part, own = i, pv
			}
		}
	}
	return part, own
}

// sampledDomain returns of how many pairs of rows, from two sets of parts, one agrees on a variable. If the input
// binds it, that stands in for the first set. It returns 0 if that has not been sampled.
func (o *ordering) sampledDomain(index int, left, right uint64) float64 {
	if o.samplesLeft == 0 && o.domains == nil {
		return 0
	}
	v := o.vars[index].variable
	first, _ := o.narrowest(index, left)
	second, pv := o.narrowest(index, right)
	if o.input.binds.Has(v) {
		first = theInput
	} else if first < 0 {
		return 0
	}
	if second < 0 {
		return 0
	}
	key := pair{min(first, second), max(first, second), index}
	domain, known := o.domains[key]
	if !known && o.samplesLeft > 0 {
		if a, b := o.patternOf(key.first, v), o.patternOf(key.second, v); a != nil && b != nil {
			o.samplesLeft--
			domain = o.joinDomain(a, b, v)
		}
		if o.domains == nil {
			o.domains = make(map[pair]float64)
		}
		o.domains[key] = domain
	}
	// The variable's filters have been taken off both sides, and so come off its values too.
	return domain * pv.kept
}

// patternOf returns the pattern that gives a part, or the input, its values of a variable, or nil.
func (o *ordering) patternOf(part int, v variable) *atom {
	if part == theInput {
		return o.input.originOf(v)
	}
	a, _ := o.parts[part].relation.(*atom)
	return a
}

// joinSide names a pattern, and a position in it, whatever the query.
type joinSide struct {
	order  store.Order
	prefix [positions]batch.ID
}

// rememberedPairs holds a generation's samples. They would come out the same if taken again.
type rememberedPairs struct {
	domains sync.Map
	count   atomic.Int32
}

type rememberedPairsKey struct{}

// joinDomain returns the product of two atoms' sizes over the size of their join on v, or 0.
func (p *planner) joinDomain(a, b *atom, v variable) float64 {
	var ways [2]*way
	var key [2]joinSide
	for i, side := range []*atom{a, b} {
		w, keyWidth := side.lookup(func(other variable) bool { return other == v }, v)
		if keyWidth == 0 || w.unstored > 0 || w.count() == 0 {
			return 0
		}
		ways[i], key[i].order = w, w.statistics
		copy(key[i].prefix[:], w.prefix)
	}
	if ways[0].merged || ways[1].merged {
		return sampleJoin(ways)
	}
	shared, ok := p.snapshot.Memo().Load(rememberedPairsKey{})
	if !ok {
		shared, _ = p.snapshot.Memo().LoadOrStore(rememberedPairsKey{}, new(rememberedPairs))
	}
	remembered := shared.(*rememberedPairs)
	if domain, ok := remembered.domains.Load(key); ok {
		return domain.(float64)
	}
	if remembered.count.Add(1)%mostRememberedPairs == 0 {
		remembered.domains.Clear()
	}
	domain, _ := remembered.domains.LoadOrStore(key, sampleJoin(ways))
	return domain.(float64)
}

// sampleJoin is joinDomain for two ways that lead with the variable.
//
// A sample of one side misses the values that are rare there and common in the other, which may be most of
// the join. So it samples both, and weighs each value by the chance that either sample had of drawing it.
func sampleJoin(ways [2]*way) float64 {
	if ways[0].count() > ways[1].count() {
		slices.Reverse(ways[:])
	}
	small, large := ways[0].access(), ways[1].access()
	sample := sampleValues(&small, nil, pairSampleRows)
	shares := [2]float64{float64(len(sample)) / ways[0].count(), 0}
	if shares[0] < 1 {
		sample = append(sample, sampleValues(&large, nil, pairSampleRows)...)
		shares[1] = pairSampleRows / ways[1].count()
	}
	var joined, each float64
	for i, id := range sample {
		if i == 0 || id != sample[i-1] {
			left, right := ways[0].countIn(only(id)), ways[1].countIn(only(id))
			each = left * right / max(left*shares[0]+right*shares[1], math.SmallestNonzeroFloat64)
		}
		joined += each
	}
	// A sample in which nothing matches says that few rows do, not that none does.
	return ways[0].count() * ways[1].count() / max(joined, 0.3/shares[0])
}
