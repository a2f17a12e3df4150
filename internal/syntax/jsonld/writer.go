package jsonld

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

const (
	// A node object's keys must differ, so its statements are gathered before it is written. Past these
	// bounds the subject goes on in another object.
	maxGatheredSize       = 1 << 20
	maxGatheredProperties = 128
)

// Writer writes statements as JSON-LD, with a node object for each run that shares a subject, inside a
// graph object for each run that shares a named graph.
type Writer struct {
	out      text.Output
	prefixes prefixes

	graph      []byte // of the open graph object, if any
	graphPlain bool   // it has turned the prefixes off
	needComma  bool

	subject    []byte // of the node being gathered, if any
	plain      bool   // it does without the prefixes
	properties []property
	gathered   int
}

type property struct {
	predicate []byte // empty for "@type"
	values    []byte // each after a comma and a line break
	count     int
}

// NewWriter returns a writer whose context has those of the prefixes that JSON-LD can use.
func NewWriter(out io.Writer, prefixes map[string]string) *Writer {
	w := &Writer{out: text.Output{To: out, Bytes: []byte("{\n")}, prefixes: newPrefixes(prefixes)}
	if len(w.prefixes) > 0 {
		w.out.Bytes = append(w.prefixes.appendContext(append(w.out.Bytes, `  "@context": {`...)), "\n  },\n"...)
	}
	w.out.Bytes = append(w.out.Bytes, `  "@graph": [`...)
	return w
}

// Quad writes a statement. One with a triple term is an error, and leaves the output as it was.
func (w *Writer) Quad(s, p, o, g []byte) error {
	if termkey.TagOf(o) == termkey.Triple {
		return fmt.Errorf("JSON-LD 1.1 cannot hold triple terms, such as %s; use Turtle, TriG or N-Quads",
			termkey.AppendNTriples(nil, o))
	}
	if !bytes.Equal(g, w.graph) {
		w.endGraph()
		w.startGraph(g)
	}
	plain := w.graphPlain || w.prefixes.captures(s) || w.prefixes.captures(p) || w.prefixes.captures(o)
	if !bytes.Equal(s, w.subject) || plain != w.plain ||
		w.gathered > maxGatheredSize || len(w.properties) == maxGatheredProperties {
		w.endNode()
		w.subject, w.plain = append(w.subject, s...), plain
	}
	w.gather(p, o)
	return w.out.FlushIfFull()
}

// Close ends the document. It does not close the underlying writer.
func (w *Writer) Close() error {
	w.endGraph()
	w.out.Bytes = append(w.out.Bytes, "\n  ]\n}\n"...)
	return w.out.Flush()
}

// appendLine starts a line, after a comma if one is needed.
func appendLine(dst []byte, comma bool, depth int) []byte {
	if comma {
		dst = append(dst, ',')
	}
	return append(dst, "\n            "[:1+2*depth]...)
}

// depth is the indentation of node objects.
func (w *Writer) depth() int {
	if len(w.graph) > 0 {
		return 4
	}
	return 2
}

func (w *Writer) context(plain bool) prefixes {
	if plain {
		return nil
	}
	return w.prefixes
}

// startObject writes a node or graph object as far as its identifier.
func (w *Writer) startObject(id []byte, plain bool) {
	depth := w.depth()
	dst := append(appendLine(w.out.Bytes, w.needComma, depth), '{')
	if plain && !w.graphPlain {
		dst = append(appendLine(dst, false, depth+1), `"@context": null,`...)
	}
	w.out.Bytes = w.context(plain).appendID(append(appendLine(dst, false, depth+1), `"@id": `...), id)
}

func (w *Writer) startGraph(g []byte) {
	if len(g) == 0 {
		return
	}
	plain := w.prefixes.captures(g)
	w.startObject(g, plain)
	w.out.Bytes = append(appendLine(w.out.Bytes, true, 3), `"@graph": [`...)
	w.graph, w.graphPlain, w.needComma = append(w.graph, g...), plain, false
}

func (w *Writer) endGraph() {
	if w.endNode(); len(w.graph) > 0 {
		w.out.Bytes = append(w.out.Bytes, "\n      ]\n    }"...)
		w.graph, w.graphPlain = w.graph[:0], false
	}
}

func (w *Writer) gather(predicate, object []byte) {
	isType := bytes.Equal(predicate, rdfType) && !termkey.TagOf(object).IsLiteral()
	if isType {
		predicate = nil
	}
	p := w.property(predicate)
	before := len(p.values)
	p.values = appendLine(p.values, true, w.depth()+2)
	if isType {
		p.values = w.context(w.plain).appendID(p.values, object)
	} else {
		p.values = appendValue(p.values, object, w.context(w.plain))
	}
	p.count++
	w.gathered += len(p.values) - before
}

// property finds or adds a property of the gathered node.
func (w *Writer) property(predicate []byte) *property {
	for i := len(w.properties) - 1; i >= 0; i-- {
		if bytes.Equal(w.properties[i].predicate, predicate) {
			return &w.properties[i]
		}
	}
	n := len(w.properties)
	w.properties = slices.Grow(w.properties, 1)[:n+1] // with the buffers of earlier nodes
	p := &w.properties[n]
	p.predicate, p.values, p.count = append(p.predicate[:0], predicate...), p.values[:0], 0
	return p
}

func (w *Writer) endNode() {
	if len(w.subject) == 0 {
		return
	}
	w.startObject(w.subject, w.plain)
	dst, depth := w.out.Bytes, w.depth()
	for _, p := range w.properties {
		if dst = appendLine(dst, true, depth+1); len(p.predicate) == 0 {
			dst = append(dst, `"@type"`...)
		} else {
			dst = w.context(w.plain).appendID(dst, p.predicate)
		}
		if p.count == 1 {
			dst = append(append(dst, ": "...), p.values[len(",\n")+2*(depth+2):]...)
		} else {
			dst = append(appendLine(append(append(dst, ": ["...), p.values[1:]...), false, depth+1), ']')
		}
	}
	w.out.Bytes = append(appendLine(dst, false, depth), '}')
	w.subject, w.properties, w.gathered, w.needComma = w.subject[:0], w.properties[:0], 0, true
}

func appendValue(dst, key []byte, context prefixes) []byte {
	tag, qualifier, value := termkey.Split(key)
	switch {
	case !tag.IsLiteral():
		return append(context.appendID(append(dst, `{"@id": `...), key), '}')
	case tag == termkey.String:
		return appendString(dst, value)
	case isNative(tag, value):
		return append(dst, value...)
	}
	dst = appendString(append(dst, `{"@value": `...), value)
	switch tag {
	case termkey.Lang:
		language, direction := termkey.SplitLanguage(qualifier)
		if dst = appendString(append(dst, `, "@language": `...), language); len(direction) > 0 {
			dst = appendString(append(dst, `, "@direction": `...), direction)
		}
	case termkey.Typed:
		dst = context.appendIRI(append(dst, `, "@type": `...), qualifier)
	default:
		var datatype [64]byte
		dst = context.appendIRI(append(dst, `, "@type": `...), append(datatype[:0], tag.Datatype()...))
	}
	return append(dst, '}')
}

// isNative reports whether a literal is a JSON value that every processor reads back as the same term.
func isNative(tag termkey.Tag, value []byte) bool {
	if tag != termkey.Integer {
		return tag == termkey.Boolean && (string(value) == "true" || string(value) == "false")
	}
	const exactDigits = 15 // in a double
	digits := bytes.TrimPrefix(value, []byte("-"))
	return string(value) == "0" || len(digits) > 0 && len(digits) <= exactDigits && digits[0] != '0' &&
		!slices.ContainsFunc(digits, func(c byte) bool { return c < '0' || c > '9' })
}
