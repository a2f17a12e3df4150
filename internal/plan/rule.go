package plan

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/equal"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
)

// Rule makes a query the body of a rule: its patterns match statements that need not be stored, and the values
// of its columns go to an [exec.Tap].
type Rule struct {
	// Facts, unless nil, are what patterns match, and Changes are what the one pattern Delta matches.
	Facts, Changes Facts
	Delta          *sparql.BGP
	// Graphs, unless nil, stand in for the snapshot's.
	Graphs []batch.ID
	// Groups are the equal terms of the facts, and AnyMember has the columns in which a leader may stand for its group.
	Groups    *equal.Groups
	AnyMember exec.Vars
	// Proves asks for solutions whose own values satisfy the body, and not only those of some other members.
	// OwnChanges says that the changes stand for no other statements.
	Proves, OwnChanges bool

	NewSink func(terms *dict.Terms) func(cols [][]batch.ID, rows int) error
}

// Facts returns the tables for a pattern with some constants, or nil for those of the snapshot. They stand for
// PSO, POS, SPO and OPS, and for quads also GSPO, but each may be in any order. They have at least the rows that match.
type Facts func(constants index.Key, quads bool) []Table

// Table is some statements in one order. The planner reads it only if it plans to use it, so it may be sorted
// on demand.
type Table struct {
	Order store.Order
	View  index.View
	// Distinct is about how many values the first column after the predicate has, besides those in the snapshot.
	Distinct float64
}

// ruleForm is form for the body of a rule.
func (p *planner) ruleForm() (*stream, []variable) {
	if p.rule.Graphs != nil {
		p.dataset.named = p.rule.Graphs
	}
	columns := p.query.Columns
	s := p.translate(p.query.Where, p.ruleGraph()).start(p, nil, goal{vars: exec.VarsOf(columns...)})
	s.add(&exec.Tap{Vars: columns, NewSink: p.rule.NewSink}, buildCost, s.rows, goal{})
	s.ordered = false
	return s, nil
}

// permutationsFor returns what a pattern is matched against.
func (p *planner) permutationsFor(in graph, slots [positions]slot) []permutation {
	if p.rule == nil {
		return in.permutations
	}
	facts := p.rule.Facts
	if in.delta {
		facts = p.rule.Changes
	}
	var tables []Table
	if facts != nil {
		tables = facts(index.Key{slots[0].id, slots[1].id, slots[2].id, slots[3].id}, len(in.permutations) == len(quadOrders))
	}
	if tables == nil {
		return in.permutations
	}
	all := make([]permutation, len(tables))
	for i, t := range tables {
		all[i] = permutation{name: t.Order.String(), view: t.View, columns: t.Order.Columns(), statistics: t.Order, unstored: max(t.Distinct, 1)}
	}
	return all
}
