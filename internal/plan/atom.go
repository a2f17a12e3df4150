package plan

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
)

// atom is a triple pattern in a graph.
type atom struct {
	scope
	slots [positions]slot
	ways  []way // one for each permutation
}

// way is how one permutation serves an atom.
type way struct {
	*permutation
	// prefix is the constants that the columns start with.
	prefix []batch.ID
	// rows is how many rows start with them, or -1 until someone asks.
	rows float64
}

func (p *planner) newAtom(in graph, s, pred, o slot) *atom {
	slots := [positions]slot{s, pred, o, in.name}
	return atomOf(p.permutationsFor(in, slots), slots)
}

func atomOf(permutations []permutation, slots [positions]slot) *atom {
	a := &atom{scope: binding(slots[0].v, slots[1].v, slots[2].v, slots[3].v), slots: slots, ways: make([]way, len(permutations))}
	prefixes := make([]batch.ID, 0, len(permutations)*positions)
	for i := range permutations {
		from := len(prefixes)
		for _, position := range permutations[i].columns {
			if !slots[position].isConstant() {
				break
			}
			prefixes = append(prefixes, slots[position].id)
		}
		a.ways[i] = way{&permutations[i], slices.Clip(prefixes[from:]), -1}
	}
	return a
}

// with returns the atom with something else in place of a variable.
func (a *atom) with(v variable, replacement slot) *atom {
	slots := a.slots
	for i, s := range slots {
		if s.v == v {
			slots[i] = replacement
		}
	}
	if slots == a.slots {
		return a
	}
	permutations := make([]permutation, len(a.ways))
	for i, w := range a.ways {
		permutations[i] = *w.permutation
	}
	return atomOf(permutations, slots)
}

func (w *way) access() exec.Access { return exec.Access{View: w.view, Order: w.name, Prefix: w.prefix} }

func (w *way) count() float64 {
	if w.rows < 0 {
		w.rows = w.countIn(nil)
	}
	return w.rows
}

// countIn returns how many of the way's rows have the leading variable in some ranges.
func (w *way) countIn(ranges []batch.Range) float64 {
	access := w.access()
	return float64(exec.RowsOf(access.Extents(ranges)))
}

// leading returns the variable in whose order a way's rows are.
func (a *atom) leading(w *way) variable {
	if len(w.prefix) == len(w.columns) {
		return noVar
	}
	return a.slots[w.columns[len(w.prefix)]].v
}

// covered returns a bit for the position of each of a way's first columns.
func (w *way) covered(columns int) (set uint) {
	for _, position := range w.columns[:columns] {
		set |= 1 << position
	}
	return set
}

// scans returns the ways that are worth scanning: those whose prefix no other's includes and extends.
func (a *atom) scans() []*way {
	ways := make([]*way, 0, len(a.ways))
	for i := range a.ways {
		w := &a.ways[i]
		own := w.covered(len(w.prefix))
		if w.own && len(w.prefix) == 0 || !slices.ContainsFunc(a.ways, func(other way) bool {
			theirs := other.covered(len(other.prefix))
			return theirs&own == own && theirs != own
		}) && !slices.ContainsFunc(ways, func(other *way) bool {
			return other.covered(len(other.prefix)) == own && a.leading(other) == a.leading(w) && len(w.prefix) > 0
		}) {
			ways = append(ways, w)
		}
	}
	return ways
}

// positionWeights say how much knowing each position narrows a lookup.
var positionWeights = [positions]int{subject: 8, predicate: 2, object: 6, graphName: 1}

// lookup returns the way to look the atom up by variables that are bound, and how many columns after the
// prefix they are. That is none if the constants alone are the better key.
func (a *atom) lookup(bound func(variable) bool, sortedBy variable) (best *way, keyWidth int) {
	bestScore := -1
	for i := range a.ways {
		w := &a.ways[i]
		width, score := 0, 0
		for c, position := range w.columns {
			if c >= len(w.prefix) {
				v := a.slots[position].v
				repeated := slices.ContainsFunc(w.columns[:c], func(earlier int) bool { return a.slots[earlier].v == v })
				if v == noVar || repeated || !bound(v) {
					break
				}
				width++
			}
			score += positionWeights[position] << 4
		}
		if score += len(w.prefix) << 1; width > 0 && a.leading(w) == sortedBy {
			score++
		}
		// The graph is a weak key, but better than none.
		if score > bestScore || keyWidth == 0 && width > 0 && w.columns[0] == graphName {
			best, keyWidth, bestScore = w, width, score
		}
	}
	return best, keyWidth
}

func (a *atom) measure(p *planner) size {
	sz := size{rows: math.Inf(1), lookups: 1}
	var counted uint
	for _, w := range a.scans() {
		if covered := w.covered(len(w.prefix)); covered != counted || w.own || math.IsInf(sz.rows, 1) {
			sz.rows, counted = min(sz.rows, w.count()), covered
		} else {
			w.rows = sz.rows
		}
	}
	sz.cost, sz.patternRows = sz.rows*scanCost, sz.rows
	for position, s := range a.slots {
		if s.v != noVar && !slices.ContainsFunc(sz.distinct, func(d distinctCount) bool { return d.v == s.v }) {
			sz.distinct = append(sz.distinct, distinctCount{s.v, max(min(a.distinctAt(p, position, sz.rows), sz.rows), 1)})
		}
	}
	return sz
}

func (a *atom) distinctAt(p *planner, position int, rows float64) float64 {
	const pso, pos, spo, ops = 0, 1, 2, 3
	switch pred := a.slots[predicate].id; {
	case position == graphName:
		return float64(len(p.dataset.named))
	case rows <= 1:
		return rows
	case position == predicate:
		return p.distinctAfter(a.ways[pso].permutation, batch.Unbound)
	case a.slots[subject].isConstant() || a.slots[object].isConstant():
		return rows
	case pred != batch.Unbound:
		return p.distinctAfter(a.ways[[...]int{subject: pso, object: pos}[position]].permutation, pred)
	default:
		return p.distinctAfter(a.ways[[...]int{subject: spo, object: ops}[position]].permutation, batch.Unbound)
	}
}

// columns names the columns of a way after its prefix, of which the first keyWidth are looked up. A column
// that must equal something else gets a variable of its own, and check appends the steps that see to it.
func (a *atom) columns(p *planner, w *way, keyWidth int, taken variables) (access exec.Access, check func(s *stream)) {
	access = w.access()
	for i, position := range w.columns[len(w.prefix):] {
		v := a.slots[position].v
		if i >= keyWidth && (v == noVar || taken.Has(v) || slices.Contains(access.Vars, v)) {
			v = p.fresh()
		}
		access.Vars = append(access.Vars, v)
	}
	return access, func(s *stream) {
		s.bind(exec.VarsOf(access.Vars[keyWidth:]...), exec.VarsOf(access.Vars...))
		for i, position := range w.columns[len(w.prefix):] {
			switch own, v := a.slots[position], access.Vars[i]; {
			case own.isConstant():
				s.within(v, only(own.id))
			case v != own.v:
				s.unify(own.v, v)
			}
		}
		if name := a.slots[graphName]; name.v != noVar && p.dataset.restricted {
			s.within(name.v, only(p.dataset.named...))
		} else if name == p.dataset.defaultGraph.name && w.unstored == 0 { // A rule's changes need not be in the graph.
			s.nodes = s.nodes.With(a.slots[subject].v, a.slots[object].v)
		}
	}
}

// scan starts a stream at the atom's rows. Unless nil, ranges restrict the way's leading variable.
func (a *atom) scan(p *planner, w *way, ranges []batch.Range) *stream {
	access, check := a.columns(p, w, 0, nil)
	rows, sz := w.count(), p.sizeOf(a)
	if ranges != nil {
		rows = w.countIn(ranges)
	}
	s := newStream(&exec.Scan{Access: access, Ranges: ranges}, rows, rows*scanCost)
	check(s)
	s.rows = min(s.rows, sz.rows)
	s.learnFrom(a, sz)
	if s.sortedBy = a.leading(w); s.sortedBy != noVar {
		s.distinct[s.sortedBy] = max(s.distinct[s.sortedBy]*rows/max(w.count(), 1), 1)
		// Few values would make few morsels.
		if s.distinct[s.sortedBy] >= 2*fewRows || p.method != exec.AutoJoin {
			s.clusteredBy = access.Vars[:1]
		} else if len(access.Vars) > 1 {
			s.clusteredBy = access.Vars[:2]
		}
	}
	return s
}

func (a *atom) start(p *planner, filters []*clause, g goal) *stream {
	return groupOf(a).start(p, filters, g)
}

func (a *atom) push(p *planner, s *stream, filters []*clause, g goal) {
	if p.splitOnUnbound(s, a, g, func(s *stream) { a.push(p, s, filters, g) }) {
		return
	}
	w, keyWidth := a.lookup(s.always.Has, s.sortedBy)
	if keyWidth == 0 {
		p.hashJoin(s, a.start(p, filters, g.inner().reading(s.binds)), g)
		return
	}
	step, cost, check := a.indexJoin(p, s, w, keyWidth, g)
	sz := p.sizeOf(a)
	rows := joinedRows(s, sz, a.binds)
	// Rows that have been to other nodes are no longer together, and groups are not worth keeping them here.
	if _, moves := exec.TravelCost(s.rows, w.count(), typicalNodes); p.nodes != nil && moves && !s.clustersWithin(exec.VarsOf(step.Vars[0])) && rows < 2*s.rows {
		s.clusteredBy = nil
	}
	s.add(step, (cost+rows*emitCost)/max(s.rows, 1), rows, g)
	check(s)
	s.learnFrom(a, sz)
	p.lowerClauses(s, filters, g)
}

// indexJoin returns the step that looks the atom up for the rows of s, its cost, and what must follow it.
func (a *atom) indexJoin(p *planner, s *stream, w *way, keyWidth int, g goal) (*exec.IndexJoin, float64, func(*stream)) {
	access, check := a.columns(p, w, keyWidth, s.binds)
	step := &exec.IndexJoin{Access: access, KeyWidth: keyWidth, PatternRows: int(w.count()), Merges: a.leading(w) == s.sortedBy}
	for _, v := range access.Vars[keyWidth:] {
		step.Binds = append(step.Binds, exec.Binding{From: v, To: v})
	}
	cost, builds := lookupCost(s.rows, w.count(), float64(keyWidth), step.Merges)
	step.Builds = builds && !g.hurried
	return step, cost, check
}
