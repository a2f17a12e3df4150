package store

import (
	"context"
	"fmt"
	"io/fs"
)

// CheckEmpty returns an error that wraps [fs.ErrExist] if the snapshot has a statement, a graph or rules.
func (s *state) CheckEmpty() error {
	if s.statements() > 0 || s.catalog.count > 0 || len(s.base.rules) > 0 {
		return fmt.Errorf("the database is not empty, and will not be overwritten: %w", fs.ErrExist)
	}
	return nil
}

// Adopt makes the database a copy of another, with its rules and settings, in one commit and without parsing.
// Unless replace is set, the database must be empty.
func (s *Store) Adopt(ctx context.Context, other *Store, replace bool) error {
	from, err := other.SnapshotContext(ctx)
	if err != nil {
		return err
	}
	defer from.Close()
	tx, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := tx.CheckEmpty(); err != nil && !replace {
		return err
	}
	err = tx.do(func() error {
		w := tx.store
		ctx, cancel := w.whileOpen(ctx)
		defer cancel()
		names, err := from.copyTo(ctx, w.medium, w.serial.Add(1))
		var base *generation
		if err == nil {
			base, err = openGeneration(w.medium, names)
		}
		if err != nil {
			removeFiles(w.medium, names)
			return err
		}
		base.obsolete.Store(true)
		base.rules = from.base.rules
		w.documents.Store(max(w.documents.Load(), other.documents.Load()))
		tx.base.release()
		tx.editor, tx.rules, tx.union = editor{state: newState(base)}, base.rules, from.union
		return nil
	})
	if err == nil {
		_, err = tx.Commit()
	}
	return err
}
