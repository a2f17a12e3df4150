// Package syntaxtest has what the tests of the parsers share.
package syntaxtest

import (
	"errors"
	"strings"
	"testing"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

var shorten = strings.NewReplacer("<http://e/", "<", termkey.RDF, "rdf:", termkey.XSD, "xsd:")

// Line spells a statement, with the usual namespaces cut short.
func Line(keys ...[]byte) string {
	var out []byte
	for _, key := range keys {
		out = append(termkey.AppendNTriples(out, key), ' ')
	}
	return strings.TrimSpace(shorten.Replace(string(out)))
}

// Collect returns a sink that adds each statement's [Line] to lines, and fails the test on a malformed one.
func Collect(t testing.TB, lines *[]string) termkey.QuadFunc {
	return func(s, p, o, g []byte) error {
		if err := text.CheckQuad(s, p, o, g); err != nil {
			t.Errorf("malformed statement %s: %v", Line(s, p, o, g), err)
		}
		*lines = append(*lines, Line(s, p, o, g))
		return nil
	}
}

// RequirePosition fails the test unless the error has a line and a column.
func RequirePosition(t testing.TB, err error) {
	t.Helper()
	if fault, ok := errors.AsType[*text.Error](err); !ok || fault.Line < 1 || fault.Column < 1 {
		t.Errorf("no position in %#v", err)
	}
}
