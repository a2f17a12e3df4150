package index

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// What a plan is charged on top of its size, in bits, for the time that it takes to decode.
const (
	deltaPenalty = 1 // for each value
	patchPenalty = 3 // for each patch
)

// A plan says how to write some values as a sequence.
type plan struct {
	mode  mode
	width int
	base  batch.ID // a frame's base, or a delta's step
	cost  int      // in bits
	span  batch.ID // the greatest value less the least
}

// sequenceEncoder writes frames and deltas.
type sequenceEncoder struct {
	lows      column // what is packed for each value
	highs     column
	positions [BlockRows]int32
	lengths   [BlockRows]uint8
}

// plan returns the cheapest plan.
func (e *sequenceEncoder) plan(values []batch.ID) plan {
	lo, hi := simd.Bounds(values)
	best := plan{mode: modeFrame, width: widthOf(hi - lo), base: lo, span: hi - lo}
	best.cost = len(values) * best.width
	if best.cost > deltaHeaderBits+len(values)*deltaPenalty {
		e.tryDeltas(&best, values)
	}
	return best
}

// deltaHeaderBits is about what a delta's header has more than a frame's.
const deltaHeaderBits = 24

// tryDeltas improves the plan if a delta is cheaper. For each width it tries a window of differences that
// starts at the least, for values that rise, and one that is centred on it, for values that wander.
func (e *sequenceEncoder) tryDeltas(p *plan, values []batch.ID) {
	n := len(values)
	deltas, lengths := e.lows[:n-1], e.lengths[:n-1]
	differences(deltas, values, 0)
	step, _ := simd.Bounds(deltas) // Differences wrap, so a drop is the least only when there is nothing else.
	longest := bits.Len64(uint64(signedLengths(lengths, deltas, step)))
	try := func(width, patches int, base batch.ID, highWidth int) {
		cost := deltaHeaderBits + n*(width+deltaPenalty) + 8*positionsSize(patches, n) + patches*(packable(highWidth)+patchPenalty)
		if cost < p.cost {
			p.mode, p.width, p.base, p.cost = modeDelta, width, base, cost
		}
	}
	rises, drops := 0, 0 // that are shorter than width
	for width := 0; width <= min(longest+1, maxShiftedWidth) && n*width < p.cost; width++ {
		if drops > 0 {
			// Moving the window can carry into one more bit.
			try(width, n-1-rises-drops, step-1<<(width-1), longest-width+2)
		}
		rises += bytes.Count(lengths, []byte{byte(width)})
		drops += bytes.Count(lengths, []byte{byte(width) | negative})
		try(width, n-1-rises, step, max(longest-width, 0)+1)
	}
}

// append appends the values by their cheapest plan.
func (e *sequenceEncoder) append(dst []byte, values []batch.ID) []byte {
	return e.appendPlanned(dst, values, e.plan(values))
}

func (e *sequenceEncoder) appendPlanned(dst []byte, values []batch.ID, p plan) []byte {
	dst = append(dst, p.mode.with(p.width))
	if p.mode == modeFrame {
		return e.appendOffsets(binary.AppendUvarint(dst, uint64(p.base)), values, p.width, p.base)
	}
	n, patches := len(values), e.findPatches(values, p.base, p.width)
	dst = binary.AppendUvarint(dst, uint64(values[0]))
	dst = binary.AppendVarint(dst, int64(p.base))
	dst = appendPacked(append(dst, byte(patches)), e.lows[:n], p.width)
	if patches == 0 {
		return dst
	}
	var magnitudes batch.ID
	for _, high := range e.highs[:patches] {
		magnitudes |= high ^ batch.ID(int64(high)>>63)
	}
	highWidth := packable(bits.Len64(uint64(magnitudes)) + 1)
	dst = appendPositions(append(dst, modeFrame.with(highWidth)), e.positions[:patches], n)
	return e.appendOffsets(dst, e.highs[:patches], highWidth, highBase(highWidth))
}

// appendOffsets packs the values less base.
func (e *sequenceEncoder) appendOffsets(dst []byte, values []batch.ID, width int, base batch.ID) []byte {
	if width == 0 {
		return dst
	}
	offsets := e.lows[:len(values)]
	for i, v := range values {
		offsets[i] = v - base
	}
	return appendPacked(dst, offsets, width)
}

// findPatches fills lows, positions and highs, and returns the number of patches.
func (e *sequenceEncoder) findPatches(values []batch.ID, step batch.ID, width int) int {
	lows, mask := e.lows[:len(values)], lowBits(width)
	lows[0] = 0
	differences(lows[1:], values, step)
	positions := simd.Between(e.positions[:], lows, mask+1, batch.MaxID)
	for i, at := range positions {
		e.highs[uint8(i)], lows[at] = batch.ID(int64(lows[at])>>(width&63)), lows[at]&mask
	}
	return len(positions)
}

// highBase is the least signed number of a width.
func highBase(width int) batch.ID { return ^(lowBits(width) >> 1) }

func appendPositions(dst []byte, positions []int32, deltas int) []byte {
	if !positionsAreBitmap(len(positions), deltas) {
		for _, at := range positions {
			dst = append(dst, byte(at))
		}
		return dst
	}
	var bitmap [BlockRows / 8]byte
	for _, at := range positions {
		bitmap[at>>3] |= 1 << (at & 7)
	}
	return append(dst, bitmap[:packedSize(deltas, 1)]...)
}
