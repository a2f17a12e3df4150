package exec

import (
	"slices"
	"sort"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/expr"
)

// Band says that a filter after a join without keys wants a variable of the build to be above, or else below, one
// of the input. The join then leaves out the build's first, or last, rows for as long as all of them are sure to fail.
//
// That is right in any order. The planner sorts the build by the first band's variable, and other variables that go
// with that one, as the ends of intervals go with their starts, then leave few rows too.
type Band struct {
	Of, By Var
	Above  bool
}

// bands finds the stretches of a build that its bands leave.
type bands struct {
	mu sync.Mutex
	// extremes has, for each band and row, the greatest value up to the row or else the least from it on.
	extremes [][]batch.ID
}

func (h *HashJoin) bandExtremes() [][]batch.ID {
	lock(&h.bands.mu)
	defer h.bands.mu.Unlock()
	r, t := h.build.scope, h.build.table
	for _, band := range h.Bands[len(h.bands.extremes):] {
		var m matches
		m.fit(r, 1)
		t.match(nil, &m)
		values := m.cols[slices.Index(h.build.vars, band.Of)][m.start[0]:][:m.count[0]]
		extremes := alloc[batch.ID](r, len(values))
		expr.NewOrder(r.env()).RunningExtremes(extremes, values, band.Above)
		h.bands.extremes = append(h.bands.extremes, extremes)
	}
	return h.bands.extremes
}

// openBands returns the function that cuts the matches of a batch down to what the bands leave.
func (h *HashJoin) openBands(w *worker) func(b *batch.Batch, m *matches) {
	if len(h.Bands) == 0 || h.build.table.disk == nil && h.build.table.groups == 0 {
		return func(*batch.Batch, *matches) {}
	}
	extremes, order := h.bandExtremes(), expr.NewOrder(w.env())
	return func(b *batch.Batch, m *matches) {
		for row := range b.N {
			from, to := 0, int(m.count[row])
			for i, band := range h.Bands {
				by, left := column(b, band.By)[row], extremes[i][from:to]
				switch {
				case by == batch.Unbound:
					to = from
				case band.Above:
					from += sort.Search(len(left), func(at int) bool { return !order.SurelyBefore(left[at], by) })
				default:
					to = from + sort.Search(len(left), func(at int) bool { return left[at] == batch.Unbound || order.SurelyBefore(by, left[at]) })
				}
			}
			m.start[row], m.count[row] = m.start[row]+int32(from), uint64(to-from)
		}
	}
}
