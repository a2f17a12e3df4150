package blazegraph

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// Blazegraph hands a service the solutions so far, wherever they were bound, while the algebra shows an expression
// only its own group. So the binds and filters that services turn into are "late": each moves out to the nearest
// group that binds what it reads.

// adopt adds an element to the group, and takes on what the groups inside it have deferred.
func (r *rewriter) adopt(e sparql.Element) {
	_, isUnion := e.Pattern.(*sparql.Union)
	var binders map[sparql.Var]int
	if e.Kind == sparql.OptionalElement && e.Deferred != nil {
		binders = r.bindersUpTo(e)
	}
	for _, late := range e.Deferred {
		switch {
		case late.Kind != sparql.FilterElement || e.Kind == sparql.JoinElement && !isUnion:
			r.late = append(r.late, late)
		case e.Kind == sparql.OptionalElement:
			// The condition of an OPTIONAL sees both sides.
			r.require(late, binders)
			e.Expr = and(e.Expr, late.Expr)
		default:
			r.at = late.At
			r.fail("inside UNION, a search by place needs its variables bound in the same branch")
		}
	}
	e.Deferred = nil
	r.Elements = append(r.Elements, e)
}

// bindersUpTo has the variables that the elements so far may bind, and the next. It goes on from where it stopped.
func (r *rewriter) bindersUpTo(next sparql.Element) map[sparql.Var]int {
	if r.bound == nil {
		r.bound = map[sparql.Var]int{}
	}
	maps.Copy(r.bound, lastBinders(append(slices.Clip(r.Elements[r.scanned:]), next)))
	r.scanned = len(r.Elements)
	return r.bound
}

func and(a, b sparql.Expr) sparql.Expr {
	if a == nil {
		return b
	}
	return &sparql.Call{Op: sparql.OpAnd, Args: []sparql.Expr{a, b}}
}

// lastBinders returns, for each variable that some elements may bind, the position of the last that may.
func lastBinders(elements []sparql.Element) map[sparql.Var]int {
	last := map[sparql.Var]int{}
	for i, e := range elements {
		for _, v := range bindsOf(e) {
			last[v] = i
		}
	}
	return last
}

func bindsOf(e sparql.Element) []sparql.Var {
	switch e.Kind {
	case sparql.BindElement:
		return []sparql.Var{e.Var}
	case sparql.JoinElement, sparql.OptionalElement:
		return sparql.InScope(e.Pattern)
	}
	return nil
}

// needs returns the variables that a bind or a filter reads, but for a bind's own.
func needs(element sparql.Element) (vars []sparql.Var) {
	sparql.WalkExpr(element.Expr, func(e sparql.Expr) bool {
		if v, ok := e.(sparql.Var); ok && (element.Kind != sparql.BindElement || v != element.Var) {
			vars = append(vars, v)
		}
		return true
	})
	return vars
}

// missing returns the variables that a late element needs and that nothing binds.
func missing(late sparql.Element, binders map[sparql.Var]int) []sparql.Var {
	return slices.DeleteFunc(needs(late), func(v sparql.Var) bool {
		_, bound := binders[v]
		return bound
	})
}

// placeLate defers each late element, or puts it where its variables are final. That is as early as it can be,
// so that a BIND or an OPTIONAL after it sees its value.
func (r *rewriter) placeLate() {
	if r.late == nil {
		return
	}
	binders, after := lastBinders(r.Elements), map[int][]sparql.Element{}
	for _, late := range r.late {
		if r.Nested && len(missing(late, binders)) > 0 {
			r.Deferred = append(r.Deferred, late)
			continue
		}
		position := 0
		if late.Kind == sparql.BindElement {
			position = binders[late.Var]
		} else {
			r.require(late, binders)
		}
		for _, v := range needs(late) {
			position = max(position, binders[v])
		}
		after[position] = append(after[position], late)
	}
	var elements []sparql.Element
	for i := range max(len(r.Elements), 1) {
		elements = append(append(elements, r.Elements[i:min(i+1, len(r.Elements))]...), after[i]...)
	}
	r.Elements = elements
}

// require makes it an error if a filter reads a variable that neither the group nor a parameter binds. The filter
// would drop every row.
func (r *rewriter) require(filter sparql.Element, binders map[sparql.Var]int) {
	if r.InExists {
		return
	}
	r.at = filter.At
	for _, v := range missing(filter, binders) {
		errorAt, name := r.Errors(r.at), r.Name(v)
		r.join(&sparql.Procedure{Name: "require", Args: []sparql.Node{{Var: v}}, Impl: requirement(func() error {
			return errorAt("a search by place needs ?%s, which nothing in its group or around it binds", name)
		})})
	}
}

// requirement is a procedure that has the one empty solution if its argument has a value.
type requirement func() error

func (unmet requirement) Solve(_ *plan.Data, args []rdf.Term) ([][]batch.ID, int, error) {
	if args[0].IsZero() {
		return nil, 0, unmet()
	}
	return nil, 1, nil
}

func (r *rewriter) bindLate(v sparql.Var, e sparql.Expr) {
	r.late = append(r.late, sparql.Element{Kind: sparql.BindElement, Var: v, Expr: e, At: r.at})
}

func (r *rewriter) filterLate(e sparql.Expr) {
	r.late = append(r.late, sparql.Element{Kind: sparql.FilterElement, Expr: e, At: r.at})
}
