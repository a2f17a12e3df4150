package index

import "github.com/weft/weft/internal/batch"

// Graphs returns a union of at least one graph as duplicate-free triples, given quads that have the graph first.
// Unlike [Merge], it reads no other graph's rows, and each step costs more the more graphs there are.
func Graphs(quads View, graphs []batch.ID) View {
	if half := len(graphs) / 2; half > 0 {
		return &graphUnion{union{a: Graphs(quads, graphs[:half]), b: Graphs(quads, graphs[half:]), width: TripleWidth}}
	}
	first := quads.Rank(Key{graphs[0]})
	return &oneGraph{quads, graphs[0], first, quads.Rank(Key{graphs[0] + 1}) - first}
}

// graphUnion is a union that may be nested deeply, where an exact KeyAt would take a search within each step of a search.
type graphUnion struct{ union }

// KeyAt returns the row that is as far through the larger side.
func (u *graphUnion) KeyAt(rank int) Key {
	larger := u.a
	if u.b.Len() > larger.Len() {
		larger = u.b
	}
	return larger.KeyAt(min(int(float64(rank)/float64(u.Len())*float64(larger.Len())), larger.Len()-1))
}

// oneGraph is the quads that start with a graph, without it.
type oneGraph struct {
	quads       View
	name        batch.ID
	first, rows int
}

func (g *oneGraph) Len() int    { return g.rows }
func (g *oneGraph) Exact() bool { return g.quads.Exact() }

func (g *oneGraph) Rank(k Key) int { return g.quads.Rank(g.bound(k)) - g.first }

func (g *oneGraph) KeyAt(rank int) Key {
	k := g.quads.KeyAt(g.first + rank)
	return Key{k[1], k[2], k[3]}
}

// bound turns a bound between triples into the bound between their quads.
func (g *oneGraph) bound(k Key) Key {
	bound := Key{g.name, k[0], k[1], k[2]}
	// A fourth column puts it after its triple.
	for i, carry := TripleWidth, k[3] != 0; carry; i-- {
		bound[i]++
		carry = bound[i] == 0
	}
	return bound
}

func (g *oneGraph) Cursor() Cursor {
	c := &graphCursor{graph: g, quads: g.quads.Cursor()}
	c.start(c, TripleWidth)
	return c
}

type graphCursor struct {
	derivedCursor
	graph *oneGraph
	quads Cursor
}

func (c *graphCursor) Close() { c.quads.Close() }

func (c *graphCursor) produceFrom(k Key) bool {
	bound := c.graph.bound(k)
	return c.quads.Seek(bound) && c.copyFrom(rankInBlock(c.quads, QuadWidth, bound))
}

func (c *graphCursor) produceNext() bool { return c.quads.Next() && c.copyFrom(0) }

// copyFrom makes a block of the graph's quads from a row on, and reports whether there are any.
func (c *graphCursor) copyFrom(row int) bool {
	end := rankInBlock(c.quads, QuadWidth, Key{c.graph.name + 1})
	if end <= row {
		return false
	}
	for i := range TripleWidth {
		c.quads.Decode(i+1, row, end, c.cols[i][:])
	}
	c.own(end - row)
	return true
}
