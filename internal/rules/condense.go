package rules

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/parallel"
)

// numbering gives some terms the numbers from 0, in their order.
type numbering struct {
	ids    []batch.ID
	direct []int32 // by distance from the first, the number plus 1; nil if they are too far apart
}

func newNumbering(threads int, cols ...[]batch.ID) *numbering {
	var pieces []index.Rows
	for _, col := range cols {
		pieces = append(pieces, index.Rows{Cols: [4][]batch.ID{col}, N: len(col)})
	}
	sorted := bulk.Sort(pieces, 1, threads)
	n := &numbering{ids: sorted.Cols[0]}
	if sorted.N == 1 {
		n.ids = sorted.Fixed[:1]
	}
	const sparsest = 16
	if sorted.N > 0 && n.ids[sorted.N-1]-n.ids[0] < batch.ID(sparsest*sorted.N) {
		n.direct = make([]int32, n.ids[sorted.N-1]-n.ids[0]+1)
		for i, id := range n.ids {
			n.direct[id-n.ids[0]] = int32(i + 1)
		}
	}
	return n
}

// of returns a term's number, or -1.
func (n *numbering) of(id batch.ID) int32 {
	if n.direct == nil {
		if at, found := slices.BinarySearch(n.ids, id); found {
			return int32(at)
		}
	} else if at := id - n.ids[0]; at < batch.ID(len(n.direct)) {
		return n.direct[at] - 1
	}
	return -1
}

func (n *numbering) all(ids []batch.ID) []int32 {
	numbers := make([]int32, len(ids))
	for i, id := range ids {
		numbers[i] = n.of(id)
	}
	return numbers
}

// condensed is a graph whose nodes are the strongly connected components of another.
type condensed struct {
	*digraph
	numbering *numbering
	component []int32  // by number
	members   *digraph // from a component to its numbers
	links     []link   // by component; nil while the edges may change
}

// link is all there is to know of a component that has one term and at most one edge, as in a tree. A search then
// misses the cache once for it, and not five times.
type link struct {
	term batch.ID // Unbound for other components
	next int32    // the component itself if it has no edge
}

func condense(edges pairs, threads int) *condensed {
	c := &condensed{numbering: newNumbering(threads, edges[0], edges[1])}
	var ends [2][]int32
	parallel.Spread(threads, len(ends), func(_, i int) { ends[i] = c.numbering.all(edges[i]) })
	from, to := ends[0], ends[1]
	var count int
	c.component, count = newDigraph(len(c.numbering.ids), from, to).components()
	numbers, kept := make([]int32, len(c.component)), 0
	for i := range numbers {
		numbers[i] = int32(i)
	}
	for i := range from {
		if from[kept], to[kept] = c.component[from[i]], c.component[to[i]]; from[kept] != to[kept] {
			kept++
		}
	}
	c.digraph, c.members = newDigraph(count, from[:kept], to[:kept]), newDigraph(count, c.component, numbers)
	if kept > 2*count {
		c.reduce()
	}
	c.links = make([]link, count)
	for node := range int32(count) {
		if members, next := c.members.next(node), c.next(node); len(members) == 1 && len(next) <= 1 {
			if c.links[node] = (link{c.numbering.ids[members[0]], node}); len(next) == 1 {
				c.links[node].next = next[0]
			}
		}
	}
	return c
}

// reduce drops the edges that longer ways make needless, which a search would otherwise look at again and again.
func (c *condensed) reduce() {
	full, s := c.digraph, &search{condensed: c, marks: make([]int32, c.nodes())}
	c.digraph = &digraph{starts: make([]int, 1, full.nodes()+1)}
	for node := range int32(full.nodes()) {
		next := full.next(node)
		slices.Sort(next)
		s.stamp++
		for _, target := range slices.Backward(next) { // Only a higher number can lead to a lower.
			if s.marks[target] != s.stamp {
				s.visit(target, false)
				c.targets = append(c.targets, target)
			}
		}
		c.starts = append(c.starts, len(c.targets))
	}
}

// search is one worker's state for finding what components lead to.
type search struct {
	*condensed
	marks []int32 // by component: the stamp of the last search that reached it
	stamp int32
	stack []int32

	sources, found []batch.ID
	out            *buffer
}

// visit marks a component and all that it leads to. With collect, it adds their terms to found.
func (s *search) visit(start int32, collect bool) {
	for collect && s.marks[start] != s.stamp && s.links[start].term != batch.Unbound {
		s.marks[start], s.found, start = s.stamp, append(s.found, s.links[start].term), s.links[start].next
	}
	if s.marks[start] == s.stamp {
		return
	}
	s.marks[start] = s.stamp
	for s.stack = append(s.stack, start); len(s.stack) > 0; {
		node := s.stack[len(s.stack)-1]
		if s.stack = s.stack[:len(s.stack)-1]; collect {
			for _, number := range s.members.next(node) {
				s.found = append(s.found, s.numbering.ids[number])
			}
		}
		for _, next := range s.next(node) {
			if s.marks[next] != s.stamp {
				s.marks[next], s.stack = s.stamp, append(s.stack, next)
			}
		}
	}
}
