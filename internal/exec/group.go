package exec

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
)

// Aggregate binds a variable to a set function of each group.
type Aggregate struct {
	Var       Var
	Op        sparql.AggregateOp
	Separator string
	// Args is the argument. For COUNT(*) it is empty, or with Distinct all the variables in scope.
	Args []Var
	// Expr stands in for Args where the values can go straight into a sum.
	Expr     *Expr
	Distinct bool
	// Total says that a COUNT need not look for unbound arguments.
	Total bool
	Stage expr.Stage

	asKey bool
}

// Grouping is what [Group] and [GroupEachMorsel] share. Without aggregates it is DISTINCT.
type Grouping struct {
	Estimate
	Keys       []Var
	Aggregates []Aggregate
	// Always says that there is a group even when there is no row.
	Always bool
	// Weighs makes it a mere shortcut: the rows that agree on those Keys that are needed become one row,
	// with the sum of their multiplicities, so that the joins that follow do their work once for all.
	Weighs bool
	// Own are variables in which equal terms have equal IDs already, though perhaps not their own.
	Own Vars

	weights bool
}

func (g *Grouping) narrowGrouping(n need) need {
	g.Aggregates = slices.DeleteFunc(g.Aggregates, func(a Aggregate) bool { return !n.vars.Has(a.Var) })
	if g.Weighs {
		g.Keys, g.weights = n.vars.Intersect(VarsOf(g.Keys...)).List(), n.counts
	}
	input := need{counts: g.weights}.comparing(g.Keys...)
	passedOn := n.keys
	for i := range g.Aggregates {
		a := &g.Aggregates[i]
		a.asKey = n.keys.Has(a.Var)
		picks := a.Op == sparql.Min || a.Op == sparql.Max || a.Op == sparql.Sample
		input.counts = input.counts || !a.Distinct && !picks
		if picks && a.asKey {
			passedOn = passedOn.With(a.Args...)
		}
		switch {
		case a.Expr != nil:
			input = a.Expr.need(input)
		case a.Distinct || picks && a.asKey:
			input = input.comparing(a.Args...)
		default:
			input = input.reading(VarsOf(a.Args...))
		}
	}
	input.keys = input.keys.Minus(g.Own.Minus(passedOn))
	return input
}

func (g *Grouping) concatenates() bool {
	return slices.ContainsFunc(g.Aggregates, func(a Aggregate) bool { return a.Op == sparql.GroupConcat })
}

func (g *Grouping) describeGrouping(e *explainer) description {
	if g.weights {
		return description{name: "collapse", detail: e.vars(g.Keys)}
	}
	if len(g.Aggregates) == 0 && !g.Always {
		return description{name: "distinct", detail: e.vars(g.Keys)}
	}
	parts := make([]string, len(g.Aggregates))
	for i, a := range g.Aggregates {
		argument := e.vars(a.Args)
		if a.Expr != nil {
			argument = e.plan.Query.ExprString(a.Expr.Source)
		} else if len(a.Args) == 0 {
			argument = "*"
		}
		if a.Distinct {
			argument = "distinct " + argument
		}
		parts[i] = aggregateNames[a.Op] + "(" + argument + ") as " + e.vars([]Var{a.Var})
	}
	d := description{name: "aggregate", detail: strings.Join(parts, ", ")}
	if len(g.Keys) > 0 {
		d.detail += " by " + e.vars(g.Keys)
	}
	return d
}

var aggregateNames = [...]string{
	sparql.Count: "count", sparql.Sum: "sum", sparql.Avg: "avg", sparql.Min: "min", sparql.Max: "max",
	sparql.Sample: "sample", sparql.GroupConcat: "group_concat",
}

// Group groups all its input. Each worker groups the rows that it sees, and the results are merged. The
// groups come out in no fixed order.
type Group struct {
	Grouping
	In *Pipeline
	// InOrder has one worker aggregate all rows in morsel order, for a GROUP_CONCAT whose order matters.
	InOrder bool
	// Partitions, unless 0, is how many to part the rows into before grouping them.
	Partitions int

	input []Var
}

func (g *Group) narrow(n need) need {
	input := g.narrowGrouping(n)
	if g.input = input.vars.List(); g.InOrder {
		input.keeps = inSequence
	}
	g.In.narrow(input)
	return need{}
}

func (g *Group) nested() nest { return nest{inputs: []*Pipeline{g.In}} }

func (g *Group) feed(to *flow) error {
	if g.Partitions > 0 && len(g.Keys) > 0 {
		return g.feedPartitioned(to)
	}
	by, groupers := to.run.parting(g.input, g.Keys), make([]*grouper, to.run.threads)
	open := func(id int) sink {
		if groupers[id] == nil {
			groupers[id] = &grouper{groups: newGroups(to.run, &g.Grouping), parting: by, lax: true}
		}
		return groupers[id].add
	}
	first, c := open(0), to.child()
	var input *flow
	if g.InOrder {
		input = c.inOrder(g.input, first)
	} else {
		input = c.into(func(w *worker) sink { return open(w.id) })
	}
	if err := g.In.run(input); err != nil {
		return err
	}

	groupers = slices.DeleteFunc(groupers, func(part *grouper) bool { return part == nil })
	slices.SortStableFunc(groupers, func(a, b *grouper) int { return b.keys.len() - a.keys.len() })
	all := groupers[0].groups
	var rest []*scatter
	for _, part := range groupers {
		if part.rest != nil {
			rest = append(rest, part.rest)
		}
		if part.groups != all {
			all.merge(part.groups)
			part.close()
		}
	}
	if rest != nil {
		all.keys.seal()
		if err := g.feedPartitions(to, combineParts(by, rest...), nil, all); err != nil {
			return err
		}
	}
	if g.Always {
		all.keys.insert(nil, nil)
	}
	return all.finish().feed(to, g.RowCost)
}

func (g *Group) describe(e *explainer) description {
	d := g.describeGrouping(e)
	d.mode, d.lastPass, d.serial = atOnce, g.Always, g.InOrder
	if g.Partitions > 0 {
		d.name = "partitioned " + d.name
	}
	return d
}

// GroupEachMorsel groups rows whose groups never span morsels, because the pipeline's scan is Whole on
// some of the keys. The tables stay small, nothing is merged, and groups leave in morsel order.
type GroupEachMorsel struct{ Grouping }

func (g *GroupEachMorsel) narrow(n need) need {
	input := g.narrowGrouping(n).keeping(max(n.keeps, inPlace))
	if g.concatenates() {
		input.keeps = inSequence
	}
	return input
}

func (g *GroupEachMorsel) open(w *worker, next sink) sink {
	add, flush := openGroups(w, &g.Grouping, next)
	w.atMorselEnd = append(w.atMorselEnd, func() error {
		defer w.strand.charge(w.strand.charge(w.actual))
		return flush()
	})
	return add
}

// openGroups returns a sink that groups rows, and the function that passes the groups on and starts again.
func openGroups(w *worker, spec *Grouping, next sink) (add sink, flush func() error) {
	state, out := newGroups(w.run, spec), w.newBatch()
	return state.add, func() error {
		if state.keys.len() == 0 {
			return nil
		}
		defer state.reset()
		result := state.finish()
		return result.push(w, out, 0, result.rows, next)
	}
}

func (g *GroupEachMorsel) describe(e *explainer) description {
	d := g.describeGrouping(e)
	d.name = "streaming " + d.name
	return d
}
