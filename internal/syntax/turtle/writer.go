package turtle

import (
	"bytes"
	"fmt"
	"io"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

// groupSize is the length after which a writer ends a statement and repeats the subject, so that a
// reader never has to hold a long one.
const groupSize = 64 << 10

// Writer writes statements as they come. In Turtle and TriG, neighbours that share a graph, a subject or a
// predicate are grouped. It trusts that keys are well formed: see [text.CheckQuad].
type Writer struct {
	out        text.Output
	dialect    Dialect
	namespaces Namespaces

	graph, subject, predicate []byte // of the open block and statement; empty if there is none
	grouped                   int    // bytes in the open statement
	separate                  bool   // a blank line goes before the next statement or block
}

// NewWriter returns a writer that declares and uses the prefixes, if the dialect has any. A malformed prefix
// is reported by the first call to Quad or Close.
func NewWriter(out io.Writer, dialect Dialect, prefixes map[string]string) *Writer {
	w := &Writer{out: text.Output{To: out}, dialect: dialect}
	if !dialect.isLineBased() {
		w.namespaces, w.out.Err = NewNamespaces(prefixes)
		w.out.Bytes = appendDeclarations(w.out.Bytes, prefixes)
		w.separate = len(prefixes) > 0
	}
	return w
}

// Quad writes a statement.
func (w *Writer) Quad(s, p, o, g []byte) error {
	switch {
	case w.out.Err != nil:
		return w.out.Err
	case len(g) > 0 && !w.dialect.hasGraphs():
		return fmt.Errorf("%v cannot hold the named graph %s: use N-Quads or TriG", w.dialect, text.Quote(termkey.AppendNTriples(nil, g)))
	case w.dialect.isLineBased():
		w.out.Bytes = appendLine(w.out.Bytes, s, p, o, g)
	default:
		w.group(s, p, o, g)
	}
	return w.out.FlushIfFull()
}

// Close ends the document and writes what is left of it. It does not close the underlying writer.
func (w *Writer) Close() error {
	w.endStatement()
	w.switchGraph(nil)
	return w.out.Flush()
}

// appendLine appends a statement as a line of N-Quads, which is one of N-Triples if g is empty.
func appendLine(dst, s, p, o, g []byte) []byte {
	dst = append(termkey.AppendNTriples(dst, s), ' ')
	dst = append(termkey.AppendNTriples(dst, p), ' ')
	dst = append(termkey.AppendNTriples(dst, o), ' ')
	if len(g) > 0 {
		dst = append(termkey.AppendNTriples(dst, g), ' ')
	}
	return append(dst, ".\n"...)
}

func (w *Writer) group(s, p, o, g []byte) {
	if !bytes.Equal(g, w.graph) {
		w.endStatement()
		w.switchGraph(g)
	}
	if !bytes.Equal(s, w.subject) || w.grouped > groupSize {
		w.endStatement()
	}
	start := len(w.out.Bytes)
	switch {
	case len(w.subject) == 0:
		w.startParagraph()
		w.indent("", 0)
		w.out.Bytes = w.namespaces.appendVerb(append(w.namespaces.AppendTerm(w.out.Bytes, s), ' '), p)
		w.subject, w.predicate = append(w.subject, s...), append(w.predicate[:0], p...)
	case !bytes.Equal(p, w.predicate):
		w.indent(" ;\n", 1)
		w.out.Bytes = w.namespaces.appendVerb(w.out.Bytes, p)
		w.predicate = append(w.predicate[:0], p...)
	default:
		w.indent(" ,\n", 2)
	}
	w.out.Bytes = w.namespaces.AppendTerm(w.out.Bytes, o)
	w.grouped += len(w.out.Bytes) - start
}

// indent appends the end of one line and the indentation of the next.
func (w *Writer) indent(lineEnd string, level int) {
	if len(w.graph) > 0 {
		level++
	}
	w.out.Bytes = append(append(w.out.Bytes, lineEnd...), "            "[:4*level]...)
}

func (w *Writer) startParagraph() {
	if w.separate {
		w.out.Bytes = append(w.out.Bytes, '\n')
	}
	w.separate = false
}

func (w *Writer) endStatement() {
	if len(w.subject) > 0 {
		w.out.Bytes = append(w.out.Bytes, " .\n"...)
		w.subject, w.grouped, w.separate = w.subject[:0], 0, true
	}
}

func (w *Writer) switchGraph(g []byte) {
	if len(w.graph) > 0 {
		w.out.Bytes = append(w.out.Bytes, "}\n"...)
	}
	if w.graph = append(w.graph[:0], g...); len(g) > 0 {
		w.startParagraph()
		w.out.Bytes = append(w.namespaces.AppendTerm(w.out.Bytes, g), " {\n"...)
	}
}
