package conformance

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/w3c"
	"github.com/weft/weft/rdf"
)

// beyondMaterialization gives the reason for each entailment test that stored consequences cannot answer. A test that
// is listed must fail. docs/conformance.md has the same list.
var beyondMaterialization = map[string]string{
	"owl-rl:simple1": "the query names a class that the data does not have",

	"rdf-mt:datatypes-semantic-equivalence-within-type-1":     otherSpelling,
	"rdf-mt:datatypes-semantic-equivalence-within-type-2":     otherSpelling,
	"rdf-mt:datatypes-semantic-equivalence-between-datatypes": otherSpelling,
	"rdf-mt:float-round-same":                                 otherSpelling,
	"rdf-mt:float-infinity":                                   otherSpelling,
	"rdf-mt:double-round-same":                                otherSpelling,
	"rdf-mt:double-infinity":                                  otherSpelling,
	"rdf-semantics:opaque-literal":                            otherSpelling,
	"rdf-semantics:json-object-unordered":                     otherSpelling,
	"rdf-semantics:json-round-same":                           otherSpelling,
	"rdf-semantics:json-infinity":                             otherSpelling,

	"rdf-mt:literal-type":                     noSubject,
	"rdf-semantics:triple-terms-propositions": noSubject,

	"rdf-mt:rdfs-entailment-test001": "no SPARQL function tells whether an rdf:XMLLiteral is well formed",
}

const (
	otherSpelling = "it needs another spelling of a value, and there is no end to those"
	noSubject     = "it needs a statement whose subject is a literal or a triple term"
)

func judgeEntailment(t *testing.T, name string, passes func(t *testing.T) (ok bool, report string)) {
	t.Run(name, func(t *testing.T) {
		ok, report := passes(t)
		switch reason, listed := beyondMaterialization[name]; {
		case listed && ok:
			t.Error("it passes, and is listed as beyond materialization")
		case listed:
			t.Skip(reason)
		case !ok:
			t.Error(report)
		}
	})
}

func openWithRules(t *testing.T, documents []document, files ...weft.RuleFile) *weft.DB {
	db := loopbackWeb{}.open(t, documents)
	must(db.SetRules(t.Context(), nil, files...))(t)
	return db
}

// TestSPARQLEntailment runs the tests of the RDF and RDFS regimes under rdfs, and those of the OWL regimes that the
// RL profile is named for under owl-rl.
func TestSPARQLEntailment(t *testing.T) {
	skipIfShort(t)
	const sd, regimes = "http://www.w3.org/ns/sparql-service-description#", "http://www.w3.org/ns/entailment/"
	counts := map[string]int{}
	for _, test := range w3c.Tests(t, "sparql/sparql11/entailment/manifest.ttl") {
		has := func(property string, iris ...string) bool {
			value := test.Graph.Object(test.Action, sd+property)
			values := []rdf.Term{value}
			if value.Kind() == rdf.KindBlank {
				values = test.Graph.List(value)
			}
			return slices.ContainsFunc(values, func(v rdf.Term) bool { return slices.Contains(iris, v.Value()) })
		}
		var files []weft.RuleFile
		if has("entailmentRegime", regimes+"RDF", regimes+"RDFS") {
			files = append(files, weft.RDFS())
		}
		if has("EntailmentProfile", "http://www.w3.org/ns/owl-profile/RL") {
			files = append(files, weft.OWLRL())
		}
		for _, file := range files {
			counts[file.Name]++
			_, name, _ := strings.Cut(test.Name, "#")
			judgeEntailment(t, file.Name+":"+name, func(t *testing.T) (bool, string) {
				q := questionOf(t, test)
				got := collect(t, must(openWithRules(t, q.documents, file).Query(t.Context(), q.query, weft.Base(q.base)))(t), "")
				want := readExpected(t, test.File(t, test.Result), q.parse(t))
				return w3c.SameRows(got, want), q.query + "\n" + mismatch(got, want)
			})
		}
	}
	if counts["rdfs"] != 39 || counts["owl-rl"] != 29 {
		t.Errorf("found %v tests", counts)
	}
}

// TestRDFSemantics asks whether the closure of one graph has a match for another, or is inconsistent.
func TestRDFSemantics(t *testing.T) {
	skipIfShort(t)
	count := 0
	for _, manifest := range []string{"rdf11/rdf-mt", "rdf12/rdf-semantics"} {
		for _, test := range w3c.Tests(t, "rdf/"+manifest+"/manifest.ttl") {
			if !strings.Contains(test.Name, manifest) {
				continue
			}
			count++
			judgeEntailment(t, strings.Replace(path.Base(test.Name), "#", ":", 1), func(t *testing.T) (bool, string) {
				file, rules := test.File(t, test.Action), []weft.RuleFile{weft.RDFS()}
				switch test.Graph.Object(test.Node, w3c.MF+"entailmentRegime").Value() {
				case "simple":
					rules = nil
				case "RDFS-Plus":
					rules = append(rules, weft.OWLRL())
				}
				db := openWithRules(t, []document{{name: file.Path, text: file.Text(t), base: file.IRI}}, rules...)
				entailed, query := len(must(db.Inconsistencies(t.Context(), 1))(t)) > 0, "is it inconsistent?"
				// Only datatypes make these graphs inconsistent, and weft cannot be told not to know them.
				entailed = entailed && len(test.Graph.List(test.Graph.Object(test.Node, w3c.MF+"recognizedDatatypes"))) > 0
				if test.Result.Kind() == rdf.KindIRI && !entailed {
					query = "ASK {\n"
					for _, q := range test.File(t, test.Result).Quads(t) {
						query += fmt.Sprintln(asPattern(q.S), asPattern(q.P), asPattern(q.O), ".")
					}
					query += "}"
					entailed = len(collect(t, must(db.Query(t.Context(), query))(t), "")) > 0
				}
				return entailed == (test.Type == "PositiveEntailmentTest"), fmt.Sprintf("%s%s\ngot %v", file.Text(t), query, entailed)
			})
		}
	}
	if count != 77 {
		t.Errorf("found %d tests", count)
	}
}

// asPattern writes a term with variables for its blank nodes.
func asPattern(term rdf.Term) string {
	if triple, ok := term.Triple(); ok {
		return fmt.Sprint("<<( ", asPattern(triple.S), " ", asPattern(triple.P), " ", asPattern(triple.O), " )>>")
	}
	if term.Kind() == rdf.KindBlank {
		return fmt.Sprintf("?b%x", term.Value())
	}
	return term.String()
}
