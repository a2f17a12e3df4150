package jsonld

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

func stringOf(value any) string {
	s, _ := value.(string)
	return s
}

// literalKey returns the key of a value object.
func literalKey(node object) (key []byte, err error) {
	datatype := stringOf(node["@type"])
	if datatype == "@json" {
		return appendCanonical(termkey.AppendLiteral(nil, "", termkey.RDF+"JSON"), node["@value"])
	}
	if _, typed := node["@type"]; typed {
		if err := cmp.Or(text.CheckIRI(datatype), text.CheckDatatype(datatype)); err != nil {
			return nil, fmt.Errorf("datatype: %w", err)
		}
	}
	lexical, tag := "", termkey.String
	switch value := node["@value"].(type) {
	case bool:
		lexical, tag = strconv.FormatBool(value), termkey.Boolean
	case json.Number:
		lexical, tag, err = numberLiteral(string(value), datatype == termkey.Double.Datatype())
	case string:
		if lexical = value; stringOf(node["@language"]) != "" {
			return languageKey(lexical, stringOf(node["@language"]), stringOf(node["@direction"]))
		}
	default:
		return nil, errors.New(`"@value" must be a string, a number or a boolean`)
	}
	if datatype != "" {
		return termkey.AppendLiteral(nil, lexical, datatype), err
	}
	return termkey.Append(make([]byte, 0, 1+len(lexical)), tag, lexical), err
}

func languageKey(lexical, language, direction string) ([]byte, error) {
	if strings.Contains(language, "--") {
		return nil, errors.New(`a base direction goes in "@direction", not in "@language"`)
	}
	if direction != "" {
		language += "--" + direction
	}
	return termkey.AppendLang(nil, lexical, language), text.CheckLanguage(language)
}

// isInteger reports whether a JSON number is only digits and a sign. Such a number is kept as it is,
// where the specification would round it to a double.
func isInteger(number string) bool { return !strings.ContainsAny(number, ".eE") && number != "-0" }

func parseDouble(number string) (float64, error) {
	f, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return 0, fmt.Errorf("number %s is too large for a double", text.Quote(number))
	}
	return f, nil
}

// numberLiteral returns the canonical form of a JSON number as an xsd:integer or an xsd:double.
func numberLiteral(number string, asDouble bool) (string, termkey.Tag, error) {
	if !asDouble && isInteger(number) {
		return number, termkey.Integer, nil
	}
	f, err := parseDouble(number)
	switch {
	case asDouble || f != math.Trunc(f) || math.Abs(f) >= 1e21:
	case f == 0:
		return "0", termkey.Integer, err
	default:
		return strconv.FormatFloat(f, 'f', -1, 64), termkey.Integer, err
	}
	double := xsd.Value{Tag: termkey.Double, Float: f}
	return string(double.Append(nil)), double.Tag, err
}

// appendCanonical appends a tree in the JSON Canonicalization Scheme (RFC 8785).
func appendCanonical(dst []byte, value any) (_ []byte, err error) {
	switch value := value.(type) {
	case string:
		return appendString(dst, []byte(value)), nil
	case json.Number:
		return appendCanonicalNumber(dst, string(value))
	case object:
		return appendCanonicalObject(dst, value)
	case array:
		dst = append(dst, '[')
		for i := 0; i < len(value) && err == nil; i++ {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst, err = appendCanonical(dst, value[i])
		}
		return append(dst, ']'), err
	}
	encoded, err := json.Marshal(value)
	return append(dst, encoded...), err
}

func appendCanonicalNumber(dst []byte, number string) ([]byte, error) {
	if isInteger(number) {
		return append(dst, number...), nil
	}
	f, err := parseDouble(number)
	if f == 0 { // without its sign
		return append(dst, '0'), err
	}
	return appendCanonical(dst, f) // encoding/json writes numbers as ECMAScript does
}

func appendCanonicalObject(dst []byte, members object) (_ []byte, err error) {
	order := make(map[string][]uint16, len(members))
	for key := range members {
		order[key] = utf16.Encode([]rune(key))
	}
	keys := slices.SortedFunc(maps.Keys(order), func(a, b string) int { return slices.Compare(order[a], order[b]) })
	dst = append(dst, '{')
	for i := 0; i < len(keys) && err == nil; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(appendString(dst, []byte(keys[i])), ':')
		dst, err = appendCanonical(dst, members[keys[i]])
	}
	return append(dst, '}'), err
}

func appendString(dst, s []byte) []byte {
	return append(stringEscapes.Append(append(dst, '"'), s), '"')
}

// stringEscapes are those of RFC 8785: the fewest, the shortest, and in lower case.
var stringEscapes = termkey.NewEscapes(func(c byte) string {
	if i := strings.IndexByte("\b\t\n\f\r\"\\", c); i >= 0 {
		return `\` + `btnfr"\`[i:i+1]
	}
	if c < ' ' {
		return strings.ToLower(termkey.UnicodeEscape(c))
	}
	return ""
})
