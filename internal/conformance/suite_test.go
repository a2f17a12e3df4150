package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/w3c"
	"github.com/weft/weft/rdf"
)

// question is a query with all that it reads.
type question struct {
	query, base string
	documents   []document
	// update, if set, runs before the query.
	update string
	// services holds the documents of each SERVICE endpoint, by its IRI.
	services map[string][]document
	// format, if set, is a result format for the answer to pass through.
	format results.Format
}

type document struct {
	name, text, base string
	graph            rdf.Term
}

func (q question) parse(t *testing.T) *sparql.Query {
	return must(sparql.Parse(q.query, sparql.Options{Base: q.base}))(t)
}

func referenceDatabase(t *testing.T, documents []document) *reference.Database {
	db := new(reference.Database)
	for i, d := range documents {
		var quads w3c.Quads
		format, _ := syntax.ByFileName(d.name)
		opts := syntax.Options{Name: d.name, Base: d.base, BlankPrefix: fmt.Sprintf("d%d_", i), Graph: []byte(termkey.Of(d.graph))}
		if err := syntax.Parse(t.Context(), strings.NewReader(d.text), format, opts, &quads); err != nil {
			t.Fatal(err)
		}
		db.Quads = append(db.Quads, quads...)
	}
	return db
}

func askReference(t *testing.T, q question) reference.Answer {
	if q.update != "" {
		return must(updateReference(t, q.documents, q.update, q.base).Query(q.parse(t)))(t)
	}
	db := referenceDatabase(t, q.documents)
	db.Endpoints = map[string]*reference.Database{}
	for iri, documents := range q.services {
		db.Endpoints[iri] = referenceDatabase(t, documents)
		db.Endpoints[iri].Endpoints = db.Endpoints
	}
	return must(db.Query(q.parse(t)))(t)
}

// checkBoth holds the reference evaluator and the engine to one expectation. The reference says which
// rows are tied.
func checkBoth(t *testing.T, ask asker, q question, want rows, same func(got, want rows, ranks []int) bool) {
	answer := askReference(t, q)
	check := func(t *testing.T, got rows) {
		if !same(got, want, answer.Ranks) {
			t.Errorf("%s\ngot %s\nwant %s", q.query, show(got), show(want))
		}
	}
	t.Run("reference", func(t *testing.T) { check(t, answer.Rows) })
	t.Run("engine", func(t *testing.T) { check(t, ask(t, q)) })
}

// asker answers a question with the engine.
type asker func(t *testing.T, q question) rows

func TestW3C(t *testing.T) { runQuerySuites(t, askEngine) }

func runQuerySuites(t *testing.T, ask asker) {
	for _, suite := range []struct {
		name, manifest string
		tests          int
	}{
		{"sparql10", "sparql10/manifest.ttl", 283},
		{"sparql11", "sparql11/manifest.ttl", 235},
		{"sparql12", "sparql12/manifest.ttl", 63},
		{"service", "sparql11/service/manifest.ttl", 7},
	} {
		t.Run(suite.name, func(t *testing.T) {
			tests := slices.DeleteFunc(w3c.Tests(t, "sparql/"+suite.manifest), func(test *w3c.Test) bool {
				return test.Type != "QueryEvaluationTest" && test.Type != "CSVResultFormatTest"
			})
			if len(tests) != suite.tests {
				t.Errorf("found %d tests, want %d", len(tests), suite.tests)
			}
			for _, test := range tests {
				t.Run(path.Base(test.Name), func(t *testing.T) { runW3C(t, ask, test) })
			}
		})
	}
}

func runW3C(t *testing.T, ask asker, test *w3c.Test) {
	q, result := questionOf(t, test), test.File(t, test.Result)
	q.format = resultFormats[path.Ext(result.Path)]
	parsed := q.parse(t)
	normal := normalForm(test, parsed)
	lax := test.Graph.Object(test.Node, w3c.MF+"resultCardinality") == rdf.IRI(w3c.MF+"LaxCardinality")
	checkBoth(t, ask, q, readExpected(t, result, parsed), func(got, want rows, ranks []int) bool {
		if lax {
			return len(got) <= len(want) && w3c.SameRows(distinctRows(got), distinctRows(want))
		}
		return sameRows(mapTerms(got, normal), mapTerms(want, normal), ranks)
	})
}

func questionOf(t *testing.T, test *w3c.Test) question {
	g := test.Graph
	read := func(iri rdf.Term, named bool) document {
		file := test.File(t, iri)
		d := document{name: file.Path, text: file.Text(t), base: file.IRI}
		if named {
			d.graph = rdf.IRI(file.IRI)
		}
		return d
	}
	data := func(node rdf.Term) (documents []document) {
		for _, iri := range g.Objects(node, w3c.QT+"data") {
			documents = append(documents, read(iri, false))
		}
		return documents
	}
	file := test.File(t, g.Object(test.Action, w3c.QT+"query"))
	q := question{query: file.Text(t), base: file.IRI, documents: data(test.Action), services: map[string][]document{}}
	graphs := g.Objects(test.Action, w3c.QT+"graphData")
	if from := q.parse(t).Dataset; from != nil {
		graphs = slices.Concat(graphs, from.Default, from.Named)
	}
	for i, iri := range graphs {
		if !slices.Contains(graphs[:i], iri) {
			q.documents = append(q.documents, read(iri, true))
		}
	}
	for _, service := range g.Objects(test.Action, w3c.QT+"serviceData") {
		q.services[g.Object(service, w3c.QT+"endpoint").Value()] = data(service)
	}
	return q
}

// respellStoredNumbers are the tests that expect a stored number in another spelling, which other tests of
// the same data contradict.
var respellStoredNumbers = []string{"sparql/sparql11/cast#cast-decimal", "sparql/sparql11/csv-tsv-res#tsv03"}

// normalForm returns what to compare of each term. That is the term itself, except that numbers and
// booleans which the query computes are compared by value and datatype.
func normalForm(test *w3c.Test, q *sparql.Query) func(column int, t rdf.Term) rdf.Term {
	if test.Type == "CSVResultFormatTest" {
		return plain
	}
	computed := computedVariables(q.Where)
	return func(column int, t rdf.Term) rdf.Term {
		if slices.Contains(respellStoredNumbers, test.Name) || q.Form == sparql.Select && slices.Contains(computed, q.Columns[column]) {
			return byValue(t)
		}
		return t
	}
}

func computedVariables(p sparql.Pattern) (vars []sparql.Var) {
	if extend, ok := p.(*sparql.Extend); ok {
		vars = append(vars, extend.Var)
	}
	for _, child := range sparql.Children(p) {
		vars = append(vars, computedVariables(child)...)
	}
	return vars
}

func distinctRows(all rows) rows {
	byText := map[string][]rdf.Term{}
	for _, row := range all {
		byText[fmt.Sprint(row)] = row
	}
	return slices.Collect(maps.Values(byText))
}

// TestCases runs small cases of the faults that users have reported in other engines.
func TestCases(t *testing.T) {
	const cases = 20
	found := 0
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(w3c.Dir(t), "cases.jsonl")))(t))) {
		var c struct {
			Name, Query, Update string
			Files               map[string]string
			Expect              [][]string
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		found++
		q, want := question{query: c.Query, update: c.Update}, rows{}
		for _, name := range slices.Sorted(maps.Keys(c.Files)) {
			q.documents = append(q.documents, document{name: name, text: c.Files[name]})
		}
		for _, values := range c.Expect {
			want = append(want, plainRow(values))
		}
		t.Run(c.Name, func(t *testing.T) {
			checkBoth(t, askEngine, q, want, func(got, want rows, ranks []int) bool { return sameRows(mapTerms(got, plain), want, ranks) })
		})
	}
	if found != cases {
		t.Errorf("found %d cases, want %d", found, cases)
	}
}
