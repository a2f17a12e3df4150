package bulk

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/termkey"
)

var errFinished = errors.New("the load is no longer reading statements")

// A group of statements waits until it has this many rows or bytes of keys.
const (
	groupRows  = 128
	groupBytes = 32 << 10
)

// sink turns one thread's statements into chunks. A term table soon outgrows the caches, so statements wait
// in small groups whose lookups can miss together.
type sink struct {
	loader *Loader
	limit  int
	err    error

	waiting            group
	terms              termTable
	predicates, graphs labels
	added              labels // the terms of numbered rows that the old dictionary lacks
	inline             classRanges
	rows               [2]rowFile
	warmth             uint64

	chunks []*chunk
	_      [64]byte // keeps other threads' sinks off the last cache line
}

// group is statements whose subjects and objects have no numbers yet.
type group struct {
	rows    []chunkRow
	keys    []byte
	ends    []int
	hashes  []uint32
	numbers []uint32
	subject []byte // of the last row
}

// chunkRow is a statement. Its subject, and its object unless that is inline, are keys of the group while it waits,
// and then numbers in the chunk.
type chunkRow struct {
	subject          uint32
	object           batch.ID
	predicate, graph uint32 // labels; noGraph for the default graph
}

const noGraph = ^uint32(0)

func (g *group) add(key []byte) uint32 {
	g.keys = append(g.keys, key...)
	g.ends, g.hashes = append(g.ends, len(g.keys)), append(g.hashes, uint32(xxh3.Hash(key)))
	return uint32(len(g.ends) - 1)
}

// labels numbers the predicates or the graphs of a chunk, which are usually few.
type labels struct {
	table termTable

	last       []byte
	lastNumber uint32
}

// number returns the label of a key, which it adds to terms if it is new.
func (l *labels) number(key []byte, terms *termTable) uint32 {
	if !bytes.Equal(key, l.last) {
		hash := uint32(xxh3.Hash(key))
		l.table.reserve(1)
		known := l.table.count
		if l.lastNumber, l.last = l.table.intern(hash, key); l.table.count > known {
			terms.reserve(1)
			terms.intern(hash, key)
		}
	}
	return l.lastNumber
}

// Quad implements [termkey.QuadSink].
func (s *sink) Quad(subject, predicate, object, graph []byte) error {
	if s.err != nil {
		return s.err
	}
	if err := CheckStatement(subject, predicate, object, graph); err != nil {
		s.err = err
		return err
	}
	g := &s.waiting
	row := chunkRow{predicate: s.predicates.number(predicate, &s.terms), graph: noGraph}
	if len(graph) > 0 {
		row.graph = s.graphs.number(graph, &s.terms)
	}
	if bytes.Equal(subject, g.subject) {
		row.subject = g.rows[len(g.rows)-1].subject
	} else {
		row.subject = g.add(subject)
		g.subject = g.keys[len(g.keys)-len(subject):]
	}
	if id, ok := batch.Inline(object); ok {
		s.inline.add(batch.Range{Lo: id, Hi: id + 1})
		row.object = id
	} else {
		row.object = batch.ID(g.add(object))
	}
	if g.rows = append(g.rows, row); len(g.rows) == groupRows || len(g.keys) >= groupBytes {
		s.err = s.makeRoom()
	}
	return s.err
}

var errStatement = fmt.Errorf("cannot store a statement that lacks a term, has a term of more than %d bytes, "+
	"or has a literal anywhere but as its object", dict.MaxKeyBytes)

// CheckStatement returns an error unless a database can hold the statement.
func CheckStatement(subject, predicate, object, graph []byte) error {
	if !IsResource(subject) || !IsResource(predicate) || !isTerm(object) || len(graph) > 0 && !IsResource(graph) {
		return errStatement
	}
	return nil
}

func isTerm(key []byte) bool {
	tag := termkey.TagOf(key)
	return termkey.None < tag && tag < termkey.TagCount && len(key) <= dict.MaxKeyBytes
}

// IsResource reports whether a key can be a subject, a predicate or the name of a graph.
func IsResource(key []byte) bool { return isTerm(key) && !termkey.TagOf(key).IsLiteral() }

// makeRoom writes the waiting group, and ends the chunk if it has used its memory.
func (s *sink) makeRoom() error {
	if err := s.writeGroup(); err != nil {
		return err
	}
	if used := s.terms.footprint() + s.predicates.table.footprint() + s.graphs.table.footprint(); used > s.limit {
		if err := s.seal(1); err != nil {
			return err
		}
		reclaim(used)
	}
	return s.loader.ctx.Err()
}

func (s *sink) finish(threads int) error {
	if err := s.writeGroup(); err != nil {
		return err
	}
	return s.seal(threads)
}

func (s *sink) writeGroup() error {
	g := &s.waiting
	s.terms.reserve(len(g.hashes))
	s.warmth += s.terms.warm(g.hashes)
	numbers, start := g.numbers[:0], 0
	for i, end := range g.ends {
		number, _ := s.terms.intern(g.hashes[i], g.keys[start:end])
		numbers, start = append(numbers, number), end
	}

	for _, row := range g.rows {
		if !row.object.IsInline() {
			row.object = batch.ID(numbers[row.object])
		}
		if row.subject = numbers[row.subject]; row.graph == noGraph {
			s.rows[tripleRows].add(row)
		} else {
			s.rows[quadRows].add(row)
		}
	}
	*g = group{rows: g.rows[:0], keys: g.keys[:0], ends: g.ends[:0], hashes: g.hashes[:0], numbers: numbers}
	return errors.Join(s.rows[tripleRows].write(s.loader), s.rows[quadRows].write(s.loader))
}
