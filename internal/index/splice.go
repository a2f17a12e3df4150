package index

import (
	"sync"

	"github.com/weft/weft/internal/batch"
)

// seekChanges bounds the changes in the block that a seek makes, since a lookup reads few of its rows.
const seekChanges = 32

// overlayCursor is the [Cursor] of an [Overlay]. A block of the table that no change touches is borrowed as it
// is. A change belongs to the first block whose last row is at least its own.
type overlayCursor struct {
	derivedCursor
	root      *node
	stored    *tableCursor
	live      bool // stored has a block
	from      int  // the first of its rows that has not come yet
	untouched bool // no change lies between the block before it and its end
	pending   walker
	splice    splice
}

var overlayCursors = sync.Pool{New: func() any { return new(overlayCursor) }}

// Cursor implements [View].
func (o *Overlay) Cursor() Cursor {
	c := overlayCursors.Get().(*overlayCursor)
	c.root, c.stored = o.root, newTableCursor(o.table)
	c.splice.stored, c.splice.width, c.splice.cols = c.stored, o.width, &c.cols
	c.start(c, o.width)
	return c
}

func (c *overlayCursor) Close() {
	if c.stored != nil {
		c.stored.Close()
		c.root, c.stored, c.source, c.pending.rest = nil, nil, nil, nil
		clear(c.pending.path[:cap(c.pending.path)])
		overlayCursors.Put(c)
	}
}

func (c *overlayCursor) produceFrom(k Key) bool {
	c.live, c.from = c.stored.Seek(k), 0
	previous := c.pending.seek(c.root, &k)
	if c.untouched = c.live && previous < c.stored.firstRank() && c.nextChange() == nil; c.live && !c.untouched {
		c.from = rankInBlock(c.stored, c.width, k)
	}
	return c.produce(seekChanges)
}

func (c *overlayCursor) produceNext() bool { return c.produce(BlockRows) }

// nextChange returns the next change if it belongs to the table's block, or lies past the last block.
func (c *overlayCursor) nextChange() *change {
	if rest := c.pending.rest; len(rest) > 0 && (!c.live || !c.stored.last.before(&rest[0].row)) {
		return &rest[0]
	}
	return nil
}

func (c *overlayCursor) produce(maxChanges int) bool {
	for {
		if c.live && c.from == c.stored.rows {
			c.live, c.from, c.untouched = c.stored.Next(), 0, true
		}
		switch {
		case c.nextChange() != nil:
			c.untouched = false
			if c.plan(maxChanges); c.splice.rows > 0 {
				c.borrow(&c.splice, 0)
				return true
			}
		case c.live:
			c.borrow(c.stored, c.from)
			c.from = c.stored.rows
			return true
		default:
			return false
		}
	}
}

// plan sets out the next rows as a splice, which is empty if they are all deleted.
func (c *overlayCursor) plan(maxChanges int) {
	s := &c.splice
	s.pieces, s.inserted, s.rows, s.spliced = s.pieces[:0], s.inserted[:0], 0, 0
	firstRank, end := c.stored.table.rows, 0
	if c.live {
		firstRank, end = c.stored.firstRank(), c.stored.rows
	}
	for ; ; maxChanges-- {
		next, stop := c.nextChange(), end
		if next != nil {
			stop = next.before() - firstRank
		}
		n := min(stop-c.from, BlockRows-s.rows)
		s.keep(c.from, n)
		if c.from += n; next == nil || s.rows == BlockRows || maxChanges == 0 {
			return
		}
		if next.weight > 0 {
			s.insert(&next.row)
		} else {
			c.from++
		}
		c.pending.next()
	}
}

// repeatsNoTriple is that of the table's block, if no change is in it or just before it.
func (c *overlayCursor) repeatsNoTriple() bool {
	return c.untouched && c.stored.repeatsNoTriple()
}

// splice is a block made of runs of a table's block and inserted rows. Each column is put together on demand.
type splice struct {
	stored   *tableCursor
	width    int
	pieces   []piece
	inserted []Key
	rows     int
	spliced  uint8 // a bit for each column that is in cols
	cols     *[QuadWidth]column
}

// piece is some rows of the table's block, and then so many inserted rows.
type piece struct{ from, to, inserts int }

func (s *splice) keep(from, n int) {
	if n > 0 {
		s.pieces, s.rows = append(s.pieces, piece{from: from, to: from + n}), s.rows+n
	}
}

func (s *splice) insert(row *Key) {
	if len(s.pieces) == 0 {
		s.pieces = append(s.pieces, piece{})
	}
	s.pieces[len(s.pieces)-1].inserts++
	s.inserted, s.rows = append(s.inserted, *row), s.rows+1
}

func (s *splice) Len() int { return s.rows }

func (s *splice) First() Key {
	switch p := s.pieces[0]; p.from {
	case p.to:
		return s.inserted[0]
	case 0:
		return s.stored.First()
	default:
		return s.storedRow(p.from)
	}
}

func (s *splice) Last() Key {
	switch p := s.pieces[len(s.pieces)-1]; {
	case p.inserts > 0:
		return s.inserted[len(s.inserted)-1]
	case p.to == s.stored.rows:
		return s.stored.last
	default:
		return s.storedRow(p.to - 1)
	}
}

func (s *splice) storedRow(row int) (k Key) {
	for i := range s.width {
		k[i] = s.stored.Col(i)[row]
	}
	return k
}

func (s *splice) Col(i int) []batch.ID {
	col := s.cols[i][:s.rows]
	if s.spliced>>i&1 == 0 {
		s.fill(i, col)
		s.spliced |= 1 << i
	}
	return col
}

func (s *splice) Decode(i, from, to int, dst []batch.ID) {
	if to-from == s.rows && s.spliced>>i&1 == 0 {
		s.fill(i, dst[:s.rows])
	} else {
		copy(dst[:to-from], s.Col(i)[from:to])
	}
}

func (s *splice) fill(i int, dst []batch.ID) {
	var stored []batch.ID
	if len(s.inserted) < s.rows {
		stored = s.stored.Col(i)
	}
	inserted := s.inserted
	for _, p := range s.pieces {
		dst = dst[copy(dst, stored[p.from:p.to]):]
		for row := range p.inserts {
			dst[row] = inserted[row][i]
		}
		dst, inserted = dst[p.inserts:], inserted[p.inserts:]
	}
}
