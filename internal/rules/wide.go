package rules

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// A rule that runs as written, for having too many instances, seems to read and make anything, which no strata allow.
// But only the instances that read what a later stratum makes are in a later one themselves. Those become nodes, and
// the rule stays in the first stratum for all the others.

// wide is what a rule was before it left some instances out, and how many those are.
type wide struct {
	whole    *rule
	instance instanceKey
	late     int
}

// separateLate returns the network with a node for each instance of a wide rule that is not in the first stratum.
func (e *engine) separateLate(net *network, on *state) *network {
	type pending struct {
		*template
		solutions [][]batch.ID
	}
	wides := map[int]pending{}
	for i, n := range net.nodes {
		if n.wide == nil || net.strata < 2 {
			continue
		}
		t := n.wide.whole.template()
		solutions, all := e.distinct(t.guard, t.vars, on, mostInstancesToStratify)
		if !all {
			refuse("with a negative part, the schema may give a rule at most 1,000,000 instances", n.origin)
		}
		wides[i] = pending{t, solutions}
	}
	for len(wides) > 0 {
		late, next := net.lateHeads(), *net
		var rules []*rule
		next.nodes = slices.Clone(net.nodes)
		added := map[instanceKey]bool{}
		for i, n := range net.nodes {
			w, ok := wides[i]
			if !ok {
				continue
			}
			solutions := slices.DeleteFunc(slices.Clone(w.solutions), func(ids []batch.ID) bool { return !e.readsAny(n, w.vars, ids, late) })
			if len(solutions) > n.wide.late {
				next.nodes[i] = e.newNode(n.wide.without(w.vars, e.termRows(solutions, on)))
			}
			rules = append(rules, e.instances(w.template, net.lacking(n.wide.instance, solutions, added), on)...)
		}
		if len(rules) == 0 && slices.Equal(next.nodes, net.nodes) {
			break
		}
		net = e.extendBy(&next, rules, added)
	}
	return net
}

func (w wide) without(vars []sparql.Var, rows [][]rdf.Term) *rule {
	r := w.whole.with(&sparql.Minus{Left: w.whole.query.Where, Right: &sparql.Values{Vars: vars, Rows: rows}}, w.whole.query.Vars)
	w.late, r.wide = len(rows), &w
	return r
}

// lateHeads returns the relations that the later strata add to, each with the objects that they give it.
func (net *network) lateHeads() map[relation]map[batch.ID]bool {
	late := map[relation]map[batch.ID]bool{}
	for i, n := range net.nodes {
		for at := 0; net.ranks[i].stratum > 0 && at < len(n.heads); at++ {
			m := n.made(at)
			if late[m.relation()] == nil {
				late[m.relation()] = map[batch.ID]bool{}
			}
			late[m.relation()][m.ids[object]] = true
		}
	}
	return late
}

// readsAny reports whether a node, with values for some variables, may read what some heads make.
func (e *engine) readsAny(n *node, vars []sparql.Var, values []batch.ID, heads map[relation]map[batch.ID]bool) bool {
	for i, read := range n.reads {
		m := n.matches[i]
		for position, term := range read.atom {
			if at := slices.Index(vars, term.Var); term.IsVar() && at >= 0 && read.joined {
				m.ids[position] = values[at]
			}
		}
		if e.leaders != nil && !m.named {
			m.ids = index.Key{predicate: e.leaders.of(m.ids[predicate]), object: e.leaders.of(m.ids[object])}
		}
		objects := heads[m.relation()]
		if m.ids[predicate] == batch.Unbound || heads[relation{named: m.named}] != nil ||
			objects != nil && (m.ids[object] == batch.Unbound || objects[batch.Unbound] || objects[m.ids[object]]) {
			return true
		}
	}
	return false
}
