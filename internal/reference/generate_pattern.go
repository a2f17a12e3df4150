package reference

import (
	"fmt"
	"strings"
)

// group returns a group graph pattern with at most depth levels of groups inside, and binds its variables.
func (g *Generator) group(in *scope, depth int) string {
	var lines []string
	if g.chance(85) {
		lines = append(lines, g.triples(in))
	}
	for range skewed(g, 1, 0, 1, 0, 2, 3) + min(depth, 1)*g.rand.IntN(2) {
		lines = append(lines, g.element(in, depth))
	}
	return "{" + strings.ReplaceAll("\n"+strings.Join(lines, "\n"), "\n", "\n  ") + "\n}"
}

// subgroup returns a group whose variables come into the scope once it ends.
func (g *Generator) subgroup(in *scope, depth int) string {
	inner := in.nested()
	group := g.group(inner, depth)
	in.bind(inner.vars...)
	return group
}

func (g *Generator) element(in *scope, depth int) string {
	if depth > 0 && g.chance(65) {
		return g.compound(in, g.rand.IntN(depth))
	}
	switch g.rand.IntN(10) {
	case 0, 1, 2:
		return g.triples(in)
	case 3, 4:
		return g.pathTriple(in)
	case 5, 6:
		return "FILTER(" + g.condition(in) + ")"
	case 7, 8:
		return "BIND" + g.assignment(in)
	}
	if g.chance(30) {
		return g.minted(in)
	}
	return g.values(in)
}

// minted returns clauses in which terms that the data lacks are both computed and written out.
func (g *Generator) minted(in *scope) string {
	source, target := g.use(in, resource), g.unused(in, text)
	in.bind(target)
	return fmt.Sprintf(`BIND(CONCAT("new ", SUBSTR(STR(%s), 1, 1)) AS %s) VALUES %[2]s { "new h" %s }`, source, target, g.sometimes(50, `"new a" "new 1"`))
}

// compound returns an element that has groups inside.
func (g *Generator) compound(in *scope, depth int) string {
	switch g.rand.IntN(16) {
	case 0, 1, 2, 3:
		return "OPTIONAL " + g.subgroup(in, depth)
	case 4, 5:
		before := &scope{vars: in.vars, outer: in.outer}
		return g.several(2, skewed(g, 2, 3), " UNION ", func() string {
			branch := before.nested()
			defer func() { in.bind(branch.vars...) }()
			return g.group(branch, depth)
		})
	case 6, 7:
		return "MINUS " + g.group(in.nested(), depth)
	case 8, 9:
		return "FILTER " + g.exists(in, depth)
	case 10:
		return g.existsInExpression(in, depth)
	case 11, 12:
		name := skewed(g, g.variable(graphName), g.constant(graphName), g.variable(graphName), g.use(in, resource))
		defer in.bind(name)
		return "GRAPH " + name + " " + g.subgroup(in, depth)
	case 13, 14:
		inner := in.nested()
		return "{ " + g.selectQuery(in, inner, g.group(inner, depth)) + " }"
	}
	return g.subgroup(in, depth)
}

func (g *Generator) exists(in *scope, depth int) string {
	return g.sometimes(40, "NOT ") + "EXISTS " + g.group(in.nested(), depth)
}

func (g *Generator) existsInExpression(in *scope, depth int) string {
	exists := g.exists(in, depth)
	if g.chance(50) {
		return "FILTER(" + g.condition(in) + oneOf(g, " || ", " || ", " && ") + exists + ")"
	}
	target := g.unused(in, truth)
	in.bind(target)
	return "BIND(" + exists + " AS " + target + ")"
}

// assignment returns "(expression AS ?variable)", whose variable becomes the last of the scope.
func (g *Generator) assignment(in *scope) string {
	s := skewed(g, number, text, truth, resource, anything, date, statement)
	value, target := g.expression(in, s, 1+g.rand.IntN(2)), g.unused(in, s)
	in.bind(target)
	return "(" + value + " AS " + target + ")"
}

func (g *Generator) values(in *scope) string {
	columns := new(scope)
	for range skewed(g, 1, 2, 1, 2, 3, 0) {
		columns.bind(oneOf(g, g.use(in, anything), g.variable(oneOf(g, resource, number, text, anything))))
	}
	in.bind(columns.vars...)
	rows := g.several(skewed(g, 4, 4, 3, 1, 0), 6, " ", func() string {
		cells := make([]string, len(columns.vars))
		for i, v := range columns.vars {
			cells[i] = skewed(g, g.constant(sortOf(v)), g.constant(sortOf(v)), "UNDEF", g.constant(anything), ":absent")
		}
		return "(" + strings.Join(cells, " ") + ")"
	})
	return "VALUES (" + strings.Join(columns.vars, " ") + ") { " + rows + " }"
}

func (g *Generator) triples(in *scope) string {
	return g.several(1, skewed(g, 1, 1, 2, 2, 3, 5), "\n", func() string { return g.triple(in) })
}

// subject usually continues from a variable that is there already.
func (g *Generator) subject(in *scope) string {
	switch {
	case g.chance(8):
		return g.constant(resource)
	case g.chance(2):
		return skewed(g, "[]", ":absent", g.use(in, anything))
	case g.chance(85):
		return g.use(in, resource)
	}
	return g.variable(resource)
}

func (g *Generator) object(in *scope, s sort) string {
	switch {
	case g.chance(7):
		return g.constant(s)
	case g.chance(4):
		return skewed(g, "[]", "[ :p "+g.constant(resource)+" ]")
	case g.chance(80):
		return g.unused(in, s)
	}
	return g.variable(s)
}

func (g *Generator) triple(in *scope) string {
	if g.chance(4) {
		return g.reification(in)
	}
	subject, verb := g.subject(in), oneOf(g, g.constant(predicate), oneOf(g, ":p", ":num", ":num", ":str", ":str", ":date", ":any"))
	s := objectSorts[verb]
	if g.chance(10) {
		verb, s = g.variable(predicate), oneOf(g, anything, anything, resource)
	}
	in.bind(subject, verb)
	object := g.object(in, s)
	in.bind(object)
	if s == resource && g.chance(25) {
		subject, object = object, subject
	}
	return subject + " " + verb + " " + object + " ."
}

// reification returns a pattern on triple terms, in one of the ways to write it.
func (g *Generator) reification(in *scope) string {
	bound := func(node string) string {
		in.bind(node)
		return node
	}
	reifier := bound(g.variable(resource))
	if g.chance(30) {
		return reifier + " rdf:reifies " + bound(g.variable(statement)) + " ."
	}
	triple := fmt.Sprint(bound(g.subject(in)), " ", bound(skewed(g, g.variable(predicate), ":p")), " ", bound(g.variable(anything)))
	return fmt.Sprintf(oneOf(g, "%s rdf:reifies <<( %s )>> .", "<< %[2]s ~ %[1]s >> .", "%[2]s ~ %[1]s {| :p [] |} ."), reifier, triple)
}

func (g *Generator) pathTriple(in *scope) string {
	subject := g.subject(in)
	in.bind(subject)
	object := g.object(in, resource)
	if g.chance(3) {
		object = oneOf(g, ":absent", g.use(in, anything))
	}
	in.bind(object)
	if g.chance(25) {
		subject, object = object, subject
	}
	return subject + " " + g.path(1+g.rand.IntN(3)) + " " + object + " ."
}

func (g *Generator) path(depth int) string {
	part := func() string { return g.path(g.rand.IntN(depth)) }
	link := func() string { return skewed(g, ":p", ":q", ":r", "a", ":any", ":absent") }
	if depth == 0 {
		return link()
	}
	switch g.rand.IntN(10) {
	case 0:
		return "(^" + part() + ")"
	case 1, 2:
		return "(" + g.several(2, skewed(g, 2, 3), "/", part) + ")"
	case 3, 4:
		return "(" + g.several(2, skewed(g, 2, 3), "|", part) + ")"
	case 5:
		return "(!(" + g.several(1, 3, "|", func() string { return g.sometimes(30, "^") + link() }) + "))"
	}
	return "(" + part() + oneOf(g, "*", "+", "?") + ")"
}
