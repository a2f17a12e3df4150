package dict

import (
	"encoding/binary"
	"math"

	"github.com/zeebo/xxh3"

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

	recent  *[recentKeys]interned // by hash; nil until enough keys were interned to pay for it
	interns int

	fetcher
}

const (
	recentKeys  = 1024
	recentAfter = 64
)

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
	return r.terms.lookup(key)
}

// Intern returns the one ID of a term: inline, else stored or added, else Computed. The empty key gives Unbound.
func (r *Reader) Intern(key []byte) batch.ID { return r.intern(key, batch.Computed) }

// HoldOnce is Hold, but all calls of a query give the same ID for the same term. Unlike Intern it does not search the dictionary.
func (r *Reader) HoldOnce(key []byte) batch.ID { return r.intern(key, batch.Held) }

func (r *Reader) intern(key []byte, class batch.Class) batch.ID {
	if id, ok := batch.Inline(key); ok || len(key) == 0 {
		return id
	}
	hash := xxh3.Hash(key) + uint64(class) // An entry of the other class never has the key's hash.
	if r.recent == nil {
		if r.interns++; r.interns == recentAfter {
			r.recent = new([recentKeys]interned)
		}
		return r.internShared(hash, key, class).id
	}
	slot := &r.recent[hash%recentKeys]
	if !r.terms.holds(slot, hash, key) {
		*slot = r.internShared(hash, key, class)
	}
	return slot.id
}

func (r *Reader) internShared(hash uint64, key []byte, class batch.Class) interned {
	return r.terms.intern(hash, key, func() interned {
		place := r.keep(key)
		if class == batch.Computed {
			if id, stored := r.terms.lookup(key); stored {
				return interned{hash, place, id}
			}
		}
		return interned{hash, place, batch.Make(class, place)}
	})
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
