package plan

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/exec"
)

// summary is a subquery that needs all its body's rows. If it groups them and is joined on its keys, a few
// rows that are pushed in need only their own groups.
type summary interface {
	pushable
	// grouping returns the body and how it is grouped, or nil if there is more to it than that.
	grouping() (*group, exec.Grouping)
}

func (a *aggregation) grouping() (*group, exec.Grouping) {
	// The order of the body's rows shows in a GROUP_CONCAT, and pushing rows in would change it.
	if a.concatenates() {
		return nil, exec.Grouping{}
	}
	return a.body, exec.Grouping{Keys: a.keys, Aggregates: slices.Clone(a.aggregates)}
}

func (q *subquery) grouping() (*group, exec.Grouping) {
	if q.hasSlice || len(q.order) > 0 {
		return nil, exec.Grouping{}
	}
	return q.body, exec.Grouping{Keys: q.binds.List()}
}

func (a *aggregation) push(p *planner, s *stream, filters []*clause, g goal) {
	p.pushSummary(s, a, filters, g)
}

func (q *subquery) push(p *planner, s *stream, filters []*clause, g goal) {
	p.pushSummary(s, q, filters, g)
}

// takes reports whether rows that bind some variables can be pushed into a summary: it must have some of
// them, and each as a key that is always bound.
func takes(r summary, bound variables) bool {
	body, spec := r.grouping()
	if body == nil {
		return false
	}
	shared := bound.Intersect(body.mentions.Union(r.facts().binds))
	return !shared.IsEmpty() && body.always.Intersect(exec.VarsOf(spec.Keys...)).Covers(shared)
}

// summaryCost returns the cost of working out the groups of so many rows, each for itself.
func (p *planner) summaryCost(r summary, rows float64, bound variables) float64 {
	if !takes(r, bound) {
		return math.Inf(1)
	}
	body, _ := r.grouping()
	sz := p.sizeOf(body)
	matches := rows * sz.rows / groupCount(max(sz.rows, 1), bound.Intersect(body.binds).List(), sz.distinctOf)
	return (rows + matches) * max(sz.lookups, 1) * exec.SeekCost / 2
}

func (p *planner) pushSummary(s *stream, r summary, filters []*clause, g goal) {
	facts := r.facts()
	if !takes(r, s.binds) || !s.always.Covers(s.binds.Intersect(facts.binds)) {
		p.joinIndependent(s, r, filters, g)
		return
	}
	body, spec := r.grouping()
	inner := s.branch()
	inner.given = nil
	p.joinGroup(inner, body, nil, g.inner().reading(body.binds))

	step := &exec.Apply{Steps: inner.steps, Row: p.fresh(), Grouping: &spec}
	spec.Keys = append(exec.VarsOf(spec.Keys...).Minus(s.binds).List(), step.Row)
	check := p.bindJoined(&step.Joining, s, facts.binds.Minus(s.binds), facts.always)
	s.add(step, (inner.cost+inner.rows*groupCost)/max(s.rows, 1), joinedRows(s, p.sizeOf(r), facts.binds), g)
	check()
	s.shuffled = s.shuffled || inner.shuffled
	p.lowerClauses(s, filters, g)
}
