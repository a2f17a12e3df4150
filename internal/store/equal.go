package store

import (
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
