package rules

import (
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// chain is a rule that extends the statements of one predicate by a step along another, or along the same:
//
//	?x made ?z  if  ?x made ?y . ?y step ?z     or, backward,  if  ?x step ?y . ?y made ?z
//
// Joins would find each pair once for each way to it, in as many rounds as the longest way has steps. A search
// over the strongly connected components finds it once.
type chain struct {
	made, step rdf.Term
	backward   bool
}

// plain reports whether the body is only triples.
func (r *rule) plain() bool {
	plain := true
	sparql.WalkPattern(r.query.Where, func(p sparql.Pattern) {
		_, triples := p.(*sparql.BGP)
		_, joins := p.(*sparql.Join)
		plain = plain && (triples || joins)
	})
	return plain
}

// shape returns the head and the atoms that are not ground, of a plain rule with one head in the default graph.
func (r *rule) shape() (made atom, body []atom, ok bool) {
	if len(r.heads) != 1 || r.heads[0].named() || !r.plain() {
		return made, nil, false
	}
	for _, read := range r.reads {
		if !read.ground() {
			body = append(body, read.atom)
		}
	}
	return r.heads[0].atom, body, true
}

func (r *rule) chain() *chain {
	made, body, ok := r.shape()
	if !ok || len(body) != 2 {
		return nil
	}
	first, second := body[0], body[1]
	if first[subject] != made[subject] {
		first, second = second, first
	}
	link, a, b := made[predicate].Term, first[predicate].Term, second[predicate].Term
	switch {
	case first[subject] != made[subject] || first[object] != second[subject] || second[object] != made[object],
		!distinctVariables(made[subject], first[object], made[object]), a.IsZero(), b.IsZero():
		return nil
	case a == link:
		return &chain{link, b, false}
	case b == link:
		return &chain{link, a, true}
	}
	return nil
}

// copies returns the predicate whose statements the rule repeats with another, or the zero Term.
func (r *rule) copies() rdf.Term { return r.restates(subject, object) }

// inverts is copies for a rule that turns the statements round.
func (r *rule) inverts() rdf.Term { return r.restates(object, subject) }

func (r *rule) restates(from, to int) rdf.Term {
	made, body, ok := r.shape()
	if !ok || len(body) != 1 || body[0] != (atom{made[from], body[0][predicate], made[to], defaultGraph}) || !distinctVariables(made[subject], made[object]) {
		return rdf.Term{}
	}
	return body[0][predicate].Term
}
