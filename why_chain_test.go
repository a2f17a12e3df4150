package weft

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/rdf"
)

// A search through all the ways to split the statement in two would take minutes.
func TestWhyOfATransitiveChain(t *testing.T) {
	skipIfShort(t)
	const n = 100
	for name, c := range map[string]struct{ schema, step string }{
		"inverse":                  {":q owl:inverseOf :p .", ":n+ :q :n# ."},
		"subproperty of inverse":   {":q owl:inverseOf :p . :r rdfs:subPropertyOf :q .", ":n+ :r :n# ."},
		"equivalent":               {":q owl:equivalentProperty :p .", ":n# :q :n+ ."},
		"symmetric":                {":p a owl:SymmetricProperty .", ":m# :p :n#, :n+ ."},
		"property chain":           {":p owl:propertyChainAxiom (:a :b) .", ":n# :a :m# . :m# :b :n+ ."},
		"inverse of a chain":       {":q owl:inverseOf :p ; owl:propertyChainAxiom (:a :b) .", ":n+ :a :m# . :m# :b :n# ."},
		"equality by a shared key": {":k a owl:InverseFunctionalProperty . owl:sameAs rdfs:subPropertyOf :p .", ":n# :k :v# . :n+ :k :v# ."},
	} {
		t.Run(name, func(t *testing.T) {
			db := openMemory(t, &Options{Memory: 64 << 20}, rulePrefixes+":p a owl:TransitiveProperty ."+c.schema+repeated(n, c.step))
			setRules(t, db, OWLRL())
			proof, err := db.Why(t.Context(), rdf.Quad{S: rdf.IRI("x:n0"), P: rdf.IRI("x:p"), O: rdf.IRI(fmt.Sprint("x:n", n))})
			if err != nil {
				t.Fatal(err)
			}
			if leaves := strings.Count(proof.String(), "[asserted]"); leaves < n || leaves > 12*n {
				t.Errorf("the proof has %d leaves", leaves)
			}
		})
	}
}

// The shortest way from :a to :d would be through the literal, from which no statement leads on.
func TestWhyTakesNoStepFromALiteral(t *testing.T) {
	db := openMemory(t, nil, rulePrefixes+":p a owl:TransitiveProperty ; owl:inverseOf :q . :a :p 1, :b . :d :q 1 . :b :p :c . :c :p :d .")
	setRules(t, db, OWLRL())
	proof, err := db.Why(t.Context(), rdf.Quad{S: rdf.IRI("x:a"), P: rdf.IRI("x:p"), O: rdf.IRI("x:d")})
	if err != nil || strings.Contains(proof.String(), "integer") {
		t.Errorf("got %v, %v", proof, err)
	}
}
