package bulk

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/parallel"
)

// writeTable writes sorted rows as table i, or as a run of it, in a file for each thread.
func writeTable[R packed](f *family, i int, rows []R) error {
	table, parts := f.tables[i], threadsFor(len(rows), f.Threads)
	triple := f.layout.fieldsOf(table.Columns[:3])
	boundary := func(at int) int { // no file ends amid the quads of one triple
		for 0 < at && at < len(rows) && !less(&rows[at-1], &rows[at], triple) {
			at++
		}
		return at
	}
	fill := func(part int, w *index.Writer) error {
		from, to := share(len(rows), part, parts)
		return appendRows(f, w, table.Columns, rows[boundary(from):boundary(to)])
	}
	if f.direct {
		return f.writeOutput(table, parts, fill)
	}
	if f.once {
		return f.mergeTable(table, []run{{View: &packedView[R]{f.layout, table.Columns, rows}}})
	}
	r, err := f.writeRun(table, parts, fill)
	f.runs[i] = append(f.runs[i], r)
	return err
}

func appendRows[R packed](f *family, w *index.Writer, positions []int, rows []R) error {
	cols := makeColumns(len(positions), min(len(rows), batch.Size))
	for rows := range slices.Chunk(rows, batch.Size) {
		for i, position := range positions {
			cols[i] = cols[i][:len(rows)]
			unpack(f.layout, rows, position, cols[i])
		}
		if err := w.Append(cols); err != nil {
			return err
		}
	}
	return nil
}

func makeColumns(width, rows int) [][]batch.ID {
	cols := make([][]batch.ID, width)
	for i := range cols {
		cols[i] = make([]batch.ID, rows)
	}
	return cols
}

func (f *family) writeOutput(table Table, parts int, fill func(part int, w *index.Writer) error) error {
	names := f.outputNames(table.Name, parts)
	return parallel.Each(parts, parts, func(_, part int) error {
		out, err := f.output.create(names[part])
		if err != nil {
			return err
		}
		w := index.NewWriter(out.writer, len(table.Columns))
		if err := fill(part, w); err != nil {
			return err
		}
		f.output.closeLater(w.Close)
		return nil
	})
}

func (l *Loader) writeRun(table Table, parts int, fill func(part int, w *index.Writer) error) (r run, err error) {
	r.files = make([]*file, parts)
	blobs := make([]*blob.File, parts)
	err = parallel.Each(parts, parts, func(_, part int) error {
		out, err := l.scratch.create("")
		if err != nil {
			return err
		}
		w := index.NewWriter(out.writer, len(table.Columns))
		if err := fill(part, w); err != nil {
			return err
		}
		err = out.open(w.Close)
		r.files[part], blobs[part] = out, out.File
		return err
	})
	if err == nil {
		r.View, err = index.Open(blobs...)
	}
	return r, err
}
