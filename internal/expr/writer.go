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
	switch {
	case v == nil:
		return batch.Unbound
	case !v.spelled && v.id != batch.Unbound:
		return v.id
	case !v.spelled && v.Tag == termkey.Double && !asKey:
		return w.reader.HoldDouble(v.Float)
	case !v.spelled && (v.Tag == termkey.Integer || v.Tag == termkey.Decimal):
		n, scale, small := v.Exact.Small()
		if id, ok := inlineNumber(v.Tag, n, scale); small && ok {
			return id
		}
	}
	if w.key = v.appendKey(w.key[:0]); !asKey {
		return w.reader.Hold(w.key)
	}
	// What is computed of sorted terms, such as their beginnings, mostly repeats.
	if bytes.Equal(w.key, w.lastKey) {
		return w.lastID
	}
	if w.key, w.lastKey = w.lastKey, w.key; w.once {
		w.lastID = w.reader.HoldOnce(w.lastKey)
	} else {
		w.lastID = w.reader.Intern(w.lastKey)
	}
	return w.lastID
}

// pass returns an input's ID as an output.
func (w *writer) pass(id batch.ID, asKey bool) batch.ID {
	if asKey && id.Class() == batch.Held {
		return w.reader.Intern(w.reader.Key(id))
	}
	return id
}
