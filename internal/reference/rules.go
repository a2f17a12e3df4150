package reference

import "github.com/weft/weft/internal/sparql"

// Closure returns the store with all that some rules infer. It runs the rules of the first stratum until they add
// nothing, then those of the first two, and so on. The heads must have no blank nodes.
func (s Store) Closure(strata [][]*sparql.Rule) (Store, error) {
	var rules []*sparql.Modify
	for _, stratum := range strata {
		for _, r := range stratum {
			query := *r.Query
			query.Columns = sparql.InScope(query.Where)
			query.Where = &sparql.Project{In: query.Where, Vars: query.Columns}
			rules = append(rules, &sparql.Modify{Insert: r.Head, Query: &query})
		}
		for next, idle := 0, 0; idle < len(rules); next++ {
			known := len(s.Quads)
			if _, err := s.modify(rules[next%len(rules)]); err != nil {
				return s, err
			}
			if idle++; len(s.Quads) > known {
				idle = 0
			}
		}
	}
	return s, nil
}
