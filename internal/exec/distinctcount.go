package exec

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/sparql"
)

// DistinctCount has a row for each value of a pattern's first By variables. Its multiplicity is how many different
// values the first Of variables have with it, which the index knows without a scan.
type DistinctCount struct {
	Estimate
	Access
	// Ranges, unless nil, are the values that the first variable may have.
	Ranges []batch.Range
	By, Of int

	counts bool
}

// countDistinct makes a [DistinctCount] of a scan whose first step only counts its distinct keys, or keeps them for
// others to count. It takes and returns what the narrowed steps need of the source.
func (p *Pipeline) countDistinct(n need) need {
	scan, ok := p.Source.(*Scan)
	if !ok || len(p.Steps) == 0 || scan.Share.Cut != uncut {
		return n
	}
	step, ok := p.Steps[0].(*GroupEachMorsel)
	if !ok || step.Weighs {
		return n
	}
	by, of := VarsOf(step.Keys...), VarsOf(step.Keys...)
	if len(step.Aggregates) == 0 {
		by = by.Intersect(step.wanted.vars)
	} else {
		of = of.With(step.Aggregates[0].Args...)
	}
	for _, a := range step.Aggregates {
		if a.Op != sparql.Count || !a.Distinct || !slices.Equal(a.Args, step.Aggregates[0].Args) {
			return n
		}
	}
	count := &DistinctCount{Estimate: scan.Estimate, Access: scan.Access, Ranges: scan.Ranges, By: len(by.List()), Of: len(of.List())}
	// Later steps may rely on a morsel's having all the rows that agree on the first Whole variables.
	if count.By == count.Of || count.By > scan.Whole || !scan.startsWith(by) || !scan.startsWith(of) || !count.plan() {
		return n
	}
	if p.Source = count; len(step.Aggregates) == 0 {
		p.Steps = p.Steps[1:]
		return step.wanted
	}
	for i, a := range step.Aggregates {
		step.Aggregates[i] = Aggregate{Var: a.Var, Op: sparql.Count, Total: true, Stage: a.Stage}
	}
	return step.narrow(step.wanted)
}

// startsWith reports whether some variables are the first ones, in any order.
func (a *Access) startsWith(vars Vars) bool {
	n := len(vars.List())
	return n <= len(a.Vars) && vars.Covers(VarsOf(a.Vars[:n]...))
}

// plan estimates the rows, and reports whether the index can count them, at less cost than a scan.
func (d *DistinctCount) plan() bool {
	// A group, or a pending change, costs about as much as scanning so many rows. A few of either cost little anyway.
	const groupRows, fewGroups = 2 * index.TallyRows, 64
	const changeRows, fewChanges = index.BlockRows, 1024
	counter := index.DistinctCounterOf(d.View)
	if counter == nil {
		return false
	}
	extents := d.Extents(d.Ranges)
	rows, groups, changes := RowsOf(extents), len(extents), 0
	for _, e := range extents {
		changes += counter.Pending(d.spanOf(e))
	}
	if changes > max(fewChanges, rows/changeRows) {
		return false
	}
	if d.By > 0 {
		groups = 0
		for _, e := range extents {
			groups += counter.Distinct(d.spanOf(e), len(d.Prefix)+d.By)
		}
	}
	d.Rows = float64(groups)
	return groups <= max(fewGroups, rows/groupRows)
}

func (d *DistinctCount) spanOf(e Extent) index.Span {
	s := d.span(e.Range)
	return index.Span{Lo: s.lo, Hi: s.hi}
}

func (d *DistinctCount) narrow(n need) need {
	d.counts = n.counts
	return need{}
}

func (d *DistinctCount) feed(to *flow) error {
	counter, groups := index.DistinctCounterOf(d.View), newTable(to.run, d.Vars[:d.By])
	for _, e := range d.Extents(d.Ranges) {
		for rest := d.spanOf(e); ; {
			group, ok := d.firstGroup(rest)
			if !ok {
				break
			}
			at := groups.extend(1, d.counts)
			for i, col := range groups.cols {
				col[at] = group.Lo[len(d.Prefix)+i]
			}
			if d.counts {
				groups.mult[at] = uint64(counter.Distinct(group, len(d.Prefix)+d.Of))
			}
			rest.Lo = group.Hi
			to.run.pause()
		}
	}
	return groups.feed(to, d.RowCost)
}

// firstGroup returns the part of a span whose rows agree with its first on the first By variables, if it has rows.
func (d *DistinctCount) firstGroup(s index.Span) (index.Span, bool) {
	for row := range s.Rows(d.View, len(d.Prefix)+len(d.Vars)) {
		if d.By > 0 {
			s = index.Prefixed(row[:len(d.Prefix)+d.By]...)
		}
		return s, true
	}
	return s, false
}

func (d *DistinctCount) describe(e *explainer) description {
	detail := e.vars(d.Vars[d.By:d.Of]) + " of " + e.access(&d.Access) + e.ranges(d.Ranges)
	if d.By > 0 {
		detail += " by " + e.vars(d.Vars[:d.By])
	}
	return description{name: "distinct count", detail: detail}
}
