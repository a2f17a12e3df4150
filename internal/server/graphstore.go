package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/ingest"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/internal/server/namespace"
	"github.com/weft/weft/rdf"
	"github.com/weft/weft/rdf/rdfio"
)

// storeTarget is what a Graph Store request is about.
type storeTarget struct {
	graph rdf.Term // zero for the default graph
	whole bool     // no graph was named, so it is the dataset
}

// String returns the target as SPARQL Update names it.
func (t storeTarget) String() string {
	switch {
	case t.whole:
		return "ALL"
	case t.graph.IsZero():
		return "DEFAULT"
	default:
		return "GRAPH " + t.graph.String()
	}
}

func parseStoreTarget(c *call.Call) (t storeTarget, err error) {
	direct, indirect, isDefault := c.PathValue("graph") != "", c.Params.Has("graph"), c.Params.Has("default")
	switch {
	case direct && (indirect || isDefault) || indirect && isDefault:
		err = call.Refuse(http.StatusBadRequest, "name one graph: by the path, by ?graph=IRI or by ?default")
	case direct:
		var iri string
		iri, err = c.Endpoint()
		t.graph = rdf.IRI(iri)
	case indirect:
		if t.graph, err = c.IRI("graph"); err == nil && t.graph.IsZero() {
			err = call.Refuse(http.StatusBadRequest, "graph is empty: for the default graph, write ?default")
		}
	case !isDefault:
		t.whole = true
	}
	return t, err
}

// graphStore is the SPARQL 1.1 Graph Store HTTP Protocol. It sees asserted statements only, and a default graph
// that is no union, so that what is read can be put back.
func (s *server) graphStore(c *call.Call, ns *namespace.Namespace) error {
	target, err := parseStoreTarget(c)
	if err != nil {
		return err
	}
	method, kind := map[string]storeMethod{http.MethodPut: putGraph, http.MethodPost: postGraph, http.MethodDelete: deleteGraph}[c.Method], jobs.Load
	switch {
	case c.Reads():
		method, kind = getGraph, jobs.Query
	case method == nil:
		return c.WrongMethod("the Graph Store takes GET, HEAD, PUT, POST and DELETE",
			http.MethodGet, http.MethodHead, http.MethodPut, http.MethodPost, http.MethodDelete)
	default:
		if err := c.Change(); err != nil {
			return err
		}
	}
	ctx, err := begin(c, kind, ns, c.Method+" "+target.String())
	if err != nil {
		return err
	}
	return method(ctx, c, ns.DB, target)
}

type storeMethod func(context.Context, *call.Call, *weft.DB, storeTarget) error

// querier is a snapshot or a transaction.
type querier interface {
	Query(ctx context.Context, query string, opts ...weft.QueryOption) (*weft.Rows, error)
}

func (t storeTarget) exists(ctx context.Context, in querier) (bool, error) {
	if t.graph.IsZero() {
		return true, nil
	}
	rows, err := in.Query(ctx, "ASK { "+t.String()+" {} }")
	if err != nil {
		return false, err
	}
	return rows.Bool()
}

func (t storeTarget) notFound() error {
	return call.Refuse(http.StatusNotFound, "there is no graph %v", t.graph)
}

func getGraph(ctx context.Context, c *call.Call, db *weft.DB, target storeTarget) error {
	snapshot, err := db.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if exists, err := target.exists(ctx, snapshot); !exists {
		return cmp.Or(err, target.notFound())
	}
	offers := describingOffers
	if target.whole {
		offers = call.DatasetOffers
	}
	offer, err := c.Negotiate(offers)
	if err != nil || c.Method == http.MethodHead {
		return err
	}
	if target.whole {
		return snapshot.Dump(ctx, c, &weft.DumpOptions{Format: offer.Format})
	}
	rows, err := snapshot.Query(ctx, "CONSTRUCT WHERE { ?s ?p ?o }", weft.DefaultGraph(target.graph), weft.NoInferred())
	if err != nil {
		return err
	}
	return c.WriteRows(rows, offer)
}

func deleteGraph(ctx context.Context, c *call.Call, db *weft.DB, target storeTarget) error {
	if target.whole {
		return call.Refuse(http.StatusBadRequest, "name the graph to delete with ?graph=IRI or ?default; the update DROP ALL deletes all")
	}
	changes, err := db.Update(ctx, "DROP "+target.String())
	if errors.Is(err, weft.ErrNoGraph) {
		return target.notFound()
	} else if err == nil {
		reportChanges(c, http.StatusNoContent, changes)
	}
	return err
}

func putGraph(ctx context.Context, c *call.Call, db *weft.DB, target storeTarget) error {
	const advice = "name the graph to replace with ?graph=IRI or ?default"
	// A graph's name that is misspelled or empty must not widen the replacement to all graphs.
	if _, unknown := c.ParameterBesides("base", "timeout", "queryId"); target.whole && (unknown || strings.HasSuffix(c.URL.Path, "/")) {
		return call.Refuse(http.StatusBadRequest, advice+", or put all graphs to /store without other parameters")
	}
	documents, err := readDocuments(c, target)
	if err != nil {
		return err
	}
	if target.whole && !haveGraphs(documents) {
		return call.Refuse(http.StatusBadRequest, advice+", or send a dataset")
	}
	return writeGraph(ctx, c, db, target, documents, true)
}

func postGraph(ctx context.Context, c *call.Call, db *weft.DB, target storeTarget) error {
	documents, err := readDocuments(c, target)
	if err != nil {
		return err
	}
	if target.whole && !haveGraphs(documents) {
		store, err := c.Endpoint()
		if err != nil {
			return err
		}
		location := strings.TrimSuffix(store, "/") + "/" + uuid.NewString()
		target = storeTarget{graph: rdf.IRI(location)}
		c.ReplyHeader().Set("Location", location)
	}
	return writeGraph(ctx, c, db, target, documents, false)
}

func haveGraphs(documents []ingest.Document) bool {
	for _, d := range documents {
		if !rdfio.Format(d.Format).HasGraphs() {
			return false
		}
	}
	return len(documents) > 0
}

func writeGraph(ctx context.Context, c *call.Call, db *weft.DB, target storeTarget, documents []ingest.Document, replace bool) error {
	var to ingest.Target
	var prepare []string
	if replace {
		prepare = append(prepare, "DROP SILENT "+target.String())
	}
	if !target.whole {
		to.Names = ingest.RefuseNames
	}
	if !target.graph.IsZero() {
		to.Graphs, prepare = []rdf.Term{target.graph}, append(prepare, "CREATE SILENT "+target.String())
	}
	status := http.StatusCreated
	changes, err := db.Transact(ctx, func(tx *weft.Tx) error {
		exists, err := target.exists(ctx, tx)
		if exists {
			status = http.StatusNoContent
		}
		if err == nil {
			err = tx.Update(ctx, strings.Join(prepare, ";"))
		}
		for _, d := range documents {
			if err == nil {
				_, err = to.Insert(tx, d.Read)
			}
		}
		return err
	})
	if err == nil {
		reportChanges(c, status, changes)
	}
	return err
}

// readDocuments receives the body of a request, which is one document or a form of several.
func readDocuments(c *call.Call, target storeTarget) ([]ingest.Document, error) {
	base, err := c.Base("base")
	if err != nil {
		return nil, err
	}
	if !target.graph.IsZero() && !c.Params.Has("base") {
		base = target.graph.Value()
	}
	if mediaType, _ := c.BodyType(); mediaType == call.MultipartType {
		return c.Parts(base)
	}
	document, err := c.Document("", "", base)
	return []ingest.Document{document}, err
}
