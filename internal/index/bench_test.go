package index

import (
	"flag"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
)

var benchTriples = flag.Int("triples", 1_000_000, "size of the data in benchmarks")

// shop returns about n triples, in SPO order, of products, people and reviews. As in a dictionary, things of
// one kind have consecutive IDs, and strings come in no useful order. References are random and skewed.
func shop(n int) []Key {
	r := rand.New(rand.NewPCG(1, 0))
	type source = func() batch.ID
	const firstPredicate, firstClass, firstThing = 10, 100, 1000
	each := n / 50
	products, people, reviews, texts := firstThing, firstThing+each, firstThing+2*each, firstThing+6*each
	uniform := func(first, count int) source { return func() batch.ID { return batch.ID(first + r.IntN(count)) } }
	skewed := func(first, count int) source {
		return func() batch.ID { return batch.ID(first + r.IntN(1+r.IntN(count))) }
	}
	number := func(class batch.Class, classes, count int) source {
		return func() batch.ID { return batch.Number(class+batch.Class(r.IntN(classes)), int64(r.IntN(count))) }
	}
	date := func() batch.ID { return batch.Temporal(batch.Date, batch.NoZone, int64(17000+r.IntN(2000))) }
	text := uniform(texts, 8*each)
	type property struct {
		least, most int
		value       source
	}
	kinds := []struct {
		first, count int
		properties   []property
	}{
		{products, each, []property{{1, 1, uniform(firstClass, 50)}, {1, 1, text}, {1, 1, number(batch.Decimal, 3, 50000)},
			{0, 1, number(batch.Integer, 1, 2000)}, {2, 10, skewed(firstClass+100, 800)}, {1, 1, date}}},
		{people, each, []property{{1, 1, uniform(firstClass+50, 1)}, {1, 1, text}, {1, 1, skewed(firstClass+60, 30)},
			{0, 12, skewed(people, each)}, {0, 1, date}}},
		{reviews, 4 * each, []property{{1, 1, uniform(firstClass+51, 1)}, {1, 1, text}, {1, 1, skewed(products, each)},
			{1, 1, uniform(people, each)}, {1, 1, date}, {0, 1, number(batch.Integer, 1, 10)},
			{1, 1, number(batch.Integer, 1, 5)}, {0, 1, text}}},
	}
	var rows []Key
	for k, kind := range kinds {
		for s := kind.first; s < kind.first+kind.count; s++ {
			for i, p := range kind.properties {
				for range p.least + r.IntN(p.most-p.least+1) {
					rows = append(rows, Key{batch.ID(s), batch.ID(firstPredicate + i*(1+3*k)), p.value()})
				}
			}
		}
	}
	return sortedSet(rows)
}

type permutation struct {
	name string
	rows []Key
}

var permutations = sync.OnceValue(func() []permutation { return permute(shop(*benchTriples)) })

func permute(spo []Key) (all []permutation) {
	for _, name := range []string{"PSO", "POS", "SPO", "OPS"} {
		position := map[byte]int{'S': 0, 'P': 1, 'O': 2}
		a, b, c := position[name[0]], position[name[1]], position[name[2]]
		rows := make([]Key, len(spo))
		for i, k := range spo {
			rows[i] = Key{k[a], k[b], k[c]}
		}
		all = append(all, permutation{name, sortedSet(rows)})
	}
	return all
}

func tableOf(t testing.TB, rows []Key, width int) *Table {
	t.Helper()
	table, err := Open(writeFile(t, rows, width, len(rows)))
	check(t, err)
	return table
}

func forPermutations(b *testing.B, run func(b *testing.B, rows []Key, table *Table)) {
	for _, p := range permutations() {
		table := tableOf(b, p.rows, TripleWidth)
		b.Run(p.name, func(b *testing.B) { b.ReportAllocs(); run(b, p.rows, table) })
	}
}

func reportPerValue(b *testing.B, values int) {
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*values), "ns/value")
}

func BenchmarkWrite(b *testing.B) {
	forPermutations(b, func(b *testing.B, rows []Key, table *Table) {
		cols := columnsOf(rows, TripleWidth)
		for b.Loop() {
			writeBlob(b, func(out *blob.Writer) error {
				w := NewWriter(out, TripleWidth)
				check(b, w.Append(cols))
				return w.Close()
			})
		}
		reportPerValue(b, len(rows)*TripleWidth)
		b.ReportMetric(float64(table.files[0].blob.Size())/float64(len(rows)), "bytes/row")
	})
}

// benchmarkScan reads the last two columns, as a pattern with a fixed first term does.
func benchmarkScan(b *testing.B, view View, rows int) {
	dst := new(column)
	for b.Loop() {
		c := view.Cursor()
		for c.Next() {
			c.Decode(1, 0, c.Len(), dst[:])
			c.Decode(2, 0, c.Len(), dst[:])
		}
		c.Close()
	}
	reportPerValue(b, 2*rows)
}

func BenchmarkScan(b *testing.B) {
	forPermutations(b, func(b *testing.B, rows []Key, table *Table) { benchmarkScan(b, table, len(rows)) })
}

// probes returns random rows; too many for the branch predictor to learn.
func probes(rows []Key) (next func() Key) {
	r := rand.New(rand.NewPCG(2, 0))
	keys := make([]Key, 1<<16)
	for i := range keys {
		keys[i] = rows[r.IntN(len(rows))]
	}
	var at uint16
	return func() Key { at++; return keys[at] }
}

func BenchmarkSeek(b *testing.B) {
	forPermutations(b, func(b *testing.B, rows []Key, table *Table) {
		next, c := probes(rows), table.Cursor()
		defer c.Close()
		for b.Loop() {
			c.Seek(next())
		}
	})
}

func BenchmarkSeekAndDecode(b *testing.B) {
	forPermutations(b, func(b *testing.B, rows []Key, table *Table) {
		next, c := probes(rows), table.Cursor()
		defer c.Close()
		for b.Loop() {
			c.Seek(next())
			c.Col(1)
			c.Col(2)
		}
	})
}

// BenchmarkSeekForward visits every tenth row in order, as an index join does.
func BenchmarkSeekForward(b *testing.B) {
	forPermutations(b, func(b *testing.B, rows []Key, table *Table) {
		at, c := 0, table.Cursor()
		defer c.Close()
		for b.Loop() {
			if at += 10; at >= len(rows) {
				at = 0
			}
			c.Seek(rows[at])
		}
	})
}

func BenchmarkRank(b *testing.B) {
	forPermutations(b, func(b *testing.B, rows []Key, table *Table) {
		next := probes(rows)
		for b.Loop() {
			k := next()
			table.Rank(Key{k[0], k[1]})
		}
	})
}

func BenchmarkMerge(b *testing.B) {
	rows := permutations()[0].rows
	run := func(name string, defaultEvery, twiceEvery int, graphs []batch.ID) {
		var triples, quads []Key
		for i, k := range rows {
			if i%defaultEvery == 1 {
				triples = append(triples, k)
				continue
			}
			quads = append(quads, Key{k[0], k[1], k[2], 1 + k[1]%8})
			if i%twiceEvery == 1 {
				quads = append(quads, Key{k[0], k[1], k[2], 9})
			}
		}
		var defaultGraph View
		if triples != nil {
			defaultGraph = tableOf(b, triples, TripleWidth)
		}
		view := Merge(defaultGraph, tableOf(b, quads, QuadWidth), graphs)
		b.Run(name, func(b *testing.B) { b.ReportAllocs(); benchmarkScan(b, view, len(rows)) })
	}
	const never = 1
	run("quads", never, never, nil)
	run("repeats", never, 10, nil)
	run("some graphs", never, never, []batch.ID{1, 2, 5, 7})
	run("few triples", 1000, never, nil)
	run("interleaved", 3, never, nil)
}
