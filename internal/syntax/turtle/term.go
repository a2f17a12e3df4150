package turtle

import (
	"unicode/utf8"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

// The methods here start at the first byte of a term, push its key onto p.keys and return it. A key stays
// valid until a caller cuts the stack back below it.

// push makes keys, which is p.keys with one more key appended, the stack.
func (p *parser) push(keys []byte) []byte {
	key := keys[len(p.keys):]
	p.keys = keys
	return key
}

// replace pops all that was pushed since mark, and pushes key, which may be among it.
func (p *parser) replace(mark int, key []byte) []byte {
	p.keys = append(p.keys[:mark], key...)
	return p.keys[mark:]
}

// iriRef reads an IRI in angle brackets.
func (p *parser) iriRef() []byte {
	start, mark := p.pos, len(p.keys)
	keys := append(p.keys, byte(termkey.IRI))
	for from := start + 1; ; {
		i := text.IRIStop(p.buf, from)
		if !p.validUTF8 {
			p.checkUTF8(from, i)
		}
		keys = append(keys, p.buf[from:i]...)
		if byteAt(p.buf, i) == '>' {
			p.keys, p.pos = keys, i+1
			break
		}
		r, size := p.iriEscape(start, i)
		keys, from = utf8.AppendRune(keys, r), i+size
	}
	iri := p.keys[mark+1:]
	if len(iri) >= 5 && string(iri[:5]) == "http:" || text.HasScheme(iri) {
		return p.keys[mark:]
	}
	if p.dialect.isLineBased() {
		p.failAt(start, "relative IRI %s: %v has only absolute ones", text.Quote(iri), p.dialect)
	}
	keys, err := text.AppendResolved(append(p.keys, byte(termkey.IRI)), p.base, iri)
	p.check(start, err)
	return p.replace(mark, p.push(keys))
}

// iriEscape decodes the escape at i in the IRI that opens at start, and fails on anything else.
func (p *parser) iriEscape(start, i int) (r rune, size int) {
	switch {
	case i == len(p.buf) || isLineEnd(p.buf[i]):
		p.failAt(start, `IRI has no closing ">"`)
	case p.buf[i] != '\\':
		p.failAt(i, "an IRI may not contain %q", rune(p.buf[i]))
	}
	r, size, err := p.opts.Unescape(text.IRIEscape, p.buf[i:])
	p.check(i, err)
	return r, size
}

// prefixedName returns nil if there is none at the current position.
func (p *parser) prefixedName() []byte {
	rest := p.buf[p.pos:]
	n := text.ScanPrefix(rest)
	if byteAt(rest, n) != ':' {
		return nil
	}
	prefix := p.prefixes.lookup(rest[:n])
	if prefix == nil {
		p.failAt(p.pos, "prefix %s is not declared", text.Quote(rest[:n+1]))
	}
	rest = rest[n+1:]
	size, escaped := text.ScanLocal(rest)
	p.pos += n + 1 + size
	keys := termkey.Append(p.keys, termkey.IRI, prefix.iri)
	if escaped {
		return p.push(text.AppendLocal(keys, rest[:size]))
	}
	return p.push(append(keys, rest[:size]...))
}

// iri reads an IRI in either form, after any space, and returns nil if there is none.
func (p *parser) iri() []byte {
	switch c := p.peek(); {
	case c == '<' && !p.at("<<"):
		return p.iriRef()
	case p.dialect.isLineBased():
		return nil
	}
	return p.prefixedName()
}

func (p *parser) labelledBlank() []byte {
	p.expect("_:")
	label := p.buf[p.pos:]
	if label = label[:text.ScanBlankLabel(label)]; len(label) == 0 {
		p.unexpected("a blank node label")
	}
	p.pos += len(label)
	if p.dialect.isLineBased() { // no label is made up here, so all can stay as they are
		return p.push(append(termkey.Append(p.keys, termkey.Blank, p.opts.BlankPrefix), label...))
	}
	return p.push(text.AppendBlank(p.keys, p.opts.BlankPrefix, label))
}

// freshBlank pushes the unlabelled node that the token at pos stands for.
func (p *parser) freshBlank(pos int) []byte {
	return p.push(text.AppendFreshBlank(p.keys, p.opts.BlankPrefix, 2*uint64(p.offset+int64(pos))))
}

// listCell pushes the node of a collection that holds the item at pos.
func (p *parser) listCell(pos int) []byte {
	return p.push(text.AppendFreshBlank(p.keys, p.opts.BlankPrefix, 2*uint64(p.offset+int64(pos))+1))
}

// quotedText moves past a string.
func (p *parser) quotedText() quoted {
	if p.dialect.isLineBased() && p.at(`"""`) {
		p.failAt(p.pos, "%v has no strings in triple quotes", p.dialect)
	}
	s := scanString(p.buf, p.pos)
	if s.quotes == 0 {
		p.failAt(p.pos, "string has no closing quote")
	}
	if !p.validUTF8 {
		p.checkUTF8(s.from, s.to)
	}
	p.pos = s.to + s.quotes
	return s
}

// appendText appends a string's text to the key on top of the stack.
func (p *parser) appendText(s quoted) {
	if !s.escaped {
		p.keys = append(p.keys, p.buf[s.from:s.to]...)
		return
	}
	keys, bad, err := text.AppendUnescaped(p.keys, p.buf[s.from:s.to], func(src []byte) (rune, int, error) {
		return p.opts.Unescape(text.StringEscape, src)
	})
	p.check(s.from+bad, err)
	p.keys = keys
}

// literal reads a string with its language or datatype, which a key has first.
func (p *parser) literal() []byte {
	s, mark := p.quotedText(), len(p.keys)
	switch p.peek() {
	case '@':
		language := p.buf[p.pos+1:]
		language = language[:text.ScanLanguage(language)]
		p.check(p.pos, text.CheckLanguage(language))
		p.pos += 1 + len(language)
		p.keys = termkey.AppendLang(p.keys, "", language)
	case '^':
		p.expect("^^")
		start, datatype := p.pos, p.iri()
		if datatype == nil {
			p.unexpected("a datatype IRI")
		}
		p.check(start, text.CheckDatatype(datatype[1:]))
		p.keys = termkey.AppendLiteral(p.keys[:mark], "", datatype[1:])
	default:
		p.keys = append(p.keys, byte(termkey.String))
	}
	p.appendText(s)
	return p.keys[mark:]
}

// bareLiteral reads a number or a boolean, and returns nil if there is none.
func (p *parser) bareLiteral() []byte {
	n, tag := text.ScanNumber(p.buf[p.pos:])
	if n == 0 {
		word := p.word()
		if string(word) != "true" && string(word) != "false" {
			return nil
		}
		n, tag = len(word), termkey.Boolean
	}
	p.pos += n
	return p.push(termkey.Append(p.keys, tag, p.buf[p.pos-n:p.pos]))
}

// tripleKey pushes the triple term for a triple that was written at pos.
func (p *parser) tripleKey(pos int, subject, predicate, object []byte) []byte {
	depth := 1
	for inner := object; termkey.TagOf(inner) == termkey.Triple; depth++ {
		_, _, inner = termkey.SplitTriple(inner)
	}
	if depth > text.MaxTripleDepth {
		p.failAt(pos, "triple terms nest more than %d deep", text.MaxTripleDepth)
	}
	return p.push(termkey.AppendTriple(p.keys, subject, predicate, object))
}
