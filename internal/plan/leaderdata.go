package plan

import (
	"iter"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/store"
)

// HasEqualTerms reports whether the views lack triples that only [Data.Matches] finds.
func (d *Data) HasEqualTerms() bool { return d.triples.equal != nil }

// Twin returns one term for all those that have the same triples as one.
func (d *Data) Twin(id batch.ID) batch.ID {
	if e := d.triples.equal; e != nil && e.besides == nil {
		return e.Leader(id)
	}
	return id
}

// Matches yields the triples of a default graph with equal terms that match a pattern, in which Unbound is anything.
func (d *Data) Matches(pattern index.Key) iter.Seq[index.Key] {
	e := d.triples.equal
	return func(yield func(index.Key) bool) {
		for stored := range store.Matches(d.View, e.Stored(pattern)) {
			for triple := range e.Expand(stored, pattern) {
				if !yield(triple) {
					return
				}
			}
		}
		if e.besides == nil {
			return
		}
		for triple := range store.Matches((&Data{triples: *e.besides}).View, pattern) {
			if !d.Snapshot.Has(triple) && !yield(triple) {
				return
			}
		}
	}
}
