package exec

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
)

const (
	// Up to fewRows that cost up to littleWork nanoseconds are not worth dealing out, and so few of a pattern
	// are read by any node that needs them.
	fewRows    = 1 << 15
	littleWork = 2e6
	// mostCopiedRows is the largest pattern that a node reads all of, where that is cheaper than sending rows to it.
	mostCopiedRows = 1 << 23
	// MoveCost is the nanoseconds that taking a row to another node costs, at both ends.
	MoveCost = 12
	// The queues of one edge to a node take up to edgeBytes together, and one part in edgeShare of its budget.
	edgeBytes, edgeShare = 4 << 20, 64
)

// thresholds are fewRows and mostCopiedRows, which tests lower.
type thresholds struct{ few, copied float64 }

var usualThresholds = thresholds{fewRows, mostCopiedRows}

// Reach is what other nodes can do for a plan.
type Reach struct {
	Cluster Cluster
	// Views are those that they have too, and Added the terms that they know besides the dictionary's.
	Views map[index.View]ViewName
	Added batch.Range
}

// layout is where the rows at some point of a plan are.
type layout struct {
	// spread rows are on any node, and others on the coordinator.
	spread bool
	// by, unless nil, are variables whose values say which node, in a way.
	by  []Var
	way way
}

func (l layout) isBy(vars []Var) bool { return l.by != nil && VarsOf(vars...).Covers(VarsOf(l.by...)) }

func (l layout) equals(other layout) bool {
	return l.spread == other.spread && l.way == other.way && slices.Equal(l.by, other.by)
}

// after returns the layout of a step's output.
func (l layout) after(step Step) layout {
	if slices.ContainsFunc(l.by, func(v Var) bool { return !leavesAlone(step, v) }) {
		return layout{spread: l.spread}
	}
	return l
}

func partitionedBy(v Var) layout { return layout{true, []Var{v}, routing} }

// distributor puts transfers in a plan that has been narrowed. It works from the sources on, and leaves rows
// where they are until an operator needs them elsewhere.
type distributor struct {
	*Reach
	plan *Plan
	ship *shipment
	thresholds
	nodes float64
	// wired has the pipelines that have an edge or a lookup in them.
	wired map[*Pipeline]bool
}

func (p *Plan) distribute(reach *Reach) {
	nodes, self := reach.Cluster.Placement()
	tuning, queues := p.Tuning.Nodes, edgeBytes
	if p.Env.Budget != nil {
		queues = min(queues, p.Env.Budget.Limit()/edgeShare)
	}
	stored := batch.Range{Lo: 1, Hi: batch.ID(p.Env.Terms.Dict().Len() + 1)}
	d := &distributor{
		Reach: reach, plan: p, nodes: float64(len(nodes.Names)), thresholds: usualThresholds, wired: map[*Pipeline]bool{},
		ship: &shipment{
			Coordinator: self, Variables: len(p.Query.Vars), QueueBytes: cmp.Or(tuning.QueueBytes, queues/len(nodes.Names), 1),
			Partitions: newPartitioning(stored, reach.Added, tuning.PartitionTerms), Tuning: p.Tuning, cluster: reach.Cluster,
		},
	}
	if few := float64(tuning.FewRows); few > 0 {
		d.thresholds = thresholds{few, few}
	}
	for _, s := range p.Shared {
		d.single(s.In)
	}
	if d.single(p.Root); d.wires() == 0 {
		return
	}
	p.shipment = d.ship
	d.ship.encode(p.Env, reach.Views)
	for _, l := range d.ship.Lookups {
		l.prepare(p)
	}
}

func (d *distributor) wires() int { return d.ship.Edges + len(d.ship.Lookups) }

// travels reports whether other nodes can run an operator, leaving aside its pipelines.
func (d *distributor) travels(op Operator) bool {
	// Terms that were added by the coordinator alone have other IDs elsewhere.
	unknown := d.plan.Env.Terms.Added() != d.Added
	e := &encoder{names: d.Views, seen: map[any]int{}, trial: func(value any) bool {
		switch value := value.(type) {
		case *Expr:
			return !value.Volatile
		case *Within, *Values:
			return !unknown
		case *Alias:
			return !unknown || !value.Constant.IsUnordered()
		case *Closure:
			return !unknown || !value.Goal.IsUnordered()
		}
		return true
	}}
	return batch.Guard(func() error {
		e.value(reflect.ValueOf(&op).Elem())
		return nil
	}) == nil
}

// single distributes a pipeline whose rows the coordinator takes.
func (d *distributor) single(p *Pipeline) {
	if at := d.pipeline(p); at.spread {
		d.move(p, len(p.Steps), at, layout{})
	}
}

// pipeline returns where a pipeline's rows come out. If they are spread, all nodes must run it.
func (d *distributor) pipeline(p *Pipeline) layout {
	before := d.wires()
	at := d.source(p)
	for i := 0; i < len(p.Steps); i++ {
		step := p.Steps[i]
		d.wired[p] = d.wires() > before
		s := &site{input: p.before(i), at: at}
		s.move = func(to layout) (t *Transfer) {
			t, s.at, i = d.move(p, i, s.at, to), to, 0
			return t
		}
		if at.spread && !d.travels(step) {
			s.move(layout{})
		}
		if s.input.wanted.keeps != anyOrder {
			s.move = nil
		}
		at = d.step(step, s)
	}
	d.wired[p] = d.wires() > before
	return at
}

// before returns the estimate of the input of a step.
func (p *Pipeline) before(step int) *Estimate {
	if step == 0 {
		return p.Source.estimate()
	}
	return p.Steps[step-1].estimate()
}

// move makes a pipeline's source and its steps up to one the input of a transfer, which becomes its source.
func (d *distributor) move(p *Pipeline, step int, from, to layout) *Transfer {
	in, rows, source := &Pipeline{Source: p.Source, Steps: slices.Clone(p.Steps[:step])}, p.before(step), p.Source.estimate()
	n := rows.wanted.reading(VarsOf(to.by...))
	_, scans := in.Source.(*Scan)
	t := &Transfer{
		Estimate: Estimate{Rows: rows.Rows, RowCost: source.RowCost * source.Rows / max(rows.Rows, 1), passes: n.vars, wanted: n},
		Edge:     d.ship.Edges, Way: to.way, Keys: to.by, Vars: n.vars, Compared: n.keys, Counts: n.counts,
		InOrder: n.keeps == inSequence && (scans || !from.spread), narrowed: true,
	}
	if from.spread {
		t.In = in
	} else {
		t.local = in
	}
	if !to.spread {
		t.simple, d.ship.Fragments = scans && !d.wired[p], append(d.ship.Fragments, t)
	}
	d.ship.Edges++
	p.Source, p.Steps, d.wired[p] = t, p.Steps[step:], true
	return t
}

func (d *distributor) source(p *Pipeline) layout {
	switch source := p.Source.(type) {
	case *Scan:
		return d.scan(p, source)
	case *Group:
		return d.group(p, source)
	case *Sort:
		d.sort(p, source)
		return layout{}
	case *Union:
		if source.wanted.keeps == anyOrder {
			return d.union(source)
		}
	case *Spread:
		if source.wanted.keeps == anyOrder {
			return d.pipeline(source.In)
		}
	}
	for _, input := range nestOf(p.Source).inputs {
		d.single(input)
	}
	return layout{}
}

func (d *distributor) union(u *Union) layout {
	parts := make([]layout, len(u.Parts))
	for i, part := range u.Parts {
		parts[i] = d.pipeline(part)
	}
	if !slices.ContainsFunc(parts, func(l layout) bool { return !l.equals(parts[0]) }) && len(parts) > 0 {
		return parts[0]
	}
	for i, part := range u.Parts {
		if !parts[i].spread {
			d.move(part, len(part.Steps), parts[i], layout{spread: true, way: repartitioning})
		}
	}
	return layout{spread: len(parts) > 0}
}
