package exec

import (
	"slices"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
)

// Plan is a query that is ready to run.
type Plan struct {
	Root    *Pipeline
	Columns []Var
	// Shared lists the subqueries that a [Replay] reads, each after those that it reads itself.
	Shared []*Shared
	// Ordered says that the order of Root's rows must reach the output.
	Ordered bool
	// Query names the variables, the planner's own included.
	Query   *sparql.Query
	Env     *expr.Env
	Service Service
	// Threads is the most workers that a pipeline uses; 0 means one for each core.
	Threads int
	Tuning  Tuning
	// Replan returns a plan of the same query on the same snapshot, for the nodes that are left or for this one alone.
	Replan func(alone bool) (*Plan, error)

	// shipment is nil unless other nodes take part.
	shipment *shipment
	builds   []*build
	// outcome is the parent of every halt of the plan's one run.
	outcome halt
	output  Estimate // stands for the output among the operators
}

// Tuning overrides the engine's choices, so that tests reach every path with little data.
type Tuning struct {
	// BatchSize is the most rows in a batch, up to [batch.Size].
	BatchSize int
	// MorselRows is the size of every morsel. Setting it also starts all workers at once, free cores or not.
	MorselRows int
	// SpillRows is how many rows or groups make an operator spill, whatever memory there is.
	SpillRows int
	Join      JoinMethod
	Filters   FilterUse
	Nodes     NodeTuning
}

// FilterUse says which runtime filters a plan has.
type FilterUse uint8

// The uses of runtime filters.
const (
	UsefulFilters FilterUse = iota
	NoFilters
	AllFilters
)

// JoinMethod is a way to join.
type JoinMethod uint8

// The join methods.
const (
	// AutoJoin leaves the choice to the planner and to [IndexJoin].
	AutoJoin JoinMethod = iota
	// ForceIndex pushes bindings into patterns wherever that is possible, and always seeks the index.
	ForceIndex
	// ForceTable pushes bindings in likewise, but looks them up in a table of the pattern's rows.
	ForceTable
	// ForceHash evaluates each pattern by itself wherever that is possible, and joins by hashing.
	ForceHash
)

// Pipeline is a source of rows and what is done to them.
type Pipeline struct {
	Source Source
	Steps  []Step

	// inputs are the pipelines that its operators run, and builds those that they have a claim on.
	inputs              []*Pipeline
	builds              []*build
	abandoned, released atomic.Bool
	maxParallel         int
}

// Operator is a [Source] or a [Step].
type Operator interface {
	// narrow tells the operator what is needed of its output, and returns what it needs of its input.
	narrow(need need) need
	describe(e *explainer) description
	estimate() *Estimate
}

// Source is an operator that starts a pipeline.
type Source interface {
	Operator
	feed(to *flow) error
}

// Step is a pipelined operator.
type Step interface {
	Operator
	// open returns one worker's instance of the step.
	open(w *worker, next sink) sink
}

// sink takes a batch of at least one row.
type sink func(b *batch.Batch) error

// Estimate is what the planner expects of an operator. Every operator embeds one.
type Estimate struct {
	Rows float64
	// RowCost, on a source, is the nanoseconds that each of its rows causes in the rest of the pipeline.
	RowCost float64
	passes  Vars
	wanted  need
}

func (e *Estimate) estimate() *Estimate { return e }

// EstimateOf returns an operator's estimate, for the planner to fill in.
func EstimateOf(op Operator) *Estimate { return op.estimate() }

// need is what the operators downstream make of some rows.
type need struct {
	vars Vars
	// keys are the vars whose IDs are compared, so a computed value must be interned.
	keys Vars
	// counts is false where it makes no difference how often a row occurs.
	counts bool
	keeps  arrangement
}

// arrangement is how much of the way in which rows come must be kept.
type arrangement uint8

const (
	anyOrder arrangement = iota
	// inPlace rows must be dealt with in the push that brings them.
	inPlace
	// inSequence rows must also come in the same order in every run.
	inSequence
)

func (n need) keeping(a arrangement) need {
	n.keeps = max(n.keeps, a)
	return n
}

// gathered returns what is needed of rows that are all kept before any is used.
func (n need) gathered() need {
	if n.keeps == inPlace {
		n.keeps = anyOrder
	}
	return n
}

func (n need) reading(vars Vars) need {
	n.vars = n.vars.Union(vars)
	return n
}

func (n need) comparing(vars ...Var) need {
	n.vars, n.keys = n.vars.With(vars...), n.keys.With(vars...)
	return n
}

func (n need) without(vars ...Var) need {
	gone := VarsOf(vars...)
	n.vars, n.keys = n.vars.Minus(gone), n.keys.Minus(gone)
	return n
}

func (n need) union(other need) need {
	return need{n.vars.Union(other.vars), n.keys.Union(other.keys), n.counts || other.counts, max(n.keeps, other.keeps)}
}

// optional is a step that may turn out to have no effect on what is needed.
type optional interface{ idle() bool }

// narrowSteps is narrowPipelined for a branch whose owner must have all that a batch gives when the push returns.
func narrowSteps(steps *[]Step, n need) need {
	input := narrowPipelined(steps, n.keeping(inPlace))
	input.keeps = anyOrder
	return input
}

// narrowPipelined narrows steps from the last to the first, and drops the idle ones.
func narrowPipelined(steps *[]Step, n need) need {
	for i, step := range slices.Backward(*steps) {
		step.estimate().passes, step.estimate().wanted = n.vars, n
		before := step.narrow(n)
		if o, ok := step.(optional); ok && o.idle() {
			(*steps)[i] = nil
		} else {
			n = before
		}
	}
	*steps = slices.DeleteFunc(*steps, func(step Step) bool { return step == nil })
	return n
}

func (p *Pipeline) narrow(n need) {
	n = p.countDistinct(narrowPipelined(&p.Steps, n))
	p.Source.estimate().passes, p.Source.estimate().wanted = n.vars, n
	p.Source.narrow(n)
}

// Rows returns the estimate of the pipeline's output.
func (p *Pipeline) Rows() float64 { return p.last().estimate().Rows }

func (p *Pipeline) last() Operator {
	if len(p.Steps) == 0 {
		return p.Source
	}
	return p.Steps[len(p.Steps)-1]
}
