package expr

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"

	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
)

func predicate(holds func(v *value) bool) function {
	return func(_ *call, args []*value) *value { return boolean(holds(args[0])) }
}

func hasTag(tag termkey.Tag) function {
	return func(_ *call, args []*value) *value { return boolean(args[0].Tag == tag) }
}

func sameTerm(c *call, args []*value) *value {
	if args[0].Tag != args[1].Tag {
		return boolean(false)
	}
	first := args[0].appendKey(c.buffer[:0])
	c.buffer = args[1].appendKey(first)
	return boolean(bytes.Equal(first, c.buffer[len(first):]))
}

func str(c *call, args []*value) *value {
	lexical, ok := args[0].lexical(&c.buffer)
	if !ok {
		return nil
	}
	return c.result.setString(lexical)
}

func (v *value) language() (language, direction []byte) {
	if v.Tag != termkey.Lang {
		return nil, nil
	}
	return termkey.SplitLanguage(v.qualifier)
}

func hasDirection(v *value) bool {
	_, direction := v.language()
	return len(direction) > 0
}

func lang(c *call, args []*value) *value {
	if !args[0].Tag.IsLiteral() {
		return nil
	}
	language, _ := args[0].language()
	return c.result.setString(language)
}

func langDir(c *call, args []*value) *value {
	if !args[0].Tag.IsLiteral() {
		return nil
	}
	_, direction := args[0].language()
	return c.result.setString(direction)
}

func datatype(c *call, args []*value) *value {
	v := args[0]
	name := v.Tag.Datatype()
	switch {
	case !v.Tag.IsLiteral():
		return nil
	case v.Tag == termkey.Typed:
		return c.result.setText(termkey.IRI, nil, v.qualifier)
	case hasDirection(v):
		name = termkey.RDF + "dirLangString"
	case v.Tag == termkey.Lang:
		name = termkey.RDF + "langString"
	}
	return c.result.setText(termkey.IRI, nil, c.keep(append(c.buffer[:0], name...)))
}

func iri(c *call, args []*value) *value {
	if args[0].Tag == termkey.IRI {
		return args[0]
	}
	if args[0].Tag != termkey.String {
		return nil
	}
	resolved, err := text.AppendResolved(c.buffer[:0], c.env.Base, args[0].text)
	if err != nil || text.CheckIRI(resolved) != nil {
		return nil
	}
	return c.result.setText(termkey.IRI, nil, c.keep(resolved))
}

func strDT(c *call, args []*value) *value {
	lexical, datatype := args[0], args[1]
	if lexical.Tag != termkey.String || datatype.Tag != termkey.IRI || text.CheckDatatype(datatype.text) != nil {
		return nil
	}
	if tag := termkey.DatatypeTag(datatype.text); tag != termkey.Typed {
		return c.result.setLiteral(tag, lexical.text)
	}
	return c.result.setText(termkey.Typed, datatype.text, lexical.text)
}

// strLang is STRLANG, and with a third argument STRLANGDIR.
func strLang(c *call, args []*value) *value {
	if !arePlain(args) || bytes.Contains(args[1].text, []byte("--")) {
		return nil
	}
	qualifier, _ := lowerCase.flipASCII(c, args[1].text)
	if len(args) == 3 {
		direction := args[2].text
		if string(direction) != "ltr" && string(direction) != "rtl" {
			return nil
		}
		qualifier = append(append(qualifier, "--"...), direction...)
	}
	if text.CheckLanguage(c.keep(qualifier)) != nil {
		return nil
	}
	return c.result.setText(termkey.Lang, qualifier, args[0].text)
}

func triple(c *call, args []*value) *value {
	s, p, o := args[0], args[1], args[2]
	if s.Tag != termkey.IRI && s.Tag != termkey.Blank || p.Tag != termkey.IRI {
		return nil
	}
	keys := s.appendKey(c.buffer[:0])
	endS := len(keys)
	keys = p.appendKey(keys)
	endP := len(keys)
	keys = o.appendKey(keys)
	if tripleDepth(keys[endP:]) >= text.MaxTripleDepth {
		return nil
	}
	all := termkey.AppendTriple(keys, keys[:endS], keys[endS:endP], keys[endP:])
	return c.result.setKey(c.keep(all)[len(keys):])
}

func tripleDepth(key []byte) (depth int) {
	for ; termkey.TagOf(key) == termkey.Triple; depth++ {
		_, _, key = termkey.SplitTriple(key)
	}
	return depth
}

func tripleTermPart(position int) function {
	return func(c *call, args []*value) *value {
		if args[0].Tag != termkey.Triple {
			return nil
		}
		s, p, o := termkey.SplitTriple(args[0].text)
		return c.result.setKey([...][]byte{s, p, o}[position])
	}
}

// solution is the row that an expression is being evaluated for.
type solution struct {
	row int
	// fetched is its place among the keys that were fetched ahead.
	fetched int
	// label is empty until BNODE needs to tell this solution from all others.
	label []byte
}

// appendFreshLabel appends a blank node label that nothing else has. A loaded one starts with a letter.
func appendFreshLabel(dst []byte, prefix string) []byte {
	random := randomBytes()
	return hex.AppendEncode(append(append(dst, prefix...), '_'), random[:])
}

func randomBytes() (b [16]byte) {
	lo, hi := rand.Uint64(), rand.Uint64()
	for i := range 8 {
		b[i], b[8+i] = byte(lo>>(8*i)), byte(hi>>(8*i))
	}
	return b
}

// blankNode is BNODE. A string gives the same node throughout one evaluation of one expression. To share
// nodes between the expressions of a solution, the planner adds a second argument that stands for the
// solution: a variable bound by BNODE().
func blankNode(c *call, args []*value) *value {
	label := c.buffer[:0]
	switch {
	case len(args) == 0:
		return c.result.setText(termkey.Blank, nil, c.keep(appendFreshLabel(label, c.env.BlankPrefix)))
	case args[0].Tag != termkey.String:
		return nil
	case len(args) == 2:
		label = append(label, args[1].text...)
	default:
		if len(c.solution.label) == 0 {
			c.solution.label = appendFreshLabel(c.solution.label, c.env.BlankPrefix)
		}
		label = append(label, c.solution.label...)
	}
	return c.result.setText(termkey.Blank, nil, c.keep(hex.AppendEncode(append(label, '_'), args[0].text)))
}

// uuid makes version 4 UUIDs.
func uuid(tag termkey.Tag, prefix string) function {
	return func(c *call, _ []*value) *value {
		b := randomBytes()
		b[6], b[8] = b[6]&0x0F|0x40, b[8]&0x3F|0x80
		out := hex.AppendEncode(append(c.buffer[:0], prefix...), b[:4])
		for _, group := range [...][]byte{b[4:6], b[6:8], b[8:10], b[10:]} {
			out = hex.AppendEncode(append(out, '-'), group)
		}
		return c.result.setText(tag, nil, c.keep(out))
	}
}
