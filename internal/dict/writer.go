package dict

import (
	"encoding/binary"
	"slices"

	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/dict/symbols"
	"github.com/weft/weft/internal/termkey"
)

// stretchBytes is how much suffix text is gathered, and given one symbol table, before it is written.
const stretchBytes = 256 << 10

// Writer writes one dictionary file.
type Writer struct {
	out      *blob.Writer
	compress *compressor // nil if suffixes are stored as they are

	last     []byte
	entries  []entry // of the stretch
	suffixes []byte
	encoded  []byte

	offsets []uint64
	values  []byte
	roughs  [termkey.TagCount][]float64
	counts  tagCounts
}

// NewWriter returns a writer to an empty blob. Compression is worth its time unless the file is temporary.
func NewWriter(out *blob.Writer, compress bool) *Writer {
	out.SetKind(fileKind)
	w := &Writer{out: out}
	if compress {
		w.compress = new(compressor)
	}
	return w
}

// Len returns the number of distinct keys so far.
func (w *Writer) Len() int { return len(w.offsets)*blockKeys + len(w.entries) }

// Append adds a key that is from 1 to MaxKeyBytes long, and not less than the one before. It ignores a repeat.
func (w *Writer) Append(key []byte) error {
	shared := CommonPrefix(w.last, key)
	if shared == len(key) {
		return nil
	}
	w.last = append(w.last[:0], key...)
	if len(w.entries)%blockKeys == 0 {
		if shared = 0; len(w.suffixes) >= stretchBytes {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	w.entries = append(w.entries, entry{uint32(shared), uint32(len(key) - shared)})
	w.suffixes = append(w.suffixes, key[shared:]...)
	tag := termkey.TagOf(key)
	w.counts[tag]++
	if hasValueWord(tag) {
		word, rough := valueWord(key)
		w.values, w.roughs[tag] = binary.LittleEndian.AppendUint64(w.values, word), append(w.roughs[tag], rough)
	}
	return nil
}

// Close writes the rest of the file and closes the blob.
func (w *Writer) Close() error {
	if err := w.flush(); err != nil {
		return err
	}
	written := uint64(w.out.Offset())
	width := byteWidth(written)
	tail := slices.Grow(w.encoded[:0], (len(w.offsets)+8)*width+len(w.values)+trailerBytes)
	for _, offset := range append(w.offsets, written) {
		tail = appendUint(tail, offset, width)
	}
	tail = append(tail, w.values...)
	for _, roughs := range w.roughs {
		tail = appendSpreads(tail, roughs)
	}
	var counts [tagSlots]uint64
	copy(counts[:], w.counts[:])
	for _, count := range counts {
		tail = binary.LittleEndian.AppendUint64(tail, count)
	}
	_, _ = w.out.Write(binary.LittleEndian.AppendUint64(tail, written)) // The blob keeps its error for Close.
	return w.out.Close()
}

// flush writes the stretch.
func (w *Writer) flush() error {
	out, written := w.encoded[:0], uint64(w.out.Offset())
	c := w.compress
	coding := c != nil && c.adapt(w.blocks)
	if coding && c.tableAt == 0 {
		c.tableAt = written + 1
		out = append(out, c.encoder.Table()[:symbols.TableSize]...)
	}
	for b := range w.blocks {
		w.offsets = append(w.offsets, written+uint64(len(out)))
		tableAt := uint64(0)
		if coding {
			b, tableAt = c.code(b)
		}
		out = append(appendBlockHeader(out, b.entries, tableAt), b.suffixes...)
	}
	w.entries, w.suffixes, w.encoded = w.entries[:0], w.suffixes[:0], out
	_, err := w.out.Write(out)
	return err
}

// draft is a block that is not yet written.
type draft struct {
	entries  []entry
	suffixes []byte
}

// blocks yields the blocks of the stretch.
func (w *Writer) blocks(yield func(draft) bool) {
	rest := w.suffixes
	for entries := range slices.Chunk(w.entries, blockKeys) {
		size := 0
		for _, e := range entries {
			size += int(e.stored)
		}
		if !yield(draft{entries, rest[:size]}) {
			return
		}
		rest = rest[size:]
	}
}
