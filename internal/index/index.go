// Package index stores sorted, duplicate-free tuples of three or four IDs, and reads them a block at a time.
//
// A [Writer] cuts rows into blocks, packs each column of a block on its own, and ends the file with a
// directory of the blocks' last rows. A [Table] is a list of such files, read in place. The engine sees a
// table through [View] and [Cursor], which an [Overlay] also implements, for a table with changes, and
// [Merge], for a union of graphs.
//
// Views are safe for concurrent use; a cursor belongs to one goroutine. Reading reports damage through
// [batch.Abort], so it runs under [batch.Guard].
package index

import (
	"math/bits"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// BlockRows is the most rows that a block holds.
const BlockRows = 256

// The widths of a table.
const (
	TripleWidth = 3
	QuadWidth   = 4
)

// Key is a row, or a bound between rows. Keys compare column by column. In a row, the columns past the
// table's width are 0.
type Key [QuadWidth]batch.ID

// Less reports whether k sorts before other.
func (k Key) Less(other Key) bool { return k.before(&other) }

// Compare returns -1, 0 or 1 as k sorts before, with or after other.
func (k Key) Compare(other Key) int {
	return below(other[0], other[1], other[2], other[3], &k) - below(k[0], k[1], k[2], k[3], &other)
}

// before is Less without the copies of its arguments, which cost more than the comparison.
func (k *Key) before(other *Key) bool { return below(k[0], k[1], k[2], k[3], other) != 0 }

// below returns 1 if the row (a, b, c, d) sorts before k, and otherwise 0. It is one long subtraction, with
// no branch to mispredict.
func below(a, b, c, d batch.ID, k *Key) int {
	_, borrow := bits.Sub64(uint64(d), uint64(k[3]), 0)
	_, borrow = bits.Sub64(uint64(c), uint64(k[2]), borrow)
	_, borrow = bits.Sub64(uint64(b), uint64(k[1]), borrow)
	_, borrow = bits.Sub64(uint64(a), uint64(k[0]), borrow)
	return int(borrow)
}

// View is a sorted set of rows.
type View interface {
	// Len returns the number of rows.
	Len() int
	// Rank returns the number of rows before k.
	Rank(k Key) int
	// KeyAt returns the row of a rank, which must be below Len.
	KeyAt(rank int) Key
	// Exact reports whether Len, Rank and KeyAt are exact. If not, they count some rows that a cursor
	// leaves out: no range is under-counted, and Rank and KeyAt never decrease.
	Exact() bool
	// Cursor returns a cursor that stands before the first block.
	Cursor() Cursor
}

// Cursor walks a view in blocks of 1 to [BlockRows] rows. The methods that describe a block may be called
// only after Seek or Next has returned true.
type Cursor interface {
	// Seek moves, in either direction, to the first block whose last row is at least k, and reports whether
	// there is one. The block may begin with rows before k. If it is the current block, its decoded columns
	// are kept.
	Seek(k Key) bool
	// Next moves to the next block, and reports whether there is one.
	Next() bool
	// Len returns the number of rows in the block.
	Len() int
	// First returns the block's first row, without decoding its columns.
	First() Key
	// Last returns the block's last row. It is cheaper than First.
	Last() Key
	// Col returns column i, which is decoded once for each block. It is read-only, and valid until the
	// cursor moves.
	Col(i int) []batch.ID
	// Decode writes rows [from, to) of column i to dst[:to-from].
	Decode(i, from, to int, dst []batch.ID)
	// Close gives the cursor back for reuse.
	Close()
}

// column has room for one column of a block. A uint8 indexes it without a bounds check.
type column = [BlockRows]batch.ID

// rankInBlock returns the number of rows before k in the cursor's block, decoding no more columns than it must.
func rankInBlock(c Cursor, width int, k Key) int {
	used := len(k) // After these columns k is all zeros, which no row is before.
	for used > 0 && k[used-1] == 0 {
		used--
	}
	lo, hi := 0, c.Len() // the rows that equal k in the columns so far
	for i := 0; i < used && lo < hi; i++ {
		if i == width {
			return hi
		}
		col := c.Col(i)[lo:hi]
		if i+1 < used && col[len(col)-1] > k[i] {
			hi = lo + simd.LowerBound(col, k[i]+1)
		}
		if col[0] < k[i] {
			lo += simd.LowerBound(col, k[i])
		}
	}
	return lo
}

// less returns 1 if a < b, and otherwise 0.
func less(a, b batch.ID) int {
	_, borrow := bits.Sub64(uint64(a), uint64(b), 0)
	return int(borrow)
}
