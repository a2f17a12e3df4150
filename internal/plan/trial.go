package plan

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/index"
)

// Estimates take patterns to be independent but for pairs. Where they are not (those who have one thing mostly
// lack another, or the paths that come back to their start are few) a plan that looks good may be very bad.
// So a costly plan is tried first: its joins are run on a few rows, and cut off at as many after each.
const (
	trialRows = 64
	// trialCost is how many nanoseconds of the best plan so far justify trying one more join.
	trialCost              = 1_500_000
	mostTrials, mostRounds = 32, 4
	// misled is the factor by which an estimate must be out for the search to be run again.
	misled = 2
)

// trial is a sample of the solutions of some parts.
type trial struct {
	// cols has a column for each variable of the ordering that is bound, or else nil.
	cols [][]batch.ID
	rows int
	// each is how many solutions a row stands for.
	each float64
}

// tried returns the best plan that is left when trials have put the estimates right, starting from a guess.
func (o *ordering) tried(guess *partial, search func() *partial) *partial {
	if !o.input.isUnit() || len(o.parts) < 3 {
		return guess
	}
	if o.trials == nil {
		o.trials, o.solutions = make(map[uint64]*trial), make(map[uint64]float64)
	}
	// What is at stake is the cost of the cheapest plan that has been tried, whatever the next one seems to cost.
	stake := guess.cost
	for round := range mostRounds {
		if !o.try(guess, stake) && !o.tryOthers(guess, stake) {
			break
		}
		if cost := o.corrected(guess); round == 0 || cost < stake {
			stake = cost
		}
		if guess = search(); len(o.parts) > manyParts {
			break
		}
	}
	return guess
}

// corrected returns about what a plan costs, given the trials.
func (o *ordering) corrected(c *partial) float64 {
	if c.previous == nil {
		return 0
	}
	factor := 1.0
	if known, ok := o.solutions[c.set]; ok {
		factor = known / max(c.solutions(), 1)
	}
	return o.corrected(c.previous) + (c.cost-c.previous.cost)*max(factor, 1)
}

// try runs the joins of a plan on a sample, and reports whether an estimate that it rests on has misled.
func (o *ordering) try(c *partial, stake float64) (wrong bool) {
	if c.set == 0 {
		return false
	}
	// A build is mostly the more selective side, and so the better one to draw the sample of the join from.
	from := cmp.Or(c.build, c.previous)
	wrong = o.try(from, stake)
	wrong = o.tryJoin(c, from, stake) || wrong
	return c.build != nil && o.try(c.previous, stake) || wrong
}

// tryOthers is try for the joins that a plan puts off, in case that is because they are overestimated.
func (o *ordering) tryOthers(c *partial, stake float64) (wrong bool) {
	if c.set == 0 {
		return false
	}
	if o.tryOthers(c.previous, stake) || c.build != nil && o.tryOthers(c.build, stake) {
		return true
	}
	for _, other := range o.extensions(nil, c, false) {
		wrong = o.trials[c.set] != nil && o.tryJoin(&other, c, stake) || wrong
	}
	return wrong
}

// tryJoin is try for a plan's last join, given the trial of one of its sides.
func (o *ordering) tryJoin(c, from *partial, stake float64) (wrong bool) {
	if _, done := o.trials[c.set]; done {
		return false
	}
	if len(o.solutions) >= min(mostTrials, mostTrials*manyParts/len(o.parts)) || o.method == exec.AutoJoin && stake < float64(len(o.solutions)+1)*trialCost {
		return false
	}
	if from.set == 0 {
		o.trials[c.set] = o.firstTrial(c)
		return false
	}
	t := o.trials[from.set]
	for rest := c.set &^ from.set; rest != 0 && t != nil; {
		i := o.nextToTry(t, rest)
		t, rest = o.extendTrial(t, i), rest&^(1<<i)
	}
	if o.trials[c.set] = t; t == nil {
		return false
	}
	// A sample says only so much, and one that is empty says that there are few solutions, not that there is none.
	spread := 1.5 * math.Sqrt(float64(t.rows))
	least, most := max(float64(t.rows)-spread, 0)*t.each, (float64(t.rows)+spread+0.5)*t.each
	estimate := c.solutions()
	if o.solutions[c.set] = min(max(estimate, least), most); t.rows > trialRows/8 {
		o.solutions[c.set] = float64(t.rows) * t.each
	}
	return estimate > misled*most || misled*estimate < least
}

// firstTrial samples the part that a plan starts from, or returns nil if it cannot.
func (o *ordering) firstTrial(c *partial) *trial {
	t := &trial{cols: make([][]batch.ID, len(o.vars)), rows: 1, each: 1}
	switch r := o.parts[c.part].relation.(type) {
	case *atom:
		access := c.scan.access()
		return o.drawMatches(t, c.part, c.scan, [][]exec.Extent{access.Extents(o.rangesOf(r.leading(c.scan)))})
	case *values:
		if r.rows == 0 || !r.always.Covers(r.binds) {
			return nil
		}
		t.rows = min(r.rows, trialRows)
		t.each = float64(r.rows) / float64(t.rows)
		for i, v := range r.vars {
			for row := range t.rows {
				t.cols[o.indexOf(v)] = append(t.cols[o.indexOf(v)], r.cols[i][samplePlace(row, t.rows, r.rows)])
			}
		}
		return t
	}
	return nil
}

// nextToTry returns the one of some parts of which a trial binds the most variables.
func (o *ordering) nextToTry(t *trial, parts uint64) (best int) {
	for most := -1; parts != 0; parts &= parts - 1 {
		i, bound := bits.TrailingZeros64(parts), 0
		for _, pv := range o.parts[i].vars {
			bound += min(len(t.cols[pv.index]), 1)
		}
		if bound > most {
			best, most = i, bound
		}
	}
	return best
}

// extendTrial joins a sample with a part, or returns nil if it cannot.
func (o *ordering) extendTrial(t *trial, part int) *trial {
	o.spend()
	a, isAtom := o.parts[part].relation.(*atom)
	if !isAtom || t.rows == 0 {
		return nil
	}
	w, keyWidth := a.lookup(func(v variable) bool { return t.cols[o.indexOf(v)] != nil }, noVar)
	if w.unstored > 0 {
		return nil
	}
	access, matches := w.access(), make([][]exec.Extent, t.rows)
	access.Prefix = slices.Concat(w.prefix, make([]batch.ID, keyWidth))
	for row := range matches {
		repeats := row > 0
		for c := len(w.prefix); c < len(access.Prefix); c++ {
			id := t.cols[o.indexOf(a.slots[w.columns[c]].v)][row]
			access.Prefix[c], repeats = id, repeats && id == access.Prefix[c]
		}
		if repeats {
			matches[row] = matches[row-1]
		} else {
			matches[row] = access.Extents(nil)
		}
	}
	return o.drawMatches(t, part, w, matches)
}

// drawMatches cuts a join off: of the matches that each row of a trial has in a way, it takes evenly spaced ones.
func (o *ordering) drawMatches(t *trial, part int, w *way, matches [][]exec.Extent) *trial {
	a, next, values := o.parts[part].relation.(*atom), &trial{cols: make([][]batch.ID, len(o.vars))}, make([]batch.ID, len(o.vars))
	total := sampleRanks(matches, trialRows, func(row, rank int) {
		if o.unify(values, t, row, a, w, w.view.KeyAt(rank)) {
			next.add(values)
		}
	})
	next.each = t.each * max(float64(total)/trialRows, 1)
	o.filterTrial(next, t)
	return next
}

// unify sets values to a row of a trial together with a row of a way, and reports whether they agree.
func (o *ordering) unify(values []batch.ID, t *trial, row int, a *atom, w *way, key index.Key) bool {
	clear(values)
	for i, col := range t.cols {
		if col != nil {
			values[i] = col[row]
		}
	}
	for c, position := range w.columns {
		wanted := a.slots[position].id
		if v := a.slots[position].v; v != noVar {
			value := &values[o.indexOf(v)]
			*value = cmp.Or(*value, key[c])
			wanted = *value
		}
		if wanted != key[c] {
			return false
		}
	}
	return true
}

func (t *trial) add(values []batch.ID) {
	for i, id := range values {
		if id != batch.Unbound {
			t.cols[i] = append(t.cols[i], id)
		}
	}
	t.rows++
}

// filterTrial applies the filters on the variables that a trial binds and the one before it did not. Like the
// estimates, it leaves out those on several variables.
func (o *ordering) filterTrial(t, before *trial) {
	for _, c := range o.upcoming() {
		if c.restriction == nil {
			continue
		}
		if at := o.indexOf(c.restriction.v); at >= 0 && t.rows > 0 && t.cols[at] != nil && before.cols[at] == nil {
			passed := o.passing(c, t.cols[at][:t.rows])
			for _, col := range t.cols {
				for to, from := range passed[:min(len(passed), len(col))] {
					col[to] = col[from]
				}
			}
			t.rows = len(passed)
		}
	}
}
