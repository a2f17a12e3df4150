package rules

import (
	"iter"
	"slices"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/store"
)

// relation is the statements with one predicate, in the default graph or in the named graphs.
type relation struct {
	predicate batch.ID
	named     bool
}

// in returns the order that stands for one of the default graph's.
func in(order store.Order, named bool) store.Order {
	if named {
		return order + store.PSOG
	}
	return order
}

func widthOf(order store.Order) int { return len(order.Columns()) }

// run is some statements of one relation. It is sorted in one order at first, and in the others on demand. It is
// safe for concurrent use.
type run struct {
	relation
	rows   int
	keeper *keeper
	first  store.Order

	mu    sync.Mutex
	views [store.OrderCount]index.View
}

// set is some statements, by relation.
type set map[relation]*run

func (k *keeper) newRun(rel relation, view index.View) *run {
	r := &run{relation: rel, rows: view.Len(), keeper: k, first: k.orderOf(rel)}
	r.views[r.first] = view
	return r
}

// sorted returns the run's rows in an order.
func (r *run) sorted(order store.Order) index.View {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sort(order)
}

func (r *run) sort(order store.Order) index.View {
	if r.views[order] == nil {
		from := r.first
		if order == in(store.SPO, r.named) || order == in(store.OPS, r.named) {
			from = order - store.SPO // With one predicate, these have the same rows in the same order.
		}
		r.views[order] = r.keeper.reorder(r.sort(from), from, order)
	}
	return r.views[order]
}

// view is sorted, but puts the work off until a row is read or searched for.
func (r *run) view(order store.Order) index.View {
	r.mu.Lock()
	defer r.mu.Unlock()
	if view := r.views[order]; view != nil {
		return view
	}
	span := index.Prefixed()
	if order.Columns()[0] == predicate {
		span = index.Prefixed(r.predicate)
	}
	return &laterView{r, order, span}
}

type laterView struct {
	run   *run
	order store.Order
	span  index.Span // of all its rows
}

func (v *laterView) Len() int                 { return v.run.rows }
func (v *laterView) Exact() bool              { return true }
func (v *laterView) KeyAt(rank int) index.Key { return v.run.sorted(v.order).KeyAt(rank) }
func (v *laterView) Cursor() index.Cursor     { return v.run.sorted(v.order).Cursor() }

func (v *laterView) Rank(k index.Key) int {
	switch {
	case !v.span.Lo.Less(k):
		return 0
	case !k.Less(v.span.Hi):
		return v.run.rows
	}
	return v.run.sorted(v.order).Rank(k)
}

// distinct estimates the values of the column after the predicate. It sorts nothing for that.
func (r *run) distinct(order store.Order) float64 {
	const samples = 64
	view, sorted := r.view(order).(*index.Run)
	if !sorted || r.rows <= samples {
		return float64(r.rows)
	}
	changes, col := 1, view.Cols[1]
	for i := 0; col != nil && i < samples; i++ {
		if at := 1 + i*(r.rows-1)/samples; col[at] != col[at-1] {
			changes++
		}
	}
	if col == nil {
		return 1
	}
	return min(float64(r.rows*changes/samples), float64(col[r.rows-1]-col[0]+1))
}

// has reports whether the run has a statement that may match.
func (r *run) has(m match) bool {
	if m.named != r.named || m.ids[predicate] != batch.Unbound && m.ids[predicate] != r.predicate {
		return false
	}
	m.ids[predicate] = r.predicate
	order, span := m.lookup()
	if m.ids[subject] != batch.Unbound && m.ids[object] != batch.Unbound { // Either order will do.
		order, span = r.first, r.first.SpanOf(m.ids)
	}
	return span.Count(r.view(order)) > 0
}

// pieces yields the run's statements with each column in its position.
func (r *run) pieces(yield func(index.Rows) bool) {
	for piece := range index.Prefixed().Scan(r.sorted(r.first), widthOf(r.first)) {
		if !yield(piece.Place(r.first.Columns())) {
			return
		}
	}
}

func statementsOf(pieces iter.Seq[index.Rows]) iter.Seq[index.Key] {
	return func(yield func(index.Key) bool) {
		for piece := range pieces {
			for row := range piece.N {
				if !yield(piece.At(row)) {
					return
				}
			}
		}
	}
}

func (s set) statements(yield func(index.Key) bool) {
	for _, r := range s {
		for statement := range statementsOf(r.pieces) {
			if !yield(statement) {
				return
			}
		}
	}
}

// of yields the statements of the default graph that have a predicate.
func (s set) of(link batch.ID) iter.Seq[index.Key] {
	if r := s[relation{predicate: link}]; r != nil {
		return statementsOf(r.pieces)
	}
	return func(func(index.Key) bool) {}
}

func rowsIn(runs []*run) (rows int) {
	for _, r := range runs {
		rows += r.rows
	}
	return rows
}

// mergeRuns is how many runs of about one size are merged into one. Fewer would copy each row more often, and
// more would make each lookup search more runs.
const mergeRuns = 4

// compact merges the smallest of some runs that share no statement, if enough of them are alike in size.
func (k *keeper) compact(runs []*run) []*run {
	slices.SortFunc(runs, func(a, b *run) int { return b.rows - a.rows })
	for from := 0; from+mergeRuns <= len(runs); from++ {
		if small := runs[from:]; 2*small[0].rows <= rowsIn(small[1:]) {
			views := make([]index.View, len(small))
			for i, r := range small {
				views[i] = r.sorted(r.first)
			}
			merged := k.newRun(small[0].relation, k.merge(views, widthOf(small[0].first)))
			for _, r := range small {
				k.forget(r.views[:]...)
			}
			return append(runs[:from:from], merged)
		}
	}
	return runs
}
