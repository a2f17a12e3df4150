package bulk

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/parallel"
)

// idSet is a bit for each stored ID. A nil set has them all.
type idSet []uint64

func (s idSet) has(id batch.ID) bool { return s == nil || s[id/64]>>(id%64)&1 != 0 }

func (s idSet) add(ids []batch.ID) {
	for _, id := range ids {
		if !id.IsInline() {
			s[id/64] |= 1 << (id % 64)
		}
	}
}

// prune works out what of the old generation is left out.
func (l *Loader) prune() error {
	if l.Omit != batch.Unbound {
		if err := parallel.Each(l.Threads, len(l.Quads), func(_, i int) error { return l.omitGraph(&l.Quads[i]) }); err != nil {
			return err
		}
	}
	if !l.Sweep {
		return nil
	}
	l.live.add(l.OldGraphs)
	tables := []Table{l.Triples[0], l.Quads[0]}
	for _, n := range l.Numbered {
		tables = append(tables, n.Tables[0])
	}
	for _, table := range tables {
		err := l.scanOld(table, func(block index.Cursor) error {
			for i := range table.Columns {
				l.live.add(block.Col(i))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// omitGraph replaces a table's old rows with a temporary copy that lacks the omitted graph.
func (l *Loader) omitGraph(table *Table) error {
	graphColumn := slices.Index(table.Columns, graph)
	cols := makeColumns(len(table.Columns), index.BlockRows)
	kept, err := l.writeRun(*table, 1, func(_ int, w *index.Writer) error {
		return l.scanOld(*table, func(block index.Cursor) error {
			graphs := block.Col(graphColumn)
			for i := range cols {
				cols[i] = cols[i][:0]
				for row, id := range block.Col(i) {
					if graphs[row] != l.Omit {
						cols[i] = append(cols[i], id)
					}
				}
			}
			return w.Append(cols)
		})
	})
	table.Old = kept.View
	return err
}

func (l *Loader) scanOld(table Table, visit func(block index.Cursor) error) error {
	cursor := table.Old.Cursor()
	defer cursor.Close()
	for cursor.Next() {
		if err := visit(cursor); err != nil {
			return err
		}
		if err := l.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
