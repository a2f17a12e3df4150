package dataset

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft/weft/internal/termkey"
)

// cldrElement has the attributes that are read of any element.
type cldrElement struct {
	Type       string        `xml:"type,attr"`
	Alt        string        `xml:"alt,attr"`
	Status     string        `xml:"status,attr"`
	Contains   string        `xml:"contains,attr"`
	Symbol     string        `xml:"cp,attr"`
	Population string        `xml:"population,attr"`
	Percent    string        `xml:"populationPercent,attr"`
	Speakers   []cldrElement `xml:"languagePopulation"`
	Text       string        `xml:",chardata"`
}

// cldrFile has the elements that are read of any file.
type cldrFile struct {
	Annotations  []cldrElement `xml:"annotations>annotation"`
	Languages    []cldrElement `xml:"localeDisplayNames>languages>language"`
	Territories  []cldrElement `xml:"localeDisplayNames>territories>territory"`
	Subdivisions []cldrElement `xml:"localeDisplayNames>subdivisions>subdivision"`
	Groups       []cldrElement `xml:"territoryContainment>group"`
	Subgroups    []cldrElement `xml:"subdivisionContainment>subgroup"`
	Countries    []cldrElement `xml:"territoryInfo>territory"`
}

// eachCLDRFile reads the files of a folder, and passes them on with their names as language tags.
func (l *lexicon) eachCLDRFile(folder string, convert func(f *cldrFile, language string)) error {
	dir := filepath.Join(l.ShareDir, "unicode", "cldr", "common", folder)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		locale, isXML := strings.CutSuffix(entry.Name(), ".xml")
		if !isXML || locale == "root" || !l.ok() || l.count >= l.Triples {
			continue
		}
		source, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		var f cldrFile
		if err := xml.Unmarshal(source, &f); err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(dir, entry.Name()), err)
		}
		convert(&f, strings.ToLower(strings.ReplaceAll(locale, "_", "-")))
	}
	return nil
}

func (l *lexicon) geography() error {
	return l.eachCLDRFile("supplemental", func(f *cldrFile, _ string) {
		for _, group := range append(f.Groups, f.Subgroups...) {
			for part := range strings.FieldsSeq(group.Contains) {
				if group.Status == "" {
					l.say(l.item("Place", part), lex.iri("within"), l.item("Place", group.Type))
				}
			}
		}
		for _, country := range f.Countries {
			place := l.item("Place", country.Type)
			l.say(place, lex.iri("population"), number(country.Population))
			for _, speakers := range country.Speakers {
				community := l.item("Community", country.Type+"-"+speakers.Type)
				l.say(community, lex.iri("place"), place)
				l.say(community, lex.iri("language"), l.item("Language", speakers.Type))
				l.say(community, lex.iri("percent"), termkey.Append(nil, termkey.Decimal, speakers.Percent))
			}
		}
	})
}

func (l *lexicon) translations() error {
	for _, folder := range []string{"main", "subdivisions", "annotations", "annotationsDerived"} {
		err := l.eachCLDRFile(folder, func(f *cldrFile, language string) {
			l.labels("Language", f.Languages, language)
			l.labels("Place", append(f.Territories, f.Subdivisions...), language)
			for _, a := range f.Annotations {
				l.annotation(a, language)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *lexicon) labels(class string, names []cldrElement, language string) {
	for _, name := range names {
		if name.Alt == "" {
			l.say(l.item(class, name.Type), rdfsLabel, langText(name.Text, language))
		}
	}
}

func (l *lexicon) annotation(a cldrElement, language string) {
	symbol := l.item("Symbol", fmt.Sprintf("%X", a.Symbol))
	l.say(symbol, lex.iri("glyph"), text(a.Symbol))
	if a.Type == "tts" {
		l.say(symbol, rdfsLabel, langText(a.Text, language))
		return
	}
	for keyword := range strings.SplitSeq(a.Text, " | ") {
		l.say(symbol, lex.iri("keyword"), langText(keyword, language))
		if language == "en" {
			l.say(symbol, lex.iri("evokes"), l.word(keyword))
		}
	}
}
