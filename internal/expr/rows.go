package expr

import (
	"slices"

	"github.com/weft/weft/internal/batch"
)

const (
	// Keys are fetched ahead for at most maxFetchedVariables, at first for firstFetchRows, and then for as
	// many rows as should take fetchBytes.
	maxFetchedVariables = 4
	firstFetchRows      = 64
	fetchBytes          = 1 << 18
	// nearIDs is how far on in the dictionary the next key is still cheap to read.
	nearIDs = 32
)

// eachRow is the method that works for anything: it evaluates a site a row at a time and converts the
// values. With one variable, it does so once for each distinct ID that it can remember.
func eachRow[T any](s *site, f frame, out []T, m *memo[T], convert func(*value) T) {
	ids, m := consult(s, f, m)
	convertRows(s, f, ids, out, m, convert)
}

// consult returns the IDs that alone decide a site's values, if any do, and the memo if it is worth using on those.
func consult[T any](s *site, f frame, m *memo[T]) ([]batch.ID, *memo[T]) {
	if s.slot < 0 || s.volatile {
		return nil, nil
	}
	ids := s.column(s.slot, f)
	if ids == nil || !s.shallow && m.isPast(ids) || !m.admits(s.env, f.n) {
		return ids, nil
	}
	return ids, m
}

// convertRows is eachRow with what consult returned.
func convertRows[T any](s *site, f frame, ids []batch.ID, out []T, m *memo[T], convert func(*value) T) {
	todo, remember := &s.work.todo, m != nil
	todo.reset(f)
	if !remember && len(ids) > 0 && eachText(s, ids, out, convert) {
		return
	}
	if remember {
		if s.shallow {
			ids = s.representatives(ids)
		}
		lacking := resize(s.env, &s.work.marks, f.n)
		if !m.recall(ids, out, lacking) {
			return
		}
		narrow(s.env, todo, lacking, setOf[uint8](1))
	}
	for j, fetchedTo := 0, 0; j < todo.n; j, s.solution.fetched = j+1, s.solution.fetched+1 {
		if j == fetchedTo {
			fetchedTo, s.solution.fetched = s.fetchAhead(todo.frame, j), 0
		}
		switch i := todo.places.row(j); {
		case remember:
			e := m.entry(ids[i])
			if e.notID != ^ids[i] {
				e.result, e.notID = convert(s.evalAt(todo.row(j))), ^ids[i]
				m.misses++
			}
			out[i] = e.result
		case ids != nil && i > 0 && ids[i] == ids[i-1]:
			out[i] = out[i-1]
		default:
			out[i] = convert(s.evalAt(todo.row(j)))
		}
	}
	s.e.dropFetched()
}

// representatives replaces each ID by one that stands for all of its kind, datatype and language.
func (s *site) representatives(ids []batch.ID) []batch.ID {
	out := resize(s.env, &s.work.gathered, len(ids))
	for i, id := range ids {
		switch {
		case id.IsInline():
			id = batch.Make(id.Class(), 0)
		case id != batch.Unbound && !id.IsUnordered():
			id = s.e.sections.of(s.env, id).Lo
		}
		out[i] = id
	}
	return out
}

// fetchAhead fetches keys for a frame's rows from one position up to the one that it returns. It does
// so for the variables whose IDs lie scattered: a fetch reads neighbours in dictionary order, and overlaps
// the cache misses of the others.
func (s *site) fetchAhead(f frame, from int) (to int) {
	if f.n < minKernelRows {
		return f.n
	}
	e, w := s.e, s.work
	if w.slots == nil {
		w.slots, w.fetchRows = s.appendSlots([]int{}), firstFetchRows
	}
	e.dropFetched()
	to, size := min(from+w.fetchRows, f.n), 1
	for _, slot := range w.slots {
		v := &e.variables[slot]
		if !isScattered(v.column, f) {
			continue
		}
		ids := resize(s.env, &e.fetchIDs, to-from)
		for i := range ids {
			ids[i] = v.column[f.row(from+i)]
		}
		v.fetch(s.env, ids)
		e.fetching, size = append(e.fetching, v), size+len(v.keys.Data)
	}
	if len(e.fetching) == 0 {
		return f.n
	}
	w.fetchRows = max(1, min(batch.Size, fetchBytes*(to-from)/size))
	return to
}

func (v *variable) fetch(env *Env, ids []batch.ID) {
	v.readerFor(env).Fetch(ids, &v.keys)
	v.id, v.current, v.fetched = batch.Unbound, nil, true // the last term's bytes are gone
	v.reads++
}

func (e *Evaluator) dropFetched() {
	for _, v := range e.fetching {
		v.fetched = false
	}
	e.fetching = e.fetching[:0]
}

// appendSlots appends the first few variables of a subexpression.
func (n *node) appendSlots(slots []int) []int {
	if n.slot >= 0 && !slices.Contains(slots, n.slot) {
		return append(slots, n.slot)
	}
	for i := 0; n.slot == severalVariables && i < len(n.args) && len(slots) < maxFetchedVariables; i++ {
		slots = n.args[i].appendSlots(slots)
	}
	return slots
}

// isScattered guesses, from its first rows, whether a frame's stored IDs jump about.
func isScattered(column []batch.ID, f frame) bool {
	jumps := 0
	for i := 1; i < minKernelRows; i++ {
		id := column[f.row(i)]
		jumps += int(bit(id != batch.Unbound && id.Class() == batch.Stored && id-column[f.row(i-1)] > nearIDs))
	}
	return jumps >= 2
}
