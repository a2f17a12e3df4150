package store

import (
	"context"
	"errors"
	"slices"

	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/equal"
	"github.com/weft/weft/internal/index"
)

// RuleFile is the text of some rules. The store keeps it for the [Reasoner], and does not read it.
type RuleFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
	Base string `json:"base,omitempty"`
}

// Reasoner works out what a database's rules infer, for one transaction at a time. It runs under [batch.Guard].
type Reasoner interface {
	// Maintain brings the entailed statements up to date, given the asserted ones that may have changed. It may
	// give up midway, and then Derive is called.
	Maintain(ctx context.Context, in *Inference, touched []index.Key) (done bool, err error)
	// Derive passes keep all that follows from the asserted statements.
	Derive(ctx context.Context, in *Inference, keep func(Closure) error) error
}

// Closure is what follows from the asserted statements.
type Closure struct {
	// Inferred has the statements that are not asserted.
	Inferred []bulk.Sorted
	// Groups, unless nil, has the equal terms, and Led those of them that are no leaders. Statements of the default
	// graph that have one of those are left out, asserted or not.
	Groups *equal.Groups
	Led    *index.IDSet
}

var errNoReasoner = errors.New("the database has rules, and nothing to run them with")

// SetReasoner must be called before a database with rules is changed, and before the store is shared.
func (s *Store) SetReasoner(r Reasoner) { s.reasoner = r }

// SetRules replaces the rules, and all that they infer, in one commit.
func (s *Store) SetRules(ctx context.Context, rules []RuleFile, opts LoadOptions, reasoner Reasoner) error {
	tx, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if len(rules) == 0 && len(tx.rules) == 0 {
		return nil
	}
	tx.opts, tx.rules = opts.withDefaults(), slices.Clone(rules)
	if err := tx.do(func() error { return tx.derive(reasoner) }); err != nil {
		return err
	}
	_, err = tx.Commit()
	return err
}

// watch starts to collect the changes that the rules have not seen.
func (tx *Tx) watch() {
	if tx.stale, tx.touched = false, nil; len(tx.rules) > 0 {
		tx.touched = []index.Key{}
	}
}

// infer brings the entailed tables up to date.
func (tx *Tx) infer() error {
	reasoner := tx.store.reasoner
	switch {
	case len(tx.rules) == 0 || !tx.stale && len(tx.touched) == 0:
		return nil
	case reasoner == nil:
		return errNoReasoner
	case tx.stale:
		return tx.derive(reasoner)
	}
	ctx, cancel := tx.store.whileOpen(tx.ctx)
	defer cancel()
	in := &Inference{tx: tx}
	done, err := reasoner.Maintain(ctx, in, tx.touched)
	if tx.flush(); err != nil {
		return err
	}
	if !done {
		return tx.derive(reasoner)
	}
	in.log()
	tx.watch()
	return nil
}

// derive moves the transaction to a generation whose entailed tables are worked out from scratch.
func (tx *Tx) derive(reasoner Reasoner) error {
	write := func(closure Closure) error {
		if tx.startRewrite(); len(tx.rules) > 0 {
			tx.rewrite.entail(tx.rules, closure)
			tx.rewrite.besideOld = tx.work == 0 && len(tx.base.rules) == 0
		}
		_, err := tx.finishRewrite()
		tx.watch()
		return err
	}
	if len(tx.rules) == 0 {
		return write(Closure{})
	}
	ctx, cancel := tx.store.whileOpen(tx.ctx)
	defer cancel()
	return reasoner.Derive(ctx, &Inference{tx: tx}, write)
}
