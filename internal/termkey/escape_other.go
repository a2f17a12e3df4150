//go:build !amd64

package termkey

const hasVectors = false

func indexByHalves([]byte, *[16]uint8) int { panic("termkey: there are no vectors") }
