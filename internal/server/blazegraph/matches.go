package blazegraph

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/rdf"
)

// pattern is the statements that the parameters s, p, o and c stand for.
type pattern struct {
	// bindings give ?s, ?p and ?o their values.
	bindings []weft.QueryOption
	// graphs is nil for all. The zero Term is the graph without a name.
	graphs []rdf.Term
}

func (r *request) pattern() (p pattern, err error) {
	for _, name := range []string{"s", "p", "o", "c"} {
		if name != "c" && len(r.Params[name]) > 1 {
			return p, call.Refuse(http.StatusBadRequest, "%s is given more than once", name)
		}
		for _, value := range r.Params[name] {
			term, err := parseTerm(name, value)
			switch {
			case err != nil:
				return p, err
			case name != "c":
				p.bindings = append(p.bindings, weft.Bind(name, term))
			case term.Kind() != rdf.KindIRI:
				return p, call.Refuse(http.StatusBadRequest, "c must be an <iri>")
			case !r.quads || slices.Contains(p.graphs, term):
			case term == nullGraph:
				p.graphs = append(p.graphs, term, rdf.Term{})
			default:
				p.graphs = append(p.graphs, term)
			}
		}
	}
	return p, nil
}

// where returns the group that binds ?s, ?p and ?o, and ?c for a named graph, with the options that it needs.
func (r *request) where(p pattern) (string, []weft.QueryOption) {
	if !r.quads {
		return "{ ?s ?p ?o }", append(p.bindings, weft.UnionModel(rdf.Term{}))
	}
	opts := append(p.bindings, weft.DefaultGraph(rdf.Term{}))
	if p.graphs == nil {
		return "{ { ?s ?p ?o } UNION { GRAPH ?c { ?s ?p ?o } } }", opts
	}
	var names strings.Builder
	for _, graph := range p.graphs {
		names.WriteString(graph.String())
	}
	named := "{ VALUES ?c { " + names.String() + " } GRAPH ?c { ?s ?p ?o } }"
	if slices.Contains(p.graphs, rdf.Term{}) {
		return "{ { ?s ?p ?o } UNION " + named + " }", opts
	}
	return named, opts
}

// match starts a query of one form on the request's pattern.
func (r *request) match(form string) (*weft.Rows, error) {
	p, err := r.pattern()
	if err != nil {
		return nil, err
	}
	where, opts := r.where(p)
	if err := r.HideInferred("includeInferred", &opts); err != nil {
		return nil, err
	}
	ctx, err := r.begin(jobs.Query, r.URL.RawQuery)
	if err != nil {
		return nil, err
	}
	return r.DB.Query(ctx, form+" "+where, opts...)
}

const (
	xmlType        = "application/xml"
	xmlDeclaration = `<?xml version="1.0"?>`
)

func dataElement(attribute string, value any, start time.Time) string {
	return fmt.Sprintf(xmlDeclaration+`<data %s="%v" milliseconds="%d"/>`, attribute, value, time.Since(start).Milliseconds())
}

func (r *request) hasMatch() error {
	start := time.Now()
	rows, err := r.match("ASK")
	if err != nil {
		return err
	}
	found, err := rows.Bool()
	if err != nil {
		return err
	}
	return r.Reply(xmlType, dataElement("result", found, start))
}

// countMatches is always exact.
func (r *request) countMatches() error {
	start := time.Now()
	rows, err := r.match("SELECT (COUNT(*) AS ?n)")
	if err != nil {
		return err
	}
	var count string
	for row, err := range rows.All() {
		if err != nil {
			return err
		}
		count = row[0].Value()
	}
	return r.Reply(xmlType, dataElement("rangeCount", count, start))
}

var quadOffers, tripleOffers = call.GraphOffers.Preferring(weft.NQuads), call.GraphOffers.Preferring(weft.NTriples)

func (r *request) getMatches() error {
	rows, err := r.match("SELECT ?s ?p ?o ?c")
	if err != nil {
		return err
	}
	defer rows.Close()
	offers := tripleOffers
	if r.quads {
		offers = quadOffers
	}
	return r.WriteStatements(negotiate(r.Call, offers), nil, func(yield func(rdf.Quad, error) bool) {
		for row, err := range rows.All() {
			if err != nil {
				yield(rdf.Quad{}, err)
				return
			}
			if !yield(rdf.Quad{S: row[0], P: row[1], O: row[2], G: row[3]}, nil) {
				return
			}
		}
	})
}

func (r *request) listContexts() error {
	ctx, err := r.begin(jobs.Query, "CONTEXTS")
	if err != nil {
		return err
	}
	rows, err := r.DB.Query(ctx, "SELECT DISTINCT ?c { GRAPH ?c { ?s ?p ?o } }")
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := r.Reply(xmlType, xmlDeclaration+"<contexts>"); err != nil {
		return err
	}
	for row, err := range rows.All() {
		if err == nil && r.quads && row[0] != nullGraph && row[0].Kind() == rdf.KindIRI {
			_, err = fmt.Fprintf(r, `<context uri="%s"/>`, html.EscapeString(row[0].Value()))
		}
		if err != nil {
			return err
		}
	}
	_, err = fmt.Fprint(r, "</contexts>")
	return err
}

// removalParameters may come with a DELETE of matches.
var removalParameters = []string{
	"s", "p", "o", "c",
	"namespace", "timestamp", "queryId", "includeInferred", "suppressTruthMaintenance", "timeout", "maxQueryTimeMillis", "baseURI",
}

func (r *request) removeMatches(ctx context.Context) (int64, error) {
	p, err := r.pattern()
	if err != nil {
		return 0, err
	}
	// What is not understood here would widen the deletion, up to the whole namespace.
	if name, ok := r.ParameterBesides(removalParameters...); ok {
		return 0, call.Refuse(http.StatusBadRequest, "DELETE does not know the parameter %q: give s, p, o and c, or query", name)
	}
	if r.ContentLength != 0 {
		return 0, call.Refuse(http.StatusBadRequest, "DELETE takes no body: send the statements to remove with POST ?delete")
	}
	if p.graphs == nil && p.bindings == nil {
		if r.Params.Has("c") {
			return 0, call.Refuse(http.StatusBadRequest, "the namespace is in triples mode, so c would match every statement")
		}
		changes, err := r.DB.Update(ctx, "DROP ALL")
		return changes.Deleted, err
	}
	operations := []string{"DELETE WHERE { ?s ?p ?o }", "DELETE WHERE { GRAPH ?c { ?s ?p ?o } }"}
	if p.graphs != nil {
		operations = nil
	}
	for _, graph := range p.graphs {
		if graph.IsZero() {
			operations = append(operations, "DELETE WHERE { ?s ?p ?o }")
		} else {
			operations = append(operations, "DELETE WHERE { GRAPH "+graph.String()+" { ?s ?p ?o } }")
		}
	}
	changes, err := r.DB.Update(ctx, strings.Join(operations, ";"), append(p.bindings, weft.DefaultGraph(rdf.Term{}))...)
	return changes.Deleted, err
}
