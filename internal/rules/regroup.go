package rules

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// A commit keeps the groups of equal terms as it does statements.
//
// A stored statement about a group may hold for one member only by way of the group, and the group only by way of
// that. So no such statement is ever taken for safe, and the doubt goes on through the rules. If it reaches the
// statement that a leader equals itself, the group is dissolved: all about it is taken out, and what is asserted of
// its members is put in again, from which they may merge anew.

// noteGroups makes the engine's leaders those of the transaction as it is.
func (m *maintenance) noteGroups() {
	now := m.now()
	if m.groups, m.leaders = now.groups, nil; m.groups != nil {
		m.leaders = &leaders{snapshot: now.snapshot, of: now.groups.Leader}
	}
}

// grouped reports whether a stored statement stands for others too.
func (m *maintenance) grouped(s index.Key) bool {
	return m.groups != nil && s[graph] == batch.Unbound && slices.ContainsFunc(s[:graph], func(id batch.ID) bool { return m.groups.Size(id) > 1 })
}

// inDoubt returns the statements that fill collects, but for those that a state has and that are about no group.
func (m *maintenance) inDoubt(safe *state, fill func(into *collector)) []index.Key {
	into := m.newCollector(safe)
	if m.groups != nil {
		into.known = nil
	}
	fill(into)
	return slices.DeleteFunc(slices.Collect(m.bounded(into.finish()).statements), func(s index.Key) bool {
		return into.known == nil && !m.grouped(s) && safe.has(match{s, s[graph] != batch.Unbound})
	})
}

// dissolving returns the leaders of the groups that are in doubt once some statements are gone.
func (m *maintenance) dissolving(gone []index.Key) (leaders []batch.ID) {
	if m.groups == nil {
		return nil
	}
	equality := m.equality()
	for _, s := range gone {
		if s == (index.Key{s[subject], equality, s[subject]}) && m.groups.Size(s[subject]) > 1 {
			if leaders = append(leaders, s[subject]); m.net.constants[s[subject]] {
				batch.Abort(errTooMuch)
			}
		}
	}
	return leaders
}

// about returns the statements of a state's default graph that have any of some terms, unless they are too many.
func (m *maintenance) about(terms []batch.ID, on *state) (statements []index.Key) {
	for _, where := range on.defaultGraph(index.Key{}) {
		for s := range on.mentioning(terms, where.named) {
			if s[graph] = batch.Unbound; int64(len(statements)) > m.mostDerivations {
				batch.Abort(errTooMuch)
			}
			statements = append(statements, s)
		}
	}
	return statements
}

func (m *maintenance) relink(gone, come []index.Key) {
	if m.changesLeft -= int64(len(gone) + len(come)); m.changesLeft < 0 {
		batch.Abort(errTooMuch)
	}
	for _, link := range gone {
		m.in.SetLink(link, false)
	}
	for _, link := range come {
		m.in.SetLink(link, true)
	}
	m.noteGroups()
}

// dissolve ends some groups, about which nothing is stored any more. It returns what holds of their members
// whatever the default graph has.
func (m *maintenance) dissolve(leaders []batch.ID, removed []index.Key) (statements []index.Key) {
	if len(leaders) == 0 {
		return nil
	}
	var members []batch.ID
	var links []index.Key
	for _, leader := range leaders {
		for member := range m.groups.Members(leader) {
			members, links = append(members, member), append(links, index.Key{member, m.id(m.program.equality), leader})
		}
	}
	m.relink(links, nil)
	now, values := m.now(), make([][]rdf.Term, len(members))
	terms, into := m.terms(now.snapshot), m.newCollector(nil)
	for i, member := range members {
		values[i] = []rdf.Term{termOf(terms, member)}
	}
	for u := range m.net.making(m.setOf(removed)) {
		n := m.net.nodes[u.node]
		for _, term := range n.heads[u.at].atom[:graph] {
			fromDefaultGraph := func(r read) bool { return r.joined && !r.named() && slices.Contains(r.atom[:], term) }
			if term.IsVar() && !n.made(u.at).named && !slices.ContainsFunc(n.reads, fromDefaultGraph) {
				m.fire(n, n.restricted(&sparql.Values{Vars: []sparql.Var{term.Var}, Rows: values}), now, nil, into, nil)
			}
		}
	}
	return slices.AppendSeq(m.about(members, m.asserted), m.bounded(into.finish()).statements)
}

// stillAsserted returns those of some stored statements that are about a group and stand for an asserted one.
func (m *maintenance) stillAsserted(statements []index.Key) []index.Key {
	return slices.DeleteFunc(slices.Clone(statements), func(s index.Key) bool {
		if batch.Must(m.ctx.Err()); !m.grouped(s) {
			return true
		}
		_, found := assertedFor(s, m.groups, m.asserted)
		return !found
	})
}

// store makes statements present, with leaders for their terms, and returns those that were not so before.
func (m *maintenance) store(statements []index.Key) []index.Key {
	return m.set(m.withLeaders(statements), true)
}

func (m *maintenance) withLeaders(statements []index.Key) []index.Key {
	if m.groups == nil {
		return statements
	}
	for i, s := range statements {
		statements[i] = m.groups.Stored(s)
	}
	slices.SortFunc(statements, index.Key.Compare)
	return slices.Compact(statements)
}

// equate merges the groups that some statements link, which have just been added. It returns those statements as
// they are stored then, with all that have gained a member.
func (m *maintenance) equate(added []index.Key) []index.Key {
	for !m.program.equality.IsZero() {
		equality := m.equality()
		equalities := slices.DeleteFunc(slices.Clone(added), func(s index.Key) bool { return s[predicate] != equality || s[graph] != batch.Unbound })
		if len(equalities) == 0 {
			break
		}
		now := m.now()
		merger := m.unite(now, slices.Values(equalities))
		if merger.involved == nil {
			break
		} else if m.net.strata > 1 {
			batch.Abort(errTooMuch)
		}
		net, lost := m.net, m.about(merger.losers, now)
		m.relink(merger.gone, merger.come)
		m.net, added = m.renewed(net, merger.losers), append(added, lost...)
		for _, winner := range merger.winners {
			if now.groups.Size(winner) > 1 && m.net == net {
				added = m.appendTelling(added, winner, now)
			} else {
				added = append(added, m.about([]batch.ID{winner}, now)...)
			}
		}
		m.store(m.set(lost, false))
		added = m.withLeaders(added)
	}
	return added
}

// appendTelling appends the statements about a group from which more may follow once it has further members. Most
// rules make the same of a group whatever its size, so that is seldom any.
func (m *maintenance) appendTelling(statements []index.Key, leader batch.ID, on *state) []index.Key {
	for where := range m.net.telling() {
		where.ids[where.position] = leader
		statements = slices.AppendSeq(statements, on.statements(match{ids: where.ids}))
	}
	return statements
}

// place is a position in the statements that have some other terms.
type place struct {
	ids      index.Key
	position int
}

// placesTelling returns the places in the default graph where the network may tell the members of a group apart.
func (net *network) placesTelling() map[place]bool {
	places := map[place]bool{}
	note := func(m match, alike func(position int) bool) {
		for position, id := range m.ids[:graph] {
			if id == batch.Unbound && !m.named && !alike(position) {
				places[place{m.ids, position}] = true
			}
		}
	}
	for _, w := range net.templates {
		for _, m := range w.matches {
			note(m, func(int) bool { return false })
		}
	}
	for _, n := range net.nodes {
		alike := plan.Alike(n.whole().query, n.whole().anyMember)
		for i, read := range n.reads {
			note(n.matches[i], func(position int) bool { return read.atom[position].IsVar() && alike.Has(read.atom[position].Var) })
		}
	}
	return places
}
