package exec

import (
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/sparql"
)

// Var is a variable, and the number of its column in every batch.
type Var = sparql.Var

// NoVar stands where a variable is optional.
const NoVar Var = -1

// Vars is an immutable set of variables.
type Vars []uint64

// VarsOf returns the set of the given variables.
func VarsOf(vars ...Var) Vars { return Vars(nil).With(vars...) }

// VarsIn returns the variables of an expression, but for those under EXISTS.
func VarsIn(e sparql.Expr) (vars Vars) {
	sparql.WalkExpr(e, func(e sparql.Expr) bool {
		if v, ok := e.(Var); ok {
			vars = vars.With(v)
		}
		return true
	})
	return vars
}

// Has reports whether v is in the set.
func (s Vars) Has(v Var) bool { return v >= 0 && int(v>>6) < len(s) && s[v>>6]>>(v&63)&1 != 0 }

// With returns the set with more variables. NoVar is ignored.
func (s Vars) With(vars ...Var) Vars {
	shared := true
	for _, v := range vars {
		if v == NoVar || s.Has(v) {
			continue
		}
		if words := int(v>>6) + 1; shared || words > len(s) {
			s, shared = append(make(Vars, 0, max(words, len(s))), s...)[:max(words, len(s))], false
		}
		s[v>>6] |= 1 << (v & 63)
	}
	return s
}

// Without returns the set less some variables.
func (s Vars) Without(vars ...Var) Vars { return s.Minus(VarsOf(vars...)) }

// Union returns the variables in either set.
func (s Vars) Union(t Vars) Vars {
	if len(s) < len(t) {
		s, t = t, s
	}
	if s.Covers(t) {
		return s
	}
	s = slices.Clone(s)
	for i, word := range t {
		s[i] |= word
	}
	return s
}

// Intersect returns the variables in both sets.
func (s Vars) Intersect(t Vars) Vars {
	if !s.Meets(t) {
		return nil
	}
	s = slices.Clone(s[:min(len(s), len(t))])
	for i := range s {
		s[i] &= t[i]
	}
	return s
}

// Minus returns the variables that are not in t.
func (s Vars) Minus(t Vars) Vars {
	if !s.Meets(t) {
		return s
	}
	s = slices.Clone(s)
	for i := range min(len(s), len(t)) {
		s[i] &^= t[i]
	}
	return s
}

// Meets reports whether the sets share a variable.
func (s Vars) Meets(t Vars) bool {
	for i := range min(len(s), len(t)) {
		if s[i]&t[i] != 0 {
			return true
		}
	}
	return false
}

// Covers reports whether every variable of t is in s.
func (s Vars) Covers(t Vars) bool {
	for i, word := range t {
		if i < len(s) {
			word &^= s[i]
		}
		if word != 0 {
			return false
		}
	}
	return true
}

// IsEmpty reports whether the set has no variables.
func (s Vars) IsEmpty() bool { return !s.Meets(s) }

// List returns the variables in ascending order.
func (s Vars) List() []Var {
	count := 0
	for _, word := range s {
		count += bits.OnesCount64(word)
	}
	list := make([]Var, 0, count)
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			list = append(list, Var(i<<6+bits.TrailingZeros64(word)))
		}
	}
	return list
}
