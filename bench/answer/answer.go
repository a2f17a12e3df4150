// Package answer decides whether two endpoints gave the same answer. An [Answer] is a digest of a result
// that forgets what correct engines may differ in: the order of rows and columns, the spelling and type of
// numbers, the last digits of inexact ones, and the order of the parts of a GROUP_CONCAT. Blank nodes are
// compared by label, so the workloads have none.
package answer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/termkey"
)

// Relative tolerances. Integers have none. Virtuoso prints floating-point numbers with six digits.
const (
	decimalTolerance  = 1e-9
	floatingTolerance = 1e-5
)

// Answer is the digest of a result.
type Answer struct {
	columns []string // sorted
	rows    []row    // sorted
}

// row is a hash of all but the values of a row's numbers, and those values.
type row struct {
	hash    uint64
	numbers []number
}

type number struct{ value, tolerance float64 }

// Rows returns the number of solutions, or of distinct triples.
func (a *Answer) Rows() int { return len(a.rows) }

// Compare returns nil if the answers agree, and otherwise says how b differs from a.
func Compare(a, b *Answer) error {
	if !slices.Equal(a.columns, b.columns) {
		return fmt.Errorf("columns %v against %v", b.columns, a.columns)
	}
	if len(a.rows) != len(b.rows) {
		return fmt.Errorf("%d rows against %d", len(b.rows), len(a.rows))
	}
	if !slices.EqualFunc(a.rows, b.rows, func(x, y row) bool { return x.hash == y.hash }) {
		return errors.New("as many rows, but other terms")
	}
	for i, r := range a.rows {
		for j, x := range r.numbers {
			if y := b.rows[i].numbers[j]; !x.near(y) {
				return fmt.Errorf("the number %v against %v", y, x)
			}
		}
	}
	return nil
}

func (x number) near(y number) bool {
	return math.Abs(x.value-y.value) <= max(x.tolerance, y.tolerance)*max(math.Abs(x.value), math.Abs(y.value))
}

func (x number) String() string { return strconv.FormatFloat(x.value, 'f', -1, 64) }

// numberOf returns the value of a finite number, or of a boolean, which Virtuoso returns as 0 or 1.
func numberOf(key []byte) (number, bool) {
	tag, _, text := termkey.Split(key)
	if tag == termkey.Boolean {
		truth, err := strconv.ParseBool(string(text))
		if truth {
			return number{value: 1}, true
		}
		return number{}, err == nil
	}
	if !tag.IsNumeric() {
		return number{}, false
	}
	value, err := strconv.ParseFloat(string(text), 64)
	n := number{value: value}
	switch tag {
	case termkey.Decimal:
		n.tolerance = decimalTolerance
	case termkey.Double, termkey.Float:
		n.tolerance = floatingTolerance
	}
	return n, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

func compareRows(a, b row) int {
	return cmp.Or(cmp.Compare(a.hash, b.hash),
		slices.CompareFunc(a.numbers, b.numbers, func(x, y number) int { return cmp.Compare(x.value, y.value) }))
}

// builder digests rows of term keys.
type builder struct {
	Answer
	separator []byte
	order     []int // for each sorted column, its place in a row
	scratch   []byte
}

func (b *builder) setColumns(names []string) {
	b.columns = slices.Sorted(slices.Values(names))
	for _, name := range b.columns {
		b.order = append(b.order, slices.Index(names, name))
	}
}

func (b *builder) add(keys [][]byte) {
	const numberMark, endOfTerm = 0xFD, 0xFE // never in UTF-8
	var r row
	b.scratch = b.scratch[:0]
	for _, c := range b.order {
		if n, ok := numberOf(keys[c]); ok {
			r.numbers = append(r.numbers, n)
			b.scratch = append(b.scratch, numberMark)
		} else {
			b.scratch = append(b.scratch, b.sortParts(keys[c])...)
		}
		b.scratch = append(b.scratch, endOfTerm)
	}
	r.hash = xxh3.Hash(b.scratch)
	b.rows = append(b.rows, r)
}

func (b *builder) sortParts(key []byte) []byte {
	if len(b.separator) == 0 || termkey.TagOf(key) != termkey.String {
		return key
	}
	parts := bytes.Split(key[1:], b.separator)
	slices.SortFunc(parts, bytes.Compare)
	return termkey.Append(nil, termkey.String, bytes.Join(parts, b.separator))
}
