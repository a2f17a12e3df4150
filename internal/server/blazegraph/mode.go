package blazegraph

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/ingest"
	"github.com/weft/weft/internal/server/namespace"
	"github.com/weft/weft/rdf"
)

// The keys of the properties that have an effect.
const (
	sailKeys  = "com.bigdata.rdf.sail."
	storeKeys = "com.bigdata.rdf.store.AbstractTripleStore."

	nameKey             = sailKeys + "namespace"
	truthMaintenanceKey = sailKeys + "truthMaintenance"
	rejectQuadsKey      = sailKeys + "rejectQuadsInTripleMode"
	quadsKey            = storeKeys + "quads"
	textIndexKey        = storeKeys + "textIndex"
	axiomsKey           = storeKeys + "axiomsClass"
	identifiersKey      = storeKeys + "statementIdentifiers"
	// Each of these stands for several of the above.
	quadsModeKey  = storeKeys + "quadsMode"
	provenanceKey = storeKeys + "triplesModeWithProvenance"

	axiomsPackage = "com.bigdata.rdf.axioms."
	noAxioms      = axiomsPackage + "NoAxioms"
	rdfsAxioms    = axiomsPackage + "RdfsAxioms"
	owlAxioms     = axiomsPackage + "OwlAxioms"
)

// nullGraph takes the statements that name no graph, in quads mode.
var nullGraph = rdf.IRI("http://www.bigdata.com/rdf#nullGraph")

// mode is what a namespace's properties mean for a request.
type mode struct{ quads, textIndex, rejectQuads bool }

// flag reads a property as Java's Boolean does.
func flag(p namespace.Properties, key string, otherwise bool) bool {
	if value, ok := p[key]; ok {
		return strings.EqualFold(strings.TrimSpace(value), "true")
	}
	return otherwise
}

func hasQuads(p namespace.Properties) bool {
	return flag(p, quadsKey, false) || flag(p, quadsModeKey, false)
}

func (a *API) modeOf(p namespace.Properties) mode {
	if p == nil {
		return mode{quads: !a.TriplesByDefault, textIndex: true}
	}
	return mode{hasQuads(p), flag(p, textIndexKey, true), flag(p, rejectQuadsKey, false)}
}

// unnamed returns the graph for statements that name none. That is bd:nullGraph only where the database's own
// default graph is the union, so that no client of /sparql misses them.
func (m mode) unnamed(db *weft.DB) (rdf.Term, error) {
	if !m.quads {
		return rdf.Term{}, nil
	}
	if info, err := db.Info(); err != nil || !info.UnionDefaultGraph {
		return rdf.Term{}, err
	}
	return nullGraph, nil
}

// target puts the statements that name no graph into some graphs or, without any, into another.
func (m mode) target(graphs []rdf.Term, otherwise rdf.Term) ingest.Target {
	switch {
	case !m.quads && m.rejectQuads:
		return ingest.Target{Names: ingest.RefuseNames}
	case !m.quads:
		return ingest.Target{Names: ingest.DropNames}
	case len(graphs) == 0 && !otherwise.IsZero():
		return ingest.Target{Graphs: []rdf.Term{otherwise}}
	default:
		return ingest.Target{Graphs: graphs}
	}
}

func (r *request) modeOptions() (opts []weft.QueryOption, err error) {
	var unnamed rdf.Term
	if r.Params.Has("update") {
		unnamed, err = r.unnamed(r.DB)
	}
	opts = []weft.QueryOption{weft.UnionModel(unnamed)}
	if !r.quads {
		opts = append(opts, weft.TriplesOnly(), weft.DropGraphNames())
	}
	if !r.textIndex {
		opts = append(opts, weft.NoTextSearch())
	}
	return opts, err
}

// axiomsOf returns the class of a namespace's axioms, or an error for properties that cannot be honoured.
func axiomsOf(p namespace.Properties) (string, error) {
	axioms, quads := strings.TrimSpace(p[axiomsKey]), hasQuads(p)
	switch {
	case flag(p, identifiersKey, false) || flag(p, provenanceKey, false):
		return "", call.Refuse(http.StatusBadRequest, "%s is not supported: use the triple terms of RDF 1.2", identifiersKey)
	case axioms == noAxioms || axioms == "" && quads:
		return noAxioms, nil
	case axioms == "":
		return owlAxioms, nil
	case axioms != rdfsAxioms && axioms != owlAxioms:
		return "", call.Refuse(http.StatusBadRequest, "the axioms %q are not supported: use NoAxioms, RdfsAxioms or OwlAxioms, or set rules with weft rules", axioms)
	}
	return axioms, nil
}

// configure sets a database up as its properties say.
func configure(ctx context.Context, db *weft.DB, p namespace.Properties) error {
	if _, err := axiomsOf(p); err != nil {
		return err
	}
	err := db.SetUnionDefaultGraph(hasQuads(p))
	if err == nil && flag(p, truthMaintenanceKey, true) {
		err = infer(ctx, db, p)
	}
	// Where the index is not asked for outright, the first search builds it.
	if err == nil && flag(p, textIndexKey, false) {
		err = db.BuildTextIndex(ctx)
	}
	return err
}

//go:embed owl-axioms.rules
var owlRules string

// missingRules returns the rules for a database's axioms, unless it has rules already.
func missingRules(db *weft.DB, p namespace.Properties) ([]weft.RuleFile, error) {
	axioms, err := axiomsOf(p)
	if err != nil || p == nil || axioms == noAxioms {
		return nil, err
	}
	if present, err := db.Rules(); err != nil || len(present) > 0 {
		return nil, err
	}
	rules := []weft.RuleFile{weft.RDFS()}
	if axioms == owlAxioms {
		rules = append(rules, weft.RuleFile{Name: "owl-axioms", Text: owlRules})
	}
	return rules, nil
}

func infer(ctx context.Context, db *weft.DB, p namespace.Properties) error {
	rules, err := missingRules(db, p)
	if rules != nil {
		_, err = db.SetRules(ctx, nil, rules...)
	}
	return err
}

// checkConfigured stands in for configure where nothing may be written.
func checkConfigured(_ context.Context, db *weft.DB, p namespace.Properties) error {
	rules, err := missingRules(db, p)
	if rules != nil && flag(p, truthMaintenanceKey, true) {
		return errors.New("they call for inference that has not been done: start once without --read-only")
	}
	return err
}

// ApplyProperties sets up the namespaces that have properties, which an operator may have put beside their data.
func (a *API) ApplyProperties(ctx context.Context, readOnly bool) error {
	apply := configure
	if readOnly {
		apply = checkConfigured
	}
	for _, ns := range a.Namespaces.All() {
		if ns.Properties != nil {
			if err := apply(ctx, ns.DB, ns.Properties); err != nil {
				return fmt.Errorf("the properties of the namespace %s: %w", ns.Name, err)
			}
		}
	}
	return nil
}
