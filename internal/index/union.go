package index

import (
	"sort"
	"sync"

	"github.com/weft/weft/internal/batch"
)

// union is the rows of two views of one width. A row that is in both comes once, and is counted twice.
type union struct {
	a, b  View
	width int
}

func (u *union) Len() int       { return u.a.Len() + u.b.Len() }
func (u *union) Exact() bool    { return false }
func (u *union) Rank(k Key) int { return u.a.Rank(k) + u.b.Rank(k) }

func (u *union) KeyAt(rank int) Key {
	// Search for how many of the rows before it are a's.
	lo, hi := max(0, rank-u.b.Len()), min(rank, u.a.Len())
	inA := lo + sort.Search(hi-lo, func(i int) bool { return !u.a.KeyAt(lo + i).Less(u.b.KeyAt(rank - lo - i - 1)) })
	inB := rank - inA
	if inA == u.a.Len() {
		return u.b.KeyAt(inB)
	}
	k := u.a.KeyAt(inA)
	if inB < u.b.Len() {
		if other := u.b.KeyAt(inB); other.Less(k) {
			return other
		}
	}
	return k
}

var unionCursors = sync.Pool{New: func() any { return new(unionCursor) }}

func (u *union) Cursor() Cursor {
	c := unionCursors.Get().(*unionCursor)
	c.a.cursor, c.b.cursor = u.a.Cursor(), u.b.Cursor()
	c.start(c, u.width)
	return c
}

// unionCursor merges rows only where the inputs overlap. A block that the other input does not reach into is
// borrowed, so it costs what it does in a plain scan.
type unionCursor struct {
	derivedCursor
	a, b input
}

func (c *unionCursor) Close() {
	if c.a.cursor != nil {
		c.a.cursor.Close()
		c.b.cursor.Close()
		c.a, c.b, c.source = input{}, input{}, nil
		unionCursors.Put(c)
	}
}

// input is one side of a union.
type input struct {
	cursor Cursor
	live   bool
	at     int                   // the first row of the block that has not come yet
	cols   [QuadWidth][]batch.ID // the first is nil until the block is decoded
}

func (in *input) seek(k Key, width int) {
	if in.live, in.cols[0] = in.cursor.Seek(k), nil; in.live {
		in.at = rankInBlock(in.cursor, width, k)
	}
}

// refill moves on if the block is used up.
func (in *input) refill() {
	if in.live && in.at == in.cursor.Len() {
		in.live, in.at, in.cols[0] = in.cursor.Next(), 0, nil
	}
}

// noGraph stands in for the fourth column of triples.
var noGraph column

func (in *input) decode(width int) {
	if in.cols[0] != nil {
		return
	}
	in.cols[QuadWidth-1] = noGraph[:]
	for i := range width {
		in.cols[i] = in.cursor.Col(i)
	}
}

// head returns the next row, decoding the block only if it is partly used.
func (in *input) head(width int) Key {
	if in.at == 0 && in.cols[0] == nil {
		return in.cursor.First()
	}
	in.decode(width)
	return rowOf(in.cols[:], in.at)
}

// precedes reports whether the rest of the block comes before all that is left of other.
func (in *input) precedes(other *input, width int) bool {
	return in.live && (!other.live || in.cursor.Last().Less(other.head(width)))
}

func (c *unionCursor) produceFrom(k Key) bool {
	c.a.seek(k, c.width)
	c.b.seek(k, c.width)
	return c.produceNext()
}

func (c *unionCursor) produceNext() bool {
	c.a.refill()
	c.b.refill()
	switch {
	case c.a.precedes(&c.b, c.width):
		c.borrowRest(&c.a)
	case c.b.precedes(&c.a, c.width):
		c.borrowRest(&c.b)
	case c.a.live:
		c.own(c.interleave())
	default:
		return false
	}
	return true
}

func (c *unionCursor) borrowRest(in *input) {
	c.borrow(in.cursor, in.at)
	in.at += c.rows
}

// interleave merges rows into the cursor's own columns until those are full or an input's block is used up.
func (c *unionCursor) interleave() (rows int) {
	a, b := &c.a, &c.b
	a.decode(c.width)
	b.decode(c.width)
	for rows < BlockRows && a.at < len(a.cols[0]) && b.at < len(b.cols[0]) {
		rows = a.copyRun(&c.cols, rows, b)
		a, b = b, a
	}
	return rows
}

// copyRun copies to out, from a row on, the rows up to the other input's next, and returns where they end. If
// it copies that row too, the other input skips it.
func (in *input) copyRun(out *[QuadWidth]column, row int, other *input) int {
	bound := Key{other.cols[0][other.at], other.cols[1][other.at], other.cols[2][other.at], other.cols[3][other.at]}
	ws := in.cols[0][:min(len(in.cols[0]), in.at+BlockRows-row)]
	xs, ys, zs := in.cols[1][:len(ws)], in.cols[2][:len(ws)], in.cols[3][:len(ws)]
	at := in.at
	for ; at < len(ws); at, row = at+1, row+1 {
		w, x, y, z := ws[at], xs[at], ys[at], zs[at]
		if below(w, x, y, z, &bound) == 0 {
			if (w^bound[0])|(x^bound[1])|(y^bound[2])|(z^bound[3]) != 0 {
				break
			}
			other.at++
		}
		out[0][uint8(row)], out[1][uint8(row)], out[2][uint8(row)], out[3][uint8(row)] = w, x, y, z
	}
	in.at = at
	return row
}
