package plan

import (
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
)

// common is a subquery that a query has in several places, and that is run once for all of them.
type common struct {
	body *group
	// vars are what the body calls the variables that each place has its own names for.
	vars []variable
	// op is nil until some place has been lowered, and result is then what is known of its rows.
	op     *exec.Shared
	result *stream
}

// reuse is one place's view of a common subquery.
type reuse struct {
	scope
	of    *common
	names []exec.Binding
}

// sharing is what the planner knows of a query's common subqueries.
type sharing struct {
	// commons has them by name, or by shape.
	commons map[string]*common
	// groupings is how many the query has, once that has been counted.
	groupings int
	shapes    map[string]int
	shared    []*exec.Shared
}

// reuseOf returns a view of the subquery with a key, whose variables are vars here. The first place gives its body.
func (p *planner) reuseOf(key string, vars []variable, body func() *group) *reuse {
	c := p.commons[key]
	if c == nil {
		if c = (&common{body: body(), vars: vars}); p.commons == nil {
			p.commons = make(map[string]*common)
		}
		p.commons[key] = c
	}
	r := &reuse{of: c}
	for i, v := range c.vars {
		if c.body.binds.Has(v) {
			r.names = append(r.names, exec.Binding{From: v, To: vars[i]})
		}
	}
	r.scope = scope{binds: r.rename(c.body.binds), always: r.rename(c.body.always)}
	r.mentions = r.binds
	return r
}

func (r *reuse) rename(vars variables) (own variables) {
	for _, b := range r.names {
		if vars.Has(b.From) {
			own = own.With(b.To)
		}
	}
	return own
}

// include translates one use of a named subquery.
func (p *planner) include(t *sparql.Shared) *group {
	body := func() *group { return p.translate(t.In, p.dataset.defaultGraph) }
	if t.Includes < 2 {
		return body()
	}
	return groupOf(p.reuseOf("%"+t.Name, sparql.InScope(t.In), body))
}

// findTwin lets an aggregation share its work with the others that differ only in the names of their variables.
func (p *planner) findTwin(a *aggregation, t *sparql.Group, in graph) *aggregation {
	// The shapes of nested groupings repeat each other, so very many would take quadratic time.
	const mostGroupings = 32
	if p.groupings == 0 {
		sparql.WalkPattern(p.query.Where, func(pattern sparql.Pattern) {
			if _, ok := pattern.(*sparql.Group); ok {
				p.groupings++
			}
		})
	}
	if p.groupings < 2 || p.groupings > mostGroupings || a.volatile || p.rule != nil || p.bindings != nil || in.name != p.dataset.defaultGraph.name {
		return a
	}
	if shape, vars, ok := p.query.Shape(t); ok {
		if p.shapes == nil {
			p.shapes = make(map[string]int)
		}
		alone := *a
		p.shapes[shape]++
		a.shape, a.twin = shape, p.reuseOf(shape, vars, func() *group { return groupOf(&alone) })
	}
	return a
}

// keep makes a stream the subquery's result.
func (c *common) keep(p *planner, result *stream) {
	result.expect(buildCost, goal{})
	c.result, c.op = result, &exec.Shared{In: result.pipeline()}
	p.shared = append(p.shared, c.op)
}

// shareStream returns a view of a stream's rows that may be started many times.
func (p *planner) shareStream(s *stream) *reuse {
	r := &reuse{scope: scope{binds: s.binds, always: s.always}, of: new(common)}
	for _, v := range s.binds.List() {
		r.names = append(r.names, exec.Binding{From: v, To: v})
	}
	r.of.keep(p, s)
	return r
}

func (r *reuse) measure(p *planner) size {
	whole := p.sizeOf(r.of.body)
	sz := size{rows: whole.rows, cost: whole.rows * scanCost}
	for _, b := range r.names {
		sz.distinct = append(sz.distinct, distinctCount{b.To, whole.distinctOf(b.From)})
	}
	return sz
}

func (r *reuse) start(p *planner, filters []*clause, g goal) *stream {
	c := r.of
	if c.op == nil {
		c.keep(p, c.body.start(p, nil, goal{vars: exec.VarsOf(c.vars...), stable: true}))
	}
	s := newStream(&exec.Replay{Of: c.op, Binds: slices.Clone(r.names)}, c.result.rows, c.result.cost)
	s.bind(r.binds, r.always)
	s.nodes, s.ordered, s.shuffled = r.rename(c.result.nodes), c.result.ordered, c.result.shuffled
	for _, b := range r.names {
		s.distinct[b.To] = c.result.distinctOf(b.From)
	}
	p.steady(s, g)
	p.lowerClauses(s, filters, g)
	return s
}
