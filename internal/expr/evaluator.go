package expr

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
)

// minKernelRows is the fewest rows for which kernels are worth their buffers.
const minKernelRows = 8

// sectionReads is how many terms are read between looks at their section.
const sectionReads = 256

// Evaluator runs a program on one goroutine. A variable whose column is nil is unbound in every row.
type Evaluator struct {
	env       *Env
	root      site
	variables []variable
	solution  solution
	writer    writer
	sections  sections

	unbound []batch.ID
	truths  []truth
	ids     []batch.ID

	fetching []*variable
	fetchIDs []batch.ID
}

// variable is a column of the current batch, and the last term that was read from it.
type variable struct {
	number sparql.Var
	column []batch.ID
	reader *dict.Reader
	// keys has the keys of the coming rows, if fetched.
	keys    termkey.Column
	fetched bool

	id      batch.ID
	current *value
	storage value
	reads   uint64 // how many times current has changed

	// The terms of section are text that starts at textStart of their keys, with one tag and qualifier.
	section   batch.Range
	tag       termkey.Tag
	qualifier []byte
	textStart int
}

// noteSection saves taking apart the keys of the terms that are like the current one, once many have been read.
func (v *variable) noteSection(env *Env, id batch.ID) {
	if v.reads%sectionReads != sectionReads-1 || id.Class() != batch.Stored || v.current == nil || !v.current.isString() && v.current.Tag != termkey.IRI {
		return
	}
	v.section, v.tag = new(sections).of(env, id).Range, v.current.Tag
	v.qualifier, v.textStart = slices.Clone(v.current.qualifier), len(v.reader.Key(id))-len(v.current.text)
}

// site is a node with one evaluator's memory for it.
type site struct {
	*node
	call
	e      *Evaluator
	kids   []site
	values []*value
	// first, unless nil, is the only argument of a strict operator that is not a constant.
	first *site

	// A part of one variable inside a call on several keeps its result while that variable stays the same.
	reusable bool
	last     *value
	lastRead uint64 // one more than the variable's reads when last was computed

	work *workspace
}

// workspace is what a site needs to work on columns.
type workspace struct {
	seen      int    // rows
	open      subset // the rows that no method has decided yet
	branch    subset // the rows that reach an argument
	todo      subset // the rows that the memo lacks
	slots     []int  // of the variables to fetch ahead
	fetchRows int

	chain []*site
	keys  dict.Cursor
	text  value

	gathered    []batch.ID
	truths      []truth
	argTruths   []truth
	ids, argIDs []batch.ID
	marks       []uint8
	vector      vector
	numbers     []number
	roughs      []float64

	truthMemo  memo[truth]
	numberMemo memo[number]
	roughMemo  memo[float64]
	idMemos    [2]memo[batch.ID] // to read, and as keys
}

// NewEvaluator returns an evaluator, whose buffers grow with the batches that it sees.
func (p *Program) NewEvaluator() *Evaluator { return p.NewEvaluatorIn(p.env) }

// NewEvaluatorIn is NewEvaluator with a copy of the program's Env that has another budget.
func (p *Program) NewEvaluatorIn(env *Env) *Evaluator {
	e := &Evaluator{env: env, variables: make([]variable, len(p.vars))}
	for slot, number := range p.vars {
		e.variables[slot].number = number
	}
	e.root.init(e, p.root)
	return e
}

func (s *site) init(e *Evaluator, n *node) {
	s.node, s.e, s.env, s.solution = n, e, e.env, &e.solution
	s.kids, s.values = make([]site, len(n.args)), make([]*value, len(n.args))
	for i, arg := range n.args {
		s.kids[i].init(e, arg)
		s.kids[i].reusable = n.slot == severalVariables && arg.slot >= 0 && arg.op != opVariable && !arg.volatile
		s.values[i] = arg.constant
	}
	if s.fixed = n.function != nil && len(n.args) > 0 && !slices.Contains(s.values[1:], nil); s.fixed {
		s.first = &s.kids[0]
	}
}

func (s *site) workspace() *workspace {
	if s.work == nil {
		s.work = new(workspace)
	}
	return s.work
}

// start points the variables at a batch, and returns all its rows.
func (e *Evaluator) start(b *batch.Batch) frame {
	for slot := range e.variables {
		if v := &e.variables[slot]; int(v.number) < len(b.Cols) && b.Cols[v.number] != nil {
			v.column = b.Cols[v.number]
		} else {
			v.column = resize(e.env, &e.unbound, b.N)
		}
	}
	return frame{n: b.N}
}

// Select appends to rows[:0] the rows in which the effective boolean value is true.
func (e *Evaluator) Select(b *batch.Batch, rows []int32) []int32 {
	truths := resize(e.env, &e.truths, b.N)
	e.root.test(e.start(b), truths)
	if cap(rows) < b.N {
		rows = make([]int32, b.N)
	}
	return positionsIn(truths, setOf(isTrue), rows[:b.N])
}

// Eval sets out[:b.N] to the value in each row, or Unbound for an error. If asKey, equal terms get equal
// IDs. Otherwise the IDs may be Held, which is cheaper.
func (e *Evaluator) Eval(b *batch.Batch, out []batch.ID, asKey bool) {
	if e.writer.reader == nil {
		e.writer.reader = e.env.Terms.NewReader()
	}
	e.root.identify(e.start(b), out[:b.N], asKey)
}

// MakesTerms reports whether the program's results are computed, and never the IDs of its variables passed on.
func (p *Program) MakesTerms() bool { return p.root.function != nil }

// HoldOnce changes what asKey gives, for a program that makes terms: Held IDs, which are equal for equal terms, but
// not to the terms' own IDs.
func (e *Evaluator) HoldOnce() { e.writer.once = true }

// column returns the IDs of a variable in a frame's rows.
func (s *site) column(slot int, f frame) []batch.ID {
	column := s.e.variables[slot].column
	if f.rows == nil {
		return column[:f.n]
	}
	return gather(s.env, &s.workspace().gathered, column, f)
}

// read returns a variable's value in the current row.
func (e *Evaluator) read(slot int) *value {
	v := &e.variables[slot]
	id := v.column[e.solution.row]
	switch {
	case id == v.id:
		return v.current
	case id.IsInline():
		v.current = v.storage.setInline(id)
	case v.fetched:
		v.current = v.storage.setKey(v.keys.At(e.solution.fetched))
	case v.section.Contains(id):
		v.current = v.storage.setText(v.tag, v.qualifier, v.reader.Key(id)[v.textStart:])
	default:
		v.current = v.storage.read(v.readerFor(e.env), id)
		v.noteSection(e.env, id)
	}
	v.id = id
	v.reads++
	return v.current
}

func (v *variable) readerFor(env *Env) *dict.Reader {
	if v.reader == nil {
		v.reader = env.Terms.NewReader()
	}
	return v.reader
}

// evalAt returns the value in one row of the batch. It is valid until the evaluator turns to another.
func (s *site) evalAt(row int) *value {
	s.solution.row, s.solution.label = row, s.solution.label[:0]
	return s.eval()
}

func (s *site) eval() *value {
	switch {
	case s.op == opConstant:
		return s.constant
	case s.op == opVariable:
		return s.e.read(s.slot)
	case s.reusable:
		s.e.read(s.slot)
		if read := s.e.variables[s.slot].reads + 1; read != s.lastRead {
			s.last, s.lastRead = s.apply(), read
		}
		return s.last
	}
	return s.apply()
}

func (s *site) apply() *value {
	if s.first == nil {
		return s.applyToAll()
	}
	var v *value
	if s.first.op == opVariable {
		v = s.e.read(s.first.slot)
	} else {
		v = s.first.eval()
	}
	if v == nil {
		return nil
	}
	s.values[0] = v
	return s.function(&s.call, s.values)
}

func (s *site) applyToAll() *value {
	if s.function == nil {
		return s.applyLazily()
	}
	for i := range s.kids {
		var v *value
		switch kid := &s.kids[i]; { // as eval, less a call for each argument
		case kid.op == opConstant:
			v = kid.constant
		case kid.op == opVariable:
			v = s.e.read(kid.slot)
		case kid.reusable:
			v = kid.eval()
		default:
			v = kid.apply()
		}
		if v == nil {
			return nil
		}
		s.values[i] = v
	}
	return s.function(&s.call, s.values)
}

// applyLazily is the meaning of the forms that skip arguments or outlive their errors.
func (s *site) applyLazily() *value {
	switch s.op {
	case sparql.OpBound:
		return boolean(s.kids[0].eval() != nil)
	case sparql.OpIf:
		switch s.kids[0].eval().truth() {
		case isTrue:
			return s.kids[1].eval()
		case isFalse:
			return s.kids[2].eval()
		}
		return nil
	case sparql.OpCoalesce:
		var v *value
		for i := 0; i < len(s.kids) && v == nil; i++ {
			v = s.kids[i].eval()
		}
		return v
	case sparql.OpIn:
		sought, found := s.kids[0].eval(), isFalse
		for i := 1; i < len(s.kids) && found != isTrue; i++ {
			found = disjunction.combine(found, comparisons[sparql.OpEqual].of(relate(sought, s.kids[i].eval())))
		}
		return found.value()
	}
	c := connectiveOf(s.op)
	outcome := c.settles.not()
	for i := 0; i < len(s.kids) && outcome != c.settles; i++ {
		outcome = c.combine(outcome, s.kids[i].eval().truth())
	}
	return outcome.value()
}
