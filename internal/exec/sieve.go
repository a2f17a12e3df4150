package exec

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

const (
	// sieveRows is the fewest rows that are worth a runtime filter.
	sieveRows = 4096
	// A sieve that rejects less than one in minRejected of trialBatches batches' rows lets the next
	// restingBatches pass unseen. It tries again then, because sorted input changes as it goes.
	minRejected    = 4
	trialBatches   = 4
	restingBatches = 256
	// bloomBits is the least bits of a Bloom filter for each key, at which about 1 in 50 others passes.
	bloomBits = 12
)

// keySet holds the values that a build has for one key, and perhaps a few more. It is exact if they are
// dense, and otherwise a Bloom filter that keeps each value's bits in one word.
type keySet struct {
	lowest, highest batch.ID
	exact           rankMap
	bloom           []uint64
}

func newKeySet(r *run, ids []batch.ID) *keySet {
	s := new(keySet)
	if s.lowest, s.highest = bounds(r, ids); isDense(s.lowest, s.highest, len(ids)) {
		s.exact, _ = newRankMap(r, ids, s.lowest, s.highest)
		return s
	}
	s.bloom = zeros[uint64](r, bloomWords(len(ids)))
	for from, to := range batch.Stretches(len(ids), r.pause) {
		for _, id := range ids[from:to] {
			word, mask := s.bitsOf(id)
			s.bloom[word] |= mask
		}
	}
	return s
}

func bloomWords(keys int) int { return 1 << bits.Len(uint(keys*bloomBits/64)) }

func (s *keySet) bitsOf(id batch.ID) (word int, mask uint64) {
	hash := mix(0, id)
	return int(hash >> 32 * uint64(len(s.bloom)) >> 32), 1<<(hash>>8&63) | 1<<(hash>>14&63) | 1<<(hash>>20&63) | 1<<(hash>>26&63)
}

// keep returns, in rows, the positions of the IDs that may be in the set.
func (s *keySet) keep(ids []batch.ID, rows []int32) []int32 {
	kept := 0
	if s.bloom == nil {
		for row, id := range ids {
			rows[kept] = int32(row)
			kept += s.exact.bit(id)
		}
		return rows[:kept]
	}
	for row, id := range ids {
		word, mask := s.bitsOf(id)
		rows[kept] = int32(row)
		kept += simd.One(s.bloom[word]&mask == mask)
	}
	return rows[:kept]
}

// meets reports whether the set may have an ID from lo to hi, both included.
func (s *keySet) meets(lo, hi batch.ID) bool {
	lo, hi = max(lo, s.lowest), min(hi, s.highest)
	return lo <= hi && (s.bloom != nil || s.exact.before(hi+1) > s.exact.before(lo))
}

// clip returns the parts of some ranges, of which nil is everything, that lie within the set's bounds.
func (s *keySet) clip(ranges []batch.Range) []batch.Range {
	if ranges == nil {
		ranges = []batch.Range{everything}
	}
	clipped := []batch.Range{}
	for _, r := range ranges {
		if r = (batch.Range{Lo: max(r.Lo, s.lowest), Hi: min(r.Hi, s.highest+1)}); r.Lo < r.Hi {
			clipped = append(clipped, r)
		}
	}
	return clipped
}

// runtimeFilter is what a hash join's build tells the operators before the join about one key.
type runtimeFilter struct {
	join *HashJoin
	key  int

	mu    sync.Mutex
	known bool
	set   *keySet
}

// keys waits for the build, and returns nil if a filter would be useless.
func (f *runtimeFilter) keys(w *worker) (*keySet, error) {
	if err := f.join.build.await(w.in(w.of(&f.join.Estimate))); err != nil {
		return nil, err
	}
	lock(&f.mu)
	defer f.mu.Unlock()
	if !f.known {
		f.set, f.known = f.make(f.join.build.table, f.join.build.scope), true
	}
	return f.set, nil
}

func (f *runtimeFilter) make(t *joinTable, r *run) *keySet {
	// With several keys, a table's rows say little of how many values each has, and the sieve must find out.
	most := f.join.ProbeValues[f.key] * float64(len(f.join.Keys)) * 3 / 4
	switch {
	case t.disk != nil || float64(t.groups) > most && r.plan.Tuning.Filters != AllFilters:
		return nil
	case t.groups == 0:
		return &keySet{lowest: 1, exact: rankMap{entries: []uint64{0}}}
	case t.hashed == nil:
		return &keySet{lowest: t.dense.base, highest: t.dense.highest, exact: t.dense}
	}
	return newKeySet(r, t.hashed.keys.cols[f.key])
}

// sieve drops the rows that a later join has no match for, as soon as the key is known.
type sieve struct {
	selection
	filter *runtimeFilter
	// scan, unless nil, is right before it and in the key's order, so that it skips whole blocks.
	scan *Scan
	// onlyBlocks says that the join comes next, and would drop single rows as quickly.
	onlyBlocks bool
}

func (s *sieve) variable() Var { return s.filter.join.Keys[s.filter.key] }

func (s *sieve) narrow(n need) need { return n }

func (s *sieve) open(w *worker, next sink) sink {
	if s.onlyBlocks {
		return next
	}
	var set *keySet
	var asked bool
	var batches, seen, passed int
	choose := s.selection.open(w, next, func(b *batch.Batch, rows []int32) []int32 {
		rows = set.keep(column(b, s.variable()), rows)
		seen, passed = seen+b.N, passed+len(rows)
		w.actual.addFiltered(b.N - len(rows))
		return rows
	})
	return func(b *batch.Batch) (err error) {
		if !asked {
			if set, err = s.filter.keys(w); err != nil {
				return err
			}
			asked = true
		}
		if batches++; batches > trialBatches {
			batches = -restingBatches * simd.One((seen-passed)*minRejected < seen)
			seen, passed = 0, 0
		}
		if set == nil || batches < 0 {
			return next(b)
		}
		return choose(b)
	}
}

func (s *sieve) describe(e *explainer) description {
	d := description{name: "runtime filter", detail: e.vars([]Var{s.variable()}), shared: true}
	switch set := s.filter.set; {
	case !s.filter.known:
	case set == nil:
		d.detail += " not built"
	case set.bloom == nil:
		d.detail += " by range and bitmap"
	default:
		d.detail += " by range and Bloom filter"
	}
	return d
}

// placeFilters puts a sieve for each key as early before the join, among steps, as the key is final.
func (h *HashJoin) placeFilters(use FilterUse, steps *[]Step, source Source) {
	// Dropping rows moves the ends of batches, which the order of a union's rows shows.
	if use == NoFilters || h.Kind != Inner && h.Kind != Semi || h.input.keeps == inSequence {
		return
	}
	for key := range h.ProbeValues {
		p := placer{&runtimeFilter{join: h, key: key}, h.Keys[key], use}
		p.place(steps, slices.Index(*steps, Step(h)), source)
	}
}

type placer struct {
	filter *runtimeFilter
	v      Var
	use    FilterUse
}

// place puts a sieve before the step at end, or as far before as it may go.
func (p placer) place(steps *[]Step, end int, source Source) {
	at := end
	for at > 0 && leavesAlone((*steps)[at-1], p.v) {
		at--
	}
	s := &sieve{filter: p.filter}
	s.onlyBlocks = at == end && end < len(*steps) && (*steps)[end] == Step(p.filter.join)
	var before *Estimate
	switch {
	case at > 0:
		before = (*steps)[at-1].estimate()
	case source == nil:
		return // a branch's rows have been through the pipeline, where its joins do not apply
	case p.placeInside(source):
		return
	default:
		before = source.estimate()
		// Where a collapsing scan's morsels end shows in its rows, and must not depend on whether a build spills.
		if scan, ok := source.(*Scan); ok && !scan.collapses() && len(scan.Vars) > 0 && scan.Vars[0] == p.v && scan.sieve == nil {
			s.scan = scan
		}
	}
	if s.onlyBlocks && s.scan == nil || before.Rows < sieveRows && p.use != AllFilters {
		return
	}
	if s.scan != nil {
		s.scan.sieve = s
	}
	s.Rows, s.passes, s.carry = before.Rows, before.passes, before.passes.List()
	*steps = slices.Insert(*steps, at, Step(s))
}

// placeInside carries the filter into a source's own pipelines, if dropping rows there changes no others.
// It never enters a slice, or a subquery that is shared.
func (p placer) placeInside(source Source) bool {
	switch source := source.(type) {
	case *Union, *Spread:
	case *Transfer:
		if source.Way == gathering {
			return false
		} else if p.filter.join.Partial {
			if source.Rows >= sieveRows || p.use == AllFilters {
				source.filters = append(source.filters, p.filter)
			}
			return true
		}
	case *Group:
		if source.InOrder || !slices.Contains(source.Keys, p.v) {
			return false
		}
	default:
		return false
	}
	for _, input := range nestOf(source).inputs {
		p.place(&input.Steps, len(input.Steps), input.Source)
	}
	return true
}

// leavesAlone reports whether a step passes a variable on as it came, and treats each of its values by itself.
func leavesAlone(step Step, v Var) bool {
	switch step := step.(type) {
	case *Filter, *Within, *Link, *sieve:
		return true
	case *Extend:
		return step.Var != v
	case *Alias:
		return step.Var != v
	case *Unify:
		return step.Var != v
	case *Intersect:
		return step.Var != v
	case *GroupEachMorsel:
		return slices.Contains(step.Keys, v) && !step.concatenates()
	case interface{ Shape() *Joining }:
		return slices.Contains(step.Shape().carry, v)
	}
	return false
}
