package exec

import (
	"fmt"
	"slices"
	"testing"
)

func TestPlacement(t *testing.T) {
	for _, count := range []int{2, 4, 10, 100} {
		var names []string
		for i := range count + 1 {
			names = append(names, fmt.Sprintf("node%03d", i))
		}
		before, after, moved := NewPlacement(names[:count]), NewPlacement(names), 0
		for slot := range uint64(slots) {
			if before.owner(slot) != after.owner(slot) {
				moved++
			}
		}
		t.Logf("from %d nodes, another moves %d%% of the partitions", count, 100*moved/slots)
		if moved > slots*6/10 {
			t.Errorf("%d of %d slots moved", moved, slots)
		}
		// Any stretch of 40 partitions for each node is dealt out about evenly.
		for from := 0; from+40*count <= slots; from += 7 {
			counts := make([]int, count)
			for slot := from; slot < from+40*count; slot++ {
				counts[before.owner(uint64(slot))]++
			}
			if most := slices.Max(counts); most > 42+count/4+2*slotLead {
				t.Fatalf("of %d nodes, one has %d partitions from %d on", count, most, from)
			}
		}
	}
}
