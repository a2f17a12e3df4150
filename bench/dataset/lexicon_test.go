package dataset

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// share returns a folder with some files in it.
func share(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func lexiconSources(t *testing.T) map[string]string {
	t.Helper()
	var articles bytes.Buffer
	w := gzip.NewWriter(&articles)
	if _, err := w.Write([]byte("..A {Pup}. --A. Poet.")); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	const cldr = "unicode/cldr/common/"
	return map[string]string{
		"wordnet/data.noun":   "  1 licence\n" + `01 05 n 02 dog 0 Good_boy 0 002 @ 02 n 0000 ! 03 s 0201 | a pet; "it barks"; "it sits"` + "\n",
		"wordnet/data.verb":   "",
		"wordnet/data.adj":    "03 00 s 01 bad(a) 0 000 | not good\n",
		"wordnet/data.adv":    "",
		"wordnet/cntlist.rev": "dog%1 1 40\ndog%2 1 2\n",
		"dictd/gcide.dict.dz": articles.String(),
		"dictd/gcide.index":   "Dog\tC\tT\nHound\tC\tT\n",

		cldr + "supplemental/a.xml":        `<a><territoryContainment><group type="150" contains="DE FR"/></territoryContainment></a>`,
		cldr + "main/de_CH.xml":            `<a><localeDisplayNames><territories><territory type="FR">Frankreich</territory></territories></localeDisplayNames></a>`,
		cldr + "subdivisions/README":       "",
		cldr + "annotations/en.xml":        `<a><annotations><annotation cp="D">dog | pet</annotation></annotations></a>`,
		cldr + "annotationsDerived/en.xml": `<a><annotations><annotation cp="D">dog</annotation></annotations></a>`,
	}
}

func TestLexicon(t *testing.T) {
	all := collect(t, "lexicon", Options{Triples: 1000, ShareDir: share(t, lexiconSources(t))})
	checkDistinct(t, all)
	short := strings.NewReplacer(string(lex), "", string(lexItem), "", string(rdfs), "", "^^<http://www.w3.org/2001/XMLSchema#integer>", "")
	for i := range all {
		all[i] = short.Replace(all[i])
	}
	for _, want := range []string{
		`<synset/n01> <hypernym> <synset/n02>`, `<synset/n01> <definition> "a pet"@en`, `<synset/n01> <example> "it sits"@en`,
		`<sense/n01-2> <word> <word/good_boy>`, `<sense/n01-2> <antonym> <sense/a03-1>`, `<sense/a03-1> <word> <word/bad>`,
		`<word/dog> <frequency> "42"`, `<entry/2> <headword> <word/hound>`, `<entry/2> <text> "A {Pup}. --A. Poet."@en`,
		`<entry/2> <mentions> <word/pup>`, `<entry/2> <quotes> "A. Poet"`, `<place/FR> <within> <place/150>`,
		`<place/FR> <label> "Frankreich"@de-ch`, `<symbol/44> <keyword> "pet"@en`, `<symbol/44> <evokes> <word/dog>`,
	} {
		if !slices.Contains(all, want) {
			t.Errorf("no statement %s", want)
		}
	}
}

func TestLexiconNamesABadLine(t *testing.T) {
	for file, line := range map[string]string{"wordnet/data.verb": "01 05 v 09 run 0 000 | go", "dictd/gcide.index": "Dog\tC\tzz"} {
		sources := lexiconSources(t)
		sources[file] = line
		_, err := datasets["lexicon"].Generate(new(lines), Options{Triples: 1000, ShareDir: share(t, sources)})
		if err == nil || !strings.Contains(err.Error(), filepath.Base(file)+":1: ") {
			t.Errorf("%s: got %v", file, err)
		}
	}
}
