package xregexp

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A finder gives a text up past these bounds, and Go's matcher, which is linear but slow, takes it over.
const (
	stepsPerByte    = 32
	spareSteps      = 1024
	maxDepth        = 512
	maxInstructions = 4096
)

// finder locates matches and their groups by backtracking through a program, taking a run of one class in a single loop.
type finder struct {
	*program
	// opens has, for the instructions met so far, the bytes with which a match may go on from each.
	opens []*[256]bool

	text           []byte
	groups, bounds []int // of the match under way, and of those before
	steps          int   // left
}

func newFinder(p *program, boundsEach int) *finder {
	return &finder{program: p, opens: make([]*[256]bool, min(len(p.Inst), maxInstructions)), groups: make([]int, boundsEach)}
}

// findAll is [Matcher.findAll] for a pattern that cannot be empty. It stops where mayFollow rules the rest of the text
// out, and reports whether it kept to its bounds.
func (f *finder) findAll(text []byte, mayFollow func([]byte) bool) (bounds []int, ok bool) {
	if len(f.Inst) > maxInstructions {
		return nil, false
	}
	f.text, f.bounds, f.steps = text, f.bounds[:0], stepsPerByte*len(text)+spareSteps
	for at := 0; f.findFrom(at); at = f.groups[1] {
		if f.bounds = append(f.bounds, f.groups...); f.anchored || len(f.bounds) > maxBounds || !mayFollow(text[f.groups[1]:]) {
			break
		}
	}
	return f.bounds, f.steps > 0
}

// findFrom sets the groups to the next match, if there is one.
func (f *finder) findFrom(at int) bool {
	for i := range f.groups {
		f.groups[i] = -1
	}
	for opens := f.opening(uint32(f.Start)); at < len(f.text) && f.steps > 0; at++ {
		if opens[f.text[at]] && f.matchFrom(uint32(f.Start), at, 0) {
			f.groups[0] = at
			return true
		}
	}
	return false
}

// matchFrom reports whether an instruction leads to a match. If not, the groups are as they were.
func (f *finder) matchFrom(pc uint32, at, depth int) bool {
	if depth > maxDepth {
		f.steps = 0
	}
	for f.steps--; f.steps > 0; f.steps-- {
		inst := &f.Inst[pc]
		switch inst.Op {
		case syntax.InstMatch:
			f.groups[1] = at
			return true
		case syntax.InstFail:
			return false
		case syntax.InstNop:
		case syntax.InstCapture:
			return f.capture(inst, at, depth)
		case syntax.InstEmptyWidth:
			if !f.holds(syntax.EmptyOp(inst.Arg), at) {
				return false
			}
		case syntax.InstAlt, syntax.InstAltMatch:
			if first := &f.Inst[inst.Out]; first.Op >= syntax.InstRune && first.Out == pc {
				return f.repeat(inst, at, depth)
			}
			if f.mayGoOn(f.opening(inst.Out), at) && f.matchFrom(inst.Out, at, depth+1) {
				return true
			}
			pc = inst.Arg
			continue
		default:
			size := f.take(inst, f.opening(pc), at)
			if at += size; size == 0 {
				return false
			}
		}
		pc = inst.Out
	}
	return false
}

func (f *finder) capture(inst *syntax.Inst, at, depth int) bool {
	before := f.groups[inst.Arg]
	if f.groups[inst.Arg] = at; f.matchFrom(inst.Out, at, depth+1) {
		return true
	}
	f.groups[inst.Arg] = before
	return false
}

// repeat takes all the characters of a greedy loop over one class, and gives them back until the rest matches.
func (f *finder) repeat(loop *syntax.Inst, from, depth int) bool {
	text, class, next := f.text, f.opening(loop.Out), f.opening(loop.Arg)
	at := from
	for size := 1; size > 0; at += size {
		for at < len(text) && text[at] < utf8.RuneSelf && class[text[at]] {
			at++
		}
		size = f.take(&f.Inst[loop.Out], class, at)
	}
	for f.steps -= at - from; at >= from; at-- {
		if f.mayGoOn(next, at) && f.matchFrom(loop.Arg, at, depth+1) {
			return true
		}
	}
	return false
}

func (f *finder) mayGoOn(opens *[256]bool, at int) bool {
	return at == len(f.text) || opens[f.text[at]]
}

// take returns the size of the character at some place, or 0 if the instruction does not match it.
func (f *finder) take(inst *syntax.Inst, opens *[256]bool, at int) int {
	switch {
	case at == len(f.text) || !opens[f.text[at]]:
		return 0
	case f.text[at] < utf8.RuneSelf:
		return 1
	}
	if r, size := utf8.DecodeRune(f.text[at:]); inst.MatchRune(r) {
		return size
	}
	return 0
}

// holds checks anchors, which only ask whether a character is a newline, so a byte will do for one.
func (f *finder) holds(anchors syntax.EmptyOp, at int) bool {
	before, after := rune(end), rune(end)
	if at > 0 {
		before = rune(f.text[at-1])
	}
	if at < len(f.text) {
		after = rune(f.text[at])
	}
	return anchors&^syntax.EmptyOpContext(before, after) == 0
}

func (f *finder) opening(pc uint32) *[256]bool {
	if f.opens[pc] == nil {
		f.learnOpening(pc)
	}
	return f.opens[pc]
}

// learnOpening is exact for ASCII where the instruction is a character. It never has a byte from the middle of a character.
func (f *finder) learnOpening(pc uint32) {
	const mostVisits = 64
	opens, all := new([256]bool), false
	for visits, next := []uint32{pc}, 0; next < len(visits) && !all; next++ {
		switch inst := &f.Inst[visits[next]]; {
		case inst.Op == syntax.InstMatch || len(visits) > mostVisits:
			all = true
		case inst.Op >= syntax.InstRune:
			for c := range utf8.RuneSelf {
				opens[c] = opens[c] || inst.MatchRune(rune(c))
			}
		case inst.Op <= syntax.InstAltMatch && !slices.Contains(visits, inst.Arg):
			visits = append(visits, inst.Out, inst.Arg)
		default:
			visits = append(visits, inst.Out)
		}
	}
	for c := range opens {
		opens[c] = opens[c] || utf8.RuneStart(byte(c)) && (all || c >= utf8.RuneSelf)
	}
	f.opens[pc] = opens
}
