// Package symbols compresses short strings one at a time with a static table, after "FSST: Fast Random
// Access String Compression" (Boncz, Neumann and Leis, 2020). Each code byte stands for a symbol of one to
// eight bytes, so decoding is a load and a store per code and needs no context.
package symbols

import (
	"encoding/binary"
	"slices"
)

const (
	maxSymbols = 255
	maxLength  = 8
	escape     = 255 // the code before a byte that stands for itself
	lengthsAt  = 256 * maxLength
)

// TableSize is the size of a [Table] in bytes.
const TableSize = lengthsAt + 256

// Table is the stored form of a set of symbols:
//
//	256 × 8 bytes   each code's symbol, padded with zeros
//	256 × 1 byte    each code's length, less one
type Table [TableSize]byte

// Decode appends the text of codes to dst. It may stop as soon as it has added limit bytes. Any table and
// any codes decode to something.
func (t *Table) Decode(dst, codes []byte, limit int) []byte {
	if limit < len(codes)/2 {
		codes = codes[:2*limit]
	}
	if room := dst[len(dst):cap(dst)]; len(room) >= maxLength*len(codes) {
		n, _ := decode(t, room, codes, false)
		return dst[:len(dst)+n]
	}
	// Room is made for a piece at a time, since most symbols are far shorter than the longest.
	const piece = 4096
	for escaped := false; len(codes) > 0; {
		some := codes[:min(len(codes), piece)]
		dst = slices.Grow(dst, maxLength*len(some))
		var n int
		n, escaped = decode(t, dst[len(dst):len(dst)+maxLength*len(some)], some, escaped)
		dst, codes = dst[:len(dst)+n], codes[len(some):]
	}
	return dst
}

// MostPlaced is the most codes that [Table.DecodePlaced] takes.
const MostPlaced = 512

// Placed is some decoded codes.
type Placed struct {
	// Text has room for what they stand for, and for a margin on either side.
	Text [2*MostPlaced*maxLength + maxLength]byte
	// At has, for each code and for their end, where its text starts.
	At [MostPlaced + 1]uint16
}

// DecodePlaced decodes the codes of several texts in one go, to out.Text from some offset on, which is below MostPlaced. That
// is quicker than a call for each if they are short.
func (t *Table) DecodePlaced(out *Placed, offset int, codes []byte) {
	const within = 2*MostPlaced*maxLength - 1 // spares a check, and changes nothing
	at := out.At[:len(codes)]
	for i := 0; i < len(codes); i++ {
		code := codes[i]
		at[i] = uint16(offset)
		text, length := t.text(code), t.length(code)
		if code == escape && i+1 < len(codes) {
			i++
			at[i], text, length = uint16(offset), uint64(codes[i]), 1
		}
		binary.LittleEndian.PutUint64((*[maxLength]byte)(out.Text[offset&within:])[:], text)
		offset += length
	}
	out.At[len(codes)] = uint16(offset)
}

// decodePortable writes to out, which has maxLength bytes for each code, and returns the length of the text.
// Escaped says that the first byte stands for itself, and pending that the byte after the last does.
func decodePortable(t *Table, out, codes []byte, escaped bool) (n int, pending bool) {
	for len(codes) > 0 {
		for ; !escaped && len(codes) >= 4 && !hasEscape(binary.LittleEndian.Uint32(codes)); codes = codes[4:] {
			four := (*[4 * maxLength]byte)(out[n:])
			a := t.length(codes[0])
			b := a + t.length(codes[1])
			c := b + t.length(codes[2])
			binary.LittleEndian.PutUint64(four[:], t.text(codes[0]))
			binary.LittleEndian.PutUint64(four[a:], t.text(codes[1]))
			binary.LittleEndian.PutUint64(four[b:], t.text(codes[2]))
			binary.LittleEndian.PutUint64(four[c:], t.text(codes[3]))
			n += c + t.length(codes[3])
		}
		switch {
		case len(codes) == 0:
			return n, false
		case escaped:
			out[n], n, escaped = codes[0], n+1, false
		case codes[0] == escape:
			escaped = true
		default:
			binary.LittleEndian.PutUint64(out[n:], t.text(codes[0]))
			n += t.length(codes[0])
		}
		codes = codes[1:]
	}
	return n, escaped
}

func (t *Table) text(code byte) uint64 { return binary.LittleEndian.Uint64(t[int(code)*maxLength:]) }

func (t *Table) length(code byte) int { return int(t[lengthsAt+int(code)]%maxLength) + 1 }

// hasEscape reports whether any of four codes is 255.
func hasEscape(codes uint32) bool { return (^codes-0x01010101)&codes&0x80808080 != 0 }

// symbol is up to eight bytes, the first in the lowest bits.
type symbol struct {
	text   uint64
	length int
}

// match is a code, and above it the number of bytes that it stands for.
type match uint16

const (
	noMatch  match = 1<<8 | escape
	longBits       = 11
)

// Encoder compresses with one set of symbols, which [Encoder.Train] chooses.
type Encoder struct {
	symbols []symbol
	short   [1 << 16]match           // by the next two bytes, the best symbol of one or two bytes
	long    [1 << longBits]longMatch // by a hash of the next three, the only longer symbol that may match
}

type longMatch struct {
	text, mask uint64
	match      match
}

func longSlot(text uint64) uint32 { return uint32(text) << 8 * 0x9E3779B1 >> (32 - longBits) }

// Table returns what a decoder needs.
func (e *Encoder) Table() *Table {
	var t Table
	for code, s := range e.symbols {
		binary.LittleEndian.PutUint64(t[code*maxLength:], s.text)
		t[lengthsAt+code] = byte(s.length - 1)
	}
	return &t
}

// Encode appends the codes of text to dst.
func (e *Encoder) Encode(dst, text []byte) []byte {
	n := len(dst)
	dst = slices.Grow(dst, 2*len(text))[:n+2*len(text)]
	at := 0
	for at+maxLength <= len(text) {
		next := binary.LittleEndian.Uint64(text[at : at+maxLength])
		m := e.find(next)
		dst[n] = byte(m)
		n++
		if m == noMatch {
			dst[n] = byte(next)
			n++
		}
		at += int(m >> 8)
	}
	for dst = dst[:n]; at < len(text); {
		m := e.findInTail(text[at:])
		if dst = append(dst, byte(m)); m == noMatch {
			dst = append(dst, text[at])
		}
		at += int(m >> 8)
	}
	return dst
}

// find returns the longest symbol that the next eight bytes start with.
func (e *Encoder) find(next uint64) match {
	long := &e.long[longSlot(next)]
	best, longer := e.short[uint16(next)], long.match
	if next&long.mask == long.text {
		best = longer
	}
	return best
}

// findInTail is find for the last few bytes of a text. It pads them with Gap.
func (e *Encoder) findInTail(tail []byte) match {
	next := ^uint64(0)
	for i := len(tail) - 1; i >= 0; i-- {
		next = next<<8 | uint64(tail[i])
	}
	return e.find(next)
}
