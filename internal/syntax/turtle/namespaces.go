package turtle

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

// Namespaces shortens IRIs. It is sorted by IRI, so every namespace that an IRI starts with is either the
// last one not after that IRI or an ancestor of it.
type Namespaces []namespace

type namespace struct {
	prefix
	parent int // the longest namespace that this one starts with, or -1
}

// NewNamespaces takes a namespace for each prefix name.
func NewNamespaces(prefixes map[string]string) (all Namespaces, err error) {
	if err := text.CheckPrefixes(prefixes); err != nil {
		return nil, err
	}
	for name, iri := range prefixes {
		all = append(all, namespace{prefix: prefix{name, iri}})
	}
	slices.SortFunc(all, func(a, b namespace) int {
		return cmp.Or(cmp.Compare(a.iri, b.iri), cmp.Compare(b.name, a.name))
	})
	for i := range all {
		parent := i - 1
		for parent >= 0 && !strings.HasPrefix(all[i].iri, all[parent].iri) {
			parent = all[parent].parent
		}
		all[i].parent = parent
	}
	return all, nil
}

// appendIRI appends a prefixed name if there is one that needs no escapes, and else the whole IRI.
func (all Namespaces) appendIRI(dst, iri []byte) []byte {
	after := sort.Search(len(all), func(i int) bool { return all[i].iri > string(iri) })
	for i := after - 1; i >= 0; i = all[i].parent {
		n := len(all[i].iri)
		if n > len(iri) || string(iri[:n]) != all[i].iri {
			continue
		}
		if size, escaped := text.ScanLocal(iri[n:]); n+size == len(iri) && !escaped {
			return append(append(append(dst, all[i].name...), ':'), iri[n:]...)
		}
	}
	return termkey.AppendIRIRef(dst, iri)
}

// appendVerb appends a predicate and a space.
func (all Namespaces) appendVerb(dst, key []byte) []byte {
	if bytes.Equal(key, rdfType) {
		return append(dst, "a "...)
	}
	return append(all.AppendTerm(dst, key), ' ')
}

// AppendTerm appends a term as Turtle writes it, or nothing for the empty key.
func (all Namespaces) AppendTerm(dst, key []byte) []byte {
	switch tag, qualifier, value := termkey.Split(key); {
	case tag == termkey.IRI:
		return all.appendIRI(dst, value)
	case tag == termkey.Triple:
		s, p, o := termkey.SplitTriple(key)
		dst = all.appendVerb(append(all.AppendTerm(append(dst, "<<( "...), s), ' '), p)
		return append(all.AppendTerm(dst, o), " )>>"...)
	case tag == termkey.Typed:
		return all.appendIRI(append(termkey.AppendQuoted(dst, value), "^^"...), qualifier)
	case tag == termkey.None || tag == termkey.Blank || tag == termkey.String || tag == termkey.Lang:
		return termkey.AppendNTriples(dst, key)
	case text.IsBare(key):
		return append(dst, value...)
	default:
		return all.appendIRI(append(termkey.AppendQuoted(dst, value), "^^"...), datatypes[tag])
	}
}

var datatypes = func() (iris [termkey.TagCount][]byte) {
	for tag := range termkey.TagCount {
		iris[tag] = []byte(tag.Datatype())
	}
	return iris
}()

func appendDeclarations(dst []byte, prefixes map[string]string) []byte {
	for _, name := range slices.Sorted(maps.Keys(prefixes)) {
		dst = append(append(append(dst, "@prefix "...), name...), ": "...)
		dst = append(termkey.AppendIRIRef(dst, []byte(prefixes[name])), " .\n"...)
	}
	return dst
}
