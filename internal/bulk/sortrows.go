package bulk

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/parallel"
	"github.com/weft/weft/internal/simd"
)

// Sort returns the distinct rows of some pieces in order. It compares only so many leading columns, and keeps
// the order of rows that agree in those. A column with one value comes back fixed.
func Sort(pieces []index.Rows, columns, threads int) *index.Run {
	p := rowPacking{starts: []int{0}}
	for _, piece := range pieces {
		for from := 0; from < piece.N; from += parallelRows {
			part := piece.Slice(from, min(from+parallelRows, piece.N))
			p.pieces, p.rows = append(p.pieces, part), p.rows+part.N
			p.starts = append(p.starts, p.rows)
		}
	}
	if p.rows == 0 {
		return new(index.Run)
	}
	p.threads = threadsFor(p.rows, threads)
	switch p.layOut() {
	case 1:
		return sortPacked[[1]uint64](&p, columns)
	case 2:
		return sortPacked[[2]uint64](&p, columns)
	default:
		return sortPacked[[4]uint64](&p, columns)
	}
}

// rowPacking packs each column as its distance from the least value.
type rowPacking struct {
	pieces        []index.Rows
	starts        []int
	rows, threads int
	least         index.Key
	fields        [4]field
}

func (p *rowPacking) layOut() (words int) {
	extremes := make([][2]index.Key, len(p.pieces))
	parallel.Spread(p.threads, len(p.pieces), func(_, n int) {
		piece := &p.pieces[n]
		lo, hi := piece.Fixed, piece.Fixed
		for i, col := range piece.Cols {
			if col != nil {
				lo[i], hi[i] = simd.Bounds(col)
			}
		}
		extremes[n] = [2]index.Key{lo, hi}
	})
	var fields fieldPlacer
	for i := len(p.fields) - 1; i >= 0; i-- { // In one word, rows then compare as numbers.
		lo, hi := batch.MaxID, batch.Unbound
		for _, e := range extremes {
			lo, hi = min(lo, e[0][i]), max(hi, e[1][i])
		}
		p.least[i], p.fields[i] = lo, fields.place(bits.Len64(uint64(hi-lo)))
	}
	return fields.words()
}

func sortPacked[R packed](p *rowPacking, columns int) *index.Run {
	rows, spare := allocate[R](p.rows), allocate[R](p.rows)
	parallel.Spread(p.threads, len(p.pieces), func(_, n int) {
		piece, dst := &p.pieces[n], rows[p.starts[n]:p.starts[n+1]]
		for i, f := range p.fields {
			if least := p.least[i]; f.mask != 0 && piece.Cols[i] != nil {
				for row, id := range piece.Cols[i] {
					put(&dst[row], f, uint64(id-least))
				}
			} else if piece.Cols[i] == nil && piece.Fixed[i] != least {
				for row := range dst {
					put(&dst[row], f, uint64(piece.Fixed[i]-least))
				}
			}
		}
	})
	by := slices.DeleteFunc(slices.Clone(p.fields[:columns]), func(f field) bool { return f.mask == 0 })
	if len(rows[0]) == 1 && len(by) > 1 {
		last := by[len(by)-1]
		by = []field{{shift: last.shift, mask: 1<<(int(by[0].shift-last.shift)+bits.Len64(by[0].mask)) - 1}}
	}
	(&sorter[R]{threads: p.threads}).sort(rows, spare, by, false)
	rows = slices.Compact(rows)

	run := &index.Run{Rows: index.Rows{N: len(rows)}}
	// Fresh pages cost as much as a pass of the sort, so the last two columns take the place of its buffers.
	reusable := [][]R{rows, spare}
	if len(rows[0]) > 1 || 2*len(rows) < p.rows {
		reusable = nil
	}
	for i, f := range p.fields {
		if f.mask == 0 {
			run.Fixed[i] = p.least[i]
			continue
		}
		var col []batch.ID
		if later := len(slices.DeleteFunc(slices.Clone(p.fields[i+1:]), func(f field) bool { return f.mask == 0 })); later < len(reusable) {
			col = unsafe.Slice((*batch.ID)(unsafe.Pointer(&reusable[later][0])), p.rows)[:len(rows)]
		} else {
			col = allocate[batch.ID](len(rows))
		}
		least := p.least[i]
		parallel.Spread(p.threads, p.threads, func(_, part int) {
			from, to := share(len(rows), part, p.threads)
			for row := from; row < to; row++ {
				col[row] = least + batch.ID(get(&rows[row], f))
			}
		})
		run.Cols[i] = col
	}
	return run
}
