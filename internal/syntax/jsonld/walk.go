package jsonld

import (
	"context"
	"fmt"
	"strings"

	"github.com/piprate/json-gold/ld"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

// The methods here walk expanded JSON-LD. A term that is rejected is nil, and the statements that have it
// are left out.

var (
	rdfType  = termkey.Append(nil, termkey.IRI, termkey.RDF+"type")
	rdfFirst = termkey.Append(nil, termkey.IRI, termkey.RDF+"first")
	rdfRest  = termkey.Append(nil, termkey.IRI, termkey.RDF+"rest")
	rdfNil   = termkey.Append(nil, termkey.IRI, termkey.RDF+"nil")
)

func (p *parser) emit(s, predicate, o, graph []byte) {
	if s == nil || predicate == nil || o == nil || p.err != nil {
		return
	}
	p.productive = true
	p.err = p.sink.Quad(s, predicate, o, graph)
	const cancelEvery = 4096
	if p.statements++; p.err == nil && p.statements%cancelEvery == 0 {
		p.err = context.Cause(p.ctx)
	}
}

// accept passes a key on, or rejects it.
func (p *parser) accept(key []byte, err error) []byte {
	if err != nil {
		p.reject(err)
		return nil
	}
	return key
}

// nodes walks the node objects of a graph.
func (p *parser) nodes(values any, graph []byte) {
	for _, value := range ld.Arrayify(values) {
		if node, ok := value.(object); ok && !ld.IsValue(node) && !ld.IsList(node) {
			p.describe(p.subject(node), node, graph)
		}
	}
}

func (p *parser) subject(node object) []byte {
	if id, ok := node["@id"]; ok {
		return p.accept(p.resourceKey(stringOf(id)))
	}
	return p.freshBlank()
}

// describe emits the statements of a node object, and of those inside it.
func (p *parser) describe(subject []byte, node object, graph []byte) {
	for _, key := range ld.GetOrderedKeys(node) {
		switch values := node[key]; key {
		case "@type":
			for _, class := range ld.Arrayify(values) {
				p.emit(subject, rdfType, p.accept(p.resourceKey(stringOf(class))), graph)
			}
		case "@graph":
			if subject != nil {
				p.nodes(values, subject)
			}
		case "@included":
			p.nodes(values, graph)
		case "@reverse":
			reversed, _ := values.(object)
			for _, key := range ld.GetOrderedKeys(reversed) {
				p.property(key, reversed[key], graph, func(predicate, other []byte) { p.emit(other, predicate, subject, graph) })
			}
		default:
			if !ld.IsKeyword(key) {
				p.property(key, values, graph, func(predicate, other []byte) { p.emit(subject, predicate, other, graph) })
			}
		}
	}
}

// property calls link with each value of a property.
func (p *parser) property(key string, values any, graph []byte, link func(predicate, other []byte)) {
	var predicate []byte
	if strings.HasPrefix(key, "_:") {
		p.reject(fmt.Errorf("blank node %s cannot be a predicate", text.Quote(key)))
	} else {
		predicate = p.accept(p.resourceKey(key))
	}
	for _, value := range ld.Arrayify(values) {
		p.member(value, graph, func(other []byte) { link(predicate, other) })
	}
}

// member calls link with the term for a value, and then emits what the value holds.
func (p *parser) member(value any, graph []byte, link func(term []byte)) {
	node, _ := value.(object)
	switch {
	case node == nil:
	case ld.IsValue(node):
		link(p.accept(literalKey(node)))
	case ld.IsList(node):
		p.list(ld.Arrayify(node["@list"]), graph, link)
	default:
		subject := p.subject(node)
		link(subject)
		p.describe(subject, node, graph)
	}
}

func (p *parser) list(items array, graph []byte, link func(head []byte)) {
	var last []byte
	attach := func(cell []byte) {
		if last == nil {
			link(cell)
		} else {
			p.emit(last, rdfRest, cell, graph)
		}
		last = cell
	}
	for _, item := range items {
		cell := p.freshBlank()
		attach(cell)
		p.member(item, graph, func(term []byte) { p.emit(cell, rdfFirst, term, graph) })
	}
	attach(rdfNil)
}

// resourceKey returns the key of an IRI or a blank node identifier.
func (p *parser) resourceKey(id string) ([]byte, error) {
	label, blank := strings.CutPrefix(id, "_:")
	switch {
	case !blank:
		return termkey.Append(make([]byte, 0, 1+len(id)), termkey.IRI, id), text.CheckIRI(id)
	case label != "" && text.ScanBlankLabel(label) == len(label):
		return text.AppendBlank(nil, p.opts.BlankPrefix, label), nil
	case p.labels[label] == nil:
		p.labels[label] = p.freshBlank()
	}
	return p.labels[label], nil
}

func (p *parser) freshBlank() []byte {
	p.blanks++
	return text.AppendFreshBlank(nil, p.opts.BlankPrefix, p.blanks)
}
