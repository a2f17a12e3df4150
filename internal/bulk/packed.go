package bulk

// packed is a row of bit fields. Each width gets its own compiled sort.
type packed interface {
	[1]uint64 | [2]uint64 | [4]uint64
}

// field is where a value lies in a packed row.
type field struct {
	word  int
	shift uint
	mask  uint64
}

// fieldPlacer counts the bits that are taken in each word of a row.
type fieldPlacer [4]int

// place returns a field of some width in the first word that has room.
func (used *fieldPlacer) place(width int) field {
	word := 0
	for used[word]+width > 64 {
		word++
	}
	used[word] += width
	return field{word, uint(used[word] - width), 1<<width - 1}
}

// words returns the length of the shortest [packed] row that has the fields.
func (used *fieldPlacer) words() int {
	switch {
	case used[2] > 0:
		return 4
	case used[1] > 0:
		return 2
	}
	return 1
}

func get[R packed](row *R, f field) uint64 {
	return (*row)[f.word&(len(*row)-1)] >> (f.shift & 63) & f.mask
}

func put[R packed](row *R, f field, value uint64) {
	(*row)[f.word&(len(*row)-1)] |= value << (f.shift & 63)
}

func less[R packed](a, b *R, by []field) bool {
	for _, f := range by {
		if x, y := get(a, f), get(b, f); x != y {
			return x < y
		}
	}
	return false
}
