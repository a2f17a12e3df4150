package plan

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// Options are what a query is planned and run with.
type Options struct {
	// Bindings stand in for the variables of those names, wherever they occur.
	Bindings map[string]rdf.Term
	// Dataset, unless nil, replaces the query's own.
	Dataset *sparql.Dataset
	// DefaultGraph, unless nil, is the one graph that is the default when there is no dataset. The zero Term
	// is the graph without a name.
	DefaultGraph *rdf.Term
	// Union makes the default graph, where nothing above chooses it, the union of all graphs.
	Union bool
	// NoInferred hides the statements that rules infer.
	NoInferred bool
	// Rule is set for the body of a rule.
	Rule *Rule
	// BlankPrefix starts the labels that BNODE makes.
	BlankPrefix string

	Functions map[string]expr.Function
	Service   exec.Service
	Budget    *batch.Budget
	Threads   int
	Tuning    exec.Tuning
	// Cluster, unless nil, has the other nodes that the plan may use.
	Cluster Cluster

	// steer, unless nil, has the last word on the order of a join, so that tests can measure the others.
	steer func(o *ordering, chosen *partial) *partial
}

type (
	variable  = sparql.Var
	variables = exec.Vars
)

const noVar = exec.NoVar

// planner is the state of planning one query. Its failures unwind through batch.Abort.
type planner struct {
	query    sparql.Query // a copy, to which the planner adds variables
	snapshot *store.Snapshot
	env      *expr.Env
	terms    *dict.Reader
	method   exec.JoinMethod
	dataset  dataset
	rule     *Rule
	bindings map[variable]rdf.Term
	// splits counts the patterns that were planned twice, once for each side of a variable being bound.
	splits int
	steer  func(o *ordering, chosen *partial) *partial
	// hasty keeps searches to their first round, while alternatives are compared.
	hasty bool
	// unused is the first variable that is free.
	unused variable
	sharing
	// nodes and reach are nil if the plan is for this node alone.
	nodes *Nodes
	reach *exec.Reach
}

// Build plans a query on a snapshot, which must stay open until the plan has run.
func Build(ctx context.Context, q *sparql.Query, snapshot *store.Snapshot, opts Options) (*exec.Plan, error) {
	return build(ctx, q, snapshot, opts, time.Now())
}

func build(ctx context.Context, q *sparql.Query, snapshot *store.Snapshot, opts Options, now time.Time) (*exec.Plan, error) {
	if opts.NoInferred {
		snapshot = snapshot.Asserted()
	}
	terms := snapshot.Terms(opts.Budget)
	p := &planner{
		query: *q, snapshot: snapshot, terms: terms.NewReader(), method: opts.Tuning.Join, steer: opts.steer, rule: opts.Rule,
		env: &expr.Env{
			Context: ctx, Terms: terms, Budget: opts.Budget,
			Base: q.Base, Now: now, Functions: opts.Functions, BlankPrefix: opts.BlankPrefix, ExactSums: opts.Rule != nil,
		},
	}
	p.query.Vars, p.unused = slices.Clip(q.Vars), variable(len(q.Vars))
	if opts.Dataset != nil {
		p.query.Dataset = opts.Dataset
	}
	if len(opts.Bindings) > 0 {
		p.bindings = make(map[variable]rdf.Term)
		for v, name := range q.Vars {
			if term, ok := opts.Bindings[name]; ok {
				p.bindings[variable(v)] = term
			}
		}
	}

	result := &exec.Plan{Query: &p.query, Env: p.env, Service: opts.Service, Threads: opts.Threads, Tuning: opts.Tuning}
	if opts.Cluster != nil {
		p.findNodes(opts.Cluster)
		result.Replan = replanner(ctx, q, snapshot, opts, now)
	}
	err := batch.Guard(func() error {
		p.resolveDataset(opts.DefaultGraph, opts.Union || snapshot.UnionDefaultGraph())
		s, columns := p.form()
		s.expect(outputCost*float64(len(columns)), goal{})
		result.Root, result.Columns, result.Ordered = s.pipeline(), columns, s.ordered
		result.Shared = p.shared
		result.Narrow(p.reach)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// fresh returns a variable that nothing else uses.
func (p *planner) fresh() variable {
	if int(p.unused) == len(p.query.Vars) {
		p.query.Vars = append(p.query.Vars, sparql.HiddenPrefix+strconv.Itoa(len(p.query.Vars)))
	}
	p.unused++
	return p.unused - 1
}

// alternatives calls plan for each of n branches of a union. No row is in two of them, so they use the
// same fresh variables, which keeps batches narrow however many branches there are.
func (p *planner) alternatives(n int, plan func(i int)) {
	first, end := p.unused, p.unused
	for i := range n {
		p.unused = first
		plan(i)
		end = max(end, p.unused)
	}
	p.unused = end
}

// spend accounts for one more pattern, so that no query can plan for ever or fill memory with its plan.
func (p *planner) spend() {
	const patternBytes = 1 << 10
	if ctx := p.env.Context; ctx.Err() != nil {
		batch.Abort(context.Cause(ctx))
	}
	p.env.Budget.MustCharge(patternBytes)
}

func (p *planner) intern(term rdf.Term) batch.ID {
	if term.IsZero() {
		return batch.Unbound
	}
	return p.terms.Intern([]byte(termkey.Of(term)))
}

func (p *planner) compile(e sparql.Expr) exec.Expr {
	program, err := expr.Compile(e, p.env)
	batch.Must(err)
	return exec.Expr{Source: e, Program: program, Reads: exec.VarsIn(e), Volatile: expr.Volatile(e)}
}
