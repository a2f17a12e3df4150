package turtle

import (
	"bytes"
	"testing"

	"github.com/weft/weft/internal/syntax/text"
)

// Each byte is tried at each place of a word, among neighbours that would show a carry.
func TestWordScansAgreeWithByteScans(t *testing.T) {
	for _, filler := range []byte("a!~z\x7F\x80\xFF") {
		for c := range 256 {
			for place := range 19 {
				buf := bytes.Repeat([]byte{filler}, 19)
				buf[place] = byte(c)
				check := func(name string, got int, stops bool) {
					if stops && got != place || !stops && got != len(buf) {
						t.Fatalf("%s(%q) = %d", name, buf, got)
					}
				}
				check("IRIStop", text.IRIStop(buf, 0), !text.IsIRIChar(rune(c)))
				check("StringStop", text.StringStop(buf, 0, '\''), c == '\'' || c == '\\' || c <= '\r')
				check("lineEnd", lineEnd(buf, 0), c == '\r' || c == '\n')
			}
		}
	}
}
