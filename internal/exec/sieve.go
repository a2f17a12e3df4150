package exec

import (
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

const (
	// A sieve that rejects less than one in minRejected of trialBatches batches' rows lets the next
	// restingBatches pass unseen. It tries again then, because sorted input changes as it goes.
	minRejected    = 4
	trialBatches   = 4
	restingBatches = 256
)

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
