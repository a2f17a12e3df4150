package results

import (
	"encoding/binary"

	"github.com/weft/weft/internal/termkey"
)

// Pack is the [Encoder] that keeps keys as they are, for a consumer that takes rows in order. A row is one
// zero byte, so that rows without columns can be counted, and then each key after its uvarint length.
func Pack(dst []byte, cols []termkey.Column, rows int) []byte {
	for row := range rows {
		dst = append(dst, 0)
		for c := range cols {
			dst = packKey(dst, cols[c].At(row))
		}
	}
	return dst
}

// PackRow is [Pack] for one row.
func PackRow(dst []byte, keys ...[]byte) []byte {
	dst = append(dst, 0)
	for _, key := range keys {
		dst = packKey(dst, key)
	}
	return dst
}

func packKey(dst, key []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(key))), key...)
}

// Unpack points keys at the first row of what [Pack] made, and returns the rows after it.
func Unpack[T termkey.Text](chunk T, keys []T) (rest T) {
	at := 1
	for c := range keys {
		length := 0
		for shift, more := 0, true; more; shift += 7 {
			length |= int(chunk[at]&0x7F) << shift
			more = chunk[at] >= 0x80
			at++
		}
		keys[c] = chunk[at : at+length]
		at += length
	}
	return chunk[at:]
}
