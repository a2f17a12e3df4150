package dict

import (
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
)

const (
	// IDs that are at most this far apart, on average, are decoded in order, each block once.
	nearGap = blockKeys / 2
	// warmRows is how many scattered keys are asked of memory together.
	warmRows  = 32
	lineBytes = 64
)

// fetcher is the scratch memory of Fetch.
type fetcher struct {
	rows    []int32  // a row that holds an ID, by the ID's hash or its distance from the least
	present []uint64 // a bit for each of those distances
	fresh   []int32  // the rows to decode
	warmth  byte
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

// fetchScattered finds repeats by hash, and overlaps the cache misses of the other rows.
func (r *Reader) fetchScattered(data []byte, spans []termkey.Span, ids []batch.ID) []byte {
	slotBits := bits.Len(uint(len(ids)))
	rows, fresh := atLeast(&r.rows, 1<<slotBits), r.fresh[:0]
	for row, id := range ids {
		// What earlier calls left in rows is harmless, as a row is trusted only if it has this ID.
		seen := &rows[uint64(id)*0x9E3779B97F4A7C15>>(64-slotBits)]
		if int(*seen) >= row || ids[*seen] != id {
			*seen, fresh = int32(row), append(fresh, int32(row))
		}
		spans[row].Start = int(*seen) // for now, a row with the same ID, no later than this one
	}
	r.fresh = fresh

	next := 0 // the rows before it have their spans
	for group := range slices.Chunk(fresh, warmRows) {
		r.warmth += r.terms.dict.warm(ids, group)
		for _, row := range group {
			for ; next < int(row); next++ {
				spans[next] = spans[spans[next].Start]
			}
			start := len(data)
			data = r.appendKey(data, ids[row])
			spans[row], next = termkey.Span{Start: start, End: len(data)}, next+1
		}
	}
	for ; next < len(ids); next++ {
		spans[next] = spans[spans[next].Start]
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

// warm reads the directory entries of the IDs in some rows, then the starts of their blocks, and then the way through those that are long. The loads of
// each step do not depend on each other, so their cache misses overlap. The result means nothing, but must
// be kept so that the loads are.
func (d *Dict) warm(ids []batch.ID, rows []int32) (sum byte) {
	var files [warmRows]*file
	var entries, blocks [warmRows][]byte
	var places [warmRows]int
	stored, n, last := batch.Range{Lo: 1, Hi: d.end()}, 0, batch.MaxID
	for _, row := range rows {
		if id := ids[row]; stored.Contains(id) && id/blockKeys != last/blockKeys {
			f := d.fileOf(id)
			files[n], entries[n], places[n] = f, f.directoryEntry(f.blockOf(id)), int((id-f.Lo)%blockKeys)
			n, last = n+1, id
		}
	}
	for _, entry := range entries[:n] {
		sum += entry[0]
	}
	for i, f := range files[:n] {
		blocks[i] = f.blockAt(entries[i])
	}
	for _, block := range blocks[:n] {
		if last := len(block) - 1; last >= 0 {
			sum += block[0] + block[min(64, last)] + block[min(128, last)]
		}
	}
	var parts [blockKeys]part
	for i, data := range blocks[:n] {
		var b block
		if len(data) <= 8*lineBytes {
			continue
		}
		if _, ok := b.parse(data); ok {
			sum += b.warm(&parts, places[i])
		}
	}
	return sum
}

// warm reads the first lines of each part of key i.
func (b *block) warm(room *[blockKeys]part, i int) (sum byte) {
	const mostLines = 8
	for _, part := range b.partsOf(room, 0, i, 0) {
		end := min(part.at+min(part.stored, part.wanted, mostLines*lineBytes), len(b.suffixes))
		for at := part.at; at < end; at += lineBytes {
			sum += b.suffixes[at]
		}
	}
	return sum
}

// atLeast returns the first n elements of a buffer, which it replaces if that is too short.
func atLeast[T any](buffer *[]T, n int) []T {
	if len(*buffer) < n {
		*buffer = make([]T, max(n, 2*len(*buffer)))
	}
	return (*buffer)[:n]
}
