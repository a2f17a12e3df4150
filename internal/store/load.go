package store

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/weft/weft/internal/termkey"
)

// Limits of the memory for a load.
const (
	DefaultLoadMemory = 2 << 30
	// MinLoadMemory is the least for each thread. A load uses fewer threads rather than give one less.
	MinLoadMemory = 16 << 20
)

// LoadOptions say what a load may use. The zero value is a good choice.
type LoadOptions struct {
	// Memory bounds the heap that the load uses. What does not fit goes to temporary files inside the
	// database's folder, or stays on the heap if the database is in memory.
	Memory  int64
	Threads int
	// Progress is told of the work that follows reading, one call at a time.
	Progress func(phase string, done, total int64)
}

func (o LoadOptions) withDefaults() LoadOptions {
	if o.Memory <= 0 {
		o.Memory = DefaultLoadMemory
	}
	if o.Threads <= 0 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	o.Memory = max(o.Memory, MinLoadMemory)
	o.Threads = int(min(int64(o.Threads), o.Memory/MinLoadMemory))
	return o
}

// LoadStats counts the statements that a load read, and those of them that were new.
type LoadStats struct{ Read, Added int64 }

// Input takes the statements of a load.
type Input struct {
	sinks []termkey.QuadSink
	tx    *Tx
}

// Sinks returns a sink for each thread. They take statements until the load's read function returns.
func (in *Input) Sinks() []termkey.QuadSink { return in.sinks }

// BlankPrefix is [Tx.BlankPrefix] for the load.
func (in *Input) BlankPrefix() string { return in.tx.BlankPrefix() }

// Load adds the statements that read puts into its input. If anything fails, the database stays as it was.
// A load that is small beside the database goes through the log. Any other rewrites the whole database.
func (s *Store) Load(ctx context.Context, opts LoadOptions, read func(in *Input) error) (LoadStats, error) {
	return s.load(ctx, opts.withDefaults(), read)
}

func (s *Store) load(ctx context.Context, opts LoadOptions, read func(in *Input) error) (stats LoadStats, err error) {
	tx, err := s.Begin(ctx)
	if err != nil {
		return LoadStats{}, err
	}
	defer tx.Rollback()
	tx.opts = opts
	if err := tx.do(func() error { tx.startRewrite(); return nil }); err != nil {
		return LoadStats{}, err
	}
	in := &Input{tx.rewrite.Sinks(), tx}
	held := holdBack(in.sinks, min(tx.statements()/smallLoadShare, tx.maxWork, opts.Memory/(2*workBytes)))
	if err := read(in); err != nil {
		return LoadStats{}, tx.store.explain(err)
	}
	if stats.Read, err = tx.finishLoad(held); err != nil {
		return LoadStats{}, err
	}
	changes, err := tx.Commit()
	if err != nil {
		return LoadStats{}, err
	}
	stats.Added = changes.Inserted
	return stats, nil
}

// finishLoad takes the bulk path if any sink has, and returns how many statements were read.
func (tx *Tx) finishLoad(held []*holdingSink) (read int64, err error) {
	small := tx.rewrite.Untouched()
	if small {
		tx.abandonRewrite()
	}
	for _, sink := range held {
		if small {
			err = forEachRecord(sink.records, func(r *record) error { read++; return tx.write(r) })
		} else {
			err = sink.release()
		}
		if err != nil {
			return 0, tx.store.explain(err)
		}
	}
	if small {
		return read, tx.ctx.Err()
	}
	err = tx.do(func() (err error) { read, err = tx.finishRewrite(); return err })
	return read, err
}

// A load is small if it has at most one statement for so many in the database. A rewrite would then take longer.
const smallLoadShare = 32

// holdingSink keeps statements from the bulk path while there are few enough for the log.
type holdingSink struct {
	bulk    termkey.QuadSink
	room    *atomic.Int64 // the work that the load's sinks may still hold
	records []byte
	full    bool
	_       [64]byte // keeps other threads' sinks off the last cache line
}

// holdBack puts a holding sink in front of each of sinks, if there is room for any work.
func holdBack(sinks []termkey.QuadSink, work int64) (held []*holdingSink) {
	if work == 0 {
		return nil
	}
	room := new(atomic.Int64)
	room.Store(work)
	for i, sink := range sinks {
		held = append(held, &holdingSink{bulk: sink, room: room})
		sinks[i] = held[i]
	}
	return held
}

// Quad implements [termkey.QuadSink].
func (h *holdingSink) Quad(s, p, o, g []byte) error {
	if !h.full {
		// The bulk sink is left to refuse a bad statement, and to remember that.
		if r := (record{opInsert, [4][]byte{s, p, o, g}}); r.check() == nil && h.room.Add(-r.work()) >= 0 {
			h.records = r.appendTo(h.records)
			return nil
		}
		if err := h.release(); err != nil {
			return err
		}
	}
	return h.bulk.Quad(s, p, o, g)
}

// release sends what was held, and all that follows, on the bulk path.
func (h *holdingSink) release() error {
	records := h.records
	h.records, h.full = nil, true
	return forEachRecord(records, func(r *record) error { return h.bulk.Quad(r.fields[0], r.fields[1], r.fields[2], r.fields[3]) })
}
