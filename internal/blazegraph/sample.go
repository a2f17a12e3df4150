package blazegraph

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/rdf"
)

// The ways to pick matches.
const (
	atRandom = iota
	evenly
	inARow
)

// pickBytes is about what a picked triple takes.
const pickBytes = 96

func (r *rewriter) sampleService(body []sparql.Triple) {
	const name = bd + "sample"
	o, patterns := r.optionsIn("bd:sample", body, serviceParam)
	o.sample(patterns, &sample{
		method: o.choice(name+".sampleType", "RANDOM", "EVEN", "DENSE"),
		limit:  o.integer(name+".limit", 100, 0), seed: uint64(o.integer(name+".seed", 0, math.MinInt)),
	})
}

func (r *rewriter) sliceService(body []sparql.Triple) {
	const name = bd + "slice"
	o, patterns := r.optionsIn("bd:slice", body, serviceParam)
	o.sample(patterns, &sample{
		method: inARow, offset: o.integer(name+".offset", 0, 0), limit: o.integer(name+".limit", 1000, 0), counts: o.output(name + ".range"),
	})
}

func (o *options) sample(patterns []sparql.Triple, s *sample) {
	if len(patterns) != 1 || patterns[0].S.Triple != nil || patterns[0].O.Triple != nil {
		o.fail("%s takes one triple pattern", o.of)
		return
	}
	nodes := []sparql.Node{patterns[0].S, patterns[0].P, patterns[0].O}
	for position, n := range nodes {
		s.first[position] = slices.Index(nodes, n)
		if s.binds[position] = n.IsVar() && s.first[position] == position && !s.counts; s.binds[position] {
			o.outputs = append(o.outputs, n.Var)
		}
	}
	o.procedure(s, nodes...)
}

// sample is a [plan.Procedure] whose arguments are a triple pattern. It binds the variables of some of its
// matches or, if it counts, only their number.
type sample struct {
	method        int
	offset, limit int
	seed          uint64 // 0 for another in each run
	counts        bool
	// For each position of the pattern: the first that has the same node, and whether it is an output.
	first [3]int
	binds [3]bool
}

func (s *sample) Solve(data *plan.Data, args []rdf.Term) ([][]batch.ID, int, error) {
	m := newMatches(data, [3]batch.ID{intern(data, args[0]), intern(data, args[1]), intern(data, args[2])}, s.first)
	count := m.count()
	if s.counts {
		return [][]batch.ID{{batch.Number(batch.Integer, int64(count))}}, 1, nil
	}
	offset := min(s.offset, count)
	t := &table{Data: data, rows: min(s.limit, count-offset)}
	data.Budget.MustCharge(t.rows * pickBytes)
	picked := m.at(s.pick(offset, t.rows, count))
	for position, binds := range s.binds {
		column := slices.Index(m.columns, position)
		t.add(binds, func(row int) batch.ID { return picked[row][column] })
	}
	return t.cols, t.rows, nil
}

// pick returns n different ranks below count, in order.
func (s *sample) pick(offset, n, count int) []int {
	if s.method == atRandom {
		source := rand.NewPCG(s.seed, 0)
		if s.seed == 0 {
			source.Seed(rand.Uint64(), rand.Uint64())
		}
		// Floyd's method, in which every subset is as likely.
		random, picked := rand.New(source), make(map[int]bool, n)
		for last := count - n; last < count; last++ {
			rank := random.IntN(last + 1)
			if picked[rank] {
				rank = last
			}
			picked[rank] = true
		}
		return slices.Sorted(maps.Keys(picked))
	}
	ranks := make([]int, n)
	for i := range ranks {
		if ranks[i] = offset + i; s.method == evenly {
			ranks[i] = i*(count/n) + i*(count%n)/n
		}
	}
	return ranks
}

// matches are the rows of a view that fit a pattern. Usually they are a range, whose rows can be reached by
// their ranks. Otherwise they have to be counted off.
type matches struct {
	*plan.Data
	view    index.View
	columns []int
	prefix  []batch.ID
	pattern index.Key
	// fits, unless nil, tests the rows that have the prefix.
	fits func(row index.Key) bool
}

func newMatches(data *plan.Data, pattern [3]batch.ID, first [3]int) *matches {
	m := &matches{Data: data, pattern: index.Key{pattern[0], pattern[1], pattern[2]}}
	for _, order := range []store.Order{store.SPO, store.PSO, store.POS, store.OPS} {
		var prefix []batch.ID
		for _, position := range order.Columns() {
			if pattern[position] == batch.Unbound {
				break
			}
			prefix = append(prefix, pattern[position])
		}
		if m.view == nil || len(prefix) > len(m.prefix) {
			m.view, m.columns, m.prefix = data.View(order), order.Columns(), prefix
		}
	}
	constantAfter := slices.ContainsFunc(m.columns[len(m.prefix):], func(position int) bool { return pattern[position] != batch.Unbound })
	if constantAfter || first != [3]int{0, 1, 2} || !m.view.Exact() || data.HasEqualTerms() {
		m.fits = func(row index.Key) bool {
			var triple [3]batch.ID
			for column, position := range m.columns {
				triple[position] = row[column]
			}
			for position, id := range triple {
				if id != triple[first[position]] || pattern[position] != batch.Unbound && pattern[position] != id {
					return false
				}
			}
			return true
		}
	}
	return m
}

func (m *matches) all(yield func(index.Key) bool) {
	c := m.view.Cursor()
	defer c.Close()
	rows := rowsWith(m.Data, c, m.prefix...)
	if m.HasEqualTerms() {
		rows = func(yield func(index.Key) bool) {
			for triple := range m.Matches(m.pattern) {
				if stopIfCancelled(m.Data); !yield(index.Key{triple[m.columns[0]], triple[m.columns[1]], triple[m.columns[2]]}) {
					return
				}
			}
		}
	}
	for row := range rows {
		if m.fits(row) && !yield(row) {
			return
		}
	}
}

func (m *matches) count() (n int) {
	if m.fits == nil {
		lo, hi := boundsOf(m.prefix)
		return m.view.Rank(hi) - m.view.Rank(lo)
	}
	for range m.all {
		n++
	}
	return n
}

// at returns the matches that have some ranks, which are in order.
func (m *matches) at(ranks []int) []index.Key {
	rows := make([]index.Key, 0, len(ranks))
	if m.fits == nil {
		lo, _ := boundsOf(m.prefix)
		first := m.view.Rank(lo)
		for _, rank := range ranks {
			stopIfCancelled(m.Data)
			rows = append(rows, m.view.KeyAt(first+rank))
		}
		return rows
	}
	rank := 0
	for row := range m.all {
		if len(rows) == len(ranks) {
			break
		} else if rank == ranks[len(rows)] {
			rows = append(rows, row)
		}
		rank++
	}
	return rows
}
