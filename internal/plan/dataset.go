package plan

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/rdf"
)

// The positions of a statement.
const (
	subject = iota
	predicate
	object
	graphName
	positions
)

// permutation is one sorted copy of some statements.
type permutation struct {
	name string
	view index.View
	// columns has the position that each column holds.
	columns []int
	// statistics is the stored table whose figures stand for the view's.
	statistics store.Order
	// merged says that the view is of several graphs.
	merged bool
	// own says that it has no rows of other graphs to skip, which makes it worth scanning whatever a pattern's constants.
	own bool
	// unstored, unless 0, says that the view is a rule's own, and is its [Table.Distinct].
	unstored float64
}

var (
	tripleOrders = []store.Order{store.PSO, store.POS, store.SPO, store.OPS}
	quadOrders   = []store.Order{store.PSOG, store.POSG, store.SPOG, store.OPSG, store.GSPO}
)

// graph is what a triple pattern is matched against.
type graph struct {
	// permutations are PSO, POS, SPO and OPS, and for quads, or a few small graphs, also GSPO.
	permutations []permutation
	// name is the graph column's value or variable. Triples have neither.
	name slot
	// delta says that the pattern matches a rule's changes.
	delta bool
	// equal is nil unless the statements stand for others that have equal terms.
	equal *equalTerms
}

// slot is a position of a pattern: a constant if id is not Unbound, and otherwise a variable or noVar.
type slot struct {
	id batch.ID
	v  variable
}

func constant(id batch.ID) slot { return slot{id, noVar} }
func varSlot(v variable) slot   { return slot{v: v} }
func (s slot) isConstant() bool { return s.id != batch.Unbound }

// dataset is the graphs that a query reads.
type dataset struct {
	defaultGraph graph
	quads        []permutation
	named        []batch.ID // sorted
	// restricted says that the store has named graphs that the query does not see.
	restricted bool
}

func (p *planner) permutations(orders []store.Order) []permutation {
	all := make([]permutation, len(orders))
	for i, order := range orders {
		all[i] = permutation{name: order.String(), view: p.view(wholeTable, order, nil), columns: order.Columns(), statistics: order}
	}
	return all
}

func (p *planner) resolveDataset(chosen *rdf.Term, union bool) {
	d := &p.dataset
	d.named = p.snapshot.Graphs()
	d.defaultGraph = graph{permutations: p.permutations(tripleOrders), name: varSlot(noVar), equal: p.equalTerms()}
	switch from := p.query.Dataset; {
	case from != nil:
		merged := p.storedGraphs(from.Default)
		d.named, d.restricted = p.storedGraphs(from.Named), true
		p.replaceDefault(merged)
	case chosen != nil && !chosen.IsZero():
		p.replaceDefault(p.storedGraphs([]rdf.Term{*chosen}))
	case p.snapshot.HasInferred() && p.snapshot.UnionDefaultGraph(): // The union is stored.
	case chosen == nil && union && len(d.named) > 0:
		p.uniteWithNamedGraphs()
	}
}

// replaceDefault makes the default graph the union of some named graphs.
func (p *planner) replaceDefault(graphs []batch.ID) {
	d := &p.dataset
	if len(graphs) == 1 {
		d.defaultGraph = p.namedGraph(constant(graphs[0]))
		return
	}
	if p.mergeIntoDefault(false, graphs); p.areSmall(graphs) {
		d.defaultGraph.permutations = append(d.defaultGraph.permutations, permutation{
			name: store.SPO.String(), view: p.view(smallGraphs, store.GSPO, graphs), columns: store.SPO.Columns(),
			statistics: store.SPOG, merged: true, own: true,
		})
	}
}

// areSmall reports whether some graphs are few, and so small a share of all that they are best read by themselves.
func (p *planner) areSmall(graphs []batch.ID) bool {
	const mostGraphs, share = 32, 16
	if len(graphs) == 0 || len(graphs) > mostGraphs {
		return false
	}
	all := exec.Access{View: p.snapshot.View(store.GSPO)}
	return float64(exec.RowsOf(all.Extents(only(graphs...))))*share < float64(all.View.Len()) || p.method == exec.ForceIndex
}

// storedGraphs returns, sorted and never nil, those of the names that are graphs of the store.
func (p *planner) storedGraphs(names []rdf.Term) []batch.ID {
	ids := []batch.ID{}
	for _, name := range names {
		id := p.intern(name)
		if _, stored := slices.BinarySearch(p.snapshot.Graphs(), id); stored {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// mergeIntoDefault makes the default graph the union of some named graphs (nil is all), and perhaps itself.
func (p *planner) mergeIntoDefault(withItself bool, graphs []batch.ID) {
	kind := mergedGraphs
	if withItself {
		kind = mergedWithItself
	}
	p.dataset.defaultGraph.equal = nil
	for i := range p.dataset.defaultGraph.permutations {
		perm := &p.dataset.defaultGraph.permutations[i]
		if !withItself || perm.view.Len() < p.snapshot.View(quadOrders[i]).Len() {
			perm.statistics = quadOrders[i]
		}
		perm.view, perm.merged = p.view(kind, quadOrders[i], graphs), true
	}
}

func (p *planner) namedGraph(name slot) graph {
	if p.dataset.quads == nil {
		p.dataset.quads = p.permutations(quadOrders)
	}
	return graph{permutations: p.dataset.quads, name: name}
}

// graphNames returns the relation that binds a variable to each named graph.
func (p *planner) graphNames(v variable) *values {
	return newValues([]variable{v}, [][]batch.ID{p.dataset.named}, len(p.dataset.named))
}

// only returns the ranges that hold exactly some sorted IDs.
func only(ids ...batch.ID) []batch.Range {
	ranges := []batch.Range{}
	for _, id := range ids {
		if last := len(ranges) - 1; last >= 0 && ranges[last].Hi == id {
			ranges[last].Hi++
		} else {
			ranges = append(ranges, batch.Range{Lo: id, Hi: id + 1})
		}
	}
	return ranges
}
