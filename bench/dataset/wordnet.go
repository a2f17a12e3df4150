package dataset

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// wordNetPointers names the links that are kept. The others are their inverses, or rare.
var wordNetPointers = map[string]string{
	"@": "hypernym", "@i": "instanceOf", "#m": "memberOf", "#p": "partOf", "#s": "substanceOf", "!": "antonym", "&": "similarTo",
	"+": "derivation", "\\": "pertainsTo", ";c": "topic", ";r": "region", "*": "entails", ">": "causes", "=": "attribute", "^": "seeAlso",
}

var errSynset = errors.New("not a synset")

func (l *lexicon) wordNet() error {
	for _, part := range [][2]string{{"noun", "Noun"}, {"verb", "Verb"}, {"adj", "Adjective"}, {"adv", "Adverb"}} {
		err := readRecords(filepath.Join(l.ShareDir, "wordnet", "data."+part[0]), " | ", 1, func(halves []string) error {
			if strings.HasPrefix(halves[0], " ") { // the licence
				return nil
			}
			return l.synset(lex.iri(part[1]), strings.Fields(halves[0]), strings.Join(halves[1:], " | "))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// synsetName files the satellites of adjectives with the adjectives, as pointers do.
func synsetName(offset, kind string) string { return strings.Replace(kind, "s", "a", 1) + offset }

// synset converts a line of a data file: an offset, a lexicographer's file, a kind, the counted words and the
// counted pointers.
func (l *lexicon) synset(partOfSpeech term, fields []string, gloss string) error {
	if len(fields) < 4 {
		return errSynset
	}
	words, rest, ok := counted(fields[3:], 16, 2)
	pointers, _, alsoOK := counted(rest, 10, 4)
	if !ok || !alsoOK {
		return errSynset
	}
	name := synsetName(fields[0], fields[2])
	synset := l.item("Synset", name)
	l.say(synset, lex.iri("partOfSpeech"), partOfSpeech)
	l.say(synset, lex.iri("file"), number(fields[1]))
	definition, examples, _ := strings.Cut(gloss, `"`)
	l.say(synset, lex.iri("definition"), langText(strings.Trim(definition, "; "), "en"))
	for pair := range slices.Chunk(strings.Split(examples, `"`), 2) {
		if example := strings.TrimSpace(pair[0]); example != "" {
			l.say(synset, lex.iri("example"), langText(example, "en"))
		}
	}
	for i, word := range words {
		form, _, _ := strings.Cut(word[0], "(")
		sense := l.sense(name, int64(i+1))
		l.say(synset, rdfsLabel, langText(strings.ReplaceAll(form, "_", " "), "en"))
		l.say(sense, lex.iri("synset"), synset)
		l.say(sense, lex.iri("word"), l.word(form))
		l.say(sense, lex.iri("position"), integer(i+1))
	}
	for _, p := range pointers {
		ends, err := strconv.ParseInt(p[3], 16, 32)
		if err != nil {
			return errSynset
		}
		switch link, target := wordNetPointers[p[0]], synsetName(p[1], p[2]); {
		case link == "":
		case ends == 0:
			l.say(synset, lex.iri(link), l.item("Synset", target))
		default:
			l.say(l.sense(name, ends>>8), lex.iri(link), l.sense(target, ends&0xFF))
		}
	}
	return nil
}

func (l *lexicon) sense(synset string, position int64) term {
	return l.item("Sense", synset+"-"+strconv.FormatInt(position, 10))
}

// counted takes a number in some base, and so many groups of fields.
func counted(fields []string, base, width int) (groups [][]string, rest []string, ok bool) {
	if len(fields) == 0 {
		return nil, nil, false
	}
	n, err := strconv.ParseUint(fields[0], base, 16)
	end := 1 + int(n)*width
	if err != nil || end > len(fields) {
		return nil, nil, false
	}
	return slices.Collect(slices.Chunk(fields[1:end], width)), fields[end:], true
}

// frequencies says how often each word occurs in the texts that WordNet's authors tagged.
func (l *lexicon) frequencies() error {
	totals := map[string]int{}
	err := readRecords(filepath.Join(l.ShareDir, "wordnet", "cntlist.rev"), " ", 3, func(fields []string) error {
		form, _, _ := strings.Cut(fields[0], "%")
		n, err := strconv.Atoi(fields[2])
		totals[form] += n
		return err
	})
	for _, form := range slices.Sorted(maps.Keys(totals)) {
		l.say(l.word(form), lex.iri("frequency"), integer(totals[form]))
	}
	return err
}
