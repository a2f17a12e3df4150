package exec

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
)

// Chooser makes one value of all the objects that a subject has. One goroutine uses it.
type Chooser interface {
	// Choose may set each of values that is Unbound, and leaves the others alone.
	Choose(c *Candidates, values []batch.ID)
}

// Candidates are the objects of a batch's subjects, some of which may be Unbound.
type Candidates struct {
	Subjects []batch.ID
	// Terms reads them, and NewTerm returns the ID for a value that is none of them.
	Terms   *dict.Reader
	NewTerm func(key []byte) batch.ID

	found *matches
}

// Objects returns those of a row, in ascending order.
func (c *Candidates) Objects(row int) []batch.ID {
	count := c.found.count[row]
	if count == 0 {
		return nil
	}
	return c.found.cols[0][c.found.start[row]:][:count]
}

// Choose binds a variable to what a [Chooser] makes of each row's matches in a pattern. Unlike a join, it
// neither drops nor repeats a row.
type Choose struct {
	Estimate
	Var, Subject Var
	// Keeps says that the input may bind Var already.
	Keeps bool
	// Lookup has the subject, or a term that stands for it, as its one key, and the object as its one binding.
	Lookup     *IndexJoin
	NewChooser func() Chooser

	carry         []Var
	needed, asKey bool
}

func (c *Choose) narrow(n need) need {
	c.needed, c.asKey = n.vars.Has(c.Var), n.keys.Has(c.Var)
	c.carry = n.vars.Without(c.Var).List()
	c.Lookup.narrow(need{vars: VarsOf(c.Lookup.sources()...), counts: true})
	if !c.Keeps {
		n = n.without(c.Var)
	}
	return n.comparing(c.Subject, c.Lookup.keys()[0])
}

func (c *Choose) nested() nest { return c.Lookup.nested() }

func (c *Choose) idle() bool { return !c.needed }

func (c *Choose) open(w *worker, next sink) sink {
	p, lookup, chooser := newPicker(w.run, c.carry), &prober{worker: w, op: c.Lookup}, c.NewChooser()
	candidates := &Candidates{Terms: w.plan.Env.Terms.NewReader()}
	if candidates.NewTerm = candidates.Terms.Hold; c.asKey {
		candidates.NewTerm = candidates.Terms.Intern
	}
	var values []batch.ID
	return func(b *batch.Batch) (err error) {
		if candidates.found, err = lookup.match(b); err != nil {
			return err
		}
		if clear(fit(w.run, &values, b.N)); c.Keeps {
			copy(values, column(b, c.Var))
		}
		candidates.Subjects = column(b, c.Subject)
		chooser.Choose(candidates, values)
		out := p.all(b)
		out.Cols[c.Var] = values
		return next(out)
	}
}

func (c *Choose) describe(e *explainer) description {
	return description{name: "choose", detail: e.vars([]Var{c.Var}) + " from " + e.access(&c.Lookup.Access)}
}
