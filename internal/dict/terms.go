package dict

import (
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
	offsetBits   = 16
	minPageBytes = 256
	maxPageBytes = 1 << offsetBits // a longer key has a page to itself
	// Pages go to files that double in size between these.
	minExtent, maxExtent = 1 << 20, 1 << 28
)

// NewTerms returns a query's terms: those of a dictionary, and those added since. The budget may be nil.
func NewTerms(d *Dict, added Added, budget *batch.Budget) *Terms {
	return &Terms{dict: d, added: added, budget: budget}
}

// Added returns the IDs of the snapshot's terms that are not in the dictionary. They are in no order.
func (t *Terms) Added() batch.Range { return t.added.Range() }

// Dict returns the dictionary of stored terms.
func (t *Terms) Dict() *Dict { return t.dict }

func (t *Terms) affords(n int) bool { return t.budget.Affords(int(t.inMemory.Load()) + n) }

// charge takes n bytes of memory, unless they had better be on disk, and reports whether it did.
func (t *Terms) charge(n int) bool {
	if !t.affords(n) || !t.budget.ChargePageable(n) {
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

// recordAt returns the rest of a page from a place.
func (t *Terms) recordAt(place uint64) []byte {
	return (*t.pages.Load())[place>>offsetBits][place%maxPageBytes:]
}

// keyAt returns the key at a place, where its length comes first as a uvarint.
func (t *Terms) keyAt(place uint64) []byte {
	record := t.recordAt(place)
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
