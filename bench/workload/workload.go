// Package workload holds the benchmark's queries, in files whose names start with that of their data set. They have
// deterministic answers, which are meant to be non-empty from a million triples up, and on the whole of a real data set.
//
// A file starts with the prefixes that its queries share. Each query follows a line
//
//	## name family [format]
//
// where the format, if given, is the one to ask the result in. GROUP_CONCAT always separates with
// [Separator], so that answers can be compared whatever the order of the parts.
package workload

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/results"
)

// Separator is what GROUP_CONCAT puts between values.
const Separator = "|"

// Families lists the kinds of query, in the order of reports.
var Families = append(slices.Clone(CoreFamilies),
	"cycle", "other-cycle", "optional", "minus", "exists", "union", "path", "string", "numeric", "date", "language",
	"group-concat", "count-distinct", "distinct", "order", "subquery", "values", "scan", "construct", "graph", "inferred", "export")

// CoreFamilies are those of plain joins and grouping.
var CoreFamilies = []string{"lookup", "star", "chain", "snowflake", "grouping"}

// Query is one query of a workload.
type Query struct {
	Name, Family string
	Text         string         // complete, with the prefixes that it uses
	Format       results.Format // empty if any format for solutions will do
}

//go:embed *.rq *.sql
var files embed.FS

// Names lists the workloads.
func Names() []string {
	entries, _ := files.ReadDir(".") // embedded, so it cannot fail
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".rq"); ok {
			names = append(names, name)
		}
	}
	return names
}

// ByName returns the queries of a workload.
func ByName(name string) ([]Query, error) {
	source, err := files.ReadFile(name + ".rq")
	if err != nil {
		return nil, fmt.Errorf("no workload %q: choose from %s", name, strings.Join(Names(), ", "))
	}
	return Parse(source), nil
}

// Parse returns the queries of a file.
func Parse(source []byte) []Query {
	sections := strings.Split(unixLines(source), "\n## ")
	var queries []Query
	for _, section := range sections[1:] {
		queries = append(queries, parseQuery(sections[0], section))
	}
	return queries
}

func unixLines(source []byte) string { return strings.ReplaceAll(string(source), "\r\n", "\n") }

func parseQuery(prologue, section string) Query {
	heading, body, _ := strings.Cut(section, "\n")
	body, _, _ = strings.Cut(body, "\n\n")
	words := append(strings.Fields(heading), "")
	q := Query{Name: words[0], Family: words[1], Format: results.Format(words[2])}
	if strings.HasPrefix(body, "CONSTRUCT") {
		q.Format = results.NTriples
	}
	for line := range strings.Lines(prologue) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "PREFIX" && strings.Contains(body, words[1]) {
			q.Text += line
		}
	}
	q.Text += strings.TrimSpace(body) + "\n"
	return q
}

// Filter keeps the queries that are in one of the families and have one of the names. An empty list allows
// all, and the family "core" stands for [CoreFamilies].
func Filter(queries []Query, families, names []string) ([]Query, error) {
	for _, family := range families {
		if family != "core" && !slices.Contains(Families, family) {
			return nil, fmt.Errorf("no family %q: choose from core, %s", family, strings.Join(Families, ", "))
		}
	}
	if slices.Contains(families, "core") {
		families = slices.Concat(families, CoreFamilies)
	}
	for _, name := range names {
		if !slices.ContainsFunc(queries, func(q Query) bool { return q.Name == name }) {
			return nil, fmt.Errorf("no query %q in this workload", name)
		}
	}
	allows := func(list []string, s string) bool { return len(list) == 0 || slices.Contains(list, s) }
	return slices.DeleteFunc(slices.Clone(queries), func(q Query) bool {
		return !allows(families, q.Family) || !allows(names, q.Name)
	}), nil
}
