package index

import "sort"

// Counted returns an exact view of some triples. It reads them all once, and keeps a key for each block.
func Counted(triples View) View {
	c, cursor := &counted{View: triples}, triples.Cursor()
	defer cursor.Close()
	for cursor.Next() {
		c.firsts, c.ranks, c.rows = append(c.firsts, cursor.First()), append(c.ranks, c.rows), c.rows+cursor.Len()
	}
	return c
}

type counted struct {
	View
	firsts []Key
	ranks  []int
	rows   int
}

func (c *counted) Len() int    { return c.rows }
func (c *counted) Exact() bool { return true }

func (c *counted) Rank(k Key) int {
	at := sort.Search(len(c.firsts), func(i int) bool { return !c.firsts[i].Less(k) }) - 1
	if at < 0 {
		return 0
	}
	rank := c.ranks[at]
	for piece := range (Span{c.firsts[at], k}).Scan(c.View, TripleWidth) {
		rank += piece.N
	}
	return rank
}

func (c *counted) KeyAt(rank int) Key {
	at := sort.SearchInts(c.ranks, rank+1) - 1
	rank -= c.ranks[at]
	for piece := range (Span{c.firsts[at], Prefixed().Hi}).Scan(c.View, TripleWidth) {
		if rank < piece.N {
			return piece.At(rank)
		}
		rank -= piece.N
	}
	panic("index: a rank beyond the view")
}
