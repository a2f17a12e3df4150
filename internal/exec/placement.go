package exec

import (
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

const (
	// Partitions take the slots in turn, and a placement gives each slot to a node.
	slotBits = 12
	slots    = 1 << slotBits
	// slotLead is how far a node may be ahead of its even share of the slots so far. The terms of one kind are a
	// short stretch of partitions, which chance alone would deal out unevenly.
	slotLead = 2
	// A dictionary is cut into about wantedPartitions, of a size between the other two.
	wantedPartitions                        = 1024
	leastPartitionTerms, mostPartitionTerms = 1 << 10, 1 << 18
)

// Placement says which node works on each partition. It depends only on the nodes' names.
//
// A partition is a range of IDs, and a pattern's rows belong to that of their first variable. So all that is said of
// a subject is on one node, whatever the predicate. Any node can read any row: a placement only keeps caches warm.
type Placement struct {
	Names  []string
	owners [slots]int32
}

// NewPlacement gives each slot to the node that ranks highest for it, by rendezvous hashing, of those that are not ahead.
func NewPlacement(names []string) *Placement {
	p, counts := &Placement{Names: slices.Clone(names)}, make([]int, len(names))
	for slot := range slots {
		var best uint64
		for node, name := range names {
			if rank := xxh3.HashStringSeed(name, uint64(slot)); rank >= best && counts[node] < slot/len(names)+slotLead {
				p.owners[slot], best = int32(node), rank
			}
		}
		counts[p.owners[slot]]++
	}
	return p
}

// Shares returns each node's share of the partitions.
func (p *Placement) Shares() []float64 {
	shares := make([]float64, len(p.Names))
	for _, node := range p.owners {
		shares[node] += 1.0 / slots
	}
	return shares
}

func (p *Placement) owner(slot uint64) int { return int(p.owners[slot%slots]) }

// partitioning is how the IDs of a snapshot are cut into partitions.
type partitioning struct {
	// Shift is the logarithm of a partition's size.
	Shift uint8
	// Stored and Added are the IDs that are not inline and that every node knows.
	Stored, Added batch.Range
}

func newPartitioning(stored, added batch.Range, forced int) partitioning {
	size := min(max(int(stored.Hi)/wantedPartitions, leastPartitionTerms), mostPartitionTerms)
	if forced > 0 {
		size = forced
	}
	return partitioning{uint8(bits.Len(uint(size)) - 1), stored, added}
}

func (p *partitioning) size() float64 { return float64(uint64(1) << p.Shift) }

// foreign returns the IDs that mean something only on one node. Their terms travel by value.
func (p *partitioning) foreign() batch.Range { return batch.Range{Lo: p.Added.Hi, Hi: batch.False} }

func (p *partitioning) anyForeign(ids []batch.ID) bool {
	_, highest := simd.Bounds(ids)
	return highest >= p.foreign().Lo && slices.ContainsFunc(ids, p.foreign().Contains)
}

// slotOf returns the slot of a term that is not foreign. Inline values have no dense ranges, so they go by hash.
func (p *partitioning) slotOf(id batch.ID) uint64 {
	if id.IsInline() {
		return mix(0, id) >> (64 - slotBits)
	}
	return uint64(id) >> p.Shift
}
