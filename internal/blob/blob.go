// Package blob keeps the immutable, checksummed files that a database is made of.
//
// A file is written once, front to back, through a [Writer], and read by byte range through a [File].
// Opening checks only the footer and the length. Each chunk is checked when it is first read, so a query
// pays for what it touches. What the bytes mean is left to the packages above.
package blob

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"
)

// A file is laid out so, with numbers in little-endian order:
//
//	content    what the writer was given; offsets in it are offsets in the file
//	checksums  8 bytes for each 64 KiB chunk of the content: its XXH3
//	footer     0   8  XXH3 of the rest of the footer
//	           8   8  length of the content
//	           16  8  kind, padded with zeros
//	           24 28  zeros
//	           52  4  format version
//	           56  8  magic
//
// The version and the magic end the file in every version. The footer doubles as the padding.
const (
	lengthAt   = 8
	kindAt     = 16
	versionAt  = 52
	magicAt    = 56
	footerSize = 64

	magic      = "weftblob"
	chunkShift = 16
	chunkSize  = 1 << chunkShift
	sumSize    = 8
)

// Version is the format version of the files that this package writes and reads. It covers their content too.
const Version = 1

// Padding is how many readable bytes follow each slice that [File.Bytes] returns.
const Padding = footerSize

// ErrVersion is the cause when a file has a format version other than [Version].
var ErrVersion = errors.New("unsupported format version")

// CheckVersion returns an error that wraps [ErrVersion] unless what has some name is of the current version.
func CheckVersion(name string, version uint64) error {
	if version != Version {
		return fmt.Errorf("%s: %w %d: this release of weft reads version %d", name, ErrVersion, version, Version)
	}
	return nil
}

// Kind names what a file holds, in up to eight bytes, so that one sort of file is never read as another.
type Kind string

func (k Kind) padded() (b [8]byte) {
	copy(b[:], k)
	return b
}

// CorruptError reports a file that does not hold what was written to it.
type CorruptError struct {
	Name   string
	Offset int64
	Reason string
}

func (e *CorruptError) Error() string {
	return fmt.Sprintf("%s is damaged at offset %d: %s", e.Name, e.Offset, e.Reason)
}

func chunkCount(length int64) int64 { return (length + chunkSize - 1) >> chunkShift }

func appendFooter(dst []byte, length int64, kind Kind) []byte {
	var footer [footerSize]byte
	binary.LittleEndian.PutUint64(footer[lengthAt:], uint64(length))
	*(*[8]byte)(footer[kindAt:]) = kind.padded()
	binary.LittleEndian.PutUint32(footer[versionAt:], Version)
	copy(footer[magicAt:], magic)
	binary.LittleEndian.PutUint64(footer[:], xxh3.Hash(footer[sumSize:]))
	return append(dst, footer[:]...)
}

// readFooter checks the footer against the file's size, and sets the length and the kind.
func (f *File) readFooter(footer []byte) error {
	at := f.Size() - footerSize
	if at < 0 || string(footer[magicAt:]) != magic {
		return f.Corrupt(f.Size(), "it was cut short, or is not a weft file")
	}
	if err := CheckVersion(f.name, uint64(binary.LittleEndian.Uint32(footer[versionAt:]))); err != nil {
		return err
	}
	if binary.LittleEndian.Uint64(footer) != xxh3.Hash(footer[sumSize:]) {
		return f.Corrupt(at, "the footer's checksum does not match")
	}
	f.length = int64(binary.LittleEndian.Uint64(footer[lengthAt:]))
	if f.length < 0 || f.length > at || f.length+chunkCount(f.length)*sumSize != at {
		return f.Corrupt(at, "the file's length is not what its footer says")
	}
	f.kind = [8]byte(footer[kindAt:])
	return nil
}
