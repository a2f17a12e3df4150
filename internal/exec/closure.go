package exec

import (
	"slices"

	"github.com/weft/weft/internal/batch"
)

const (
	// searchRows is how many reached nodes a [Closure] aims to hold at once, so that they stay in cache.
	searchRows = 1 << 13
	// At mostSearchRows it gives a search from several starts up, and goes on with one. What a single start
	// reaches is at most the graph's nodes, and pages to disk if it must.
	mostSearchRows = 64 * searchRows
)

// Hop is the steps that lead from Node to Next, and the nanoseconds that they take for each node.
type Hop struct {
	Steps      []Step
	Node, Next Var
	Cost       float64
}

// Closure joins its input with the nodes that a repeated path reaches from a variable. It searches breadth
// first, from many starts at once, and sends each frontier through the steps of the path in parallel.
type Closure struct {
	// Joining binds Next to the reached node.
	Joining
	// Starts are the variable to start from and, inside GRAPH ?g, the graph. They are always bound.
	Starts []Var
	// Hop passes on Search, the number of the start.
	Hop
	Search Var
	// Zero includes the start itself. Repeats is false for a path that is taken at most once.
	Zero, Repeats bool
	// Goal, unless Unbound, is the only node that the next step will keep, so a search may stop there.
	Goal batch.ID

	// pooled says that nothing tells one start from another, so that all of a worker's share one search.
	pooled bool
	// adapts says that where its batches end may depend on what a worker has seen before.
	adapts bool
}

func (c *Closure) narrow(n need) need {
	input, _ := c.narrowOutput(n)
	c.pooled = c.Kind == Inner && len(c.carry) == 0 && len(c.Starts) == 1 && !n.counts && n.keeps == anyOrder
	c.adapts = n.keeps != inSequence
	narrowSteps(&c.Steps, need{keeps: n.keeps}.comparing(c.Search, c.Next))
	return input.comparing(c.Starts...)
}

func (c *Closure) nested() nest { return nest{branches: []*[]Step{&c.Steps}} }

// searcher is one worker's instance of a [Closure].
type searcher struct {
	*worker
	op     *Closure
	joiner *joiner
	steps  *flow

	starts   *keyTable
	startOf  []int32 // for each input row
	reached  *rowSet
	one      *rowSet // reached, for a single start
	many     *rowSet // reached, for several: pairs of Search and Next
	frontier *table
	found    *table

	size    int // of the next part
	part    picker
	rows    []int32
	numbers []int32
	cols    [][]batch.ID
	m       matches
}

func (c *Closure) open(w *worker, next sink) sink {
	r, stored := w.run, w.storedTerms()
	s := &searcher{
		worker: w, op: c, joiner: newJoiner(w, &c.Joining, next), part: newPicker(r, c.carry),
		starts: newKeyTable(r, c.Starts), one: newRowSet(r, []Var{c.Next}, stored), many: newRowSet(r, []Var{c.Next, c.Search}, stored),
		frontier: newTable(r, slices.Concat([]Var{c.Node, c.Search}, c.Starts[1:])), found: newTable(r, c.sources()),
	}
	s.steps = w.child().inOrder([]Var{c.Next, c.Search}, s.reach).behind(c.Steps)
	if c.pooled {
		return s.pushPooled
	}
	return s.push
}

// pushPooled passes on the nodes that a batch's starts reach and no earlier start has.
func (s *searcher) pushPooled(b *batch.Batch) error {
	s.reached = s.one
	known := s.one.len()
	if err := s.searchFrom(column(b, s.op.Starts[0]), nil); err != nil {
		return err
	}
	out, nodes := s.part.all(b), s.one.members.cols[0]
	out.Mult = nil
	return (&table{run: s.run, vars: []Var{s.op.Binds[0].To}, cols: [][]batch.ID{nodes}}).push(s.worker, out, known, len(nodes), s.joiner.next)
}

// push takes the rows in parts: one row at first, and then as many as are likely to reach searchRows nodes.
func (s *searcher) push(b *batch.Batch) error {
	if !s.op.adapts {
		s.size = 1
	}
	for from := 0; from < b.N; {
		to := min(from+max(s.size, 1), b.N)
		rows := countFrom(fit(s.run, &s.rows, to-from), from)
		columns(&s.cols, b, s.op.Starts)
		for c := range s.cols {
			s.cols[c] = s.cols[c][from:to]
		}
		s.starts.reset()
		s.starts.insert(s.cols, fit(s.run, &s.startOf, to-from))
		if err := s.search(); err != nil {
			return err
		} else if s.overreached() {
			s.size = 1
			continue
		}
		if err := s.join(s.part.subset(b, rows)); err != nil {
			return err
		}
		from, s.size = to, min(max(s.size, 16*(to-from)), (to-from)*searchRows/(s.reached.len()+1))
	}
	return nil
}

func (s *searcher) overreached() bool { return s.reached == s.many && s.many.len() > mostSearchRows }

func (s *searcher) search() error {
	if s.reached = s.many; s.starts.len() == 1 {
		s.reached = s.one
	}
	s.reached.reset()
	return s.searchFrom(s.starts.keys.cols[0], rowNumbers[:s.starts.len()])
}

func (s *searcher) searchFrom(nodes, searches []batch.ID) error {
	if s.op.Zero {
		s.reached.add([][]batch.ID{nodes, searches}[:len(s.reached.members.cols)], len(nodes))
	}
	for {
		known := s.reached.len()
		s.setFrontier(nodes, searches)
		if err := s.frontier.feed(s.steps, s.op.Cost); err != nil {
			return err
		}
		if s.reached.len() == known || !s.op.Repeats || s.overreached() || s.reached == s.one && slices.Contains(s.one.members.cols[0][known:], s.op.Goal) {
			return nil
		}
		if nodes, searches = s.reached.members.cols[0][known:], nil; s.reached == s.many {
			searches = s.reached.members.cols[1][known:]
		}
	}
}

// setFrontier copies the nodes to expand, because reached grows while workers read them.
func (s *searcher) setFrontier(nodes, searches []batch.ID) {
	s.frontier.setRows(len(nodes))
	cols := s.frontier.cols
	copy(cols[0], nodes)
	clear(cols[1][copy(cols[1], searches):])
	for c, col := range cols[2:] {
		for i, search := range cols[1] {
			col[i] = s.starts.keys.cols[c+1][search]
		}
	}
}

func (s *searcher) reach(b *batch.Batch) error {
	if s.overreached() {
		return nil
	}
	s.reached.add(columns(&s.cols, b, s.reached.members.vars), b.N)
	return nil
}

func (s *searcher) join(b *batch.Batch) error {
	reached := s.reached.members
	searchOf := fit(s.run, &s.numbers, reached.rows)
	if s.reached == s.one {
		clear(searchOf)
	} else {
		for i, search := range reached.cols[1] {
			searchOf[i] = int32(search)
		}
	}
	s.found.setRows(reached.rows)
	for _, col := range s.found.cols {
		copy(col, reached.cols[0])
	}
	grouped := groupRows(s.found, searchOf, s.starts.len())
	defer grouped.free()
	s.m.fit(s.run, b.N)
	copy(s.m.start, s.startOf)
	grouped.resolve(&s.m)
	return s.joiner.join(b, &s.m)
}

func (c *Closure) describe(e *explainer) description {
	repeat := "+"
	if !c.Repeats {
		repeat = "?"
	} else if c.Zero {
		repeat = "*"
	}
	return description{name: "path", detail: repeat + " from " + e.vars(c.Starts), mode: blocked}
}
