package reference

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// Database is what a query runs against.
type Database struct {
	Quads []rdf.Quad
	// UnionDefaultGraph makes the default graph the duplicate-free union of all graphs.
	UnionDefaultGraph bool
	// Endpoints are the services that SERVICE can reach, by IRI.
	Endpoints map[string]*Database
	// MaxSteps, unless it is 0, bounds the comparisons of rows and triples that one query may make.
	MaxSteps int
	// Trace asks for [Answer.Trace].
	Trace bool
}

// ErrTooSlow reports a query that took more than [Database.MaxSteps].
var ErrTooSlow = errors.New("reference: too many steps")

// Answer is the result of a query.
type Answer struct {
	// Rows have one term for each column of a SELECT, and three for CONSTRUCT and DESCRIBE. ASK has one
	// empty row or no rows.
	Rows [][]rdf.Term
	// Ranks has a number for each row, ascending. Rows with the same number may come in any order.
	Ranks []int
	// Choices are the freedoms that may have affected the answer.
	Choices Choice
	// Trace has every use of an operator, a function or a set function, whether or not it mattered.
	Trace []Application
}

// Application is one use of a function. A zero Term is an error.
type Application struct {
	// Function is a symbol, a keyword or an IRI.
	Function string
	Args     []rdf.Term
	Result   rdf.Term
}

// Choice is a set of the freedoms that the specification leaves to an implementation.
type Choice uint

// The freedoms.
const (
	// WhichRows is a slice that cuts through tied rows, or REDUCED with rows to drop.
	WhichRows Choice = 1 << iota
	// WhichValue is SAMPLE of several terms, or MIN or MAX of several spellings of one value.
	WhichValue
	// FoldOrder is GROUP_CONCAT of several strings, or a floating sum that may round.
	FoldOrder
	// TermOrder is the sorting of terms that "<" does not compare, such as a number and a date.
	TermOrder
	// Substitution is an outer value under EXISTS in a place where SPARQL 1.1 gives it no meaning or
	// SPARQL 1.2 another: in MINUS, VALUES, AS or a projection, or at the end of a zero-length path.
	Substitution
	// MissingGraph is a match in a graph that FROM NAMED lists and the database does not have.
	MissingGraph
)

// run is the state of one query.
type run struct {
	db    *Database
	query *sparql.Query
	env   *expr.Env
	named []namedGraph

	steps    int
	choices  Choice
	trace    []Application
	blanks   int
	labelled map[labelInRow]rdf.Term
	// subqueries has the rows of each named subquery that has been included.
	subqueries map[string][][]rdf.Term
}

// failure is what a run panics with to return an error.
type failure struct{ error }

// Query answers a query.
func (db *Database) Query(q *sparql.Query) (answer Answer, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	r := &run{db: db, query: q, env: &expr.Env{Base: q.Base, Now: time.Now()}, labelled: map[labelInRow]rdf.Term{}}
	e := evaluator{run: r, outer: r.emptySolution()}
	e.graph, r.named = db.dataset(q.Dataset)
	switch q.Form {
	case sparql.Select:
		for _, s := range e.sequence(q.Where) {
			answer.Rows, answer.Ranks = append(answer.Rows, s.terms(q.Columns)), append(answer.Ranks, s.rank)
		}
	case sparql.Ask:
		answer.Rows = make([][]rdf.Term, min(1, len(e.eval(q.Where))))
	case sparql.Construct:
		answer.Rows = e.construct(e.eval(q.Where)).rows()
	case sparql.Describe:
		answer.Rows = e.describe(e.eval(q.Where)).rows()
	}
	if q.Form != sparql.Select {
		answer.Ranks = make([]int, len(answer.Rows))
	}
	answer.Choices, answer.Trace = r.choices, r.trace
	return answer, nil
}

func (r *run) step() {
	if r.steps++; r.db.MaxSteps != 0 && r.steps > r.db.MaxSteps {
		panic(failure{ErrTooSlow})
	}
}

// chose records a choice if one was made.
func (r *run) chose(c Choice, made bool) {
	if made {
		r.choices |= c
	}
}

// record traces an application and returns its result.
func (r *run) record(function string, args []rdf.Term, result rdf.Term) rdf.Term {
	if r.db.Trace {
		r.trace = append(r.trace, Application{function, args, result})
	}
	return result
}

func (r *run) freshBlank() rdf.Term {
	r.blanks++
	return rdf.Blank("fresh" + strconv.Itoa(r.blanks))
}

// graph is a set of triples.
type graph []rdf.Triple

type namedGraph struct {
	name rdf.Term
	graph
}

func (g graph) rows() (rows [][]rdf.Term) {
	for _, t := range g {
		rows = append(rows, []rdf.Term{t.S, t.P, t.O})
	}
	return rows
}

// dataset returns the graphs that a query reads (section 13.2).
func (db *Database) dataset(from *sparql.Dataset) (defaultGraph graph, named []namedGraph) {
	if from == nil {
		from = &sparql.Dataset{Default: []rdf.Term{{}}}
		for _, q := range db.Quads {
			if !q.G.IsZero() {
				from.Named = append(from.Named, q.G)
			}
		}
		if db.UnionDefaultGraph {
			from.Default = append(from.Default, distinct(from.Named)...)
		}
	}
	for _, name := range distinct(from.Named) {
		named = append(named, namedGraph{name, db.union(name)})
	}
	return db.union(from.Default...), named
}

func (db *Database) union(names ...rdf.Term) (g graph) {
	for _, q := range db.Quads {
		if slices.Contains(names, q.G) {
			g = append(g, rdf.Triple{S: q.S, P: q.P, O: q.O})
		}
	}
	return distinct(g)
}

func distinct[T comparable](items []T) []T {
	return distinctBy(items, func(item T) T { return item })
}

// distinctBy keeps the first item with each key.
func distinctBy[T any, K comparable](items []T, key func(T) K) (kept []T) {
	seen := make(map[K]bool, len(items))
	kept = slices.Grow(kept, len(items))
	for _, item := range items {
		if k := key(item); !seen[k] {
			seen[k] = true
			kept = append(kept, item)
		}
	}
	return kept
}

// construct instantiates the template for each solution (section 16.2).
func (e evaluator) construct(solutions []solution) (g graph) {
	for _, s := range solutions {
		blanks := map[rdf.Term]rdf.Term{}
		for _, t := range e.query.Template {
			if triple, ok := e.instantiate(t, s, blanks); ok {
				g = append(g, triple)
			}
		}
	}
	return distinct(g)
}

// instantiate reports false for a triple that has an unbound variable or is not legal in RDF.
func (e evaluator) instantiate(t sparql.Triple, s solution, blanks map[rdf.Term]rdf.Term) (rdf.Triple, bool) {
	term := func(n sparql.Node) rdf.Term {
		switch {
		case n.IsVar():
			return s[n.Var]
		case n.Triple != nil:
			if inner, ok := e.instantiate(*n.Triple, s, blanks); ok {
				return rdf.TripleTerm(inner.S, inner.P, inner.O)
			}
		case n.Term.Kind() == rdf.KindBlank:
			if blanks[n.Term].IsZero() {
				blanks[n.Term] = e.freshBlank()
			}
			return blanks[n.Term]
		}
		return n.Term
	}
	made := rdf.Triple{S: term(t.S), P: term(t.P), O: term(t.O)}
	isResource := made.S.Kind() == rdf.KindIRI || made.S.Kind() == rdf.KindBlank
	return made, isResource && made.P.Kind() == rdf.KindIRI && !made.O.IsZero()
}

// describe returns the triples of the default graph whose subject is a described resource, or a blank
// node that such a triple has as its object.
func (e evaluator) describe(solutions []solution) (g graph) {
	var resources []rdf.Term
	for _, n := range e.query.Described {
		if !n.IsVar() {
			resources = append(resources, n.Term)
			continue
		}
		for _, s := range solutions {
			resources = append(resources, s[n.Var])
		}
	}
	resources = distinct(resources)
	for i := 0; i < len(resources); i++ {
		for _, t := range e.graph {
			if t.S != resources[i] {
				continue
			}
			g = append(g, t)
			if t.O.Kind() == rdf.KindBlank && !slices.Contains(resources, t.O) {
				resources = append(resources, t.O)
			}
		}
	}
	return g
}
