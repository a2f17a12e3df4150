package results

import (
	"strings"

	"github.com/weft/weft/internal/termkey"
)

// csvLayout is the SPARQL 1.2 Query Results CSV Format, which keeps only the text of each term.
func csvLayout(vars []string) *layout {
	l := &layout{header: strings.Join(vars, ",") + "\r\n", rowEnd: "\r\n", cellSeparator: ',', appendTerm: appendCSVField}
	if len(vars) == 1 {
		l.appendTerm = appendLoneCSVField
	}
	return l
}

func appendCSVField(dst, key []byte) []byte {
	tag, _, text := termkey.Split(key)
	if tag == termkey.Blank || tag == termkey.Triple {
		start := len(dst)
		dst = appendCSVComponent(dst, key)
		end := len(dst)
		// Quoting needs the whole text, so it is built in place, quoted behind itself and moved down.
		dst = appendCSVText(dst, dst[start:end])
		return append(dst[:start], dst[end:]...)
	}
	return appendCSVText(dst, text)
}

// appendLoneCSVField quotes an empty field, since many readers would skip the empty line.
func appendLoneCSVField(dst, key []byte) []byte {
	start := len(dst)
	if dst = appendCSVField(dst, key); len(dst) == start {
		return append(dst, `""`...)
	}
	return dst
}

// appendCSVComponent appends a term as it appears inside a triple term.
func appendCSVComponent(dst, key []byte) []byte {
	switch tag, _, text := termkey.Split(key); tag {
	case termkey.IRI:
		return append(dst, text...)
	case termkey.Blank:
		return append(append(dst, "_:"...), text...)
	case termkey.Triple:
		s, p, o := termkey.SplitTriple(key)
		dst = appendCSVComponent(append(dst, "<<( "...), s)
		dst = appendCSVComponent(append(dst, ' '), p)
		return append(appendCSVComponent(append(dst, ' '), o), " )>>"...)
	default:
		return appendCSVQuoted(dst, text)
	}
}

func appendCSVText(dst, text []byte) []byte {
	if csvEscapes.Index(text) == len(text) {
		return append(dst, text...)
	}
	return appendCSVQuoted(dst, text)
}

func appendCSVQuoted(dst, text []byte) []byte {
	return append(csvEscapes.Append(append(dst, '"'), text), '"')
}

// csvEscapes finds the characters that call for quotes. Inside them only a quote changes.
var csvEscapes = termkey.NewEscapes(func(c byte) string {
	switch c {
	case '"':
		return `""`
	case ',', '\r', '\n':
		return string(rune(c))
	}
	return ""
})
