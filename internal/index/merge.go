package index

import (
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// Merge returns a union of graphs as duplicate-free triples. It has the rows of triples, and those rows of
// quads whose graph is in graphs. The quads have the columns of the triples and then the graph. Either view
// may be nil. The graphs are sorted, and nil means all.
func Merge(triples, quads View, graphs []batch.ID) View {
	if triples == nil {
		triples = new(Table)
	}
	if quads == nil || quads.Len() == 0 || graphs != nil && len(graphs) == 0 {
		return triples
	}
	named := &projection{quads: quads, graphs: graphs}
	if triples.Len() == 0 {
		return named
	}
	return &union{a: triples, b: named, width: TripleWidth}
}

// projection is the distinct triples of the quads in some graphs. It counts all the quads.
type projection struct {
	quads  View
	graphs []batch.ID
}

func (p *projection) Len() int           { return p.quads.Len() }
func (p *projection) Exact() bool        { return false }
func (p *projection) Rank(k Key) int     { return p.quads.Rank(quadBound(k)) }
func (p *projection) KeyAt(rank int) Key { return tripleOf(p.quads.KeyAt(rank)) }

// quadBound turns a bound between triples into the bound between their quads.
func quadBound(k Key) Key {
	if k[3] != 0 {
		k[3] = batch.MaxID
	}
	return k
}

var projectionCursors = sync.Pool{New: func() any { return new(projectionCursor) }}

func (p *projection) Cursor() Cursor {
	c := projectionCursors.Get().(*projectionCursor)
	c.quads = p.quads.Cursor()
	c.filter.reset(p.graphs)
	c.start(c, TripleWidth)
	return c
}

// projectionCursor makes at most one block of each block of quads. A triple whose quads straddle blocks comes
// with the first block that has it in a wanted graph.
type projectionCursor struct {
	derivedCursor
	quads    Cursor
	filter   graphFilter
	previous Key // a triple that must not come again, or noTriple
}

var noTriple = Key{batch.MaxID}

func (c *projectionCursor) Close() {
	if c.quads != nil {
		c.quads.Close()
		c.quads, c.filter.graphs, c.source = nil, nil, nil
		projectionCursors.Put(c)
	}
}

func (c *projectionCursor) produceFrom(k Key) bool {
	if !c.quads.Seek(quadBound(k)) {
		return false
	}
	c.previous = noTriple
	if !c.repeatsNoTriple() {
		// The first triple may belong to the block before. It is then less than k, so nobody misses it.
		if first := tripleOf(c.quads.First()); first.Less(k) {
			c.previous = first
		}
	}
	return c.project() && !c.last.Less(k) || c.produceNext()
}

func (c *projectionCursor) produceNext() bool {
	for c.quads.Next() {
		if c.project() {
			return true
		}
	}
	return false
}

func (c *projectionCursor) repeatsNoTriple() bool {
	stored, ok := c.quads.(interface{ repeatsNoTriple() bool })
	return ok && stored.repeatsNoTriple()
}

// project makes a block of the current quads, and reports whether it has rows.
func (c *projectionCursor) project() bool {
	wanted := everyRow[:c.quads.Len()]
	if c.filter.graphs != nil {
		wanted = c.filter.pick(c.quads.Col(TripleWidth))
	}
	switch {
	case len(wanted) == 0:
		return false
	case len(wanted) == c.quads.Len() && c.repeatsNoTriple():
		c.borrow(c.quads, 0)
	default:
		kept := c.copyDistinct(wanted)
		if kept == 0 {
			return false
		}
		c.own(kept)
	}
	c.previous = c.last
	return true
}

var everyRow = func() (rows [BlockRows]uint8) {
	for row := range rows {
		rows[row] = uint8(row)
	}
	return rows
}()

// copyDistinct copies those of the rows that do not repeat a triple to the cursor's own columns, and counts them.
func (c *projectionCursor) copyDistinct(rows []uint8) (kept int) {
	xs := c.quads.Col(0)
	ys, zs := c.quads.Col(1)[:len(xs)], c.quads.Col(2)[:len(xs)]
	px, py, pz := c.previous[0], c.previous[1], c.previous[2]
	for _, row := range rows {
		x, y, z := xs[row], ys[row], zs[row]
		c.cols[0][uint8(kept)], c.cols[1][uint8(kept)], c.cols[2][uint8(kept)] = x, y, z
		kept += less(0, (x^px)|(y^py)|(z^pz))
		px, py, pz = x, y, z
	}
	return kept
}

// graphFilter picks rows by their graph. It remembers the answer for one graph of each lowest byte, because a
// search for every row would cost several times the rest of the scan.
type graphFilter struct {
	graphs []batch.ID
	asked  [1 << 8]batch.ID
	wanted [1 << 8]uint8
	rows   [BlockRows]uint8
}

func (f *graphFilter) reset(graphs []batch.ID) {
	if f.graphs = graphs; graphs != nil {
		for low := range f.asked {
			f.asked[low] = ^batch.ID(low) // No graph that is looked for here equals this.
		}
	}
}

// pick returns the rows whose graph is wanted.
func (f *graphFilter) pick(col []batch.ID) []uint8 {
	count := 0
	for row, graph := range col {
		low := uint8(graph)
		if f.asked[low] != graph {
			at := simd.LowerBound(f.graphs, graph)
			f.asked[low], f.wanted[low] = graph, 0
			if at < len(f.graphs) && f.graphs[at] == graph {
				f.wanted[low] = 1
			}
		}
		f.rows[uint8(count)] = uint8(row)
		count += int(f.wanted[low])
	}
	return f.rows[:count]
}
