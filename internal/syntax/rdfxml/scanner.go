package rdfxml

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/syntax/text"
)

// name is the name of an element or an attribute.
type name struct{ prefix, local, namespace string }

func (n name) iri() string { return n.namespace + n.local }

// String returns the name as the document spells it.
func (n name) String() string {
	if n.prefix == "" {
		return n.local
	}
	return n.prefix + ":" + n.local
}

type attribute struct {
	name
	value string
}

// element is a start tag.
type element struct {
	name
	at position
	// Without namespace declarations, and sorted by namespace and local name.
	attributes []attribute
}

// bindings maps prefixes to namespaces within nested elements.
type bindings struct {
	current  map[string]string
	shadowed []binding
}

type binding struct {
	prefix, namespace string
	depth             int // of the element that hid it
}

func (b *bindings) bind(prefix, namespace string, depth int) {
	b.shadowed = append(b.shadowed, binding{prefix, b.current[prefix], depth})
	b.current[prefix] = namespace
}

// leave undoes what the element at a depth bound.
func (b *bindings) leave(depth int) {
	for n := len(b.shadowed); n > 0 && b.shadowed[n-1].depth == depth; n-- {
		if old := b.shadowed[n-1]; old.namespace == "" {
			delete(b.current, old.prefix)
		} else {
			b.current[old.prefix] = old.namespace
		}
		b.shadowed = b.shadowed[:n-1]
	}
}

// scanner reads well-formed XML with namespaces. It resolves them itself, from the decoder's raw tokens,
// because XML literals need the prefixes and an undeclared one must be an error.
type scanner struct {
	opts       *text.Options
	source     *source
	decoder    *xml.Decoder
	at         position // of the last token
	open       []name
	namespaces bindings
	started    bool  // the root element has been seen
	err        error // nothing can be read after it
}

func newScanner(ctx context.Context, r io.Reader, opts *text.Options) (*scanner, error) {
	s := &scanner{opts: opts, namespaces: bindings{current: map[string]string{"xml": xmlNS}}}
	in, err := asUTF8(r, opts.Name)
	if errors.Is(err, errUnknownEncoding) {
		return nil, s.errorf(position{1, 1}, "%v", err)
	} else if err != nil {
		return nil, err
	}
	s.source = newSource(ctx, in)
	s.decoder = xml.NewDecoder(s.source)
	s.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return s, nil
}

func (s *scanner) errorf(at position, format string, args ...any) error {
	return &text.Error{File: s.opts.Name, Line: at.line, Column: at.column, Message: fmt.Sprintf(format, args...)}
}

// next returns an *element, an xml.EndElement, xml.CharData, an xml.Comment or an xml.ProcInst, whose
// bytes last until the next call. The error is io.EOF only when no element is open.
func (s *scanner) next() (token any, err error) {
	for token == nil && s.err == nil {
		token, s.err = s.read()
	}
	return token, s.err
}

func (s *scanner) read() (any, error) {
	s.at = s.source.startToken()
	token, err := s.decoder.RawToken()
	if err = cmp.Or(s.source.err, err); err != nil {
		return nil, s.explain(err)
	}
	switch t := token.(type) {
	case xml.StartElement:
		return s.start(t)
	case xml.EndElement:
		return token, s.end(name{prefix: t.Name.Space, local: t.Name.Local})
	case xml.Directive:
		doctype, ok := strings.CutPrefix(string(t), "DOCTYPE")
		if !ok || s.started {
			return nil, s.errorf(s.at, "unexpected declaration %s", text.Quote("<!"+string(t)))
		}
		if err := s.source.entities.readDoctype(doctype); err != nil {
			return nil, s.errorf(s.at, "%v", err)
		}
		return nil, nil
	}
	return token, nil
}

// explain gives a position to an error of the decoder, unless it is a failure to read.
func (s *scanner) explain(err error) error {
	at := s.source.at
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		at.column = max(at.column-1, 1) // the decoder has read the byte that it objects to
		return s.errorf(at, "malformed XML: %s", printable(syntax.Msg))
	}
	switch {
	case errors.Is(err, io.EOF) && len(s.open) > 0:
		return s.errorf(at, "the document ends inside element %s", text.Quote(s.open[len(s.open)-1].String()))
	case errors.Is(err, s.source.inErr), errors.Is(err, context.Cause(s.source.ctx)):
		return err
	}
	return s.errorf(at, "%s", printable(strings.TrimPrefix(err.Error(), "xml: ")))
}

// printable makes a message short and safe for a terminal: the decoder's hold input of any length.
func printable(message string) string {
	const maxLength = 200
	return strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return '?'
		}
		return r
	}, message[:min(len(message), maxLength)])
}

func (s *scanner) start(tag xml.StartElement) (*element, error) {
	if len(s.open) == MaxDepth {
		return nil, s.errorf(s.at, "elements nest more than %d deep", MaxDepth)
	}
	e := &element{name: name{prefix: tag.Name.Space, local: tag.Name.Local}, at: s.at}
	s.open, s.started = append(s.open, e.name), true
	for _, a := range tag.Attr {
		var err error
		switch {
		case a.Name.Space == "xmlns":
			err = s.declare(a.Name.Local, a.Value)
		case a.Name.Space == "" && a.Name.Local == "xmlns":
			err = s.declare("", a.Value)
		default:
			e.attributes = append(e.attributes, attribute{name{prefix: a.Name.Space, local: a.Name.Local}, a.Value})
		}
		if err != nil {
			return nil, err
		}
	}
	if err := s.resolve(&e.name); err != nil {
		return nil, err
	}
	return e, s.resolveAttributes(e.attributes)
}

func (s *scanner) declare(prefix, namespace string) error {
	switch {
	case len(namespace) > MaxInheritedSize:
		return s.errorf(s.at, "a namespace is longer than %d KiB", MaxInheritedSize>>10)
	case (prefix == "xml") != (namespace == xmlNS):
		return s.errorf(s.at, `the prefix "xml" and the namespace <%s> go only with each other`, xmlNS)
	}
	s.namespaces.bind(prefix, namespace, len(s.open))
	if s.opts.Prefix != nil && prefix != "xml" && text.CheckIRI(namespace) == nil {
		s.opts.Prefix(prefix, namespace)
	}
	return nil
}

func (s *scanner) resolve(n *name) error {
	if n.namespace = s.namespaces.current[n.prefix]; n.namespace == "" && n.prefix != "" {
		return s.errorf(s.at, "prefix %s is not declared", text.Quote(n.prefix))
	}
	return nil
}

func (s *scanner) resolveAttributes(attributes []attribute) error {
	for i := range attributes {
		if a := &attributes[i]; a.prefix != "" {
			if err := s.resolve(&a.name); err != nil {
				return err
			}
		}
	}
	compare := func(a, b attribute) int {
		return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.local, b.local))
	}
	slices.SortFunc(attributes, compare)
	for i := 1; i < len(attributes); i++ {
		if compare(attributes[i-1], attributes[i]) == 0 {
			return s.errorf(s.at, "attribute %s is given twice", text.Quote(attributes[i].String()))
		}
	}
	return nil
}

func (s *scanner) end(tag name) error {
	depth := len(s.open)
	if depth == 0 {
		return s.errorf(s.at, "end tag %s closes no element", text.Quote(tag.String()))
	}
	if open := s.open[depth-1]; open != tag {
		return s.errorf(s.at, "element %s is closed by %s", text.Quote(open.String()), text.Quote(tag.String()))
	}
	s.namespaces.leave(depth)
	s.open = s.open[:depth-1]
	return nil
}

// skipTo reads on until only depth elements are open.
func (s *scanner) skipTo(depth int) error {
	for len(s.open) > depth && s.err == nil {
		_, s.err = s.read()
	}
	return s.err
}
