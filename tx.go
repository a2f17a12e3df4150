package weft

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/update"
	"github.com/weft/weft/rdf"
)

// Tx is a transaction: changes that others see all at once, when it commits, or never. It reads its own
// writes. One runs at a time, which makes them serializable, so keep them short and end each with Commit or
// Rollback. Its methods may be called from several goroutines, and take turns.
//
// A write that is refused before it starts, for a syntax error or a malformed term, leaves the transaction
// as it was. One that fails later rolls the whole transaction back.
type Tx struct {
	db      *DB
	ctx     context.Context
	release func()

	mu     sync.Mutex
	stored *store.Tx // nil once ended
	ended  error     // what using it gives from then on
}

// Changes counts the statements that a transaction inserted and deleted. Inserting one that is there, or
// deleting one that is not, does not count.
type Changes struct{ Inserted, Deleted int64 }

// Begin waits for the running transaction or load to end, and starts a transaction. That is rolled back if
// ctx ends, or the database is closed, before Commit.
func (db *DB) Begin(ctx context.Context) (*Tx, error) {
	ctx, release := untilEnd(ctx, db.open)
	if ctx.Err() != nil {
		release()
		return nil, context.Cause(ctx)
	}
	stored, err := db.store.Begin(ctx)
	if err != nil {
		defer release()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	tx := &Tx{db: db, ctx: ctx, stored: stored}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	stop := context.AfterFunc(ctx, func() { _ = tx.use(func() error { return nil }) })
	tx.release = func() {
		stop()
		release()
	}
	return tx, nil
}

// untilEnd returns a context that also ends when another does, with that one's cause.
func untilEnd(ctx, other context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// Transact runs f in a transaction, and commits that unless f returns an error or panics.
func (db *DB) Transact(ctx context.Context, f func(*Tx) error) (Changes, error) {
	tx, err := db.Begin(ctx)
	if err != nil {
		return Changes{}, err
	}
	defer tx.Rollback()
	if err := f(tx); err != nil {
		return Changes{}, err
	}
	return tx.Commit()
}

// Commit ends the transaction, and returns once its changes are on disk and visible.
func (tx *Tx) Commit() (changes Changes, err error) {
	err = tx.use(func() error {
		defer tx.end(ErrTxDone)
		made, err := tx.stored.Commit()
		changes = Changes(made)
		return err
	})
	return changes, err
}

// Rollback drops the changes. It does nothing if the transaction has ended, so it can be deferred.
func (tx *Tx) Rollback() {
	_ = tx.use(func() error {
		tx.stored.Rollback()
		tx.end(ErrTxDone)
		return nil
	})
}

// use calls f with the lock held, unless the transaction has ended or must end now.
func (tx *Tx) use(f func() error) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.stored != nil && tx.ctx.Err() != nil {
		tx.abort(context.Cause(tx.ctx))
	}
	if tx.stored == nil {
		return tx.ended
	}
	return f()
}

// write is use for a change, which may be half made when it fails.
func (tx *Tx) write(f func() error) error {
	return tx.use(func() error {
		err := batch.Guard(f)
		if err != nil {
			tx.abort(err)
		}
		return err
	})
}

func (tx *Tx) abort(cause error) {
	tx.stored.Rollback()
	tx.end(fmt.Errorf("%w: it was rolled back: %w", ErrTxDone, cause))
}

func (tx *Tx) end(reason error) {
	tx.stored, tx.ended = nil, reason
	tx.release()
}

// Snapshot returns the database with the transaction's writes so far. Later ones do not change it, and it
// stays usable after the transaction has ended.
func (tx *Tx) Snapshot() (s *Snapshot, err error) {
	err = tx.use(func() error {
		pinned, err := tx.stored.Snapshot()
		if err == nil {
			s = &Snapshot{db: tx.db, pinned: pinned}
		}
		return err
	})
	return s, err
}

// Query runs a query on the transaction as it is now, so one may write while reading the rows. See
// [Snapshot.Query].
func (tx *Tx) Query(ctx context.Context, query string, opts ...QueryOption) (*Rows, error) {
	return onSnapshot(tx, func(s *Snapshot) (*Rows, error) { return s.Query(ctx, query, opts...) })
}

// Insert adds statements. A blank node's label is the one that the database knows it by, as queries return
// it; [Tx.NewBlank] makes a new one.
func (tx *Tx) Insert(quads ...rdf.Quad) error { return tx.writeQuads(quads, (*store.Tx).Insert) }

// Delete removes statements. A zero G is the default graph, not a wildcard.
func (tx *Tx) Delete(quads ...rdf.Quad) error { return tx.writeQuads(quads, (*store.Tx).Delete) }

// DeleteEverywhere removes triples from the default graph and from every named graph.
func (tx *Tx) DeleteEverywhere(triples ...rdf.Triple) error {
	return tx.write(func() error {
		return update.Everywhere(tx.stored, func(remove termkey.QuadFunc) error {
			for _, t := range triples {
				if err := remove([]byte(termkey.Of(t.S)), []byte(termkey.Of(t.P)), []byte(termkey.Of(t.O)), nil); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (tx *Tx) writeQuads(quads []rdf.Quad, write func(tx *store.Tx, s, p, o, g []byte) error) error {
	for i, q := range quads {
		if err := text.CheckQuad(termkey.Of(q.S), termkey.Of(q.P), termkey.Of(q.O), termkey.Of(q.G)); err != nil {
			return fmt.Errorf("statement %d: %w", i+1, err)
		}
	}
	return tx.write(func() error {
		var keys [4][]byte
		for _, q := range quads {
			for i, term := range [...]rdf.Term{q.S, q.P, q.O, q.G} {
				keys[i] = append(keys[i][:0], termkey.Of(term)...)
				tx.stored.ReserveBlanks(keys[i])
			}
			if err := write(tx.stored, keys[0], keys[1], keys[2], keys[3]); err != nil {
				return err
			}
		}
		return nil
	})
}

// NewBlank returns a blank node that is in no statement of the database, and that no load or update will make.
func (tx *Tx) NewBlank() (blank rdf.Term, err error) {
	err = tx.use(func() error {
		blank = rdf.Blank(tx.stored.BlankPrefix() + "0")
		return nil
	})
	return blank, err
}
