package rdf_test

import (
	"testing"

	"github.com/weft/weft/rdf"
)

func TestTermParts(t *testing.T) {
	type parts struct {
		kind                                 rdf.Kind
		value, datatype, language, direction string
	}
	node := rdf.IRI("a:b")
	for term, want := range map[rdf.Term]parts{
		{}:                               {},
		node:                             {kind: rdf.KindIRI, value: "a:b"},
		rdf.Blank("a"):                   {kind: rdf.KindBlank, value: "a"},
		rdf.TripleTerm(node, node, node): {kind: rdf.KindTriple},
		rdf.String(""):                   {rdf.KindLiteral, "", rdf.NamespaceXSD + "string", "", ""},
		rdf.Literal("a", "a:t"):          {rdf.KindLiteral, "a", "a:t", "", ""},
		rdf.LangString("a", "en-GB"):     {rdf.KindLiteral, "a", rdf.NamespaceRDF + "langString", "en-gb", ""},
		rdf.LangString("a", "ar--rtl"):   {rdf.KindLiteral, "a", rdf.NamespaceRDF + "dirLangString", "ar", "rtl"},
	} {
		if got := (parts{term.Kind(), term.Value(), term.Datatype(), term.Language(), term.Direction()}); got != want {
			t.Errorf("%v: got %v, want %v", term, got, want)
		}
		if _, ok := term.Triple(); ok != (want.kind == rdf.KindTriple) || term.IsZero() != (want.kind == rdf.KindNone) || term.Clone() != term {
			t.Errorf("%v is taken for another kind", term)
		}
	}
}

func TestTermEquality(t *testing.T) {
	const integer = rdf.NamespaceXSD + "integer"
	for _, c := range []struct {
		a, b rdf.Term
		same bool
	}{
		{rdf.String("a"), rdf.Literal("a", rdf.NamespaceXSD+"string"), true},
		{rdf.LangString("a", "EN"), rdf.LangString("a", "en"), true},
		{rdf.LangString("a", "en"), rdf.LangString("a", "en--ltr"), false},
		{rdf.Literal("1", integer), rdf.Literal("01", integer), false},
		{rdf.IRI("a:b"), rdf.String("a:b"), false},
	} {
		if (c.a == c.b) != c.same {
			t.Errorf("%v == %v should be %v", c.a, c.b, c.same)
		}
	}
}
