package dict

import (
	"math/bits"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/internal/termkey"
)

// The way to a key has up to three cache misses, each of which tells where the next is: its block's directory entry, the
// block's lengths, and the suffixes. So while one key is decoded, the processor is asked for those of later keys.
const (
	// stageRows is how many keys each of those stages is ahead of the next.
	stageRows = 4
	// Of a block, and of a suffix further on in it, only the first bytes are asked for.
	blockStartBytes, suffixStartBytes = 256, 512
)

// lookAhead is a ring of the keys that are on their way.
type lookAhead [4 * stageRows]comingKey

type comingKey struct {
	// file is nil for a key that is left to the cursor: one that is not stored, or follows another of its block.
	file   *file
	id     batch.ID
	bytes  []byte // the directory entry, and then the block
	block  block
	parts  uint
	starts suffixStarts
}

// decodeRows appends the keys of some rows to data, and sets their spans.
func (r *Reader) decodeRows(data []byte, spans []termkey.Span, ids []batch.ID, rows []int32) []byte {
	if len(rows) < len(r.ahead) {
		for _, row := range rows {
			start := len(data)
			data = r.appendKey(data, ids[row])
			spans[row] = termkey.Span{Start: start, End: len(data)}
		}
		return data
	}
	if r.ahead == nil {
		r.ahead = new(lookAhead)
	}
	d, ring := r.terms.dict, r.ahead
	for i := range ring {
		ring[i].file = nil
	}
	stored, previous := batch.Range{Lo: 1, Hi: d.end()}, batch.Range{}
	at := func(step, stage int) *comingKey { return &ring[uint(step-stage*stageRows)%uint(len(ring))] }
	for step := range len(rows) + 3*stageRows {
		k := at(step, 0)
		if k.file = nil; step < len(rows) {
			if k.id = ids[rows[step]]; stored.Contains(k.id) && !previous.Contains(k.id) {
				previous = k.locate(d)
			} else if k.id.IsLocal() {
				simd.PrefetchBytes(r.terms.recordAt(k.id.Payload() &^ unspelled)[:1])
			}
		}
		if k := at(step, 1); k.file != nil {
			k.bytes = k.file.blockAt(k.bytes)
			simd.PrefetchBytes(k.bytes[:min(len(k.bytes), blockStartBytes)])
		}
		if k := at(step, 2); k.file != nil {
			k.open()
		}
		if k, start := at(step, 3), len(data); step >= 3*stageRows {
			if k.file == nil {
				data = r.appendKey(data, k.id)
			} else if data = k.block.addParts(data, start, k.parts, &k.starts); data == nil {
				k.file.malformed(k.file.blockOf(k.id))
			}
			spans[rows[step-3*stageRows]] = termkey.Span{Start: start, End: len(data)}
		}
	}
	return data
}

// locate returns the IDs of the key's block.
func (k *comingKey) locate(d *Dict) batch.Range {
	k.file = d.fileOf(k.id)
	n := k.file.blockOf(k.id)
	k.bytes = k.file.directoryEntry(n)
	simd.PrefetchBytes(k.bytes)
	return k.file.blockRange(n)
}

func (k *comingKey) open() {
	b := &k.block
	k.file.parseBlock(k.file.blockOf(k.id), k.bytes, b)
	if k.parts = b.partsOf(int((k.id-k.file.Lo)%blockKeys), &k.starts); len(k.bytes) <= blockStartBytes {
		return
	}
	// All parts but the last give few bytes, as a rule.
	last := bits.Len(k.parts) - 1
	for parts := k.parts &^ 1; parts != 0; parts &= parts - 1 {
		n, size := bits.TrailingZeros(parts), 1
		if n == last {
			_, size = b.entry(n)
		}
		end := min(k.starts[n]+min(size, suffixStartBytes), len(b.suffixes))
		simd.PrefetchBytes(b.suffixes[min(k.starts[n], end):end])
	}
}
