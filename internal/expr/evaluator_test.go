package expr

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/expr/xregexp"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
	"github.com/weft/weft/rdf"
)

func TestExpressions(t *testing.T) {
	w := newWorld(t, nil)
	for line := range strings.Lines(string(must(os.ReadFile("testdata/expressions.txt")))) {
		text, result, found := strings.Cut(strings.TrimSpace(line), " => ")
		if !found {
			continue
		}
		var out [1]batch.ID
		w.evaluator(text).Eval(&batch.Batch{N: 1}, out[:], false)
		if got, want := w.term(out[0]), parseTerm(result); got != want {
			t.Errorf("%s = %v, want %v", text, got, want)
		}
	}
}

func TestEvaluatorAgreesWithTerms(t *testing.T) {
	forSeeds(t, 2500, func(g *generator) error {
		text := g.anyExpression('C', 'C', 'N', 'X')
		tree, e := parse(text), g.evaluator(text)
		for range 3 {
			b, asKey := g.batch(), g.IntN(2) == 0
			out := slices.Repeat([]batch.ID{batch.True}, b.N)
			e.Eval(b, out, asKey)
			selected := e.Select(b, nil)
			for i, id := range out {
				row := g.row(b, i)
				want := g.obvious(tree, row)
				if got := g.term(id); got != want || asKey && id != g.id(want) {
					return mismatch(text, row, got, want)
				}
				_, got := slices.BinarySearch(selected, int32(i))
				if passes, _ := Truth(want); got != passes {
					return mismatch("FILTER "+text, row, got, passes)
				}
			}
		}
		return nil
	})
}

func TestRangesAgreeWithTerms(t *testing.T) {
	forSeeds(t, 3000, func(g *generator) error {
		text := g.expression('C', g.IntN(3), "?a")
		tree := parse(text)
		ranges, exact, ok := Ranges(tree, 0, g.Env)
		for i, r := range ranges {
			if r.Lo >= r.Hi || i > 0 && ranges[i-1].Hi >= r.Lo {
				return fmt.Errorf("%s: ranges out of order: %x", text, ranges)
			}
		}
		for _, term := range slices.Concat(kinds...) {
			id := g.id(term)
			if !ok || term.IsZero() || id.IsLocal() {
				continue
			}
			inside := slices.ContainsFunc(ranges, func(r batch.Range) bool { return r.Contains(id) })
			if passes, _ := Truth(g.obvious(tree, []rdf.Term{term})); passes && !inside || exact && inside && !passes {
				return mismatch(text, term, inside, passes)
			}
		}
		return nil
	})
}

func TestRangesAreExactForCommonConditions(t *testing.T) {
	w := newWorld(t, each(`"a","b"@en,"c"@fr,<a:b>,"P1D"^^xsd:duration,"x"^^<a:t>`, parseTerm))
	for _, text := range []string{
		"?a > 5 && ?a <= 7.5", "?a < 1e3", `?a >= "2020-01-01T00:00:00Z"^^xsd:dateTime`, `?a = "2020-01-01"^^xsd:date`,
		"YEAR(?a) = 2020", `?a IN (<a:b>, "a", 3)`, `?a < "b"`, "?a != <a:b>", "isLiteral(?a)", "isNumeric(?a)",
		`LANG(?a) = "en"`, `LANGMATCHES(LANG(?a), "*")`, "DATATYPE(?a) = xsd:int", `STRSTARTS(STR(?a), "a:")`,
		`REGEX(?a, "^a")`, `STR(?a) = "b"`,
	} {
		if ranges, exact, ok := Ranges(parse(text), 0, w.Env); !ok || !exact || len(ranges) == 0 {
			t.Errorf("%s: %d ranges, exact %v, ok %v", text, len(ranges), exact, ok)
		}
	}
	if _, _, ok := Ranges(parse("STRLEN(?a) > 1"), 0, w.Env); ok {
		t.Error("STRLEN has ranges")
	}
}

func TestMemoGrowsRestsAndResumes(t *testing.T) {
	w := newWorld(t, nil)
	e := w.evaluator(`STRENDS(STR(?a), "7")`)
	b := &batch.Batch{N: batch.Size, Cols: [][]batch.ID{make([]batch.ID, batch.Size)}}
	feed := func(batches int, number func(row int) int) *memo[truth] {
		for row := 0; row < batches*batch.Size; row += batch.Size {
			want := 0
			for i := range b.Cols[0] {
				b.Cols[0][i] = batch.Number(batch.Integer, int64(number(row+i)))
				want += int(bit(number(row+i)%10 == 7))
			}
			if got := len(e.Select(b, nil)); got != want {
				t.Fatalf("selected %d rows, want %d", got, want)
			}
		}
		return &e.root.work.truthMemo
	}
	if m := feed(20, func(row int) int { return row % 1000 }); m.resting > 0 || e.variables[0].reads > 4000 {
		t.Errorf("1000 distinct IDs were read %d times", e.variables[0].reads)
	}
	if m := feed(20, func(row int) int { return row }); len(m.entries) == maxMemoEntries {
		t.Error("the memo grew for IDs that ascend")
	}
	m := feed(150, func(row int) int { return 1<<20 - row })
	if len(m.entries) != maxMemoEntries || m.resting <= 0 {
		t.Errorf("after distinct IDs the memo has %d entries and rests for %d rows", len(m.entries), m.resting)
	}
	m.resting = 1
	if feed(3, func(row int) int { return row % 10 }); m.lookups == m.misses {
		t.Error("the memo did not resume")
	}
}

func TestVolatileRunsForEachRow(t *testing.T) {
	w := newWorld(t, nil)
	calls := 0
	w.Functions = map[string]Function{"a:next": func([]rdf.Term) (rdf.Term, error) {
		calls++
		return typed("integer", strconv.Itoa(calls))[0], nil
	}}
	b := &batch.Batch{N: 300, Cols: [][]batch.ID{slices.Repeat([]batch.ID{w.id(rdf.String("x"))}, 300)}}
	for _, text := range []string{"RAND() + 1", "UUID()", "BNODE()", "BNODE(?a)", `BNODE("x")`, "IF(BOUND(?a), <a:next>(?a) * 2, 0)"} {
		out := make([]batch.ID, b.N)
		w.evaluator(text).Eval(b, out, true)
		if slices.Sort(out); len(slices.Compact(out)) != b.N || !Volatile(parse(text)) {
			t.Errorf("%s repeats a value", text)
		}
	}
	if calls != b.N {
		t.Errorf("the function ran %d times for %d rows", calls, b.N)
	}
}

func TestBlankNodesOfOneSolution(t *testing.T) {
	w := newWorld(t, nil)
	first, second := w.apply(sparql.OpBNode), w.apply(sparql.OpBNode)
	named := func(name string, solution rdf.Term) rdf.Term {
		return w.apply(sparql.OpBNode, rdf.String(name), solution)
	}
	node := named("x", first)
	if node != named("x", first) || node == named("y", first) || node == named("x", second) || node.Value()[0] != '_' {
		t.Errorf("BNODE gave %v for %v", node, first)
	}
}

func TestUserFunctions(t *testing.T) {
	w := newWorld(t, nil)
	w.Functions = map[string]Function{
		"a:last":    func(args []rdf.Term) (rdf.Term, error) { return args[len(args)-1], nil },
		"a:fails":   func([]rdf.Term) (rdf.Term, error) { return rdf.String("x"), errors.New("no") },
		"a:invalid": func([]rdf.Term) (rdf.Term, error) { return rdf.String("\xff"), nil },
	}
	for text, want := range map[string]string{"<a:last>(1, 2) + 1": "3", "<a:fails>()": "error", "<a:invalid>()": "error"} {
		if got := w.obvious(parse(text), nil); got != parseTerm(want) {
			t.Errorf("%s = %v, want %s", text, got, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	w.Context = ctx
	if err := w.fails("<a:last>(1)", rdf.Term{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled query ended with %v", err)
	}
}

func (w *world) fails(text string, a rdf.Term) error {
	return batch.Guard(func() error {
		w.evaluator(text).Select(&batch.Batch{N: 1, Cols: [][]batch.ID{{w.id(a)}}}, nil)
		return nil
	})
}

func TestLimitsFailTheQuery(t *testing.T) {
	w := newWorld(t, nil)
	mebibyte := rdf.String(strings.Repeat("a", 1<<20))
	if err := w.fails("CONCAT(?a"+strings.Repeat(", ?a", MaxStringBytes>>20)+")", mebibyte); !errors.Is(err, ErrStringTooLong) {
		t.Errorf("a long CONCAT ended with %v", err)
	}
	if _, err := Compile(parse(`REGEX("a", "a{5000}")`), w.Env); !errors.Is(err, xregexp.ErrLimit) {
		t.Errorf("a long repeat ended with %v", err)
	}
	w.Budget = batch.NewBudget(2 << 20)
	if err := w.fails(`REPLACE(?a, "a", "aaaa")`, mebibyte); !errors.Is(err, batch.ErrMemory) {
		t.Errorf("a REPLACE over the budget ended with %v", err)
	}
}

func TestRowsDoNotAllocate(t *testing.T) {
	var terms []rdf.Term
	for i := range batch.Size {
		terms = append(terms, rdf.LangString(fmt.Sprintf("Item %d of é", i), "en"))
	}
	w := newWorld(t, terms)
	b := &batch.Batch{N: batch.Size, Cols: make([][]batch.ID, 2)}
	for i, term := range terms {
		b.Cols[0], b.Cols[1] = append(b.Cols[0], w.id(term)), append(b.Cols[1], batch.Number(batch.Integer, int64(i)))
	}
	rows := make([]int32, b.N)
	for _, text := range []string{
		`REGEX(CONCAT(UCASE(?a), STR(?b)), "M [0-9]+5 ")`, `CONTAINS(SUBSTR(?a, ?b), STRAFTER(?a, " "))`, "?b / 7 > STRLEN(?a)",
	} {
		e := w.evaluator(text)
		for range 5 {
			e.Select(b, rows)
		}
		if n := testing.AllocsPerRun(2, func() { e.Select(b, rows) }); n > 10 {
			t.Errorf("%s allocates %v times for a batch", text, n)
		}
	}
}

func TestQuotientsAreComparedRoughlyOnlyWhenFarApart(t *testing.T) {
	e := newWorld(t, nil).evaluator(`?a / ?b * 4 > 1000000`)
	b, want := &batch.Batch{N: 600, Cols: [][]batch.ID{nil, nil}}, []int32{}
	for row := range b.N {
		divisor, off := int64(row%100), int64(row%3-1)*xsd.Pow10[row%7]
		b.Cols[0] = append(b.Cols[0], batch.Number(batch.Integer, divisor*1_000_000+off))
		b.Cols[1] = append(b.Cols[1], batch.Number(batch.Integer, divisor*4))
		if divisor != 0 && off > 0 {
			want = append(want, int32(row))
		}
	}
	if got := e.Select(b, nil); !slices.Equal(got, want) || e.variables[0].reads > uint64(b.N)*9/10 {
		t.Errorf("selected %v after %d reads, want %v", got, e.variables[0].reads, want)
	}
}

func TestRepeatedFloatsKeepTheirIDs(t *testing.T) {
	w := newWorld(t, nil)
	out := writer{reader: w.Terms.NewReader()}
	for i := range 4 * batch.Size {
		tag, x := []termkey.Tag{termkey.Double, termkey.Float}[i%2], []float64{0, math.Copysign(0, -1), float64(i % 3000)}[i%3]
		want := new(value).setTyped(xsd.Value{Tag: tag, Float: x}, true).term()
		if got := out.floatID(tag, x, true); got != w.id(want) {
			t.Fatalf("%v has the ID of %v", want, w.term(got))
		}
	}
}

func TestStoredValuesFarFromAConstantAreRuledOut(t *testing.T) {
	const count = 5000
	start := time.Date(2020, 1, 1, 0, 0, 0, 1000, time.UTC)
	for datatype, textOf := range map[string]func(i int) string{
		"double":  func(i int) string { return fmt.Sprint(count + i) },
		"float":   func(i int) string { return fmt.Sprint(1<<30 + i*16) },
		"decimal": func(i int) string { return fmt.Sprintf("+%d.5", count+i) },
		"dateTime": func(i int) string {
			return start.Add(time.Duration(i)*time.Minute).Format("2006-01-02T15:04:05.000000") + []string{"", "Z"}[i%2]
		},
	} {
		terms := []rdf.Term{rdf.Literal("ill-typed", rdf.NamespaceXSD+datatype)}
		for i := range count {
			terms = append(terms, rdf.Literal(textOf(i), rdf.NamespaceXSD+datatype))
		}
		w := newWorld(t, terms)
		for _, op := range grammar['O'] {
			for _, at := range []int{2047, 2048, 2049, 2500} {
				tree := parse("?a " + op + terms[at].String())
				ranges, _, ok := Ranges(tree, 0, w.Env)
				left := 0
				for _, term := range terms {
					inside := !ok || slices.ContainsFunc(ranges, func(r batch.Range) bool { return r.Contains(w.id(term)) })
					if passes, _ := Truth(w.obvious(tree, []rdf.Term{term})); passes && !inside {
						t.Fatalf("%v %s %v is ruled out", term, op, terms[at])
					}
					left += int(bit(inside))
				}
				if op == "=" && left > count/2 {
					t.Errorf("%d terms may equal %v", left, terms[at])
				}
			}
		}
	}
}
