package xregexp

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func matcher(t *testing.T, pattern, flags string) *Matcher {
	t.Helper()
	re, err := Compile(pattern, flags)
	if err != nil {
		t.Fatalf("%q: %v", pattern, err)
	}
	return re.NewMatcher()
}

func TestMatch(t *testing.T) {
	for _, c := range []struct{ pattern, flags, match, mismatch string }{
		{"bra", "", "abracadabra", "brr"},
		{"^a.*a$", "", "abracadabra", "abra\n"},
		{"^ab", "", "abc", "cab"},
		{"ab$", "", "cab", "ab\n"},
		{"^ab$", "", "ab", "abab"},
		{"^b$", "m", "a\nb\nc", "ab\n"},
		{"^$", "m", "a\n\n", "a\nb\n"},
		{`\n^`, "m", "a\nb", "a\n"},
		{`(a)\1\n$`, "m", "aa\n\n", "aa\n"},
		{"a.c", "", "a食c", "a\rc"},
		{"a.c", "s", "a\nc", "ac"},
		{"kÉ", "i", "\u212aé", "ke"},
		{"steak[ -]?house", "i", "a \u017fTea\u212a-HOU\u017fE", "steam house"},
		{"[^a-c]", "i", "d", "B"},
		{`\p{Lu}`, "i", "A", "a"},
		{" a \n b{ 2 } [ ]", "x", "abb ", "a bb "},
		{`hello\ sworld`, "x", "hello world", "hellosworld"},
		{"a.[ c", "qix", "A.[ C", "ab[ c"},
		{`^\d+$`, "", "1٣", "1a"},
		{`^\w+$`, "", "é+1", "a_b"},
		{`\s`, "", "\t", "\f"},
		{`^\i\c*$`, "", ":a-1.", "1a"},
		{`^\P{IsBasicLatin}\p{IsGreek}$`, "", "éα", "eα"},
		{"^[a-z-[aeiou-[e]]]+$", "", "bed", "bad"},
		{`[^\S ]`, "", "\n", "a "},
		{`^[-a][a-]\$\^$`, "", "--$^", "b-$^"},
		{"x|[a-[a]]", "", "x", "a"},
		{"^(?:ab){2,}?c$", "", "ababc", "abc"},
		{`^('|").*\1$`, "", `"a"`, `"a'`},
		{`([md])[aeiou]\1`, "i", "Mum", "Mud"},
		{`^(a)?b\1$`, "", "b", "ab"},
		{`(a)\10`, "", "aa0", "aa"},
	} {
		m := matcher(t, c.pattern, c.flags)
		for text, want := range map[string]bool{c.match: true, c.mismatch: false} {
			if got, err := m.Match([]byte(text)); got != want || err != nil {
				t.Errorf("%q with flags %q on %q: %v, %v", c.pattern, c.flags, text, got, err)
			}
		}
	}
}

func TestInvalidPatterns(t *testing.T) {
	for want, patterns := range map[error][]string{
		ErrSyntax: strings.Fields(`( ) [ [] [^] [b-a] [a-\d] * a** a{ a{,1} a{2,1} \ \0 \1 [\1] \p{Nope} \p{IsNope} \y \x1 \x{110000} (?z)a (?<a (?i)* \k<a> [a&&[b]`),
		ErrLimit:  {"a{1001}", "(a{100}){100}", strings.Repeat("(", 100_000), strings.Repeat(`[\w-[\w]]`, 10_000), strings.Repeat("a", MaxPatternBytes+1)},
	} {
		for _, pattern := range patterns {
			if _, err := Compile(pattern, ""); !errors.Is(err, want) {
				t.Errorf("%.20q: %v, want %v", pattern, err, want)
			}
		}
	}
	if _, err := Compile("a", "g"); !errors.Is(err, ErrSyntax) {
		t.Errorf("an unknown flag: %v", err)
	}
}

func TestReplace(t *testing.T) {
	const invalid = "invalid"
	for _, c := range []struct{ text, pattern, flags, replacement, want string }{
		{"abracadabra", "bra", "", "*", "a*cada*"},
		{"abracadabra", "a.*?a", "", "*", "*c*bra"},
		{"abracadabra", "a(.)", "", "a$1$1", "abbraccaddabbra"},
		{"abcd", "(ab)|(a)", "", "[1=$1][2=$2]", "[1=ab][2=]cd"},
		{"aaa", "^a", "", "$0$5$10", "a0aa"},
		{"aba", "a$", "", "c", "abc"},
		{"aba", "^a$", "", "c", "aba"},
		{"a \nb \n", `\s+$`, "m", "", "a\nb\n"},
		{"a\nb\n", `\n^`, "m", ",", "a,b\n"},
		{"a\nb\n", `^.\n`, "m", "x", "xx"},
		{"a.b", ".", "q", `$\`, `a$\b`},
		{"ab", "b", "", `\$\\$0`, `a$\b`},
		{"ééxaay", `(.)\1`, "", "<$1>", "<é>x<a>y"},
		{"bééa-Ea", "[aé]", "", "<$0$1>", "b<é><é><a>-E<a>"},
		{"bééa-Ea", "[aée]+", "i", "<$0>", "b<ééa>-<Ea>"},
		{"bééa-Ea", "[aé]+?", "", ".", "b...-E."},
		{" a\t\nb ", `\s+`, "", "_", "_a_b_"},
		{"abracadabra", ".*?", "", "$1", invalid},
		{"a", "", "", "b", invalid},
		{"a", "b", "", "$x", invalid},
		{"a", "b", "", `\n`, invalid},
	} {
		got, err := matcher(t, c.pattern, c.flags).Replace(nil, []byte(c.text), []byte(c.replacement), 100)
		if errors.Is(err, ErrSyntax) {
			got = []byte(invalid)
		}
		if string(got) != c.want {
			t.Errorf("%+v: %q, %v", c, got, err)
		}
	}
}

func TestReplaceAfterManyMatches(t *testing.T) {
	m := matcher(t, `(\d+)$`, "m")
	for _, last := range [][2]string{{"none", "none"}, {"", ""}, {"a1\n", "a<1>\n"}} {
		for _, c := range append(slices.Repeat([][2]string{{"a12", "a<12>"}}, 2*trustedStreak), last) {
			if got, err := m.Replace(nil, []byte(c[0]), []byte("<$1>"), 100); string(got) != c[1] || err != nil {
				t.Errorf("%q gave %q, %v", c[0], got, err)
			}
		}
	}
}

func TestReplaceStopsAtItsLimit(t *testing.T) {
	text := []byte(strings.Repeat("a", 1000))
	for _, pattern := range []string{"a", "[ab]"} {
		if got, _ := matcher(t, pattern, "").Replace(nil, text, text, 5000); len(got) <= 5000 || len(got) > 8000 {
			t.Errorf("%q gave %d bytes", pattern, len(got))
		}
	}
}

func TestBacktrackingIsCutOff(t *testing.T) {
	m := matcher(t, `^(a|aa|(a+))+\1b\2$`, "")
	if _, err := m.Match([]byte(strings.Repeat("a", 200) + "bc")); !errors.Is(err, ErrLimit) {
		t.Errorf("ended with %v", err)
	}
}

// agree checks the shortcuts, the automaton and the finder against Go's own matcher, or the backtracker where that is in doubt.
func agree(t *testing.T, m *Matcher, text string) {
	t.Helper()
	want := m.linear().MatchString(text)
	if m.doubtful([]byte(text), []int{0, len(text)}) {
		want, _ = m.backtrack([]byte(text))
	}
	if got, _ := m.Match([]byte(text)); got != want {
		t.Fatalf("%s on %q: %v", m.linear(), text, got)
	}
	if empty, _ := m.Match(nil); !empty {
		got, want := m.findLinear([]byte(text)), slices.Concat(m.linear().FindAllStringSubmatchIndex(text, -1)...)
		if !slices.Equal(got, want) {
			t.Fatalf("%s on %q has matches at %v, want %v", m.linear(), text, got, want)
		}
	}
}

func randomText(r *rand.Rand, n int, parts ...string) (text string) {
	for range n {
		text += parts[r.IntN(len(parts))]
	}
	return text
}

func TestAutomatonAgreesWithGo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		pattern := randomText(r, r.IntN(7), strings.Fields(`a a b é k . ^ $ * + ? | ( ) (a|b) [^a] [é-食] \n {2} {0,2} .* (.+?) (a*) (é|)`)...)
		if re, err := Compile(pattern, randomText(r, r.IntN(3), "i", "m", "s")); err == nil && !re.java {
			m := re.NewMatcher()
			for range 10 {
				agree(t, m, randomText(r, r.IntN(6), "a", "a", "b", "A", "é", "É", "\n", "\u212a", "👪"))
			}
		}
	}
}

func TestAutomatonOutOfRoom(t *testing.T) {
	r, m := rand.New(rand.NewPCG(1, 1)), matcher(t, "a[ab]{20}\n?$|\n^", "m")
	for range 100 {
		agree(t, m, randomText(r, 200, "a", "b")+randomText(r, 1, "", "\n"))
	}
	if m.automaton.size <= maxAutomatonSize {
		t.Error("the automaton did not fill up")
	}
}

func TestFinderGivesUp(t *testing.T) {
	for pattern, text := range map[string]string{
		"(a|aa)+b|c":                         strings.Repeat("a", 100) + "c",
		"(ab)+":                              strings.Repeat("ab", maxDepth),
		"(?:a?b?)*c":                         "abc",
		strings.Repeat("a", maxInstructions): strings.Repeat("a", maxInstructions),
	} {
		m := matcher(t, pattern, "")
		agree(t, m, text)
		if _, ok := m.finder.findAll([]byte(text), m.holdsLiteral); ok {
			t.Errorf("%.20s kept to the finder's bounds", pattern)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`^(a|[b-z-[k]])+\d{1,2}$`, "im", "ab1\n")
	f.Add(`(\p{L}) \1`, "x", "éé")
	f.Add(`(?i)\b(?<n>[\w&&[^a]]++)(?!\Q.\E)$`, "j", "a bc\n")
	f.Fuzz(func(t *testing.T, pattern, flags, text string) {
		re, err := Compile(pattern, flags)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		m := re.NewMatcher()
		if re.java {
			agreeWithBacktracker(t, m, text)
		} else if !re.backReferences {
			agree(t, m, text)
		}
		if got, err := m.Replace(nil, []byte(text), []byte("$0"), 1<<20); err == nil && !re.quoted && string(got) != text {
			t.Fatalf("replacing each match by itself gave %q", got)
		}
	})
}
