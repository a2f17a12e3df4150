package bulk

import (
	"math/bits"

	"github.com/weft/weft/internal/batch"
)

// The positions in a statement.
const (
	subject = iota
	predicate
	object
	graph
)

// classSlots is more than the greatest [batch.Class].
const classSlots = 64

// classRanges has the least range around the inline IDs seen in each class.
type classRanges [classSlots]batch.Range

func (c *classRanges) add(r batch.Range) {
	if known := &c[r.Lo.Class()%classSlots]; known.Hi == 0 {
		*known = r
	} else {
		*known = batch.Range{Lo: min(known.Lo, r.Lo), Hi: max(known.Hi, r.Hi)}
	}
}

// layout packs a statement into as few words as its terms need, as codes that are in the order of their IDs.
// A predicate's or graph's code is its rank among those of the load. A subject's or object's is its ID with the
// unused stretches between classes closed up, which for a stored term is the ID itself.
type layout struct {
	words  int
	fields [4]field

	predicates, graphs []batch.ID

	// Each class's codes start at a multiple of 1<<grain, so a code's high bits tell its class.
	grain      uint
	gapByClass [classSlots]batch.ID
	gapByGrain [256]batch.ID
}

func newLayout(terms int, inline classRanges, predicates, graphs []batch.ID) *layout {
	l := &layout{predicates: predicates, graphs: graphs}
	inline[batch.Stored] = batch.Range{Hi: batch.ID(terms) + 1}
	codes := [4]uint64{
		subject:   uint64(terms) + 1,
		predicate: uint64(len(predicates)),
		object:    l.placeClasses(&inline),
		graph:     uint64(len(graphs)),
	}
	if added := inline[batch.Added]; added.Hi != 0 {
		codes[subject] = l.objectCode(added.Hi-1) + 1
	}
	var fields fieldPlacer
	for _, position := range []int{object, subject, graph, predicate} {
		l.fields[position] = fields.place(bits.Len64(max(codes[position], 1) - 1))
	}
	l.words = fields.words()
	return l
}

// placeClasses gives each class its codes, and returns the number of codes.
func (l *layout) placeClasses(classes *classRanges) uint64 {
	var total, next batch.ID
	for _, r := range classes {
		total += r.Hi - r.Lo
	}
	// The IDs fill at most half of gapByGrain, and rounding up adds less than one entry for each class.
	l.grain = uint(bits.Len64(uint64(total) / uint64(len(l.gapByGrain)/2)))
	for class, r := range classes {
		gap := r.Lo - next
		l.gapByClass[class] = gap
		for ; next+gap < r.Hi; next += 1 << l.grain {
			l.gapByGrain[next>>l.grain] = gap
		}
	}
	return uint64(next)
}

func (l *layout) objectCode(id batch.ID) uint64 {
	return uint64(id - l.gapByClass[id.Class()%classSlots])
}

func (l *layout) fieldsOf(positions []int) []field {
	fields := make([]field, len(positions))
	for i, position := range positions {
		fields[i] = l.fields[position]
	}
	return fields
}

// unpack sets dst to the IDs that rows have in a position.
func unpack[R packed](l *layout, rows []R, position int, dst []batch.ID) {
	f, dst := l.fields[position], dst[:len(rows)]
	switch position {
	case subject, object:
		for i := range rows {
			code := get(&rows[i], f)
			dst[i] = batch.ID(code) + l.gapByGrain[uint8(code>>(l.grain&63))]
		}
	default:
		ids := l.predicates
		if position == graph {
			ids = l.graphs
		}
		for i := range rows {
			dst[i] = ids[get(&rows[i], f)]
		}
	}
}
