package rules

import (
	"cmp"
	"context"
	"errors"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/rdf"
)

// ErrNoStatement means that a statement is neither asserted nor inferred.
var ErrNoStatement = errors.New("the statement is neither asserted nor inferred")

var errNoProof = errors.New("the rules do not infer a statement that the database holds as inferred")

// Proof says why a statement holds.
type Proof struct {
	Statement          rdf.Quad
	Asserted, Repeated bool
	Rule, Source       string
	Premises           []*Proof
	Absent             []string
}

// Why returns a proof of a statement.
func Why(ctx context.Context, snapshot *store.Snapshot, options plan.Options, statement rdf.Quad) (proof *Proof, err error) {
	err = withProver(ctx, snapshot, options, func(p *prover) error {
		goal := index.Key{p.id(statement.S), p.id(statement.P), p.id(statement.O), p.id(statement.G)}
		if !p.all.snapshot.Has(goal) && p.inSomeGraph(goal) == nil {
			return ErrNoStatement
		}
		proof = p.prove(goal)
		return nil
	})
	return proof, err
}

// Inconsistencies returns proofs of up to so many of the statements that report one. Equal terms share a proof.
func Inconsistencies(ctx context.Context, snapshot *store.Snapshot, options plan.Options, most int) (proofs []*Proof, err error) {
	err = withProver(ctx, snapshot, options, func(p *prover) error {
		for statement := range stateOf(snapshot).statements(p.all.stored(match{ids: index.Key{predicate: p.id(violates)}})) {
			if len(proofs) >= most {
				break
			}
			statement[predicate] = p.id(violates)
			proofs = append(proofs, p.prove(statement))
		}
		return nil
	})
	return proofs, err
}

// prover finds proofs. The closure does not record them, so it searches back from a statement through the
// solutions of the rules that make it, until those that it has found add up to a proof with no circle in it.
type prover struct {
	*engine
	all, asserted *state
	reader        *dict.Reader
	net           *network // nil until a proof needs it

	stars map[*node]map[batch.ID][]index.Key

	goals map[index.Key]*goal
	queue goals
	// bare leaves out the premises that are only likely to be the ones that a solution rests on.
	bare bool
}

func withProver(ctx context.Context, snapshot *store.Snapshot, options plan.Options, f func(*prover) error) error {
	options.Budget, options.Threads = options.Budget.Child(), 1
	defer options.Budget.Close()
	return batch.Guard(func() error {
		p := &prover{all: stateOf(snapshot).expanded(), asserted: &state{snapshot: snapshot.Asserted()}, reader: snapshot.Terms(options.Budget).NewReader()}
		p.engine = newEngine(ctx, nil, options, p.reader.Intern)
		return f(p)
	})
}

func (p *prover) prepare() {
	p.program = must(Compile(p.all.snapshot.Rules(), false))
	p.net, p.stars = p.newNetwork(p.program.rules, p.all), map[*node]map[batch.ID][]index.Key{}
}

func (p *prover) term(id batch.ID) rdf.Term { return termOf(p.reader, id) }

// maxProofDepth keeps all that walks a proof well within its stack.
const maxProofDepth = 100_000

func (p *prover) tree(g *goal, shown map[*goal]bool, depth int) *Proof {
	s := g.statement
	proof := &Proof{Statement: rdf.Quad{S: p.term(s[subject]), P: p.term(s[predicate]), O: p.term(s[object]), G: p.term(s[graph])}, Asserted: g.by == nil}
	if g.by == nil {
		return proof
	}
	proof.Rule = "union of graphs"
	if n := g.by.node; n != nil {
		if depth >= maxProofDepth {
			refuse("the proof is more than 100,000 steps deep", n.origin)
		}
		proof.Rule, proof.Source = cmp.Or(n.name, n.place), n.place
	}
	if proof.Repeated = shown[g]; proof.Repeated {
		return proof
	}
	shown[g] = true
	for _, premise := range g.by.premises {
		proof.Premises = append(proof.Premises, p.tree(premise, shown, depth+1))
	}
	if g.by.node != nil {
		proof.Absent = p.absent(g.by.node, g.by.solution)
	}
	return proof
}
