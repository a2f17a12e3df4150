package dict

import (
	"encoding/binary"
	"math"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/xsd"
)

const valueBytes = 8

func hasValueWord(tag termkey.Tag) bool { return termkey.Double <= tag && tag <= termkey.DateTimeStamp }

// valueWord returns what is kept beside a number or a dateTime, so that no query need parse it, and its [xsd.Value.Rough], NaN if
// it is ill-typed. For a double or a float the word is the bits of that. For any other it is the [batch.Twin], or Unbound.
func valueWord(key []byte) (word uint64, rough float64) {
	tag := termkey.TagOf(key)
	rough = math.NaN()
	if value, ok := xsd.Parse(tag, key[1:]); ok && xsd.IsFloating(tag) {
		rough = value.Float
	} else if ok {
		return uint64(batch.Twin(value)), value.Rough()
	}
	return math.Float64bits(rough) * uint64(simd.One(xsd.IsFloating(tag))), rough
}

// Valued returns the IDs of the numbers and dateTimes, whose values are kept beside them.
func (d *Dict) Valued() batch.Range {
	return batch.Range{Lo: d.tagStart[termkey.Double], Hi: d.tagStart[termkey.DateTimeStamp+1]}
}

// Floats returns the IDs of the Double and Float keys.
func (d *Dict) Floats() batch.Range {
	return batch.Range{Lo: d.tagStart[termkey.Double], Hi: d.tagStart[termkey.Float+1]}
}

// ReadFloats sets out[i] to the value of ids[i] for each of the [Dict.Floats], and leaves the rest of out alone. A Float is
// rounded to single precision. NaN stands for "NaN" and for ill-typed text, which only the key tells apart.
func (d *Dict) ReadFloats(ids []batch.ID, out []float64) {
	d.readValues(d.Floats(), ids, batch.View[uint64](out))
}

// InlineTwins returns the IDs with each stored integer, decimal or dateTime, such as "+1", replaced by its [batch.Twin] if it
// has one. Unless that is the IDs themselves, it is in a buffer of the same length.
func (d *Dict) InlineTwins(ids []batch.ID, buffer func(n int) []batch.ID) []batch.ID {
	exact := batch.Range{Lo: d.Floats().Hi, Hi: d.Valued().Hi}
	if exact.Lo == exact.Hi || len(ids) == 0 {
		return ids
	}
	if lo, hi := simd.Bounds(ids); lo >= exact.Hi || hi < exact.Lo {
		return ids
	}
	twins := buffer(len(ids))
	clear(twins)
	d.readValues(exact, ids, batch.View[uint64](twins))
	for i, twin := range twins {
		if twin == batch.Unbound {
			twins[i] = ids[i]
		}
	}
	return twins
}

// readValues sets out[i] to the [valueWord] of each ids[i] that is among some of the [Dict.Valued].
func (d *Dict) readValues(among batch.Range, ids []batch.ID, out []uint64) {
	// Asking for all that lies between some IDs checks all of it, so they may be only so far apart, on average.
	const nearValues = 1024
	if len(ids) == 0 {
		return
	}
	lo, hi := simd.Bounds(ids)
	if among.Lo, among.Hi = max(among.Lo, lo), min(among.Hi-1, hi)+1; among.Lo >= among.Hi {
		return
	}
	f := d.fileOf(among.Lo)
	if n := among.Hi - among.Lo; among.Hi > f.Hi || n > batch.ID(nearValues*len(ids)) || !f.data.IsMapped() {
		d.readScatteredValues(among, ids, out)
		return
	}
	values := d.valuesAt(f, among)
	for i, id := range ids {
		if among.Contains(id) {
			out[i] = binary.LittleEndian.Uint64(values[valueBytes*(id-among.Lo):])
		}
	}
}

// readScatteredValues finds the places of many values before it loads any, so that their cache misses overlap.
func (d *Dict) readScatteredValues(among batch.Range, ids []batch.ID, out []uint64) {
	var places [64]*[valueBytes]byte
	for from := 0; from < len(ids); from += len(places) {
		some := ids[from:min(from+len(places), len(ids))]
		for i, id := range some {
			if places[i] = nil; among.Contains(id) {
				places[i] = (*[valueBytes]byte)(d.valuesAt(d.fileOf(id), batch.Range{Lo: id, Hi: id + 1}))
			}
		}
		for i, place := range places[:len(some)] {
			if place != nil {
				out[from+i] = binary.LittleEndian.Uint64(place[:])
			}
		}
	}
}

func (d *Dict) valuesAt(f *file, ids batch.Range) []byte {
	first := max(f.Lo, d.Valued().Lo)
	return f.data.Bytes(f.values+valueBytes*int64(ids.Lo-first), valueBytes*int64(ids.Hi-ids.Lo))
}
