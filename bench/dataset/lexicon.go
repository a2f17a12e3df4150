package dataset

import (
	"hash/maphash"
	"net/url"
	"slices"
	"strings"
)

// The lexicon data is real, and joins three sources by their English words. They are read from the user's
// copies (Debian's wordnet-base, dict-gcide and unicode-cldr-core) and are not part of weft.
//
//   - WordNet 3.0, © 2006 Princeton University, has a hierarchy of meanings that is twenty levels deep.
//   - The GNU Collaborative International Dictionary of English, under the GPL, has long articles.
//   - The Common Locale Data Repository, © Unicode, Inc., names symbols, places and languages in hundreds of languages.

const (
	lex     namespace = "http://example.org/bench/lexicon#"
	lexItem namespace = "http://example.org/bench/lexicon/"
)

// lexicon converts sources that repeat themselves, so it remembers what it has said.
type lexicon struct {
	*emitter
	Options
	seed maphash.Seed
	said map[uint64]struct{}
}

func convertLexicon(e *emitter, opts Options) error {
	l := &lexicon{e, opts, maphash.MakeSeed(), map[uint64]struct{}{}}
	for _, source := range []func() error{l.wordNet, l.frequencies, l.dictionary, l.geography, l.translations} {
		if err := source(); err != nil {
			return err
		}
	}
	return nil
}

func (l *lexicon) say(subject, predicate, object term) {
	hash := maphash.Bytes(l.seed, slices.Concat(subject, predicate, object))
	if _, repeated := l.said[hash]; !repeated && l.count < l.Triples {
		l.said[hash], l.subject = struct{}{}, subject
		l.add(predicate, object)
	}
}

// item returns the resource of a class that has a name.
func (l *lexicon) item(class, name string) term {
	iri := lexItem.iri(strings.ToLower(class) + "/" + url.PathEscape(name))
	l.say(iri, rdfType, lex.iri(class))
	return iri
}

// word returns the resource for an English word or phrase, whatever its case.
func (l *lexicon) word(form string) term {
	parts := strings.Fields(strings.ToLower(strings.ReplaceAll(form, "_", " ")))
	word := l.item("Word", strings.Join(parts, "_"))
	l.say(word, lex.iri("form"), langText(strings.Join(parts, " "), "en"))
	return word
}
