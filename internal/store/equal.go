package store

import (
	"context"
	"errors"
	"iter"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/equal"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/termkey"
)

// GroupTables are the orders under which a snapshot that has [Snapshot.Groups] shows their two views.
var GroupTables = [...]Order{equated - entailed + SPO, equated - entailed + OPS}

// Groups returns the groups of equal terms, or nil if there are none. The views of the default graph then have only
// statements about their leaders.
func (s *Snapshot) Groups() *equal.Groups {
	if s.layer == 0 || s.tables[equated+SPO].Len() == 0 {
		return nil
	}
	return &equal.Groups{ByMember: s.tables[equated+SPO].View(), ByLeader: s.tables[equated+OPS].View(), IsIRI: s.IsIRI}
}

// IsIRI reports whether an ID is that of one of the snapshot's IRIs.
func (s *Snapshot) IsIRI(id batch.ID) bool { return s.hasTag(id, termkey.IRI) }

// IsResource reports whether an ID is that of one of the snapshot's IRIs or blank nodes.
func (s *Snapshot) IsResource(id batch.ID) bool { return s.IsIRI(id) || s.hasTag(id, termkey.Blank) }

func (s *Snapshot) hasTag(id batch.ID, tag termkey.Tag) bool {
	if id.Class() == batch.Added {
		return termkey.TagOf(s.added.Key(id)) == tag
	}
	return s.base.dict.TagRange(tag).Contains(id)
}

// Lookup returns the order of the default graph in which the statements that may match a pattern are closest together.
func Lookup(pattern index.Key) Order {
	switch s, p, o := pattern[0] != batch.Unbound, pattern[1] != batch.Unbound, pattern[2] != batch.Unbound; {
	case p && o:
		return POS
	case !p && s:
		return SPO
	case !p && o:
		return OPS
	}
	return PSO
}

// SpanOf returns where in a table the statements are that may match a pattern, in which Unbound matches anything.
func (o Order) SpanOf(pattern index.Key) index.Span {
	var prefix index.Key
	n, columns := 0, o.Columns()
	for ; n < len(columns) && pattern[columns[n]] != batch.Unbound; n++ {
		prefix[n] = pattern[columns[n]]
	}
	return index.Prefixed(prefix[:n]...)
}

// Matches yields the triples that match a pattern, given their view in each order of the default graph.
func Matches(view func(Order) index.View, pattern index.Key) iter.Seq[index.Key] {
	return func(yield func(index.Key) bool) {
		order := Lookup(pattern)
		for piece := range order.SpanOf(pattern).Scan(view(order), len(order.Columns())) {
			placed := piece.Place(order.Columns())
			for row := range placed.N {
				// Only a subject and an object are no prefix together.
				if triple := placed.At(row); (pattern[2] == batch.Unbound || pattern[2] == triple[2]) && !yield(triple) {
					return
				}
			}
		}
	}
}

// inferred counts the statements that the entailed tables stand for, and that are not asserted.
func (s *Snapshot) inferred() int64 {
	all := *s
	all.layer = entailed
	count, groups := s.entailedStatements()-s.statements(), all.Groups()
	if groups == nil {
		return count
	}
	// If a file is damaged, the count is of what is stored. Whatever reads that file next says so.
	err := batch.Guard(func() error {
		count += groups.Surplus(equal.Mentioning(groups.Leaders(), func(pattern index.Key) iter.Seq[index.Key] { return Matches(all.View, pattern) }))
		return nil
	})
	if errors.Is(err, ErrUnavailable) { // That passes, and must not leave a wrong count.
		batch.Abort(err)
	}
	return count
}

// checkGroups checks that each leader leads itself and another term, and that no statement has a term that it stands for.
func (s *Snapshot) checkGroups(ctx context.Context) error {
	groups, led := s.Groups(), new(index.IDSet)
	if groups == nil {
		return nil
	}
	previous := batch.Unbound
	for link := range index.Prefixed().Rows(groups.ByMember, len(SPO.Columns())) {
		member, leader := link[0], link[2]
		switch {
		case member == previous, member == leader && groups.Size(leader) < 2, s.IsIRI(member) && !s.IsIRI(leader),
			index.Prefixed(leader, link[1], leader).Count(groups.ByMember) == 0:
			return s.inconsistent((equated + SPO).part(), "a group of equal terms is malformed")
		case member != leader:
			led.Add(member)
		}
		previous = member
	}
	for statement := range Matches(s.View, index.Key{}) {
		if led.Meets(statement) {
			return s.inconsistent((entailed + PSO).part(), "it has a term that another stands for")
		}
	}
	return ctx.Err()
}
