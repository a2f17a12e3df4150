package dict

import "github.com/weft/weft/internal/dict/symbols"

// shortKeyRoom is one more than the longest key of a block that is decoded whole.
const shortKeyRoom = 128

// wholeBlock has all the keys of a block. For short keys, decoding them together takes a fraction of the time that it
// takes one by one, as no branch then depends on their lengths.
type wholeBlock struct {
	slots   [blockKeys][shortKeyRoom]byte
	lengths [blockKeys]uint8

	shared [blockKeys]uint8
	// origins has, for each key, where it would start in suffixes.Text if all of it came before its suffix.
	origins  [blockKeys]uint16
	suffixes symbols.Placed
}

// decode reports whether the block is well-formed and has only short keys.
func (w *wholeBlock) decode(b *block) bool {
	if b.width != 1 {
		return false
	}
	entries, end := (*[2 * blockKeys]byte)(b.lengths), 0
	for i := range blockKeys {
		end += int(entries[2*i+1])
	}
	head, plain := int(entries[1]), end
	if b.table != nil {
		plain = head
	}
	if end > len(b.suffixes) || plain > blockKeys*shortKeyRoom || end-plain > symbols.MostPlaced {
		return false
	}
	copy(w.suffixes.Text[shortKeyRoom:], b.suffixes[:plain])
	if b.table != nil {
		b.table.DecodePlaced(&w.suffixes, shortKeyRoom+head, b.suffixes[head:end])
	}
	start, stored, length, faults := shortKeyRoom, 0, 0, 0
	for i := range blockKeys {
		stored += int(entries[2*i+1])
		shared, next := int(entries[2*i]), shortKeyRoom+stored
		if b.table != nil {
			next = int(w.suffixes.At[stored-head])
		}
		faults |= length - shared
		length = shared + next - start
		faults |= shortKeyRoom - 1 - length
		w.shared[i], w.lengths[i], w.origins[i], start = uint8(shared), uint8(length), uint16(start-shared), next
	}
	if faults < 0 {
		return false
	}
	if hasVectors {
		fillSlotsByVectors(w)
	} else {
		w.fillSlotsPortable()
	}
	return true
}

func (w *wholeBlock) fillSlotsPortable() {
	for i := range w.slots {
		copy(w.slots[i][:w.lengths[i]], w.suffixes.Text[w.origins[i]:])
		copy(w.slots[i][:w.shared[i]], w.slots[max(i-1, 0)][:])
	}
}
