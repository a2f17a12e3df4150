package plan

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
)

// joinLoosely joins two streams whose shared variables may all be unbound on some side, as those from BIND
// and OPTIONAL may. Rather than compare every pair of rows, it makes one of them a key where it is bound.
// It reports whether it did.
func (p *planner) joinLoosely(s, build *stream, g goal) bool {
	const fewValues = 8
	shared := s.binds.Intersect(build.binds)
	values, isValues := build.source.(*exec.Values)
	if shared.IsEmpty() || s.always.Meets(build.always) || p.splits >= maxSplits ||
		isValues && len(build.steps) == 0 && values.Count <= fewValues && p.method == exec.AutoJoin {
		return false
	}
	p.splits++
	rows, certain := p.shareStream(build), shared.Intersect(s.always).List()
	if len(certain) == 0 {
		s.split(shared.List()[0], g,
			func(bound *stream) { p.hashJoin(bound, rows.start(p, nil, goal{}), g) },
			func(unbound *stream) { p.joinOnKeys(unbound, rows.start(p, nil, goal{}), nil, g) })
		return true
	}

	// In the one table that both joins share, Unbound is a key like any other. Each row looks that up too.
	v, kept, first, second := certain[0], p.fresh(), s.branch(), s.branch()
	p.joinOnKeys(first, rows.start(p, nil, goal{}), []variable{v}, g)
	second.alias(kept, v)
	second.set(v, batch.Unbound)
	p.joinOnKeys(second, rows.start(p, nil, goal{}), []variable{v}, g)
	second.alias(v, kept)
	second.forget(kept)
	second.rows, second.cost = 0, s.rows*probeCost
	s.fork([]*stream{first, second}, g)
	return true
}
