package symbols

// decode is decodePortable in a third of the instructions, and with no branch for each escape.
//
//go:noescape
func decode(t *Table, out, codes []byte, escaped bool) (n int, pending bool)
