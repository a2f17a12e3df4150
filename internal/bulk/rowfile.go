package bulk

import (
	"encoding/binary"

	"github.com/weft/weft/internal/batch"
)

// rowKind tells the statements of the default graph from those of the named graphs.
type rowKind int

const (
	tripleRows rowKind = iota
	quadRows
)

// rowBytes is about the memory that a row takes while it is sorted.
const rowBytes = 16

// rowFile is a chunk's rows of one kind, in pieces that can each be read alone. These files are most of a load's
// scratch, which goes to the disk and back once it outgrows the system's cache, so a row is kept to about 6 bytes:
//
//	uvarint   the predicate's label, above the flags newSubject and inlineObject
//	4 bytes   the subject's number in the chunk, if it differs from that of the row before
//	4 or 8    the object's number, or its inline ID
//	uvarint   the graph's label, in a quad
type rowFile struct {
	*file
	count int
	// starts has the offset of each piece, and sizes its rows.
	starts []int64
	sizes  []int

	encoded []byte // rows that are not yet written
	waiting int    // how many those are
	subject uint32 // of the last of them
}

const (
	newSubject = 1 << iota
	inlineObject
	flagBits = iota
)

func (r *rowFile) add(row chunkRow) {
	head := uint64(row.predicate) << flagBits
	if r.waiting == 0 || row.subject != r.subject {
		head |= newSubject
	}
	if row.object.IsInline() {
		head |= inlineObject
	}
	dst := binary.AppendUvarint(r.encoded, head)
	if head&newSubject != 0 {
		dst = binary.LittleEndian.AppendUint32(dst, row.subject)
	}
	if head&inlineObject != 0 {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(row.object))
	} else {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(row.object))
	}
	if row.graph != noGraph {
		dst = binary.AppendUvarint(dst, uint64(row.graph))
	}
	r.encoded, r.waiting, r.subject = dst, r.waiting+1, row.subject
}

// write appends the rows that were added, which are a group at most, to the file.
func (r *rowFile) write(l *Loader) (err error) {
	if r.waiting == 0 {
		return nil
	}
	if r.file == nil {
		if r.file, err = l.scratch.create(""); err != nil {
			return err
		}
	}
	if len(r.sizes) == 0 || r.sizes[len(r.sizes)-1]+r.waiting > l.pieceRows() {
		r.starts, r.sizes = append(r.starts, r.writer.Offset()), append(r.sizes, 0)
	}
	r.sizes[len(r.sizes)-1] += r.waiting
	_, err = r.writer.Write(r.encoded)
	r.count, r.encoded, r.waiting = r.count+r.waiting, r.encoded[:0], 0
	return err
}

// piece returns the bytes of a piece, once the file is open.
func (r *rowFile) piece(i int) []byte {
	end := r.Len()
	if i+1 < len(r.starts) {
		end = r.starts[i+1]
	}
	return r.Bytes(r.starts[i], end-r.starts[i])
}

// packPiece fills dst with the rows of a piece.
func packPiece[R packed](f *family, terms *chunkTerms, src []byte, dst []R) {
	l := f.layout
	var subjectCode uint64
	for i := range dst {
		head, n := binary.Uvarint(src)
		if src = src[n:]; head&newSubject != 0 {
			subjectCode, src = uint64(terms.ids[binary.LittleEndian.Uint32(src)]), src[4:]
		}
		var objectCode uint64
		if head&inlineObject != 0 {
			objectCode, src = l.objectCode(batch.ID(binary.LittleEndian.Uint64(src))), src[8:]
		} else {
			objectCode, src = uint64(terms.ids[binary.LittleEndian.Uint32(src)]), src[4:]
		}
		var row R
		put(&row, l.fields[subject], subjectCode)
		put(&row, l.fields[predicate], terms.predicates[head>>flagBits])
		put(&row, l.fields[object], objectCode)
		if f.kind == quadRows {
			label, n := binary.Uvarint(src)
			put(&row, l.fields[graph], terms.graphs[label])
			src = src[n:]
		}
		dst[i] = row
	}
}
