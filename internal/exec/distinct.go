package exec

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/sparql"
)

// distinctAccumulator gathers the different pairs of group and value, and aggregates them at the end. When
// they are too many it spills them and starts again, so one group may be larger than memory.
type distinctAccumulator struct {
	*run
	spec    *Aggregate
	keyed   bool
	inner   accumulator
	seen    *rowSet
	spilled *scatter
	cols    [][]batch.ID
	groups  []batch.ID
	numbers []int32
}

func (d *distinctAccumulator) add(b *batch.Batch, numbers []int32, _ int) {
	cols := columns(&d.cols, b, d.seen.members.vars)
	if d.keyed {
		cols[0] = fit(d.run, &d.groups, b.N)
		for i, number := range numbers {
			d.groups[i] = batch.ID(number)
		}
	}
	d.insert(cols, b.N)
}

func (d *distinctAccumulator) insert(cols [][]batch.ID, rows int) {
	d.seen.add(cols, rows)
	// GROUP_CONCAT keeps the order in which its values came, so its pairs page to disk instead.
	if len(cols) > 0 && d.spec.Op != sparql.GroupConcat && d.outgrows(d.seen.len(), d.seen.bytes()*d.threads) {
		d.spill()
	}
}

func (d *distinctAccumulator) spill() {
	if pairs := d.seen.members.vars; d.spilled == nil {
		d.spilled = newScatter(d.run, d.parting(pairs, pairs))
	}
	d.eachBatch(d.seen.members, d.spilled.add)
	d.seen.reset()
}

// eachBatch pushes a table's rows to a sink that fails only by aborting.
func (d *distinctAccumulator) eachBatch(t *table, next sink) {
	_ = t.eachBatch(d.newBatch(), 0, t.rows, func(b *batch.Batch) error {
		d.pause()
		return next(b)
	})
}

func (d *distinctAccumulator) merge(from accumulator, into []int32, _ int) {
	renumbered := func(next sink) sink {
		return func(b *batch.Batch) error {
			for i := 0; d.keyed && i < b.N; i++ {
				b.Cols[d.spec.Var][i] = batch.ID(into[b.Cols[d.spec.Var][i]])
			}
			return next(b)
		}
	}
	other := from.(*distinctAccumulator)
	d.eachBatch(other.seen.members, renumbered(func(b *batch.Batch) error {
		d.insert(columns(&d.cols, b, d.seen.members.vars), b.N)
		return nil
	}))
	if other.spilled != nil {
		d.spill()
		_ = other.spilled.eachPartition(func(parts *parted, i int) error { return parts.replay(d.run, i, renumbered(d.spilled.add)) })
	}
}

func (d *distinctAccumulator) finish(out []batch.ID) {
	aggregate := func(pairs *table) error {
		d.eachBatch(pairs, func(b *batch.Batch) error {
			var numbers []int32
			if d.keyed {
				numbers = fit(d.run, &d.numbers, b.N)
				for i, group := range b.Cols[d.spec.Var] {
					numbers[i] = int32(group)
				}
			}
			d.inner.add(b, numbers, len(out))
			return nil
		})
		return nil
	}
	if d.spilled == nil {
		_ = aggregate(d.seen.members)
	} else {
		d.spill()
		d.seen.free()
		state := newGroups(d.run, &Grouping{Keys: d.spilled.keys})
		defer state.close()
		_ = d.spilled.eachPartition((&partitionGrouper{state: state, emit: aggregate}).group)
	}
	d.inner.finish(out)
}

func (d *distinctAccumulator) reset() {
	if d.spilled != nil {
		d.spilled.close()
		d.spilled = nil
	}
	d.seen.reset()
	d.inner.reset()
}
