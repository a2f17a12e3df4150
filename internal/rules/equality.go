package rules

import (
	"slices"

	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// findEquality looks for a predicate that the rules make symmetric and transitive, and whose object they put in
// the place of its subject in each position of any statement.
func (p *Program) findEquality() {
	type evidence struct {
		symmetric, transitive []*rule
		substitutions         [3][]*rule
	}
	found := map[rdf.Term]*evidence{}
	var order []rdf.Term
	of := func(link rdf.Term) *evidence {
		if found[link] == nil {
			found[link], order = new(evidence), append(order, link)
		}
		return found[link]
	}
	for _, r := range p.rules {
		made, body, ok := r.shape()
		if !ok || len(body) != len(r.reads) {
			continue
		}
		if c := r.chain(); c != nil && c.made == c.step {
			of(c.made).transitive = append(of(c.made).transitive, r)
		}
		if len(body) == 1 && distinctVariables(made[subject], made[object]) && body[0] == (atom{made[object], made[predicate], made[subject], defaultGraph}) {
			e := of(made[predicate].Term)
			e.symmetric = append(e.symmetric, r)
		}
		for i := 0; i < 2 && len(body) == 2; i++ {
			equal, copied := body[i], body[1-i]
			position := slices.Index(copied[:graph], equal[subject])
			if position < 0 || equal[predicate].Term.IsZero() || !distinctVariables(copied[subject], copied[predicate], copied[object], equal[object]) {
				continue
			}
			if copied[position] = equal[object]; copied == made {
				e := of(equal[predicate].Term)
				e.substitutions[position] = append(e.substitutions[position], r)
			}
		}
	}
	for _, link := range order {
		e := found[link]
		if e.symmetric != nil && e.transitive != nil && !slices.ContainsFunc(e.substitutions[:], func(rules []*rule) bool { return rules == nil }) {
			p.equality = link
			for position, rules := range e.substitutions {
				p.substitutions[position] = rules[0]
				for _, r := range rules {
					r.substitutes = true
				}
			}
			p.leaveOutEquality(slices.Concat(e.symmetric, e.transitive, slices.Concat(e.substitutions[:]...)))
			return
		}
	}
}

// leaveOutEquality makes the rules that run on leaders: all but those of the equality, which the groups see to.
// A literal can be equal to terms without being in their group, so one rule stays to put it in their place.
func (p *Program) leaveOutEquality(implied []*rule) {
	p.running = slices.DeleteFunc(slices.Clone(p.rules), func(r *rule) bool { return slices.Contains(implied, r) })
	r := p.substitutions[object]
	value := r.heads[0].atom[object].Var
	noMember := call(sparql.OpOr, call(sparql.OpIsLiteral, value), call(sparql.OpIsTriple, value))
	p.running = append(p.running, r.with(&sparql.Filter{In: r.query.Where, Cond: noMember}, r.query.Vars))
}
