package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/dict"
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

// entail makes the next entailed tables those of a closure.
func (r *rewrite) entail(rules []RuleFile, c Closure) {
	r.rules = rules
	triples, quads := r.carry(families[0], families[2], true), r.carry(families[1], families[3], true)
	for _, rows := range c.Inferred {
		if len(rows.Columns) == len(SPO.Columns()) {
			triples.Rows = append(triples.Rows, rows)
		} else {
			quads.Rows = append(quads.Rows, rows)
		}
	}
	if r.entailed = []bulk.Numbered{triples, quads}; c.Groups == nil {
		return
	}
	views := make([]*index.View, 0, len(triples.Tables)+len(triples.Rows))
	for i := range triples.Tables {
		views = append(views, &triples.Tables[i].Old)
	}
	for i := range triples.Rows {
		views = append(views, &triples.Rows[i].View)
	}
	inParallel(len(views), func(i int) { *views[i] = index.Counted(index.Without(*views[i], c.Led)) })
	groups := r.carry(families[4], families[4], false)
	groups.Rows[0].View = c.Groups.ByMember
	r.entailed = append(r.entailed, groups)
}

// keepEntailed makes the next entailed tables those that there are.
func (r *rewrite) keepEntailed() {
	r.rules = r.from.base.rules
	inOrder := len(r.from.base.files[unsortedPart]) == 0
	for _, orders := range families[2:] {
		r.entailed = append(r.entailed, r.carry(orders, orders, inOrder))
	}
}

// carry returns the tables of one family with the statements of another, whose IDs may not renumber in order.
func (r *rewrite) carry(from, to []Order, inOrder bool) bulk.Numbered {
	n, first := bulk.Numbered{Tables: r.from.bulkTables(from)}, &r.from.tables[from[0]]
	rows := bulk.Sorted{View: first.View(), Columns: from[0].Columns()}
	if inOrder {
		rows.View = &index.Run{Rows: index.RowsOf(slices.Collect(first.Inserted), len(rows.Columns))}
	}
	for i, order := range to {
		if n.Tables[i].Name = order.part(); !inOrder {
			n.Tables[i].Old = new(index.Table)
		}
	}
	n.Rows = []bulk.Sorted{rows}
	return n
}

// Inference is a transaction as a [Reasoner] sees it. It is for one goroutine at a time.
type Inference struct {
	tx      *Tx
	toggled []toggle

	scratch       blob.FS
	scratchPrefix string
	scratchFiles  int
}

type toggle struct {
	layer     Order
	statement index.Key
	present   bool
}

// Rules returns the rules to run.
func (in *Inference) Rules() []RuleFile { return in.tx.rules }

// Options returns what the transaction may use for bulk work.
func (in *Inference) Options() LoadOptions { return in.tx.opts }

// Size returns the number of entailed statements, and how many changes to them the log should take at most.
func (in *Inference) Size() (statements, changes int64) {
	return in.tx.entailedStatements(), in.tx.maxWork
}

// Snapshot returns the statements and terms as they are now. It lasts as long as the call to the reasoner, and is
// not closed.
func (in *Inference) Snapshot() *Snapshot {
	in.tx.flush()
	snap := newSnapshot(&in.tx.state, in.tx.union)
	snap.base.release() // The transaction has a reference.
	return snap
}

// Renew tells one of those snapshots of the terms that were added since it was taken.
func (in *Inference) Renew(snap *Snapshot) { snap.added = in.tx.base.adder.Added }

// Intern returns the ID of a term, which it adds if need be.
func (in *Inference) Intern(key []byte) batch.ID {
	if id := in.tx.find(key); id != batch.Unbound {
		return id
	}
	return in.tx.base.adder.Add(key)
}

// Set makes a statement entailed or not, and reports whether it was not so before.
func (in *Inference) Set(statement index.Key, present bool) bool {
	return in.toggle(toggle{entailed, statement, present})
}

// SetLink makes a row of [equal.Groups.ByMember] present or not.
func (in *Inference) SetLink(link index.Key, present bool) { in.toggle(toggle{equated, link, present}) }

func (in *Inference) toggle(t toggle) bool {
	changed := in.tx.set(t.layer, t.statement, t.present)
	if changed {
		in.toggled = append(in.toggled, t)
	}
	return changed
}

// Prepared returns what Keep was last given on the way to this state, or nil. A new generation starts without.
func (in *Inference) Prepared() any { return in.tx.prepared }

// Keep keeps a value for later transactions, if this one commits.
func (in *Inference) Keep(prepared any) { in.tx.prepared = prepared }

// Scratch returns a place and a free name for a temporary file, which the caller removes.
func (in *Inference) Scratch() (fs blob.FS, name string) {
	if s := in.tx.store; in.scratch == nil {
		in.scratch, in.scratchPrefix = s.medium.scratch(), dataFilePrefix(s.serial.Add(1))+"scratch-"
	}
	in.scratchFiles++
	return in.scratch, in.scratchPrefix + strconv.Itoa(in.scratchFiles)
}

// log records the changes that were not undone again, so that a replay needs no reasoner.
func (in *Inference) log() {
	tx := in.tx
	slices.SortStableFunc(in.toggled, func(a, b toggle) int {
		return cmp.Or(cmp.Compare(a.layer, b.layer), slices.Compare(a.statement[:], b.statement[:]))
	})
	terms := dict.NewTerms(tx.base.dict, tx.added, nil)
	readers := [4]*dict.Reader{terms.NewReader(), terms.NewReader(), terms.NewReader(), terms.NewReader()}
	for rest := in.toggled; len(rest) > 0; {
		if len(rest) > 1 && rest[0].layer == rest[1].layer && rest[0].statement == rest[1].statement {
			rest = rest[2:]
			continue
		}
		adding, removing := opEntail, opRetract
		if rest[0].layer == equated {
			adding, removing = opEquate, opSeparate
		}
		r := record{op: removing}
		if rest[0].present {
			r.op = adding
		}
		for position, id := range rest[0].statement {
			r.fields[position] = readers[position].Key(id)
		}
		tx.records, tx.work, rest = r.appendTo(tx.records), tx.work+r.work(), rest[1:]
	}
}

// Has reports whether the snapshot shows a statement. The default graph is Unbound.
func (s *Snapshot) Has(statement index.Key) bool {
	statement = s.Groups().Stored(statement)
	order := SPO
	if statement[3] != batch.Unbound {
		order = SPOG
	}
	return index.Prefixed(statement[:len(order.Columns())]...).Count(s.View(order)) > 0
}

// entailedGraphs returns the catalog, with the graphs that have only inferred statements.
func (s *Snapshot) entailedGraphs() []batch.ID {
	graphs, table := s.catalog.graphs(), s.tables[entailed+GSPO].View()
	if table.Len() == s.tables[GSPO].Len() {
		return graphs
	}
	graphs = slices.Concat(graphs, index.Leading(table))
	slices.Sort(graphs)
	return slices.Compact(graphs)
}

// checkEntailed checks that the entailed tables have each asserted statement, or nothing if there are no rules.
func (s *Snapshot) checkEntailed(ctx context.Context) error {
	for _, order := range []Order{SPO, SPOG} {
		table, width := s.tables[entailed+order].View(), len(order.Columns())
		if len(s.base.rules) == 0 {
			if table.Len() > 0 {
				return s.inconsistent((entailed + order).part(), "it has statements, and there are no rules")
			}
			continue
		}
		for piece := range index.Prefixed().Scan(s.tables[order].View(), width) {
			found := make([]bool, piece.N)
			index.Strike(&piece, found, table, width)
			for row, stored := range found {
				if !stored && !s.Has(piece.At(row)) {
					return s.inconsistent((entailed + order).part(), "it lacks an asserted statement")
				}
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}
