package weft

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/rdf"
)

func TestUnionModel(t *testing.T) {
	const data = `INSERT DATA { <x:a> <x:p> 0 GRAPH <x:g> { <x:a> <x:p> 0, 1 } GRAPH <x:h> { <x:a> <x:p> 1, 2 } }`
	// Each statement is written as its object and its graph.
	for update, want := range map[string]string{
		"INSERT DATA { <x:a> <x:p> 3 }":                                        "0 0g 1g 1h 2h 3u",
		"DELETE DATA { <x:a> <x:p> 0, 1, 7 }":                                  "2h",
		"DELETE DATA { GRAPH <x:g> { <x:a> <x:p> 1 } }":                        "0 0g 1h 2h",
		"DELETE { ?s ?p ?o } INSERT { ?s ?p 1 } { ?s ?p ?o FILTER(?o > 0) }":   "0 0g 1u",
		"WITH <x:h> DELETE { ?s ?p ?o } INSERT { ?s ?p 3 } { ?s ?p ?o }":       "0 0g 1g 3h",
		"INSERT DATA { <x:a> <x:p> 3 }; CLEAR DEFAULT; DROP GRAPH <x:none>":    "0g 1g 1h 2h",
		"INSERT DATA { <x:a> <x:p> 3 }; MOVE DEFAULT TO <x:h>":                 "0g 0h 1g 3h",
		"COPY <x:h> TO DEFAULT; COPY <x:none> TO <x:g>; MOVE DEFAULT TO <x:u>": "1h 1u 2h 2u",
		"DROP NAMED": "0",
	} {
		update = strings.Replace(update, "} { ?s", "} WHERE { ?s", 1)
		db, operations := openMemory(t, nil, ""), 0
		if _, err := db.Update(t.Context(), data); err != nil {
			t.Fatal(err)
		}
		if _, err := db.Update(t.Context(), update, UnionModel(rdf.IRI("x:u")), OnOperation(func() { operations++ })); err != nil {
			t.Fatal(update, err)
		}
		rows, err := db.Query(t.Context(), "SELECT ?o ?g { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }", DefaultGraph(rdf.Term{}))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for row, err := range rows.All() {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, row[0].Value()+strings.TrimPrefix(row[1].Value(), "x:"))
		}
		if slices.Sort(got); strings.Join(got, " ") != want || operations != strings.Count(update, ";")+1 {
			t.Errorf("%s: got %v after %d operations, want %s", update, got, operations, want)
		}
	}
}

func TestDeleteEverywhereCrossesBlocks(t *testing.T) {
	const graphs = 1000
	var data strings.Builder
	for g := range graphs {
		fmt.Fprintf(&data, "GRAPH <x:g%d> { <x:a> <x:p> <x:b>, <x:c>, <x:d> } ", g)
	}
	db := openMemory(t, nil, "")
	if _, err := db.Update(t.Context(), "INSERT DATA { "+data.String()+"}"); err != nil {
		t.Fatal(err)
	}
	changes, err := db.Transact(t.Context(), func(tx *Tx) error {
		return tx.DeleteEverywhere(rdf.Triple{S: rdf.IRI("x:a"), P: rdf.IRI("x:p"), O: rdf.IRI("x:c")})
	})
	if err != nil || changes.Deleted != graphs {
		t.Errorf("got %+v, %v", changes, err)
	}
}
