package exec

import (
	"strings"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

const (
	// intersectRows is how many values an [Intersect] holds before it passes them on.
	intersectRows = 1 << 15
	// rowsBetweenChecks is how many rows' lists are intersected between chances to stop or to wait.
	rowsBetweenChecks = 128
)

// Intersect binds a variable to the values that several patterns all have for it, given each input row.
// Its work for a row is bounded by the shortest of their lists, which makes a plan that binds a cycle's
// variables this way worst-case optimal: it never produces the paths that fail to close.
type Intersect struct {
	Estimate
	// Lists each bind Var, in their last column, and nothing else. Those whose keys change least often
	// from row to row come first, because what they have in common is worked out only when they do.
	Lists []*IndexJoin
	Var   Var
	// Bounds are filters on Var that cut the lists short.
	Bounds []Bound

	shape Joining
}

// Bound keeps the IDs that are below or above that of a variable, which is always bound, or else all the others.
type Bound struct {
	By             Var
	Above, OrEqual bool
	// Others is only for a single list.
	Others bool
}

func (x *Intersect) narrow(n need) need {
	x.shape.Binds = []Binding{{x.Var, x.Var}}
	input, _ := x.shape.narrowOutput(n)
	for _, list := range x.Lists {
		keys := list.narrow(need{vars: VarsOf(x.Var)})
		input = input.union(keys)
	}
	for _, bound := range x.Bounds {
		input = input.comparing(bound.By)
	}
	return input
}

func (x *Intersect) nested() nest { return nestOfLookups(x.Lists) }

func nestOfLookups(lookups []*IndexJoin) (n nest) {
	for _, lookup := range lookups {
		n.builds = append(n.builds, &lookup.build)
	}
	return n
}

func (x *Intersect) open(w *worker, next sink) sink {
	j, found := newJoiner(w, &x.shape, next), newTable(w.run, []Var{x.Var})
	levels := make([]level, len(x.Lists))
	for i, list := range x.Lists {
		levels[i].prober = prober{worker: w, op: list}
	}
	if len(levels) == 1 {
		return x.openSingle(j, &levels[0].prober)
	}
	early, last := levels[:len(levels)-1], &levels[len(levels)-1]
	var m matches
	return func(b *batch.Batch) (err error) {
		for i := range levels {
			if levels[i].lists, err = levels[i].match(b); err != nil {
				return err
			}
		}
		m.fit(w.run, b.N)
		for row := 0; row < b.N; {
			clear(m.count)
			found.setRows(0)
			for ; row < b.N && found.rows < intersectRows; row++ {
				for i := 1; i < len(levels) && row%simd.ListsAhead == 0; i++ {
					levels[i].lists.prefetch(row, b.N)
				}
				if row%rowsBetweenChecks == rowsBetweenChecks-1 {
					if err := w.proceed(); err != nil {
						return err
					}
				}
				others := commonValues(early, row)
				if len(others.common) == 0 {
					continue
				}
				list := x.within(last.lists.list(row), b, row)
				if len(x.shape.Binds) == 0 {
					m.count[row] = uint64(others.count(list))
					continue
				}
				at := found.rows
				found.setRows(at + min(len(list), len(others.common)) + 1)
				common := others.intersect(found.cols[0][at:], list)
				m.start[row], m.count[row], found.rows = int32(at), uint64(len(common)), at+len(common)
			}
			m.cols = found.cols
			if err := j.join(b, &m); err != nil {
				return err
			}
		}
		return nil
	}
}

// openSingle is open for one list and one bound. Where only the count is needed, one search gives it.
func (x *Intersect) openSingle(j *joiner, p *prober) sink {
	bound := x.Bounds[0]
	var m, after matches
	return func(b *batch.Batch) error {
		lists, err := p.match(b)
		if err != nil {
			return err
		}
		m.fit(p.run, b.N)
		after.fit(p.run, b.N)
		m.cols, after.cols = lists.cols, lists.cols
		for row, id := range column(b, bound.By) {
			list := lists.list(row)
			below := simd.LowerBound(list, id)
			above := below + simd.One(below < len(list) && list[below] == id)
			if bound.OrEqual {
				below, above = above, below
			}
			m.start[row], m.count[row] = lists.start[row], uint64(below*simd.One(!bound.Above))
			after.start[row], after.count[row] = lists.start[row]+int32(above), uint64((len(list)-above)*simd.One(bound.Above || bound.Others))
		}
		if len(x.shape.Binds) == 0 {
			for row, count := range after.count {
				m.count[row] += count
			}
			return j.join(b, &m)
		}
		if err := j.join(b, &m); err != nil {
			return err
		}
		return j.join(b, &after)
	}
}

// within returns the part of a list that a row's bounds leave.
func (x *Intersect) within(list []batch.ID, b *batch.Batch, row int) []batch.ID {
	for _, bound := range x.Bounds {
		cut := simd.LowerBound(list, b.Cols[bound.By][row]+batch.ID(simd.One(bound.Above != bound.OrEqual)))
		if bound.Above {
			list = list[cut:]
		} else {
			list = list[:cut]
		}
	}
	return list
}

// list returns the values that match a row, of a join that binds one variable.
func (m *matches) list(row int) []batch.ID {
	if m.count[row] == 0 {
		return nil
	}
	return m.cols[0][m.start[row]:][:m.count[row]]
}

func (m *matches) prefetch(row, rows int) {
	if len(m.cols) > 0 {
		simd.PrefetchListsAfter(m.cols[0], m.start[:rows], row)
	}
}

func (x *Intersect) describe(e *explainer) description {
	lists := make([]string, len(x.Lists))
	for i, list := range x.Lists {
		lists[i] = e.access(&list.Access)
	}
	detail := "for " + e.vars([]Var{x.Var})
	for _, bound := range x.Bounds {
		detail += " " + [...]string{"<", "<=", ">", ">=", "!="}[4*simd.One(bound.Others)+2*simd.One(bound.Above)+simd.One(bound.OrEqual)] + " " + e.vars([]Var{bound.By})
	}
	return description{name: "multiway join", detail: detail + " with " + strings.Join(lists, ", ")}
}
