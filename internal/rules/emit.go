package rules

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/termkey"
)

var errTooMuch = errors.New("starting over is cheaper")

// fire runs a variant, and collects what the heads make of its solutions. Memberships may be nil.
func (e *engine) fire(n *node, v *variant, on *state, changes []*run, into *collector, seen *memberships) {
	if v.delta != nil && v.probe[predicate].Term.IsZero() && len(changes) > 1 {
		// The planner reads one relation's runs well, and many relations' badly.
		byRelation := map[relation][]*run{}
		for _, r := range changes {
			byRelation[r.relation] = append(byRelation[r.relation], r)
		}
		if len(byRelation) > 1 {
			for _, runs := range byRelation {
				e.fire(n, v, on, runs, into, seen)
			}
			return
		}
	}
	batch.Must(e.solve(n, v, on, changes, func(terms *dict.Reader) sink {
		out := e.newEmitter(on, terms, into)
		return func(cols [][]batch.ID, rows int) error {
			for i, h := range n.heads {
				made := index.Rows{Fixed: n.makes[i].ids, N: rows}
				for position, node := range h.atom {
					if node.IsVar() && node.Var >= 0 {
						made.Cols[position] = cols[slices.Index(v.query.Columns, node.Var)]
					}
				}
				if made = out.legal(made, h.named()); h.projected {
					made.Cols[graph], made.Fixed[graph] = nil, batch.Unbound
				}
				out.add(seen.filter(e.leaders.rewrite(made, &out.leading), &out.unseen))
			}
			if e.derivations.Add(int64(rows*len(n.heads))) > e.mostDerivations {
				return errTooMuch
			}
			return nil
		}
	}))
	into.settle()
}

// emitter is one worker's way to add statements.
type emitter struct {
	*buffer
	engine *engine
	terms  *dict.Reader
	// stored has, for each position, the terms of the dictionary that may stand there.
	stored  [4]batch.Range
	kept    [4][]batch.ID
	leading [graph][]batch.ID
	unseen  []batch.ID
}

func (e *engine) newEmitter(on *state, terms *dict.Reader, into *collector) *emitter {
	d := on.snapshot.Terms(nil).Dict()
	iris := d.TagRange(termkey.IRI)
	resources := batch.Range{Lo: d.TagRange(termkey.Blank).Lo, Hi: iris.Hi}
	return &emitter{
		buffer: into.newBuffer(), engine: e, terms: terms,
		stored: [4]batch.Range{resources, iris, {Lo: 1, Hi: batch.Make(batch.Computed, 0)}, resources},
	}
}

// legal returns those of some statements that are RDF, with lasting IDs for the terms that were computed.
func (m *emitter) legal(rows index.Rows, named bool) index.Rows {
	width := widthOf(in(0, named))
	var doubtful []int
	for position, col := range rows.Cols[:width] {
		if col == nil && !m.allows(position, rows.Fixed[position]) {
			return index.Rows{}
		}
		if usual := m.stored[position]; slices.ContainsFunc(col, func(id batch.ID) bool { return !usual.Contains(id) }) {
			doubtful = append(doubtful, position)
		}
	}
	if doubtful == nil {
		return rows
	}
	kept := index.Rows{Fixed: rows.Fixed}
	for row := range rows.N {
		if slices.ContainsFunc(doubtful, func(position int) bool { return !m.allows(position, rows.Cols[position][row]) }) {
			continue
		}
		for position, col := range rows.Cols {
			if col != nil {
				m.kept[position] = append(m.kept[position][:kept.N], m.lasting(col[row]))
				kept.Cols[position] = m.kept[position]
			}
		}
		kept.N++
	}
	return kept
}

func (m *emitter) allows(position int, id batch.ID) bool {
	switch {
	case position == object:
		return id != batch.Unbound
	case !id.IsUnordered():
		return m.stored[position].Contains(id)
	}
	tag := termkey.TagOf(m.terms.Key(id))
	return tag == termkey.IRI || tag == termkey.Blank && position != predicate
}

// lasting returns the ID that a term has outside the plan.
func (m *emitter) lasting(id batch.ID) batch.ID {
	if !id.IsLocal() {
		return id
	}
	key := m.terms.Key(id)
	if len(key) > dict.MaxKeyBytes {
		batch.Abort(fmt.Errorf("a rule computed a term of more than %d bytes", dict.MaxKeyBytes))
	}
	m.engine.termsMu.Lock()
	defer m.engine.termsMu.Unlock()
	return m.engine.intern(key)
}
