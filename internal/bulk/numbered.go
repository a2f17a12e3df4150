package bulk

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
)

// Numbered is further tables to write, whose new statements come by their old IDs and not through the sinks.
type Numbered struct {
	Tables []Table
	Rows   []Sorted
}

// Sorted is some statements, of stored, added and inline IDs.
type Sorted struct {
	View    index.View // exact
	Columns []int      // as in a Table
}

// numberedRows is what a survey finds of a [Numbered].
type numberedRows struct {
	Numbered
	parts              []numberedPart
	sizes              []int // of the parts
	rows               int
	inline             classRanges
	predicates, graphs map[batch.ID]uint64 // by old ID: once the layout is made, its code
}

// numberedPart is a thread's task.
type numberedPart struct {
	Sorted
	span index.Span
}

// statements yields the part's rows with each column in its position.
func (p *numberedPart) statements(yield func(index.Rows) bool) {
	for piece := range p.span.Scan(p.View, len(p.Columns)) {
		if !yield(piece.Place(p.Columns)) {
			return
		}
	}
}

// surveyNumbered finds the terms of the numbered rows, and gives the added ones to the first sink.
func (l *Loader) surveyNumbered() error {
	added := make([]bool, l.Added.Len())
	if l.Sweep {
		l.live = make(idSet, l.OldDict.Len()/64+1)
	}
	for _, numbered := range l.Numbered {
		n := &numberedRows{Numbered: numbered, predicates: map[batch.ID]uint64{}, graphs: map[batch.ID]uint64{}}
		for _, sorted := range numbered.Rows {
			n.cut(sorted, l.pieceRows())
		}
		for i := range n.parts {
			for piece := range n.parts[i].statements {
				n.survey(&piece, added, l.live)
			}
			if err := l.ctx.Err(); err != nil {
				return err
			}
		}
		l.numbered = append(l.numbered, n)
	}
	for serial, used := range added {
		if used {
			l.usedAdded = append(l.usedAdded, batch.Make(batch.Added, uint64(serial)))
		}
	}
	if l.keepsOld = l.KeepOld != nil && len(l.usedAdded) <= l.MostAdded; l.keepsOld {
		return nil
	}
	for s, i := l.sinks[0], 0; i < len(l.usedAdded) && s.err == nil; i++ {
		s.added.number(l.Added.Key(l.usedAdded[i]), &s.terms)
	}
	return nil
}

// buildBesideOld writes only the numbered tables. Their added terms stay so, but are numbered without gaps.
func (l *Loader) buildBesideOld(result *Result) error {
	l.terms, l.addedIDs = l.OldDict.Len(), make([]batch.ID, l.Added.Len())
	result.Files, result.KeptOld = l.files, true
	for serial, id := range l.usedAdded {
		l.addedIDs[id.Payload()], result.Added = batch.Make(batch.Added, uint64(serial)), append(result.Added, l.Added.Key(id))
	}
	l.output.background.Go(l.KeepOld)
	var families []*family
	for _, n := range l.numbered {
		if len(l.usedAdded) > 0 {
			n.inline.add(batch.Range{Lo: batch.Make(batch.Added, 0), Hi: batch.Make(batch.Added, uint64(len(l.usedAdded)))})
		}
		families = append(families, l.numberedFamily(n))
	}
	return l.writeFamilies(families)
}

func (n *numberedRows) cut(sorted Sorted, size int) {
	total := sorted.View.Len()
	for from := 0; from < total; from += size {
		part := numberedPart{sorted, index.Span{Lo: sorted.View.KeyAt(from), Hi: index.Key{batch.MaxID}}}
		if from+size < total {
			part.span.Hi = sorted.View.KeyAt(from + size)
		}
		n.parts, n.sizes = append(n.parts, part), append(n.sizes, min(size, total-from))
	}
	n.rows += total
}

// column returns the values in a position, which are just one if it is fixed.
func column(piece *index.Rows, position int) []batch.ID {
	if col := piece.Cols[position]; col != nil {
		return col
	}
	return piece.Fixed[position : position+1]
}

func (n *numberedRows) survey(piece *index.Rows, added []bool, live idSet) {
	for position, labels := range []map[batch.ID]uint64{predicate: n.predicates, graph: n.graphs} {
		ids := column(piece, position)
		for row, id := range ids {
			switch {
			case id.Class() == batch.Stored:
				if live != nil {
					live[id/64] |= 1 << (id % 64)
				}
			case id.Class() == batch.Added:
				added[id.Payload()] = true
			default:
				n.inline.add(batch.Range{Lo: id, Hi: id + 1})
			}
			if labels != nil && id != batch.Unbound && (row == 0 || id != ids[row-1]) {
				labels[id] = 0
			}
		}
	}
}

// numberAdded notes the new ID of each added term. The chunks' labels have theirs.
func (l *Loader) numberAdded() {
	l.addedIDs = make([]batch.ID, l.Added.Len())
	for _, c := range l.chunks {
		for label, id := range c.added {
			l.addedIDs[l.usedAdded[label].Payload()] = id
		}
	}
}

// renumbered returns the new ID for an old one.
func (l *Loader) renumbered(id batch.ID) batch.ID {
	switch id.Class() {
	case batch.Stored:
		return l.renumber.of(id)
	case batch.Added:
		return l.addedIDs[id.Payload()]
	}
	return id
}

// code gives labels their ranks as codes, and returns their new IDs in order.
func (l *Loader) code(labels map[batch.ID]uint64) []batch.ID {
	ids := slices.Collect(maps.Keys(labels))
	for i, id := range ids {
		ids[i] = l.renumbered(id)
	}
	slices.Sort(ids)
	for id := range labels {
		rank, _ := slices.BinarySearch(ids, l.renumbered(id))
		labels[id] = uint64(rank)
	}
	return ids
}

func (l *Loader) numberedFamily(n *numberedRows) *family {
	return &family{
		Loader: l, kind: rowKind(len(n.Tables[0].Columns) - index.TripleWidth), tables: n.Tables, rows: n.rows, numbered: n,
		layout: newLayout(l.terms, n.inline, l.code(n.predicates), l.code(n.graphs)),
	}
}

func (b *sortBuffer[R]) addNumbered() error {
	return b.add(b.numbered.sizes, func(i int, dst []R) {
		for piece := range b.numbered.parts[i].statements {
			packNumbered(b.family, &piece, dst[:piece.N])
			dst = dst[piece.N:]
		}
	})
}

func packNumbered[R packed](f *family, piece *index.Rows, dst []R) {
	clear(dst)
	for position, labels := range []map[batch.ID]uint64{predicate: f.numbered.predicates, graph: f.numbered.graphs} {
		field, ids := f.layout.fields[position], column(piece, position)
		var code uint64
		for row := range dst {
			switch {
			case row >= len(ids):
			case labels == nil:
				code = f.layout.objectCode(f.renumbered(ids[row]))
			case row == 0 || ids[row] != ids[row-1]:
				code = labels[ids[row]]
			}
			put(&dst[row], field, code)
		}
	}
}
