// Package rdf has the terms and statements of RDF 1.2. They are small immutable values that compare with
// == and serve as map keys. Package [github.com/weft/weft/rdf/rdfio] reads and writes them.
package rdf

import (
	"strings"

	"github.com/weft/weft/internal/termkey"
)

// Term is an IRI, a blank node, a literal or a triple term. The zero Term is no term: an unbound variable,
// or the default graph.
type Term termkey.Box

// Kind says what sort of term a [Term] is.
type Kind uint8

// The kinds of term.
const (
	KindNone Kind = iota
	KindBlank
	KindIRI
	KindTriple
	KindLiteral
)

// Namespaces of the built-in vocabularies.
const (
	NamespaceXSD = termkey.XSD
	NamespaceRDF = termkey.RDF
)

// Triple is a statement.
type Triple struct{ S, P, O Term }

// Quad is a statement in a graph. G is the zero Term for the default graph.
type Quad struct{ S, P, O, G Term }

func fromKey(key []byte) Term { return termkey.To[Term](string(key)) }

// IRI returns the term for an absolute IRI.
func IRI(iri string) Term { return fromKey(termkey.Append(nil, termkey.IRI, iri)) }

// Blank returns the blank node with a label, which has no "_:".
func Blank(label string) Term { return fromKey(termkey.Append(nil, termkey.Blank, label)) }

// String returns an xsd:string literal.
func String(text string) Term { return fromKey(termkey.Append(nil, termkey.String, text)) }

// LangString returns a language-tagged string. A base direction follows the language as it does in
// Turtle: "ar--rtl". The language is lowercased.
func LangString(text, language string) Term { return fromKey(termkey.AppendLang(nil, text, language)) }

// Literal returns a literal with a datatype IRI. The text is kept as it is, valid for the type or not.
func Literal(text, datatype string) Term { return fromKey(termkey.AppendLiteral(nil, text, datatype)) }

// TripleTerm returns the term that stands for a triple.
func TripleTerm(s, p, o Term) Term {
	return fromKey(termkey.AppendTriple(nil, termkey.Of(s), termkey.Of(p), termkey.Of(o)))
}

// Clone returns the same term in memory of its own. A term from a query shares its memory with neighbouring rows,
// and keeps them from being freed.
func (t Term) Clone() Term { return termkey.To[Term](strings.Clone(termkey.Of(t))) }

// IsZero reports whether t is no term.
func (t Term) IsZero() bool { return t == Term{} }

// Kind returns the sort of term.
func (t Term) Kind() Kind { return min(Kind(termkey.TagOf(termkey.Of(t))), KindLiteral) }

// Value returns an IRI, a blank node's label or a literal's text, and "" for anything else.
func (t Term) Value() string {
	tag, _, text := termkey.Split(termkey.Of(t))
	if tag == termkey.Triple {
		return ""
	}
	return text
}

// Datatype returns a literal's datatype IRI, and "" for anything else.
func (t Term) Datatype() string {
	switch tag, qualifier, _ := termkey.Split(termkey.Of(t)); {
	case tag == termkey.Typed:
		return qualifier
	case tag != termkey.Lang:
		return tag.Datatype()
	case t.Direction() != "":
		return NamespaceRDF + "dirLangString"
	default:
		return NamespaceRDF + "langString"
	}
}

// Language returns a literal's language tag in lower case, or "".
func (t Term) Language() string {
	language, _ := t.languageAndDirection()
	return language
}

// Direction returns a literal's base direction: "ltr", "rtl" or "".
func (t Term) Direction() string {
	_, direction := t.languageAndDirection()
	return direction
}

func (t Term) languageAndDirection() (language, direction string) {
	if tag, qualifier, _ := termkey.Split(termkey.Of(t)); tag == termkey.Lang {
		return termkey.SplitLanguage(qualifier)
	}
	return "", ""
}

// Triple returns the triple that a triple term stands for.
func (t Term) Triple() (triple Triple, ok bool) {
	if t.Kind() != KindTriple {
		return Triple{}, false
	}
	s, p, o := termkey.SplitTriple(termkey.Of(t))
	return Triple{termkey.To[Term](s), termkey.To[Term](p), termkey.To[Term](o)}, true
}

// String returns the term as N-Triples writes it, and "" for the zero Term.
func (t Term) String() string { return string(termkey.AppendNTriples(nil, []byte(termkey.Of(t)))) }

// String returns the triple as a line of N-Triples, without the line end.
func (t Triple) String() string { return Quad{S: t.S, P: t.P, O: t.O}.String() }

// String returns the quad as a line of N-Quads, without the line end.
func (q Quad) String() string {
	line := q.S.String() + " " + q.P.String() + " " + q.O.String()
	if !q.G.IsZero() {
		line += " " + q.G.String()
	}
	return line + " ."
}
