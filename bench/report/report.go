// Package report turns measurements into Markdown. The first endpoint is the subject and the others are its
// peers. A ratio is a peer's time over the subject's, so above 1 the subject is faster. A query that failed
// on either side, or whose answers differ, is listed and has no ratio: it is never a win. But a peer
// that only ran out of time counts with its limit, and every figure that rests on that says "over".
package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/weft/weft/bench/measure"
	"github.com/weft/weft/bench/workload"
)

// Markdown returns a table of the queries, a table of geometric means, and a list of what went wrong.
func Markdown(results []measure.Result) string {
	p := newPage(results)
	if len(p.endpoints) == 0 {
		return ""
	}
	p.queries()
	p.WriteByte('\n')
	p.summary()
	if problems := Problems(results); len(problems) > 0 {
		p.WriteString("\nFailures and disagreements, which have no ratio:\n\n")
		for _, problem := range problems {
			fmt.Fprintf(p, "- %s\n", escape(problem))
		}
	}
	return p.String()
}

// Problems describes each failure and disagreement.
func Problems(results []measure.Result) []string {
	var problems []string
	for _, r := range results {
		for i, o := range r.Outcomes {
			if o.Failure != "" && (i == 0 || o.Exceeded == 0) {
				problems = append(problems, fmt.Sprintf("%s/%s: %s failed: %s", r.Workload, r.Query, o.Endpoint, o.Failure))
			} else if o.Difference != "" {
				problems = append(problems, fmt.Sprintf("%s/%s: %s differs: %s", r.Workload, r.Query, o.Endpoint, o.Difference))
			}
		}
	}
	return problems
}

type page struct {
	strings.Builder
	results   []measure.Result
	endpoints []string
}

func newPage(results []measure.Result) *page {
	p := &page{results: results}
	for _, r := range results {
		for _, o := range r.Outcomes {
			if !slices.Contains(p.endpoints, o.Endpoint) {
				p.endpoints = append(p.endpoints, o.Endpoint)
			}
		}
	}
	return p
}

// header starts a table that has some columns of its own, the first of them text, then times and ratios.
func (p *page) header(text int, titles ...string) {
	for _, e := range p.endpoints {
		titles = append(titles, e+" ms")
	}
	for _, peer := range p.endpoints[1:] {
		titles = append(titles, peer+" / "+p.endpoints[0])
	}
	if p.hasBest() {
		titles = append(titles, "best / "+p.endpoints[0])
	}
	p.titles(text, titles...)
}

// hasBest says whether there are peers to pick the best of.
func (p *page) hasBest() bool { return len(p.endpoints) > 2 }

func (p *page) titles(text int, titles ...string) {
	p.row(titles)
	p.WriteString(strings.Repeat("|---", text) + strings.Repeat("|--:", len(titles)-text) + "|\n")
}

func (p *page) row(cells []string) {
	for _, cell := range cells {
		fmt.Fprintf(p, "| %s ", escape(cell))
	}
	p.WriteString("|\n")
}

func (p *page) queries() {
	p.header(2, "Query", "Family", "Rows")
	for _, r := range p.results {
		cells := []string{r.Workload + "/" + r.Query, r.Family, rows(r)}
		for _, e := range p.endpoints {
			cells = append(cells, timeCell(outcome(r, e)))
		}
		for _, peer := range p.endpoints[1:] {
			cells = append(cells, p.ratioCell(r, peer))
		}
		if p.hasBest() {
			peer, _, _ := p.best(r)
			cells = append(cells, p.ratioCell(r, peer))
		}
		p.row(cells)
	}
}

func (p *page) ratioCell(r measure.Result, peer string) string {
	if v, ok := ratio(r, p.endpoints[0], peer); ok {
		return atLeast(peer, r) + figure(v)
	}
	return "-"
}

func rows(r measure.Result) string {
	for _, o := range r.Outcomes {
		if o.Failure == "" {
			return strconv.Itoa(o.Rows)
		}
	}
	return "-"
}

func timeCell(o measure.Outcome) string {
	if o.Exceeded > 0 {
		return "over " + figure(o.Exceeded.Seconds()*1000)
	}
	if o.Failure == notRun {
		return "-"
	}
	if len(o.Times) == 0 {
		return "failed"
	}
	cell := figure(o.Median().Seconds() * 1000)
	if o.Difference != "" {
		cell += " (differs)"
	}
	return cell
}

func (p *page) summary() {
	p.header(1, "Geometric mean", "Queries")
	for _, family := range workload.Families {
		p.means(family, family)
	}
	p.means("core (lookup to grouping)", workload.CoreFamilies...)
	p.means("all", workload.Families...)
}

// means writes the row for some families. A mean that leaves queries out says so.
func (p *page) means(title string, families ...string) {
	results := ofFamilies(p.results, families...)
	if len(results) == 0 {
		return
	}
	cells := []string{title, strconv.Itoa(len(results))}
	add := func(mark string, scale float64, value func(measure.Result) (float64, bool)) {
		switch mean, count := geometricMean(results, value); count {
		case 0:
			cells = append(cells, "-")
		case len(results):
			cells = append(cells, mark+figure(scale*mean))
		default:
			cells = append(cells, fmt.Sprintf("%s (%d of %d)", mark+figure(scale*mean), count, len(results)))
		}
	}
	for _, e := range p.endpoints {
		add(atLeast(e, results...), 1000, func(r measure.Result) (float64, bool) { return seconds(r, e) })
	}
	for _, peer := range p.endpoints[1:] {
		add(atLeast(peer, results...), 1, func(r measure.Result) (float64, bool) { return ratio(r, p.endpoints[0], peer) })
	}
	if p.hasBest() {
		mark := ""
		for _, r := range results {
			if peer, _, ok := p.best(r); ok {
				mark = cmp.Or(mark, atLeast(peer, r))
			}
		}
		add(mark, 1, func(r measure.Result) (float64, bool) { _, v, ok := p.best(r); return v, ok })
	}
	p.row(cells)
}

// figure shows at least three significant digits, and no exponent.
func figure(v float64) string {
	return strconv.FormatFloat(v, 'f', min(max(2-int(math.Floor(math.Log10(v))), 0), 6), 64)
}

// escape keeps an endpoint's words from being taken for Markdown or for terminal controls.
func escape(s string) string {
	var out strings.Builder
	for _, r := range s {
		if strings.ContainsRune("\\`*_[]<>|&", r) {
			out.WriteByte('\\')
		} else if !unicode.IsPrint(r) {
			r = ' '
		}
		out.WriteRune(r)
	}
	return out.String()
}
