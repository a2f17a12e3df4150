package rules

import (
	"container/heap"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
)

// goal is a statement to prove.
type goal struct {
	statement index.Key
	proved    bool
	by        *step   // nil if it is asserted
	neededBy  []*step // while it is not proved
	// cost is how unpromising the best way from the root to it is, and effort how many solutions to ask a rule for.
	cost, effort int
	// due is the least cost at which it is explored again.
	due int
	// linked says that it has been given a step along a shortest way, and substituted some from equal terms.
	explored, linked, substituted bool
}

// step is a solution of a rule, or with no rule the way from a named graph into the union of all.
type step struct {
	node       *node
	solution   solution
	conclusion *goal
	premises   []*goal
	open       int // premises that are not proved
}

// What following a step costs, by how many premises it leaves to prove, and what asking for more solutions does.
const (
	linearCost, branchingCost, retryCost = 1, 1 << 10, 1 << 16
	firstEffort                          = 1 << 12
	stepBytes                            = 400
)

func (p *prover) prove(statement index.Key) *Proof {
	for _, p.bare = range []bool{false, true} {
		p.goals, p.queue = map[index.Key]*goal{}, nil
		root := p.goal(statement)
		heap.Push(&p.queue, queued{root, 0})
		for !root.proved && len(p.queue) > 0 {
			if next := heap.Pop(&p.queue).(queued); !next.proved && !next.explored && next.cost >= next.due {
				p.explore(next.goal)
			}
		}
		if root.proved {
			return p.tree(root, map[*goal]bool{}, 0)
		}
	}
	batch.Abort(errNoProof)
	return nil
}

func (p *prover) goal(statement index.Key) *goal {
	g := p.goals[statement]
	if g == nil {
		g = &goal{statement: statement, proved: p.asserted.snapshot.Has(statement), cost: -1, effort: firstEffort}
		p.goals[statement] = g
	}
	return g
}

// inSomeGraph returns the statements of named graphs that put one into a default graph that is their union.
func (p *prover) inSomeGraph(statement index.Key) []index.Key {
	if statement[graph] != batch.Unbound || !p.all.snapshot.UnionDefaultGraph() {
		return nil
	}
	return slices.Collect(p.all.statements(match{statement, true}))
}

// explaining is making with the variables that a proof needs.
func (n *node) explaining(head int) *variant {
	return n.variant(1+len(n.reads)+head, func() *variant {
		v := n.rule.making(head).showing(n.shownVariables())
		v.ownChanges = true
		return v
	})
}

// explore finds the steps that conclude a goal, first those from asserted statements.
func (p *prover) explore(g *goal) {
	g.explored = true
	for _, quad := range p.inSomeGraph(g.statement) {
		p.add(&step{conclusion: g}, []index.Key{quad})
	}
	if p.net == nil {
		p.prepare()
	}
	rel := relation{g.statement[predicate], g.statement[graph] != batch.Unbound}
	makers := slices.DeleteFunc(slices.Concat(p.net.makers[rel], p.net.makers[relation{named: rel.named}]), func(u use) bool {
		return !p.net.nodes[u.node].makes[u.at].admits(g.statement)
	})
	wanted := []*run{p.setOf([]index.Key{g.statement})[rel]}
	try := func(u use, on *state, most int) (all bool) {
		n := p.net.nodes[u.node]
		v := n.explaining(u.at)
		rows, all := p.solutions(n, v, on, wanted, most)
		for _, row := range rows {
			if s := (solution{v.query.Columns, row}); !g.proved {
				p.add(&step{node: n, solution: s, conclusion: g}, p.premises(n, s))
			}
		}
		return all
	}
	for _, u := range makers {
		if !g.proved && p.net.nodes[u.node].monotone {
			try(u, p.asserted, 1)
		}
	}
	if !g.proved && !g.linked && slices.ContainsFunc(makers, func(u use) bool { return p.link(g, p.net.nodes[u.node]) }) {
		return
	}
	if !g.proved && !g.substituted && p.isEquality(g.statement) {
		// The rules of the equality itself have a step for each member of the group.
		for _, u := range makers {
			if n := p.net.nodes[u.node]; !g.proved && !n.substitutes && n.chain == nil {
				try(u, p.all, fewChanges)
			}
		}
		g.substituted = true
		p.postpone(g, g.cost)
		return
	}
	if !g.proved && !g.substituted && p.substitute(g) {
		return
	}
	for _, u := range makers {
		if !g.proved && !try(u, p.all, g.effort) {
			g.explored = false
		}
	}
	if !g.explored {
		g.effort *= 16
		p.postpone(g, g.cost)
	}
}

// postpone leaves more of a goal's steps until the others of about a cost have been tried.
func (p *prover) postpone(g *goal, cost int) {
	g.explored, g.due = false, cost+retryCost
	heap.Push(&p.queue, queued{g, g.due})
}

// link adds the steps that lead to a goal along a shortest way, if the node makes its predicate transitive. Among all
// the ways to split the goal in two, the search would not find those before it had tried most others.
func (p *prover) link(g *goal, n *node) bool {
	if n.chain == nil || n.chain.made != n.chain.step || !n.possible(p.all, nil, index.Key{}) {
		return false
	}
	made, end := g.statement[predicate], g.statement[object]
	way := p.wayTo(g.statement)
	var ground []index.Key
	for i, read := range n.reads {
		if read.ground() {
			ground = append(ground, n.matches[i].ids)
		}
	}
	for _, edge := range way[:max(len(way)-1, 0)] {
		whole, rest := p.goal(index.Key{edge[subject], made, end}), p.goal(index.Key{edge[object], made, end})
		whole.linked = true
		if p.postpone(whole, g.cost); edge != way[len(way)-2] {
			rest.cost = max(g.cost, 0) // That keeps it from being explored before its edges are.
		}
		p.add(&step{node: n, conclusion: whole}, append(slices.Clip(ground), index.Key{edge[subject], made, edge[object]}, rest.statement))
	}
	return len(way) > 1
}

func (p *prover) add(s *step, premises []index.Key) {
	p.budget.MustCharge(stepBytes)
	for _, statement := range premises {
		g := p.goal(statement)
		if slices.Contains(s.premises, g) {
			continue
		}
		if s.premises = append(s.premises, g); !g.proved {
			s.open, g.neededBy = s.open+1, append(g.neededBy, s)
		}
	}
	cost := max(s.conclusion.cost, 0) + linearCost + (s.open-1)*branchingCost
	for _, g := range s.premises {
		if !g.proved && (g.cost < 0 || cost < g.cost) {
			g.cost = cost
			heap.Push(&p.queue, queued{g, cost})
		}
	}
	for done := []*step{s}; len(done) > 0; done = done[1:] {
		if g := done[0].conclusion; done[0].open == 0 && !g.proved {
			g.proved, g.by = true, done[0]
			for _, waiting := range g.neededBy {
				waiting.open--
			}
			done = append(done, g.neededBy...)
		}
	}
}

type queued struct {
	*goal
	cost int
}

// goals implements [heap.Interface].
type goals []queued

func (q goals) Len() int           { return len(q) }
func (q goals) Less(i, j int) bool { return q[i].cost < q[j].cost }
func (q goals) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *goals) Push(g any)        { *q = append(*q, g.(queued)) }

func (q *goals) Pop() (g any) {
	g, *q = (*q)[len(*q)-1], (*q)[:len(*q)-1]
	return g
}
