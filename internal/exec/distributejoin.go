package exec

// TravelCost returns the nanoseconds that a join of some rows with a pattern adds on so many nodes, if the rows are not
// in the partitions of their key, and whether they move there. Otherwise each node reads the pattern.
func TravelCost(rows, patternRows, nodes float64) (cost float64, moves bool) {
	if usualThresholds.copies(rows, patternRows, nodes) {
		return copyCost(patternRows, nodes), false
	}
	return rows * MoveCost, rows > fewRows
}

func copyCost(patternRows, nodes float64) float64 { return patternRows * (nodes - 1) * BuildRowCost }

// copies reports whether each node had better read a pattern itself than so many rows be sent to it.
func (t thresholds) copies(rows, patternRows, nodes float64) bool {
	return patternRows <= t.few || patternRows <= t.copied && copyCost(patternRows, nodes) < rows*MoveCost
}

// site is where a step stands.
type site struct {
	input *Estimate
	at    layout
	// move, unless nil, takes the input elsewhere. It is nil where rows must keep their place.
	move func(to layout) *Transfer
}

// step returns where a step's rows come out.
func (d *distributor) step(step Step, s *site) layout {
	switch step := step.(type) {
	case *IndexJoin:
		d.indexJoin(step, s)
	case *HashJoin:
		d.hashJoin(step, s)
	case *Intersect:
		d.lookUpLists(s, step, step.Lists...)
	case *Meet:
		d.lookUpLists(s, step, step.List)
	case *Choose:
		d.lookUpLists(s, step, step.Lookups...)
	}
	for _, branch := range nestOf(step).branches {
		inner := &site{input: s.input, at: s.at}
		for _, step := range *branch {
			inner.at, inner.input = d.step(step, inner), step.estimate()
		}
	}
	return s.at.after(step)
}

func (d *distributor) indexJoin(ij *IndexJoin, s *site) {
	target := partitionedBy(ij.Vars[0])
	if s.move != nil && !s.at.equals(target) && (s.at.spread || s.input.Rows > d.few) && !d.copiesPattern(ij, s, 1) && d.travels(ij) {
		s.move(target).Sorts = !ij.Merges && !ij.Builds
	}
	d.lookUp(ij, s, ij.Rows/max(s.input.Rows, 1), &lookup{Streams: true, account: &ij.Estimate})
}

// copiesPattern reports whether the nodes that run a join had better read its pattern than send each row so often.
func (d *distributor) copiesPattern(ij *IndexJoin, s *site, trips float64) bool {
	if !s.at.spread {
		return float64(ij.PatternRows) <= d.few
	}
	return d.copies(s.input.Rows*trips, float64(ij.PatternRows), d.nodes)
}

// lookUpLists is lookUp for the patterns of a step that holds all of a key's matches at once.
func (d *distributor) lookUpLists(s *site, step Step, lists ...*IndexJoin) {
	const typicalMatches = 8 // Those of a list are not estimated, and are seldom few.
	for _, list := range lists {
		d.lookUp(list, s, typicalMatches, &lookup{account: step.estimate()})
	}
}

// lookUp says where a join finds the matches, so many each, of rows that stay where they are. If it is to ask other
// nodes, the task answers it.
func (d *distributor) lookUp(ij *IndexJoin, s *site, matches float64, task *lookup) {
	switch trips := (1 + matches) * askedRowCost / MoveCost; { // A key goes, and its matches come back.
	case s.at.equals(partitionedBy(ij.Vars[0])):
		ij.PatternRows /= int(d.nodes)
		ij.keepToOwnPartitions()
	case !d.copiesPattern(ij, s, trips) && d.travels(ij):
		task.mirror(ij, int(d.nodes))
		d.ship.Lookups = append(d.ship.Lookups, task)
		if ij.Lookup = len(d.ship.Lookups); float64(ij.PatternRows) <= d.copied {
			ij.Patience = int64(ij.PatternRows) * 2 * BuildRowCost
		}
	}
}

func (d *distributor) hashJoin(h *HashJoin, s *site) {
	rows := h.Build.last().estimate()
	if d.readsItself(h) {
		return
	}
	built := d.pipeline(h.Build)
	if len(h.Binds) == 0 && len(h.ProbeValues) == 1 && built.spread && rows.wanted.keeps == anyOrder {
		if !built.isBy(h.Keys) {
			collapse(h.Build, h.Keys)
		}
		rows = h.Build.last().estimate()
		rows.Rows = min(rows.Rows, max(h.ProbeValues[0], d.few+1))
	}
	target, parts := d.sharedLayout(h, s, built)
	switch {
	case parts:
		if !s.at.equals(target) {
			s.move(target)
		}
		h.Partial = true
		for i := range h.ProbeValues {
			h.ProbeValues[i] /= d.nodes
		}
	case s.at.spread:
		if target = (layout{spread: true, way: broadcasting}); built.spread && rows.wanted.keeps == inSequence {
			d.move(h.Build, len(h.Build.Steps), built, layout{})
			built = layout{}
		}
	default:
		target = layout{}
	}
	if !built.equals(target) {
		d.move(h.Build, len(h.Build.Steps), built, target)
	}
	h.Collective, h.build.collective = s.at.spread, s.at.spread
}

// readsItself reports whether each node reads a join's build from the index, and so only if a row of its own needs it.
// Without keys each needs all of it anyway, and most often that is for the rows of a [Split] that never come.
func (d *distributor) readsItself(h *HashJoin) bool {
	scan, ok := h.Build.Source.(*Scan)
	return ok && len(h.Build.Steps) == 0 && (len(h.Keys) == 0 || float64(RowsOf(scan.Extents(scan.Ranges))) <= d.few) && d.travels(scan)
}

// sharedLayout returns a layout for both sides of a join in which each node needs only its own part of the build, and
// whether that is cheaper than the whole build wherever the input is.
func (d *distributor) sharedLayout(h *HashJoin, s *site, built layout) (target layout, pays bool) {
	rows := h.Build.last().estimate()
	switch {
	case len(h.Keys) == 0 || rows.wanted.keeps != anyOrder:
		return target, false
	case s.at.isBy(h.Keys):
		return s.at, true
	case s.move == nil || rows.Rows <= d.few || !d.travels(h):
		return target, false
	case built.isBy(h.Keys):
		target = built
	default:
		target = layout{true, h.Keys, repartitioning}
	}
	return target, !s.at.spread || rows.Rows > d.copied || s.input.Rows*MoveCost < rows.Rows*(d.nodes-1)*(MoveCost+BuildRowCost)
}
