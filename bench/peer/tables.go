package peer

import (
	"context"
	"os"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/termkey"
)

// tables gathers the statements whose objects are IRIs or natural numbers, by their predicates' local names.
type tables struct {
	serials map[string]int32 // from -1 down
	rows    map[string][][2]int32
}

func readTables(ctx context.Context, file string) (*tables, error) {
	in, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	t := &tables{make(map[string]int32), make(map[string][][2]int32)}
	return t, syntax.Parse(ctx, in, syntax.NTriples, syntax.Options{Name: file}, t)
}

// Quad implements termkey.QuadSink.
func (t *tables) Quad(s, p, o, _ []byte) error {
	subject, subjectFits := t.serial(s)
	if object, fits := t.serial(o); fits && subjectFits {
		name := string(p[strings.LastIndexAny(string(p), "#/:")+1:])
		t.rows[name] = append(t.rows[name], [2]int32{subject, object})
	}
	return nil
}

func (t *tables) serial(key []byte) (int32, bool) {
	if tag, _, text := termkey.Split(key); tag != termkey.IRI {
		n, err := strconv.ParseUint(string(text), 10, 31)
		return int32(n), tag == termkey.Integer && err == nil
	}
	serial, known := t.serials[string(key)]
	if !known {
		serial = int32(^len(t.serials))
		t.serials[string(key)] = serial
	}
	return serial, true
}
