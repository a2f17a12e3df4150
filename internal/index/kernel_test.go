package index

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
)

// Each kernel is tested both as this machine runs it and in its portable form.
var kernels = []struct {
	name          string
	unpack        func(dst []batch.ID, src []byte, from, width int, base batch.ID)
	prefixSum     func(values []batch.ID)
	addEntries    func(values []batch.ID, codes, entries *column, count int) bool
	differences   func(dst, values []batch.ID, step batch.ID)
	signedLengths func(dst []uint8, values []batch.ID, base batch.ID) batch.ID
}{
	{"native", unpack, prefixSum, addEntries, differences, signedLengths},
	{"portable", unpackPortable, prefixSumPortable, addEntriesPortable, differencesPortable, signedLengthsPortable},
}

func randomColumn(r *rand.Rand, width int) *column {
	values := new(column)
	for i := range values {
		values[i] = batch.ID(r.Uint64()) & lowBits(width)
	}
	return values
}

// padded gives b the padding that a blob would, full of ones.
func padded(b []byte) []byte {
	return slices.Clip(append(b, slices.Repeat([]byte{0xff}, blob.Padding)...))[:len(b)]
}

func TestUnpack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for needed := range 65 {
		width, base := packable(needed), batch.ID(r.Uint64())
		values := randomColumn(r, width)
		for range 60 {
			to := r.IntN(BlockRows + 1)
			from := r.IntN(to+1) * r.IntN(2)
			packed := padded(appendPacked(nil, values[:to], width))
			var want column
			for i, v := range values[from:to] {
				want[i] = base + v
			}
			for _, k := range kernels {
				var got column
				if k.unpack(got[:to-from], packed, from, width, base); got != want {
					t.Fatalf("%s, width %d, rows %d to %d:\n got %v\nwant %v", k.name, width, from, to, got, want)
				}
			}
		}
	}
}

func TestPrefixSum(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for n := range BlockRows + 1 {
		values := randomColumn(r, 64)
		want := *values
		for i := 1; i < n; i++ {
			want[i] += want[i-1]
		}
		for _, k := range kernels {
			got := *values
			if k.prefixSum(got[:n]); got != want {
				t.Fatalf("%s, %d values:\n got %v\nwant %v", k.name, n, got, want)
			}
		}
	}
}

func TestAddEntries(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for n := 1; n <= BlockRows; n++ {
		count := 1 + r.IntN(24)
		values, entries, codes := randomColumn(r, 64), randomColumn(r, 64), randomColumn(r, 64)
		want := *values
		for i := range n {
			codes[i] %= batch.ID(count)
			want[i] += entries[codes[i]]
		}
		bad := *codes
		bad[r.IntN(n)] = []batch.ID{batch.ID(count), 1 << 40, batch.MaxID}[r.IntN(3)]
		for _, k := range kernels {
			got := *values
			if ok := k.addEntries(got[:n], codes, entries, count); !ok || got != want {
				t.Fatalf("%s, %d values, %d entries: %v\n got %v\nwant %v", k.name, n, count, ok, got, want)
			}
			if k.addEntries(got[:n], &bad, entries, count) {
				t.Fatalf("%s, %d values, %d entries: a code outside the table passed", k.name, n, count)
			}
		}
	}
}

func TestDifferences(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for n := range BlockRows {
		values, step := randomColumn(r, 64), batch.ID(r.Uint64())
		var want column
		for i := range n {
			want[i] = values[i+1] - values[i] - step
		}
		for _, k := range kernels {
			var got column
			if k.differences(got[:n], values[:n+1], step); got != want {
				t.Fatalf("%s, %d differences:\n got %v\nwant %v", k.name, n, got, want)
			}
		}
	}
}

func TestSignedLengths(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for n := range BlockRows + 1 {
		values, base := randomColumn(r, 64), batch.ID(r.Uint64())
		var want [BlockRows]uint8
		var wantAll batch.ID
		for i := range n {
			magnitude := (values[i] | -batch.ID(r.IntN(2))) & lowBits(r.IntN(1+n%64)) // half of them all ones
			values[i], want[i], wantAll = base+magnitude, uint8(bits.Len64(uint64(magnitude))), wantAll|magnitude
			if r.IntN(2) == 0 {
				values[i], want[i] = base+^magnitude, want[i]|negative
			}
		}
		for _, k := range kernels {
			var got [BlockRows]uint8
			if all := k.signedLengths(got[:n], values[:n], base); got != want || all != wantAll {
				t.Fatalf("%s, %d values:\n got %x, %v\nwant %x, %v", k.name, n, all, got, wantAll, want)
			}
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 0))
	dst, codes, lengths := new(column), randomColumn(r, 3), make([]uint8, BlockRows)
	run := func(name string, kernel func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				kernel()
			}
			reportPerValue(b, BlockRows)
		})
	}
	for _, k := range kernels {
		for _, width := range []int{0, 3, 11, 21, 40} {
			packed := padded(appendPacked(nil, randomColumn(r, width)[:], width))
			run(fmt.Sprintf("%s/unpack%d", k.name, width), func() { k.unpack(dst[:], packed, 0, width, 1) })
		}
		run(k.name+"/prefixSum", func() { k.prefixSum(dst[:]) })
		run(k.name+"/addEntries", func() { k.addEntries(dst[:], codes, codes, 8) })
		run(k.name+"/differences", func() { k.differences(dst[1:], codes[:], 1) })
		run(k.name+"/signedLengths", func() { k.signedLengths(lengths, codes[:], 1) })
	}
}
