package results

import (
	"strings"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

// tsvLayout is the SPARQL 1.2 Query Results TSV Format, which writes each term as Turtle does.
func tsvLayout(vars []string) *layout {
	header := "\n"
	if len(vars) > 0 {
		header = "?" + strings.Join(vars, "\t?") + "\n"
	}
	return &layout{header: header, rowEnd: "\n", cellSeparator: '\t', appendTerm: appendTSVTerm}
}

func appendTSVTerm(dst, key []byte) []byte {
	if text.IsBare(key) {
		return append(dst, key[1:]...)
	}
	return termkey.AppendNTriples(dst, key)
}
