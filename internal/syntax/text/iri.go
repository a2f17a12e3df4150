package text

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/weft/weft/internal/termkey"
)

// IsIRIChar reports whether the grammars allow a character in an IRI.
func IsIRIChar(r rune) bool {
	switch r {
	case '<', '>', '"', '{', '}', '|', '^', '`', '\\':
		return false
	}
	return r > ' '
}

// CheckIRI reports an IRI that is not absolute or has a character that no syntax can write. It asks no
// more than the grammars do, because published data is full of IRIs that RFC 3987 would refuse.
func CheckIRI[T termkey.Text](iri T) error {
	if i := IRIStop([]byte(iri), 0); i < len(iri) {
		return fmt.Errorf("IRI %s may not contain %q", Quote(iri), rune(iri[i]))
	}
	if !utf8.Valid([]byte(iri)) {
		return fmt.Errorf("IRI %s is not valid UTF-8", Quote(iri))
	}
	if !HasScheme(iri) {
		return fmt.Errorf("IRI %s is not absolute", Quote(iri))
	}
	return nil
}

// HasScheme reports whether an IRI is absolute.
func HasScheme[T termkey.Text](iri T) bool { return schemeEnd(iri) > 0 }

// schemeEnd returns the length of the scheme with its colon, or 0.
func schemeEnd[T termkey.Text](iri T) int {
	for i := range len(iri) {
		switch c := iri[i]; {
		case isLetter(c):
		case i == 0:
			return 0
		case c == ':':
			return i + 1
		case !isDigit(c) && c != '+' && c != '-' && c != '.':
			return 0
		}
	}
	return 0
}

// Resolve is [AppendResolved] for strings.
func Resolve(base, ref string) (string, error) {
	if HasScheme(ref) {
		return ref, nil
	}
	iri, err := AppendResolved(nil, base, ref)
	return string(iri), err
}

// AppendResolved appends the IRI that a reference stands for (RFC 3986, section 5.2). An absolute IRI is
// kept exactly as it is. A relative one is an error unless the base is absolute.
func AppendResolved[T termkey.Text](dst []byte, base string, ref T) ([]byte, error) {
	if HasScheme(ref) {
		return append(dst, ref...), nil
	}
	scheme := schemeEnd(base)
	if scheme == 0 {
		return dst, fmt.Errorf("relative IRI %s needs a base IRI", Quote(ref))
	}
	b, r := splitIRI(base, scheme), splitIRI(ref, 0)
	switch {
	case r.path > 0:
		dst = append(append(dst, base[:scheme]...), ref[:r.path]...)
	case r.fragment == 0:
		return append(append(dst, base[:b.fragment]...), ref...), nil
	case r.query == 0:
		return append(append(dst, base[:b.query]...), ref...), nil
	default:
		dst = append(dst, base[:b.path]...)
	}
	path := len(dst)
	if r.path == 0 && ref[0] != '/' {
		dst = append(dst, base[b.path:b.query]...)
		dst = dst[:path+bytes.LastIndexByte(dst[path:], '/')+1]
		if b.path > scheme && b.path == b.query {
			dst = append(dst, '/')
		}
	}
	dst = append(dst, ref[r.path:r.query]...)
	dst = dst[:path+len(removeDotSegments(dst[path:]))]
	return append(dst, ref[r.query:]...), nil
}

// iriParts has the offset at which each part starts, or would.
type iriParts struct{ path, query, fragment int }

func splitIRI[T termkey.Text](iri T, i int) (parts iriParts) {
	if i+2 <= len(iri) && iri[i] == '/' && iri[i+1] == '/' {
		i += 2
		for i < len(iri) && iri[i] != '/' && iri[i] != '?' && iri[i] != '#' {
			i++
		}
	}
	parts.path = i
	for i < len(iri) && iri[i] != '?' && iri[i] != '#' {
		i++
	}
	parts.query = i
	for i < len(iri) && iri[i] != '#' {
		i++
	}
	parts.fragment = i
	return parts
}

// removeDotSegments works in place: the output never overtakes the input.
func removeDotSegments(in []byte) []byte {
	out := in[:0]
	for len(in) > 0 {
		end := len(in)
		if i := bytes.IndexByte(in[1:], '/'); i >= 0 {
			end = i + 1
		}
		switch string(in[:end]) {
		case ".", "..":
			end = min(end+1, len(in))
		case "/..":
			out = out[:max(bytes.LastIndexByte(out, '/'), 0)]
			fallthrough
		case "/.":
			if end == len(in) {
				out = append(out, '/')
			}
		default:
			out = append(out, in[:end]...)
		}
		in = in[end:]
	}
	return out
}
