package expr

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
)

const (
	// A term's digit is its rank above digitBytes of its text, or the first bits of its number.
	digitBytes = 7
	// Ties are settled by comparing terms once they are fewTies, or agree in deepestByte bytes.
	fewTies     = 4
	deepestByte = 64 * digitBytes
)

// RowSorter orders row numbers by their keys.
type RowSorter func(rows []int32, keys []uint64)

// ranking numbers the distinct values of any terms in their order. It sorts them by their approximations if all have one, and
// otherwise fetches them and sorts by one digit after another.
type ranking struct {
	*Order
	sort RowSorter
	ids  []batch.ID
	keys termkey.Column // empty unless fetched
	// out has a row's latest digit, until it gets its number.
	out      []uint64
	next     uint64
	compared int
}

func (o *Order) rankKeys(ids []batch.ID, out []uint64, sort RowSorter) {
	scratch := &Env{Budget: o.env.Budget.Child(), Pause: o.env.Pause}
	defer scratch.Budget.Close()
	r := &ranking{Order: o, sort: sort, ids: ids, out: out}
	var rows []int32
	grow(scratch, &rows, len(ids))
	for row := range o.env.each(len(ids)) {
		rows[row] = int32(row)
	}
	if r.approximateAll() {
		r.sortTies(rows, r.numberByComparing)
		return
	}
	r.fetch(scratch)
	r.number(rows, 0)
}

// approximateAll sets each row's digit to its approximation, and reports whether all have one.
func (r *ranking) approximateAll() bool {
	for from := 0; from < len(r.ids); from += batch.Size {
		r.env.pause()
		ids := r.ids[from:min(from+batch.Size, len(r.ids))]
		for i, rough := range r.approximate(ids, resize(r.env, &r.roughs, len(ids))) {
			if r.out[from+i] = floatKey(rough); math.IsNaN(rough) && ids[i] != batch.Unbound {
				return false
			}
		}
	}
	return true
}

// sortTies sorts rows by their digits, and settles each group that has the same one.
func (r *ranking) sortTies(rows []int32, settle func(ties []int32)) {
	r.sort(rows, r.out)
	for from, to := 0, 0; from < len(rows); from = to {
		for to < len(rows) && r.out[rows[to]] == r.out[rows[from]] {
			to++
		}
		settle(rows[from:to])
	}
}

func (r *ranking) fetch(scratch *Env) {
	const rowsAtOnce = 256
	var some termkey.Column
	spans := grow(scratch, &r.keys.Spans, len(r.ids))[:0]
	for ids := range slices.Chunk(r.ids, rowsAtOnce) {
		r.env.pause()
		r.left.Fetch(ids, &some)
		start := len(r.keys.Data)
		copy(grow(scratch, &r.keys.Data, start+len(some.Data))[start:], some.Data)
		for _, span := range some.Spans {
			spans = append(spans, termkey.Span{Start: start + span.Start, End: start + span.End})
		}
	}
}

// number takes rows whose terms agree up to a byte of their texts.
func (r *ranking) number(rows []int32, depth int) {
	longer := false
	for i := range r.env.each(len(rows)) {
		digit, more := digitOf(r.a.setKey(r.keys.At(int(rows[i]))), depth)
		r.out[rows[i]], longer = digit, longer || more
	}
	r.sortTies(rows, func(ties []int32) {
		if len(ties) > fewTies && longer && depth < deepestByte && r.a.setKey(r.keys.At(int(ties[0]))).sortsByText() {
			r.number(ties, depth+digitBytes)
		} else {
			r.numberByComparing(ties)
		}
	})
}

func (v *value) sortsByText() bool { return v != nil && (v.isString() || v.Tag <= termkey.IRI) }

// digitOf returns a number such that two that differ are in the order of their terms, and whether there is more text after it.
func digitOf(v *value, depth int) (digit uint64, more bool) {
	switch {
	case v.sortsByText():
		var head [8]byte
		copy(head[:], v.text[min(depth, len(v.text)):])
		digit, more = binary.BigEndian.Uint64(head[:]), len(v.text) > depth+digitBytes
	case v != nil && v.typed:
		digit = floatKey(v.Rough())
	}
	return uint64(v.rank())<<(8*digitBytes) | digit>>8, more
}

func (r *ranking) numberByComparing(rows []int32) {
	slices.SortFunc(rows, r.compare)
	for i, row := range rows {
		r.next += uint64(bit(i == 0 || r.compare(rows[i-1], row) != 0))
		r.out[row] = r.next
	}
}

func (r *ranking) compare(x, y int32) int {
	if r.compared++; r.compared%(16*batch.Size) == 0 {
		r.env.pause()
	}
	if r.ids[x] == r.ids[y] || len(r.keys.Spans) == 0 {
		return r.CompareValues(r.ids[x], r.ids[y])
	}
	return compareValues(r.a.setKey(r.keys.At(int(x))), r.b.setKey(r.keys.At(int(y))))
}
