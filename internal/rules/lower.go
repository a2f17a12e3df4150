package rules

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/blazegraph"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// lowering makes a rule a function of the data alone, with a head of only terms and variables. Maintenance
// depends on the first: it finds what to take back by running the rule again.
type lowering struct {
	*origin
	builder
	where   sparql.Pattern
	visible []sparql.Var
	blanks  map[rdf.Term]sparql.Node
}

// builder adds variables to those of a query.
type builder struct{ vars []string }

func (b *builder) fresh() sparql.Node {
	b.vars = append(slices.Clip(b.vars), sparql.HiddenPrefix+strconv.Itoa(len(b.vars)))
	return sparql.Node{Var: sparql.Var(len(b.vars) - 1)}
}

// lower returns a rule for each way through the UNIONs of one that was written.
func lower(o *origin, source *sparql.Rule, union bool) (rules []*rule) {
	l := &lowering{origin: o, builder: builder{source.Query.Vars}, where: source.Query.Where, blanks: map[rdf.Term]sparql.Node{}}
	l.visible = slices.DeleteFunc(sparql.InScope(l.where), func(v sparql.Var) bool { return strings.HasPrefix(l.vars[v], sparql.HiddenPrefix) })
	l.check()
	r := &rule{origin: o, query: source.Query}
	for _, template := range source.Head {
		name := defaultGraph
		if template.Name != nil {
			name = l.node(*template.Name)
		}
		for _, t := range template.Triples {
			made := atom{l.node(t.S), l.node(t.P), l.node(t.O), name}
			if r.heads = append(r.heads, head{atom: made}); union && made.named() {
				r.heads = append(r.heads, head{made, true})
			}
		}
	}
	const mostBranches = 64
	for _, where := range branches(l.where, mostBranches) {
		rules = append(rules, r.with(where, l.vars))
		rules[len(rules)-1].checkLists()
	}
	return rules
}

// branches returns at most so many patterns that together have the solutions of one.
func branches(p sparql.Pattern, most int) (all []sparql.Pattern) {
	var first *sparql.Union
	mapJoined(p, false, func(part sparql.Pattern, _ bool) sparql.Pattern {
		if u, ok := part.(*sparql.Union); ok && first == nil && len(u.Parts) <= most {
			first = u
		}
		return part
	})
	if first == nil {
		return []sparql.Pattern{p}
	}
	for _, branch := range first.Parts {
		all = append(all, branches(replaceJoined(p, first, branch), most/len(first.Parts))...)
	}
	return all
}

// check refuses what could give other answers on the same data, and pins down the aggregates that could.
func (l *lowering) check() {
	sparql.WalkPattern(l.where, func(p sparql.Pattern) {
		switch p := p.(type) {
		case *sparql.BGP:
			if slices.ContainsFunc(p.Triples, blazegraph.IsReserved) {
				refuse("a rule cannot have text search, hints or Blazegraph's other reserved terms", l.origin)
			}
		case *sparql.Slice:
			refuse("a rule cannot have LIMIT or OFFSET; MIN and MAX find the best values", l.origin)
		case *sparql.Shared:
			refuse("a rule cannot have INCLUDE", l.origin)
		case *sparql.Graph:
			if !needsStatement(p.In) {
				refuse("a GRAPH in a rule needs a triple pattern that all its solutions match", l.origin)
			}
		case *sparql.Project:
			p.In = l.pinAggregates(p.In)
		}
		for _, e := range sparql.Exprs(p) {
			sparql.WalkExpr(e, l.checkCall)
		}
	})
	l.where = l.pinAggregates(l.where)
}

func (l *lowering) checkCall(e sparql.Expr) bool {
	if c, ok := e.(*sparql.Call); ok && (c.Op == sparql.OpNow || expr.Volatile(&sparql.Call{Op: c.Op, IRI: c.IRI, Impl: c.Impl})) {
		name := c.Op.String()
		if c.Op == sparql.OpFunction {
			name = "<" + c.IRI + ">"
		}
		refuse("a rule cannot call "+name+", since the data alone does not decide its value", l.origin)
	}
	return true
}

// pieceEnd separates the strings of a GROUP_CONCAT until they are sorted. It is made of noncharacters.
const pieceEnd = "\uFDD0\uFDEF\uFDD1"

// pinAggregates makes SAMPLE the least value, and GROUP_CONCAT sorted, in the grouping of one query level.
func (l *lowering) pinAggregates(p sparql.Pattern) sparql.Pattern {
	switch t := p.(type) {
	case *sparql.Extend:
		t.In = l.pinAggregates(t.In)
	case *sparql.Filter:
		t.In = l.pinAggregates(t.In)
	case *sparql.OrderBy:
		return l.pinAggregates(t.In)
	case *sparql.Join:
		t.Parts[0] = l.pinAggregates(t.Parts[0])
	case *sparql.Group:
		for i := range t.Aggregates {
			switch a := &t.Aggregates[i]; {
			case a.Op == sparql.Sample:
				a.Op = sparql.Min
			case a.Op == sparql.GroupConcat && a.Separator != pieceEnd:
				result, separator := a.Var, a.Separator
				a.Var, a.Separator = l.fresh().Var, pieceEnd
				p = &sparql.Extend{In: p, Var: result, Expr: function("sorted", []sparql.Expr{a.Var}, func(args []expr.Argument, key []byte) []byte {
					pieces := slices.Sorted(strings.SplitSeq(string(args[0].Text), pieceEnd))
					return termkey.Append(key, termkey.String, strings.Join(pieces, separator))
				})}
			}
		}
	}
	return p
}

func function(name string, args []sparql.Expr, f func(args []expr.Argument, key []byte) []byte) sparql.Expr {
	impl := func(args []expr.Argument, buffer []byte) expr.Result { return expr.Result{Key: f(args, buffer[:0])} }
	return &sparql.Call{Op: sparql.OpFunction, IRI: Namespace + name, Args: args, Impl: expr.Extension(impl)}
}

// node returns a term or a variable for a node of the head.
func (l *lowering) node(n sparql.Node) sparql.Node {
	switch t := n.Triple; {
	case t != nil:
		return l.bind(&sparql.Call{Op: sparql.OpTriple, Args: []sparql.Expr{sparql.NodeExpr(l.node(t.S)), sparql.NodeExpr(l.node(t.P)), sparql.NodeExpr(l.node(t.O))}})
	case n.IsVar() && !slices.Contains(l.visible, n.Var):
		refuse("the head has ?"+l.vars[n.Var]+", which the body does not bind", l.origin)
	case n.Term.Kind() == rdf.KindBlank:
		if _, made := l.blanks[n.Term]; !made {
			l.blanks[n.Term] = l.bind(l.blankNode(len(l.blanks)))
		}
		return l.blanks[n.Term]
	}
	return n
}

func (l *lowering) bind(e sparql.Expr) sparql.Node {
	n := l.fresh()
	l.where = &sparql.Extend{In: l.where, Var: n.Var, Expr: e}
	return n
}

// blankNode returns the expression for the nth blank node of the head. A solution always gets the same one.
func (l *lowering) blankNode(n int) sparql.Expr {
	args := []sparql.Expr{sparql.Const{Term: rdf.String(strconv.Itoa(l.number) + " " + strconv.Itoa(n))}}
	for _, v := range l.visible {
		parts := []sparql.Expr{v}
		for _, op := range []sparql.Op{sparql.OpStr, sparql.OpDatatype, sparql.OpLang, sparql.OpLangDir} {
			parts = append(parts, &sparql.Call{Op: op, Args: []sparql.Expr{v}})
		}
		for _, part := range parts {
			args = append(args, &sparql.Call{Op: sparql.OpCoalesce, Args: []sparql.Expr{part, sparql.Const{Term: rdf.IRI(Namespace + "none")}}})
		}
	}
	return function("blank", args, func(args []expr.Argument, key []byte) []byte {
		for _, arg := range args {
			key = append(binary.AppendUvarint(append(key, byte(arg.Tag)), uint64(len(arg.Text))), arg.Text...)
		}
		sum := sha256.Sum256(key)
		return hex.AppendEncode(termkey.Append(key[:0], termkey.Blank, "r"), sum[:16])
	})
}

// needsStatement reports whether a pattern has no solution in an empty graph.
func needsStatement(p sparql.Pattern) bool {
	switch t := p.(type) {
	case *sparql.BGP:
		return len(t.Triples) > 0
	case *sparql.PathPattern:
		return !t.Path.MayBeEmpty() || t.S.IsVar() && t.O.IsVar()
	case *sparql.Join:
		return slices.ContainsFunc(t.Parts, needsStatement)
	case *sparql.Union:
		return !slices.ContainsFunc(t.Parts, func(p sparql.Pattern) bool { return !needsStatement(p) })
	case *sparql.Graph, *sparql.Values, *sparql.Service:
		return false
	case *sparql.Group:
		return len(t.Keys) > 0 && needsStatement(t.In)
	}
	return needsStatement(sparql.Children(p)[0])
}
