package plan_test

import (
	"cmp"
	"slices"
	"testing"
)

// TestLargeAnswers holds every way of running a query to an answer worked out by plain loops.
func TestLargeAnswers(t *testing.T) {
	n := testNetwork()
	for _, test := range []struct {
		name, query string
		ordered     bool
		want        func(emit func(...any))
	}{
		{"join", `SELECT ?a ?c { ?a :score 7 ; :link ?b . ?c :link ?b }`, false, func(emit func(...any)) {
			n.eachLink(func(a, b int) {
				for _, c := range n.in[b] {
					if n.score[a] == 7 {
						emit(name(a), name(c))
					}
				}
			})
		}},
		{"count along a chain", `SELECT (COUNT(*) AS ?n) { ?a :link ?b . ?b :link ?c . ?c :link ?d . ?d :link ?e }`, false, func(emit func(...any)) {
			walks := slices.Repeat([]int{1}, nodes)
			for range 4 {
				longer := make([]int, nodes)
				n.eachLink(func(from, to int) { longer[to] += walks[from] })
				walks = longer
			}
			total := 0
			for _, count := range walks {
				total += count
			}
			emit(total)
		}},
		{"triangles", `SELECT ?a ?b ?c { ?a :link ?b . ?b :link ?c . ?a :link ?c }`, false, func(emit func(...any)) {
			n.eachLink(func(a, b int) {
				for _, c := range n.out[b] {
					if n.links(a, c) {
						emit(name(a), name(b), name(c))
					}
				}
			})
		}},
		{"cliques", `SELECT (COUNT(*) AS ?n) { ?a :link ?b, ?c, ?d . ?b :link ?c, ?d . ?c :link ?d }`, false, func(emit func(...any)) {
			total := 0
			n.eachLink(func(a, b int) {
				common := slices.DeleteFunc(slices.Clone(n.out[b]), func(c int) bool { return !n.links(a, c) })
				for _, c := range common {
					for _, d := range common {
						if n.links(c, d) {
							total++
						}
					}
				}
			})
			emit(total)
		}},
		{"optional with a condition", `SELECT ?a ?c { ?a :score 9 ; :link ?b OPTIONAL { ?c :link ?b ; :score ?s FILTER(?s > 50) } }`, false, func(emit func(...any)) {
			n.eachLink(func(a, b int) {
				matched := false
				for _, c := range n.in[b] {
					if n.score[a] == 9 && n.score[c] > 50 {
						emit(name(a), name(c))
						matched = true
					}
				}
				if n.score[a] == 9 && !matched {
					emit(name(a), "")
				}
			})
		}},
		{"not exists on two keys", `SELECT ?a ?b { ?a :link ?b FILTER NOT EXISTS { ?b :link ?a } }`, false, func(emit func(...any)) {
			n.eachLink(func(a, b int) {
				if !n.links(b, a) {
					emit(name(a), name(b))
				}
			})
		}},
		{"grouping", `SELECT ?b (SUM(?s) AS ?sum) (COUNT(DISTINCT ?s) AS ?kinds) { ?a :link ?b ; :score ?s } GROUP BY ?b`, false, func(emit func(...any)) {
			for b, sources := range n.in {
				sum, kinds := 0, map[int]bool{}
				for _, a := range sources {
					if sum += n.score[a]; n.score[a] > 0 {
						kinds[n.score[a]] = true
					}
				}
				if sum > 0 {
					emit(name(b), sum, len(kinds))
				}
			}
		}},
		{"many groups", `SELECT ?a ?c (COUNT(*) AS ?n) { ?a :link ?b . ?c :link ?b ; :score ?s FILTER(?s < 20) } GROUP BY ?a ?c`, false, func(emit func(...any)) {
			shared := map[[2]int]int{}
			n.eachLink(func(a, b int) {
				for _, c := range n.in[b] {
					if n.score[c] > 0 && n.score[c] < 20 {
						shared[[2]int{a, c}]++
					}
				}
			})
			for pair, count := range shared {
				emit(name(pair[0]), name(pair[1]), count)
			}
		}},
		{"ancestors", `SELECT ?a ?b { ?a :parent+ ?b }`, false, func(emit func(...any)) {
			for a := range nodes {
				for b := a; b > 0; b = n.parent[b] {
					emit(name(a), name(n.parent[b]))
				}
			}
		}},
		{"reachable", `SELECT ?b { :n500 :link* ?b }`, false, func(emit func(...any)) {
			seen := map[int]bool{500: true}
			for queue := []int{500}; len(queue) > 0; queue = queue[1:] {
				emit(name(queue[0]))
				for _, next := range n.out[queue[0]] {
					if !seen[next] {
						seen[next], queue = true, append(queue, next)
					}
				}
			}
		}},
		{"reachable from any", `SELECT DISTINCT ?b { ?a :score 7 ; :link+ ?b }`, false, func(emit func(...any)) {
			seen, queue := map[int]bool{}, []int{}
			for a, score := range n.score {
				if score == 7 {
					queue = append(queue, a)
				}
			}
			for ; len(queue) > 0; queue = queue[1:] {
				for _, next := range n.out[queue[0]] {
					if !seen[next] {
						emit(name(next))
						seen[next], queue = true, append(queue, next)
					}
				}
			}
		}},
		{"top rows", `SELECT ?s ?a ?b { ?a :score ?s ; :link ?b } ORDER BY DESC(?s) ?a DESC(?b) OFFSET 5 LIMIT 300`, true, func(emit func(...any)) {
			var links [][2]int
			n.eachLink(func(a, b int) { links = append(links, [2]int{a, b}) })
			slices.SortFunc(links, func(x, y [2]int) int {
				return cmp.Or(n.score[y[0]]-n.score[x[0]], cmp.Compare(name(x[0]), name(y[0])), cmp.Compare(name(y[1]), name(x[1])))
			})
			for _, link := range links[5:305] {
				emit(n.score[link[0]], name(link[0]), name(link[1]))
			}
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var want []string
			test.want(func(values ...any) { want = append(want, row(values...)) })
			if len(want) == 0 || want[0] == "0" {
				t.Fatal("the data gives this query no answer to check")
			}
			for _, opts := range withClusters(t) {
				got := answer(t, n.snapshot, test.query, opts)
				if !test.ordered {
					slices.Sort(got)
					slices.Sort(want)
				}
				if !slices.Equal(got, want) {
					t.Errorf("%+v: got %d rows %v..., want %d rows %v...\n%s", opts.Tuning, len(got), got[:min(3, len(got))],
						len(want), want[:min(3, len(want))], build(t, n.snapshot, test.query, opts).Explain())
				}
			}
		})
	}
}
