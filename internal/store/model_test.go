package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/vfs"
)

// model is what a database should hold.
type model struct {
	quads  map[quad]bool
	graphs map[string]bool
	ruled  bool // it has rules
}

func newModel() model { return model{quads: map[quad]bool{}, graphs: map[string]bool{}} }

func (m model) clone() model { return model{maps.Clone(m.quads), maps.Clone(m.graphs), m.ruled} }

func (m model) equal(other model) bool {
	return maps.Equal(m.quads, other.quads) && maps.Equal(m.graphs, other.graphs) && m.ruled == other.ruled
}

func (m model) String() string {
	return fmt.Sprintf("%d statements in %d graphs", len(m.quads), len(m.graphs))
}

// write is a step of a transaction. One on a graph ignores the rest of the quad.
type write struct {
	op op
	quad
}

func writes(op op, quads []quad) (all []write) {
	for _, q := range quads {
		all = append(all, write{op, q})
	}
	return all
}

func (m model) apply(all ...write) (changes Changes) {
	for _, w := range all {
		before, graph := len(m.quads), w.quad[3]
		switch w.op {
		case opInsert:
			m.quads[w.quad] = true
		case opDelete:
			delete(m.quads, w.quad)
		case opClear, opDrop:
			maps.DeleteFunc(m.quads, func(q quad, _ bool) bool { return q[3] == graph })
		}
		if w.op == opDrop {
			delete(m.graphs, graph)
		} else if graph != "" && (w.op == opInsert || w.op == opCreate) {
			m.graphs[graph] = true
		}
		changes.Inserted += int64(max(len(m.quads)-before, 0))
		changes.Deleted += int64(max(before-len(m.quads), 0))
	}
	return changes
}

func (w write) to(tx *Tx) error {
	s, p, o, g := []byte(w.quad[0]), []byte(w.quad[1]), []byte(w.quad[2]), []byte(w.quad[3])
	switch w.op {
	case opInsert:
		return tx.Insert(s, p, o, g)
	case opDelete:
		return tx.Delete(s, p, o, g)
	case opCreate:
		return tx.CreateGraph(g)
	case opClear:
		return tx.ClearGraph(g)
	}
	return tx.DropGraph(g)
}

func commit(ctx context.Context, s *Store, all ...write) error {
	tx, err := s.Begin(ctx)
	if err != nil {
		return err
	}
	for _, w := range all {
		_ = w.to(tx) // Commit fails if a write did.
	}
	_, err = tx.Commit()
	return err
}

func numbered(i int) quad {
	return quad{key(termkey.IRI, "s%d", i), key(termkey.IRI, "p"), key(termkey.Integer, "%d", i)}
}

// randomWrites draws most of its deletes from the statements that were ever inserted.
func randomWrites(r *rand.Rand, seen *[]quad, n int) (all []write) {
	deletes := r.IntN(4)
	for _, q := range (shape{60, 4, 3, true}).quads(r, n) {
		if len(*seen) > 0 && r.IntN(4) < 1+deletes {
			q = (*seen)[r.IntN(len(*seen))]
		}
		w := write{opInsert, q}
		if r.IntN(10+n) == 0 {
			w.op = []op{opCreate, opClear, opDrop}[r.IntN(3)]
		} else if r.IntN(4) < deletes {
			w.op = opDelete
		}
		all, *seen = append(all, w), append(*seen, q)
	}
	return all
}

// modelOf reads a snapshot, once it has passed its check and each of its rows is found by rank and by key.
func modelOf(snap *Snapshot) (m model, err error) {
	if snap.HasInferred() {
		return modelWithRules(snap)
	}
	m = newModel()
	return m, errors.Join(snap.check(context.Background()), batch.Guard(func() error {
		reader := snap.Terms(nil).NewReader()
		term := func(id batch.ID) string {
			key := string(reader.Key(id))
			if found, _ := reader.Find([]byte(key)); found != id {
				batch.Abort(fmt.Errorf("%q has the IDs %x and %x", key, id, found))
			}
			return key
		}
		for _, graph := range snap.Graphs() {
			m.graphs[term(graph)] = true
		}
		for _, orders := range families[:2] {
			for _, row := range rowsOf(snap.View(orders[0]), len(orders[0].Columns())) {
				m.quads[quad{term(row[0]), term(row[1]), term(row[2]), term(row[3])}] = true
			}
		}
		if info := snap.Info(); info.Triples+info.Quads != int64(len(m.quads)) || info.Graphs != int64(len(m.graphs)) {
			return fmt.Errorf("%+v does not describe %v", info, m)
		}
		return nil
	}))
}

func rowsOf(view index.View, width int) (rows []index.Key) {
	cursor := view.Cursor()
	defer cursor.Close()
	for cursor.Next() {
		for at := range cursor.Len() {
			var row index.Key
			for i := range width {
				row[i] = cursor.Col(i)[at]
			}
			if at%8 == 0 && (view.Rank(row) != len(rows) || view.KeyAt(len(rows)) != row) {
				batch.Abort(fmt.Errorf("row %d is not found by its rank or by its key", len(rows)))
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func currentModel(t testing.TB, s *Store) model {
	t.Helper()
	snap := snapshotOf(t, s)
	defer snap.Close()
	m, err := modelOf(snap)
	must(t, err)
	return m
}

func expect(t testing.TB, s *Store, want model) {
	t.Helper()
	if got := currentModel(t, s); !got.equal(want) {
		t.Fatalf("the database holds %v that are not the %v expected", got, want)
	}
}

const testDir = "db"

// manual has a bulk path that small transactions reach, and merges only when it is told to.
var manual = limits{minMerge: 1 << 40, maxMerge: 1 << 40, minTransaction: 30, maxTransaction: 30, minReplay: 1 << 40}

func openOn(t testing.TB, disk vfs.FS, l limits) *Store {
	t.Helper()
	s, err := open(newFolder(disk, testDir), Options{Create: true}, l)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}
