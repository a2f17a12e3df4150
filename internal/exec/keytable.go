package exec

import (
	"math/bits"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

const (
	// windowSparsity is the most entries that a direct window may have for each key.
	windowSparsity = 48
	// More than cachedSlots slots are asked of memory warmRows at a time.
	cachedSlots = 1 << 16
	warmRows    = 128
)

// keyTable numbers distinct tuples of IDs in the order in which it first sees them. It serves grouping,
// DISTINCT, paths and hash joins.
//
// Single IDs get two shortcuts. While they arrive in ascending order no index is kept at all. After that,
// those in a dense window are looked up in a plain array, and only the rest are hashed: the dictionary is
// sorted, so the things of one kind tend to have neighbouring IDs. Pairs have one too: see [pairRuns].
type keyTable struct {
	keys *table // row n is the key numbered n

	indexed bool
	// runs numbers pairs while it is not indexed.
	runs pairRuns
	// window[id-base] is a key's number plus one, or 0.
	window []int32
	base   batch.ID
	// A slot is the high half of a key's hash and its number plus one, or 0. Probing is linear, from a
	// place that the hash's first bits give, so the slots are copied in order when they grow.
	slots  []uint64
	hashed int
	// expected is how many were hashed before the last reset, which is likely to happen again.
	expected int
}

// newKeyTable returns a table of keys with the given variables.
func newKeyTable(r *run, vars []Var) *keyTable { return &keyTable{keys: newTable(r, vars)} }

// keyBytes returns about what a table takes for each key of so many columns, when it has just grown.
func keyBytes(columns int) int { return 32 + 16*columns }

func (t *keyTable) len() int { return t.keys.rows }

func (t *keyTable) reset() {
	t.expected, t.hashed, t.indexed = t.hashed, 0, false
	t.keys.setRows(0)
}

func (t *keyTable) free() {
	r := t.keys.run
	t.keys.free()
	free(r, t.window)
	free(r, t.slots)
	t.runs.free(r)
	*t = keyTable{keys: t.keys}
}

// insert sets each row's number, giving new keys the next ones. There are len(numbers) rows.
func (t *keyTable) insert(cols [][]batch.ID, numbers []int32) {
	known := t.len()
	switch {
	case len(cols) == 0:
		clear(numbers)
		t.keys.rows = 1
		return
	case len(cols) == 1 && !t.indexed && t.continuesAscending(cols[0]):
		t.keys.setRows(known + len(numbers) + 1)
		t.keys.setRows(numberAscending(t.keys.cols[0], known, cols[0], numbers))
		return
	case len(cols) == 2 && !t.indexed && t.runs.insert(t.keys, cols, numbers):
		return
	case !t.indexed || 2*(t.hashed+len(numbers)) > len(t.slots):
		t.reindex(cols[0])
	}
	t.keys.setRows(known + len(numbers))
	if len(cols) == 1 {
		for from := 0; from < len(numbers); from += warmRows {
			ids := cols[0][from:min(from+warmRows, len(numbers))]
			t.warmSingles(ids, numbers[from:])
			known = t.insertSingles(ids, numbers[from:], known)
		}
	} else {
		known = t.insertTuples(cols, numbers, known)
	}
	t.keys.setRows(known)
}

// insertAll is insert for the rows of a table of any size.
func (t *keyTable) insertAll(keys *table, numbers []int32) {
	cols := make([][]batch.ID, len(keys.cols))
	for from := 0; from < keys.rows; from += batch.Size {
		to := min(from+batch.Size, keys.rows)
		if from > 0 {
			keys.pause()
		}
		for c, col := range keys.cols {
			cols[c] = col[from:to]
		}
		t.insert(cols, numbers[from:to])
	}
}

func (t *keyTable) continuesAscending(ids []batch.ID) bool {
	sorted, _ := simd.Order(ids)
	return sorted && (t.len() == 0 || t.keys.cols[0][t.len()-1] <= ids[0])
}

// numberAscending appends the distinct ids to keys[:known], and returns how many keys there are then.
func numberAscending(keys []batch.ID, known int, ids []batch.ID, numbers []int32) int {
	last, previous := known-1, batch.MaxID
	if known > 0 {
		previous = keys[last]
	}
	numbers = numbers[:len(ids)]
	if _, repeats := simd.Order(ids); !repeats {
		last += simd.One(ids[0] != previous)
		countFrom(numbers, last)
		return last + copy(keys[last:], ids)
	}
	for i, id := range ids {
		last += simd.One(id != previous)
		keys[last], numbers[i], previous = id, int32(last), id
	}
	return last + 1
}

func mix(hash uint64, id batch.ID) uint64 {
	high, low := bits.Mul64(hash^uint64(id), 0x9E3779B97F4A7C15)
	return (high ^ low) * 0xD6E8FEB86659FD93
}

// home returns the slot at which the search for a hash starts.
func (t *keyTable) home(hash uint64) int {
	return int(hash >> 32 * uint64(len(t.slots)) >> 32)
}

func slotFor(hash uint64, number int) uint64 { return hash>>32<<32 | uint64(number+1) }

// hashRows fills hashes with those of the rows from one on.
func hashRows(hashes []uint64, cols [][]batch.ID, from int) []uint64 {
	first := cols[0][from:][:len(hashes)]
	if len(cols) == 1 {
		for i, id := range first {
			hashes[i] = mix(0, id)
		}
		return hashes
	}
	for i, id := range first {
		hashes[i] = uint64(id) * 0xD6E8FEB86659FD93 // the next column mixes it
	}
	for _, col := range cols[1:] {
		for i, id := range col[from:][:len(hashes)] {
			hashes[i] = mix(hashes[i], id)
		}
	}
	return hashes
}

// search returns the number of a row's key, or -1 and the empty slot where it belongs.
func (t *keyTable) search(hash uint64, cols [][]batch.ID, row int) (number int32, empty int) {
	mask := len(t.slots) - 1
probing:
	for at := t.home(hash); ; at = (at + 1) & mask {
		slot := t.slots[at]
		if slot == 0 {
			return -1, at
		}
		if (slot^hash)>>32 != 0 {
			continue
		}
		number := int32(slot) - 1
		for c, col := range cols {
			if t.keys.cols[c][number] != col[row] {
				continue probing
			}
		}
		return number, 0
	}
}

func (t *keyTable) insertSingles(ids []batch.ID, numbers []int32, known int) int {
	keys, window, base := t.keys.cols[0], t.window, t.base
	slots, mask := t.slots, len(t.slots)-1
	numbers = numbers[:len(ids)]
	for i, id := range ids {
		if offset := uint64(id - base); offset < uint64(len(window)) {
			entry := window[offset]
			fresh := simd.One(entry == 0)
			keys[known] = id
			known += fresh
			entry |= int32(known) & -int32(fresh)
			window[offset], numbers[i] = entry, entry-1
			continue
		}
		hash := mix(0, id)
		at := t.home(hash)
		for slots[at] != 0 && ((slots[at]^hash)>>32 != 0 || keys[int32(slots[at])-1] != id) {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			slots[at], keys[known] = slotFor(hash, known), id
			known++
			t.hashed++
		}
		numbers[i] = int32(slots[at]) - 1
	}
	return known
}

func (t *keyTable) insertTuples(cols [][]batch.ID, numbers []int32, known int) int {
	var buffer [warmRows]uint64
	for from := 0; from < len(numbers); from += warmRows {
		hashes := hashRows(buffer[:min(warmRows, len(numbers)-from)], cols, from)
		t.warm(hashes, numbers[from:])
		if len(cols) == 2 {
			known = t.insertPairs(hashes, cols[0][from:], cols[1][from:], numbers[from:], known)
			continue
		}
		for i, hash := range hashes {
			number, empty := t.search(hash, cols, from+i)
			if number < 0 {
				for c, col := range cols {
					t.keys.cols[c][known] = col[from+i]
				}
				t.slots[empty], number = slotFor(hash, known), int32(known)
				known++
			}
			numbers[from+i] = number
		}
	}
	t.hashed = known
	return known
}

// insertPairs is the loop of insertTuples for the commonest width, with the columns in registers.
func (t *keyTable) insertPairs(hashes []uint64, xs, ys []batch.ID, numbers []int32, known int) int {
	slots, mask, firsts, seconds := t.slots, len(t.slots)-1, t.keys.cols[0], t.keys.cols[1]
	xs, ys, numbers, seconds = xs[:len(hashes)], ys[:len(hashes)], numbers[:len(hashes)], seconds[:len(firsts)]
	for i, hash := range hashes {
		for at := t.home(hash); ; at = (at + 1) & mask {
			slot := slots[at]
			if slot == 0 {
				slots[at], firsts[known], seconds[known], numbers[i] = slotFor(hash, known), xs[i], ys[i], int32(known)
				known++
				break
			}
			if number := int32(slot) - 1; (slot^hash)>>32 == 0 && (firsts[number]^xs[i])|(seconds[number]^ys[i]) == 0 {
				numbers[i] = number
				break
			}
		}
	}
	return known
}

// warm loads the first slot of each hash. These loads wait for no branch, so their cache misses overlap.
// What it writes to scratch means nothing, and only keeps the loads from being compiled away.
func (t *keyTable) warm(hashes []uint64, scratch []int32) {
	if len(t.slots) > cachedSlots {
		for i, hash := range hashes {
			scratch[i] = int32(t.slots[t.home(hash)])
		}
	}
}

// warmSingles is warm for single IDs, which may be in the window.
func (t *keyTable) warmSingles(ids []batch.ID, scratch []int32) {
	if window, base := t.window, t.base; len(window) > 2*cachedSlots {
		for i, id := range ids {
			scratch[i] = window[min(uint64(id-base), uint64(len(window)-1))]
		}
	}
	if t.hashed > cachedSlots/2 {
		for i, id := range ids {
			scratch[i] = int32(t.slots[t.home(mix(0, id))])
		}
	}
}

// seal readies the table for find.
func (t *keyTable) seal() {
	if !t.indexed && len(t.keys.cols) > 0 {
		t.reindex(nil)
	}
}

// find sets each row's number, or absent. Many workers may call it at once.
func (t *keyTable) find(cols [][]batch.ID, numbers []int32, absent int32) {
	var buffer [warmRows]uint64
	for from := 0; from < len(numbers); from += warmRows {
		hashes := hashRows(buffer[:min(warmRows, len(numbers)-from)], cols, from)
		t.warm(hashes, numbers[from:])
		for i, hash := range hashes {
			var number int32
			if offset := uint64(cols[0][from+i] - t.base); offset < uint64(len(t.window)) {
				number = t.window[offset] - 1
			} else {
				number, _ = t.search(hash, cols, from+i)
			}
			numbers[from+i] = number + (absent+1)&(number>>31)
		}
	}
}

// slotsFor returns how many slots to make for so many keys: a power of two, with room to grow.
func slotsFor(keys int) int { return 1 << bits.Len(uint(max(keys*5/2, 15))) }

// grow moves the slots to more of them.
func (t *keyTable) grow(keys int) {
	old := t.slots
	t.slots = zeros[uint64](t.keys.run, slotsFor(keys))
	for from, to := range batch.Stretches(len(old), t.keys.pause) {
		for _, slot := range old[from:to] {
			if slot != 0 {
				t.place(slot)
			}
		}
	}
	free(t.keys.run, old)
}

func (t *keyTable) place(slot uint64) {
	at := t.home(slot)
	for t.slots[at] != 0 {
		at = (at + 1) & (len(t.slots) - 1)
	}
	t.slots[at] = slot
}

// reindex builds the window and the slots afresh, with room for the rows whose first column is coming.
func (t *keyTable) reindex(coming []batch.ID) {
	r, known := t.keys.run, t.len()
	allHashed := t.indexed && t.hashed == known
	t.indexed, t.hashed, t.window = true, known, t.window[:0]
	if len(t.keys.cols) == 1 {
		t.placeWindow(coming)
	}
	if allHashed && len(t.window) == 0 {
		t.grow(known + len(coming))
		return
	}
	// Room for a share of all keys, hashed or not, keeps rebuilding rare when the window takes most.
	wipe(r, fit(r, &t.slots, slotsFor(max(t.hashed+len(coming), known/10, t.expected*3/4))))
	var buffer [warmRows]uint64
	for from := 0; from < known && t.hashed > 0; from += warmRows {
		if from%(256*warmRows) == 255*warmRows {
			r.pause()
		}
		for i, hash := range hashRows(buffer[:min(warmRows, known-from)], t.keys.cols, from) {
			if uint64(t.keys.cols[0][from+i]-t.base) >= uint64(len(t.window)) {
				t.place(slotFor(hash, from+i))
			}
		}
	}
}

// placeWindow lays the window over the keys of the commonest class, if they are dense enough, and enters them.
func (t *keyTable) placeWindow(coming []batch.ID) {
	keys := t.keys.cols[0]
	sample := [][]batch.ID{keys, coming}[simd.One(len(coming) > len(keys))]
	class := sample[len(sample)/2].Class()
	ofClass := batch.Range{Lo: max(batch.Make(class, 0), 1), Hi: batch.Make(class+1, 0)}
	lowest, highest := batch.MaxID, batch.Unbound
	for _, ids := range [][]batch.ID{keys, coming} {
		if len(ids) == 0 {
			continue
		}
		lo, hi := bounds(t.keys.run, ids)
		if !ofClass.Contains(lo) || !ofClass.Contains(hi) {
			lo, hi = batch.MaxID, batch.Unbound
			for _, id := range ids {
				if ofClass.Contains(id) {
					lo, hi = min(lo, id), max(hi, id)
				}
			}
		}
		lowest, highest = min(lowest, lo), max(highest, hi)
	}
	if lowest > highest || uint64(highest-lowest) > windowSparsity*uint64(len(keys)+len(coming)) {
		return
	}
	// Keys that come from a scan drift upwards.
	margin := (highest - lowest) / 8 * batch.ID(simd.One(coming != nil))
	t.base = lowest - min(margin, lowest)
	window := wipe(t.keys.run, fit(t.keys.run, &t.window, int(highest+6*margin-t.base)+1))
	for from, to := range batch.Stretches(len(keys), t.keys.pause) {
		for number := from; number < to; number++ {
			if offset := uint64(keys[number] - t.base); offset < uint64(len(window)) {
				window[offset] = int32(number + 1)
				t.hashed--
			}
		}
	}
}
