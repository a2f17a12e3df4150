package dict

import (
	"bytes"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
)

const (
	shardBits = 5
	minSlots  = 4
	slotBytes = 24
	// From slabSlots on, a shard is a slab, which spares the page faults of fresh memory.
	slabSlots = 1 << 10

	recentKeys  = 1024
	recentAfter = 64
)

// interned is a key that has been given its ID. Stored keys are kept too, so that each is searched for once.
type interned struct {
	hash  uint64
	place uint64
	id    batch.ID // Unbound in an empty slot
}

func (t *Terms) holds(slot *interned, hash uint64, key []byte) bool {
	return slot.hash == hash && slot.id != batch.Unbound && bytes.Equal(t.keyAt(slot.place), key)
}

// hashOf is such that an entry of the other class never has the key's hash.
func hashOf(key []byte, class batch.Class) uint64 { return xxh3.Hash(key) + uint64(class) }

// interner is a reader's memory for interning.
type interner struct {
	recent  *[recentKeys]interned // by hash; nil until enough keys were interned to pay for it
	interns int

	waiting *[1 << shardBits][]waitingKey // by shard
	warmth  uint64
}

type waitingKey struct {
	hash uint64
	row  int
}

// Intern returns the one ID of a term: inline, else stored or added, else Computed. The empty key gives Unbound.
func (r *Reader) Intern(key []byte) batch.ID { return r.InternAs(batch.Computed, key) }

// InternAs is Intern if the class is Computed. If it is Held, this is [Reader.Hold], but all calls of a query give the same ID for
// the same term. That needs no search of the dictionary.
func (r *Reader) InternAs(class batch.Class, key []byte) batch.ID {
	if id, ok := batch.Inline(key); ok || len(key) == 0 {
		return id
	}
	hash := hashOf(key, class)
	if id := r.recall(hash, key); id != batch.Unbound {
		return id
	}
	s := r.terms.lockShard(hash)
	defer s.mu.Unlock() // what follows may abort
	s.reserve(r.terms, 1)
	return r.enter(s, class, hash, key)
}

// InternAll is [Reader.InternAs] for each of some keys. It takes each shard's lock once, and overlaps the cache misses.
// It leaves the IDs of empty keys as they are.
func (r *Reader) InternAll(class batch.Class, keys *termkey.Column, ids []batch.ID) {
	if r.waiting == nil {
		r.waiting = new([1 << shardBits][]waitingKey)
	}
	for i := range r.waiting {
		r.waiting[i] = r.waiting[i][:0]
	}
	for row := range keys.Spans {
		key := keys.At(row)
		if len(key) == 0 {
			continue
		}
		id, inline := batch.Inline(key)
		if !inline {
			hash := hashOf(key, class)
			if id = r.recall(hash, key); id == batch.Unbound {
				waiting := &r.waiting[shardOf(hash)]
				*waiting = append(*waiting, waitingKey{hash, row})
			}
		}
		ids[row] = id
	}
	for _, waiting := range r.waiting {
		if len(waiting) > 0 {
			r.enterAll(class, waiting, keys, ids)
		}
	}
}

func (r *Reader) enterAll(class batch.Class, waiting []waitingKey, keys *termkey.Column, ids []batch.ID) {
	s := r.terms.lockShard(waiting[0].hash)
	defer s.mu.Unlock()
	s.reserve(r.terms, len(waiting))
	// The sum means nothing, but must be kept so that the loads are.
	sum, mask := r.warmth, uint64(len(s.slots)-1)
	for _, w := range waiting {
		sum += s.slots[w.hash&mask].hash + s.slots[(w.hash+2)&mask].hash
	}
	r.warmth = sum
	for _, w := range waiting {
		ids[w.row] = r.enter(s, class, w.hash, keys.At(w.row))
	}
}

// recall returns the ID of a key that this reader has lately interned, or else Unbound.
func (r *Reader) recall(hash uint64, key []byte) batch.ID {
	if r.recent == nil {
		if r.interns++; r.interns == recentAfter {
			r.recent = new([recentKeys]interned)
		}
	} else if slot := &r.recent[hash%recentKeys]; r.terms.holds(slot, hash, key) {
		return slot.id
	}
	return batch.Unbound
}

// enter returns a key's ID from a shard that is locked and has room.
func (r *Reader) enter(s *shard, class batch.Class, hash uint64, key []byte) batch.ID {
	slot := s.slotOf(r.terms, hash, key)
	if slot.id == batch.Unbound {
		place := r.keep(key)
		id := batch.Make(class, place)
		if class == batch.Computed {
			if stored, ok := r.lookup(key); ok {
				id = stored
			}
		}
		*slot = interned{hash, place, id}
		s.count++
	}
	if r.recent != nil {
		r.recent[hash%recentKeys] = *slot
	}
	return slot.id
}

// shard is an open-addressing table of the interned keys whose hashes start alike.
type shard struct {
	mu     sync.Mutex
	slots  []interned
	isSlab bool
	// inMemory is the bytes that the slots count for in [Terms.inMemory].
	inMemory int
	count    int
}

func shardOf(hash uint64) uint64 { return hash >> (64 - shardBits) }

func (t *Terms) lockShard(hash uint64) *shard {
	home := &t.shards[shardOf(hash)]
	if home.Load() == nil {
		home.CompareAndSwap(nil, new(shard))
	}
	s := home.Load()
	s.mu.Lock()
	return s
}

// slotOf returns the slot that has a key, or else the empty one where it belongs.
func (s *shard) slotOf(t *Terms, hash uint64, key []byte) *interned {
	for mask, i := uint64(len(s.slots)-1), hash; ; i++ {
		if slot := &s.slots[i&mask]; slot.id == batch.Unbound || t.holds(slot, hash, key) {
			return slot
		}
	}
}

// reserve makes room for more keys.
func (s *shard) reserve(t *Terms, more int) {
	size := max(len(s.slots), minSlots)
	for 4*(s.count+more) > 3*size {
		size *= 2
	}
	if size == len(s.slots) {
		return
	}
	var slots []interned
	inMemory, isSlab := size*slotBytes, true
	switch {
	case size >= slabSlots && t.budget != nil && t.affords(inMemory):
		slots = batch.Alloc[interned](t.budget, size)
		clear(slots)
		t.inMemory.Add(int64(inMemory))
	case t.charge(inMemory):
		slots, isSlab = make([]interned, size), false
	default:
		slots, inMemory = batch.AllocOnDisk[interned](t.budget, size), 0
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
	if t.inMemory.Add(-int64(s.inMemory)); s.isSlab {
		batch.Free(t.budget, s.slots)
	} else {
		t.budget.Release(s.inMemory)
	}
	s.slots, s.inMemory, s.isSlab = slots, inMemory, isSlab
}
