package exec

import (
	"github.com/weft/weft/internal/batch"
)

// Extend binds a variable to the value of an expression.
type Extend struct {
	Estimate
	Var  Var
	Expr Expr
	// Once says that equal values must get equal IDs even if nothing needs the terms' own.
	Once bool

	carry         []Var
	needed, asKey bool
}

func (x *Extend) narrow(n need) need {
	x.needed, x.asKey = n.vars.Has(x.Var), n.keys.Has(x.Var)
	n = n.without(x.Var)
	x.carry = n.vars.List()
	return x.Expr.need(n)
}

func (x *Extend) idle() bool { return !x.needed }

func (x *Extend) open(w *worker, next sink) sink {
	p, evaluator := newPicker(w.run, x.carry), x.Expr.Program.NewEvaluator()
	if x.Once && !x.asKey {
		evaluator.HoldOnce()
	}
	var values []batch.ID
	return x.Expr.guard(w, x.carry, func(b *batch.Batch) error {
		evaluator.Eval(b, fit(w.run, &values, b.N), x.asKey || x.Once)
		out := p.all(b)
		out.Cols[x.Var] = values
		return next(out)
	})
}

func (x *Extend) describe(e *explainer) description {
	return description{name: "bind", detail: e.plan.Query.ExprString(x.Expr.Source) + " as " + e.vars([]Var{x.Var})}
}

// Alias binds a variable to the column of another, or to a constant if that is NoVar. It copies nothing.
// With the constant Unbound it hides the variable from the steps that follow.
type Alias struct {
	Estimate
	Var, Of  Var
	Constant batch.ID

	carry  []Var
	needed bool
}

func (a *Alias) narrow(n need) need {
	input := n.without(a.Var)
	a.needed, a.carry = n.vars.Has(a.Var), input.vars.List()
	if n.keys.Has(a.Var) {
		return input.comparing(a.Of)
	}
	return input.reading(VarsOf(a.Of))
}

func (a *Alias) idle() bool { return !a.needed }

func (a *Alias) open(w *worker, next sink) sink {
	p := newPicker(w.run, a.carry)
	var constants []batch.ID
	return func(b *batch.Batch) error {
		out := p.all(b)
		switch {
		case a.Of != NoVar:
			out.Cols[a.Var] = b.Cols[a.Of]
		case a.Constant != batch.Unbound:
			if len(constants) < b.N {
				fill(fit(w.run, &constants, b.N), a.Constant)
			}
			out.Cols[a.Var] = constants[:b.N]
		}
		return next(out)
	}
}

func (a *Alias) describe(e *explainer) description {
	value := e.term(a.Constant)
	if a.Of != NoVar {
		value = e.vars([]Var{a.Of})
	}
	return description{name: "alias", detail: value + " as " + e.vars([]Var{a.Var})}
}
