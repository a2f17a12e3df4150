package expr

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

var truthIDs = [undecided + 1]batch.ID{isFalse: batch.False, isTrue: batch.True}

// identify sets out to the ID of the value in each row of a frame.
func (s *site) identify(f frame, out []batch.ID, asKey bool) {
	switch {
	case s.op == opConstant:
		fill(out, s.e.writer.id(s.constant, asKey))
	case s.op == opVariable:
		for i, id := range s.column(s.slot, f) {
			out[i] = s.e.writer.pass(id, asKey)
		}
	case s.op == sparql.OpIf:
		s.identifyIf(f, out, asKey)
	case s.op == sparql.OpCoalesce:
		s.identifyCoalesce(f, out, asKey)
	case isCondition(s.op):
		truths := resize(s.env, &s.e.truths, f.n)
		s.test(f, truths)
		for i, t := range truths {
			out[i] = truthIDs[t&undecided]
		}
	default:
		s.identifyComputed(f, out, asKey)
	}
}

// isCondition reports whether an operator gives a boolean, and has better methods in test than eachRow.
func isCondition(op sparql.Op) bool {
	return sparql.OpOr <= op && op <= sparql.OpIn || op == sparql.OpBound || op == sparql.OpStrStarts ||
		sparql.OpSameTerm <= op && op <= sparql.OpIsNumeric
}

// eachBranch evaluates the condition of an IF, and visits each argument that has rows, which are in the
// workspace's branch. Rows that neither visit covers are errors.
func (s *site) eachBranch(f frame, visit func(kid *site)) {
	w := s.workspace()
	truths := resize(s.env, &w.argTruths, f.n)
	s.kids[0].test(f, truths)
	for i, outcome := range [...]truth{isTrue, isFalse} {
		w.branch.reset(f)
		if narrow(s.env, &w.branch, truths, setOf(outcome)); w.branch.n > 0 {
			visit(&s.kids[1+i])
		}
	}
}

func (s *site) identifyBranch(kid *site, out []batch.ID, asKey bool) []batch.ID {
	return within(s.env, &s.work.branch, out, &s.work.argIDs, func(f frame, out []batch.ID) {
		kid.identify(f, out, asKey)
	})
}

func (s *site) identifyIf(f frame, out []batch.ID, asKey bool) {
	clear(out)
	s.eachBranch(f, func(kid *site) { s.identifyBranch(kid, out, asKey) })
}

func (s *site) identifyCoalesce(f frame, out []batch.ID, asKey bool) {
	w := s.workspace()
	w.branch.reset(f)
	for i := 0; i < len(s.kids) && w.branch.n > 0; i++ {
		ids := s.identifyBranch(&s.kids[i], out, asKey)
		bound := resize(s.env, &w.marks, len(ids))
		for j, id := range ids {
			bound[j] = bit(id != batch.Unbound)
		}
		narrow(s.env, &w.branch, bound, setOf[uint8](0))
	}
}

func (s *site) identifyComputed(f frame, out []batch.ID, asKey bool) {
	w := s.workspace()
	if s.castTo == termkey.Date && s.args[0].op == opVariable && w.vector.castToDates(s.env, s.column(s.slot, f), out) {
		return
	}
	s.eachVector(f, func(v *vector) {
		within(s.env, &w.open, out, &w.ids, func(_ frame, out []batch.ID) { s.identifyVector(v, out, asKey) })
	})
	within(s.env, &w.open, out, &w.ids, func(f frame, out []batch.ID) {
		ids, memo := consult(s, f, &w.idMemos[bit(asKey)])
		if asKey && memo == nil && f.n >= minKernelRows {
			convertRows(s, f, ids, out, nil, s.e.writer.ticket)
			s.e.writer.redeem(out)
		} else {
			convertRows(s, f, ids, out, memo, func(v *value) batch.ID { return s.e.writer.id(v, asKey) })
		}
	})
}

// identifyVector leaves anything in the rows that are open.
func (s *site) identifyVector(v *vector, out []batch.ID, asKey bool) {
	if v.tag == termkey.Decimal && v.some == 0 && v.scale == 0 && v.bits < inlineBits {
		for i, n := range v.ints {
			out[i] = batch.Number(batch.Integer, n)
		}
		return
	}
	var computed value
	for i, flags := range v.flags {
		switch {
		case flags&(open|failed) != 0:
			out[i] = batch.Unbound
		case xsd.IsFloating(v.tag):
			out[i] = s.e.writer.floatID(v.tag, v.floats[i], asKey)
		default:
			id, ok := inlineNumber(exactTag(flags), v.ints[i], v.scale)
			if !ok {
				id = s.e.writer.id(computed.setExact(exactTag(flags), xsd.NewDecimal(v.ints[i], v.scale)), asKey)
			}
			out[i] = id
		}
	}
}
