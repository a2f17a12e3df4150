package store

import "strings"

// Order is an order of the terms in a statement, and the table that is sorted so.
type Order uint8

// The first four tables hold the default graph, and the others the named graphs.
const (
	PSO Order = iota
	POS
	SPO
	OPS
	PSOG
	POSG
	SPOG
	OPSG
	GSPO
	// OrderCount is one more than the last order.
	OrderCount
)

// A database with rules has each table twice: with the asserted statements, and entailed places later with the
// inferred ones too. A query then reads one table, as it does without rules. From equated on, SPO and OPS have the
// groups of equal terms.
const (
	entailed   = OrderCount
	equated    = 2 * OrderCount
	tableCount = equated + OPS + 1
)

var orderNames = [OrderCount]string{"PSO", "POS", "SPO", "OPS", "PSOG", "POSG", "SPOG", "OPSG", "GSPO"}

var orderColumns = func() (columns [OrderCount][]int) {
	for order, name := range orderNames {
		columns[order] = make([]int, len(name))
		for i, letter := range name {
			columns[order][i] = strings.IndexRune("SPOG", letter)
		}
	}
	return columns
}()

func (o Order) String() string {
	return [...]string{"", "entailed ", "equal "}[o/OrderCount] + orderNames[o%OrderCount]
}

// Columns returns the position that each column of the table holds: 0 for the subject, 1 the predicate,
// 2 the object and 3 the graph. The caller must not change it.
func (o Order) Columns() []int { return orderColumns[o%OrderCount] }

// part returns the table's name in the manifest and in the names of its files.
func (o Order) part() string { return strings.ToLower(strings.ReplaceAll(o.String(), " ", "")) }
