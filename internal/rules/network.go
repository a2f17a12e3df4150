package rules

import (
	"maps"
	"slices"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/rdf"
)

// network is a program's rules as they apply to one schema. It is immutable, but for the variants that its
// nodes build on demand.
type network struct {
	nodes  []*node
	ranks  []rank // by node
	strata int

	// readers and makers are by relation. Those of any predicate are under Unbound.
	readers, makers map[relation][]use
	// axioms are the statements that rules make out of nothing.
	axioms map[index.Key]bool

	// constants are the terms of the nodes' and the templates' atoms.
	constants map[batch.ID]bool
	telling   func() map[place]bool

	templates []watched
	instances map[instanceKey]bool
}

// use is a read or a head of a node.
type use struct{ node, at int }

// watched is a rule that reads the schema, and the statements that may give it further instances.
type watched struct {
	*rule
	matches []match
}

type instanceKey struct {
	rule   *rule  // of the program, which has one for each branch of a UNION
	length int    // of its list
	values string // empty for the rule itself, which stands in for too many instances
}

// How many instances one rule may have. Each needs plans of its own, and so many are worth that only if the
// rule has a negative part, whose stratum depends on them.
const (
	mostInstances           = 1000
	mostInstancesToStratify = 1_000_000
)

// newNetwork returns the network of some rules for a state's schema.
func (e *engine) newNetwork(rules []*rule, on *state) *network {
	net := new(network)
	var plain []*rule
	for _, r := range rules {
		if r.readsSchema() {
			net.templates = append(net.templates, e.watch(r))
		} else {
			plain = append(plain, r)
		}
	}
	return e.specialize(e.extend(net, plain), net.templates, on)
}

func (e *engine) watch(r *rule) watched {
	w := watched{rule: r}
	guard, _ := r.guard()
	for _, read := range readsOf(join(guard...)) {
		w.matches = append(w.matches, e.match(e.stored(read.atom)))
	}
	if r.block() != nil {
		for _, link := range []rdf.Term{rdfFirst, rdfRest} {
			w.matches = append(w.matches, e.match(e.stored(atom{anything, {Term: link}, anything, defaultGraph})))
		}
	}
	return w
}

// renewed returns the network with the leaders that there are now, after some terms have ceased to be any.
func (e *engine) renewed(net *network, losers []batch.ID) *network {
	if !slices.ContainsFunc(losers, func(id batch.ID) bool { return net.constants[id] }) {
		return net
	}
	next, rules := &network{instances: net.instances}, make([]*rule, len(net.nodes))
	for _, w := range net.templates {
		next.templates = append(next.templates, e.watch(w.rule))
	}
	for i, n := range net.nodes {
		rules[i] = n.rule
	}
	return e.extend(next, rules)
}

// awakened returns the templates that some statements may give further instances.
func (net *network) awakened(added set) (templates []watched) {
	for _, w := range net.templates {
		if slices.ContainsFunc(w.matches, func(m match) bool {
			r := added[m.relation()]
			return r != nil && r.has(m) || m.ids[predicate] == batch.Unbound && len(added) > 0
		}) {
			templates = append(templates, w)
		}
	}
	return templates
}

// specialize returns the network with the instances that some templates have in a state, after its own nodes.
func (e *engine) specialize(net *network, templates []watched, on *state) *network {
	var rules []*rule
	added := map[instanceKey]bool{}
	for _, w := range templates {
		most := mostInstances
		if !w.monotone {
			most = mostInstancesToStratify
		}
		for length, r := range e.forLists(w.rule, on) {
			whole := instanceKey{rule: w.rule, length: length}
			if net.instances[whole] || added[whole] {
				continue
			}
			t := r.template()
			solutions, all := e.distinct(t.guard, t.vars, on, most)
			if all {
				rules = append(rules, e.instances(t, net.lacking(whole, solutions, added), on)...)
				continue
			}
			asWritten := *r
			if r.monotone && !e.program.monotone {
				asWritten.wide = &wide{whole: r, instance: whole}
			}
			rules, added[whole] = append(rules, &asWritten), true
		}
	}
	if len(rules) > 0 {
		net = e.extendBy(net, rules, added)
	}
	return e.separateLate(net, on)
}

// lacking returns the solutions of a rule's guard that the network has no instance for, and notes them as added.
func (net *network) lacking(key instanceKey, solutions [][]batch.ID, added map[instanceKey]bool) [][]batch.ID {
	return slices.DeleteFunc(solutions, func(ids []batch.ID) bool {
		if key.values = keyOf(ids); !net.instances[key] {
			added[key] = true
		}
		return net.instances[key]
	})
}

// extendBy is extend for instances.
func (e *engine) extendBy(net *network, rules []*rule, added map[instanceKey]bool) *network {
	next := e.extend(net, rules)
	maps.Copy(added, net.instances)
	next.instances = added
	return next
}

// instances returns those of a template for some solutions of its guard.
func (e *engine) instances(t *template, solutions [][]batch.ID, on *state) (rules []*rule) {
	for _, values := range e.termRows(solutions, on) {
		rules = append(rules, t.instance(values))
	}
	return rules
}

// termRows returns the terms of some solutions.
func (e *engine) termRows(solutions [][]batch.ID, on *state) [][]rdf.Term {
	terms, rows := e.terms(on.snapshot), make([][]rdf.Term, len(solutions))
	for row, ids := range solutions {
		rows[row] = make([]rdf.Term, len(ids))
		for i, id := range ids {
			rows[row][i] = termOf(terms, id)
			e.ids[rows[row][i]] = id
		}
	}
	return rows
}

// grow is specialize for a schema that has changed, and so may have to be refused.
func (e *engine) grow(net *network, templates []watched, on *state) *network {
	if len(templates) > 0 {
		net = e.specialize(net, templates, on)
		e.checkTermination(net, on)
	}
	return net
}

// extend returns the network with further nodes.
func (e *engine) extend(net *network, rules []*rule) *network {
	next := &network{
		nodes: slices.Clip(net.nodes), templates: net.templates, instances: net.instances,
		readers: map[relation][]use{}, makers: map[relation][]use{}, axioms: map[index.Key]bool{},
	}
	for _, r := range rules {
		next.nodes = append(next.nodes, e.newNode(r))
	}
	rules = make([]*rule, len(next.nodes))
	for i, n := range next.nodes {
		rules[i] = n.rule
		for at, m := range n.matches {
			next.readers[m.relation()] = append(next.readers[m.relation()], use{i, at})
		}
		for at, h := range n.heads {
			m := n.made(at)
			next.makers[m.relation()] = append(next.makers[m.relation()], use{i, at})
			if h.ground() && len(n.reads) == 0 && n.plain() && h.atom[subject].Term.Kind() == rdf.KindIRI {
				next.axioms[m.ids] = true
			}
		}
	}
	if !e.program.equality.IsZero() {
		next.noteConstants()
		next.telling = sync.OnceValue(next.placesTelling)
	}
	next.ranks = stratify(rules)
	for _, r := range next.ranks {
		next.strata = max(next.strata, r.stratum+1)
	}
	return next
}

func (net *network) noteConstants() {
	net.constants = map[batch.ID]bool{}
	note := func(matches []match) {
		for _, m := range matches {
			for _, id := range m.ids[:graph] {
				net.constants[id] = true
			}
		}
	}
	for _, n := range net.nodes {
		note(n.matches)
		note(n.makes)
	}
	for _, w := range net.templates {
		note(w.matches)
	}
}

// reading returns the reads that some statements may match, with the runs that have those.
func (net *network) reading(changes set) map[use][]*run {
	return matching(net.readers, changes, func(u use) match { return net.nodes[u.node].matches[u.at] })
}

// making is reading for the heads.
func (net *network) making(changes set) map[use][]*run {
	return matching(net.makers, changes, func(u use) match { return net.nodes[u.node].made(u.at) })
}

func matching(uses map[relation][]use, changes set, matchOf func(use) match) map[use][]*run {
	found := map[use][]*run{}
	for rel, r := range changes {
		for _, some := range [][]use{uses[rel], uses[relation{named: rel.named}]} {
			for _, u := range some {
				if r.has(matchOf(u)) {
					found[u] = append(found[u], r)
				}
			}
		}
	}
	return found
}
