package plan

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
)

// relation is a pattern that can be joined with others in any order.
type relation interface {
	facts() *scope
	// measure estimates the relation as if it were evaluated by itself. Use planner.sizeOf, which caches it.
	measure(p *planner) size
	// start evaluates the relation by itself. It also applies the filters, which read only variables
	// that it always binds.
	start(p *planner, filters []*clause, g goal) *stream
}

// pushable is a relation that can take its bindings from a stream.
type pushable interface {
	relation
	// push joins the stream with the relation, and applies the filters.
	push(p *planner, s *stream, filters []*clause, g goal)
}

// scope is what a pattern does with variables.
type scope struct {
	// binds may be bound by a solution, and always are bound by every one.
	binds, always variables
	// mentions occur anywhere inside.
	mentions variables
	// peeks are read, somewhere inside, at a point where they need not be bound. A value from outside
	// would change the answer there: as it should under EXISTS, and as it must not under a join.
	peeks variables
	// volatile patterns give other answers each time they are evaluated.
	volatile bool
	// sliced patterns have a slice inside. Two plans for one could cut different rows.
	sliced bool

	size *size
}

func (s *scope) facts() *scope { return s }

func binding(vars ...variable) scope {
	set := exec.VarsOf(vars...)
	return scope{binds: set, always: set, mentions: set}
}

// absorb adds a pattern that is joined with this one.
func (s *scope) absorb(other *scope) {
	s.binds, s.always = s.binds.Union(other.binds), s.always.Union(other.always)
	s.mentions, s.peeks = s.mentions.Union(other.mentions), s.peeks.Union(other.peeks)
	s.volatile, s.sliced = s.volatile || other.volatile, s.sliced || other.sliced
}

// group is the join of some relations, with clauses applied to it in order.
type group struct {
	scope
	relations []relation
	clauses   []*clause
	// exposed are the variables that the group's own clauses peek at. The group can be merged with
	// anything that binds none of them.
	exposed variables
	// solution, unless nil, is a variable that tells the solutions apart, for BNODE with a string.
	solution sparql.Expr
}

type clauseKind uint8

const (
	filterClause clauseKind = iota
	bindClause
	optionalClause
	minusClause
	existsClause
)

// clause is something that is done to each solution of a group.
type clause struct {
	kind clauseKind
	// mentions are the variables that it reads or binds, and binds the latter.
	mentions, binds variables
	volatile        bool

	expr   sparql.Expr // of a filter or bind
	target variable    // of a bind, or of an EXISTS that marks
	total  bool        // the target is always bound
	body   *group      // of OPTIONAL, MINUS and EXISTS
	// conditions are the filters of an OPTIONAL, which see both sides.
	conditions []*clause
	join       exec.JoinKind // of EXISTS and OPTIONAL
	// overlap are the variables of which MINUS needs one bound on both sides, unless one always is.
	overlap variables

	restriction *restriction
}

func (c *clause) hasSlice() bool {
	return c.body != nil && c.body.sliced || slices.ContainsFunc(c.conditions, (*clause).hasSlice)
}

// divide returns the clauses that pass a test, and the others.
func divide(clauses []*clause, test func(*clause) bool) (passed, others []*clause) {
	for _, c := range clauses {
		if test(c) {
			passed = append(passed, c)
		} else {
			others = append(others, c)
		}
	}
	return passed, others
}

func groupOf(relations ...relation) *group {
	g := new(group)
	for _, r := range relations {
		g.add(r)
	}
	return g
}

// add joins a relation that binds none of the exposed variables.
func (g *group) add(r relation) {
	g.relations = append(g.relations, r)
	g.absorb(r.facts())
}

func (g *group) apply(clauses ...*clause) *group {
	for _, c := range clauses {
		g.clauses = append(g.clauses, c)
		if c.kind == optionalClause {
			g.solution = nil
		}
		g.sliced = g.sliced || c.hasSlice()
		peeks := c.mentions.Minus(g.always)
		g.exposed, g.peeks = g.exposed.Union(peeks), g.peeks.Union(peeks)
		g.binds, g.mentions = g.binds.Union(c.binds), g.mentions.Union(c.mentions)
		if g.volatile = g.volatile || c.volatile; c.total {
			g.always = g.always.With(c.target)
		}
	}
	return g
}

// join returns the join of two groups, which it takes over. A group whose clauses must not see the other's
// bindings stays whole, as one relation.
func join(left, right *group) *group {
	if left.isUnit() {
		return right
	}
	sealed := func(g, other *group) *group {
		if g.exposed.Meets(other.binds) || g.volatile && len(g.clauses) > 0 {
			return groupOf(g)
		}
		return g
	}
	left, right = sealed(left, right), sealed(right, left)
	left.relations, left.clauses = append(left.relations, right.relations...), append(left.clauses, right.clauses...)
	left.absorb(&right.scope)
	left.exposed = left.exposed.Union(right.exposed)
	return left
}

func (g *group) isUnit() bool { return len(g.relations) == 0 && len(g.clauses) == 0 }

// clone returns a copy that can be extended without changing g.
func (g *group) clone() *group {
	c := *g
	c.relations, c.clauses, c.size = slices.Clip(g.relations), slices.Clip(g.clauses), nil
	return &c
}

// values is rows that the query holds.
type values struct {
	scope
	vars []variable
	cols [][]batch.ID
	rows int
}

func newValues(vars []variable, cols [][]batch.ID, rows int) *values {
	v := &values{scope: binding(vars...), vars: vars, cols: cols, rows: rows}
	for i, col := range cols {
		if slices.Contains(col, batch.Unbound) {
			v.always = v.always.Without(vars[i])
		}
	}
	return v
}

func oneValue(v variable, id batch.ID) *values {
	return newValues([]variable{v}, [][]batch.ID{{id}}, 1)
}

// union is the solutions of each of some groups.
type union struct {
	scope
	parts []*group
}

func newUnion(parts []*group) *group {
	switch len(parts) {
	case 0:
		return groupOf(newValues(nil, nil, 0))
	case 1:
		return parts[0]
	}
	u := &union{parts: parts}
	always := parts[0].always
	for _, part := range parts {
		u.absorb(&part.scope)
		always = always.Intersect(part.always)
	}
	u.always = always
	return groupOf(u)
}
