package rules

import (
	"cmp"
	"slices"

	"github.com/weft/weft/rdf"
)

const throughNegation = "the rules cannot be stratified, since these recurse through negation, OPTIONAL or an aggregate"

// rank is a rule's place in the order of evaluation.
type rank struct {
	// stratum is above that of each rule that a negative read depends on. It is 0 only for monotone rules.
	stratum int
	// depth is above that of each rule that it depends on, unless that also depends on it.
	depth int
	// settled says that it reads only what lower strata infer.
	settled bool
}

// producer is a head of the rule with some number.
type producer struct {
	rule int32
	atom
}

// producers finds the heads that could make what an atom matches.
type producers struct {
	all         []producer
	byPredicate map[rdf.Term][]producer
	byObject    map[[2]rdf.Term][]producer
}

// The rules that copy statements to equal terms would tie all rules together, and the schema of an instance
// many. Both are left out here. If either does carry a conclusion back to a negation, evaluation finds out.
func producersOf(rules []*rule) *producers {
	p := &producers{byPredicate: map[rdf.Term][]producer{}, byObject: map[[2]rdf.Term][]producer{}}
	for i, r := range rules {
		for _, h := range r.heads {
			if made := (producer{int32(i), h.made()}); !r.substitutes {
				key := [2]rdf.Term{made.atom[predicate].Term, made.atom[object].Term}
				p.all, p.byPredicate[key[0]], p.byObject[key] = append(p.all, made), append(p.byPredicate[key[0]], made), append(p.byObject[key], made)
			}
		}
	}
	return p
}

func (p *producers) of(r *rule, read read) []producer {
	if r.substitutes || r.instance && read.isSchema() && !read.negative && (read.ground() || read.path != nil) {
		return nil
	}
	var some []producer
	switch link, value := read.atom[predicate].Term, read.atom[object].Term; {
	case link.IsZero():
		some = slices.Clone(p.all)
	case value.IsZero():
		some = slices.Concat(p.byPredicate[link], p.byPredicate[rdf.Term{}])
	default:
		some = slices.Concat(p.byObject[[2]rdf.Term{link, value}], p.byObject[[2]rdf.Term{link}], p.byPredicate[rdf.Term{}])
	}
	return slices.DeleteFunc(some, func(made producer) bool { return !made.overlaps(read.atom) })
}

// edges is a graph being put together. A marked edge must not lie on a cycle.
type edges struct {
	from, to []int32
	marked   []bool
}

func (e *edges) add(from, to int32, marked bool) {
	e.from, e.to, e.marked = append(e.from, from), append(e.to, to), append(e.marked, marked)
}

// check returns the graph's components, or refuses the rules of the nodes on a cycle with a marked edge.
func (e *edges) check(nodes int, reason string, ruleOf func(node int32) *rule) (component []int32, count int) {
	g := newDigraph(nodes, e.from, e.to)
	component, count = g.components()
	for i, marked := range e.marked {
		if marked && component[e.from[i]] == component[e.to[i]] {
			var culprits []*origin
			for _, node := range append([]int32{e.from[i]}, g.route(e.to[i], e.from[i])...) {
				if r := ruleOf(node); r != nil {
					culprits = append(culprits, r.origin)
				}
			}
			refuse(reason, culprits...)
		}
	}
	return component, count
}

// stratify ranks rules, or refuses them.
func stratify(rules []*rule) []rank {
	heads, needs := producersOf(rules), new(edges)
	for i, r := range rules {
		if r.wide != nil {
			continue
		}
		for _, read := range r.reads {
			for _, made := range heads.of(r, read) {
				needs.add(int32(i), made.rule, read.negative)
			}
		}
	}
	component, count := needs.check(len(rules), throughNegation, func(i int32) *rule { return rules[i] })

	ranks, order := make([]rank, count), make([]int, len(needs.from))
	for i, r := range rules {
		if !r.monotone {
			ranks[component[i]].stratum = 1
		}
	}
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(component[needs.from[a]], component[needs.from[b]]) })
	for _, i := range order {
		if own, needed := &ranks[component[needs.from[i]]], ranks[component[needs.to[i]]]; component[needs.from[i]] != component[needs.to[i]] {
			if needs.marked[i] {
				needed.stratum++
			}
			*own = rank{stratum: max(own.stratum, needed.stratum), depth: max(own.depth, needed.depth+1)}
		}
	}
	byRule := make([]rank, len(rules))
	for i := range rules {
		byRule[i] = ranks[component[i]]
		byRule[i].settled = true
	}
	for i, from := range needs.from {
		if byRule[from].stratum == byRule[needs.to[i]].stratum {
			byRule[from].settled = false
		}
	}
	return byRule
}
