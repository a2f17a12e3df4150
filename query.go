package weft

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
)

// Query parses and plans a SPARQL query of any form. It starts to run when the rows are first read, and
// stops when they are closed or ctx ends. The rows do not need the snapshot to stay open.
func (s *Snapshot) Query(ctx context.Context, query string, opts ...QueryOption) (*Rows, error) {
	parsed, run, err := s.prepare(ctx, query, opts)
	if err != nil {
		return nil, err
	}
	return newRows(ctx, parsed, run), nil
}

// Explain returns the plan that Query would run, as text for people to read.
func (s *Snapshot) Explain(ctx context.Context, query string, opts ...QueryOption) (string, error) {
	_, run, err := s.prepare(ctx, query, opts)
	if err != nil {
		return "", err
	}
	defer run.release()
	return run.plan.Explain(), nil
}

// execution is a plan with the snapshot and the share of memory that it holds.
type execution struct {
	plan     *exec.Plan
	snapshot *store.Snapshot
	budget   *batch.Budget
}

func (s *Snapshot) prepare(ctx context.Context, text string, opts []QueryOption) (*sparql.Query, *execution, error) {
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	settings, err := s.db.newSettings(opts)
	if err != nil {
		return nil, nil, err
	}
	query, err := settings.parseQuery(text)
	if err != nil {
		return nil, nil, err
	}
	e := &execution{budget: settings.plan.Budget}
	if e.snapshot, err = s.retain(); err != nil {
		return nil, nil, err
	}
	if e.plan, err = plan.Build(ctx, query, e.snapshot, settings.plan); err != nil {
		e.release()
		return nil, nil, err
	}
	return query, e, nil
}

func (db *DB) planOptions() plan.Options {
	return plan.Options{Budget: db.budget, Threads: db.threads, Cluster: db.cluster, Tuning: db.tuning}
}

func (db *DB) newSettings(opts []QueryOption) (*querySettings, error) {
	s := &querySettings{plan: db.planOptions()}
	s.plan.Functions, s.plan.Service, s.plan.Budget = *db.functions.Load(), db.services, db.budget.Child()
	s.speak(db.dialect)
	for _, apply := range opts {
		if err := apply(s); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *querySettings) parseQuery(text string) (*sparql.Query, error) {
	query, err := sparql.Parse(text, s.parse)
	if err != nil {
		return nil, err
	}
	return query, s.checkBindings("query", func(name string) bool { return slices.Contains(query.Vars, name) })
}

func (s *querySettings) checkBindings(kind string, hasVariable func(name string) bool) error {
	for name := range s.plan.Bindings {
		if strings.HasPrefix(name, sparql.HiddenPrefix) || !s.spareBindings && !hasVariable(name) {
			return fmt.Errorf("bind ?%s: the %s has no such variable", name, kind)
		}
	}
	return nil
}

// run runs the plan and then releases what it held.
func (e *execution) run(ctx context.Context, out exec.Output) error {
	defer e.release()
	return batch.Guard(func() error { return e.plan.Run(ctx, out) })
}

func (e *execution) release() {
	e.budget.Close()
	e.snapshot.Close()
}
