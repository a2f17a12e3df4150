package dataset

import (
	"regexp"
	"slices"
	"strings"
)

// hanField is one line of the Han database. Most hold several values with spaces between them.
type hanField struct{ name, values string }

// node is a structured value of a character.
type node struct {
	class      string
	properties []property
}

// shape is the syntax of a structured value. Each named group becomes a property of a node; see part.
type shape struct {
	class   string
	pattern *regexp.Regexp
}

func newShape(class, pattern string) *shape {
	return &shape{class, regexp.MustCompile("^" + pattern + "$")}
}

const (
	volumePagePosition = `(?P<volume>\d)(?P<page>\d{4})\.(?P<position>\d\d)(?P<virtual>\d)`
	pagePosition       = `(?P<page>\d+)\.(?P<position>\d\d)(?P<virtual>\d)?`
)

var (
	inVolume      = newShape("Reference", volumePagePosition)
	onPage        = newShape("Reference", pagePosition)
	byEntry       = newShape("Reference", `(?P<entry>\d+)(?P<suffix>\D.*)?`)
	source        = newShape("Source", `(?P<collection>[A-Z0-9]+)(?:-(?P<code>.+))?`)
	radicalStroke = newShape("RadicalStroke", `(?P<radical>\d+'*)\.(?P<residualStrokes>-?\d+)`)

	shapes = map[string]*shape{
		"kHanYu": inVolume, "kIRGHanyuDaZidian": inVolume,
		"kKangXi": onPage, "kIRGKangXi": onPage, "kDaeJaweon": onPage, "kIRGDaeJaweon": onPage,
		"kSBGY": onPage, "kFennIndex": onPage, "kCheungBauerIndex": onPage,
		"kCihaiT": newShape("Reference", `(?P<page>\d+)\.(?P<row>\d)(?P<position>\d\d)`),
		"kCowles": byEntry, "kGSR": byEntry, "kKarlgren": byEntry, "kLau": byEntry, "kMatthews": byEntry,
		"kMeyerWempe": byEntry, "kMorohashi": byEntry, "kIRGDaiKanwaZiten": byEntry, "kNelson": byEntry,
		"kRSUnicode": radicalStroke, "kRSKangXi": radicalStroke,
		"kRSAdobe_Japan1_6": newShape("RadicalStroke",
			`[CV]\+(?P<cid>\d+)\+(?P<radical>\d+)\.(?P<radicalStrokes>\d+)\.(?P<residualStrokes>\d+)`),
		"kHanyuPinyin": newShape("Reading", volumePagePosition+`[^:]*:(?P<pinyin>.+)`),
		"kXHC1983":     newShape("Reading", pagePosition+`[^:]*:(?P<pinyin>.+)`),
		"kTGHZ2013":    newShape("Reading", pagePosition+`[^:]*:(?P<pinyin>.+)`),
		"kHanyuPinlu":  newShape("Reading", `(?P<pinyin>.+)\((?P<occurrences>\d+)\)`),
	}

	readingLanguages = map[string]string{
		"kMandarin": pinyin, "kCantonese": "yue-Latn", "kJapaneseOn": "ja-Latn", "kJapaneseKun": "ja-Latn",
		"kKorean": "ko-Latn", "kHangul": "ko", "kVietnamese": "vi", "kTang": "ltc-Latn",
	}

	numericFields = []string{
		"kTotalStrokes", "kFrequency", "kGradeLevel", "kAccountingNumeric", "kOtherNumeric", "kPrimaryNumeric",
	}
)

const pinyin = "zh-Latn"

func (c *converter) readHan(file string) error {
	return c.read(file, "\t", 3, func(fields []string) error {
		code, err := codePoint(fields[0])
		if err == nil && c.characters[code] != nil {
			c.characters[code].han = append(c.characters[code].han, hanField{fields[1], fields[2]})
		}
		return err
	})
}

func radicalIRI(number string) term {
	return ucdItem.iri("radical/" + strings.ReplaceAll(number, "'", "s"))
}

// radicals describes the Kangxi radicals. An apostrophe after the number marks a simplified form.
func (c *converter) radicals() error {
	return c.read("CJKRadicals.txt", ";", 3, func(fields []string) error {
		traditional := strings.TrimRight(fields[0], "'")
		c.describe(radicalIRI(fields[0]), ucd.iri("Radical"))
		c.add(ucd.iri("number"), number(traditional))
		c.add(ucd.iri("ideograph"), characterIRI(fields[2]))
		if traditional != fields[0] {
			c.add(ucd.iri("simplifies"), radicalIRI(traditional))
		}
		return nil
	})
}

func (c *converter) hanField(f hanField) {
	predicate := ucd.iri(f.name)
	if f.name == "kDefinition" {
		for _, sense := range distinct(strings.Split(f.values, ";"), strings.TrimSpace) {
			c.add(predicate, langText(sense, "en"))
		}
		return
	}
	if language, ok := readingLanguages[f.name]; ok {
		for _, reading := range distinct(strings.Fields(f.values), before(":")) {
			c.add(predicate, langText(reading, language))
		}
		return
	}
	if strings.HasSuffix(f.name, "Variant") {
		for _, other := range distinct(strings.Fields(f.values), before("<")) {
			c.add(predicate, characterIRI(strings.TrimPrefix(other, "U+")))
		}
		return
	}
	for _, value := range distinctFields(f.values) {
		if slices.Contains(numericFields, f.name) {
			c.add(predicate, number(value))
		} else if !c.structure(f.name, value) {
			c.add(predicate, text(value))
		}
	}
}

// structure makes a node of a value, if its field has a shape and the value fits it.
func (c *converter) structure(field, value string) bool {
	s := shapes[field]
	if strings.HasPrefix(field, "kIRG_") {
		s = source
	}
	if s == nil {
		return false
	}
	match := s.pattern.FindStringSubmatch(value)
	if match == nil {
		return false
	}
	n := node{s.class, []property{{ucd.iri("field"), ucd.iri(field)}, {rdfValue, text(value)}}}
	for i, name := range s.pattern.SubexpNames() {
		if name != "" && match[i] != "" {
			for _, value := range part(name, match[i]) {
				n.properties = append(n.properties, property{ucd.iri(name), value})
			}
		}
	}
	c.nodes = append(c.nodes, n)
	return true
}

// part converts one named group of a shape.
func part(name, value string) []term {
	switch name {
	case "pinyin":
		var readings []term
		for _, reading := range distinct(strings.Split(value, ","), strings.TrimSpace) {
			readings = append(readings, langText(reading, pinyin))
		}
		return readings
	case "radical":
		return []term{radicalIRI(value)}
	case "collection":
		return []term{ucdItem.iri("collection/" + value)}
	case "virtual":
		return []term{boolean(value != "0")}
	case "code", "suffix":
		return []term{text(value)}
	default:
		return []term{number(value)}
	}
}

// writeNodes links the current character to its nodes, then describes them.
func (c *converter) writeNodes(hex string) {
	iri := func(i int) term { return ucdChar.numbered("U"+hex+"-", i+1) }
	for i, n := range c.nodes {
		c.add(ucd.iri("has"+n.class), iri(i))
	}
	for i, n := range c.nodes {
		c.describe(iri(i), ucd.iri(n.class))
		for _, p := range n.properties {
			c.add(p.predicate, p.value)
		}
	}
	c.nodes = c.nodes[:0]
}

func before(separator string) func(string) string {
	return func(s string) string {
		head, _, _ := strings.Cut(s, separator)
		return head
	}
}

// distinct cleans values and drops the empty and the repeated.
func distinct(values []string, clean func(string) string) []string {
	var kept []string
	for _, value := range values {
		if value = clean(value); value != "" && !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}

func distinctFields(s string) []string { return distinct(strings.Fields(s), strings.TrimSpace) }
