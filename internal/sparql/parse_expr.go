package sparql

import "strconv"

func call(op Op, args ...Expr) *Call { return &Call{Op: op, Args: args} }

// connect joins operands with && or ||. It returns nil if there are none.
func connect(op Op, operands []Expr) Expr {
	switch len(operands) {
	case 0:
		return nil
	case 1:
		return operands[0]
	}
	return call(op, operands...)
}

func (p *parser) expression() Expr { return p.connective(OpOr, (*parser).conjunction) }

func (p *parser) conjunction() Expr { return p.connective(OpAnd, (*parser).comparison) }

func (p *parser) connective(op Op, operand func(*parser) Expr) Expr {
	first, symbol := operand(p), kind(op.String())
	if p.kind != symbol {
		return first
	}
	all := call(op, first)
	for p.accept(symbol) {
		all.Args = append(all.Args, operand(p))
	}
	return all
}

func (p *parser) comparison() Expr {
	left := p.sum()
	for op := OpEqual; op <= OpGreaterOrEqual; op++ {
		if p.accept(kind(op.String())) {
			return call(op, left, p.sum())
		}
	}
	switch {
	case p.accept("IN"):
		return p.arguments(call(OpIn, left))
	case p.accept("NOT"):
		p.expect("IN")
		return call(OpNot, p.arguments(call(OpIn, left)))
	}
	return left
}

func (p *parser) sum() Expr {
	beside := p.beginChain()
	e := p.product()
	for p.kind == "+" || p.kind == "-" || p.isSigned() {
		op := either(p.source[p.from] == '+', OpAdd, OpSubtract)
		if p.isSigned() {
			p.from++ // in "?a -1" the sign is the operator
		} else {
			p.next()
		}
		e = p.callInDialect(call(op, e, p.product()), p.from)
		p.growChain()
	}
	p.endChain(beside)
	return e
}

func (p *parser) product() Expr {
	beside := p.beginChain()
	e := p.unary()
	for p.kind == "*" || p.kind == "/" {
		op := either(p.kind == "*", OpMultiply, OpDivide)
		p.next()
		e = call(op, e, p.unary())
		p.growChain()
	}
	p.endChain(beside)
	return e
}

func (p *parser) unary() Expr {
	switch {
	case p.kind == "!":
		p.open("!") // it nests like a bracket that needs no closing
		operand := p.unary()
		p.nesting--
		return call(OpNot, operand)
	case p.accept("+"):
		return call(OpPlus, p.primary())
	case p.accept("-"):
		return call(OpNegate, p.primary())
	}
	return p.primary()
}

func (p *parser) primary() Expr {
	switch {
	case p.kind == variable:
		return p.variable()
	case p.kind == "(":
		return p.bracketed()
	case p.kind == "<<(":
		return NodeExpr(p.tripleTerm(&block{rules: expressionRules}))
	case p.kind.isIRI():
		at := p.from
		iri := p.iri()
		if p.kind == "(" {
			return p.function(iri.Value(), at)
		}
		return Const{iri}
	case p.atBuiltin():
		return p.builtin()
	}
	return Const{p.constant("an expression")}
}

// NodeExpr returns the expression whose value is the node.
func NodeExpr(n Node) Expr {
	switch {
	case n.IsVar():
		return n.Var
	case n.Triple != nil:
		return call(OpTriple, NodeExpr(n.Triple.S), NodeExpr(n.Triple.P), NodeExpr(n.Triple.O))
	}
	return Const{n.Term}
}

func (p *parser) bracketed() Expr {
	p.open("(")
	e := p.expression()
	p.close(")")
	return e
}

func (p *parser) atConstraint() bool { return p.kind == "(" || p.kind.isIRI() || p.atBuiltin() }

// constraint reads an expression in brackets or a call.
func (p *parser) constraint() Expr {
	switch at := p.from; {
	case p.kind.isIRI():
		return p.function(p.iri().Value(), at)
	case !p.atConstraint():
		p.unexpected(`"(" or a function call`)
	}
	return p.primary()
}

func (p *parser) atBuiltin() bool {
	_, ok := builtins[string(p.kind)]
	return ok || p.kind == "EXISTS" || p.kind == "NOT" || p.atAggregate()
}

func (p *parser) builtin() Expr {
	switch {
	case p.atAggregate():
		return p.aggregateCall()
	case p.accept("EXISTS"):
		return p.exists()
	case p.accept("NOT"):
		p.expect("EXISTS")
		return call(OpNot, p.exists())
	case p.accept("BOUND"):
		p.expect("(")
		v := p.variable()
		p.expect(")")
		return call(OpBound, v)
	}
	op, at := builtins[string(p.kind)], p.from
	p.next()
	c := p.arguments(call(op))
	if s := signatures[op]; !op.Takes(len(c.Args)) {
		counts := strconv.Itoa(s.min) + either(s.min == s.max, "", " or "+strconv.Itoa(s.max))
		p.fail(at, "%s takes %s argument%s, not %d", op, counts, either(counts == "1", "", "s"), len(c.Args))
	}
	return p.callInDialect(c, at)
}

func (p *parser) exists() *Exists {
	outer := p.inExists
	p.inExists = true
	e := &Exists{p.privateGroup()}
	p.inExists = outer
	return e
}

// function reads the arguments of a function that an IRI names.
func (p *parser) function(iri string, at int) *Call {
	return p.callInDialect(p.arguments(&Call{Op: OpFunction, IRI: iri}), at)
}

// arguments reads a list in brackets and appends it to a call's arguments.
func (p *parser) arguments(c *Call) *Call {
	p.open("(")
	if c.Op == OpFunction && p.kind == "DISTINCT" {
		p.fail(p.from, "custom aggregates are not supported")
	}
	for more := p.kind != ")"; more; more = p.accept(",") {
		c.Args = append(c.Args, p.expression())
	}
	p.close(")")
	return c
}
