// Package wal keeps a log: a file of checksummed frames that only grows at its end.
//
// A frame is synced before the next is written, so a crash can tear only the last. That is how reading tells
// a torn tail, which it drops, from damage, which it reports: a bad frame is damage if another follows it.
// What frames hold is left to the caller.
package wal

import (
	"encoding/binary"
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/vfs"
)

// A log is a heading, frames, and perhaps zeros. Numbers are little-endian.
//
//	heading   0  8  magic
//	          8  8  format version
//	          16 8  salt, which is random
//	          24 8  XXH3 of the above
//	frame     0  8  length of the payload
//	          8  8  XXH3 of the payload
//	          16 8  XXH3 of the above, seeded with the salt plus the frame's offset
//	          24    payload, and zeros to a multiple of 8 bytes
//
// The seed keeps bytes in a payload, or from another file, from passing for a frame.
const (
	magic       = "weft log"
	headingSize = 32
	headerSize  = 24
	alignment   = 8
)

var le = binary.LittleEndian

func appendHeading(dst []byte, salt uint64) []byte {
	dst = le.AppendUint64(le.AppendUint64(append(dst, magic...), blob.Version), salt)
	return le.AppendUint64(dst, xxh3.Hash(dst))
}

// position is the place for a frame in one log.
type position struct {
	salt   uint64
	offset int64
}

func (p position) sum(header []byte) uint64 {
	return xxh3.HashSeed(header[:16], p.salt+uint64(p.offset))
}

func (p position) appendFrame(dst, payload []byte) []byte {
	start := len(dst)
	dst = le.AppendUint64(le.AppendUint64(dst, uint64(len(payload))), xxh3.Hash(payload))
	dst = append(le.AppendUint64(dst, p.sum(dst[start:])), payload...)
	return append(dst, make([]byte, -len(payload)&(alignment-1))...)
}

func frameSize(payload int) int64 { return int64(headerSize+payload+alignment-1) &^ (alignment - 1) }

// hasHeader reports whether a frame starts here.
func (p position) hasHeader(data []byte) bool {
	if p.offset+headerSize > int64(len(data)) {
		return false
	}
	sum := le.Uint64(data[p.offset+16:])
	return le.Uint64(data[p.offset+8:]) != 0 && sum == p.sum(data[p.offset:])
}

// payload returns that of the frame here, if there is a whole one.
func (p position) payload(data []byte) ([]byte, bool) {
	if !p.hasHeader(data) {
		return nil, false
	}
	length, rest := le.Uint64(data[p.offset:]), data[p.offset+headerSize:]
	if length > uint64(len(rest)) || xxh3.Hash(rest[:length]) != le.Uint64(data[p.offset+8:]) {
		return nil, false
	}
	return rest[:length], true
}

// Frame is a payload, and where its frame starts.
type Frame struct {
	Offset  int64
	Payload []byte
}

// Contents is what a log holds, without a torn tail.
type Contents struct {
	Frames []Frame
	end    position
}

// Read reads a log, to which another process may be appending. Damage is a [*blob.CorruptError].
func Read(fsys vfs.FS, path string) (Contents, error) {
	// A read that overtakes a writer can miss one frame and see the next. The gap is gone on a second look.
	for suspect := int64(-1); ; {
		data, err := fsys.ReadFile(path)
		if err != nil {
			return Contents{}, err
		}
		contents, err := decode(path, data)
		damage, damaged := errors.AsType[*blob.CorruptError](err)
		if !damaged || damage.Offset == suspect {
			return contents, err
		}
		suspect = damage.Offset
	}
}

func decode(path string, data []byte) (Contents, error) {
	damaged := func(offset int64, reason string) (Contents, error) {
		return Contents{}, &blob.CorruptError{Name: path, Offset: offset, Reason: reason}
	}
	if len(data) < headingSize || string(data[:len(magic)]) != magic {
		return damaged(0, "it does not start as a log does")
	}
	if err := blob.CheckVersion(path, le.Uint64(data[8:])); err != nil {
		return Contents{}, err
	}
	if le.Uint64(data[24:]) != xxh3.Hash(data[:24]) {
		return damaged(0, "the heading's checksum does not match")
	}
	c := Contents{end: position{le.Uint64(data[16:]), headingSize}}
	for payload, ok := c.end.payload(data); ok; payload, ok = c.end.payload(data) {
		c.Frames = append(c.Frames, Frame{c.end.offset, payload})
		c.end.offset += frameSize(len(payload))
	}
	for later := c.end; later.offset < int64(len(data)); {
		if later.offset += alignment; later.hasHeader(data) {
			return damaged(c.end.offset, "a commit's checksum does not match, and it is not the last")
		}
	}
	return c, nil
}
