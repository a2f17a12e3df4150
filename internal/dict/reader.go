package dict

import (
	"encoding/binary"
	"math"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

// Reader is one worker's way into a query's terms. A key that it returns may be passed to its Find, Intern
// or Hold.
type Reader struct {
	terms  *Terms
	stored Cursor
	inline []byte

	free     []byte // what is left of the page that this reader fills
	place    uint64 // of free
	pageSize int

	searched batch.ID // where the last search of the dictionary ended

	interner
	fetcher
}

// NewReader returns a reader for one goroutine.
func (t *Terms) NewReader() *Reader { return &Reader{terms: t, stored: t.dict.Cursor()} }

// Key returns the key of an ID of any class, or the empty key for Unbound. It is valid until the reader's
// next call, and must not be changed.
func (r *Reader) Key(id batch.ID) []byte {
	switch {
	case id == batch.Unbound:
		return nil
	case id.Class() == batch.Stored:
		return r.stored.Key(id)
	case id.Class() == batch.Added:
		return r.terms.added.Key(id)
	case id.IsInline():
		r.inline = id.AppendKey(r.inline[:0])
		return r.inline
	}
	if x, ok := r.terms.HeldDouble(id); ok {
		value := xsd.Value{Tag: termkey.Double, Float: x}
		r.inline = value.Append(append(r.inline[:0], byte(termkey.Double)))
		return r.inline
	}
	return r.terms.keyAt(id.Payload())
}

// HeldDouble is [Terms.HeldDouble].
func (r *Reader) HeldDouble(id batch.ID) (x float64, ok bool) { return r.terms.HeldDouble(id) }

// Find returns the ID of a term that is inline, stored or added. No statement holds any other.
func (r *Reader) Find(key []byte) (batch.ID, bool) {
	if id, ok := batch.Inline(key); ok {
		return id, true
	}
	return r.lookup(key)
}

// lookup returns the ID of a term that is stored or added.
func (r *Reader) lookup(key []byte) (id batch.ID, found bool) {
	if id, found = r.terms.added.Lookup(key); found {
		return id, true
	}
	if r.searched, found = r.terms.dict.searchFrom(r.searched, key); found {
		id = r.searched
	}
	return id, found
}

// Hold returns an ID for a term that will only be read: inline, else a new Held ID that any of the query's
// readers can read. The empty key gives Unbound.
func (r *Reader) Hold(key []byte) batch.ID {
	if id, ok := batch.Inline(key); ok || len(key) == 0 {
		return id
	}
	return batch.Make(batch.Held, r.keep(key))
}

// HoldDouble is Hold for a computed xsd:double. It is spelled only if its key is read, which takes far longer than
// any arithmetic, and which most results of a BIND never are.
func (r *Reader) HoldDouble(x float64) batch.ID {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], math.Float64bits(x))
	return batch.Make(batch.Held, r.keep(word[:])|unspelled)
}

// keep copies a key into the query's pages and returns its place.
func (r *Reader) keep(key []byte) uint64 {
	if need := binary.MaxVarintLen32 + len(key); need > len(r.free) {
		r.pageSize = min(max(2*r.pageSize, minPageBytes), maxPageBytes)
		r.free, r.place = r.terms.addPage(max(r.pageSize, need))
	}
	place := r.place
	n := binary.PutUvarint(r.free, uint64(len(key)))
	n += copy(r.free[n:], key)
	r.free, r.place = r.free[n:], place+uint64(n)
	return place
}
