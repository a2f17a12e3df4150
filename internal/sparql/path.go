package sparql

import "slices"

// MayBeEmpty reports whether the path can be taken in no steps.
func (p *Path) MayBeEmpty() bool {
	switch p.Op {
	case PathZeroOrOne, PathZeroOrMore:
		return true
	case PathSequence:
		return !slices.ContainsFunc(p.Parts, func(part *Path) bool { return !part.MayBeEmpty() })
	}
	return slices.ContainsFunc(p.Parts, (*Path).MayBeEmpty)
}
