package expr

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
)

// concatenator is GROUP_CONCAT. It logs the texts of all groups as they arrive, each after a separator, and at
// the end moves every piece once, to the place that the groups' lengths give it.
type concatenator struct {
	env       *Env
	writer    writer
	separator string

	text    []byte
	pieces  []piece
	lengths []int // by group; negative after an error
	keys    termkey.Column
}

// piece is the next bytes of the log.
type piece struct{ group, length int32 }

func (c *concatenator) Add(groups []int32, count int, values []batch.ID, mult []uint64) {
	extend(c.env, &c.lengths, count, 0)
	c.writer.reader.Fetch(values, &c.keys)
	for i := range values {
		group := groupOf(groups, i)
		tag, _, text := termkey.Split(c.keys.At(i))
		if tag != termkey.IRI && !tag.IsLiteral() {
			c.lengths[group] = -1
			continue
		}
		each := len(c.separator) + len(text)
		room := c.reserve(group, each*int(min(timesOf(mult, i), 2*MaxStringBytes)))
		for ; len(room) > 0; room = room[each:] {
			copy(room[copy(room, c.separator):], text)
		}
	}
}

// reserve logs a piece and returns its bytes, which are none if the group is an error.
func (c *concatenator) reserve(group int32, length int) []byte {
	if c.lengths[group] < 0 {
		return nil
	}
	c.lengths[group] += length
	checkLength(c.lengths[group] - len(c.separator))
	if last := len(c.pieces) - 1; last >= 0 && c.pieces[last].group == group {
		c.pieces[last].length += int32(length)
	} else {
		grow(c.env, &c.pieces, last+2)[last+1] = piece{group, int32(length)}
	}
	start := len(c.text)
	return grow(c.env, &c.text, start+length)[start:]
}

func (c *concatenator) Merge(other Aggregator, into []int32, count int) {
	from := other.(*concatenator)
	extend(c.env, &c.lengths, count, 0)
	for group, length := range from.lengths {
		if length < 0 {
			c.lengths[into[group]] = -1
		}
	}
	text := from.text
	for i := range c.env.each(len(from.pieces)) {
		p := from.pieces[i]
		copy(c.reserve(into[p.group], int(p.length)), text)
		text = text[p.length:]
	}
}

func (c *concatenator) Reset() { c.text, c.pieces, c.lengths = c.text[:0], c.pieces[:0], c.lengths[:0] }

func (c *concatenator) Finish(count int, out []batch.ID, asKey bool) {
	lengths := extend(c.env, &c.lengths, count, 0)
	ends, total := batch.Alloc[int](c.env.Budget, len(lengths)), 0
	defer batch.Free(c.env.Budget, ends)
	for group := range ends {
		ends[group], total = total, total+max(lengths[group], 0)
	}
	joined, text := batch.Alloc[byte](c.env.Budget, total), c.text
	defer batch.Free(c.env.Budget, joined)
	for i := range c.env.each(len(c.pieces)) {
		p := c.pieces[i]
		if lengths[p.group] >= 0 {
			ends[p.group] += copy(joined[ends[p.group]:], text[:p.length])
		}
		text = text[p.length:]
	}
	var result value
	for group := range c.env.each(count) {
		length := lengths[group]
		if out[group] = batch.Unbound; length >= 0 {
			start := ends[group] - length + min(length, len(c.separator))
			out[group] = c.writer.id(result.setString(joined[start:ends[group]]), asKey)
		}
	}
}
