package symbols

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

var sample = []byte(strings.Repeat("the quick brown fox\xffjumps over the lazy dog\x00\x00\xff", 20))

func TestTrainedTextShrinks(t *testing.T) {
	var e Encoder
	e.Train(sample)
	if codes := e.Encode(nil, []byte("the quick brown fox")); len(codes) > 6 {
		t.Errorf("19 bytes took %d codes", len(codes))
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add(sample, []byte("the lazy fox jumps over the quick dog\x00"), uint16(9))
	f.Add(sample, []byte("\xff\xffthe quick brown fo\xff"), uint16(0))
	f.Add([]byte{}, []byte("nothing is known"), uint16(100))
	f.Add(sample, bytes.Repeat([]byte("dog???"), 3000), uint16(5000))
	e := new(Encoder)
	f.Fuzz(func(t *testing.T, sample, text []byte, limit uint16) {
		e.Train(sample)
		table, codes := e.Table(), e.Encode(nil, text)
		if got := table.Decode([]byte(">"), codes, math.MaxInt32); string(got) != ">"+string(text) {
			t.Fatalf("%q came back as %q", text, got)
		}
		if got := table.Decode(nil, codes, int(limit)); !bytes.HasPrefix(text, got) || len(got) < min(int(limit), len(text)) {
			t.Fatalf("the first %d bytes of %q came back as %q", limit, text, got)
		}
	})
}

func TestDecodersAgreeOnAnyBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var table Table
	for i := range table {
		table[i] = byte(r.Uint32())
	}
	for round := range 5000 {
		codes := make([]byte, r.IntN(50))
		for i := range codes {
			if codes[i] = byte(r.Uint32()); r.IntN(2+round%30) == 0 {
				codes[i] = escape
			}
		}
		got, want := make([]byte, maxLength*len(codes)), make([]byte, maxLength*len(codes))
		n, pending := decode(&table, got, codes, round%7 == 0)
		wantN, wantPending := decodePortable(&table, want, codes, round%7 == 0)
		if !bytes.Equal(got[:n], want[:wantN]) || pending != wantPending {
			t.Fatalf("%x gave %x, %t; want %x, %t", codes, got[:n], pending, want[:wantN], wantPending)
		}
	}
}
