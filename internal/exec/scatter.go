package exec

import (
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/batch"
)

const (
	// chunkBatches is how many batches are put in the order of their partitions at a time, in cache.
	chunkBatches = 16
	// heldChunks is the most chunks that a worker keeps before it packs them.
	heldChunks = 64
)

// parting says how rows are split among partitions, by the hash of their keys.
type parting struct {
	vars, keys []Var
	count      int
	// used is how many of the hash's first bits earlier partings of the same rows went by.
	used int
}

func (r *run) parting(vars, keys []Var) parting {
	return parting{vars: vars, keys: keys, count: 1 << r.fanOutBits()}
}

// finer returns the parting for the rows of one partition.
func (p parting) finer(r *run) parting {
	finer := r.parting(p.vars, p.keys)
	finer.used = p.used + bits.Len(uint(p.count-1))
	return finer
}

// placeRows sets each row's place among count, by the bits of its hash that come after those used.
func placeRows[T int32 | uint64](places []T, keys [][]batch.ID, used, count int) {
	if len(keys) == 0 {
		clear(places)
		return
	}
	var buffer [warmRows]uint64
	for from := 0; from < len(places); from += warmRows {
		for i, hash := range hashRows(buffer[:min(warmRows, len(places)-from)], keys, from) {
			// A keyTable goes by the first bits of the hash itself, which a partition's rows must not share.
			place, _ := bits.Mul64(bits.RotateLeft64(mix(hash, 1), used), uint64(count))
			places[from+i] = T(place)
		}
	}
}

// parted is rows that have been split. Those of one partition are in the order in which they came: first
// the blocks' and then the chunks'.
type parted struct {
	parting
	blocks []block
	chunks []chunk
}

// rows returns the size of a partition.
func (p *parted) rows(partition int) (rows int) {
	for _, b := range p.blocks {
		rows += int(b.starts[partition+1] - b.starts[partition])
	}
	for _, c := range p.chunks {
		rows += int(c.starts[partition+1] - c.starts[partition])
	}
	return rows
}

// cost returns about the nanoseconds that reading all partitions, and doing a little with them, takes.
func (p *parted) cost() float64 {
	return float64(rowsIn(p.blocks)+len(p.chunks)*chunkBatches*batch.Size) * BuildRowCost
}

// replay pushes a partition's rows, with buffers of the scope r.
func (p *parted) replay(r *run, partition int, next sink) error {
	b := r.newBatch()
	var buffer []byte
	read := newTable(r, p.vars)
	defer func() {
		read.free()
		free(r, buffer)
	}()
	for i := range p.blocks {
		if p.blocks[i].read(partition, read, &buffer); read.rows >= r.batchSize/2 || i == len(p.blocks)-1 {
			if err := read.eachBatch(b, 0, read.rows, next); err != nil {
				return err
			}
			read.setRows(0)
		}
	}
	for i, c := range p.chunks {
		if i%8 == 0 {
			r.pause()
		}
		if err := c.rows.eachBatch(b, int(c.starts[partition]), int(c.starts[partition+1]), next); err != nil {
			return err
		}
	}
	return nil
}

// split parts a partition's rows again, in up to most partitions, and visits each.
func (p *parted) split(r *run, partition, most int, visit func(parts *parted, partition int) error) error {
	s := newScatter(r, p.finer(r))
	defer s.close()
	s.count = min(s.count, most)
	_ = p.replay(r, partition, s.add) // it fails only by aborting
	return s.eachPartition(visit)
}

// scatter splits the rows of one goroutine. It keeps them in memory while it can, and then in a file.
type scatter struct {
	parted
	blockWriter
	filling     *table
	partitionOf []int32
	keyCols     [][]batch.ID
}

func newScatter(r *run, p parting) *scatter {
	return &scatter{parted: parted{parting: p}, blockWriter: blockWriter{run: r.part()}}
}

// add is a sink.
func (s *scatter) add(b *batch.Batch) error {
	if s.hold(b) {
		s.makeRoom()
	}
	return nil
}

func (s *scatter) makeRoom() {
	if s.crowded(1) {
		s.spill()
	} else if len(s.chunks) >= heldChunks {
		s.blocks = append(s.blocks, s.keep(s.chunks))
		s.dropChunks()
	}
}

// hold is add without the spilling. It reports whether that has made another chunk.
func (s *scatter) hold(b *batch.Batch) bool {
	if s.filling == nil {
		s.filling = newTable(s.run, s.vars)
		s.filling.reserve(chunkBatches * batch.Size / 2)
	}
	at := s.filling.rows
	s.filling.add(b)
	placeRows(resize(s.run, &s.partitionOf, s.filling.rows)[at:], columns(&s.keyCols, b, s.keys), s.used, s.count)
	if forced := s.plan.Tuning.SpillRows; s.filling.rows+s.batchSize < chunkBatches*s.batchSize && (forced == 0 || s.filling.rows < forced) {
		return false
	}
	s.seal()
	return true
}

// crowded reports whether every worker could not hold so many times as much again.
func (s *scatter) crowded(times int) bool {
	return s.outgrows(len(s.chunks)*s.plan.Tuning.SpillRows, s.memory.Used()*s.threads*times)
}

// seal makes a chunk of the rows that are in none.
func (s *scatter) seal() {
	if s.filling == nil {
		return
	}
	starts := make([]int32, s.count+2)
	countGroups(s.run, starts, s.partitionOf)
	placeByGroup(s.filling, starts, s.partitionOf)
	s.chunks, s.filling = append(s.chunks, chunk{s.filling, starts[:s.count+1]}), nil
}

// spill moves all the rows that are in memory to the file.
func (s *scatter) spill() {
	for i := len(s.blocks) - 1; i >= 0 && s.blocks[i].data != nil; i-- {
		s.evict(&s.blocks[i])
	}
	if s.seal(); len(s.chunks) > 0 {
		s.blocks = append(s.blocks, s.write(s.chunks))
		s.dropChunks()
	}
}

func (s *scatter) dropChunks() {
	for _, c := range s.chunks {
		c.rows.free()
	}
	s.chunks = nil
}

func (s *scatter) eachPartition(visit func(parts *parted, partition int) error) error {
	parts := combineParts(s.parting, s)
	for partition := range parts.count {
		if err := visit(parts, partition); err != nil {
			return err
		}
	}
	return nil
}

// combineParts returns the rows of some scatters, which may be nil. If any has spilled then all do, since
// memory is short.
func combineParts(p parting, scatters ...*scatter) *parted {
	scatters = slices.DeleteFunc(slices.Clone(scatters), func(s *scatter) bool { return s == nil })
	short := slices.ContainsFunc(scatters, func(s *scatter) bool { return s.file != nil })
	all := &parted{parting: p}
	for _, s := range scatters {
		if s.seal(); short {
			s.spill()
		}
		all.blocks, all.chunks = append(all.blocks, s.blocks...), append(all.chunks, s.chunks...)
	}
	return all
}
