package store

import (
	"slices"

	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/parallel"
)

// entail makes the next entailed tables those of a closure.
func (r *rewrite) entail(rules []RuleFile, c Closure) {
	r.rules = rules
	triples, quads := r.carry(families[0], families[2], true), r.carry(families[1], families[3], true)
	for _, rows := range c.Inferred {
		if len(rows.Columns) == index.TripleWidth {
			triples.Rows = append(triples.Rows, rows)
		} else {
			quads.Rows = append(quads.Rows, rows)
		}
	}
	if r.entailed = []bulk.Numbered{triples, quads}; c.Groups == nil {
		return
	}
	views := make([]*index.View, 0, len(triples.Tables)+len(triples.Rows))
	for i := range triples.Tables {
		views = append(views, &triples.Tables[i].Old)
	}
	for i := range triples.Rows {
		views = append(views, &triples.Rows[i].View)
	}
	parallel.Spread(len(views), len(views), func(_, i int) { *views[i] = index.Counted(index.Without(*views[i], c.Led)) })
	groups := r.carry(families[4], families[4], false)
	groups.Rows[0].View = c.Groups.ByMember
	r.entailed = append(r.entailed, groups)
}

// keepEntailed makes the next entailed tables those that there are.
func (r *rewrite) keepEntailed() {
	r.rules = r.from.base.rules
	inOrder := len(r.from.base.files[unsortedPart]) == 0
	for _, orders := range families[2:] {
		r.entailed = append(r.entailed, r.carry(orders, orders, inOrder))
	}
}

// carry returns the tables of one family with the statements of another, whose IDs may not renumber in order.
func (r *rewrite) carry(from, to []Order, inOrder bool) bulk.Numbered {
	n, first := bulk.Numbered{Tables: r.from.bulkTables(from)}, &r.from.tables[from[0]]
	rows := bulk.Sorted{View: first.View(), Columns: from[0].Columns()}
	if inOrder {
		rows.View = &index.Run{Rows: index.RowsOf(slices.Collect(first.Inserted), len(rows.Columns))}
	}
	for i, order := range to {
		if n.Tables[i].Name = order.part(); !inOrder {
			n.Tables[i].Old = new(index.Table)
		}
	}
	n.Rows = []bulk.Sorted{rows}
	return n
}
