package blazegraph

import (
	"bytes"
	"slices"
	"strings"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// maxLanguages is about twice as many as Wikidata has. Each is tried for each row, and copied for each label.
const maxLanguages, maxLanguageBytes = 1000, 100

// labelSuffixes say what a selected variable stands for. "Label" ends "AltLabel", and so comes after it.
var labelSuffixes = []struct{ suffix, predicate string }{
	{"AltLabel", skos + "altLabel"}, {"Label", rdfs + "label"}, {"Description", schema + "description"},
}

func (r *rewriter) labelService(body []sparql.Triple) {
	o, wanted := r.optionsIn("wikibase:label", body, serviceParam)
	languages := o.languages()
	o.boolean(wikibase + "disableReordering")
	o.finish()
	if wanted == nil {
		wanted = r.selectedLabels()
	}
	for _, t := range wanted {
		if iriOf(t.P) == "" || !t.O.IsVar() || t.S.Triple != nil {
			r.fail("a pattern in wikibase:label needs an IRI as its predicate and a variable as its object")
			return
		}
		r.CountExtension(r.at)
		l := &label{languages: languages}
		if iriOf(t.P) == rdfs+"label" {
			l.entities = r.site.prefixes["wd"]
		}
		r.bindLate(t.O.Var, &sparql.Call{IRI: wikibase + "label", Args: []sparql.Expr{sparql.NodeExpr(t.S), sparql.NodeExpr(t.P), t.O.Var}, Impl: l})
	}
}

// languages returns the best first. Wikidata's own page replaces [AUTO_LANGUAGE] before it sends a query.
func (o *options) languages() (languages []string) {
	const name = wikibase + "language"
	if !o.has(name) {
		o.required(name)
	}
	for _, list := range o.all(name) {
		for language := range strings.SplitSeq(o.constant(name, list).Value(), ",") {
			if language = strings.TrimSpace(language); language != "" && language != "[AUTO_LANGUAGE]" {
				languages = append(languages, language)
			}
		}
	}
	if len(languages) > maxLanguages {
		o.fail("wikibase:language lists more than %d languages", maxLanguages)
	}
	if slices.ContainsFunc(languages, func(language string) bool { return len(language) > maxLanguageBytes }) {
		o.fail("wikibase:language lists a tag of more than %d bytes", maxLanguageBytes)
	}
	return languages
}

// selectedLabels returns the patterns that the names of the selected variables imply.
func (r *rewriter) selectedLabels() (wanted []sparql.Triple) {
	for _, v := range r.Selected() {
		for _, kind := range labelSuffixes {
			if name, ok := strings.CutSuffix(r.Name(v), kind.suffix); ok {
				if name != "" {
					wanted = append(wanted, sparql.Triple{S: sparql.Node{Var: r.Variable(name)}, P: sparql.Node{Term: rdf.IRI(kind.predicate)}, O: sparql.Node{Var: v}})
				}
				break
			}
		}
	}
	return wanted
}

// label is a [plan.Choice] of the text in the best language.
type label struct {
	languages []string
	// entities, unless empty, makes a subject without a label its own, less this namespace.
	entities string
}

func (l *label) NewChooser(terms *dict.Terms) exec.Chooser {
	c := &labelChooser{entities: []byte(l.entities), added: terms.Added()}
	for _, name := range l.languages {
		prefix := termkey.AppendLang(nil, "", name)
		c.languages = append(c.languages, language{prefix, terms.Dict().PrefixRange(prefix)})
	}
	return c
}

// language is what its strings' keys start with, and the IDs of those that are in the dictionary.
type language struct {
	prefix []byte
	stored batch.Range
}

type labelChooser struct {
	entities  []byte
	languages []language
	added     batch.Range

	key   []byte
	found []batch.ID
}

func (c *labelChooser) Choose(in *exec.Candidates, values []batch.ID) {
	var subject, value batch.ID
	for row, id := range in.Subjects {
		if values[row] != batch.Unbound {
			continue
		}
		if id != subject {
			subject, value = id, c.choose(in, row)
		}
		values[row] = value
	}
}

func (c *labelChooser) choose(in *exec.Candidates, row int) batch.ID {
	objects := in.Objects(row)
	for i := 0; i < len(c.languages) && len(objects) > 0; i++ {
		switch found := c.inLanguage(in.Terms, objects, &c.languages[i]); len(found) {
		case 0:
		case 1:
			return found[0]
		default:
			return in.NewTerm(c.joined(in.Terms, found, &c.languages[i]))
		}
	}
	if len(c.entities) == 0 || in.Subjects[row] == batch.Unbound {
		return batch.Unbound
	}
	key := in.Terms.Key(in.Subjects[row])
	if tag, _, text := termkey.Split(key); tag == termkey.Triple {
		c.key = termkey.AppendNTriples(append(c.key[:0], byte(termkey.String)), key)
	} else {
		c.key = termkey.Append(c.key[:0], termkey.String, bytes.TrimPrefix(text, c.entities))
	}
	return in.NewTerm(c.key)
}

// inLanguage reads no text, unless a commit has added some of the objects.
func (c *labelChooser) inLanguage(terms *dict.Reader, objects []batch.ID, l *language) []batch.ID {
	from, _ := slices.BinarySearch(objects, l.stored.Lo)
	to := from
	for to < len(objects) && objects[to] < l.stored.Hi {
		to++
	}
	if objects[len(objects)-1] < c.added.Lo {
		return objects[from:to]
	}
	c.found = append(c.found[:0], objects[from:to]...)
	added, _ := slices.BinarySearch(objects, c.added.Lo)
	for _, id := range objects[added:] {
		if c.added.Contains(id) && bytes.HasPrefix(terms.Key(id), l.prefix) {
			c.found = append(c.found, id)
		}
	}
	return c.found
}

// joined lists several values in the order of their text, which is the same before a merge and after.
func (c *labelChooser) joined(terms *dict.Reader, values []batch.ID, l *language) []byte {
	texts := make([][]byte, len(values))
	for i, id := range values {
		texts[i] = bytes.Clone(terms.Key(id)[len(l.prefix):])
	}
	slices.SortFunc(texts, bytes.Compare)
	c.key = append(append(c.key[:0], l.prefix...), bytes.Join(texts, []byte(", "))...)
	return c.key
}
