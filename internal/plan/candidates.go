package plan

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
)

// extensions appends the plans that join one more part to from. A plan that is to be built apart from the
// input leaves out the parts that need it.
func (o *ordering) extensions(candidates []partial, from *partial, apart bool) []partial {
	var open, ready, connected uint64
	for i := range o.parts {
		pt := &o.parts[i]
		if from.set&(1<<i) != 0 || apart && (pt.mustPush || !o.input.always.Covers(o.input.binds.Intersect(pt.relation.facts().binds))) {
			continue
		}
		open |= 1 << i
		if !pt.needs.IsEmpty() && !o.binds(from, pt.needs.List()[0]) {
			continue
		}
		ready |= 1 << i
		// A part of one row multiplies nothing, and its values may open a better way into another.
		if from.distinct == nil || pt.rows <= 1 || slices.ContainsFunc(pt.vars, func(pv partVar) bool { return from.distinct[pv.index] > 0 }) {
			connected |= 1 << i
		}
	}
	for choices := cmp.Or(connected, ready, open); choices != 0; choices &= choices - 1 {
		i := bits.TrailingZeros64(choices)
		if pt := &o.parts[i]; from.distinct != nil || pt.mustPush {
			candidates = append(candidates, o.joinPart(from, i))
			continue
		}
		for _, st := range o.parts[i].starts {
			first := partial{set: 1 << i, rows: st.rows, cost: st.cost, sortedBy: st.sortedBy, previous: from, part: i, scan: st.scan}
			if _, blocks := o.parts[i].relation.(summary); blocks {
				first.startup = st.cost
			}
			// Rows that come in the key's own order may all beat the cutoff.
			if !o.goal.topBy.Has(st.sortedBy) {
				first.rows = o.cut(first.rows, from, &o.parts[i])
			}
			first.weight = max(o.parts[i].rows, leastRows) / max(first.rows, leastRows)
			candidates = append(candidates, first)
		}
	}
	return candidates
}

func (o *ordering) binds(from *partial, v variable) bool {
	at := o.indexOf(v)
	return o.input.binds.Has(v) || at >= 0 && from.distinct != nil && from.distinct[at] > 0
}

// live reports whether anything uses a variable once a set of parts has been joined.
func (o *ordering) live(index int, set uint64) bool {
	return o.vars[index].wanted || o.vars[index].users&^set != 0
}

// joinPart returns the cheaper way to join a part to a plan.
func (o *ordering) joinPart(from *partial, i int) partial {
	pt := &o.parts[i]
	next := partial{set: from.set | 1<<i, sortedBy: from.sortedBy, startup: from.startup, previous: from, part: i}
	estimate, widens := newJoinRows(from.rows, pt.rows), false
	kept, filterCost, keys, loose := 1.0, 0.0, 0.0, 0.0
	var bound [positions]variable
	for _, pv := range pt.vars {
		if from.distinct != nil && from.distinct[pv.index] > 0 {
			o.addKey(&estimate, pv.index, from, 1<<i, pv.distinct)
			bound[int(keys)%positions] = o.vars[pv.index].variable
			if keys++; !pt.relation.facts().always.Has(o.vars[pv.index].variable) {
				loose++
			}
		} else {
			kept, filterCost = kept*pv.kept, filterCost+pv.filterCost
			widens = widens || o.live(pv.index, next.set)
		}
	}
	matches := o.matches(&estimate, next.set, from.weight)
	next.setRows(from, matches, widens)

	// A variable that may be unbound is only compared, unless there is no other. Then its values, which are mostly
	// computed, are hashed, and each row is looked up twice.
	hashed := keys - loose
	if loose > 0 && hashed == 0 {
		hashed = 2
	}
	build := math.Inf(1)
	for _, st := range pt.starts {
		build = min(build, st.cost+st.rows*buildCost*tableFactor(st.rows, hashed))
	}
	hashing := exec.BuildBaseCost + build + from.rows*probeCost*tableFactor(pt.rows, hashed) + next.rows*emitCost
	pushing := math.Inf(1)
	if pt.canPush && (keys > 0 || pt.mustPush) {
		unfiltered := next.rows / max(kept, 1e-6)
		pushing = o.pushCost(from, pt, bound[:min(int(keys), positions)], matches) + unfiltered*(emitCost+filterCost)
	}
	switch forced := o.method; {
	case pt.mustPush:
		next.pushed = true
	case forced != exec.AutoJoin:
		next.pushed = forced != exec.ForceHash && !math.IsInf(pushing, 1)
	default:
		next.pushed = pushing <= hashing
	}
	if next.cost = from.cost + min(pushing, hashing); !next.pushed {
		next.startup += build
	}
	if o.nodes != nil && keys > 0 && !slices.Contains(bound[:min(int(keys), positions)], from.placedBy()) {
		next.travel(from.rows, pt.rows, bound[0])
	}
	next.shrink(o.cut(next.rows, from, pt))
	return next
}

// matches returns the pairs of rows that a join makes, of which each stands for so many solutions.
func (o *ordering) matches(estimate *joinRows, set uint64, weight float64) float64 {
	if solutions, tried := o.solutions[set]; tried {
		return solutions / weight
	}
	return estimate.rows()
}

// pushCost returns the cost of finding a part's matches for the rows of a plan, which binds some of its
// variables.
func (o *ordering) pushCost(from *partial, pt *part, bound []variable, matches float64) float64 {
	switch r := pt.relation.(type) {
	case *atom:
		w, keyWidth := r.lookup(func(v variable) bool { return slices.Contains(bound, v) }, from.sortedBy)
		if keyWidth == 0 {
			return math.Inf(1)
		}
		listRows := w.count() / max(pt.size.distinctOf(r.leading(w)), 1)
		cost, _ := lookupCost(from.rows, w.count(), 1+float64(keyWidth-1)*searchShare(listRows), r.leading(w) == from.sortedBy)
		// What the key leaves open is read, and only then compared.
		if read := w.covered(len(w.prefix) + keyWidth); slices.ContainsFunc(w.columns, func(position int) bool {
			return read&(1<<position) == 0 && (r.slots[position].isConstant() || slices.Contains(bound, r.slots[position].v))
		}) {
			cost += from.rows * listRows * emitCost
		}
		return cost
	case summary:
		return o.summaryCost(r, from.rows, exec.VarsOf(bound...))
	case *closure:
		return r.pushCost(o.planner, from.rows, bound)
	case *repetition:
		return r.pushCost(o.planner, from.rows, bound)
	case *service:
		return serviceCost * (1 + from.rows/exec.ServiceBindings) / 4
	}
	facts := pt.relation.facts()
	if !slices.ContainsFunc(bound, func(v variable) bool { return !facts.peeks.Has(v) }) {
		// All the keys would be hidden, so each row would meet all the relation's.
		return from.rows * max(pt.size.cost, pt.size.rows)
	}
	lookups := max(pt.size.lookups, 1)
	cost, _ := lookupCost(max(from.rows, matches), pt.size.patternRows/lookups, float64(min(len(bound), 2)), false)
	return cost * lookups
}

// bushyJoins appends the plans that join one of probes with the table of one of builds.
func (o *ordering) bushyJoins(candidates []partial, probes, builds []*partial) []partial {
	const mostBuilds = 24
	for _, build := range builds[:min(len(builds), mostBuilds)] {
		apart := false
		for _, from := range probes {
			if from.set&build.set != 0 || from.distinct == nil {
				continue
			}
			if apart = apart || o.keysAlwaysBound(build.set); !apart {
				break
			}
			next := partial{set: from.set | build.set, sortedBy: from.sortedBy, previous: from, build: build}
			estimate, keys, widens := newJoinRows(from.rows, build.rows), 0.0, false
			for index, count := range build.distinct {
				if count > 0 && from.distinct[index] > 0 {
					o.addKey(&estimate, index, from, build.set, count)
					keys++
				} else if count > 0 {
					widens = widens || o.live(index, next.set)
				}
			}
			if keys == 0 && !o.standsAlone(build) {
				continue
			}
			next.setRows(from, o.matches(&estimate, next.set, from.weight*build.weight), widens)
			next.weight *= build.weight
			factor := tableFactor(build.rows, keys)
			built := build.cost + build.rows*buildCost*factor
			next.startup = from.startup + built
			if next.cost = from.cost + built + from.rows*probeCost*factor + next.rows*emitCost; o.method == exec.ForceHash {
				next.cost = from.cost
			}
			if o.nodes != nil {
				o.travelToBuild(&next)
			}
			candidates = append(candidates, next)
		}
	}
	return candidates
}

// standsAlone reports whether a plan shares no variable with the other parts, and has no more rows to hold than one of
// its own. Its joins are then better done once than for each row of the others.
func (o *ordering) standsAlone(c *partial) bool {
	largest := 0.0
	for rest := c.set; rest != 0; rest &= rest - 1 {
		largest = max(largest, o.parts[bits.TrailingZeros64(rest)].size.rows)
	}
	return c.solutions() <= largest && !slices.ContainsFunc(o.vars, func(v orderVar) bool { return v.users&c.set != 0 && v.users&^c.set != 0 })
}

// keysAlwaysBound reports whether a set of parts can be built apart from the others: every variable that
// they share can be a hash key, and none of them needs the others' bindings.
func (o *ordering) keysAlwaysBound(set uint64) bool {
	return set&o.mustPush == 0 && !slices.ContainsFunc(o.vars, func(v orderVar) bool {
		return v.loose && v.users&set != 0 && v.users&^set != 0
	})
}

// collapse groups a plan's rows by the variables that are still of use, if that leaves far fewer. It is
// what lets a count pass along a chain of joins without enumerating the chain's solutions.
func (o *ordering) collapse(c *partial) {
	if o.goal.ordered || o.goal.hurried || !o.input.isUnit() {
		return
	}
	groups, keys, dead, sorted := 1.0, 0.0, false, false
	for index, count := range c.distinct {
		if count > 0 && o.live(index, c.set) {
			groups, keys, sorted = groups*count, keys+1, sorted || o.vars[index].variable == c.sortedBy
		} else if count > 0 {
			dead = true
		}
	}
	if worthwhile := 4*groups < c.rows && c.rows > batch.Size; dead && (worthwhile || o.method == exec.ForceTable) {
		c.cost, c.collapses = c.cost+c.rows*keys*groupCost/2, true
		c.shrink(groups)
		if !sorted {
			c.sortedBy = noVar
		}
	}
}

// cut returns the rows that are left of a join that binds the variable of a top-k, once the cutoff works.
func (o *ordering) cut(rows float64, from *partial, pt *part) float64 {
	const beforeCutoff, passingShare = 2 * batch.Size, 0.02
	for _, pv := range pt.vars {
		if o.goal.topBy.Has(o.vars[pv.index].variable) && (from.distinct == nil || from.distinct[pv.index] == 0) {
			return min(rows, beforeCutoff+rows*passingShare)
		}
	}
	return rows
}
