package exec

import "slices"

// sieveRows is the fewest rows that are worth a runtime filter.
const sieveRows = 4096

// placeFilters puts a sieve for each key as early before the join, among steps, as the key is final.
func (h *HashJoin) placeFilters(use FilterUse, steps *[]Step, source Source) {
	// Dropping rows moves the ends of batches, which the order of a union's rows shows.
	if use == NoFilters || h.Kind != Inner && h.Kind != Semi || h.input.keeps == inSequence {
		return
	}
	for key := range h.ProbeValues {
		p := placer{&runtimeFilter{join: h, key: key}, h.Keys[key], use}
		p.place(steps, slices.Index(*steps, Step(h)), source)
	}
}

type placer struct {
	filter *runtimeFilter
	v      Var
	use    FilterUse
}

// place puts a sieve before the step at end, or as far before as it may go.
func (p placer) place(steps *[]Step, end int, source Source) {
	at := end
	for at > 0 && leavesAlone((*steps)[at-1], p.v) {
		at--
	}
	s := &sieve{filter: p.filter}
	s.onlyBlocks = at == end && end < len(*steps) && (*steps)[end] == Step(p.filter.join)
	var before *Estimate
	switch {
	case at > 0:
		before = (*steps)[at-1].estimate()
	case source == nil:
		return // a branch's rows have been through the pipeline, where its joins do not apply
	case p.placeInside(source):
		return
	default:
		before = source.estimate()
		// Where a collapsing scan's morsels end shows in its rows, and must not depend on whether a build spills.
		if scan, ok := source.(*Scan); ok && !scan.collapses() && len(scan.Vars) > 0 && scan.Vars[0] == p.v && scan.sieve == nil {
			s.scan = scan
		}
	}
	if s.onlyBlocks && s.scan == nil || before.Rows < sieveRows && p.use != AllFilters {
		return
	}
	if s.scan != nil {
		s.scan.sieve = s
	}
	s.Rows, s.passes, s.carry = before.Rows, before.passes, before.passes.List()
	*steps = slices.Insert(*steps, at, Step(s))
}

// placeInside carries the filter into a source's own pipelines, if dropping rows there changes no others.
// It never enters a slice, or a subquery that is shared.
func (p placer) placeInside(source Source) bool {
	switch source := source.(type) {
	case *Union, *Spread:
	case *Transfer:
		if source.Way == gathering {
			return false
		} else if p.filter.join.Partial {
			if source.Rows >= sieveRows || p.use == AllFilters {
				source.filters = append(source.filters, p.filter)
			}
			return true
		}
	case *Group:
		if source.InOrder || !slices.Contains(source.Keys, p.v) {
			return false
		}
	default:
		return false
	}
	for _, input := range nestOf(source).inputs {
		p.place(&input.Steps, len(input.Steps), input.Source)
	}
	return true
}

// leavesAlone reports whether a step passes a variable on as it came, and treats each of its values by itself.
func leavesAlone(step Step, v Var) bool {
	switch step := step.(type) {
	case *Filter, *Within, *Link, *sieve:
		return true
	case *Extend:
		return step.Var != v
	case *Alias:
		return step.Var != v
	case *Unify:
		return step.Var != v
	case *Intersect:
		return step.Var != v
	case *GroupEachMorsel:
		return slices.Contains(step.Keys, v) && !step.concatenates()
	case interface{ Shape() *Joining }:
		return slices.Contains(step.Shape().carry, v)
	}
	return false
}
