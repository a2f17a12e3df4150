package rules

import (
	"embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/rdf"
)

// Namespace has the terms that rule files share with weft.
const Namespace = "urn:weft:rules:"

var (
	rdfType  = rdf.IRI(rdf.NamespaceRDF + "type")
	rdfFirst = rdf.IRI(rdf.NamespaceRDF + "first")
	rdfRest  = rdf.IRI(rdf.NamespaceRDF + "rest")
	rdfNil   = rdf.IRI(rdf.NamespaceRDF + "nil")
	// violates is the predicate of the statements that report an inconsistency.
	violates = rdf.IRI(Namespace + "violates")
)

//go:embed shipped
var shipped embed.FS

// Shipped returns the rule file that comes with weft under a name.
func Shipped(name string) (file store.RuleFile, ok bool) {
	text, err := shipped.ReadFile("shipped/" + name + ".rules")
	return store.RuleFile{Name: name, Text: string(text)}, err == nil
}

// Error refuses some rules for what they mean.
type Error struct {
	Reason string
	// Rules are those at fault, each as its name and its place.
	Rules []string
}

func (e *Error) Error() string { return e.Reason + ": " + strings.Join(e.Rules, ", ") }

// origin is a rule as its author knows it.
type origin struct {
	name, place string
	number      int // in the program
}

func (o *origin) String() string {
	if o.name == "" {
		return o.place
	}
	return fmt.Sprintf("%s (%s)", o.name, o.place)
}

func refuse(reason string, culprits ...*origin) {
	e := &Error{Reason: reason}
	for _, o := range culprits {
		if !slices.Contains(e.Rules, o.String()) {
			e.Rules = append(e.Rules, o.String())
		}
	}
	batch.Abort(e)
}

// rule is a rule as it was written, or one that was made from that. It is immutable.
type rule struct {
	*origin
	query *sparql.Query
	heads []head

	reads    []read
	always   exec.Vars // what each solution binds
	monotone bool
	// instance says that the schema has been put into it.
	instance bool
	// substitutes says that it is one of those that copy statements to equal terms.
	substitutes bool
	// wide is set if it stands for those of its instances that are in the first stratum.
	wide *wide
}

// head is a statement that a rule makes. It has only terms and variables.
type head struct {
	atom
	// projected puts the statement into the default graph, if it could go into its own.
	projected bool
}

// made returns the pattern of what the head adds.
func (h head) made() atom {
	if h.projected {
		h.atom[graph] = defaultGraph
	}
	return h.atom
}

// with returns the rule with another body, which may have further variables.
func (r *rule) with(where sparql.Pattern, vars []string) *rule {
	next, query := *r, *r.query
	query.Where, query.Vars, next.query = where, vars, &query
	next.reads, next.always = readsOf(where), plan.AlwaysBound(where)
	next.monotone = !slices.ContainsFunc(next.reads, func(r read) bool { return r.negative })
	return &next
}

// Program is the rules of some files.
type Program struct {
	origins []*origin
	rules   []*rule
	// equality is the predicate that the rules make an equivalence whose terms stand in for each other, if any.
	equality rdf.Term
	// substitutions are the rules that put them in each position.
	substitutions [graph]*rule
	// running are the rules that are run.
	running []*rule

	monotone, computes bool
}

// ruleName is compiled on demand, since that takes longer than a small query.
var ruleName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\pL\pN][\pL\pN_.-]*)(:(\s.*)?)?$`) })

// Compile parses rules, and refuses those that could not run on any data. With union, what goes into a named
// graph also goes into the default graph.
func Compile(files []store.RuleFile, union bool) (*Program, error) {
	p := new(Program)
	err := batch.Guard(func() error {
		for _, file := range files {
			parsed, err := sparql.ParseRules(file.Text, sparql.Options{Name: file.Name, Base: file.Base})
			if err != nil {
				return err
			}
			for _, source := range parsed {
				o := &origin{place: fmt.Sprintf("%s:%d", file.Name, source.Line), number: len(p.origins)}
				if name := ruleName().FindStringSubmatch(source.Comment); name != nil {
					o.name = name[1]
				}
				if p.origins = append(p.origins, o); len(p.origins) > MaxRules {
					return errTooManyRules
				}
				p.rules = append(p.rules, lower(o, source, union)...)
			}
		}
		p.monotone = !slices.ContainsFunc(p.rules, func(r *rule) bool { return !r.monotone })
		p.running = p.rules
		p.findEquality()
		p.computes = slices.ContainsFunc(p.rules, (*rule).computes)
		plain := slices.DeleteFunc(slices.Clone(p.rules), (*rule).readsSchema)
		stratify(plain)
		checkFlows(plain, p.equality)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// MaxRules bounds the rules of a program.
const MaxRules = 100_000

var errTooManyRules = errors.New("a program may have at most 100,000 rules")

// Len returns the number of rules.
func (p *Program) Len() int { return len(p.origins) }
