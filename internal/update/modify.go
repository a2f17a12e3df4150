package update

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// ErrMalformedTerm ends an update that would store something from a SERVICE that is not RDF.
var ErrMalformedTerm = errors.New("cannot insert what a SERVICE returned")

func (e *execution) modify(m *sparql.Modify, remove termkey.QuadFunc) error {
	fill := &filler{with: m.With, newPrefix: e.tx.BlankPrefix}
	apply := func(insert termkey.QuadFunc) func(solution) error {
		return func(s solution) error {
			fill.next(s)
			if err := fill.quads(m.Delete, remove); err != nil {
				return err
			}
			return fill.quads(m.Insert, insert)
		}
	}
	if matchesOnce(m.Query) {
		return apply(e.tx.Insert)(e.parameters(m.Query))
	}
	opts := e.Plan
	opts.BlankPrefix = e.tx.BlankPrefix()
	if !m.With.IsZero() {
		opts.DefaultGraph = &m.With
	}
	insert := e.tx.Insert
	if callsService(m.Query.Where) {
		insert = e.insertChecked
	}
	if len(m.Delete) == 0 {
		return e.solve(m.Query, opts, apply(insert))
	}
	// Insertions wait, since a later solution may delete what an earlier one inserts.
	insertions := spool{budget: e.Plan.Budget.Child()}
	defer insertions.budget.Close()
	if err := e.solve(m.Query, opts, apply(insertions.add)); err != nil {
		return err
	}
	return insertions.replay(e.ctx, insert)
}

// insertChecked is for statements with terms from another endpoint, which may be malformed. Once stored, they
// would make a dump that cannot be loaded.
func (e *execution) insertChecked(s, p, o, g []byte) error {
	if err := text.CheckQuad(s, p, o, g); err != nil {
		return fmt.Errorf("%w: %w", ErrMalformedTerm, err)
	}
	return e.tx.Insert(s, p, o, g)
}

// callsService leaves out EXISTS, from which no term comes.
func callsService(p sparql.Pattern) bool {
	_, calls := p.(*sparql.Service)
	return calls || slices.ContainsFunc(sparql.Children(p), callsService)
}

// matchesOnce reports whether a query has the empty pattern, as those of INSERT DATA and DELETE DATA do.
func matchesOnce(q *sparql.Query) bool {
	pattern, ok := q.Where.(*sparql.Project).In.(*sparql.BGP)
	return ok && len(pattern.Triples) == 0
}

// solution has a key for each variable of a query, which is empty if it is unbound.
type solution [][]byte

// parameters returns the one solution of the empty pattern.
func (e *execution) parameters(q *sparql.Query) solution {
	s := make(solution, len(q.Vars))
	for v, name := range q.Vars {
		s[v] = appendKey(nil, e.Plan.Bindings[name])
	}
	return s
}

// solve runs a query on the transaction as it is now, and passes its solutions to each, one at a time.
func (e *execution) solve(q *sparql.Query, opts plan.Options, each func(solution) error) error {
	take := e.tx.Snapshot
	if opts.NoInferred {
		take = e.tx.AssertedSnapshot
	}
	snapshot, err := take()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	opts.Budget = opts.Budget.Child()
	defer opts.Budget.Close()
	p, err := plan.Build(e.ctx, q, snapshot, opts)
	if err != nil {
		return err
	}
	return p.Run(e.ctx, &solutions{q.Columns, make([][]byte, len(q.Columns)), make(solution, len(q.Vars)), each})
}

// solutions is the engine's output for an update.
type solutions struct {
	columns []sparql.Var
	row     [][]byte
	current solution
	each    func(solution) error
}

func (*solutions) NewEncoder() exec.Encoder { return results.Pack }

func (s *solutions) Write(chunk []byte) error {
	for len(chunk) > 0 {
		chunk = results.Unpack(chunk, s.row)
		for column, v := range s.columns {
			s.current[v] = s.row[column]
		}
		if err := s.each(s.current); err != nil {
			return err
		}
	}
	return nil
}

// copyGraph inserts the triples of one graph into another. The zero Term is the unnamed graph.
func (e *execution) copyGraph(from, to rdf.Term) error {
	all := &sparql.Query{
		Vars: []string{"s", "p", "o"}, Columns: []sparql.Var{0, 1, 2},
		Where: &sparql.BGP{Triples: []sparql.Triple{{S: sparql.Node{Var: 0}, P: sparql.Node{Var: 1}, O: sparql.Node{Var: 2}}}},
	}
	graph := appendKey(nil, to)
	opts := plan.Options{DefaultGraph: &from, NoInferred: true, Budget: e.Plan.Budget, Threads: e.Plan.Threads}
	return e.solve(all, opts, func(s solution) error { return e.tx.Insert(s[0], s[1], s[2], graph) })
}
