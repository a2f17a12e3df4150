package exec

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// markedShare is how many stored terms there are for each member when a [rowSet] takes to marks. Clearing those
// has then cost less than hashing the members.
const markedShare = 2048

// rowSet gathers distinct tuples of IDs, in the order in which it first sees them. It is a [keyTable] that tells no
// numbers, so once it has many single IDs, a bit for each stored term will do.
type rowSet struct {
	// members is index's own table until there are marks. From then on index has only the IDs that are not stored.
	members *table
	index   *keyTable
	// stored is how many terms the dictionary has.
	stored  int
	marks   []uint64
	numbers []int32
	others  []batch.ID
}

func newRowSet(r *run, vars []Var, stored int) *rowSet {
	index := newKeyTable(r, vars)
	return &rowSet{members: index.keys, index: index, stored: stored}
}

func (r *run) storedTerms() int { return r.plan.Env.Terms.Dict().Len() }

func (s *rowSet) len() int { return s.members.rows }

// bytes returns about what the set takes when it has just grown, beyond its marks.
func (s *rowSet) bytes() int {
	return s.index.len()*keyBytes(len(s.members.cols)) + simd.One(s.marks != nil)*16*s.len()
}

// add takes some rows, which are given by column.
func (s *rowSet) add(cols [][]batch.ID, rows int) {
	if s.marks != nil {
		s.mark(cols[0][:rows])
		return
	}
	r := s.members.run
	s.index.insert(cols, fit(r, &s.numbers, rows))
	if len(cols) == 1 && s.len() >= r.batchSize && s.len()*markedShare > s.stored && r.memory.Affords(s.stored/8*r.threads) {
		s.startMarks()
	}
}

func (s *rowSet) startMarks() {
	r, old := s.members.run, s.index
	defer old.free()
	s.members, s.index, s.marks = newTable(r, old.keys.vars), newKeyTable(r, old.keys.vars), zeros[uint64](r, s.stored/64+1)
	for from := 0; from < old.len(); from += batch.Size {
		r.pause()
		s.mark(old.keys.cols[0][from:min(from+batch.Size, old.len())])
	}
}

func (s *rowSet) mark(ids []batch.ID) {
	known, marks, end := s.len(), s.marks, batch.ID(64*len(s.marks))
	s.members.setRows(known + len(ids))
	members, next := s.members.cols[0], int32(s.index.len())
	numbers := s.numberOthers(ids, end)
	for _, id := range ids {
		members[known] = id
		if id >= end {
			fresh := simd.One(numbers[0] == next)
			known, next, numbers = known+fresh, next+int32(fresh), numbers[1:]
			continue
		}
		word := marks[id/64]
		marks[id/64] = word | 1<<(id%64)
		known += int(^word >> (id % 64) & 1)
	}
	s.members.setRows(known)
}

// numberOthers puts the IDs from end on in the index, and returns their numbers.
func (s *rowSet) numberOthers(ids []batch.ID, end batch.ID) []int32 {
	r := s.members.run
	places := simd.Between(fit(r, &s.numbers, len(ids)), ids, end, batch.MaxID)
	if len(places) > 0 {
		gather(fit(r, &s.others, len(places)), ids, places)
		s.index.insert([][]batch.ID{s.others}, places)
	}
	return places
}

func (s *rowSet) reset() {
	if s.index.reset(); s.marks == nil {
		return
	}
	for from, to := range batch.Stretches(s.len(), s.members.pause) {
		for _, id := range s.members.cols[0][from:to] {
			s.marks[min(int(id/64), len(s.marks)-1)] = 0
		}
	}
	s.members.setRows(0)
}

func (s *rowSet) free() {
	free(s.members.run, s.marks)
	s.members.free()
	s.index.free()
	s.members, s.marks = s.index.keys, nil
}
