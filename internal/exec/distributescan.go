package exec

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/weft/weft/internal/batch"
)

const (
	// A scan is cut by value unless more than crowdedSamples of cutSamples rows are in one partition.
	cutSamples, crowdedSamples = 32, 3
	// rankPieces is the fewest pieces of a scan that is cut by rank.
	rankPieces = 64
)

// scan decides which nodes read a pipeline's scan. That must not depend on how many there are, since the order of
// a page's rows may show it.
func (d *distributor) scan(p *Pipeline, s *Scan) layout {
	// Groups that are made a morsel at a time cannot have a transfer before them.
	grouped := 0
	for i, step := range p.Steps {
		if _, ok := step.(*GroupEachMorsel); ok {
			grouped = i + 1
		}
	}
	if len(s.needed) == 0 || !d.travels(s) || slices.ContainsFunc(p.Steps[:grouped], func(step Step) bool { return !d.travels(step) }) {
		return layout{}
	}
	extents := s.Extents(s.Ranges)
	rows := RowsOf(extents)
	if rows > int(d.few) || rows > rankPieces && float64(rows)*s.RowCost > littleWork {
		if d.isEven(s, extents) {
			s.Share.Cut = byValue
			return partitionedBy(s.Vars[0])
		}
		s.Share = Share{Cut: byRank, RankShift: min(uint8(bits.Len(uint(rows/rankPieces/2))), d.ship.Partitions.Shift+2)}
		return layout{spread: true}
	}
	if slot, ok := d.home(s); ok && rows > 0 && grouped == 0 {
		s.Share = Share{Cut: atHome, Slot: slot}
		d.wired[p] = false
		d.move(p, 0, layout{spread: true}, layout{})
	}
	return layout{}
}

// isEven reports whether a scan's rows are all in partitions, and no one has many of them.
func (d *distributor) isEven(s *Scan, extents []Extent) bool {
	if len(s.Extents([]batch.Range{inlineValues})) > 0 {
		return false
	}
	rows, before, run, last := RowsOf(extents), 0, 0, ^uint64(0)
	for i := range min(cutSamples, rows) {
		at := (2*i + 1) * rows / (2 * min(cutSamples, rows))
		for ; at >= before+extents[0].Rows; extents = extents[1:] {
			before += extents[0].Rows
		}
		if slot := d.ship.Partitions.slotOf(s.FirstValueAt(extents[0].First + at - before)); slot != last {
			run, last = 0, slot
		}
		if run++; run > crowdedSamples {
			return false
		}
	}
	return true
}

// home returns the slot of the subject or object that a small scan starts with, if the table around it is too
// large for every node to keep. The lookups of that term go to the same node.
func (d *distributor) home(s *Scan) (slot uint64, ok bool) {
	column := strings.IndexAny(s.Order, "SO")
	if column < 0 || column >= len(s.Prefix) {
		return 0, false
	}
	around := Access{View: s.View, Prefix: s.Prefix[:column]}
	return d.ship.Partitions.slotOf(s.Prefix[column]), float64(RowsOf(around.Extents(nil))) > d.few
}
