package expr

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/sparql"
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

// The ends of each batch have a number that no vector holds, and its first text is the last of the batch before.
func TestChainLeavesNoStaleResultForSingleRows(t *testing.T) {
	const text, rows = `STRLEN(?a) + ?b`, 100
	var terms []rdf.Term
	for i := range 3 * sectionReads {
		terms = append(terms, rdf.String(fmt.Sprintf("%04d%*s", i, i%7, "")))
	}
	w := newWorld(t, terms)
	tree, e, huge := parse(text), w.evaluator(text), w.id(parseTerm("1000000000000000000000000"))
	b, out := &batch.Batch{N: rows, Cols: [][]batch.ID{make([]batch.ID, rows), make([]batch.ID, rows)}}, make([]batch.ID, rows)
	fill(b.Cols[1], batch.Number(batch.Integer, 1))
	b.Cols[1][0], b.Cols[1][rows-1] = huge, huge
	for first := 0; first+rows <= len(terms); first += rows - 1 {
		for i := range rows {
			b.Cols[0][i] = w.id(terms[first+i])
		}
		e.Eval(b, out, false)
		for i := range rows {
			row := []rdf.Term{terms[first+i], w.term(b.Cols[1][i])}
			if got, want := w.term(out[i]), w.obvious(tree, row); got != want {
				t.Fatal(mismatch(text, row, got, want))
			}
		}
	}
}

func TestBeginningsInAnyCaseAreRanges(t *testing.T) {
	var terms []rdf.Term
	for text := range strings.SplitSeq("kiss KISS Kissing \u212Aiſs kİss kis kit kiss\n x\nkiss ΟΔΟΣ οδος Οδοσ οδ zebra", " ") {
		terms = append(terms, rdf.String(text), rdf.LangString(text, "en"), rdf.Literal(text, "a:t"))
	}
	w := newWorld(t, terms)
	for _, text := range []string{
		`REGEX(?a, "^kiss", "i")`, `REGEX(STR(?a), "^KISS+$", "i")`, `REGEX(?a, "^οδος", "i")`, `STRSTARTS(LCASE(?a), "kis")`,
		`STRSTARTS(LCASE(?a), "ki\u0307s"@en)`, `LCASE(STR(?a)) = "οδος"`, `LCASE(?a) = "kissing"`, `!(LCASE(?a) != "kiss")`, `REGEX(?a, "^kiss", "im")`,
	} {
		tree, passed := parse(text), 0
		ranges, _, _ := Ranges(tree, 0, w.Env)
		holds := func(term rdf.Term) bool {
			return slices.ContainsFunc(ranges, func(r batch.Range) bool { return r.Contains(w.id(term)) })
		}
		for _, term := range terms {
			passes, _ := Truth(w.obvious(tree, []rdf.Term{term}))
			if passed += int(bit(passes)); passes && !holds(term) {
				t.Errorf("%s leaves out %v", text, term)
			}
		}
		if multiline := strings.HasSuffix(text, `m")`); passed == 0 || holds(rdf.String("zebra")) != multiline {
			t.Errorf("%s: %d terms pass, in the ranges %v", text, passed, ranges)
		}
	}
}

func TestContainsInLowerCaseMissesNoCharacter(t *testing.T) {
	w := newWorld(t, nil)
	for r := rune(utf8.RuneSelf); r <= unicode.MaxRune; r++ {
		if unicode.ToLower(r) >= utf8.RuneSelf {
			continue
		}
		text := rdf.String("A" + string(r) + "B")
		args := []*value{termValue(text), termValue(w.apply(sparql.OpLCase, text))}
		if containsInLowerCase(args[1].text)(&call{env: w.Env}, args).truth() != isTrue {
			t.Errorf("%v lacks its own lower case", text)
		}
	}
}
