package rules

import (
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/sparql"
)

// effect is the solutions of a node that some changes to lower strata bear on.
type effect struct {
	node    int
	variant *variant
	changes []*run
	// Only a negative read can gain a solution from a statement that is gone, or lose one to a new statement.
	loses, gains bool
}

// effects returns those on the stratum's nodes.
func (m *maintenance) effects(gone, come set) (effects []effect) {
	states := []*state{m.old, m.now()}
	for i, changes := range []set{gone, come} {
		for u, runs := range m.net.reading(changes) {
			if n := m.net.nodes[u.node]; m.net.ranks[u.node].stratum == m.stratum {
				read, v := n.reads[u.at], n.affected(u.at)
				if g := read.grouping; v.delta == nil && g != nil && !g.keys.IsEmpty() {
					v = m.regrouped(n, g, states[i], runs)
				}
				effects = append(effects, effect{u.node, v, runs, i == 0 || read.negative, i == 1 || read.negative})
			}
		}
	}
	return effects
}

// regrouped returns the variant for the groups that some statements are part of, in a state that has them.
func (m *maintenance) regrouped(n *node, g *grouping, on *state, changes []*run) *variant {
	const mostGroups = 1 << 12
	inner, groups := m.newNode(n.with(g.in, n.query.Vars)), &sparql.Values{Vars: g.keys.List()}
	rows, all := m.solutions(inner, inner.affected(g.read).showing(groups.Vars), on, changes, mostGroups)
	if !all {
		return n.whole()
	}
	groups.Rows = m.termRows(rows, on)
	return n.restricted(groups)
}

// gained returns what the nodes make now of the solutions that they may have gained, but for the known statements.
func (m *maintenance) gained(effects []effect, known *state, onlySettled bool) set {
	into, now := m.newCollector(known), m.now()
	for _, e := range effects {
		if e.gains && (!onlySettled || m.net.ranks[e.node].settled) {
			m.fire(m.net.nodes[e.node], e.variant, now, e.changes, into, nil)
		}
	}
	return into.finish()
}

// lost returns what the nodes made of the solutions that they may have lost. It leaves out what is asserted, and what
// a settled node makes again, since that cannot rest on anything in doubt.
func (m *maintenance) lost(effects []effect) []index.Key {
	safe := &state{snapshot: m.asserted.snapshot, derived: map[relation][]*run{}}
	for rel, r := range m.gained(effects, nil, true) {
		safe.derived[rel] = []*run{r}
	}
	return m.inDoubt(safe, func(into *collector) {
		for _, e := range effects {
			if e.loses {
				m.fire(m.net.nodes[e.node], e.variant, m.old, e.changes, into, nil)
			}
		}
	})
}
