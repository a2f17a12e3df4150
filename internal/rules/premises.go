package rules

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
)

// solution is the values of some variables.
type solution struct {
	vars []sparql.Var
	ids  []batch.ID
}

// shownVariables returns those that a proof needs of a solution.
func (r *rule) shownVariables() []sparql.Var {
	return r.headVariables().Union(exec.VarsOf(sparql.InScope(r.query.Where)...)).List()
}

// value returns what a node stands for in a solution, or Unbound.
func (p *prover) value(n sparql.Node, s solution) batch.ID {
	if t := n.Triple; t != nil {
		var keys [3]string
		for i, part := range []sparql.Node{t.S, t.P, t.O} {
			if keys[i] = termkey.Of(p.term(p.value(part, s))); keys[i] == "" {
				return batch.Unbound
			}
		}
		return p.intern(termkey.AppendTriple(nil, keys[0], keys[1], keys[2]))
	}
	if at := slices.Index(s.vars, n.Var); n.IsVar() && at >= 0 {
		return s.ids[at]
	}
	return p.id(n.Term)
}

func (p *prover) instantiate(a atom, s solution) match {
	m := match{named: a.named()}
	for i, n := range a {
		m.ids[i] = p.value(n, s)
	}
	return m
}

// mostInputs bounds the statements that a proof lists for one pattern under an aggregate or an OPTIONAL.
const mostInputs = 20

// premises returns the statements that a solution rests on. Those of the joined atoms are certain. For a path
// they are a shortest way, and for other patterns some statements that match with the solution's values put in.
func (p *prover) premises(n *node, s solution) (statements []index.Key) {
	for _, read := range n.reads {
		m := p.instantiate(read.atom, s)
		switch {
		case read.joined:
			statements = append(statements, m.ids)
		case p.bare || read.barred != nil || read.further || read.anyNode:
		case read.path != nil:
			from, to := p.value(read.path.S, s), p.value(read.path.O, s)
			if !repeatedLink(read.path.Path).IsZero() && from != batch.Unbound && to != batch.Unbound && (from != to || !read.path.Path.MayBeEmpty()) {
				statements = append(statements, shortestWay(from, to, p.all.along(m, false))...)
			}
		default:
			listed := 0
			for statement := range p.all.statements(m) {
				if statements, listed = append(statements, statement), listed+1; !read.negative || listed == mostInputs {
					break
				}
			}
		}
	}
	return statements
}

// absent returns the patterns that a solution needs to have no match, with its values put in.
func (p *prover) absent(n *node, s solution) (patterns []string) {
	var previous sparql.Pattern
	for _, read := range n.reads {
		if read.barred == nil || read.further || read.anyNode {
			continue
		}
		show := func(node sparql.Node) string {
			if id := p.value(node, s); id != batch.Unbound {
				return p.term(id).String()
			}
			return n.query.NodeString(node)
		}
		var text string
		if path := read.path; path != nil {
			text = show(path.S) + " " + n.query.PathString(path.Path) + " " + show(path.O)
		} else {
			text = show(read.atom[subject]) + " " + show(read.atom[predicate]) + " " + show(read.atom[object])
		}
		if read.named() {
			text = "GRAPH " + show(read.atom[graph]) + " { " + text + " }"
		}
		if last := len(patterns) - 1; read.barred != previous {
			patterns, previous = append(patterns, text), read.barred
		} else if !strings.HasSuffix(patterns[last], text) {
			patterns[last] += " . " + text
		}
	}
	return patterns
}
