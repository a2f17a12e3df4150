package expr

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// chain returns a site's calls from the innermost out, if each takes only the one before, or a variable, and constants.
func (s *site) chain() []*site {
	switch {
	case s.op == opVariable:
		return []*site{}
	case s.first == nil:
		return nil
	}
	if inner := s.first.chain(); inner != nil {
		return append(inner, s)
	}
	return nil
}

// eachText is [eachRow] for a chain, on IDs that follow one another in the section that the variable has been
// reading. Only the text then changes from row to row. It reports whether that was so.
func eachText[T any](s *site, ids []batch.ID, out []T, convert func(*value) T) bool {
	v, w := &s.e.variables[s.slot], s.work
	if !v.section.Contains(ids[0]) || !v.section.Contains(ids[len(ids)-1]) || len(ids) < minKernelRows || isScattered(ids, frame{n: len(ids)}) {
		return false
	}
	if w.chain == nil {
		w.chain, w.keys = s.chain(), s.env.Terms.Dict().Cursor()
	}
	if lowest, highest := simd.Bounds(ids); w.chain == nil || !v.section.Contains(lowest) || !v.section.Contains(highest) {
		return false
	}
	v.reads++ // The results that the links keep for the last term read are about to be overwritten.
	text, start, previous := w.text.setText(v.tag, v.qualifier, nil), v.textStart, batch.Unbound
	var result T
	for i, id := range ids {
		if id != previous {
			text.text, previous = w.keys.Key(id)[start:], id
			current := text
			for _, link := range w.chain {
				link.values[0] = current
				if current = link.function(&link.call, link.values); current == nil {
					break
				}
			}
			result = convert(current)
		}
		out[i] = result
	}
	return true
}
