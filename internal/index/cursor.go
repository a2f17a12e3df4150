package index

import (
	"sync"

	"github.com/weft/weft/internal/batch"
)

// tableCursor is the [Cursor] of a [Table].
type tableCursor struct {
	table      *Table
	fileNumber int   // -1 at the start, and the number of files at the end
	file       *file // nil at the start and at the end
	block      int   // in the file
	rows       int
	last       Key
	where      location

	// floor is the last row of the block before, if hasFloor. A key from there to last needs no search.
	floor    Key
	hasFloor bool

	node       []byte // a node of level 0, or nil
	nodeNumber int

	data    []byte // the block, once it is needed
	touched byte   // keeps the loads of touch from being compiled away
	decoded uint8  // a bit for each column that is in cols
	cols    *[QuadWidth]column
	decoder decoder
}

// Buffers are allocated apart, without pointers, which aligns them for vector stores.
var tableCursors = sync.Pool{New: func() any {
	return &tableCursor{cols: new([QuadWidth]column), decoder: decoder{scratch: new(scratch)}}
}}

func newTableCursor(t *Table) *tableCursor {
	c := tableCursors.Get().(*tableCursor)
	c.table, c.fileNumber = t, -1
	return c
}

func (c *tableCursor) Close() {
	if c.table != nil {
		c.table, c.file, c.node, c.data, c.decoder.file, c.decoder.src = nil, nil, nil, nil, nil, nil
		tableCursors.Put(c)
	}
}

// enter switches to a file, and reports whether there is one.
func (c *tableCursor) enter(number int) bool {
	c.fileNumber, c.file, c.node, c.block = min(number, len(c.table.files)), nil, nil, -1
	if number >= len(c.table.files) {
		return false
	}
	c.file = &c.table.files[number]
	c.decoder.file = c.file.blob
	return true
}

// moveTo goes to a block of the current file.
func (c *tableCursor) moveTo(block int) {
	if block == c.block {
		return
	}
	f := c.file
	if c.node == nil || c.nodeNumber != block/fanout {
		c.node, c.nodeNumber = f.node(0, block/fanout), block/fanout
	}
	size := entrySize(f.width)
	at := block % fanout * size
	switch {
	case block == c.block+1 && block > 0:
		c.floor, c.hasFloor = c.last, true
	case at > 0:
		c.floor, c.hasFloor = f.keyOf(c.node[at-size:]), true
	default:
		c.hasFloor = false
	}
	entry := c.node[at:]
	c.last, c.where = f.keyOf(entry), location(idAt(entry, f.width))
	c.block, c.rows = block, min(BlockRows, f.rows-block*BlockRows)
	c.data, c.decoded = nil, 0
}

func (c *tableCursor) Next() bool {
	if (c.file == nil || c.block+1 == c.file.blocks()) && !c.enter(c.fileNumber+1) {
		return false
	}
	c.moveTo(c.block + 1)
	return true
}

func (c *tableCursor) Seek(k Key) bool {
	if c.file != nil {
		ahead := c.last.before(&k)
		if !ahead && c.hasFloor && c.floor.before(&k) {
			return true
		}
		if ahead && !c.file.last.before(&k) {
			c.moveTo(c.file.findAfter(c.block, &k))
			return true
		}
	}
	if number := c.table.fileFor(&k); (c.file == nil || number != c.fileNumber) && !c.enter(number) {
		return false
	}
	c.moveTo(c.file.find(&k))
	return true
}

func (c *tableCursor) Len() int  { return c.rows }
func (c *tableCursor) Last() Key { return c.last }

func (c *tableCursor) First() (k Key) {
	for i := range c.file.width {
		if c.isDecoded(i) {
			k[i] = c.cols[i][0]
		} else {
			k[i] = c.open(i).first()
		}
	}
	return k
}

func (c *tableCursor) Col(i int) []batch.ID {
	col := c.cols[i][:c.rows]
	if !c.isDecoded(i) {
		c.decodeAll(i, col)
		c.decoded |= 1 << i
	}
	return col
}

func (c *tableCursor) Decode(i, from, to int, dst []batch.ID) {
	rows := c.cols[i][:c.rows:c.rows][from:to]
	dst = dst[:len(rows)]
	switch {
	case c.isDecoded(i):
		copy(dst, rows)
	case len(rows) == c.rows:
		c.decodeAll(i, dst)
	case c.open(i).mode() == modeFrame:
		c.decoder.frameRows(dst, from, c.rows)
	default:
		copy(dst, c.Col(i)[from:to])
	}
}

// firstRank returns the number of rows before the block.
func (c *tableCursor) firstRank() int { return c.file.firstRank + c.block*BlockRows }

// rank moves to k, and returns the number of rows before it.
func (c *tableCursor) rank(k Key) int {
	if !c.Seek(k) {
		return c.table.rows
	}
	return c.firstRank() + rankInBlock(c, c.file.width, k)
}

func (c *tableCursor) isDecoded(i int) bool { return c.decoded>>i&1 != 0 }

// repeatsNoTriple reports whether the block has the flag noRepeats.
func (c *tableCursor) repeatsNoTriple() bool { return c.where&noRepeats != 0 }

// open returns the decoder at the start of column i.
func (c *tableCursor) open(i int) *decoder {
	if c.data == nil {
		c.decoder.offset = c.where.offset()
		c.data = c.file.blob.Bytes(c.where.offset(), c.where.size())
		c.touched = touch(c.data)
	}
	c.decoder.open(c.data, c.file.width, i)
	return &c.decoder
}

// touch loads each cache line of a block, so that the misses overlap. Decoding would meet them one by one.
func touch(block []byte) (sum byte) {
	for at := 0; at < len(block); at += lineSize {
		sum += block[at]
	}
	return sum
}

func (c *tableCursor) decodeAll(i int, dst []batch.ID) {
	d := c.open(i)
	if i > 0 && d.mode() == modeGrouped {
		previous := c.Col(i - 1)
		c.open(i).groupedBy(dst, previous)
	} else {
		d.ungrouped(dst)
	}
	if d.at != len(d.src) || dst[len(dst)-1] != c.last[i] {
		d.fail("does not end as the directory says")
	}
}
