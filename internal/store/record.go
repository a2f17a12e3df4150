package store

import (
	"encoding/binary"
	"errors"

	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/termkey"
)

// A record is one change in the log: an op, and its fields, each a uvarint length and so many bytes. Records
// hold terms and never IDs, so they mean the same on top of any generation.
type record struct {
	op     op
	fields [4][]byte
}

type op byte

// The ops, which are stored on disk. A graph's key is empty for the default graph.
const (
	opInsert    op = 1 + iota // subject, predicate, object, graph
	opDelete                  // subject, predicate, object, graph
	opCreate                  // graph
	opClear                   // graph
	opDrop                    // graph
	opDocuments               // how many blank node prefixes were given out, as a uvarint
	opEntail                  // subject, predicate, object, graph: an insert into the entailed tables
	opRetract                 // subject, predicate, object, graph: a delete from them
	opEquate                  // member, predicate, leader, nothing: an insert into the groups of equal terms
	opSeparate                // member, predicate, leader, nothing: a delete from them
)

func (o op) adds() bool { return o == opInsert || o == opEntail || o == opEquate }

// layer returns the first of the tables that an op on a statement changes.
func (o op) layer() Order {
	if o >= opEquate {
		return equated
	}
	if o >= opEntail {
		return entailed
	}
	return 0
}

func (o op) fieldCount() int {
	if o <= opDelete || o >= opEntail {
		return 4
	}
	return 1
}

var (
	errRecord    = errors.New("a record is malformed")
	errGraphName = errors.New("the name of a graph must be an IRI or a blank node")
)

func documentsRecord(count uint64) *record {
	return &record{opDocuments, [4][]byte{binary.AppendUvarint(nil, count)}}
}

// check returns an error unless the record can be applied.
func (r *record) check() error {
	switch f := &r.fields; r.op {
	case opInsert, opDelete, opEntail, opRetract:
		return bulk.CheckStatement(f[0], f[1], f[2], f[3])
	case opEquate, opSeparate:
		if len(f[3]) == 0 {
			return bulk.CheckStatement(f[0], f[1], f[2], nil)
		}
	case opCreate, opClear, opDrop:
		if len(f[0]) > 0 && !bulk.IsResource(f[0]) {
			return errGraphName
		}
		return nil
	case opDocuments:
		if _, n := binary.Uvarint(f[0]); n > 0 {
			return nil
		}
	}
	return errRecord
}

// work returns what the record adds to that of a state.
func (r *record) work() int64 {
	bytes := 0
	for _, field := range r.fields {
		bytes += len(field)
	}
	return 1 + int64(bytes/workBytes)
}

func (r *record) appendTo(dst []byte) []byte {
	dst = append(dst, byte(r.op))
	for _, field := range r.fields[:r.op.fieldCount()] {
		dst = appendField(dst, field)
	}
	return dst
}

func appendField(dst, field []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}

// cutField undoes appendField, and returns a nil field if there is none.
func cutField(data []byte) (field, rest []byte) {
	length, n := binary.Uvarint(data)
	if n <= 0 || length > uint64(len(data)-n) {
		return nil, data
	}
	return data[n:][:length], data[n:][length:]
}

// cutKey is cutField for a field that must be a term.
func cutKey(data []byte) (key, rest []byte) {
	if key, rest = cutField(data); len(key) == 0 || termkey.TagOf(key) >= termkey.TagCount {
		return nil, data
	}
	return key, rest
}

// forEachRecord calls visit with each record in data, once it has passed its check.
func forEachRecord(data []byte, visit func(*record) error) error {
	for r := new(record); len(data) > 0; {
		*r, data = record{op: op(data[0])}, data[1:]
		for i := range r.op.fieldCount() {
			if r.fields[i], data = cutField(data); r.fields[i] == nil {
				return errRecord
			}
		}
		if r.check() != nil {
			return errRecord
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}
