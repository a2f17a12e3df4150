package plan

import (
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

func call(op sparql.Op, args ...sparql.Expr) sparql.Expr {
	if len(args) == 1 && (op == sparql.OpAnd || op == sparql.OpOr) {
		return args[0]
	}
	return &sparql.Call{Op: op, Args: args}
}

// opOf returns the operator of a call, and OpCount for anything else.
func opOf(e sparql.Expr) sparql.Op {
	if c, ok := e.(*sparql.Call); ok {
		return c.Op
	}
	return sparql.OpCount
}

// mapArgs returns a copy of a call with other arguments.
func mapArgs(c *sparql.Call, replace func(sparql.Expr) sparql.Expr) *sparql.Call {
	mapped := *c
	mapped.Args = make([]sparql.Expr, len(c.Args))
	for i, arg := range c.Args {
		mapped.Args[i] = replace(arg)
	}
	return &mapped
}

// renamed returns an expression, which has no EXISTS, with other variables for some.
func renamed(e sparql.Expr, names map[variable]variable) sparql.Expr {
	switch t := e.(type) {
	case variable:
		if name, ok := names[t]; ok {
			return name
		}
	case *sparql.Call:
		return mapArgs(t, func(arg sparql.Expr) sparql.Expr { return renamed(arg, names) })
	}
	return e
}

// compared returns the variable that an operand is, or is the STR of, or else noVar.
func compared(e sparql.Expr) (v variable, asText bool) {
	if c, ok := e.(*sparql.Call); ok && c.Op == sparql.OpStr {
		e, asText = c.Args[0], true
	}
	if v, ok := e.(variable); ok {
		return v, asText
	}
	return noVar, false
}

func existsIn(e sparql.Expr) (patterns []sparql.Pattern) {
	sparql.WalkExpr(e, func(e sparql.Expr) bool {
		if exists, ok := e.(*sparql.Exists); ok {
			patterns = append(patterns, exists.Pattern)
		}
		return true
	})
	return patterns
}

// mentions reports whether a pattern itself, not counting those inside it, has a variable.
func mentions(pattern sparql.Pattern, v variable) bool {
	var own []variable
	switch t := pattern.(type) {
	case *sparql.BGP, *sparql.PathPattern, *sparql.Values, *sparql.Group, *sparql.Service, *sparql.Procedure, *sparql.Project:
		own = sparql.InScope(t)
	case *sparql.Extend:
		own = []variable{t.Var}
	case *sparql.Graph:
		t.Name.WalkVars(func(name variable) { own = append(own, name) })
	}
	return slices.Contains(own, v) || slices.ContainsFunc(sparql.Exprs(pattern), func(e sparql.Expr) bool { return exec.VarsIn(e).Has(v) })
}

// AlwaysBound returns some variables that every solution of a pattern binds, whatever the data.
func AlwaysBound(p sparql.Pattern) (vars exec.Vars) {
	switch t := p.(type) {
	case *sparql.BGP, *sparql.PathPattern:
		return exec.VarsOf(sparql.InScope(t)...)
	case *sparql.Join:
		for _, part := range t.Parts {
			vars = vars.Union(AlwaysBound(part))
		}
		return vars
	case *sparql.Union:
		vars = AlwaysBound(t.Parts[0])
		for _, part := range t.Parts[1:] {
			vars = vars.Intersect(AlwaysBound(part))
		}
		return vars
	case *sparql.Values:
		for i, v := range t.Vars {
			if !slices.ContainsFunc(t.Rows, func(row []rdf.Term) bool { return row[i].IsZero() }) {
				vars = vars.With(v)
			}
		}
		return vars
	case *sparql.Graph:
		if vars = AlwaysBound(t.In); t.Name.IsVar() {
			return vars.With(t.Name.Var)
		}
		return vars
	case *sparql.Group:
		return AlwaysBound(t.In).Intersect(exec.VarsOf(t.Keys...))
	case *sparql.Project:
		return AlwaysBound(t.In).Intersect(exec.VarsOf(t.Vars...))
	case *sparql.Service:
		if t.Silent {
			return nil
		}
	}
	if children := sparql.Children(p); len(children) > 0 {
		return AlwaysBound(children[0])
	}
	return nil
}
