package plan

import (
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
)

// subquery is a pattern with ORDER BY, DISTINCT or a slice.
type subquery struct {
	scope
	body          *group
	order         []exec.SortKey
	distinct      bool
	hasSlice      bool
	offset, limit uint64
}

// subquery translates solution modifiers. A projection alone does nothing: the variables that it drops
// are no others' anyway, and are never decoded unless something reads them.
func (p *planner) subquery(pattern sparql.Pattern, in graph) *group {
	q := &subquery{limit: sparql.NoLimit}
	if t, ok := pattern.(*sparql.Slice); ok {
		pattern, q.hasSlice, q.offset, q.limit = t.In, true, t.Offset, t.Limit
	}
	if t, ok := pattern.(*sparql.Distinct); ok {
		pattern, q.distinct = t.In, true
	}
	projection, projects := pattern.(*sparql.Project)
	if projects {
		pattern = projection.In
	}
	var keys []sparql.OrderKey
	if t, ok := pattern.(*sparql.OrderBy); ok {
		pattern, keys = t.In, t.Keys
	}
	if !q.hasSlice && !q.distinct && len(keys) == 0 {
		return p.translate(pattern, in)
	}

	q.body = p.grounded(pattern, in)
	visible := q.body.binds
	if projects {
		visible = exec.VarsOf(projection.Vars...).With(in.name.v)
	}
	for _, key := range keys {
		q.order = append(q.order, exec.SortKey{Var: p.variableFor(q.body, key.Expr, in), Descending: key.Descending})
	}
	return q.showing(visible)
}

func (q *subquery) showing(vars variables) *group {
	q.binds, q.always = q.body.binds.Intersect(vars), q.body.always.Intersect(vars)
	q.mentions, q.volatile, q.sliced = q.binds, q.body.volatile, q.hasSlice || q.body.sliced
	return groupOf(q)
}

// distinctOver returns the group of the different values that some variables have in body.
func distinctOver(body *group, vars ...variable) *group {
	return (&subquery{body: body, distinct: true, limit: sparql.NoLimit}).showing(exec.VarsOf(vars...))
}

func (q *subquery) measure(p *planner) size {
	sz := p.sizeOf(q.body)
	if q.distinct {
		sz = grouped(sz, q.binds.List())
	}
	if len(q.order) > 0 {
		sz.cost += sz.rows * sortCost
	}
	sz.rows = min(sz.rows, float64(q.limit))
	return sz
}

func (q *subquery) start(p *planner, filters []*clause, g goal) *stream {
	sorts := len(q.order) > 0
	input := goal{vars: g.vars.Intersect(q.binds), stable: g.stable || q.hasSlice}
	for _, c := range filters {
		input = input.reading(c.mentions)
	}
	for _, key := range q.order {
		input = input.reading(exec.VarsOf(key.Var))
	}
	// DISTINCT is a grouping, unless it has to keep an order or can stop early.
	visibleOrder := !slices.ContainsFunc(q.order, func(key exec.SortKey) bool { return !q.binds.Has(key.Var) })
	groups := q.distinct && visibleOrder && (sorts || !q.hasSlice)
	if q.distinct {
		input = input.reading(q.binds)
	}
	if groups {
		input.groupedBy, input.groupKeys = q.binds, q.binds
	} else if !sorts {
		input.ordered, input.hurried = true, true
	} else if q.hasSlice && !q.distinct {
		input.topBy = exec.VarsOf(q.order[0].Var)
	}

	var before []*clause
	if !q.hasSlice {
		before, filters = filters, nil
	}
	s := q.body.start(p, before, input)
	if groups {
		p.group(s, exec.Grouping{Keys: q.binds.List()}, false, goal{ordered: g.ordered && !sorts})
	}
	stillRepeats := q.distinct && !groups
	if sorts {
		limit := q.offset + q.limit
		if limit < q.offset || stillRepeats {
			limit = sparql.NoLimit
		}
		p.sort(s, q.order, limit, input.stable)
	}
	s.keepOnly(q.binds)
	if q.hasSlice || stillRepeats {
		s.slice(q.offset, q.limit, stillRepeats)
	}
	p.lowerClauses(s, filters, g)
	return s
}

// sort appends a sort. If total, the order of its rows is the same in every run.
func (p *planner) sort(s *stream, keys []exec.SortKey, limit uint64, total bool) {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key exec.SortKey) bool { return !s.binds.Has(key.Var) })
	source := &exec.Sort{Keys: keys, Vars: s.binds, Limit: limit, Total: total}
	if len(keys) > 0 {
		p.readOnlyEnds(s, keys[0].Var, limit, !keys[0].Descending, keys[0].Descending)
	}
	if s.expect(buildCost, goal{}); len(keys) > 0 {
		s.insertEarly(&exec.Cutoff{Sort: source}, keys[0].Var)
	}
	source.In = s.pipeline()
	s.restart(source, s.rows)
	s.sortedBy, s.ordered, s.shuffled = noVar, true, !total
}

// steady sorts rows whose order may differ from run to run, if their consumer needs the same one and the query has
// asked for none.
func (p *planner) steady(s *stream, g goal) {
	if g.ordered && s.shuffled && !s.ordered {
		p.sort(s, nil, sparql.NoLimit, true)
		s.ordered = false
	}
}

func (s *stream) slice(offset, limit uint64, distinct bool) {
	s.restart(&exec.Slice{In: s.pipeline(), Offset: offset, Limit: limit, Vars: s.binds, Distinct: distinct}, min(s.rows, float64(limit)))
	s.ordered = true
}
