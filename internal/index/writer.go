package index

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
)

var errOrder = errors.New("index rows are not sorted and distinct")

// Writer writes one index file. After an error, every later call returns that error.
type Writer struct {
	encoder encoder
	out     *blob.Writer
	width   int

	pending     [QuadWidth]column // rows that do not yet fill a block
	pendingRows int

	rows        int // in finished blocks
	first, last Key
	block       []byte
	directory   []byte           // level 0
	heads       [TripleWidth]int // for each number of columns, less 1
	tallies     []byte
	err         error
}

// NewWriter returns a writer of rows of 3 or 4 IDs to an empty blob.
func NewWriter(w *blob.Writer, width int) *Writer {
	if width != TripleWidth && width != QuadWidth {
		panic(fmt.Sprintf("index: rows of width %d", width))
	}
	w.SetKind(fileKind)
	return &Writer{out: w, width: width, last: noTriple}
}

// Append adds rows, given as columns of one length. They must be sorted and distinct, also across calls.
// Whole blocks are encoded straight from cols, which are not kept.
func (w *Writer) Append(cols [][]batch.ID) error {
	n := len(cols[0])
	for at := 0; at < n && w.err == nil; {
		end := min(n, at+BlockRows-w.pendingRows)
		if end-at == BlockRows {
			var block [QuadWidth][]batch.ID
			for i := range w.width {
				block[i] = cols[i][at:end]
			}
			w.writeBlock(block[:w.width])
		} else {
			for i := range w.width {
				copy(w.pending[i][w.pendingRows:], cols[i][at:end])
			}
			if w.pendingRows += end - at; w.pendingRows == BlockRows {
				w.writePending()
			}
		}
		at = end
	}
	return w.err
}

func (w *Writer) writePending() {
	var block [QuadWidth][]batch.ID
	for i := range w.width {
		block[i] = w.pending[i][:w.pendingRows]
	}
	w.writeBlock(block[:w.width])
	w.pendingRows = 0
}

func (w *Writer) writeBlock(cols [][]batch.ID) {
	first := rowOf(cols, 0)
	sorted, repeats := checkOrder(cols)
	if !sorted || w.rows > 0 && !w.last.Less(first) {
		w.err = errOrder
		return
	}
	w.block = w.encoder.appendBlock(w.block[:0], cols)
	where := locate(w.out.Offset(), len(w.block))
	if w.rows == 0 {
		w.first = first // The row before it is in another file, if anywhere.
	} else if !repeats && tripleOf(w.last) != tripleOf(first) {
		where |= noRepeats
	}
	w.rows += len(cols[0])
	last := rowOf(cols, len(cols[0])-1)
	w.tally(cols, last)
	w.last = last
	w.directory = binary.LittleEndian.AppendUint64(appendKey(w.directory, w.last, w.width), uint64(where))
	_, w.err = w.out.Write(w.block)
}

// tally adds the heads of a block that ends in last, and notes the counts if that fills a node.
func (w *Writer) tally(cols [][]batch.ID, last Key) {
	for i := range w.width - 1 {
		if !agree(w.last, last, i+1) {
			w.heads[i] += countHeads(cols[:i+1], w.last)
		}
		if w.rows%TallyRows == 0 {
			w.tallies = binary.LittleEndian.AppendUint64(w.tallies, uint64(w.heads[i]))
		}
	}
}

func rowOf(cols [][]batch.ID, row int) (k Key) {
	for i, col := range cols {
		k[i] = col[row]
	}
	return k
}

// tripleOf drops a row's graph.
func tripleOf(k Key) Key { return Key{k[0], k[1], k[2]} }

// checkOrder reports whether the rows strictly ascend, and whether any repeats the first three columns of the
// row before it.
func checkOrder(cols [][]batch.ID) (sorted, repeats bool) {
	a := cols[0]
	b, c := cols[1][:len(a)], cols[2][:len(a)]
	for i := 1; i < len(a); i++ {
		if below(a[i-1], b[i-1], c[i-1], 0, &Key{a[i], b[i], c[i]}) != 0 {
			continue
		}
		if !rowOf(cols, i-1).Less(rowOf(cols, i)) {
			return false, false
		}
		repeats = true
	}
	return true, repeats
}

// Close writes the directory and closes the blob. If it fails, the blob is discarded.
func (w *Writer) Close() error {
	defer w.out.Discard()
	if w.err == nil && w.pendingRows > 0 {
		w.writePending()
	}
	if w.err != nil {
		return w.err
	}
	// The blob keeps its first error for Close.
	_, _ = w.out.Write(make([]byte, -w.out.Offset()&(lineSize-1)))
	_, _ = w.out.Write(appendTrailer(append(w.withUpperLevels(), w.tallies...), w.first, w.rows, w.width, w.out.Offset()))
	return w.out.Close()
}

// withUpperLevels returns the whole directory.
func (w *Writer) withUpperLevels() []byte {
	all, size := w.directory, entrySize(w.width)
	for top := all; len(top) > fanout*size; {
		start := len(all)
		for node := range slices.Chunk(top, fanout*size) {
			all = append(all, node[len(node)-size:]...)
		}
		top = all[start:]
	}
	return all
}
