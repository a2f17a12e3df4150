package update

import (
	"strconv"

	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// filler fills in the templates of one operation, solution by solution.
type filler struct {
	with      rdf.Term // the graph of the triples outside GRAPH
	newPrefix func() string

	solution solution
	number   uint64 // of the solution
	prefix   string // of blank node labels, once one was needed
	keys     []byte // holds those of the current statement that the solution does not
}

func (f *filler) next(s solution) {
	f.solution = s
	f.number++
}

// quads makes the statements of some templates. It leaves out those that have an unbound variable or are
// not RDF, as section 3.1.3 of SPARQL Update says.
func (f *filler) quads(templates []sparql.GraphTemplate, to termkey.QuadFunc) error {
	for _, template := range templates {
		f.keys = appendKey(f.keys[:0], f.with)
		graph := f.keys
		if template.Name != nil {
			if graph = f.key(*template.Name); !isResource(graph) {
				continue
			}
		}
		kept := len(f.keys)
		for _, t := range template.Triples {
			f.keys = f.keys[:kept]
			s, p, o := f.key(t.S), f.key(t.P), f.key(t.O)
			legal := isResource(s) && termkey.TagOf(p) == termkey.IRI && len(o) > 0
			if !legal || t.O.Triple != nil && text.CheckTerm(o) != nil {
				continue
			}
			if err := to(s, p, o, graph); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *filler) key(n sparql.Node) []byte {
	if n.IsVar() {
		return f.solution[n.Var]
	}
	start := len(f.keys)
	switch {
	case n.Triple != nil:
		s, p, o := f.key(n.Triple.S), f.key(n.Triple.P), f.key(n.Triple.O)
		start = len(f.keys)
		f.keys = termkey.AppendTriple(f.keys, s, p, o)
	case n.Term.Kind() == rdf.KindBlank:
		f.keys = f.appendBlank(f.keys, n.Term.Value())
	default:
		f.keys = appendKey(f.keys, n.Term)
	}
	return f.keys[start:]
}

// appendBlank appends the node that a label stands for in the current solution. The parser's labels start
// with a letter, so the number before one ends unmistakably.
func (f *filler) appendBlank(dst []byte, label string) []byte {
	if f.prefix == "" {
		f.prefix = f.newPrefix()
	}
	return append(strconv.AppendUint(termkey.Append(dst, termkey.Blank, f.prefix), f.number, 10), label...)
}

func appendKey(dst []byte, t rdf.Term) []byte { return append(dst, termkey.Of(t)...) }

func isResource(key []byte) bool {
	tag := termkey.TagOf(key)
	return tag == termkey.IRI || tag == termkey.Blank
}
