package plan

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
)

// extremes returns the variable of which an aggregation wants only the least or the greatest, or noVar.
func (a *aggregation) extremes() (v variable, lowest, highest bool) {
	v = noVar
	for _, each := range a.aggregates {
		if !a.single || each.Op != sparql.Min && each.Op != sparql.Max || v != noVar && v != each.Args[0] {
			return noVar, false, false
		}
		v, lowest, highest = each.Args[0], lowest || each.Op == sparql.Min, highest || each.Op == sparql.Max
	}
	return v, lowest, highest
}

// needsEveryRow reports whether a clause may drop rows that a scan's ranges cannot.
func needsEveryRow(c *clause) bool {
	return c.drops() && (c.restriction == nil || !c.restriction.exact)
}

func keepsEveryRow(step exec.Step) bool {
	switch step := step.(type) {
	case *exec.Alias, *exec.Extend:
		return true
	case joining:
		return step.Shape().Kind == exec.Left || step.Shape().Kind == exec.Mark
	}
	return false
}

// readOnlyEnds narrows a stream's scan to the rows that can be among the first n by v, from the lowest or
// the highest. It does so only if the scan leads with v and no step drops rows. IDs are in the order of
// their values only within a type, a language or a time zone, so each of those keeps its own ends.
func (p *planner) readOnlyEnds(s *stream, v variable, n uint64, lowest, highest bool) {
	scan, ok := s.source.(*exec.Scan)
	if !ok || len(scan.Vars) == 0 || scan.Vars[0] != v || !scan.View.Exact() || n == 0 || float64(n) >= scan.Rows {
		return
	}
	for i, step := range s.steps {
		if !keepsEveryRow(step) || !s.settled[i].Has(v) {
			return
		}
	}
	order, valueAt, ends := expr.NewOrder(p.env), scan.FirstValueAt, []batch.Range{}
	for _, extent := range scan.Extents(scan.Ranges) {
		for rank, end := extent.First, extent.First+extent.Rows; rank < end; {
			p.spend()
			stretch, ordered := order.Stretch(valueAt(rank))
			part := scan.Extents(exec.IntersectRanges([]batch.Range{stretch}, []batch.Range{extent.Range}))[0]
			rank = part.First + part.Rows
			first := batch.Range{Lo: valueAt(part.First), Hi: valueAt(part.First+min(int(n), part.Rows)-1) + 1}
			last := batch.Range{Lo: valueAt(rank - min(int(n), part.Rows)), Hi: valueAt(rank-1) + 1}
			switch {
			case !ordered || lowest && highest && first.Hi > last.Lo:
				ends = append(ends, part.Range)
			case lowest && highest:
				ends = append(ends, first, last)
			case lowest:
				ends = append(ends, first)
			default:
				ends = append(ends, last)
			}
		}
	}
	scan.Ranges = ends
	share := float64(exec.RowsOf(scan.Extents(ends))) / scan.Rows
	scan.Rows, s.rows, s.cost = scan.Rows*share, s.rows*share, s.sourceCost+(s.cost-s.sourceCost)*share
}
