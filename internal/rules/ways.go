package rules

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
)

// links returns the statements that lead on from a term, which is their subject.
type links func(from batch.ID) []index.Key

// along returns the links that have the predicate and the graph of a match, or those turned round.
func (s *state) along(m match, backward bool) links {
	return func(from batch.ID) (statements []index.Key) {
		if m.ids[subject], m.ids[object] = from, batch.Unbound; backward {
			m.ids[subject], m.ids[object] = batch.Unbound, from
		}
		for statement := range s.statements(m) {
			if backward {
				statement[subject], statement[object] = statement[object], statement[subject]
			}
			statements = append(statements, statement)
		}
		return statements
	}
}

// shortestWay returns the statements on a shortest way, of at least one step, between two terms.
func shortestWay(from, to batch.ID, onward links) (statements []index.Key) {
	arrival := map[batch.ID]index.Key{}
	for queue := []batch.ID{from}; len(queue) > 0 && arrival[to] == (index.Key{}); queue = queue[1:] {
		for _, statement := range onward(queue[0]) {
			if _, reached := arrival[statement[object]]; !reached {
				arrival[statement[object]], queue = statement, append(queue, statement[object])
			}
		}
	}
	for last, ok := arrival[to]; ok; last, ok = arrival[last[subject]], last[subject] != from {
		statements = append(statements, last)
	}
	slices.Reverse(statements)
	return statements
}

// wayTo returns a shortest way from the subject of a transitive statement to its object, in steps that do not rest on
// transitivity. They are of its predicate, or of one that rules copy or invert into that.
func (p *prover) wayTo(goal index.Key) []index.Key {
	type source struct {
		link     batch.ID
		backward bool
	}
	sources := []source{{link: goal[predicate]}}
	var asserted, direct, derived []links // The second kind follows from asserted statements in one step.
	for i := 0; i < len(sources); i++ {
		s := sources[i]
		if asserted = append(asserted, p.asserted.along(match{ids: index.Key{predicate: s.link}}, s.backward)); p.all.snapshot.UnionDefaultGraph() {
			asserted = append(asserted, p.asserted.along(match{index.Key{predicate: s.link}, true}, s.backward))
		}
		var others []use
		for _, u := range p.net.makers[relation{predicate: s.link}] {
			n, next := p.net.nodes[u.node], source{}
			switch copied, inverted := n.copies(), n.inverts(); {
			case !n.groundAtomsHold(p.all), n.chain != nil && n.chain.made == n.chain.step:
			case !copied.IsZero():
				next = source{p.id(copied), s.backward}
			case !inverted.IsZero():
				next = source{p.id(inverted), !s.backward}
			default:
				others = append(others, u)
			}
			if next.link != batch.Unbound && !slices.Contains(sources, next) {
				sources = append(sources, next)
			}
		}
		if others != nil && !p.isEquality(goal) { // Once terms are equal, each rule that made two so seems to make all.
			derived = append(derived, p.madeBy(others, p.all, s.link, s.backward))
		}
		others = slices.DeleteFunc(slices.Clone(others), func(u use) bool {
			v := p.star(p.net.nodes[u.node])
			if v != nil {
				direct = append(direct, p.rays(p.net.nodes[u.node], v))
			}
			return v != nil
		})
		if len(others) > 0 {
			direct = append(direct, p.madeBy(others, p.asserted, s.link, s.backward))
		}
	}
	for _, further := range [][]links{nil, direct, derived} {
		// A statement with a literal is not turned round, so not each link makes a step.
		steps := func(from batch.ID) (statements []index.Key) {
			for _, onward := range slices.Concat(asserted, further) {
				statements = append(statements, onward(from)...)
			}
			return slices.DeleteFunc(statements, func(s index.Key) bool {
				return !p.all.snapshot.Has(index.Key{s[subject], goal[predicate], s[object]})
			})
		}
		if way := shortestWay(goal[subject], goal[object], steps); way != nil {
			return way
		}
	}
	return nil
}

// rays returns the links, in both directions, that a node's star makes from asserted statements.
func (p *prover) rays(n *node, star *variant) links {
	return func(from batch.ID) []index.Key {
		if p.stars[n] == nil {
			rays := map[batch.ID][]index.Key{}
			rows, _ := p.solutions(n, star, p.asserted, nil, math.MaxInt)
			p.budget.MustCharge(len(rows) * stepBytes)
			for _, ends := range rows {
				for i, end := range ends {
					rays[end] = append(rays[end], index.Key{end, p.equality(), ends[1-i]})
				}
			}
			p.stars[n] = rays
		}
		return p.stars[n][from]
	}
}

// madeBy returns the links of a predicate that some heads make from a state.
func (p *prover) madeBy(heads []use, on *state, link batch.ID, backward bool) links {
	candidates := p.all.along(match{ids: index.Key{predicate: link}}, backward)
	turn := func(statements []index.Key) []index.Key {
		for i := 0; backward && i < len(statements); i++ {
			statements[i][subject], statements[i][object] = statements[i][object], statements[i][subject]
		}
		return statements
	}
	return func(from batch.ID) (statements []index.Key) {
		for _, wanted := range p.setOf(turn(candidates(from))) {
			for _, u := range heads {
				n := p.net.nodes[u.node]
				if on == p.asserted && !n.monotone {
					continue
				}
				v := n.explaining(u.at)
				rows, _ := p.solutions(n, v, on, []*run{wanted}, firstEffort)
				for _, row := range rows {
					statements = append(statements, p.instantiate(n.heads[u.at].made(), solution{v.query.Columns, row}).ids)
				}
			}
		}
		return turn(statements)
	}
}
