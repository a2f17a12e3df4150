package plan

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
)

// aggregation is GROUP BY.
type aggregation struct {
	scope
	body       *group
	keys       []variable
	aggregates []exec.Aggregate
	// single says that there is one group, rows or not.
	single bool
	// twin, unless nil, stands in for it if others have its shape.
	twin  *reuse
	shape string
	// derived are binds that work results out from the aggregates.
	derived []*clause
}

func (p *planner) newAggregation(t *sparql.Group, in graph) *aggregation {
	a := &aggregation{body: p.grounded(t.In, in), single: len(t.Keys) == 0}
	a.keys = exec.VarsOf(t.Keys...).With(in.name.v).Intersect(a.body.binds).List()
	a.binds, a.always = exec.VarsOf(a.keys...), a.body.always.Intersect(exec.VarsOf(a.keys...))
	for _, source := range t.Aggregates {
		a.aggregates = append(a.aggregates, p.aggregate(source, t.In, a.body, in))
		a.body.mentions = a.body.mentions.Union(exec.VarsIn(source.Arg))
		if a.binds = a.binds.With(source.Var); source.Op == sparql.Count {
			a.always = a.always.With(source.Var)
		}
	}
	a.mentions, a.volatile, a.sliced = a.binds, a.body.volatile, a.body.sliced
	return a
}

func (p *planner) aggregate(source sparql.Aggregate, pattern sparql.Pattern, body *group, in graph) exec.Aggregate {
	a := exec.Aggregate{Var: source.Var, Op: source.Op, Separator: source.Separator, Distinct: source.Distinct}
	_, isCall := source.Arg.(*sparql.Call)
	switch {
	case source.Arg == nil:
		if a.Total = true; a.Distinct {
			a.Args = slices.DeleteFunc(sparql.InScope(pattern), func(v variable) bool {
				return strings.HasPrefix(p.query.Vars[v], sparql.HiddenPrefix)
			})
		}
	case isCall && !a.Distinct && (a.Op == sparql.Sum || a.Op == sparql.Avg) && !expr.Volatile(source.Arg):
		var marks []*clause
		compiled := p.compile(p.resolve(source.Arg, in, &marks))
		body.apply(marks...)
		a.Expr = &compiled
	default:
		if v, asText := compared(source.Arg); asText && v != noVar && a.Op == sparql.GroupConcat && !a.Distinct {
			source.Arg = v // it takes the text anyway
		}
		a.Args = []variable{p.variableFor(body, source.Arg, in)}
		if a.Op == sparql.Count && !a.Distinct {
			a.Args[0] = p.witness(body, a.Args[0])
		}
		if a.Total = a.Op == sparql.Count && body.always.Has(a.Args[0]); a.Total && !a.Distinct {
			a.Args = nil
		}
		a.Distinct = a.Distinct && a.Op != sparql.Min && a.Op != sparql.Max && a.Op != sparql.Sample
	}
	return a
}

// witness returns a variable that is bound in just the rows in which v is. If v comes from an OPTIONAL that joins
// several patterns, that is a constant, so that its matches can be counted without being listed.
func (p *planner) witness(body *group, v variable) variable {
	binds := func(c *clause) bool { return c.binds.Has(v) }
	at := slices.IndexFunc(body.clauses, binds)
	if at < 0 || slices.ContainsFunc(body.clauses[at+1:], binds) || slices.ContainsFunc(body.relations, func(r relation) bool { return r.facts().binds.Has(v) }) {
		return v
	}
	c := body.clauses[at]
	if c.kind != optionalClause || len(c.body.relations) < 2 || !c.body.always.Has(v) {
		return v
	}
	matched := p.fresh()
	c.body.apply(newTotalBind(matched, trueConstant))
	c.binds, c.mentions, body.binds, body.mentions = c.binds.With(matched), c.mentions.With(matched), body.binds.With(matched), body.mentions.With(matched)
	return matched
}

// groupCount estimates the groups that some keys make of rows.
func groupCount(rows float64, keys []variable, distinctOf func(variable) float64) float64 {
	groups := 1.0
	for _, key := range keys {
		groups = min(groups*distinctOf(key), rows)
	}
	return groups
}

// grouped returns the size of the groups that some keys make of a relation.
func grouped(body size, keys []variable) size {
	sz := size{rows: groupCount(body.rows, keys, body.distinctOf), cost: body.cost + body.rows*groupCost}
	for _, key := range keys {
		sz.distinct = append(sz.distinct, distinctCount{key, body.distinctOf(key)})
	}
	return sz
}

func (a *aggregation) measure(p *planner) size { return grouped(p.sizeOf(a.body), a.keys) }

// distinctArgs returns the arguments if all the aggregates are DISTINCT over the same ones.
func (a *aggregation) distinctArgs() []variable {
	for _, each := range a.aggregates {
		if !each.Distinct || !slices.Equal(each.Args, a.aggregates[0].Args) {
			return nil
		}
	}
	if len(a.aggregates) == 0 {
		return nil
	}
	return a.aggregates[0].Args
}

func (a *aggregation) concatenates() bool {
	return slices.ContainsFunc(a.aggregates, func(each exec.Aggregate) bool { return each.Op == sparql.GroupConcat })
}

func (a *aggregation) start(p *planner, filters []*clause, g goal) *stream {
	// A filter on the keys may spare it most of the work, which sharing would not.
	if p.shapes[a.shape] > 1 && !slices.ContainsFunc(filters, func(c *clause) bool { return exec.VarsOf(a.keys...).Covers(c.mentions) }) {
		return a.twin.start(p, filters, g)
	}
	written := a
	a = a.eager(p)
	keys, distinctArgs := exec.VarsOf(a.keys...), a.distinctArgs()
	input := goal{vars: keys, stable: g.stable, groupedBy: keys.With(distinctArgs...), groupKeys: keys}
	for _, each := range a.aggregates {
		if input = input.reading(exec.VarsOf(each.Args...)); each.Expr != nil {
			if input = input.reading(each.Expr.Reads); exprCost(each.Expr.Source, noVar) > farStringCost {
				input.texts = input.texts.Union(each.Expr.Reads)
			}
		}
	}
	concatenates := a.concatenates()
	input.ordered = concatenates && g.stable

	extreme, lowest, highest := a.extremes()
	if len(a.body.relations) == 1 {
		input.topBy = exec.VarsOf(extreme)
	}

	// A filter on keys alone keeps or drops whole groups, so it can go first.
	before, after := divide(filters, func(c *clause) bool { return keys.Covers(c.mentions) })
	s := a.body.start(p, before, input)
	if parts := written.apart(p, s.rows); parts != nil {
		s = a.joinParts(p, parts, before, g)
		p.lowerClauses(s, after, g)
		return s
	}
	p.readOnlyEnds(s, extreme, 1, lowest, highest)

	spec := exec.Grouping{Keys: a.keys, Aggregates: slices.Clone(a.aggregates), Always: a.single}
	// DISTINCT goes first where it can be done a morsel or a partition at a time, and the groups cannot.
	manyPairs := distinctArgs != nil && !concatenates && p.partitions(s, a.keys) == 0 && p.partitions(s, input.groupedBy.List()) > 0
	if !s.clustersWithin(keys) && (s.clustersWithin(input.groupedBy) || manyPairs) {
		p.group(s, exec.Grouping{Keys: input.groupedBy.List()}, false, goal{})
		for i := range spec.Aggregates {
			each := &spec.Aggregates[i]
			if each.Distinct = false; each.Total {
				each.Args = nil
			}
		}
	}
	if concatenates {
		s.expect(farStringCost, goal{})
	}
	p.group(s, spec, concatenates && (g.stable || s.ordered), g)
	p.lowerClauses(s, a.derived, g)
	s.bind(a.binds, a.always)
	p.lowerClauses(s, after, g)
	return s
}

// partitions returns how many partitions to group a stream in, or 0 for none. One key needs none, since
// its table is mostly a plain array.
func (p *planner) partitions(s *stream, keys []variable) int {
	const groupsEach, fewest, most = 1 << 13, 4, 256
	wanted := groupCount(s.rows, keys, s.distinctOf) / groupsEach
	if p.method == exec.ForceHash && len(keys) > 0 {
		return fewest
	}
	if len(keys) < 2 || wanted < fewest {
		return 0
	}
	return int(min(wanted, most))
}

// group appends a grouping, or DISTINCT. InOrder says that aggregates must see the rows in order.
func (p *planner) group(s *stream, spec exec.Grouping, inOrder bool, g goal) {
	keys := exec.VarsOf(spec.Keys...)
	if spec.Weighs {
		keys = keys.Intersect(g.vars)
	}
	rows, rowCost := groupCount(s.rows, keys.List(), s.distinctOf), groupCost/2*float64(len(spec.Keys)+len(spec.Aggregates))
	if spec.Own = p.ownKeys(s, &spec); s.clustersWithin(keys) {
		s.source.(*exec.Scan).Whole = len(s.clusteredBy)
		s.add(&exec.GroupEachMorsel{Grouping: spec}, rowCost, rows, goal{hurried: true})
		// Dropping rows before the grouping moves the ends of batches, which the order of a GROUP_CONCAT shows.
		if s.settled[len(s.settled)-1] = nil; !inOrder {
			s.settled[len(s.settled)-1] = s.always.Intersect(keys)
		}
	} else {
		s.expect(rowCost, goal{})
		source := &exec.Group{Grouping: spec, In: s.pipeline(), InOrder: inOrder}
		if !inOrder {
			source.Partitions = p.partitions(s, keys.List())
		}
		s.restart(source, rows)
		s.sortedBy, s.shuffled = noVar, len(spec.Keys) > 0
	}
	if spec.Weighs {
		return
	}
	s.keepOnly(keys)
	s.ordered = false
	for _, a := range spec.Aggregates {
		s.binds = s.binds.With(a.Var)
	}
	p.steady(s, g)
}
