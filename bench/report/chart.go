package report

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/bench/measure"
	"github.com/weft/weft/bench/workload"
)

// The chart's layout, in pixels.
const (
	chartWidth, chartTop = 760, 64
	plotLeft, plotRight  = 160, 730
	lineHeight           = 19
)

// colours stay apart for readers who are colour-blind.
var colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"}

// chartLine has a family's geometric mean on each endpoint, as the logarithm of milliseconds.
type chartLine struct {
	label string
	means []float64
}

// Chart draws each family's geometric mean on each endpoint, in SVG. So that the dots of a line can be compared,
// it takes only the queries on which every peer has a ratio.
func Chart(results []measure.Result) string {
	p := newPage(results)
	lines, low, high := p.chartLines(), 0.0, 1.0
	for _, line := range lines {
		low, high = min(low, math.Floor(slices.Min(line.means))), max(high, math.Ceil(slices.Max(line.means)))
	}
	x := func(v float64) float64 { return plotLeft + (v-low)/(high-low)*(plotRight-plotLeft) }
	bottom := chartTop + len(lines)*lineHeight
	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	dot := func(x float64, y, endpoint int) {
		draw(`<circle cx="%.1f" cy="%d" r="5" fill="%s"/>`, x, y, colours[endpoint%len(colours)])
	}
	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12">`, chartWidth, bottom+28)
	draw(`<rect width="100%%" height="100%%" fill="white"/>`)
	draw(`<text x="%d" y="20" font-weight="bold">Milliseconds a query, geometric mean (left is faster)</text>`, plotLeft)
	for i, e := range p.endpoints {
		dot(float64(plotLeft+5+110*i), 38, i)
		draw(`<text x="%d" y="42">%s</text>`, plotLeft+15+110*i, html.EscapeString(e))
	}
	for decade := low; decade <= high; decade++ {
		draw(`<path d="M%.1f %dV%d" stroke="#ddd"/>`, x(decade), chartTop-lineHeight/2, bottom)
		draw(`<text x="%.1f" y="%d" text-anchor="middle">%s</text>`, x(decade), bottom+16, strconv.FormatFloat(math.Pow10(int(decade)), 'f', -1, 64))
	}
	for n, line := range lines {
		y := chartTop + n*lineHeight
		draw(`<text x="%d" y="%d" text-anchor="end">%s</text>`, plotLeft-12, y+4, line.label)
		draw(`<path d="M%.1f %dH%.1f" stroke="#999"/>`, x(slices.Min(line.means)), y, x(slices.Max(line.means)))
		for i, mean := range line.means {
			dot(x(mean), y, i)
		}
	}
	return svg.String() + "</svg>\n"
}

func (p *page) chartLines() (lines []chartLine) {
	complete := slices.DeleteFunc(slices.Clone(p.results), func(r measure.Result) bool {
		return slices.ContainsFunc(p.endpoints, func(e string) bool { _, ok := ratio(r, p.endpoints[0], e); return !ok })
	})
	add := func(title string, results []measure.Result) {
		line := chartLine{label: fmt.Sprintf("%s (%d)", title, len(results))}
		for _, e := range p.endpoints {
			mean, _ := geometricMean(results, func(r measure.Result) (float64, bool) { return seconds(r, e) })
			line.means = append(line.means, math.Log10(1000*mean))
		}
		if len(results) > 0 {
			lines = append(lines, line)
		}
	}
	add("all", complete)
	for _, family := range workload.Families {
		add(family, ofFamilies(complete, family))
	}
	return lines
}
