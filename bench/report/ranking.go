package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/bench/measure"
)

// Ranking returns a table of the queries on which the subject is weakest beside the best peer, and counts those
// that it loses. What it failed on comes first, and what no peer answered alike comes last.
func Ranking(results []measure.Result, most int) string {
	p := newPage(slices.Clone(results))
	if len(p.endpoints) == 0 {
		return ""
	}
	standing := func(r measure.Result) float64 {
		if outcome(r, p.endpoints[0]).Failure != "" {
			return 0
		}
		if _, v, ok := p.best(r); ok {
			return v
		}
		return math.Inf(1)
	}
	slices.SortStableFunc(p.results, func(a, b measure.Result) int { return cmp.Compare(standing(a), standing(b)) })
	under := func(bound float64) int {
		n, _ := slices.BinarySearchFunc(p.results, bound, func(r measure.Result, bound float64) int { return cmp.Compare(standing(r), bound) })
		return n
	}
	counts := fmt.Sprintf("\nOf %d queries, %d are under 1, %d under 3 and %d under 10 times the best peer's speed; %d have no ratio.\n",
		len(results), under(1), under(3), under(10), len(results)-under(math.Inf(1)))
	p.results = p.results[:min(most, len(results))]
	p.queries()
	return p.String() + counts
}

// Growth returns a table of the subject's times on less and on more data, the steepest first.
func Growth(smaller, larger []measure.Result) string {
	type step struct {
		before, after measure.Result
		factor        float64
	}
	p := newPage(larger)
	var steps []step
	for _, after := range larger {
		i := slices.IndexFunc(smaller, func(r measure.Result) bool { return r.Workload == after.Workload && r.Query == after.Query })
		if i < 0 {
			continue
		}
		from, ok := seconds(smaller[i], p.endpoints[0])
		if to, alsoOK := seconds(after, p.endpoints[0]); ok && alsoOK {
			steps = append(steps, step{smaller[i], after, to / from})
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(b.factor, a.factor) })
	p.titles(1, "Query", "Rows before", "after", "ms before", "after", "Growth")
	for _, s := range steps {
		subject := p.endpoints[0]
		p.row([]string{
			s.after.Workload + "/" + s.after.Query, rows(s.before), rows(s.after),
			timeCell(outcome(s.before, subject)), timeCell(outcome(s.after, subject)), atLeast(subject, s.after) + figure(s.factor),
		})
	}
	return p.String()
}
