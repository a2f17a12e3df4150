package plan

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
)

// Aggregates of different variables need every combination of their values in one row, which for the branches of
// a star is the product of their sizes. Each by itself needs only its own branch, and at most a count of the others.

// apart returns an aggregation for each set of variables that the aggregates read, if the body has so many rows
// that this is the better way. Otherwise it returns nil.
func (a *aggregation) apart(p *planner, rows float64) (parts []*aggregation) {
	for _, each := range a.aggregates {
		own := valuesOf(each).Without(a.keys...)
		at := slices.IndexFunc(parts, func(part *aggregation) bool {
			theirs := valuesOf(part.aggregates...).Without(a.keys...)
			return theirs.Covers(own) || own.Covers(theirs)
		})
		if at < 0 {
			at, parts = len(parts), append(parts, &aggregation{body: a.body, keys: a.keys, single: a.single})
		}
		parts[at].aggregates = append(parts[at].aggregates, each)
	}
	// GROUP_CONCATs are expected to list their values in step.
	if len(parts) < 2 || a.concatenates() {
		return nil
	}
	pays := rows >= eagerWorth/groupCost+float64(2*len(parts))*p.rowsRead(a.body) || rows > batch.Size && a.hasOrderForEach()
	if !pays && p.method != exec.ForceIndex || !p.maySplit(a.body, len(parts)) {
		return nil
	}
	for _, part := range parts {
		part.binds = exec.VarsOf(a.keys...)
		for _, each := range part.aggregates {
			part.binds = part.binds.With(each.Var)
		}
		part.always, part.mentions = a.always.Intersect(part.binds), part.binds
	}
	return parts
}

// hasOrderForEach reports whether the body is one pattern, and the aggregates want its distinct values, which an index
// has in order for each variable.
func (a *aggregation) hasOrderForEach() bool {
	if len(a.body.relations) != 1 || len(a.body.clauses) > 0 {
		return false
	}
	pattern, isAtom := a.body.relations[0].(*atom)
	return isAtom && exec.VarsOf(pattern.slots[predicate].v).Covers(exec.VarsOf(a.keys...)) &&
		slices.ContainsFunc(a.aggregates, func(each exec.Aggregate) bool { return each.Distinct })
}

// rowsRead returns the size of all the patterns of a group, those of its clauses included.
func (p *planner) rowsRead(gr *group) (rows float64) {
	for _, r := range gr.relations {
		sz := p.sizeOf(r)
		rows += max(sz.patternRows, sz.rows)
	}
	for _, c := range gr.clauses {
		if c.body != nil {
			rows += p.rowsRead(c.body)
		}
	}
	return rows
}

// joinParts joins the parts of an aggregation, which all have the same groups. An unbound key is one like any other.
func (a *aggregation) joinParts(p *planner, parts []*aggregation, filters []*clause, g goal) *stream {
	s := parts[0].start(p, filters, g.inner())
	for _, part := range parts[1:] {
		rows, always := s.rows, s.always
		p.joinOnKeys(s, part.start(p, filters, g.inner()), a.keys, g)
		s.rows, s.always = rows, always.Union(part.always)
	}
	return s
}
