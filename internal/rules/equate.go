package rules

import (
	"iter"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/equal"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/store"
)

// partition is the groups of equal terms that a derivation has found so far.
//
// When groups merge, the statements about the leaders that lose are stored again, about the winners. The old ones
// cannot be taken out of their tables, so the state hides them.
type partition struct {
	byMember, byLeader index.Overlay
	members            index.IDSet
	leaderOf           map[batch.ID]batch.ID
	// hiddenRows counts the statements that are hidden, and scans the times that all were read to find them.
	hiddenRows int64
	scans      int
}

// equate merges the groups that some equalities link, given the statements that a round has made. It returns those
// that are new, and those that rules must see anew, which are also all that have gained a member.
func (d *derivation) equate(added set, equalities iter.Seq[index.Key]) (fresh, changed set) {
	m := d.unite(&d.state, equalities)
	if m.involved == nil {
		return added, added
	}
	var losers []batch.ID
	for changed = added; m.involved != nil; m = d.unite(&d.state, changed.of(d.equality())) {
		changed, losers = d.regroup(m, changed), append(losers, m.losers...)
	}
	unknown := d.newCollector(&d.state)
	out := unknown.newBuffer()
	for _, r := range changed {
		for piece := range r.pieces {
			out.add(piece)
		}
	}
	if d.net != nil {
		d.net = d.renewed(d.net, losers)
	}
	return unknown.finish(), changed
}

// regroup carries a merger out, and returns some statements and all those about its groups, with the new leaders.
func (d *derivation) regroup(m merger, statements set) set {
	d.relink(m)
	var losers index.IDSet
	for _, id := range m.losers {
		losers.Add(id)
	}
	into := d.newCollector(nil)
	out, spare := into.newBuffer(), new([graph][]batch.ID)
	for _, r := range statements {
		for piece := range r.pieces {
			for from := 0; from < piece.N; from += batch.Size {
				out.add(d.leaders.rewrite(piece.Slice(from, min(from+batch.Size, piece.N)), spare))
			}
		}
	}
	var waiting []index.Key
	flush := func() {
		out.add(d.leaders.rewrite(index.RowsOf(waiting, index.TripleWidth), spare))
		waiting = waiting[:0]
		batch.Must(d.ctx.Err())
	}
	var hiding []batch.ID
	for s := range d.mentioning(m.involved) {
		if losers.Meets(s) {
			if d.hiddenRows++; len(hiding) == 0 || hiding[len(hiding)-1] != s[predicate] {
				hiding = append(hiding, s[predicate])
			}
		}
		if waiting = append(waiting, s); len(waiting) == batch.Size {
			flush()
		}
	}
	flush()
	for _, id := range m.losers {
		d.led.Add(id)
	}
	for _, id := range hiding {
		d.hiding[id] = true
	}
	return into.finish()
}

func (d *derivation) relink(m merger) {
	if d.leaders == nil {
		d.byMember, d.byLeader = index.NewOverlay(new(index.Table), index.TripleWidth), index.NewOverlay(new(index.Table), index.TripleWidth)
		d.leaderOf, d.led, d.hiding = map[batch.ID]batch.ID{}, new(index.IDSet), map[batch.ID]bool{}
		d.leaders = &leaders{snapshot: d.snapshot, of: func(id batch.ID) batch.ID {
			if d.members.Has(id) {
				return d.leaderOf[id]
			}
			return id
		}}
	}
	for _, link := range m.come {
		d.leaderOf[link[subject]] = link[object]
		d.members.Add(link[subject])
	}
	links := slices.Concat(m.gone, m.come)
	for _, table := range []*index.Overlay{&d.byMember, &d.byLeader} {
		edit := table.Edit()
		edit.Toggle(links)
		*table = edit.Finish()
		for i, link := range links {
			links[i] = index.Key{link[object], link[predicate], link[subject]}
		}
	}
	d.groups = &equal.Groups{ByMember: d.byMember.View(), ByLeader: d.byLeader.View(), IsIRI: d.snapshot.IsIRI}
}

// mentioning yields the statements of the default graph that have any of some terms. Looking them up needs each run
// in further orders, which is worth sorting for only if groups keep merging, a few at a time.
func (d *derivation) mentioning(terms []batch.ID) iter.Seq[index.Key] {
	const firstScans, lookupRows = 8, 1024
	if d.scans++; d.scans > firstScans && int64(len(terms))*lookupRows < d.rows+int64(d.snapshot.View(store.PSO).Len()) {
		return d.state.mentioning(terms, false)
	}
	var wanted index.IDSet
	for _, id := range terms {
		wanted.Add(id)
	}
	return func(yield func(index.Key) bool) {
		search := func(pieces iter.Seq[index.Rows]) bool {
			for piece := range pieces {
				batch.Must(d.ctx.Err())
				for row := range piece.N {
					if s := piece.At(row); wanted.Meets(s) && !d.led.Meets(s) && !yield(s) {
						return false
					}
				}
			}
			return true
		}
		if !search((&state{snapshot: d.snapshot}).pieces(match{})) {
			return
		}
		for _, r := range d.runs(relation{}) {
			if !search(r.pieces) {
				return
			}
		}
	}
}

// inferred returns how many statements a query finds that are not asserted.
func (d *derivation) inferred() int64 {
	if d.groups == nil {
		return d.rows
	}
	surplus := d.groups.Surplus(d.mentioning(d.groups.Leaders()))
	return d.rows - d.hiddenRows + surplus
}
