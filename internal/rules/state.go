package rules

import (
	"iter"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/equal"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/store"
)

// match is the terms of an atom. Unbound matches anything.
type match struct {
	ids   index.Key
	named bool
}

func (m match) relation() relation { return relation{m.ids[predicate], m.named} }

// lookup returns the order in which the statements that may match are closest together, and where they are.
func (m match) lookup() (store.Order, index.Span) {
	order := in(store.Lookup(m.ids), m.named)
	return order, order.SpanOf(m.ids)
}

func (m match) admits(statement index.Key) bool {
	for i, id := range m.ids {
		if id != batch.Unbound && id != statement[i] {
			return false
		}
	}
	return m.named == (statement[graph] != batch.Unbound)
}

// state is the statements that rules are run on: a snapshot's, and those derived besides, which are all different.
type state struct {
	snapshot *store.Snapshot
	derived  map[relation][]*run
	// axioms are further statements that count only where an atom is ground.
	axioms map[index.Key]bool

	// groups, unless nil, are those whose leaders the default graph is about.
	groups *equal.Groups
	// expands makes has and statements see all that the stored statements stand for.
	expands bool
	// hiding has the predicates of the statements that do not count, since they have one of the led terms.
	hiding map[batch.ID]bool
	led    *index.IDSet
}

func stateOf(snapshot *store.Snapshot) *state {
	return &state{snapshot: snapshot, groups: snapshot.Groups()}
}

func (s *state) expanded() *state {
	all := *s
	all.expands = true
	return &all
}

func (s *state) hides(rel relation) bool {
	return !rel.named && (s.hiding[rel.predicate] || rel.predicate == batch.Unbound && len(s.hiding) > 0)
}

// shown returns the part of a view of a relation that counts.
func (s *state) shown(view index.View, rel relation) index.View {
	if s.hides(rel) {
		return index.Without(view, s.led)
	}
	return view
}

// defaultGraph returns the matches that together have a pattern's in the default graph.
func (s *state) defaultGraph(pattern index.Key) []match {
	if s.snapshot.UnionDefaultGraph() && !s.snapshot.HasInferred() {
		return []match{{pattern, false}, {pattern, true}}
	}
	return []match{{pattern, false}}
}

// mentioning yields the statements that have any of some terms, other than as their graph.
func (s *state) mentioning(terms []batch.ID, named bool) iter.Seq[index.Key] {
	return equal.Mentioning(terms, func(pattern index.Key) iter.Seq[index.Key] { return s.statements(match{pattern, named}) })
}

// runs returns the derived runs of a relation, or of all like it if its predicate is Unbound.
func (s *state) runs(rel relation) (runs []*run) {
	if rel.predicate != batch.Unbound {
		return s.derived[rel]
	}
	for other, some := range s.derived {
		if other.named == rel.named {
			runs = append(runs, some...)
		}
	}
	return runs
}

// layers returns views that together have the statements of a relation.
func (s *state) layers(rel relation, order store.Order) []index.View {
	return append(viewsOf(s.runs(rel), order), s.snapshot.View(order))
}

func viewsOf(runs []*run, order store.Order) []index.View {
	views := make([]index.View, len(runs), len(runs)+1)
	for i, r := range runs {
		views[i] = r.view(order)
	}
	return views
}

func (s *state) stored(m match) match {
	if s.expands && !m.named {
		m.ids = s.groups.Stored(m.ids)
	}
	return m
}

// has reports whether a statement may match.
func (s *state) has(m match) bool {
	m = s.stored(m)
	order, span := m.lookup()
	return span.Count(s.snapshot.View(order)) > 0 || !m.named && s.axioms[m.ids] ||
		slices.ContainsFunc(s.runs(m.relation()), func(r *run) bool { return r.has(m) })
}

// count returns the number of statements in a relation.
func (s *state) count(rel relation) int {
	return index.Prefixed(rel.predicate).Count(s.snapshot.View(in(store.PSO, rel.named))) + rowsIn(s.runs(rel))
}

// pieces yields, in no order, at least the statements that match, with each column in its position.
func (s *state) pieces(m match) iter.Seq[index.Rows] {
	return func(yield func(index.Rows) bool) {
		order, span := m.lookup()
		for _, view := range s.layers(m.relation(), order) {
			if s.hides(m.relation()) && span.Count(view) == 0 { // Seeking would go on to the next statement that counts.
				continue
			}
			for piece := range span.Scan(s.shown(view, m.relation()), widthOf(order)) {
				if !yield(piece.Place(order.Columns())) {
					return
				}
			}
		}
	}
}

// statements yields those that match.
func (s *state) statements(m match) iter.Seq[index.Key] {
	return func(yield func(index.Key) bool) {
		stored := s.stored(m)
		for statement := range statementsOf(s.pieces(stored)) {
			switch {
			case !stored.admits(statement):
			case s.expands && !m.named:
				for each := range s.groups.Expand(statement, m.ids) {
					if !yield(each) {
						return
					}
				}
			case !yield(statement):
				return
			}
		}
	}
}

// facts implements [plan.Facts].
func (s *state) facts(constants index.Key, quads bool) []plan.Table {
	m := match{constants, quads}
	runs := slices.DeleteFunc(slices.Clone(s.runs(m.relation())), func(r *run) bool { return !r.has(m) })
	if len(runs) == 0 && !s.hides(m.relation()) {
		return nil
	}
	return s.tablesOf(m, runs, s.snapshot)
}

// tablesOf returns the tables for a pattern that matches some runs and, unless that is nil, a snapshot.
func (s *state) tablesOf(m match, runs []*run, snapshot *store.Snapshot) []plan.Table {
	orders := []store.Order{store.PSO, store.POS, store.SPO, store.OPS, store.GSPO}
	switch {
	case m.ids[predicate] != batch.Unbound && m.ids[object] != batch.Unbound:
		orders = []store.Order{store.POS, store.POS, store.POS, store.POS, store.POS}
	case m.ids[predicate] != batch.Unbound:
		orders = []store.Order{store.PSO, store.POS, store.PSO, store.POS, store.PSO}
	}
	if !m.named {
		orders = orders[:4]
	}
	tables := make([]plan.Table, len(orders))
	for i, order := range orders {
		if same := slices.Index(orders, order); same < i {
			tables[i] = tables[same]
			continue
		}
		if order != store.GSPO {
			order = in(order, m.named)
		}
		views := viewsOf(runs, order)
		if snapshot != nil {
			views = append(views, snapshot.View(order))
		}
		tables[i] = plan.Table{Order: order, View: s.shown(index.Stack(order.SpanOf(m.ids), widthOf(order), views...), m.relation())}
		for _, r := range runs {
			tables[i].Distinct = max(tables[i].Distinct, r.distinct(order))
		}
	}
	return tables
}

// graphs returns at least the named graphs that have statements, in no order.
func (s *state) graphs() (graphs []batch.ID) {
	for _, view := range s.layers(relation{named: true}, store.GSPO) {
		graphs = append(graphs, index.Leading(view)...)
	}
	return graphs
}
