package rules

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/store"
)

// PhaseInferring is the phase in which a closure is derived. It counts the inferred statements.
const PhaseInferring = "inferring"

// Reasoner implements [store.Reasoner].
type Reasoner struct {
	// Options are those of each rule's plan. Their budget is the one that queries share.
	Options plan.Options
	// Memory, unless 0, bounds what a derivation uses, if the transaction allows more.
	Memory int64
	// Derived, if set, is told of each closure that was derived from scratch, before it is written.
	Derived func(Stats)

	program *Program // of files and union
	files   []store.RuleFile
	union   bool
}

// Stats describes a derivation from scratch.
type Stats struct {
	Inferred int64
	Time     time.Duration
	Rules    []RuleStat
}

// RuleStat is what one rule cost.
type RuleStat struct {
	Name, Source string
	// Derivations counts the statements that it made, with those that were known already.
	Derivations int64
	// Time is that of finding them, without sorting them.
	Time time.Duration
}

func (r *Reasoner) newEngine(ctx context.Context, in *store.Inference) (*engine, error) {
	if union := in.Snapshot().UnionDefaultGraph(); r.program == nil || union != r.union || !slices.Equal(r.files, in.Rules()) {
		program, err := Compile(in.Rules(), union)
		if err != nil {
			return nil, err
		}
		r.program, r.files, r.union = program, in.Rules(), union
	}
	options, memory := r.Options, in.Options().Memory
	if options.Threads == 0 || options.Threads > in.Options().Threads {
		options.Threads = in.Options().Threads
	}
	if r.Memory > 0 {
		memory = min(memory, r.Memory)
	}
	options.Budget = options.Budget.Child()
	e := newEngine(ctx, r.program, options, in.Intern)
	e.renew, e.scratch, e.memory = in.Renew, in.Scratch, int(memory)
	return e, nil
}

// Derive implements [store.Reasoner].
func (r *Reasoner) Derive(ctx context.Context, in *store.Inference, keep func(store.Closure) error) error {
	start := time.Now()
	e, err := r.newEngine(ctx, in)
	if err != nil {
		return err
	}
	defer e.close()
	d := &derivation{engine: e, state: state{snapshot: in.Snapshot().Asserted()}, progress: func(int64) {}}
	for _, rule := range e.program.origins {
		d.stats = append(d.stats, RuleStat{Name: rule.name, Source: rule.place})
	}
	if report := in.Options().Progress; report != nil {
		d.progress = func(rows int64) { report(PhaseInferring, rows, 0) }
	}
	if d.run(); r.Derived != nil {
		r.Derived(Stats{d.inferred(), time.Since(start), d.stats})
	}
	return keep(d.result())
}

const (
	// changeCost is about how many statements a derivation from scratch handles in the time of one change.
	changeCost = 64
	// fewestChanges take about as long as the syncs of a new generation, whatever its size.
	fewestChanges = 8192
)

// prepared is a network, and the program that it is of.
type prepared struct {
	program *Program
	net     *network
}

// Maintain implements [store.Reasoner].
func (r *Reasoner) Maintain(ctx context.Context, in *store.Inference, touched []index.Key) (done bool, err error) {
	e, err := r.newEngine(ctx, in)
	if err != nil {
		return false, err
	}
	defer e.close()
	statements, changes := in.Size()
	m := &maintenance{engine: e, in: in, changesLeft: min(changes, max(statements/changeCost, fewestChanges))}
	e.mostDerivations = changeCost * m.changesLeft
	if kept, ok := in.Prepared().(prepared); ok && kept.program == e.program {
		m.net = kept.net
	}
	err = batch.Guard(func() error { m.run(touched); return nil })
	// Instances that the schema no longer has may be why the rules were refused.
	if _, refused := errors.AsType[*Error](err); refused || errors.Is(err, errTooMuch) {
		return false, nil
	}
	in.Keep(prepared{e.program, m.net})
	return err == nil, err
}
