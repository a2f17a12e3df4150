package bulk

import (
	"bytes"
	"encoding/binary"
)

// termTable numbers distinct keys from 0, in the order of first sight. It is an open-addressing hash table
// over pages of records, with no pointer for the collector to follow but those to the pages.
//
// A slot is 32 bits of the hash above a ref, or 0 if empty. A ref is a page number above an offset in units
// of recordAlign, plus 1. A record is the key's number and its length, four bytes each, and the key.
type termTable struct {
	slots     []uint64
	pages     [][]byte
	count     int
	pageBytes int // of all pages
}

const (
	recordHeader = 8
	recordAlign  = 4
	offsetBits   = 22
	minPageBytes = 1 << 10
	maxPageBytes = recordAlign << offsetBits // a longer key has a page to itself
	// maxTableBytes keeps a table well within the pages that a ref can name.
	maxTableBytes = maxPageBytes << (32 - offsetBits) / 4
	minSlots      = 32
	// keyPadding is how many bytes can be read past the end of a key.
	keyPadding = 8
)

// footprint returns the memory that the table needs, up to and including that for sorting it.
func (t *termTable) footprint() int { return t.pageBytes + 8*len(t.slots) + 2*sortItemBytes*t.count }

func (t *termTable) record(ref uint32) []byte {
	ref--
	return t.pages[ref>>offsetBits][ref%(1<<offsetBits)*recordAlign:]
}

func (t *termTable) entry(ref uint32) (number uint32, key []byte) {
	record := t.record(ref)
	header := binary.LittleEndian.Uint64(record)
	return uint32(header), record[recordHeader : recordHeader+header>>32]
}

// intern returns the number of a key and the table's copy of it. The caller has made room with reserve.
func (t *termTable) intern(hash uint32, key []byte) (number uint32, kept []byte) {
	for mask, i := uint32(len(t.slots)-1), hash; ; i++ {
		slot := &t.slots[i&mask]
		if *slot == 0 {
			*slot = uint64(hash)<<32 | uint64(t.add(key))
			return t.entry(uint32(*slot))
		}
		if uint32(*slot>>32) == hash {
			if number, known := t.entry(uint32(*slot)); bytes.Equal(known, key) {
				return number, known
			}
		}
	}
}

// warm reads what interning these hashes will read first. Its loads do not depend on each other, so their
// cache misses overlap. The result means nothing, but must be kept so that the loads are.
func (t *termTable) warm(hashes []uint32) (sum uint64) {
	mask := uint32(len(t.slots) - 1)
	for _, hash := range hashes {
		sum += t.slots[hash&mask]
	}
	for _, hash := range hashes {
		if slot := t.slots[hash&mask]; uint32(slot>>32) == hash && slot != 0 {
			sum += t.touch(uint32(slot))
		}
	}
	return sum
}

// warmItems is warm for the keys of items.
func (t *termTable) warmItems(items []sortItem) (sum uint64) {
	for _, item := range items {
		sum += t.touch(uint32(item[1]))
	}
	return sum
}

// touch reads from the one or two cache lines that a record starts in.
func (t *termTable) touch(ref uint32) uint64 {
	record := t.record(ref)
	return uint64(record[0]) + uint64(record[min(63, len(record)-1)])
}

// reserve makes room for n more keys.
func (t *termTable) reserve(n int) {
	size := max(len(t.slots), minSlots)
	for 8*(t.count+n) > 5*size {
		size *= 2
	}
	if size == len(t.slots) {
		return
	}
	slots, mask := allocate[uint64](size), uint64(size-1)
	for _, slot := range t.slots {
		if slot == 0 {
			continue
		}
		i := slot >> 32
		for slots[i&mask] != 0 {
			i++
		}
		slots[i&mask] = slot
	}
	t.slots = slots
}

func (t *termTable) add(key []byte) (ref uint32) {
	size, last := recordSize(key), len(t.pages)-1
	if last < 0 || len(t.pages[last])+size+keyPadding > cap(t.pages[last]) {
		capacity := max(min(max(t.pageBytes/8, minPageBytes), maxPageBytes), size+keyPadding)
		t.pages, t.pageBytes = append(t.pages, allocate[byte](capacity)[:0]), t.pageBytes+capacity
		last++
	}
	at := len(t.pages[last])
	t.pages[last] = t.pages[last][:at+size]
	record := t.pages[last][at:]
	binary.LittleEndian.PutUint64(record, uint64(len(key))<<32|uint64(t.count))
	copy(record[recordHeader:], key)
	t.count++
	return refTo(last, at)
}

func recordSize(key []byte) int {
	return (recordHeader + len(key) + recordAlign - 1) &^ (recordAlign - 1)
}

func refTo(page, offset int) uint32 { return uint32(page<<offsetBits|offset/recordAlign) + 1 }

// refs yields the ref of each key, by number.
func (t *termTable) refs(yield func(uint32) bool) {
	for n, page := range t.pages {
		for at := 0; at < len(page); {
			ref := refTo(n, at)
			if !yield(ref) {
				return
			}
			_, key := t.entry(ref)
			at += recordSize(key)
		}
	}
}
