package results

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible replaces the characters that would steer a terminal (controls, and the marks that reorder text)
// with \u escapes.
func Visible(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, steersTerminal) {
		return s
	}
	var out []byte
	for _, r := range s {
		if steersTerminal(r) {
			out = fmt.Appendf(out, `\u%04X`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}

func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
