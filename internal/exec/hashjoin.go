package exec

import (
	"slices"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// HashJoin joins its input with the rows of another pipeline. Without keys it is a nested-loop join.
//
// If the build has spilled, the join sets its input aside in the same partitions, and takes them in turn in
// its last pass. Where rows may not leave their morsel, it looks each batch up in the build's file instead.
type HashJoin struct {
	Joining
	Build *Pipeline
	// Keys match where their IDs are equal, so the planner picks those that both sides always bind.
	Keys []Var
	// ProbeValues has, for each key, how many different values the input is expected to have.
	ProbeValues []float64
	// Bands are for an inner join without keys.
	Bands []Band
	// Collective says that all nodes run it, and Partial that each has only the keys that come to it.
	Collective, Partial bool

	build *build
	input need
	bands bands

	mu    sync.Mutex
	aside []*scatter
}

func (h *HashJoin) narrow(n need) need {
	input, matched := h.narrowOutput(n)
	vars := slices.Concat(h.Keys, h.sources())
	for _, band := range h.Bands {
		input, matched, vars = input.reading(VarsOf(band.By)), matched.reading(VarsOf(band.Of)), append(vars, band.Of)
	}
	h.Build.narrow(matched.comparing(h.Keys...))
	h.build = &build{pipeline: h.Build, vars: vars, keyWidth: len(h.Keys), collective: h.Collective}
	h.input = input.comparing(h.Keys...)
	return h.input
}

func (h *HashJoin) nested() nest { return nest{builds: []**build{&h.build}} }

func (h *HashJoin) open(w *worker, next sink) sink {
	var chosen sink
	return func(b *batch.Batch) error {
		if chosen == nil {
			if err := h.build.await(w); err != nil {
				return err
			}
			if h.build.table.disk == nil || h.input.keeps != anyOrder || len(h.Keys) == 0 {
				chosen = h.probe(w, next)
			} else {
				chosen = h.setAside(w)
			}
		}
		return chosen(b)
	}
}

func (h *HashJoin) probe(w *worker, next sink) sink {
	j, cut := newJoiner(w, &h.Joining, next), h.openBands(w)
	var m matches
	var keys [][]batch.ID
	return func(b *batch.Batch) error {
		m.fit(w.run, b.N)
		h.build.table.match(columns(&keys, b, h.Keys), &m)
		cut(b, &m)
		return j.join(b, &m)
	}
}

func (h *HashJoin) parting(r *run) parting { return r.parting(h.input.vars.List(), h.Keys) }

func (h *HashJoin) setAside(w *worker) sink {
	s := newScatter(w.run, h.parting(w.run))
	h.mu.Lock()
	defer h.mu.Unlock()
	h.aside = append(h.aside, s)
	return s.add
}

func (h *HashJoin) holdsRows() bool { return len(h.aside) > 0 }

func (h *HashJoin) lastPass(to *flow) error {
	parts, probing := combineParts(h.parting(to.run), h.aside...), to.through(h.probe)
	defer func() {
		for _, s := range h.aside {
			s.close()
		}
	}()
	return to.each(parts.count, parts.cost(), func(w *worker, partition int) error {
		return h.joinPartition(w, parts, partition, probing.sink(w))
	})
}

// joinPartition parts a partition's rows again for as long as their share of the build is larger than memory.
func (h *HashJoin) joinPartition(w *worker, parts *parted, partition int, probe sink) error {
	const mostBits = 24
	finer, rows := parts.finer(w.run), parts.rows(partition)
	if finer.used >= mostBits || rows <= w.batchSize || !w.outgrows(rows>>finer.used, h.build.table.disk.bytes>>finer.used) {
		return parts.replay(w.run, partition, func(b *batch.Batch) error { return w.emit(b, probe) })
	}
	return parts.split(w.run, partition, finer.count, func(parts *parted, i int) error { return h.joinPartition(w, parts, i, probe) })
}

func (h *HashJoin) describe(e *explainer) description {
	d := description{name: "hash join", detail: h.Kind.String() + " on " + e.vars(h.Keys), lastPass: h.holdsRows()}
	if len(h.Keys) == 0 {
		d.name, d.detail = "nested-loop join", h.Kind.String()
	}
	if len(h.Bands) > 0 {
		d.name, d.detail = "band join", "on"
	}
	for _, band := range h.Bands {
		d.detail += " " + e.vars([]Var{band.Of}) + [...]string{" < ", " > "}[simd.One(band.Above)] + e.vars([]Var{band.By})
	}
	return d
}
