package exec

import (
	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/simd"
)

// routingBits is how many of a hash's first bits are left to the partitions that a node's rows may spill to.
const routingBits = 40

// router finds the node of each row, for one goroutine.
type router struct {
	*run
	terms   *dict.Reader
	places  []int32
	rows    []int32
	lists   [][]int32
	ends    []int32
	keys    [][]batch.ID
	buffers [][]batch.ID
}

func newRouter(r *run) router {
	return router{run: r, terms: r.plan.Env.Terms.NewReader(), lists: make([][]int32, r.party.size()), ends: make([]int32, r.party.size())}
}

// split returns, for each node, its rows in ascending order. They are the caller's until the next call.
func (r *router) split(w way, keys [][]batch.ID, n int) [][]int32 {
	places, same := fit(r.run, &r.places, n), r.sameEverywhere(keys)
	if w == routing {
		r.placeByPartition(places, keys[0], same[0])
	} else {
		placeRows(places, same, routingBits, len(r.lists))
	}
	rows, ends := fit(r.run, &r.rows, n*len(r.lists)), r.ends
	for node := range ends {
		ends[node] = int32(node * n)
	}
	for row, node := range places {
		rows[ends[node]] = int32(row)
		ends[node]++
	}
	for node, end := range ends {
		r.lists[node] = rows[node*n : end]
	}
	return r.lists
}

func (r *router) placeByPartition(places []int32, ids, same []batch.ID) {
	partitions, owners := &r.party.Partitions, &r.party.nodes.owners
	known, shift := partitions.Added.Hi, partitions.Shift&63
	for row, id := range ids {
		slot := uint64(id) >> shift
		if id >= known {
			slot = partitions.slotOf(same[row] | batch.ID(simd.One(!id.IsInline()))*batch.False)
		}
		places[row] = owners[slot%slots]
	}
}

// sameEverywhere returns the columns with the hash of its key for each foreign term.
func (r *router) sameEverywhere(keys [][]batch.ID) [][]batch.ID {
	foreign := r.party.Partitions.foreign()
	r.keys, r.buffers = append(r.keys[:0], keys...), append(r.buffers, make([][]batch.ID, len(keys)-len(r.buffers))...)
	for c, col := range keys {
		if !r.party.Partitions.anyForeign(col) {
			continue
		}
		r.keys[c] = fit(r.run, &r.buffers[c], len(col))
		for row, id := range col {
			if r.keys[c][row] = id; foreign.Contains(id) {
				r.keys[c][row] = batch.ID(xxh3.Hash(r.terms.Key(id)))
			}
		}
	}
	return r.keys
}
