package expr

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

const benchRows = 1 << 20

// benchColumns returns columns of a million rows by name.
func benchColumns(b *testing.B) (*world, map[string][]batch.ID) {
	r := rand.New(rand.NewPCG(1, 1))
	var texts, doubles []rdf.Term
	for i := range benchRows {
		texts = append(texts, rdf.String(fmt.Sprintf("Product %d of Maker%x", i, r.Uint32())))
		doubles = append(doubles, typed("double", fmt.Sprint(r.IntN(100_000), "e-2"))[0])
	}
	w, columns := newWorld(b, append(texts, doubles...)), map[string][]batch.ID{}
	for i := range benchRows {
		for name, id := range map[string]batch.ID{
			"integers": batch.Number(batch.Integer, r.Int64N(1000)),
			"decimals": batch.Number(batch.Decimal+batch.Class(1+r.IntN(2)), r.Int64N(50_000)),
			"times":    batch.Temporal(batch.DateTime, batch.UTC, r.Int64N(2e9)),
			"doubles":  w.id(doubles[i]),
			"strings":  w.id(texts[i]),
		} {
			columns[name] = append(columns[name], id)
		}
	}
	shuffled := slices.Clone(columns["strings"])
	r.Shuffle(benchRows, func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	slices.Sort(columns["strings"])
	columns["shuffled"], columns["repeats"] = shuffled, slices.Repeat(shuffled[:1024], benchRows/1024)
	return w, columns
}

// perRow times a pass over a column, in which ?a is a row and ?b the one after.
func perRow(b *testing.B, name string, column []batch.ID, start func() func(*batch.Batch)) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			use, in := start(), &batch.Batch{N: batch.Size, Cols: make([][]batch.ID, 2)}
			for at := 0; at+batch.Size < benchRows; at += batch.Size {
				in.Cols[0], in.Cols[1] = column[at:][:batch.Size], column[at+1:][:batch.Size]
				use(in)
			}
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/benchRows, "ns/row")
	})
}

func BenchmarkColumns(b *testing.B) {
	w, columns := benchColumns(b)
	rows, out, groups := make([]int32, batch.Size), make([]batch.ID, batch.Size), make([]int32, batch.Size)
	for i := range groups {
		groups[i] = rand.Int32N(100)
	}
	for _, c := range [][2]string{
		{"integers", "?a > 500"}, {"integers", "?a > 100 && ?a < 600"}, {"integers", "?a < ?b"}, {"integers", "?a * 2 + ?b > 900"},
		{"integers", "?a / ?b > 1"}, {"integers", "?a IN (1, 5, 9, 200)"}, {"decimals", "?a > 400"}, {"decimals", "?a * ?b > 400"},
		{"doubles", "?a > 500"}, {"doubles", "?a < ?b"}, {"times", `?a > "2000-01-01T00:00:00Z"^^xsd:dateTime`}, {"times", "?a < ?b"},
		{"times", "MONTH(?a) = 2"}, {"shuffled", `STRSTARTS(?a, "Product 5")`}, {"shuffled", `LANG(?a) = "en"`},
		{"shuffled", "?a < ?b"}, {"shuffled", "?a != ?b"}, {"strings", `CONTAINS(?a, "ab")`}, {"shuffled", `CONTAINS(?a, "ab")`},
		{"repeats", `CONTAINS(?a, "ab")`}, {"strings", `STRENDS(?a, "ab")`}, {"strings", `REGEX(?a, "r[a-c]+1")`},
		{"strings", `REGEX(?a, "makerab", "i")`}, {"strings", "STRLEN(?a) > 30"}, {"strings", `LCASE(?a) = "x"`},
		{"strings", `SUBSTR(?a, 9, 2) = "12"`}, {"strings", `CONCAT(?a, "x") = "x"`}, {"strings", `STRAFTER(?a, "of ") = "x"`},
		{"strings", `REPLACE(?a, "[0-9]+ ", "") = "x"`},
	} {
		perRow(b, "Select/"+c[0]+"/"+c[1], columns[c[0]], func() func(*batch.Batch) {
			e := w.evaluator(c[1])
			return func(in *batch.Batch) { e.Select(in, rows) }
		})
	}
	for _, c := range [][2]string{{"integers", "?a + ?b"}, {"decimals", "?a * 1.2"}, {"times", "YEAR(?a)"}, {"shuffled", "LANG(?a)"}} {
		perRow(b, "Eval/"+c[0]+"/"+c[1], columns[c[0]], func() func(*batch.Batch) {
			e := w.evaluator(c[1])
			return func(in *batch.Batch) { e.Eval(in, out, true) }
		})
	}
	for _, name := range []string{"integers", "decimals", "doubles"} {
		for label, op := range map[string]sparql.AggregateOp{"Sum": sparql.Sum, "Avg": sparql.Avg, "Max": sparql.Max} {
			for count, groups := range map[int][]int32{1: nil, 100: groups} {
				perRow(b, fmt.Sprint(label, "/", name, "/", count), columns[name], func() func(*batch.Batch) {
					a := NewAggregator(op, "", w.Env)
					return func(in *batch.Batch) { a.Add(groups, count, in.Cols[0], nil) }
				})
			}
		}
	}
	keys := make([]uint64, batch.Size)
	for _, name := range []string{"integers", "decimals", "doubles", "shuffled"} {
		perRow(b, "Keys/"+name, columns[name], func() func(*batch.Batch) {
			o := NewOrder(w.Env)
			return func(in *batch.Batch) { o.Keys(in.Cols[0], keys, sortRows) }
		})
	}
}

func BenchmarkSmallQuery(b *testing.B) {
	w := newWorld(b, slices.Concat(kinds...))
	for _, text := range []string{"?a > 5", `LANG(?a) = "en"`, `?a > "2000-01-01"^^xsd:date`} {
		tree := parse(text)
		b.Run("Compile/"+text, func(b *testing.B) {
			for b.Loop() {
				must(Compile(tree, w.Env)).NewEvaluator()
			}
		})
		b.Run("Ranges/"+text, func(b *testing.B) {
			for b.Loop() {
				Ranges(tree, 0, w.Env)
			}
		})
	}
}
