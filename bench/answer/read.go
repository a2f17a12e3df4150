package answer

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"slices"

	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/termkey"
)

// Read digests a result in JSON, XML, CSV, TSV or N-Triples. If there is a separator, strings are taken as
// unordered lists of what it separates.
//
// CSV loses the kinds and types of terms, and so does what Virtuoso sends for TSV. In these two formats
// only the text of terms counts.
func Read(ctx context.Context, body []byte, format results.Format, separator string) (*Answer, error) {
	b := &builder{separator: []byte(separator)}
	var err error
	switch {
	case format == results.NTriples:
		b.setColumns([]string{"s", "p", "o"})
		// QLever abbreviates numbers as Turtle does.
		err = syntax.Parse(ctx, bytes.NewReader(body), syntax.Turtle, syntax.Options{Name: "result"}, b)
	case format == results.CSV:
		err = b.readCells(body, ',')
	case format == results.TSV && bytes.HasPrefix(body, []byte(`"`)):
		err = b.readCells(body, '\t')
	default:
		err = b.readSolutions(body, format)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(b.rows, compareRows)
	if format == results.NTriples { // a graph is a set
		b.rows = slices.CompactFunc(b.rows, func(x, y row) bool { return compareRows(x, y) == 0 })
	}
	return &b.Answer, nil
}

// Quad implements termkey.QuadSink.
func (b *builder) Quad(s, p, o, _ []byte) error {
	b.add([][]byte{s, p, o})
	return nil
}

func (b *builder) readSolutions(body []byte, format results.Format) error {
	r, err := results.NewReader(bytes.NewReader(body), format)
	if err != nil {
		return err
	}
	b.setColumns(r.Vars)
	plain := make([][]byte, len(r.Vars))
	for {
		keys, err := r.Next()
		if err != nil {
			return unlessEOF(err)
		}
		if format == results.TSV {
			for c, key := range keys {
				_, _, text := termkey.Split(key)
				plain[c] = appendCell(plain[c][:0], text)
			}
			keys = plain
		}
		b.add(keys)
	}
}

func (b *builder) readCells(body []byte, comma rune) error {
	r := csv.NewReader(bytes.NewReader(body))
	r.Comma, r.ReuseRecord = comma, true
	names, err := r.Read()
	if err != nil {
		return err
	}
	b.setColumns(names)
	keys := make([][]byte, len(names))
	for {
		cells, err := r.Read()
		if err != nil {
			return unlessEOF(err)
		}
		for c, cell := range cells {
			keys[c] = appendCell(keys[c][:0], cell)
		}
		b.add(keys)
	}
}

// appendCell makes a key of bare text, which is a number if it reads as one.
func appendCell[T termkey.Text](dst []byte, text T) []byte {
	key := termkey.Append(dst, termkey.Integer, text)
	if _, ok := numberOf(key); !ok {
		key[0] = byte(termkey.String)
	} else if bytes.ContainsAny(key[1:], ".eE") {
		key[0] = byte(termkey.Double)
	}
	return key
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
