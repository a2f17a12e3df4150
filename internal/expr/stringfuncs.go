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

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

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

// offsetOf returns where the character after the first n starts.
func offsetOf(text []byte, n int64) int {
	const highBits = 0x8080808080808080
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

// substr gives the characters at the positions from start, counted from 1, to before start + length.
func substr(c *call, args []*value) *value {
	for _, position := range args[1:] {
		if !position.typed || !position.Tag.IsInteger() {
			return nil
		}
	}
	if !args[0].isString() {
		return nil
	}
	text := args[0].text
	past := int64(len(text)) + 1
	start := max(args[1].Exact.Clamp(past), 1)
	text = text[offsetOf(text, start-1):]
	if len(args) == 3 {
		text = text[:offsetOf(text, args[1].Exact.Add(args[2].Exact).Clamp(past)-start)]
	}
	return c.like(args[0], text)
}

// letterCase is UCASE or LCASE.
type letterCase struct {
	first    byte // of the ASCII letters that change
	newCaser func(language.Tag, ...cases.Option) cases.Caser
}

var (
	upperCase = &letterCase{'a', cases.Upper}
	lowerCase = &letterCase{'A', cases.Lower}
)

func (l *letterCase) apply(c *call, args []*value) *value {
	if !args[0].isString() {
		return nil
	}
	text := args[0].text
	if flipped, ascii := l.flipASCII(c, text); ascii {
		return c.like(args[0], flipped)
	}
	if c.state == nil {
		c.state = l.newCaser(language.Und)
	}
	mapped, _, _ := transform.Append(c.state.(transform.Transformer), c.buffer[:0], text) // it fails only for want of room
	return c.like(args[0], c.keep(mapped))
}

// flipASCII returns, in the call's buffer, text with the case of its ASCII letters changed, and whether it is all ASCII.
func (l *letterCase) flipASCII(c *call, text []byte) (flipped []byte, ascii bool) {
	const slack = 32 // lets a search take the end a register at a time
	flipped = c.keep(slices.Grow(c.buffer[:0], len(text)+slack)[:len(text)])
	return flipped, simd.FlipCase(flipped, text, l.first)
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
