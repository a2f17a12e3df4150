package blazegraph

import (
	"strings"

	"github.com/weft/weft"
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
