package dict

import (
	"slices"

	"github.com/weft/weft/internal/batch"
)

// Cursor decodes stored keys. It keeps its place, so ascending IDs cost one suffix each.
type Cursor struct {
	dict   *Dict
	file   *file
	ids    batch.Range // of the block
	block  block
	starts suffixStarts
	key    []byte
	// next is the number of the key after that one, or 0, and end is where its suffix starts.
	next, end int
}

// Cursor returns a cursor for one goroutine.
func (d *Dict) Cursor() Cursor { return Cursor{dict: d} }

// Key returns the key of a stored ID. It is valid until the next call, and is not mapped memory.
func (c *Cursor) Key(id batch.ID) []byte {
	if !c.ids.Contains(id) {
		c.enterBlock(id)
	}
	b, i := &c.block, int(id-c.ids.Lo)&(blockKeys-1)
	if i != c.next || !b.isNarrow() {
		return c.decode(i)
	}
	// The commonest case is the next key, with a short suffix.
	lengths, at := (*[2 * blockKeys]byte)(b.lengths), c.end
	shared, stored := int(lengths[2*i]), int(lengths[2*i+1])
	if stored > shortCopy || shared > len(c.key) || at+stored > len(b.suffixes) {
		return c.decode(i)
	}
	*(*[shortCopy]byte)(c.key[shared : shared+shortCopy]) = [shortCopy]byte(b.suffixes[at : at+shortCopy])
	c.key, c.next, c.end = c.key[:shared+stored], i+1, at+stored
	return c.key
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
		n := c.file.blockOf(c.ids.Lo)
		c.ids = batch.Range{}
		c.file.malformed(n)
	}
	return c.key
}

func (c *Cursor) enterBlock(id batch.ID) {
	c.file, c.key = c.dict.fileOf(id), slices.Grow(c.key[:0], narrowRoom)
	n := c.file.blockOf(id)
	c.file.readBlock(n, &c.block)
	c.ids, c.next, c.end = c.file.blockRange(n), 0, 0
}
