package turtle

import (
	"github.com/weft/weft/internal/syntax/text"
)

// quoted is the place of a string in a buffer.
type quoted struct {
	from, to int  // the text between the quotes
	quotes   int  // on each side, 1 or 3; 0 if the string runs into the end of the line or the buffer
	escaped  bool // the text has backslashes
}

// scanString finds the end of the string that opens at start.
func scanString(buf []byte, start int) quoted {
	quote, quotes, escaped := buf[start], 1, false
	if isTripleQuote(buf, start) {
		quotes = 3
	}
	from := start + quotes
	for i := from; ; i++ {
		if i = text.StringStop(buf, i, quote); i >= len(buf) {
			return quoted{from: from, to: len(buf)}
		}
		switch c := buf[i]; {
		case c == quote && (quotes == 1 || isTripleQuote(buf, i)):
			return quoted{from, i, quotes, escaped}
		case c == '\\':
			escaped = true
			if !isLineEnd(byteAt(buf, i+1)) {
				i++
			}
		case quotes == 1 && isLineEnd(c):
			return quoted{from: from, to: i}
		}
	}
}

func isTripleQuote(buf []byte, i int) bool {
	return i+2 < len(buf) && buf[i+1] == buf[i] && buf[i+2] == buf[i]
}

// lineEnd returns the position of the first CR or LF from i on, or len(buf).
func lineEnd(buf []byte, i int) int {
	for ; ; i++ {
		if i = text.StringStop(buf, i, '\n'); i == len(buf) || isLineEnd(buf[i]) {
			return i
		}
	}
}

// byteAt returns 0 past the end of the buffer.
func byteAt(buf []byte, i int) byte {
	if uint(i) < uint(len(buf)) {
		return buf[i]
	}
	return 0
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }
func isSpace(c byte) bool   { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
func isDigit(c byte) bool   { return c-'0' < 10 }
