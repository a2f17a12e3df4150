package exec

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// mode says when an operator produces its rows.
type mode uint8

const (
	pipelined mode = iota // as its input arrives
	atOnce                // after all its input
	blocked               // whenever it holds as much as it may
)

// description is what an operator declares about itself.
type description struct {
	name, detail string
	mode         mode
	// order is how a source's rows are ordered, if they are. Steps keep the order of their input.
	order string
	// serial operators use one worker, and shared ones have state that all their input's workers feed.
	serial, shared bool
	// lastPass operators produce rows when their input has ended, even if none came.
	lastPass bool
	// alternate says that its second branch takes the rows that the first does not.
	alternate bool
}

type explainer struct {
	plan    *Plan
	terms   *dict.Reader
	actuals *actuals
	// shown numbers the builds, from 1, that several operators share and that are in the tree.
	shown map[*build]int
}

// Explain returns the plan as text.
func (p *Plan) Explain() string { return p.tree(nil).Text(false) }

func (p *Plan) tree(actuals *actuals) (tree Tree) {
	e := &explainer{plan: p, terms: p.Env.Terms.NewReader(), actuals: actuals, shown: make(map[*build]int)}
	if err := batch.Guard(func() error {
		tree = e.pipeline(p.Root)
		return nil
	}); err != nil {
		return Tree{{Name: "error", Detail: err.Error()}}
	}
	output := Node{Name: "output", Detail: e.vars(p.Columns), EstimatedRows: p.Root.Rows()}
	output.Properties = []string{"any order", fmt.Sprintf("up to %d workers", p.Workers())}
	if p.Ordered {
		output.Properties[0] = "in order"
	}
	e.addFigures(&output, &p.output)
	return append(tree, output)
}

func (e *explainer) pipeline(p *Pipeline) Tree {
	return append(Tree{e.operator(p.Source)}, e.steps(p.Steps)...)
}

func (e *explainer) steps(steps []Step) Tree {
	tree := make(Tree, len(steps))
	for i, step := range steps {
		tree[i] = e.operator(step)
	}
	return tree
}

func (e *explainer) operator(op Operator) Node {
	d, estimate, nest := op.describe(e), op.estimate(), nestOf(op)
	n := Node{Name: d.name, Detail: d.detail, EstimatedRows: min(estimate.Rows, math.MaxFloat64)}
	note := func(holds bool, text string) {
		if holds {
			n.Properties = append(n.Properties, text)
		}
	}
	note(d.mode == atOnce, "at once")
	note(d.mode == blocked, "blocked")
	note(d.lastPass, "last pass")
	note(d.alternate, "alternate sink")
	note(d.serial, "1 worker")
	if l, ok := op.(limited); ok {
		note(true, fmt.Sprintf("up to %d workers", l.maxParallel()))
	}
	note(d.shared, "shared state")
	if p, ok := op.(interface{ place() string }); ok {
		note(p.place() != "", p.place())
	}
	note(d.order != "", "order "+d.order)
	for _, b := range nest.builds {
		switch b := *b; {
		case b.optional && b.scope == nil:
		case e.shown[b] > 0:
			note(true, fmt.Sprint("reuses build ", e.shown[b]))
		default:
			if b.claims > 1 {
				e.shown[b] = len(e.shown) + 1
				note(true, fmt.Sprint("build ", e.shown[b]))
			}
			n.Inputs = append(n.Inputs, e.pipeline(b.pipeline))
		}
	}
	note(!estimate.passes.IsEmpty(), "needed "+e.vars(estimate.passes.List()))
	for _, input := range nest.inputs {
		n.Inputs = append(n.Inputs, e.pipeline(input))
	}
	for _, steps := range nest.branches {
		n.Branches = append(n.Branches, e.steps(*steps))
	}
	e.addFigures(&n, estimate)
	return n
}

func (e *explainer) addFigures(n *Node, op *Estimate) {
	if e.actuals == nil || e.actuals.of[op] == nil {
		return
	}
	a := e.actuals.of[op]
	n.Rows, n.Time = a.rows.Load(), time.Duration(a.nanos.Load())
	n.CollapsedPaths, n.FilteredRows = a.collapsed.Load(), a.filtered.Load()
	n.MemoryBytes, n.SpilledBytes = e.actuals.held(a)
	n.SentBytes = a.sent.Load()
}

func (e *explainer) vars(vars []Var) string {
	names := make([]string, len(vars))
	for i, v := range vars {
		names[i] = e.plan.Query.NodeString(sparql.Node{Var: v})
	}
	return strings.Join(names, " ")
}

func (e *explainer) term(id batch.ID) string {
	if id == batch.Unbound {
		return "UNDEF"
	}
	return e.plan.Query.NodeString(sparql.Node{Term: termkey.To[rdf.Term](string(e.terms.Key(id)))})
}

// access returns a pattern in the order subject, predicate, object, graph, and the permutation's name.
func (e *explainer) access(a *Access) string {
	var parts []string
	for _, position := range "SPOG" {
		switch column := strings.IndexRune(a.Order, position); {
		case column < 0:
		case column < len(a.Prefix):
			parts = append(parts, e.term(a.Prefix[column]))
		default:
			parts = append(parts, e.vars(a.Vars[column-len(a.Prefix):][:1]))
		}
	}
	return "{" + strings.Join(parts, " ") + "} in " + a.Order
}

func (e *explainer) ranges(ranges []batch.Range) string {
	switch {
	case ranges == nil:
		return ""
	case len(ranges) <= 3 && !slices.ContainsFunc(ranges, func(r batch.Range) bool { return r.Hi != r.Lo+1 }):
		terms := make([]string, len(ranges))
		for i, r := range ranges {
			terms[i] = e.term(r.Lo)
		}
		return " for (" + strings.Join(terms, ", ") + ")"
	default:
		return fmt.Sprintf(" for %d ID ranges", len(ranges))
	}
}
