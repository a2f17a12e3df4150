package closure

import (
	"flag"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/testkit"
)

var lubmSize = flag.Int("lubm", 140_000, "the statements to check LUBM's queries on")

func program(t *testing.T, name, source string) string {
	path, err := exec.LookPath(name)
	testkit.Need(t, err, "put "+name+" on the PATH: "+source)
	return path
}

var check = testkit.Must

func closed(t *testing.T, w Workload, dir string) *Closed {
	c, err := w.Weft(t.Context(), dir)
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

func TestEnginesAgree(t *testing.T) {
	duckDB, gringo := program(t, "duckdb", "conda-forge has it as duckdb-cli"), program(t, "gringo", "Debian has it")
	for _, w := range Workloads {
		t.Run(w.Name, func(t *testing.T) {
			dir := t.TempDir()
			w.Size = max(w.Size/1000, 90)
			check(t, w.Prepare(t.Context(), dir))
			own := closed(t, w, dir)
			duck, err := w.DuckDB(t.Context(), duckDB, dir)
			check(t, err)
			ground, err := w.Gringo(t.Context(), gringo, dir)
			check(t, err)
			if own.Inferred == 0 || !maps.Equal(own.Sizes, duck.Sizes) || !maps.Equal(own.Sizes, ground.Sizes) {
				t.Errorf("weft has %v, DuckDB %v and gringo %v", own.Sizes, duck.Sizes, ground.Sizes)
			}
			_, _, err = own.Updates(t.Context())
			check(t, err)
		})
	}
}

// TestLUBMQueries compares the rows of LUBM's 14 queries under owl-rl with those that gringo finds.
func TestLUBMQueries(t *testing.T) {
	gringo, dir, w := program(t, "gringo", "Debian has it"), t.TempDir(), Workloads[len(Workloads)-1]
	w.Size = *lubmSize
	testkit.SkipIfShort(t)
	numbers, err := w.prepare(t.Context(), dir)
	check(t, err)
	want := map[string][]string{}
	check(t, ground(t.Context(), gringo, dir, programText("lubm.lp")+programText("lubm-queries.lp"), func(relation, row []byte) {
		if relation[0] == 'q' {
			want[string(relation)] = append(want[string(relation)], string(row))
		}
	}))
	db, queries := closed(t, w, dir).db, w.queries()
	if len(queries) != 14 {
		t.Fatalf("%d queries", len(queries))
	}
	for i, query := range queries {
		rows, err := db.Query(t.Context(), query)
		check(t, err)
		var got []string
		for row, err := range rows.All() {
			check(t, err)
			var fields []string
			for _, term := range row {
				fields = append(fields, fmt.Sprint(numbers[term]))
			}
			got = append(got, strings.Join(fields, ","))
		}
		name := fmt.Sprint("q", i+1)
		slices.Sort(got)
		if t.Log(name, len(got), "rows"); len(got) == 0 || !slices.Equal(got, slices.Sorted(slices.Values(want[name]))) {
			t.Errorf("%s has %d rows, and gringo %d", name, len(got), len(want[name]))
		}
	}
}
