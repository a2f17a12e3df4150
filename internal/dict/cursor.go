package dict

import (
	"github.com/weft/weft/internal/batch"
)

const (
	// A cursor decodes a block whole if it has read at least denseKeys of the one before, and busyKeys in all.
	denseKeys, busyKeys = blockKeys / 4, 256
	// After a block that does not suit that, it tries no more for so many.
	unsuitedBlocks = 8
)

// Cursor decodes stored keys. It keeps its place, so ascending IDs cost at most one suffix each.
type Cursor struct {
	dict  *Dict
	file  *file
	ids   batch.Range // of the block
	block block

	starts suffixStarts
	key    []byte
	// next is the number of the key after that one, or 0, and end is where its suffix starts.
	next, end int

	whole   *wholeBlock
	isWhole bool // whole has the block
	// reads counts the keys so far, and entered is what it was at the start of the block.
	reads, entered, resting int
}

// Cursor returns a cursor for one goroutine.
func (d *Dict) Cursor() Cursor { return Cursor{dict: d} }

// Key returns the key of a stored ID. It is valid until the next call, and is not mapped memory.
func (c *Cursor) Key(id batch.ID) []byte {
	if !c.ids.Contains(id) {
		c.enterBlock(id)
	}
	i := int(id-c.ids.Lo) & (blockKeys - 1)
	if c.reads++; c.isWhole {
		return c.whole.slots[i][:c.whole.lengths[i]%shortKeyRoom]
	}
	return c.decode(i)
}

func (c *Cursor) decode(i int) []byte {
	const fewSuffixes = 4 // They are quicker to copy than to choose among.
	b, parts := &c.block, uint(0)
	if i == c.next || i > c.next && i < c.next+fewSuffixes && b.isNarrow() {
		for n := c.next; n <= i; n++ {
			_, stored := b.entry(n)
			parts, c.starts[n], c.end = parts|1<<n, c.end, c.end+stored
		}
	} else {
		if parts = b.partsOf(i, &c.starts); i > c.next {
			parts &= ^uint(0) << c.next
		}
		_, stored := b.entry(i)
		c.end = c.starts[i] + stored
	}
	if c.key, c.next = b.addParts(c.key, 0, parts, &c.starts), i+1; c.key == nil {
		c.file.malformed(c.file.blockOf(c.ids.Lo))
	}
	return c.key
}

func (c *Cursor) enterBlock(id batch.ID) {
	dense := c.reads-c.entered >= denseKeys && c.reads >= busyKeys && id-c.ids.Hi < blockKeys-denseKeys
	c.file, c.key, c.isWhole = c.dict.fileOf(id), c.key[:0], false
	n := c.file.blockOf(id)
	c.file.readBlock(n, &c.block)
	c.ids, c.next, c.end, c.entered = c.file.blockRange(n), 0, 0, c.reads
	if c.resting--; !dense || c.resting > 0 {
		return
	}
	if c.whole == nil {
		c.whole = new(wholeBlock)
	}
	if c.isWhole = c.whole.decode(&c.block); !c.isWhole {
		c.resting = unsuitedBlocks
	}
}
