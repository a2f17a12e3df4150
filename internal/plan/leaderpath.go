package plan

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// tellsApart reports whether a path may link a term to itself and not to those that it equals, by taking no step.
func tellsApart(path *sparql.Path) bool {
	if path.Op >= sparql.PathZeroOrOne {
		return path.MayBeEmpty()
	}
	return slices.ContainsFunc(path.Parts, tellsApart)
}

// staysAlike reports whether a repetition links the members of a group to each other wherever it links one to itself.
// It does if an end is a term that equals no other, or if it can step along the equality itself.
func (p *planner) staysAlike(in graph, from slot, path *sparql.Path, to slot) bool {
	alone := func(end slot) bool { return end.isConstant() && in.equal.Size(in.equal.Leader(end.id)) == 1 }
	equality := in.equal.Leader(in.equal.ByMember.KeyAt(0)[predicate])
	var steps func(*sparql.Path) bool
	steps = func(part *sparql.Path) bool {
		return part.Op == sparql.PathLink && in.equal.Leader(p.intern(part.IRIs[0])) == equality ||
			part.Op != sparql.PathSequence && slices.ContainsFunc(part.Parts, steps)
	}
	return path.Op >= sparql.PathZeroOrOne && (alone(from) || alone(to) || steps(path))
}

// meetsLeaders reports whether a step of a path may have a leader in it.
func (p *planner) meetsLeaders(in graph, path *sparql.Path) bool {
	switch path.Op {
	case sparql.PathLink:
		const from, to = 0, 1 // Any two variables will do.
		link := p.intern(path.IRIs[0])
		return path.IRIs[0].Kind() == rdf.KindIRI && !p.mayHoldLeaders(in, [3]slot{varSlot(from), constant(link), varSlot(to)}).IsEmpty()
	case sparql.PathNegated:
		return true
	}
	return slices.ContainsFunc(path.Parts, func(part *sparql.Path) bool { return p.meetsLeaders(in, part) })
}

// repetition is a repeated path whose search goes from leader to leader.
type repetition struct {
	*group
	ends   [2]slot
	search *closure
}

func (r *repetition) pushCost(p *planner, rows float64, bound []variable) float64 {
	var known []variable
	for i, end := range r.ends {
		if slices.Contains(bound, end.v) {
			known = append(known, r.search.ends[i].v)
		}
	}
	return r.search.pushCost(p, rows, known)
}

// repeatAmongLeaders returns the group for a repetition of a step, or nil if no equal terms are on its way.
func (p *planner) repeatAmongLeaders(in graph, from slot, whole, step *sparql.Path, to slot, zero, repeats bool) *group {
	if in.equal == nil || in.equal.besides != nil || !p.meetsLeaders(in, step) {
		return nil
	}
	e := p.newExpansion(in, exec.VarsOf(from.v, to.v))
	apart := whole.MayBeEmpty() && !p.staysAlike(in, from, whole, to)
	if apart {
		step, zero = p.nonEmpty(step), false
	}
	ends, stored := in.withStandIns(e.standIns).storedSlots([3]slot{from, varSlot(noVar), to}), p.storedPath(in, step)
	search := p.newClosure(in.stored(), ends[subject], ends[object], zero, repeats, func(from, to slot) *group { return p.path(in.stored(), from, stored, to) })
	g := groupOf(e.around(groupOf(search)))
	if apart {
		// Steps lead to other terms, and the path without its links leads each term to itself.
		sides := make([]sparql.Expr, 2)
		for i, end := range []slot{from, to} {
			if sides[i] = end.v; end.isConstant() {
				sides[i] = p.constant(end.id)
			}
		}
		g.apply(newFilter(call(sparql.OpNot, call(sparql.OpSameTerm, sides...))))
		g = newUnion([]*group{p.path(in, from, withoutLinks(whole), to), g})
	}
	return groupOf(&repetition{g, [2]slot{from, to}, search})
}

// mapLinks returns a path with others in the place of its links and negated sets.
func mapLinks(path *sparql.Path, replace func(*sparql.Path) *sparql.Path) *sparql.Path {
	if path.Op == sparql.PathLink || path.Op == sparql.PathNegated {
		return replace(path)
	}
	next := &sparql.Path{Op: path.Op}
	for _, part := range path.Parts {
		next.Parts = append(next.Parts, mapLinks(part, replace))
	}
	return next
}

func withoutLinks(path *sparql.Path) *sparql.Path {
	nothing := &sparql.Path{Op: sparql.PathLink, IRIs: []rdf.Term{trueConstant.Term}} // A literal is no predicate.
	return mapLinks(path, func(*sparql.Path) *sparql.Path { return nothing })
}

// storedPath returns the path that leads from leader to leader where one does from member to member.
func (p *planner) storedPath(in graph, path *sparql.Path) *sparql.Path {
	return mapLinks(path, func(step *sparql.Path) *sparql.Path {
		ids, stored := make([]batch.ID, len(step.IRIs)), &sparql.Path{Op: step.Op}
		for i, iri := range step.IRIs {
			ids[i] = p.intern(iri)
		}
		for _, id := range ids {
			leader, whole := in.equal.Leader(id), true
			for member := range in.equal.Members(leader) {
				if whole = step.Op == sparql.PathLink || slices.Contains(ids, member) || !in.equal.IsIRI(member); !whole || step.Op == sparql.PathLink {
					break
				}
			}
			if whole { // A negated set leaves a group out only if it has all its IRIs.
				stored.IRIs = append(stored.IRIs, p.constant(leader).Term)
			}
		}
		return stored
	})
}

// nonEmpty returns a path that links what one does in at least one step.
func (p *planner) nonEmpty(path *sparql.Path) *sparql.Path {
	if p.spend(); !path.MayBeEmpty() {
		return path
	}
	next := &sparql.Path{Op: path.Op}
	for i, part := range path.Parts {
		first := p.nonEmpty(part)
		if path.Op == sparql.PathSequence && i < len(path.Parts)-1 {
			first = &sparql.Path{Op: path.Op, Parts: append([]*sparql.Path{first}, path.Parts[i+1:]...)}
		}
		next.Parts = append(next.Parts, first)
	}
	switch path.Op {
	case sparql.PathZeroOrOne:
		return next.Parts[0]
	case sparql.PathZeroOrMore:
		next.Op = sparql.PathOneOrMore
	case sparql.PathSequence:
		next.Op = sparql.PathAlternative
	}
	return next
}
