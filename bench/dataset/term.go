package dataset

import (
	"fmt"
	"strconv"
	"time"

	"github.com/weft/weft/internal/termkey"
)

// term is a term's key.
type term []byte

// namespace is the start of a family of IRIs.
type namespace string

const (
	rdfs namespace = "http://www.w3.org/2000/01/rdf-schema#"
	foaf namespace = "http://xmlns.com/foaf/0.1/"
	dc   namespace = "http://purl.org/dc/terms/"
)

var (
	rdfType        = namespace(termkey.RDF).iri("type")
	rdfValue       = namespace(termkey.RDF).iri("value")
	rdfsClass      = rdfs.iri("Class")
	rdfsLabel      = rdfs.iri("label")
	rdfsComment    = rdfs.iri("comment")
	rdfsSubClassOf = rdfs.iri("subClassOf")
	foafPerson     = foaf.iri("Person")
)

// newTerm leaves room for most keys, so that building one allocates once.
func newTerm(tag termkey.Tag) term { return append(make(term, 0, 96), byte(tag)) }

func (ns namespace) iri(local string) term {
	return append(append(newTerm(termkey.IRI), ns...), local...)
}

func (ns namespace) numbered(local string, n int) term {
	return strconv.AppendInt(ns.iri(local), int64(n), 10)
}

func formatted(tag termkey.Tag, format string, args ...any) term {
	return fmt.Appendf(newTerm(tag), format, args...)
}

func text[T termkey.Text](s T) term { return termkey.Append(nil, termkey.String, s) }

func langText[T termkey.Text](s T, language string) term { return termkey.AppendLang(nil, s, language) }

func integer(n int) term { return strconv.AppendInt(newTerm(termkey.Integer), int64(n), 10) }

// number is an integer, or the text as it stands if it is none.
func number(digits string) term {
	if n, err := strconv.Atoi(digits); err == nil {
		return integer(n)
	}
	return text(digits)
}

func boolean(b bool) term { return strconv.AppendBool(newTerm(termkey.Boolean), b) }

func date(t time.Time) term { return t.AppendFormat(newTerm(termkey.Date), time.DateOnly) }

func dateTime(t time.Time) term { return t.AppendFormat(newTerm(termkey.DateTime), time.RFC3339) }

const day = 24 * time.Hour

func newYear(year int) time.Time { return time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC) }
