package exec

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// keyShapes give the ith key of the sequences that take each path through the tables and the sort.
var keyShapes = map[string]func(r *rand.Rand, i int) batch.ID{
	"ascending":       func(_ *rand.Rand, i int) batch.ID { return batch.ID(i / 3) },
	"ascending twice": func(_ *rand.Rand, i int) batch.ID { return batch.ID(i % 7000 * 5) },
	"descending":      func(_ *rand.Rand, i int) batch.ID { return batch.ID(1<<20 - i) },
	"few":             func(r *rand.Rand, _ int) batch.ID { return batch.ID(r.IntN(5)) },
	"dense":           func(r *rand.Rand, _ int) batch.ID { return batch.ID(1<<30 + r.IntN(9000)) },
	"drifting":        func(r *rand.Rand, i int) batch.ID { return batch.ID(2*i + r.IntN(100)) },
	"sparse":          func(r *rand.Rand, _ int) batch.ID { return batch.ID(r.IntN(5000)) << 30 },
	"sparse and many": func(r *rand.Rand, _ int) batch.ID { return batch.ID(r.IntN(200_000)) << 30 },
	"mixed classes": func(r *rand.Rand, i int) batch.ID {
		return batch.Make(batch.Class(r.IntN(1+i/5000)*16), uint64(r.IntN(3000)))
	},
}

// eachKeyShape runs a test on keys of one column and of two.
func eachKeyShape(t *testing.T, test func(t *testing.T, keys *table, keyAt func(row int) [2]batch.ID)) {
	for name, shape := range keyShapes {
		t.Run(name, func(t *testing.T) {
			for _, vars := range [][]Var{{0}, {0, 1}} {
				budget := batch.NewBudget(1 << 30)
				r, random := &run{execution: &execution{ctx: t.Context(), plan: new(Plan), threads: 3, batchSize: batch.Size, budget: budget}, memory: budget.Child()}, rand.New(rand.NewPCG(3, 4))
				keys := newTable(r, vars)
				keys.setRows([]int{20_000, 2*parallelIndexRows + 1}[simd.One(name == "sparse and many" || name == "drifting")])
				tuples := make([][2]batch.ID, keys.rows)
				for row := range tuples {
					tuples[row] = [2]batch.ID{shape(random, row), batch.ID(random.IntN(2*len(vars) - 1))}
					for c, col := range keys.cols {
						col[row] = tuples[row][c]
					}
				}
				test(t, keys, func(row int) [2]batch.ID { return tuples[row] })
				if r.close(); budget.Used() != 0 {
					t.Errorf("%d bytes were not given back", budget.Used())
				}
			}
		})
	}
}

func TestKeyTableNumbersKeysAsTheyCome(t *testing.T) {
	eachKeyShape(t, func(t *testing.T, keys *table, keyAt func(int) [2]batch.ID) {
		kt, numbers := newKeyTable(keys.run, keys.vars), make([]int32, keys.rows)
		for range 2 {
			kt.reset()
			kt.insertAll(keys, numbers)
			want := map[[2]batch.ID]int32{}
			for row, number := range numbers {
				if _, seen := want[keyAt(row)]; !seen {
					want[keyAt(row)] = int32(len(want))
				}
				if number != want[keyAt(row)] {
					t.Fatalf("row %d has number %d, want %d", row, number, want[keyAt(row)])
				}
			}
		}
	})
}

func TestKeyTableNumbersPairsThatComeInRuns(t *testing.T) {
	eachKeyShape(t, func(t *testing.T, keys *table, _ func(int) [2]batch.ID) {
		if len(keys.cols) == 1 || keys.rows > parallelIndexRows {
			return
		}
		kt, numbers := newKeyTable(keys.run, keys.vars), make([]int32, keys.rows)
		for _, run := range []int{1, 50, 5000, keys.rows} {
			for row := range keys.rows {
				keys.cols[1][row] = batch.ID(row / run)
			}
			kt.reset()
			kt.insertAll(keys, numbers)
			want := map[[2]batch.ID]int32{}
			for row, number := range numbers {
				key := [2]batch.ID{keys.cols[0][row], keys.cols[1][row]}
				if _, seen := want[key]; !seen {
					want[key] = int32(len(want))
				}
				if number != want[key] || key != [2]batch.ID{kt.keys.cols[0][number], kt.keys.cols[1][number]} {
					t.Fatalf("in runs of %d, row %d has number %d, want %d", run, row, number, want[key])
				}
			}
		}
	})
}

func TestJoinTableFindsRowsInOrder(t *testing.T) {
	eachKeyShape(t, func(t *testing.T, keys *table, keyAt func(int) [2]batch.ID) {
		// The table has the first half of the rows, with their numbers, and is asked for all.
		width, half := len(keys.cols), keys.rows/2
		built, want := newTable(keys.run, append(slices.Clone(keys.vars), 2)), map[[2]batch.ID][]batch.ID{}
		built.setRows(half)
		for row := range half {
			built.cols[width][row] = batch.ID(row)
			want[keyAt(row)] = append(want[keyAt(row)], batch.ID(row))
		}
		for c, col := range keys.cols {
			copy(built.cols[c], col)
		}
		var m matches
		m.fit(keys.run, keys.rows)
		newJoinTable(built, width).match(keys.cols, &m)
		for row := range keys.rows {
			if got := m.cols[0][m.start[row]:][:m.count[row]]; !slices.Equal(got, want[keyAt(row)]) {
				t.Fatalf("row %d matches %v, want %v", row, got, want[keyAt(row)])
			}
		}
	})
}

func TestSortRowsIsStable(t *testing.T) {
	eachKeyShape(t, func(t *testing.T, keys *table, keyAt func(int) [2]batch.ID) {
		for _, n := range []int{0, 1, insertionRows, insertionRows + 1, 300, keys.rows} {
			got, want := identity(make([]int32, n)), identity(make([]int32, n))
			sortRows(&sorter{run: keys.run}, got, keys.cols)
			slices.SortStableFunc(want, func(a, b int32) int {
				x, y := keyAt(int(a)), keyAt(int(b))
				return cmp.Or(cmp.Compare(x[0], y[0]), cmp.Compare(x[1], y[1]))
			})
			if !slices.Equal(got, want) {
				t.Errorf("%d rows are not in order", n)
			}
		}
	})
}

func TestRowSetKeepsRowsAsTheyFirstCome(t *testing.T) {
	eachKeyShape(t, func(t *testing.T, keys *table, keyAt func(int) [2]batch.ID) {
		set := newRowSet(keys.run, keys.vars, 20_000)
		defer set.free()
		for range 2 {
			set.reset()
			_ = keys.eachBatch(&batch.Batch{Cols: make([][]batch.ID, 2)}, 0, keys.rows, func(b *batch.Batch) error {
				set.add(b.Cols[:len(keys.cols)], b.N)
				return nil
			})
			seen := map[[2]batch.ID]bool{}
			for row := range keys.rows {
				if key := keyAt(row); !seen[key] {
					if len(seen) == set.len() || set.members.cols[0][len(seen)] != key[0] {
						t.Fatalf("row %d is not member %d", row, len(seen))
					}
					seen[key] = true
				}
			}
			if len(seen) != set.len() {
				t.Fatalf("there are %d members, want %d", set.len(), len(seen))
			}
		}
	})
}
