package xregexp

import (
	"bytes"
	"fmt"
	"slices"
	"time"
)

var (
	errReplacement  = fmt.Errorf(`%w: in a replacement, \ goes before \ or $, and $ before a digit`, ErrSyntax)
	errMatchesEmpty = fmt.Errorf("%w: a pattern to replace must not match the empty string", ErrSyntax)
	errCaptures     = fmt.Errorf("%w: a replacement has more than %d matches and groups", ErrLimit, MaxCaptures)
)

// Replace appends text with each match replaced, as fn:replace does. It stops early once dst is longer
// than limit. Its errors wrap [ErrSyntax] or [ErrLimit].
func (m *Matcher) Replace(dst, text, replacement []byte, limit int) ([]byte, error) {
	if !m.quoted && !m.validReplacement(replacement) {
		return dst, errReplacement
	}
	backtracks := m.approximate || m.onlyBacktracks(text)
	if m.plain && !backtracks {
		return m.replacePlain(dst, text, replacement, limit), nil
	}
	empty, _ := m.Match(nil)
	if empty && !m.java {
		return dst, errMatchesEmpty
	}
	// Go's matcher passes over an empty match just after another, and Java's does not.
	bounds, err := m.findAll(text, backtracks || empty)
	done := 0
	for match := range slices.Chunk(bounds, m.boundsEach()) {
		if dst = m.expand(append(dst, text[done:match[0]]...), replacement, text, match, limit); len(dst) > limit {
			break
		}
		done = match[1]
	}
	return append(dst, text[done:]...), err
}

func (m *Matcher) replacePlain(dst, text, replacement []byte, limit int) []byte {
	match := [2]int{0, len(m.literal)}
	if m.atStart || m.atEnd {
		if !m.holdsLiteral(text) {
			return append(dst, text...)
		}
		at := 0
		if m.atEnd {
			at = len(text) - len(m.literal)
		}
		dst = m.expand(append(dst, text[:at]...), replacement, m.literal, match[:], limit)
		return append(dst, text[at+len(m.literal):]...)
	}
	for found := true; found && len(dst) <= limit; {
		var before []byte
		before, text, found = bytes.Cut(text, m.literal)
		if dst = append(dst, before...); found {
			dst = m.expand(dst, replacement, m.literal, match[:], limit)
		}
	}
	return dst
}

const trustedStreak = 4

// findAll returns, match after match, the start and end of the whole and of each group.
func (m *Matcher) findAll(text []byte, backtracks bool) (bounds []int, err error) {
	// The automaton is the quicker way to find nothing, and a waste where text after text has a match.
	if !m.onlyBacktracks(text) && (backtracks || m.streak < trustedStreak) {
		if matched, err := m.matchLinear(text); !matched {
			m.streak = 0
			return nil, err
		}
	}
	if m.streak++; !backtracks {
		if bounds = m.findLinear(text); len(bounds) == 0 {
			m.streak = 0
			return nil, nil
		}
	}
	if backtracks || m.doubtful(text, bounds[len(bounds)-m.boundsEach():]) {
		bounds, err = m.backtrackAll(text)
	}
	if len(bounds) > maxBounds {
		return nil, errCaptures
	}
	return bounds, err
}

func (re *Regexp) boundsEach() int { return 2 * (re.groups + 1) }

func (m *Matcher) findLinear(text []byte) []int {
	if m.finder == nil {
		m.finder = newFinder(m.program(), m.boundsEach())
	}
	if bounds, ok := m.finder.findAll(text, m.holdsLiteral); ok {
		return bounds
	}
	return slices.Concat(m.linear().FindAllSubmatchIndex(text, maxBounds/m.boundsEach()+1)...)
}

func (m *Matcher) backtrackAll(text []byte) (bounds []int, err error) {
	backtracker, err := m.backtracker()
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(MaxBacktrackTime)
	found, err := backtracker.FindStringMatch(string(text))
	for ; found != nil && len(bounds) <= maxBounds; found, err = backtracker.FindNextMatch(found) {
		if time.Now().After(deadline) {
			return nil, errTimeout
		}
		for _, group := range found.Groups() {
			start, length := group.ByteRange()
			bounds = append(bounds, start, start+length)
		}
	}
	if err != nil {
		return nil, errTimeout
	}
	return bounds, nil
}

// namedGroup returns the group that Java's "{name}" at the start of some text refers to, or 0, and its length.
func (m *Matcher) namedGroup(text []byte) (group, length int) {
	if name, _, closed := bytes.Cut(text[1:], []byte("}")); text[0] == '{' && closed {
		return m.names[string(name)], len(name) + len("{}")
	}
	return 0, 0
}

func (m *Matcher) validReplacement(replacement []byte) bool {
	for i := 0; i < len(replacement); i++ {
		if c := replacement[i]; c == '\\' || c == '$' {
			if i++; i == len(replacement) {
				return false
			}
			next := replacement[i]
			if c == '\\' && next != '\\' && next != '$' && !m.java {
				return false
			} else if c == '$' && !isDigit(rune(next)) {
				if group, _ := m.namedGroup(replacement[i:]); group == 0 {
					return false
				}
			}
		}
	}
	return true
}

// expand appends a valid replacement with its references to groups filled in.
func (m *Matcher) expand(dst, replacement, text []byte, match []int, limit int) []byte {
	if m.quoted {
		return append(dst, replacement...)
	}
	for i := 0; i < len(replacement) && len(dst) <= limit; i++ {
		if replacement[i] != '$' {
			if replacement[i] == '\\' {
				i++
			}
			dst = append(dst, replacement[i])
			continue
		}
		i++
		n, length := m.group(replacement[i:])
		if i += length - 1; 2*n < len(match) && match[2*n] >= 0 {
			dst = append(dst, text[match[2*n]:match[2*n+1]]...)
		}
	}
	return dst
}

// group reads what follows a $ in a valid replacement.
func (m *Matcher) group(text []byte) (n, length int) {
	if text[0] == '{' {
		return m.namedGroup(text)
	}
	for ; length < len(text) && isDigit(rune(text[length])); length++ {
		longer := n*10 + int(text[length]-'0')
		if longer > max(m.groups, 9) {
			break
		}
		n = longer
	}
	return n, length
}
