package plan

import (
	"sync"

	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
)

// Unfolding is the Impl of a [sparql.Procedure] that has an input. Its values are IDs of the snapshot's terms.
type Unfolding interface {
	// NewUnfolder may keep in memo what it works out from the dictionary.
	NewUnfolder(terms *dict.Terms, memo *sync.Map) exec.Unfolder
}

// Nothing is known of an unfolding until it runs. These guesses have the patterns after it look its values up.
const (
	unfoldedRows = 200
	unfoldCost   = 200_000
)

// unfolding is the solutions of a group, each with every value that a procedure gives it.
type unfolding struct {
	scope
	source *sparql.Procedure
	body   *group
}

func (p *planner) unfolding(t *sparql.Procedure, in graph) *group {
	u := &unfolding{scope: binding(t.Vars...), source: t, body: p.translate(t.In, in)}
	u.absorb(&u.body.scope)
	return p.pinned(groupOf(u))
}

func (u *unfolding) measure(p *planner) size {
	sz := p.sizeOf(u.body)
	return size{rows: sz.rows * unfoldedRows, cost: sz.cost + sz.rows*unfoldCost, distinct: sz.distinct}
}

func (u *unfolding) start(p *planner, filters []*clause, g goal) *stream {
	after, before := divide(filters, func(c *clause) bool { return c.mentions.Has(u.source.Vars[0]) })
	s, impl := u.body.start(p, before, g.inner().reading(u.body.binds)), u.source.Impl.(Unfolding)
	step := &exec.Unfold{Name: u.source.Name, Var: u.source.Vars[0], NewUnfolder: func(terms *dict.Terms) exec.Unfolder {
		return impl.NewUnfolder(terms, p.snapshot.Memo())
	}}
	for _, arg := range u.source.Args {
		value := p.slot(arg)
		if value.isConstant() {
			value.v = p.fresh()
			s.set(value.v, value.id)
		}
		step.Args = append(step.Args, value.v)
	}
	s.add(step, unfoldCost, s.rows*unfoldedRows, g)
	s.bind(exec.VarsOf(step.Var), exec.VarsOf(step.Var))
	p.lowerClauses(s, after, g)
	return s
}
