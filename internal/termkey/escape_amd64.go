package termkey

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2

// indexByHalves is [Escapes.Index] for at least 16 bytes.
//
//go:noescape
func indexByHalves(text []byte, byLowHalf *[16]uint8) int
