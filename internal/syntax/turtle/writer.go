package turtle

import (
	"bytes"
	"fmt"
	"io"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

const (
	// flushSize is how much a writer gathers for one Write.
	flushSize = 64 << 10
	// groupSize is the length after which a writer ends a statement and repeats the subject, so that a
	// reader never has to hold a long one.
	groupSize = 64 << 10
)

// Writer writes statements as they come. In Turtle and TriG, neighbours that share a graph, a subject or a
// predicate are grouped. It trusts that keys are well formed: see [text.CheckQuad].
type Writer struct {
	out        io.Writer
	dialect    Dialect
	namespaces Namespaces
	buf        []byte
	err        error

	graph, subject, predicate []byte // of the open block and statement; empty if there is none
	grouped                   int    // bytes in the open statement
	separate                  bool   // a blank line goes before the next statement or block
}

// NewWriter returns a writer that declares and uses the prefixes, if the dialect has any. A malformed prefix
// is reported by the first call to Quad or Close.
func NewWriter(out io.Writer, dialect Dialect, prefixes map[string]string) *Writer {
	w := &Writer{out: out, dialect: dialect}
	if !dialect.isLineBased() {
		w.namespaces, w.err = NewNamespaces(prefixes)
		w.buf = appendDeclarations(w.buf, prefixes)
		w.separate = len(prefixes) > 0
	}
	return w
}

// Quad writes a statement.
func (w *Writer) Quad(s, p, o, g []byte) error {
	switch {
	case w.err != nil:
		return w.err
	case len(g) > 0 && !w.dialect.hasGraphs():
		return fmt.Errorf("%v cannot hold the named graph %s: use N-Quads or TriG", w.dialect, text.Quote(termkey.AppendNTriples(nil, g)))
	case w.dialect.isLineBased():
		w.buf = appendLine(w.buf, s, p, o, g)
	default:
		w.group(s, p, o, g)
	}
	if len(w.buf) >= flushSize {
		w.flush()
	}
	return w.err
}

// Close ends the document and writes what is left of it. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.err == nil {
		w.endStatement()
		w.switchGraph(nil)
		w.flush()
	}
	return w.err
}

func (w *Writer) flush() {
	if len(w.buf) > 0 {
		_, w.err = w.out.Write(w.buf)
		w.buf = w.buf[:0]
	}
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
	start := len(w.buf)
	switch {
	case len(w.subject) == 0:
		w.startParagraph()
		w.indent("", 0)
		w.buf = w.namespaces.appendVerb(append(w.namespaces.AppendTerm(w.buf, s), ' '), p)
		w.subject, w.predicate = append(w.subject, s...), append(w.predicate[:0], p...)
	case !bytes.Equal(p, w.predicate):
		w.indent(" ;\n", 1)
		w.buf = w.namespaces.appendVerb(w.buf, p)
		w.predicate = append(w.predicate[:0], p...)
	default:
		w.indent(" ,\n", 2)
	}
	w.buf = w.namespaces.AppendTerm(w.buf, o)
	w.grouped += len(w.buf) - start
}

// indent appends the end of one line and the indentation of the next.
func (w *Writer) indent(lineEnd string, level int) {
	if len(w.graph) > 0 {
		level++
	}
	w.buf = append(append(w.buf, lineEnd...), "            "[:4*level]...)
}

func (w *Writer) startParagraph() {
	if w.separate {
		w.buf = append(w.buf, '\n')
	}
	w.separate = false
}

func (w *Writer) endStatement() {
	if len(w.subject) > 0 {
		w.buf = append(w.buf, " .\n"...)
		w.subject, w.grouped, w.separate = w.subject[:0], 0, true
	}
}

func (w *Writer) switchGraph(g []byte) {
	if len(w.graph) > 0 {
		w.buf = append(w.buf, "}\n"...)
	}
	if w.graph = append(w.graph[:0], g...); len(g) > 0 {
		w.startParagraph()
		w.buf = append(w.namespaces.AppendTerm(w.buf, g), " {\n"...)
	}
}
