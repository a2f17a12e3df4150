package store

import (
	"encoding/binary"
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
)

// entry is a group of commits in the log of a shared database. Besides their records it has the terms that the
// writer added meanwhile, used or not, so that every node gives them the same IDs. It is stored as:
//
//	8 bytes   magic
//	8 bytes   format version
//	8 bytes   XXH3 of the rest
//	uvarints  generation, commit, documents, union, the serial of the first term, the number of terms
//	terms     each key after its length, as a uvarint
//	records
type entry struct {
	version   Version
	documents uint64
	union     bool
	firstTerm uint64
	terms     [][]byte
	records   []byte
}

const (
	entryMagic   = "weft ent"
	entryHeading = 24
)

func (e *entry) encode() []byte {
	data := binary.LittleEndian.AppendUint64([]byte(entryMagic), blob.Version)
	data = binary.LittleEndian.AppendUint64(data, 0)
	var union uint64
	if e.union {
		union = 1
	}
	for _, field := range []uint64{e.version.Generation, e.version.Commit, e.documents, union, e.firstTerm, uint64(len(e.terms))} {
		data = binary.AppendUvarint(data, field)
	}
	for _, key := range e.terms {
		data = appendField(data, key)
	}
	data = append(data, e.records...)
	binary.LittleEndian.PutUint64(data[16:], xxh3.Hash(data[entryHeading:]))
	return data
}

func damagedEntry(v Version, reason string) error {
	return &blob.CorruptError{Name: "commit " + v.String(), Reason: reason}
}

// IsEntry reports whether some bytes have the checksum of an entry of the log.
func IsEntry(data []byte) bool {
	return len(data) >= entryHeading && binary.LittleEndian.Uint64(data[16:]) == xxh3.Hash(data[entryHeading:])
}

func decodeEntry(v Version, data []byte) (*entry, error) {
	if len(data) < entryHeading || string(data[:len(entryMagic)]) != entryMagic {
		return nil, damagedEntry(v, "it does not start as an entry of the log does")
	}
	if err := blob.CheckVersion("commit "+v.String(), binary.LittleEndian.Uint64(data[8:])); err != nil {
		return nil, err
	}
	if !IsEntry(data) {
		return nil, damagedEntry(v, "the checksum does not match")
	}
	e, data := new(entry), data[entryHeading:]
	var union, terms uint64
	for _, field := range []*uint64{&e.version.Generation, &e.version.Commit, &e.documents, &union, &e.firstTerm, &terms} {
		value, n := binary.Uvarint(data)
		if n <= 0 {
			return nil, damagedEntry(v, "it is cut short")
		}
		*field, data = value, data[n:]
	}
	if e.version != v {
		return nil, damagedEntry(v, "it is commit "+e.version.String())
	}
	for range terms {
		var key []byte
		if key, data = cutKey(data); key == nil {
			return nil, damagedEntry(v, "a term is malformed")
		}
		e.terms = append(e.terms, key)
	}
	e.union, e.records = union != 0, data
	return e, nil
}

// newEntry returns the entry that leads to a snapshot, given how many of its added terms are known already.
func newEntry(v Version, snap *Snapshot, known int, records []byte) *entry {
	e := &entry{version: v, union: snap.union, firstTerm: uint64(known), records: records}
	for serial := known; serial < snap.added.Len(); serial++ {
		e.terms = append(e.terms, snap.added.Key(batch.Make(batch.Added, uint64(serial))))
	}
	return e
}

// applyTo returns the snapshot that follows a state, to whose generation nothing else may be adding terms.
func (e *entry) applyTo(s *state) (*Snapshot, error) {
	adder := &s.base.adder
	if uint64(adder.Len()) != e.firstTerm {
		return nil, damagedEntry(e.version, "its terms do not continue those before")
	}
	for _, key := range e.terms {
		adder.Add(key)
	}
	terms, p := adder.Len(), replayer{editor: editor{state: *s}}
	err := p.replay(e.records)
	if err == nil {
		err = p.complete()
	}
	if errors.Is(err, errRecord) || adder.Len() != terms {
		return nil, damagedEntry(e.version, errRecord.Error())
	}
	if err != nil {
		return nil, err
	}
	snap := newSnapshot(&p.state, e.union)
	snap.published.Store(&publication{e.version, e.documents})
	return snap, nil
}
