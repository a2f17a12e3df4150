package rules

import (
	"iter"
	"math"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/equal"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/rdf"
)

// leaders is how an engine finds the terms that are stored in the place of others.
type leaders struct {
	of       func(batch.ID) batch.ID // safe for concurrent use
	snapshot *store.Snapshot
}

// equality returns the stored predicate of equality, or Unbound if the rules have none.
func (e *engine) equality() batch.ID {
	id := e.id(e.program.equality)
	if e.leaders != nil {
		return e.leaders.of(id)
	}
	return id
}

// stored returns an atom with leaders for its terms.
func (e *engine) stored(a atom) atom {
	for position, n := range a[:graph] {
		if e.leaders == nil || n.Term.IsZero() || position == predicate && n.Term.Kind() != rdf.KindIRI {
			continue
		}
		if leader := e.leaders.of(e.id(n.Term)); leader != e.id(n.Term) {
			a[position].Term = termOf(e.terms(e.leaders.snapshot), leader)
		}
	}
	return a
}

// onLeaders returns a rule whose reads and heads say what it reads and makes of the stored statements.
func (e *engine) onLeaders(r *rule) *rule {
	if e.leaders == nil {
		return r
	}
	next := *r
	next.reads, next.heads = slices.Clone(r.reads), slices.Clone(r.heads)
	for i, read := range r.reads {
		if !read.named() {
			next.reads[i].atom = e.stored(read.atom)
		}
	}
	for i, h := range r.heads {
		if !h.made().named() {
			next.heads[i].atom = e.stored(h.atom)
		}
	}
	return &next
}

// rewrite returns statements of the default graph with leaders for their terms. It may use spare.
func (l *leaders) rewrite(rows index.Rows, spare *[graph][]batch.ID) index.Rows {
	if l == nil || rows.N == 0 || rows.At(0)[graph] != batch.Unbound {
		return rows
	}
	for position, col := range rows.Cols[:graph] {
		if col == nil {
			rows.Fixed[position] = l.of(rows.Fixed[position])
			continue
		}
		spare[position] = spare[position][:0]
		for _, id := range col {
			spare[position] = append(spare[position], l.of(id))
		}
		rows.Cols[position] = spare[position]
	}
	return rows
}

// merger is what some equalities between leaders do to the groups.
type merger struct {
	// involved are the leaders of the groups that merge, of which only the winners lead any afterwards.
	involved, winners, losers []batch.ID
	// gone and come are rows of [equal.Groups.ByMember].
	gone, come []index.Key
}

// unite works that out. The largest group keeps its leader, so that a term seldom gets another.
func (e *engine) unite(on *state, equalities iter.Seq[index.Key]) (m merger) {
	e.renew(on.snapshot)
	var from, to []int32
	numbers := map[batch.ID]int32{}
	number := func(id batch.ID) int32 {
		n, known := numbers[id]
		if !known {
			n, m.involved = int32(len(m.involved)), append(m.involved, id)
			numbers[id] = n
		}
		return n
	}
	for s := range equalities {
		if s[subject] != s[object] && on.snapshot.IsResource(s[object]) {
			a, b := number(s[subject]), number(s[object])
			from, to = append(from, a, b), append(to, b, a)
		}
	}
	component, count := newDigraph(len(m.involved), from, to).components()
	type candidate struct {
		id   batch.ID
		rank int
	}
	winners, sizes := make([]candidate, count), make([]int, len(m.involved))
	for i, id := range m.involved {
		sizes[i] = on.groups.Size(id)
		c := candidate{id, sizes[i]}
		if on.snapshot.IsIRI(id) {
			c.rank += math.MaxInt / 2
		}
		if best := &winners[component[i]]; c.rank > best.rank || c.rank == best.rank && id < best.id {
			*best = c
		}
	}
	link := e.id(e.program.equality)
	for i, id := range m.involved {
		winner := winners[component[i]].id
		if id != winner {
			m.losers = append(m.losers, id)
		} else {
			m.winners = append(m.winners, id)
		}
		if sizes[i] == 1 {
			m.come = append(m.come, index.Key{id, link, winner})
		} else if id != winner {
			for member := range on.groups.Members(id) {
				m.gone, m.come = append(m.gone, index.Key{member, link, id}), append(m.come, index.Key{member, link, winner})
			}
		}
	}
	return m
}

// assertedFor returns an asserted statement, if there is one, that a stored one of the default graph stands for.
// If the default graph is the union of all, it may be in any graph.
func assertedFor(stored index.Key, groups *equal.Groups, asserted *state) (statement index.Key, found bool) {
	pattern, narrowest, fewest := stored, -1, 0
	for position, id := range stored[:graph] {
		if size := groups.Size(id); size > 1 {
			if pattern[position] = batch.Unbound; narrowest < 0 || position == object && (narrowest == predicate || size < fewest) {
				narrowest, fewest = position, size
			}
		}
	}
	search := func(m match) bool {
		for statement = range asserted.statements(m) {
			if groups.Stored(index.Key{statement[subject], statement[predicate], statement[object]}) == stored {
				return true
			}
		}
		return false
	}
	for _, m := range asserted.defaultGraph(pattern) {
		if order, span := m.lookup(); narrowest < 0 || span.Count(asserted.snapshot.View(order)) <= fewest {
			if search(m) {
				return statement, true
			}
			continue
		}
		for m.ids[narrowest] = range groups.Members(stored[narrowest]) {
			if search(m) {
				return statement, true
			}
		}
	}
	return statement, false
}
