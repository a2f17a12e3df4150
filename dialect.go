package weft

import (
	"maps"

	"github.com/weft/weft/internal/blazegraph"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/syntax/text"
)

// speak makes the parser follow a dialect, as later options leave it.
func (s *querySettings) speak(d blazegraph.Dialect) {
	s.dialect, s.dialect.Functions = d, s.plan.Functions
	s.dialect.Configure(&s.parse)
}

// Blazegraph is [Options.Blazegraph] for one query or update.
func Blazegraph() QueryOption {
	return func(s *querySettings) error {
		s.dialect.Native = true
		s.speak(s.dialect)
		return nil
	}
}

// Prefixes maps prefixes, without their colons, to namespaces that the text need not declare. Its own
// declarations win.
func Prefixes(prefixes map[string]string) QueryOption {
	prefixes = maps.Clone(prefixes)
	err := text.CheckPrefixes(prefixes)
	return func(s *querySettings) error {
		if len(s.dialect.Prefixes) == 0 {
			s.dialect.Prefixes = prefixes
		} else {
			s.dialect.Prefixes = maps.Clone(s.dialect.Prefixes)
			maps.Copy(s.dialect.Prefixes, prefixes)
		}
		return err
	}
}

// ParsePrefixes reads PREFIX lines, for [Prefixes]. An error is a *[SyntaxError] that mentions the name.
func ParsePrefixes(lines, name string) (map[string]string, error) {
	return sparql.ParsePrefixes(lines, sparql.Options{Name: name})
}

// Prefixes returns those that a query with some options need not declare.
func (db *DB) Prefixes(opts ...QueryOption) map[string]string {
	s := new(querySettings)
	s.speak(db.dialect)
	for _, apply := range opts {
		_ = apply(s) // A query would report it.
	}
	return s.dialect.AllPrefixes()
}

// TriplesOnly makes it a *[SyntaxError] to read or write a named graph, as in Blazegraph's triples mode.
func TriplesOnly() QueryOption {
	return func(s *querySettings) error {
		s.parse.TriplesOnly = true
		return nil
	}
}

// NoTextSearch makes bds:search a *[SyntaxError], so that no query causes a text index to be built.
func NoTextSearch() QueryOption {
	return func(s *querySettings) error {
		s.dialect.NoTextSearch = true
		return nil
	}
}
