package expr

import (
	"bytes"
	"math"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

// writer turns values into IDs.
type writer struct {
	reader *dict.Reader
	key    []byte
	// lastID is that of the key that was interned last.
	lastKey []byte
	lastID  batch.ID
	// once has keys held once, and not interned.
	once bool
	// ids has the values so far by their tickets, but for the last ones, whose keys are waiting.
	ids     []batch.ID
	waiting termkey.Column
	// floats has the IDs of some recent doubles and floats, once there have been many.
	floats     *[1 << floatSlotBits]spelledFloat
	floatCount int
}

const floatSlotBits = 10

type spelledFloat struct {
	bits uint64
	tag  termkey.Tag
	id   batch.ID
}

// floatID is id for a computed double or float. Spelling one takes long, and those that are keys, such as rounded ones, tend to repeat.
func (w *writer) floatID(tag termkey.Tag, x float64, asKey bool) batch.ID {
	var computed value
	if w.floatCount++; !asKey || w.floatCount < batch.Size {
		return w.id(computed.setTyped(xsd.Value{Tag: tag, Float: x}, true), asKey)
	}
	if w.floats == nil {
		w.floats = new([1 << floatSlotBits]spelledFloat)
	}
	bits := math.Float64bits(x)
	slot := &w.floats[bits*0x9E3779B97F4A7C15>>(64-floatSlotBits)]
	if slot.bits != bits || slot.tag != tag {
		*slot = spelledFloat{bits, tag, w.id(computed.setTyped(xsd.Value{Tag: tag, Float: x}, true), asKey)}
	}
	return slot.id
}

// id returns the ID of a value: the term's one ID if asKey, else any that reads back as it.
func (w *writer) id(v *value, asKey bool) batch.ID {
	if id, ok := keylessID(v); ok {
		return id
	}
	if !v.spelled && v.Tag == termkey.Double && !asKey {
		return w.reader.HoldDouble(v.Float)
	}
	if w.key = v.appendKey(w.key[:0]); !asKey {
		return w.reader.Hold(w.key)
	}
	// What is computed of sorted terms, such as their beginnings, mostly repeats.
	if !bytes.Equal(w.key, w.lastKey) {
		w.key, w.lastKey = w.lastKey, w.key
		w.lastID = w.reader.InternAs(w.class(), w.lastKey)
	}
	return w.lastID
}

// keylessID returns the ID of a value that need not be spelled to find it.
func keylessID(v *value) (batch.ID, bool) {
	switch {
	case v == nil:
		return batch.Unbound, true
	case !v.spelled && v.id != batch.Unbound:
		return v.id, true
	case !v.spelled && (v.Tag == termkey.Integer || v.Tag == termkey.Decimal):
		n, scale, small := v.Exact.Small()
		id, ok := inlineNumber(v.Tag, n, scale)
		return id, small && ok
	}
	return batch.Unbound, false
}

func (w *writer) class() batch.Class {
	if w.once {
		return batch.Held
	}
	return batch.Computed
}

// ticket is id for a key, but returns a number that redeem exchanges for the ID. Keys are quicker to intern together.
func (w *writer) ticket(v *value) batch.ID {
	const waitingBytes = 1 << 17
	keys := &w.waiting
	if len(keys.Data) > waitingBytes {
		w.internWaiting()
	}
	start, last := len(keys.Data), len(keys.Spans)-1
	id, keyless := keylessID(v)
	if !keyless {
		if keys.Data = v.appendKey(keys.Data); last >= 0 && bytes.Equal(keys.Data[start:], keys.At(last)) {
			keys.Data = keys.Data[:start]
			return batch.ID(len(w.ids) - 1)
		}
	}
	w.ids, keys.Spans = append(w.ids, id), append(keys.Spans, termkey.Span{Start: start, End: len(keys.Data)})
	return batch.ID(len(w.ids) - 1)
}

func (w *writer) internWaiting() {
	w.reader.InternAll(w.class(), &w.waiting, w.ids[len(w.ids)-len(w.waiting.Spans):])
	w.waiting.Reset()
}

// redeem replaces the tickets that were given since the last call by their IDs.
func (w *writer) redeem(tickets []batch.ID) {
	w.internWaiting()
	for i, ticket := range tickets {
		tickets[i] = w.ids[ticket]
	}
	w.ids = w.ids[:0]
}

// pass returns an input's ID as an output.
func (w *writer) pass(id batch.ID, asKey bool) batch.ID {
	if asKey && id.Class() == batch.Held {
		return w.reader.Intern(w.reader.Key(id))
	}
	return id
}
