package expr

import (
	"encoding/binary"
	"math"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

// Stage says whether a SUM or an AVG is worked out in parts, such as one on each node of a cluster.
type Stage uint8

// The stages.
const (
	Whole Stage = iota
	// Part gives a value that only OfParts can read. It has all of the state, so that nothing is rounded twice.
	Part
	OfParts
)

// InStage returns an aggregator of SUM or AVG that works in a stage.
func InStage(a Aggregator, stage Stage) Aggregator {
	if stage != Whole {
		a.(*summer).stage = stage
	}
	return a
}

// A part is a number if it is a small, exact sum, and otherwise a held string: the flags, the count, the two halves of the
// floating sum, and the exact one as text.
const partHead = 1 + 3*8

// part returns a group's state, or Unbound if its result stands for that.
func (s *summer) part(group int) batch.ID {
	t := s.totals[group]
	if t.flags&failed != 0 || !s.average && t.flags < hasFloat && t.spill == 0 {
		return batch.Unbound
	}
	var count uint64
	var floats compensated
	if s.average {
		count = s.counts[group]
	}
	if t.flags >= hasFloat {
		floats = s.floats[group]
	}
	key := append(termkey.Append(s.writer.key[:0], termkey.String, ""), t.flags)
	for _, word := range []uint64{count, math.Float64bits(floats.sum), math.Float64bits(floats.lost)} {
		key = binary.LittleEndian.AppendUint64(key, word)
	}
	s.writer.key = s.exactSum(t).Append(key)
	return s.writer.reader.Hold(s.writer.key)
}

// addParts is Add for parts.
func (s *summer) addParts(groups []int32, count int, values []batch.ID) {
	one := &summer{env: s.env, totals: make([]total, 1), floats: make([]compensated, 1), counts: make([]uint64, 1)}
	for row, id := range values {
		group := []int32{groupOf(groups, row)}
		if id.Class() != batch.Held || termkey.TagOf(s.writer.reader.Key(id)) != termkey.String {
			s.addTerms(group, count, values[row:row+1], nil)
			continue
		}
		_, _, state := termkey.Split(s.writer.reader.Key(id))
		word := func(i int) uint64 { return binary.LittleEndian.Uint64(state[1+8*i:]) }
		one.totals[0], one.spills = total{flags: state[0]}, one.spills[:0]
		one.counts[0], one.floats[0] = word(0), compensated{math.Float64frombits(word(1)), math.Float64frombits(word(2))}
		one.addExact(&one.totals[0], xsd.ParseExact(state[partHead:]))
		s.Merge(one, group, count)
	}
}
