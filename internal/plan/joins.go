package plan

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
)

// maxSplits bounds splitOnUnbound, which in nested patterns could otherwise double the plan at each level.
const maxSplits = 256

// splitOnUnbound handles a join whose only shared variables may be unbound in s, and so cannot be keys. It
// parts the rows by whether they bind one, and lowers the join for each kind. It reports whether it did.
func (p *planner) splitOnUnbound(s *stream, r relation, g goal, lower func(s *stream)) bool {
	always := r.facts().always
	loose := always.Intersect(s.binds).Minus(s.always).List()
	if len(loose) == 0 || always.Without(graphVariable(r)).Meets(s.always) || p.splits >= maxSplits ||
		r.facts().volatile || r.facts().sliced {
		return false
	}
	p.splits++
	s.split(loose[0], g, lower, lower)
	return true
}

// graphVariable returns the variable of a pattern's graph, which is too weak a key to be the only one.
func graphVariable(r relation) variable {
	switch r := r.(type) {
	case *atom:
		return r.slots[graphName].v
	case *closure:
		return r.in.name.v
	}
	return noVar
}

// hashJoin joins s with a stream that was evaluated by itself.
func (p *planner) hashJoin(s, build *stream, g goal) {
	if !p.joinLoosely(s, build, g) {
		p.joinOnKeys(s, build, s.always.Intersect(build.always).List(), g)
	}
}

// joinOnKeys is hashJoin with given keys, which match where their IDs are equal.
func (p *planner) joinOnKeys(s, build *stream, keys []variable, g goal) {
	step := &exec.HashJoin{Keys: keys}
	for _, key := range step.Keys {
		step.ProbeValues = append(step.ProbeValues, s.distinctOf(key))
	}
	sz := size{rows: build.rows}
	for _, v := range build.binds.List() {
		sz.distinct = append(sz.distinct, distinctCount{v, build.distinctOf(v)})
	}
	rows := joinedRows(s, sz, build.binds)
	build.expect(buildCost, goal{})
	step.Build = build.pipeline()
	check := p.bindJoined(&step.Joining, s, build.binds.Without(step.Keys...), build.always)
	s.add(step, probeCost+rows*emitCost/max(s.rows, 1), rows, g)
	s.cost, s.sourceCost = s.cost+build.cost, s.sourceCost+build.cost
	check()
	s.nodes, s.shuffled = s.nodes.Union(build.nodes), s.shuffled || build.shuffled
	s.learn(sz)
}

// bindJoined sets a join's bindings. Those that the stream may have too come under another name, and
// check, called after the join is added, compares the two.
func (p *planner) bindJoined(step *exec.Joining, s *stream, binds, always variables) (check func()) {
	for _, v := range binds.List() {
		binding := exec.Binding{From: v, To: v}
		if s.binds.Has(v) {
			binding.To = p.fresh()
		}
		step.Binds = append(step.Binds, binding)
	}
	return func() {
		for _, b := range step.Binds {
			if b.To != b.From {
				s.unify(b.From, b.To)
			}
		}
		s.bind(binds, always)
	}
}

// joinIndependent evaluates a relation by itself, and joins s with it.
func (p *planner) joinIndependent(s *stream, r relation, filters []*clause, g goal) {
	if v, ok := r.(*values); ok && v.rows == 1 {
		v.assign(s)
		p.lowerClauses(s, filters, g)
	} else if !p.splitOnUnbound(s, r, g, func(s *stream) { p.joinIndependent(s, r, filters, g) }) {
		p.hashJoin(s, r.start(p, filters, g.inner().reading(s.binds)), g)
	}
}

func (v *values) measure(*planner) size { return size{rows: float64(v.rows), cost: float64(v.rows)} }

func (v *values) start(p *planner, filters []*clause, g goal) *stream {
	s := newStream(&exec.Values{Vars: v.vars, Cols: v.cols, Count: v.rows}, float64(v.rows), 0)
	s.bind(v.binds, v.always)
	p.lowerClauses(s, filters, g)
	return s
}

// assign joins s with a single row.
func (v *values) assign(s *stream) {
	for i, target := range v.vars {
		id := v.cols[i][0]
		if id == batch.Unbound {
			continue
		}
		if s.binds.Has(target) {
			s.within(target, only(batch.Unbound, id))
		}
		s.set(target, id)
	}
}

func (u *union) measure(p *planner) size {
	var sum size
	for _, part := range u.parts {
		sz := p.sizeOf(part)
		sum.rows, sum.cost = sum.rows+sz.rows, sum.cost+sz.cost
		sum.lookups, sum.patternRows = sum.lookups+sz.lookups, sum.patternRows+sz.patternRows
	}
	for _, v := range u.always.List() {
		d := distinctCount{v: v}
		for _, part := range u.parts {
			d.count += part.size.distinctOf(v)
		}
		sum.distinct = append(sum.distinct, d)
	}
	return sum
}

func (u *union) start(p *planner, filters []*clause, g goal) *stream {
	source, parts := new(exec.Union), make([]*stream, len(u.parts))
	var rows, cost float64
	g.groupedBy, g.groupKeys = nil, nil
	p.alternatives(len(parts), func(i int) {
		parts[i] = u.parts[i].start(p, filters, g)
		source.Parts = append(source.Parts, parts[i].pipeline())
		rows, cost = rows+parts[i].rows, cost+parts[i].cost
	})
	s := newStream(source, rows, cost)
	s.merge(parts)
	s.ordered = slices.ContainsFunc(parts, func(part *stream) bool { return part.ordered })
	if !slices.ContainsFunc(parts, func(part *stream) bool { return part.sortedBy != parts[0].sortedBy }) {
		s.sortedBy = parts[0].sortedBy
	}
	return s
}

func (u *union) push(p *planner, s *stream, filters []*clause, g goal) {
	p.forkEach(s, u.parts, g, func(branch *stream, part *group) { p.joinGroup(branch, part, filters, g) })
}

// forkEach sends the rows of s down a branch for each of some groups.
func (p *planner) forkEach(s *stream, parts []*group, g goal, lower func(branch *stream, part *group)) {
	branches := make([]*stream, len(parts))
	p.alternatives(len(parts), func(i int) {
		branches[i] = s.branch()
		lower(branches[i], parts[i])
	})
	s.fork(branches, g)
}

func (gr *group) start(p *planner, filters []*clause, g goal) *stream {
	s := unit()
	p.lowerGroup(s, gr, filters, g)
	return s
}

// push hides from the group the variables that it must not see, and compares them afterwards.
func (gr *group) push(p *planner, s *stream, filters []*clause, g goal) {
	hidden := gr.exposed.Intersect(s.binds).Minus(s.given).List()
	kept := make([]variable, len(hidden))
	for i, v := range hidden {
		kept[i] = p.fresh()
		s.alias(kept[i], v)
		s.set(v, batch.Unbound)
	}
	p.lowerGroup(s, gr, filters, g.reading(exec.VarsOf(hidden...)))
	for i, v := range hidden {
		s.unify(v, kept[i])
	}
}

// joinGroup joins s with a group, and then applies clauses that see the variables of both.
func (p *planner) joinGroup(s *stream, gr *group, after []*clause, g goal) {
	if !s.given.Covers(gr.exposed.Intersect(s.binds)) || gr.volatile && len(gr.clauses) > 0 {
		gr = groupOf(gr)
	}
	p.lowerGroup(s, gr, after, g)
}
