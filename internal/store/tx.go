package store

import (
	"context"
	"errors"
	"strconv"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
)

// ErrTxDone is what using a transaction after Commit or Rollback gives.
var ErrTxDone = errors.New("the transaction has ended")

// Changes counts the statements that a transaction inserted and deleted. Inserting one that is there, or
// deleting one that is not, does not count.
type Changes struct{ Inserted, Deleted int64 }

// Tx is the writer's turn. It belongs to one goroutine at a time, and ends with Commit or Rollback.
//
// Keys are copied, and a graph's is empty for the default graph. A write that is refused for its keys changes
// nothing. Any other failure lasts, and fails Commit.
//
// A small transaction keeps its changes in memory, and commits them through the log. One that outgrows that
// takes the bulk path: it rewrites the database as a generation of its own, which Commit publishes.
type Tx struct {
	store *Store
	ctx   context.Context
	err   error

	editor           // holds a reference to its generation
	records   []byte // of the changes since the start, or since the last rewrite
	startWork int64
	maxWork   int64

	rules []RuleFile
	union bool

	rewrite *rewrite // if set, it takes inserts until something else needs their effect
	sink    termkey.QuadSink
	opts    LoadOptions
	cancel  context.CancelFunc // of the rewrite
}

// Begin waits for the writer's turn, and for merging if that has fallen behind. The transaction sees every
// earlier commit, even one that still waits for its sync. Its bulk work stops when ctx ends.
func (s *Store) Begin(ctx context.Context) (*Tx, error) {
	for {
		tx, err := s.begin(ctx)
		if err != nil || !tx.store.limits.behind(&tx.state) {
			return tx, err
		}
		_ = tx.store.drain() // A merge starts from what is durable. The commits that fail are told so.
		tx.Rollback()
		if err := tx.store.catchUp(ctx); err != nil {
			return nil, err
		}
	}
}

func (s *Store) begin(ctx context.Context) (*Tx, error) {
	w, err := s.writable(ctx)
	if err == nil {
		err = w.takeTurn(ctx)
	}
	if err != nil {
		return nil, err
	}
	w.reasoner = s.reasoner
	tx := &Tx{store: w, ctx: ctx, editor: editor{state: w.head.state}, opts: LoadOptions{Memory: rewriteMemory}.withDefaults()}
	tx.base.refs.Add(1)
	tx.origin, tx.rules, tx.union = w.head, tx.base.rules, w.head.union
	tx.watch()
	tx.startWork, tx.maxWork = tx.work, w.limits.transaction(&tx.state)
	return tx, nil
}

// Insert adds a statement, and its graph to the catalog.
func (tx *Tx) Insert(s, p, o, g []byte) error {
	return tx.write(&record{opInsert, [4][]byte{s, p, o, g}})
}

// Delete removes a statement. Its graph stays in the catalog.
func (tx *Tx) Delete(s, p, o, g []byte) error {
	return tx.write(&record{opDelete, [4][]byte{s, p, o, g}})
}

// CreateGraph adds a graph to the catalog, if it is not there.
func (tx *Tx) CreateGraph(g []byte) error { return tx.write(&record{opCreate, [4][]byte{g}}) }

// ClearGraph removes the statements of a graph, if there is one.
func (tx *Tx) ClearGraph(g []byte) error { return tx.write(&record{opClear, [4][]byte{g}}) }

// DropGraph clears a graph, and takes it out of the catalog.
func (tx *Tx) DropGraph(g []byte) error { return tx.write(&record{opDrop, [4][]byte{g}}) }

// BlankPrefix returns a prefix for the blank node labels of one document. No other document in the database
// has a prefix that it starts with, or that starts with it. It is safe for concurrent use.
func (tx *Tx) BlankPrefix() string {
	return "b" + strconv.FormatUint(tx.store.documents.Add(1), 10) + "_"
}

// Snapshot returns the database with the transaction's writes so far and what follows from them, which the caller
// closes. Later writes do not change it.
func (tx *Tx) Snapshot() (*Snapshot, error) { return tx.snapshot(true) }

// AssertedSnapshot is Snapshot without inferred statements, and without the work of bringing those up to date.
func (tx *Tx) AssertedSnapshot() (*Snapshot, error) { return tx.snapshot(false) }

func (tx *Tx) snapshot(inferred bool) (snap *Snapshot, err error) {
	err = tx.do(func() error {
		if _, err := tx.finishRewrite(); err != nil {
			return err
		}
		if tx.flush(); !inferred {
			snap = tx.current().Asserted()
			return nil
		}
		if err := tx.infer(); err != nil {
			return err
		}
		snap = tx.current()
		return nil
	})
	return snap, err
}

// current returns a snapshot of the transaction's state. Without changes that is the one it began on, which has none
// of the terms that were rolled back since.
func (tx *Tx) current() *Snapshot {
	if tx.origin != nil && len(tx.records) == 0 && tx.union == tx.origin.union {
		tx.origin.Retain()
		return tx.origin
	}
	return newSnapshot(&tx.state, tx.union)
}

// Commit ends the transaction, and returns once its changes, and all that it saw, are durable. It hands on the
// turn before it waits, so that later commits can share a sync. Readers see the changes only after that.
func (tx *Tx) Commit() (Changes, error) {
	group, err := tx.submit()
	if tx.Rollback(); err == nil {
		err = tx.store.await(group)
	}
	if err != nil {
		return Changes{}, err
	}
	return tx.changes, nil
}

func (tx *Tx) submit() (ticket, error) {
	snap, err := tx.Snapshot()
	if err != nil {
		return ticket{}, err
	}
	defer snap.Close()
	s := tx.store
	if snap != s.head {
		snap.origin = nil // Or each commit would keep all before it.
	}
	if snap.base == s.head.base {
		return s.enqueue(snap, tx.records)
	}
	next := successor{store: s}
	defer next.discard()
	if err := s.drain(); err != nil {
		return ticket{}, err
	}
	if err := next.log(tx.records); err != nil {
		return ticket{}, err
	}
	return ticket{}, next.publish(snap)
}

// Rollback ends the transaction and forgets its writes. After Commit it does nothing, so it can be deferred.
func (tx *Tx) Rollback() {
	if errors.Is(tx.err, ErrTxDone) {
		return
	}
	tx.abandonRewrite()
	tx.base.release()
	tx.err, tx.editor, tx.records = ErrTxDone, editor{changes: tx.changes}, nil
	tx.store.endTurn()
}

// do runs a step whose failure is that of the transaction.
func (tx *Tx) do(step func() error) error {
	if tx.err == nil {
		tx.err = context.Cause(tx.store.open)
	}
	if tx.err == nil {
		tx.err = tx.store.explain(batch.Guard(step))
	}
	return tx.err
}

func (tx *Tx) write(r *record) error {
	if err := r.check(); err != nil {
		return err
	}
	return tx.do(func() error {
		if r.op == opInsert && tx.rewrite != nil {
			return tx.sink.Quad(r.fields[0], r.fields[1], r.fields[2], r.fields[3])
		}
		if _, err := tx.finishRewrite(); err != nil {
			return err
		}
		if r.op == opClear || r.op == opDrop {
			if err := tx.clearIfLarge(r.fields[0]); err != nil {
				return err
			}
		}
		if tx.apply(r) {
			tx.records = r.appendTo(tx.records)
		}
		if tx.work-tx.startWork > tx.maxWork {
			tx.startRewrite()
		}
		return nil
	})
}

// clearIfLarge clears a named graph by a rewrite, if it has too many statements to delete them one by one.
func (tx *Tx) clearIfLarge(name []byte) error {
	graph := tx.find(name)
	if graph == batch.Unbound {
		return nil
	}
	tx.flush()
	from, to := tx.graphRows(graph)
	if int64(to-from) <= tx.maxWork {
		return nil
	}
	tx.startRewrite()
	tx.rewrite.omit = graph
	_, err := tx.finishRewrite()
	return err
}

func (tx *Tx) startRewrite() {
	tx.flush()
	ctx, cancel := tx.store.whileOpen(tx.ctx)
	tx.cancel = cancel
	tx.rewrite = startRewrite(ctx, &tx.state, tx.store.medium, tx.store.serial.Add(1), tx.opts)
	tx.sink = tx.rewrite.Sinks()[0]
}

// finishRewrite moves the transaction to the generation of its rewrite, if it has one under way. It returns
// how many statements the rewrite's sinks were given.
func (tx *Tx) finishRewrite() (read int64, err error) {
	r := tx.rewrite
	if r == nil {
		return 0, nil
	}
	defer tx.cancel()
	tx.rewrite, tx.sink = nil, nil
	base, read, err := r.finish()
	if err != nil {
		return 0, err
	}
	next := editor{state: newState(base), changes: tx.changes, stale: true}
	growth := next.statements() - tx.statements() // A rewrite either inserts or clears.
	next.changes.Inserted, next.changes.Deleted = next.changes.Inserted+max(growth, 0), next.changes.Deleted-min(growth, 0)
	tx.base.release()
	tx.editor, tx.records, tx.startWork = next, nil, 0
	return read, nil
}

func (tx *Tx) abandonRewrite() {
	if tx.cancel != nil {
		tx.cancel()
	}
	if tx.rewrite != nil {
		tx.rewrite.Abandon()
		tx.rewrite, tx.sink = nil, nil
	}
}
