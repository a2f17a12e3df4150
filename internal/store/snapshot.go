package store

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/index"
)

// Snapshot is a database as it was at one moment. It is safe for concurrent use. It, and all that it returns,
// can be read until Close was called once more than Retain, also after the store is closed.
type Snapshot struct {
	refs      *refCount
	published *atomic.Pointer[publication]
	state
	union  bool
	layer  Order // the first of the tables that it shows
	graphs func() []batch.ID

	countInferred func() int64
}

// newSnapshot returns a snapshot with one reference. It takes one of its own to the generation.
func newSnapshot(s *state, union bool) *Snapshot {
	snap := &Snapshot{refs: new(refCount), published: new(atomic.Pointer[publication]), state: *s, union: union, graphs: s.catalog.graphs}
	if len(s.base.rules) > 0 {
		snap.layer, snap.graphs = entailed, batch.Lazy(snap.entailedGraphs)
	}
	snap.countInferred = batch.Lazy(snap.inferred)
	snap.refs.Store(1)
	snap.base.refs.Add(1)
	return snap
}

// View returns a table, with the statements that rules infer.
func (s *Snapshot) View(o Order) index.View { return s.tables[s.layer+o].View() }

// Asserted returns the snapshot without the statements that rules infer. The two share their references.
func (s *Snapshot) Asserted() *Snapshot {
	if s.layer == 0 {
		return s
	}
	asserted := *s
	asserted.layer, asserted.graphs = 0, s.catalog.graphs
	return &asserted
}

// HasInferred reports whether the snapshot shows what rules infer. Its default graph then has the statements
// of the named graphs already, if it is to be their union.
func (s *Snapshot) HasInferred() bool { return s.layer == entailed }

// Rules returns the database's rules. The caller must not change them.
func (s *Snapshot) Rules() []RuleFile { return s.base.rules }

// Terms returns the snapshot's terms, for one query to add to. The budget may be nil.
func (s *Snapshot) Terms(budget *batch.Budget) *dict.Terms {
	return dict.NewTerms(s.base.dict, s.added, budget)
}

// Graphs returns the named graphs in order, empty ones too, never as nil. The caller must not change them.
// It reads a file, and so runs under [batch.Guard].
func (s *Snapshot) Graphs() []batch.ID { return s.graphs() }

// UnionDefaultGraph reports whether a query's default graph is the union of all graphs.
func (s *Snapshot) UnionDefaultGraph() bool { return s.union }

// Memo returns a place for what is worked out from the data. Snapshots share one for as long as their IDs
// mean the same and about a tenth of the statements at most have changed, so it is only good for estimates.
func (s *Snapshot) Memo() *sync.Map { return &s.memos[s.layer/entailed] }

// Retain adds a reference to a snapshot that is open.
func (s *Snapshot) Retain() { s.refs.Add(1) }

// Close drops a reference.
func (s *Snapshot) Close() {
	if s.refs.release() {
		s.base.release()
	}
}

// Info describes a snapshot.
type Info struct {
	Triples       int64 // in the default graph
	Quads         int64 // in the named graphs
	Inferred      int64 // further statements that rules infer
	Graphs        int64 // named
	Terms         int64 // but for inline ones; until the next merge, also those that no statement has
	Pending       int64 // about how many changes wait for the next merge
	Parts         []Part
	FormatVersion int
}

// Part is the size of the dictionary, of a table or of the catalog of graphs.
type Part struct {
	Name  string
	Bytes int64
}

// Info returns counts, and the sizes of the parts that have files. In a cluster it runs under [batch.Guard].
func (s *Snapshot) Info() Info {
	g := s.base
	info := Info{
		Triples: int64(s.tables[SPO].Len()), Quads: int64(s.tables[SPOG].Len()), Graphs: s.catalog.count,
		Terms: int64(g.dict.Len() + s.added.Len()), Pending: s.work, FormatVersion: blob.Version,
	}
	if len(g.rules) > 0 {
		info.Inferred = s.countInferred()
	}
	add := func(name, part string) {
		var bytes int64
		for _, file := range g.files[part] {
			bytes += file.Size()
		}
		if bytes > 0 {
			info.Parts = append(info.Parts, Part{name, bytes})
		}
	}
	add("dictionary", bulk.DictPart)
	for order := range tableCount {
		add(order.String(), order.part())
	}
	add("unsorted terms", unsortedPart)
	add("graphs", catalogPart)
	return info
}

// Has reports whether the snapshot shows a statement. The default graph is Unbound.
func (s *Snapshot) Has(statement index.Key) bool {
	statement = s.Groups().Stored(statement)
	order := SPO
	if statement[3] != batch.Unbound {
		order = SPOG
	}
	return index.Prefixed(statement[:len(order.Columns())]...).Count(s.View(order)) > 0
}

// entailedGraphs returns the catalog, with the graphs that have only inferred statements.
func (s *Snapshot) entailedGraphs() []batch.ID {
	graphs, table := s.catalog.graphs(), s.tables[entailed+GSPO].View()
	if table.Len() == s.tables[GSPO].Len() {
		return graphs
	}
	graphs = slices.Concat(graphs, index.Leading(table))
	slices.Sort(graphs)
	return slices.Compact(graphs)
}
