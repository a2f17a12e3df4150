package plan

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/exec"
)

// maxParts is how many relations are ordered at a time: a bit for each in a uint64.
const maxParts = 64

// ordering is the problem of joining some relations of a group, and the search for the best way.
type ordering struct {
	*schedule
	input *stream
	parts []part
	vars  []orderVar
	// mustPush has a bit for each part that cannot be evaluated alone.
	mustPush uint64
	// cyclic says that the parts and the input link some variable to others in more than one way.
	cyclic bool
	// domains holds what sampling has found of pairs of parts, and samplesLeft how many more it may try.
	domains     map[pair]float64
	samplesLeft int
	// trials has a sample of the join of some sets of parts, or nil where none can be had, and solutions the
	// size that it shows.
	trials    map[uint64]*trial
	solutions map[uint64]float64
}

// indexOf returns a variable's place in vars, or -1.
func (o *ordering) indexOf(v variable) int {
	return slices.IndexFunc(o.vars, func(known orderVar) bool { return known.variable == v })
}

// isUsed reports whether a variable is of use outside the one part that binds it.
func (o *ordering) isUsed(index int) bool {
	v := &o.vars[index]
	return v.wanted || v.users&(v.users-1) != 0
}

// orderVar is a variable of the parts.
type orderVar struct {
	variable variable
	// users has a bit for each part that binds it.
	users uint64
	// wanted says that something reads it after the joins, and loose that one of its users may leave it unbound.
	wanted, loose bool
}

// part is a relation, as it is after the filters on its variables.
type part struct {
	relation relation
	size     size
	rows     float64
	vars     []partVar
	// starts are the ways to scan it, if it is an atom.
	starts []start
	// needs are the variables that must be bound before it. mustPush parts cannot be evaluated alone.
	needs             variables
	canPush, mustPush bool
}

type partVar struct {
	index    int // in ordering.vars
	distinct float64
	// kept is the share of the rows that the variable's filters keep, at filterCost for each.
	kept, filterCost float64
}

// start is a way to evaluate a part by itself.
type start struct {
	scan       *way
	sortedBy   variable
	rows, cost float64
}

func (sc *schedule) newOrdering(input *stream) *ordering {
	o := &ordering{schedule: sc, input: input}
	chosen := sc.connectedRelations(input.binds)
	wanted := sc.goal.vars.Union(input.binds)
	for _, c := range sc.clauses {
		wanted = wanted.Union(c.mentions)
	}
	if len(chosen) < len(sc.relations) {
		wanted = wanted.Union(sc.mentions)
	}
	o.parts = make([]part, len(chosen))
	for i, r := range chosen {
		facts, pt := r.facts(), &o.parts[i]
		*pt = part{relation: r, size: sc.sizeOf(r)}
		_, pt.canPush = r.(pushable)
		pt.mustPush = pt.canPush && facts.peeks.Meets(input.given)
		pt.canPush = pt.mustPush || pt.canPush && !facts.volatile
		if s, ok := r.(*service); ok && s.endpoint.v != noVar {
			pt.needs, pt.mustPush = exec.VarsOf(s.endpoint.v), true
		}
		if pt.mustPush {
			o.mustPush |= 1 << i
		}
		for _, v := range facts.binds.List() {
			at := o.indexOf(v)
			if at < 0 {
				at, o.vars = len(o.vars), append(o.vars, orderVar{variable: v, wanted: wanted.Has(v)})
			}
			o.vars[at].users |= 1 << i
			o.vars[at].loose = o.vars[at].loose || !facts.always.Has(v)
			pt.vars = append(pt.vars, partVar{index: at})
		}
	}
	o.cyclic = o.hasCycle()
	o.price(false)
	return o
}

// connectedRelations returns up to maxParts of the relations, preferring those that share variables.
func (sc *schedule) connectedRelations(bound variables) []relation {
	if len(sc.relations) <= maxParts {
		return slices.Clone(sc.relations)
	}
	var chosen []relation
	for rest := slices.Clone(sc.relations); len(chosen) < maxParts; {
		best, bestRank := 0, math.Inf(1)
		for i, r := range rest {
			rank := sc.sizeOf(r).rows
			if !r.facts().binds.Meets(bound) {
				rank = (rank + 1) * mostRows
			}
			if rank < bestRank {
				best, bestRank = i, rank
			}
		}
		chosen, bound = append(chosen, rest[best]), bound.Union(rest[best].facts().binds)
		rest = slices.Delete(rest, best, best+1)
	}
	return chosen
}

// price works out each part's size after its filters, and the ways to start from it. With sample, it
// tries the filters on some of the data.
func (o *ordering) price(sample bool) {
	for i := range o.parts {
		pt := &o.parts[i]
		pt.rows, pt.starts = pt.size.rows, pt.starts[:0]
		a, isAtom := pt.relation.(*atom)
		var scans []*way
		if isAtom {
			scans = a.scans()
		}
		for k := range pt.vars {
			pv := &pt.vars[k]
			v := o.vars[pv.index].variable
			var sorted *way
			if at := slices.IndexFunc(scans, func(w *way) bool { return a.leading(w) == v }); at >= 0 {
				sorted = scans[at]
			}
			pv.kept, pv.filterCost = o.filtersOn(v, sorted, sample)
			pv.distinct = max(pt.size.distinctOf(v)*pv.kept, 1)
			pt.rows *= pv.kept
		}
		for _, w := range scans {
			pt.starts = append(pt.starts, o.scanStart(pt, a, w))
		}
		if !isAtom {
			pt.starts = append(pt.starts, start{sortedBy: noVar, rows: pt.rows, cost: pt.size.cost})
		}
	}
}

// filtersOn returns the share of a variable's values that its filters keep, and their cost for each row.
// Sorted, unless nil, is a way that leads with the variable, which gives the answer exactly.
func (o *ordering) filtersOn(v variable, sorted *way, sample bool) (kept, cost float64) {
	kept, inRange := 1.0, 1.0
	ranges := o.rangesOf(v)
	if ranges != nil {
		if inRange = unknownSelectivity; sorted != nil {
			inRange = sorted.countIn(ranges) / max(sorted.count(), 1)
		}
	}
	unspent := inRange
	for _, c := range o.upcoming() {
		r := c.restriction
		if r == nil || r.v != v {
			continue
		}
		if sample && sorted != nil && !r.exact && !r.sampled {
			r.selectivity, r.sampled = o.sampleSelectivity(c, sorted.access(), ranges), true
		}
		if r.kept = r.selectivity; r.exact {
			r.kept, unspent = unspent, 1
		}
		kept, cost = kept*r.selectivity, cost+exprCost(c.expr, noVar)
	}
	return kept * inRange, cost
}

func (o *ordering) scanStart(pt *part, a *atom, w *way) start {
	st := start{scan: w, sortedBy: a.leading(w), rows: pt.rows}
	read := w.count()
	if ranges := o.rangesOf(st.sortedBy); ranges != nil {
		read = w.countIn(ranges)
	}
	st.cost = exec.SeekCost + read*scanCost

	// Each filter sees all that is read, but one on the leading variable sees each value once, in order.
	onlyLeading := true
	for _, pv := range pt.vars {
		v := &o.vars[pv.index]
		if v.variable != st.sortedBy {
			st.cost += read * pv.filterCost
			onlyLeading = onlyLeading && !o.isUsed(pv.index)
			continue
		}
		for _, c := range o.upcoming() {
			if r := c.restriction; r != nil && r.v == v.variable && !r.exact {
				st.cost += read + min(read, pt.size.distinctOf(r.v))*exprCost(c.expr, r.v)
			}
		}
	}
	if onlyLeading && st.sortedBy != noVar {
		st.rows = min(st.rows, pt.size.distinctOf(st.sortedBy))
	} else if last := o.indexOf(a.slots[w.columns[len(w.columns)-1]].v); last >= 0 && len(w.columns)-len(w.prefix) > 2 && !o.isUsed(last) {
		// Rows that differ only in the last column become one. How many is unknown, but other ways keep them all.
		st.rows *= 0.75
	}
	return st
}
