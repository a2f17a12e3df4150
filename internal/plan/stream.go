package plan

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
)

// goal is what the consumer of some rows wants of them.
type goal struct {
	// vars are the variables that it reads. They only guide the choice of plan.
	vars variables
	// ordered rows must come in the same order in every run, and stable ones have the same values.
	ordered, stable bool
	// hurried consumers may stop after the first rows.
	hurried bool
	// groupedBy are variables by any of which it would like the rows to be clustered.
	groupedBy variables
	// groupKeys are those of groupedBy that the groups are made by. The others only help a DISTINCT before them.
	groupKeys variables
	// topBy is the variable by which it wants only the first rows. Once that is bound, most are dropped.
	topBy variables
	// texts are the variables whose terms it reads from the dictionary.
	texts variables
}

// inner returns the goal for a part that is joined with a stream.
func (g goal) inner() goal { return goal{vars: g.vars, ordered: g.ordered, stable: g.stable} }

func (g goal) reading(vars variables) goal {
	g.vars = g.vars.Union(vars)
	return g
}

// stream is a pipeline being built, and what is known of its rows.
type stream struct {
	// source is nil for a branch of an Apply, Fork or Closure, whose rows come from outside.
	source exec.Source
	steps  []exec.Step
	// settled has, for each step, the variables whose values are final and may be filtered on before it.
	settled []variables

	// binds may be bound in a row, and always are bound in every one.
	binds, always variables
	// given are the variables that an enclosing EXISTS substitutes.
	given variables
	// joined are the variables that a step may have given a value to.
	joined variables
	// nodes are bound to subjects or objects of the default graph.
	nodes variables

	rows float64
	// distinct has what this stream has learnt of its variables' values, and outer what its input had.
	distinct map[variable]float64
	// origins has, for some variables, the pattern that left it the fewest values.
	origins map[variable]*atom
	outer   *stream
	// cost is the nanoseconds expected so far, of which the source's own are sourceCost.
	cost, sourceCost float64
	// sortedBy is the variable in whose order the rows are expected. Nothing but costs depends on it.
	sortedBy variable
	// clusteredBy are the first variables of the scan, if the rows that agree on them could be kept to one morsel.
	clusteredBy []variable
	// ordered says that the rows are in an order that the query asked for.
	ordered bool
	// shuffled says that the order of the rows may differ from run to run.
	shuffled bool
}

// newStream starts a stream at a source, after work of the given cost.
func newStream(source exec.Source, rows, cost float64) *stream {
	exec.EstimateOf(source).Rows = rows
	return &stream{
		source: source, rows: rows, cost: cost, sourceCost: cost,
		distinct: make(map[variable]float64), sortedBy: noVar,
	}
}

// unit returns the stream of one row that binds nothing.
func unit() *stream { return newStream(&exec.Values{Count: 1}, 1, 0) }

func (s *stream) isUnit() bool {
	values, ok := s.source.(*exec.Values)
	return ok && len(s.steps) == 0 && len(values.Vars) == 0 && values.Count == 1
}

// clustersWithin reports whether the rows that agree on some variables could be kept to one morsel.
func (s *stream) clustersWithin(vars variables) bool {
	return s.clusteredBy != nil && vars.Covers(exec.VarsOf(s.clusteredBy...))
}

// branch returns a stream whose input is the rows of s.
func (s *stream) branch() *stream {
	return &stream{
		binds: s.binds, always: s.always, given: s.given, nodes: s.nodes,
		rows: s.rows, distinct: make(map[variable]float64), outer: s, sortedBy: s.sortedBy,
	}
}

// restart makes an operator that has taken the whole stream as its input the source of what follows.
func (s *stream) restart(source exec.Source, rows float64) {
	exec.EstimateOf(source).Rows = rows
	s.source, s.steps, s.settled = source, nil, nil
	s.rows, s.sourceCost, s.clusteredBy = rows, s.cost, nil
}

// pipeline returns the stream as it stands.
func (s *stream) pipeline() *exec.Pipeline {
	source := exec.EstimateOf(s.source)
	source.RowCost = scanCost + (s.cost-s.sourceCost)/max(source.Rows, 1)
	return &exec.Pipeline{Source: s.source, Steps: s.steps}
}

// A source of fewer than fewRows rows cannot keep many cores busy. Once they have fanned out, to no more
// than spreadRows, they are dealt out again before work that costs more than spreadCost.
const (
	fewRows    = 32
	spreadRows = 1 << 21
	spreadCost = 400_000
)

// expect accounts for work that is about to be done on each row.
func (s *stream) expect(rowCost float64, g goal) {
	cost := rowCost * s.rows
	if s.source != nil && !g.hurried && cost > spreadCost && rowCost > buildCost &&
		exec.EstimateOf(s.source).Rows < fewRows && s.rows > 4*fewRows && s.rows < spreadRows {
		s.restart(&exec.Spread{In: s.pipeline(), Vars: s.binds}, s.rows)
	}
	s.cost += cost
}

// add appends a step that costs so much for each input row, and leaves so many rows.
func (s *stream) add(step exec.Step, rowCost, rows float64, g goal) {
	s.expect(rowCost, g)
	exec.EstimateOf(step).Rows = rows
	s.steps, s.settled, s.rows = append(s.steps, step), append(s.settled, s.always), min(rows, mostRows)
}

// insertEarly puts a step that drops rows by the value of v at the first point where that is final.
func (s *stream) insertEarly(step exec.Step, v variable) {
	at := len(s.steps)
	for at > 0 && s.settled[at-1].Has(v) {
		at--
	}
	exec.EstimateOf(step).Rows = s.rows
	s.steps, s.settled = slices.Insert(s.steps, at, step), slices.Insert(s.settled, at, exec.VarsOf(v))
}

func (s *stream) bind(binds, always variables) {
	s.binds, s.always, s.joined = s.binds.Union(binds), s.always.Union(always), s.joined.Union(binds)
}

func (s *stream) keepOnly(vars variables) {
	s.binds, s.always, s.nodes = s.binds.Intersect(vars), s.always.Intersect(vars), s.nodes.Intersect(vars)
}

// distinctOf estimates how many different values a variable is drawn from.
func (s *stream) distinctOf(v variable) float64 {
	if d, ok := s.known(v); ok {
		return d
	}
	return max(s.rows, 1)
}

func (s *stream) known(v variable) (distinct float64, ok bool) {
	for ; s != nil && !ok; s = s.outer {
		distinct, ok = s.distinct[v]
	}
	return distinct, ok
}

// learn notes the distinct values of a relation that has been joined.
func (s *stream) learn(sz size) {
	for _, d := range sz.distinct {
		if known, ok := s.known(d.v); !ok || d.count < known {
			s.distinct[d.v] = d.count
		}
	}
}

// learnFrom is learn for a pattern, which may then be sampled for the values of its variables.
func (s *stream) learnFrom(a *atom, sz size) {
	for _, d := range sz.distinct {
		if known, ok := s.known(d.v); !ok || d.count < known {
			if s.origins == nil {
				s.origins = make(map[variable]*atom)
			}
			s.origins[d.v] = a
		}
	}
	s.learn(sz)
}

// originOf returns the pattern that a variable's values are drawn from, or nil.
func (s *stream) originOf(v variable) *atom {
	for ; s != nil; s = s.outer {
		if a, known := s.origins[v]; known {
			return a
		}
	}
	return nil
}

func (s *stream) alias(v, of variable) {
	s.add(&exec.Alias{Var: v, Of: of}, 0, s.rows, goal{})
	if s.bind(exec.VarsOf(v), nil); s.always.Has(of) {
		s.always = s.always.With(v)
	}
	s.distinct[v] = s.distinctOf(of)
}

// set binds a variable to a constant, or hides it if that is Unbound.
func (s *stream) set(v variable, id batch.ID) {
	s.add(&exec.Alias{Var: v, Of: noVar, Constant: id}, 0, s.rows, goal{})
	if s.forget(v); id != batch.Unbound {
		s.bind(exec.VarsOf(v), exec.VarsOf(v))
		s.distinct[v] = 1
	}
}

// forget notes that no row binds a variable.
func (s *stream) forget(v variable) {
	s.binds, s.always, s.nodes = s.binds.Without(v), s.always.Without(v), s.nodes.Without(v)
	delete(s.distinct, v)
	delete(s.origins, v)
}

// unify keeps the rows in which two variables are compatible, and leaves their value in the first.
func (s *stream) unify(v, other variable) *exec.Unify {
	step := &exec.Unify{Var: v, Other: other}
	s.add(step, 1, s.rows, goal{})
	if s.bind(exec.VarsOf(v), nil); s.always.Has(other) {
		s.always = s.always.With(v)
	}
	return step
}

func (s *stream) within(v variable, ranges []batch.Range) {
	s.add(&exec.Within{Var: v, Ranges: ranges}, 1, s.rows, goal{})
}

// fork appends branches, each of which started from the stream's rows.
func (s *stream) fork(branches []*stream, g goal) {
	step := new(exec.Fork)
	s.addFork(step, step, branches, g)
}

// split appends a branch for the rows that bind a variable, and another for the rest, of which none is expected.
func (s *stream) split(v variable, g goal, lowerBound, lowerUnbound func(branch *stream)) {
	bound, unbound := s.branch(), s.branch()
	bound.always = bound.always.With(v)
	lowerBound(bound)
	unbound.rows, unbound.given = 0, unbound.given.Without(v)
	unbound.forget(v)
	lowerUnbound(unbound)
	step := &exec.Split{Var: v}
	s.addFork(step, &step.Fork, []*stream{bound, unbound}, g)
}

// addFork is fork with a step that embeds f.
func (s *stream) addFork(step exec.Step, f *exec.Fork, branches []*stream, g goal) {
	var rows, cost float64
	for _, b := range branches {
		f.Branches = append(f.Branches, b.steps)
		rows, cost = rows+b.rows, cost+b.cost
	}
	s.add(step, cost/max(s.rows, 1), rows, g)
	s.merge(branches)
}

// merge takes on the variables of streams whose rows it has all of.
func (s *stream) merge(parts []*stream) {
	s.always, s.nodes = parts[0].always, parts[0].nodes
	before := s.binds
	for _, part := range parts {
		s.shuffled = s.shuffled || part.shuffled
		s.binds, s.joined = s.binds.Union(part.binds), s.joined.Union(part.joined)
		s.always, s.nodes = s.always.Intersect(part.always), s.nodes.Intersect(part.nodes)
		for v, count := range part.distinct {
			if !before.Has(v) {
				s.distinct[v] += count
			}
		}
	}
}
