package bulk

import (
	"errors"
	"math/bits"
	"slices"
	"sort"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
)

// source is a table as the merge sees it: with new IDs.
type source struct {
	table    index.View
	renumber renumbering
}

func (s source) keyAt(rank int) index.Key {
	key := s.table.KeyAt(rank)
	s.renumber.apply(key[:])
	return key
}

func (s source) rank(key index.Key) int {
	return sort.Search(s.table.Len(), func(rank int) bool { return !s.keyAt(rank).Less(key) })
}

// mergeTable writes a table from its runs and its old rows, a key range for each thread.
func (f *family) mergeTable(table Table, runs []run) error {
	sources, total := []source{{table.Old, f.renumber}}, table.Old.Len()
	for _, r := range runs {
		sources, total = append(sources, source{table: r.View}), total+r.Len()
	}
	bounds := chooseBounds(sources, total, threadsFor(total, f.Threads))
	err := f.writeOutput(table, len(bounds)-1, func(part int, w *index.Writer) error {
		var inputs []*rowRun
		for _, s := range sources {
			if from, to := s.rank(bounds[part]), s.rank(bounds[part+1]); from < to {
				input := openRowRun(s, len(table.Columns), from, to)
				defer input.cursor.Close()
				inputs = append(inputs, input)
			}
		}
		return f.mergeRows(inputs, w, makeColumns(len(table.Columns), min(total, batch.Size)))
	})
	if err != nil {
		return err
	}
	for _, r := range runs {
		f.scratch.removeLater(r.files...)
	}
	reclaim(total * rowBytes)
	return f.progress.advance(f.rows + table.Old.Len() - total) // the duplicates that runs left out
}

// chooseBounds returns keys that cut the sources' rows into about equal parts, from before the first row to
// after the last. The quads of one triple stay together.
func chooseBounds(sources []source, total, parts int) []index.Key {
	var samples []index.Key
	step, skip := max(total/(parts*samplesPerRange*len(sources)), 1), 0
	for _, s := range sources {
		for ; skip < s.table.Len() && parts > 1; skip += step {
			key := s.keyAt(skip)
			samples = append(samples, index.Key{key[0], key[1], key[2]})
		}
		skip -= s.table.Len()
	}
	slices.SortFunc(samples, index.Key.Compare)
	bounds := []index.Key{{}}
	for part := 1; part < parts; part++ {
		bounds = append(bounds, samples[len(samples)*part/parts])
	}
	return append(bounds, index.Key{batch.MaxID})
}

// rowRun is what is left of one source in a range.
type rowRun struct {
	source
	cursor index.Cursor
	width  int
	left   int // rows after the block

	block   [4][index.BlockRows]batch.ID
	at, end int
	head    index.Key
}

func openRowRun(s source, width, from, to int) *rowRun {
	r := &rowRun{source: s, cursor: s.table.Cursor(), width: width, left: to - from}
	r.cursor.Seek(s.table.KeyAt(from))
	r.decode(from - s.table.Rank(r.cursor.First()))
	return r
}

// decode reads the cursor's block from a row on.
func (r *rowRun) decode(from int) {
	r.at, r.end = 0, min(r.cursor.Len()-from, r.left)
	r.left -= r.end
	for i := range r.width {
		r.cursor.Decode(i, from, from+r.end, r.block[i][:])
		r.renumber.apply(r.block[i][:r.end])
	}
	r.head = r.row(0)
}

func (r *rowRun) row(i int) index.Key {
	b, at := &r.block, uint8(i)
	return index.Key{b[0][at], b[1][at], b[2][at], b[3][at]}
}

// skip passes n rows of the block, and reports whether the run has more.
func (r *rowRun) skip(n int) bool {
	switch r.at += n; {
	case r.at < r.end:
		r.head = r.row(r.at)
	case r.left > 0 && r.cursor.Next():
		r.decode(0)
	default:
		return false
	}
	return true
}

// countBelow returns how many of the block's next rows are less than a key.
func (r *rowRun) countBelow(key index.Key) int {
	if r.row(r.end - 1).Less(key) {
		return r.end - r.at
	}
	at := r.at
	for r.row(at).Less(key) {
		at++
	}
	return at - r.at
}

// interleave merges the triples of two blocks into cols from a row on, until a block or cols ends. It returns how
// many rows it wrote and how many it took. It has no branch that depends on them.
func interleave(a, b *rowRun, cols [][]batch.ID, from int) (written, taken int) {
	xs := cols[0][from:]
	ys, zs := cols[1][from:][:len(xs)], cols[2][from:][:len(xs)]
	i, j := a.at, b.at
	for ; written < len(xs) && i < a.end && j < b.end; written++ {
		ax, ay, az := a.block[0][uint8(i)], a.block[1][uint8(i)], a.block[2][uint8(i)]
		bx, by, bz := b.block[0][uint8(j)], b.block[1][uint8(j)], b.block[2][uint8(j)]
		aFirst, bFirst := before(ax, ay, az, bx, by, bz), before(bx, by, bz, ax, ay, az)
		mask := -batch.ID(aFirst)
		xs[written], ys[written], zs[written] = bx^(ax^bx)&mask, by^(ay^by)&mask, bz^(az^bz)&mask
		i, j = i+1-int(bFirst), j+1-int(aFirst)
	}
	taken, a.at, b.at = i-a.at+j-b.at, i, j
	return written, taken
}

// before returns 1 if the first triple is less than the second, and otherwise 0.
func before(ax, ay, az, bx, by, bz batch.ID) uint64 {
	_, borrow := bits.Sub64(uint64(az), uint64(bz), 0)
	_, borrow = bits.Sub64(uint64(ay), uint64(by), borrow)
	_, borrow = bits.Sub64(uint64(ax), uint64(bx), borrow)
	return borrow
}

// mergeRows writes the distinct rows of the inputs by way of cols. It takes from the least input all the rows
// before the runner-up's, which are many when a predicate or a stretch of subjects is in one input.
func (f *family) mergeRows(inputs []*rowRun, w *index.Writer, cols [][]batch.ID) error {
	heap := newMergeHeap(inputs, func(a, b *rowRun) bool { return a.head.Less(b.head) })
	filled, done := 0, 0
	for len(heap.items) > 0 {
		least, limit := heap.items[0], index.Key{batch.MaxID}
		if second := heap.leastChild(0); second < len(heap.items) {
			limit = heap.items[second].head
		}
		var n, taken int
		if len(heap.items) == 2 && len(cols) == index.TripleWidth && !least.row(least.end-1).Less(limit) {
			n, taken = interleave(least, heap.items[1], cols, filled)
			heap = newMergeHeap(slices.DeleteFunc(heap.items, func(r *rowRun) bool { return !r.skip(0) }), heap.less)
		} else {
			n = min(least.countBelow(limit), len(cols[0])-filled)
			for i, col := range cols {
				if n == 1 {
					col[filled] = least.head[i]
				} else {
					copy(col[filled:filled+n], least.block[i][least.at:])
				}
			}
			taken = max(n, 1) // with none below the runner-up's row, the next equals it and is dropped
			heap.advanced(least.skip(taken))
		}
		if filled, done = filled+n, done+taken; filled < len(cols[0]) && len(heap.items) > 0 {
			continue
		}
		for i := range cols {
			cols[i] = cols[i][:filled]
		}
		if err := errors.Join(w.Append(cols), f.progress.advance(done)); err != nil {
			return err
		}
		filled, done = 0, 0
	}
	return nil
}
