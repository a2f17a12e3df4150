package plan

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
)

// translate returns the group for a pattern whose active graph is in.
func (p *planner) translate(pattern sparql.Pattern, in graph) *group {
	p.spend()
	if g := p.withLeaders(pattern, in); g != nil {
		return g
	}
	switch t := pattern.(type) {
	case *sparql.BGP:
		g := new(group)
		in.delta = p.rule != nil && t == p.rule.Delta
		for _, triple := range t.Triples {
			g = join(g, p.withNodes(triple.S, triple.O, func(s, o slot) *group {
				return groupOf(p.triple(in, s, p.slot(triple.P), o))
			}))
		}
		return g
	case *sparql.PathPattern:
		return p.withNodes(t.S, t.O, func(s, o slot) *group { return p.path(in, s, t.Path, o) })
	case *sparql.Join:
		g := new(group)
		for _, part := range t.Parts {
			g = join(g, p.translate(part, in))
		}
		return g
	case *sparql.Union:
		parts := make([]*group, len(t.Parts))
		p.alternatives(len(parts), func(i int) { parts[i] = p.translate(t.Parts[i], in) })
		return newUnion(parts)
	case *sparql.LeftJoin:
		return p.grounded(t.Left, in).apply(p.optional(t, in))
	case *sparql.Minus:
		return p.minus(t, in)
	case *sparql.Filter:
		return p.forExpr(t.In, t.Cond, in).apply(p.filters(t.Cond, in)...)
	case *sparql.Extend:
		return p.extend(t, in)
	case *sparql.Graph:
		return p.graph(t)
	case *sparql.Values:
		return p.pinned(groupOf(p.values(t)))
	case *sparql.Service:
		return p.pinned(groupOf(p.newService(t)))
	case *sparql.Shared:
		return p.include(t)
	case *sparql.Procedure:
		return p.procedure(t, in)
	case *sparql.Group:
		return groupOf(p.findTwin(p.newAggregation(t, in), t, in))
	default:
		return p.subquery(pattern, in)
	}
}

// grounded is translate for a pattern that must be evaluated for each graph, even if it reads none.
func (p *planner) grounded(pattern sparql.Pattern, in graph) *group {
	g := p.translate(pattern, in)
	if v := in.name.v; v != noVar && !g.always.Has(v) {
		return join(g, groupOf(p.graphNames(v)))
	}
	return g
}

// forExpr translates the pattern that an expression is evaluated on.
func (p *planner) forExpr(pattern sparql.Pattern, e sparql.Expr, in graph) *group {
	if len(existsIn(e)) > 0 {
		return p.grounded(pattern, in)
	}
	return p.translate(pattern, in)
}

// pinned joins a group with the value of each parameter that it binds for itself.
func (p *planner) pinned(g *group) *group {
	for _, v := range g.binds.List() {
		if term, ok := p.bindings[v]; ok {
			g = join(g, groupOf(oneValue(v, p.intern(term))))
		}
	}
	return g
}

// slot resolves a node that is not a triple term with variables.
func (p *planner) slot(n sparql.Node) slot {
	if !n.IsVar() {
		return constant(p.intern(n.Term))
	}
	if term, ok := p.bindings[n.Var]; ok {
		return constant(p.intern(term))
	}
	return varSlot(n.Var)
}

// withNodes resolves a subject and an object for match. A triple term with variables inside is matched as
// a whole, and then taken apart.
func (p *planner) withNodes(s, o sparql.Node, match func(s, o slot) *group) *group {
	var unpack []*clause
	resolve := func(n sparql.Node) slot {
		if n.Triple == nil {
			return p.slot(n)
		}
		whole := p.fresh()
		unpack = p.unpack(unpack, whole, n.Triple)
		return varSlot(whole)
	}
	return match(resolve(s), resolve(o)).apply(unpack...)
}

func (p *planner) unpack(clauses []*clause, whole variable, t *sparql.Triple) []*clause {
	clauses = append(clauses, newFilter(call(sparql.OpIsTriple, whole)))
	for i, n := range []sparql.Node{t.S, t.P, t.O} {
		part := call([]sparql.Op{sparql.OpSubject, sparql.OpPredicate, sparql.OpObject}[i], whole)
		if n.Triple != nil {
			inner := p.fresh()
			clauses = p.unpack(append(clauses, newBind(inner, part)), inner, n.Triple)
		} else if v, ok := p.nodeExpr(n).(variable); ok {
			clauses = append(clauses, newTotalBind(v, part))
		} else {
			clauses = append(clauses, newFilter(call(sparql.OpSameTerm, part, p.nodeExpr(n))))
		}
	}
	return clauses
}

// nodeExpr returns the expression for a node that is not a triple term with variables.
func (p *planner) nodeExpr(n sparql.Node) sparql.Expr {
	if !n.IsVar() {
		return sparql.Const{Term: n.Term}
	}
	if term, ok := p.bindings[n.Var]; ok {
		return sparql.Const{Term: term}
	}
	return n.Var
}

func (p *planner) values(t *sparql.Values) *values {
	cols := make([][]batch.ID, len(t.Vars))
	for c := range cols {
		cols[c] = make([]batch.ID, len(t.Rows))
		for r, row := range t.Rows {
			cols[c][r] = p.intern(row[c])
		}
	}
	return newValues(t.Vars, cols, len(t.Rows))
}

func (p *planner) extend(t *sparql.Extend, in graph) *group {
	g := p.forExpr(t.In, t.Expr, in)
	if c, ok := t.Expr.(sparql.Const); ok {
		g = join(g, groupOf(oneValue(t.Var, p.intern(c.Term))))
	} else {
		p.bind(g, t.Var, t.Expr, in)
	}
	if term, ok := p.bindings[t.Var]; ok {
		return join(g, groupOf(oneValue(t.Var, p.intern(term))))
	}
	return g
}

func (p *planner) optional(t *sparql.LeftJoin, in graph) *clause {
	c := withBody(optionalClause, p.translate(t.Right, in))
	c.binds, c.join = c.body.binds, exec.Left
	if t.Cond != nil {
		c.conditions = p.filters(t.Cond, in)
	}
	for _, condition := range c.conditions {
		c.mentions, c.volatile = c.mentions.Union(condition.mentions), c.volatile || condition.volatile
	}
	return c
}

func (p *planner) minus(t *sparql.Minus, in graph) *group {
	return p.subtract(p.grounded(t.Left, in), p.translate(t.Right, in), p.shareParameter(t.Left, t.Right), in)
}

// subtract applies MINUS to a group. If overlaps, the two are known to share a variable that both bind.
func (p *planner) subtract(g, body *group, overlaps bool, in graph) *group {
	c := withBody(minusClause, body)
	// The active graph's variable is the planner's doing, so sharing it is no overlap.
	c.overlap = g.binds.Intersect(c.body.binds).Without(in.name.v)
	switch {
	case c.overlap.Intersect(g.always).Meets(c.body.always) || overlaps:
		c.overlap = nil
	case c.overlap.IsEmpty():
		return g
	}
	parts := p.splitUnion(body, c.overlap.Minus(body.always))
	if parts == nil {
		return g.apply(c)
	}
	for _, part := range parts {
		g = p.subtract(g, part, false, in)
	}
	return g
}

func (p *planner) shareParameter(left, right sparql.Pattern) bool {
	if len(p.bindings) == 0 {
		return false
	}
	inLeft := exec.VarsOf(sparql.InScope(left)...)
	return slices.ContainsFunc(sparql.InScope(right), func(v variable) bool { return inLeft.Has(v) && !p.bindings[v].IsZero() })
}

func (p *planner) graph(t *sparql.Graph) *group {
	name := p.slot(t.Name)
	if name.isConstant() {
		if _, named := slices.BinarySearch(p.dataset.named, name.id); !named {
			return newUnion(nil)
		}
		return p.translate(t.In, p.namedGraph(name))
	}

	// A slice or a total is of one graph's solutions, which a graph column cannot express.
	mentioned, wholesale := false, false
	sparql.WalkPattern(t.In, func(pattern sparql.Pattern) {
		group, isGroup := pattern.(*sparql.Group)
		_, isSlice := pattern.(*sparql.Slice)
		wholesale = wholesale || isSlice || isGroup && len(group.Keys) == 0
		mentioned = mentioned || mentions(pattern, name.v)
	})
	switch {
	case wholesale || p.dataset.restricted && p.areSmall(p.dataset.named) && p.maySplit(new(group), len(p.dataset.named)):
		parts := make([]*group, len(p.dataset.named))
		p.alternatives(len(parts), func(i int) {
			id := p.dataset.named[i]
			parts[i] = join(p.translate(t.In, p.namedGraph(constant(id))), groupOf(oneValue(name.v, id)))
		})
		return newUnion(parts)
	case mentioned:
		// Inside, the variable is an ordinary one, and not yet bound to the graph's name.
		active := p.fresh()
		return p.grounded(t.In, p.namedGraph(varSlot(active))).apply(newTotalBind(name.v, active))
	default:
		return p.grounded(t.In, p.namedGraph(name))
	}
}
