package syntax_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/w3c"
)

func TestFindingFormats(t *testing.T) {
	for _, c := range []struct {
		find  func(string) (syntax.Format, bool)
		label string
		want  syntax.Format
	}{
		{syntax.ByName, "N-Triples", syntax.NTriples},
		{syntax.ByName, "json", ""},
		{syntax.ByFileName, "dumps/all.v2.NQ.Zst", syntax.NQuads},
		{syntax.ByFileName, `C:\data\pizza.owl`, syntax.RDFXML},
		{syntax.ByFileName, "data.ttl/notes", ""},
		{syntax.ByFileName, "ttl.gz", ""},
		{syntax.ByMediaType, "Text/Turtle; charset=UTF-8", syntax.Turtle},
		{syntax.ByMediaType, "application/trig; broken", syntax.TriG},
		{syntax.ByMediaType, "", ""},
	} {
		if got, ok := c.find(c.label); got != c.want || ok != (c.want != "") {
			t.Errorf("%q: got %q, %v", c.label, got, ok)
		}
	}
}

func TestParsingEndsWithTheCauseOfItsContext(t *testing.T) {
	cause := errors.New("the caller's own")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	for _, format := range syntax.Formats() {
		if err := syntax.Parse(ctx, strings.NewReader("{}"), format, syntax.Options{}, new(w3c.Quads)); !errors.Is(err, cause) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}
