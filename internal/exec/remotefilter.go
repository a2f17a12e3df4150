package exec

import (
	"encoding/binary"
	"math/bits"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// Where each node has built a join's table of its own keys, it sends its runtime filter to the nodes that send it rows
// to probe with. They do not wait for it, since all nodes end a build at about the same time.

// remoteFilter is another node's runtime filter.
type remoteFilter struct {
	v   Var
	set keySet
}

func (r *receiver) publishFilters() error {
	for _, f := range r.op.filters {
		set, err := f.keys(r.to.caller())
		if err != nil {
			return err
		} else if set == nil {
			continue
		}
		set = set.compact(r.to.run, int(f.join.build.table.groups))
		message, words := newMessage(filterMessage, r.op.Edge), set.bloom
		if words == nil {
			words = set.exact.entries
		}
		for _, n := range []uint64{uint64(f.join.Keys[f.key]), uint64(set.lowest), uint64(set.highest), uint64(simd.One(set.bloom != nil))} {
			message = binary.AppendUvarint(message, n)
		}
		for _, word := range words {
			message = binary.LittleEndian.AppendUint64(message, word)
		}
		for node := range r.size() {
			if r.op.In != nil || node == r.Coordinator {
				r.send(node, message)
			}
		}
	}
	return nil
}

// compact returns a set of so many keys as a Bloom filter, if that is much shorter.
func (s *keySet) compact(r *run, keys int) *keySet {
	if s.bloom != nil || keys == 0 || len(s.exact.entries) < 2*bloomWords(keys) {
		return s
	}
	short := &keySet{lowest: s.lowest, highest: s.highest, bloom: zeros[uint64](r, bloomWords(keys))}
	for i, entry := range s.exact.entries {
		for members := uint32(entry); members != 0; members &= members - 1 {
			word, mask := short.bitsOf(s.exact.base + batch.ID(32*i+bits.TrailingZeros32(members)))
			short.bloom[word] |= mask
		}
	}
	return short
}

func (c *channel) addFilter(in reader) {
	f := remoteFilter{Var(in.uvarint()), keySet{lowest: batch.ID(in.uvarint()), highest: batch.ID(in.uvarint())}}
	isBloom := in.uvarint() != 0
	words := make([]uint64, len(in)/8)
	for i := range words {
		words[i] = binary.LittleEndian.Uint64(in.bytes(8))
	}
	if isBloom {
		f.set.bloom = words
	} else {
		f.set.exact = rankMap{f.set.lowest, f.set.highest, words}
	}
	c.filters = append(c.filters, f)
}

func (s *sender) learnFilters() {
	s.party.mu.Lock()
	defer s.party.mu.Unlock()
	for node := range s.filters {
		s.filters[node] = s.party.edges[s.op.Edge].channels[node].filters
	}
}

// sift drops those of some rows that the other node has no match for. That node knows a foreign term by another ID, so
// rows that have one among them are all kept.
func (s *sender) sift(f *remoteFilter, b *batch.Batch, rows []int32) []int32 {
	ids := fit(s.run, &s.ids, len(rows))
	if gather(ids, column(b, f.v), rows); s.party.Partitions.anyForeign(ids) {
		return rows
	}
	passed := f.set.keep(ids, fit(s.run, &s.passed, len(rows)))
	s.actual.addFiltered(len(rows) - len(passed))
	gather(rows, rows, passed)
	return rows[:len(passed)]
}
