package dict

import (
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
)

// IDs that are at most nearGap apart, on average, are decoded in order, each block once.
const nearGap = blockKeys / 2

// fetcher is the scratch memory of Fetch.
type fetcher struct {
	rows    []int32  // a row that holds an ID, by the ID's hash or its distance from the least
	present []uint64 // a bit for each of those distances
	fresh   []int32  // the rows to decode
	like    []int32  // for each row, one of those with its ID
	ahead   *lookAhead
}

// Fetch resets into and fills it with the keys of ids. Most rows that repeat an ID share a span.
func (r *Reader) Fetch(ids []batch.ID, into *termkey.Column) {
	into.Data, into.Spans = into.Data[:0], slices.Grow(into.Spans[:0], len(ids))[:len(ids)]
	for from := 0; from < len(ids); from += batch.Size {
		ids := ids[from:min(from+batch.Size, len(ids))]
		spans := into.Spans[from : from+len(ids)]
		least, greatest := ids[0], ids[0]
		for _, id := range ids {
			least, greatest = min(least, id), max(greatest, id)
		}
		if greatest-least < batch.ID(nearGap*len(ids)) {
			into.Data = r.fetchNear(into.Data, spans, ids, batch.Range{Lo: least, Hi: greatest + 1})
		} else {
			into.Data = r.fetchScattered(into.Data, spans, ids)
		}
	}
}

// fetchNear sorts IDs from a short range by marking them in a bitmap.
func (r *Reader) fetchNear(data []byte, spans []termkey.Span, ids []batch.ID, within batch.Range) []byte {
	size := int(within.Hi - within.Lo)
	rows, present := atLeast(&r.rows, size), atLeast(&r.present, size/64+1)
	clear(present)
	for row, id := range ids {
		at := id - within.Lo
		rows[at] = int32(row)
		present[at/64] |= 1 << (at % 64)
	}
	for n, word := range present {
		for ; word != 0; word &= word - 1 {
			at, start := 64*n+bits.TrailingZeros64(word), len(data)
			data = r.appendKey(data, within.Lo+batch.ID(at))
			spans[rows[at]] = termkey.Span{Start: start, End: len(data)}
		}
	}
	for row, id := range ids {
		spans[row] = spans[rows[id-within.Lo]]
	}
	return data
}

// fetchScattered finds repeats by hash, and decodes the other rows as they come.
func (r *Reader) fetchScattered(data []byte, spans []termkey.Span, ids []batch.ID) []byte {
	slotBits := bits.Len(uint(len(ids)))
	rows, like, fresh, n := atLeast(&r.rows, 1<<slotBits), atLeast(&r.like, len(ids)), atLeast(&r.fresh, len(ids)), 0
	for row, id := range ids {
		// What earlier calls left in rows is harmless, as a row is trusted only if it has this ID.
		seen := &rows[uint64(id)*0x9E3779B97F4A7C15>>(64-slotBits)]
		if int(*seen) >= row || ids[*seen] != id {
			*seen, fresh[n], n = int32(row), int32(row), n+1
		}
		like[row] = *seen
	}
	if data = r.decodeRows(data, spans, ids, fresh[:n]); n < len(ids) {
		for row, other := range like {
			spans[row] = spans[other]
		}
	}
	return data
}

func (r *Reader) appendKey(dst []byte, id batch.ID) []byte {
	switch {
	case id.IsInline():
		return id.AppendKey(dst)
	case id.Class() == batch.Stored && id != batch.Unbound:
		return append(dst, r.stored.Key(id)...)
	}
	return append(dst, r.Key(id)...)
}

// atLeast returns the first n elements of a buffer, which it replaces if that is too short.
func atLeast[T any](buffer *[]T, n int) []T {
	if len(*buffer) < n {
		*buffer = make([]T, max(n, 2*len(*buffer)))
	}
	return (*buffer)[:n]
}
