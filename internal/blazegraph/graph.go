package blazegraph

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// The directions in which a link may be followed.
const (
	forward = iota
	reverse
	undirected
)

// vertexBytes is about what a visited vertex takes, with its entry in the map.
const vertexBytes = 96

func (r *rewriter) graphService(body []sparql.Triple) {
	o, others := r.optionsIn("gas:service", body, gasProgram)
	if others != nil {
		r.fail("every pattern in gas:service needs gas:program as its subject")
	}
	s := &graphSearch{
		direction: o.choice(gas+"traversalDirection", "Forward", "Reverse", "Undirected"),
		maxDepth:  o.integer(gas+"maxIterations", math.MaxInt, 0), maxVisited: o.integer(gas+"maxVisited", math.MaxInt, 0),
		needsValue: r.needsValue("each of gas:in, gas:target and gas:linkType"),
	}
	class := o.constant(gas+"gasClass", o.required(gas+"gasClass")).Value()
	switch strings.TrimPrefix(class, "com.bigdata.rdf.graph.analytics.") {
	case "BFS":
	case "SSSP": // Without weights, the shortest paths are those of a breadth-first search.
		s.distances = true
	default:
		r.fail("gas:gasClass %q is not supported", class)
	}
	s.binds = [3]bool{o.output(gas + "out"), o.output(gas + "out1"), o.output(gas + "out2")}
	for _, tuning := range []string{"nthreads", "schedulerClass", "maxIterationsAfterTargets"} {
		o.all(gas + tuning)
	}
	starts, targets := o.all(gas+"in"), o.all(gas+"target")
	if s.starts, s.targets = len(starts), len(targets); starts == nil {
		o.required(gas + "in")
	}
	args := slices.Concat(starts, targets)
	if link, given := o.one(gas + "linkType"); given {
		args = append(args, link)
	}
	o.procedure(s, args...)
}

// graphSearch is a [plan.Procedure] whose arguments are the starts, the targets and perhaps the links' predicate.
// It binds each vertex that a breadth-first search reaches, its depth, and the vertex that it was reached from.
type graphSearch struct {
	direction            int
	starts, targets      int
	maxDepth, maxVisited int
	distances            bool // the depth is a double
	binds                [3]bool
	needsValue           func() error
}

type vertex struct {
	id, predecessor batch.ID
	depth           int
}

// traversal is one run of a search.
type traversal struct {
	*plan.Data
	link    batch.ID // Unbound for any
	visited []vertex // by depth
	seen    map[batch.ID]bool
	terms   batch.Range // the stored IRIs, blank nodes and triple terms
}

func (s *graphSearch) Solve(data *plan.Data, args []rdf.Term) ([][]batch.ID, int, error) {
	ids := make([]batch.ID, len(args)+1)
	for i, arg := range args {
		if ids[i] = intern(data, arg); arg.IsZero() {
			return nil, 0, s.needsValue()
		}
	}
	starts, targets := ids[:s.starts], ids[s.starts:][:s.targets]
	stored := data.Snapshot.Terms(nil).Dict()
	t := &traversal{Data: data, link: ids[s.starts+s.targets], seen: map[batch.ID]bool{}}
	t.terms = batch.Range{Lo: stored.TagRange(termkey.Blank).Lo, Hi: stored.TagRange(termkey.Triple).Hi}
	for _, id := range starts {
		t.visit(vertex{id: id})
	}
	s.traverse(t, targets)
	if s.targets > 0 {
		t.keepPathsTo(targets)
	}

	result := &table{Data: data, rows: len(t.visited)}
	depth := func(row int) batch.ID { return intID(t.visited[row].depth) }
	if s.distances {
		depth = result.doubles(func(row int) float64 { return float64(t.visited[row].depth) })
	}
	result.add(s.binds[0], func(row int) batch.ID { return t.visited[row].id })
	result.add(s.binds[1], depth)
	result.add(s.binds[2], func(row int) batch.ID { return t.visited[row].predecessor })
	return result.cols, result.rows, nil
}

// traverse checks its limits between rounds, as Blazegraph does, so it may visit more than maxVisited.
func (s *graphSearch) traverse(t *traversal, targets []batch.ID) {
	for depth, done := 0, 0; done < len(t.visited) && depth < s.maxDepth && done < s.maxVisited; depth++ {
		// Only the paths to the targets are kept, and going on cannot change those.
		if len(targets) > 0 && !slices.ContainsFunc(targets, func(id batch.ID) bool { return !t.seen[id] }) {
			return
		}
		frontier := t.visited[done:]
		done = len(t.visited)
		slices.SortFunc(frontier, func(a, b vertex) int { return cmp.Compare(a.id, b.id) })
		if s.direction != reverse {
			t.expand(frontier, store.PSO, store.SPO)
		}
		if s.direction != forward {
			t.expand(frontier, store.POS, store.OPS)
		}
	}
}

// expand follows the links of some vertices in one direction. The orders are for one predicate, and for any.
func (t *traversal) expand(frontier []vertex, byPredicate, byVertex store.Order) {
	if t.HasEqualTerms() {
		t.expandEqual(frontier, byVertex.Columns()[0], byVertex.Columns()[2])
		return
	}
	order, prefix := byVertex, []batch.ID{}
	if t.link != batch.Unbound {
		order, prefix = byPredicate, []batch.ID{t.link}
	}
	c := t.View(order).Cursor()
	defer c.Close()
	prefix = append(prefix, batch.Unbound)
	for _, from := range frontier {
		prefix[len(prefix)-1] = from.id
		for row := range rowsWith(t.Data, c, prefix...) {
			if t.isResource(row[2]) {
				t.visit(vertex{row[2], from.id, from.depth + 1})
			}
		}
	}
}

// expandEqual is expand from one position of the triples to another. One vertex leads where all that it equals do.
func (t *traversal) expandEqual(frontier []vertex, near, far int) {
	done := map[batch.ID]bool{}
	for _, from := range frontier {
		if twin := t.Twin(from.id); !done[twin] {
			pattern := index.Key{1: t.link}
			pattern[near], done[twin] = from.id, true
			for triple := range t.Matches(pattern) {
				if stopIfCancelled(t.Data); t.isResource(triple[far]) {
					t.visit(vertex{triple[far], from.id, from.depth + 1})
				}
			}
		}
	}
}

// isResource is false for a literal, which is an attribute and not a vertex.
func (t *traversal) isResource(id batch.ID) bool {
	return t.terms.Contains(id) || id.IsUnordered() && !termkey.TagOf(t.Terms.Key(id)).IsLiteral()
}

func (t *traversal) visit(v vertex) {
	if !t.seen[v.id] {
		t.Budget.MustCharge(vertexBytes)
		t.seen[v.id], t.visited = true, append(t.visited, v)
	}
}

func (t *traversal) keepPathsTo(targets []batch.ID) {
	onPath := map[batch.ID]bool{}
	for _, id := range targets {
		onPath[id] = true
	}
	for _, v := range slices.Backward(t.visited) {
		if onPath[v.id] {
			onPath[v.predecessor] = true
		}
	}
	t.visited = slices.DeleteFunc(t.visited, func(v vertex) bool { return !onPath[v.id] })
}
