package rules

import (
	"iter"
	"math"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/parallel"
)

// pairs is the subjects and the objects of some statements.
type pairs [2][]batch.ID

func (p *pairs) add(pieces iter.Seq[index.Rows]) {
	for piece := range pieces {
		for i, position := range []int{subject, object} {
			if p[i] = append(p[i], piece.Cols[position]...); piece.Cols[position] == nil {
				p[i] = append(p[i], slices.Repeat([]batch.ID{piece.Fixed[position]}, piece.N)...)
			}
		}
	}
}

// rewrite puts leaders in the place of the terms.
func (p *pairs) rewrite(l *leaders) {
	for i := range p[0] {
		p[0][i], p[1][i] = l.of(p[0][i]), l.of(p[1][i])
	}
}

func (d *derivation) mostPairs() int { return min(2*d.sortRows(), math.MaxInt32/2) }

// pairs returns those of a predicate in the default graph, or nil if memory is too short to work on them.
func (d *derivation) pairs(link batch.ID) *pairs {
	count := d.count(relation{predicate: link})
	if count > d.mostPairs() {
		return nil
	}
	p := &pairs{make([]batch.ID, 0, count), make([]batch.ID, 0, count)}
	p.add(d.pieces(match{ids: index.Key{predicate: link}}))
	return p
}

// noteSteps adds the statements that have come since a chain last ran to its steps, if it keeps them. They may be far
// fewer than the closure, which a further search would otherwise have to start from.
func (d *derivation) noteSteps(n *node, t *task) {
	if t.steps == nil {
		return
	}
	var come []*run
	if t.pending != nil {
		come = t.pending[slices.IndexFunc(n.reads, func(r read) bool { return !r.ground() })]
	}
	if len(t.steps[0])+rowsIn(come) > d.mostPairs() {
		t.steps = nil
		return
	}
	for _, r := range come {
		t.steps.add(r.pieces)
	}
	if d.leaders != nil {
		t.steps.rewrite(d.leaders)
	}
}

// closeChain collects all that a transitive node infers by itself, unless joins would be quicker or memory is short.
func (d *derivation) closeChain(n *node, t *task, into *collector) bool {
	const joinShare = 16 // Joins do better if less than one in so many statements is new.
	made, step := d.id(n.chain.made), d.id(n.chain.step)
	d.noteSteps(n, t)
	if !n.possible(&d.state, nil, index.Key{}) || t.started && joinShare*t.pendingRows() < d.count(relation{predicate: made}) {
		return false
	}
	allSteps, allStarts := t.steps, t.steps
	if made != step {
		allSteps, allStarts = d.pairs(step), d.pairs(made)
	} else if t.steps == nil {
		t.steps = d.pairs(step)
		allSteps, allStarts = t.steps, t.steps
	}
	if allSteps == nil || allStarts == nil {
		return false
	}
	steps, starts := *allSteps, *allStarts
	near, far := subject, object
	if n.chain.backward {
		near, far = far, near
		slices.Reverse(steps[:])
		slices.Reverse(starts[:])
	}
	g := condense(steps, d.threads)
	bySource := bulk.Sort([]index.Rows{{Cols: [4][]batch.ID{starts[0], starts[1]}, N: len(starts[0])}}, 1, d.threads)

	const taskRows = 256
	searches := make([]*search, d.threads)
	parallel.Spread(d.threads, (bySource.N+taskRows-1)/taskRows, func(worker, task int) {
		batch.Must(d.ctx.Err())
		if searches[worker] == nil {
			searches[worker] = &search{condensed: g, marks: make([]int32, g.nodes()), out: into.newBuffer()}
		}
		s, from := searches[worker], task*taskRows
		flush := func() {
			rows := index.Rows{Fixed: index.Key{predicate: made}, N: len(s.found)}
			rows.Cols[near], rows.Cols[far] = s.sources, s.found
			s.out.add(rows)
			d.derivations.Add(int64(rows.N))
			s.sources, s.found = s.sources[:0], s.found[:0]
		}
		// A source belongs to the task that has its first row.
		for from > 0 && from < min((task+1)*taskRows, bySource.N) && bySource.At(from)[0] == bySource.At(from - 1)[0] {
			from++
		}
		for from < min((task+1)*taskRows, bySource.N) {
			source := bySource.At(from)[0]
			for s.stamp++; from < bySource.N && bySource.At(from)[0] == source; from++ {
				if node := g.numbering.of(bySource.At(from)[1]); node >= 0 {
					s.visit(g.component[node], true)
				}
			}
			for range len(s.found) - len(s.sources) {
				s.sources = append(s.sources, source)
			}
			if len(s.found) >= batch.Size {
				flush()
			}
		}
		flush()
	})
	return true
}
