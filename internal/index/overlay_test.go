package index

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/batch"
)

// version is an overlay, and which of some rows it should hold.
type version struct {
	overlay Overlay
	present []bool
}

func (v *version) rows(all []Key) (rows []Key) {
	for i, row := range all {
		if v.present[i] {
			rows = append(rows, row)
		}
	}
	return rows
}

// randomVersion returns a table of some of the rows, with gaps both short and long.
func randomVersion(t *testing.T, r *rand.Rand, all []Key, width int) *version {
	v := &version{present: make([]bool, len(all))}
	for i, stretch, share := 0, 1<<r.IntN(12), 0; i < len(all); i++ {
		if i%stretch == 0 {
			share = []int{0, 50, 99, 100}[r.IntN(4)]
		}
		v.present[i] = r.IntN(100) < share
	}
	v.overlay = NewOverlay(randomTable(t, r, v.rows(all), width), width)
	return v
}

// edited returns the version after some scattered rows, or some runs, were changed.
func (v *version) edited(t *testing.T, r *rand.Rand, all []Key) *version {
	e, present := v.overlay.Edit(), slices.Clone(v.present)
	var toggled []Key
	byToggle, longest := r.IntN(3) == 0, []int{1, 1, 40, 3 * BlockRows}[r.IntN(4)]
	for range min(len(all), 1+r.IntN(1<<r.IntN(11))/longest) {
		from, wanted := r.IntN(len(all)), r.IntN(2) == 0
		for i := from; i < min(from+1+r.IntN(longest)*4, len(all)); i++ {
			if byToggle {
				toggled, present[i] = append(toggled, all[i]), !present[i]
				continue
			}
			if changed := e.Set(all[i], wanted); changed != (present[i] != wanted) {
				t.Fatalf("Set(%v, %v) = %v", all[i], wanted, changed)
			}
			present[i] = wanted
		}
	}
	e.Toggle(toggled)
	return &version{e.Finish(), present}
}

func TestOverlay(t *testing.T) {
	forSeeds(t, 120, func(t *testing.T, r *rand.Rand) {
		width := TripleWidth + r.IntN(2)
		all := randomRows(r, width)
		versions := []*version{randomVersion(t, r, all, width)}
		for range 4 {
			versions = append(versions, versions[len(versions)-1].edited(t, r, all))
		}
		for _, v := range versions[1:] { // after all the edits, none of which may reach an earlier version
			checkCursor(t, r, v.overlay.View(), v.rows(all), width)
			checkCounts(t, r, v.overlay.View(), v.rows(all))
			checkDistinct(t, r, v.overlay.View(), v.rows(all), width)
		}

		last := versions[len(versions)-1]
		var kept, inserted []Key
		undo := last.overlay.Edit()
		for i, stored := range versions[0].present {
			if undo.Set(all[i], stored); last.present[i] && stored {
				kept = append(kept, all[i])
			} else if last.present[i] {
				inserted = append(inserted, all[i])
			}
		}
		checkCursor(t, r, last.overlay.Kept(), kept, width)
		if got := slices.Collect(last.overlay.Inserted); !slices.Equal(got, inserted) {
			t.Errorf("%d rows are inserted, want %d", len(got), len(inserted))
		}
		if undone := undo.Finish(); undone.View() != View(undone.table) {
			t.Error("with every change undone, the view is not the table")
		}
	})
}

func TestUnionOfGraphsOverAnOverlay(t *testing.T) {
	forSeeds(t, 80, func(t *testing.T, r *rand.Rand) {
		_, all := randomDataset(r)
		v := randomVersion(t, r, all, QuadWidth).edited(t, r, all)
		var triples []Key
		for _, row := range v.rows(all) {
			triples = append(triples, tripleOf(row))
		}
		checkCursor(t, r, Merge(nil, v.overlay.View(), nil), slices.Compact(triples), TripleWidth)
	})
}

func TestUntouchedBlocksAreBorrowed(t *testing.T) {
	rows := make([]Key, 4*BlockRows)
	for i := range rows {
		rows[i] = Key{1, batch.ID(i), 1}
	}
	table, err := Open(writeFile(t, rows, TripleWidth, len(rows)))
	check(t, err)
	e := NewOverlay(table, TripleWidth).Edit()
	e.Set(rows[BlockRows+7], false)
	overlay := e.Finish()
	c := overlay.Cursor().(*overlayCursor)
	defer c.Close()
	for n := 0; c.Next(); n++ {
		if borrowed := c.source == block(c.stored) && c.skip == 0; borrowed != (n != 1) {
			t.Errorf("block %d is borrowed: %v", n, borrowed)
		}
	}
}
