package plan

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/termkey"
)

// partial is a way to join some of the parts.
type partial struct {
	set        uint64
	rows, cost float64
	// weight is how many solutions there are for each row.
	weight float64
	// startup is the share of the cost that is paid before the first row.
	startup  float64
	sortedBy variable
	// distinct is, for each variable of the ordering, how many values it is drawn from, or 0 if unbound.
	distinct []float64

	// The last join is of previous with build or, if that is nil, with a part: scanned, if it is the
	// first; or looked up with the bindings pushed in; or else evaluated by itself and hashed.
	previous, build *partial
	part            int
	scan            *way
	pushed          bool
	// lists, unless 0, are the parts that are joined at once, by intersecting their values of a variable.
	lists    uint64
	variable int
	// detour, unless nil, has the other parts that the one list is joined together with.
	detour *detour
	// collapses says that the rows are then grouped by the variables that are still of use.
	collapses bool
	// moved says that the rows went to other nodes for the last join, by its key movedTo.
	moved   bool
	movedTo variable
}

// leastRows keeps ratios of rows finite.
const leastRows = 1e-9

func (c *partial) solutions() float64 { return c.rows * c.weight }

// setRows gives a plan the rows of a join in which those of another have so many matches. Unless it widens
// them by a column, the matches only multiply a row's count.
func (c *partial) setRows(from *partial, matches float64, widens bool) {
	if c.rows, c.weight = min(matches, mostRows), from.weight; !widens {
		c.shrink(from.rows)
	}
}

// shrink lets no more than so many rows stand for a plan's solutions.
func (c *partial) shrink(rows float64) {
	if rows < c.rows {
		c.rows, c.weight = rows, min(c.solutions()/max(rows, leastRows), mostRows)
	}
}

// effort is one round of the search. Each is run only if the best plan so far costs more than worth, so
// that planning stays a small share of any query's time.
type effort struct {
	worth float64
	// width is how many partial plans of each size are kept. Once that is all there are, the search is
	// dynamic programming over the connected subgraphs.
	width int
	// thorough rounds sample the filters, and try joins of joins.
	thorough bool
}

// With more than manyParts, fewer plans are kept, since each has more ways to go on and there are more sizes.
const manyParts = 12

var efforts = []effort{{0, 2, false}, {80_000, 8, false}, {1_000_000, 32, true}, {20_000_000, 256, true}}

// best returns the cheapest plan that it finds for all the parts.
func (o *ordering) best() *partial {
	var best *partial
	for i, e := range efforts {
		forced := o.method != exec.AutoJoin && e.worth < efforts[len(efforts)-1].worth
		if best != nil && (best.cost < e.worth && !forced || o.hasty || len(o.parts) == 1 && len(o.clauses) == 0) {
			break
		}
		// A plan that is far too costly for the next round to settle has no use for this one.
		if best != nil && i+1 < len(efforts) && best.cost > 16*efforts[i+1].worth {
			continue
		}
		if best != nil {
			// Better estimates make the plans so far incomparable with those to come.
			o.samplesLeft, best = min(int(max(best.cost, e.worth)/pairSampleCost), mostPairSamples), nil
		}
		if e.thorough {
			o.price(true)
		}
		if n := len(o.parts); n > manyParts {
			e.width = max(e.width*manyParts*manyParts*manyParts/(n*n*n), 2)
		}
		if best = o.bestWith(e); e.thorough {
			best = o.tried(best, func() *partial { return o.bestWith(e) })
		}
	}
	return best
}

func (o *ordering) bestWith(e effort) *partial {
	var builds [][]*partial
	if e.thorough && !o.input.isUnit() {
		builds = o.search(o.origin(unit()), e, nil)
	}
	return o.search(o.origin(o.input), e, builds)[len(o.parts)][0]
}

// total returns a whole plan's cost as the consumer sees it.
func (o *ordering) total(whole *partial) float64 {
	cost := whole.cost + whole.rows*emitCost
	if !o.goal.groupedBy.IsEmpty() && !o.goal.groupedBy.Has(whole.sortedBy) {
		cost += whole.rows * groupCost
	}
	if !o.goal.groupKeys.Has(whole.sortedBy) {
		cost += min(o.mostValues(o.goal.groupKeys, whole.set), whole.rows) * newGroupCost
	}
	if o.goal.texts.Has(whole.sortedBy) && whole.rows > batch.Size {
		cost -= o.readingSaved(whole)
	}
	if len(o.parts) == 1 && o.goal.topBy.Has(whole.sortedBy) && !slices.ContainsFunc(o.clauses, needsEveryRow) {
		return 0 // only the ends of the index are read
	}
	if o.goal.hurried {
		// The limit's own number must not shape the plan, so a typical one stands in.
		const typicalLimit, leastShare = 1000, 0.05
		cost = whole.startup + (cost-whole.startup)*max(min(typicalLimit/max(whole.rows, 1), 1), leastShare)
	}
	return cost
}

// mostValues returns how many values the most varied of some variables has in a set of parts.
func (o *ordering) mostValues(vars variables, set uint64) (most float64) {
	for index, v := range o.vars {
		if vars.Has(v.variable) {
			_, own := o.narrowest(index, set)
			most = max(most, own.distinct)
		}
	}
	return most
}

// readingSaved returns what a plan saves by having its rows in the order of a variable, if that holds strings and the
// rows have most of them. They are then read one after the other, and the IRIs that get scattered in turn are short.
func (o *ordering) readingSaved(whole *partial) float64 {
	const saving = 2 * farStringCost
	first := whole
	for first.previous.set != 0 {
		first = first.previous
	}
	if first.scan == nil {
		return 0
	}
	values := o.parts[first.part].size.distinctOf(whole.sortedBy)
	strings := first.scan.countIn([]batch.Range{o.storedFrom(termkey.Lang, termkey.String)})
	read := min(whole.rows, values)
	return saving * read * read / values * strings / max(first.scan.count(), 1)
}

// origin returns the plan that has joined nothing to a stream yet. It has no previous plan, and it has no
// distinct counts if the stream is the unit.
func (o *ordering) origin(s *stream) *partial {
	origin := &partial{rows: s.rows, weight: 1, sortedBy: s.sortedBy}
	if !s.isUnit() {
		origin.distinct = make([]float64, len(o.vars))
		for i, v := range o.vars {
			if s.binds.Has(v.variable) {
				origin.distinct[i] = s.distinctOf(v.variable)
			}
		}
	}
	return origin
}

// search returns the best plans for each number of parts. Builds are the plans that may be hashed, by
// size; from the unit they are the search's own.
func (o *ordering) search(origin *partial, e effort, builds [][]*partial) [][]*partial {
	levels := make([][]*partial, len(o.parts)+1)
	if levels[0] = []*partial{origin}; origin.distinct == nil && e.thorough {
		builds = levels
	}
	// leaps are the plans, by size, whose last join takes several parts at once.
	leaps := make([][]partial, len(o.parts)+1)
	leap := func(c partial) { leaps[bits.OnesCount64(c.set)] = append(leaps[bits.OnesCount64(c.set)], c) }
	var candidates []partial
	for size := 1; size <= len(o.parts); size++ {
		candidates = candidates[:0]
		for _, from := range levels[size-1] {
			candidates = o.extensions(candidates, from, origin.distinct == nil && !o.input.isUnit())
			o.multiwayJoins(from, e.thorough, leap)
		}
		candidates = append(candidates, leaps[size]...)
		for built := 2; builds != nil && built <= size && o.method != exec.ForceIndex && o.method != exec.ForceTable; built++ {
			candidates = o.bushyJoins(candidates, levels[size-built], builds[built])
		}
		levels[size] = o.keepBest(candidates, e.width, size == len(o.parts))
	}
	return levels
}

func (o *ordering) keepBest(candidates []partial, width int, whole bool) (kept []*partial) {
	type ranked struct {
		rank float64
		*partial
	}
	order := make([]ranked, len(candidates))
	for i := range candidates {
		c := &candidates[i]
		// Rows are work still to come, and more of it if they are in no useful order.
		if order[i] = (ranked{c.cost + c.rows*o.nextRowCost(c), c}); whole {
			order[i].rank = o.total(c)
		}
	}
	slices.SortStableFunc(order, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	for _, c := range order {
		if len(kept) == width {
			break
		}
		if !slices.ContainsFunc(kept, func(k *partial) bool { return k.set == c.set && k.sortedBy == c.sortedBy }) {
			kept = append(kept, o.settle(*c.partial))
			if !whole {
				o.collapse(kept[len(kept)-1])
			}
		}
	}
	return kept
}

func (o *ordering) nextRowCost(c *partial) float64 {
	for _, v := range o.vars {
		if v.variable == c.sortedBy && v.users&^c.set != 0 {
			return 2 * mergeCost
		}
	}
	return 4 * exec.SortRowCost
}

// settle gives a candidate that is kept its distinct counts.
func (o *ordering) settle(c partial) *partial {
	c.distinct = make([]float64, len(o.vars))
	copy(c.distinct, c.previous.distinct)
	learn := func(index int, count float64) {
		if count > 0 && (c.distinct[index] == 0 || count < c.distinct[index]) {
			c.distinct[index] = count
		}
	}
	if c.build != nil {
		for index, count := range c.build.distinct {
			learn(index, count)
		}
	}
	for added := c.set &^ c.previous.set; added != 0 && c.build == nil; added &= added - 1 {
		for _, pv := range o.parts[bits.TrailingZeros64(added)].vars {
			learn(pv.index, pv.distinct)
		}
	}
	return &c
}
