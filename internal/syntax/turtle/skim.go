package turtle

import (
	"math/bits"

	"github.com/weft/weft/internal/syntax/text"
)

// skim passes over the whole statements in the buffer, obeying only those that change the scope, and
// returns where they end. The buffer must end in white space, so that no token is mistaken for a shorter one.
func (p *parser) skim() int {
	for p.nextStatement() {
		changed := false
		if p.mayChangeScope() {
			p.attempt(func() { changed = p.changeScope() })
		}
		if !changed && !p.skipStatement() {
			return p.start
		}
	}
	return p.pos
}

// skipStatement moves to the end of the current statement, good or bad, and reports whether the buffer
// holds that end.
func (p *parser) skipStatement() bool {
	if p.dialect.isLineBased() || p.buf[p.start] == '#' {
		p.pos = lineEnd(p.buf, p.start)
		return p.pos < len(p.buf)
	}
	p.pos = statementEnd(p.buf, p.start, p.dialect)
	switch {
	case p.pos == len(p.buf):
		return false
	case p.buf[p.pos] == '{':
		p.block = badBlock
	case p.buf[p.pos] == '}' && p.block != noBlock:
		return true
	}
	p.pos++
	return true
}

// significant is 1 at the bytes that can end a statement or hide its end.
var significant = [256]uint8{'.': 1, '{': 1, '}': 1, '<': 1, '"': 1, '\'': 1, '#': 1, '\\': 1}

// statementEnd returns the position of the dot, or in TriG the brace, that ends the statement at i, or
// len(buf). It tells names and numbers apart only around a backslash or a dot that may be inside one.
func statementEnd(buf []byte, i int, dialect Dialect) int {
	for token := i; ; { // the last place where a token is known to start
		if i = nextSignificant(buf, i); i == len(buf) {
			return i
		}
		switch c, next := buf[i], byteAt(buf, i+1); {
		case c == '.' && isSpace(next):
			return i
		case c == '.' && isDigit(next):
			i++
			continue
		case c == '<':
			i = skipAngle(buf, i)
		case c == '"' || c == '\'':
			i = skipString(buf, i)
		case c == '#':
			i = lineEnd(buf, i)
		case c == '{' || c == '}':
			isAnnotation := c == '{' && next == '|' || c == '}' && i > token && buf[i-1] == '|'
			if dialect == TriG && !isAnnotation {
				return i
			}
			i++
		default:
			start, end := wordAround(buf, token, i)
			if c == '.' && end == start+1 {
				return i
			}
			i = end
		}
		token = i
	}
}

// nextSignificant does not branch on single bytes, because the lengths of names cannot be predicted.
func nextSignificant(buf []byte, i int) int {
	for is := &significant; i+8 <= len(buf); i += 8 {
		b := buf[i : i+8 : i+8]
		if is[b[0]]|is[b[1]]|is[b[2]]|is[b[3]]|is[b[4]]|is[b[5]]|is[b[6]]|is[b[7]] != 0 {
			return i + bits.TrailingZeros8(is[b[0]]|is[b[1]]<<1|is[b[2]]<<2|is[b[3]]<<3|is[b[4]]<<4|is[b[5]]<<5|is[b[6]]<<6|1<<7)
		}
	}
	for i < len(buf) && significant[buf[i]] == 0 {
		i++
	}
	return i
}

// wordAround returns the token that holds position i, given an earlier place where one starts and that no
// string, IRI or comment lies between them.
func wordAround(buf []byte, known, i int) (start, end int) {
	for end = i; end > known && !isSpace(buf[end-1]); {
		end--
	}
	for end <= i {
		start, end = end, end+wordLength(buf[end:])
	}
	return start, end
}

func skipString(buf []byte, i int) int {
	s := scanString(buf, i)
	if s.quotes == 0 {
		return skipBroken(buf, s.to)
	}
	return s.to + s.quotes
}

// skipAngle passes over the "<<" or the IRI at i.
func skipAngle(buf []byte, i int) int {
	if byteAt(buf, i+1) == '<' {
		return i + 2
	}
	for {
		if i = text.IRIStop(buf, i+1); i == len(buf) || isLineEnd(buf[i]) {
			return skipBroken(buf, i)
		}
		if buf[i] == '>' {
			return i + 1
		}
	}
}

// skipBroken says where to go on after a string or an IRI that is still open at the end of its line: at the
// dot that closes that line, if there is one, so that the next statement is not lost as well.
func skipBroken(buf []byte, end int) int {
	last := end - 1
	for isSpace(buf[last]) {
		last--
	}
	if end < len(buf) && buf[last] == '.' {
		return last
	}
	return end
}

// wordLength returns the length of the name, number or language tag that src starts with, or else 1.
func wordLength(src []byte) int {
	if n, _ := text.ScanNumber(src); n > 0 {
		return n
	}
	switch {
	case src[0] == '@':
		return 1 + text.ScanLanguage(src[1:])
	case src[0] == '_' && byteAt(src, 1) == ':':
		return 2 + text.ScanBlankLabel(src[2:])
	}
	n := text.ScanPrefix(src)
	if byteAt(src, n) != ':' {
		return max(n, 1)
	}
	local, _ := text.ScanLocal(src[n+1:])
	return n + 1 + local
}
