package weft

import (
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

// DumpOptions configures a dump. A nil *DumpOptions is the zero value.
type DumpOptions struct {
	// Format is an RDF syntax; the default is N-Quads. One without graphs is refused if the database has
	// named graphs.
	Format Format
	// Prefixes gives the namespace for each prefix name, in the syntaxes that have prefixes.
	Prefixes map[string]string
	// Inferred adds the statements that rules infer.
	Inferred bool
}

// Dump writes every asserted statement, in memory that does not grow with the database: the default graph and then
// each named graph, subject by subject.
func (s *Snapshot) Dump(ctx context.Context, w io.Writer, opts *DumpOptions) error {
	opts = cmp.Or(opts, &DumpOptions{})
	if err := text.CheckPrefixes(opts.Prefixes); err != nil {
		return err
	}
	snapshot, err := s.retain()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if !opts.Inferred {
		snapshot = snapshot.Asserted()
	}
	return batch.Guard(func() error {
		head := results.Head{Shape: results.Triples, Prefixes: opts.Prefixes}
		if snapshot.View(store.GSPO).Len() > 0 {
			head.Shape = results.Quads
		}
		out, err := results.NewWriter(w, cmp.Or(opts.Format, NQuads), head)
		if err != nil {
			return err
		}
		d := newDumper(snapshot, out, head.Shape, s.db.threads)
		defer d.wait()
		for _, order := range []store.Order{store.SPO, store.GSPO} {
			if err := d.dump(ctx, blocksOf(snapshot, order), order.Columns()); err != nil {
				return err
			}
		}
		return out.Close()
	})
}

// dumper deals batches of IDs to a ring of slots, which fetch and encode them in parallel. Taking the
// slots in turn keeps the output in order.
type dumper struct {
	out   results.Writer
	slots []dumpSlot
}

type dumpSlot struct {
	terms  *dict.Reader
	encode results.Encoder
	ids    [4][]batch.ID // S, P, O, G
	cols   []termkey.Column

	busy  sync.WaitGroup
	chunk []byte
	err   error
}

func newDumper(snapshot *store.Snapshot, out results.Writer, shape results.Shape, threads int) *dumper {
	width := 3
	if shape == results.Quads {
		width = 4
	}
	// Two slots to a thread keep the threads busy while one slot is being written.
	d := &dumper{out, make([]dumpSlot, 2*threads)}
	terms := snapshot.Terms(nil)
	for i := range d.slots {
		d.slots[i] = dumpSlot{terms: terms.NewReader(), encode: out.NewEncoder(), cols: make([]termkey.Column, width)}
	}
	return d
}

// blockCursor is the part of a cursor that a dump needs.
type blockCursor interface {
	Next() bool
	Len() int
	Col(i int) []batch.ID
	Close()
}

func blocksOf(snapshot *store.Snapshot, order store.Order) blockCursor {
	if groups := snapshot.Groups(); groups != nil && order == store.SPO {
		return groups.Blocks(snapshot.View(order))
	}
	return snapshot.View(order).Cursor()
}

func (d *dumper) dump(ctx context.Context, cursor blockCursor, positions []int) error {
	defer cursor.Close()
	more := cursor.Next()
	for turn, idle := 0, 0; idle < len(d.slots); turn++ {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		slot := &d.slots[turn%len(d.slots)]
		if err := slot.flush(d.out); err != nil {
			return err
		}
		if more {
			more = slot.fill(cursor, positions)
			slot.busy.Go(func() { slot.err = batch.Guard(slot.encodeBatch) })
		} else {
			idle++
		}
	}
	return nil
}

func (d *dumper) wait() {
	for i := range d.slots {
		d.slots[i].busy.Wait()
	}
}

// fill takes a batch of whole blocks, and reports whether the cursor has more.
func (s *dumpSlot) fill(cursor blockCursor, positions []int) (more bool) {
	for i := range s.ids {
		s.ids[i] = s.ids[i][:0]
	}
	for more = true; more && (len(s.ids[0]) == 0 || len(s.ids[0])+cursor.Len() <= batch.Size); more = cursor.Next() {
		for column, position := range positions {
			s.ids[position] = append(s.ids[position], cursor.Col(column)...)
		}
	}
	// Statements of the default graph have no graph column.
	s.ids[3] = append(s.ids[3], make([]batch.ID, len(s.ids[0])-len(s.ids[3]))...)
	return more
}

func (s *dumpSlot) encodeBatch() error {
	for c := range s.cols {
		s.terms.Fetch(s.ids[c], &s.cols[c])
	}
	s.chunk = s.encode(s.chunk, s.cols, len(s.ids[0]))
	return nil
}

func (s *dumpSlot) flush(out results.Writer) error {
	s.busy.Wait()
	chunk := s.chunk
	if s.chunk = chunk[:0]; s.err != nil || len(chunk) == 0 {
		return s.err
	}
	return out.Write(chunk)
}
