package rules

import (
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// read is a way in which a rule's solutions depend on statements.
type read struct {
	atom
	// joined says that every solution has a statement that matches the atom. The solutions that a new statement
	// brings are then found by matching the atom against that statement alone.
	joined bool
	// negative says that more statements may mean fewer solutions.
	negative bool
	// keys has a bit for each position with a variable that has, in each solution that a statement brings or
	// takes away, the value that the statement has there.
	keys uint8
	// grouping is set if the atom is joined inside a GROUP BY.
	grouping *grouping
	// barred, unless nil, is the pattern that the atom is in, and that must have no match.
	barred sparql.Pattern
	// path is set if the statements are steps of it.
	path *sparql.PathPattern
	// further says that the key is not the statement's term but an end of the path that leads to it.
	further bool
	// anyNode says that the path matches each node of the graph in no steps, and so reads all statements.
	anyNode bool
}

// grouping says how to find the groups that a statement bears on, where it does not have their keys itself.
type grouping struct {
	in   sparql.Pattern
	read int // of that pattern
	// keys are the variables that a solution of the rule shares with those of its group.
	keys exec.Vars
}

// readsOf returns the reads of a pattern. The joined ones are in the order in which mapJoined visits them.
func readsOf(p sparql.Pattern) (reads []read) {
	switch t := p.(type) {
	case *sparql.BGP:
		for _, triple := range t.Triples {
			r := read{atom: atom{triple.S, triple.P, triple.O, defaultGraph}, joined: true}
			for position, n := range r.atom[:graph] {
				if n.IsVar() {
					r.keys |= 1 << position
				}
			}
			reads = append(reads, r)
		}
		return reads
	case *sparql.PathPattern:
		return pathReads(t)
	case *sparql.Join:
		for _, part := range t.Parts {
			reads = append(reads, readsOf(part)...)
		}
		return anchored(reads)
	case *sparql.LeftJoin:
		return anchored(slices.Concat(readsOf(t.Left), keyedBy(plan.AlwaysBound(t.Left), true, append(readsOf(t.Right), existsReads(t.Cond, true)...))))
	case *sparql.Minus:
		return anchored(slices.Concat(readsOf(t.Left), keyedBy(plan.AlwaysBound(t.Left), true, barredAs(t.Right, readsOf(t.Right)))))
	case *sparql.Filter:
		return withExists(t.In, existsReads(t.Cond, false))
	case *sparql.Extend:
		return withExists(t.In, existsReads(t.Expr, true))
	case *sparql.Graph:
		reads = readsOf(t.In)
		for i := range reads {
			reads[i].grouping = nil
			if r := &reads[i]; !r.named() {
				if r.atom[graph] = t.Name; t.Name.IsVar() {
					r.keys |= 1 << graph
				}
			}
		}
		return reads
	case *sparql.Group:
		reads = readsOf(t.In)
		for i := range reads {
			if reads[i].joined {
				reads[i].grouping = &grouping{t.In, i, plan.AlwaysBound(t.In)}
			}
		}
		reads = keyedBy(exec.VarsOf(t.Keys...), true, reads)
		for _, e := range sparql.Exprs(t) {
			reads = append(reads, keyedBy(nil, true, existsReads(e, true))...)
		}
		return reads
	case *sparql.Project:
		return keyedBy(exec.VarsOf(t.Vars...), false, readsOf(t.In))
	case *sparql.Service: // A block of a list is read once it is unrolled.
		return nil
	}
	for _, child := range sparql.Children(p) {
		reads = append(reads, readsOf(child)...)
	}
	for i := range reads {
		reads[i].joined = false
	}
	return reads
}

func withExists(in sparql.Pattern, inner []read) []read {
	if len(inner) == 0 {
		return readsOf(in)
	}
	return anchored(slices.Concat(readsOf(in), keyedBy(plan.AlwaysBound(in), false, inner)))
}

// keyedBy returns the reads of an inner pattern that is tied to the outside by some variables.
func keyedBy(vars exec.Vars, negative bool, reads []read) []read {
	for i := range reads {
		r := &reads[i]
		if r.joined, r.negative = false, r.negative || negative; r.grouping != nil {
			r.grouping.keys = r.grouping.keys.Intersect(vars)
		}
		for position, n := range r.atom {
			if r.keys>>position&1 != 0 && !vars.Has(n.Var) {
				r.keys &^= 1 << position
			}
		}
	}
	return reads
}

func existsReads(e sparql.Expr, negative bool) (reads []read) {
	switch t := e.(type) {
	case *sparql.Exists:
		reads = readsOf(t.Pattern)
		for i := range reads {
			reads[i].negative = reads[i].negative || negative
		}
	case *sparql.Call:
		for _, arg := range t.Args {
			reads = append(reads, existsReads(arg, negative || t.Op != sparql.OpAnd && t.Op != sparql.OpOr)...)
		}
		if t.Op == sparql.OpNot {
			if exists, ok := t.Args[0].(*sparql.Exists); ok {
				return barredAs(exists.Pattern, reads)
			}
		}
	}
	return reads
}

func barredAs(p sparql.Pattern, reads []read) []read {
	for i := range reads {
		reads[i].barred = p
	}
	return reads
}

// anchored drops the reads of all nodes by paths that have an end which is a node of the graph anyway.
func anchored(reads []read) []read {
	if !slices.ContainsFunc(reads, func(r read) bool { return r.anyNode }) {
		return reads
	}
	all := slices.Clone(reads)
	return slices.DeleteFunc(reads, func(r read) bool {
		return r.anyNode && !r.named() && slices.ContainsFunc(all, func(by read) bool {
			ends := []sparql.Node{r.path.S, r.path.O}
			return by.joined && !by.named() && (slices.Contains(ends, by.atom[subject]) || slices.Contains(ends, by.atom[object]))
		})
	})
}

func pathReads(p *sparql.PathPattern) (reads []read) {
	step := func(link sparql.Node) read { return read{atom: atom{anything, link, anything, defaultGraph}, path: p} }
	if p.Path.MayBeEmpty() && p.S.Term.IsZero() && p.O.Term.IsZero() {
		r := step(anything)
		r.anyNode = true
		reads = append(reads, r)
	}
	if link := repeatedLink(p.Path); !link.IsZero() && (p.S.IsVar() || p.O.IsVar()) {
		near, position, end := step(sparql.Node{Term: link}), subject, p.S
		if !end.IsVar() {
			position, end = object, p.O
		}
		near.atom[position], near.keys = end, 1<<position
		far := near
		far.further = true
		return append(reads, near, far)
	}
	var visit func(path *sparql.Path)
	visit = func(path *sparql.Path) {
		switch path.Op {
		case sparql.PathLink:
			reads = append(reads, step(sparql.Node{Term: path.IRIs[0]}))
		case sparql.PathNegated:
			reads = append(reads, step(anything))
		}
		for _, part := range path.Parts {
			visit(part)
		}
	}
	visit(p.Path)
	return reads
}

// repeatedLink returns the predicate of a path that only repeats one, or the zero Term.
func repeatedLink(path *sparql.Path) rdf.Term {
	if path.Op >= sparql.PathZeroOrOne && path.Parts[0].Op == sparql.PathLink {
		return path.Parts[0].IRIs[0]
	}
	return rdf.Term{}
}
