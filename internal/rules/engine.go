package rules

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// engine runs the rules of a program, for one transaction or one proof.
type engine struct {
	*keeper
	program *Program
	options plan.Options

	termsMu sync.Mutex
	intern  func(key []byte) batch.ID
	// renew tells a snapshot of the terms that were interned since it was taken.
	renew func(*store.Snapshot)
	ids   map[rdf.Term]batch.ID
	// leaders is nil unless nodes and their statements have leaders in the place of equal terms.
	leaders *leaders

	// derivations counts the statements that rules have made, with repeats. Evaluation stops at mostDerivations.
	derivations     atomic.Int64
	mostDerivations int64
}

func newEngine(ctx context.Context, program *Program, options plan.Options, intern func([]byte) batch.ID) *engine {
	e := &engine{program: program, options: options, intern: intern, renew: func(*store.Snapshot) {}, ids: map[rdf.Term]batch.ID{}, mostDerivations: 1 << 62}
	e.keeper = &keeper{ctx: ctx, budget: options.Budget, threads: options.Threads, rdfType: e.id(rdfType)}
	return e
}

func (e *engine) id(t rdf.Term) batch.ID {
	id, known := e.ids[t]
	if !known && !t.IsZero() {
		id = e.intern([]byte(termkey.Of(t)))
		e.ids[t] = id
	}
	return id
}

func (e *engine) match(a atom) (m match) {
	for i, n := range a {
		m.ids[i] = e.id(n.Term)
	}
	m.named = a.named()
	return m
}

// node is a rule with the IDs of one generation.
type node struct {
	*rule
	matches, makes []match // for each read, and each head
	variants       []*variant
	chain          *chain // nil unless it is transitive
}

func (e *engine) newNode(r *rule) *node {
	r = e.onLeaders(r)
	n := &node{rule: r, variants: make([]*variant, 1+len(r.reads)+len(r.heads)), chain: r.chain()}
	for _, read := range r.reads {
		n.matches = append(n.matches, e.match(read.atom))
	}
	for _, h := range r.heads {
		n.makes = append(n.makes, e.match(h.atom))
	}
	return n
}

// made returns what one of the heads adds.
func (n *node) made(i int) match {
	m := n.makes[i]
	if n.heads[i].projected {
		m.ids[graph], m.named = batch.Unbound, false
	}
	return m
}

func (n *node) variant(at int, build func() *variant) *variant {
	if n.variants[at] == nil {
		n.variants[at] = build()
	}
	return n.variants[at]
}

func (n *node) whole() *variant { return n.variant(0, n.rule.whole) }

func (n *node) affected(i int) *variant {
	return n.variant(1+i, func() *variant { return n.rule.affected(i) })
}

func (n *node) making(i int) *variant {
	return n.variant(1+len(n.reads)+i, func() *variant { return n.rule.making(i) })
}

// possible reports whether each joined atom has a match, given the statement that an atom matches, if that is not nil.
// It is much cheaper than a plan, and it is where the ground atoms are checked.
func (n *node) possible(on *state, probe *atom, statement index.Key) bool {
	for i, read := range n.reads {
		if !read.joined {
			continue
		}
		m := n.matches[i]
		for position, own := range read.atom {
			// A named graph has the members, where the default graph has their leader.
			if probe != nil && own.IsVar() && own.Var >= 0 && (on.groups == nil || probe.named() == read.named()) {
				if at := slices.Index(probe[:], own); at >= 0 {
					m.ids[position] = statement[at]
				}
			}
		}
		if !on.has(m) {
			return false
		}
	}
	return true
}

// fewChanges is how many are tried one by one before a plan is made for them.
const fewChanges = 32

// worthPlanning reports whether a variant may have solutions.
func (e *engine) worthPlanning(n *node, v *variant, on *state, changes []*run) bool {
	if v.delta == nil || rowsIn(changes) > fewChanges || on.derived != nil {
		return n.possible(on, nil, index.Key{})
	}
	probe := e.match(v.probe)
	for _, r := range changes {
		for statement := range statementsOf(r.pieces) {
			if probe.admits(statement) && n.possible(on, &v.probe, statement) {
				return true
			}
		}
	}
	return false
}

// sink takes a batch of solutions, with a column for each of the query's.
type sink = func(cols [][]batch.ID, rows int) error

// solve runs a variant. It calls newSink for each worker, with a reader of the solutions' terms.
func (e *engine) solve(n *node, v *variant, on *state, changes []*run, newSink func(*dict.Reader) sink) error {
	batch.Must(context.Cause(e.ctx))
	if !e.worthPlanning(n, v, on, changes) {
		return nil
	}
	opts := e.options
	opts.DefaultGraph, opts.Budget = new(rdf.Term), opts.Budget.Child()
	defer opts.Budget.Close()
	opts.Rule = &plan.Rule{Delta: v.delta, Graphs: n.graphs(on), NewSink: func(terms *dict.Terms) sink { return newSink(terms.NewReader()) }}
	opts.Rule.Changes = func(constants index.Key, quads bool) []plan.Table {
		return on.tablesOf(match{constants, quads}, changes, nil)
	}
	if !v.onlyStored {
		opts.Rule.Groups, opts.Rule.AnyMember, opts.Rule.Proves, opts.Rule.OwnChanges = on.groups, v.anyMember, on.expands, v.ownChanges
	}
	if on.derived != nil {
		opts.Rule.Facts = on.facts
	}
	e.renew(on.snapshot)
	p, err := plan.Build(e.ctx, v.query, on.snapshot, opts)
	if err != nil {
		return err
	}
	return p.Drain(e.ctx)
}

// graphs returns the names that the rule's GRAPH patterns may have, or nil if it has none. The catalog alone lacks
// those that only rules have filled.
func (n *node) graphs(on *state) []batch.ID {
	var names []batch.ID
	named, plain := false, true
	for _, m := range slices.Concat(n.matches, n.makes) {
		if named = named || m.named; m.ids[graph] != batch.Unbound {
			names = append(names, m.ids[graph])
		}
	}
	if !named {
		return nil
	}
	sparql.WalkPattern(n.query.Where, func(p sparql.Pattern) {
		switch p.(type) {
		case *sparql.BGP, *sparql.Join, *sparql.Graph, *sparql.Filter, *sparql.Extend, *sparql.Values:
		default:
			plain = false
		}
	})
	if !plain || slices.ContainsFunc(n.reads, func(r read) bool { return !r.joined }) { // The planner may go through them all.
		names = append(names, on.graphs()...)
	}
	catalog := on.snapshot.Asserted().Graphs()
	names = slices.DeleteFunc(names, func(name batch.ID) bool { _, listed := slices.BinarySearch(catalog, name); return listed })
	if len(names) == 0 {
		return catalog
	}
	return slices.Compact(slices.Sorted(slices.Values(append(names, catalog...))))
}

var errEnough = errors.New("no more solutions are wanted")

// solutions returns up to so many different solutions of a variant, and whether there are no more.
func (e *engine) solutions(n *node, v *variant, on *state, changes []*run, most int) (rows [][]batch.ID, all bool) {
	seen := map[string]bool{}
	err := e.solve(n, v, on, changes, func(terms *dict.Reader) sink {
		return func(cols [][]batch.ID, count int) error {
			e.termsMu.Lock()
			defer e.termsMu.Unlock()
			for at := range count {
				row := make([]batch.ID, len(cols))
				for i, col := range cols {
					if row[i] = col[at]; row[i].IsLocal() {
						row[i] = e.intern(terms.Key(row[i]))
					}
				}
				if key := keyOf(row); !seen[key] && len(rows) == most {
					return errEnough
				} else if !seen[key] {
					seen[key], rows = true, append(rows, row)
				}
			}
			return nil
		}
	})
	if !errors.Is(err, errEnough) {
		batch.Must(err)
	}
	return rows, err == nil
}

// distinct is solutions for some variables of a whole rule.
func (e *engine) distinct(r *rule, vars []sparql.Var, on *state, most int) (rows [][]batch.ID, all bool) {
	n := e.newNode(r)
	return e.solutions(n, n.whole().showing(vars), on, nil, most)
}

func keyOf(ids []batch.ID) string {
	key := make([]byte, 0, 8*len(ids))
	for _, id := range ids {
		key = binary.LittleEndian.AppendUint64(key, uint64(id))
	}
	return string(key)
}

func termOf(terms *dict.Reader, id batch.ID) rdf.Term {
	return termkey.To[rdf.Term](string(terms.Key(id)))
}

// terms returns a reader of a snapshot's terms, and of those interned since.
func (e *engine) terms(snapshot *store.Snapshot) *dict.Reader {
	e.renew(snapshot)
	return snapshot.Terms(nil).NewReader()
}
