package rdfxml

import (
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/weft/weft/internal/syntax/text"
)

// place is where in a token the next byte falls.
type place uint8

const (
	inText    place = iota
	afterOpen       // just past the "<" that starts a token
	inTag
	inValue // of an attribute
	inOther // a comment, a CDATA section, a processing instruction or the DOCTYPE
)

type position struct{ line, column int }

// after returns the position that follows some text.
func (p position) after(passed []byte) position {
	line, column := text.Position(passed, len(passed))
	if line == 1 {
		column += p.column - 1
	}
	return position{p.line + line - 1, column}
}

// source feeds encoding/xml a byte at a time, and does for it what it leaves undone: it expands entities
// within a budget, normalizes the white space of attribute values, and bounds the size of a token. That
// takes little tracking, because the decoder never reads past a token except for the "<" that ends text.
type source struct {
	ctx    context.Context
	in     io.Reader
	buffer []byte
	unread []byte // the rest of buffer
	inErr  error  // what ended in
	afterR bool   // the last byte of in was a carriage return

	at     position // of the next byte of the document
	opened position // of the last "<"

	place      place
	quote      byte // that opened the attribute value
	quoteDepth int  // how many entities were open then
	size       int  // of the token so far
	consumed   int  // bytes of the document in the token so far
	attributes int  // in the token so far

	entities entities
	open     []expansion // innermost last
	verbatim []byte      // goes out next, as it is
	scratch  []byte
	err      error
}

// expansion is an entity that is being read.
type expansion struct {
	entity *entity
	rest   string
}

func newSource(ctx context.Context, in io.Reader) *source {
	const bufferSize = 32 << 10
	return &source{ctx: ctx, in: in, buffer: make([]byte, bufferSize), at: position{1, 1}, entities: newEntities()}
}

// startToken is called between tokens, and returns the position of the next.
func (s *source) startToken() position {
	s.entities.earn(s.consumed)
	s.size, s.consumed, s.attributes = 0, 0, 0
	if s.place == afterOpen {
		return s.opened
	}
	s.place = inText
	return s.at
}

// Read completes the interface that the decoder asks for. It calls only ReadByte.
func (s *source) Read(p []byte) (n int, err error) {
	for ; n < len(p); n++ {
		if p[n], err = s.ReadByte(); err != nil {
			break
		}
	}
	return n, err
}

// ReadByte returns the next byte for the decoder.
func (s *source) ReadByte() (byte, error) {
	if s.size++; s.size > MaxTokenSize {
		return s.fail(errTooLong)
	}
	for len(s.verbatim) == 0 {
		c, err := s.next()
		switch {
		case err != nil:
			return s.fail(err)
		case c > '\'' && c != '<' && s.place != afterOpen:
			return c, nil
		case c != '&' || s.place != inText && s.place != inValue:
			return s.track(c)
		}
		if err := s.reference(); err != nil {
			return s.fail(err)
		}
	}
	c := s.verbatim[0]
	s.verbatim = s.verbatim[1:]
	return c, nil
}

// fail keeps an error, because the decoder first returns the text before it, or objects to that text.
func (s *source) fail(err error) (byte, error) {
	if !errors.Is(err, io.EOF) {
		s.err = err
	}
	return 0, err
}

var errTooLong = fmt.Errorf("a tag, comment or literal is longer than %d MiB", MaxTokenSize>>20)

// track moves to the place after c, and returns the byte that stands for c.
func (s *source) track(c byte) (byte, error) {
	switch {
	case s.place == inText && c == '<':
		s.place, s.opened = afterOpen, position{s.at.line, s.at.column - 1}
	case s.place == afterOpen && (c == '!' || c == '?'):
		s.place = inOther
	case s.place == afterOpen:
		s.place = inTag
	case s.place == inTag && (c == '"' || c == '\''):
		s.place, s.quote, s.quoteDepth = inValue, c, len(s.open)
		if s.attributes++; s.attributes > MaxAttributes {
			return s.fail(fmt.Errorf("an element has more than %d attributes", MaxAttributes))
		}
	case s.place != inValue:
	case c == s.quote && len(s.open) <= s.quoteDepth:
		s.place = inTag
	case c == s.quote: // from an entity, so it does not end the value
		s.scratch = fmt.Appendf(s.scratch[:0], "#%d;", c)
		s.verbatim = s.scratch
		return '&', nil
	case c == '\t' || c == '\n' || c == '\r':
		return ' ', nil
	}
	return c, nil
}

// reference reads what follows a "&". It opens an entity, or leaves a character for the decoder.
func (s *source) reference() error {
	const maxName = 1024
	s.scratch = append(s.scratch[:0], '&')
	for c := byte(0); c != ';'; s.scratch = append(s.scratch, c) {
		var err error
		if c, err = s.next(); err != nil {
			return err
		}
		if c <= '"' || c == '&' || c == '\'' || c == '<' || len(s.scratch) > maxName {
			return errBareAmpersand
		}
	}
	name := s.scratch[1 : len(s.scratch)-1]
	if len(name) > 0 && name[0] == '#' {
		if _, err := characterReference(string(name)); err != nil {
			return err
		}
	} else if !isPredefined(string(name)) {
		return s.expand(string(name))
	}
	s.verbatim = s.scratch
	return nil
}

func (s *source) expand(name string) error {
	e := s.entities.general[name]
	if err := s.entities.enter(e, name, len(s.open)); err != nil {
		return err
	}
	s.open = append(s.open, expansion{e, e.text})
	return nil
}

// next returns the next byte of the innermost open entity, or else of the document, where every line
// end reads as a line feed.
func (s *source) next() (byte, error) {
	for n := len(s.open); n > 0; n-- {
		top := &s.open[n-1]
		if rest := top.rest; rest != "" {
			top.rest = rest[1:]
			return rest[0], nil
		}
		top.entity.open = false
		s.open = s.open[:n-1]
	}
	for {
		if len(s.unread) == 0 {
			if err := s.fill(); err != nil {
				return 0, err
			}
		}
		c, afterR := s.unread[0], s.afterR
		s.unread, s.afterR = s.unread[1:], c == '\r'
		s.consumed++
		switch {
		case c == '\n' && afterR:
			continue
		case c == '\n' || c == '\r':
			s.at = position{s.at.line + 1, 1}
			return '\n', nil
		case utf8.RuneStart(c):
			s.at.column++
		}
		return c, nil
	}
}

func (s *source) fill() error {
	for len(s.unread) == 0 {
		if s.inErr != nil {
			return s.inErr
		}
		if err := context.Cause(s.ctx); err != nil {
			return err
		}
		var n int
		n, s.inErr = s.in.Read(s.buffer)
		s.unread = s.buffer[:n]
	}
	return nil
}
