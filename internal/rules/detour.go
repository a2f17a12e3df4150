package rules

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
)

// In a graph with cycles nearly every pair of a transitive closure has been derived by way of each step, so deleting
// one would put them all in doubt. But if asserted steps still lead from its start to its end, no pair needs it.

// bypassed reports whether a node is a chain that loses nothing by the loss of some steps.
func (m *maintenance) bypassed(n *node, lost *run) bool {
	if n.chain == nil || n.chain.made == n.chain.step || lost.predicate != m.id(n.chain.step) || lost.rows > fewChanges {
		return false
	}
	for step := range statementsOf(lost.pieces) {
		if m.grouped(step) || !m.leads(step) {
			return false
		}
	}
	return true
}

// stillLinked reports whether a chain makes a statement from asserted steps alone.
func (m *maintenance) stillLinked(s index.Key) bool {
	makers := m.net.makers[relation{s[predicate], s[graph] != batch.Unbound}]
	return slices.ContainsFunc(makers, func(u use) bool {
		n := m.net.nodes[u.node]
		if n.chain == nil || !n.groundAtomsHold(m.asserted) {
			return false
		}
		startsWithSteps := n.chain.made == n.chain.step || slices.ContainsFunc(makers, func(u use) bool {
			return m.net.nodes[u.node].copies() == n.chain.step && m.net.nodes[u.node].groundAtomsHold(m.asserted)
		})
		return startsWithSteps && m.leads(index.Key{s[subject], m.id(n.chain.step), s[object]})
	})
}

func (n *node) groundAtomsHold(on *state) bool {
	for i, read := range n.reads {
		if read.ground() && !on.has(n.matches[i]) {
			return false
		}
	}
	return true
}

// leads reports whether it finds asserted statements with a statement's predicate that lead from its subject to its
// object. It searches from both ends, and gives up after a few milliseconds' work.
func (m *maintenance) leads(s index.Key) bool {
	const mostSteps = 1 << 12
	ends := [2]int{subject, object}
	queues := [2][]batch.ID{{s[subject]}, {s[object]}}
	reached := [2]map[batch.ID]bool{{s[subject]: true}, {s[object]: true}}
	for steps := 0; len(queues[0]) > 0 && len(queues[1]) > 0; {
		side := 0
		if len(reached[1]) < len(reached[0]) {
			side = 1
		}
		from := match{ids: index.Key{predicate: s[predicate]}}
		from.ids[ends[side]], queues[side] = queues[side][0], queues[side][1:]
		for step := range m.asserted.statements(from) {
			next := step[ends[1-side]]
			if steps++; reached[1-side][next] || steps == mostSteps {
				return reached[1-side][next]
			}
			if !reached[side][next] {
				reached[side][next], queues[side] = true, append(queues[side], next)
			}
		}
	}
	return false
}
