package expr

import (
	"errors"
	"slices"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	env  *Env
	root *node
	vars []sparql.Var // by slot
}

// The leaves of a program, as operators.
const (
	opConstant = sparql.OpCount + iota
	opVariable
)

// Slots that are not a variable's.
const (
	noVariable = -1 - iota
	severalVariables
)

// node is a subexpression and what is known about it before any row is seen.
type node struct {
	op       sparql.Op
	args     []*node
	function function // of a strict operator
	constant *value

	slot     int // of the only variable in the subexpression
	volatile bool
	// shallow says that the value depends only on the kind, datatype and language of the variable.
	shallow bool
	// numeric says that the value is worth loading into a vector, vectorized that a kernel makes that
	// vector, and direct that kernels make it all the way from the variables.
	numeric, vectorized, direct bool
	// castTo is the datatype of a cast, and otherwise Typed or None.
	castTo termkey.Tag
	// partition is set on the largest conditions that have a useful one.
	partition func() *partition
}

// Compile prepares an expression, which has no EXISTS, and folds its constants.
func Compile(e sparql.Expr, env *Env) (*Program, error) {
	c := compiler{Program: &Program{env: env}}
	if err := batch.Guard(func() error { c.root = c.compile(e); return nil }); err != nil {
		return nil, err
	}
	return c.Program, nil
}

// Volatile reports whether an expression may give another result each time, and so must be evaluated
// exactly where it stands, once for each row.
func Volatile(e sparql.Expr) (volatile bool) {
	sparql.WalkExpr(e, func(e sparql.Expr) bool {
		if c, ok := e.(*sparql.Call); ok && isVolatile(c) {
			volatile = true
		}
		return !volatile
	})
	return volatile
}

func isVolatile(c *sparql.Call) bool {
	switch c.Op {
	case sparql.OpRand, sparql.OpUUID, sparql.OpStrUUID, sparql.OpBNode:
		return true
	}
	return c.Op == sparql.OpFunction && c.Impl == nil && termkey.DatatypeTag(c.IRI) == termkey.Typed
}

type compiler struct {
	*Program
	slots map[sparql.Var]int
}

func (c *compiler) compile(e sparql.Expr) *node {
	switch e := e.(type) {
	case sparql.Var:
		return c.compileVariable(e)
	case sparql.Const:
		return constantNode(termValue(e.Term))
	case *sparql.Call:
		return c.compileCall(asChoice(e))
	}
	batch.Abort(errors.New("internal error: EXISTS reached the expression compiler"))
	return nil
}

func (c *compiler) compileVariable(v sparql.Var) *node {
	n := &node{op: opVariable, slot: c.slotOf(v), numeric: true, vectorized: true, direct: true}
	n.partition = c.lazyPartition(n)
	return n
}

func (c *compiler) slotOf(v sparql.Var) int {
	slot, known := c.slots[v]
	if !known {
		if c.slots == nil {
			c.slots = make(map[sparql.Var]int)
		}
		slot = len(c.vars)
		c.slots[v], c.vars = slot, append(c.vars, v)
	}
	return slot
}

func constantNode(v *value) *node {
	numeric := v != nil && v.typed && hasVector(v.Tag)
	return &node{op: opConstant, constant: v, slot: noVariable, numeric: numeric, vectorized: true, direct: true}
}

// asChoice returns a cast of a condition to an integer as the IF that it is, which has kernels, and any other call as it is.
func asChoice(e *sparql.Call) *sparql.Call {
	if e.Op != sparql.OpFunction || e.Impl != nil || len(e.Args) != 1 || termkey.DatatypeTag(e.IRI) != termkey.Integer {
		return e
	}
	if test, ok := e.Args[0].(*sparql.Call); !ok || !isCondition(test.Op) && !isSearch(test.Op) {
		return e
	}
	integer := func(text string) sparql.Expr { return sparql.Const{Term: rdf.Literal(text, e.IRI)} }
	return &sparql.Call{Op: sparql.OpIf, Args: []sparql.Expr{e.Args[0], integer("1"), integer("0")}}
}

func (c *compiler) compileCall(e *sparql.Call) *node {
	n := &node{op: e.Op, function: functionOf(c.env, e), slot: noVariable, volatile: isVolatile(e)}
	n.args = make([]*node, len(e.Args))
	for i, arg := range e.Args {
		n.addArgument(i, c.compile(arg))
	}
	if n.slot == noVariable && !n.volatile {
		return constantNode((&Program{env: c.env, root: n}).NewEvaluator().root.eval())
	}
	if n.volatile {
		return n
	}
	if n.op == sparql.OpContains && n.args[0].op == sparql.OpLCase && n.args[1].constant != nil {
		n.args[0], n.function = n.args[0].args[0], containsInLowerCase(n.args[1].constant.text)
	}
	if e.Impl == nil && len(n.args) == 1 {
		n.castTo = termkey.DatatypeTag(e.IRI)
	}
	n.chooseKernel()
	n.shallow = n.slot >= 0 && n.isShallow()
	if n.slot >= 0 && n.hasPartition() {
		n.partition = c.lazyPartition(n)
		for _, arg := range n.args {
			arg.partition = nil
		}
	}
	return n
}

func (n *node) addArgument(i int, arg *node) {
	n.args[i], n.volatile = arg, n.volatile || arg.volatile
	if n.slot == noVariable {
		n.slot = arg.slot
	} else if arg.slot != noVariable && arg.slot != n.slot {
		n.slot = severalVariables
	}
}

func (p *Program) lazyPartition(n *node) func() *partition {
	return sync.OnceValue(func() *partition { return p.partitionOf(n).indexed() })
}

func all(nodes []*node, holds func(*node) bool) bool {
	return !slices.ContainsFunc(nodes, func(n *node) bool { return !holds(n) })
}

func (n *node) isConstant() bool { return n.op == opConstant }

func (n *node) isShallow() bool {
	switch n.op {
	case sparql.OpBound, sparql.OpIsIRI, sparql.OpIsBlank, sparql.OpIsLiteral, sparql.OpIsTriple,
		sparql.OpLang, sparql.OpLangDir, sparql.OpHasLang, sparql.OpHasLangDir, sparql.OpDatatype:
		if n.args[0].op == opVariable {
			return true
		}
	}
	return all(n.args, func(arg *node) bool { return arg.shallow || arg.isConstant() })
}

// chooseKernel decides whether a call works on vectors. A call on one variable does so only if no part of
// it needs single rows, since otherwise it is better run whole, once for each distinct ID.
func (n *node) chooseKernel() {
	operands := n.args
	switch {
	case n.op == sparql.OpIf:
		operands = n.args[1:]
	case n.op == sparql.OpCoalesce, isComparison(n.op), isArithmetic(n.op):
	case sparql.OpYear <= n.op && n.op <= sparql.OpMinutes && n.args[0].op == opVariable:
	case hasCastKernel(n.castTo) && n.args[0].numeric && n.args[0].direct:
	default:
		n.numeric = n.op == sparql.OpStrLen || fields[n.op] != 0 || n.castTo.IsNumeric()
		return
	}
	numeric := all(operands, func(arg *node) bool { return arg.numeric })
	n.direct = numeric && all(operands, func(arg *node) bool { return arg.direct })
	n.vectorized = n.direct || numeric && n.slot == severalVariables
	n.numeric = numeric && !isComparison(n.op)
}

func isArithmetic(op sparql.Op) bool {
	return sparql.OpAdd <= op && op <= sparql.OpNegate || sparql.OpAbs <= op && op <= sparql.OpFloor
}

// textOf returns the variable in ?v or STR(?v), or nil, and which of the two forms it has.
func (n *node) textOf() (variable *node, viaStr bool) {
	if viaStr = n.op == sparql.OpStr; viaStr {
		n = n.args[0]
	}
	if n.op != opVariable {
		return nil, false
	}
	return n, viaStr
}
