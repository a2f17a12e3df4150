package weft

import (
	"cmp"
	"context"
	"time"

	"github.com/weft/weft/internal/rules"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/store"
)

// RuleFile is some rules: a SPARQL prologue, and CONSTRUCT queries separated by ";".
type RuleFile struct {
	// Name is what messages and proofs call the file.
	Name string `json:"name"`
	Text string `json:"text"`
	// Base resolves relative IRIs.
	Base string `json:"base,omitempty"`
}

// RuleError refuses rules that recurse through negation, could invent terms for ever, or do not depend on the
// data alone. A commit fails with one if its schema would make the database's rules so. Its fields are Reason,
// and Rules, which names those at fault.
type RuleError = rules.Error

// RDFS returns the rules of RDFS entailment.
func RDFS() RuleFile { return shippedRules("rdfs") }

// OWLRL returns the rules of OWL 2 RL.
func OWLRL() RuleFile { return shippedRules("owl-rl") }

func shippedRules(name string) RuleFile {
	file, _ := rules.Shipped(name)
	return RuleFile(file)
}

// ReadRules returns [RDFS] for "rdfs", [OWLRL] for "owl-rl", and otherwise the file at that path, which may be
// compressed.
func ReadRules(name string) (RuleFile, error) {
	if file, ok := rules.Shipped(name); ok {
		return RuleFile(file), nil
	}
	text, base, err := source.ReadSPARQLFile(name)
	return RuleFile{name, text, base}, err
}

// CheckRules returns the error that [DB.SetRules] would on an empty database: a [SyntaxError] or a [RuleError].
func CheckRules(files ...RuleFile) error {
	for _, file := range files {
		if err := checkBase(file.Base); err != nil {
			return err
		}
	}
	_, err := rules.Compile(storedRules(files), false)
	return err
}

func storedRules(files []RuleFile) []store.RuleFile {
	stored := make([]store.RuleFile, len(files))
	for i, file := range files {
		stored[i] = store.RuleFile(file)
	}
	return stored
}

// RuleOptions configures [DB.SetRules]. A nil *RuleOptions is the zero value.
type RuleOptions struct {
	// Memory is the bytes that the work keeps before it spills to disk. The default is [Options.Memory].
	Memory int64
	// Progress, if set, is told how far it has come, one call at a time. It starts with [PhaseInferring].
	Progress func(Progress)
}

// PhaseInferring is the phase in which rules run. It counts the statements that they have inferred.
const PhaseInferring = rules.PhaseInferring

// RuleStats describes the work of [DB.SetRules].
type RuleStats struct {
	Inferred int64
	// Fixpoint is how long inferring took. The rest of the time went into writing the indexes.
	Fixpoint time.Duration
	Rules    []RuleStat // in the order of the files
}

// RuleStat is the work of one rule.
type RuleStat struct {
	// Name is from the comment above the rule, and may be empty. Source is its file and line.
	Name, Source string
	// Derivations counts the statements that it made, with those that were known already.
	Derivations int64
	// Time is that of finding them.
	Time time.Duration
}

// SetRules replaces the database's rules and infers all that follows, in one commit. From then on each commit
// keeps the inferred statements up to date, and queries see them unless they have [NoInferred].
func (db *DB) SetRules(ctx context.Context, opts *RuleOptions, files ...RuleFile) (stats RuleStats, err error) {
	opts = cmp.Or(opts, &RuleOptions{})
	if err := cmp.Or((&LoadOptions{Memory: opts.Memory}).check(), CheckRules(files...)); err != nil {
		return stats, err
	}
	reasoner := db.newReasoner()
	reasoner.Memory = cmp.Or(opts.Memory, reasoner.Memory)
	reasoner.Derived = func(derived rules.Stats) {
		stats = RuleStats{Inferred: derived.Inferred, Fixpoint: derived.Time}
		for _, rule := range derived.Rules {
			stats.Rules = append(stats.Rules, RuleStat(rule))
		}
	}
	building := store.LoadOptions{Memory: reasoner.Memory, Threads: db.threads}
	if opts.Progress != nil {
		building.Progress = func(phase string, done, total int64) { opts.Progress(Progress{phase, done, total}) }
	}
	if err := db.store.SetRules(ctx, storedRules(files), building, reasoner); err != nil {
		return RuleStats{}, err
	}
	return stats, nil
}

func (db *DB) newReasoner() *rules.Reasoner {
	return &rules.Reasoner{Options: db.planOptions(), Memory: int64(db.budget.Limit())}
}

// ClearRules removes the rules, and all that they inferred.
func (db *DB) ClearRules(ctx context.Context) error {
	_, err := db.SetRules(ctx, nil)
	return err
}

// Rules returns the database's rules as they are now.
func (db *DB) Rules() ([]RuleFile, error) { return onSnapshot(db, (*Snapshot).Rules) }

// Rules returns the files that [DB.SetRules] was last given.
func (s *Snapshot) Rules() (files []RuleFile, err error) {
	pinned, err := s.retain()
	if err != nil {
		return nil, err
	}
	defer pinned.Close()
	for _, file := range pinned.Rules() {
		files = append(files, RuleFile(file))
	}
	return files, nil
}

// NoInferred hides the statements that rules infer from a query, or from the WHERE clauses of an update.
func NoInferred() QueryOption {
	return func(s *querySettings) error {
		s.plan.NoInferred = true
		return nil
	}
}
