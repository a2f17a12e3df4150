package text

import (
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/termkey"
)

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }

// wideNameChars has the first and last character of each range of PN_CHARS_BASE beyond ASCII, in order.
var wideNameChars = [...][2]rune{
	{0xC0, 0xD6}, {0xD8, 0xF6}, {0xF8, 0x2FF}, {0x370, 0x37D}, {0x37F, 0x1FFF}, {0x200C, 0x200D},
	{0x2070, 0x218F}, {0x2C00, 0x2FEF}, {0x3001, 0xD7FF}, {0xF900, 0xFDCF}, {0xFDF0, 0xFFFD},
	{0x10000, 0xEFFFF},
}

// IsPNCharsBase reports whether a character can start a prefix.
func IsPNCharsBase(r rune) bool {
	if uint32(r) < utf8.RuneSelf {
		return isLetter(byte(r))
	}
	for _, span := range &wideNameChars {
		if r <= span[1] {
			return r >= span[0]
		}
	}
	return false
}

// IsPNCharsU is [IsPNCharsBase] with the underscore.
func IsPNCharsU(r rune) bool { return r == '_' || IsPNCharsBase(r) }

// IsPNChars reports whether a character can go on with a name, and end it.
func IsPNChars(r rune) bool {
	return IsPNCharsU(r) || r == '-' || '0' <= r && r <= '9' ||
		r == 0xB7 || 0x300 <= r && r <= 0x36F || r == 0x203F || r == 0x2040
}

// DecodeRune returns the first character of src, which is not empty, and its length. The character is
// negative, and so in no class, if src does not start with valid UTF-8.
func DecodeRune[T termkey.Text](src T) (r rune, size int) {
	if src[0] < utf8.RuneSelf {
		return rune(src[0]), 1
	}
	var head [utf8.UTFMax]byte
	if r, size = utf8.DecodeRune(head[:copy(head[:], src)]); size == 1 {
		return -1, 1
	}
	return r, size
}

// asciiNameChars is 1 at the PN_CHARS below 0x80.
var asciiNameChars = func() (table [256]uint8) {
	for c := range rune(utf8.RuneSelf) {
		if IsPNChars(c) {
			table[c] = 1
		}
	}
	return table
}()

// ScanPrefix returns the length of the PN_PREFIX that src starts with, or 0.
func ScanPrefix[T termkey.Text](src T) int {
	if len(src) == 0 {
		return 0
	}
	if r, _ := DecodeRune(src); !IsPNCharsBase(r) {
		return 0
	}
	n, _ := scanName(src, false)
	return n
}

// ScanBlankLabel returns the length of the blank node label, without "_:", that src starts with, or 0.
func ScanBlankLabel[T termkey.Text](src T) int {
	if len(src) == 0 {
		return 0
	}
	if r, _ := DecodeRune(src); !IsPNCharsU(r) && !isDigit(src[0]) {
		return 0
	}
	n, _ := scanName(src, false)
	return n
}

// ScanLocal returns the length of the PN_LOCAL that src starts with, or 0, and whether it has backslashes
// for [AppendLocal] to remove.
func ScanLocal[T termkey.Text](src T) (n int, escaped bool) {
	if len(src) == 0 || src[0] == '-' || src[0] == '.' {
		return 0, false
	}
	if src[0] >= utf8.RuneSelf {
		if r, _ := DecodeRune(src); !IsPNCharsBase(r) {
			return 0, false
		}
	}
	return scanName(src, true)
}

// scanName passes over name characters and the dots between them.
func scanName[T termkey.Text](src T, local bool) (end int, escaped bool) {
	for i := 0; ; {
		for i < len(src) && asciiNameChars[src[i]] != 0 {
			i++
		}
		end = i
		for i < len(src) && src[i] == '.' {
			i++
		}
		if i == len(src) {
			return end, escaped
		}
		switch c := src[i]; {
		case asciiNameChars[c] != 0, local && c == ':':
			i++
		case c >= utf8.RuneSelf:
			r, size := DecodeRune(src[i:])
			if !IsPNChars(r) {
				return end, escaped
			}
			i += size
		case local && c == '%' && i+2 < len(src) && hexValue(src[i+1])|hexValue(src[i+2]) >= 0:
			i += 3
		case local && c == '\\' && i+1 < len(src) && strings.IndexByte(`_~.-!$&'()*+,;=/?#@%`, src[i+1]) >= 0:
			i, escaped = i+2, true
		default:
			return end, escaped
		}
	}
}

// AppendLocal appends a local name without its backslashes.
func AppendLocal[T termkey.Text](dst []byte, local T) []byte {
	for i := range len(local) {
		if local[i] != '\\' {
			dst = append(dst, local[i])
		}
	}
	return dst
}

// ScanNumber returns the length of the number, with or without a sign, that src starts with, or 0, and
// whether it is an Integer, a Decimal or a Double.
func ScanNumber[T termkey.Text](src T) (n int, tag termkey.Tag) {
	start := skipSign(src, 0)
	i := skipDigits(src, start)
	if i > start {
		n, tag = i, termkey.Integer
	}
	if i < len(src) && src[i] == '.' {
		point := i
		if i = skipDigits(src, point+1); i > point+1 {
			n, tag = i, termkey.Decimal
		}
	}
	if n > 0 && i < len(src) && src[i]|0x20 == 'e' {
		exponent := skipSign(src, i+1)
		if i = skipDigits(src, exponent); i > exponent {
			n, tag = i, termkey.Double
		}
	}
	return n, tag
}

func skipSign[T termkey.Text](src T, i int) int {
	if i < len(src) && (src[i] == '+' || src[i] == '-') {
		i++
	}
	return i
}

func skipDigits[T termkey.Text](src T, i int) int {
	for i < len(src) && isDigit(src[i]) {
		i++
	}
	return i
}

// IsBare reports whether a key is a literal whose text, without quotes, stands for that same term.
func IsBare[T termkey.Text](key T) bool {
	switch tag := termkey.TagOf(key); tag {
	case termkey.Boolean:
		return string(key[1:]) == "true" || string(key[1:]) == "false"
	case termkey.Integer, termkey.Decimal, termkey.Double:
		n, scanned := ScanNumber(key[1:])
		return n > 0 && n == len(key)-1 && scanned == tag
	default:
		return false
	}
}
