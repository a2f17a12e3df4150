package plan

import (
	"context"
	"time"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
)

// Cluster lets plans run on other nodes too.
type Cluster interface {
	// Nodes returns those that can work on a snapshot now, or nil if only this one can.
	Nodes(s *store.Snapshot) *Nodes
}

// Nodes is some nodes, and what they have of a snapshot that may have changes of a transaction.
type Nodes struct {
	exec.Cluster
	Added batch.Range
	Has   func(store.Order) bool
}

// viewKind is a way to make a view of a snapshot's table.
type viewKind uint8

const (
	wholeTable       viewKind = iota
	mergedGraphs              // of a table of quads
	mergedWithItself          // the same, and the default graph
	smallGraphs               // of GSPO
)

func openView(s *store.Snapshot, name exec.ViewName) index.View {
	if name.Asserted {
		s = s.Asserted()
	}
	order := store.Order(name.Table)
	switch viewKind(name.Kind) {
	case mergedGraphs:
		return index.Merge(nil, s.View(order), name.Graphs)
	case mergedWithItself:
		return index.Merge(s.View(order-store.PSOG), s.View(order), name.Graphs)
	case smallGraphs:
		return index.Graphs(s.View(order), name.Graphs)
	}
	return s.View(order)
}

// view returns a view of the snapshot, and notes how other nodes make it, if they can.
func (p *planner) view(kind viewKind, order store.Order, graphs []batch.ID) index.View {
	name := exec.ViewName{Table: uint8(order), Kind: uint8(kind), Asserted: !p.snapshot.HasInferred(), Graphs: graphs}
	view := openView(p.snapshot, name)
	if p.nodes != nil && p.nodes.Has(order) && (kind != mergedWithItself || p.nodes.Has(order-store.PSOG)) {
		p.reach.Views[view] = name
	}
	return view
}

func (p *planner) findNodes(cluster Cluster) {
	if p.nodes = cluster.Nodes(p.snapshot); p.nodes != nil {
		p.reach = &exec.Reach{Cluster: p.nodes.Cluster, Views: map[index.View]exec.ViewName{}, Added: p.nodes.Added}
	}
}

func replanner(ctx context.Context, q *sparql.Query, snapshot *store.Snapshot, opts Options, now time.Time) func(alone bool) (*exec.Plan, error) {
	return func(alone bool) (*exec.Plan, error) {
		if alone {
			opts.Cluster = nil
		}
		return build(ctx, q, snapshot, opts, now)
	}
}

// NewGuest starts this node's part of a plan that another has made. The snapshot must stay open until it has ended.
// The host's Env and Open are filled in.
func NewGuest(ctx context.Context, shipment []byte, snapshot *store.Snapshot, budget *batch.Budget, host exec.Host) (exec.Guest, error) {
	host.Env = &expr.Env{Context: ctx, Terms: snapshot.Terms(budget), Budget: budget}
	host.Open = func(name exec.ViewName) index.View { return openView(snapshot, name) }
	return exec.NewGuest(ctx, shipment, host)
}
