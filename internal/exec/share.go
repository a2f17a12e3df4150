package exec

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
)

// cut is a way to deal a scan's rows out among nodes.
type cut uint8

const (
	uncut   cut = iota // a node that runs the scan reads all of it
	byValue            // by the partition of the first variable. It has no inline values, or all nodes read those.
	byRank             // in stretches of equally many rows, where few partitions have most of them
	atHome             // all to one node
)

// Share says which rows of a [Scan] each node reads.
type Share struct {
	Cut cut
	// Slot is the home's, and RankShift the logarithm of a stretch's rows.
	Slot      uint64
	RankShift uint8
}

// piece is the rows of a scan from an ID or a rank up to the next piece's. The pieces do not depend on the nodes.
type piece struct{ from, slot uint64 }

func (s *Scan) pieces(p *partitioning, extents []Extent) (pieces []piece) {
	add := func(first, end uint64, shift uint8) {
		for n := first >> shift; first < end && n <= (end-1)>>shift; n++ {
			if last := len(pieces) - 1; last < 0 || pieces[last].slot < n {
				pieces = append(pieces, piece{n << shift, n})
			}
		}
	}
	for _, e := range extents {
		switch s.Share.Cut {
		case atHome:
			return []piece{{slot: s.Share.Slot}}
		case byRank:
			add(uint64(e.First), uint64(e.First+e.Rows), s.Share.RankShift)
		default:
			if s.View.Exact() {
				e.Lo, e.Hi = s.FirstValueAt(e.First), s.FirstValueAt(e.First+e.Rows-1)+1
			}
			for _, known := range []batch.Range{p.Stored, p.Added} {
				add(uint64(max(e.Lo, known.Lo)), uint64(min(e.Hi, known.Hi)), p.Shift)
			}
		}
	}
	return pieces
}

// pieceStart returns the key at which a piece starts, or after the last the key at which that ends.
func (s *Scan) pieceStart(pieces []piece, i int) index.Key {
	switch {
	case i == 0:
		return index.Key{}
	case s.Share.Cut == byValue && i == len(pieces):
		return s.span(inlineValues).lo
	case i == len(pieces):
		return spanOf(index.Key{}, 0).hi
	case s.Share.Cut == byValue:
		return s.span(batch.Range{Lo: batch.ID(pieces[i].from)}).lo
	}
	return s.cutAt(int(pieces[i].from))
}

var inlineValues = batch.Range{Lo: batch.False, Hi: batch.MaxID}

// share returns this node's stretches of the extents, which are what a runtime filter has left of all. If there is a
// function for each piece, that takes the piece's stretches instead.
func (s *Scan) share(p *party, all, extents []Extent, eachPiece func([]stretch) error) (stretches []stretch, err error) {
	pieces := s.pieces(&p.Partitions, all)
	isOwn := func(i int) bool { return i < len(pieces) && p.nodes.owner(pieces[i].slot) == p.self }
	for i := 0; i < len(pieces); i++ {
		if !isOwn(i) {
			continue
		}
		first := i
		for eachPiece == nil && isOwn(i+1) {
			i++
		}
		stretches, extents = s.within(stretches, extents, span{s.pieceStart(pieces, first), s.pieceStart(pieces, i+1)})
		if eachPiece == nil {
			continue
		}
		if err := eachPiece(stretches); err != nil {
			return nil, err
		}
		stretches = stretches[:0]
	}
	if s.Share.Cut == byValue {
		stretches, _ = s.within(stretches, extents, s.span(inlineValues))
	}
	return stretches, nil
}

func (s *scanning) feedShare(to *flow, all, extents []Extent) error {
	var eachPiece func([]stretch) error
	if s.afterPiece != nil {
		eachPiece = func(stretches []stretch) error {
			if err := s.feedStretches(to, stretches); err != nil {
				return err
			}
			return s.afterPiece()
		}
	}
	rest, err := s.share(to.run.party, all, extents, eachPiece)
	if err != nil {
		return err
	}
	return s.feedStretches(to, rest)
}

// within appends the parts of some extents that lie in a span, and returns the extents that may go on after it.
func (s *Scan) within(stretches []stretch, extents []Extent, bounds span) ([]stretch, []Extent) {
	for ; len(extents) > 0; extents = extents[1:] {
		part := s.span(extents[0].Range)
		goesOn := bounds.hi.Less(part.hi)
		if part.lo.Less(bounds.lo) {
			part.lo = bounds.lo
		}
		if goesOn {
			part.hi = bounds.hi
		}
		if part.lo.Less(part.hi) {
			if first, end := s.View.Rank(part.lo), s.View.Rank(part.hi); first < end {
				stretches = append(stretches, stretch{span: part, firstRank: first, rows: end - first})
			}
		}
		if goesOn {
			break
		}
	}
	return stretches, extents
}

func (s *Scan) place() string {
	return [...]string{byValue: "by partition", byRank: "on all nodes", atHome: "on one node"}[s.Share.Cut]
}
