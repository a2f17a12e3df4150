package termkey

import (
	"math/rand/v2"
	"testing"
)

func TestEveryByteIsFoundAtAnyPlace(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, e := range []*Escapes{iriEscapes, stringEscapes} {
		for range 50_000 {
			text := make([]byte, 1+r.IntN(100))
			for i := range text {
				text[i] = "az\x80\xff\xa2"[r.IntN(5)]
			}
			text[r.IntN(len(text))], text[r.IntN(len(text))] = byte(r.Uint32()), byte(r.Uint32())
			if got, want := e.Index(text), e.indexPortable(text); got != want {
				t.Fatalf("Index(%q) = %d, want %d", text, got, want)
			}
		}
	}
}
