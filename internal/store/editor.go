package store

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/parallel"
)

// editor applies records to a state, for a transaction or a [replayer]. A generation has one at a time.
// Its methods read the generation's files, and so run under [batch.Guard].
//
// Only the first table of each family is changed at once, to learn whether a record has any effect. The others
// catch up in flush, where sorting makes many changes several times cheaper.
type editor struct {
	state
	first   [familyCount]*index.Editor // by family; nil if unused since the last flush
	toggled [familyCount][]index.Key   // by family: the statements that the other tables have yet to hear of

	recent    [4]knownTerm // by position
	lastGraph batch.ID     // known to be in the catalog

	// touched, unless nil, collects the asserted statements that change, for the reasoner.
	touched []index.Key
	// stale says that the entailed tables have to be worked out anew.
	stale bool

	changes   Changes
	documents uint64 // the highest count in the records
}

type knownTerm struct {
	key []byte
	id  batch.ID
}

// families lists the tables of the default graph and those of the named graphs, then their entailed ones, and the groups of equal terms.
// A row of a family's first table is a statement.
var families = [familyCount][]Order{
	{SPO, PSO, OPS, POS}, {SPOG, PSOG, OPSG, POSG, GSPO},
	{entailed + SPO, entailed + PSO, entailed + OPS, entailed + POS},
	{entailed + SPOG, entailed + PSOG, entailed + OPSG, entailed + POSG, entailed + GSPO},
	{equated + SPO, equated + OPS},
}

const familyCount = 5

// parallelRows is how many changes are worth a goroutine.
const parallelRows = 4096

// apply applies a record that has passed its check, and reports whether it changed anything.
func (e *editor) apply(r *record) (changed bool) {
	switch name := r.fields[0]; r.op {
	case opInsert, opDelete:
		changed = e.applyStatement(r)
	case opCreate:
		changed = len(name) > 0 && e.createGraph(name)
	case opClear, opDrop:
		if len(name) == 0 {
			changed = e.clearDefaultGraph()
		} else if graph := e.find(name); graph != batch.Unbound {
			changed = e.clearGraph(graph)
			changed = r.op == opDrop && e.setGraph(graph, false) || changed
		}
	case opDocuments:
		count, _ := binary.Uvarint(name)
		e.documents = max(e.documents, count)
	}
	if changed {
		e.work += r.work()
	}
	return changed
}

// find returns the ID of a term, or Unbound. It changes nothing, so several goroutines may call it.
func (e *editor) find(key []byte) batch.ID {
	id, known := batch.Inline(key)
	if !known {
		id, known = e.base.adder.Lookup(key)
	}
	if !known {
		id, _ = e.base.dict.Lookup(key)
	}
	return id
}

// findRecent is find for a term that is likely to be the last one found in a position.
func (e *editor) findRecent(position int, key []byte) batch.ID {
	recent := &e.recent[position]
	if recent.id == batch.Unbound || !bytes.Equal(key, recent.key) {
		recent.id, recent.key = e.find(key), append(recent.key[:0], key...)
	}
	return recent.id
}

// addTerms completes the row of a statement with the terms that were not found. An insert gives them IDs, and puts
// its graph in the catalog. It reports false for a delete of what therefore cannot be there.
func (e *editor) addTerms(row *index.Key, r *record) bool {
	for position, key := range r.fields {
		if row[position] != batch.Unbound || len(key) == 0 {
			continue
		}
		id, added := e.base.adder.Lookup(key) // It may have been added since it was looked for.
		if !added {
			if !r.op.adds() {
				return false
			}
			id = e.base.adder.Add(key)
		}
		row[position] = id
	}
	if r.op == opInsert && row[3] != batch.Unbound && row[3] != e.lastGraph {
		e.setGraph(row[3], true)
	}
	return true
}

func (e *editor) applyStatement(r *record) bool {
	var row index.Key
	for position, key := range r.fields {
		if len(key) > 0 {
			row[position] = e.findRecent(position, key)
		}
	}
	return e.addTerms(&row, r) && e.set(0, row, r.op == opInsert)
}

func (e *editor) createGraph(name []byte) bool {
	graph := e.find(name)
	if graph == batch.Unbound {
		graph = e.base.adder.Add(name)
	}
	return e.setGraph(graph, true)
}

// set makes a statement present or absent in the tables from layer on, and reports whether that changed them.
func (e *editor) set(layer Order, statement index.Key, present bool) bool {
	family := 2*int(layer/entailed) + int(min(statement[3], 1))
	if e.first[family] == nil {
		e.first[family] = e.tables[families[family][0]].Edit()
	}
	if !e.first[family].Set(statement, present) {
		return false
	}
	e.toggled[family] = append(e.toggled[family], statement)
	if e.memoLife--; layer >= entailed {
		return true
	}
	if e.touched != nil {
		e.touched = append(e.touched, statement)
	}
	if present {
		e.changes.Inserted++
	} else {
		e.changes.Deleted++
	}
	return true
}

// setGraph puts a graph in the catalog or takes it out, and reports whether that changed it.
func (e *editor) setGraph(graph batch.ID, present bool) bool {
	count := e.catalog.count - 1
	if e.lastGraph = batch.Unbound; present {
		e.lastGraph, count = graph, e.catalog.count+1
	}
	_, stored := slices.BinarySearch(e.base.graphs(), graph)
	toggles := e.catalog.toggled.Edit()
	changed := toggles.Set(index.Key{graph}, present != stored)
	if toggled := toggles.Finish(); changed {
		e.catalog = newCatalog(e.base, toggled, count)
	}
	return changed
}

// clearDefaultGraph forgets its tables, whatever their size.
func (e *editor) clearDefaultGraph() bool {
	e.flush()
	count := int64(e.tables[SPO].Len())
	if count == 0 {
		return false
	}
	for _, order := range families[0] {
		e.tables[order] = index.NewOverlay(new(index.Table), index.TripleWidth)
	}
	e.stale = true
	e.changes.Deleted, e.memoLife = e.changes.Deleted+count, e.memoLife-count
	return true
}

// clearGraph deletes each statement of a named graph.
func (e *editor) clearGraph(graph batch.ID) bool {
	e.flush()
	cursor, before := e.tables[GSPO].View().Cursor(), e.changes.Deleted
	defer cursor.Close()
	for more := cursor.Seek(index.Key{graph}); more; more = cursor.Last()[0] == graph && cursor.Next() {
		subjects, predicates, objects := cursor.Col(1), cursor.Col(2), cursor.Col(3)
		for row, id := range cursor.Col(0) {
			if id == graph {
				e.set(0, index.Key{subjects[row], predicates[row], objects[row], graph}, false)
			}
		}
	}
	e.work += e.changes.Deleted - before
	return e.changes.Deleted > before
}

// flush makes the editor's state whole, so that it can be read or copied.
func (e *editor) flush() {
	for family, orders := range families {
		if e.first[family] != nil {
			e.tables[orders[0]], e.first[family] = e.first[family].Finish(), nil
		}
		if statements := e.toggled[family]; len(statements) > 0 {
			e.toggleAll(orders[1:], statements)
			e.toggled[family] = statements[:0]
		}
	}
	if e.added = e.base.adder.Added; e.memoLife < 0 {
		e.renewMemo()
	}
}

func (e *editor) toggleAll(orders []Order, statements []index.Key) {
	if len(statements) >= parallelRows {
		parallel.Spread(len(orders), len(orders), func(_, i int) { e.toggle(orders[i], statements) })
		return
	}
	for _, order := range orders {
		e.toggle(order, statements)
	}
}

func (e *editor) toggle(order Order, statements []index.Key) {
	rows := make([]index.Key, len(statements))
	for column, position := range order.Columns() {
		for i := range rows {
			rows[i][column] = statements[i][position]
		}
	}
	table := e.tables[order].Edit()
	table.Toggle(rows)
	e.tables[order] = table.Finish()
}
