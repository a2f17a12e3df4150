package rules

import (
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
)

// The positions of a statement.
const (
	subject = iota
	predicate
	object
	graph
)

// atom is a pattern of one statement.
type atom [4]sparql.Node

var (
	defaultGraph = sparql.Node{Var: -1}
	anything     = sparql.Node{Var: -2}
)

func (a atom) named() bool { return a[graph] != defaultGraph }

// ground reports whether the atom is one statement of the default graph.
func (a atom) ground() bool {
	return !a.named() && !a[subject].Term.IsZero() && !a[predicate].Term.IsZero() && !a[object].Term.IsZero()
}

// overlaps reports whether a statement could match both atoms.
func (a atom) overlaps(b atom) bool {
	for i := range a {
		if x, y := a[i].Term, b[i].Term; x != y && !x.IsZero() && !y.IsZero() {
			return false
		}
	}
	return a.named() == b.named()
}

// variables returns those of an atom, inside triple terms too.
func (a atom) variables() (vars exec.Vars) {
	for _, n := range a {
		n.WalkVars(func(v sparql.Var) {
			if v >= 0 {
				vars = vars.With(v)
			}
		})
	}
	return vars
}

func (a atom) replacing(nodes map[sparql.Node]sparql.Node) atom {
	for position, n := range a {
		if with, ok := nodes[n]; ok {
			a[position] = with
		}
	}
	return a
}

func (a atom) triple() sparql.Triple {
	return sparql.Triple{S: a[subject], P: a[predicate], O: a[object]}
}

// distinctVariables reports whether the nodes are variables, all different.
func distinctVariables(nodes ...sparql.Node) bool {
	for i, n := range nodes {
		if !n.IsVar() || slices.Contains(nodes[:i], n) {
			return false
		}
	}
	return true
}
