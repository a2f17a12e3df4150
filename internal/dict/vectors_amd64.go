package dict

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2

// partsByVectors is [block.partsOf] for lengths of one or two bytes, whose sum fits in two.
//
//go:noescape
func partsByVectors(lengths []byte, i int, starts *suffixStarts) (parts uint)

// fillSlotsByVectors keeps the latest key in registers. It writes all of each slot.
//
//go:noescape
func fillSlotsByVectors(w *wholeBlock)
