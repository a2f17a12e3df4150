package index

import (
	"cmp"
	"slices"
)

// Stack returns a view with the rows that some views of one width have in a span. Outside the span it may lack
// rows. It costs no more than the one view that has rows there, if there is only one.
func Stack(span Span, width int, views ...View) View {
	s := new(stack)
	for _, view := range views {
		first := view.Rank(span.Lo)
		if rows := view.Rank(span.Hi) - first; rows > 0 {
			s.layers, s.first, s.rows = append(s.layers, layer{view, first, rows}), s.first+first, s.rows+rows
		}
	}
	if len(s.layers) == 0 {
		return new(Table)
	}
	// Joining the two smallest each time takes the most rows through the fewest unions.
	rest := slices.Clone(s.layers)
	for len(rest) > 1 {
		slices.SortFunc(rest, func(a, b layer) int { return cmp.Compare(a.rows, b.rows) })
		rest[1] = layer{View: &union{rest[0].View, rest[1].View, width}, rows: rest[0].rows + rest[1].rows}
		rest = rest[1:]
	}
	if s.View = rest[0].View; len(s.layers) == 1 {
		return s.View
	}
	return s
}

// stack is a union whose KeyAt is an estimate. The exact one is too slow to cut morsels with.
type stack struct {
	View
	layers      []layer
	first, rows int
}

type layer struct {
	View
	first, rows int // in the span
}

// KeyAt returns the row that is as far into the largest layer as the rank is into them all.
func (s *stack) KeyAt(rank int) Key {
	largest := slices.MaxFunc(s.layers, func(a, b layer) int { return cmp.Compare(a.rows, b.rows) })
	share := float64(rank-s.first) / float64(s.rows)
	return largest.KeyAt(largest.first + min(max(int(share*float64(largest.rows)), 0), largest.rows-1))
}
