package exec

import (
	"slices"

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

	found  []*matches // for each lookup
	merged []batch.ID
}

// Objects returns those of a row, in ascending order. They are valid until the next call.
func (c *Candidates) Objects(row int) []batch.ID {
	if len(c.found) == 1 {
		return c.found[0].list(row)
	}
	c.merged = c.merged[:0]
	for _, m := range c.found {
		c.merged = append(c.merged, m.list(row)...)
	}
	slices.Sort(c.merged)
	return slices.Compact(c.merged)
}

// Choose binds a variable to what a [Chooser] makes of each row's matches in some patterns. Unlike a join, it
// neither drops nor repeats a row.
type Choose struct {
	Estimate
	Var, Subject Var
	// Keeps says that the input may bind Var already.
	Keeps bool
	// Lookups each have the subject, or a term that stands for it, as their one key, and the object as their one binding.
	Lookups    []*IndexJoin
	NewChooser func() Chooser

	carry         []Var
	needed, asKey bool
}

func (c *Choose) narrow(n need) need {
	c.needed, c.asKey = n.vars.Has(c.Var), n.keys.Has(c.Var)
	c.carry = n.vars.Without(c.Var).List()
	if !c.Keeps {
		n = n.without(c.Var)
	}
	for _, lookup := range c.Lookups {
		lookup.narrow(need{vars: VarsOf(lookup.sources()...), counts: true})
		n = n.comparing(lookup.keys()...)
	}
	return n.comparing(c.Subject)
}

func (c *Choose) nested() nest { return nestOfLookups(c.Lookups) }

func (c *Choose) idle() bool { return !c.needed }

func (c *Choose) open(w *worker, next sink) sink {
	p, probers, chooser := newPicker(w.run, c.carry), make([]prober, len(c.Lookups)), c.NewChooser()
	for i, lookup := range c.Lookups {
		probers[i] = prober{worker: w, op: lookup}
	}
	candidates := &Candidates{Terms: w.plan.Env.Terms.NewReader(), found: make([]*matches, len(probers))}
	if candidates.NewTerm = candidates.Terms.Hold; c.asKey {
		candidates.NewTerm = candidates.Terms.Intern
	}
	var values []batch.ID
	return func(b *batch.Batch) (err error) {
		for i := range probers {
			if candidates.found[i], err = probers[i].match(b); err != nil {
				return err
			}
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
	return description{name: "choose", detail: e.vars([]Var{c.Var}) + " from " + e.access(&c.Lookups[0].Access)}
}
