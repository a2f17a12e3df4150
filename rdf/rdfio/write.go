package rdfio

import (
	"errors"
	"fmt"
	"io"

	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// Writer writes a document a statement at a time. Its output is buffered, and complete only after Close.
// Neighbours that share a graph, a subject or a predicate are grouped where the format allows, so sorted
// statements read best. A Writer is not safe for concurrent use.
type Writer struct {
	out        syntax.Writer
	s, p, o, g []byte
	closed     bool
}

// NewWriter returns a writer that shortens IRIs with the prefixes, if the format has any. They map a name,
// without its colon, to a namespace, and may be nil.
func NewWriter(w io.Writer, format Format, prefixes map[string]string) *Writer {
	return &Writer{out: syntax.NewWriter(w, syntax.Format(format), prefixes)}
}

// Write adds a statement. It refuses one that is not RDF (a relative IRI, a malformed blank node label or
// language tag, invalid UTF-8, a literal as the subject) or that the format cannot hold (a named graph in
// Turtle). Nothing of such a statement is written, and the writer can go on.
func (w *Writer) Write(q rdf.Quad) error {
	if w.closed {
		return errors.New("the writer is closed")
	}
	w.s, w.p = append(w.s[:0], termkey.Of(q.S)...), append(w.p[:0], termkey.Of(q.P)...)
	w.o, w.g = append(w.o[:0], termkey.Of(q.O)...), append(w.g[:0], termkey.Of(q.G)...)
	if err := text.CheckQuad(w.s, w.p, w.o, w.g); err != nil {
		return fmt.Errorf("cannot write the statement: %w", err)
	}
	return w.out.Quad(w.s, w.p, w.o, w.g)
}

// Close ends the document and writes what is left of it. It does not close the underlying writer. A second call
// does nothing.
func (w *Writer) Close() error {
	if w.closed {
		return nil
	}
	w.closed = true
	return w.out.Close()
}
