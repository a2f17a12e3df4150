package store

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
)

// digest stands for a set of statements, in whatever order they are added.
type digest struct{ count, sum uint64 }

func (d *digest) add(statement *index.Key) {
	const odd = 0x9E3779B97F4A7C15
	hash := uint64(odd)
	for _, id := range statement {
		hi, lo := bits.Mul64(hash^uint64(id), odd)
		hash = hi ^ lo
	}
	d.count, d.sum = d.count+1, d.sum+hash
}

func (s *Snapshot) checkTable(ctx context.Context, order Order) (d digest, err error) {
	table, terms, positions := s.tables[order].View(), s.termChecker(), order.Columns()
	cursor := table.Cursor()
	defer cursor.Close()
	fail := func(reason string) (digest, error) {
		return d, s.inconsistent(order.part(), fmt.Sprintf("row %d %s", d.count, reason))
	}
	var previous index.Key
	var distinct [index.QuadWidth]int // the values of the first 1, 2, ... columns
	for cursor.Next() && ctx.Err() == nil {
		if table.Rank(cursor.First()) != int(d.count) {
			return fail("is not where a search finds it")
		}
		var cols [4][]batch.ID
		for i := range positions {
			cols[i] = cursor.Col(i)
		}
		for at := range cols[0] {
			var row, statement index.Key
			for i, position := range positions {
				row[i], statement[position] = cols[i][at], cols[i][at]
			}
			if !previous.Less(row) {
				return fail("is out of order")
			}
			if !terms.isResource(statement[0]) || !terms.isResource(statement[1]) || !terms.isTerm(statement[2]) {
				return fail("has an ID that is no term, or a literal out of place")
			}
			for i := len(positions) - 1; i >= 0 && !slices.Equal(row[:i+1], previous[:i+1]); i-- {
				distinct[i]++
			}
			previous = row
			d.add(&statement)
		}
	}
	if err := ctx.Err(); err != nil {
		return d, err
	}
	for i, count := range distinct[:len(positions)] {
		if index.DistinctCounterOf(table).Distinct(index.Prefixed(), i+1) != count {
			return d, s.inconsistent(order.part(), "its counts of rows and of distinct keys are not those that it records")
		}
	}
	return d, nil
}
