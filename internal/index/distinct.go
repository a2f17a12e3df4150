package index

import (
	"encoding/binary"
	"slices"

	"github.com/weft/weft/internal/batch"
)

// DistinctCounter counts the distinct keys of a view without a scan.
type DistinctCounter interface {
	// Distinct returns how many different values the first columns have among the rows of a span, whose bounds
	// must be 0 in all other columns.
	Distinct(s Span, columns int) int
	// Pending returns about how many of a span's rows were inserted or deleted. Distinct costs a lookup for each.
	Pending(s Span) int
}

// DistinctCounterOf returns a view's exact counter, or nil if only a scan can tell.
func DistinctCounterOf(view View) DistinctCounter {
	switch view := view.(type) {
	case *Table:
		return view
	case *Overlay:
		return view
	case *projection:
		if view.graphs == nil {
			return DistinctCounterOf(view.quads)
		}
	}
	return nil
}

// A row is a head, for some number of columns, if it differs in them from the row before it or is its file's first.
// A file has running counts of its heads at every TallyRows rows, which is a node of level 0 of its directory.

// TallyRows is the most rows that counting reads at either end of a span.
const TallyRows = fanout * BlockRows

// tallySize is the size of a node's counts, of which there is one for each column but the last.
func tallySize(width int) int { return (width - 1) * idSize }

// countHeads returns the heads among some rows of one to three columns, given the row before them.
func countHeads(cols [][]batch.ID, before Key) (heads int) {
	second, last := min(1, len(cols)-1), len(cols)-1
	xs := cols[0]
	ys, zs := cols[second][:len(xs)], cols[last][:len(xs)]
	px, py, pz := before[0], before[second], before[last]
	for row, x := range xs {
		y, z := ys[row], zs[row]
		heads += less(0, (x^px)|(y^py)|(z^pz))
		px, py, pz = x, y, z
	}
	return heads
}

func agree(a, b Key, columns int) bool { return slices.Equal(a[:columns], b[:columns]) }

// Distinct implements [DistinctCounter].
func (t *Table) Distinct(s Span, columns int) (count int) {
	from, to := t.Rank(s.Lo), t.Rank(s.Hi)
	if from >= to || columns == t.files[0].width {
		return max(to-from, 0)
	}
	c := newTableCursor(t)
	defer c.Close()
	for number := t.fileFor(&s.Lo); c.enter(number) && c.file.firstRank < to; number++ {
		f := c.file
		count += c.heads(max(from-f.firstRank, 0), min(to-f.firstRank, f.rows), columns)
		if f.firstRank > from && agree(t.files[number-1].last, f.first, columns) {
			count--
		}
	}
	return count
}

// Pending implements [DistinctCounter]. It is 0.
func (t *Table) Pending(Span) int { return 0 }

// heads returns the heads among rows [from, to) of the cursor's file.
func (c *tableCursor) heads(from, to, columns int) int {
	first, end := (from+TallyRows-1)/TallyRows, to/TallyRows // the nodes that lie wholly within
	if first >= end {
		return c.readHeads(from, to, columns)
	}
	return c.readHeads(from, first*TallyRows, columns) +
		c.file.headsBefore(end, columns) - c.file.headsBefore(first, columns) +
		c.readHeads(end*TallyRows, to, columns)
}

// headsBefore returns the heads in the file's first so many nodes.
func (f *file) headsBefore(nodes, columns int) int {
	if nodes == 0 {
		return 0
	}
	at := f.tallies + int64((nodes-1)*tallySize(f.width)+(columns-1)*idSize)
	heads := binary.LittleEndian.Uint64(f.blob.Bytes(at, idSize))
	if heads > uint64(nodes*TallyRows) {
		batch.Abort(f.blob.Corrupt(at, "the index counts more keys than rows"))
	}
	return int(heads)
}

// readHeads is heads by decoding the blocks. The row at from must be a head, or the first of its block.
func (c *tableCursor) readHeads(from, to, columns int) (heads int) {
	for from < to {
		block, skip, before := from/BlockRows, from%BlockRows, noTriple
		if skip == 0 && block > 0 {
			c.moveTo(block - 1)
			before = c.last
		}
		c.moveTo(block)
		rows := min(c.rows-skip, to-from)
		if !agree(before, c.last, columns) {
			var cols [TripleWidth][]batch.ID
			for i := range columns {
				cols[i] = c.Col(i)[skip : skip+rows]
			}
			heads += countHeads(cols[:columns], before)
		}
		from += rows
	}
	return heads
}

// Distinct implements [DistinctCounter]. It looks up in the table each key that has changes.
func (o *Overlay) Distinct(s Span, columns int) int {
	count := o.table.Distinct(s, columns)
	c := newTableCursor(o.table)
	defer c.Close()
	var w walker
	for w.seek(o.root, &s.Lo); len(w.rest) > 0 && w.rest[0].row.before(&s.Hi); {
		key, growth := Prefixed(w.rest[0].row[:columns]...), 0
		for ; len(w.rest) > 0 && w.rest[0].row.before(&key.Hi); w.next() {
			growth += w.rest[0].weight
		}
		if growth == 0 {
			continue
		}
		first := c.rank(key.Lo)
		if stored := c.rank(key.Hi) - first; stored == 0 {
			count++
		} else if stored+growth == 0 {
			count--
		}
	}
	return count
}

// Pending implements [DistinctCounter]. It counts whole leaves of the tree.
func (o *Overlay) Pending(s Span) (changes int) {
	var w walker
	for w.seek(o.root, &s.Lo); len(w.rest) > 0 && w.rest[0].row.before(&s.Hi); w.nextLeaf() {
		changes, w.rest = changes+len(w.rest), nil
	}
	return changes
}
