package plan_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/testkit"
)

// TestLargeAnswers holds every way of running a query to an answer worked out by plain loops.
func TestLargeAnswers(t *testing.T) {
	n := testNetwork()
	for i, test := range []struct {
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
		{"links to ancestors", `SELECT ?a ?b { ?a :score 7 ; :link ?b FILTER EXISTS { ?a :parent+ ?b } }`, false, func(emit func(...any)) {
			for a, score := range n.score {
				for b := a; b > 0 && score == 7; b = n.parent[b] {
					if n.links(a, n.parent[b]) {
						emit(name(a), name(n.parent[b]))
					}
				}
			}
		}},
		{"count of an optional chain", `SELECT ?a (COUNT(?c) AS ?n) { ?a :score ?s OPTIONAL { ?a :link ?b . ?c :link ?b } } GROUP BY ?a`, false, func(emit func(...any)) {
			for a, score := range n.score {
				count := 0
				for _, b := range n.out[a] {
					count += len(n.in[b])
				}
				if score > 0 {
					emit(name(a), count)
				}
			}
		}},
		{"aggregates of different branches", `SELECT ?a (COUNT(DISTINCT ?b) AS ?out) (COUNT(DISTINCT ?c) AS ?in) (COUNT(*) AS ?n)
			{ ?a :score ?s OPTIONAL { ?a :link ?b } OPTIONAL { ?c :link ?a } } GROUP BY ?a`, false, func(emit func(...any)) {
			for a, score := range n.score {
				if out, in := len(n.out[a]), len(n.in[a]); score > 0 {
					emit(name(a), out, in, max(out, 1)*max(in, 1))
				}
			}
		}},
		{"values of each property", `SELECT ?p (COUNT(DISTINCT ?o) AS ?n) { ?s ?p ?o FILTER(?p != :score) } GROUP BY ?p`, false, func(emit func(...any)) {
			linked, parents := map[int]bool{}, map[int]bool{}
			n.eachLink(func(_, b int) { linked[b] = true })
			for _, parent := range n.parent[1:] {
				parents[parent] = true
			}
			emit("link", len(linked))
			emit("parent", len(parents))
		}},
		{"band", `SELECT ?a ?b { ?a :score ?s ; :parent :n0 . ?b :score ?t FILTER(?s < ?t && ?t - 2 <= ?s + 1e0) }`, false, func(emit func(...any)) {
			for a, s := range n.score {
				for b := 0; b < nodes && a > 0 && s > 0 && n.parent[a] == 0; b++ {
					if t := n.score[b]; s < t && t <= s+3 {
						emit(name(a), name(b))
					}
				}
			}
		}},
		{"count of pairs", `SELECT (COUNT(*) AS ?n) { ?a :link ?b . ?c :link ?b FILTER(?a != ?c) }`, false, func(emit func(...any)) {
			total := 0
			for _, sources := range n.in {
				total += len(sources) * (len(sources) - 1)
			}
			emit(total)
		}},
		{"ordered pairs", `SELECT ?a ?c { ?a :parent ?b . ?c :parent ?b FILTER(STR(?a) <= STR(?c)) }`, false, func(emit func(...any)) {
			children := map[int][]int{}
			for a := 1; a < nodes; a++ {
				children[n.parent[a]] = append(children[n.parent[a]], a)
			}
			for a := 1; a < nodes; a++ {
				for _, c := range children[n.parent[a]] {
					if name(a) <= name(c) {
						emit(name(a), name(c))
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
			if testing.Short() && i%4 != 0 {
				t.Skip("slow")
			}
			var want []string
			test.want(func(values ...any) { want = append(want, row(values...)) })
			if len(want) == 0 || want[0] == "0" {
				t.Fatal("the data gives this query no answer to check")
			}
			for _, opts := range withClusters(t) {
				if opts.Tuning.Join == exec.ForceHash && strings.Contains(test.query, ":link+") {
					continue // By itself that path links nearly every pair of nodes.
				}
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

func TestPathBetweenKnownEndsIsSearchedFromBoth(t *testing.T) {
	const query = `SELECT ?a ?b { ?a :score 7 ; :parent ?b FILTER EXISTS { ?b :link+ ?a } }`
	n := testNetwork()
	var want []string
	for a, score := range n.score {
		leadsToA := map[int]bool{}
		for queue := []int{a}; len(queue) > 0 && score == 7; queue = queue[1:] {
			for _, from := range n.in[queue[0]] {
				if !leadsToA[from] {
					leadsToA[from], queue = true, append(queue, from)
				}
			}
		}
		if b := n.parent[a]; a > 0 && leadsToA[b] {
			want = append(want, row(name(a), name(b)))
		}
	}
	got, explained := answerAndPlan(t, n.snapshot, query, plan.Options{})
	slices.Sort(got)
	if slices.Sort(want); len(want) == 0 || !slices.Equal(got, want) || !strings.Contains(explained, "path between") {
		t.Errorf("got %d rows, want %d\n%s", len(got), len(want), explained)
	}
}

func TestConstructMakesEachTripleOnce(t *testing.T) {
	testkit.SkipIfShort(t)
	n, links, sources := testNetwork(), 0, 0
	for _, targets := range n.out {
		links, sources = links+len(targets), sources+min(len(targets), 1)
	}
	all := withClusters(t)
	for _, test := range []struct {
		template string
		triples  int
		grouped  bool
	}{
		{`[] :from ?a ; :to ?b`, 2 * links, false},
		{`[] :from :here`, links, false},
		{`?a :has _:x . _:x :has ?a . _:y :has ?a`, 3 * links, false},
		{`[] :from ?a, ?same`, links, true},
		{`[] :link ?a ; ?p ?a`, links, true},
		{`[] :from ?a . ?a a :Source`, links + sources, true},
	} {
		query := `CONSTRUCT { ` + test.template + ` } { ?a :link ?b BIND(?a AS ?same) BIND(:link AS ?p) }`
		for _, opts := range all {
			got, explained := answerAndPlan(t, n.snapshot, query, opts)
			slices.Sort(got)
			if made := len(got); made != test.triples || len(slices.Compact(got)) != made || strings.Contains(explained, "distinct ?") != test.grouped {
				t.Errorf("%s: got %d triples, want %d different ones\n%s", test.template, made, test.triples, explained)
			}
		}
	}
}
