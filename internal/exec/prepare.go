package exec

import (
	"cmp"
	"slices"
)

// comparedBuilds is how many earlier builds a new one is compared with, which keeps huge plans linear.
const comparedBuilds = 64

// nest is what an operator draws on.
type nest struct {
	// inputs are pipelines that it runs, and branches steps that it pushes its input through.
	inputs   []*Pipeline
	branches []*[]Step
	builds   []**build
}

func nestOf(op Operator) nest {
	if n, ok := op.(interface{ nested() nest }); ok {
		return n.nested()
	}
	return nest{}
}

// limited is a step that only so many workers may run.
type limited interface{ maxParallel() int }

// Narrow works out which variables each operator must pass on, which builds are shared, and where runtime
// filters go, and unless reach is nil what other nodes do. It is called once, before Run, Explain or Analyze.
func (p *Plan) Narrow(reach *Reach) {
	root := need{vars: VarsOf(p.Columns...), counts: true}
	if p.Ordered {
		root.keeps = inSequence
	}
	p.Root.narrow(root)
	for _, s := range slices.Backward(p.Shared) {
		s.narrow()
	}
	if reach != nil {
		p.distribute(reach)
	}
	p.prepare(p.Root)
}

func (p *Plan) prepare(pipeline *Pipeline) {
	p.prepareOperator(pipeline, pipeline.Source)
	p.prepareSteps(pipeline, &pipeline.Steps, pipeline.Source)
}

// prepareSteps prepares a pipeline's own steps, or a branch, which has no source.
func (p *Plan) prepareSteps(owner *Pipeline, steps *[]Step, source Source) {
	var joins []*HashJoin
	for _, step := range *steps {
		p.prepareOperator(owner, step)
		if join, ok := step.(*HashJoin); ok {
			joins = append(joins, join)
		}
	}
	for _, join := range joins {
		join.placeFilters(p.Tuning.Filters, steps, source)
	}
}

func (p *Plan) prepareOperator(owner *Pipeline, op Operator) {
	if l, ok := op.(limited); ok {
		owner.maxParallel = min(l.maxParallel(), cmp.Or(owner.maxParallel, l.maxParallel()))
	}
	n := nestOf(op)
	for _, input := range n.inputs {
		owner.inputs = append(owner.inputs, input)
		p.prepare(input)
	}
	for _, branch := range n.branches {
		p.prepareSteps(owner, branch, nil)
	}
	for _, b := range n.builds {
		p.claim(owner, b)
	}
}

// claim gives a pipeline a claim on a build, or on an earlier one that is the same.
func (p *Plan) claim(owner *Pipeline, b **build) {
	recent := p.builds[max(len(p.builds)-comparedBuilds, 0):]
	if at := slices.IndexFunc(recent, (*b).sameAs); at >= 0 {
		recent[at].optional = recent[at].optional && (*b).optional
		*b = recent[at]
	}
	owner.builds = append(owner.builds, *b)
	if (*b).claims++; (*b).claims == 1 {
		p.builds, (*b).halt.parent = append(p.builds, *b), &p.outcome
		p.prepare((*b).pipeline)
	}
}
