package index

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/batch"
)

func TestGraphs(t *testing.T) {
	forSeeds(t, 100, func(t *testing.T, r *rand.Rand) {
		_, quads := randomDataset(r)
		graphs := []batch.ID{batch.ID(1 + r.IntN(2))}
		for range r.IntN(1 << r.IntN(5)) {
			graphs = append(graphs, graphs[len(graphs)-1]+batch.ID(1+r.IntN(2)))
		}
		var want []Key
		for i, k := range quads {
			if quads[i] = (Key{k[3], k[0], k[1], k[2]}); slices.Contains(graphs, k[3]) {
				want = append(want, tripleOf(k))
			}
		}
		view := Graphs(randomTable(t, r, sortedSet(quads), QuadWidth), graphs)
		if view.Len() != len(want) {
			t.Errorf("the view counts %d of %d rows", view.Len(), len(want))
		}
		checkCursor(t, r, view, sortedSet(want), TripleWidth)
		for rank := 1; rank < view.Len(); rank += 1 + rank/8 {
			if view.KeyAt(rank).Less(view.KeyAt(rank - 1)) {
				t.Fatalf("KeyAt decreases at %d", rank)
			}
		}
	})
}
