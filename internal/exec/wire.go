package exec

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/simd"
)

// Rows are packed so, with counts as uvarints:
//
//	the number of rows, and 1 if they have multiplicities or else 0
//	the number of foreign terms, and each one's key after its length, row by row
//	for each column and then the multiplicities: a frame's base and width, and the values in that frame
//	slack
//
// In the columns a foreign term is one of these marks.
var computedMark, heldMark = batch.Make(batch.Computed, 0), batch.Make(batch.Held, 0)

// mostAlikeRows is the most rows of a message that take no bytes. The longest are the same match of a batch's keys.
const mostAlikeRows = batch.Size * longAnswer

// reader takes a message apart. It fails through batch.Abort.
type reader []byte

func (r *reader) uvarint() uint64 {
	value, n := binary.Uvarint(*r)
	if n <= 0 {
		batch.Abort(errMalformed)
	}
	*r = (*r)[n:]
	return value
}

// count reads the number of some things that follow, each of which takes a byte or more.
func (r *reader) count() int {
	n := r.uvarint()
	if n > uint64(len(*r)) {
		batch.Abort(errMalformed)
	}
	return int(n)
}

func (r *reader) bytes(n int) (taken []byte) {
	if n > len(*r) {
		batch.Abort(errMalformed)
	}
	taken, *r = (*r)[:n], (*r)[n:]
	return taken
}

func (r *reader) counted() []byte { return r.bytes(r.count()) }

func appendCounted[T string | []byte](dst []byte, data T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

// packer puts rows in messages and takes them out, for one goroutine.
type packer struct {
	foreign batch.Range
	terms   *dict.Reader
	keys    []byte
}

func newPacker(r *run) packer {
	return packer{foreign: r.party.Partitions.foreign(), terms: r.plan.Env.Terms.NewReader()}
}

// mayBeForeign reports whether IDs within some bounds may be of foreign terms.
func (p *packer) mayBeForeign(lowest, highest uint64) bool {
	return batch.ID(lowest) < p.foreign.Hi && batch.ID(highest) >= p.foreign.Lo
}

// packAll appends a table's rows, and may overwrite them.
func (p *packer) packAll(dst []byte, t *table) []byte {
	dst, _ = p.pack(dst, t, t.rows, math.MaxInt)
	return dst
}

// pack appends a table's first rows, and may overwrite them. It returns how many: fewer than asked for if the keys of
// their foreign terms have come to mostKeyBytes.
func (p *packer) pack(dst []byte, t *table, rows, mostKeyBytes int) ([]byte, int) {
	frames, terms := make([]frame, len(t.cols)+simd.One(t.mult != nil)), 0
	var foreign [][]batch.ID
	for i := 0; i < len(frames) && rows > 0; i++ {
		lowest, highest := simd.Bounds(t.words(i)[:rows])
		if i < len(t.cols) && p.mayBeForeign(lowest, highest) {
			foreign = append(foreign, t.cols[i])
			lowest, highest = min(lowest, uint64(computedMark)), max(highest, uint64(heldMark))
		}
		frames[i] = frameOf(lowest, highest)
	}
	p.keys = p.keys[:0]
	for row := 0; row < rows && foreign != nil; row++ {
		for _, col := range foreign {
			if id := col[row]; p.foreign.Contains(id) {
				p.keys, col[row] = appendCounted(p.keys, p.terms.Key(id)), max(batch.Make(id.Class(), 0), computedMark)
				terms++
			}
		}
		if len(p.keys) >= mostKeyBytes {
			rows = row + 1
		}
	}
	size := len(p.keys) + 3*binary.MaxVarintLen64 + slack
	for _, f := range frames {
		size += binary.MaxVarintLen64 + 1 + rows*f.width
	}
	dst = append(binary.AppendUvarint(slices.Grow(dst, size), uint64(rows)), byte(simd.One(t.mult != nil)))
	dst = append(binary.AppendUvarint(dst, uint64(terms)), p.keys...)
	for i, f := range frames {
		dst = append(binary.AppendUvarint(dst, f.base), byte(f.width))
		f.pack(dst[len(dst):cap(dst)], t.words(i)[:rows])
		dst = dst[:len(dst)+rows*f.width]
	}
	return dst[:len(dst)+slack], rows
}

// unpack appends packed rows to a table with the same columns.
func (p *packer) unpack(in *reader, t *table) {
	rows, weighted := int(min(in.uvarint(), math.MaxInt32)), in.bytes(1)[0] != 0
	if rows > len(*in)+mostAlikeRows {
		batch.Abort(errMalformed)
	}
	keys := make([][]byte, in.count())
	for i := range keys {
		keys[i] = in.counted()
	}
	at := t.extend(rows, weighted)
	for i := range len(t.cols) + simd.One(weighted) {
		f := frame{in.uvarint(), int(in.bytes(1)[0])}
		if f.width > slack || len(*in) < rows*f.width+slack {
			batch.Abort(errMalformed)
		}
		f.unpack(t.words(i)[at:], *in)
		in.bytes(rows * f.width)
	}
	in.bytes(slack)
	for row := at; row < t.rows && len(keys) > 0; row++ {
		for _, col := range t.cols {
			switch {
			case !col[row].IsLocal():
			case len(keys) == 0:
				batch.Abort(errMalformed)
			case col[row] == computedMark:
				col[row], keys = p.terms.Intern(keys[0]), keys[1:]
			default:
				col[row], keys = p.terms.Hold(keys[0]), keys[1:]
			}
		}
	}
}
