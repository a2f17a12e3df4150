package dict

import (
	"math/rand/v2"
	"testing"
)

func TestPartsAgreeWithPortableForm(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		mostShared, mostStored := []uint32{3, 255, 1<<16 - 1}[r.IntN(3)], []uint32{3, 255, 4095, 1<<16 - 1}[r.IntN(4)]
		entries, size := make([]entry, blockKeys), 0
		for n := range entries {
			entries[n] = entry{min(r.Uint32N(mostShared+mostShared/3), mostShared), r.Uint32N(mostStored + 1)}
			size += int(entries[n].stored)
		}
		var b block
		if _, ok := b.parse(append(appendBlockHeader(nil, entries, 0), make([]byte, size+shortCopy)...)); !ok {
			t.Fatalf("%v does not parse", entries)
		}
		for i := range entries {
			var starts, wantStarts suffixStarts
			if got, want := b.partsOf(i, &starts), b.partsPortable(i, &wantStarts); got != want || starts != wantStarts {
				t.Fatalf("key %d of %v has parts %b at %v, want %b at %v", i, entries, got, starts, want, wantStarts)
			}
		}
	}
}
