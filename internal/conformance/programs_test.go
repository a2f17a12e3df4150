package conformance

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/weft/weft"
	"github.com/weft/weft/rdf"
)

const rulePrologue = `PREFIX : <http://example.org/> PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> PREFIX weft: <urn:weft:rules:>
`

// program is random rules, and a source of random statements that they have something to say about.
type program struct {
	files []weft.RuleFile
	// strata has the same rules for the reference, which is told their order.
	strata []string
	// statements returns a few, as the inside of INSERT DATA.
	statements func() string
}

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

var placeholder = regexp.MustCompile(`\$\w`)

// fill replaces each $x in a form by a fresh choice of its kind.
func fill(form string, kinds map[string]func() string) string {
	return placeholder.ReplaceAllStringFunc(form, func(name string) string { return kinds[name]() })
}

// Bodies that bind ?x and ?y. $p and $c are a predicate and a class of the rule's stratum or below, $q and $d of
// one below, and $v is one of the variables.
var (
	monotoneBodies = []string{
		"?x $p ?y", "?y $p ?x", "?x $p ?z . ?z $p ?y", "?x $p ?z . ?z $p ?y", "?x $p ?y . $v a $c", "?x $p ?y . ?y $p ?x",
		"?z $p ?x . ?z $p ?y FILTER(!sameTerm(?x, ?y))", "?a $p ?x . ?a $p ?b . ?b $p ?y", "?x a $c . ?y $p $n", "?x $p ?y . $n $p $n",
		"{ ?x $p ?y } UNION { ?x a $c }", "{ ?x $p ?z } UNION { ?z $p ?x } ?z $p ?y", "?x $p+ ?y", "?x $p/$p* ?y", "?x ($p|^$p)+ ?y",
		"$n $p* ?x . ?x $p ?y", "?x $p? $n . ?y $p ?x", "?x $p ?y FILTER EXISTS { $v $p ?z . ?z a $c }", "?x $p ?y FILTER(isIRI(?y) || EXISTS { ?x a $c })",
		"GRAPH ?g { ?x $p ?y }", "GRAPH $g { ?x $p ?z } ?z $p ?y", "GRAPH ?g { ?x $p ?z . ?z $p+ ?y }", "GRAPH ?x { ?y a $c }",
		"{ SELECT DISTINCT ?x { ?x $p ?z . ?z a $c } } ?x $p ?y", "VALUES ?y { $n $n 1 } ?x a $c", "?x $p ?z BIND(IF(isIRI(?z), ?z, $n) AS ?y)",
	}
	negativeBodies = []string{
		"?x $p ?y FILTER NOT EXISTS { $v $q ?z }", "?x $p ?y FILTER NOT EXISTS { $v a $d }", "?x $p ?y FILTER NOT EXISTS { ?y $q ?z . ?z $q $v }",
		"?x $p ?y MINUS { $v $q ?z }", "?x $p ?y MINUS { ?x $q ?z OPTIONAL { ?z $q ?y } }", "?x $p ?z OPTIONAL { ?z $q ?y }",
		"?x a $c OPTIONAL { ?x $q ?z FILTER NOT EXISTS { ?z a $d } } BIND(COALESCE(?z, $n) AS ?y)", "?x $p ?y FILTER NOT EXISTS { ?x $q+ ?y }",
		"?x $p ?y FILTER NOT EXISTS { $v $q* $n }", "?x $p ?y FILTER NOT EXISTS { $n $q $n }", "?x $p ?y FILTER NOT EXISTS { GRAPH ?g { $v $q ?z } }",
		"GRAPH ?g { ?x $p ?y FILTER NOT EXISTS { $v a $d } }", "GRAPH ?g { ?x $p ?z { OPTIONAL { ?y $q $n } } }",
		"?x $p ?y FILTER NOT EXISTS { ?x $q ?z FILTER NOT EXISTS { ?z $q ?y } }", "?x $q ?z BIND(EXISTS { ?z a $d } AS ?y)",
		"SELECT ?x (COUNT(*) AS ?y) { ?x $q ?z } GROUP BY ?x", "SELECT ?x (SUM(?z) AS ?y) { ?x $q ?z FILTER isNumeric(?z) } GROUP BY ?x",
		"SELECT ?x (MAX(?b) AS ?y) { ?x $q ?a . ?a $q ?b FILTER isIRI(?b) } GROUP BY ?x", "?x a $c { SELECT (COUNT(DISTINCT ?z) AS ?y) { ?z $q ?w } }",
		"?x $p ?y { SELECT ?y { ?z $q ?y } GROUP BY ?y HAVING(COUNT(*) > 1) }", "GRAPH ?x { SELECT ?y { ?z $q ?y } GROUP BY ?y HAVING(COUNT(*) = 1) }",
		"SELECT ?x (COUNT(*) AS ?y) { ?x $q ?z . ?z a $d FILTER NOT EXISTS { ?z $q ?x } } GROUP BY ?x",
		"?x $p ?z { SELECT ?z (COUNT(*) AS ?y) { ?z $q ?a . GRAPH ?g { ?a $q ?b } } GROUP BY ?z ?g }",
		"?x $q ?z BIND(?z + 1 AS ?y)", `?x $q ?z BIND(IRI(CONCAT(STR(?x), "x")) AS ?y)`, "?x $q ?z BIND(TRIPLE(?x, :t, ?z) AS ?y)",
	}
	heads = []string{"?x $h ?y", "?x $h ?y", "?x $h ?y", "?y $h ?x", "?x a $k", "?y a $k . ?x $h $n", "GRAPH $g { ?x $h ?y }", "GRAPH ?y { ?x a $k }"}
	// These find their properties and classes in the schema, and so have instances. They belong to the top stratum.
	schemaBodies = []string{
		"?p rdfs:subPropertyOf ?q { ?x ?p ?y } UNION { ?y ?q ?x }", "{ ?p rdfs:subPropertyOf ?q } UNION { ?q rdfs:subPropertyOf ?p } ?x ?p ?y",
		"?c rdfs:subClassOf ?y . ?x a ?c", "?c rdfs:subClassOf ?d . ?x a ?c BIND(IF(?c = ?d, $n, ?d) AS ?y)", "?p rdfs:subPropertyOf ?q . GRAPH ?y { ?x ?p ?z }",
		"?c rdfs:subClassOf ?d . ?d rdfs:subClassOf* ?y . ?x a ?d, ?c", "?p rdfs:subPropertyOf ?q . ?x ?p ?y FILTER EXISTS { ?y ?q ?z }",
		"VALUES ?q { $p $p } ?p rdfs:subPropertyOf ?q . ?x ?p ?y", "?c rdfs:subClassOf ?d . ?x a ?c { SELECT ?y { ?y a ?d } }",
		"?x $p ?y FILTER(!BOUND(?c) || ?y = $n) { ?c rdfs:subClassOf ?d . ?x a ?c } UNION { ?y a $c }", "{ ?x $p ?y FILTER(!BOUND(?c)) } ?c rdfs:subClassOf ?d . ?x a ?c",
	}
	// These read or make any statement, and so belong to the top stratum or to a program with no other.
	readingAll = []string{"?x ?any ?y", "?x a ?y", "?x $p* ?y", "?x !$p ?y", "?x ?y $n"}
	makingAll  = []string{
		"CONSTRUCT { ?y ?p ?x } WHERE { ?p a $c . ?x ?p ?y }", "CONSTRUCT { ?x a ?d } WHERE { ?c rdfs:subClassOf ?d . ?x a ?c }",
		"CONSTRUCT { ?x ?q ?y } WHERE { ?p rdfs:subPropertyOf ?q . ?x ?p ?y }", "CONSTRUCT { ?x rdfs:subClassOf ?y } WHERE { ?x $p ?y }",
	}
)

const equalityRules = `CONSTRUCT { ?y owl:sameAs ?x } WHERE { ?x owl:sameAs ?y } ;
CONSTRUCT { ?x owl:sameAs ?z } WHERE { ?x owl:sameAs ?y . ?y owl:sameAs ?z } ;
CONSTRUCT { ?t ?p ?o } WHERE { ?s owl:sameAs ?t . ?s ?p ?o } ;
CONSTRUCT { ?s ?t ?o } WHERE { ?p owl:sameAs ?t . ?s ?p ?o } ;
CONSTRUCT { ?s ?p ?t } WHERE { ?o owl:sameAs ?t . ?s ?p ?o } ;
`

var (
	// These make terms equal, and belong to the lowest stratum.
	equatingBodies = []string{
		"?z :p0 ?x, ?y FILTER(!sameTerm(?x, ?y) && !isLiteral(?y))", "?x :q0 ?z . ?y :q0 ?z FILTER(?x != ?y)", "?z :q0 ?x, ?y", "?x a :c0 . ?y a :c0",
		"?x a :c0 ; :p0 ?z . ?y a :c0 ; :p0 ?z", "?x :p0 ?y . ?y :p0 ?x", "GRAPH :g0 { ?x :q0 ?y }", "?x a :c0 VALUES ?y { $n }", "?x :q0 ?y FILTER(STR(?x) < STR(?y))",
	}
	// These tell equal terms apart, or nearly.
	distinguishingBodies = []string{
		"?x $p ?y FILTER(?x != ?y)", "?x $p ?y FILTER(?x != $n && !sameTerm(?x, ?y))", "?x $p ?y, ?z FILTER(?x != ?y && ?y != ?z && ?z != ?x)",
		"?x $p ?y FILTER(?x != $n && ?x != $n)", "?x $p ?y FILTER($v = $n)", "?x $p ?y FILTER(STR(?x) < STR(?y))", "?x $p ?y FILTER($v IN ($n, $n))",
		"?x $p ?y . ?z $p ?y FILTER(?z != ?x && isIRI(?z))",
	}
)

// randomProgram has up to three strata, each with two predicates and a class of its own.
func randomProgram(d dice) program { return programOf(d, false) }

// randomEqualities is randomProgram with terms that become equal, and cease to be.
func randomEqualities(d dice) program { return programOf(d, true) }

func programOf(d dice, equates bool) program {
	top := d.IntN(3)
	name := func(kinds string, lowest, highest int) func() string {
		return func() string { return fmt.Sprintf(":%c%d", kinds[d.IntN(len(kinds))], lowest+d.IntN(highest-lowest+1)) }
	}
	kinds := map[string]func() string{"$n": name("n", 0, 4), "$g": name("g", 0, 1), "$v": func() string { return d.pick("?x", "?y") }}
	if equates { // Among few, all would soon be equal.
		kinds["$n"] = name("n", 0, 6)
	}
	var p program
	for level := range top + 1 {
		kinds["$p"], kinds["$c"], kinds["$h"], kinds["$k"] = name("pq", 0, level), name("c", 0, level), name("pq", level, level), name("c", level, level)
		kinds["$q"], kinds["$d"] = name("pq", 0, level-1), name("c", 0, level-1)
		var rules string
		if equates && level == 0 {
			rules = equalityRules
			for range d.IntN(3) {
				rules += fill("CONSTRUCT { ?x owl:sameAs ?y } WHERE { "+d.pick(equatingBodies...)+" } ;\n", kinds)
			}
		}
		for range 1 + d.IntN(4) {
			bodies := monotoneBodies
			switch roll := d.IntN(12); {
			case roll == 0 && level == top:
				bodies = readingAll
			case roll == 3 && level == top:
				bodies = schemaBodies
			case roll == 1 && top == 0:
				rules += fill(d.pick(makingAll...), kinds) + " ;\n"
			case roll == 2:
				h := kinds["$h"]()
				rules += fill("CONSTRUCT { ?x "+h+" ?z } WHERE { "+d.pick("?x "+h+" ?y . ?y $p ?z", "?x $p ?y . ?y "+h+" ?z")+" } ;\n", kinds)
			case roll > 5 && level > 0:
				bodies = negativeBodies
			case roll > 9 && equates, roll == 4 && equates:
				bodies = distinguishingBodies
			}
			rules += fill("CONSTRUCT { "+d.pick(heads...)+" } WHERE { "+d.pick(bodies...)+" } ;\n", kinds)
		}
		p.strata = append(p.strata, rules)
	}
	// The engine gets the strata in the wrong order.
	for i, rules := range p.strata {
		p.files = append([]weft.RuleFile{{Name: fmt.Sprint("stratum", i), Text: rulePrologue + rules}}, p.files...)
	}
	kinds["$p"], kinds["$c"] = func() string { return name("pq", 0, d.IntN(top+1))() }, name("c", 0, top)
	p.statements = func() string {
		if level := d.IntN(top + 1); equates && d.IntN(5) == 0 {
			return fill(d.pick("$n owl:sameAs $n", "$n owl:sameAs $n", "$n owl:sameAs $n", "$n owl:sameAs $n", "GRAPH $g { $n owl:sameAs $n }",
				d.pick("$n owl:sameAs 2", "$n owl:sameAs :other", "$g owl:sameAs $n", fmt.Sprintf(":p%d owl:sameAs :q%[1]d", level),
					":same owl:sameAs owl:sameAs . $n :same $n", fmt.Sprintf(":c%d owl:sameAs :d%[1]d . $n a :d%[1]d", level))), kinds)
		}
		return fill(d.pick("$n $p $n", "$n $p $n", "$n $p $n", "$n $p $n", "$n $p $n", "$n a $c", "$n a $c", "$n $p 2", "GRAPH $g { $n $p $n }",
			"GRAPH $g { $n $p $n }", "GRAPH $g { $n a $c }", d.pick("$p a $c", "$c rdfs:subClassOf $c", "$p rdfs:subPropertyOf $p")), kinds)
	}
	return p
}

// listRules are the shipped rules that have a block, as the specification writes them, for lists of up to three.
var listRules = func() (rules string) {
	for n := 1; n <= 3; n++ {
		each := func(form string) (all string) {
			for i := range n {
				all += strings.NewReplacer("#", fmt.Sprint(i), "+", fmt.Sprint(i+1)).Replace(form)
			}
			return all
		}
		list := strings.Replace(each("?l# rdf:first ?m# ; rdf:rest ?l+ . "), fmt.Sprint("?l", n), "rdf:nil", 1)
		rules += fmt.Sprintf("CONSTRUCT { ?u0 ?p ?u%d } WHERE { ?p owl:propertyChainAxiom ?l0 . %s %s } ;\n", n, list, each("?u# ?m# ?u+ . "))
		rules += fmt.Sprintf("CONSTRUCT { ?y a ?c } WHERE { ?c owl:intersectionOf ?l0 . %s %s } ;\n", list, each("?y a ?m# . "))
		rules += fmt.Sprintf("CONSTRUCT { ?x owl:sameAs ?y } WHERE { ?c owl:hasKey ?l0 . %s ?x a ?c . ?y a ?c . %s FILTER(?x != ?y) } ;\n",
			list, each("?x ?m# ?z# . ?y ?m# ?z# . "))
	}
	return rules
}()

var ruleWithBlock = regexp.MustCompile(`(?s)CONSTRUCT \{[^}]*\} WHERE \{[^}]*SERVICE.*?\} ;\n`)

// randomOntology has one of the shipped files, and perhaps a rule with negation on top.
func randomOntology(d dice) program {
	p, axioms := program{files: []weft.RuleFile{weft.RDFS()}, strata: []string{weft.RDFS().Text}}, []string{
		"$c rdfs:subClassOf $c", "$c rdfs:subClassOf $c", "$p rdfs:subPropertyOf $p", "$p rdfs:domain $c", "$p rdfs:range $c",
		d.pick("$p rdfs:subPropertyOf rdfs:subClassOf", "$p rdfs:subPropertyOf rdf:type", "$n rdf:_2 $n", "$p rdfs:range xsd:string"),
	}
	negates := d.IntN(3) == 0
	if negates {
		axioms = axioms[:len(axioms)-1]
	}
	if d.IntN(4) > 0 {
		p = program{files: []weft.RuleFile{weft.OWLRL()}, strata: []string{listRules + ruleWithBlock.ReplaceAllString(weft.OWLRL().Text, "")}}
		for range 10 {
			axioms = append(axioms, d.pick("$n owl:sameAs $n", "$n owl:sameAs $n", "$p a owl:TransitiveProperty", "$p a owl:SymmetricProperty",
				"$p a owl:FunctionalProperty", "$p a owl:InverseFunctionalProperty", "$p owl:inverseOf $p", "$c owl:equivalentClass $c", "$c a owl:Class",
				"$p owl:equivalentProperty $p", "$c owl:someValuesFrom $c ; owl:onProperty $p", "$c owl:allValuesFrom $c ; owl:onProperty $p",
				"$c owl:hasValue $n ; owl:onProperty $p", "$c owl:maxCardinality 1 ; owl:onProperty $p", "$c owl:disjointWith $c", "$n owl:differentFrom $n",
				"$c owl:intersectionOf :k0 . :k0 rdf:first $c ; rdf:rest :k1 . :k1 rdf:first $c ; rdf:rest rdf:nil",
				"$c owl:unionOf :k1 . :k1 rdf:first $c ; rdf:rest rdf:nil", "$c owl:oneOf :m0 . :m0 rdf:first $n ; rdf:rest rdf:nil",
				"$p owl:propertyChainAxiom :l0 . :l0 rdf:first $p ; rdf:rest :l1 . :l1 rdf:first $p ; rdf:rest rdf:nil",
				"$c owl:hasKey :l1 . :l1 rdf:first $p ; rdf:rest rdf:nil", ":l1 rdf:rest :l2 . :l2 rdf:first $p ; rdf:rest rdf:nil",
				":all a owl:AllDisjointClasses ; owl:members :k0 . :k0 rdf:first $c ; rdf:rest :k1 . :k1 rdf:first $c",
				d.pick("$p owl:sameAs $p", "$c owl:sameAs $c", "$n owl:sameAs 2")))
		}
	}
	name := func(kind string, n int) func() string { return func() string { return fmt.Sprint(kind, d.IntN(n)) } }
	kinds := map[string]func() string{"$n": name(":n", 5), "$p": name(":p", 3), "$c": name(":c", 3)}
	if negates {
		rule := fill("CONSTRUCT { ?x :flag ?y . ?x a :Flagged } WHERE { ?x $p ?y FILTER NOT EXISTS { ?y a $c } }", kinds)
		axioms = append(axioms, ":Flagged rdfs:subClassOf :Later", ":Later rdfs:subClassOf :Last", ":flag rdfs:range :Later", ":flag rdfs:subPropertyOf :mark", "$c rdfs:subClassOf :Later")
		p.files, p.strata = append(p.files, weft.RuleFile{Name: "own", Text: rulePrologue + rule}), append(p.strata, rule)
	}
	p.statements = func() string {
		return fill(d.pick(d.pick(axioms...), d.pick("$n $p $n", "$n $p $n", "$n $p $n", "$n a $c", "$n a $c", "$n $p 2")), kinds)
	}
	return p
}

// statementText writes a statement as the inside of INSERT DATA.
func statementText(q rdf.Quad) string {
	triple := rdf.Triple{S: q.S, P: q.P, O: q.O}.String()
	if q.G.IsZero() {
		return triple
	}
	return "GRAPH " + q.G.String() + " { " + triple + " }"
}
