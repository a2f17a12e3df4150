package report

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/weft/weft/bench/measure"
)

func threeEndpoints() []measure.Result {
	wrong := took(1)
	wrong.Difference = "4 rows against 5"
	return []measure.Result{
		result("alone", "star", took(1), wrong, wrong),
		result("won", "star", took(1), took(100), took(10)),
		result("won-of-the-right", "path", took(2), wrong, took(4)),
		result("lost", "path", took(10), took(1), took(100)),
		result("failed", "path", measure.Outcome{Failure: "refused"}, took(1), took(1)),
	}
}

func TestRanking(t *testing.T) {
	const want = `| Query | Family | Rows | us ms | them ms | others ms | them / us | others / us | best / us |
|---|---|--:|--:|--:|--:|--:|--:|--:|
| w/failed | path | 5 | failed | 1.00 | 1.00 | - | - | - |
| w/lost | path | 5 | 10.0 | 1.00 | 100 | 0.100 | 10.0 | 0.100 |
| w/won-of-the-right | path | 5 | 2.00 | 1.00 (differs) | 4.00 | - | 2.00 | 2.00 |

Of 5 queries, 2 are under 1, 3 under 3 and 3 under 10 times the best peer's speed; 1 have no ratio.
`
	if got := Ranking(threeEndpoints(), 3); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestGrowth(t *testing.T) {
	got := Growth([]measure.Result{result("a", "star", took(1)), result("b", "star", took(2))},
		[]measure.Result{result("a", "star", took(5)), result("b", "star", took(60)), result("new", "star", took(1))})
	if !strings.HasSuffix(got, "|\n| w/b | 5 | 5 | 2.00 | 60.0 | 30.0 |\n| w/a | 5 | 5 | 1.00 | 5.00 | 5.00 |\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestChart(t *testing.T) {
	results := threeEndpoints()
	for _, r := range results {
		r.Outcomes[2].Endpoint = "<others>"
	}
	var svg struct {
		Dots []struct {
			X float64 `xml:"cx,attr"`
		} `xml:"circle"`
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(Chart(results)), &svg); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(svg.Texts[1:], " "); got != "us them <others> 1 10 100 all (2) star (1) path (1)" {
		t.Errorf("the labels are %s", got)
	}
	if star := svg.Dots[6:9]; star[0].X != plotLeft || star[1].X != plotRight || star[2].X != (plotLeft+plotRight)/2 {
		t.Errorf("1, 100 and 10 ms are at %v", star)
	}
}
