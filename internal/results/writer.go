package results

import (
	"io"
	"strconv"

	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/termkey"
)

// Encoder appends the encoding of a batch's rows to dst. If the format cannot carry a term it fails
// through batch.Abort, so it runs under batch.Guard.
type Encoder = func(dst []byte, cols []termkey.Column, rows int) []byte

// Writer writes one result. It writes nothing before the first chunk or Close, so that a query which fails
// early leaves no trace. A result that is never closed stays visibly unfinished where the format allows.
type Writer interface {
	// NewEncoder returns an encoder for one goroutine. It may be called concurrently.
	NewEncoder() Encoder
	// Write takes what encoders made, one call at a time and in order. It does not keep the chunk.
	Write(chunk []byte) error
	// Close finishes the document. It does not close the underlying writer.
	Close() error
}

// TermError is the failure to write a term or a statement. Unless the underlying writer failed, the format
// has no way to say it.
type TermError struct{ Err error }

func (e *TermError) Error() string { return e.Err.Error() }

func (e *TermError) Unwrap() error { return e.Err }

// Head describes a result.
type Head struct {
	Shape Shape
	// Vars names the columns of Solutions.
	Vars []string
	// Prefixes shorten IRIs in the formats that have a way to.
	Prefixes map[string]string
}

// NewWriter returns a writer of the format, or an error if the format cannot hold the result's shape.
func NewWriter(w io.Writer, f Format, head Head) (Writer, error) {
	if err := head.Shape.Check(f); err != nil {
		return nil, err
	}
	if head.Shape == Boolean {
		return &booleanWriter{w: w, format: f}, nil
	}
	switch f {
	case JSON:
		return &layoutWriter{w: w, layout: jsonLayout(head.Vars)}, nil
	case XML:
		return &layoutWriter{w: w, layout: xmlLayout(head.Vars)}, nil
	case CSV:
		return &layoutWriter{w: w, layout: csvLayout(head.Vars)}, nil
	case TSV:
		return &layoutWriter{w: w, layout: tsvLayout(head.Vars)}, nil
	case NTriples, NQuads:
		return &layoutWriter{w: w, layout: nquadsLayout}, nil
	case Table:
		return newTableWriter(w, head)
	default:
		return &graphWriter{w: w, format: syntax.Format(f), head: head}, nil
	}
}

// booleanWriter writes the answer of an ASK. The W3C defines none for CSV and TSV, which get the bare word.
type booleanWriter struct {
	w      io.Writer
	format Format
	answer bool
}

func (b *booleanWriter) NewEncoder() Encoder { return Pack }

func (b *booleanWriter) Write(chunk []byte) error {
	b.answer = b.answer || len(chunk) > 0
	return nil
}

func (b *booleanWriter) Close() error {
	before, after := "", "\n"
	switch b.format {
	case JSON:
		before, after = `{"head":{},"boolean":`, "}\n"
	case XML:
		before, after = xmlStart+"<head/>\n<boolean>", "</boolean>\n</sparql>\n"
	case CSV:
		after = "\r\n"
	}
	_, err := io.WriteString(b.w, before+strconv.FormatBool(b.answer)+after)
	return err
}

// graphWriter hands statements to the writer of an RDF syntax.
type graphWriter struct {
	w      io.Writer
	format syntax.Format
	head   Head
	out    syntax.Writer // nil until there is something to write
}

func (g *graphWriter) NewEncoder() Encoder { return Pack }

func (g *graphWriter) begin() syntax.Writer {
	if g.out == nil {
		g.out = syntax.NewWriter(g.w, g.format, g.head.Prefixes)
	}
	return g.out
}

func (g *graphWriter) Write(chunk []byte) error {
	var quad [4][]byte
	row := quad[:3]
	if g.head.Shape == Quads {
		row = quad[:]
	}
	for len(chunk) > 0 {
		chunk = Unpack(chunk, row)
		if err := g.begin().Quad(quad[0], quad[1], quad[2], quad[3]); err != nil {
			return &TermError{err}
		}
	}
	return nil
}

func (g *graphWriter) Close() error { return g.begin().Close() }
