// Package xregexp matches the regular expressions of XPath 3.1, which REGEX and REPLACE use.
//
// A pattern is translated to Go's syntax, and then takes the cheapest route that is right for it. Plain
// text, anchored or not, is a byte search. Anything else first looks for the text that every match must
// hold, then runs Go's compiled program as a lazily built automaton, in linear time. The places of matches and
// groups come from a [finder] or, if that takes too many steps, from Go's matcher. A backtracking engine,
// under a time limit, takes back-references and the few searches in which Go's line anchors may differ from XPath's.
//
// A pattern that is an error in XPath is read as Java's, which is what people write who come from other
// databases. With [JavaFlag], every pattern is.
//
// A [Regexp] is safe for concurrent use. Each goroutine matches through its own [Matcher].
package xregexp

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Limits on a pattern and its use.
const (
	MaxPatternBytes = 1 << 20
	// MaxNesting bounds the groups and classes that are open at once.
	MaxNesting = 200
	// MaxRepeat bounds the counts in braces, and the product of nested ones.
	MaxRepeat = 1000
	// MaxBacktrackTime bounds one search by the backtracking engine.
	MaxBacktrackTime = time.Second
	// MaxCaptures bounds the matches times the groups of one replacement.
	MaxCaptures = 1 << 22

	maxSpans  = MaxPatternBytes
	maxBounds = 2 * MaxCaptures
)

var (
	// ErrSyntax is the cause of the errors that XPath defines: a malformed pattern, flag or replacement.
	ErrSyntax = errors.New("invalid regular expression")
	// ErrLimit is the cause when a valid pattern or its use goes past a limit.
	ErrLimit = errors.New("regular expression over the limit")
)

// JavaFlag asks for Java's meaning of a pattern.
const JavaFlag = "j"

type flags struct{ dotAll, multiline, anyCase, spaced, quoted, java, unicodeClasses bool }

// set reports whether the letter is a flag.
func (f *flags) set(letter rune, on bool) bool {
	switch letter {
	case 's':
		f.dotAll = on
	case 'm':
		f.multiline = on
	case 'i':
		f.anyCase = on
	case 'x':
		f.spaced = on
	case 'q':
		f.quoted = on
	case 'U':
		f.unicodeClasses = on
		return f.java
	default:
		// Case is always Unicode's, and so are line breaks.
		return f.java && strings.ContainsRune("ud"+JavaFlag, letter)
	}
	return true
}

func parseFlags(letters string) (f flags, err error) {
	f.java = strings.Contains(letters, JavaFlag)
	for _, letter := range letters {
		if !f.set(letter, true) {
			return f, fmt.Errorf("%w: unknown flag %q", ErrSyntax, letter)
		}
	}
	return f, nil
}

// Regexp is a compiled pattern with its flags.
type Regexp struct {
	quoted, java bool
	groups       int
	features

	// Every match holds literal, at the start or end of the text if so marked. If plain, that is enough.
	literal               []byte
	atStart, atEnd, plain bool
	// Every match holds folded too, in either case.
	folded []byte
	// Every match starts the text with anyCaseStart, in some case.
	anyCaseStart []rune

	program     func() *program
	linear      func() *regexp.Regexp
	backtracker func() (*regexp2.Regexp, error) // the only one of the three if there are back-references
}

// Compile parses a pattern. Its errors wrap [ErrSyntax] or [ErrLimit].
func Compile(pattern, flagLetters string) (*Regexp, error) {
	re, err := compile(pattern, flagLetters)
	if errors.Is(err, ErrSyntax) {
		return compile(pattern, flagLetters+JavaFlag)
	}
	return re, err
}

func compile(pattern, flagLetters string) (*Regexp, error) {
	f, err := parseFlags(flagLetters)
	if err != nil {
		return nil, err
	}
	if len(pattern) > MaxPatternBytes {
		return nil, fmt.Errorf("%w: it is longer than %d bytes", ErrLimit, MaxPatternBytes)
	}
	t := translate(pattern, f, false)
	if t.err != nil {
		return nil, t.err
	}
	re, exact := &Regexp{quoted: f.quoted, java: f.java, groups: len(t.closed), features: t.features}, string(t.out)
	re.backtracker = sync.OnceValues(func() (*regexp2.Regexp, error) { return compileBacktracker(exact) })
	if re.backReferences {
		if _, err := re.backtracker(); err != nil {
			return nil, err
		}
		return re, nil
	}
	source := exact
	if re.approximate || re.oneLine {
		source = string(translate(pattern, f, true).out)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w: it is too large, or repeats more than %d times", ErrLimit, MaxRepeat)
	}
	re.findLiteral(tree)
	re.program = sync.OnceValue(func() *program { return newProgram(tree) })
	re.linear = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
	return re, nil
}

func compileBacktracker(source string) (*regexp2.Regexp, error) {
	re, err := regexp2.Compile(exactAnchors.Replace(source))
	if err != nil {
		return nil, fmt.Errorf("%w: it is too complex", ErrLimit)
	}
	re.MatchTimeout = MaxBacktrackTime
	return re, nil
}

// Backtracks reports whether a search may take as long as [MaxBacktrackTime].
func (re *Regexp) Backtracks() bool {
	return re.backReferences || re.lineAnchors || re.approximate || re.oneLine
}

// onlyBacktracks reports whether Go's matcher can tell nothing about a text.
func (re *Regexp) onlyBacktracks(text []byte) bool {
	return re.backReferences || re.oneLine && bytes.ContainsAny(text, lineBreaks)
}

// doubtful reports whether a match by Go's matcher may rest on a line anchor after the text's last newline.
func (re *Regexp) doubtful(text []byte, match []int) bool {
	return re.lineAnchors && match[1] == len(text) && bytes.HasSuffix(text, []byte("\n"))
}

// Matcher runs a Regexp on one goroutine.
type Matcher struct {
	*Regexp
	automaton *automaton
	finder    *finder
	streak    int // of texts that had something to replace
}

// NewMatcher returns a matcher, which costs nothing until it is used.
func (re *Regexp) NewMatcher() *Matcher { return &Matcher{Regexp: re} }

var errTimeout = fmt.Errorf("%w: a search that backtracks took more than %v", ErrLimit, MaxBacktrackTime)

// Match reports whether the pattern matches anywhere in text. Its errors wrap [ErrLimit].
func (m *Matcher) Match(text []byte) (bool, error) {
	if m.onlyBacktracks(text) {
		return m.backtrack(text)
	}
	matched, err := m.matchLinear(text)
	if matched && m.approximate {
		return m.backtrack(text)
	}
	return matched, err
}

func (m *Matcher) matchLinear(text []byte) (bool, error) {
	if held := m.holdsLiteral(text); !held || m.plain {
		return held, nil
	}
	if m.automaton == nil {
		m.automaton = newAutomaton(m.program())
	}
	if matched, ok := m.automaton.match(text); ok {
		return matched, nil
	}
	match := m.linear().FindIndex(text)
	if match != nil && m.doubtful(text, match) {
		return m.backtrack(text)
	}
	return match != nil, nil
}

func (m *Matcher) backtrack(text []byte) (bool, error) {
	backtracker, err := m.backtracker()
	if err != nil {
		return false, err
	}
	matched, err := backtracker.MatchString(string(text))
	if err != nil {
		return false, errTimeout
	}
	return matched, nil
}
