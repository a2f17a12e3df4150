package dict

import (
	"math/bits"
	"slices"
)

// A key is made of the first bytes of some suffixes, its parts: its own, and each earlier one after which no key up to it
// shares as little. A set of parts is a mask of their numbers in the block.

// suffixStarts has where each suffix of a block starts.
type suffixStarts [blockKeys]int

const (
	// shortCopy is how many bytes of a suffix are moved at once.
	shortCopy = 16
	// narrowRoom holds what a narrow block can write: a shared length and a suffix of a byte's worth each.
	narrowRoom = 512
)

// partsOf returns the parts of key i, and fills in the starts.
func (b *block) partsOf(i int, starts *suffixStarts) uint {
	if hasVectors && b.width <= 2 && len(b.suffixes) < 1<<16 {
		return partsByVectors(b.lengths, i, starts)
	}
	return b.partsPortable(i, starts)
}

func (b *block) partsPortable(i int, starts *suffixStarts) (parts uint) {
	at := 0
	for n := range starts {
		_, stored := b.entry(n)
		starts[n], at = at, at+stored
	}
	for kept := MaxKeyBytes; i >= 0; i-- {
		shared, _ := b.entry(i)
		parts, kept = parts|uint(shared-kept)>>(bits.UintSize-1)<<i, min(kept, shared)
	}
	return parts
}

// isNarrow reports whether the block has one-byte lengths and uncoded suffixes, as most have.
func (b *block) isNarrow() bool { return b.width == 1 && b.table == nil }

// addParts makes a key of the one that is in dst from some offset on: none, or an earlier one of the block, whose parts
// may then be left out. It returns nil if the block is malformed.
func (b *block) addParts(dst []byte, offset int, parts uint, starts *suffixStarts) []byte {
	if b.isNarrow() {
		return b.addNarrowParts(dst, offset, parts, starts)
	}
	n := bits.TrailingZeros(parts)
	shared, stored := b.entry(n)
	for {
		next, nextShared, nextStored := 0, MaxKeyBytes, 0
		if parts &= parts - 1; parts != 0 {
			next = bits.TrailingZeros(parts)
			nextShared, nextStored = b.entry(next)
		}
		if shared > len(dst)-offset || starts[n]+stored > len(b.suffixes) {
			return nil
		}
		suffix, wanted := b.suffixes[starts[n]:][:stored], nextShared-shared
		if dst = dst[:offset+shared]; b.table == nil || n == 0 {
			dst = append(dst, suffix[:min(stored, wanted)]...)
		} else {
			dst = b.table.Decode(dst, suffix, wanted)
		}
		if parts == 0 {
			return dst
		}
		n, shared, stored = next, nextShared, nextStored
	}
}

// addNarrowParts moves each suffix as whole vectors, whatever its length.
func (b *block) addNarrowParts(dst []byte, offset int, parts uint, starts *suffixStarts) []byte {
	if cap(dst) < offset+narrowRoom {
		dst = slices.Grow(dst, narrowRoom)
	}
	lengths, key := (*[2 * blockKeys]byte)(b.lengths), (*[narrowRoom]byte)(dst[offset:offset+narrowRoom])
	length := len(dst) - offset
	for ; parts != 0; parts &= parts - 1 {
		n := bits.TrailingZeros(parts) & (blockKeys - 1)
		shared, stored, at := int(lengths[2*n]), int(lengths[2*n+1]), starts[n]
		if shared > length || at+stored > len(b.suffixes) {
			return nil
		}
		*(*[shortCopy]byte)(key[shared:]) = [shortCopy]byte(b.suffixes[at : at+shortCopy])
		for done := shortCopy; done < stored; done += shortCopy {
			*(*[shortCopy]byte)(key[shared+done:]) = [shortCopy]byte(b.suffixes[at+done : at+done+shortCopy])
		}
		length = shared + stored
	}
	return dst[:offset+length]
}
