package dataset

import (
	"errors"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	crossReference = regexp.MustCompile(`\{([A-Za-z][A-Za-z -]*)\}`)
	quotedAuthor   = regexp.MustCompile(`[ \n]--((?:[A-Z][a-z]*\.? )*[A-Z][a-z]+)`)
)

// dictionary converts GCIDE from the format of dictd: an index of headwords, with the places of their articles in one text.
func (l *lexicon) dictionary() error {
	articles, err := gunzip(filepath.Join(l.ShareDir, "dictd", "gcide.dict.dz"))
	if err != nil {
		return err
	}
	converted := map[int]bool{}
	return readRecords(filepath.Join(l.ShareDir, "dictd", "gcide.index"), "\t", 3, func(fields []string) error {
		offset, length := dictdNumber(fields[1]), dictdNumber(fields[2])
		if offset < 0 || length < 0 || offset+length > len(articles) {
			return errors.New("the article is not in the dictionary")
		}
		entry := l.item("Entry", strconv.Itoa(offset))
		l.say(entry, lex.iri("headword"), l.word(fields[0]))
		if !converted[offset] {
			converted[offset] = true
			l.article(entry, strings.ToValidUTF8(string(articles[offset:offset+length]), "\uFFFD"))
		}
		return nil
	})
}

func (l *lexicon) article(entry term, body string) {
	l.say(entry, lex.iri("text"), langText(strings.TrimSpace(body), "en"))
	for _, match := range crossReference.FindAllStringSubmatch(body, -1) {
		l.say(entry, lex.iri("mentions"), l.word(match[1]))
	}
	for _, match := range quotedAuthor.FindAllStringSubmatch(body, -1) {
		l.say(entry, lex.iri("quotes"), text(match[1]))
	}
}

// dictdNumber reads a number in base 64, or returns -1.
func dictdNumber(s string) (n int) {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	for _, r := range s {
		digit := strings.IndexRune(digits, r)
		if digit < 0 || n >= 1<<24 {
			return -1
		}
		n = n*len(digits) + digit
	}
	return n
}
