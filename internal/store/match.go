package store

import (
	"iter"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
)

// Lookup returns the order of the default graph in which the statements that may match a pattern are closest together.
func Lookup(pattern index.Key) Order {
	switch s, p, o := pattern[0] != batch.Unbound, pattern[1] != batch.Unbound, pattern[2] != batch.Unbound; {
	case p && o:
		return POS
	case !p && s:
		return SPO
	case !p && o:
		return OPS
	}
	return PSO
}

// SpanOf returns where in a table the statements are that may match a pattern, in which Unbound matches anything.
func (o Order) SpanOf(pattern index.Key) index.Span {
	var prefix index.Key
	n, columns := 0, o.Columns()
	for ; n < len(columns) && pattern[columns[n]] != batch.Unbound; n++ {
		prefix[n] = pattern[columns[n]]
	}
	return index.Prefixed(prefix[:n]...)
}

// Matches yields the triples that match a pattern, given their view in each order of the default graph.
func Matches(view func(Order) index.View, pattern index.Key) iter.Seq[index.Key] {
	return func(yield func(index.Key) bool) {
		order := Lookup(pattern)
		for piece := range order.SpanOf(pattern).Scan(view(order), len(order.Columns())) {
			placed := piece.Place(order.Columns())
			for row := range placed.N {
				// Only a subject and an object are no prefix together.
				if triple := placed.At(row); (pattern[2] == batch.Unbound || pattern[2] == triple[2]) && !yield(triple) {
					return
				}
			}
		}
	}
}
