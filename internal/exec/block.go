package exec

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/internal/spill"
)

const (
	// writeBytes is how much is gathered for one write.
	writeBytes = 1 << 17
	// pieceRows is the size of the pieces of a block that is read from start to end.
	pieceRows = 1024
	// slack lets every value be written and read as eight bytes.
	slack = 8
)

// chunk is rows in memory, in pieces: piece i is from starts[i] up to starts[i+1].
type chunk struct {
	rows   *table
	starts []int32
}

// block is a chunk that has been packed, in a temporary file or else in data. Each piece is its columns one after the other, and then the
// multiplicities, if there are any. A value takes as many bytes as its column's frame needs.
type block struct {
	file   *spill.File
	offset int64
	data   []byte
	starts []int32
	frames []frame
	// rowBytes is the sum of the frames' widths.
	rowBytes int
}

// frame is the least value of a column, and the bytes that the greatest needs on top of that.
type frame struct {
	base  uint64
	width int
}

func frameOf(lowest, highest uint64) frame {
	return frame{lowest, (bits.Len64(highest-lowest) + 7) / 8}
}

func (b *block) pieces() int { return len(b.starts) - 1 }

func (b *block) rows() int { return int(b.starts[b.pieces()]) }

// words returns column i or, after the last, the multiplicities.
func (t *table) words(i int) []uint64 {
	if i == len(t.cols) {
		return t.mult[:t.rows]
	}
	return batch.View[uint64](t.cols[i][:t.rows])
}

// blockWriter appends blocks to a file of its own. It fails through batch.Abort.
type blockWriter struct {
	*run
	file *spill.File
}

// writeRows writes a table that will be read from start to end.
func (w *blockWriter) writeRows(t *table) block {
	size := min(pieceRows, w.batchSize)
	starts := make([]int32, (t.rows+size-1)/size+1)
	for i := range starts {
		starts[i] = int32(min(i*size, t.rows))
	}
	return w.write([]chunk{{t, starts}})
}

// write makes one block of chunks that are not empty and have equally many pieces.
func (w *blockWriter) write(chunks []chunk) block {
	b := layOut(chunks)
	w.place(&b)
	buffer, offset := alloc[byte](w.run, 2*writeBytes)[:0], b.offset
	defer func() { free(w.run, buffer) }()
	flush := func() {
		batch.Must(w.file.Write(buffer, offset))
		offset, buffer = offset+int64(len(buffer)), buffer[:0]
	}
	b.pack(w.run, chunks, func(bytes int) []byte {
		if len(buffer) >= writeBytes {
			flush()
		}
		at := len(buffer)
		buffer = resize(w.run, &buffer, at+bytes+slack)[:at+bytes]
		return buffer[at : at+bytes+slack]
	})
	flush()
	return b
}

// place gives a block its room in the file.
func (w *blockWriter) place(b *block) {
	if w.file == nil {
		w.file = w.memory.TempFile()
	}
	b.file, b.offset = w.file, w.memory.Extend(w.file, b.rows()*b.rowBytes)
}

// keep is write for a block that stays in memory, where it takes about a third of what its chunks did.
func (w *blockWriter) keep(chunks []chunk) block {
	b := layOut(chunks)
	b.data = alloc[byte](w.run, b.rows()*b.rowBytes+slack)
	rest := b.data
	b.pack(w.run, chunks, func(bytes int) []byte {
		defer func() { rest = rest[bytes:] }()
		return rest
	})
	return b
}

// evict moves a block that was kept to the file.
func (w *blockWriter) evict(b *block) {
	w.place(b)
	for from, to := range batch.Stretches(len(b.data)-slack, w.pause) {
		batch.Must(w.file.Write(b.data[from:to], b.offset+int64(from)))
	}
	free(w.run, b.data)
	b.data = nil
}

// pack encodes the chunks. Room returns the place for the next so many bytes, with slack after them.
func (b *block) pack(r *run, chunks []chunk, room func(bytes int) []byte) {
	for piece := range b.pieces() {
		r.pause()
		for i, f := range b.frames {
			for _, c := range chunks {
				values := c.rows.words(i)[c.starts[piece]:c.starts[piece+1]]
				f.pack(room(len(values)*f.width), values)
			}
		}
	}
}

func layOut(chunks []chunk) block {
	b, width := block{starts: make([]int32, len(chunks[0].starts))}, len(chunks[0].rows.cols)
	weighted := 0
	for _, c := range chunks {
		weighted |= simd.One(c.rows.mult != nil)
		for i, start := range c.starts {
			b.starts[i] += start
		}
	}
	for i := range width + weighted {
		var lowest, highest uint64 = math.MaxUint64, 0
		for _, c := range chunks {
			if i == width {
				c.rows.keepMultiplicities()
			}
			lo, hi := simd.Bounds(c.rows.words(i))
			lowest, highest = min(lowest, lo), max(highest, hi)
		}
		b.frames = append(b.frames, frameOf(lowest, highest))
		b.rowBytes += b.frames[i].width
	}
	return b
}

func (f frame) pack(dst []byte, values []uint64) {
	at := 0
	for _, value := range values {
		binary.LittleEndian.PutUint64(dst[at:at+8:at+8], value-f.base)
		at += f.width
	}
}

func (f frame) unpack(values []uint64, src []byte) {
	mask := uint64(1)<<(8*f.width) - 1
	at := 0
	for i := range values {
		values[i] = f.base + binary.LittleEndian.Uint64(src[at:at+8:at+8])&mask
		at += f.width
	}
}

// read appends a piece to a table, through a buffer of the table's scope. It fails through batch.Abort.
func (b *block) read(piece int, into *table, buffer *[]byte) {
	n := int(b.starts[piece+1] - b.starts[piece])
	if n == 0 {
		return
	}
	into.pause()
	var data []byte
	if start := int(b.starts[piece]) * b.rowBytes; b.data != nil {
		data = b.data[start:]
	} else {
		data = fit(into.run, buffer, n*b.rowBytes+slack)
		batch.Must(b.file.Read(data[:n*b.rowBytes], b.offset+int64(start)))
	}
	at := into.extend(n, len(b.frames) > len(into.cols))
	for i, f := range b.frames {
		f.unpack(into.words(i)[at:], data)
		data = data[n*f.width:]
	}
}

// blockReader reads the pieces of some blocks from start to end.
type blockReader struct {
	blocks []block
	piece  int
}

func (r *blockReader) more() bool { return len(r.blocks) > 0 }

func (r *blockReader) read(into *table, buffer *[]byte) {
	r.blocks[0].read(r.piece, into, buffer)
	if r.piece++; r.piece == r.blocks[0].pieces() {
		r.blocks, r.piece = r.blocks[1:], 0
	}
}

func rowsIn(blocks []block) (rows int) {
	for i := range blocks {
		rows += blocks[i].rows()
	}
	return rows
}
