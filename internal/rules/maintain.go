package rules

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/equal"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/store"
)

// maintenance updates a closure by deleting and rederiving (Gupta, Mumick and Subrahmanian, 1993), one stratum
// at a time:
//
//  1. Whatever was derived from a statement that is gone, or despite one that has changed, is taken out, and so
//     on from there. This reads the closure as it was. It stops at statements that are asserted, or that follow
//     from asserted ones in one step, which keeps it out of most of a hierarchy.
//  2. What was taken out, and follows in one step from what is left, is put back.
//  3. Whatever follows from the statements that are new or back is added, semi-naively.
//
// It gives up, with errTooMuch, where starting over is cheaper or the strata themselves may have changed.
type maintenance struct {
	*engine
	in       *store.Inference
	net      *network
	old      *state
	asserted *state // as they are now
	groups   *equal.Groups

	// changed has the statements that differ from the old closure, and whether they are present.
	changed     map[index.Key]bool
	changesLeft int64
	stratum     int
}

func (m *maintenance) run(touched []index.Key) {
	m.old, m.changed = m.now(), map[index.Key]bool{}
	if m.noteGroups(); m.net == nil {
		m.net = m.newNetwork(m.program.running, m.old)
	}
	m.asserted = &state{snapshot: m.old.snapshot.Asserted(), axioms: m.net.axioms}
	var suspects, added []index.Key
	for _, statement := range touched {
		statements := []index.Key{statement}
		if m.old.snapshot.UnionDefaultGraph() && statement[graph] != batch.Unbound {
			statements = append(statements, index.Key{statement[subject], statement[predicate], statement[object]})
		}
		for _, s := range statements {
			if m.asserted.snapshot.Has(s) || m.inSomeGraph(s) {
				added = append(added, s)
			} else {
				suspects = append(suspects, s)
			}
		}
	}
	suspects = m.withLeaders(suspects)
	for ; m.stratum < m.net.strata || m.stratum == 0; m.stratum++ {
		gone, come := m.changes()
		var effects []effect
		if m.stratum > 0 {
			effects = m.effects(gone, come)
			suspects, added = m.lost(effects), nil
		}
		removed, dissolved := m.overdelete(suspects)
		added = append(added, m.dissolve(dissolved, removed)...)
		added = m.store(append(added, m.stillAsserted(removed)...))
		now := m.now()
		back := m.makes(m.setOf(removed), now, now, func(i int) bool { return m.net.ranks[i].stratum <= m.stratum })
		added = append(added, m.set(slices.Collect(back.statements), true)...)
		if m.stratum > 0 {
			now = m.now()
			back = m.makes(gone, now, now, func(i int) bool { return m.net.ranks[i].stratum == m.stratum })
			added = append(added, m.set(slices.Concat(slices.Collect(back.statements), slices.Collect(m.bounded(m.gained(effects, now, false)).statements)), true)...)
		}
		m.insert(added)
	}
}

func (m *maintenance) now() *state { return stateOf(m.in.Snapshot()) }

// inSomeGraph reports whether a statement is in a default graph that is a union, by being asserted in a named graph.
func (m *maintenance) inSomeGraph(s index.Key) bool {
	return s[graph] == batch.Unbound && m.asserted.snapshot.UnionDefaultGraph() && m.asserted.has(match{s, true})
}

// changes returns the statements that the strata so far have lost and gained.
func (m *maintenance) changes() (gone, come set) {
	var lists [2][]index.Key
	for s, present := range m.changed {
		if present {
			lists[1] = append(lists[1], s)
		} else {
			lists[0] = append(lists[0], s)
		}
	}
	return m.setOf(lists[0]), m.setOf(lists[1])
}

// set makes statements present or absent, and returns those that were not so before.
func (m *maintenance) set(statements []index.Key, present bool) []index.Key {
	if int64(len(statements)) > m.changesLeft {
		batch.Abort(errTooMuch)
	}
	statements = slices.DeleteFunc(statements, func(s index.Key) bool { return !m.in.Set(s, present) })
	m.changesLeft -= int64(len(statements))
	for _, s := range statements {
		if _, undone := m.changed[s]; undone {
			delete(m.changed, s)
		} else if m.net.strata > 1 {
			m.changed[s] = present
		}
	}
	return statements
}

// overdelete takes out statements that are not asserted and whose support is in doubt,
// and all that was derived from them. It returns those, and the leaders of the groups that are in doubt.
func (m *maintenance) overdelete(suspects []index.Key) (removed []index.Key, dissolved []batch.ID) {
	for len(suspects) > 0 {
		var grouped []index.Key
		suspects = slices.DeleteFunc(suspects, func(s index.Key) bool {
			if m.grouped(s) {
				grouped = append(grouped, s)
				return true
			}
			return m.net.axioms[s] || m.inSomeGraph(s)
		})
		safe := map[index.Key]bool{}
		for s := range m.makes(m.setOf(suspects), m.asserted, nil, func(i int) bool { return m.net.nodes[i].monotone }).statements {
			safe[s] = true
		}
		suspects = slices.DeleteFunc(suspects, func(s index.Key) bool { return safe[s] || len(suspects) <= fewChanges && m.stillLinked(s) })
		gone := m.set(append(suspects, grouped...), false)
		leaders := m.dissolving(gone)
		removed, dissolved = append(removed, gone...), append(dissolved, leaders...)
		suspects = append(m.about(leaders, m.old), m.inDoubt(m.asserted, func(into *collector) { m.follow(m.setOf(gone), m.old, into) })...)
	}
	return removed, dissolved
}

// insert adds all that follows from some statements that have just been added.
func (m *maintenance) insert(added []index.Key) {
	for len(added) > 0 {
		frontier := m.setOf(m.equate(added))
		now, before := m.now(), m.net
		following := m.newCollector(now)
		m.follow(frontier, now, following)
		added = slices.Collect(m.bounded(following.finish()).statements)
		if m.net = m.grow(m.net, m.net.awakened(frontier), now); m.net != before {
			if !m.program.monotone {
				batch.Abort(errTooMuch)
			}
			into := m.newCollector(now)
			for _, n := range m.net.nodes[len(before.nodes):] {
				m.fire(n, n.whole(), now, nil, into, nil)
			}
			added = slices.AppendSeq(added, m.bounded(into.finish()).statements)
		}
		added = m.set(added, true)
	}
}

// makes returns at least those of some statements that the chosen nodes make in one step from a state. It may
// return other statements that they make. It leaves out those in known, unless that is nil.
func (m *maintenance) makes(wanted set, on, known *state, chosen func(node int) bool) set {
	into := m.newCollector(known)
	for u, runs := range m.net.making(wanted) {
		if n := m.net.nodes[u.node]; chosen(u.node) {
			m.fire(n, n.making(u.at), on, runs, into, nil)
		}
	}
	return m.bounded(into.finish())
}

// follow collects what the stratum's nodes make, on a state, of the solutions that its own changes bear on.
func (m *maintenance) follow(changes set, on *state, into *collector) {
	if m.net.strata > 1 && changes[relation{predicate: m.equality()}] != nil {
		batch.Abort(errTooMuch)
	}
	for u, runs := range m.net.reading(changes) {
		n, stratum := m.net.nodes[u.node], m.net.ranks[u.node].stratum
		switch {
		case stratum > m.stratum:
		case n.wide != nil && m.stratum > 0: // It matches more than its instances do.
			v := n.rule.affected(u.at).showing(nil)
			if _, none := m.solutions(n, v, on, runs, 0); !none {
				batch.Abort(errTooMuch)
			}
		case !n.substitutes && (stratum < m.stratum || n.reads[u.at].negative): // The schema or equal terms lead back.
			batch.Abort(errTooMuch)
		case on == m.old && m.bypassed(n, runs[0]):
		default:
			m.fire(n, n.affected(u.at), on, runs, into, nil)
		}
	}
}

// bounded returns some statements, unless they are more than may change.
func (m *maintenance) bounded(all set) set {
	rows := 0
	for _, r := range all {
		rows += r.rows
	}
	if int64(rows) > 4*m.changesLeft {
		batch.Abort(errTooMuch)
	}
	return all
}
