// Package equal reads groups of equal terms.
//
// Where rules make terms stand in for each other, as owl:sameAs does, each group has a leader, and the default
// graph stores only statements about leaders (Motik, Nenov, Piro and Horrocks, 2015). A stored statement stands for
// each that has members of those groups in the leaders' places, but for one with a blank node as its predicate.
//
// Members are IRIs and blank nodes. A group has at least two, and its leader is an IRI if any member is.
package equal

import (
	"iter"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
)

// The positions of a statement.
const (
	subject = iota
	predicate
	object
	graph
)

// Groups is the groups at one moment. A nil *Groups has none. It is safe for concurrent use, and it reads tables, so
// it runs under [batch.Guard].
type Groups struct {
	// ByMember has a row for each member, the leader too: the member, the predicate of equality, and the leader.
	// ByLeader has those rows turned round.
	ByMember, ByLeader index.View
	IsIRI              func(batch.ID) bool
}

// ends yields the last column of the rows that start with an ID.
func ends(view index.View, id batch.ID) iter.Seq[batch.ID] {
	return func(yield func(batch.ID) bool) {
		for link := range index.Prefixed(id).Rows(view, index.TripleWidth) {
			if !yield(link[object]) {
				return
			}
		}
	}
}

// Leader returns the term that is stored in the place of one.
func (g *Groups) Leader(id batch.ID) batch.ID {
	if g != nil && id != batch.Unbound && !id.IsInline() {
		for leader := range ends(g.ByMember, id) {
			return leader
		}
	}
	return id
}

// Leaders returns those of all groups, in order.
func (g *Groups) Leaders() []batch.ID {
	if g == nil {
		return nil
	}
	return index.Leading(g.ByLeader)
}

// Size returns how many terms a stored one stands for.
func (g *Groups) Size(leader batch.ID) int {
	if g == nil || leader.IsInline() {
		return 1
	}
	return max(index.Prefixed(leader).Count(g.ByLeader), 1)
}

// Members yields the terms that a stored one stands for.
func (g *Groups) Members(leader batch.ID) iter.Seq[batch.ID] {
	return func(yield func(batch.ID) bool) {
		alone := true
		if g != nil && !leader.IsInline() {
			for member := range ends(g.ByLeader, leader) {
				if alone = false; !yield(member) {
					return
				}
			}
		}
		if alone {
			yield(leader)
		}
	}
}

// Stored returns the statement, or the pattern with Unbound in it, that is stored in the place of one.
func (g *Groups) Stored(statement index.Key) index.Key {
	if g == nil || statement[graph] != batch.Unbound {
		return statement
	}
	for position, id := range statement[:graph] {
		if leader := g.Leader(id); leader != id && (position != predicate || g.IsIRI(id)) {
			statement[position] = leader
		}
	}
	return statement
}

// Expand yields the statements that a stored one stands for and that match a pattern, which it must be stored for.
func (g *Groups) Expand(stored, pattern index.Key) iter.Seq[index.Key] {
	choices := func(position int) iter.Seq[batch.ID] {
		if pattern[position] != batch.Unbound {
			return (*Groups)(nil).Members(pattern[position])
		}
		return g.Members(stored[position])
	}
	return func(yield func(index.Key) bool) {
		for s := range choices(subject) {
			for p := range choices(predicate) {
				if p != stored[predicate] && !g.IsIRI(p) {
					continue
				}
				for o := range choices(object) {
					if !yield(index.Key{s, p, o}) {
						return
					}
				}
			}
		}
	}
}

// Surplus returns how many more statements some stored ones stand for than they are.
func (g *Groups) Surplus(stored iter.Seq[index.Key]) (surplus int64) {
	type size struct{ others, otherIRIs int64 }
	sizes := map[batch.ID]size{}
	for link := range index.Prefixed().Rows(g.ByLeader, index.TripleWidth) {
		if link[subject] != link[object] {
			s := sizes[link[subject]]
			if s.others++; g.IsIRI(link[object]) {
				s.otherIRIs++
			}
			sizes[link[subject]] = s
		}
	}
	const most = 1 << 62
	for s := range stored {
		pairs, links := (1+sizes[s[subject]].others)*(1+sizes[s[object]].others), 1+sizes[s[predicate]].otherIRIs
		if pairs > (most-surplus)/links {
			return most
		}
		surplus += pairs*links - 1
	}
	return surplus
}

// Mentioning yields, once each, the statements that have any of some terms. Matching finds those of a pattern.
func Mentioning(terms []batch.ID, matching func(pattern index.Key) iter.Seq[index.Key]) iter.Seq[index.Key] {
	return func(yield func(index.Key) bool) {
		wanted := make(map[batch.ID]bool, len(terms))
		for _, id := range terms {
			wanted[id] = true
		}
		for position := range graph {
			for _, id := range terms {
				var pattern index.Key
				pattern[position] = id
				for s := range matching(pattern) {
					earlier := position > subject && wanted[s[subject]] || position > predicate && wanted[s[predicate]]
					if !earlier && !yield(s) {
						return
					}
				}
			}
		}
	}
}
