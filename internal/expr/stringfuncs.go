package expr

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

// arePlain reports whether all the values are strings without a language.
func arePlain(values []*value) bool {
	for _, v := range values {
		if v.Tag != termkey.String {
			return false
		}
	}
	return true
}

// compatible reports whether the second string may be searched for in the first.
func compatible(a, b *value) bool {
	return a.isString() && (b.Tag == termkey.String || b.Tag == termkey.Lang && bytes.Equal(a.qualifier, b.qualifier))
}

// like returns text with the language of another string.
func (c *call) like(model *value, text []byte) *value {
	return c.result.setText(model.Tag, model.qualifier, text)
}

func strLen(c *call, args []*value) *value {
	if !args[0].isString() {
		return nil
	}
	return c.result.setExact(termkey.Integer, xsd.Int(int64(simd.Characters(args[0].text))))
}

// highBits are those of eight bytes that ASCII leaves clear.
const highBits = 0x8080808080808080

// offsetOf returns where the character after the first n starts.
func offsetOf(text []byte, n int64) int {
	i := 0
	for ; n >= 8 && i+8 <= len(text) && binary.LittleEndian.Uint64(text[i:])&highBits == 0; i += 8 {
		n -= 8
	}
	for ; i < len(text); i++ {
		if n -= int64(bit(utf8.RuneStart(text[i]))); n < 0 {
			break
		}
	}
	return i
}

// stretch is the characters that SUBSTR skips, and those that it then takes.
type stretch struct {
	skipped, taken int64
	known          bool
}

// set takes the position of the first character, counted from 1, and perhaps a length. It reports whether they are integers.
func (s *stretch) set(positions []*value) bool {
	const pastAnyText = 1 << 40
	if slices.ContainsFunc(positions, func(v *value) bool { return !v.typed || !v.Tag.IsInteger() }) {
		return false
	}
	start, end := max(positions[0].Exact.Clamp(pastAnyText), 1), int64(pastAnyText)
	if len(positions) == 2 {
		end = positions[0].Exact.Add(positions[1].Exact).Clamp(pastAnyText)
	}
	*s = stretch{start - 1, end - start, true}
	return true
}

func substr(c *call, args []*value) *value {
	s := stateOf[stretch](c)
	if (!c.fixed || !s.known) && !s.set(args[1:]) || !args[0].isString() {
		return nil
	}
	text := args[0].text
	if s.skipped > 0 {
		text = text[offsetOf(text, s.skipped):]
	}
	if s.taken < int64(len(text)) {
		text = text[:offsetOf(text, s.taken)]
	}
	return c.like(args[0], text)
}

func search(found func(text, part []byte) bool) function {
	return func(_ *call, args []*value) *value {
		if !compatible(args[0], args[1]) {
			return nil
		}
		return boolean(found(args[0].text, args[1].text))
	}
}

func strBefore(c *call, args []*value) *value {
	if !compatible(args[0], args[1]) {
		return nil
	}
	if before, _, found := bytes.Cut(args[0].text, args[1].text); found {
		return c.like(args[0], before)
	}
	return c.result.setString(nil)
}

func strAfter(c *call, args []*value) *value {
	if !compatible(args[0], args[1]) {
		return nil
	}
	if _, after, found := bytes.Cut(args[0].text, args[1].text); found {
		return c.like(args[0], after)
	}
	return c.result.setString(nil)
}

var uriEscapes = termkey.NewEscapes(func(c byte) string {
	if c|0x20-'a' < 26 || c-'0' < 10 || strings.IndexByte("-_.~", c) >= 0 {
		return ""
	}
	return fmt.Sprintf("%%%02X", c)
})

func encodeForURI(c *call, args []*value) *value {
	if !args[0].isString() {
		return nil
	}
	return c.result.setString(c.keep(uriEscapes.Append(c.buffer[:0], args[0].text)))
}

// concat keeps a language that all its arguments share.
func concat(c *call, args []*value) *value {
	length, shared := 0, len(args) > 0
	for _, arg := range args {
		if !arg.isString() {
			return nil
		}
		length += len(arg.text)
		shared = shared && arg.Tag == termkey.Lang && bytes.Equal(arg.qualifier, args[0].qualifier)
	}
	checkLength(length)
	joined := resize(c.env, &c.buffer, length)[:0]
	for _, arg := range args {
		joined = append(joined, arg.text...)
	}
	if shared {
		return c.like(args[0], joined)
	}
	return c.result.setString(joined)
}

// langMatches is the basic filtering of RFC 4647.
func langMatches(_ *call, args []*value) *value {
	if !arePlain(args) {
		return nil
	}
	tag, wanted := args[0].text, args[1].text
	if string(wanted) == "*" {
		return boolean(len(tag) > 0)
	}
	if len(tag) > len(wanted) && tag[len(wanted)] == '-' {
		tag = tag[:len(wanted)]
	}
	return boolean(bytes.EqualFold(tag, wanted))
}

func digest(newHash func() hash.Hash) function {
	return func(c *call, args []*value) *value {
		if !arePlain(args) {
			return nil
		}
		if c.state == nil {
			c.state = newHash()
		}
		h := c.state.(hash.Hash)
		h.Reset()
		h.Write(args[0].text)
		sum := h.Sum(c.buffer[:0])
		return c.result.setString(c.keep(hex.AppendEncode(sum, sum))[len(sum):])
	}
}
