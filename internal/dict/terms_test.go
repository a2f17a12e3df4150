package dict

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/spill"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/testkit"
)

func TestFetch(t *testing.T) {
	forRandomDicts(t, func(t *testing.T, r *rand.Rand, d *Dict, keys []string) {
		reader := NewTerms(d, Added{}, nil).NewReader()
		want := map[batch.ID]string{batch.Unbound: ""}
		all := []batch.ID{batch.Unbound}
		for i, k := range keys {
			want[batch.ID(i+1)], all = k, append(all, batch.ID(i+1))
		}
		for i := range 30 {
			k := key([]termkey.Tag{termkey.Integer, termkey.Time}[i%2], fmt.Sprint(i))
			for _, id := range []batch.ID{reader.Intern([]byte(k)), reader.Hold([]byte(k))} {
				want[id], all = k, append(all, id)
			}
		}
		var column termkey.Column
		for range 100 {
			from := r.IntN(len(all))
			among := all[from:min(from+1<<r.IntN(14), len(all))]
			ids := make([]batch.ID, []int{0, 1, 7, 300, 5000}[r.IntN(5)])
			for i := range ids {
				ids[i] = among[r.IntN(len(among))]
			}
			if reader.Fetch(ids, &column); len(column.Spans) != len(ids) {
				t.Fatalf("%d IDs gave %d rows", len(ids), len(column.Spans))
			}
			for row, id := range ids {
				if string(column.At(row)) != want[id] {
					t.Fatalf("ID %x gave %q, want %q", id, column.At(row), want[id])
				}
				if row > 0 && ids[row-1] == id && row%batch.Size > 0 && column.Spans[row] != column.Spans[row-1] {
					t.Fatalf("row %d does not share the span of the row before", row)
				}
			}
		}
	})
}

func TestInternGivesOneID(t *testing.T) {
	stored := randomKeys(rand.New(rand.NewPCG(1, 0)), 300)
	keys := slices.Concat(stored, []string{"", key(termkey.Integer, "7"), key(termkey.String, strings.Repeat("x", 100_000))})
	for i := range 5000 {
		keys = append(keys, key(termkey.String, fmt.Sprint("new ", i)))
	}
	terms := NewTerms(build(t, stored), Added{}, nil)
	var interned, held [4][]batch.ID
	var workers sync.WaitGroup
	for worker := range interned {
		workers.Go(func() {
			reader := terms.NewReader()
			interned[worker], held[worker] = make([]batch.ID, len(keys)), make([]batch.ID, len(keys))
			for _, i := range rand.New(rand.NewPCG(uint64(worker), 0)).Perm(len(keys)) {
				held[worker][i] = reader.Hold([]byte(keys[i]))
				first := reader.Intern(reader.Key(held[worker][i]))
				if interned[worker][i] = reader.Intern(reader.Key(first)); interned[worker][i] != first {
					t.Errorf("%q has two IDs", keys[i])
				}
			}
		})
	}
	workers.Wait()

	reader := terms.NewReader()
	for i, k := range keys {
		id := interned[0][i]
		if found, ok := reader.Find([]byte(k)); found != id && (ok || id.Class() != batch.Computed) {
			t.Fatalf("%q is interned as %x, and found as %x", k, id, found)
		}
		for worker := range interned {
			if interned[worker][i] != id || string(reader.Key(id)) != k || string(reader.Key(held[worker][i])) != k {
				t.Fatalf("%q has the IDs %x, %x and %x", k, id, interned[worker][i], held[worker][i])
			}
		}
	}
}

// TestInternAll has several workers intern the same keys, in order and not, together and singly.
func TestInternAll(t *testing.T) {
	forRandomDicts(t, func(t *testing.T, r *rand.Rand, d *Dict, stored []string) {
		keys := slices.Concat(stored, randomKeys(r, 3000), []string{"", key(termkey.Integer, "7")})
		slices.Sort(keys)
		for _, class := range []batch.Class{batch.Computed, batch.Held} {
			budget := batch.NewBudget(1 << 30).Child()
			terms := NewTerms(d, Added{}, budget)
			var ids [3][]batch.ID
			var workers sync.WaitGroup
			for worker, together := range [len(ids)]int{1, 50, 5000} {
				ids[worker] = make([]batch.ID, len(keys))
				workers.Go(func() {
					reader := terms.NewReader()
					for from := 0; from < len(keys); from += together {
						var column termkey.Column
						for _, k := range keys[from:min(from+together, len(keys))] {
							column.Add([]byte(k))
						}
						reader.InternAll(class, &column, ids[worker][from:])
					}
				})
			}
			workers.Wait()
			reader := terms.NewReader()
			for _, i := range r.Perm(len(keys)) {
				k := []byte(keys[i])
				id := reader.InternAs(class, k)
				want, isStored := d.Lookup(k)
				if _, inline := batch.Inline(k); isStored && !inline && (id == want) != (class == batch.Computed) {
					t.Fatalf("%q is stored as %x, and interned in class %d as %x", k, want, class, id)
				}
				if ids[0][i] != id || ids[1][i] != id || ids[2][i] != id || string(reader.Key(id)) != keys[i] {
					t.Fatalf("%q has the IDs %x, %x, %x and %x", k, id, ids[0][i], ids[1][i], ids[2][i])
				}
			}
			budget.Close()
		}
	})
}

func TestImportedTermsKeepTheirIDs(t *testing.T) {
	d, keys := build(t, nil), randomKeys(rand.New(rand.NewPCG(1, 0)), 300)
	from, to := NewTerms(d, Added{}, nil), NewTerms(d, Added{}, nil)
	here, there := from.NewReader(), to.NewReader()
	for _, k := range keys {
		here.Intern([]byte(k))
	}
	to.Import(from.Export())
	for _, k := range keys {
		if got, want := there.Intern([]byte(k)), here.Intern([]byte(k)); got != want {
			t.Fatalf("%q is %x, and was %x", k, got, want)
		}
	}
}

func TestTermsGoToDiskBeyondTheBudget(t *testing.T) {
	testkit.SkipIfShort(t)
	for name, keep := range map[string]func(*Reader, []byte) batch.ID{"Intern": (*Reader).Intern, "Hold": (*Reader).Hold} {
		const count = 100_000
		text := func(i int) []byte { return []byte(key(termkey.String, fmt.Sprintf("%040d", i))) }
		disk := &spill.Space{Dir: t.TempDir(), Limit: 64 << 20}
		budget := batch.NewBudgetWithDisk(2<<20, disk).Child()
		reader, ids := NewTerms(build(t, nil), Added{}, budget).NewReader(), make([]batch.ID, count)
		for i := range ids {
			ids[i] = keep(reader, text(i))
		}
		for i, id := range ids {
			if string(reader.Key(id)) != string(text(i)) || name == "Intern" && reader.Intern(text(i)) != id {
				t.Fatalf("%s: key %d is %q", name, i, reader.Key(id))
			}
		}
		for range 2 { // A failure leaves no lock held.
			err := batch.Guard(func() error {
				for i := count; ; i++ {
					keep(reader, text(i))
				}
			})
			if !errors.Is(err, spill.ErrLimit) {
				t.Errorf("%s gave %v", name, err)
			}
		}
		budget.Close()
	}
}
