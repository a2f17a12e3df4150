//go:build !amd64

package dict

const hasVectors = false

func partsByVectors([]byte, int, *suffixStarts) uint { panic("dict: there are no vectors") }

func fillSlotsByVectors(*wholeBlock) { panic("dict: there are no vectors") }
