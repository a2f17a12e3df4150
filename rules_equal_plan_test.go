package weft

import (
	"strings"
	"testing"
)

func TestPlanShowsEqualTerms(t *testing.T) {
	db := openMemory(t, nil, rulePrefixes+":a owl:sameAs :b ; :p :c .")
	setRules(t, db, OWLRL())
	text, err := db.Explain(t.Context(), "SELECT ?x { ?x <x:p> <x:c> }")
	if err != nil || !strings.Contains(text, "} in OPS of the equal terms") || strings.Contains(text, "error") {
		t.Errorf("got %v and the plan\n%s", err, text)
	}
}
