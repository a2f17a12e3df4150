package exec

import "github.com/weft/weft/internal/batch"

// Values is a source of rows that the plan holds. With one row and no variables it starts a pipeline
// that has no pattern to scan.
type Values struct {
	Estimate
	Vars  []Var
	Cols  [][]batch.ID
	Count int
}

func (v *Values) narrow(need) need { return need{} }

func (v *Values) feed(to *flow) error {
	return (&table{run: to.run, vars: v.Vars, cols: v.Cols, rows: v.Count}).feed(to, v.RowCost)
}

func (v *Values) describe(e *explainer) description {
	return description{name: "values", detail: e.vars(v.Vars)}
}
