package weft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/blazegraph"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/update"
	"github.com/weft/weft/rdf"
)

// QueryOption adjusts one query or update.
type QueryOption func(*querySettings) error

type querySettings struct {
	parse   sparql.Options
	plan    plan.Options
	dialect blazegraph.Dialect
	// spareBindings lets a binding name a variable that the text does not have.
	spareBindings bool

	// The rest is for updates.
	model       update.Model
	onOperation func()
}

// Bind gives a variable a value throughout the query. The value never passes through the query's text, so
// it cannot change what the query means. It is an [rdf.Term] or a Go value that [TermOf] takes. It is an
// error if the query has no such variable.
func Bind(name string, value any) QueryOption {
	name = strings.TrimLeft(name, "?$")
	term, err := TermOf(value)
	return func(s *querySettings) error {
		if err != nil {
			return fmt.Errorf("bind ?%s: %w", name, err)
		}
		if _, bound := s.plan.Bindings[name]; bound {
			return fmt.Errorf("bind ?%s: it is bound twice", name)
		}
		if s.plan.Bindings == nil {
			s.plan.Bindings = make(map[string]rdf.Term)
		}
		s.plan.Bindings[name] = term
		return nil
	}
}

// Base sets the IRI that the query's relative IRIs are resolved against.
func Base(iri string) QueryOption {
	return func(s *querySettings) error {
		s.parse.Base = iri
		return checkBase(iri)
	}
}

// Dataset replaces the query's FROM and FROM NAMED clauses. For an update it stands for USING and USING NAMED,
// and is an error if the update has those or WITH.
func Dataset(from, fromNamed []rdf.Term) QueryOption {
	dataset := &sparql.Dataset{Default: slices.Clone(from), Named: slices.Clone(fromNamed)}
	return func(s *querySettings) error {
		s.plan.Dataset = dataset
		for _, graph := range slices.Concat(dataset.Default, dataset.Named) {
			if err := checkGraphName(graph); err != nil {
				return err
			}
		}
		return nil
	}
}

// Threads replaces [Options.Threads] for the query, unless n is 0.
func Threads(n int) QueryOption {
	return func(s *querySettings) error {
		if n < 0 {
			return errors.New("the threads cannot be negative")
		}
		s.plan.Threads = cmp.Or(n, s.plan.Threads)
		return nil
	}
}

// DefaultGraph makes one graph the default graph of a query without FROM. The zero Term is the statements that
// name no graph, also in a database whose default graph is the union.
func DefaultGraph(graph rdf.Term) QueryOption {
	return func(s *querySettings) error {
		if s.plan.DefaultGraph = &graph; graph.IsZero() {
			return nil
		}
		return checkGraphName(graph)
	}
}

// UnionModel makes the default graph a view of all graphs, whatever the database is set to. Patterns read their
// union, and a deletion that names no graph applies to each. An insertion that names none goes to the graph
// unnamed, which may be the zero Term. Clearing, dropping or copying a missing graph treats it as empty.
func UnionModel(unnamed rdf.Term) QueryOption {
	return func(s *querySettings) error {
		s.plan.Union, s.model.Union, s.model.Unnamed = true, true, unnamed
		if unnamed.IsZero() {
			return nil
		}
		return checkGraphName(unnamed)
	}
}

// DropGraphNames makes an update's LOAD read N-Quads, TriG and JSON-LD as if they named no graphs.
func DropGraphNames() QueryOption {
	return func(s *querySettings) error {
		s.model.DropNames = true
		return nil
	}
}

// IgnoreUnusedBindings makes it no error to [Bind] a variable that the query or update does not have.
func IgnoreUnusedBindings() QueryOption {
	return func(s *querySettings) error {
		s.spareBindings = true
		return nil
	}
}

// OnOperation has f called after each operation of an update, before the commit.
func OnOperation(f func()) QueryOption {
	return func(s *querySettings) error {
		s.onOperation = f
		return nil
	}
}
