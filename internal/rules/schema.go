package rules

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

const (
	namespaceRDFS = "http://www.w3.org/2000/01/rdf-schema#"
	namespaceOWL  = "http://www.w3.org/2002/07/owl#"
)

// ofData are the terms of RDFS and OWL that describe things, and not classes or properties.
var ofData = []string{"sameAs", "differentFrom", "Thing", "Nothing", "NamedIndividual", "label", "comment", "seeAlso", "member", "Resource"}

func isSchemaTerm(t rdf.Term) bool {
	if t.Kind() != rdf.KindIRI {
		return false
	}
	name, ok := strings.CutPrefix(t.Value(), namespaceRDFS)
	if !ok {
		name, ok = strings.CutPrefix(t.Value(), namespaceOWL)
	}
	return ok && !slices.Contains(ofData, name) || t == rdfFirst || t == rdfRest
}

// isSchema reports whether an atom matches only statements about classes, properties and lists.
func (a atom) isSchema() bool {
	return !a.named() && (isSchemaTerm(a[predicate].Term) || a[predicate].Term == rdfType && isSchemaTerm(a[object].Term))
}

// guard returns the part of the body that finds the rule's properties and classes in the schema, and the
// variables of that. It has none unless a variable that stands for a property or a class is among them.
func (r *rule) guard() (parts []sparql.Pattern, vars exec.Vars) {
	var wanted exec.Vars
	want := func(a atom) {
		if a[predicate].IsVar() {
			wanted = wanted.With(a[predicate].Var)
		} else if a[predicate].Term == rdfType && a[object].IsVar() {
			wanted = wanted.With(a[object].Var)
		}
	}
	for _, h := range r.heads {
		want(h.atom)
	}
	for _, read := range r.reads {
		if read.joined {
			want(read.atom)
		}
	}
	var rest []sparql.Pattern
	mapJoined(r.query.Where, false, func(part sparql.Pattern, named bool) sparql.Pattern {
		switch t := part.(type) {
		case *sparql.BGP:
			for _, triple := range t.Triples {
				if !named && triple.S.Triple == nil && triple.O.Triple == nil && (atom{triple.S, triple.P, triple.O, defaultGraph}).isSchema() {
					rest = append(rest, &sparql.BGP{Triples: []sparql.Triple{triple}})
				}
			}
		case *sparql.PathPattern:
			if !named && t.S.IsVar() && t.O.IsVar() && isSchemaTerm(repeatedLink(t.Path)) {
				rest = append(rest, t)
			}
		case *sparql.Service:
			wanted = wanted.With(listOf(t).S.Var)
		}
		return part
	})
	for grew := true; grew; {
		before := len(parts)
		rest = slices.DeleteFunc(rest, func(part sparql.Pattern) bool {
			own := exec.VarsOf(sparql.InScope(part)...)
			if !own.Meets(wanted) {
				return false
			}
			parts, vars, wanted = append(parts, part), vars.Union(own), wanted.Union(own)
			return true
		})
		grew = len(parts) > before
	}
	// A path of no steps matches a term that is put in even where it would not have matched the variable.
	if !slices.ContainsFunc(parts, func(part sparql.Pattern) bool { _, ok := part.(*sparql.BGP); return ok }) {
		return nil, nil
	}
	return parts, vars
}

func (r *rule) readsSchema() bool {
	parts, _ := r.guard()
	return len(parts) > 0
}

// template is a rule that has an instance for each solution of its guard.
type template struct {
	guard *rule // without heads
	vars  []sparql.Var
	// rest is the rule without the conditions that the guard has, and shown has the variables that it needs
	// elsewhere than in its joined atoms and its heads.
	rest  *rule
	shown exec.Vars
}

// template returns nil for a rule that does not read the schema.
func (r *rule) template() *template {
	parts, vars := r.guard()
	if len(parts) == 0 {
		return nil
	}
	guard, rest := join(parts...), r.query.Where
	if filter, ok := rest.(*sparql.Filter); ok {
		rest = filter.In
		for _, cond := range conjuncts(filter.Cond) {
			if vars.Covers(exec.VarsIn(cond)) && len(readsOf(&sparql.Filter{In: new(sparql.BGP), Cond: cond})) == 0 {
				guard = &sparql.Filter{In: guard, Cond: cond}
			} else {
				rest = &sparql.Filter{In: rest, Cond: cond}
			}
		}
	}
	t := &template{guard: r.with(guard, r.query.Vars), vars: vars.List(), rest: r.with(rest, r.query.Vars)}
	t.guard.heads = nil
	t.shown = mentioned(mapJoined(rest, false, func(part sparql.Pattern, _ bool) sparql.Pattern {
		if _, ok := part.(*sparql.Union); ok {
			return part
		}
		return new(sparql.BGP)
	}))
	return t
}

// instance returns the rule with terms for the guard's variables. The guard's atoms stay in it, now ground, so
// an instance that outlives its part of the schema infers nothing.
func (t *template) instance(values []rdf.Term) *rule {
	put := func(n sparql.Node) sparql.Node {
		if at := slices.Index(t.vars, n.Var); n.IsVar() && at >= 0 {
			return sparql.Node{Term: values[at]}
		}
		return n
	}
	where := mapJoined(t.rest.query.Where, false, func(part sparql.Pattern, _ bool) sparql.Pattern {
		if _, ok := part.(*sparql.Union); ok {
			return part
		}
		shown := &sparql.Values{Rows: make([][]rdf.Term, 1)}
		for _, v := range sparql.InScope(part) {
			if at := slices.Index(t.vars, v); at >= 0 && (t.shown.Has(v) || insideTriple(part, v)) {
				shown.Vars, shown.Rows[0] = append(shown.Vars, v), append(shown.Rows[0], values[at])
			}
		}
		switch p := part.(type) {
		case *sparql.BGP:
			bgp := new(sparql.BGP)
			for _, triple := range p.Triples {
				bgp.Triples = append(bgp.Triples, sparql.Triple{S: put(triple.S), P: put(triple.P), O: put(triple.O)})
			}
			part = bgp
		case *sparql.PathPattern:
			part = &sparql.PathPattern{S: put(p.S), O: put(p.O), Path: p.Path}
		}
		if len(shown.Vars) == 0 {
			return part
		}
		return join(shown, part)
	})
	r := t.rest.with(where, t.rest.query.Vars)
	r.instance, r.heads = true, slices.Clone(r.heads)
	for i := range r.heads {
		for position, n := range r.heads[i].atom {
			r.heads[i].atom[position] = put(n)
		}
	}
	return r
}

// insideTriple reports whether a variable occurs in a triple term of some triples or a path.
func insideTriple(part sparql.Pattern, v sparql.Var) bool {
	var nodes []sparql.Node
	switch p := part.(type) {
	case *sparql.BGP:
		for _, t := range p.Triples {
			nodes = append(nodes, t.S, t.O)
		}
	case *sparql.PathPattern:
		nodes = append(nodes, p.S, p.O)
	}
	return slices.ContainsFunc(nodes, func(n sparql.Node) bool {
		return n.Triple != nil && (atom{n, anything, anything, anything}).variables().Has(v)
	})
}
