package peer

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/termkey"
)

// numberedTerms is the keys of the IRIs in some tables, sorted. Their numbers count up to -1, which leaves
// the other numbers to stand for themselves.
type numberedTerms []string

const termsFile = "terms.gob"

func (t numberedTerms) number(key string) int {
	at, found := slices.BinarySearch(t, key)
	if !found {
		at = -1
	}
	return at - len(t)
}

// key returns the term that a cell of an answer stands for.
func (t numberedTerms) key(cell string) []byte {
	if number, _ := strconv.Atoi(cell); number < 0 {
		return []byte(t[len(t)+number])
	}
	return termkey.Append(nil, termkey.Integer, cell)
}

func readTerms(dir string) (terms numberedTerms, err error) {
	file, err := os.Open(filepath.Join(dir, termsFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return terms, gob.NewDecoder(file).Decode(&terms)
}

func writeTerms(dir string, terms numberedTerms) error {
	file, err := os.Create(filepath.Join(dir, termsFile))
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(terms), file.Close())
}

// write turns a header and rows of numbers into a result.
func (t numberedTerms) write(w io.Writer, mediaType string, lines []string) error {
	head := results.Head{Shape: results.Solutions, Vars: strings.Split(lines[0], ",")}
	cols := make([]termkey.Column, len(head.Vars))
	for _, line := range lines[1:] {
		for c, cell := range strings.Split(line, ",") {
			cols[c].Add(t.key(cell))
		}
	}
	for _, format := range head.Shape.Formats() {
		if format.MediaType() == mediaType {
			out, err := results.NewWriter(w, format, head)
			if err != nil {
				return err
			}
			return errors.Join(out.Write(out.NewEncoder()(nil, cols, len(lines)-1)), out.Close())
		}
	}
	return fmt.Errorf("no format of results is %q", mediaType)
}
