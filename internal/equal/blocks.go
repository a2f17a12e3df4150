package equal

import (
	"iter"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
)

// Blocks reads all the triples that a table stands for, a block at a time. Those of one subject come together.
type Blocks struct {
	next func() (index.Key, bool)
	stop func()
	cols [graph][]batch.ID
}

// Blocks returns those of a table in the order SPO. They stand before the first block.
func (g *Groups) Blocks(table index.View) *Blocks {
	rows := func(span index.Span) iter.Seq[index.Key] { return span.Rows(table, index.TripleWidth) }
	b := new(Blocks)
	b.next, b.stop = iter.Pull(func(yield func(index.Key) bool) {
		previous := batch.Unbound
		for first := range rows(index.Prefixed()) {
			if first[subject] == previous {
				continue
			}
			previous = first[subject]
			for member := range g.Members(previous) {
				for stored := range rows(index.Prefixed(previous)) {
					for triple := range g.Expand(stored, index.Key{subject: member}) {
						if !yield(triple) {
							return
						}
					}
				}
			}
		}
	})
	return b
}

// Next moves to the next block, and reports whether there is one.
func (b *Blocks) Next() bool {
	for i := range b.cols {
		b.cols[i] = b.cols[i][:0]
	}
	for b.Len() < index.BlockRows {
		triple, ok := b.next()
		if !ok {
			break
		}
		for i := range b.cols {
			b.cols[i] = append(b.cols[i], triple[i])
		}
	}
	return b.Len() > 0
}

// Len returns the number of triples in the block.
func (b *Blocks) Len() int { return len(b.cols[subject]) }

// Col returns the block's terms in one position.
func (b *Blocks) Col(position int) []batch.ID { return b.cols[position] }

// Close ends the reading.
func (b *Blocks) Close() { b.stop() }
