package store

import (
	"bytes"
	"cmp"
	"runtime"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/parallel"
)

// replayBatch is the most inserts and deletes that are replayed together.
const replayBatch = 1 << 18

// replayer applies the records of a log. Nobody waits to hear what each one did, so it takes inserts and deletes
// in batches: it looks up their terms on all threads, and applies them in the order of the table.
type replayer struct {
	editor
	waiting []record
}

// replay takes the records in data, which must not change until complete has been called.
func (p *replayer) replay(data []byte) error {
	return batch.Guard(func() error {
		return forEachRecord(data, func(r *record) error {
			switch r.op {
			case opInsert, opDelete, opEntail, opRetract, opEquate, opSeparate:
				if p.waiting = append(p.waiting, *r); len(p.waiting) == replayBatch {
					p.applyWaiting()
				}
			case opDocuments:
				p.apply(r)
			default:
				p.applyWaiting()
				p.apply(r)
			}
			return nil
		})
	})
}

// complete makes the state that of all the records so far.
func (p *replayer) complete() error {
	return batch.Guard(func() error {
		p.applyWaiting()
		p.flush()
		return nil
	})
}

// step is a waiting record's statement, and its place among those records.
type step struct {
	row    index.Key
	record int
}

func (p *replayer) applyWaiting() {
	found := make([]step, len(p.waiting))
	parts := min(runtime.GOMAXPROCS(0), 1+len(found)/parallelRows)
	parallel.Spread(parts, parts, func(_, part int) { p.findTerms(found, len(found)*part/parts, len(found)*(part+1)/parts) })
	steps := found[:0]
	for _, s := range found {
		if p.addTerms(&s.row, &p.waiting[s.record]) {
			steps = append(steps, s)
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Or(a.row.Compare(b.row), a.record-b.record) })
	for _, s := range steps {
		if r := &p.waiting[s.record]; p.set(r.op.layer(), s.row, r.op.adds()) {
			p.work += r.work()
		}
	}
	p.waiting = p.waiting[:0]
}

// findTerms fills in the steps of some waiting records, but for the terms that have no ID yet.
func (p *replayer) findTerms(steps []step, from, to int) {
	for i := from; i < to; i++ {
		steps[i].record = i
		for position, key := range p.waiting[i].fields {
			if i > from && bytes.Equal(key, p.waiting[i-1].fields[position]) {
				steps[i].row[position] = steps[i-1].row[position]
			} else if len(key) > 0 {
				steps[i].row[position] = p.find(key)
			}
		}
	}
}
