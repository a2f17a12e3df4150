package index

import "github.com/weft/weft/internal/batch"

// A producer makes the blocks of a derivedCursor, by calling its borrow or own. It returns false at the end.
type producer interface {
	// produceFrom makes a block that has the first row from k on.
	produceFrom(k Key) bool
	// produceNext makes the next block.
	produceNext() bool
}

// block is the part of a [Cursor] that describes where it stands.
type block interface {
	Len() int
	First() Key
	Last() Key
	Col(i int) []batch.ID
	Decode(i, from, to int, dst []batch.ID)
}

// derivedCursor is what the cursors of views made of other views share. Its block is either borrowed, being
// the tail of another cursor's block and decoded only on demand, or its own.
type derivedCursor struct {
	cols     [QuadWidth]column // an own block
	producer producer
	width    int

	source block // of a borrowed block
	skip   int   // rows of the source's block that are left out
	rows   int   // 0 at the start and at the end
	last   Key

	// No row lies from floor up to the block, or at the end from floor on, so a seek there need not move.
	// That keeps ascending seeks from crossing the same unwanted rows again and again.
	floor Key
	ended bool
}

func (c *derivedCursor) start(p producer, width int) {
	c.producer, c.width, c.rows, c.floor, c.ended = p, width, 0, Key{}, false
}

// borrow makes the block of the source's rows from skip on.
func (c *derivedCursor) borrow(source block, skip int) {
	c.source, c.skip, c.rows, c.last = source, skip, source.Len()-skip, source.Last()
	clear(c.last[c.width:])
}

// own makes the block of so many rows of cols.
func (c *derivedCursor) own(rows int) {
	c.source, c.rows = nil, rows
	c.last = c.ownRow(rows - 1)
}

func (c *derivedCursor) ownRow(row int) (k Key) {
	for i := range c.width {
		k[i] = c.cols[i][row]
	}
	return k
}

func (c *derivedCursor) Seek(k Key) bool {
	switch {
	case c.ended:
		if !k.Less(c.floor) {
			return false
		}
	case c.rows > 0 && !c.last.Less(k):
		if !k.Less(c.floor) || !k.Less(c.First()) {
			return true
		}
	}
	c.floor = k
	return c.arrive(c.producer.produceFrom(k))
}

func (c *derivedCursor) Next() bool {
	if c.ended {
		return false
	}
	if c.rows == 0 {
		return c.Seek(Key{})
	}
	c.floor = c.last
	c.floor[QuadWidth-1]++
	return c.arrive(c.producer.produceNext())
}

func (c *derivedCursor) arrive(found bool) bool {
	c.ended = !found
	return found
}

func (c *derivedCursor) Len() int  { return c.rows }
func (c *derivedCursor) Last() Key { return c.last }

func (c *derivedCursor) First() (k Key) {
	switch {
	case c.source == nil:
		return c.ownRow(0)
	case c.skip == 0:
		k = c.source.First()
		clear(k[c.width:])
	default:
		for i := range c.width {
			k[i] = c.source.Col(i)[c.skip]
		}
	}
	return k
}

func (c *derivedCursor) Col(i int) []batch.ID {
	if c.source == nil {
		return c.cols[i][:c.rows]
	}
	return c.source.Col(i)[c.skip:]
}

func (c *derivedCursor) Decode(i, from, to int, dst []batch.ID) {
	if c.source == nil {
		copy(dst[:to-from], c.cols[i][from:to])
		return
	}
	c.source.Decode(i, c.skip+from, c.skip+to, dst)
}
