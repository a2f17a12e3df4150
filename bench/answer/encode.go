package answer

import (
	"encoding/gob"
	"errors"
	"io"
)

const formatVersion = 1

// flat is an [Answer] in columns, which gob encodes quickly.
type flat struct {
	Version            int
	Columns            []string
	Hashes             []uint64
	Widths             []int // the count of each row's numbers
	Values, Tolerances []float64
}

// Encode writes the answer for [Decode].
func (a *Answer) Encode(w io.Writer) error {
	f := flat{Version: formatVersion, Columns: a.columns}
	for _, r := range a.rows {
		f.Hashes, f.Widths = append(f.Hashes, r.hash), append(f.Widths, len(r.numbers))
		for _, n := range r.numbers {
			f.Values, f.Tolerances = append(f.Values, n.value), append(f.Tolerances, n.tolerance)
		}
	}
	return gob.NewEncoder(w).Encode(f)
}

// Decode reads what [Answer.Encode] wrote.
func Decode(r io.Reader) (*Answer, error) {
	var f flat
	if err := gob.NewDecoder(r).Decode(&f); err != nil {
		return nil, err
	}
	malformed := errors.New("not an answer in this version's format")
	if f.Version != formatVersion || len(f.Widths) != len(f.Hashes) || len(f.Values) != len(f.Tolerances) {
		return nil, malformed
	}
	numbers := make([]number, len(f.Values))
	for i := range numbers {
		numbers[i] = number{f.Values[i], f.Tolerances[i]}
	}
	a := &Answer{columns: f.Columns, rows: make([]row, len(f.Hashes))}
	for i, width := range f.Widths {
		if width < 0 || width > len(numbers) {
			return nil, malformed
		}
		a.rows[i], numbers = row{f.Hashes[i], numbers[:width]}, numbers[width:]
	}
	return a, nil
}
