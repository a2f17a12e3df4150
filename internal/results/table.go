package results

import (
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/weft/weft/internal/syntax/turtle"
	"github.com/weft/weft/internal/termkey"
)

const (
	// A table sizes its columns on the first rows, up to these limits, and then streams the rest.
	tableSampleRows  = 1000
	tableSampleBytes = 1 << 20
	// maxColumnWidth keeps one long value from padding every row. Longer values overflow, uncut.
	maxColumnWidth = 80
)

// tableWriter lays rows out for a terminal, with terms as Turtle writes them.
type tableWriter struct {
	w          io.Writer
	names      []string
	namespaces turtle.Namespaces
	widths     []int

	held      [][]string // rows not yet written
	heldBytes int
	rows      int
	begun     bool
}

func newTableWriter(w io.Writer, head Head) (_ Writer, err error) {
	t := &tableWriter{w: w, names: head.Vars}
	if head.Shape == Triples {
		t.names = triplePositions[:]
	}
	t.widths = make([]int, len(t.names))
	prefixes := map[string]string{"xsd": termkey.XSD}
	maps.Copy(prefixes, head.Prefixes)
	t.namespaces, err = turtle.NewNamespaces(prefixes)
	return t, err
}

func (t *tableWriter) NewEncoder() Encoder { return Pack }

func (t *tableWriter) Write(chunk []byte) error {
	keys := make([][]byte, len(t.names))
	for len(chunk) > 0 {
		chunk = Unpack(chunk, keys)
		cells := make([]string, len(keys))
		for c, key := range keys {
			cells[c] = Visible(string(t.namespaces.AppendTerm(nil, key)))
			t.heldBytes += len(cells[c])
		}
		t.held = append(t.held, cells)
		t.rows++
		if len(t.held) == tableSampleRows || t.heldBytes >= tableSampleBytes {
			if err := t.flush(""); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tableWriter) Close() error {
	if t.rows == 1 {
		return t.flush("(1 row)\n")
	}
	return t.flush(fmt.Sprintf("(%d rows)\n", t.rows))
}

func (t *tableWriter) flush(footer string) error {
	var out []byte
	if !t.begun {
		t.begun = true
		out = t.sizeColumns()
	}
	for _, cells := range t.held {
		out = t.appendRow(out, cells, " │ ")
	}
	t.held, t.heldBytes = t.held[:0], 0
	_, err := t.w.Write(append(out, footer...))
	return err
}

// sizeColumns fits the columns to the rows that are held, and returns the heading.
func (t *tableWriter) sizeColumns() []byte {
	rules := make([]string, len(t.names))
	for c, name := range t.names {
		t.widths[c] = displaywidth.String(name)
		for _, cells := range t.held {
			t.widths[c] = max(t.widths[c], min(displaywidth.String(cells[c]), maxColumnWidth))
		}
		rules[c] = strings.Repeat("─", t.widths[c])
	}
	return t.appendRow(t.appendRow(nil, t.names, " │ "), rules, "─┼─")
}

func (t *tableWriter) appendRow(dst []byte, cells []string, separator string) []byte {
	for c, cell := range cells {
		dst = append(dst, cell...)
		if c < len(cells)-1 {
			dst = append(dst, strings.Repeat(" ", max(0, t.widths[c]-displaywidth.String(cell)))...)
			dst = append(dst, separator...)
		}
	}
	return append(dst, '\n')
}
