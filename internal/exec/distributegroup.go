package exec

import (
	"slices"

	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
)

// evenPartitions is how many partitions' worth of groups are dealt out about evenly by partition.
const evenPartitions = 16

// group distributes a pipeline's source, g. Where it can, each node groups its own rows before any is sent.
func (d *distributor) group(p *Pipeline, g *Group) layout {
	at := d.pipeline(g.In)
	moveInput := func(to layout) {
		d.move(g.In, len(g.In.Steps), at, to)
		at = to
	}
	target := layout{true, g.Keys, repartitioning}
	if g.Always || len(g.Keys) == 0 || g.Rows <= d.few {
		target = layout{}
	} else if len(g.Keys) == 1 && g.Rows > evenPartitions*d.ship.Partitions.size() {
		target.way = routing // which is as even, and where a join on the key wants them
	}
	distinct, splits := g.distinctArgs()
	switch {
	case !at.spread:
		return at
	case g.InOrder || !d.travels(g):
		moveInput(layout{})
		return at
	case at.isBy(g.Keys) && !g.Always:
		return at
	case g.Weighs:
		return layout{spread: true}
	case !splits || target.spread && (distinct != nil || 2*g.Rows > g.In.Rows()):
		if len(g.Keys) > 0 && !g.Always && !target.spread {
			target = layout{true, g.Keys, repartitioning}
		}
		moveInput(target)
		return at
	}
	// Different values can be aggregated in parts if no two nodes have the same.
	if pairs := VarsOf(g.Keys...).With(distinct...).List(); distinct != nil && !at.isBy(pairs) {
		moveInput(layout{true, pairs, repartitioning})
	}
	d.splitGroup(p, g, target)
	return target
}

// distinctArgs returns the arguments of the DISTINCT aggregates, and whether all can be worked out from parts.
func (g *Grouping) distinctArgs() (args []Var, splits bool) {
	for _, a := range g.Aggregates {
		if a.Op == sparql.GroupConcat || a.Distinct && (len(a.Args) == 0 || args != nil && !slices.Equal(args, a.Args)) {
			return nil, false
		} else if a.Distinct {
			args = a.Args
		}
	}
	return args, true
}

// splitGroup makes g each node's part, and puts a transfer and the grouping of those parts after it.
func (d *distributor) splitGroup(p *Pipeline, g *Group, target layout) {
	whole := &Group{Grouping: Grouping{Estimate: g.Estimate, Keys: g.Keys, Always: g.Always}, Partitions: g.Partitions}
	parts := need{counts: true}.comparing(g.Keys...)
	for i, a := range g.Aggregates {
		of := Aggregate{Var: a.Var, Op: a.Op, Args: []Var{a.Var}}
		switch parts = parts.reading(VarsOf(a.Var)); a.Op {
		case sparql.Count:
			of.Op = sparql.Sum
		case sparql.Sum, sparql.Avg:
			g.Aggregates[i].Stage, of.Stage = expr.Part, expr.OfParts
		}
		whole.Aggregates = append(whole.Aggregates, of)
	}
	g.Always, g.Rows, g.RowCost = false, min(g.Rows*d.nodes, g.In.Rows()), MoveCost
	whole.In = d.moved(g, parts, target)
	whole.narrow(whole.wanted)
	p.Source = whole
}

// moved returns the pipeline that takes the rows of a source that all nodes run somewhere.
func (d *distributor) moved(source Source, n need, to layout) *Pipeline {
	source.estimate().passes, source.estimate().wanted = n.vars, n
	p := &Pipeline{Source: source}
	d.move(p, 0, layout{spread: true}, to)
	return p
}

// sort distributes a pipeline's source, s. Under a limit each node sends only its own first rows.
func (d *distributor) sort(p *Pipeline, s *Sort) {
	at := d.pipeline(s.In)
	switch {
	case !at.spread:
	case s.Limit > topRows:
		d.move(s.In, len(s.In.Steps), at, layout{})
	default:
		whole := &Sort{Estimate: s.Estimate, Keys: s.Keys, Vars: s.Vars, Limit: s.Limit, Total: s.Total, kept: s.kept}
		s.Rows, s.RowCost = min(s.Rows, float64(s.Limit)*d.nodes), MoveCost
		p.Source, whole.In = whole, d.moved(s, need{vars: VarsOf(s.kept...), keys: s.wanted.keys, counts: s.wanted.counts}, layout{})
	}
}

// collapse has each node group a pipeline's rows, which are only keys, so that it sends each key once.
func collapse(p *Pipeline, keys []Var) {
	if g, ok := p.Source.(*Group); ok && len(p.Steps) == 0 && VarsOf(keys...).Covers(VarsOf(g.Keys...)) {
		return
	}
	g := &Group{Grouping: Grouping{Estimate: *p.last().estimate(), Keys: keys, Weighs: true}, In: &Pipeline{Source: p.Source, Steps: p.Steps}}
	g.input, g.RowCost = g.narrowGrouping(g.wanted).vars.List(), MoveCost
	p.Source, p.Steps = g, nil
}
