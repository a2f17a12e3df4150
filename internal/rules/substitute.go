package rules

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/index"
)

// isEquality reports whether a statement says that two members of a group are equal.
func (p *prover) isEquality(statement index.Key) bool {
	groups := p.all.groups
	stored := groups.Stored(statement)
	return stored == index.Key{stored[subject], groups.Leader(p.equality()), stored[subject]} && groups.Size(stored[subject]) > 1
}

// substitute adds the likeliest steps to a goal about equal terms: from an asserted statement that differs from it only
// in those, or else from what rules make about their leaders. It puts the others off, which are as many as the groups
// have members, and reports whether it did.
func (p *prover) substitute(g *goal) bool {
	groups := p.all.groups
	stored := groups.Stored(g.statement)
	if stored[graph] != batch.Unbound || !slices.ContainsFunc(stored[:graph], func(id batch.ID) bool { return groups.Size(id) > 1 }) {
		return false
	}
	g.substituted = true
	p.postpone(g, g.cost)
	if source, found := assertedFor(stored, groups, p.asserted); found {
		source[graph] = batch.Unbound
		p.substituteIn(source, g)
		return true
	}
	rel := relation{predicate: stored[predicate]}
	wanted := []*run{p.setOf([]index.Key{stored})[rel]}
	for link, makers := range p.net.makers {
		if link.named || link.predicate != batch.Unbound && groups.Leader(link.predicate) != rel.predicate {
			continue
		}
		for _, u := range makers {
			n := p.net.nodes[u.node]
			if n.substitutes || !p.all.stored(n.made(u.at)).admits(stored) {
				continue
			}
			v := n.rule.making(u.at).showing(n.shownVariables())
			v.anyMember = exec.VarsOf(v.query.Columns...)
			rows, _ := p.solutions(n, v, p.all, wanted, fewChanges)
			for _, row := range rows {
				s := solution{v.query.Columns, row}
				source := p.instantiate(n.heads[u.at].made(), s).ids
				if !g.proved && p.all.snapshot.Has(source) {
					p.add(&step{node: n, solution: s, conclusion: p.substituteIn(source, g)}, p.premises(n, s))
				}
			}
		}
	}
	return true
}

// substituteIn adds the steps that lead from a statement to a goal, a term at a time, and returns the statement's goal.
func (p *prover) substituteIn(source index.Key, g *goal) *goal {
	for position, r := range p.program.substitutions {
		if from := g.statement; from[position] != source[position] {
			from[position] = source[position]
			p.add(&step{node: &node{rule: r}, conclusion: g}, []index.Key{{source[position], p.id(p.program.equality), g.statement[position]}, from})
			g = p.goal(from)
		}
	}
	return g
}
