package sparql

import (
	"fmt"
	"strings"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// NodeString writes a node for people to read, with the query's prefixes.
func (q *Query) NodeString(n Node) string { return q.print(n) }

// ExprString writes an expression for people to read.
func (q *Query) ExprString(e Expr) string { return q.print(e) }

// PathString writes a property path for people to read.
func (q *Query) PathString(path *Path) string { return q.print(path) }

// PatternString writes a pattern on one line, in the notation of section 18.2.
func (q *Query) PatternString(p Pattern) string { return q.print(p) }

// Shape returns a text that two patterns of the query share exactly if they differ only in their variables,
// and those variables in corresponding order. It fails if the notation does not say all about the pattern.
func (q *Query) Shape(p Pattern) (shape string, vars []Var, ok bool) {
	w := printer{query: q, numbers: make(map[Var]int)}
	w.put(p)
	return w.out.String(), w.vars, !w.opaque
}

func (q *Query) print(item any) string {
	w := printer{query: q}
	w.put(item)
	return w.out.String()
}

type printer struct {
	query *Query
	out   strings.Builder

	// numbers, unless nil, replaces the variables' names by their places in vars.
	numbers map[Var]int
	vars    []Var
	opaque  bool
}

// put writes strings as they are and parts of the algebra in their notation.
func (w *printer) put(items ...any) {
	for _, item := range items {
		switch item := item.(type) {
		case Var:
			w.variable(item)
		case rdf.Term:
			w.term(item)
		case Const:
			w.term(item.Term)
		case Node:
			w.node(item)
		case Triple:
			w.put(item.S, " ", item.P, " ", item.O)
		case *Call:
			w.call(item)
		case *Exists:
			w.put("EXISTS(", item.Pattern, ")")
		case Aggregate:
			w.aggregate(item)
		case OrderKey:
			w.put(either(item.Descending, "DESC(", "ASC("), item.Expr, ")")
		case *Path:
			w.path(item)
		case Pattern:
			w.pattern(item)
		case []any:
			w.put(item...)
		default:
			fmt.Fprint(&w.out, item)
		}
	}
}

// list puts a separator between items.
func list[T any](items []T, separator string) (all []any) {
	for i, item := range items {
		all = append(all, either(i > 0, separator, ""), item)
	}
	return all
}

func either[T any](cond bool, yes, no T) T {
	if cond {
		return yes
	}
	return no
}

func (w *printer) variable(v Var) {
	name := w.query.Vars[v]
	if w.numbers == nil {
		w.put("?", name)
		return
	}
	if _, seen := w.numbers[v]; !seen {
		w.numbers[v], w.vars = len(w.vars), append(w.vars, v)
	}
	// COUNT(DISTINCT *) tells hidden variables from others.
	w.put("?", w.numbers[v], either(strings.HasPrefix(name, HiddenPrefix), HiddenPrefix, ""))
}

func (w *printer) node(n Node) {
	switch {
	case n.IsVar():
		w.put(n.Var)
	case n.Triple != nil:
		w.put("<<( ", *n.Triple, " )>>")
	default:
		w.term(n.Term)
	}
}

func (w *printer) term(t rdf.Term) {
	if triple, ok := t.Triple(); ok {
		w.put("<<( ", triple.S, " ", triple.P, " ", triple.O, " )>>")
		return
	}
	switch {
	case t.IsZero():
		w.put("UNDEF")
	case t.Kind() == rdf.KindIRI:
		w.put(w.abbreviate(t))
	case text.IsBare(termkey.Of(t)):
		w.put(t.Value())
	case t.Kind() == rdf.KindLiteral && t.Language() == "" && t != rdf.String(t.Value()):
		w.put(rdf.String(t.Value()), "^^", rdf.IRI(t.Datatype()))
	default:
		w.put(t.String())
	}
}

// abbreviate returns the shortest way to write an IRI that needs no escapes in a local name.
func (w *printer) abbreviate(iri rdf.Term) string {
	best := iri.String()
	for prefix, namespace := range w.query.Prefixes {
		local, ok := strings.CutPrefix(iri.Value(), namespace)
		if !ok || scanWord(local) != len(local) {
			continue
		}
		if name := prefix + ":" + local; len(name) < len(best) || len(name) == len(best) && name < best {
			best = name
		}
	}
	return best
}

func (w *printer) call(c *Call) {
	w.opaque = w.opaque || c.Impl != nil
	switch {
	case c.Op == OpFunction:
		w.put(rdf.IRI(c.IRI), "(", list(c.Args, ", "), ")")
	case c.Op >= OpBound:
		w.put(c.Op, "(", list(c.Args, ", "), ")")
	case c.Op == OpIn:
		w.put("(", c.Args[0], " IN (", list(c.Args[1:], ", "), "))")
	case len(c.Args) == 1:
		w.put(c.Op, c.Args[0])
	default:
		w.put("(", list(c.Args, " "+c.Op.String()+" "), ")")
	}
}

func (w *printer) aggregate(a Aggregate) {
	w.put(a.Op, "(", either(a.Distinct, "DISTINCT ", ""), either[any](a.Arg == nil, "*", a.Arg))
	if a.Op == GroupConcat {
		w.put("; SEPARATOR=", rdf.String(a.Separator))
	}
	w.put(")")
}

func (w *printer) path(p *Path) {
	switch p.Op {
	case PathLink:
		w.put(p.IRIs[0])
	case PathNegated:
		w.put("!(", list(p.IRIs, "|"), ")")
	case PathInverse:
		w.put("(^", p.Parts[0], ")")
	case PathSequence:
		w.put("(", list(p.Parts, "/"), ")")
	case PathAlternative:
		w.put("(", list(p.Parts, "|"), ")")
	case PathZeroOrOne:
		w.put(p.Parts[0], "?")
	case PathZeroOrMore:
		w.put(p.Parts[0], "*")
	case PathOneOrMore:
		w.put(p.Parts[0], "+")
	}
}

func (w *printer) pattern(p Pattern) {
	switch p := p.(type) {
	case *BGP:
		w.put("BGP(", list(p.Triples, " . "))
	case *PathPattern:
		w.put("Path(", p.S, " ", p.Path, " ", p.O)
	case *Join:
		w.put("Join(", list(p.Parts, ", "))
	case *Union:
		w.put("Union(", list(p.Parts, ", "))
	case *LeftJoin:
		w.put("LeftJoin(", p.Left, ", ", p.Right)
		if p.Cond != nil {
			w.put(", ", p.Cond)
		}
	case *Minus:
		w.put("Minus(", p.Left, ", ", p.Right)
	case *Filter:
		w.put("Filter(", p.In, ", ", p.Cond)
	case *Extend:
		w.put("Extend(", p.In, ", ", p.Var, ", ", p.Expr)
	case *Graph:
		w.put("Graph(", p.Name, ", ", p.In)
	case *Service:
		w.opaque = true
		w.put("Service(", either(p.Silent, "SILENT ", ""), p.Endpoint, ", ", p.In)
	case *Shared:
		w.put("Shared(%", p.Name, ", ", p.In)
	case *Procedure:
		w.opaque = true
		w.put("Procedure(", p.Name, ", [", list(p.Args, " "), "], [", list(p.Vars, " "), "]")
		if p.In != nil {
			w.put(", ", p.In)
		}
	case *Values:
		w.put("Values([", list(p.Vars, " "), "]")
		for _, row := range p.Rows {
			w.put(", [", list(row, " "), "]")
		}
	case *Group:
		w.put("Group(", p.In, ", [", list(p.Keys, " "), "]")
		for _, a := range p.Aggregates {
			w.put(", ", a, " AS ", a.Var)
		}
	case *OrderBy:
		w.put("OrderBy(", p.In, ", ", list(p.Keys, " "))
	case *Project:
		w.put("Project(", p.In, ", [", list(p.Vars, " "), "]")
	case *Distinct:
		w.put(either(p.Reduced, "Reduced(", "Distinct("), p.In)
	case *Slice:
		w.put("Slice(", p.In, ", ", p.Offset, ", ", either[any](p.Limit == NoLimit, "_", p.Limit))
	}
	w.put(")")
}
