package simd

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/weft/weft/internal/batch"
)

// sortedIDs returns n ascending IDs whose gaps are less than gap.
func sortedIDs(r *rand.Rand, n, gap int) []batch.ID {
	ids, id := make([]batch.ID, n), batch.ID(1<<63-500+r.IntN(gap))
	for i := range ids {
		id += batch.ID(r.IntN(gap))
		ids[i] = id
	}
	return ids
}

// guarded returns room for n values, and a check that nothing was written past it.
func guarded[T int32 | uint64](t *testing.T, n int) ([]T, func()) {
	const guard = 77
	all := slices.Repeat([]T{guard}, n+40)
	return all[:n], func() {
		if slices.ContainsFunc(all[n:], func(v T) bool { return v != guard }) {
			t.Fatalf("wrote past %d values", n)
		}
	}
}

func TestKernelsAgreeWithPortableForms(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for round := range 3000 {
		ids := sortedIDs(r, 1+round%150, 2+r.IntN(400))
		if round%3 == 0 {
			ids[r.IntN(len(ids))] = batch.ID(r.Uint64())
		}
		if lo, hi := Bounds(ids); lo != slices.Min(ids) || hi != slices.Max(ids) {
			t.Fatalf("Bounds(%v) = %d, %d", ids, lo, hi)
		}
		sorted, repeats := Order(ids)
		if wantSorted, wantRepeats := orderPortable(ids[:len(ids)-1], ids[1:]); sorted != wantSorted || repeats != wantRepeats || sorted != slices.IsSorted(ids) {
			t.Fatalf("Order(%v) = %t, %t", ids, sorted, repeats)
		}

		got, checkGuard := guarded[int32](t, len(ids))
		want := make([]int32, len(ids))
		ends := append(want[:differingPortable(want, ids[:len(ids)-1], ids[1:], 0)], int32(len(ids)-1))
		if !slices.Equal(RunEnds(got, ids), ends) || len(ends) != len(slices.Compact(slices.Clone(ids))) {
			t.Fatalf("RunEnds(%v) = %v", ids, got)
		}
		lo, width := ids[r.IntN(len(ids))], uint64(r.IntN(2000))
		if !slices.Equal(Between(got, ids, lo, lo+batch.ID(width)), want[:betweenPortable(want, words(ids), uint64(lo), width, 0)]) {
			t.Fatalf("Between(%v, %d, +%d) = %v", ids, lo, width, got)
		}
		checkGuard()
	}
}

func TestLowerBounds(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for n := range 200 {
		col := sortedIDs(r, 1+r.IntN(5000), 4)
		places, lengths, ids, want := make([]int32, n), make([]uint64, n), make([]batch.ID, n), make([]int32, n)
		for i := range n {
			from := r.IntN(len(col))
			stretch := col[from:][:r.IntN(1+len(col)-from)>>r.IntN(10)]
			places[i], lengths[i], ids[i] = int32(from), uint64(len(stretch)), col[from]-2+batch.ID(r.IntN(5+2*len(stretch)))
			within, _ := slices.BinarySearch(stretch, ids[i])
			want[i] = int32(from + within)
		}
		if LowerBounds(col, places, lengths, ids); !slices.Equal(places, want) {
			t.Fatalf("got %v, want %v", places, want)
		}
	}
}

func TestFindRuns(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for round := range 6000 {
		gap := []int{2, 5, 250, 512, 100_000}[round%5]
		col := sortedIDs(r, []int{256, 1 + r.IntN(300)}[r.IntN(2)], gap)
		keys := sortedIDs(r, r.IntN(300)>>r.IntN(8), 2*gap)
		for range 1 + r.IntN(300)>>r.IntN(8) {
			keys = append(keys, col[r.IntN(len(col))]+batch.ID(r.IntN(2)<<16))
		}
		slices.Sort(keys)
		if keys = slices.Compact(keys); round%7 == 0 {
			keys = slices.Compact(slices.Clone(col[len(col)/3:]))
		}
		for _, find := range []func(keys, col []batch.ID, start []int32, count []uint64){FindRuns, findPortable} {
			start, checkStarts := guarded[int32](t, len(keys))
			count, checkCounts := guarded[uint64](t, len(keys))
			find(keys, col, start, count)
			checkStarts()
			checkCounts()
			for i, key := range keys {
				first, _ := slices.BinarySearch(col, key)
				end, _ := slices.BinarySearch(col, key+1)
				if count[i] != uint64(end-first) || end > first && int(start[i]) != first {
					t.Fatalf("round %d: key %d has %d rows from %d, want %d from %d", round, i, count[i], start[i], end-first, first)
				}
			}
		}
	}
}

func TestText(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	letters := []rune("aAb\x7fé東𝄞")
	for round := range 20_000 {
		var text []byte
		for range r.IntN(150) {
			text = utf8.AppendRune(text, letters[r.IntN(2+round%6)])
		}
		if want := utf8.RuneCount(text); Characters(text) != want || charactersPortable(text) != want {
			t.Fatalf("Characters(%q) = %d, want %d", text, Characters(text), want)
		}
		// The part is cut from all the text, which then loses its end, so that a match may lie just past it.
		from := r.IntN(len(text) + 1)
		part := text[from:min(from+r.IntN(80)>>r.IntN(4), len(text))]
		if text = text[:r.IntN(len(text)+1)]; Contains(text, part) != bytes.Contains(text, part) {
			t.Fatalf("Contains(%q, %q) = %t", text, part, Contains(text, part))
		}
		want := bytes.Contains(folded(text), folded(part))
		for _, text := range [][]byte{text, slices.Clip(text)} {
			if ContainsFolded(text, folded(part)) != want || containsFoldedPortable(text, folded(part)) != want {
				t.Fatalf("ContainsFolded(%q, %q) = %t", text, part, !want)
			}
		}
	}
}

func folded(text []byte) []byte {
	text = slices.Clone(text)
	for i := range text {
		text[i] |= CaseBit
	}
	return text
}

func TestFlipCase(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for round := range 5000 {
		first, text := "aA"[round%2], make([]byte, r.IntN(100))
		for i := range text {
			text[i] = byte(r.IntN(128) + 128*One(r.IntN(100) == 0))
		}
		want, ascii := slices.Clone(text), !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf })
		for i, c := range text {
			if first <= c && c < first+26 {
				want[i] ^= CaseBit
			}
		}
		for _, flip := range []func(dst, text []byte, first byte) bool{FlipCase, flipCasePortable} {
			if got := make([]byte, len(text)); flip(got, text, first) != ascii || !bytes.Equal(got, want) {
				t.Fatalf("%q from %c gave %q", text, first, got)
			}
		}
	}
}

// BenchmarkFindRuns justifies the assembly: a block's rows against as many keys, half of which it has.
func BenchmarkFindRuns(b *testing.B) {
	r := rand.New(rand.NewPCG(3, 3))
	col, keys := sortedIDs(r, 256, 4), slices.Compact(sortedIDs(r, 256, 4))
	start, count := make([]int32, len(keys)), make([]uint64, len(keys))
	for name, find := range map[string]func(keys, col []batch.ID, start []int32, count []uint64){"best": FindRuns, "portable": findPortable} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				find(keys, col, start, count)
			}
		})
	}
}

// BenchmarkKernels justifies the assembly of the loops over a batch.
func BenchmarkKernels(b *testing.B) {
	ids, rows := sortedIDs(rand.New(rand.NewPCG(5, 5)), batch.Size, 3), make([]int32, batch.Size)
	earlier, later := ids[:len(ids)-1], ids[1:]
	for _, kernel := range []struct {
		name string
		run  func()
	}{
		{"bounds/best", func() { Bounds(ids) }},
		{"bounds/portable", func() { lowest, highest := boundsPortable(words(ids)); rows[0] = int32(lowest + highest) }},
		{"order/best", func() { Order(ids) }},
		{"order/portable", func() { _, repeats := orderPortable(earlier, later); rows[0] = int32(One(repeats)) }},
		{"runs/best", func() { RunEnds(rows, ids) }},
		{"runs/portable", func() { differingPortable(rows, earlier, later, 0) }},
		{"between/best", func() { Between(rows, ids, ids[500], ids[1500]) }},
		{"between/portable", func() { betweenPortable(rows, words(ids), uint64(ids[500]), 1000, 0) }},
	} {
		b.Run(kernel.name, func(b *testing.B) {
			for b.Loop() {
				kernel.run()
			}
		})
	}
}
