package index

// Strike sets the flag of each of some sorted rows that a view has.
func Strike(rows *Rows, struck []bool, view View, width int) {
	c := view.Cursor()
	defer c.Close()
	for row := 0; row < rows.N && c.Seek(rows.At(row)); {
		end := c.Last()
		end[QuadWidth-1]++
		to := rows.gallop(row, 8, &end)
		block := Rows{N: c.Len()}
		for i := range width {
			block.Cols[i] = c.Col(i)
		}
		const sparse = 16
		if part := rows.Slice(row, to); part.N < sparse || width != TripleWidth || part.Cols[0] != nil {
			strikeBySearch(&part, struck[row:to], &block)
		} else {
			strikePairs(&part, struck[row:to], &block)
		}
		row = to
	}
}

func strikeBySearch(rows *Rows, struck []bool, block *Rows) {
	for row, at := 0, 0; row < rows.N; row++ {
		k := rows.At(row)
		if at = block.gallop(at, 1+block.N/rows.N, &k); block.At(at) == k {
			struck[row] = true
		}
	}
}

// strikePairs is a merge, without branches, of triples that all have one value in the first column.
func strikePairs(rows *Rows, struck []bool, block *Rows) {
	span := Prefixed(rows.Fixed[0])
	from, to := block.search(0, block.N, &span.Lo), block.search(0, block.N, &span.Hi)
	xs, ys := block.Cols[1][from:to], block.Cols[2][from:to]
	as, bs, aStep, bStep := rows.Cols[1], rows.Cols[2], -1, -1
	if as == nil {
		as, aStep = rows.Fixed[1:2], 0
	}
	if bs == nil {
		bs, bStep = rows.Fixed[2:3], 0
	}
	for row, at := 0, 0; row < len(struck) && at < len(xs); {
		a, b, x, y := as[row&aStep], bs[row&bStep], xs[at], ys[at]
		struck[row] = struck[row] || (a^x)|(b^y) == 0
		behind := less(x, a) | less(y, b)&^less(a, x)
		row, at = row+1-behind, at+behind
	}
}
