package index

import (
	"iter"

	"github.com/weft/weft/internal/batch"
)

// Span is the keys from Lo up to, and not including, Hi.
type Span struct{ Lo, Hi Key }

// Prefixed returns the span of the keys that start with some IDs.
func Prefixed(prefix ...batch.ID) (s Span) {
	if len(prefix) == 0 {
		return Span{Hi: Key{batch.MaxID}}
	}
	copy(s.Lo[:], prefix)
	s.Hi = s.Lo
	s.Hi[len(prefix)-1]++
	return s
}

// Count returns how many rows a view counts in the span.
func (s Span) Count(view View) int { return view.Rank(s.Hi) - view.Rank(s.Lo) }

// Scan yields a view's rows within the span, a piece at a time. A piece is valid until the next.
func (s Span) Scan(view View, width int) func(yield func(Rows) bool) {
	return func(yield func(Rows) bool) {
		if run, ok := view.(*Run); ok {
			if from, to := run.Rank(s.Lo), run.Rank(s.Hi); from < to {
				yield(run.Slice(from, to))
			}
			return
		}
		c := view.Cursor()
		defer c.Close()
		for more, first := c.Seek(s.Lo), true; more; more, first = c.Next(), false {
			from, to := 0, c.Len()
			if first {
				from = rankInBlock(c, width, s.Lo)
			}
			if !c.Last().Less(s.Hi) {
				to = rankInBlock(c, width, s.Hi)
			}
			if from < to {
				piece := Rows{N: to - from}
				for i := range width {
					piece.Cols[i] = c.Col(i)[from:to]
				}
				if !yield(piece) {
					return
				}
			}
			if to < c.Len() {
				return
			}
		}
	}
}

// Rows is Scan, a row at a time.
func (s Span) Rows(view View, width int) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for piece := range s.Scan(view, width) {
			for row := range piece.N {
				if !yield(piece.At(row)) {
					return
				}
			}
		}
	}
}

// Leading returns the distinct values of a view's first column.
func Leading(view View) (ids []batch.ID) {
	c := view.Cursor()
	defer c.Close()
	for more := c.Next(); more; more = c.Seek(Key{c.Last()[0] + 1}) {
		for _, id := range c.Col(0) {
			if len(ids) == 0 || id > ids[len(ids)-1] {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
