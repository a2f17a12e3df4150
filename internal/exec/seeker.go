package exec

import (
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/simd"
)

// seeker is one worker's part of an [IndexJoin], while that reads the index.
type seeker struct {
	*run
	op       *IndexJoin
	streamTo *joiner
	cursor   index.Cursor
	// asker, unless nil, has the paths read where they belong.
	asker *asker
	// boundColumns is the index column of each binding.
	boundColumns []int

	// paths are the batch's different keys in ascending order, and pathOf each row's, unless they are
	// the same thing.
	paths   [][]batch.ID
	pathOf  []int32
	buffers [][]batch.ID
	order   []int32
	sorter  sorter

	found  matches // by path
	byRow  matches
	held   *table // the matches
	blocks int
	// packed is the keys and the rows of a block, as single numbers.
	packed [2][]batch.ID
}

func newSeeker(r *run, op *IndexJoin, streamTo *joiner) *seeker {
	s := &seeker{
		run: r, op: op, streamTo: streamTo, held: newTable(r, op.sources()), sorter: sorter{run: r},
		paths: make([][]batch.ID, op.KeyWidth), buffers: make([][]batch.ID, op.KeyWidth),
	}
	for _, binding := range op.Binds {
		s.boundColumns = append(s.boundColumns, len(op.Prefix)+slices.Index(op.Vars, binding.From))
	}
	return s
}

func (s *seeker) match(b *batch.Batch, keys [][]batch.ID) *matches {
	s.cursor = s.op.View.Cursor()
	defer s.cursor.Close()
	sorted, repeats := s.collapse(keys)
	if s.asker != nil {
		s.asker.readPaths(s)
	} else {
		s.readPaths()
	}
	s.actual.addCollapsed(b.N - len(s.paths[0]))
	s.op.build.spent.Add(int64(s.blocks*SeekCost + simd.One(!sorted)*b.N*SortRowCost))

	m := &s.found
	if repeats || !sorted {
		m = &s.byRow
		m.fit(s.run, b.N)
		gather(m.start, s.found.start, s.pathOf)
		gather(m.count, s.found.count, s.pathOf)
	}
	if s.op.Kind == Left {
		m.none = s.held.addUnboundRow()
	}
	m.cols = s.held.cols
	m.stream = func(row int) error { return s.stream(b, m, row, s.spanOfRow(keys, row)) }
	return m
}

// collapse sets paths and, if the keys are unsorted or repeat, pathOf.
func (s *seeker) collapse(keys [][]batch.ID) (sorted, repeats bool) {
	n := len(keys[0])
	if sorted, repeats = orderOf(keys); sorted && !repeats || s.asker != nil && s.plan.Tuning.Nodes.KeepRepeats {
		copy(s.paths, keys)
		return true, false
	}
	pathOf := fit(s.run, &s.pathOf, n)
	if sorted && len(keys) == 1 {
		paths := fit(s.run, &s.buffers[0], n)
		s.paths[0] = paths[:numberAscending(paths, 0, keys[0], pathOf)]
		return true, true
	}
	order := identity(fit(s.run, &s.order, n))
	if !sorted {
		sortRows(&s.sorter, order, keys)
	}
	for c, col := range keys {
		gather(fit(s.run, &s.buffers[c], n), col, order)
	}
	last := 0
	pathOf[order[0]] = 0
	for i := 1; i < n; i++ {
		var differ batch.ID
		for _, col := range s.buffers {
			differ |= col[i] ^ col[last]
			col[last+1] = col[i]
		}
		last += simd.One(differ != 0)
		pathOf[order[i]] = int32(last)
	}
	for c, col := range s.buffers {
		s.paths[c] = col[:last+1]
	}
	return sorted, true
}

// orderOf reports whether rows are in ascending order and, if so, whether some are equal.
func orderOf(cols [][]batch.ID) (sorted, repeats bool) {
	if sorted, repeats = simd.Order(cols[0]); !repeats || len(cols) == 1 {
		return sorted, repeats
	}
	repeats = false
	for i := 1; i < len(cols[0]); i++ {
		c := 0
		for c < len(cols)-1 && cols[c][i] == cols[c][i-1] {
			c++
		}
		if cols[c][i] < cols[c][i-1] {
			return false, false
		}
		repeats = repeats || cols[c][i] == cols[c][i-1]
	}
	return true, repeats
}

func (s *seeker) spanOfRow(keys [][]batch.ID, row int) span {
	key := s.op.key()
	for c, col := range keys {
		key[len(s.op.Prefix)+c] = col[row]
	}
	return spanOf(key, len(s.op.Prefix)+len(keys))
}

// readPaths finds the matches of every path, a block at a time.
func (s *seeker) readPaths() {
	c, paths := s.cursor, len(s.paths[0])
	key, prefix := s.op.key(), len(s.op.Prefix)
	width, pattern := prefix+len(s.paths), spanOf(key, prefix)
	s.found.fit(s.run, paths)
	clear(s.found.count)
	s.held.setRows(0)
	s.blocks = 0

	// A path is open when its matches reach the end of a block, and so may go on in the next.
	for path, open := 0, false; path < paths; s.blocks++ {
		for i, col := range s.paths {
			key[prefix+i] = col[path]
		}
		if open && !c.Next() || !open && !c.Seek(key) {
			return
		}
		last := c.Last()
		shared := sharedColumns(&last, &key)
		if shared >= width && s.streamTo != nil {
			if first := c.First(); sharedColumns(&first, &key) >= width {
				own := spanOf(key, width)
				s.found.count[path] = s.countLong(&own)
				path, open = path+1, false
				continue
			}
		}
		// Only the pattern's first and last blocks hold other rows too.
		from, to, end, endsOpen := 0, c.Len(), paths, false
		if s.blocks == 0 {
			from = rowsBefore(c, &pattern.lo)
		}
		if shared < prefix {
			from, to = rowsBefore(c, &pattern.lo), rowsBefore(c, &pattern.hi)
		} else {
			end, endsOpen = s.pathsUpTo(path, last[prefix:width])
		}
		if end > path && from < to {
			s.readBlock(path, end, from, to, open)
		}
		path, open = end-simd.One(endsOpen), endsOpen
	}
}

// countLong returns the count of a path whose matches fill at least a block.
func (s *seeker) countLong(rows *span) uint64 {
	switch {
	case len(s.boundColumns) > 0:
		return streamed
	case s.op.counts && s.op.Kind <= Left:
		return uint64(countRows(s.op.View, s.cursor, rows))
	default:
		return 1
	}
}

// pathsUpTo returns the first path, from path on, that is greater than key, and whether one is equal.
func (s *seeker) pathsUpTo(path int, key []batch.ID) (end int, equal bool) {
	from, to := path, len(s.paths[0])
	// Most blocks hold few of the paths, so the search starts near.
	for step := 1; from+step < to; step *= 4 {
		if s.paths[0][from+step] > key[0] {
			to = from + step
		}
	}
	from, to = equalRange(s.paths, from, to, func(c int) batch.ID { return key[c] })
	return to, from < to
}

// equalRange narrows sorted rows to those that equal a key, or to where they would be.
func equalRange(cols [][]batch.ID, from, to int, key func(c int) batch.ID) (int, int) {
	for c, col := range cols {
		from, to = from+simd.LowerBound(col[from:to], key(c)), from+simd.LowerBound(col[from:to], key(c)+1)
	}
	return from, to
}

// readBlock matches some paths with some rows of the cursor's block, and holds the rows that match.
func (s *seeker) readBlock(path, end, from, to int, open bool) {
	start, count := s.found.start[path:end], s.found.count[path:end]
	earlierStart, earlierCount := start[0], count[0]
	if len(s.paths) == 1 {
		simd.FindRuns(s.paths[0][path:end], s.cursor.Col(len(s.op.Prefix))[from:to], start, count)
	} else {
		var keys, cols [len(index.Key{})][]batch.ID
		for c, col := range s.paths {
			keys[c], cols[c] = col[path:end], s.cursor.Col(len(s.op.Prefix) + c)[from:to]
		}
		s.matchTuples(keys[:len(s.paths)], cols[:len(s.paths)], start, count)
	}
	if len(s.boundColumns) > 0 {
		s.hold(from, start, count)
	}
	if open {
		start[0], count[0] = earlierStart, earlierCount+count[0]
	}
}

// hold decodes the rows from the first match to the last, and points the starts at them.
func (s *seeker) hold(from int, start []int32, count []uint64) {
	first, last := 0, len(count)-1
	for first <= last && count[first] == 0 {
		first++
	}
	for first < last && count[last] == 0 {
		last--
	}
	if first > last {
		return
	}
	lo, hi, at := int(start[first]), int(start[last])+int(count[last]), s.held.rows
	s.held.setRows(at + hi - lo)
	for i, column := range s.boundColumns {
		s.cursor.Decode(column, from+lo, from+hi, s.held.cols[i][at:])
	}
	for i := range start {
		start[i] += int32(at - lo)
	}
}

func (s *seeker) stream(b *batch.Batch, m *matches, row int, rows span) error {
	c := s.op.View.Cursor()
	defer c.Close()
	return walk(c, &rows, func(from, to int) error {
		return s.streamTo.addStreamed(b, m, row, to-from, func(binding, lo, hi int, dst []batch.ID) {
			c.Decode(s.boundColumns[binding], from+lo, from+hi, dst)
		})
	})
}

// matchTuples is simd.FindRuns for keys of several columns.
func (s *seeker) matchTuples(keys, cols [][]batch.ID, start []int32, count []uint64) {
	if len(start)*4*simd.SparseRows > len(cols[0]) && s.pack(keys, cols) {
		simd.FindRuns(s.packed[0], s.packed[1], start, count)
		return
	}
	for i := range start {
		first, end := equalRange(cols, 0, len(cols[0]), func(c int) batch.ID { return keys[c][i] })
		start[i], count[i] = int32(first), uint64(end-first)
	}
}

// pack turns each key and each row into one number of the same order, and reports whether they fit.
func (s *seeker) pack(keys, cols [][]batch.ID) bool {
	used := 0
	for c := range cols {
		lowestKey, highestKey := simd.Bounds(keys[c])
		lowest, highest := simd.Bounds(cols[c])
		lowest, highest = min(lowest, lowestKey), max(highest, highestKey)
		width := bits.Len64(uint64(highest - lowest))
		if used += width; used >= 64 {
			return false
		}
		for side, ids := range [][]batch.ID{keys[c], cols[c]} {
			packed := fit(s.run, &s.packed[side], len(ids))
			if c == 0 {
				clear(packed)
			}
			for i, id := range ids {
				packed[i] = packed[i]<<(width&63) | (id - lowest)
			}
		}
	}
	return true
}
