package rules

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/rdf"
)

// checkTermination refuses a network that could invent terms for ever. A rule that runs as written, for having too
// many instances, seems to carry a term anywhere. So where that is a doubt, its instances are checked in its place.
func (e *engine) checkTermination(net *network, on *state) {
	if !e.program.computes {
		return
	}
	var rules []*rule
	for _, n := range net.nodes {
		rules = append(rules, n.rule)
	}
	if batch.Guard(func() error { checkFlows(rules, e.program.equality); return nil }) == nil {
		return
	}
	var exact []*rule
	for _, r := range rules {
		if !r.instance && r.readsSchema() {
			t := r.template()
			if solutions, all := e.distinct(t.guard, t.vars, on, mostInstancesToStratify); all {
				exact = append(exact, e.instances(t, solutions, on)...)
				continue
			}
		}
		exact = append(exact, r)
	}
	checkFlows(exact, e.program.equality)
}

// computes reports whether the rule can have a term that neither it nor the data has.
func (r *rule) computes() (computes bool) {
	sparql.WalkPattern(r.query.Where, func(p sparql.Pattern) {
		bind, ok := p.(*sparql.Extend)
		computes = computes || ok && invents(bind.Expr)
	})
	return computes
}

// A flow graph has two nodes for each variable: one for the terms that are known to be literals, which cannot go
// everywhere, and one for the others.
const (
	anyTerm = iota
	literal
	kinds
)

// checkFlows refuses rules in which a computed term can flow back into what it was computed from (weak
// acyclicity: Fagin, Kolaitis, Miller and Popa, 2005).
func checkFlows(rules []*rule, equality rdf.Term) {
	flows, heads := new(edges), producersOf(rules)
	first, resources := make([]int32, len(rules)+1), make([]exec.Vars, len(rules))
	at := func(rule int32, v sparql.Var) int32 { return first[rule] + kinds*int32(v) }
	for i, r := range rules {
		first[i+1], resources[i] = first[i]+kinds*int32(len(r.query.Vars)), r.resources()
		sparql.WalkPattern(r.query.Where, func(p sparql.Pattern) {
			if bind, ok := p.(*sparql.Extend); ok {
				for _, v := range exec.VarsIn(bind.Expr).List() {
					for kind := range int32(kinds) {
						flows.add(at(int32(i), v)+kind, at(int32(i), bind.Var)+kindOf(bind.Expr), invents(bind.Expr))
					}
				}
			}
		})
	}
	if !slices.Contains(flows.marked, true) {
		return
	}
	carry := func(made producer, position int, to int32) {
		if n := made.atom[position]; n.IsVar() && n.Var >= 0 {
			flows.add(at(made.rule, n.Var), to, false)
			if position == object && !resources[made.rule].Has(n.Var) {
				flows.add(at(made.rule, n.Var)+literal, to+literal, false)
			}
		}
	}
	equalTerms := first[len(rules)] // They stand in for each other anywhere.
	for _, made := range heads.all {
		if !equality.IsZero() && made.overlaps(atom{anything, {Term: equality}, anything, defaultGraph}) {
			carry(made, subject, equalTerms)
			carry(made, object, equalTerms)
		}
	}
	for i, r := range rules {
		for _, read := range r.reads {
			sources := heads.of(r, read)
			for position, n := range read.atom {
				taker := atom{n, anything, anything, anything}
				if read.path != nil && position%2 == 0 {
					taker = atom{read.path.S, read.path.O, anything, anything}
				}
				for _, v := range taker.variables().List() {
					for _, made := range sources {
						carry(made, position, at(int32(i), v))
					}
					for kind := int32(0); kind < kinds && !r.substitutes; kind++ {
						flows.add(equalTerms+kind, at(int32(i), v)+kind, false)
					}
				}
			}
		}
	}
	flows.check(int(equalTerms)+kinds, "the rules could invent terms for ever, since these compute a term from one that they computed", func(node int32) *rule {
		if after, _ := slices.BinarySearch(first, node+1); after <= len(rules) {
			return rules[after-1]
		}
		return nil
	})
}

// resources returns the variables that the rule's filters keep from being literals.
func (r *rule) resources() (vars exec.Vars) {
	for filter, ok := r.query.Where.(*sparql.Filter); ok; filter, ok = filter.In.(*sparql.Filter) {
		for _, cond := range conjuncts(filter.Cond) {
			if not, ok := cond.(*sparql.Call); ok && not.Op == sparql.OpNot {
				if test, ok := not.Args[0].(*sparql.Call); ok && test.Op == sparql.OpIsLiteral {
					if v, ok := test.Args[0].(sparql.Var); ok {
						vars = vars.With(v)
					}
				}
			}
		}
	}
	return vars
}

// kindOf returns that of an expression's values.
func kindOf(e sparql.Expr) int32 {
	c, ok := e.(*sparql.Call)
	if !ok {
		return anyTerm
	}
	switch c.Op {
	case sparql.OpIf, sparql.OpCoalesce, sparql.OpIRI, sparql.OpDatatype, sparql.OpTriple, sparql.OpSubject, sparql.OpPredicate, sparql.OpObject:
		return anyTerm
	case sparql.OpFunction:
		if !strings.HasPrefix(c.IRI, rdf.NamespaceXSD) {
			return anyTerm
		}
	}
	return literal
}

// invents reports whether an expression can have ever more values that neither the rule nor its input has.
func invents(e sparql.Expr) bool {
	c, ok := e.(*sparql.Call)
	if !ok {
		return false
	}
	switch c.Op {
	case sparql.OpIf:
		return slices.ContainsFunc(c.Args[1:], invents)
	case sparql.OpCoalesce, sparql.OpSubject, sparql.OpPredicate, sparql.OpObject, sparql.OpDatatype, sparql.OpLang:
		return slices.ContainsFunc(c.Args, invents)
	case sparql.OpBound, sparql.OpStrStarts, sparql.OpStrEnds, sparql.OpContains, sparql.OpLangMatches, sparql.OpRegex, sparql.OpIsTriple:
		return false
	}
	isTest := sparql.OpOr <= c.Op && c.Op <= sparql.OpIn || sparql.OpSameTerm <= c.Op && c.Op <= sparql.OpIsNumeric
	return !isTest
}
