package store

import (
	"slices"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/index"
)

// state is the data at one moment: a generation, and the changes that are pending on it. It is an immutable
// value, and an [editor] makes the next.
type state struct {
	base    *generation
	tables  [tableCount]index.Overlay
	added   dict.Added
	catalog *catalog

	// work measures what the changes cost to keep and to replay, in units of one statement with short terms.
	// Changes that undo each other both count, as they do in the log.
	work int64

	memos    *[2]sync.Map // for the asserted tables and the entailed
	memoLife int64        // how many more statements may change before the memo is replaced

	// prepared is what the reasoner keeps from one commit to the next.
	prepared any
	// origin is the snapshot that the state's transaction began on, while that is open and on the same generation.
	origin *Snapshot
}

// workBytes is about how much memory a unit of work takes.
const workBytes = 256

// memoShare is the inverse of the share of the statements that may change while a memo is in use.
const memoShare = 10

func newState(base *generation) state {
	s := state{base: base, added: base.adder.Added, catalog: newCatalog(base, index.NewOverlay(new(index.Table), index.TripleWidth), base.graphCount())}
	for order := range tableCount {
		s.tables[order] = index.NewOverlay(base.tables[order], len(order.Columns()))
	}
	s.renewMemo()
	return s
}

// fork returns the state on a generation with the same files, to which terms can be added apart from any others.
func (s *state) fork() state {
	forked := *s
	forked.base = &generation{generationFiles: s.base.generationFiles}
	for serial := range uint64(s.added.Len()) {
		forked.base.adder.Add(s.added.Key(batch.Make(batch.Added, serial)))
	}
	forked.added, forked.prepared = forked.base.adder.Added, nil
	forked.renewMemo()
	return forked
}

func (s *state) renewMemo() { s.memos, s.memoLife = new([2]sync.Map), s.rows()/memoShare }

func (s *state) statements() int64 { return int64(s.tables[SPO].Len() + s.tables[SPOG].Len()) }

func (s *state) entailedStatements() int64 {
	return int64(s.tables[entailed+SPO].Len() + s.tables[entailed+SPOG].Len())
}

// rows counts what a rewrite has to write.
func (s *state) rows() int64 { return s.statements() + s.entailedStatements() }

// graphRows returns the ranks of a named graph's statements in GSPO.
func (s *state) graphRows(graph batch.ID) (from, to int) {
	table := &s.tables[GSPO]
	return table.Rank(index.Key{graph}), table.Rank(index.Key{graph + 1})
}

// catalog is the named graphs of a state, empty ones too.
type catalog struct {
	toggled index.Overlay // a row for each graph that was created or dropped since the generation
	count   int64
	graphs  func() []batch.ID
}

func newCatalog(base *generation, toggled index.Overlay, count int64) *catalog {
	if toggled.Len() == 0 {
		return &catalog{toggled, count, base.graphs}
	}
	return &catalog{toggled, count, batch.Lazy(func() []batch.ID {
		graphs, rest := make([]batch.ID, 0, count), base.graphs()
		for row := range toggled.Inserted {
			at, dropped := slices.BinarySearch(rest, row[0])
			if graphs, rest = append(graphs, rest[:at]...), rest[at:]; dropped {
				rest = rest[1:]
			} else {
				graphs = append(graphs, row[0])
			}
		}
		return append(graphs, rest...)
	})}
}
