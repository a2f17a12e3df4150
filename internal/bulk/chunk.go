package bulk

import (
	"encoding/binary"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
)

// chunk is some statements of one sink, with their terms. All but its labels is in scratch files.
type chunk struct {
	rows     [2]rowFile
	keys     *dict.Dict
	keysFile *file
	numbers  *file // for each of the keys, its number in the rows: 4 bytes
	inline   []batch.Range

	// For each label, its ID in keys. The merge of the dictionaries makes these IDs in the new one.
	predicates, graphs, added []batch.ID
}

// seal ends the sink's chunk, and starts an empty one.
func (s *sink) seal(threads int) error {
	c := &chunk{rows: s.rows}
	for _, r := range s.inline {
		if r.Hi != 0 {
			c.inline = append(c.inline, r)
		}
	}
	for _, rows := range c.rows {
		if rows.file != nil {
			if err := rows.open(rows.writer.Close); err != nil {
				return err
			}
		}
	}
	if err := batch.Guard(func() error { return s.writeTerms(c, threads) }); err != nil {
		return err
	}
	s.chunks = append(s.chunks, c)
	s.terms, s.predicates, s.graphs, s.added, s.inline, s.rows = termTable{}, labels{}, labels{}, labels{}, classRanges{}, [2]rowFile{}
	return nil
}

func (s *sink) writeTerms(c *chunk, threads int) (err error) {
	if c.keysFile, err = s.loader.scratch.create(""); err != nil {
		return err
	}
	if c.numbers, err = s.loader.scratch.create(""); err != nil {
		return err
	}
	keys := dict.NewWriter(c.keysFile.writer, false)
	var numbers []byte
	for items := range slices.Chunk(s.terms.sorted(threads), groupRows) {
		s.warmth += s.terms.warmItems(items)
		numbers = numbers[:0]
		for _, item := range items {
			number, key := s.terms.entry(uint32(item[1]))
			numbers = binary.LittleEndian.AppendUint32(numbers, number)
			if err := keys.Append(key); err != nil {
				return err
			}
		}
		if _, err := c.numbers.writer.Write(numbers); err != nil {
			return err
		}
	}
	if err := c.numbers.open(c.numbers.writer.Close); err != nil {
		return err
	}
	if err := c.keysFile.open(keys.Close); err != nil {
		return err
	}
	if c.keys, err = dict.Open(c.keysFile.File); err != nil {
		return err
	}
	c.predicates, c.graphs, c.added = s.predicates.idsIn(c.keys), s.graphs.idsIn(c.keys), s.added.idsIn(c.keys)
	return nil
}

func (l *labels) idsIn(keys *dict.Dict) []batch.ID {
	ids := make([]batch.ID, 0, l.table.count)
	for ref := range l.table.refs {
		_, key := l.table.entry(ref)
		ids = append(ids, keys.LowerBound(key))
	}
	return ids
}
