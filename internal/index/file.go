package index

import (
	"encoding/binary"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
)

// An index file is a blob that holds, with numbers in little-endian order:
//
//	blocks     BlockRows rows each, but for the last
//	padding    zeros, to a multiple of 64 bytes
//	directory  level 0 has an entry for each block; each further level has the last entry of every node of
//	           fanout entries in the level below; the top level is one node
//	tallies    for each full node of level 0, how many distinct values the first 1, 2, ... width-1 columns have
//	           from the file's start to the node's end (8 bytes each)
//	trailer    the first row (4 x 8 bytes) | rows (8) | width (8) | offset of the directory (8)
//
// An entry is the block's last row (width x 8 bytes) and its location (8 bytes).
const (
	fileKind blob.Kind = "index"

	fanoutShift = 4
	fanout      = 1 << fanoutShift
	idSize      = 8
	lineSize    = 64

	rowsAt      = QuadWidth * idSize
	widthAt     = rowsAt + 8
	directoryAt = widthAt + 8
	trailerSize = directoryAt + 8
)

// A location is a block's offset (the top 48 bits), the flag noRepeats, and its size (the low 15 bits).
type location uint64

// noRepeats says that each row of the block is known to differ from the row before it, even one in the block
// before, in its first three columns.
const noRepeats location = 1 << 15

func locate(offset int64, size int) location { return location(offset)<<16 | location(size) }

func (l location) offset() int64 { return int64(l >> 16) }
func (l location) size() int64   { return int64(l & (noRepeats - 1)) }

func entrySize(width int) int { return (width + 1) * idSize }

func appendKey(dst []byte, k Key, width int) []byte {
	for _, id := range k[:width] {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(id))
	}
	return dst
}

func appendTrailer(dst []byte, first Key, rows, width int, directory int64) []byte {
	dst = appendKey(dst, first, QuadWidth)
	for _, field := range []int64{int64(rows), int64(width), directory} {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(field))
	}
	return dst
}

func idAt(src []byte, i int) batch.ID { return batch.ID(binary.LittleEndian.Uint64(src[i*idSize:])) }

// level is one level of a directory.
type level struct {
	offset  int64
	entries int
}

// file is an open index file.
type file struct {
	blob        *blob.File
	width       int
	graphMask   batch.ID // all ones if an entry's fourth word is part of its row
	rows        int
	firstRank   int // in the table
	first, last Key
	levels      []level // from level 0 up
	tallies     int64   // their offset
}

// openFile reads the trailer and checks it against the file's length. It may abort.
func openFile(b *blob.File) (f file, err error) {
	if err := b.CheckKind(fileKind); err != nil {
		return f, err
	}
	end := b.Len() - trailerSize
	trailer := b.Bytes(end, trailerSize)
	rows := binary.LittleEndian.Uint64(trailer[rowsAt:])
	width := binary.LittleEndian.Uint64(trailer[widthAt:])
	offset := binary.LittleEndian.Uint64(trailer[directoryAt:])
	if width != TripleWidth && width != QuadWidth || offset > uint64(end) || rows/BlockRows > uint64(end) {
		return f, b.Corrupt(end, "the index's trailer is out of range")
	}
	f = file{blob: b, width: int(width), rows: int(rows), graphMask: -batch.ID(width - TripleWidth)}
	if f.tallies = f.layLevels(int64(offset)); f.tallies+int64(f.rows/TallyRows*tallySize(f.width)) != end {
		return f, b.Corrupt(end, "the index's directory does not fit its row count")
	}
	if rows > 0 {
		top := f.node(len(f.levels)-1, 0)
		f.first = f.keyOf(trailer)
		f.last = f.keyOf(top[len(top)-entrySize(f.width):])
	}
	return f, nil
}

// layLevels places the directory's levels from an offset on, and returns where they end.
func (f *file) layLevels(offset int64) int64 {
	for entries := (f.rows + BlockRows - 1) / BlockRows; ; entries = (entries + fanout - 1) / fanout {
		f.levels = append(f.levels, level{offset, entries})
		offset += int64(entries * entrySize(f.width))
		if entries <= fanout {
			return offset
		}
	}
}

func (f *file) blocks() int { return f.levels[0].entries }

// node returns the entries of a level's node.
func (f *file) node(height, number int) []byte {
	l, size := f.levels[height], entrySize(f.width)
	start := number * fanout
	return f.blob.Bytes(l.offset+int64(start*size), int64(min(fanout, l.entries-start)*size))
}

func (f *file) keyOf(entry []byte) Key {
	entry = entry[:QuadWidth*idSize]
	return Key{idAt(entry, 0), idAt(entry, 1), idAt(entry, 2), idAt(entry, 3) & f.graphMask}
}

// countBelow returns how many of a node's entries are before k, which is not past the last of them. It picks a
// quarter and then an entry, by three comparisons each. Those do not wait for one another as a binary search's do.
func (f *file) countBelow(node []byte, k *Key) int {
	const quarter = fanout / 4
	size, mask := entrySize(f.width), f.graphMask
	before := func(i int) int {
		at := min(i*size, len(node)-size)
		entry := node[at : at+QuadWidth*idSize]
		return below(idAt(entry, 0), idAt(entry, 1), idAt(entry, 2), idAt(entry, 3)&mask, k)
	}
	at := quarter * (before(quarter-1) + before(2*quarter-1) + before(3*quarter-1))
	return at + before(at) + before(at+1) + before(at+2)
}

// find returns the first block whose last row is at least k, which must not be past the file's last row.
func (f *file) find(k *Key) int { return f.descend(len(f.levels)-1, 0, k) }

// findAfter is find for a k that is past the last row of a block. It climbs only as high as the distance needs.
func (f *file) findAfter(block int, k *Key) int {
	number := block / fanout
	for height := range len(f.levels) - 1 {
		node := f.node(height, number)
		if last := f.keyOf(node[len(node)-entrySize(f.width):]); !last.before(k) {
			return f.descend(height, number, k)
		}
		number /= fanout
	}
	return f.find(k)
}

func (f *file) descend(height, number int, k *Key) int {
	for ; height >= 0; height-- {
		number = number*fanout + f.countBelow(f.node(height, number), k)
		if number >= f.levels[height].entries {
			batch.Abort(f.blob.Corrupt(f.levels[height].offset, "the index's directory is out of order"))
		}
	}
	return number
}
