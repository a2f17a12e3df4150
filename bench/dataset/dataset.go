// Package dataset produces the benchmark's data: three seeded generators that stream at any scale, and
// converters of the Unicode Character Database and of dictionaries. The same name, size and seed give the same statements, none
// of them twice. No data set has blank nodes, so its files can be cut at any line.
package dataset

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/weft/weft/internal/termkey"
)

// Options say how much to generate, and how.
type Options struct {
	// Triples is the size to aim for. Entities are never cut short, so the result is within a few percent.
	// Real data ends when it runs out.
	Triples int64
	Seed    uint64
	// Graphs puts statements into named graphs, in the data sets that have them.
	Graphs bool
	// ShareDir holds the sources of the real data sets, laid out as Debian installs them.
	ShareDir string
}

// DebianShareDir is where Debian's packages put their data.
const DebianShareDir = "/usr/share"

// Dataset is one kind of data.
type Dataset struct {
	namespaces map[string]string
	generate   func(*emitter, Options) error
}

var datasets = map[string]Dataset{
	"university": {map[string]string{"ub": string(ub)}, generateUniversities},
	"shop":       {map[string]string{"shop": string(shop), "item": string(shopItem), "rev": string(rev)}, generateShop},
	"social":     {map[string]string{"sn": string(sn), "id": string(socialItem), "geo": string(geo)}, generateSocial},
	"unihan":     {map[string]string{"ucd": string(ucd), "char": string(ucdChar)}, convertUnihan},
	"lexicon":    {map[string]string{"lex": string(lex)}, convertLexicon},
}

// Names lists the data sets.
func Names() []string { return slices.Sorted(maps.Keys(datasets)) }

// ByName finds a data set.
func ByName(name string) (Dataset, error) {
	d, ok := datasets[name]
	if !ok {
		return d, fmt.Errorf("no data set %q: choose from %s", name, strings.Join(Names(), ", "))
	}
	return d, nil
}

// Prefixes returns the namespaces that the data uses, by their usual names.
func (d Dataset) Prefixes() map[string]string {
	prefixes := map[string]string{
		"rdf": termkey.RDF, "xsd": termkey.XSD, "rdfs": string(rdfs), "foaf": string(foaf), "dc": string(dc),
	}
	maps.Copy(prefixes, d.namespaces)
	return prefixes
}

// Generate sends the statements to a sink and returns their number.
func (d Dataset) Generate(sink termkey.QuadSink, opts Options) (int64, error) {
	e := &emitter{sink: sink, random: random{rand.New(rand.NewPCG(opts.Seed, 0))}}
	if err := d.generate(e, opts); err != nil {
		return e.count, err
	}
	return e.count, e.err
}

// emitter is what a generator works with: a source of randomness, and a sink whose first error sticks.
type emitter struct {
	random
	sink    termkey.QuadSink
	subject term
	graph   term
	count   int64
	err     error
}

// describe makes a resource the subject of the statements that follow, the first of which gives its class.
func (e *emitter) describe(subject, class term) {
	e.subject = subject
	e.add(rdfType, class)
}

func (e *emitter) add(predicate, object term) {
	if e.err == nil {
		e.err = e.sink.Quad(e.subject, predicate, object, e.graph)
		e.count++
	}
}

// ok is false once the sink has failed. Long loops check it.
func (e *emitter) ok() bool { return e.err == nil }
