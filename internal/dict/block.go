package dict

import (
	"encoding/binary"
	"math/bits"

	"github.com/weft/weft/internal/dict/symbols"
)

// A block holds blockKeys keys, or fewer at the end of a file. Each key is the length of the prefix that it
// shares with the key before, and a suffix. The first key, the head, shares nothing.
//
//	1 byte      w, the width of a length in bytes: 1 to 4
//	uvarint     0, or 1 + the offset in the file of the symbol table that codes all suffixes but the head
//	16 × 2w     for each key, the shared length and the stored length of its suffix, little-endian
//	...         the suffixes
//
// With the lengths up front, the way to a key touches only the bytes that later keys share.
const blockKeys = 16

// MaxKeyBytes is the length of the longest key.
const MaxKeyBytes = 1<<31 - 1

// block is a parsed block. At least [shortCopy] bytes are readable past the end of its slices.
type block struct {
	lengths  []byte
	suffixes []byte
	width    uint
	table    *symbols.Table
}

// parse reads a block's header. tableAt is the reference to its symbol table.
func (b *block) parse(data []byte) (tableAt uint64, ok bool) {
	if len(data) < 2 || data[0]-1 > 3 {
		return 0, false
	}
	tableAt, n := uint64(data[1]), 1
	if tableAt != 0 {
		tableAt, n = binary.Uvarint(data[1:])
	}
	b.width = uint(data[0])
	end := 1 + n + 2*blockKeys*int(b.width)
	if n <= 0 || end > len(data) {
		return 0, false
	}
	b.lengths, b.suffixes = data[1+n:end], data[end:]
	_, headLength := b.entry(0)
	return tableAt, headLength <= len(b.suffixes)
}

// entry returns the shared length of key i, and the stored length of its suffix.
func (b *block) entry(i int) (shared, stored int) {
	at, shift := uint(i)*2*b.width, 8*b.width&63
	pair := binary.LittleEndian.Uint64(b.lengths[at : at+8])
	return int(pair & (1<<shift - 1)), int(pair >> shift & (1<<shift - 1))
}

func (b *block) head() []byte {
	_, stored := b.entry(0)
	return b.suffixes[:stored]
}

// search returns how many of the block's count keys are less than key, and whether the next equals it. It
// builds no key: one that shares more with its predecessor than key does is also less than key, and one that
// shares less is greater.
func (b *block) search(key []byte, count int) (less int, found, ok bool) {
	var scratch [128]byte
	matched, rest := 0, b.suffixes
	for i := range count {
		shared, stored := b.entry(i)
		if stored > len(rest) {
			return 0, false, false
		}
		suffix := rest[:stored]
		rest = rest[stored:]
		if shared < matched {
			return i, false, true
		}
		if shared > matched {
			continue
		}
		sought := key[matched:]
		if b.table != nil && i > 0 {
			suffix = b.table.Decode(scratch[:0], suffix, len(sought)+1)
		}
		n := CommonPrefix(suffix, sought)
		if n == len(sought) || n < len(suffix) && suffix[n] > sought[n] {
			return i, n == len(suffix), true
		}
		matched += n
	}
	return count, false, true
}

// CommonPrefix returns the number of bytes that a and b start with alike.
func CommonPrefix(a, b []byte) int {
	n, end := 0, min(len(a), len(b))
	for ; n+8 <= end; n += 8 {
		if diff := binary.LittleEndian.Uint64(a[n:n+8]) ^ binary.LittleEndian.Uint64(b[n:n+8]); diff != 0 {
			return n + bits.TrailingZeros64(diff)/8
		}
	}
	for n < end && a[n] == b[n] {
		n++
	}
	return n
}

// entry is a key as a block holds it.
type entry struct{ shared, stored uint32 }

// appendBlockHeader appends all of a block that comes before its suffixes.
func appendBlockHeader(dst []byte, entries []entry, tableAt uint64) []byte {
	var all uint32
	for _, e := range entries {
		all |= e.shared | e.stored
	}
	width := byteWidth(uint64(all))
	dst = binary.AppendUvarint(append(dst, byte(width)), tableAt)
	for _, e := range entries {
		dst = appendUint(dst, uint64(e.shared)|uint64(e.stored)<<(8*width), 2*width)
	}
	return append(dst, make([]byte, (blockKeys-len(entries))*2*width)...)
}

func byteWidth(n uint64) int { return (bits.Len64(n|1) + 7) / 8 }

func appendUint(dst []byte, n uint64, width int) []byte {
	return binary.LittleEndian.AppendUint64(dst, n)[:len(dst)+width]
}
