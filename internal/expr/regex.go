package expr

import (
	"bytes"
	"errors"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/expr/xregexp"
	"github.com/weft/weft/internal/termkey"
)

// maxCachedPatterns bounds the compiled patterns that one REGEX or REPLACE keeps.
const maxCachedPatterns = 256

// patterns holds the patterns that a call has met. A nil matcher stands for an invalid one.
type patterns struct {
	pattern, flags []byte // of last
	last           *xregexp.Matcher
	byKey          map[string]*xregexp.Matcher
	key            []byte
}

// find sets last.
func (p *patterns) find(pattern, flags []byte) {
	if p.byKey != nil && bytes.Equal(pattern, p.pattern) && bytes.Equal(flags, p.flags) {
		return
	}
	p.key = append(append(append(p.key[:0], pattern...), termkey.Separator), flags...)
	p.pattern, p.flags = p.key[:len(pattern)], p.key[len(pattern)+1:]
	matcher, known := p.byKey[string(p.key)]
	if !known {
		if p.byKey == nil || len(p.byKey) == maxCachedPatterns {
			p.byKey = make(map[string]*xregexp.Matcher)
		}
		if re, err := xregexp.Compile(string(pattern), string(flags)); succeeded(err) {
			matcher = re.NewMatcher()
		}
		p.byKey[string(p.key)] = matcher
	}
	p.last = matcher
}

// succeeded reports whether err is nil. Past a limit it fails the query, whose answer would be wrong.
func succeeded(err error) bool {
	if err != nil && errors.Is(err, xregexp.ErrLimit) {
		batch.Abort(err)
	}
	return err == nil
}

// matcher checks the arguments of REGEX or REPLACE, and returns the compiled pattern or nil.
func (c *call) matcher(args []*value, flagsAt int) *xregexp.Matcher {
	p := stateOf[patterns](c)
	if !args[0].isString() {
		return nil
	}
	if !c.fixed || p.last == nil {
		if !arePlain(args[1:]) {
			return nil
		}
		var flags []byte
		if flagsAt < len(args) {
			flags = args[flagsAt].text
		}
		p.find(args[1].text, flags)
	}
	if p.last != nil && p.last.Backtracks() {
		c.env.stopIfCancelled()
	}
	return p.last
}

func regex(c *call, args []*value) *value {
	if m := c.matcher(args, 2); m != nil {
		if matched, err := m.Match(args[0].text); succeeded(err) {
			return boolean(matched)
		}
	}
	return nil
}

func replace(c *call, args []*value) *value {
	if m := c.matcher(args, 3); m != nil {
		if out, err := m.Replace(c.buffer[:0], args[0].text, args[2].text, MaxStringBytes); succeeded(err) {
			return c.like(args[0], c.keep(out))
		}
	}
	return nil
}
