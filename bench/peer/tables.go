package peer

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/termkey"
)

// numberedTerms is the keys of the IRIs in some tables, sorted. Their numbers count up to -1, which leaves
// the other numbers to stand for themselves.
type numberedTerms []string

const termsFile = "terms.gob"

func (t numberedTerms) number(key string) int {
	at, found := slices.BinarySearch(t, key)
	if !found {
		at = -1
	}
	return at - len(t)
}

// key returns the term that a cell of an answer stands for.
func (t numberedTerms) key(cell string) []byte {
	if number, _ := strconv.Atoi(cell); number < 0 {
		return []byte(t[len(t)+number])
	}
	return termkey.Append(nil, termkey.Integer, cell)
}

func readTerms(dir string) (terms numberedTerms, err error) {
	file, err := os.Open(filepath.Join(dir, termsFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return terms, gob.NewDecoder(file).Decode(&terms)
}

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

// Load implements Peer. It writes a table of numbers for each predicate, and leaves out the statements with
// text, which no twin reads. Its time is not DuckDB's.
func (d DuckDB) Load(ctx context.Context, file string) (stats LoadStats, err error) {
	start := time.Now()
	t, err := readTables(ctx, file)
	if err := errors.Join(err, os.MkdirAll(d.Dir, 0o777)); err != nil {
		return stats, err
	}
	terms, numbers := slices.Sorted(maps.Keys(t.serials)), make([]int32, len(t.serials))
	for at, key := range terms {
		numbers[^t.serials[key]] = int32(at - len(terms))
	}
	for name, rows := range t.rows {
		var text []byte
		for _, row := range rows {
			for i, serial := range row {
				if serial < 0 {
					row[i] = numbers[^serial]
				}
			}
			text = fmt.Appendf(text, "%d,%d\n", row[0], row[1])
		}
		stats.Triples += int64(len(rows))
		err = errors.Join(err, os.WriteFile(filepath.Join(d.Dir, name+".csv"), text, 0o666))
	}
	if err := errors.Join(err, writeTerms(d.Dir, terms)); err != nil {
		return stats, err
	}
	stats.Elapsed = time.Since(start)
	stats.Bytes, err = diskUsage(d.Dir)
	return stats, err
}

func writeTerms(dir string, terms numberedTerms) error {
	file, err := os.Create(filepath.Join(dir, termsFile))
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(terms), file.Close())
}
