package index

import (
	"encoding/binary"
	"slices"

	"github.com/weft/weft/internal/batch"
)

// The slower modes must save so many bits for each value.
const (
	tablePenalty   = 2
	groupedPenalty = 3
)

// minTableRows is the fewest values among which the encoder looks for repeats.
const minTableRows = 32

// classMask keeps an ID's class and, of a date or time, its zone. IDs that differ there are far apart.
const classMask = ^batch.ID(2*batch.TickLimit - 1)

// encoder writes blocks. A block is, for each column, where it ends (2 bytes, from the block's start), and
// then the columns.
type encoder struct {
	sequences sequenceEncoder

	table          groups
	codes, offsets column

	byPrevious groups
	grouped    column

	habits [QuadWidth]habit
}

// habit is how a column was last written after trying every way. Neighbouring blocks are mostly alike, so the next
// few are written that way too, for as long as they come out about as small.
type habit struct {
	mode       mode
	size, left int
}

const habitBlocks = 15

const columnEndSize = 2

// appendBlock appends a block of the rows in cols.
func (e *encoder) appendBlock(dst []byte, cols [][]batch.ID) []byte {
	start := len(dst)
	dst = append(dst, make([]byte, len(cols)*columnEndSize)...)
	sorted := true // The rows are, so a column is for as long as those before it are constant.
	for i, values := range cols {
		var previous []batch.ID
		if i > 0 {
			previous = cols[i-1]
		}
		if sorted = sorted && values[0] == values[len(values)-1]; sorted {
			dst = e.sequences.appendPlanned(dst, values, plan{mode: modeFrame, base: values[0]})
		} else {
			dst = e.appendByHabit(dst, values, previous, &e.habits[i])
		}
		binary.LittleEndian.PutUint16(dst[start+i*columnEndSize:], uint16(len(dst)-start))
	}
	return dst
}

func (e *encoder) appendByHabit(dst []byte, values, previous []batch.ID, h *habit) []byte {
	start := len(dst)
	if h.left--; h.left >= 0 {
		switch {
		case h.mode == modeTable:
			dst = e.appendUngrouped(dst, values)
		case h.mode != modeGrouped:
			dst = e.sequences.append(dst, values)
		case e.byPrevious.build(previous, batch.MaxID, maxGroups):
			dst = e.appendGrouped(dst, values)
		}
		if size := len(dst) - start; size > h.size/2 && size <= h.size+h.size/4+8 {
			return dst
		}
	}
	dst = e.appendColumn(dst[:start], values, previous)
	*h = habit{modeOf(dst[start]), len(dst) - start, habitBlocks}
	return dst
}

// appendColumn appends values in any mode. previous is the column before, or nil.
func (e *encoder) appendColumn(dst []byte, values, previous []batch.ID) []byte {
	start := len(dst)
	dst = e.appendUngrouped(dst, values)
	end := len(dst)
	limit := 8*(end-start) - len(values)*groupedPenalty
	// The groups of a sorted column are runs, which a delta with patches codes as well and decodes faster.
	if limit <= len(values) || slices.IsSorted(previous) || !e.byPrevious.build(previous, batch.MaxID, maxGroups) {
		return dst
	}
	if dst = e.appendGrouped(dst, values); 8*(len(dst)-end) < limit {
		return append(dst[:start], dst[end:]...)
	}
	return dst[:end]
}

func (e *encoder) appendGrouped(dst []byte, values []batch.ID) []byte {
	dst = append(dst, byte(modeGrouped))
	e.byPrevious.split(&e.grouped, values)
	rest := e.grouped[:]
	for _, size := range e.byPrevious.sizes[:e.byPrevious.count] {
		dst = e.appendUngrouped(dst, rest[:size])
		rest = rest[size:]
	}
	return dst
}

// appendUngrouped appends values as a table if that is cheaper than a sequence.
func (e *encoder) appendUngrouped(dst []byte, values []batch.ID) []byte {
	p := e.sequences.plan(values)
	limit := p.cost - len(values)*tablePenalty
	if limit > len(values) && e.buildTable(values, p) {
		start := len(dst)
		dst = e.appendTable(dst, values)
		if 8*(len(dst)-start) < limit {
			return dst
		}
		dst = dst[:start]
	}
	return e.sequences.appendPlanned(dst, values, p)
}

// buildTable groups the values if they are few, or else if they mix classes. It leaves the entries in table.keys.
func (e *encoder) buildTable(values []batch.ID, p plan) bool {
	if len(values) >= minTableRows {
		// Beyond this many, the codes alone cost more than the plan.
		most := 1 << min(p.cost/len(values)-tablePenalty, 8)
		if e.table.build(values, batch.MaxID, min(most, len(values)/4)) {
			return true
		}
	}
	if p.span&classMask == 0 || !e.table.build(values, classMask, maxGroups) {
		return false
	}
	entries := &e.table.keys
	for code := range e.table.count {
		entries[code] = batch.MaxID
	}
	for row, code := range e.table.codes[:len(values)] {
		entries[code] = min(entries[code], values[row])
	}
	return true
}

func (e *encoder) appendTable(dst []byte, values []batch.ID) []byte {
	n, entries := len(values), &e.table.keys
	for row, code := range e.table.codes[:n] {
		e.codes[row], e.offsets[row] = batch.ID(code), values[row]-entries[code]
	}
	dst = append(dst, byte(modeTable), byte(e.table.count-1))
	dst = e.sequences.append(dst, entries[:e.table.count])
	dst = e.sequences.append(dst, e.offsets[:n])
	return e.sequences.append(dst, e.codes[:n])
}
