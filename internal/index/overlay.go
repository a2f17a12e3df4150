package index

import (
	"slices"
	"sync/atomic"
)

// Overlay is a table with some rows inserted and some deleted. It is an immutable value: an [Editor] makes the
// next one, which shares all but the changed paths of a tree.
//
// Each change knows its place among the table's rows. So ranks stay exact, and a cursor splices a block's
// columns by position, one at a time, comparing no keys.
type Overlay struct {
	table  *Table
	width  int
	root   *node
	growth int // the sum of the weights
}

// NewOverlay returns a table of some width, without changes.
func NewOverlay(table *Table, width int) Overlay { return Overlay{table: table, width: width} }

// View returns the overlay's rows. Without changes, that is the table itself.
func (o *Overlay) View() View {
	if o.root == nil {
		return o.table
	}
	return o
}

// Len implements [View].
func (o *Overlay) Len() int { return o.table.Len() + o.growth }

// Exact implements [View]. It is true.
func (o *Overlay) Exact() bool { return true }

// Rank implements [View].
func (o *Overlay) Rank(k Key) int {
	rank := o.table.Rank(k)
	o.root.descend(&k, func(n *node, at int) { rank += sumWeights(n.changes[:at]) })
	return rank
}

// KeyAt implements [View].
func (o *Overlay) KeyAt(rank int) Key {
	// Find the first change up to which there are more rows than rank, summing the weights before it.
	growth := 0
	for n := o.root; n != nil; {
		at := 0
		for ; at < len(n.changes) && n.changes[at].through+growth+n.changes[at].weight <= rank; at++ {
			growth += n.changes[at].weight
		}
		if at == len(n.changes) {
			break
		}
		if n.children == nil {
			if c := &n.changes[at]; c.weight > 0 && c.through+growth == rank {
				return c.row
			}
			break
		}
		n = n.children[at]
	}
	return o.table.KeyAt(rank - growth)
}

func (o *Overlay) changes(yield func(*change) bool) {
	var w walker
	for w.seek(o.root, &Key{}); len(w.rest) > 0 && yield(&w.rest[0]); {
		w.next()
	}
}

// Inserted yields the rows that the table lacks, in order.
func (o *Overlay) Inserted(yield func(Key) bool) {
	for c := range o.changes {
		if c.weight > 0 && !yield(c.row) {
			return
		}
	}
}

// Kept returns the table's rows that are not deleted.
func (o *Overlay) Kept() View {
	e := NewOverlay(o.table, o.width).Edit()
	for c := range o.changes {
		if c.weight < 0 {
			e.insert(c)
		}
	}
	kept := e.Finish()
	return kept.View()
}

// Editor changes its own copy of an overlay. It belongs to one goroutine, and is quickest with rows in order.
type Editor struct {
	overlay Overlay
	owner   uint64
	cursor  *tableCursor
}

var editors atomic.Uint64

// Edit returns an editor that starts from the overlay.
func (o Overlay) Edit() *Editor {
	return &Editor{overlay: o, owner: editors.Add(1), cursor: newTableCursor(o.table)}
}

// Finish returns the overlay as edited, and ends the editor's use.
func (e *Editor) Finish() Overlay {
	e.cursor.Close()
	return e.overlay
}

// Set makes a row present or absent, and reports whether it was not so before.
func (e *Editor) Set(row Key, present bool) bool {
	before, stored := e.find(row)
	changed := e.overlay.root.has(&row)
	if changed == (present != stored) {
		return false
	}
	e.toggle(row, before, stored, changed)
	return true
}

func (e *Editor) toggle(row Key, before int, stored, changed bool) {
	c := change{row, before, 1}
	if stored {
		c = change{row, before + 1, -1}
	}
	if changed {
		e.remove(&c)
	} else {
		e.insert(&c)
	}
}

// find returns the rank of a row in the table, and whether it is there.
func (e *Editor) find(row Key) (rank int, found bool) {
	c := e.cursor
	if !c.Seek(row) {
		return e.overlay.table.Len(), false
	}
	at := rankInBlock(c, e.overlay.width, row)
	for i := range e.overlay.width {
		if c.Col(i)[at] != row[i] {
			return c.firstRank() + at, false
		}
	}
	return c.firstRank() + at, true
}

func (e *Editor) insert(c *change) {
	o := &e.overlay
	if o.growth += c.weight; o.root == nil {
		o.root = &node{changes: []change{*c}, owner: e.owner}
		return
	}
	o.root = o.root.ownedBy(e.owner)
	if right := o.root.insert(c); right != nil {
		o.root = &node{[]change{o.root.summary(), right.summary()}, []*node{o.root, right}, e.owner}
	}
}

func (e *Editor) remove(c *change) {
	o := &e.overlay
	o.growth -= c.weight
	o.root = o.root.ownedBy(e.owner)
	for o.root.remove(&c.row); len(o.root.children) == 1; {
		o.root = o.root.children[0]
	}
	if len(o.root.changes) == 0 {
		o.root = nil
	}
}

// Toggle makes each of some rows present if it is absent, and absent if it is present. A row may come more
// than once. It sorts them.
func (e *Editor) Toggle(rows []Key) {
	slices.SortFunc(rows, Key.Compare)
	for _, row := range rows {
		before, stored := e.find(row)
		e.toggle(row, before, stored, e.overlay.root.has(&row))
	}
}
