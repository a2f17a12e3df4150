package plan

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
)

// path returns the group that matches a property path. Only repetition needs an operator of its own.
func (p *planner) path(in graph, from slot, path *sparql.Path, to slot) *group {
	switch path.Op {
	case sparql.PathLink:
		return groupOf(p.triple(in, from, constant(p.intern(path.IRIs[0])), to))
	case sparql.PathNegated:
		link := p.fresh()
		args := []sparql.Expr{link}
		for _, iri := range path.IRIs {
			args = append(args, sparql.Const{Term: iri})
		}
		return groupOf(p.triple(in, from, varSlot(link), to)).apply(newFilter(call(sparql.OpNot, call(sparql.OpIn, args...))))
	case sparql.PathInverse:
		return p.path(in, to, path.Parts[0], from)
	case sparql.PathSequence:
		g := new(group)
		for i, part := range path.Parts {
			next := to
			if i < len(path.Parts)-1 {
				next = varSlot(p.fresh())
			}
			g, from = join(g, p.path(in, from, part, next)), next
		}
		return g
	case sparql.PathAlternative:
		parts := make([]*group, len(path.Parts))
		for i, part := range path.Parts {
			parts[i] = p.path(in, from, part, to)
		}
		return newUnion(parts)
	}

	// Repetitions directly inside one another are one repetition.
	whole, zero, repeats := path, false, false
	for ; path.Op >= sparql.PathZeroOrOne; path = path.Parts[0] {
		zero, repeats = zero || path.Op != sparql.PathOneOrMore, repeats || path.Op != sparql.PathZeroOrOne
	}
	from.v, _ = in.standIn(from.v)
	to.v, _ = in.standIn(to.v)
	if g := p.repeatAmongLeaders(in, from, whole, path, to, zero, repeats); g != nil {
		return g
	}
	return groupOf(p.newClosure(in, from, to, zero, repeats, func(from, to slot) *group { return p.path(in, from, path, to) }))
}

// closure is the pairs of nodes that a pattern links when it is taken repeatedly.
type closure struct {
	scope
	in   graph
	ends [2]slot
	// step links its variables in nodes, one for each end.
	step *group
	// link makes another such group.
	link          func(from, to slot) *group
	nodes         [2]variable
	zero, repeats bool
}

func (p *planner) newClosure(in graph, from, to slot, zero, repeats bool, step func(from, to slot) *group) *closure {
	c := &closure{
		scope: binding(from.v, to.v, in.name.v), in: in, ends: [2]slot{from, to},
		nodes: [2]variable{p.fresh(), p.fresh()}, zero: zero, repeats: repeats, link: step,
	}
	// A path of no steps matches a constant whether or not the graph has it, but a variable only if so.
	// Against a constant it matches just that, so a value from outside changes nothing.
	c.step = step(varSlot(c.nodes[0]), varSlot(c.nodes[1]))
	if zero && !from.isConstant() && !to.isConstant() || c.step.peeks.Meets(exec.VarsOf(c.nodes[:]...)) {
		c.peeks = exec.VarsOf(from.v, to.v)
	}
	return c
}

// pairs estimates how many pairs of nodes the closure links, and how many nodes each end is drawn from.
func (c *closure) pairs(p *planner) (pairs float64, nodes [2]float64) {
	const treeDepth, treeFanIn = 5, 1.5
	step := p.sizeOf(c.step)
	nodes = [2]float64{step.distinctOf(c.nodes[0]), step.distinctOf(c.nodes[1])}
	switch most := max(nodes[0], nodes[1]); {
	case !c.repeats:
		return step.rows, nodes
	case step.rows <= treeFanIn*most:
		return step.rows * min(treeDepth, math.Log2(2+min(nodes[0], nodes[1]))), nodes
	default:
		return max(step.rows, nodes[0]*nodes[1]/4), nodes
	}
}

// reach estimates how many nodes each of so many searches from one end finds.
func (c *closure) reach(p *planner, end int, searches float64) float64 {
	pairs, nodes := c.pairs(p)
	average := pairs / nodes[end]
	if c.repeats && nodes[1-end] > 1.5*nodes[end] {
		// People ask for what is under the large classes, not the average one. But few classes are large.
		return max(min(math.Sqrt(average*nodes[1-end]), pairs/max(searches, 1)), average) + 1
	}
	return average + 1
}

const reachCost = 40 // for each node that a search finds

func (c *closure) measure(p *planner) size {
	pairs, nodes := c.pairs(p)
	sz := size{rows: pairs + nodes[0], lookups: 8, patternRows: p.sizeOf(c.step).patternRows}
	end := c.startingEnd(p, nil)
	if end >= 0 {
		sz.rows = c.reach(p, end, 1)
	}
	if end < 0 && c.peeks.Has(c.ends[0].v) {
		everyNode := p.sizeOf(p.nodesOf(c.in, c.nodes[0]))
		sz.rows += everyNode.distinctOf(c.nodes[0])
	}
	if sz.cost = sz.rows * reachCost; c.ends[0].isConstant() && c.ends[1].isConstant() {
		sz.rows = 1
	}
	for i, e := range c.ends {
		if e.v != noVar && end < 0 {
			sz.distinct = append(sz.distinct, distinctCount{e.v, nodes[i]})
		}
	}
	return sz
}

// startingEnd returns the cheaper end to search from, of those that are bound or else constant, or -1.
func (c *closure) startingEnd(p *planner, bound []variable) int {
	known := [2]bool{slices.Contains(bound, c.ends[0].v), slices.Contains(bound, c.ends[1].v)}
	if !known[0] && !known[1] {
		known = [2]bool{c.ends[0].isConstant(), c.ends[1].isConstant()}
	}
	if known[0] && known[1] && c.reach(p, 1, 1) < c.reach(p, 0, 1) {
		return 1
	}
	return slices.Index(known[:], true)
}

func (c *closure) pushCost(p *planner, rows float64, bound []variable) float64 {
	if end := c.startingEnd(p, bound); end >= 0 {
		return min(rows*(c.reach(p, end, rows)*reachCost+exec.SeekCost), rows*c.linkCost(p, bound))
	}
	return rows * p.sizeOf(c).cost
}

// linkCost returns the cost of searching from both ends for a row, which is infinite unless both are known.
func (c *closure) linkCost(p *planner, bound []variable) float64 {
	const levelsCost = 10_000
	if !c.repeats || slices.ContainsFunc(c.ends[:], func(e slot) bool { return !e.isConstant() && !slices.Contains(bound, e.v) }) {
		return math.Inf(1)
	}
	return levelsCost + 4*math.Sqrt(min(c.reach(p, 0, 1), c.reach(p, 1, 1)))*reachCost
}

func (c *closure) start(p *planner, filters []*clause, g goal) *stream {
	s := unit()
	c.push(p, s, filters, g)
	return s
}

func (c *closure) push(p *planner, s *stream, filters []*clause, g goal) {
	if p.splitOnUnbound(s, c, g, func(s *stream) { c.push(p, s, filters, g) }) {
		return
	}
	bound := s.always.Intersect(c.binds).List()
	end := c.startingEnd(p, bound)
	between := !c.ends[0].isConstant() && !c.ends[1].isConstant() && !s.given.Meets(exec.VarsOf(c.ends[0].v, c.ends[1].v))
	mayStay := c.peeks.Has(c.ends[max(end, 0)].v)
	var from variable
	switch {
	case end < 0:
		end, from = 0, c.ends[0].v
		p.joinGroup(s, c.origins(p, mayStay), nil, g)
	case c.ends[end].isConstant():
		from = p.fresh()
		s.set(from, c.ends[end].id)
	default:
		from = c.ends[end].v
	}
	starts := []variable{from}
	if name := c.in.name.v; name != noVar {
		if starts = append(starts, name); !s.always.Has(name) {
			p.joinGroup(s, groupOf(p.graphNames(name)), nil, g)
		}
	}
	if known := s.nodes.Has(from) && c.in.name == p.dataset.defaultGraph.name; between && mayStay && !known {
		p.apply(s, exec.Semi, noVar, false, g, func(inner *stream) { p.joinGroup(inner, p.nodesOf(c.in, from), nil, goal{}) })
	}

	searching := min(s.rows, s.distinctOf(from)) * c.reach(p, end, s.rows) * reachCost
	if linking := c.linkCost(p, bound); s.rows*linking < searching || !math.IsInf(linking, 1) && p.method == exec.ForceIndex {
		c.lowerLink(p, s, end, starts, linking, g)
	} else {
		c.lowerSearch(p, s, end, starts, g)
	}
	p.lowerClauses(s, filters, g)
}

// lowerSearch joins s with all that can be reached from one end.
func (c *closure) lowerSearch(p *planner, s *stream, end int, starts []variable, g goal) {
	reach, other := c.reach(p, end, s.rows), c.ends[1-end]
	step := &exec.Closure{Starts: starts, Search: p.fresh(), Zero: c.zero, Repeats: c.repeats, Goal: other.id}
	step.Hop = c.lowerHop(p, end, step.Search, s.rows*reach)
	reached := other.v
	if reached == noVar || s.binds.Has(reached) {
		reached = p.fresh()
	}
	step.Binds = []exec.Binding{{From: step.Next, To: reached}}
	s.add(step, reach*reachCost, s.rows*reach, g)
	s.bind(exec.VarsOf(reached), exec.VarsOf(reached))
	if other.isConstant() {
		s.within(reached, only(other.id))
		s.rows /= reach
	} else if reached != other.v {
		s.unify(other.v, reached)
		s.rows /= reach
	}
}

// lowerLink keeps the rows of s whose two ends are linked.
func (c *closure) lowerLink(p *planner, s *stream, end int, starts []variable, rowCost float64, g goal) {
	step := &exec.Link{Ends: []variable{starts[0], c.ends[1-end].v}, Graph: c.in.name.v, Zero: c.zero}
	if other := c.ends[1-end]; other.isConstant() {
		step.Ends[1] = p.fresh()
		s.set(step.Ends[1], other.id)
	}
	rows := s.rows * rowCost / reachCost
	step.Hops = []exec.Hop{c.lowerHop(p, end, noVar, rows), c.lowerHop(p, 1-end, noVar, rows)}
	s.add(step, rowCost, s.rows, g)
}

// lowerHop returns the steps that lead from frontiers of so many rows in all to the next, and pass a variable on.
func (c *closure) lowerHop(p *planner, end int, passed variable, rows float64) exec.Hop {
	hop := exec.Hop{Node: c.nodes[end], Next: c.nodes[1-end]}
	known := exec.VarsOf(hop.Node, passed, c.in.name.v)
	s := &stream{
		binds: known, always: known, given: exec.VarsOf(hop.Node), rows: max(rows, 1),
		distinct: make(map[variable]float64), sortedBy: noVar,
	}
	p.joinGroup(s, c.step, nil, goal{vars: exec.VarsOf(hop.Next), ordered: true})
	hop.Steps, hop.Cost = s.steps, s.cost/max(rows, 1)
	return hop
}

// origins returns the group that binds the first end to each node from which the closure leads anywhere.
func (c *closure) origins(p *planner, everyNode bool) *group {
	v := c.ends[0].v
	if everyNode {
		return distinctOver(p.nodesOf(c.in, v), v, c.in.name.v)
	}
	return distinctOver(c.link(varSlot(v), varSlot(p.fresh())), v, c.in.name.v)
}

// nodesOf returns the group that binds v to each subject and object of a graph, perhaps many times.
func (p *planner) nodesOf(in graph, v variable) *group {
	return newUnion([]*group{
		groupOf(p.triple(in, varSlot(v), varSlot(p.fresh()), varSlot(p.fresh()))),
		groupOf(p.triple(in, varSlot(p.fresh()), varSlot(p.fresh()), varSlot(v))),
	})
}
