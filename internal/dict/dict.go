// Package dict maps term keys to IDs and back.
//
// A [Dict] is the immutable, sorted dictionary of one generation of a database: a stored term's ID is its
// rank, so a kind of term, a language, a datatype or a prefix is a range of IDs. It is a list of files that
// cover consecutive key ranges, each made by a [Writer]. Terms that commits bring later are [Added], in no
// order. [Terms] joins both with the terms that one query brings or computes, and each of the query's workers
// reads them all through its own [Reader].
//
// Whatever reads keys may fail through [batch.Abort], and so runs under [batch.Guard].
package dict

import (
	"math"
	"slices"
	"sort"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/termkey"
)

// Dict is a sorted dictionary whose IDs are 1 to Len. It is safe for concurrent use.
type Dict struct {
	files    []file
	tagStart [termkey.TagCount + 1]batch.ID
	sections func() []Section
	fences   func() *Fences
}

// Section is the keys of one tag and, for Lang and Typed keys, one language or datatype.
type Section struct {
	Tag       termkey.Tag
	Qualifier string
	batch.Range
}

// Open returns the dictionary made of files, which are in key order and stay the caller's to close.
func Open(files ...*blob.File) (*Dict, error) {
	d := &Dict{files: make([]file, 0, len(files))}
	d.sections, d.fences = batch.Lazy(d.findSections), batch.Lazy(d.newFences)
	var counts tagCounts
	err := batch.Guard(func() error {
		next := batch.ID(1)
		for _, data := range files {
			if err := data.CheckKind(fileKind); err != nil {
				return err
			}
			if f := openFile(data, next, &counts); f.Hi > f.Lo {
				d.files, next = append(d.files, f), f.Hi
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	d.tagStart[0] = 1
	for tag, count := range counts {
		d.tagStart[tag+1] = d.tagStart[tag] + batch.ID(count)
	}
	return d, nil
}

// Len returns the number of keys.
func (d *Dict) Len() int { return int(d.end() - 1) }

func (d *Dict) end() batch.ID { return d.tagStart[termkey.TagCount] }

// Lookup returns the ID of a stored key.
func (d *Dict) Lookup(key []byte) (batch.ID, bool) {
	if id, found := d.search(key); found {
		return id, true
	}
	return batch.Unbound, false
}

// LowerBound returns the first ID whose key is not less than key, or Len()+1 if there is none.
func (d *Dict) LowerBound(key []byte) batch.ID {
	id, _ := d.search(key)
	return id
}

// PrefixRange returns the IDs of the keys that start with prefix.
func (d *Dict) PrefixRange(prefix []byte) batch.Range {
	for last := len(prefix) - 1; last >= 0; last-- {
		if prefix[last] < math.MaxUint8 {
			after := slices.Clone(prefix[:last+1])
			after[last]++
			return batch.Range{Lo: d.LowerBound(prefix), Hi: d.LowerBound(after)}
		}
	}
	return batch.Range{Lo: d.LowerBound(prefix), Hi: d.end()}
}

// TagRange returns the IDs of the keys with a tag.
func (d *Dict) TagRange(tag termkey.Tag) batch.Range {
	return batch.Range{Lo: d.tagStart[tag], Hi: d.tagStart[tag+1]}
}

// Sections returns the sections that are not empty, in order. The caller must not change them. The first
// call costs a search for each language and datatype, which keeps that cost out of Open.
func (d *Dict) Sections() []Section { return d.sections() }

func (d *Dict) findSections() []Section {
	var sections []Section
	keys := d.Cursor()
	for id := batch.ID(1); id < d.end(); id = sections[len(sections)-1].Hi {
		key := keys.Key(id)
		tag, qualifier, text := termkey.Split(key)
		ids := d.PrefixRange(key[:len(key)-len(text)])
		if !ids.Contains(id) {
			keys.file.malformed(keys.file.blockOf(id))
		}
		sections = append(sections, Section{tag, string(qualifier), batch.Range{Lo: id, Hi: ids.Hi}})
	}
	return sections
}

// fileOf is a binary search without branches, which scattered IDs would mispredict.
func (d *Dict) fileOf(id batch.ID) *file {
	at := 0
	for n := len(d.files); n > 1; n -= n / 2 {
		at += n / 2 &^ int(int64(id-d.files[at+n/2].Lo)>>63)
	}
	return &d.files[at]
}

// search returns the first ID whose key is not less than key, and whether the two are equal.
func (d *Dict) search(key []byte) (batch.ID, bool) {
	tag := termkey.TagOf(key)
	if tag >= termkey.TagCount {
		return d.end(), false
	}
	ids := d.TagRange(tag)
	if ids.Lo == ids.Hi {
		return ids.Lo, false
	}
	// The key belongs in the last file that starts at or before it, or else in the tag's first file.
	at := sort.Search(len(d.files)-1, func(i int) bool {
		f := &d.files[i+1]
		return f.Lo >= ids.Hi || f.Lo > ids.Lo && f.startsAfter(0, key)
	})
	return d.files[at].search(key, ids)
}

// searchFrom is search for a key that may be a little after an ID, as what is computed of sorted terms often is.
func (d *Dict) searchFrom(near batch.ID, key []byte) (batch.ID, bool) {
	const farthest = 16 // blocks
	if near <= 1 {
		return d.search(key)
	}
	f := d.fileOf(near - 1)
	if first := f.blockOf(near - 1); !f.startsAfter(first, key) {
		for step := 1; step <= farthest && first+step <= f.blockOf(f.Hi-1); first, step = first+step, 4*step {
			if f.startsAfter(first+step, key) {
				return f.search(key, batch.Range{Lo: f.blockRange(first).Lo, Hi: f.blockRange(first + step).Lo})
			}
		}
	}
	return d.search(key)
}
