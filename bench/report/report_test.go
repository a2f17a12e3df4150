package report

import (
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/bench/measure"
)

func took(ms time.Duration) measure.Outcome {
	return measure.Outcome{Rows: 5, Times: []time.Duration{time.Hour, ms * time.Millisecond, 0}}
}

func result(query, family string, outcomes ...measure.Outcome) measure.Result {
	for i := range outcomes {
		outcomes[i].Endpoint = []string{"us", "them", "others"}[i]
	}
	return measure.Result{Workload: "w", Query: query, Family: family, Outcomes: outcomes}
}

func TestSideBySide(t *testing.T) {
	wrong := took(1000)
	wrong.Difference = "4 rows against 5"
	got := Markdown([]measure.Result{
		result("a", "star", took(1), took(2)),
		result("b", "star", took(4), took(32)),
		result("c", "path", took(16), took(8)),
		result("d", "path", took(1), wrong),
		result("e", "export", took(16), measure.Outcome{Failure: "<b>|\x1b"}),
		result("f", "export", measure.Outcome{Failure: "refused"}, took(8)),
	})
	const want = `| Query | Family | Rows | us ms | them ms | them / us |
|---|---|--:|--:|--:|--:|
| w/a | star | 5 | 1.00 | 2.00 | 2.00 |
| w/b | star | 5 | 4.00 | 32.0 | 8.00 |
| w/c | path | 5 | 16.0 | 8.00 | 0.500 |
| w/d | path | 5 | 1.00 | 1000 (differs) | - |
| w/e | export | 5 | 16.0 | failed | - |
| w/f | export | 5 | failed | 8.00 | - |

| Geometric mean | Queries | us ms | them ms | them / us |
|---|--:|--:|--:|--:|
| star | 2 | 2.00 | 8.00 | 4.00 |
| path | 2 | 4.00 | 8.00 (1 of 2) | 0.500 (1 of 2) |
| export | 2 | 16.0 (1 of 2) | 8.00 (1 of 2) | - |
| core (lookup to grouping) | 2 | 2.00 | 8.00 | 4.00 |
| all | 6 | 4.00 (5 of 6) | 8.00 (4 of 6) | 2.00 (3 of 6) |

Failures and disagreements, which have no ratio:

- w/d: them differs: 4 rows against 5
- w/e: them failed: \<b\>\| 
- w/f: us failed: refused
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestOneEndpoint(t *testing.T) {
	got := Markdown([]measure.Result{result("a", "path", took(2)), result("b", "path", took(200))})
	const want = `| Query | Family | Rows | us ms |
|---|---|--:|--:|
| w/a | path | 5 | 2.00 |
| w/b | path | 5 | 200 |

| Geometric mean | Queries | us ms |
|---|--:|--:|
| path | 2 | 20.0 |
| all | 2 | 20.0 |
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestTimeLimitIsALowerBound(t *testing.T) {
	late := measure.Outcome{Failure: "no answer", Exceeded: 64 * time.Millisecond}
	got := Markdown([]measure.Result{result("a", "cycle", took(1), took(4)), result("b", "cycle", took(4), late), result("c", "path", late, took(1))})
	for _, want := range []string{
		"| w/b | cycle | 5 | 4.00 | over 64.0 | over 16.0 |\n",
		"| w/c | path | 5 | over 64.0 | 1.00 | - |\n",
		"| cycle | 2 | 2.00 | over 16.0 | over 8.00 |\n",
		"no ratio:\n\n- w/c: us failed: no answer\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}
