package dataset

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
)

// The unihan data is real: the Unicode Character Database with its Han database (UAX #44 and UAX #38),
// © Unicode, Inc., used under the terms at https://www.unicode.org/terms_of_use.html. It is read from the
// user's copy and is not part of weft.

const (
	ucd     namespace = "http://example.org/bench/ucd#"
	ucdChar namespace = "http://example.org/bench/ucd/char/"
	ucdItem namespace = "http://example.org/bench/ucd/"
)

// character is what the files say of one code point.
type character struct {
	record     []string // its fields in UnicodeData.txt
	properties []*property
	han        []hanField
}

type property struct{ predicate, value term }

// propertyFiles give a named value to ranges of code points.
var propertyFiles = [][2]string{
	{"Blocks.txt", "block"}, {"Scripts.txt", "script"}, {"DerivedAge.txt", "age"},
	{"LineBreak.txt", "lineBreak"}, {"EastAsianWidth.txt", "eastAsianWidth"},
	{"VerticalOrientation.txt", "verticalOrientation"},
	{"PropList.txt", "property"}, {"DerivedCoreProperties.txt", "property"},
}

var hanFiles = []string{
	"DictionaryIndices", "DictionaryLikeData", "IRGSources", "NumericValues", "OtherMappings",
	"RadicalStrokeCounts", "Readings", "Variants",
}

// converter holds the database by code point, so that each character is written in one piece.
type converter struct {
	*emitter
	dir        string
	characters []*character // nil where unassigned, private or a surrogate
	labelled   map[string]bool
	nodes      []node // of the character being written
}

func convertUnihan(e *emitter, opts Options) error {
	c := &converter{emitter: e, dir: filepath.Join(opts.ShareDir, "unicode"), characters: make([]*character, unicode.MaxRune+1), labelled: map[string]bool{}}
	if err := c.readCharacters(); err != nil {
		return err
	}
	for _, file := range propertyFiles {
		if err := c.readProperty(file[0], file[1]); err != nil {
			return err
		}
	}
	for _, file := range hanFiles {
		if err := c.readHan("Unihan_" + file + ".txt.bz2"); err != nil {
			return err
		}
	}
	if err := c.radicals(); err != nil {
		return err
	}
	for code, ch := range c.characters {
		if ch != nil && c.ok() && c.count < opts.Triples {
			c.character(code, ch)
		}
	}
	return nil
}

// read calls record with the fields of each line of a file, of which there must be at least so many.
func (c *converter) read(name, separator string, fewest int, record func(fields []string) error) error {
	return readRecords(filepath.Join(c.dir, name), separator, fewest, record)
}

func codePoint(hex string) (int, error) {
	code, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(hex), "U+"), 16, 32)
	if err != nil || code > unicode.MaxRune {
		return 0, fmt.Errorf("%q is not a code point", hex)
	}
	return int(code), nil
}

func (c *converter) readCharacters() error {
	previous := 0
	return c.read("UnicodeData.txt", ";", 15, func(fields []string) error {
		code, err := codePoint(fields[0])
		if err != nil || fields[2] == "Co" || fields[2] == "Cs" {
			return err
		}
		first := code
		if strings.HasSuffix(fields[1], "Last>") {
			first = previous
		}
		for i := first; i <= code; i++ {
			c.characters[i] = &character{record: fields}
		}
		previous = code
		return nil
	})
}

func (c *converter) readProperty(file, name string) error {
	return c.read(file, ";", 2, func(fields []string) error {
		bounds := strings.Split(fields[0], "..")
		first, err := codePoint(bounds[0])
		if err != nil {
			return err
		}
		last, err := codePoint(bounds[len(bounds)-1])
		if err != nil {
			return err
		}
		value, _, _ := strings.Cut(fields[1], "#")
		p := &property{ucd.iri(name), c.namedValue(name, strings.TrimSpace(value))}
		for code := first; code <= last; code++ {
			if ch := c.characters[code]; ch != nil {
				ch.properties = append(ch.properties, p)
			}
		}
		return nil
	})
}

// namedValue returns the resource for a value of a property, and describes it the first time.
func (c *converter) namedValue(name, value string) term {
	local := name + "/" + strings.ReplaceAll(value, " ", "_")
	if !c.labelled[local] {
		c.labelled[local] = true
		c.describe(ucdItem.iri(local), ucd.iri(string(appendCapitalized(nil, name))))
		c.add(rdfsLabel, langText(value, "en"))
	}
	return ucdItem.iri(local)
}

func characterIRI(hex string) term { return ucdChar.iri("U" + strings.TrimSpace(hex)) }

func (c *converter) character(code int, ch *character) {
	class := "Character"
	if len(ch.han) > 0 {
		class = "Ideograph"
	}
	hex := fmt.Sprintf("%04X", code)
	c.describe(characterIRI(hex), ucd.iri(class))
	c.add(ucd.iri("codePoint"), integer(code))
	if unicode.IsGraphic(rune(code)) {
		c.add(ucd.iri("glyph"), text(string(rune(code))))
	}
	c.record(ch.record)
	for _, p := range ch.properties {
		c.add(p.predicate, p.value)
	}
	for _, field := range ch.han {
		c.hanField(field)
	}
	c.writeNodes(hex)
}

// record converts the fields of UnicodeData.txt.
func (c *converter) record(fields []string) {
	if name := fields[1]; !strings.HasPrefix(name, "<") {
		c.add(ucd.iri("name"), text(name))
	}
	c.add(ucd.iri("category"), ucdItem.iri("category/"+fields[2]))
	c.add(ucd.iri("combiningClass"), number(fields[3]))
	c.add(ucd.iri("bidiClass"), ucdItem.iri("bidiClass/"+fields[4]))
	c.add(ucd.iri("mirrored"), boolean(fields[9] == "Y"))
	for _, part := range distinctFields(fields[5]) {
		if part[0] != '<' {
			c.add(ucd.iri("decomposesTo"), characterIRI(part))
		}
	}
	for i, mapping := range []string{"uppercase", "lowercase", "titlecase"} {
		if other := fields[12+i]; other != "" {
			c.add(ucd.iri(mapping), characterIRI(other))
		}
	}
}
