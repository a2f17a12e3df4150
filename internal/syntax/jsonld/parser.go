package jsonld

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/piprate/json-gold/ld"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

// maxSplitDepth is how many levels of arrays and graph objects are taken apart before expansion. Each
// level scans its text again.
const maxSplitDepth = 4

// Parse reads a document and gives its statements to sink. A fault that is not one of JSON syntax is
// placed at the start of the outermost node object that has it. With opts.Skip, a bad statement or a node
// object that cannot be expanded is reported and passed over.
func Parse(ctx context.Context, r io.Reader, opts text.Options, sink termkey.QuadSink) error {
	d, err := readDocument(r, opts.Name, MaxDocumentSize)
	if err != nil {
		return err
	}
	if c := d.src[d.root()]; c != '{' && c != '[' {
		return d.errorf(d.root(), "a JSON-LD document is an object or an array")
	}
	p := &parser{document: d, ctx: ctx, opts: &opts, sink: sink, labels: map[string][]byte{}, scopings: map[scoping]*activeContext{}}
	p.loader = loader{open: opts.LoadContext, contexts: map[string]*loadedContext{}}
	p.initial = &activeContext{Context: ld.NewContext(nil, &ld.JsonLdOptions{Base: opts.Base, ProcessingMode: ld.JsonLd_1_1})}
	top := scope{context: p.initial, graph: opts.Graph}
	if err := p.value(d.root(), top); err != nil || p.productive {
		return err
	}
	// Nothing came of the document. If that is for keys without a meaning, a second reading says so.
	p.needsMeaning = true
	return p.value(d.root(), top)
}

type parser struct {
	*document
	ctx  context.Context
	opts *text.Options
	sink termkey.QuadSink

	loader       loader
	loadErr      error
	initial      *activeContext
	last         derivedContext
	scopings     map[scoping]*activeContext
	needsMeaning bool // a key without one is an error

	at         int               // of the node object being read
	labels     map[string][]byte // keys for blank node identifiers that no other syntax could write
	blanks     uint64
	statements int
	productive bool  // a statement has been emitted or a fault reported
	err        error // nothing is emitted after it
}

// scope is what a value inherits from the graph objects around it.
type scope struct {
	context *activeContext
	graph   []byte
	depth   int
}

// derivedContext remembers a context, because an array of nodes often repeats the same one in each.
type derivedContext struct {
	outer, result *activeContext
	src           []byte
}

// value reads a value at the top of the document or of a graph.
func (p *parser) value(at int, s scope) error {
	if p.ctx.Err() != nil {
		return context.Cause(p.ctx)
	}
	switch p.src[at] {
	case '{':
		return p.settle(at, p.topObject(at, s))
	case '[':
		s.depth++
		if s.depth > maxSplitDepth {
			return p.settle(at, p.expand(at, "", s))
		}
		for item := range p.items(at) {
			if err := p.value(item, s); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle places the fault of a value, and skips it if it may.
func (p *parser) settle(at int, err error) error {
	if p.err == nil && p.loadErr != nil {
		p.err = p.errorf(at, "%v", p.loadErr)
	}
	if err == nil || p.err != nil {
		return p.err
	}
	p.at = at
	p.reject(err)
	return p.err
}

// reject reports a fault, which ends the reading unless it may be skipped.
func (p *parser) reject(err error) {
	if p.err != nil {
		return
	}
	fault, placed := errors.AsType[*text.Error](err)
	if !placed {
		fault = p.errorf(p.at, "%v", err)
	}
	p.productive = true
	if p.opts.Skip == nil {
		p.err = fault
	} else {
		p.opts.Skip(fault)
	}
}

// outline has the offsets of an object's members, or 0 for those that it lacks.
type outline struct {
	context, id, graph int
	others             bool
}

func (p *parser) outline(at int) (o outline) {
	for key, value := range p.members(at) {
		switch {
		case string(key) == "@context" && o.context == 0:
			o.context = value
		case string(key) == "@id" && o.id == 0 && p.src[value] == '"':
			o.id = value
		case string(key) == "@graph" && o.graph == 0 && p.src[value] == '[':
			o.graph = value
		default:
			o.others = true
		}
	}
	return o
}

// topObject reads an object. One that is only a graph is taken apart, so that a large document is never
// one tree.
func (p *parser) topObject(at int, s scope) (err error) {
	o := p.outline(at)
	if s.context, err = p.derive(s.context, o.context); err != nil {
		return err
	}
	if o.graph == 0 || o.others || s.depth >= maxSplitDepth {
		if o.context != 0 {
			return p.expand(at, "@context", s)
		}
		return p.expand(at, "", s)
	}
	switch {
	case o.id != 0:
		if s.graph, err = p.graphName(o.id, s.context); err != nil {
			return err
		}
	case s.depth > 0:
		s.graph = p.freshBlank()
	}
	s.depth++
	if err := p.value(o.graph, s); err != nil {
		p.err = err // it has been settled
	}
	return p.err
}

func (p *parser) graphName(at int, context *activeContext) ([]byte, error) {
	id, _, err := p.string(at)
	if err != nil {
		return nil, err
	}
	return p.resourceKey(context.expandID(id))
}

// derive returns the context of an object, whose own "@context" is at an offset unless that is 0.
func (p *parser) derive(outer *activeContext, at int) (*activeContext, error) {
	if at == 0 {
		return outer.reverted(), nil
	}
	src := p.src[at:p.end(at)]
	if outer == p.last.outer && bytes.Equal(src, p.last.src) {
		return p.last.result, nil
	}
	local, err := p.boundedTree(at, "")
	if err != nil {
		return nil, err
	}
	result, err := p.apply(outer.reverted(), local, manner{})
	if err != nil {
		return nil, err
	}
	p.last = derivedContext{outer, result, src}
	p.reportPrefixes(result)
	return result, nil
}

func (p *parser) reportPrefixes(context *activeContext) {
	if p.opts.Prefix == nil || p.needsMeaning {
		return
	}
	for _, term := range slices.Sorted(maps.Keys(context.TermDefinitions)) {
		if definition := context.term(term); definition.Prefix != nil && *definition.Prefix && text.CheckIRI(definition.ID) == nil {
			p.opts.Prefix(term, definition.ID)
		}
	}
}

// expand reads a value as one tree. If it is an object, the scope has its context already, and omit names
// the member that gave it.
func (p *parser) expand(at int, omit string, s scope) error {
	tree, err := p.boundedTree(at, omit)
	if err != nil {
		return err
	}
	_, isObject := tree.(object)
	values, err := p.expandElement(s.context, "", tree, isObject) // derive has reverted an object's context
	if err != nil {
		return err
	}
	p.at = at
	if s.depth == 0 && len(values) == 1 && ld.IsGraph(values[0]) && len(values[0].(object)) == 1 {
		p.nodes(values[0].(object)["@graph"], s.graph) // the default graph
	} else {
		p.nodes(values, s.graph)
	}
	return nil
}
