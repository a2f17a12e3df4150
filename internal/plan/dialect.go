package plan

import (
	"context"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/rdf"
)

// Procedure is the Impl of a [sparql.Procedure] without an input. It runs while the query is planned, under
// [batch.Guard], so the joins around it are ordered by its true size.
type Procedure interface {
	// Solve returns a column for each variable. An argument that is a variable without a value is the zero Term.
	Solve(data *Data, args []rdf.Term) (cols [][]batch.ID, rows int, err error)
}

// Choice is the Impl of a [sparql.Call] that is the whole expression of an Extend. Its arguments are a subject,
// a predicate, and the Extend's own variable, which keeps any value that it has. It reads the default graph.
type Choice interface {
	NewChooser(terms *dict.Terms) exec.Chooser
}

// Data is what a [Procedure] works on.
type Data struct {
	Context  context.Context
	Snapshot *store.Snapshot
	Terms    *dict.Reader
	Budget   *batch.Budget

	triples graph
}

// View returns the triples of the query's default graph in the order PSO, POS, SPO or OPS.
func (d *Data) View(order store.Order) index.View {
	return d.triples.permutations[slices.Index(tripleOrders, order)].view
}

// defaultTriples returns the default graph without a column for its name, even if it has one.
func (p *planner) defaultTriples() graph {
	name := p.dataset.defaultGraph.name
	if !name.isConstant() {
		return p.dataset.defaultGraph
	}
	g := graph{permutations: p.permutations(tripleOrders), name: varSlot(noVar)}
	for i := range g.permutations {
		perm := &g.permutations[i]
		perm.view, perm.statistics, perm.merged = p.view(mergedGraphs, quadOrders[i], []batch.ID{name.id}), quadOrders[i], true
	}
	return g
}

func (p *planner) procedure(t *sparql.Procedure, in graph) *group {
	if t.In != nil {
		return p.unfolding(t, in)
	}
	args := make([]rdf.Term, len(t.Args))
	for i, arg := range t.Args {
		if c, ok := p.nodeExpr(arg).(sparql.Const); ok {
			args[i] = c.Term
		}
	}
	data := &Data{Context: p.env.Context, Snapshot: p.snapshot, Terms: p.terms, Budget: p.env.Budget, triples: p.defaultTriples()}
	cols, rows, err := t.Impl.(Procedure).Solve(data, args)
	batch.Must(err)
	g := groupOf(newValues(t.Vars, cols, rows))
	if t.FindsObjects {
		g = p.visibleObjects(g, t.Vars, in)
	}
	return p.pinned(g)
}

// visibleObjects keeps the solutions whose first variable is an object in the active graph or, outside GRAPH,
// in any graph of the query's dataset.
func (p *planner) visibleObjects(g *group, vars []variable, in graph) *group {
	holding := func(in graph) *group {
		return groupOf(p.triple(in, varSlot(p.fresh()), varSlot(p.fresh()), varSlot(vars[0])))
	}
	switch {
	case in.name != p.dataset.defaultGraph.name:
		return distinctOver(join(g, holding(in)), append(slices.Clip(vars), in.name.v)...)
	case p.dataset.restricted:
		return distinctOver(join(g, newUnion([]*group{holding(in), holding(p.namedGraph(varSlot(p.fresh())))})), vars...)
	}
	return g
}

// lowerChoice lowers a bind if its expression is a [Choice], and reports whether it was.
func (p *planner) lowerChoice(s *stream, c *clause, g goal) bool {
	e, _ := c.expr.(*sparql.Call)
	if e == nil {
		return false
	}
	choice, ok := e.Impl.(Choice)
	if !ok {
		return false
	}
	of, isVariable := e.Args[0].(variable)
	if _, isFree := e.Args[2].(variable); !isFree || isVariable && !s.binds.Has(of) {
		return true
	}
	if !isVariable {
		of = p.fresh()
		s.set(of, p.intern(e.Args[0].(sparql.Const).Term))
	}
	step := &exec.Choose{
		Var: c.target, Subject: of, Keeps: s.binds.Has(c.target),
		NewChooser: func() exec.Chooser { return choice.NewChooser(p.env.Terms) },
	}
	var cost float64
	lookUp := func(in graph, key variable, link batch.ID) {
		a := p.newAtom(in, varSlot(key), constant(link), varSlot(p.fresh()))
		w, keyWidth := a.lookup(exec.VarsOf(key).Has, s.sortedBy)
		lookup, own, _ := a.indexJoin(p, s, w, keyWidth, g)
		step.Lookups, cost = append(step.Lookups, lookup), cost+own
	}
	if in, link := p.defaultTriples(), p.intern(e.Args[1].(sparql.Const).Term); in.equal == nil {
		lookUp(in, of, link)
	} else {
		leader := p.fresh()
		p.lowerLeader(s, in.equal.Groups, of, leader, g)
		if lookUp(in, leader, in.equal.Leader(link)); in.equal.besides != nil {
			lookUp(*in.equal.besides, of, link)
		}
	}
	s.add(step, cost/max(s.rows, 1)+emitCost, s.rows, g)
	s.bind(exec.VarsOf(c.target), nil)
	s.distinct[c.target] = s.distinctOf(of)
	return true
}

// describeOneStep lowers a DESCRIBE that follows no blank nodes. The columns are a subject, a predicate and an object.
func (p *planner) describeOneStep(resources *group, resource variable, columns []variable) *stream {
	triples := func(position int) *group {
		slots := []slot{varSlot(columns[subject]), varSlot(columns[predicate]), varSlot(columns[object])}
		slots[position] = varSlot(resource)
		return groupOf(p.triple(p.dataset.defaultGraph, slots[subject], slots[predicate], slots[object])).apply(newTotalBind(columns[position], resource))
	}
	parts := []*group{triples(subject)}
	if p.query.Description == sparql.Symmetric {
		parts = append(parts, triples(object))
	}
	resources.always = resources.always.With(resource)
	s := distinctOver(join(resources, newUnion(parts)), columns...).start(p, nil, goal{vars: exec.VarsOf(columns...)})
	p.tidy(s)
	return s
}
