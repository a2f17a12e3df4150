package rules

import (
	"slices"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/parallel"
)

// collector turns the statements that rules make, in any order and with repeats, into a set.
type collector struct {
	*keeper
	// known, unless nil, has the statements to leave out.
	known *state

	mu      sync.Mutex
	buffers []*buffer
	pieces  map[relation][]index.Rows // not yet sorted
	rows    int                       // in pieces
	parts   map[relation][]index.View // sorted
}

func (k *keeper) newCollector(known *state) *collector {
	return &collector{keeper: k, known: known, pieces: map[relation][]index.Rows{}, parts: map[relation][]index.View{}}
}

// buffer is one goroutine's way into a collector.
type buffer struct {
	to   *collector
	open map[relation]*index.Rows
}

func (c *collector) newBuffer() *buffer {
	b := &buffer{c, map[relation]*index.Rows{}}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.buffers = append(c.buffers, b)
	return b
}

// add copies some statements, which are all in named graphs or all in the default graph.
func (b *buffer) add(rows index.Rows) {
	if rows.N == 0 {
		return
	}
	named, predicates := rows.At(0)[graph] != batch.Unbound, rows.Cols[predicate]
	if predicates == nil {
		b.addTo(relation{rows.Fixed[predicate], named}, &rows)
		return
	}
	for from, to := 0, 0; from < rows.N; from = to {
		for to < rows.N && predicates[to] == predicates[from] {
			to++
		}
		part := rows.Slice(from, to)
		part.Cols[predicate], part.Fixed[predicate] = nil, predicates[from]
		b.addTo(relation{predicates[from], named}, &part)
	}
}

const mostPieceRows = 1 << 15

// fullColumns recycles those of the largest pieces from one round to the next.
var fullColumns = sync.Pool{New: func() any { return new([mostPieceRows]batch.ID) }}

func newColumn(size int) []batch.ID {
	if size == mostPieceRows {
		return fullColumns.Get().(*[mostPieceRows]batch.ID)[:0]
	}
	return make([]batch.ID, 0, size)
}

func recycle(pieces []index.Rows) {
	for _, piece := range pieces {
		for _, col := range piece.Cols {
			if cap(col) == mostPieceRows {
				fullColumns.Put((*[mostPieceRows]batch.ID)(col[:mostPieceRows]))
			}
		}
	}
	clear(pieces)
}

func (b *buffer) addTo(rel relation, rows *index.Rows) {
	piece, size := b.open[rel], rows.N
	if piece != nil && !hasRoom(piece, rows) {
		size = max(size, min(4*piece.N, mostPieceRows, b.to.sortRows()/4))
		b.to.take(rel, *piece)
		piece = nil
	}
	if piece == nil {
		piece = &index.Rows{Fixed: rows.Fixed}
		for i, col := range rows.Cols {
			if col != nil {
				piece.Cols[i] = newColumn(size)
			}
		}
		b.open[rel] = piece
	}
	for i, col := range rows.Cols {
		piece.Cols[i] = append(piece.Cols[i], col...)
	}
	piece.N += rows.N
}

func hasRoom(piece, rows *index.Rows) bool {
	for i, col := range piece.Cols {
		if (col == nil) != (rows.Cols[i] == nil) || col == nil && piece.Fixed[i] != rows.Fixed[i] || col != nil && len(col)+rows.N > cap(col) {
			return false
		}
	}
	return true
}

// take adds a piece, and sorts all there are if that is as many as memory allows.
func (c *collector) take(rel relation, piece index.Rows) {
	var full map[relation][]index.Rows
	c.mu.Lock()
	c.pieces[rel], c.rows = append(c.pieces[rel], piece), c.rows+piece.N
	if c.rows >= c.sortRows()/2 { // Other workers fill the other half meanwhile.
		full, c.pieces, c.rows = c.pieces, map[relation][]index.Rows{}, 0
	}
	c.mu.Unlock()
	c.sort(full)
}

// settle empties the buffers, which are then out of use.
func (c *collector) settle() {
	for _, b := range c.buffers {
		for rel, piece := range b.open {
			c.take(rel, *piece)
		}
	}
	c.buffers = nil
}

func (c *collector) sort(all map[relation][]index.Rows) {
	for rel, pieces := range all {
		batch.Must(c.ctx.Err())
		order := c.orderOf(rel)
		for i := range pieces {
			pieces[i] = pieces[i].Pick(order.Columns())
		}
		rows := bulk.Sort(pieces, widthOf(order), c.threads)
		if recycle(pieces); c.known != nil {
			c.subtract(rows, c.known.layers(rel, order), widthOf(order))
		}
		if rows.N > 0 {
			view := c.keep(rows, widthOf(order))
			c.mu.Lock()
			c.parts[rel] = append(c.parts[rel], view)
			c.mu.Unlock()
		}
	}
}

// subtract removes the rows that any of some views has.
func (c *collector) subtract(rows *index.Run, views []index.View, width int) {
	const taskRows = 1 << 15
	struck := make([]bool, rows.N)
	parallel.Spread(c.threads, (rows.N+taskRows-1)/taskRows, func(_, task int) {
		from, to := task*taskRows, min((task+1)*taskRows, rows.N)
		part := rows.Slice(from, to)
		for _, view := range views {
			index.Strike(&part, struck[from:to], view, width)
		}
	})
	first := slices.Index(struck, true)
	if first < 0 {
		return
	}
	kept := first
	for i, col := range rows.Cols {
		if col == nil {
			continue
		}
		kept = first
		for row := first; row < len(col); row++ {
			if col[kept] = col[row]; !struck[row] {
				kept++
			}
		}
		if rows.Cols[i] = col[:kept]; 2*kept < len(col) {
			rows.Cols[i] = slices.Clone(col[:kept])
		}
	}
	rows.N = kept
}

// finish returns the statements, and ends the collector's use.
func (c *collector) finish() set {
	c.settle()
	c.sort(c.pieces)
	all := make(set, len(c.parts))
	for rel, parts := range c.parts {
		all[rel] = c.newRun(rel, c.merge(parts, widthOf(c.orderOf(rel))))
	}
	return all
}

// setOf returns the set of some statements.
func (k *keeper) setOf(statements []index.Key) set {
	c, byRelation := k.newCollector(nil), map[relation][]index.Key{}
	for _, s := range statements {
		rel := relation{s[predicate], s[graph] != batch.Unbound}
		byRelation[rel] = append(byRelation[rel], s)
	}
	for rel, keys := range byRelation {
		c.take(rel, index.RowsOf(keys, widthOf(k.orderOf(rel))))
	}
	return c.finish()
}
