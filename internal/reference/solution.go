package reference

import (
	"encoding/binary"
	"slices"

	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// solution maps each variable to a term, or to the zero Term. No two lists of solutions share one.
type solution []rdf.Term

// emptySolution has a spare slot, so that even a solution without variables has an address of its own.
func (r *run) emptySolution() solution { return make(solution, len(r.query.Vars)+1) }

func (s solution) terms(vars []sparql.Var) []rdf.Term {
	terms := make([]rdf.Term, len(vars))
	for i, v := range vars {
		terms[i] = s[v]
	}
	return terms
}

// key is the same for two solutions exactly when they bind the same terms.
func (s solution) key() string {
	var key []byte
	for _, t := range s {
		key = append(binary.AppendUvarint(key, uint64(len(termkey.Of(t)))), termkey.Of(t)...)
	}
	return string(key)
}

func (s solution) bindsAny(vars ...sparql.Var) bool {
	return slices.ContainsFunc(vars, func(v sparql.Var) bool { return !s[v].IsZero() })
}

func (s solution) compatible(other solution) bool {
	for v, t := range s {
		if !t.IsZero() && !other[v].IsZero() && t != other[v] {
			return false
		}
	}
	return true
}

// overlaps reports whether both solutions bind some variable.
func (s solution) overlaps(other solution) bool {
	for v, t := range s {
		if !t.IsZero() && !other[v].IsZero() {
			return true
		}
	}
	return false
}

func (s solution) merge(other solution) solution {
	merged := slices.Clone(s)
	for v, t := range other {
		if !t.IsZero() {
			merged[v] = t
		}
	}
	return merged
}

// match binds the node's variables so that it stands for a term, and reports whether that can be done.
func (s solution) match(n sparql.Node, t rdf.Term) bool {
	switch {
	case n.Triple != nil:
		triple, ok := t.Triple()
		return ok && s.matchTriple(*n.Triple, triple)
	case !n.IsVar():
		return n.Term == t
	case s[n.Var].IsZero():
		s[n.Var] = t
	}
	return s[n.Var] == t
}

func (s solution) matchTriple(pattern sparql.Triple, t rdf.Triple) bool {
	return s.match(pattern.P, t.P) && s.match(pattern.S, t.S) && s.match(pattern.O, t.O)
}

// substitute returns a node with the solution's terms in place of the variables that it binds.
func (s solution) substitute(n sparql.Node) sparql.Node {
	switch {
	case n.Triple != nil:
		inner := s.substituteTriple(*n.Triple)
		return sparql.Node{Triple: &inner}
	case n.IsVar() && s.bindsAny(n.Var):
		return sparql.Node{Term: s[n.Var]}
	}
	return n
}

func (s solution) substituteTriple(t sparql.Triple) sparql.Triple {
	return sparql.Triple{S: s.substitute(t.S), P: s.substitute(t.P), O: s.substitute(t.O)}
}
