package conformance

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/internal/w3c"
	"github.com/weft/weft/rdf"
)

const (
	updateTestNamespace = "http://www.w3.org/2009/sparql/tests/test-update#"
	rdfsLabel           = "http://www.w3.org/2000/01/rdf-schema#label"
)

// updater runs a request on some documents with the engine, and returns the statements that it leaves.
type updater func(t *testing.T, before []document, request, base string) []rdf.Quad

func TestW3CUpdates(t *testing.T) {
	runUpdateSuites(t, func(t *testing.T, before []document, request, base string) []rdf.Quad {
		db := loopbackWeb{}.open(t, before)
		must(db.Update(t.Context(), request, weft.Base(base)))(t)
		return dumpQuads(t, db)
	})
}

func runUpdateSuites(t *testing.T, update updater) {
	for _, suite := range []struct {
		name  string
		tests int
	}{{"sparql11", 94}, {"sparql12", 3}} {
		t.Run(suite.name, func(t *testing.T) {
			tests := slices.DeleteFunc(w3c.Tests(t, "sparql/"+suite.name+"/manifest.ttl"), func(test *w3c.Test) bool {
				return test.Type != "UpdateEvaluationTest"
			})
			if len(tests) != suite.tests {
				t.Errorf("found %d tests, want %d", len(tests), suite.tests)
			}
			for _, test := range tests {
				t.Run(path.Base(test.Name), func(t *testing.T) { runW3CUpdate(t, update, test) })
			}
		})
	}
}

func runW3CUpdate(t *testing.T, update updater, test *w3c.Test) {
	file := test.File(t, test.Graph.Object(test.Action, updateTestNamespace+"request"))
	request, before := file.Text(t), graphStore(t, test, test.Action)
	want := referenceDatabase(t, graphStore(t, test, test.Result)).Quads
	check := func(t *testing.T, got []rdf.Quad) {
		if !w3c.Isomorphic(got, want) {
			t.Errorf("%s\ngot %v\nwant %v", request, got, want)
		}
	}
	t.Run("reference", func(t *testing.T) { check(t, updateReference(t, before, request, file.IRI).Quads) })
	t.Run("engine", func(t *testing.T) { check(t, update(t, before, request, file.IRI)) })
}

// graphStore returns the documents that a test has in the store, before or after.
func graphStore(t *testing.T, test *w3c.Test, node rdf.Term) (documents []document) {
	g := test.Graph
	add := func(iri, graph rdf.Term) {
		file := test.File(t, iri)
		documents = append(documents, document{name: file.Path, text: file.Text(t), base: file.IRI, graph: graph})
	}
	for _, iri := range g.Objects(node, updateTestNamespace+"data") {
		add(iri, rdf.Term{})
	}
	for _, named := range g.Objects(node, updateTestNamespace+"graphData") {
		add(g.Object(named, updateTestNamespace+"graph"), rdf.IRI(g.Object(named, rdfsLabel).Value()))
	}
	return documents
}

func updateReference(t *testing.T, documents []document, request, base string) reference.Store {
	parsed := must(sparql.ParseUpdate(request, sparql.Options{Base: base}))(t)
	after, _, err := reference.Store{}.Insert(referenceDatabase(t, documents).Quads).Update(parsed)
	return must(after, err)(t)
}

// dumpQuads returns all statements, with the labels that the database has for their blank nodes.
func dumpQuads(t *testing.T, db *weft.DB) []rdf.Quad {
	snapshot := must(db.Snapshot())(t)
	defer snapshot.Close()
	return snapshotQuads(t, snapshot)
}

func snapshotQuads(t *testing.T, s *weft.Snapshot) []rdf.Quad {
	var dump bytes.Buffer
	testkit.Must(t, s.Dump(t.Context(), &dump, nil))
	return parseQuads(t, dump.String())
}

func parseQuads(t *testing.T, text string) []rdf.Quad {
	var quads w3c.Quads
	testkit.Must(t, syntax.Parse(t.Context(), strings.NewReader(text), syntax.NQuads, syntax.Options{}, &quads))
	return quads
}
