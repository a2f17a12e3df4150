package peer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/bench/workload"
)

// Loops answers a few queries of social-wide as a programmer would without a database: with plain loops on one
// core, over sorted arrays of dense numbers. The time that it reports is that of the loops alone.
type Loops struct {
	Config
	File string // of the social data, in N-Triples
}

// arrays has each predicate's subjects and objects, sorted. A resource is a number below size.
type arrays struct {
	pairs map[string][][2]int32
	size  int
}

// loops return a header and rows of numbers.
var loops = map[string]func(arrays) []string{
	"authors-who-are-fans":         authorsWhoAreFans,
	"likes-from-the-same-city":     likesFromTheSameCity,
	"likes-from-strangers":         likesFromStrangers,
	"length-histogram":             lengthHistogram,
	"pairs-of-fan-and-author":      pairsOfFanAndAuthor,
	"more-followers-than-followed": moreFollowersThanFollowed,
}

// LoopNames lists the queries that have loops.
func LoopNames() []string { return slices.Sorted(maps.Keys(loops)) }

// Load implements Peer.
func (Loops) Load(context.Context, string) (LoadStats, error) {
	return LoadStats{}, errors.New("the loops keep no database")
}

// Serve implements Peer.
func (l Loops) Serve(ctx context.Context, ready func(url string)) error {
	t, err := readTables(ctx, l.File)
	if err != nil {
		return err
	}
	for _, pairs := range t.rows {
		for i, pair := range pairs {
			pairs[i] = [2]int32{^pair[0], max(pair[1], ^pair[1])}
		}
		slices.SortFunc(pairs, func(a, b [2]int32) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	}
	data := arrays{t.rows, len(t.serials)}
	queries, err := workload.ByName("social-wide")
	if err != nil {
		return err
	}
	return l.serve(ctx, nil, func(_ context.Context, query string) ([]string, time.Duration, error) {
		at := slices.IndexFunc(queries, func(q workload.Query) bool { return q.Text == query && loops[q.Name] != nil })
		if at < 0 {
			return nil, 0, errUnknownQuery
		}
		start := time.Now()
		lines := loops[queries[at].Name](data)
		return lines, time.Since(start), nil
	}, ready)
}

// objectOf indexes a predicate that has one object for a subject.
func (a arrays) objectOf(predicate string) []int32 {
	objects := make([]int32, a.size)
	for _, p := range a.pairs[predicate] {
		objects[p[0]] = p[1]
	}
	return objects
}

// degrees counts how often each resource is the subject (0) or the object (1) of a predicate.
func (a arrays) degrees(predicate string, side int) []int32 {
	counts := make([]int32, a.size)
	for _, p := range a.pairs[predicate] {
		counts[p[side]]++
	}
	return counts
}

func total(name string, n int) []string { return []string{name, fmt.Sprint(n)} }

func authorsWhoAreFans(a arrays) []string {
	written, n := a.degrees("creator", 1), 0
	for _, like := range a.pairs["likedBy"] {
		n += int(written[like[1]])
	}
	return total("pairs", n)
}

func likesFromTheSameCity(a arrays) []string {
	author, city, n := a.objectOf("creator"), a.objectOf("livesIn"), 0
	for _, like := range a.pairs["likedBy"] {
		if city[author[like[0]]] == city[like[1]] {
			n++
		}
	}
	return total("likes", n)
}

func likesFromStrangers(a arrays) []string {
	author, follows, n := a.objectOf("creator"), a.pairs["follows"], 0
	first := make([]int32, a.size)
	for i, link := range slices.Backward(follows) {
		first[link[0]] = int32(i)
	}
	for _, like := range a.pairs["likedBy"] {
		wanted, i := [2]int32{like[1], author[like[0]]}, int(first[like[1]])
		for i < len(follows) && follows[i][0] == wanted[0] && follows[i][1] < wanted[1] {
			i++
		}
		if i == len(follows) || follows[i] != wanted {
			n++
		}
	}
	return total("likes", n)
}

func lengthHistogram(a arrays) []string {
	var counts []int
	for _, p := range a.pairs["length"] {
		for int(p[1]/10) >= len(counts) {
			counts = append(counts, 0)
		}
		counts[p[1]/10]++
	}
	lines := []string{"bucket,messages"}
	for bucket, n := range counts {
		if n > 0 {
			lines = append(lines, fmt.Sprintf("%d,%d", bucket, n))
		}
	}
	return lines
}

func pairsOfFanAndAuthor(a arrays) []string {
	author, seen := a.objectOf("creator"), make(map[[2]int32]struct{}, len(a.pairs["likedBy"]))
	for _, like := range a.pairs["likedBy"] {
		seen[[2]int32{like[1], author[like[0]]}] = struct{}{}
	}
	return total("pairs", len(seen))
}

func moreFollowersThanFollowed(a arrays) []string {
	followers, n := a.degrees("follows", 1), 0
	for person, followed := range a.degrees("follows", 0) {
		if followed > 0 && followers[person] > 2*followed {
			n++
		}
	}
	return total("people", n)
}
