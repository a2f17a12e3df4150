package dict

import (
	"bytes"
	"encoding/binary"
	"math"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
)

// Terms is one query's terms: the dictionary, and what the query brings or computes. It is safe for
// concurrent use. What it takes from the budget stays taken until that is closed, and goes to temporary
// files once memory is short.
//
// The query's own keys lie in append-only pages, each filled by one reader without a lock. The payload of
// a Computed or Held ID is its key's place there: a page number above an offset.
type Terms struct {
	dict   *Dict
	added  Added
	budget *batch.Budget

	inMemory atomic.Int64 // the bytes of pages and slots that are not in files

	pagesMu sync.Mutex
	onDisk  []byte // what is left of the last file of pages
	extent  int    // its size
	pages   atomic.Pointer[[][]byte]
	shards  [1 << shardBits]atomic.Pointer[shard]
}

const (
	shardBits    = 5
	offsetBits   = 16
	minPageBytes = 256
	maxPageBytes = 1 << offsetBits // a longer key has a page to itself
	minSlots     = 4
	slotBytes    = 24
	// Pages go to files that double in size between these.
	minExtent, maxExtent = 1 << 20, 1 << 28
)

// NewTerms returns a query's terms: those of a dictionary, and those added since. The budget may be nil.
func NewTerms(d *Dict, added Added, budget *batch.Budget) *Terms {
	return &Terms{dict: d, added: added, budget: budget}
}

// Added returns the IDs of the snapshot's terms that are not in the dictionary. They are in no order.
func (t *Terms) Added() batch.Range { return t.added.Range() }

// lookup returns the ID of a term that is stored or added.
func (t *Terms) lookup(key []byte) (batch.ID, bool) {
	if id, ok := t.added.Lookup(key); ok {
		return id, true
	}
	return t.dict.Lookup(key)
}

// Dict returns the dictionary of stored terms.
func (t *Terms) Dict() *Dict { return t.dict }

// charge takes n bytes of memory, unless they had better be on disk, and reports whether it did.
func (t *Terms) charge(n int) bool {
	if !t.budget.Affords(int(t.inMemory.Load())+n) || !t.budget.ChargePageable(n) {
		return false
	}
	t.inMemory.Add(int64(n))
	return true
}

// addPage returns a new page and the place of its first byte.
func (t *Terms) addPage(size int) (page []byte, place uint64) {
	t.pagesMu.Lock()
	defer t.pagesMu.Unlock()
	if t.charge(size) {
		page = make([]byte, size)
	} else {
		if size > len(t.onDisk) {
			t.extent = min(max(2*t.extent, minExtent), maxExtent)
			t.onDisk = batch.AllocOnDisk[byte](t.budget, max(t.extent, size))
		}
		page, t.onDisk = t.onDisk[:size:size], t.onDisk[size:]
	}
	var pages [][]byte
	if known := t.pages.Load(); known != nil {
		pages = *known
	}
	pages = append(pages, page)
	t.pages.Store(&pages)
	return page, uint64(len(pages)-1) << offsetBits
}

// keyAt returns the key at a place, where its length comes first as a uvarint.
func (t *Terms) keyAt(place uint64) []byte {
	record := (*t.pages.Load())[place>>offsetBits][place%maxPageBytes:]
	length, n := binary.Uvarint(record)
	end := n + int(length)
	return record[n:end:end]
}

// unspelled marks the place of a double's bits.
const unspelled = 1 << 55

// HeldDouble returns the value of an ID, if it is from [Reader.HoldDouble].
func (t *Terms) HeldDouble(id batch.ID) (x float64, ok bool) {
	if id.Class() != batch.Held || id&unspelled == 0 {
		return 0, false
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(t.keyAt(id.Payload() &^ unspelled))), true
}

// interned is a key that has been given its ID. Stored keys are kept too, so that each is searched for once.
type interned struct {
	hash  uint64
	place uint64
	id    batch.ID // Unbound in an empty slot
}

func (t *Terms) holds(slot *interned, hash uint64, key []byte) bool {
	return slot.hash == hash && slot.id != batch.Unbound && bytes.Equal(t.keyAt(slot.place), key)
}

// shard is an open-addressing table of the interned keys whose hashes start alike.
type shard struct {
	mu     sync.Mutex
	slots  []interned
	onDisk bool
	count  int
}

// intern returns the entry for a key, calling add for a key's first.
func (t *Terms) intern(hash uint64, key []byte, add func() interned) interned {
	home := &t.shards[hash>>(64-shardBits)]
	if home.Load() == nil {
		home.CompareAndSwap(nil, new(shard))
	}
	s := home.Load()
	s.mu.Lock()
	defer s.mu.Unlock() // add and grow may abort
	if 4*s.count >= 3*len(s.slots) {
		s.grow(t)
	}
	for mask, i := uint64(len(s.slots)-1), hash; ; i++ {
		slot := &s.slots[i&mask]
		if slot.id == batch.Unbound {
			*slot = add()
			s.count++
			return *slot
		}
		if t.holds(slot, hash, key) {
			return *slot
		}
	}
}

func (s *shard) grow(t *Terms) {
	size := max(2*len(s.slots), minSlots)
	var slots []interned
	onDisk := !t.charge(size * slotBytes)
	if onDisk {
		slots = batch.AllocOnDisk[interned](t.budget, size)
	} else {
		slots = make([]interned, size)
	}
	mask := uint64(size - 1)
	for _, slot := range s.slots {
		if slot.id == batch.Unbound {
			continue
		}
		i := slot.hash
		for slots[i&mask].id != batch.Unbound {
			i++
		}
		slots[i&mask] = slot
	}
	if s.onDisk {
		batch.Free(t.budget, s.slots)
	} else {
		t.budget.Release(len(s.slots) * slotBytes)
		t.inMemory.Add(-int64(len(s.slots) * slotBytes))
	}
	s.slots, s.onDisk = slots, onDisk
}
