package dict

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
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

func TestWholeBlocksAgreeWithSingleKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 1))
	var keys []string
	for i := range 30_000 {
		// Stretches of short keys, of coded ones with escapes, and of some that are too long for a slot.
		text := [...]string{"", prose(r, 0, 3) + string(rune(r.IntN(0x800)*r.IntN(2))), prose(r, 0, 2) + strings.Repeat("x", r.IntN(125))}[i/10_000]
		keys = append(keys, key(termkey.String, fmt.Sprintf("%05d%s", i, text)))
	}
	d := build(t, keys, 12_345)
	cursor, wholes := d.Cursor(), map[[2]bool]int{}
	for i, want := range keys {
		if got := cursor.Key(batch.ID(i + 1)); string(got) != want {
			t.Fatalf("key %d is %q, want %q", i, got, want)
		}
		wholes[[2]bool{cursor.isWhole, cursor.block.table != nil}]++
		if n := int(batch.ID(i+1) - cursor.ids.Lo); cursor.isWhole {
			portable := *cursor.whole
			clear(portable.slots[:])
			if portable.fillSlotsPortable(); string(portable.slots[n][:len(want)]) != want {
				t.Fatalf("the portable form of key %d is %q, want %q", i, portable.slots[n], want)
			}
		}
	}
	if len(wholes) < 4 {
		t.Errorf("by whether their blocks were whole and coded, the keys were %v", wholes)
	}
}
