package reference

import (
	"errors"
	"slices"

	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// Store is a database that updates change, as section 4 of SPARQL Update defines them. It is a value: an
// update returns another and leaves the old one as it was.
type Store struct {
	Database
	// Graphs are the named graphs, empty ones too. A graph is there from its first triple until it is dropped.
	Graphs []rdf.Term

	blanks int
}

// ErrFailed is the failure of an operation, for which SILENT would make it do nothing. No LOAD succeeds.
var ErrFailed = errors.New("reference: the operation fails")

// Insert returns the store with some more statements.
func (s Store) Insert(quads []rdf.Quad) Store {
	s.insert(quads)
	return s
}

// Query answers a query.
func (s Store) Query(q *sparql.Query) (Answer, error) {
	return s.Database.Query(s.withDataset(q, rdf.Term{}))
}

// withDataset returns a query that lists the graphs it reads, so that it sees the empty ones.
func (s Store) withDataset(q *sparql.Query, with rdf.Term) *sparql.Query {
	listed := *q
	switch {
	case q.Dataset != nil:
		listed.Dataset = &sparql.Dataset{Default: q.Dataset.Default, Named: keep(q.Dataset.Named, s.has)}
	case with.IsZero() && s.UnionDefaultGraph:
		listed.Dataset = &sparql.Dataset{Default: append([]rdf.Term{{}}, s.Graphs...), Named: s.Graphs}
	default:
		listed.Dataset = &sparql.Dataset{Default: []rdf.Term{with}, Named: s.Graphs}
	}
	return &listed
}

// Update returns the store after a request, and the freedoms that may have affected it. With an error it
// returns the store as it was.
func (s Store) Update(u *sparql.Update) (_ Store, choices Choice, err error) {
	next := s
	for _, operation := range u.Operations {
		switch op := operation.(type) {
		case *sparql.Modify:
			var made Choice
			made, err = next.modify(op)
			choices |= made
		case *sparql.Load:
			err = unlessSilent(op.Silent)
		case *sparql.Create:
			err = next.create(op)
		case *sparql.Clear:
			err = next.clear(op)
		case *sparql.Transfer:
			err = next.transfer(op)
		}
		if err != nil {
			return s, choices, err
		}
	}
	return next, choices, nil
}

func unlessSilent(silent bool) error {
	if silent {
		return nil
	}
	return ErrFailed
}

func (s *Store) modify(m *sparql.Modify) (Choice, error) {
	answer, err := s.Database.Query(s.withDataset(m.Query, m.With))
	if err != nil || len(answer.Rows) == 0 {
		return answer.Choices, err
	}
	e := evaluator{run: &run{query: m.Query}}
	deleted, inserted := map[rdf.Quad]bool{}, []rdf.Quad{}
	for _, row := range answer.Rows {
		solution := e.emptySolution()
		for i, v := range m.Query.Columns {
			solution[v] = row[i]
		}
		for _, q := range e.quads(m.Delete, m.With, solution) {
			deleted[q] = true
		}
		e.blanks = s.nextBlanks()
		inserted = append(inserted, e.quads(m.Insert, m.With, solution)...)
	}
	s.Quads = keep(s.Quads, func(q rdf.Quad) bool { return !deleted[q] })
	s.insert(inserted)
	return answer.Choices, nil
}

// nextBlanks returns a number from which blank nodes can be counted without meeting any others.
func (s *Store) nextBlanks() int {
	const moreThanAnyQueryMakes = 1 << 20
	s.blanks += moreThanAnyQueryMakes
	return s.blanks
}

func (e evaluator) quads(templates []sparql.GraphTemplate, with rdf.Term, s solution) (quads []rdf.Quad) {
	blanks := map[rdf.Term]rdf.Term{}
	for _, template := range templates {
		graph := with
		if template.Name != nil {
			if graph = s.substitute(*template.Name).Term; graph.Kind() != rdf.KindIRI && graph.Kind() != rdf.KindBlank {
				continue
			}
		}
		for _, pattern := range template.Triples {
			if t, ok := e.instantiate(pattern, s, blanks); ok {
				quads = append(quads, rdf.Quad{S: t.S, P: t.P, O: t.O, G: graph})
			}
		}
	}
	return quads
}

func (s *Store) insert(quads []rdf.Quad) {
	s.Quads = distinct(slices.Concat(s.Quads, quads))
	for _, q := range quads {
		s.ensure(q.G)
	}
}

func (s Store) has(graph rdf.Term) bool { return graph.IsZero() || slices.Contains(s.Graphs, graph) }

func (s *Store) ensure(graph rdf.Term) {
	if !s.has(graph) {
		s.Graphs = append(slices.Clip(s.Graphs), graph)
	}
}

func (s *Store) create(op *sparql.Create) error {
	if s.has(op.Graph) {
		return unlessSilent(op.Silent)
	}
	s.ensure(op.Graph)
	return nil
}

func (s *Store) clear(op *sparql.Clear) error {
	if !s.has(op.Graph) {
		return unlessSilent(op.Silent)
	}
	spared := func(graph rdf.Term) bool {
		if graph.IsZero() {
			return !op.Default
		}
		return !op.Named && graph != op.Graph
	}
	s.Quads = keep(s.Quads, func(q rdf.Quad) bool { return spared(q.G) })
	if op.Drop {
		s.Graphs = keep(s.Graphs, spared)
	}
	return nil
}

func (s *Store) transfer(op *sparql.Transfer) error {
	if op.From == op.To {
		return nil
	}
	if !s.has(op.From) {
		return unlessSilent(op.Silent)
	}
	moved := keep(s.Quads, func(q rdf.Quad) bool { return q.G == op.From })
	for i := range moved {
		moved[i].G = op.To
	}
	s.Quads = keep(s.Quads, func(q rdf.Quad) bool { return (!op.Replace || q.G != op.To) && (!op.DropSource || q.G != op.From) })
	s.Graphs = keep(s.Graphs, func(graph rdf.Term) bool { return !op.DropSource || graph != op.From })
	s.ensure(op.To)
	s.insert(moved)
	return nil
}

// keep returns a new slice with the items that pass a test.
func keep[T any](items []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !test(item) })
}
