package plan

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
)

// substitute replaces a variable in the group's atoms.
func (sc *schedule) substitute(v variable, replacement slot) {
	for i, r := range sc.relations {
		if a, ok := r.(*atom); ok {
			sc.relations[i] = a.with(v, replacement)
		}
	}
}

// namesGraph reports whether a variable is that of a pattern's graph, which the dataset restricts.
func (sc *schedule) namesGraph(v variable) bool {
	return slices.ContainsFunc(sc.relations, func(r relation) bool { return graphVariable(r) == v })
}

// substituteConstants makes a variable that has one value a constant in the atoms, which then have exact counts.
func (sc *schedule) substituteConstants() {
	for _, r := range sc.relations {
		if row, ok := r.(*values); ok && row.rows == 1 {
			for i, v := range row.vars {
				if id := row.cols[i][0]; id != batch.Unbound && (!sc.dataset.restricted || !sc.namesGraph(v)) {
					sc.substitute(v, constant(id))
				}
			}
		}
	}
}

// joinEquals turns FILTER(?x = ?y) into a join on one variable, where the data shows that equal values are
// the same term.
func (sc *schedule) joinEquals(input *stream) {
	for i := 0; i < len(sc.clauses); i++ {
		test, ok := sc.clauses[i].expr.(*sparql.Call)
		if !ok || sc.clauses[i].kind != filterClause || test.Op != sparql.OpEqual && test.Op != sparql.OpSameTerm {
			continue
		}
		for side := range test.Args {
			kept, isVar := test.Args[side].(variable)
			gone, alsoVar := test.Args[1-side].(variable)
			if isVar && alsoVar && sc.canReplace(input, gone, kept) && (test.Op == sparql.OpSameTerm || sc.equalOnlyIfSame(gone, kept)) {
				sc.substitute(gone, varSlot(kept))
				sc.clauses = slices.Insert(slices.Delete(sc.clauses, i, i+1), 0, newTotalBind(gone, kept))
				break
			}
		}
	}
}

// canReplace reports whether only atoms bind gone, and kept is bound in every row.
func (sc *schedule) canReplace(input *stream, gone, kept variable) bool {
	goneIsBound, keptIsBound := false, input.always.Has(kept)
	for _, r := range sc.relations {
		facts := r.facts()
		if _, isAtom := r.(*atom); facts.mentions.Has(gone) && (!isAtom || facts.binds.Has(kept)) {
			return false
		}
		goneIsBound, keptIsBound = goneIsBound || facts.always.Has(gone), keptIsBound || facts.always.Has(kept)
	}
	// An earlier replacement may be waiting to copy gone.
	copied := slices.ContainsFunc(sc.clauses, func(c *clause) bool { return c.kind == bindClause && c.expr == sparql.Expr(gone) })
	return goneIsBound && keptIsBound && !copied && !input.binds.Has(gone) && !sc.namesGraph(gone)
}

// equalOnlyIfSame reports whether one variable has only terms that equal no others (IRIs, blank nodes and
// strings), or both have only values of one type, scale and time zone.
func (sc *schedule) equalOnlyIfSame(x, y variable) bool {
	plain := []batch.Range{sc.storedFrom(termkey.Blank, termkey.IRI), sc.storedFrom(termkey.Lang, termkey.String)}
	if sc.isNode(x) || sc.isNode(y) || sc.isWithin(x, plain) || sc.isWithin(y, plain) {
		return true
	}
	_, shared := sc.sharedStretch(x, y)
	return shared
}

// storedFrom returns the IDs of the dictionary's terms whose tags are from first to last.
func (p *planner) storedFrom(first, last termkey.Tag) batch.Range {
	d := p.env.Terms.Dict()
	return batch.Range{Lo: d.TagRange(first).Lo, Hi: d.TagRange(last).Hi}
}

func (sc *schedule) isNode(v variable) bool {
	return slices.ContainsFunc(sc.relations, func(r relation) bool {
		a, ok := r.(*atom)
		return ok && (a.slots[subject].v == v || a.slots[predicate].v == v)
	})
}

// isWithin reports whether some atom has no value for a variable outside the ranges.
func (sc *schedule) isWithin(v variable, ranges []batch.Range) bool {
	return sc.someScan(v, func(w *way) bool { return w.view.Exact() && w.countIn(ranges) == w.count() })
}

// someScan reports whether a way to scan one of the atoms, in the order of v, passes a test.
func (sc *schedule) someScan(v variable, test func(w *way) bool) bool {
	return slices.ContainsFunc(sc.relations, func(r relation) bool {
		a, ok := r.(*atom)
		return ok && slices.ContainsFunc(a.scans(), func(w *way) bool { return a.leading(w) == v && test(w) })
	})
}

// negateOptionals makes an anti join of an OPTIONAL whose matches a FILTER(!BOUND(?v)) then drops.
func (sc *schedule) negateOptionals() {
	for at, filter := range sc.upcoming() {
		not, _ := filter.expr.(*sparql.Call)
		if filter.kind != filterClause || not == nil || not.Op != sparql.OpNot {
			continue
		}
		if bound, _ := not.Args[0].(*sparql.Call); bound == nil || bound.Op != sparql.OpBound {
			continue
		}
		// Whatever else binds the variable, the rows that the OPTIONAL has matched are dropped.
		for i, c := range sc.clauses[:at] {
			if c.kind == optionalClause && !filter.mentions.IsEmpty() && c.body.always.Covers(filter.mentions) {
				negated := *c
				negated.join, negated.binds = exec.Anti, nil
				sc.clauses[i] = &negated
			}
		}
	}
}
