package closure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// The files of a prepared workload. The last to be written is the sample.
const (
	databaseDir = "asserted.db"
	tablesDir   = "tables"
	factsFile   = "facts.lp"
	sampleFile  = "sample.nt"
)

// sampleSize is how many statements are deleted and put back, one at a time.
const sampleSize = 40

// constants are the terms that LUBM's queries name.
var constants = map[string]string{
	"university": "http://www.University0.example", "department": "http://www.Department0.University0.example",
	"course":  "http://www.Department0.University0.example/GraduateCourse0",
	"author":  "http://www.Department0.University0.example/AssistantProfessor0",
	"teacher": "http://www.Department0.University0.example/AssociateProfessor0",
}

// encoder passes statements on, and turns them into the peers' tables.
type encoder struct {
	next    termkey.QuadSink
	numbers map[rdf.Term]int
	tables  map[string][]byte

	rand   *rand.Rand
	count  int
	sample []string
}

func (e *encoder) number(t rdf.Term) int {
	if _, known := e.numbers[t]; !known {
		e.numbers[t] = len(e.numbers)
	}
	return e.numbers[t]
}

// Quad implements [termkey.QuadSink].
func (e *encoder) Quad(s, p, o, g []byte) error {
	t := rdf.Triple{S: termkey.To[rdf.Term](string(s)), P: termkey.To[rdf.Term](string(p)), O: termkey.To[rdf.Term](string(o))}
	property, isProperty := strings.CutPrefix(t.P.Value(), namespace)
	switch class, isClass := strings.CutPrefix(t.O.Value(), namespace); {
	case isProperty:
		e.tables[property] = fmt.Appendf(e.tables[property], "%d,%d\n", e.number(t.S), e.number(t.O))
	case isClass && t.P.Value() == rdf.NamespaceRDF+"type":
		e.tables["is"+class] = fmt.Appendf(e.tables["is"+class], "%d\n", e.number(t.S))
	default: // The peers have the schema in their programs.
		return e.next.Quad(s, p, o, g)
	}
	if e.count++; len(e.sample) < sampleSize {
		e.sample = append(e.sample, t.String())
	} else if at := e.rand.IntN(e.count); at < sampleSize {
		e.sample[at] = t.String()
	}
	return e.next.Quad(s, p, o, g)
}

// Prepare writes the data for all three engines to a folder, unless it is there.
func (w Workload) Prepare(ctx context.Context, dir string) error {
	if _, err := os.Stat(filepath.Join(dir, sampleFile)); err == nil {
		return nil
	}
	_, err := w.prepare(ctx, dir)
	return err
}

// prepare returns the numbers that the terms have for the peers.
func (w Workload) prepare(ctx context.Context, dir string) (map[rdf.Term]int, error) {
	db, err := weft.Open(filepath.Join(dir, databaseDir), nil)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	in, out := io.Pipe()
	defer in.Close()
	triples := syntax.NewWriter(out, syntax.NTriples, nil)
	e := &encoder{next: triples, numbers: map[rdf.Term]int{}, tables: map[string][]byte{}, rand: rand.New(rand.NewPCG(1, 0))}
	go func() { out.CloseWithError(errors.Join(w.generate(e, w.Size), triples.Close())) }()
	ontology := weft.Reader(strings.NewReader(programText(w.program+".ttl")), weft.Turtle)
	if _, err := db.Load(ctx, &weft.LoadOptions{Memory: memoryLimit}, weft.Reader(in, weft.NTriples), ontology); err != nil {
		return nil, err
	}
	var facts []byte
	for name, iri := range constants {
		facts = fmt.Appendf(facts, "#const %s = %d.\n", name, e.number(rdf.IRI(iri)))
	}
	err = os.MkdirAll(filepath.Join(dir, tablesDir), 0o777)
	for name, rows := range e.tables {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, tablesDir, name), rows, 0o666))
		for row := range bytes.Lines(rows) {
			facts = fmt.Appendf(facts, "%s(%s).\n", name, bytes.TrimSpace(row))
		}
	}
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, factsFile), facts, 0o666)); err != nil {
		return nil, err
	}
	return e.numbers, os.WriteFile(filepath.Join(dir, sampleFile), []byte(strings.Join(e.sample, "\n")), 0o666)
}
