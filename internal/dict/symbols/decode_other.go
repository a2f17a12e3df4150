//go:build !amd64

package symbols

func decode(t *Table, out, codes []byte, escaped bool) (n int, pending bool) {
	return decodePortable(t, out, codes, escaped)
}
