package rules

import (
	"context"
	"slices"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/store"
)

// keeper holds sorted rows: in memory while they fit in a quarter of it, and otherwise in temporary index files.
// Another quarter is for sorting. It is safe for concurrent use.
type keeper struct {
	ctx     context.Context
	budget  *batch.Budget
	memory  int
	threads int
	scratch func() (blob.FS, string) // nil for a proof, whose sets are small
	rdfType batch.ID

	mu      sync.Mutex
	held    map[*index.Run]int // bytes
	bytes   int
	cleanup []func()
}

const (
	// sortedRowBytes is the most that a row takes while it is collected and sorted.
	sortedRowBytes = 96
	// fewestSpilled is the fewest rows that are worth a file.
	fewestSpilled = 4096
)

// sortRows returns how many rows may be sorted at once.
func (k *keeper) sortRows() int { return max(k.memory/4/sortedRowBytes, fewestSpilled) }

// orderOf returns the order in which a relation is first sorted. Rules ask for the members of a class far more
// often than for the classes of a member.
func (k *keeper) orderOf(rel relation) store.Order {
	if rel.predicate == k.rdfType {
		return in(store.POS, rel.named)
	}
	return in(store.PSO, rel.named)
}

func (k *keeper) close() {
	for _, f := range k.cleanup {
		f()
	}
	k.budget.Close()
}

// keep returns the rows where they may stay.
func (k *keeper) keep(rows *index.Run, width int) index.View {
	if rows.N < fewestSpilled || k.scratch == nil || k.hold(rows) {
		return rows
	}
	return k.spill(rows, width)
}

func (k *keeper) hold(rows *index.Run) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	bytes := rows.Bytes()
	if k.bytes+bytes > k.memory/4 || k.budget.Free() < 2*bytes || k.budget.Charge(bytes) != nil {
		return false
	}
	if k.held == nil {
		k.held = map[*index.Run]int{}
	}
	k.held[rows], k.bytes = bytes, k.bytes+bytes
	return true
}

// forget gives back the memory of views that will soon be out of use.
func (k *keeper) forget(views ...index.View) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, view := range views {
		if rows, ok := view.(*index.Run); ok {
			k.budget.Release(k.held[rows])
			k.bytes -= k.held[rows]
			delete(k.held, rows)
		}
	}
}

func must[T any](value T, err error) T {
	batch.Must(err)
	return value
}

// spill copies a view to a temporary file.
func (k *keeper) spill(view index.View, width int) index.View {
	k.mu.Lock()
	fs, name := k.scratch()
	k.mu.Unlock()
	out := must(fs.Create(name))
	defer out.Discard()
	w, cursor, cols := index.NewWriter(out, width), view.Cursor(), make([][]batch.ID, width)
	defer cursor.Close()
	for cursor.Next() {
		for i := range cols {
			cols[i] = cursor.Col(i)
		}
		batch.Must(w.Append(cols))
		batch.Must(k.ctx.Err())
	}
	batch.Must(w.Close())
	file, err := fs.Open(name)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.cleanup = append(k.cleanup, func() {
		if err == nil {
			_ = file.Close()
		}
		_ = fs.Remove(name) // What is left is removed when the database is next opened for writing.
	})
	return must(index.Open(must(file, err)))
}

// merge returns the distinct rows of some views.
func (k *keeper) merge(views []index.View, width int) index.View {
	if len(views) == 1 {
		return views[0]
	}
	defer k.forget(views...)
	var pieces []index.Rows
	total := 0
	for _, view := range views {
		if rows, ok := view.(*index.Run); ok {
			pieces, total = append(pieces, rows.Rows), total+rows.N
		}
	}
	if len(pieces) == len(views) && (total <= k.sortRows() || k.scratch == nil) {
		return k.keep(bulk.Sort(pieces, width, k.threads), width)
	}
	return k.spill(index.Stack(index.Prefixed(), width, views...), width)
}

// reorder returns the rows of one relation in another order.
func (k *keeper) reorder(view index.View, from, to store.Order) index.View {
	width, lead := widthOf(to), func(o store.Order) int {
		return slices.IndexFunc(o.Columns(), func(position int) bool { return position != predicate })
	}
	permuted := func(rows index.Rows) index.Rows {
		placed := rows.Place(from.Columns())
		return placed.Pick(to.Columns())
	}
	columns := lead(to) + 1 // A stable sort on these is enough.
	if to == store.GSPO {
		columns = width
	}
	if rows, ok := view.(*index.Run); ok && to.Columns()[lead(to)] == from.Columns()[lead(from)] {
		return &index.Run{Rows: permuted(rows.Rows)}
	}
	var parts []index.View
	for at := 0; at < view.Len(); at += k.sortRows() {
		span := index.Span{Lo: view.KeyAt(at), Hi: index.Prefixed().Hi}
		if end := at + k.sortRows(); end < view.Len() {
			span.Hi = view.KeyAt(end)
		}
		var pieces []index.Rows
		for piece := range span.Scan(view, width) {
			if _, lasts := view.(*index.Run); !lasts {
				for i, col := range piece.Cols {
					piece.Cols[i] = slices.Clone(col)
				}
			}
			pieces = append(pieces, permuted(piece))
		}
		parts = append(parts, k.keep(bulk.Sort(pieces, columns, k.threads), width))
	}
	return k.merge(parts, width)
}
