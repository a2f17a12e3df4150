package plan

import (
	"slices"

	"github.com/weft/weft/internal/exec"
)

// ownKeys returns the variables that a grouping compares and that are computed just before it. Their values need
// only be told from one another, which saves searching the dictionary for each.
func (p *planner) ownKeys(s *stream, spec *exec.Grouping) (own variables) {
	// Terms that come from another node are searched for.
	if p.nodes != nil || spec.Weighs {
		return nil
	}
	compared := exec.VarsOf(spec.Keys...)
	for _, a := range spec.Aggregates {
		if a.Distinct {
			compared = compared.With(a.Args...)
		}
	}
	for _, step := range slices.Backward(s.steps) {
		switch t := step.(type) {
		case *exec.Filter:
		case *exec.Alias:
			compared = compared.Without(t.Var)
		case *exec.Extend:
			if compared.Has(t.Var) && t.Expr.Program.MakesTerms() {
				t.Once, own = true, own.With(t.Var)
			}
			compared = compared.Without(t.Var)
		default:
			return own
		}
	}
	return own
}
