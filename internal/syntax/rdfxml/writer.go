package rdfxml

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

// maxCachedNames bounds a writer's memory when predicates are many.
const maxCachedNames = 4096

// Writer writes statements as RDF/XML, with one rdf:Description for each run that shares a subject. It
// announces RDF 1.2 only on the elements that need it, so other data stays readable as RDF 1.1.
type Writer struct {
	out      text.Output
	subject  []byte            // of the open description, if any
	prefixes map[string]string // by namespace
	names    map[string]propertyName
}

// propertyName is a predicate as an element.
type propertyName struct {
	start string // the name, and the declaration of its namespace if the root has none
	end   string
}

// NewWriter returns a writer that declares those of the prefixes that XML allows.
func NewWriter(out io.Writer, prefixes map[string]string) *Writer {
	w := &Writer{out: text.Output{To: out}, prefixes: map[string]string{rdfNS: "rdf"}, names: map[string]propertyName{}}
	w.out.Bytes = appendAttribute([]byte(xml.Header+"<rdf:RDF"), "xmlns:rdf", rdfNS)
	for _, prefix := range slices.Sorted(maps.Keys(prefixes)) {
		namespace := prefixes[prefix]
		ours := prefix == "rdf" || prefix == "its" || isReservedByXML(prefix)
		if ours || !isElementName(prefix) || w.prefixes[namespace] != "" || checkNamespace(namespace) != nil {
			continue
		}
		w.prefixes[namespace] = prefix
		w.out.Bytes = appendAttribute(append(w.out.Bytes, "\n   "...), "xmlns:"+prefix, namespace)
	}
	w.out.Bytes = append(w.out.Bytes, ">\n"...)
	return w
}

// Quad writes a statement. One that RDF/XML cannot express is an error, and leaves the output as it was.
func (w *Writer) Quad(s, p, o, g []byte) error {
	if len(g) > 0 {
		return fmt.Errorf("RDF/XML cannot hold named graphs, such as %s; use TriG, N-Quads or JSON-LD",
			termkey.AppendNTriples(nil, g))
	}
	dst, sameSubject := w.out.Bytes, bytes.Equal(s, w.subject)
	if !sameSubject {
		dst = appendDescription(w.appendDescriptionEnd(dst), s, 1)
	}
	dst, err := w.appendProperty(dst, p, o, 2)
	if err != nil {
		return err
	}
	if r, found := forbiddenCharacter(dst[len(w.out.Bytes):]); found {
		return fmt.Errorf("RDF/XML cannot hold the character %U, which XML 1.0 forbids, in the statement %s %s", r,
			termkey.AppendNTriples(nil, s), termkey.AppendNTriples(nil, p))
	}
	if w.out.Bytes = dst; !sameSubject {
		w.subject = append(w.subject[:0], s...)
	}
	return w.out.FlushIfFull()
}

// Close ends the document. It does not close the underlying writer.
func (w *Writer) Close() error {
	w.out.Bytes = append(w.appendDescriptionEnd(w.out.Bytes), "</rdf:RDF>\n"...)
	return w.out.Flush()
}

func (w *Writer) appendDescriptionEnd(dst []byte) []byte {
	if len(w.subject) == 0 {
		return dst
	}
	return append(dst, "  </rdf:Description>\n"...)
}

func appendIndent(dst []byte, depth int) []byte {
	for range depth {
		dst = append(dst, "  "...)
	}
	return dst
}

func appendDescription(dst, subject []byte, depth int) []byte {
	dst = append(appendIndent(dst, depth), "<rdf:Description"...)
	return append(appendResource(dst, "rdf:about", subject), ">\n"...)
}

// appendResource appends the attribute that names an IRI or a blank node.
func appendResource(dst []byte, iriAttribute string, key []byte) []byte {
	if termkey.TagOf(key) == termkey.IRI {
		return appendAttribute(dst, iriAttribute, key[1:])
	}
	dst = append(dst, ` rdf:nodeID="`...)
	// An XML name cannot start with a digit. Labels that start with the remedy get it too, to stay apart.
	if len(key) > 1 && (key[1] == '_' || '0' <= key[1] && key[1] <= '9') {
		dst = append(dst, '_')
	}
	return append(attributeEscapes.Append(dst, key[1:]), '"')
}

func (w *Writer) appendProperty(dst, predicate, object []byte, depth int) ([]byte, error) {
	name, err := w.name(predicate[1:])
	if err != nil {
		return nil, err
	}
	dst = append(appendIndent(dst, depth), name.start...)
	switch termkey.TagOf(object) {
	case termkey.IRI, termkey.Blank:
		return append(appendResource(dst, "rdf:resource", object), "/>\n"...), nil
	case termkey.Triple:
		s, p, o := termkey.SplitTriple(object)
		dst = appendDescription(append(dst, ` rdf:version="1.2" rdf:parseType="Triple">`+"\n"...), s, depth+1)
		if dst, err = w.appendProperty(dst, p, o, depth+2); err != nil {
			return nil, err
		}
		dst = appendIndent(append(appendIndent(dst, depth+1), "</rdf:Description>\n"...), depth)
	default:
		dst = appendLiteral(dst, object)
	}
	return append(dst, name.end...), nil
}

// appendLiteral appends the rest of a start tag, and the text.
func appendLiteral(dst, key []byte) []byte {
	tag, qualifier, value := termkey.Split(key)
	switch tag {
	case termkey.String:
	case termkey.Lang:
		language, direction := termkey.SplitLanguage(qualifier)
		if dst = appendAttribute(dst, "xml:lang", language); len(direction) > 0 {
			dst = append(dst, ` rdf:version="1.2" xmlns:its="`+itsNS+`" its:version="2.0"`...)
			dst = appendAttribute(dst, "its:dir", direction)
		}
	case termkey.Typed:
		dst = appendAttribute(dst, "rdf:datatype", qualifier)
	default:
		dst = append(append(append(dst, ` rdf:datatype="`...), tag.Datatype()...), '"')
	}
	return textEscapes.Append(append(dst, '>'), value)
}

func (w *Writer) name(iri []byte) (propertyName, error) {
	if name, ok := w.names[string(iri)]; ok {
		return name, nil
	}
	name, err := w.makeName(string(iri))
	if err != nil {
		return name, fmt.Errorf("RDF/XML cannot hold the predicate %s: %w", termkey.AppendIRIRef(nil, iri), err)
	}
	if len(w.names) == maxCachedNames {
		clear(w.names)
	}
	w.names[string(iri)] = name
	return name, nil
}

func (w *Writer) makeName(iri string) (propertyName, error) {
	if isSyntaxName(iri) || iri == rdfNS+"Description" || iri == rdfNS+"li" {
		return propertyName{}, errors.New("the name belongs to the syntax")
	}
	split := localStart(iri)
	if split == len(iri) {
		return propertyName{}, errors.New("it does not end in an XML name")
	}
	namespace, local := iri[:split], iri[split:]
	if prefix := w.prefixes[namespace]; prefix != "" {
		return propertyName{"<" + prefix + ":" + local, "</" + prefix + ":" + local + ">\n"}, nil
	}
	start := appendAttribute([]byte("<"+local), "xmlns", namespace)
	return propertyName{string(start), "</" + local + ">\n"}, checkNamespace(namespace)
}

func checkNamespace(namespace string) error {
	if namespace == xmlNS || namespace == xmlnsNS {
		return errors.New("XML reserves its namespace")
	}
	if r, found := forbiddenCharacter([]byte(namespace)); found {
		return fmt.Errorf("XML 1.0 forbids the character %U", r)
	}
	return text.CheckIRI(namespace)
}

// localStart returns where the longest XML name without a colon that s ends with starts, or len(s).
func localStart(s string) int {
	start := len(s)
	for i := len(s); i > 0; {
		r, size := utf8.DecodeLastRuneInString(s[:i])
		if r == ':' || !isElementName("a"+string(r)) {
			break
		}
		if i -= size; isElementName(string(r)) {
			start = i
		}
	}
	return start
}

// isElementName follows the fourth edition of XML 1.0. The fifth allows more letters, but encoding/xml,
// Expat and Xerces would not read them back.
func isElementName(name string) bool {
	if !isNCName(name) {
		return false
	}
	if len(name) == utf8.RuneCountInString(name) {
		return true
	}
	_, err := xml.NewDecoder(strings.NewReader("<" + name + "/>")).RawToken()
	return err == nil
}

// forbiddenCharacter finds a character that XML 1.0 cannot carry, even as a reference.
func forbiddenCharacter(output []byte) (rune, bool) {
	for i := 0; i < len(output); {
		if i += unusualBytes.Index(output[i:]); i == len(output) {
			break
		}
		r, size := utf8.DecodeRune(output[i:])
		if !text.IsXMLChar(r) {
			return r, true
		}
		i += size
	}
	return 0, false
}

// unusualBytes has the bytes that can start a forbidden character.
var unusualBytes = termkey.NewEscapes(func(c byte) string {
	if c == 0xEF || c < ' ' && !text.IsXMLChar(rune(c)) {
		return "?"
	}
	return ""
})
