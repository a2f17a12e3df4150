package rules

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/store"
)

// derivation works out a closure from scratch, semi-naively. A node first runs whole, and from then on only for
// the statements that have come since it last ran. Each round runs the waiting nodes that depend on the fewest
// others, all on one state.
//
// Monotone nodes may run at any time, since all that they infer stays true. The others are let in stratum by
// stratum, each time that nothing is waiting.
type derivation struct {
	*engine
	state
	net   *network
	tasks []task       // by node
	queue map[int]bool // the nodes that wait
	// awake are the templates that may have further instances.
	awake map[*rule]watched
	seen  memberships
	partition

	rows     int64
	stats    []RuleStat // by origin
	progress func(rows int64)
}

// task is what a node has yet to do.
type task struct {
	admitted, started bool
	schema            bool     // it reads only the schema
	pending           [][]*run // by read
	// steps, for a chain of one predicate, are its statements but for those that the chain's search has added.
	steps *pairs
}

func (t *task) pendingRows() (rows int) {
	for _, runs := range t.pending {
		rows += rowsIn(runs)
	}
	return rows
}

func (d *derivation) run() {
	d.derived, d.queue, d.awake = map[relation][]*run{}, map[int]bool{}, map[*rule]watched{}
	d.seen.terms = d.snapshot.Terms(nil).Dict().Len()
	d.seen.bytes.Store(int64(d.memory / 8))
	if d.snapshot.UnionDefaultGraph() {
		all := d.newCollector(&d.state)
		triples := all.newBuffer()
		for piece := range d.pieces(match{named: true}) {
			piece.Cols[graph] = nil
			triples.add(piece)
		}
		d.store(all.finish())
	}
	if !d.program.equality.IsZero() {
		d.measure(d.program.substitutions[subject], func() {
			fresh, _ := d.equate(nil, d.statements(match{ids: index.Key{predicate: d.equality()}}))
			d.store(fresh)
		})
	}
	d.adopt(d.newNetwork(d.program.running, &d.state))
	d.checkTermination(d.net, &d.state)
	for {
		switch next := d.next(); {
		case len(d.awake) > 0 && (len(next) == 0 || !d.tasks[next[0]].schema):
			templates := slices.Collect(maps.Values(d.awake))
			clear(d.awake)
			d.adopt(d.grow(d.net, templates, &d.state))
		case len(next) > 0:
			d.round(next)
		case !d.admitStratum():
			return
		}
	}
}

// adopt switches to a network that has the nodes so far, and perhaps more.
func (d *derivation) adopt(net *network) {
	d.net = net
	for _, n := range net.nodes[len(d.tasks):] {
		if n.monotone {
			d.queue[len(d.tasks)] = true
		}
		d.tasks = append(d.tasks, task{admitted: n.monotone, schema: !slices.ContainsFunc(n.reads, func(r read) bool { return !r.isSchema() })})
	}
}

func (d *derivation) admitStratum() bool {
	lowest := math.MaxInt
	for i, t := range d.tasks {
		if !t.admitted {
			lowest = min(lowest, d.net.ranks[i].stratum)
		}
	}
	for i := range d.tasks {
		if t := &d.tasks[i]; !t.admitted && d.net.ranks[i].stratum == lowest {
			t.admitted, d.queue[i] = true, true
		}
	}
	return len(d.queue) > 0
}

// next returns the nodes of the next round. The schema comes first, so that instances are made early, and literals
// that terms equal last. A transitive node waits for the others of its depth, since it does its best with all its input at once.
func (d *derivation) next() (nodes []int) {
	best := math.MaxInt
	for i := range d.queue {
		priority := 2 * d.net.ranks[i].depth
		switch n := d.net.nodes[i]; {
		case n.substitutes:
			priority = math.MaxInt - 1
		case d.tasks[i].schema:
			priority = -2
		}
		if d.net.nodes[i].chain != nil {
			priority++
		}
		if priority < best {
			best, nodes = priority, nodes[:0]
		}
		if priority == best {
			nodes = append(nodes, i)
		}
	}
	if slices.Sort(nodes); len(nodes) > 0 && d.net.nodes[nodes[0]].chain != nil {
		return nodes[:1]
	}
	return nodes
}

func (d *derivation) round(nodes []int) {
	first, into := d.net.nodes[nodes[0]], d.newCollector(&d.state)
	// A shortcut leaves its nodes nothing to infer from its own results.
	var closed bool
	d.measure(first.rule, func() { closed = first.chain != nil && d.closeChain(first, &d.tasks[nodes[0]], into) })
	for _, i := range nodes {
		n, t := d.net.nodes[i], &d.tasks[i]
		if !closed {
			d.measure(n.rule, func() { d.catchUp(n, t, into) })
		}
		t.started, t.pending = true, nil
		delete(d.queue, i)
	}
	added := into.finish()
	changed, groups := added, d.groups
	if equalities := added[relation{predicate: d.equality()}]; equalities != nil {
		d.measure(d.program.substitutions[subject], func() { added, changed = d.equate(added, statementsOf(equalities.pieces)) })
	}
	closed = closed && d.groups == groups
	for u, runs := range d.net.reading(changed) {
		n, t := d.net.nodes[u.node], &d.tasks[u.node]
		if t.admitted && n.reads[u.at].negative {
			refuse("the rules cannot be stratified, since the schema or equal terms carry a later conclusion back to a negation", n.origin, first.origin)
		}
		if t.started && (!closed || !slices.Contains(nodes, u.node)) {
			if t.pending == nil {
				t.pending = make([][]*run, len(n.reads))
			}
			t.pending[u.at], d.queue[u.node] = append(t.pending[u.at], runs...), true
		}
	}
	for _, w := range d.net.awakened(changed) {
		d.awake[w.rule] = w
	}
	d.store(added)
}

func (d *derivation) catchUp(n *node, t *task, into *collector) {
	// The pairs among so many statements may be more than all the statements are.
	if pending := t.pendingRows(); !t.started || pending*pending > int(d.rows)+d.snapshot.View(store.PSO).Len() {
		if v := d.star(n); v != nil {
			d.fire(n, v, &d.state, nil, into, nil)
			return
		}
	}
	whole := !t.started
	for at, runs := range t.pending {
		whole = whole || len(runs) > 0 && n.affected(at).delta == nil
	}
	if whole {
		d.fire(n, n.whole(), &d.state, nil, into, &d.seen)
		return
	}
	for at, runs := range t.pending {
		if len(runs) > 0 {
			d.fire(n, n.affected(at), &d.state, runs, into, &d.seen)
		}
	}
}

func (d *derivation) measure(r *rule, work func()) {
	start, before, stat := time.Now(), d.derivations.Load(), &d.stats[r.number]
	work()
	stat.Time += time.Since(start)
	stat.Derivations += d.derivations.Load() - before
}

func (d *derivation) store(added set) {
	for rel, r := range added {
		d.derived[rel], d.rows = d.compact(append(d.derived[rel], r)), d.rows+int64(r.rows)
	}
	d.progress(d.rows)
}

// result returns all that was derived.
func (d *derivation) result() store.Closure {
	all := store.Closure{Groups: d.groups, Led: d.led}
	for _, runs := range d.derived {
		for _, r := range runs {
			all.Inferred = append(all.Inferred, bulk.Sorted{View: r.sorted(r.first), Columns: r.first.Columns()})
		}
	}
	return all
}
