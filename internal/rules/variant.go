package rules

import (
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
)

// variant is a query for some of a rule's solutions. It leaves out the joined atoms that are ground, which
// whoever runs it has looked up.
type variant struct {
	query *sparql.Query
	// delta, unless nil, is the pattern that matches only the changes, and probe is its atom.
	delta *sparql.BGP
	probe atom
	// anyMember has the columns in which a leader will do for all its group. With onlyStored the query matches the
	// statements as they are stored, and with ownChanges the delta does.
	anyMember              exec.Vars
	onlyStored, ownChanges bool
}

func (v *variant) showing(columns []sparql.Var) *variant {
	v.query.Columns, v.anyMember = columns, nil
	return v
}

// headVariables returns the variables that the heads have.
func (r *rule) headVariables() (vars exec.Vars) {
	for _, h := range r.heads {
		vars = vars.Union(h.variables())
	}
	return vars
}

// leadingVariables returns those of the heads for which a leader makes the same statements as its members do.
func (r *rule) leadingVariables() exec.Vars {
	vars := r.headVariables()
	for _, h := range r.heads {
		if h.named() {
			vars = vars.Minus(h.variables())
		} else if link := h.atom[predicate]; link.IsVar() { // A blank node is no predicate.
			vars = vars.Without(link.Var)
		}
	}
	return vars
}

// whole is the variant for all the solutions.
func (r *rule) whole() *variant { return r.joinedTo(-1) }

// joinedTo returns the variant in which the nth joined atom matches only the changes.
func (r *rule) joinedTo(n int) *variant {
	query, v := *r.query, &variant{anyMember: r.leadingVariables()}
	query.Where = mapJoined(query.Where, false, func(part sparql.Pattern, named bool) sparql.Pattern {
		bgp, ok := part.(*sparql.BGP)
		if !ok {
			return part
		}
		rest := new(sparql.BGP)
		part = rest
		for _, t := range bgp.Triples {
			switch n--; {
			case !named && (atom{t.S, t.P, t.O, defaultGraph}).ground():
			case n == -1:
				v.delta = &sparql.BGP{Triples: []sparql.Triple{t}}
				part = join(v.delta, rest)
			default:
				rest.Triples = append(rest.Triples, t)
			}
		}
		return part
	})
	query.Columns, v.query = r.headVariables().List(), &query
	return v
}

// affected returns the variant with at least the solutions that changes to one of the reads bring or take away.
func (r *rule) affected(i int) *variant {
	changed := r.reads[i]
	if changed.joined {
		before := 0
		for _, other := range r.reads[:i] {
			if other.joined {
				before++
			}
		}
		v := r.joinedTo(before)
		v.probe = changed.atom
		return v
	}
	if changed.keys == 0 {
		return r.whole()
	}
	b, probe := builder{r.query.Vars}, changed.atom
	var lead sparql.Pattern
	for position, n := range probe {
		isKey := changed.keys>>position&1 != 0
		if isKey && (!changed.further || position == graph) || n == defaultGraph || !n.Term.IsZero() {
			continue
		}
		if probe[position] = b.fresh(); isKey {
			path := &sparql.PathPattern{S: n, O: probe[position], Path: &sparql.Path{Op: sparql.PathOneOrMore, Parts: changed.path.Path.Parts}}
			if lead = path; position == object {
				path.S, path.O = path.O, path.S
			}
		}
	}
	return r.probed(probe, lead, b.vars)
}

// making returns the variant with the solutions for which one of the heads is among the changes.
func (r *rule) making(i int) *variant { return r.probed(r.heads[i].made(), nil, r.query.Vars) }

// probed returns the variant that joins the rule's solutions with the changes that match an atom, and with a
// further pattern if that is not nil.
func (r *rule) probed(probe atom, further sparql.Pattern, vars []string) *variant {
	delta := &sparql.BGP{Triples: []sparql.Triple{probe.triple()}}
	var changes sparql.Pattern = delta
	if further != nil {
		changes = join(changes, further)
	}
	if probe.named() {
		changes = &sparql.Graph{Name: probe[graph], In: changes}
	}
	v := r.restricted(changes)
	v.probe, v.delta, v.query.Vars = probe, delta, slices.Clip(vars)
	return v
}

// restricted returns the variant with the solutions that agree with one of a pattern.
func (r *rule) restricted(to sparql.Pattern) *variant {
	v := r.whole()
	// The pattern must not give a value to a variable that a solution leaves unbound.
	for _, shared := range sparql.InScope(to) {
		if int(shared) < len(r.query.Vars) && !r.always.Has(shared) {
			v.query.Where = &sparql.Filter{In: v.query.Where, Cond: &sparql.Call{Op: sparql.OpBound, Args: []sparql.Expr{shared}}}
		}
	}
	v.query.Where = join(to, v.query.Where)
	return v
}
