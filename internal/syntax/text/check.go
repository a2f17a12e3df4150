package text

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/weft/weft/internal/termkey"
)

// MaxTripleDepth is how deep triple terms may nest. Each level copies the key of the one inside it.
const MaxTripleDepth = 128

// ScanLanguage returns the length of the run of letters, digits and hyphens that src starts with: the
// language tag and direction after an "@", for [CheckLanguage] to judge.
func ScanLanguage[T termkey.Text](src T) int {
	n := 0
	for n < len(src) && (isLetter(src[n]) || isDigit(src[n]) || src[n] == '-') {
		n++
	}
	return n
}

// CheckLanguage reports a malformed language tag. The tag may end in "--ltr" or "--rtl". Of BCP 47's
// lengths only the first subtag's is held to, since published data has tags like "zh-classical".
func CheckLanguage[T termkey.Text](tag T) error {
	const maxPrimary = 8
	i := 0
	for i < len(tag) && isLetter(tag[i]) {
		i++
	}
	ok := 0 < i && i <= maxPrimary && ScanLanguage(tag) == len(tag)
	for ok && i < len(tag) {
		ok = tag[i] == '-' && i+1 < len(tag)
		if ok && tag[i+1] == '-' {
			if direction := tag[i+2:]; string(direction) != "ltr" && string(direction) != "rtl" {
				return fmt.Errorf(`base direction %s is neither "ltr" nor "rtl"`, Quote(direction))
			}
			return nil
		}
		for i++; i < len(tag) && tag[i] != '-'; {
			i++
		}
	}
	if !ok {
		return fmt.Errorf("malformed language tag %s", Quote(tag))
	}
	return nil
}

// CheckDatatype reports the datatypes that a literal gets only by having a language tag.
func CheckDatatype[T termkey.Text](datatype T) error {
	if string(datatype) == termkey.RDF+"langString" || string(datatype) == termkey.RDF+"dirLangString" {
		return fmt.Errorf("a literal of datatype <%s> needs a language tag", string(datatype))
	}
	return nil
}

// CheckPrefixes reports a prefix that no text could declare. They map names, without their colons, to namespaces.
func CheckPrefixes(prefixes map[string]string) error {
	for name, namespace := range prefixes {
		if ScanPrefix(name) < len(name) {
			return fmt.Errorf("malformed prefix %s", Quote(name))
		}
		if err := CheckIRI(namespace); err != nil {
			return fmt.Errorf("prefix %s: %w", Quote(name), err)
		}
	}
	return nil
}

// CheckTerm reports a key that no parser could have produced. Terms that a program builds go through it
// before they are written, stored or bound to a variable.
func CheckTerm[T termkey.Text](key T) error { return checkTerm(key, 0) }

// CheckQuad is [CheckTerm] for a statement, and also reports a kind of term that RDF does not allow in its
// place. An empty g is the default graph.
func CheckQuad[T termkey.Text](s, p, o, g T) error {
	if err := checkTriple(s, p, o, 0); err != nil {
		return err
	}
	return CheckGraph(g)
}

// CheckGraph reports a key that cannot name a graph. The empty key is the default graph.
func CheckGraph[T termkey.Text](g T) error {
	if len(g) == 0 {
		return nil
	}
	return checkResource("graph name", g)
}

func checkTerm[T termkey.Text](key T, depth int) error {
	tag, qualifier, text := termkey.Split(key)
	switch tag {
	case termkey.None:
		return errors.New("a term is missing")
	case termkey.IRI:
		return CheckIRI(text)
	case termkey.Blank:
		if len(text) == 0 || ScanBlankLabel(text) < len(text) {
			return fmt.Errorf("malformed blank node label %s", Quote(text))
		}
		return nil
	case termkey.Triple:
		if depth == MaxTripleDepth {
			return fmt.Errorf("triple terms nest more than %d deep", MaxTripleDepth)
		}
		s, p, o := termkey.SplitTriple(key)
		return checkTriple(s, p, o, depth+1)
	}
	switch {
	case !utf8.Valid([]byte(text)):
		return fmt.Errorf("literal %s is not valid UTF-8", Quote(text))
	case tag == termkey.Lang:
		return CheckLanguage(qualifier)
	case tag == termkey.Typed:
		if err := CheckIRI(qualifier); err != nil {
			return fmt.Errorf("datatype %w", err)
		}
		return CheckDatatype(qualifier)
	}
	return nil
}

func checkTriple[T termkey.Text](s, p, o T, depth int) error {
	if err := checkResource("subject", s); err != nil {
		return err
	}
	if termkey.TagOf(p) != termkey.IRI {
		return errors.New("the predicate must be an IRI")
	}
	if err := checkTerm(p, depth); err != nil {
		return err
	}
	return checkTerm(o, depth)
}

func checkResource[T termkey.Text](role string, key T) error {
	if tag := termkey.TagOf(key); tag != termkey.IRI && tag != termkey.Blank {
		return fmt.Errorf("the %s must be an IRI or a blank node", role)
	}
	return CheckTerm(key)
}
