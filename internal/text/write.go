package text

import (
	"context"
	"encoding/binary"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/parallel"
	"github.com/weft/weft/internal/termkey"
)

// A segment ends early at so many postings or words. That keeps each worker to about 100 MB.
const (
	segmentPostings = 1 << 21
	segmentWords    = 1 << 19
	maxWorkers      = 8
)

// Literals returns the IDs that are worth indexing: strings, with or without a language, and literals of the
// datatypes that have no values of their own.
func Literals(d *dict.Dict) batch.Range {
	return batch.Range{Lo: d.TagRange(termkey.Lang).Lo, Hi: d.TagRange(termkey.String).Hi}
}

// Write indexes the literals among some IDs, and closes w or, after an error, discards it.
func Write(ctx context.Context, w *blob.Writer, terms *dict.Terms, ids batch.Range, label uint64) error {
	defer w.Discard()
	w.SetKind(fileKind)
	out := &output{w: w}
	segments := int(ids.Hi-ids.Lo+segmentIDs-1) / segmentIDs
	err := parallel.Each(min(runtime.GOMAXPROCS(0), maxWorkers), segments, func(_, i int) error {
		from := ids.Lo + batch.ID(i)*segmentIDs
		return out.index(ctx, terms.NewReader(), batch.Range{Lo: from, Hi: min(from+segmentIDs, ids.Hi)})
	})
	if err != nil {
		return err
	}
	_, _ = w.Write(appendNumbers(out.directory, uint64(len(out.directory)/segmentSize), label)) // It keeps its error for Close.
	return w.Close()
}

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.LittleEndian.AppendUint64(dst, n)
	}
	return dst
}

// output is a file that workers add their segments to.
type output struct {
	mu        sync.Mutex
	w         *blob.Writer
	directory []byte
}

func (o *output) index(ctx context.Context, terms *dict.Reader, ids batch.Range) error {
	for id := ids.Lo; id < ids.Hi; {
		b := &builder{first: id, numbers: map[string]uint32{}}
		for ; id < ids.Hi && len(b.postings) < segmentPostings && len(b.latest) < segmentWords; id++ {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if tag, _, text := termkey.Split(terms.Key(id)); termkey.Lang <= tag && tag <= termkey.String {
				b.add(id, text)
			}
		}
		if err := o.add(b); err != nil {
			return err
		}
	}
	return nil
}

func (o *output) add(b *builder) error {
	entries, starts := b.encode()
	o.mu.Lock()
	defer o.mu.Unlock()
	at := uint64(o.w.Offset())
	o.directory = appendNumbers(o.directory, uint64(b.first), at, at+uint64(len(entries)), uint64(len(b.latest)))
	_, _ = o.w.Write(entries) // The next write has its error.
	_, err := o.w.Write(starts)
	return err
}

// builder collects one segment.
type builder struct {
	splitter
	first    batch.ID
	numbers  map[string]uint32 // of the words, in order of appearance
	latest   []int             // each word's last posting
	postings []posting
}

type posting struct {
	word, literal, count uint32
	weight               weight
}

func (b *builder) add(id batch.ID, text []byte) {
	literal, own := uint32(id-b.first), len(b.postings)
	b.each(text, func(word []byte) {
		if isStopWord(word) {
			return
		}
		number, known := b.numbers[string(word)]
		if !known {
			number = uint32(len(b.latest))
			b.numbers[string(word)], b.latest = number, append(b.latest, -1)
		}
		if b.latest[number] < own {
			b.latest[number], b.postings = len(b.postings), append(b.postings, posting{word: number, literal: literal})
		}
		b.postings[b.latest[number]].count++
	})
	var squares float64
	for _, p := range b.postings[own:] {
		squares += float64(p.count) * float64(p.count)
	}
	for i, p := range b.postings[own:] {
		b.postings[own+i].weight = weightOf(float64(p.count) / math.Sqrt(squares))
	}
}

// byWord returns the postings in the order of their words' numbers, and where each word's start.
func (b *builder) byWord() (sorted []posting, starts []int) {
	starts = make([]int, len(b.latest)+2)
	for _, p := range b.postings {
		starts[p.word+2]++
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	sorted = make([]posting, len(b.postings))
	for _, p := range b.postings {
		sorted[starts[p.word+1]] = p
		starts[p.word+1]++
	}
	return sorted, starts
}

func (b *builder) encode() (entries, starts []byte) {
	postings, first := b.byWord()
	for _, word := range slices.Sorted(maps.Keys(b.numbers)) {
		starts = binary.LittleEndian.AppendUint32(starts, uint32(len(entries)))
		entries = append(append(entries, byte(len(word))), word...)
		number, previous := b.numbers[word], uint32(0)
		for _, p := range postings[first[number]:first[number+1]] {
			entries, previous = append(binary.AppendUvarint(entries, uint64(p.literal-previous)), byte(p.weight)), p.literal
		}
	}
	return entries, binary.LittleEndian.AppendUint32(starts, uint32(len(entries)))
}

// InMemory returns an index of the literals among some IDs that lives on the heap.
func InMemory(ctx context.Context, terms *dict.Terms, ids batch.Range) (*Index, error) {
	const name = "the text index"
	heap := blob.Memory()
	w, _ := heap.Create(name) // Only a name that is taken can fail.
	if err := Write(ctx, w, terms, ids, 0); err != nil {
		return nil, err
	}
	file, err := heap.Open(name)
	if err != nil {
		return nil, err
	}
	return Open(file)
}
