package store

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/index"
)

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
		return cmp.Or(cmp.Compare(a.layer, b.layer), a.statement.Compare(b.statement))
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
