package expr

import (
	"fmt"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/rdf"
)

func TestLetterCaseIsTheLibrarysForEveryCharacter(t *testing.T) {
	for _, l := range []*letterCase{upperCase, lowerCase} {
		c, caser := &call{env: new(Env)}, l.newCaser(language.Und)
		for r := rune(utf8.RuneSelf); r <= unicode.MaxRune; r++ {
			if !unicode.In(r, unicode.Lu, unicode.Ll, unicode.Lt, unicode.Mn, unicode.Nl, unicode.So) {
				continue
			}
			text := fmt.Sprintf("%cÉa%[1]c %[1]cZ", r)
			if got, want := string(l.apply(c, []*value{new(value).setString([]byte(text))}).text), caser.String(text); got != want {
				t.Fatalf("%q becomes %q, want %q", text, got, want)
			}
		}
	}
}

func TestChainsOverSortedTextsAgreeWithTerms(t *testing.T) {
	const each = 3 * sectionReads
	var terms []rdf.Term
	for i := range each {
		text := fmt.Sprint("É", i*i, "a", i)
		terms = append(terms, rdf.IRI("a:"+text), rdf.LangString(text, "en"), rdf.LangString(text, "fr-be"), rdf.String(text))
	}
	w := newWorld(t, terms)
	for _, text := range []string{
		`STRENDS(STR(?a), "7")`, `STRLEN(?a) > 9`, `LCASE(SUBSTR(?a, 1, 3))`, `CONTAINS(?a, "1a"@en)`, `STRLEN(STRAFTER(STR(?a), "a"))`, `REGEX(?a, "4.a")`,
	} {
		tree, e, chained := parse(text), w.evaluator(text), false
		b, out := &batch.Batch{N: 100, Cols: [][]batch.ID{make([]batch.ID, 100)}}, make([]batch.ID, 100)
		for first := 0; first+b.N <= len(terms); first += b.N {
			for i := range b.N {
				b.Cols[0][i] = batch.ID(1 + first + i - i%10/9) // Some repeat.
			}
			e.Eval(b, out, false)
			for i, id := range b.Cols[0] {
				if got, want := w.term(out[i]), w.obvious(tree, []rdf.Term{w.term(id)}); got != want {
					t.Fatal(mismatch(text, w.term(id), got, want))
				}
			}
			chained = chained || e.root.work.chain != nil
		}
		if !chained {
			t.Errorf("%s was not taken as a chain", text)
		}
	}
}
