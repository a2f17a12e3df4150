package exec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/batch"
)

// Link keeps the rows in which a repeated path leads from one variable to another. It searches from both ends, always
// from the smaller frontier, until the two meet or one runs out. In a graph where most nodes reach most others,
// that takes about the square root of the work of a [Closure].
type Link struct {
	selection
	// Ends are two variables that are always bound, and Hops lead away from each.
	Ends []Var
	Hops []Hop
	// Graph, unless NoVar, is always bound too.
	Graph Var
	// Zero links each node with itself.
	Zero bool
}

func (l *Link) narrow(n need) need {
	l.carry = n.vars.List()
	for i := range l.Hops {
		narrowSteps(&l.Hops[i].Steps, need{}.comparing(l.Hops[i].Next))
	}
	return n.comparing(l.Ends...).comparing(l.Graph)
}

func (l *Link) nested() nest { return nest{branches: []*[]Step{&l.Hops[0].Steps, &l.Hops[1].Steps}} }

func (l *Link) describe(e *explainer) description {
	return description{name: "path", detail: "between " + e.vars(l.Ends)}
}

// linkSide is the search from one end. The nodes that it has reached and not yet expanded are its frontier.
type linkSide struct {
	reached  *keyTable
	expanded int
	frontier *table
	steps    sink
	out      *batch.Batch
}

// linker is one worker's instance of a [Link].
type linker struct {
	*worker
	sides   [2]linkSide
	numbers []int32
	// met stops the steps, as in an [Exists].
	met error
}

func (l *Link) open(w *worker, next sink) sink {
	lk := &linker{worker: w, met: fmt.Errorf("%w by a path", errEnough)}
	for i, hop := range l.Hops {
		lk.sides[i] = linkSide{
			reached: newKeyTable(w.run, []Var{hop.Next}), frontier: newTable(w.run, []Var{hop.Node, l.Graph}), out: w.newBatch(),
			steps: openSteps(hop.Steps, w, w.timed(func(b *batch.Batch) error { return lk.reach(i, column(b, hop.Next)) })),
		}
	}
	return l.selection.open(w, next, func(b *batch.Batch, rows []int32) []int32 {
		rows = rows[:0]
		for row := range b.N {
			ends, graph := [2]batch.ID{b.Cols[l.Ends[0]][row], b.Cols[l.Ends[1]][row]}, batch.Unbound
			if l.Graph != NoVar {
				graph = b.Cols[l.Graph][row]
			}
			if l.Zero && ends[0] == ends[1] || lk.links(ends, graph) {
				rows = append(rows, int32(row))
			}
		}
		return rows
	})
}

// links reports whether one step or more lead from one end to the other. It fails through batch.Abort.
func (lk *linker) links(ends [2]batch.ID, graph batch.ID) bool {
	for i := range lk.sides {
		side := &lk.sides[i]
		side.reached.reset()
		side.reached.expected, side.expanded = 0, 0 // one large search says nothing of the next
		side.reached.insert([][]batch.ID{ends[i : i+1]}, fit(lk.run, &lk.numbers, 1))
	}
	for {
		side, other := &lk.sides[0], &lk.sides[1]
		if other.reached.len()-other.expanded < side.reached.len()-side.expanded {
			side, other = other, side
		}
		nodes := side.reached.keys.cols[0][side.expanded:]
		if side.expanded += len(nodes); len(nodes) == 0 {
			return false
		}
		side.frontier.setRows(len(nodes))
		copy(side.frontier.cols[0], nodes)
		fill(side.frontier.cols[1], graph)
		other.reached.seal()
		err := side.frontier.push(lk.worker, side.out, 0, len(nodes), side.steps)
		if errors.Is(err, lk.met) {
			return true
		}
		batch.Must(err)
	}
}

func (lk *linker) reach(side int, nodes []batch.ID) error {
	const absent = -1
	cols, numbers := [][]batch.ID{nodes}, fit(lk.run, &lk.numbers, len(nodes))
	if lk.sides[1-side].reached.find(cols, numbers, absent); slices.Max(numbers) > absent {
		return lk.met
	}
	lk.sides[side].reached.insert(cols, numbers)
	return nil
}
