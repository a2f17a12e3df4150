package bulk

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/parallel"
)

const (
	// keyWeight is the cost of merging a key, apart from its length, in bytes that cost as much.
	keyWeight = 64
	// rangeKeyBytes is the most memory that merging a range takes for each key that goes in.
	rangeKeyBytes   = 32
	samplesPerRange = 32
	maxSampleBytes  = 256
)

// mergedRange is one key range of the new dictionary, which becomes one file. Its inputs are numbered as the
// chunks are, with the old dictionary last.
type mergedRange struct {
	inputs []batch.Range // the IDs of each that fall in the range
	starts []int         // where each one's ranks start
	ranks  *file         // for each key of each input, its rank in the range: 4 bytes
	count  int
	first  batch.ID
}

// ranksOf returns the ranks of one input's keys.
func (r *mergedRange) ranksOf(input int) []byte {
	return r.ranks.Bytes(4*int64(r.starts[input]), 4*int64(r.inputs[input].Hi-r.inputs[input].Lo))
}

// newID returns the ID in the new dictionary of an input's key.
func (l *Loader) newID(input int, id batch.ID) batch.ID {
	r := &l.merged[sort.Search(len(l.merged), func(i int) bool { return l.merged[i].inputs[input].Hi > id })]
	at := int64(r.starts[input]) + int64(id-r.inputs[input].Lo)
	return r.first + batch.ID(binary.LittleEndian.Uint32(r.ranks.Bytes(4*at, 4)))
}

// mergeDictionaries is the second phase.
func (l *Loader) mergeDictionaries() error {
	var inputs []*dict.Dict
	total := l.OldDict.Len()
	for _, c := range l.chunks {
		inputs, total = append(inputs, c.keys), total+c.keys.Len()
	}
	inputs = append(inputs, l.OldDict)

	l.merged = cutRanges(inputs, l.chooseSplitters(inputs, total))
	names, progress := l.outputNames(DictPart, len(l.merged)), l.startPhase("sorting terms", total)
	buffers := make([][]byte, l.Threads)
	err := parallel.Each(l.Threads, len(l.merged), func(worker, i int) error {
		return l.mergeRange(&l.merged[i], inputs, names[i], &buffers[worker], progress)
	})
	if err != nil {
		return err
	}
	for i := range l.merged {
		l.merged[i].first = batch.ID(l.terms + 1)
		l.terms += l.merged[i].count
	}
	for _, c := range l.chunks {
		l.scratch.removeLater(c.keysFile)
	}
	return l.renumberOld()
}

// chooseSplitters returns keys that cut the merge into ranges of about equal work, each small enough for a
// thread's share of memory.
func (l *Loader) chooseSplitters(inputs []*dict.Dict, total int) [][]byte {
	maxKeys := int(min(max(l.workingMemory()/int64(l.Threads)/rangeKeyBytes, groupRows), 1<<28))
	ranges := max(min(total/parallelRows, 2*l.Threads), divideUp(total, maxKeys))
	if ranges <= 1 {
		return nil
	}
	type sample struct {
		key    []byte
		weight int
	}
	var samples []sample
	step, skip, weight := max(total/(ranges*samplesPerRange), 1), 0, 0
	for _, input := range inputs {
		keys := input.Cursor()
		for ; skip < input.Len(); skip += step {
			key := keys.Key(batch.ID(skip + 1))
			samples = append(samples, sample{bytes.Clone(key[:min(len(key), maxSampleBytes)]), keyWeight + len(key)})
			weight += keyWeight + len(key)
		}
		skip -= input.Len()
	}
	slices.SortFunc(samples, func(a, b sample) int { return bytes.Compare(a.key, b.key) })

	var splitters [][]byte
	keys, sum := 0, 0
	for _, s := range samples {
		if sum*ranges >= weight || keys >= maxKeys {
			splitters, keys, sum = append(splitters, s.key), 0, 0
		}
		keys, sum = keys+step, sum+s.weight
	}
	return slices.CompactFunc(splitters, bytes.Equal)
}

func cutRanges(inputs []*dict.Dict, splitters [][]byte) []mergedRange {
	ranges := make([]mergedRange, len(splitters)+1)
	for i := range ranges {
		r := &ranges[i]
		r.starts = []int{0}
		for n, input := range inputs {
			ids := batch.Range{Lo: 1, Hi: batch.ID(input.Len() + 1)}
			if i > 0 {
				ids.Lo = ranges[i-1].inputs[n].Hi
			}
			if i < len(splitters) {
				ids.Hi = input.LowerBound(splitters[i])
			}
			r.inputs, r.starts = append(r.inputs, ids), append(r.starts, r.starts[n]+int(ids.Hi-ids.Lo))
		}
	}
	return ranges
}

// keyRun is what is left of one input in a range.
type keyRun struct {
	keys  dict.Cursor
	key   []byte
	ids   batch.Range
	live  idSet // the ranks of other keys mean nothing
	ranks []byte
}

// next notes the rank of the run's key and moves on. It reports whether there is another key.
func (r *keyRun) next(rank int) bool {
	binary.LittleEndian.PutUint32(r.ranks, uint32(rank))
	if r.ranks, r.ids.Lo = r.ranks[4:], r.ids.Lo+1; r.ids.Lo == r.ids.Hi {
		return false
	}
	r.key = r.keys.Key(r.ids.Lo)
	return true
}

func (l *Loader) mergeRange(r *mergedRange, inputs []*dict.Dict, name string, buffer *[]byte, progress *phase) error {
	total := r.starts[len(inputs)]
	ranks := slices.Grow((*buffer)[:0], 4*total)[:4*total]
	*buffer = ranks
	var runs []*keyRun
	for i, ids := range r.inputs {
		if ids.Lo < ids.Hi {
			run := &keyRun{keys: inputs[i].Cursor(), ids: ids, ranks: ranks[4*r.starts[i]:]}
			if i == len(l.chunks) {
				run.live = l.live
			}
			run.key = run.keys.Key(ids.Lo)
			runs = append(runs, run)
		}
	}
	out, err := l.output.create(name)
	if err != nil {
		return err
	}
	w := dict.NewWriter(out.writer, true)
	heap := newMergeHeap(runs, func(a, b *keyRun) bool { return bytes.Compare(a.key, b.key) < 0 })
	for done := 1; done <= total; done++ {
		least := heap.items[0]
		if least.live.has(least.ids.Lo) {
			if err := w.Append(least.key); err != nil {
				return err
			}
		}
		heap.advanced(least.next(w.Len() - 1))
		if done%reportEvery == 0 {
			if err := progress.advance(reportEvery); err != nil {
				return err
			}
		}
	}
	r.count = w.Len()
	l.output.closeLater(w.Close)
	if r.ranks, err = l.scratch.store(ranks); err != nil {
		return err
	}
	reclaim(total * rangeKeyBytes)
	return progress.advance(total % reportEvery)
}
