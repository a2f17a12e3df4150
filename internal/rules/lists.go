package rules

import (
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// "For each member of a list" has no stratified form in SPARQL. So a rule may have one block that is repeated
// for each member, and it stands for an ordinary rule for each length of list that the data has.
var (
	eachBlock  = rdf.IRI(Namespace + "each")
	chainBlock = rdf.IRI(Namespace + "chain")
	member     = rdf.IRI(Namespace + "member")
)

// MaxListLength bounds the members of a list that a block is repeated for.
const MaxListLength = 256

// block returns the rule's block, or nil.
func (r *rule) block() (block *sparql.Service) {
	mapJoined(r.query.Where, false, func(part sparql.Pattern, named bool) sparql.Pattern {
		if s, ok := part.(*sparql.Service); ok && !named {
			block = s
		}
		return part
	})
	return block
}

// listOf returns the triple of a block that names the list and its member.
func listOf(block *sparql.Service) sparql.Triple { return block.In.(*sparql.BGP).Triples[0] }

func (r *rule) checkLists() {
	block := r.block()
	sparql.WalkPattern(r.query.Where, func(p sparql.Pattern) {
		s, ok := p.(*sparql.Service)
		switch {
		case !ok:
		case s.Endpoint.Term != eachBlock && s.Endpoint.Term != chainBlock:
			refuse("a rule cannot call a SERVICE", r.origin)
		case s != block:
			refuse("a rule may have one block for a list, among its own triples", r.origin)
		}
	})
	if block == nil {
		return
	}
	bgp, ok := block.In.(*sparql.BGP)
	if !ok || len(bgp.Triples) < 2 || listOf(block).P.Term != member || !listOf(block).S.IsVar() || !listOf(block).O.IsVar() ||
		slices.ContainsFunc(bgp.Triples, func(t sparql.Triple) bool { return t.S.Triple != nil || t.O.Triple != nil }) {
		refuse("a block for a list must have ?list weft:member ?member, and then plain triples", r.origin)
	}
	if block.Endpoint.Term == chainBlock && len(bgp.Triples) != 2 {
		refuse("a chain must have one triple after its list", r.origin)
	}
	if _, vars := r.guard(); !vars.Has(listOf(block).S.Var) {
		refuse("the list of a block must be the value of an RDFS or OWL property", r.origin)
	}
}

// unrolled returns the rule for lists of a length.
func (r *rule) unrolled(length int) *rule {
	block, b := r.block(), builder{r.query.Vars}
	outside := mentioned(replaceJoined(r.query.Where, block, new(sparql.BGP))).Union(r.headVariables())
	list, repeated := listOf(block), block.In.(*sparql.BGP).Triples[1:]
	all, cell, link := new(sparql.BGP), list.S, repeated[0].S
	for i := range length {
		own := map[sparql.Node]sparql.Node{list.O: b.fresh()}
		rename := func(n sparql.Node) sparql.Node {
			if _, renamed := own[n]; !renamed && (!n.IsVar() || outside.Has(n.Var) || n == list.S) {
				return n
			} else if !renamed {
				own[n] = b.fresh()
			}
			return own[n]
		}
		next := sparql.Node{Term: rdfNil}
		if i < length-1 {
			next = b.fresh()
		}
		all.Triples = append(all.Triples, sparql.Triple{S: cell, P: sparql.Node{Term: rdfFirst}, O: own[list.O]}, sparql.Triple{S: cell, P: sparql.Node{Term: rdfRest}, O: next})
		cell = next
		for _, t := range repeated {
			copied := sparql.Triple{S: rename(t.S), P: rename(t.P), O: rename(t.O)}
			if block.Endpoint.Term == chainBlock {
				if copied.S, copied.O = link, t.O; i < length-1 {
					copied.O = b.fresh()
				}
				link = copied.O
			}
			all.Triples = append(all.Triples, copied)
		}
	}
	return r.with(replaceJoined(r.query.Where, block, all), b.vars)
}

// forLists returns the rule if it has no block, and otherwise a rule for each length that its lists have.
func (e *engine) forLists(r *rule, on *state) (rules map[int]*rule) {
	block := r.block()
	if block == nil {
		return map[int]*rule{0: r}
	}
	guard, _ := r.guard()
	list := listOf(block).S
	starts, _ := e.distinct(r.with(join(guard...), r.query.Vars), []sparql.Var{list.Var}, on, math.MaxInt)
	cells, seen := map[batch.ID]bool{}, map[batch.ID]bool{}
	for _, start := range starts {
		cells[start[0]] = true
	}
	rules = map[int]*rule{}
	// A list that is longer than it has cells goes round in a circle.
	for length, rest, end := 1, e.id(rdfRest), e.id(rdfNil); len(cells) > 0 && length <= len(seen)+len(cells); length++ {
		next := map[batch.ID]bool{}
		for cell := range cells {
			seen[cell] = true
			for statement := range on.expanded().statements(match{ids: [4]batch.ID{subject: cell, predicate: rest}}) {
				next[statement[object]] = true
			}
		}
		if cells = next; !cells[end] {
			continue
		}
		if delete(cells, end); length > MaxListLength {
			refuse(fmt.Sprintf("a list in the schema has more than %d members", MaxListLength), r.origin)
		}
		rules[length] = r.unrolled(length)
	}
	return rules
}
