package rules

import (
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
)

// mapJoined returns a pattern with other parts in the place of those that every solution matches: its triples,
// paths, UNIONs and blocks of lists, apart from those under OPTIONAL, in a subquery or the like.
func mapJoined(p sparql.Pattern, named bool, replace func(part sparql.Pattern, named bool) sparql.Pattern) sparql.Pattern {
	switch t := p.(type) {
	case *sparql.BGP, *sparql.PathPattern, *sparql.Union, *sparql.Service:
		return replace(p, named)
	case *sparql.Join:
		parts := make([]sparql.Pattern, len(t.Parts))
		for i, part := range t.Parts {
			parts[i] = mapJoined(part, named, replace)
		}
		return &sparql.Join{Parts: parts}
	case *sparql.Filter:
		return &sparql.Filter{In: mapJoined(t.In, named, replace), Cond: t.Cond}
	case *sparql.Extend:
		return &sparql.Extend{In: mapJoined(t.In, named, replace), Var: t.Var, Expr: t.Expr}
	case *sparql.LeftJoin:
		return &sparql.LeftJoin{Left: mapJoined(t.Left, named, replace), Right: t.Right, Cond: t.Cond}
	case *sparql.Minus:
		return &sparql.Minus{Left: mapJoined(t.Left, named, replace), Right: t.Right}
	case *sparql.Graph:
		return &sparql.Graph{Name: t.Name, In: mapJoined(t.In, true, replace)}
	}
	return p
}

func replaceJoined(p, old, with sparql.Pattern) sparql.Pattern {
	return mapJoined(p, false, func(part sparql.Pattern, _ bool) sparql.Pattern {
		if part == old {
			return with
		}
		return part
	})
}

func join(parts ...sparql.Pattern) sparql.Pattern { return &sparql.Join{Parts: parts} }

// mentioned returns the variables that occur anywhere in a pattern.
func mentioned(p sparql.Pattern) (vars exec.Vars) {
	sparql.WalkPattern(p, func(p sparql.Pattern) {
		switch p.(type) {
		case *sparql.BGP, *sparql.PathPattern, *sparql.Values, *sparql.Graph, *sparql.Group, *sparql.Project:
			vars = vars.With(sparql.InScope(p)...)
		}
		for _, e := range sparql.Exprs(p) {
			vars = vars.Union(exec.VarsIn(e))
		}
		if extend, ok := p.(*sparql.Extend); ok {
			vars = vars.With(extend.Var)
		}
	})
	return vars
}

func conjuncts(e sparql.Expr) (all []sparql.Expr) {
	c, ok := e.(*sparql.Call)
	if !ok || c.Op != sparql.OpAnd {
		return []sparql.Expr{e}
	}
	for _, arg := range c.Args {
		all = append(all, conjuncts(arg)...)
	}
	return all
}

func call(op sparql.Op, args ...sparql.Expr) sparql.Expr { return &sparql.Call{Op: op, Args: args} }
