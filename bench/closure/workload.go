// Package closure times rules beside DuckDB and gringo. Each workload is data and one program in three languages.
// The peers get the data as a table of integers for each class and property, and keep their results in memory.
package closure

import (
	"embed"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft"
	"github.com/weft/weft/bench/dataset"
	"github.com/weft/weft/bench/workload"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

//go:embed programs
var programs embed.FS

func programText(name string) string {
	text, _ := programs.ReadFile("programs/" + name)
	return string(text)
}

const namespace = "http://example.org/bench/university#"

// Workload is data, and rules to close it under.
type Workload struct {
	Name string
	// Size is the usual number of statements.
	Size     int
	program  string
	generate func(to termkey.QuadSink, size int) error
}

// Workloads lists them all.
var Workloads = []Workload{
	{"tree", 1_000_000, "ancestors", generateTree},
	{"cycles", 12_000, "ancestors", generateCycles},
	{"generation", 10_000, "generation", generateTree},
	{"lubm", 10_000_000, "lubm", func(to termkey.QuadSink, size int) error {
		data, err := dataset.ByName("university")
		if err == nil {
			_, err = data.Generate(to, dataset.Options{Triples: int64(size), Seed: 1})
		}
		return err
	}},
}

func (w Workload) rules() weft.RuleFile {
	if text := programText(w.program + ".rules"); text != "" {
		return weft.RuleFile{Name: w.program, Text: text}
	}
	return weft.OWLRL()
}

var resultTable = regexp.MustCompile(`CREATE TABLE all_(\w+)`)

// inferred returns the relations whose sizes the engines must agree on.
func (w Workload) inferred() (relations []string) {
	for _, match := range resultTable.FindAllStringSubmatch(programText(w.program+".sql"), -1) {
		relations = append(relations, match[1])
	}
	return relations
}

// queries returns those that the workload has, which are LUBM's 14 or none.
func (w Workload) queries() (queries []string) {
	if w.program == "lubm" {
		all, _ := workload.ByName("university-inferred") // embedded
		for _, q := range all {
			queries = append(queries, q.Text)
		}
	}
	return queries
}

// pattern returns the triple pattern for a relation of the peers.
func pattern(relation string) string {
	switch class, isClass := strings.CutPrefix(relation, "is"); {
	case class == "Thing":
		return "?s a <http://www.w3.org/2002/07/owl#Thing>"
	case isClass:
		return "?s a <" + namespace + class + ">"
	}
	return "?s <" + namespace + relation + "> ?o"
}

func addEdge(to termkey.QuadSink, from, target int) error {
	key := func(name string) []byte { return []byte(termkey.Of(rdf.IRI(namespace + name))) }
	return to.Quad(key(fmt.Sprint("n", from)), key("edge"), key(fmt.Sprint("n", target)), nil)
}

// generateTree links each node to one of those before it. The names say nothing of the shape.
func generateTree(to termkey.QuadSink, size int) error {
	r := rand.New(rand.NewPCG(1, 0))
	names := r.Perm(size + 1)
	for child := 1; child <= size; child++ {
		if err := addEdge(to, names[child], names[r.IntN(child)]); err != nil {
			return err
		}
	}
	return nil
}

// generateCycles links each node to three others, so that nearly all reach nearly all.
func generateCycles(to termkey.QuadSink, size int) error {
	const degree = 3
	r := rand.New(rand.NewPCG(1, 0))
	for node := range size / degree {
		for targets := []int{}; len(targets) < degree; {
			if target := r.IntN(size / degree); !slices.Contains(targets, target) {
				targets = append(targets, target)
				if err := addEdge(to, node, target); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
