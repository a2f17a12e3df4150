package exec

import (
	"slices"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
)

// What the parts of an index join take, in nanoseconds. The planner prices joins with the same figures.
const (
	SeekCost      = 160   // finding and decoding a block
	SortRowCost   = 10    // putting a row of an unsorted batch in key order
	BuildRowCost  = 4     // putting a row in a table
	BuildBaseCost = 5_000 // building any table at all
)

// IndexJoin joins its input with a triple pattern. For each batch it collapses equal keys, sorts them, and
// reads each once with a cursor that only moves forward. On sorted input that is a merge join, which
// skips the blocks between keys.
//
// Unsorted input reads the same blocks again for each batch. When going on like that would cost more than a table
// of the whole pattern, the join builds one. It has the first key only, and further keys are searched for.
type IndexJoin struct {
	Joining
	Access
	// KeyWidth is how many of the access's variables the input binds, in every row. It is at least one.
	KeyWidth int
	// PatternRows is the number of rows in the access.
	PatternRows int
	// Merges says that the planner expects sorted input, and Builds that it expects a table to pay.
	Merges, Builds bool
	// Partial says that all its keys are in this node's partitions.
	Partial bool
	// Lookup, unless 0, numbers the task that other nodes answer it with. Once asking has taken Patience nanoseconds,
	// unless that is 0, it reads the pattern itself.
	Lookup   int
	Patience int64

	build *build
	asked atomic.Int64
}

func (ij *IndexJoin) keys() []Var { return ij.Vars[:ij.KeyWidth] }

func (ij *IndexJoin) narrow(n need) need {
	input, matched := ij.narrowOutput(n)
	if len(ij.Binds) > 0 || ij.KeyWidth > 1 {
		// A scan that collapsed rows would give other batches than seeking does.
		matched = matched.reading(VarsOf(ij.Vars...))
	}
	scan := &Pipeline{Source: &Scan{Estimate: Estimate{Rows: float64(ij.PatternRows), RowCost: 2}, Access: ij.Access}}
	scan.narrow(matched.comparing(ij.keys()...))
	ij.build = &build{pipeline: scan, vars: slices.Concat(ij.keys(), ij.sources()), keyWidth: 1, optional: true}
	if ij.Partial {
		ij.keepToOwnPartitions()
	}
	return input.comparing(ij.keys()...)
}

func (ij *IndexJoin) nested() nest { return nest{builds: []**build{&ij.build}} }

// wantsTable reports whether the next batch should go to a table of the pattern.
func (ij *IndexJoin) wantsTable(w *worker) bool {
	if method := w.plan.Tuning.Join; method != AutoJoin {
		return method == ForceTable
	}
	if ij.build.done.Load() {
		return ij.build.table.disk == nil
	}
	// A table that is filled in place costs about as much as seeking each of its blocks twice.
	price := float64(BuildBaseCost + ij.PatternRows)
	// The work so far tells what is to come, but within limits that bound the loss if it misleads.
	toCome := min(max(w.toCome, 0.5), 8)
	if ij.Builds {
		toCome = 8
	} else if ij.Merges {
		toCome = min(toCome, 1)
	}
	// Seeking needs no memory, so the table is built only where it will not spill.
	const bytesPerValue = 48
	return float64(ij.build.spent.Load())*toCome > price &&
		(w.memory.Affords(ij.PatternRows*len(ij.Vars)*bytesPerValue) || ij.build.fillsInPlace(w.run))
}

func (ij *IndexJoin) open(w *worker, next sink) sink {
	j := newJoiner(w, &ij.Joining, next)
	p := &prober{worker: w, op: ij, streamTo: j}
	return func(b *batch.Batch) error {
		m, err := p.match(b)
		if err != nil {
			return err
		}
		return j.join(b, m)
	}
}

// prober finds the matches of an [IndexJoin] for one worker, in the index or in the table.
type prober struct {
	*worker
	op *IndexJoin
	// streamTo takes the matches of a key that has very many. Without it they are held like the others.
	streamTo *joiner

	seeker    *seeker
	keys      [][]batch.ID
	fromTable matches
}

func (p *prober) match(b *batch.Batch) (*matches, error) {
	op, keys := p.op, columns(&p.keys, b, p.op.keys())
	if asks := op.asks(); asks || !op.wantsTable(p.worker) {
		if p.seeker == nil {
			p.seeker = newSeeker(p.run, op, p.streamTo)
		}
		if !asks {
			p.seeker.asker = nil
		} else if p.seeker.asker == nil {
			p.seeker.asker = newAsker(p.worker, op)
		}
		return p.seeker.match(b, keys), nil
	}
	if err := op.build.await(p.worker); err != nil {
		return nil, err
	}
	p.fromTable.fit(p.run, b.N)
	op.build.table.match(keys[:1], &p.fromTable)
	p.fromTable.searchLists(keys[1:])
	return &p.fromTable, nil
}

func (ij *IndexJoin) describe(e *explainer) description {
	d := description{name: "index join", detail: ij.Kind.String() + " on " + e.vars(ij.keys()) + " with " + e.access(&ij.Access)}
	if ij.Merges {
		d.name = "merge join"
	} else if ij.Builds {
		d.name = "hash join"
	}
	return d
}
