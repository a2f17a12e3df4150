package plan

import (
	"math/bits"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
)

const (
	// longestDetour is the most patterns that a meet join follows from its pivot, and mostDetours how many
	// ways to one variable are considered.
	longestDetour, mostDetours = 3, 4
	// pivotCost is for each step of a detour and each pivot, however few its paths, and pathCost for holding one.
	pivotCost, pathCost = 500, 2.5
	manyPaths           = 1 << 13
)

// detour is a chain of atoms to a variable from a pivot, which a plan has bound, through some that it has not.
type detour struct {
	pivot int
	// chain starts at the pivot.
	chain []int
}

// meetJoins calls add with the plans that bind a variable by meeting its one list with a detour.
func (o *ordering) meetJoins(from *partial, list, index int, add func(partial)) {
	left := mostDetours
	if len(o.parts) > manyParts {
		left = 1
	}
	var follow func(at int, used uint64, chain []int)
	follow = func(at int, used uint64, chain []int) {
		for rest := o.vars[at].users &^ used; rest != 0 && left > 0; rest &= rest - 1 {
			i := bits.TrailingZeros64(rest)
			pt := &o.parts[i]
			if _, isAtom := pt.relation.(*atom); !isAtom || len(pt.vars) != 2 {
				continue
			}
			switch other := pt.vars[0].index + pt.vars[1].index - at; {
			case from.distinct[other] == 0 && len(chain)+1 < longestDetour:
				// Leaving out all the parts at this variable keeps the chain from coming back to it.
				follow(other, used|o.vars[at].users, append([]int{i}, chain...))
			case len(chain) > 0 && o.alwaysBinds(from, other):
				left--
				add(o.meetJoin(from, list, index, &detour{other, append([]int{i}, chain...)}))
			}
		}
	}
	follow(index, from.set|1<<list, nil)
}

// pivots returns how often a variable's value changes in the rows of a plan.
func (o *ordering) pivots(from *partial, index int) float64 {
	if o.vars[index].variable == from.sortedBy {
		return min(from.distinct[index], from.rows)
	}
	// Joins keep the order of their input, so the rows that one row has become are still together.
	at := from
	for !at.collapses && at.previous != nil && at.previous.distinct != nil && at.previous.distinct[index] > 0 {
		at = at.previous
	}
	return min(at.rows, from.rows)
}

func (o *ordering) meetJoin(from *partial, list, index int, d *detour) partial {
	next := partial{sortedBy: from.sortedBy, startup: from.startup, previous: from, lists: 1 << list, variable: index, detour: d}
	pivots := o.pivots(from, d.pivot)
	paths := &partial{rows: pivots, weight: 1, sortedBy: noVar, distinct: make([]float64, len(o.vars))}
	paths.distinct[d.pivot] = from.distinct[d.pivot]
	// The rows are those of joining the parts one by one.
	stepwise := from
	for _, i := range d.chain {
		paths, stepwise = o.settle(o.joinPart(paths, i)), o.settle(o.joinPart(stepwise, i))
	}
	values := o.joinPart(from, list).rows
	whole := o.joinPart(stepwise, list)
	next.set = whole.set
	widens := false
	for other, count := range paths.distinct {
		widens = widens || count > 0 && other != d.pivot && o.live(other, next.set)
	}
	matches := whole.solutions() / from.weight
	next.setRows(from, matches, widens)
	next.cost = paths.cost + pivots*pivotCost*float64(len(d.chain)) + paths.rows*pathCost
	// A morsel that starts within a pivot's rows finds its paths again, and those with many rows have the most.
	next.cost *= 1 + stepwise.solutions()/from.weight/batch.Size/max(paths.solutions(), 1)
	if paths.rows > manyPaths*pivots {
		// The larger pivots then have more paths than are held, and those are found again for each batch.
		next.cost *= 2 + from.rows/max(pivots, 1)/batch.Size
	}
	next.cost += o.listCost(from, list, index) + values*valueCost + next.rows*emitCost
	if widens {
		next.cost += matches * probeCost
	}
	if o.method != exec.AutoJoin {
		next.cost = 0
	}
	next.cost += from.cost
	return next
}

func (sc *schedule) lowerMeet(s *stream, o *ordering, step *partial) {
	op := &exec.Meet{Pivot: o.vars[step.detour.pivot].variable, Var: o.vars[step.variable].variable}
	list, chain := o.parts[bits.TrailingZeros64(step.lists)].relation.(*atom), new(group)
	sc.take(list)
	for _, i := range step.detour.chain {
		chain.add(o.parts[i].relation)
		sc.take(o.parts[i].relation)
	}

	paths := s.branch()
	paths.binds, paths.always, paths.given = exec.VarsOf(op.Pivot), exec.VarsOf(op.Pivot), nil
	paths.rows, paths.sortedBy = o.pivots(step.previous, step.detour.pivot), noVar
	paths.origins = map[variable]*atom{op.Pivot: nil} // Each value comes once, however many rows have it.
	filters := sc.takeFilters(chain)
	sc.lowerGroup(paths, chain, filters, sc.wanted().inner().reading(exec.VarsOf(op.Var)))
	op.Detour = paths.steps

	w, keyWidth := list.list(op.Var, s.sortedBy)
	var check func(*stream)
	op.List, _, check = list.indexJoin(sc.planner, s, w, keyWidth, sc.goal)
	bound := chain.binds.Without(op.Pivot)
	op.Binds = bound.List()
	for _, v := range op.Binds {
		s.distinct[v] = paths.distinctOf(v)
	}
	s.add(op, (step.cost-step.previous.cost)/max(s.rows, 1), step.rows, sc.goal)
	s.bind(bound, bound)
	check(s)
	s.learn(sc.sizeOf(list))
}
