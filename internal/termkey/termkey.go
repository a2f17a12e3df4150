// Package termkey defines the one byte encoding of an RDF term that all of weft shares. Parsers emit
// keys, the dictionary sorts them, expressions read them, and an rdf.Term holds one.
//
// A key is a [Tag] byte and a body:
//
//	Blank   label
//	IRI     iri
//	Lang    language ["--ltr" | "--rtl"] 0xFF text
//	Typed   datatype 0xFF text
//	Triple  uvarint(len(s)) s uvarint(len(p)) p o
//	others  text (the tag names the datatype)
//
// Two terms are the same exactly when their keys are equal. Text is unescaped UTF-8, which never holds
// 0xFF, so byte order groups terms by kind, datatype and language and sorts each group by code point.
// The empty key is no term: an unbound variable, or the default graph.
package termkey

import "encoding/binary"

// Text is a key, or a part of one, in either of Go's forms.
type Text interface{ ~string | ~[]byte }

// Separator ends the language of a Lang key and the datatype of a Typed key.
const Separator = 0xFF

// TagOf returns the tag of a key, or None for the empty key.
func TagOf[T Text](key T) Tag {
	if len(key) == 0 {
		return None
	}
	return Tag(key[0])
}

// Append appends the key of a term whose body is only its text: not Lang, Typed or Triple.
func Append[T Text](dst []byte, tag Tag, text T) []byte {
	return append(append(dst, byte(tag)), text...)
}

// AppendLiteral appends the key of a literal with the given datatype IRI.
func AppendLiteral[T, D Text](dst []byte, text T, datatype D) []byte {
	if tag := DatatypeTag(datatype); tag != Typed {
		return Append(dst, tag, text)
	}
	dst = append(Append(dst, Typed, datatype), Separator)
	return append(dst, text...)
}

// AppendLang appends the key of a language-tagged string. The language may end in "--ltr" or "--rtl",
// and is lowercased.
func AppendLang[T, L Text](dst []byte, text T, language L) []byte {
	dst = append(dst, byte(Lang))
	for i := range len(language) {
		c := language[i]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return append(append(dst, Separator), text...)
}

// AppendTriple appends the key of the triple term made of three keys.
func AppendTriple[T Text](dst []byte, s, p, o T) []byte {
	dst = append(dst, byte(Triple))
	dst = append(binary.AppendUvarint(dst, uint64(len(s))), s...)
	dst = append(binary.AppendUvarint(dst, uint64(len(p))), p...)
	return append(dst, o...)
}

// Split takes a key apart. The qualifier is the language and direction of a Lang key, the datatype of a
// Typed key, and otherwise empty.
func Split[T Text](key T) (tag Tag, qualifier, text T) {
	tag = TagOf(key)
	if tag == None {
		return None, key, key
	}
	if tag == Lang || tag == Typed {
		for i := 1; i < len(key); i++ {
			if key[i] == Separator {
				return tag, key[1:i], key[i+1:]
			}
		}
	}
	return tag, key[:0], key[1:]
}

// SplitLanguage parts the qualifier of a Lang key into language and direction ("", "ltr" or "rtl").
func SplitLanguage[T Text](qualifier T) (language, direction T) {
	if n := len(qualifier) - len("--ltr"); n >= 0 && qualifier[n] == '-' && qualifier[n+1] == '-' {
		return qualifier[:n], qualifier[n+2:]
	}
	return qualifier, qualifier[:0]
}

// SplitTriple returns the keys inside a Triple key.
func SplitTriple[T Text](key T) (s, p, o T) {
	s, rest := cutCounted(key[1:])
	p, o = cutCounted(rest)
	return s, p, o
}

func cutCounted[T Text](b T) (head, rest T) {
	n, i := 0, 0
	for ; b[i] >= 0x80; i++ {
		n |= int(b[i]&0x7F) << (7 * i)
	}
	n |= int(b[i]) << (7 * i)
	return b[i+1 : i+1+n], b[i+1+n:]
}

// Box is the underlying type of rdf.Term. It lets weft's own packages reach a term's key without making
// the encoding public.
type Box struct{ key string }

// Of returns the key of an rdf.Term.
func Of[B ~struct{ key string }](term B) string { return Box(term).key }

// To returns the rdf.Term that has the given key.
func To[B ~struct{ key string }](key string) B { return B(Box{key}) }

// QuadSink receives statements as keys that are valid only during the call. The graph is empty for the
// default graph. One goroutine at a time uses a sink.
type QuadSink interface {
	Quad(s, p, o, g []byte) error
}

// QuadFunc is a function that serves as a [QuadSink].
type QuadFunc func(s, p, o, g []byte) error

// Quad calls f.
func (f QuadFunc) Quad(s, p, o, g []byte) error { return f(s, p, o, g) }
