package expr

import (
	"bytes"
	"cmp"
	"sort"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/internal/termkey"
)

// sections finds the section of a stored ID, quickly if it is the same as last time.
type sections struct{ last *dict.Section }

func (s *sections) of(env *Env, id batch.ID) *dict.Section {
	if s.last == nil || !s.last.Contains(id) {
		s.search(env.Terms.Dict().Sections(), id)
	}
	return s.last
}

func (s *sections) search(all []dict.Section, id batch.ID) {
	s.last = &all[sort.Search(len(all), func(i int) bool { return all[i].Hi > id })]
}

// Order sorts IDs as [CompareTermValues] sorts their terms. It is for one goroutine.
type Order struct {
	env         *Env
	sections    sections
	left, right *dict.Reader
	a, b        value
	roughs      []float64
	twins       []batch.ID
	boundCuts   boundCuts
	// fences is nil until fenceAfter comparisons have read their terms.
	fences *dict.Fences
	reads  int
	// family is the rank of the values that approximate takes, once it has seen one.
	family    termkey.Tag
	roughMemo memo[float64]
}

const fenceAfter = 2048

// NewOrder returns an order for the terms of a query.
func NewOrder(env *Env) *Order {
	return &Order{env: env, left: env.Terms.NewReader(), right: env.Terms.NewReader()}
}

// run returns the IDs around one that are in the order of their values, none equal. It may be empty.
func (o *Order) run(id batch.ID) batch.Range {
	switch class := id.Class(); {
	case class >= batch.Integer || class == batch.Boolean:
		return batch.Range{Lo: batch.Make(class, 0), Hi: batch.Make(class+1, 0)}
	case id.IsInline():
		zone, _ := id.Temporal()
		return zoneRange(class, zone, -batch.TickLimit, batch.TickLimit)
	case class == batch.Stored && id != batch.Unbound:
		if section := o.sections.of(o.env, id); section.Tag <= termkey.IRI {
			d := o.env.Terms.Dict()
			return batch.Range{Lo: d.TagRange(termkey.Blank).Lo, Hi: d.TagRange(termkey.IRI).Hi}
		} else if termkey.Lang <= section.Tag && section.Tag <= termkey.String {
			return section.Range
		}
	}
	return batch.Range{}
}

// Stretch returns the IDs around a stored or inline one that are of its sort, and reports whether they are
// in the order of their values, none equal.
func (o *Order) Stretch(id batch.ID) (stretch batch.Range, ordered bool) {
	if run := o.run(id); run.Contains(id) {
		return run, true
	}
	if id.Class() == batch.Stored {
		return o.sections.of(o.env, id).Range, false
	}
	return batch.Range{Lo: batch.Make(id.Class(), 0), Hi: batch.Make(id.Class()+1, 0)}, false
}

// CompareValues orders two IDs by value, so that 1 and 1.0 tie.
func (o *Order) CompareValues(a, b batch.ID) int {
	if o.fences != nil {
		if order := o.fences.Compare(a, b); order != 0 {
			return order
		}
	}
	if a == b || a == batch.Unbound || b == batch.Unbound || o.run(a).Contains(b) {
		return cmp.Compare(a, b)
	}
	if tagA, _, atA := instant(a); tagA != termkey.None {
		if tagB, _, atB := instant(b); tagA == tagB {
			return cmp.Compare(atA, atB)
		}
	}
	if o.reads++; o.reads == fenceAfter {
		o.fences = o.env.Terms.Dict().Fences()
	}
	return compareValues(o.a.read(o.left, a), o.b.read(o.right, b))
}

// Compare is a total order: only IDs of the same term tie.
func (o *Order) Compare(a, b batch.ID) int {
	if order := o.CompareValues(a, b); order != 0 || a == b {
		return order
	}
	return o.CompareKeys(a, b)
}

// CompareKeys orders two IDs by the keys of their terms.
func (o *Order) CompareKeys(a, b batch.ID) int { return bytes.Compare(o.left.Key(a), o.right.Key(b)) }

// NotAfter appends to rows[:0] the positions of the IDs that do not sort after bound by value, in an
// ascending or a descending order.
func (o *Order) NotAfter(ids []batch.ID, bound batch.ID, descending bool, rows []int32) []int32 {
	if cap(rows) < len(ids) {
		rows = make([]int32, len(ids))
	}
	rows = rows[:len(ids)]
	n, sign := 0, 1-2*int(bit(descending))
	if wanted := o.run(bound); allIn(wanted, ids) {
		if descending {
			wanted.Lo = bound
		} else {
			wanted.Hi = bound + 1
		}
		for i, id := range ids {
			rows[n] = int32(i)
			n += int(bit(wanted.Contains(id)))
		}
		return rows[:n]
	}
	roughs := resize(o.env, &o.roughs, len(ids)+1)
	limit := o.approximate([]batch.ID{bound}, roughs[len(ids):])[0]
	for i, rough := range o.approximate(ids, roughs) {
		gap := (rough - limit) * float64(sign)
		if gap > 0 {
			continue
		}
		rows[n] = int32(i)
		n += int(bit(gap < 0 || o.notAfter(ids[i], bound, sign)))
	}
	return rows[:n]
}

// boundCuts is where a bound falls in the runs of stored IDs that have been held to it. Strings of other
// languages are then turned away without being read.
type boundCuts struct {
	bound batch.ID
	sign  int
	// cuts has, by a run's start, its first ID that is greater than the bound (or not less, if descending).
	cuts map[batch.ID]batch.ID
	run  batch.Range
	cut  batch.ID
}

func (o *Order) notAfter(id, bound batch.ID, sign int) bool {
	c := &o.boundCuts
	if c.cuts == nil || c.bound != bound || c.sign != sign {
		*c = boundCuts{bound: bound, sign: sign, cuts: make(map[batch.ID]batch.ID)}
	}
	if !c.run.Contains(id) {
		run := o.run(id)
		if id.Class() != batch.Stored || !run.Contains(id) {
			return sign*o.CompareValues(id, bound) <= 0
		}
		if c.run, c.cut = run, c.cuts[run.Lo]; c.cut == batch.Unbound {
			c.cut = run.Lo + batch.ID(sort.Search(int(run.Hi-run.Lo), func(i int) bool {
				return o.CompareValues(run.Lo+batch.ID(i), bound) > min(sign, 0)
			}))
			c.cuts[run.Lo] = c.cut
		}
	}
	return id < c.cut == (sign > 0)
}

func allIn(run batch.Range, ids []batch.ID) bool {
	if len(ids) == 0 {
		return true
	}
	lo, hi := simd.Bounds(ids)
	return run.Contains(lo) && run.Contains(hi)
}
