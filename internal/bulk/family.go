package bulk

import (
	"encoding/binary"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/parallel"
)

// family is the third phase, for the tables of one kind of row.
type family struct {
	*Loader
	kind     rowKind
	tables   []Table
	rows     int
	layout   *layout
	numbered *numberedRows // nil if the rows are those of the chunks
	progress *phase

	once   bool    // the rows are sorted at once, and so are merged straight from memory
	direct bool    // and there are no old ones, so no merge is needed
	runs   [][]run // otherwise, for each table
}

// run is a sorted part of a table, in scratch files.
type run struct {
	index.View
	files []*file
}

// plan returns how many rows to sort at a time, and decides whether a merge will follow.
func (f *family) plan() int {
	fit := max(int((f.workingMemory()-8*int64(f.mostChunkTerms()))/int64(2*8*f.layout.words)), groupRows)
	f.once = f.rows <= fit
	f.direct = f.once && f.tables[0].Old.Len() == 0
	return divideUp(f.rows, max(divideUp(f.rows, fit), 1))
}

func (l *Loader) mostChunkTerms() (most int) {
	for _, c := range l.chunks {
		most = max(most, c.keys.Len())
	}
	return most
}

// work returns what the family will report as progress.
func (f *family) work() int {
	if f.plan(); f.direct {
		return len(f.tables) * f.rows
	}
	return len(f.tables) * (2*f.rows + f.tables[0].Old.Len())
}

func (f *family) write(progress *phase) error {
	f.progress, f.runs = progress, make([][]run, len(f.tables))
	sortAll := sortFamily[[4]uint64]
	switch f.layout.words {
	case 1:
		sortAll = sortFamily[[1]uint64]
	case 2:
		sortAll = sortFamily[[2]uint64]
	}
	if err := sortAll(f, f.plan()); err != nil || f.direct || f.once && f.rows > 0 {
		return err
	}
	for i, table := range f.tables {
		if err := f.mergeTable(table, f.runs[i]); err != nil {
			return err
		}
	}
	return nil
}

// sortFamily packs the rows into a buffer of about so many, and sorts and writes it each time it is full.
func sortFamily[R packed](f *family, capacity int) error {
	capacity = min(capacity+f.pieceRows(), f.rows)
	b := &sortBuffer[R]{family: f, held: allocate[R](capacity)[:0], spare: allocate[R](capacity)}
	fill := b.addChunks
	if f.numbered != nil {
		fill = b.addNumbered
	}
	if err := fill(); err != nil {
		return err
	}
	return b.flush()
}

// pieceRows is the most rows that a thread packs at a time. It is small beside any sorting buffer.
func (l *Loader) pieceRows() int { return int(max(min(l.workingMemory()>>8, parallelRows), groupRows)) }

type sortBuffer[R packed] struct {
	*family
	held, spare []R
}

// add has pieces of some sizes packed into the buffer, in parallel.
func (b *sortBuffer[R]) add(sizes []int, pack func(piece int, dst []R)) error {
	for first := 0; ; {
		var places [][]R
		for _, size := range sizes[first:] {
			at := len(b.held)
			if at+size > cap(b.held) {
				break
			}
			b.held = b.held[:at+size]
			places = append(places, b.held[at:])
		}
		parallel.Spread(threadsFor(len(b.held), b.Threads), len(places), func(_, i int) { pack(first+i, places[i]) })
		if first += len(places); first == len(sizes) {
			return nil
		}
		if err := b.flush(); err != nil {
			return err
		}
	}
}

func (b *sortBuffer[R]) flush() error {
	rows := b.held
	if b.held = rows[:0]; len(rows) == 0 {
		return nil
	}
	return sortAndWrite(b.family, rows, b.spare[:len(rows)])
}

func (b *sortBuffer[R]) addChunks() error {
	var terms chunkTerms
	for n, c := range b.chunks {
		rows := &c.rows[b.kind]
		if rows.count == 0 {
			continue
		}
		terms.load(b.family, n)
		if err := b.add(rows.sizes, func(i int, dst []R) { packPiece(b.family, &terms, rows.piece(i), dst) }); err != nil {
			return err
		}
		b.scratch.removeLater(rows.file)
	}
	return nil
}

// chunkTerms turns the numbers and labels in one chunk's rows into codes.
type chunkTerms struct {
	ids                []batch.ID
	predicates, graphs []uint64
}

func (t *chunkTerms) load(f *family, n int) {
	c := f.chunks[n]
	if t.ids == nil {
		t.ids = allocate[batch.ID](f.mostChunkTerms())
	}
	parallel.Spread(threadsFor(c.keys.Len(), f.Threads), len(f.merged), func(_, i int) {
		r := &f.merged[i]
		ranks := r.ranksOf(n)
		numbers := c.numbers.Bytes(4*int64(r.inputs[n].Lo-1), int64(len(ranks)))
		for at := 0; at < len(ranks); at += 4 {
			t.ids[binary.LittleEndian.Uint32(numbers[at:])] = r.first + batch.ID(binary.LittleEndian.Uint32(ranks[at:]))
		}
	})
	t.predicates, t.graphs = ranksIn(f.layout.predicates, c.predicates), ranksIn(f.layout.graphs, c.graphs)
}

func ranksIn(set, ids []batch.ID) []uint64 {
	ranks := make([]uint64, len(ids))
	for i, id := range ids {
		rank, _ := slices.BinarySearch(set, id)
		ranks[i] = uint64(rank)
	}
	return ranks
}

func sortAndWrite[R packed](f *family, rows, spare []R) error {
	s, read := sorter[R]{threads: f.Threads}, len(rows)
	var order []int
	for i, table := range f.tables {
		s.sort(rows, spare, f.layout.fieldsOf(columnsToSort(order, table.Columns)), true)
		rows, spare, order = spare, rows, table.Columns
		if i == 0 {
			rows = slices.Compact(rows)
			spare = spare[:len(rows)]
		}
		if err := writeTable(f, i, rows); err != nil {
			return err
		}
		reclaim(len(rows) * rowBytes)
		if err := f.progress.advance(read); err != nil {
			return err
		}
	}
	return nil
}

// columnsToSort returns the fewest leading columns of an order by which a stable sort brings rows into it
// from another.
func columnsToSort(from, to []int) []int {
	rest := slices.Clone(from)
	for n, column := range to {
		if slices.Equal(rest, to[n:]) {
			return to[:n]
		}
		rest = slices.DeleteFunc(rest, func(c int) bool { return c == column })
	}
	return to
}
