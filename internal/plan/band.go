package plan

import (
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
)

// addBand tells a nested-loop join at the end of a stream of a filter that is to follow it, if that is an inequality
// between its two sides. The filter stays, to see to the rows that the band leaves.
func (p *planner) addBand(s *stream, cond sparql.Expr) {
	op, at := opOf(cond), len(s.steps)-1
	for at >= 0 && isFilter(s.steps[at]) {
		at--
	}
	if op < sparql.OpLess || op > sparql.OpGreaterOrEqual || at < 0 || expr.Volatile(cond) {
		return
	}
	join, ok := s.steps[at].(*exec.HashJoin)
	if !ok || len(join.Keys) > 0 || join.Kind != exec.Inner {
		return
	}
	// A join that renames a variable has a step after it that unifies the two, so this one renames none.
	var built variables
	for _, b := range join.Binds {
		built = built.With(b.To)
	}
	args := cond.(*sparql.Call).Args
	of, by, above := args[0], args[1], op >= sparql.OpGreater
	if exec.VarsIn(by).Meets(built) {
		of, by, above = by, of, !above
	}
	// Sorting a few rows would cost more than comparing them all.
	rows := max(join.Build.Rows(), 1)
	few := rows < fewRows && p.method == exec.AutoJoin
	if few || exec.VarsIn(of).IsEmpty() || !built.Covers(exec.VarsIn(of)) || exec.VarsIn(by).IsEmpty() || exec.VarsIn(by).Meets(built) {
		return
	}
	band := exec.Band{Above: above}
	var extend []exec.Step
	band.By, extend = p.valueOf(by, join.Rows/rows)
	s.steps, s.settled = slices.Insert(s.steps, at, extend...), slices.Insert(s.settled, at, s.settled[at:at+len(extend)]...)
	band.Of, extend = p.valueOf(of, rows)
	if join.Build.Steps = append(join.Build.Steps, extend...); len(join.Bands) == 0 {
		join.Build = sortedBy(join.Build, band.Of, built.With(band.Of))
	}
	join.Bands = append(join.Bands, band)
}

func isFilter(step exec.Step) bool {
	_, ok := step.(*exec.Filter)
	return ok
}

// valueOf returns a variable for an expression, and the step that binds it in so many rows if it needs one.
func (p *planner) valueOf(e sparql.Expr, rows float64) (variable, []exec.Step) {
	if v, ok := e.(variable); ok {
		return v, nil
	}
	step := &exec.Extend{Estimate: exec.Estimate{Rows: rows}, Var: p.fresh(), Expr: p.compile(e)}
	return step.Var, []exec.Step{step}
}

// sortedBy returns the rows of a pipeline, which binds some variables, in the order of one.
func sortedBy(in *exec.Pipeline, v variable, vars variables) *exec.Pipeline {
	source := &exec.Sort{In: in, Keys: []exec.SortKey{{Var: v}}, Vars: vars, Limit: sparql.NoLimit, Total: true}
	source.Rows, source.RowCost = in.Rows(), buildCost
	return &exec.Pipeline{Source: source}
}
