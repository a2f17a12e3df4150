package dict

import (
	"bytes"
	"encoding/binary"
	"sort"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/dict/symbols"
	"github.com/weft/weft/internal/termkey"
)

// A dictionary file is a blob with these parts. Numbers are little-endian.
//
//	blocks      and between them the symbol tables that they use
//	directory   the offset of each block and then its own, each in as few bytes as its own needs
//	values      8 bytes for each number and dateTime: see [valueWord]
//	spreads     for each of their tags, and each stretch of its keys, two doubles: see [Spread]
//	counts      64 × 8 bytes: the number of keys with each tag
//	8 bytes     the offset of the directory
const (
	fileKind blob.Kind = "dict"

	tagSlots     = 64
	trailerBytes = 8*tagSlots + 8
)

type tagCounts [termkey.TagCount]uint64

// file is an open dictionary file, and the IDs of its keys.
type file struct {
	batch.Range
	data        *blob.File
	directory   int64
	offsetWidth int64
	values      int64
	spreads     [termkey.DateTimeStamp + 1]int64 // by tag
}

// openFile reads the trailer of a file whose first key has the ID first, and adds its keys to counts.
func openFile(data *blob.File, first batch.ID, counts *tagCounts) file {
	f := file{Range: batch.Range{Lo: first, Hi: first}, data: data}
	trailerAt := data.Len() - trailerBytes
	trailer := data.Bytes(trailerAt, trailerBytes)
	var values, spreads int64
	for tag := range termkey.TagCount {
		count := binary.LittleEndian.Uint64(trailer[8*int(tag):])
		if count > uint64(data.Len()) {
			f.corrupt(trailerAt, "the dictionary counts more keys than it has bytes")
		}
		counts[tag] += count
		f.Hi += batch.ID(count)
		if hasValueWord(tag) {
			n, _ := spreadsOf(int(count))
			f.spreads[tag], values, spreads = spreads, values+valueBytes*int64(count), spreads+spreadBytes*int64(n)
		}
	}
	f.directory = int64(binary.LittleEndian.Uint64(trailer[8*tagSlots:]))
	f.offsetWidth = int64(byteWidth(uint64(f.directory)))
	blocks := int64(f.Hi-f.Lo+blockKeys-1) / blockKeys
	f.values = f.directory + (blocks+1)*f.offsetWidth
	if f.directory < 0 || f.values+values+spreads != trailerAt {
		f.corrupt(trailerAt, "the parts of the dictionary do not add up to its length")
	}
	for tag := range f.spreads {
		f.spreads[tag] += f.values + values
	}
	return f
}

func (f *file) blockOf(id batch.ID) int { return int((id - f.Lo) / blockKeys) }

func (f *file) blockRange(n int) batch.Range {
	first := f.Lo + batch.ID(n)*blockKeys
	return batch.Range{Lo: first, Hi: min(first+blockKeys, f.Hi)}
}

// directoryEntry returns the offsets of block n and of the next.
func (f *file) directoryEntry(n int) []byte {
	return f.data.Bytes(f.directory+int64(n)*f.offsetWidth, 2*f.offsetWidth)
}

// blockAt returns a block and what lies between it and the next.
func (f *file) blockAt(entry []byte) []byte {
	w := f.offsetWidth
	mask := ^uint64(0) >> ((64 - 8*w) & 63)
	start := int64(binary.LittleEndian.Uint64(entry[:8]) & mask)
	end := int64(binary.LittleEndian.Uint64(entry[w:w+8]) & mask)
	return f.data.Bytes(start, end-start)
}

func (f *file) readBlock(n int, b *block) { f.parseBlock(n, f.blockAt(f.directoryEntry(n)), b) }

func (f *file) parseBlock(n int, data []byte, b *block) {
	tableAt, ok := b.parse(data)
	if !ok {
		f.malformed(n)
	}
	if b.table = nil; tableAt != 0 {
		b.table = (*symbols.Table)(f.data.Bytes(int64(tableAt-1), symbols.TableSize))
	}
}

// startsAfter reports whether the head of block n is greater than key.
func (f *file) startsAfter(n int, key []byte) bool {
	var b block
	if _, ok := b.parse(f.blockAt(f.directoryEntry(n))); !ok {
		f.malformed(n)
	}
	return bytes.Compare(b.head(), key) > 0
}

// search is [Dict.search] for a key that belongs in this file, among the IDs of its tag.
func (f *file) search(key []byte, among batch.Range) (batch.ID, bool) {
	n, last := f.blockOf(max(among.Lo, f.Lo)), f.blockOf(min(among.Hi, f.Hi)-1)
	n += sort.Search(last-n, func(i int) bool { return f.startsAfter(n+i+1, key) })
	var b block
	f.readBlock(n, &b)
	ids := f.blockRange(n)
	less, found, ok := b.search(key, int(ids.Hi-ids.Lo))
	if !ok {
		f.malformed(n)
	}
	return ids.Lo + batch.ID(less), found
}

func (f *file) malformed(block int) {
	f.corrupt(f.directory+int64(block)*f.offsetWidth, "the dictionary block listed here is malformed")
}

func (f *file) corrupt(offset int64, reason string) {
	batch.Abort(f.data.Corrupt(offset, reason))
}
