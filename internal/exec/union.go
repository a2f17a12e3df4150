package exec

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// Fork pushes each batch through several branches, which all lead to the next step.
type Fork struct {
	Estimate
	Branches [][]Step
}

func (f *Fork) narrow(n need) need {
	var input need
	for i := range f.Branches {
		input = input.union(narrowPipelined(&f.Branches[i], n))
	}
	return input
}

func (f *Fork) open(w *worker, next sink) sink {
	branches := make([]sink, len(f.Branches))
	for i, steps := range f.Branches {
		branches[i] = openSteps(steps, w, next)
	}
	return func(b *batch.Batch) error {
		for _, branch := range branches {
			if err := branch(b); err != nil {
				return err
			}
		}
		return nil
	}
}

func (f *Fork) nested() (n nest) {
	for i := range f.Branches {
		n.branches = append(n.branches, &f.Branches[i])
	}
	return n
}

func (f *Fork) holdsRows() bool {
	return slices.ContainsFunc(f.Branches, func(steps []Step) bool { return slices.ContainsFunc(steps, holdsRows) })
}

func (f *Fork) lastPass(to *flow) error {
	for _, steps := range f.Branches {
		if err := lastPasses(steps, to); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fork) describe(*explainer) description { return description{name: "fork"} }

// Split is a [Fork] of two branches that share the rows. The first takes those that bind a variable. The
// second is the alternate sink, for the others: most often the rows that an OPTIONAL found no match for.
type Split struct {
	Fork
	Var Var

	carry [2][]Var
}

func (s *Split) narrow(n need) need {
	input := need{vars: VarsOf(s.Var)}
	for i := range s.carry {
		own := narrowPipelined(&s.Branches[i], n)
		s.carry[i], input = own.vars.List(), input.union(own)
	}
	return input
}

func (s *Split) open(w *worker, next sink) sink {
	bound, unbound := openSteps(s.Branches[0], w, next), openSteps(s.Branches[1], w, next)
	pickers := [2]picker{newPicker(w.run, s.carry[0]), newPicker(w.run, s.carry[1])}
	var rows []int32
	return func(b *batch.Batch) error {
		ids := column(b, s.Var)
		if err := pickers[0].forward(b, simd.Between(fit(w.run, &rows, b.N), ids, 1, batch.MaxID), bound); err != nil {
			return err
		}
		return pickers[1].forward(b, simd.Between(rows, ids, batch.Unbound, batch.Unbound), unbound)
	}
}

func (s *Split) describe(e *explainer) description {
	return description{name: "split", detail: "by whether " + e.vars([]Var{s.Var}) + " is bound", alternate: true}
}

// Union is the rows of several pipelines, one after the other.
type Union struct {
	Estimate
	Parts []*Pipeline
}

func (u *Union) narrow(n need) need {
	for _, part := range u.Parts {
		part.narrow(n)
		if source := part.Source.estimate(); source.Rows > 0 {
			source.RowCost += u.RowCost * part.Rows() / source.Rows
		}
	}
	return need{}
}

func (u *Union) nested() nest { return nest{inputs: u.Parts} }

func (u *Union) feed(to *flow) error {
	for _, part := range u.Parts {
		if err := part.run(to); err != nil {
			return err
		}
	}
	return nil
}

func (u *Union) describe(*explainer) description {
	return description{name: "union"}
}
