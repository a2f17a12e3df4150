package index

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/testkit"
)

func sortedSet(rows []Key) []Key {
	slices.SortFunc(rows, Key.Compare)
	return slices.Compact(rows)
}

func rankIn(rows []Key, k Key) int {
	return sort.Search(len(rows), func(i int) bool { return slices.Compare(rows[i][:], k[:]) >= 0 })
}

func columnsOf(rows []Key, width int) [][]batch.ID {
	cols := make([][]batch.ID, width)
	for i := range cols {
		cols[i] = make([]batch.ID, len(rows))
		for row := range rows {
			cols[i][row] = rows[row][i]
		}
	}
	return cols
}

var check = testkit.Must

// writeBlob returns an open blob of what write wrote and closed.
func writeBlob(t testing.TB, write func(*blob.Writer) error) *blob.File {
	t.Helper()
	fs := blob.Memory()
	w, err := fs.Create("rows")
	check(t, err)
	check(t, write(w))
	f, err := fs.Open("rows")
	check(t, err)
	return f
}

// writeFile writes rows in calls of so many.
func writeFile(t testing.TB, rows []Key, width, perCall int) *blob.File {
	t.Helper()
	return writeBlob(t, func(out *blob.Writer) error {
		w := NewWriter(out, width)
		for part := range slices.Chunk(rows, perCall) {
			check(t, w.Append(columnsOf(part, width)))
		}
		return w.Close()
	})
}

// randomTable cuts the rows into files, some perhaps empty.
func randomTable(t testing.TB, r *rand.Rand, rows []Key, width int) *Table {
	t.Helper()
	var files []*blob.File
	for left := r.IntN(4); left >= 0; left-- {
		n := len(rows)
		if left > 0 {
			n = min(n, []int{0, 1, BlockRows, r.IntN(n + 1), r.IntN(n + 1)}[r.IntN(5)])
		}
		files = append(files, writeFile(t, rows[:n], width, 1+r.IntN(3*BlockRows)))
		rows = rows[n:]
	}
	table, err := Open(files...)
	check(t, err)
	return table
}

// randomSource returns a generator of one column's values, given the value to its left.
func randomSource(r *rand.Rand) func(left batch.ID) batch.ID {
	spread := func(width int) batch.ID { return batch.ID(r.Uint64()>>1) & lowBits(width) }
	width, base := r.IntN(1+r.IntN(65)), spread(r.IntN(64))
	switch r.IntN(7) {
	case 0:
		return func(batch.ID) batch.ID { return base + spread(width%4) }
	case 1: // few values, far apart
		few := make([]batch.ID, 1+r.IntN(1<<r.IntN(8)))
		for i := range few {
			few[i] = spread(width)
		}
		return func(batch.ID) batch.ID { return few[r.IntN(len(few))] }
	case 2: // mixed classes
		classes := 1 + r.IntN(40)
		return func(batch.ID) batch.ID { return batch.Make(batch.Class(r.IntN(classes)), uint64(spread(width%40))) }
	case 3: // a walk with leaps
		return func(batch.ID) batch.ID {
			if base += spread(width%12) - spread(width%5); r.IntN(30) == 0 {
				base = spread(width)
			}
			return base
		}
	case 4: // depends on the column before
		return func(left batch.ID) batch.ID { return left*0x9E3779B97F4A7C15>>1 + spread(width%10) }
	case 5:
		return func(batch.ID) batch.ID { base += spread(3) / 7; return base }
	}
	return func(batch.ID) batch.ID { return base + spread(width) }
}

func randomRows(r *rand.Rand, width int) []Key {
	rows := make([]Key, []int{0, 1, 2, BlockRows, r.IntN(600), r.IntN(3000), r.IntN(3000), r.IntN(12000)}[r.IntN(8)])
	for i := range width {
		next := randomSource(r)
		for row := range rows {
			rows[row][i] = min(next(rows[row][max(i-1, 0)]), batch.MaxID-1)
		}
	}
	return sortedSet(rows)
}

// randomBound returns a row, or a key beside one.
func randomBound(r *rand.Rand, rows []Key, near int) (k Key) {
	if len(rows) > 0 {
		if r.IntN(2) == 0 {
			near = r.IntN(len(rows))
		}
		k = rows[min(max(near+r.IntN(2*BlockRows)-BlockRows/2, 0), len(rows)-1)]
	}
	switch i := r.IntN(len(k)); r.IntN(6) {
	case 0:
		k[i]++
	case 1:
		k[i]--
	case 2:
		clear(k[i:])
	case 3:
		for ; i < len(k); i++ {
			k[i] = batch.MaxID
		}
	}
	return k
}

// checkBlock checks that the cursor's block is a stretch of rows, and returns which.
func checkBlock(t *testing.T, r *rand.Rand, c Cursor, rows []Key, width int) (start, end int) {
	t.Helper()
	start = rankIn(rows, c.First())
	end = start + c.Len()
	if c.Len() == 0 || c.Len() > BlockRows || end > len(rows) || c.First() != rows[start] || c.Last() != rows[end-1] {
		t.Fatalf("a block of %d rows from %v to %v is not in the view", c.Len(), c.First(), c.Last())
	}
	want := columnsOf(rows[start:end], width)
	for range 2 * width {
		i, from, to := r.IntN(width), 0, c.Len()
		var got []batch.ID
		switch r.IntN(3) {
		case 0:
			got = c.Col(i)
		case 1:
			from = r.IntN(to + 1)
			to = from + r.IntN(to-from+1)
			fallthrough
		default:
			got = make([]batch.ID, to-from+1)
			if c.Decode(i, from, to, got); got[to-from] != 0 {
				t.Fatalf("Decode(%d, %d, %d) wrote past its rows", i, from, to)
			}
			got = got[:to-from]
		}
		if !slices.Equal(got, want[i][from:to]) {
			t.Fatalf("column %d, rows %d to %d:\n got %v\nwant %v", i, start+from, start+to, got, want[i][from:to])
		}
	}
	return start, end
}

// checkCursor scans the view, and then walks it at random.
func checkCursor(t *testing.T, r *rand.Rand, view View, rows []Key, width int) {
	t.Helper()
	c := view.Cursor()
	defer c.Close()
	end := 0
	next := func() bool {
		found := c.Next()
		if found != (end < len(rows)) {
			t.Fatalf("Next after row %d of %d: %v", end, len(rows), found)
		}
		if before, start := end, 0; found {
			if start, end = checkBlock(t, r, c, rows, width); start != before {
				t.Fatalf("Next after row %d went to row %d", before, start)
			}
		}
		return found
	}
	for more := true; more; {
		more = next()
	}
	for range 60 {
		if r.IntN(3) == 0 {
			next()
			continue
		}
		k := randomBound(r, rows, end)
		rank, before := rankIn(rows, k), end
		if found := c.Seek(k); found != (rank < len(rows)) {
			t.Fatalf("Seek(%v) to row %d of %d: %v", k, rank, len(rows), found)
		} else if !found {
			end = len(rows)
			continue
		}
		var start int
		if start, end = checkBlock(t, r, c, rows, width); rank < start || rank >= end {
			t.Fatalf("Seek(%v) to row %d went to rows %d to %d", k, rank, start, end)
		}
		if rank >= before && start < before {
			t.Fatalf("Seek(%v) gave rows %d to %d again", k, start, before)
		}
	}
}

// checkCounts checks Len, Rank and KeyAt against the rows that the view counts.
func checkCounts(t *testing.T, r *rand.Rand, view View, counted []Key) {
	t.Helper()
	if view.Len() != len(counted) {
		t.Fatalf("Len = %d, want %d", view.Len(), len(counted))
	}
	for range 40 {
		k := randomBound(r, counted, 0)
		if got, want := view.Rank(k), rankIn(counted, k); got != want {
			t.Fatalf("Rank(%v) = %d, want %d", k, got, want)
		}
		if len(counted) > 0 {
			rank := []int{0, len(counted) - 1, r.IntN(len(counted)), r.IntN(len(counted))}[r.IntN(4)]
			if got := view.KeyAt(rank); got != counted[rank] {
				t.Fatalf("KeyAt(%d) = %v, want %v", rank, got, counted[rank])
			}
		}
	}
}

// checkDistinct checks a view's counts of distinct keys, in spans that start and end at such keys.
func checkDistinct(t *testing.T, r *rand.Rand, view View, rows []Key, width int) {
	t.Helper()
	for range 12 {
		columns := 1 + r.IntN(width)
		s := Span{randomBound(r, rows, 0), randomBound(r, rows, len(rows))}
		clear(s.Lo[r.IntN(columns+1):])
		if clear(s.Hi[columns:]); r.IntN(3) == 0 {
			s.Hi = Prefixed().Hi
		}
		want := 0
		for from, i := rankIn(rows, s.Lo), rankIn(rows, s.Hi)-1; i >= from; i-- {
			if i == from || !slices.Equal(rows[i][:columns], rows[i-1][:columns]) {
				want++
			}
		}
		if got := DistinctCounterOf(view).Distinct(s, columns); got != want {
			t.Fatalf("Distinct(%v, %d) = %d, want %d", s, columns, got, want)
		}
	}
}

func forSeeds(t *testing.T, seeds uint64, test func(t *testing.T, r *rand.Rand)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func TestTable(t *testing.T) {
	forSeeds(t, 300, func(t *testing.T, r *rand.Rand) {
		width := TripleWidth + r.IntN(2)
		rows := randomRows(r, width)
		table := randomTable(t, r, rows, width)
		checkCursor(t, r, table, rows, width)
		checkCounts(t, r, table, rows)
		checkDistinct(t, r, table, rows, width)
	})
}

func TestDeepDirectory(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, blocks := range []int{fanout, fanout + 1, fanout * fanout, fanout*fanout + 1} {
		rows := make([]Key, blocks*BlockRows)
		for i := range rows {
			rows[i] = Key{batch.ID(i / 5000), batch.ID(i / 3), batch.ID(i)}
		}
		table, err := Open(writeFile(t, rows, TripleWidth, len(rows)))
		check(t, err)
		checkCursor(t, r, table, rows, TripleWidth)
		checkCounts(t, r, table, rows)
		checkDistinct(t, r, table, rows, TripleWidth)
		checkDistinct(t, r, randomTable(t, r, rows, TripleWidth), rows, TripleWidth)
	}
}

// randomDataset deals triples out to the default graph and to named graphs, in stretches.
func randomDataset(r *rand.Rand) (triples, quads []Key) {
	var inDefault, copies int
	graphs, stretch := 1+r.IntN(1<<r.IntN(11)), 1<<r.IntN(12)
	for i, k := range randomRows(r, TripleWidth) {
		if i%stretch == 0 {
			inDefault, copies = r.IntN(3), r.IntN(4)
		}
		if r.IntN(2) < inDefault {
			triples = append(triples, k)
		}
		n := min(copies, 1+r.IntN(1+copies/3))
		if r.IntN(1000) == 0 {
			n = 3 * BlockRows
		}
		for range n {
			k[3] = batch.ID(1 + r.IntN(graphs))
			quads = append(quads, k)
		}
	}
	return triples, sortedSet(quads)
}

func TestMerge(t *testing.T) {
	forSeeds(t, 300, func(t *testing.T, r *rand.Rand) {
		triples, quads := randomDataset(r)
		var defaultGraph View
		if r.IntN(3) == 0 {
			triples = nil
		} else {
			defaultGraph = randomTable(t, r, triples, TripleWidth)
		}
		var graphs []batch.ID
		if r.IntN(2) == 0 {
			graphs = []batch.ID{}
			for g, count := batch.ID(0), r.IntN(1<<r.IntN(8)); len(graphs) < count; graphs = append(graphs, g) {
				g += batch.ID(1 + r.IntN(2))
			}
		}
		want, counted := slices.Clone(triples), slices.Clone(triples)
		for _, k := range quads {
			if graphs == nil || slices.Contains(graphs, k[3]) {
				want = append(want, tripleOf(k))
			}
			if graphs == nil || len(graphs) > 0 {
				counted = append(counted, tripleOf(k))
			}
		}
		want = sortedSet(want)
		slices.SortFunc(counted, Key.Compare)

		view := Merge(defaultGraph, randomTable(t, r, quads, QuadWidth), graphs)
		checkCursor(t, r, view, want, TripleWidth)
		checkCounts(t, r, view, counted)
		if DistinctCounterOf(view) != nil {
			checkDistinct(t, r, view, want, TripleWidth)
		}
		if view.Exact() && len(counted) != len(want) {
			t.Errorf("a view that counts %d for %d rows is exact", len(counted), len(want))
		}
	})
}

func TestUnionOfQuads(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, r *rand.Rand) {
		rows, rarity := randomRows(r, QuadWidth), 1<<r.IntN(10)
		var parts [2][]Key
		for _, k := range rows {
			side := less(batch.ID(r.IntN(rarity+1)), 1)
			parts[side] = append(parts[side], k)
		}
		view := &union{randomTable(t, r, parts[0], QuadWidth), randomTable(t, r, parts[1], QuadWidth), QuadWidth}
		checkCursor(t, r, view, rows, QuadWidth)
		checkCounts(t, r, view, rows)
	})
}
