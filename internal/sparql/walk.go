package sparql

// Children returns the patterns directly below p, which the caller must not change. Patterns under
// EXISTS are not among them: they belong to [Exprs].
func Children(p Pattern) []Pattern {
	switch p := p.(type) {
	case *Join:
		return p.Parts
	case *Union:
		return p.Parts
	case *LeftJoin:
		return []Pattern{p.Left, p.Right}
	case *Minus:
		return []Pattern{p.Left, p.Right}
	case *Filter:
		return []Pattern{p.In}
	case *Extend:
		return []Pattern{p.In}
	case *Graph:
		return []Pattern{p.In}
	case *Service:
		return []Pattern{p.In}
	case *Procedure:
		if p.In != nil {
			return []Pattern{p.In}
		}
	case *Shared:
		return []Pattern{p.In}
	case *Group:
		return []Pattern{p.In}
	case *OrderBy:
		return []Pattern{p.In}
	case *Project:
		return []Pattern{p.In}
	case *Distinct:
		return []Pattern{p.In}
	case *Slice:
		return []Pattern{p.In}
	}
	return nil
}

// Exprs returns the expressions that p itself evaluates.
func Exprs(p Pattern) (exprs []Expr) {
	switch p := p.(type) {
	case *Filter:
		exprs = append(exprs, p.Cond)
	case *Extend:
		exprs = append(exprs, p.Expr)
	case *LeftJoin:
		if p.Cond != nil {
			exprs = append(exprs, p.Cond)
		}
	case *Group:
		for _, a := range p.Aggregates {
			if a.Arg != nil {
				exprs = append(exprs, a.Arg)
			}
		}
	case *OrderBy:
		for _, key := range p.Keys {
			exprs = append(exprs, key.Expr)
		}
	}
	return exprs
}

// WalkPattern visits a pattern and all those inside it, under EXISTS too.
func WalkPattern(p Pattern, visit func(Pattern)) {
	visit(p)
	for _, child := range Children(p) {
		WalkPattern(child, visit)
	}
	for _, e := range Exprs(p) {
		WalkExpr(e, func(e Expr) bool {
			if exists, ok := e.(*Exists); ok {
				WalkPattern(exists.Pattern, visit)
			}
			return true
		})
	}
}

// WalkExpr visits e and, if visit returns true, its arguments in turn. It does not look inside an [Exists].
func WalkExpr(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	if call, ok := e.(*Call); ok {
		for _, arg := range call.Args {
			WalkExpr(arg, visit)
		}
	}
}

// WalkVars visits each occurrence of a variable in the node, from left to right.
func (n Node) WalkVars(visit func(Var)) {
	switch {
	case n.IsVar():
		visit(n.Var)
	case n.Triple != nil:
		n.Triple.WalkVars(visit)
	}
}

// WalkVars visits each occurrence of a variable in the triple, from left to right.
func (t Triple) WalkVars(visit func(Var)) {
	t.S.WalkVars(visit)
	t.P.WalkVars(visit)
	t.O.WalkVars(visit)
}

// InScope returns the variables that a solution of p may bind (section 18.2.1), hidden ones included,
// once each and in order of first appearance.
func InScope(p Pattern) []Var {
	var vars []Var
	var seen []bool
	walkInScope(p, func(v Var) {
		if missing := int(v) + 1 - len(seen); missing > 0 {
			seen = append(seen, make([]bool, missing)...)
		}
		if !seen[v] {
			seen[v] = true
			vars = append(vars, v)
		}
	})
	return vars
}

func walkInScope(p Pattern, visit func(Var)) {
	visitAll := func(vars []Var) {
		for _, v := range vars {
			visit(v)
		}
	}
	switch p := p.(type) {
	case *BGP:
		for _, t := range p.Triples {
			t.WalkVars(visit)
		}
	case *PathPattern:
		p.S.WalkVars(visit)
		p.O.WalkVars(visit)
	case *Minus:
		walkInScope(p.Left, visit)
	case *Extend:
		walkInScope(p.In, visit)
		visit(p.Var)
	case *Graph:
		p.Name.WalkVars(visit)
		walkInScope(p.In, visit)
	case *Service:
		p.Endpoint.WalkVars(visit)
		walkInScope(p.In, visit)
	case *Values:
		visitAll(p.Vars)
	case *Procedure:
		if p.In != nil {
			walkInScope(p.In, visit)
		}
		visitAll(p.Vars)
	case *Project:
		visitAll(p.Vars)
	case *Group:
		visitAll(p.Keys)
		for _, a := range p.Aggregates {
			visit(a.Var)
		}
	default:
		for _, child := range Children(p) {
			walkInScope(child, visit)
		}
	}
}

// WalkVars visits the variables of a pattern and its expressions, in scope or not, but for those that a subquery
// keeps to itself.
func WalkVars(p Pattern, visit func(Var)) {
	switch p := p.(type) {
	case *BGP, *PathPattern, *Values, *Project:
		walkInScope(p, visit)
		return
	case *Extend:
		visit(p.Var)
	case *Graph:
		p.Name.WalkVars(visit)
	case *Service:
		p.Endpoint.WalkVars(visit)
	case *Procedure:
		for _, v := range p.Vars {
			visit(v)
		}
	}
	for _, e := range Exprs(p) {
		WalkExpr(e, func(e Expr) bool {
			if v, ok := e.(Var); ok {
				visit(v)
			} else if exists, ok := e.(*Exists); ok {
				WalkVars(exists.Pattern, visit)
			}
			return true
		})
	}
	for _, child := range Children(p) {
		WalkVars(child, visit)
	}
}
