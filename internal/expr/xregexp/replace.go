package xregexp

import (
	"bytes"
	"fmt"
	"time"
	"unicode/utf8"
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
	if m.class != nil && !backtracks {
		return m.replaceClass(dst, text, replacement, limit), nil
	}
	empty, _ := m.Match(nil)
	if empty && !m.java {
		return dst, errMatchesEmpty
	}
	// Go's matcher passes over an empty match just after another, and Java's does not.
	matches, err := m.findAll(text, backtracks || empty)
	done := 0
	for _, match := range matches {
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

func (m *Matcher) replaceClass(dst, text, replacement []byte, limit int) []byte {
	done := 0
	for at := 0; at < len(text) && len(dst) <= limit; {
		start := at
		for at < len(text) && (m.repeats || at == start) {
			r, size := utf8.DecodeRune(text[at:])
			if !m.class.MatchRune(r) {
				break
			}
			at += size
		}
		if at == start {
			_, size := utf8.DecodeRune(text[at:])
			at += size
			continue
		}
		match := [2]int{start, at}
		dst, done = m.expand(append(dst, text[done:start]...), replacement, text, match[:], limit), at
	}
	return append(dst, text[done:]...)
}

// findAll returns, for each match, the start and end of the whole and of each group.
func (m *Matcher) findAll(text []byte, backtracks bool) (matches [][]int, err error) {
	most := MaxCaptures / (m.groups + 1)
	if !m.onlyBacktracks(text) {
		if matched, err := m.matchLinear(text); !matched {
			return nil, err
		}
	}
	if !backtracks {
		matches = m.linear().FindAllSubmatchIndex(text, most+1)
	}
	if backtracks || m.doubtful(text, matches[len(matches)-1]) {
		matches, err = m.backtrackAll(text, most+1)
	}
	if len(matches) > most {
		return nil, errCaptures
	}
	return matches, err
}

func (m *Matcher) backtrackAll(text []byte, most int) (matches [][]int, err error) {
	backtracker, err := m.backtracker()
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(MaxBacktrackTime)
	found, err := backtracker.FindStringMatch(string(text))
	for ; found != nil && len(matches) < most; found, err = backtracker.FindNextMatch(found) {
		if time.Now().After(deadline) {
			return nil, errTimeout
		}
		var match []int
		for _, group := range found.Groups() {
			start, length := group.ByteRange()
			match = append(match, start, start+length)
		}
		matches = append(matches, match)
	}
	if err != nil {
		return nil, errTimeout
	}
	return matches, nil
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
